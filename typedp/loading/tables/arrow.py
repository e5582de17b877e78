"""Arrow columns and Parquet files. pyarrow reads them, as polars misses UUIDs, fixed offsets and Spark's timestamps."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from importlib import import_module
from itertools import chain
from typing import IO, Any
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from typedp.core.errors import InputError
from typedp.loading.files.source import Source, check_size
from typedp.loading.tables.cells import Column, Origin, validate
from typedp.loading.tables.names import positions
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field

# polars counts rows in 32 bits.
MAX_ROWS = 4_000_000_000
MAX_STREAM_BYTES = 4 << 30
BATCH_CELLS = 1 << 21


def series(cells: Any, field: Field) -> pl.Series:
    """An Arrow array, or what converts to one."""
    cells = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells)
    if cells.type == pa.uuid():
        return pl.Series("", [key and str(UUID(bytes=key)) for key in cells.cast(pa.binary(16)).to_pylist()], pl.String)
    if pa.types.is_timestamp(cells.type) and (cells.type.tz or "").startswith(("+", "-")):
        cells = import_module("pyarrow.compute").local_timestamp(cells) if field.kind == "date" else cells
        cells = cells.cast(pa.timestamp(cells.type.unit))
    return pl.Series(cells)


def stream_columns(data: Any, wanted: Sequence[Field]) -> dict[Field, pl.Series]:
    try:
        stream = pa.RecordBatchReader.from_stream(data)
        found = positions(stream.schema.names, wanted, "The data")
        batches, size = [], 0
        for batch in stream:
            batches.append(batch.select(list(found.values())))
            size += 0 if isinstance(data, pa.Table) else batches[-1].nbytes
            check_size("The data", size, MAX_STREAM_BYTES, "a stream. Write it to Parquet, and use dp.read_table")
        types = [stream.schema.types[at] for at in found.values()]
        columns = (pa.chunked_array([batch[at] for batch in batches], kind) for at, kind in enumerate(types))
        return {field: series(cells, field) for field, cells in zip(found, columns, strict=True)}
    except InputError:
        raise
    except Exception as error:  # Each database has its own errors.
        raise InputError(f"The data cannot be read: {error}") from None


def read_parquet(source: Source, wanted: Sequence[Field], options: Options, limit: int) -> Iterator[pl.DataFrame]:
    """One validated frame, or batches if the file has more than `limit` cells."""
    with ExitStack() as stack:
        stored: IO[bytes] = source.file
        if source.compression:
            stored = stack.enter_context(tempfile.TemporaryFile())
            stored.writelines(source.chunks())
        file = pq.ParquetFile(stored, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True, pre_buffer=False)
        names, rows, first = file.schema_arrow.names, file.metadata.num_rows, 0
        found = {field: names[at] for field, at in positions(names, wanted, source.path).items()}
        if rows > MAX_ROWS:
            raise InputError(f"{source.path} has more than the limit of {MAX_ROWS:,} rows. Load it with Spark")
        used, is_whole = sorted(set(found.values())), rows * len(wanted) <= limit
        origin = Origin(lambda row: f"{source.path}, row {first + row} (counting from 0)", is_whole=is_whole)
        for batch in [file.read(used)] if is_whole else file.iter_batches(BATCH_CELLS // len(used) + 1, columns=used):
            columns = [Column(field, series(batch[name], field)) for field, name in found.items()]
            yield validate(columns, options, origin) if columns else pl.DataFrame(height=rows)
            first += batch.num_rows


def on_disk(frames: Iterator[pl.DataFrame]) -> pl.LazyFrame:
    """A private copy. It has no name, so nothing else can change it. polars keeps it open for as long as a plan reads
    it, and the system removes it after that, even if this process is killed.
    """
    tables = (frame.to_arrow() for frame in frames)
    with tempfile.TemporaryFile() as copy:
        first = next(tables)
        with pq.ParquetWriter(copy, first.schema, compression="lz4", use_dictionary=False) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
        copy.seek(0)
        return pl.scan_parquet(copy)
