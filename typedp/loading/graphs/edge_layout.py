"""Where the edges of an edge list start, and how its lines split.

The layout follows from the options and the first `HEAD` lines. Each of those lines might be one person's row, so
`rivals` lists the lines without which the others would get another layout. The reader refuses the file if it would also
load without such a line. Two files that differ by one row, and both load, therefore have the same layout.

One thing is taken on trust: a line that names the columns, with no row above it, is the header.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from typedp.loading.files.delimited import HEAD_LINES, SEPARATORS, Line, head
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.cells import BLANKS, NUMBERS, cells_of, comment_marks, own_separator
from typedp.loading.graphs.end_columns import named_ends, positions
from typedp.loading.graphs.parsed import Options

HEAD = HEAD_LINES - 1
MAY_BE_HEADER = "may be a header or an edge. Set header=True or header=False"
MAY_BE_TITLE = "may be a title or an edge. Set skip_lines= to the number of lines above the header or the first edge"


class HeadLine(NamedTuple):
    """A line, and what it shows by itself. `naming` is the separator and the ends that it gives as a header."""

    line: Line
    separator: str | None
    cells: list[str]
    is_numeric: bool
    naming: tuple[str, tuple[int, int]] | None
    has_gap_below: bool


class Layout(NamedTuple):
    """`first` is the header or else the first row. `problem` is a line that is ambiguous, and what to say about it."""

    titles: list[HeadLine]
    first: HeadLine
    separator: str
    ends: tuple[int, int]
    has_header: bool
    problem: tuple[Line, str] | None


def read_head(text: Text, options: Options) -> tuple[list[HeadLine], str | None]:
    """The first lines, and the separator if an option or the file states it."""
    lines, stated = head(text, options.skip_lines, comment_marks(options))
    stated = options.separator or stated
    found: list[HeadLine] = []
    for line, below in zip(lines, lines[1:] + lines[-1:], strict=True):
        separator = stated or own_separator(line.content, options.quoting)
        cells = [cell for cell in cells_of(line.content, separator, options.quoting) if cell] if separator else []
        naming = None if options.header is False else _naming(line.content, stated, options)
        is_numeric = NUMBERS.match(line.content) is not None
        found.append(HeadLine(line, separator, cells, is_numeric, naming, below.number > line.number + 1))
    return found, stated


def _naming(line: str, stated: str | None, options: Options) -> tuple[str, tuple[int, int]] | None:
    by_name = options.columns is not None and isinstance(options.columns[0], str)
    for mark in [stated] if stated else [mark for mark in SEPARATORS if mark in line]:
        names = cells_of(line, mark, options.quoting)
        ends = positions(names, options.columns or ()) if by_name else named_ends(names)
        # pandas writes row numbers under an empty name.
        if ends := ends or ((1, 2) if names[:3] == ["", "0", "1"] and not by_name else None):
            is_loose = mark in " \t" and not stated and max(ends) == 1
            return BLANKS if is_loose else mark, (ends[0], ends[1])
    return None


def find_layout(lines: list[HeadLine], options: Options) -> Layout:
    lines = lines[:HEAD]
    layout = _under_named_header(lines, options) or _by_shape(lines, options)
    match options.columns:
        case (int(source), int(target)):
            return layout._replace(ends=(source, target))
        case (str(), str()) if not (layout.has_header and layout.first.naming):
            return layout._replace(problem=(lines[0].line, f"is not a header with the columns {options.columns}"))
    return layout


def rivals(lines: list[HeadLine], layout: Layout, options: Options) -> Iterator[Line]:
    """The lines without which the others would be read in another way."""
    for at, removed in enumerate(lines[:HEAD] if len(lines) > 1 else []):
        rest = lines[:at] + lines[at + 1 :]
        if at and removed.has_gap_below:
            rest[at - 1] = rest[at - 1]._replace(has_gap_below=True)
        if (other := find_layout(rest, options)).problem:
            continue
        above = len(layout.titles) - (at < len(layout.titles))
        splits_alike = other.separator == layout.separator or {other.separator, layout.separator} <= {BLANKS, " ", "\t"}
        if layout.has_header and removed is layout.first:
            is_title_header = other.has_header and len(other.titles) < above
            is_same = len(other.titles) + other.has_header >= above and (splits_alike or other.has_header)
            is_same &= not is_title_header or (other.separator, other.ends) == (layout.separator, layout.ends)
        else:
            is_same = (len(other.titles), *other[2:]) == (above, *layout[2:])
        if not is_same:
            yield removed.line


def _under_named_header(lines: list[HeadLine], options: Options) -> Layout | None:
    by_name = options.columns is not None and isinstance(options.columns[0], str)
    for at, line in enumerate(lines[:1] if options.header and options.skip_lines is not None else lines):
        if line.naming is None:
            continue
        (separator, ends), problem = line.naming, None
        names, below = cells_of(line.line.content, separator, options.quoting), lines[at + 1 : at + 2]
        # "Calls from May to June" is no header.
        is_aligned = ends[1] == ends[0] + 1 and below and len(below[0].cells) == len(names)
        if separator == " " and not by_name and not is_aligned:
            continue
        # Beside node0 or node7, the line "node1 node2" may well be an edge.
        if not by_name and (stem := re.fullmatch(r"(.*[^_])1", names[ends[0]])):
            alike = [row for row in lines if any(re.match(rf"{re.escape(stem[1])}\d", cell) for cell in row.cells[:2])]
            if alike and alike[0] is not line:
                continue
            problem = MAY_BE_HEADER if options.header is None and (len(alike) > 1 or len(lines) == 1) else None
        if any(title.is_numeric for title in lines[:at]):
            problem = MAY_BE_HEADER if options.header is None else MAY_BE_TITLE
        elif at and options.header is None and not lines[at - 1].has_gap_below:
            is_full = (lines[at - 1].separator, len(lines[at - 1].cells)) == (line.separator, len(names))
            problem = MAY_BE_HEADER if is_full else problem
        return Layout(lines[:at], line, separator, ends, True, (line.line, problem) if problem else None)
    return None


def _by_shape(lines: list[HeadLine], options: Options) -> Layout:
    """Titles are the lines at the top that do not look like the rest."""
    # Of equally common shapes, the last is the likeliest to be data.
    separator, width = Counter((line.separator, len(line.cells)) for line in reversed(lines)).most_common(1)[0][0]
    count, problem = 0, None
    while options.skip_lines is None and count < len(lines) - 1 and not lines[count].is_numeric:
        line, below = lines[count], lines[count + 1]
        is_words = not any(cell[0].isdigit() for cell in line.cells[:2]) and options.header is not False
        is_prose = separator == BLANKS and len(line.cells) > 2 and len(line.cells) != width and count < 3
        is_prose = is_prose and not re.search(r"\t|^\s*\S+\s+\S+\s+([-+.{#]|[\d.]+\s*$|\d*\.\d)", line.line.content)
        is_set_apart = line.has_gap_below and below.is_numeric and not below.has_gap_below and options.header is None
        is_unlike = line.separator != separator or len(line.cells) < 2 <= width
        if line.separator is None or not (is_unlike or (is_words and (is_prose or (is_set_apart and not count)))):
            break
        # Once the owner has said what the first row is, nothing checks it, so no doubt may remain about which it is.
        if len(line.cells) > 1 and (options.header is False or (options.header and below.is_numeric)):
            problem = (line.line, MAY_BE_TITLE)
        count += 1
    if separator is None:
        unclear = next(line for line in lines if line.separator is None)
        problem = (unclear.line, "could be split in more than one way. Set separator=")
    first, separator = lines[count], separator or ","
    names = cells_of(first.line.content, separator, options.quoting) if options.header else []
    ends = (1, 2) if len(names) > 2 and not names[0] else (0, 1)
    return Layout(lines[:count], first, separator, ends, bool(options.header), problem)


def line_error(text: Text, line: Line, problem: str) -> Exception:
    return text.error(line.number, f"{shown(line.content)} {problem}")
