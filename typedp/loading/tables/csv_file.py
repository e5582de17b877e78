"""CSV and TSV files, as people save them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import is_blank, is_total, split
from typedp.loading.files.notices import separated_by, tell, warn
from typedp.loading.files.text import StoredText, shown
from typedp.loading.tables.casts import DTYPES
from typedp.loading.tables.cells import Column, Origin, validate
from typedp.loading.tables.csv_layout import NO_SEPARATOR, Head, Layout
from typedp.loading.tables.csv_rows import Rows
from typedp.loading.tables.misreads import check_table
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field

_MAX_FOOTER_LINES = 5


def read_csv(text: StoredText, wanted: Sequence[Field], options: Options) -> pl.DataFrame:
    if re.match(rb"\s*(<\?xml|<!DOCTYPE|<html|version https://git-lfs)", text.data):
        raise InputError(f"{text.path} is not a table. It starts with {shown(text.data[:30].decode(errors='replace'))}")
    layout = Head(text, wanted, options).layout()
    tell(*[separated_by(layout.separator)] * (layout.separator not in (NO_SEPARATOR, options.separator)))
    text = _without_totals(text, layout, options)
    table = None
    if numeric := _plain_numbers(layout, options):
        with suppress(pl.exceptions.PolarsError):
            table = _read(Rows(text, layout, options, numeric))
    table = _read(Rows(text, layout, options, {})) if table is None else table
    check_table(text, layout, table, options)
    return table


def _read(rows: Rows) -> pl.DataFrame:
    text, positions = rows.text, rows.layout.positions
    cells = pl.concat(list(rows) or [pl.DataFrame(schema={str(at): pl.String for at in positions.values()})])
    origin = Origin(lambda row: f"{text.path}, line {rows.line_of(row)}", True, rows.layout.separator != ";")
    return validate([Column(field, cells[str(at)]) for field, at in positions.items()], rows.options, origin)


def _plain_numbers(layout: Layout, options: Options) -> dict[int, pl.DataType]:
    """The columns that polars may parse itself, as long as all of their cells are plain."""
    has_point = options.decimal == "." or (options.decimal is None and layout.separator != ";")
    numbers = {at: field.kind for field, at in layout.positions.items() if field.kind in ("int", "float")}
    # A number in text form elsewhere could call the decimal point into doubt, and a header could pass for a row.
    uses, names = Counter(layout.positions.values()), pl.Series(layout.header or ["-"], dtype=pl.String)
    if any(uses[at] > 1 for at in numbers) or (names.cast(pl.Float64, strict=False).count() or "NA" in names):
        return {}
    return {at: DTYPES[kind] for at, kind in numbers.items() if kind == "int" or has_point}


def _without_totals(text: StoredText, layout: Layout, options: Options) -> StoredText:
    """A row of totals is nobody's row, and moves with everybody's."""
    last = [] if options.totals_row is False else list(islice(_from_the_end(text, layout.start), _MAX_FOOTER_LINES))
    for place, (start, line) in enumerate(last):
        label = next(filter(None, split(line, layout.separator)), "")
        if place == 1 and options.totals_row and not is_total(label) and is_total(label.rpartition(" ")[2]):
            warn(str(text.error(text.line_at(start), f"{shown(line)} may be a subtotal. Remove all of those")))
        if (place or not options.totals_row) and is_total(label):
            way = "Remove it and the notes under it" if place else "Set totals_row=True to leave it out"
            problem = f"{shown(line)} may be a row of totals. {way}, or set totals_row=False"
            doubt = text.error(text.line_at(start), problem)
            if options.totals_row or not place:
                raise doubt
            warn(str(doubt))
    return StoredText(text.path, text.data[: last[0][0]]) if last and options.totals_row else text


def _from_the_end(text: StoredText, first: int) -> Iterator[tuple[int, str]]:
    """The offset and content of each line that holds something."""
    start = len(text.data)
    while start > first and len(text.data) - start < 1 << 20:
        end, start = start, text.data.rfind(b"\n", 0, start - 1) + 1
        if not is_blank(line := text.as_utf8(text.data[start:end]).decode().removesuffix("\n")):
            yield start, line
