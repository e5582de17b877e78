"""Public keys as columns, and the position of each group among them. Both engines' groups are placed here."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.primitives.tables.engines.frame import Listing
from typedp.primitives.tables.engines.polars_expressions import STORAGE
from typedp.primitives.tables.kinds import Kind


def series_of(column: Any, kind: Kind) -> pl.Series:
    """One column of a listing."""
    if isinstance(column, range) and max(map(abs, (column.start, column.stop, column.step))) < 2**62:
        return pl.Series(np.arange(len(column), dtype=np.int64) * column.step + column.start)
    return column if isinstance(column, pl.Series) else pl.Series(list(column), dtype=STORAGE[kind])


def distinct(column: Any, kind: Kind, most: int) -> pl.Series | tuple[Any, Any]:
    """The values of a column other than null. For a range without gaps, or for over `most`, the least and greatest."""
    if isinstance(column, range) and (len(column) > most or column.step == 1):
        return min(column[0], column[-1]), max(column[0], column[-1])
    known = series_of(column, kind).drop_nulls().unique()
    return (known.min(), known.max()) if len(known) > most else known


def digest(columns: Sequence[pl.Series]) -> str:
    """Of the values in their order, however they are laid out in memory."""
    found = hashlib.sha256()
    for batch in pl.DataFrame(columns).iter_slices(1_000_000):
        found.update(batch.write_csv(quote_style="non_numeric").encode())
    return found.hexdigest()


def columns_of(frame: Any) -> list[pl.Series]:
    """Of a public frame on polars."""
    rows: pl.DataFrame = frame.keep()._computed
    return rows.get_columns()


def first_repeated(columns: Sequence[pl.Series]) -> int | None:
    rows = pl.DataFrame(columns)
    return None if rows.n_unique() == rows.height else rows.is_duplicated().arg_max()


def frame_of(listing: Listing, names: Sequence[str], kinds: Sequence[Kind]) -> pl.DataFrame:
    if len(names) != len(kinds):
        raise ValueError(f"The key has {len(kinds)} columns, but there are {len(names)} names")
    sizes = [len(factor[0]) for factor in listing]
    stored = [(place, column) for place, factor in enumerate(listing) for column in factor]
    columns = {}
    for name, kind, (place, column) in zip(names, kinds, stored, strict=True):
        series = series_of(column, kind)
        if kind in ("date", "datetime"):
            series = series.cast(pl.Date if kind == "date" else pl.Datetime("us"))
        if len(listing) > 1:
            run = np.arange(sizes[place], dtype=np.uint32).repeat(math.prod(sizes[place + 1 :]))
            series = series.gather(np.tile(run, math.prod(sizes[:place])))
        columns[name] = series
    return pl.DataFrame(columns)


def placed(groups: pl.DataFrame, listing: Listing, kinds: Sequence[Kind]) -> list[NDArray[Any]]:
    """What `Frame.totals_at` gives, for groups whose first columns are those of the listing.

    Why no group gets two positions: a factor's values are distinct, so each join finds at most one.
    """
    rows, unmatched = groups.with_columns(_place=pl.lit(0, pl.Int64)), list(zip(groups.columns, kinds, strict=False))
    for factor in listing:
        own, unmatched = dict(unmatched[: len(factor)]), unmatched[len(factor) :]
        if isinstance(span := factor[0], range) and span.step == 1 and span:
            key, low, high = pl.col(*own), pl.lit(span[0], pl.Int64), pl.lit(span[-1], pl.Int64)
            rows = rows.filter(key.is_between(low, high)).with_columns(_index=key - low)
        else:
            known = {name: series_of(column, own[name]) for name, column in zip(own, factor, strict=True)}
            rows = rows.join(pl.DataFrame(known).with_row_index("_index"), on=[*own], nulls_equal=True)
        rows = rows.with_columns(_place=pl.col("_place") * len(span) + pl.col("_index")).drop("_index", *own)
    return [_integers(column) for column in (rows["_place"], *rows.drop("_place"))]


def _integers(column: pl.Series) -> NDArray[Any]:
    narrow = column.cast(pl.Int64, strict=False)
    return np.array(column.to_list(), dtype=object) if narrow.has_nulls() else narrow.to_numpy()
