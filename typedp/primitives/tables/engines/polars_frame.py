"""The default engine: polars, streaming over rows in memory or in a Parquet file."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Final

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.core.scope import announced
from typedp.noise import bernoulli
from typedp.primitives.tables import operations
from typedp.primitives.tables.ball import Ball
from typedp.primitives.tables.engines import kernels, listings
from typedp.primitives.tables.engines.frame import POSITION, READING, SIZE, Filters, Frame, Listing, Row
from typedp.primitives.tables.engines.polars_expressions import REPEATING, STORAGE, translate
from typedp.primitives.tables.expressions import Expression, compile_in_stages
from typedp.primitives.tables.kinds import CALENDAR_RANGE, Kind
from typedp.primitives.tables.schema import Field

_MOST_LOOKED_UP: Final = 10_000_000
_AGGREGATES: Final[dict[str, Callable[[pl.Expr], pl.Expr]]] = {
    "count": lambda column: column.is_not_null().cast(pl.Int64).sum(),
    "count_distinct": lambda column: column.drop_nulls().n_unique().cast(pl.Int64),
    "min": pl.Expr.min,
    "max": pl.Expr.max,
    "sum": lambda column: column.cast(pl.Int128).sum().cast(pl.Int64, strict=False),
    "sum_as_float": lambda column: column.cast(pl.Int128).sum().cast(pl.Float64),
}


def adopt(data: pl.DataFrame | pl.LazyFrame, fields: Sequence[Field]) -> Frame:
    """Take over a frame whose columns already have the schema's names and types."""
    stored = data.lazy().select(_stored(field) for field in fields)
    return (
        PolarsFrame(stored, in_memory=False)
        if isinstance(data, pl.LazyFrame)
        else _held(stored.collect(engine="in-memory"))
    )


def _stored(field: Field) -> pl.Expr:
    column = pl.col(field.name)
    if field.kind in CALENDAR_RANGE:
        column = column.to_physical().cast(pl.Int64)
        return pl.when(column.is_between(*CALENDAR_RANGE[field.kind])).then(column)
    return column.fill_nan(None) if field.kind == "float" else column


def _held(rows: pl.DataFrame) -> PolarsFrame:
    return PolarsFrame(rows.lazy(), in_memory=True, computed=rows)


def _collect(plan: pl.LazyFrame) -> pl.DataFrame:
    with announced(READING, patient=True):
        return plan.collect(engine="streaming")


def _dense_range(key: Expression, wanted: Any) -> range:
    """A range that holds the wanted keys, if they are ints that lie close together, and otherwise an empty one."""
    if STORAGE[key.kind] is not pl.Int64 or len(wanted) > kernels.WIDEST_SUMMED:
        return range(0)
    known: Any = listings.series_of(wanted, key.kind)
    widest = min(max(kernels.WIDEST_RANGE, 4 * len(known)), kernels.WIDEST_SUMMED)
    return range(0) if known.has_nulls() or known.max() - known.min() >= widest else range(known.min(), known.max() + 1)


def _among(column: pl.Expr, kind: Kind, wanted: Any) -> pl.Expr:
    """True for each wanted value, and perhaps for others."""
    known = listings.distinct(wanted, kind, _MOST_LOOKED_UP)
    if isinstance(known, tuple):
        low, high = (pl.lit(end, STORAGE[kind]) for end in known)
        return column.is_between(low, high) | column.is_null()
    return column.is_in(known.implode()) | column.is_null()


def _exact_sum(name: str, values: Expression) -> pl.Expr:
    """128 bits take much longer than 64, which are enough for a sum of zeros and ones."""
    return (pl.col(name) if operations.is_presence(values) else pl.col(name).cast(pl.Int128)).sum()


class PolarsFrame:
    engine: Final = "polars"
    _waiting: tuple[PolarsFrame, Filters] | None = None

    def __init__(self, plan: pl.LazyFrame, *, in_memory: bool, computed: pl.DataFrame | None = None) -> None:
        self._plan = plan
        self._in_memory = in_memory
        self._computed = computed

    @cached_property
    def _plan(self) -> pl.LazyFrame:
        """Only a frame from `filter` comes here, and only if it is used for something else than another filter."""
        assert self._waiting is not None
        source, filters = self._waiting
        plan, tests = source._compile(filters.listed())
        kept = plan.filter(pl.all_horizontal(tests))
        return kept if plan is source._plan else kept.drop("^_shared.*$")

    def _then(self, plan: pl.LazyFrame, other: PolarsFrame | None = None) -> PolarsFrame:
        return PolarsFrame(plan, in_memory=self._in_memory and (other is None or other._in_memory))

    def _compile(self, nodes: Sequence[Expression]) -> tuple[pl.LazyFrame, list[pl.Expr]]:
        stages, expressions = compile_in_stages(nodes, translate, REPEATING)
        plan = self._plan
        for stage in stages:
            plan = plan.with_columns(**stage)
        return plan, expressions

    def _select(self, columns: Mapping[str, Expression]) -> pl.LazyFrame:
        plan, expressions = self._compile(list(columns.values()))
        # with_columns, since a selection of constants alone would have one row.
        return plan.with_columns(e.alias(name) for name, e in zip(columns, expressions, strict=True)).select(*columns)

    def filter(self, condition: Expression) -> Frame:
        source, earlier = self._waiting or (self, None)
        filtered = object.__new__(PolarsFrame)
        filtered._in_memory, filtered._computed = self._in_memory, None
        filtered._waiting = source, Filters(condition, earlier)
        return filtered

    def project(self, columns: Mapping[str, Expression]) -> Frame:
        return self._then(self._select(columns))

    def explode(self, columns: Mapping[str, Expression], name: str, items: Expression, limit: int) -> Frame:
        lists = self._select({**columns, name: items}).with_columns(pl.col(name).list.head(limit))
        return self._then(lists.explode(name, empty_as_null=False, keep_nulls=False))

    def concat(self, other: PolarsFrame) -> Frame:
        return self._then(pl.concat([self._plan, other._plan], how="diagonal"), other)

    def join(self, other: PolarsFrame, on: Sequence[str], *, keep_unmatched: bool) -> Frame:
        return self._then(self._plan.join(other._plan, on=on, how="left" if keep_unmatched else "inner"), other)

    def group(self, keys: Sequence[str], aggregates: Mapping[str, tuple[str, str]]) -> Frame:
        columns = [_AGGREGATES[function](pl.col(source)).alias(name) for name, (function, source) in aggregates.items()]
        return self._then(self._plan.group_by(keys).agg(columns))

    def rank(
        self, within: Sequence[str], order: Sequence[str], *, dense: bool, descending: Container[str] = ()
    ) -> Frame:
        names = list(dict.fromkeys([*within, *order]))
        rows = _collect(self._plan)
        with announced("Sorting rows", patient=True):
            rows = rows.sort(names, descending=[name in descending for name in names])
        step = pl.struct(names).rle_id() if dense else pl.int_range(pl.len())
        rows = rows.with_columns(step.cast(pl.Int64).alias(POSITION), _group=pl.struct(within).rle_id())
        first, last = pl.col(POSITION).first().over("_group"), pl.col(POSITION).last().over("_group")
        return _held(rows.with_columns(pl.col(POSITION) - first, (last - first + 1).alias(SIZE)).drop("_group"))

    def split(self, index: Expression, parts: int) -> Iterator[Frame]:
        plan, (expression,) = self._compile([index])
        indexed = plan.with_columns(_part=expression).drop("^_shared.*$")
        if not self._in_memory:
            return (self._then(indexed.filter(pl.col("_part") == part).drop("_part")) for part in range(parts))
        rows = _collect(indexed.drop_nulls("_part"))
        found = rows.partition_by("_part", as_dict=True, include_key=False)
        empty = rows.clear().drop("_part")
        return (_held(found.get((part,), empty)) for part in range(parts))

    def sample(self, rate: Fraction) -> Frame:
        if self._in_memory and self._computed is None:  # more samples are likely to follow
            self._computed = _collect(self._plan)
        batches = self._plan.collect_batches(engine="streaming") if self._computed is None else [self._computed]
        with announced(READING, patient=True):
            kept = [batch.filter(pl.Series(bernoulli(rate, batch.height), dtype=pl.Boolean)) for batch in batches]
        return _held(pl.concat([self._plan.clear().collect(), *kept]))

    def keep(self) -> Frame:
        return _held(_collect(self._plan))

    def beside(self, rows: Sequence[Row], kinds: Mapping[str, Kind]) -> Frame:
        return _held(pl.DataFrame(rows, {name: STORAGE[kind] for name, kind in kinds.items()}, orient="row"))

    def count_and_sum(self, values: Expression) -> tuple[int, int]:
        small_ints = values.op == "clip" and max(map(abs, values.settings)) <= kernels.LARGEST_CELL
        if not (self._in_memory and (small_ints or values.op == "steps")):
            ((_, count, total),) = self.totals([], [operations.presence(values), values], None)
            return int(count), int(total)
        low, high, *factor = values.settings
        chunks = self._present_values(values.operands[0])
        total = kernels.clipped_sum(chunks, low, high, factor[0] if factor else None, pl.thread_pool_size())
        return sum(map(len, chunks)), total

    def _present_values(self, values: Expression) -> kernels.Chunks:
        if self._computed is not None and values.op == "column":
            column = self._computed[values.settings[0]]
        else:
            column = _collect(self._select({"_value": values})).to_series()
        return [chunk.drop_nulls().to_numpy() for chunk in column.get_chunks()]

    def sum_vectors(self, values: Sequence[Expression], ball: Ball) -> list[int]:
        plan = self._select({f"_value{i}": operations.unguarded(value) for i, value in enumerate(values)})
        total = np.zeros(len(values), dtype=object)
        rows = max(kernels.BLOCK // len(values), 2048)
        with announced(READING, patient=True):
            for batch in plan.collect_batches(maintain_order=False, engine="streaming"):
                columns = [column.to_numpy() for column in batch]
                for start in range(0, batch.height, rows):
                    block = np.array([column[start : start + rows] for column in columns])
                    total += ball.cells_of_array(block).sum(axis=1).astype(object)
        return list(total)

    def totals(
        self, keys: Sequence[Expression], values: Sequence[Expression], wanted: Sequence[Sequence[Any]] | None
    ) -> list[Row]:
        return self._groups(keys, values, wanted or ()).rows()

    def totals_at(
        self, listing: Listing, keys: Sequence[Expression], values: Sequence[Expression]
    ) -> list[NDArray[Any]]:
        wanted = [column for factor in listing for column in factor]
        span, groups = _dense_range(keys[0], wanted[0]) if len(keys) == 1 else range(0), None
        if len(span) > kernels.WIDEST_RANGE:  # a hash table of that size no longer fits in the processor's cache
            groups = self._groups_in(span, keys[0], values)
        elif span and self._in_memory and not values:
            counts = kernels.count_range(self._present_values(keys[0]), span[0], span[-1], pl.thread_pool_size())
            groups = pl.DataFrame({"_key": listings.series_of(span, "int"), "_size": counts})
        if groups is None:
            groups = self._groups(keys, values, wanted)
        return listings.placed(groups, listing, [key.kind for key in keys])

    def _groups_in(self, span: range, key: Expression, values: Sequence[Expression]) -> pl.DataFrame | None:
        """What `_groups` gives for the keys in `span`, unless there are too many rows."""
        columns = {f"_value{i}": value for i, value in enumerate(values)}
        low, high = pl.lit(span[0], pl.Int64), pl.lit(span[-1], pl.Int64)
        plan = self._select({"_key": key} | columns).filter(pl.col("_key").is_between(low, high))
        plan = plan.select(pl.col("_key") - low, *(pl.col(name).fill_null(0) for name in columns))
        with announced(READING, patient=True):
            batches = plan.collect_batches(maintain_order=False, engine="streaming")
            arrays = ([column.to_numpy() for column in batch] for batch in batches)
            found = kernels.sum_at(arrays, len(span), [*map(operations.is_presence, values)])
        if found is None:
            return None
        (places,) = found[0].nonzero()
        sizes, *halves = (pl.lit(pl.Series(totals[places])).cast(pl.Int128) for totals in found)
        pairs = zip(columns, halves[::2], halves[1::2], strict=True)
        sums = [(upper * pl.lit(2**32, pl.Int128) + lower).alias(name) for name, upper, lower in pairs]
        return pl.DataFrame({"_key": places + span[0]}).with_columns(sizes.alias("_size"), *sums)

    def _groups(self, keys: Sequence[Expression], values: Sequence[Expression], wanted: Sequence[Any]) -> pl.DataFrame:
        key_columns = {f"_key{i}": key for i, key in enumerate(keys)}
        value_columns = {f"_value{i}": value for i, value in enumerate(values)}
        plan = self._select(key_columns | value_columns) if keys or values else self._plan
        plan = plan.with_columns(_one=pl.lit(1, pl.Int64))  # pl.len() has 32 bits
        sums = [pl.col("_one").sum(), *(_exact_sum(name, node) for name, node in value_columns.items())]
        if not self._in_memory:  # filtering first is slower, but bounds the memory for a file
            for (name, key), listed in zip(key_columns.items(), wanted, strict=False):
                plan = plan.filter(_among(pl.col(name), key.kind, listed))
        return _collect(plan.group_by(*key_columns).agg(sums) if keys else plan.select(sums))

    def rows(self, names: Sequence[str]) -> list[Row]:
        return _collect(self._plan.select(names)).rows()
