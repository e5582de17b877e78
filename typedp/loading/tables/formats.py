"""Telling Parquet from CSV by its content."""

from collections.abc import Sequence

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.source import Path, open_source
from typedp.loading.files.text import read_text
from typedp.loading.tables.csv_file import read_csv
from typedp.loading.tables.options import Options
from typedp.loading.tables.parquet_file import read_parquet
from typedp.primitives.tables.schema import Field

_FOR_TEXT_ONLY = ("columns", "separator", "skip_lines", "totals_row")


def read_file(path: Path, wanted: Sequence[Field], options: Options) -> pl.DataFrame | pl.LazyFrame:
    """A validated frame with the schema's attribute names, which no later change to the file affects."""
    with open_source(path) as source:
        # No line of text starts with these four letters and a control character.
        if source.start.startswith(b"PAR1") and (source.start[4:5] < b"\t" or b"\x0e" <= source.start[4:5] < b" "):
            if unused := [name for name in _FOR_TEXT_ONLY if getattr(options, name)]:
                raise InputError(f"{source.path} is Parquet, to which {unused[0]}= does not apply")
            return read_parquet(source, wanted, options)
        text = read_text(source, options.encoding)
    return read_csv(text, wanted, options)
