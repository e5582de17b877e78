"""The cells of a CSV file's rows. polars splits the regular blocks of a file, and the csv module the others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from typedp.loading.files.delimited import count_separators, parse_block, records, regular_quotes
from typedp.loading.files.text import Text
from typedp.loading.tables.csv_layout import Layout
from typedp.loading.tables.options import Options

BLOCK_BYTES = 1 << 23


@dataclass(frozen=True)
class Block:
    offset: int
    # One column for each position that the schema uses, named by that position.
    cells: pl.DataFrame


class NotPlainError(Exception):
    """A column that was to be read as numbers holds something else."""


def blocks(text: Text, layout: Layout, options: Options, numeric: Mapping[int, pl.DataType]) -> Iterator[Block]:
    """All rows, as text except in the `numeric` positions. Empty rows and repeats of the header are left out."""
    schema = {str(at): numeric.get(at, pl.String()) for at in range(layout.width)}
    used = {str(at): schema[str(at)] for at in sorted(layout.positions.values())}
    start = layout.start
    while start < len(text.data):
        end = _block_end(text, start)
        cells = _split_regular(text.data[start:end], layout, schema)
        if cells is None:
            kept: list[list[str]] = []
            for _, resume, row in _rows(text, start, layout, options):
                if row is not None:
                    kept.append([row[int(name)] for name in used])
                if resume >= end:
                    break
            end = resume
            cells = pl.DataFrame(kept, schema=dict.fromkeys(used, pl.String), orient="row")
            try:
                cells = cells.with_columns(
                    pl.col(str(at)).str.strip_chars().replace("", None).cast(numeric[at]) for at in numeric
                )
            except pl.exceptions.PolarsError:
                raise NotPlainError from None
        yield Block(start, cells.select(list(used)))
        start = end


def line_of_row(text: Text, layout: Layout, options: Options, found: list[Block], row: int) -> int:
    for block in found:
        if row < block.cells.height:
            numbers = (number for number, _, cells in _rows(text, block.offset, layout, options) if cells is not None)
            return next(number for position, number in enumerate(numbers) if position == row)
        row -= block.cells.height
    raise IndexError(row)


def _rows(text: Text, offset: int, layout: Layout, options: Options) -> Iterator[tuple[int, int, list[str] | None]]:
    """Each record's line, end and cells. The cells are None if the record is no row."""
    width, header = layout.width, layout.header
    # Cells under empty names at the end of the header may be left out.
    needed = max((at + 1 for at, name in enumerate(header) if name), default=1) if header else width
    for number, end, cells in records(text, offset, layout.separator, text.line_at(offset)):
        is_header = (
            width > 1 and header and cells and cells[0].strip() == header[0] and list(map(str.strip, cells)) == header
        )
        if is_header or not "".join(cells).strip(_filler(layout)):
            yield number, end, None
            continue
        is_long = len(cells) > width and bool("".join(cells[width:]).strip())
        if (is_long or len(cells) < needed) and options.on_bad_cell == "error":
            hint = "Quote cells that hold the separator" if is_long else "Correct it"
            raise text.error(
                number, f'expected {width} cells, but found {len(cells)}. {hint}, or set on_bad_cell="null"'
            )
        # In a long row, any cell may have slipped into the wrong column.
        yield number, end, [""] * width if is_long else cells + [""] * (width - len(cells))


def _block_end(text: Text, start: int) -> int:
    end = text.after_line(start + BLOCK_BYTES)
    if text.data.find(b'"', start, end) >= 0:
        is_open = text.data.count(b'"', start, end) % 2
        for _ in range(100):
            if not is_open:
                break
            start, end = end, text.after_line(end)
            is_open ^= text.data.count(b'"', start, end) % 2
    return end


def _split_regular(block: bytes, layout: Layout, schema: dict[str, pl.DataType]) -> pl.DataFrame | None:
    """Split with polars, or return None unless `_rows` is sure to give the same cells."""
    block = block.rstrip(b"\n")
    quotes = regular_quotes(block, layout.separator)
    if not block or quotes is None:
        return None
    if layout.separator == " " and (b"\t" in block or b"  " in block or b"\n " in block or block.startswith(b" ")):
        return None
    try:
        cells = parse_block(block, separator=layout.separator, schema=schema)
    except pl.exceptions.PolarsError as error:
        if "could not parse" in str(error):
            raise NotPlainError from None
        return None
    # polars refuses long rows, but pads short ones.
    expected = cells.height * (layout.width - 1)
    if cells.to_series(-1).has_nulls() and count_separators(block, layout.separator, quotes) != expected:
        return None
    if _has_row(cells, [""] * layout.width, _filler(layout)) or _has_row(cells, layout.header or [], None):
        return None
    return cells


def _filler(layout: Layout) -> str:
    """What a row that is nobody's consists of: blanks, and the dashes of a rule or of a row of units."""
    return " \t\n-" if layout.width > 1 else " \t\n"


def _has_row(cells: pl.DataFrame, row: list[str], ignored: str | None) -> bool:
    if len(row) != cells.width:
        return False
    # Columns of numbers rule most rows out at no cost.
    for at in sorted(range(cells.width), key=lambda at: cells.to_series(at).dtype == pl.String):
        column = cells.to_series(at)
        if column.dtype == pl.String:
            same = column.str.strip_chars(ignored).fill_null("") == row[at]
        elif row[at]:
            same = column == pl.Series([row[at]]).cast(column.dtype, strict=False)
        else:
            same = column.is_null()
        if not same.any():
            return False
        cells = cells.filter(same)
    return True
