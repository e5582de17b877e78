"""The cells of a CSV file's rows.

The csv module defines how a record splits. polars is far quicker, and agrees with it on regular records: those with one
cell for each column, and quotes only around whole cells. So the others are rewritten as regular ones first.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.delimited import parse_block, records
from typedp.loading.files.notices import warn
from typedp.loading.files.text import Text
from typedp.loading.tables.cells import verdicts
from typedp.loading.tables.csv_layout import Layout
from typedp.loading.tables.options import Options

BLOCK_BYTES = 1 << 22
MAX_PATTERN_WIDTH = 1000
_QUOTE, _NEWLINE, _SPACE = b'"\n '


class Rows:
    """Iterating gives the rows in blocks, without empty ones and repeats of the header. Columns are named by position.

    The cells are text, except in the `numeric` positions. Anything but a plain number there raises `PolarsError`.
    """

    def __init__(self, text: Text, layout: Layout, options: Options, numeric: Mapping[int, pl.DataType]) -> None:
        self.text, self.layout, self.options, self.quoting = text, layout, options, options.quoting is not False
        self._schema = {str(at): numeric.get(at, pl.String()) for at in range(layout.width)}
        self._nulls = dict.fromkeys(map(str, numeric), "NA")
        # A row of nothing but blanks, or the dashes of a rule, is nobody's.
        self._filler = " \t\n-" if layout.width > 1 else " \t\n"
        self._blocks: list[tuple[int, int, pl.Series]] = []

    def __iter__(self) -> Iterator[pl.DataFrame]:
        start, header = self.layout.start, self.layout.header or []
        while start < len(self.text.data):
            end = self.text.after_line(start + BLOCK_BYTES)
            cells, end, long_rows = self._regular(start, end) or self._rewritten(start, end)
            dropped = _equal_to(cells, [""] * cells.width, self._filler)
            if self._nulls and dropped.any() and self.text.data.find(b"NA", start, end) >= 0:
                raise pl.exceptions.ComputeError("Only as text does a row of NA differ from an empty one")
            if not self._nulls and len(header) == cells.width > 1:
                dropped |= _equal_to(cells, header, None)
            dropped = dropped.scatter(long_rows, False)
            cells = cells.select(sorted(set(map(str, self.layout.positions.values()))))
            self._blocks.append((start, cells.height - int(dropped.sum()), dropped))
            yield cells.filter(~dropped) if dropped.any() else cells
            start = end

    def line_of(self, row: int) -> int:
        for start, height, dropped in self._blocks:
            if row < height:
                found = records(self.text, start, self.layout.separator, self.text.line_at(start), self.quoting)
                return next(islice(found, (~dropped).arg_true()[row], None))[0]
            row -= height
        raise IndexError(row)

    def _regular(self, start: int, end: int) -> tuple[pl.DataFrame, int, list[int]] | None:
        """As `_rewritten`, if all records of the block are regular or empty."""
        data, mark = self.text.data, ord(self.layout.separator)
        codes, quotes = np.frombuffer(data, np.uint8)[start:end], np.empty(0, np.intp)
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
            self._check_swallowed((start + breaks[is_inside] + 1).tolist())
        with suppress(pl.exceptions.PolarsError):
            cells = self._parse(memoryview(data)[start:end], quoted=len(quotes) > 0)
            if cells.to_series(-1).has_nulls():  # polars refuses long rows, but pads short ones.
                is_break = codes == _NEWLINE
                full = cells.height - _count_outside(is_break & np.append(True, is_break[:-1]), quotes)
                if _count_outside(codes == mark, quotes) != full * (cells.width - 1) or codes[-1] != _NEWLINE:
                    return None
            return cells, end, []
        return None

    def _rewritten(self, start: int, end: int) -> tuple[pl.DataFrame, int, list[int]]:
        """A row for each record, the end of the last record, and which records have too many cells."""
        data, width, mark = self.text.data, self.layout.width, rf"\x{ord(self.layout.separator):02x}"
        cell = r'[^" \t]+' if self.layout.separator == " " else f'[^"{mark}]*'
        cell = rf'(?:"(?:[^"\t]|"")*"|{cell})' if self.quoting else cell
        regular = f"^(?:(?:{cell}{mark}){{{width - 1}}}{cell})?$" if width <= MAX_PATTERN_WIDTH else "^$"
        lines = pl.Series([data[start:end]]).cast(pl.String).str.split("\n").explode()
        offsets, odd = (lines.str.len_bytes() + 1).cum_sum().shift(fill_value=0), ~lines.str.contains(regular)
        pieces, done, swallowed, long_rows = [], start, list[int](), []
        for line, offset in zip(odd.arg_true(), offsets.filter(odd).cast(pl.Int64) + start, strict=True):
            if offset >= done:
                pieces.append(data[done:offset])
                cells, done = self._record(offset)
                long_rows += [line - len(swallowed)] * (cells is None)
                quoted = ('"' + cell.replace('"', '""') + '"' for cell in cells or [""])
                pieces.append(f"{self.layout.separator.join(quoted)}\n".encode())
                while (offset := self.text.after_line(offset)) < min(done, len(data)):
                    swallowed.append(offset)
        self._check_swallowed(swallowed)
        return self._parse(b"".join([*pieces, data[done:end]]), quoted=True), max(done, end), long_rows

    def _record(self, offset: int) -> tuple[list[str] | None, int]:
        """The cells and the end of a record. A long one has none, as any cell may have slipped into another column."""
        text, width, header = self.text, self.layout.width, self.layout.header
        try:
            _, end, cells = next(records(text, offset, self.layout.separator, 1, self.quoting))
        except InputError:  # Counting lines is slow, so it is done only for the message.
            _, end, cells = next(records(text, offset, self.layout.separator, text.line_at(offset), self.quoting))
        if not "".join(cells).strip(self._filler) or (width > 1 and header == [cell.strip() for cell in cells]):
            return [], end
        is_long = bool("".join(cells[width:]).strip())
        # Cells under empty names at the end of the header may be left out.
        is_short = any(header[len(cells) :]) if header else len(cells) < width
        if (is_long or is_short) and self.options.on_bad_cell == "error":
            hint = "Quote cells that hold the separator" if is_long else "Remove the line if it is a note. Else mend it"
            if is_short and self.options.totals_row is None and not text.data[end:].strip():
                hint = "If it is a note, set totals_row=True to leave out the last line. Else mend it"
            problem = f'expected {width} cells, but found {len(cells)}. {hint}, or set on_bad_cell="null"'
            raise text.error(text.line_at(offset), problem)
        return None if is_long else cells[:width], end

    def _check_swallowed(self, offsets: list[int]) -> None:
        """Given the lines that start inside a quoted cell. One stray quote can hide all rows up to the next one."""
        text, layout = self.text, self.layout
        if self.options.quoting is None:
            lines = ((at, text.data[at : text.after_line(at)].decode().split(layout.separator)) for at in offsets)
            rows = {at: cells for at, cells in lines if len(cells) == layout.width}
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
        return is_short and data.count(b'"', offset, self.text.after_line(offset)) % 2 == 1

    def _parse(self, block: bytes | memoryview, *, quoted: bool) -> pl.DataFrame:
        options = {"quote_char": '"' if quoted else None, "null_values": self._nulls, "missing_columns": "insert"}
        return parse_block(block, separator=self.layout.separator, schema=self._schema, **options)


def _count_outside(is_counted: NDArray[np.bool], quotes: NDArray[np.intp]) -> int:
    before = np.searchsorted(np.flatnonzero(is_counted), quotes) if len(quotes) else quotes
    return int(np.count_nonzero(is_counted) - (before[1::2] - before[::2]).sum())


def _equal_to(cells: pl.DataFrame, row: list[str], ignored: str | None) -> pl.Series:
    """Which rows are `row`, apart from the `ignored` characters around their cells."""
    same, rest = pl.repeat(False, cells.height, eager=True), cells.with_row_index()
    # Columns of numbers rule most rows out at no cost.
    for column in sorted(cells, key=lambda column: (column.dtype == pl.String, column.null_count())):
        if rest.is_empty() or not (column.dtype == pl.String or column.has_nulls()):
            return same
        text = pl.col(column.name).str.strip_chars(ignored).fill_null("") == row[int(column.name)]
        rest = rest.filter(text if column.dtype == pl.String else pl.col(column.name).is_null())
    return same.scatter(rest["index"], True)
