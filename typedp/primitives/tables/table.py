"""`Table`: private rows, of which one person accounts for a bounded number.

The bound `Rows` means: between neighbouring inputs, the rows that must be added plus those that must be removed
number at most `Rows`. After `limit_by` there are also facts about its key: those rows have at most `parts`
different keys, and at most `linf` of them share one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TypeAlias, final, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from typedp.algebra.amounts import Amount, exact
from typedp.contracts.bounds import Bound
from typedp.contracts.norms import L1, L2
from typedp.contracts.statement import Bounded, Costs, Unbounded
from typedp.core.primitive import primitive
from typedp.core.private import Outline, Private, inherit
from typedp.core.sensitive import Sensitive
from typedp.primitives.tables import joins, operations, reshaping, totals
from typedp.primitives.tables.columns import Clipped, Col
from typedp.primitives.tables.groups import Groups, Unclipped
from typedp.primitives.tables.joins import PublicTable
from typedp.primitives.tables.keys import Key, KeyColumns
from typedp.primitives.tables.public_keys import KeyValues, PublicKeys
from typedp.primitives.tables.recipes import Assignment, Expansion, Summary
from typedp.primitives.tables.rows import RawRows, whole_limit
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.unknown_keys import Spread, release_counts

P = ParamSpec("P")
K = TypeVar("K")
V = TypeVar("V")
Num = TypeVar("Num", int, float)
R = TypeVar("R", bound=Schema)
S = TypeVar("S", bound=Schema)
Into = TypeVar("Into", bound=Schema)
Found = TypeVar("Found", default=tuple[Any, ...])
Rows = TypeVar("Rows", bound=str, covariant=True, default=Literal["1"])
Rate = TypeVar("Rate", bound=str, covariant=True, default=str)

_CountsBy: TypeAlias = Literal["self; l2 = self.l2(key); linf = self.linf(key); length = len(keys)"]
_SumsBy: TypeAlias = Literal[
    "self * values; l2 = self.l2(key) * values; linf = self.linf(key) * values; length = len(keys)"
]


def _check_key(self: Outline, key: object) -> None:
    KeyColumns(key, self.schema)


@final
class Table(Private, Generic[R, Rows]):
    """One person accounts for at most `Rows` rows. A key may also be a tuple of columns."""

    def __init__(self, rows: RawRows) -> None:
        self._rows = rows
        self._schema = rows.schema

    # Tables from tables

    @primitive
    def where(self, condition: Col[bool, R]) -> Table[R, Rows]:
        """The rows where `condition` is true, and not null. Why: each row stays or goes by itself."""
        return Table(self._rows.where(condition))

    @primitive
    def select(self, into: type[Into], /, *columns: Assignment[Into, R]) -> Table[Into, Bounded[Literal["self"]]]:
        """One row of `into` for each row. Columns that are not set are copied by name.

        Why: each new row comes from one old row. Facts about a key end here, since the key may be rewritten.
        """
        return Table(reshaping.select(self._rows, into, columns))

    @primitive
    def flat_map(
        self, into: type[Into], each: Expansion[Into, R], /, *columns: Assignment[Into, R], max_rows: int
    ) -> Table[Into, Bounded[Literal["self * max_rows"]]]:
        """Like `select`, with a row for each of the first `max_rows` values of `each`.

        Why: each new row comes from one old row, which gives at most `max_rows`.
        """
        return Table(reshaping.flat_map(self._rows, into, each, columns, max_rows))

    @primitive
    def distinct(self) -> Table[R, Rows]:
        """One of each set of equal rows. Why: adding a row adds that row or nothing."""
        return Table(self._rows.distinct())

    @primitive
    def concat(self, other: Table[R, str]) -> Table[R, Bounded[Literal["self + other"]]]:
        """The rows of both. Why the bounds add: a person may be in both."""
        return Table(self._rows.concat(other._rows))

    @primitive
    def per_key(
        self, key: Key[object, R], into: type[Into], /, *columns: Summary[Into, R]
    ) -> Table[Into, Bounded[Literal["2 * self"]]]:
        """One private row of aggregates for each value of `key` that occurs.

        Why: a row changes one group, whose old row goes and whose new row comes.
        """
        by = KeyColumns(key, self._rows.schema)
        return Table(replace(reshaping.summarise(self._rows, by.columns, by.nodes, into, columns), monotone=False))

    @overload
    def join_public(
        self,
        other: PublicTable[S],
        into: type[Into],
        *,
        on: Key[object, R],
        other_on: Key[object, S],
        keep_unmatched: bool = False,
    ) -> Table[Into, Bounded[Literal["self"]]]: ...
    @overload
    def join_public(
        self,
        other: PublicTable[S],
        into: type[Into],
        *,
        on: Key[object, R],
        other_on: Key[object, S],
        rows_per_key: int,
        keep_unmatched: bool = False,
    ) -> Table[Into, Bounded[Literal["self * rows_per_key"]]]: ...
    @primitive
    def join_public(
        self,
        other: PublicTable[S],
        into: type[Into],
        *,
        on: Key[object, R],
        other_on: Key[object, S],
        rows_per_key: int = 1,
        keep_unmatched: bool = False,
    ) -> Table[Into, Any]:
        """Pair each row with the public rows of its key. `into` takes its columns by name from either side.

        Why: a public table with more than `rows_per_key` rows for one key is refused.
        """
        return Table(joins.join_public(self._rows, other, into, on, other_on, rows_per_key, keep_unmatched))

    @primitive
    def join(
        self,
        other: Table[S, str],
        into: type[Into],
        *,
        on: Key[object, R],
        other_on: Key[object, S],
        rows_per_key: int,
        other_rows_per_key: int,
    ) -> Table[Into, Bounded[Literal["2 * self * other_rows_per_key + 2 * other * rows_per_key"]]]:
        """Join two private tables, after each keeps only its first rows of each key, in sorted order.

        Why: one more row enters its side and pushes at most one out, and each of these two meets at most the
        other side's limit. Change this side first and the other second: the steps add, also for one table twice.
        """
        pairs = joins.pair_keys(on, self._rows.schema, other_on, other._rows.schema)
        ours = joins.keep_first(whole_limit(rows_per_key, "rows_per_key"))
        theirs = joins.keep_first(whole_limit(other_rows_per_key, "other_rows_per_key"))
        return Table(joins.join_private(self._rows, other._rows, into, pairs, ours, theirs))

    @primitive
    def join_unique(
        self, other: Table[S, str], into: type[Into], *, on: Key[object, R], other_on: Key[object, S]
    ) -> Table[Into, Bounded[Literal["self + other"]]]:
        """Join two private tables one to one. A key that occurs twice on either side is dropped.

        Why: one more row either enters its side or takes one row out of it, and that row meets at most one other.
        """
        pairs = joins.pair_keys(on, self._rows.schema, other_on, other._rows.schema)
        return Table(joins.join_private(self._rows, other._rows, into, pairs, joins.keep_unique, joins.keep_unique))

    # Un-noised values

    @primitive
    def count(self) -> Sensitive[int, Rows]:
        """The number of rows. Why: a row moves it by 1."""
        return totals.count(self._rows)

    @primitive
    def count_distinct(self, key: Key[object, R]) -> Sensitive[int, Rows]:
        """How many values of `key` occur, not counting null. Why: a row brings at most one new value."""
        return totals.count_distinct(self._rows, KeyColumns(key, self._rows.schema))

    @overload
    def sum(self, values: Clipped[Num, str, R]) -> Sensitive[Num, Bounded[Literal["self * values"]]]: ...
    @overload
    def sum(self, values: Col[Num, R]) -> Unbounded[Sensitive[Num, Any], Unclipped]: ...
    @primitive
    def sum(self, values: Col[float, R]) -> Any:
        """Nulls add nothing. Why: each value is rounded toward zero to a public grid, and integers add exactly."""
        return totals.add_up(self._rows, values)

    @primitive
    def weigh_ends(self, values: Clipped[float, str, R]) -> Sensitive[NDArray[np.float64], Rows]:
        """Two cells: each row splits a weight of 1 between `values.low` and `values.high`, to balance at its value.

        They give the count and the mean of the values that are not null, for the price of the count alone.
        Why: a row adds to both cells, and adds 1 in all.
        """
        return totals.weigh_ends(self._rows, values)

    @primitive
    def count_by(self, key: Key[Found, R], keys: KeyValues[Found]) -> Sensitive[dict[Found, int], Bounded[_CountsBy]]:
        """The count for each public key. Why: the keys are distinct, so a row is in at most one cell."""
        return totals.KeyedTotals(self._rows, PublicKeys(key, keys, self._rows.schema), []).count()

    @overload
    def sum_by(
        self, key: Key[Found, R], keys: KeyValues[Found], values: Clipped[Num, str, R]
    ) -> Sensitive[dict[Found, Num], Bounded[_SumsBy]]: ...
    @overload
    def sum_by(
        self, key: Key[Found, R], keys: KeyValues[Found], values: Col[Num, R]
    ) -> Unbounded[Sensitive[dict[Found, Num], Any], Unclipped]: ...
    @primitive
    def sum_by(self, key: Key[Found, R], keys: KeyValues[Found], values: Col[float, R]) -> Any:
        """The sum for each public key. Why: a row moves one cell, by at most the bound of `values`."""
        return totals.KeyedTotals(self._rows, PublicKeys(key, keys, self._rows.schema), []).add_up(values)

    @primitive
    def group_by(
        self, key: Key[Found, R], keys: KeyValues[Found], values: Sequence[Clipped[float, str, R]] = ()
    ) -> Groups[Found, R, Bounded[_CountsBy]]:
        """In one pass: each key's count, and the sum and non-null count of each of `values`. Why: see `Groups`."""
        clipped = [self._rows.clipped(column) for column in values]
        planned = [node for column in clipped for node in (column._cells()[0], operations.presence(column._node))]
        return Groups(totals.KeyedTotals(self._rows, PublicKeys(key, keys, self._rows.schema), planned), self._schema)

    @overload
    def histogram(self, values: Clipped[float, str, R], bins: int) -> Sensitive[NDArray[np.int64], Rows]: ...
    @overload
    def histogram(
        self, values: Col[float, R], bins: int
    ) -> Unbounded[
        Sensitive[NDArray[np.int64], Any], Literal["A histogram needs a public range. Give it with .clip(low, high)"]
    ]: ...
    @primitive
    def histogram(self, values: Col[float, R], bins: int) -> Any:
        """Counts in `bins` equal steps from `values.low` to `values.high`. Why: a row is in at most one cell."""
        return totals.histogram(self._rows, values, bins)

    @overload
    def sum_vectors(
        self, values: Sequence[Col[float, R]], *, max_norm: Amount, norm: type[L1]
    ) -> Sensitive[NDArray[np.float64], Bounded[Literal["self * max_norm"]], L1]: ...
    @overload
    def sum_vectors(
        self, values: Sequence[Col[float, R]], *, max_norm: Amount, norm: type[L2] = L2
    ) -> Sensitive[NDArray[np.float64], Bounded[Literal["self * max_norm"]], L2]: ...
    @primitive
    def sum_vectors(self, values: Sequence[Col[float, R]], *, max_norm: Amount, norm: type[L2] = L2) -> Any:
        """The sum of each row's vector, scaled down to `max_norm` where it is longer. Null counts as 0.

        Why: each row's norm is verified in integers, before anything is added.
        """
        if exact(max_norm) > 1e300:
            raise ValueError("max_norm may be at most 1e300")
        return totals.add_vectors(self._rows, values, exact(max_norm), 1 if norm is L1 else 2)

    # Analyses on parts and samples

    @primitive
    def partition(
        self, key: Key[Found, R], keys: KeyValues[Found]
    ) -> Partition[Found, R, Bounded[Literal["self.linf(key); parts = self.parts(key)"]]]:
        """One table for each public key. Why: the keys are distinct, so a row is in at most one part."""
        return Partition(self._rows, PublicKeys(key, keys, self._rows.schema))

    @primitive
    def sample(self: Table[R, Literal["1"]], rate: Amount) -> Sample[R, Bounded[Literal["rate"]]]:
        """Poisson sampling: each run of the result sees each row with probability `rate`. Why: see `Sample.run`."""
        if not 0 < exact(rate) <= 1:
            raise ValueError(f"rate must be above 0 and at most 1, not {rate}")
        return Sample(self._rows, exact(rate))

    # Releases

    @overload
    def release_counts_by(
        self, key: Key[Found, R], *, epsilon: Amount, delta: Amount
    ) -> Costs[dict[Found, int], Literal["epsilon; delta = delta"]]: ...
    @overload
    def release_counts_by(
        self, key: Key[Found, R], *, rho: Amount, delta: Amount
    ) -> Costs[dict[Found, int], Literal["rho = rho; delta = delta"]]: ...
    @primitive(validate=_check_key)
    def release_counts_by(self, key: Key[Found, R], *, epsilon: Amount = 0, rho: Amount = 0, delta: Amount) -> Any:
        """Noisy counts, in sorted order, for the keys that are frequent enough to show. No list of keys is needed.

        Why: see `unknown_keys`.
        """
        by = KeyColumns(key, self._rows.schema)
        return release_counts(self._rows, by, Spread.of(self._bound, by), exact(epsilon), exact(rho), exact(delta))


@final
class Partition(Private, Generic[K, R, Rows]):
    """Disjoint tables, in each of which one person accounts for at most `Rows` rows."""

    def __init__(self, rows: RawRows, keys: PublicKeys) -> None:
        self._rows = rows
        self._keys = keys
        self._schema = rows.schema

    @primitive
    def map(
        self, analysis: Callable[Concatenate[Table[R, Rows], P], V], /, *args: P.args, **kwargs: P.kwargs
    ) -> Costs[
        dict[K, V],
        Literal["self.parts * analysis.epsilon; delta = self.parts * analysis.delta; rho = self.parts * analysis.rho"],
    ]:
        """Run an analysis, or any function that spends as one does, on each part. Other arguments are public.

        Why: neighbours differ in at most `parts` parts, and the runs on all others have the same distribution.
        """
        frames = self._rows.frame.split(self._keys.position_of_row(), len(self._keys.values))
        parts = (_part(self, self._rows.having(frame), self._bound.value) for frame in frames)
        return {key: analysis(part, *args, **kwargs) for key, part in zip(self._keys.values, parts, strict=True)}


@final
class Sample(Private, Generic[R, Rate]):
    """A table that analyses see only through a secret random sample, which makes them cheaper."""

    def __init__(self, rows: RawRows, rate: Fraction) -> None:
        self._rows = rows
        self._rate = rate
        self._schema = rows.schema

    @primitive
    def run(
        self, analysis: Callable[Concatenate[Table[R, Literal["1"]], P], V], /, *args: P.args, **kwargs: P.kwargs
    ) -> Costs[V, Literal["amplified(self, analysis.epsilon); delta = self * analysis.delta"]]:
        """Run an analysis on a fresh sample. Costs ln(1 + rate * (exp(epsilon) - 1)) and rate * delta.

        Why: neighbours differ in one row, and with probability 1 - rate the sample leaves it out (Li, Qardaji
        and Su). That needs a sample which nobody learns and no other run shares.
        """
        drawn = self._rows.having(self._rows.frame.sample(self._rate))
        return analysis(_part(self, drawn, Fraction(1)), *args, **kwargs)


def _part(whole: Private, rows: RawRows, bound: Fraction) -> Table[Any, Any]:
    part: Table[Any, Any] = inherit(Table(rows), [whole])
    part._bound = Bound(bound)
    return part
