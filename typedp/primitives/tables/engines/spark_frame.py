"""The Spark engine. Rows stay in the cluster; only totals come to the driver, where the noise is drawn."""

from __future__ import annotations

import json
import math
import threading
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import cached_property
from typing import Any, Final

import polars as pl
from numpy.typing import NDArray
from pyspark.logger import PySparkLogger
from pyspark.sql import DataFrame, functions, is_remote

from typedp.core.scope import announced
from typedp.noise import source
from typedp.primitives.tables import operations
from typedp.primitives.tables.ball import Ball
from typedp.primitives.tables.engines import listings
from typedp.primitives.tables.engines.frame import POSITION, READING, SIZE, Filters, Frame, Listing, Row
from typedp.primitives.tables.engines.polars_expressions import STORAGE as LOCAL_STORAGE
from typedp.primitives.tables.engines.spark_expressions import REPEATING, STORAGE, identifier, is_in, literal, translate
from typedp.primitives.tables.expressions import Expression, compile_in_stages
from typedp.primitives.tables.kinds import Kind

_MOST_AS_ROWS: Final = 10_000  # more keys are too many to write in SQL, or to collect one by one
_MOST_SENT: Final = 1_000_000
# 38 digits hold the sum of 10**19 ints.
_EXACT_SUM: Final = "coalesce(sum(CAST({0} AS DECIMAL(28, 0))), 0)"
_AGGREGATES: Final = {
    "count": "count({0})",
    "count_distinct": "count(DISTINCT {0})",
    "min": "min({0})",
    "max": "max({0})",
    "sum": f"try_cast({_EXACT_SUM} AS BIGINT)",
    "sum_as_float": f"CAST({_EXACT_SUM} AS DOUBLE)",
}


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(identifier, names))


def _sealed(columns: Mapping[str, str]) -> str:
    """These columns, by their identifiers, from a generator that gives one row for each row.

    Spark pushes a filter below a plain projection by writing each column out at each use, which is exponential in
    a chain of expressions. It pushes none below a generator.
    """
    return f"inline(array(struct({', '.join(f'{sql} AS {name}' for name, sql in columns.items())})))"


class _Silence:
    """Turns the driver's log off while any query on private rows runs, since it repeats the text of each error."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queries = 0
        self._restore = ExitStack()

    @contextmanager
    def around(self, plan: DataFrame) -> Iterator[None]:
        with self._lock:
            if not self._queries:
                self._turn_off(plan)
            self._queries += 1
        try:
            yield
        finally:
            with self._lock:
                self._queries -= 1
                if not self._queries:
                    self._restore.close()

    def _turn_off(self, plan: DataFrame) -> None:
        for logger in map(PySparkLogger.getLogger, ("SQLQueryContextLogger", "DataFrameQueryContextLogger")):
            self._restore.callback(setattr, logger, "disabled", logger.disabled)
            logger.disabled = True
        if not is_remote():  # with Spark Connect, the driver and its log are on the server
            # Spark's own setLogLevel would also lift the shell's threshold, and so turn on its INFO lines.
            context: Any = plan.sparkSession.sparkContext
            log4j = context._jvm.org.apache.logging.log4j
            set_level = log4j.core.config.Configurator.setRootLevel
            self._restore.callback(set_level, log4j.LogManager.getRootLogger().getLevel())
            set_level(log4j.Level.OFF)


_SILENCE: Final = _Silence()


def _collect(plan: DataFrame) -> list[Any]:
    with _SILENCE.around(plan), announced(READING, patient=True):
        return plan.collect()


class SparkFrame:
    engine: Final = "Spark"
    _waiting: tuple[SparkFrame, Filters] | None = None

    def __init__(self, plan: DataFrame) -> None:
        self._plan = plan

    @cached_property
    def _plan(self) -> DataFrame:
        """Only a frame from `filter` comes here, and only if it is used for something else than another filter."""
        assert self._waiting is not None
        source, filters = self._waiting
        plan, tests = source._compile(filters.listed())
        passes = f"least(TRUE, {', '.join(f'coalesce({test}, FALSE)' for test in tests)})"
        names = source._plan.columns
        return plan.selectExpr(*names, _sealed({"passes": passes})).where("passes").selectExpr(*names)

    def _compile(self, nodes: Sequence[Expression]) -> tuple[DataFrame, list[str]]:
        stages, expressions = compile_in_stages(nodes, translate, REPEATING)
        plan = self._plan
        for stage in stages:
            plan = plan.selectExpr("*", *(f"{sql} AS {identifier(name)}" for name, sql in stage.items()))
        return plan, expressions

    def _select(self, columns: Mapping[str, Expression]) -> DataFrame:
        plan, expressions = self._compile(list(columns.values()))
        selected = dict(zip(map(identifier, columns), expressions, strict=True))
        if any(node.operands for node in columns.values()):
            return plan.selectExpr(_sealed(selected))
        return plan.selectExpr(*(f"{sql} AS {name}" for name, sql in selected.items()))

    def filter(self, condition: Expression) -> Frame:
        source, earlier = self._waiting or (self, None)
        filtered = object.__new__(SparkFrame)
        filtered._waiting = source, Filters(condition, earlier)
        return filtered

    def project(self, columns: Mapping[str, Expression]) -> Frame:
        return SparkFrame(self._select(columns))

    def explode(self, columns: Mapping[str, Expression], name: str, items: Expression, limit: int) -> Frame:
        item = f"explode(slice({identifier(name)}, 1, {limit})) AS {identifier(name)}"
        return SparkFrame(self._select({**columns, name: items}).selectExpr(*map(identifier, columns), item))

    def concat(self, other: SparkFrame) -> Frame:
        return SparkFrame(self._plan.unionByName(other._plan))

    def join(self, other: SparkFrame, on: Sequence[str], *, keep_unmatched: bool) -> Frame:
        return SparkFrame(self._plan.join(other._plan, [*map(identifier, on)], "left" if keep_unmatched else "inner"))

    def group(self, keys: Sequence[str], aggregates: Mapping[str, tuple[str, str]]) -> Frame:
        if not aggregates:
            return SparkFrame(self._plan.selectExpr(*map(identifier, keys)).distinct())
        columns = [
            functions.expr(_AGGREGATES[function].format(identifier(column))).alias(identifier(name))
            for name, (function, column) in aggregates.items()
        ]
        return SparkFrame(self._plan.groupBy(*map(identifier, keys)).agg(*columns))

    def rank(
        self, within: Sequence[str], order: Sequence[str], *, dense: bool, descending: Container[str] = ()
    ) -> Frame:
        group, position = f"PARTITION BY {_listed(within)}", identifier(POSITION)
        sorting = ", ".join(identifier(name) + " DESC NULLS FIRST" * (name in descending) for name in order)
        number = f"{'dense_rank' if dense else 'row_number'}() OVER ({group} ORDER BY {sorting})"
        plan = self._plan.selectExpr("*", f"{number} - 1L AS {position}")
        return SparkFrame(plan.selectExpr("*", f"max({position}) OVER ({group}) + 1L AS {identifier(SIZE)}"))

    def split(self, index: Expression, parts: int) -> Iterator[Frame]:
        return (self.filter(operations.compare("equal", index, operations.literal(part))) for part in range(parts))

    def sample(self, rate: Fraction) -> Frame:
        """Spark's own generator is not secret, and may draw again when a task is retried. So each row's draw is
        SHA-256 of a fresh 256-bit secret, the row, and its number among identical rows. The rate is rounded down.
        """
        if rate >= 1:
            return self
        columns = ", ".join(self._plan.columns)
        # -0.0 is numbered with 0.0, in any order, so the two must also hash alike.
        plan = self._plan.selectExpr(
            *(f"{name} + 0D AS {name}" if kind == "double" else name for name, kind in self._plan.dtypes)
        )
        numbered = plan.selectExpr("*", f"row_number() OVER (PARTITION BY {columns} ORDER BY {columns}) AS copy")
        draw = f"sha2(concat('{source.randbits(256):064x}', to_json(struct({columns}, copy))), 256)"
        return SparkFrame(numbered.where(f"{draw} < '{math.floor(rate * 2**256):064x}'").drop("copy"))

    def keep(self) -> Frame:
        return self

    def beside(self, rows: Sequence[Row], kinds: Mapping[str, Kind]) -> Frame:
        # As JSON, since createDataFrame would need Python on the workers.
        names = [identifier(name) for name in kinds]
        text = json.dumps([dict(zip(names, row, strict=True)) for row in rows])
        layout = ", ".join(f"{name}: {STORAGE[kind]}" for name, kind in zip(names, kinds.values(), strict=True))
        parsed = functions.from_json(functions.lit(text), f"ARRAY<STRUCT<{layout}>>")
        return SparkFrame(self._plan.sparkSession.range(1, numPartitions=1).select(functions.inline(parsed)))

    def count_and_sum(self, values: Expression) -> tuple[int, int]:
        ((_, count, total),) = self.totals([], [operations.presence(values), values], None)
        return int(count), int(total)

    def sum_vectors(self, values: Sequence[Expression], ball: Ball) -> list[int]:
        return list(self.totals([], ball.cells_of_columns(values), None)[0][1:])

    def totals(
        self, keys: Sequence[Expression], values: Sequence[Expression], wanted: Sequence[Sequence[Any]] | None
    ) -> list[Row]:
        groups = _collect(self._groups(keys, values, wanted or ()))
        return [(*row[: len(keys)], *map(int, row[len(keys) :])) for row in groups]

    def totals_at(
        self, listing: Listing, keys: Sequence[Expression], values: Sequence[Expression]
    ) -> list[NDArray[Any]]:
        wanted, kinds = [column for factor in listing for column in factor], [key.kind for key in keys]
        types: list[Any] = [*(LOCAL_STORAGE[kind] for kind in kinds), *[pl.Int128] * (1 + len(values))]
        layout = {f"_column{place}": dtype for place, dtype in enumerate(types)}
        if math.prod(len(factor[0]) for factor in listing) <= _MOST_AS_ROWS:
            groups = pl.DataFrame(self.totals(keys, values, wanted), layout, orient="row")
        else:
            plan = self._groups(keys, values, wanted).toDF(*layout)
            with _SILENCE.around(plan), announced(READING, patient=True):
                groups = pl.DataFrame(plan.toArrow()).cast(pl.Schema(layout))
        return listings.placed(groups, listing, kinds)

    def _groups(self, keys: Sequence[Expression], values: Sequence[Expression], wanted: Sequence[Any]) -> DataFrame:
        key_columns = {f"_key{i}": key for i, key in enumerate(keys)}
        value_columns = {f"_value{i}": value for i, value in enumerate(values)}
        plan = self._select(key_columns | value_columns) if keys or values else self._plan
        for (name, key), known in zip(key_columns.items(), wanted, strict=False):
            plan = self._among(plan, name, key.kind, known)
        sums = ["count(1)", *(_EXACT_SUM.format(identifier(name)) for name in value_columns)]
        return plan.groupBy(*map(identifier, key_columns)).agg(*map(functions.expr, sums))

    def _among(self, plan: DataFrame, name: str, kind: Kind, wanted: Any) -> DataFrame:
        """Drops rows whose key is not wanted, so that their groups do not come to the driver. Some may stay."""
        column, known = identifier(name), listings.distinct(wanted, kind, _MOST_SENT)
        if isinstance(known, tuple):
            return plan.where(f"{column} BETWEEN {literal(known[0])} AND {literal(known[1])} OR {column} IS NULL")
        if len(known) <= _MOST_AS_ROWS:
            return plan.where(f"{is_in(column, kind, known.to_list())} OR {column} IS NULL")
        listed: Any = self.beside([(value,) for value in (None, *known)], {"_wanted": kind})
        return plan.join(listed._plan, functions.expr(f"{column} <=> {identifier('_wanted')}"), "left_semi")

    def rows(self, names: Sequence[str]) -> list[Row]:
        return [tuple(row) for row in _collect(self._plan.selectExpr(*map(identifier, names)))]
