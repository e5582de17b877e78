"""Where the rows of a CSV file start, how they split, and which cell belongs to which column.

The schema's names identify the header, and the header alone decides the separator. So no row has a say in how
another is split.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import SEPARATORS, Line, head, records, same_paragraph, split
from typedp.loading.files.source import open_source
from typedp.loading.files.text import Text, read_text, shown
from typedp.loading.tables.cells import CellError, Column, Origin, validate
from typedp.loading.tables.names import describe_absent, matches, positions
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field

# In a file of one column, a comma is part of the cell.
NO_SEPARATOR = "\x1f"
MAX_COLUMNS = 50_000


@dataclass(frozen=True)
class Layout:
    start: int
    separator: str
    width: int
    positions: dict[Field, int]
    header: list[str] | None = None


def find_layout(text: Text, wanted: Sequence[Field], options: Options) -> Layout:
    lines, stated = head(text, options.skip_lines)
    separator = options.separator or stated
    if not lines:
        if options.header is not False:
            raise InputError(f"{text.path} is empty. If it is a table without header or rows, set header=False")
        return Layout(len(text.data), ",", len(wanted), {field: at for at, field in enumerate(wanted)})
    may_have_names = options.columns is None and options.header is not False
    layout = _under_header(text, lines, separator, wanted, options) if may_have_names else None
    return layout or _by_position(text, lines, separator, wanted, options)


def _under_header(
    text: Text, lines: list[Line], separator: str | None, wanted: Sequence[Field], options: Options
) -> Layout | None:
    closest: tuple[int, Line, list[str], list[Field]] | None = None
    for position, line in enumerate(lines):
        for mark in [separator] if separator else _candidates(line.content):
            names, end = _names(text, line, mark)
            if len(names) > MAX_COLUMNS:
                raise text.error(line.number, f"the line has {len(names):,} cells, and the limit is {MAX_COLUMNS:,}")
            absent = [field for field, found in matches(names, wanted).items() if not found]
            # A title may well mention the columns, so words count as a header only above rows of as many words.
            if mark == " " and not separator and not _rows_below_match(lines[position + 1 :], len(names)):
                continue
            if not absent:
                found = positions(names, wanted, f"{text.path}, line {line.number}: the header")
                layout = Layout(end, mark, len(names), found, names)
                if options.header is None:
                    # Any line of text passes for a row of text, so there a blank line marks the end of the titles.
                    has_types = any(field.kind != "str" for field in wanted)
                    _refuse_rows_above(
                        text, lines[:position] if has_types else same_paragraph(lines, position), line, layout, options
                    )
                    _refuse_table_above(text, lines[:position], line, separator, wanted, options)
                return layout
            if len(absent) < (closest[0] if closest else len(wanted)):
                closest = len(absent), line, names, absent
    if closest is None and options.header is None:
        return None
    _, line, names, absent = closest or (0, lines[0], _widest(lines[0].content, separator), list(wanted))
    if options.header is None and _names_beside(text.path):
        return None
    raise text.error(line.number, f"the header {describe_absent(names, absent)}")


def _names(text: Text, line: Line, separator: str) -> tuple[list[str], int]:
    """The cells of a possible header, and its end. Spreadsheets wrap long names over several lines."""
    if line.content.count('"') % 2:
        with suppress(InputError):
            _, end, cells = next(records(text, line.offset, separator, line.number))
            return [cell.strip() for cell in cells], end
    return split(line.content, separator), text.after_line(line.offset)


def _candidates(line: str) -> list[str]:
    bare = re.sub(r'"[^"]*"', "_", line)
    marks = sorted((mark for mark in SEPARATORS[:-1] if mark in bare), key=bare.count, reverse=True)
    if not marks and bare.startswith('"'):
        # The separator is on the line where this cell closes.
        return list(SEPARATORS[:-1])
    return marks or ([NO_SEPARATOR, " "] if " " in bare.strip() else [NO_SEPARATOR])


def _widest(line: str, separator: str | None) -> list[str]:
    return split(line, separator or _candidates(line)[0])


def _rows_below_match(below: list[Line], width: int) -> bool:
    return not below or (" " in _candidates(below[0].content) and len(split(below[0].content, " ")) == width)


def _refuse_rows_above(text: Text, above: list[Line], header: Line, layout: Layout, options: Options) -> None:
    for line in above:
        cells = split(line.content, layout.separator)
        if len(cells) == layout.width > 1 and all(cells) and _problem(cells, layout, options) is None:
            raise text.error(
                header.number,
                f"this looks like the header, but line {line.number} above it looks like a row. "
                "Set header=True or header=False",
            )


def _refuse_table_above(
    text: Text, above: list[Line], header: Line, separator: str | None, wanted: Sequence[Field], options: Options
) -> None:
    """In a file without a header, one row can hold the columns' names, and would turn all rows above it into titles."""
    try:
        layout = _by_position(text, above, separator, wanted, options) if above else None
    except InputError:
        return
    # A title such as "Survey 2024" splits at spaces into a text and a number.
    if layout is not None and (layout.separator != " " or separator):
        raise text.error(
            header.number,
            "this looks like the header, but the lines above it look like rows. Set header=True or header=False",
        )


def _by_position(
    text: Text, lines: list[Line], separator: str | None, wanted: Sequence[Field], options: Options
) -> Layout:
    """For a file whose columns are named by `columns=`, by a .names file, or by the order of the schema."""
    names = list(options.columns) if options.columns is not None else _names_beside(text.path)
    if options.columns is None and (names is None or not all(matches(names, wanted).values())):
        if names is not None and len(names) != len(wanted):
            positions(names, wanted, f"{text.path}, going by its .names file,")
        found, width = {field: at for at, field in enumerate(wanted)}, len(wanted)
    else:
        assert names is not None
        found, width = positions(names, wanted, "The columns= option"), len(names)

    mark = separator or _separator_for(text, lines, width)
    # Lines without a separator are titles.
    first = next((line for line in lines if width == 1 or len(split(line.content, mark)) > 1), lines[0])
    cells = split(first.content, mark)
    layout = Layout(first.offset, mark, width, found)
    if separator is None:
        _refuse_other_split(text, lines, first, layout, options)
    if options.header:
        return replace(layout, start=text.after_line(first.offset), header=cells)
    if len(cells) < width or any(cells[width:]):
        cells = _widest(first.content, separator)
        if options.columns is not None:
            raise text.error(first.number, f"the line has {len(cells)} cells, but columns= names {width}")
        raise text.error(
            first.number,
            f"{shown(first.content)} has {len(cells)} cells and the schema has {width} columns, and no header "
            f"names them ({', '.join(field.source for field in wanted)}). "
            "List all of the file's columns with columns=[...]",
        )
    if options.header is None:
        _check_is_row(text, first, cells, layout, options)
    return layout


def _separator_for(text: Text, lines: list[Line], width: int) -> str:
    def fits(line: Line, mark: str) -> bool:
        cells = split(line.content, mark)
        return len(cells) >= width and not any(cells[width:])

    if width == 1:
        # Any separator here is more likely a sign of more columns than part of a cell.
        wide = [line for line in lines if _candidates(line.content)[0] != NO_SEPARATOR]
        return _candidates(wide[0].content)[0] if wide else NO_SEPARATOR
    marks = [mark for mark in SEPARATORS[:-1] if any(fits(line, mark) for line in lines)]
    if len(marks) > 1:
        raise InputError(f"The rows of {text.path} split at {marks[0]!r} as well as at {marks[1]!r}. Set separator=")
    if marks and not (all(fits(line, " ") for line in lines) and not all(fits(line, marks[0]) for line in lines)):
        return marks[0]
    if marks:
        raise InputError(f"The rows of {text.path} split at {marks[0]!r} as well as at spaces. Set separator=")
    last = _candidates(lines[-1].content)
    return " " if " " in last else last[0]


def _refuse_other_split(text: Text, lines: list[Line], first: Line, layout: Layout, options: Options) -> None:
    """Without a header, one odd row must not choose the separator for all the others."""
    mark = layout.separator
    if layout.width == 1 and mark != NO_SEPARATOR and not any(split(first.content, mark)[1:]):
        odd = next(line for line in lines if _candidates(line.content)[0] == mark)
        raise text.error(
            odd.number,
            f"{shown(odd.content)} holds {mark!r}, but the file seems to have one column. "
            "Set separator= to the one that the file uses, or to a character that no cell holds",
        )
    for title in lines[: lines.index(first)]:
        cells = split(title.content, " ")
        if len(cells) == layout.width and _problem(cells, layout, options) is None:
            raise text.error(
                title.number,
                f"{shown(title.content)} may be a title, or a row that splits at spaces. Set skip_lines= or separator=",
            )


def _check_is_row(text: Text, line: Line, cells: list[str], layout: Layout, options: Options) -> None:
    """Without names to go by, only a number, a date or a truth value shows that the first line is no header."""
    typed = [cells[at] for field, at in layout.positions.items() if field.kind != "str"]
    problem = _problem(cells, layout, options)
    if any(typed) and problem is None:
        return
    if options.columns is not None:
        raise text.error(
            line.number, f"{shown(line.content)} may be a header or a row. Set header=True or header=False"
        )
    sources = ", ".join(field.source for field in layout.positions)
    raise text.error(
        line.number,
        f"{shown(line.content)} does not name the schema's columns ({sources}). If it is a header, declare its names "
        'with dp.column("..."). If it is a row, set header=False',
    )


def _problem(cells: list[str], layout: Layout, options: Options) -> CellError | None:
    """Why these cells are no row under any convention, if they are not."""
    columns = [Column(field, pl.Series([cells[at]])) for field, at in layout.positions.items()]
    problem = None
    for decimal, day_first in ((".", True), (".", False), (",", True), (",", False)):
        lenient = replace(options, decimal="." if decimal == "." else ",", day_first=day_first, on_bad_cell="error")
        try:
            validate(columns, lenient, Origin(is_text_file=True))
        except CellError as error:
            problem = error
        else:
            return None
    return problem


def _names_beside(path: str) -> list[str] | None:
    """In the C4.5 format of the UCI repository, adult.names lists the columns of adult.data, except the last."""
    stem = re.fullmatch(r"(.*)\.(data|test)(\.gz)?", path)
    if stem is None or not os.path.isfile(f"{stem[1]}.names"):
        return None
    with open_source(f"{stem[1]}.names") as source:
        content = [line.partition("|")[0].strip() for _, _, line in read_text(source, None).lines()]
    entries = [re.fullmatch(r"([^:]+):.*\.", line) for line in list(filter(None, content))[1:]]
    names = [entry[1].strip() for entry in entries if entry]
    return [*names, "class"] if names and len(names) == len(entries) else None
