"""Tables from Parquet files, which may outgrow the memory."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl
import pyarrow.parquet as pq

from typedp.core.errors import InputError
from typedp.loading.files.arrow import open_parquet, series
from typedp.loading.files.source import Source
from typedp.loading.tables.cells import Column, Origin, validate
from typedp.loading.tables.names import positions
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field

# polars counts rows in 32 bits.
MAX_ROWS = 4_000_000_000
BATCH_CELLS = 1 << 21


def read_parquet(source: Source, wanted: Sequence[Field], options: Options, limit: int) -> Iterator[pl.DataFrame]:
    """One validated frame, or batches if the file has more than `limit` cells."""
    with open_parquet(source) as file:
        names, rows, first = file.schema_arrow.names, file.metadata.num_rows, 0
        for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict) and (name := index.get("name")) in {f.source for f in wanted} - set(names):
                raise InputError(f"{source.path} has {name!r} only as pandas' row numbers. Save it after reset_index()")
        found = {field: names[at] for field, at in positions(names, wanted, source.path).items()}
        if rows > MAX_ROWS:
            raise InputError(f"{source.path} has more than the limit of {MAX_ROWS:,} rows. Load it with Spark")
        used, is_whole = sorted(set(found.values())), rows * len(wanted) <= limit
        origin = Origin(lambda row: f"{source.path}, row {first + row} (counting from 0)", is_whole=is_whole)
        for batch in [file.read(used)] if is_whole else file.iter_batches(BATCH_CELLS // len(used) + 1, columns=used):
            columns = [Column(field, series(batch[name], local=field.kind == "date")) for field, name in found.items()]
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
