"""Telling a table's format from its name and its first bytes, and reading a table that comes in parts."""

import os
import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import chain
from typing import Any, cast
from urllib.parse import unquote

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.columns import library_errors
from typedp.loading.files.delimited import check_options
from typedp.loading.files.notices import check_parts_agree, loading, tell
from typedp.loading.files.source import Path, Source, open_source, parts_of
from typedp.loading.files.text import open_text
from typedp.loading.tables.cells import Column, Origin, validate
from typedp.loading.tables.csv_file import read_csv
from typedp.loading.tables.names import matches
from typedp.loading.tables.options import Options
from typedp.loading.tables.other_formats import STATISTICS, read_json, read_statistics
from typedp.loading.tables.workbooks import read_workbook
from typedp.primitives.tables.schema import Field

MAX_CELLS_IN_MEMORY = 30_000_000
_FOR_GRIDS = ("sheet", "header_rows", "columns", "separator", "skip_lines", "totals_row")
_PARQUET = "typedp.loading.tables.parquet"


def read_file(path: Path, wanted: Sequence[Field], options: Options) -> pl.DataFrame | pl.LazyFrame:
    """A validated frame with the schema's attribute names, which no later change to the files affects."""
    check_options(options.header, options.separator, options.skip_lines)
    with loading():
        frames = _parts(path, parts, wanted, options) if (parts := parts_of(path)) else _frames(path, wanted, options)
        held, cells = list[pl.DataFrame](), 0
        for frame in frames:
            if cells > MAX_CELLS_IN_MEMORY:
                return cast(pl.LazyFrame, import_module(_PARQUET).on_disk(chain(held, [frame], frames)))
            held.append(frame)
            cells += frame.height * frame.width
        return pl.concat(held)


def _frames(path: Path, wanted: Sequence[Field], options: Options) -> Iterator[pl.DataFrame]:
    with open_source(path) as source:
        tell(kind := _format(source))
        unused = {"CSV": _FOR_GRIDS[:1], "a workbook": ("separator",)}.get(kind, _FOR_GRIDS)
        if stated := [name for name in unused if getattr(options, name)]:
            raise InputError(f"{source.path} is {kind}, to which {stated[0]}= does not apply")
        if not wanted and kind != "Parquet":
            raise InputError(f"The schema names no column of {source.path} itself. Add one")
        if kind == "CSV":
            yield read_csv(open_text(source, options.encoding), wanted, options)
        elif kind == "Parquet":
            yield from import_module(_PARQUET).read_parquet(source, wanted, options, MAX_CELLS_IN_MEMORY)
        else:
            with library_errors(source.path, kind):
                yield {"JSON": read_json, "a workbook": read_workbook}.get(kind, read_statistics)(
                    source, wanted, options
                )


def _format(source: Source) -> str:
    suffix = os.path.splitext(source.name)[1]
    # No line of text starts with these four letters and a control character.
    if re.match(rb"PAR1[\0-\x08\x0e-\x1f]", source.start):
        return "Parquet"
    if source.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "a workbook"
    letters = re.sub(rb"[\0\x80-\xff]", b"", source.start)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(rb'\s*(\[\s*)?\{\s*"', letters):
        return "JSON"
    return STATISTICS[suffix][0] if suffix in STATISTICS else "CSV"


def _parts(whole: Path, parts: dict[str, Any], wanted: Sequence[Field], options: Options) -> Iterator[pl.DataFrame]:
    """Each part is read as a file of its own. A folder such as year=2024 gives a column to the parts in it."""
    for path, keys in parts.items():
        spelled = [None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for value in keys.values()]
        named = matches(list(map(unquote, keys)), wanted)
        columns = [Column(field, pl.Series("", [spelled[at[0]]], pl.String)) for field, at in named.items() if at]
        constants = validate(columns, options, Origin(lambda _: f"The folders of {path}"))  # noqa: B023
        for frame in _frames(path, [field for field in wanted if not named[field]], options):
            check_parts_agree(whole)
            yield frame.with_columns(pl.lit(cell).first() for cell in constants).select(f.name for f in wanted)
    tell("in parts")
