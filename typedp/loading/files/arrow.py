"""Arrow data and Parquet files. pyarrow reads them, as polars misses UUIDs, fixed offsets and Spark's timestamps."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from typedp.loading.files.columns import Choice, Columns, library_errors
from typedp.loading.files.source import Source, check_size

MAX_STREAM_BYTES = 4 << 30


def series(cells: Any, *, local: bool = False) -> pl.Series:
    """An Arrow array, or what converts to one. Times with a fixed offset are in UTC, or else as their clocks show."""
    cells = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells)
    if cells.type == pa.uuid():
        return pl.Series("", [key and str(UUID(bytes=key)) for key in cells.cast(pa.binary(16)).to_pylist()], pl.String)
    if pa.types.is_timestamp(cells.type) and (cells.type.tz or "").startswith(("+", "-")):
        moments = pl.Series(cells.cast(pa.timestamp(cells.type.unit)))
        return (
            moments.dt.cast_time_unit("ms") + datetime.strptime(cells.type.tz, "%z").utcoffset() if local else moments
        )
    return pl.Series(cells)


def stream_columns(data: Any, choose: Choice) -> Columns:
    stream = pa.RecordBatchReader.from_stream(data)
    chosen, batches, size = sorted(set(choose(stream.schema.names))), [], 0
    for batch in stream:
        batches.append(batch.select(chosen))
        size += 0 if isinstance(data, pa.Table) else batches[-1].nbytes
        check_size("The data", size, MAX_STREAM_BYTES, "a stream. Write it to Parquet, and read that file")
    table = pa.Table.from_batches(batches, pa.schema([stream.schema[at] for at in chosen]))
    return stream.schema.names, dict(zip(chosen, table.columns, strict=True))


@contextmanager
def open_parquet(source: Source) -> Iterator[Any]:
    with library_errors(source.path, "Parquet"), tempfile.SpooledTemporaryFile(1 << 24) as unpacked:
        for chunk in source.chunks() if source.compression else ():
            unpacked.write(chunk)
        stored = unpacked if source.compression else source.file
        yield pq.ParquetFile(stored, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True, pre_buffer=False)
