"""Parquet files. A small one is read into memory, and a large one into a private copy on disk."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from typing import IO

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.source import Source
from typedp.loading.tables.casts import DTYPES
from typedp.loading.tables.cells import CellError, Column, Origin, validate
from typedp.loading.tables.names import positions
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field

MAX_CELLS_IN_MEMORY = 30_000_000
# polars counts rows in 32 bits.
MAX_ROWS = 4_000_000_000
_ROW = "_row"


def read_parquet(source: Source, wanted: Sequence[Field], options: Options) -> pl.DataFrame | pl.LazyFrame:
    with ExitStack() as stack:
        file: IO[bytes] = source.file
        if source.compression:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(source.chunks())
        file.seek(0)
        try:
            return _read(pl.scan_parquet(file), source.path, wanted, options)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"{source.path} cannot be read as Parquet: {str(error).splitlines()[0]}") from None


def _read(scan: pl.LazyFrame, path: str, wanted: Sequence[Field], options: Options) -> pl.DataFrame | pl.LazyFrame:
    found = positions(scan.collect_schema().names(), wanted, path)
    rows = scan.select(pl.len()).collect().item()
    if rows > MAX_ROWS:
        raise InputError(f"{path} has {rows:,} rows, and the limit is {MAX_ROWS:,}. Load it with Spark")
    scan = scan.select(pl.nth(at).alias(field.name) for field, at in found.items())

    def validated(batch: pl.DataFrame, first_row: int, origin: Origin) -> pl.DataFrame:
        try:
            return validate([Column(field, batch[field.name]) for field in wanted], options, origin)
        except CellError as error:
            raise InputError(f"{path}, row {first_row + error.row} (counting from 0), {error}") from None

    if rows * len(wanted) <= MAX_CELLS_IN_MEMORY:
        return validated(scan.collect(), 0, Origin())

    def validated_batch(batch: pl.DataFrame) -> pl.DataFrame:
        return validated(batch, batch[_ROW][0] if batch.height else 0, Origin(is_whole=False))

    schema = {field.name: DTYPES[field.kind] for field in wanted}
    batches = scan.with_row_index(_ROW).map_batches(validated_batch, schema=schema, streamable=True)
    # The copy has no name, so nothing else can change it. polars keeps it open for as long as a plan reads it, and the
    # system removes it after that, even if this process is killed.
    with tempfile.TemporaryFile() as copy:
        batches.sink_parquet(copy, compression="lz4", statistics=False, engine="streaming")
        copy.seek(0)
        return pl.scan_parquet(copy)
