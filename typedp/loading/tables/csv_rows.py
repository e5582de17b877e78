"""The cells of a CSV file's rows.

The csv module defines how a record splits. polars is far quicker, and agrees with it on regular records: those with one
cell for each column, and quotes only around whole cells. So the others are rewritten as regular ones first.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.delimited import normalized_column, parse_block, records
from typedp.loading.files.notices import warn
from typedp.loading.files.text import StoredText
from typedp.loading.tables.cells import verdicts
from typedp.loading.tables.csv_layout import Layout
from typedp.loading.tables.options import Options

BLOCK_BYTES = 1 << 22
MAX_PATTERN_WIDTH = 1000
_CACHED_BYTES = 1 << 19
_USUAL_CELL_BYTES = 1 << 14
_QUOTE, _NEWLINE, _SPACE, _COMMA = b'"\n ,'
# Files that were joined repeat their header, each after its byte-order mark, which keeps a quote from opening a cell.
_AROUND_NAMES = ' \t\n\xa0\ufeff"'
_CLOSING_LINE = re.compile(rb'(?m)^[^"\n]*+"(?:[^"\n]*+"[^"\n]*+")*+[^"\n]*+\n')


class _Block(NamedTuple):
    """The cells of some records, and where the last one ends."""

    cells: pl.DataFrame
    # Of the bytes in UTF-8.
    highest: int
    end: int
    # The offsets of the lines that start inside a quoted cell.
    swallowed: Sequence[int]
    # The records that have too many cells.
    long_rows: Sequence[int] = ()


class Rows:
    """Iterating gives the rows in blocks, without empty ones and repeats of the header. Columns are named by position.

    The cells are trimmed text, except in the `numeric` positions, where all but a plain number raises `PolarsError`.
    """

    def __init__(self, text: StoredText, layout: Layout, options: Options, numeric: Mapping[int, pl.DataType]) -> None:
        self.text, self.layout, self.options, self.quoting = text, layout, options, options.quoting is not False
        self._schema = {str(at): numeric.get(at, pl.String()) for at in range(layout.width)}
        self._nulls = dict.fromkeys(map(str, numeric), "NA")
        # A row of nothing but blanks, or the dashes of a rule, is nobody's.
        self._filler = " \t\n-" if layout.width > 1 else " \t\n"
        self._is_utf8 = True
        self._blocks: list[tuple[int, int, pl.Series]] = []

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """Blocks are read ahead, in the hope that each starts a record. One that does not is thrown away unseen."""
        limits, ahead = [start := self.layout.start], {}
        # While one thread runs Python, the others keep polars busy.
        threads = ThreadPoolExecutor(3)
        try:
            while (at := limits[-1]) < len(self.text.data):
                limits.append(self._likely_end(at))
                if at > start:
                    ahead[at] = threads.submit(copy_context().run, self._read, at, limits[-1])
            while start < limits[-1]:
                end = limits[bisect_right(limits, start)]
                for block, dropped in ahead.pop(start).result() if start in ahead else self._read(start, end):
                    self._check_swallowed(block.swallowed)
                    self._blocks.append((start, block.cells.height, dropped))
                    yield block.cells
                    start = block.end
        finally:
            threads.shutdown(cancel_futures=True)

    def line_of(self, row: int) -> int:
        for start, height, dropped in self._blocks:
            if row < height:
                found = records(self.text, start, self.layout.separator, self.text.line_at(start), self.quoting)
                return next(islice(found, (~dropped).arg_true()[row], None))[0]
            row -= height
        raise IndexError(row)

    def _likely_end(self, start: int) -> int:
        """Where a block may end, if all quotes are regular: after an even number of them."""
        data, end = self.text.data, self.text.after_line(start + BLOCK_BYTES)
        codes = np.frombuffer(data, np.uint8)[start:end]
        if data.find(b'"', start, end) >= 0 and np.count_nonzero(codes == _QUOTE) % 2:
            closing = _CLOSING_LINE.search(data, end, end + _USUAL_CELL_BYTES)
            return closing.end() if closing else end
        return end

    def _read(self, start: int, end: int) -> list[tuple[_Block, pl.Series]]:
        """A block with an odd record is read in pieces, as rewriting takes three times as long."""
        if block := self._regular(start, end):
            return [self._rows(start, block)]
        pieces = []
        while start < end:
            stop = min(end, self.text.after_line(start + BLOCK_BYTES // 8))
            pieces.append(self._rows(start, block := self._regular(start, stop) or self._rewritten(start, stop)))
            start = block.end
        return pieces

    def _rows(self, start: int, block: _Block) -> tuple[_Block, pl.Series]:
        """The wanted cells of the records that are rows, and which records are not."""
        header = self.layout.header or []
        dropped = _equal_to(cells := block.cells, [""] * cells.width, self._filler)
        if self._nulls and dropped.any() and self.text.data.find(b"NA", start, block.end) >= 0:
            raise pl.exceptions.ComputeError("Only as text does a row of NA differ from an empty one")
        if not self._nulls and len(header) == cells.width > 1:
            dropped |= _equal_to(cells, header, _AROUND_NAMES)
        dropped = dropped.scatter(block.long_rows, False)
        cells = pl.DataFrame([cells[name] for name in sorted(set(map(str, self.layout.positions.values())))])
        # Normalising changes only no-break spaces and characters from U+0300 on, whose UTF-8 starts at 0xCC.
        is_normal = block.highest < 0x80 or (
            block.highest < 0xCC and self.text.data.find(b"\xa0", start, block.end) < 0
        )
        texts = [column for column in cells if column.dtype == pl.String]
        if texts and (not is_normal or self._may_be_padded(start, block.end)):
            texts = texts if is_normal else list(map(normalized_column, texts))
            cells = cells.with_columns(column.str.strip_chars() for column in texts)
        return block._replace(cells=cells.filter(~dropped) if dropped.any() else cells), dropped

    def _may_be_padded(self, start: int, end: int) -> bool:
        """A padded cell has a blank beside a separator, a quote or a line end. Looking is quicker than trimming."""
        codes = np.frombuffer(self.text.data, np.uint8)[start:end]
        parts = (codes[first : first + _CACHED_BYTES + 1] for first in range(0, len(codes), _CACHED_BYTES))
        mark = ord(self.layout.separator)
        edges = (part <= _COMMA if mark <= _COMMA else (part <= _QUOTE) | (part == mark) for part in parts)
        if codes[0] <= _SPACE or _NEWLINE != codes[-1] <= _SPACE or self.text.data.find(b"\x85", start, end) >= 0:
            return True
        return any((is_edge[1:] & is_edge[:-1]).any() for is_edge in edges)

    def _regular(self, start: int, end: int) -> _Block | None:
        """As `_rewritten`, if all records of the block are regular or empty."""
        data, mark = self.text.data, ord(self.layout.separator)
        block = memoryview(data)[start:end]
        codes, quotes, swallowed = np.frombuffer(block, np.uint8), np.empty(0, np.intp), []
        if mark == _SPACE and any(map((b"\n%b\n" % data[start:end]).__contains__, (b"\t", b"  ", b"\n ", b" \n"))):
            return None
        if self.quoting and data.find(b'"', start, end) >= 0:
            found, padded = np.flatnonzero(codes == _QUOTE), np.pad(codes, 1, constant_values=_NEWLINE)
            # Where no cell starts with a quote, as with 5" nails, quotes are plain text.
            quotes = found if np.isin(padded[found], (mark, _NEWLINE, _SPACE)).any() else quotes
            if not np.isin(np.append(padded[quotes[::2]], padded[quotes[1::2] + 2]), (mark, _NEWLINE, _QUOTE)).all():
                return None
            breaks = np.flatnonzero(codes == _NEWLINE) if len(quotes) else quotes
            is_inside = np.searchsorted(quotes, breaks) % 2 == 1
            if len(quotes) % 2:  # The block ends inside a cell, whose record is left to the next block.
                return None if is_inside.all() else self._regular(start, start + int(breaks[~is_inside][-1]) + 1)
            swallowed = (start + breaks[is_inside] + 1).tolist()
        with suppress(pl.exceptions.PolarsError):
            cells, highest = self._parse(block, quoted=len(quotes) > 0, has_na=data.find(b"N", start, end) >= 0)
            if cells.to_series(-1).has_nulls():  # polars refuses long rows, but pads short ones.
                is_break = codes == _NEWLINE
                full = cells.height - _count_outside(is_break & np.append(True, is_break[:-1]), quotes)
                if _count_outside(codes == mark, quotes) != full * (cells.width - 1) or codes[-1] != _NEWLINE:
                    return None
            return _Block(cells, highest, end, swallowed)
        return None

    def _rewritten(self, start: int, end: int) -> _Block:
        """A row for each record that starts before `end`."""
        data, width, mark = self.text.data, self.layout.width, rf"\x{ord(self.layout.separator):02x}"
        cell = r'[^" \t]+' if self.layout.separator == " " else f'[^"{mark}]*'
        cell = rf'(?:"(?:[^"\t]|"")*"|{cell})' if self.quoting else cell
        regular = f"^(?:(?:{cell}{mark}){{{width - 1}}}{cell})?$" if width <= MAX_PATTERN_WIDTH else "^$"
        lines = pl.Series([self.text.as_utf8(block := data[start:end])]).cast(pl.String).str.split("\n").explode()
        offsets = start + np.append(0, np.flatnonzero(np.frombuffer(block, np.uint8) == _NEWLINE) + 1)
        pieces, done, swallowed, long_rows = [], start, list[int](), []
        for line in (~lines.str.contains(regular)).arg_true():
            if (offset := int(offsets[line])) >= done:
                pieces.append(data[done:offset])
                cells, done = self._record(offset)
                long_rows += [line - len(swallowed)] * (cells is None)
                quoted = ('"' + cell.replace('"', '""') + '"' for cell in cells or [""])
                pieces.append(f"{self.layout.separator.join(quoted)}\n".encode())
                while (offset := self.text.after_line(offset)) < done:
                    swallowed.append(offset)
        parsed = self._parse(b"".join([*pieces, data[done:end]]), quoted=True)
        return _Block(*parsed, max(done, end), swallowed, long_rows)

    def _record(self, offset: int) -> tuple[list[str] | None, int]:
        """The cells and the end of a record. A long one has none, as any cell may have slipped into another column."""
        text, width, header = self.text, self.layout.width, self.layout.header
        try:
            _, end, cells = next(records(text, offset, self.layout.separator, 1, self.quoting))
        except InputError:  # Counting lines is slow, so it is done only for the message.
            _, end, cells = next(records(text, offset, self.layout.separator, text.line_at(offset), self.quoting))
        names = [cell.strip(_AROUND_NAMES) for cell in cells]
        is_header = width > 1 and [name.strip(_AROUND_NAMES) for name in header or ()] == names
        if is_header or not "".join(cells).strip(self._filler):
            return [], end
        is_long = bool("".join(cells[width:]).strip())
        # Cells under empty names at the end of the header may be left out.
        is_short = any(header[len(cells) :]) if header else len(cells) < width
        if (is_long or is_short) and self.options.on_bad_cell == "error":
            hint = "Quote cells that hold the separator" if is_long else "Remove the line if it is a note. Else mend it"
            if header and offset == self.layout.start and len(cells) == width + 1:
                hint += ". If each row starts with its name, list all columns with columns=[...] and header=True"
            if is_short and self.options.totals_row is None and not text.data[end:].strip():
                hint = "If it is a note, set totals_row=True to leave out the last line. Else mend it"
            problem = f'expected {width} cells, but found {len(cells)}. {hint}, or set on_bad_cell="null"'
            raise text.error(text.line_at(offset), problem)
        return None if is_long else cells[:width], end

    def _check_swallowed(self, offsets: Sequence[int]) -> None:
        """Given the lines that start inside a quoted cell. One stray quote can hide all rows up to the next one."""
        text, layout = self.text, self.layout
        if self.options.quoting is None:
            lines = ((at, text.as_utf8(text.data[at : text.after_line(at)]).decode()) for at in offsets)
            rows = {at: cells for at, line in lines if len(cells := line.split(layout.separator)) == layout.width}
            are_rows = verdicts(list(rows.values()), layout.positions, self.options)
            doubt = "a quoted cell holds what looks like a row. Set quoting=False if it is one, or else quoting=True"
            for at, is_row in zip(rows, are_rows, strict=True):
                if is_row and not self._ends_first_cells(at):
                    raise text.error(text.line_at(at), doubt)
                if is_row is not False or self.options.on_bad_cell == "null":
                    warn(f"{text.path}: {doubt}")

    def _ends_first_cells(self, offset: int) -> bool:
        """Whether this line closes a quote below one too short for a row, as an address in the first column does."""
        data, mark = self.text.data, self.layout.separator.encode()
        above = data[data.rfind(b"\n", 0, offset - 1) + 1 : offset].strip()
        is_short = bool(above) and above.count(mark) < self.layout.width - 1
        return is_short and data[offset : self.text.after_line(offset)].count(b'"') % 2 == 1

    def _parse(self, block: bytes | memoryview, *, quoted: bool, has_na: bool = True) -> tuple[pl.DataFrame, int]:
        options: dict[str, Any] = {"separator": self.layout.separator, "quote_char": '"' if quoted else None}
        options |= {"schema": self._schema, "null_values": self._nulls if has_na else None, "missing_columns": "insert"}
        try:
            cells = parse_block(block := block if self._is_utf8 else self.text.as_utf8(bytes(block)), **options)
        except pl.exceptions.PolarsError:  # as for any text that is not UTF-8
            if (block := self.text.as_utf8(stored := bytes(block))) is stored:
                raise
            self._is_utf8 = False
            cells = parse_block(block, **options)
        return cells, int(np.frombuffer(block, np.uint8).max(initial=0))


def _count_outside(is_counted: NDArray[np.bool], quotes: NDArray[np.intp]) -> int:
    before = np.searchsorted(np.flatnonzero(is_counted), quotes) if len(quotes) else quotes
    return int(np.count_nonzero(is_counted) - (before[1::2] - before[::2]).sum())


def _equal_to(cells: pl.DataFrame, row: list[str], ignored: str) -> pl.Series:
    """Which rows are `row`, apart from the `ignored` characters around their cells."""
    same, rest = pl.repeat(False, cells.height, eager=True), cells.with_row_index()
    # Columns of numbers rule most rows out at no cost.
    for column in sorted(cells, key=lambda column: (column.dtype == pl.String, column.null_count())):
        if rest.is_empty() or not (column.dtype == pl.String or column.has_nulls()):
            return same
        text = pl.col(column.name).str.strip_chars(ignored).fill_null("") == row[int(column.name)].strip(ignored)
        rest = rest.filter(text if column.dtype == pl.String else pl.col(column.name).is_null())
    return same.scatter(rest["index"], True)
