"""CSV and TSV files, as people save them."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import is_blank, is_total, split
from typedp.loading.files.text import Text, shown
from typedp.loading.tables.casts import DTYPES
from typedp.loading.tables.cells import CellError, Column, Origin, validate
from typedp.loading.tables.csv_layout import Layout, find_layout
from typedp.loading.tables.csv_rows import NotPlainError, blocks, line_of_row
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field


def read_csv(text: Text, wanted: Sequence[Field], options: Options) -> pl.DataFrame:
    if re.match(rb'\s*(\{\s*"|\[\s*\{|<\?xml|<!DOCTYPE|<html|version https://git-lfs)', text.data):
        raise InputError(
            f"{text.path} is not CSV, TSV or Parquet. It starts with {shown(text.data[:30].decode(errors='replace'))}"
        )
    layout = find_layout(text, wanted, options)
    text = _without_totals(text, layout, options)
    origin = Origin(is_text_file=True, expects_point=layout.separator != ";")
    try:
        return _read(text, layout, options, origin, _plain_numbers(layout, options, origin))
    except NotPlainError:
        pass
    return _read(text, layout, options, origin, {})


def _read(
    text: Text, layout: Layout, options: Options, origin: Origin, numeric: dict[int, pl.DataType]
) -> pl.DataFrame:
    found = list(blocks(text, layout, options, numeric))
    if not found:
        return pl.DataFrame(schema={field.name: DTYPES[field.kind] for field in layout.positions})
    cells = pl.concat([block.cells for block in found])
    try:
        return validate([Column(field, cells[str(at)]) for field, at in layout.positions.items()], options, origin)
    except CellError as error:
        raise InputError(f"{text.path}, line {line_of_row(text, layout, options, found, error.row)}, {error}") from None


def _plain_numbers(layout: Layout, options: Options, origin: Origin) -> dict[int, pl.DataType]:
    """The columns that polars may parse itself, as long as all of their cells are plain."""
    uses = Counter(layout.positions.values())
    has_point = options.decimal == "." or (options.decimal is None and origin.expects_point)
    # A number in text form elsewhere could call the decimal point into doubt.
    is_shared = any(uses[at] > 1 for field, at in layout.positions.items() if field.kind in ("int", "float"))
    kinds = () if is_shared else ("int", "float") if has_point else ("int",)
    return {at: DTYPES[field.kind] for field, at in layout.positions.items() if field.kind in kinds}


def _without_totals(text: Text, layout: Layout, options: Options) -> Text:
    """A row of totals is nobody's row, and moves with everybody's."""
    end, start, line = len(text.data), len(text.data), ""
    while is_blank(line) and start > layout.start and len(text.data) - start < 1 << 20:
        end, start = start, text.data.rfind(b"\n", 0, start - 1) + 1
        line = text.data[start:end].decode().removesuffix("\n")
    if is_blank(line) or options.totals_row is False:
        return text
    if options.totals_row:
        return Text(text.path, text.data[:start])
    if is_total(next(filter(None, split(line, layout.separator)), "")):
        raise text.error(
            text.line_at(start),
            f"{shown(line)} may be a row of totals. Set totals_row=True to leave it out, or False to keep it",
        )
    return text
