"""Where the rows of a CSV file start, how they split, and which cell belongs to which column.

A header is the first line that names the schema's columns, and it alone decides the layout. Without one, each line of
the head proposes a separator by itself, and all must agree. So an added row can cause a refusal, but no other reading.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from typedp.core.errors import InputError
from typedp.loading.files.delimited import SEPARATORS, Line, head, is_blank, records, split
from typedp.loading.files.notices import tell, warn
from typedp.loading.files.source import open_source
from typedp.loading.files.text import StoredText, read_text, shown
from typedp.loading.tables.cells import verdicts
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


class Head:
    """The first lines of a file, with what the owner has said about it."""

    def __init__(self, text: StoredText, wanted: Sequence[Field], options: Options) -> None:
        self.text, self.wanted, self.options, self.quoting = text, wanted, options, options.quoting is not False
        self.lines, stated = head(text, options.skip_lines)
        self.separator, self.is_stated = options.separator or stated, stated is not None

    def layout(self) -> Layout:
        if not self.lines and self.options.header is not False:
            raise InputError(f"{self.text.path} is empty. If it is a table without header or rows, set header=False")
        may_have_names = self.options.columns is None and self.options.header is not False
        layout = (self._under_header() if may_have_names else None) or self._by_position(self.lines)
        if layout.header is None and self.options.header_rows:
            raise InputError(f"{self.text.path} seems to have no header, but header_rows= is set. Set header=True")
        tell("no header" if layout.header is None else "with a header")
        return layout if layout.header is None else self._past_labels(layout)

    def _under_header(self) -> Layout | None:
        closest: tuple[Line, list[str], list[Field]] | None = None
        for position, line in enumerate(self.lines):
            for mark in [self.separator] if self.separator else self._marks(line):
                names, end = split(line.content, mark, self.quoting), self.text.after_line(line.offset)
                if self.quoting and line.content.count('"') % 2:
                    with suppress(InputError):  # Spreadsheets wrap long names over several lines.
                        _, end, cells = next(records(self.text, line.offset, mark, line.number))
                        names = [cell.strip() for cell in cells]
                if len(names) > MAX_COLUMNS:
                    raise self.text.error(line.number, f"the line has more than the limit of {MAX_COLUMNS:,} cells")
                absent = [field for field, found in matches(names, self.wanted).items() if not found]
                if len(absent) >= len(closest[2] if closest else self.wanted):
                    continue
                if (names := self._as_header(line, names, mark, self.lines[position + 1 :])) and not absent:
                    found = positions(names, self.wanted, f"{self.text.path}, line {line.number}: the header")
                    layout = Layout(end, mark, len(names), found, names)
                    if position and self.options.header is None:
                        self._refuse_rows_above(position, layout)
                    return layout
                closest = (line, names, absent) if names else closest
        if self.options.header is None and (closest is None or _names_beside(self.text.path)):
            return None
        line, names, absent = closest or (self.lines[0], self._widest(self.lines[0]), [*self.wanted])
        raise self.text.error(line.number, f"the header {describe_absent(names, absent)}")

    def _as_header(self, line: Line, names: list[str], mark: str, below: list[Line]) -> list[str]:
        """The names, or none for a title. Two rows below must agree on what the line itself leaves open."""
        extra = [len(split(row.content, mark, self.quoting)) - len(names) for row in below[:2]]
        # R quotes the names, and starts each row with a quoted name that has no column.
        is_named = [
            more == 1 and row.content.startswith('"') and not row.content.rstrip().endswith(mark)
            for more, row in zip(extra, below, strict=False)
        ]
        if any(is_named) and line.content.startswith('"') and line.content.count('"') == 2 * len(names):
            if all(is_named):
                tell("with row names")
                return ["", *names]
            problem = "a row below has more cells. Correct it, or name all columns with columns=[...] and header=True"
            raise self.text.error(line.number, problem)
        # A title may well mention the columns, so words count as a header only above rows of as many words.
        is_words = [not more and " " in self._marks(row) for more, row in zip(extra, below, strict=False)]
        if mark != " " or self.separator or all(is_words[:1]):
            return names
        if any(is_words):
            raise self.text.error(line.number, 'this may be a title or a header. Set skip_lines= or separator=" "')
        return []

    def _refuse_rows_above(self, position: int, layout: Layout) -> None:
        """In a file without a header, one row can hold the names, and would turn all rows above it into titles."""
        above, header = self.lines[:position], self.lines[position]
        rows = [split(line.content, layout.separator, self.quoting) for line in above]
        if all(field.kind == "str" for field in self.wanted):
            # Any line of text passes for a row of text, so there a blank line marks the end of the titles.
            rows = [row for at, row in enumerate(rows) if header.number - above[at].number == position - at]
        full = [row for row in rows if len(row) == layout.width > 1 and all(row)]
        is_row = any(verdict is not False for verdict in verdicts(full, layout.positions, self.options))
        with suppress(InputError):
            is_row |= self._by_position(above + self.lines[position + 1 :]).start <= above[-1].offset
        if is_row:
            problem = "this looks like the header, but lines above it look like rows. Set header=True or header=False"
            raise self.text.error(header.number, problem)

    def _past_labels(self, layout: Layout) -> Layout:
        """Census and survey tools put rows of labels under the names. They are nobody's rows."""
        below = records(self.text, layout.start, layout.separator, self.text.line_at(layout.start), self.quoting)
        if self.options.header_rows is not None:
            skipped = list(islice(below, self.options.header_rows - 1))
            are_rows = verdicts([cells for _, _, cells in skipped], layout.positions, self.options)
            if self.options.skip_lines is None and True in are_rows:
                at = are_rows.index(True)
                problem = "this looks like a row, and header_rows counts from the line that names the schema's columns"
                advice = f"Set header_rows={at + 1}, or if it holds labels, skip_lines= to the number of titles"
                raise self.text.error(skipped[at][0], f"{problem}. {advice}")
            return replace(layout, start=max([layout.start, *(end for _, end, _ in skipped)]))
        typed = [{field: at} for field, at in layout.positions.items() if field.kind != "str"]

        def is_labels(record: tuple[int, int, list[str]]) -> bool:
            cells = [cell.strip() for cell in record[2]]
            is_words = len(cells) == layout.width and all(re.search(r"[^\W\d]", cell) for cell in cells if cell)
            if not (typed and is_words) or cells == layout.header:
                return False
            return all(verdicts([cells], column, self.options) == [False] for column in typed)

        if 0 < len(labels := list(takewhile(is_labels, islice(below, 4)))) < 4:
            doubt = f"this may be more of the header. Set header_rows={len(labels) + 1} if so, or else header_rows=1"
            if self.options.on_bad_cell == "error":
                raise self.text.error(labels[0][0], doubt)
            warn(str(self.text.error(labels[0][0], doubt)))
        return layout

    def _by_position(self, lines: list[Line]) -> Layout:
        """For a file whose columns are named by `columns=`, by a .names file, or by the order of the schema."""
        text, options, wanted = self.text, self.options, self.wanted
        names = options.columns or _names_beside(text.path)
        found, width = {field: at for at, field in enumerate(wanted)}, len(wanted)
        if names and (options.columns or len(names) != width or all(matches(names, wanted).values())):
            where = "The columns= option" if options.columns else f"{text.path}, going by its .names file,"
            found, width = positions(names, wanted, where), len(names)
        if not lines:
            # Beside a row with another separator, such a line would be a row too.
            for number, _, line in islice(text.lines(), min(options.skip_lines or 0, len(text.data)), None):
                if line.strip() and is_blank(line):
                    raise text.error(number, "the file has no row, and this line holds only separators. Remove it")
            return Layout(len(text.data), ",", width, found)
        mark = options.separator or self._agreed_separator(lines, width, found)
        # Lines without a separator are titles.
        at = next((at for at, line in enumerate(lines) if width == 1 or len(self._cells(line, mark)) > 1), 0)
        first, cells = lines[at], self._cells(lines[at], mark)
        if options.header:
            return Layout(text.after_line(first.offset), mark, width, found, cells)
        if options.on_bad_cell == "null" and options.separator and options.skip_lines is not None:
            at = 0
        elif at and options.on_bad_cell == "null":
            raise text.error(lines[0].number, "this may be a title or a short row. Set separator= and skip_lines=")
        elif len(cells) < width or any(cells[width:]):
            known = "columns= names" if options.columns else "no header names the columns, of which the schema has"
            problem = f"{shown(first.content)} has {len(self._widest(first))} cells, but {known} {width}"
            advice = "List all of the file's columns with columns=[...], or set separator= or skip_lines="
            raise text.error(first.number, f"{problem}. {advice}")
        # Without names to go by, only a number, a date or a truth value shows that the first line is no header.
        if options.header is None and verdicts([cells], found, options) != [True]:
            advice = "set header=True" if options.columns else 'declare its names with dp.column("...")'
            sources = ", ".join(field.source for field in wanted)
            problem = f"{shown(first.content)} does not name the schema's columns ({sources})"
            raise text.error(first.number, f"{problem}. If it is a header, {advice}. If it is a row, set header=False")
        skipped = lines[at - 1].number if at else first.number - 1 if self.is_stated else options.skip_lines or 0
        return Layout(next(islice(text.lines(), skipped, None))[1], mark, width, found)

    def _agreed_separator(self, lines: list[Line], width: int, found: dict[Field, int]) -> str:
        def fits(line: Line, mark: str) -> bool:
            return len(cells := self._cells(line, mark)) >= width and not any(cells[width:])

        if width == 1:
            # A separator here is more likely a sign of more columns than part of a cell.
            marks = {self._marks(line)[0]: line for line in lines}
            if not any(self._widest(lines[0])[1:]):
                marks = {NO_SEPARATOR: lines[0]} | marks
        else:
            usual = [*SEPARATORS[:-1], *filter(None, [self.separator])]
            marks = {mark: line for line in lines for mark in usual if fits(line, mark)}
            spaced = [line for line in lines if fits(line, " ") and not any(fits(line, mark) for mark in marks)]
            # Where a title is allowed, words are a row only if they have the columns' types.
            rows = [self._cells(line, " ") for line in spaced]
            for line, verdict in zip(spaced, verdicts(rows, found, self.options), strict=True):
                if verdict is not False or not marks or (self.options.on_bad_cell == "null" and line is lines[0]):
                    marks.setdefault(" ", line)
            if self.separator:
                marks.setdefault(self.separator, lines[0])
        if len(marks) > 1:
            mark, line = marks.popitem()
            advice = "Set separator=, if need be to a character that no cell holds, and skip_lines= for any titles"
            raise self.text.error(line.number, f"this line splits at {mark!r}, but others may not. {advice}")
        return next(iter(marks), self._marks(lines[-1])[-1])

    def _marks(self, line: Line) -> list[str]:
        """The separators that the line could have, the likeliest first."""
        bare = re.sub(r'"[^"]*"', "_", line.content) if self.quoting else line.content
        marks = sorted((mark for mark in SEPARATORS[:-1] if mark in bare), key=bare.count, reverse=True)
        if not marks and self.quoting and bare.startswith('"'):
            return list(SEPARATORS[:-1])  # The separator is on the line where this cell closes.
        return marks or ([NO_SEPARATOR, " "] if " " in bare.strip() else [NO_SEPARATOR])

    def _cells(self, line: Line, mark: str) -> list[str]:
        return split(line.content, mark, self.quoting)

    def _widest(self, line: Line) -> list[str]:
        return self._cells(line, self.separator or self._marks(line)[0])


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
