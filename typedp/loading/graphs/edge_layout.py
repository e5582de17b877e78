"""Where the edges of an edge list start, and how its lines split.

A line's separator follows from that line alone, and all rows must agree, unless a header or an option settles it. So
one more row can make a file ambiguous, but cannot change how the other rows are split.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import TypeAlias

from typedp.core.errors import InputError
from typedp.loading.files.delimited import SEPARATORS, Line, head, same_paragraph, split
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.end_columns import chosen_ends, named_ends
from typedp.loading.graphs.parsed import Options
from typedp.primitives.graphs.node_ids import id_from_text

# Tabs where a line has them, and else spaces: edge lists mix the two.
BLANKS = "blanks"
SET_HEADER = "Set header=True or header=False"

# A line's separator, and how many of its cells hold something.
Shape: TypeAlias = tuple[str | None, int]

_NUMBERS = re.compile(r"\s*-?\d+(?:\s+-?\d+(?:\s|$)| *([,;|]) *-?\d+ *(?:\1|$))")
_ENCLOSED = re.compile(r'"[^"]*"| \{.*\}\s*$')


@dataclass(frozen=True)
class Layout:
    start: int
    separator: str
    is_settled: bool
    ends: tuple[int, int] = (0, 1)
    header: Line | None = None
    titles: list[Line] = field(default_factory=list)


def own_separator(line: str) -> str | None:
    """The separator that this line shows by itself, or None if it shows several."""
    if numbers := _NUMBERS.match(line):
        return numbers[1] or BLANKS
    bare = _ENCLOSED.sub("_", line) if '"' in line or "{" in line else line
    if "\t" in bare.strip():
        return BLANKS
    marks = [mark for mark in ",;|" if mark in bare]
    if len(marks) > 1:
        # Semicolons with decimal commas.
        return ";" if marks == [",", ";"] and not re.search(r"\D,|,\D", bare) else None
    return marks[0] if marks else BLANKS


def cells_of(line: str, separator: str) -> list[str]:
    if separator != BLANKS:
        return split(line, separator)
    if "\t" in line.strip():
        cells = split(line, "\t")
        if " " not in cells[0] or not _NUMBERS.match(cells[0]):
            return cells
    return split(line, " ")


def find_layout(text: Text, options: Options, comments: tuple[str, ...]) -> Layout:
    lines, stated = head(text, options.skip_lines, comments)
    separator = options.separator or stated
    if not lines:
        return Layout(len(text.data), BLANKS, True)
    by_name = options.columns is not None and isinstance(options.columns[0], str)
    if options.header is not False and (layout := _under_known_header(text, lines, separator, options)):
        return layout
    if by_name:
        raise InputError(f"{text.path} has no header with the columns {options.columns}")

    shapes = [_shape(line.content, separator) for line in lines]
    # Of equally common shapes, the last is the likeliest to be data.
    usual = Counter(reversed(shapes)).most_common(1)[0][0]
    if usual[0] is None:
        line = lines[shapes.index(usual)]
        raise text.error(line.number, f"{shown(line.content)} could be split in more than one way. Set separator=")
    first = _count_titles(text, lines, shapes, usual, options.header) if options.skip_lines is None else 0
    row, names = lines[first], cells_of(lines[first].content, usual[0])
    _refuse_matrix(text, [cells_of(line.content, usual[0]) for line in lines[first:]])
    # pandas and R write row numbers under an empty name.
    has_index = (
        len(names) > 2 and not names[0] and (options.header or (options.header is None and names[1:3] == ["0", "1"]))
    )
    ends = (1, 2) if has_index else (0, 1)
    if options.columns is not None:
        ends = (int(options.columns[0]), int(options.columns[1]))
    if options.header or has_index:
        return Layout(text.after_line(row.offset), usual[0], True, ends, row)
    return Layout(row.offset, usual[0], separator is not None, ends, None, lines[:first])


def _under_known_header(text: Text, lines: list[Line], separator: str | None, options: Options) -> Layout | None:
    columns = options.columns
    by_name = columns is not None and isinstance(columns[0], str)
    for position, line in enumerate(lines):
        for mark in [separator] if separator else SEPARATORS:
            names = split(line.content, mark)
            ends = chosen_ends(names, columns) if columns and by_name else named_ends(names)
            if ends is None or (mark == " " and not by_name and _is_prose(names, ends, lines[position + 1 :])):
                continue
            stem = names[ends[0]].removesuffix("1")
            if options.header is None and not by_name and _is_numbered_like(stem, lines[:position]):
                continue
            if options.header is None and _has_edge_above(lines, position, mark, len(names)):
                raise text.error(line.number, f"{shown(line.content)} may be a header or an edge. {SET_HEADER}")
            below = lines[position + 1].content if position + 1 < len(lines) else ""
            if columns is None and below.startswith('"1"') and len(split(below, mark)) == len(names) + 1:
                raise text.error(
                    line.number, "the rows may start with a name that the header lacks. Set columns=(1, 2)"
                )
            if columns is not None and not by_name:
                ends = (int(columns[0]), int(columns[1]))
            mark = BLANKS if mark in " \t" and separator is None and ends == (0, 1) else mark
            return Layout(text.after_line(line.offset), mark, True, ends, line)
    return None


def _is_numbered_like(stem: str, above: list[Line]) -> bool:
    """Below `node0 node7`, the line `node1 node2` is an edge."""
    return any(re.match(rf'"?{re.escape(stem)}\d', line.content) for line in above)


def _has_edge_above(lines: list[Line], position: int, separator: str, width: int) -> bool:
    adjacent = [split(line.content, separator) for line in same_paragraph(lines, position)]
    is_full = any(len(cells) == width and all(cells[:2]) for cells in adjacent)
    return is_full or any(_NUMBERS.match(line.content) for line in lines[:position])


def _is_prose(words: list[str], ends: tuple[int, int], below: list[Line]) -> bool:
    """Tells the title "Calls from May to June" from the header "from to weight"."""
    return ends != (0, 1) and not (below and len(below[0].content.split()) == len(words) and ends[1] == ends[0] + 1)


def _shape(line: str, separator: str | None) -> Shape:
    mark = separator or own_separator(line)
    return mark, sum(map(bool, cells_of(line, mark))) if mark else 0


def _count_titles(text: Text, lines: list[Line], shapes: list[Shape], usual: Shape, header: bool | None) -> int:
    if header is None and len(lines) > 2 and _is_set_apart(*lines[:3]):
        return 1
    count = 0
    while shapes[count] != usual and _is_title(lines[count], shapes[count], usual):
        # Once the owner has said what the first row is, nothing checks it, so no doubt may remain about which it is.
        is_doubtful = header is False or (
            header and (shapes[count][0] == usual[0] or _NUMBERS.match(lines[count + 1].content))
        )
        if is_doubtful and shapes[count][1] > 1:
            if header is False and shapes[count][0] == usual[0]:
                break
            raise title_error(text, lines[count])
        count += 1
    return count


def _is_set_apart(title: Line, first: Line, second: Line) -> bool:
    """Words, an empty line, and then a run of numbers."""
    has_gap = first.number > title.number + 1 and second.number == first.number + 1
    return (
        has_gap
        and title.content[0].isalpha()
        and not re.search(r"^\S+[ \t,;|]+\d", title.content)
        and all(_NUMBERS.match(line.content) for line in (first, second))
    )


def title_error(text: Text, line: Line) -> InputError:
    return text.error(
        line.number, f"{shown(line.content)} may be a title. Set skip_lines= to the number of title lines"
    )


def _is_title(line: Line, shape: Shape, usual: Shape) -> bool:
    """Whether a line above the first row of the usual shape is no edge. `doubts` checks that it names no node."""
    if _NUMBERS.match(line.content) or shape[0] is None:
        return False
    if shape[0] != usual[0] or shape[1] < 2:
        return True
    cells = cells_of(line.content, shape[0])
    has_number = any(isinstance(id_from_text(cell), int) for cell in cells[:2])
    is_spaced = shape[0] == BLANKS and "\t" not in line.content
    return (
        is_spaced
        and len(cells) > 2
        and not has_number
        and not re.match(r"[-+.{#]|\d*\.\d", cells[2])
        and (len(cells) > 3 or not cells[2].isdigit())
    )


def _refuse_matrix(text: Text, rows: list[list[str]]) -> None:
    width = len(rows[0])
    is_named = width > 3 and len(rows) > 3 and [row[0] for row in rows[1:4]] == rows[0][1:4] and not rows[0][0]
    is_bare = 2 < len(rows) <= width and all(len(row) == width and set(row) <= {"0", "1"} for row in rows)
    if is_named or is_bare:
        raise InputError(
            f"{text.path} holds an adjacency matrix, not an edge list. Pass it to dp.graph as a sparse matrix"
        )
