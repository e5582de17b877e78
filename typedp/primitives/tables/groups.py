"""`Groups`: several totals for each public key, from one pass over a table."""

from __future__ import annotations

from typing import Any, Final, Generic, Literal, TypeAlias, final, overload

from typing_extensions import TypeVar

from typedp.algebra.amounts import Amount, exact, root_bounds, whole
from typedp.contracts.statement import Bounded, Costs, Unbounded
from typedp.core.primitive import primitive
from typedp.core.private import Outline, Private
from typedp.core.scope import announced
from typedp.core.sensitive import Integers, Reals, Sensitive
from typedp.core.spending import describe_noise
from typedp.noise import uniform
from typedp.primitives.tables.columns import Clipped, Col
from typedp.primitives.tables.group_quantiles import choose_bins
from typedp.primitives.tables.keys import Key, KeyColumns
from typedp.primitives.tables.rows import expression_of
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.totals import MAX_BINS, KeyedTotals

K = TypeVar("K")
Num = TypeVar("Num", int, float)
R = TypeVar("R", bound=Schema)
Rows = TypeVar("Rows", bound=str, covariant=True, default=Literal["1"])

Unclipped: TypeAlias = Literal["One row can change this sum by any amount. Limit it with .clip(low, high)"]
_Counts: TypeAlias = Literal["self; l2 = self.l2; linf = self.linf"]
_Sums: TypeAlias = Literal["self * values; l2 = self.l2 * values; linf = self.linf * values"]
_FINEST_SHARE: Final = 10**6


def _check_quantile(self: Outline, values: object, q: Amount, bins: int) -> None:
    expression_of(values, self.schema)
    whole(bins, "bins", most=MAX_BINS)
    if not 0 <= exact(q, "q") <= 1:
        raise ValueError(f"q must be from 0 to 1, not {q}")


@final
class Groups(Private, Generic[K, R, Rows]):
    """Made by `Table.group_by`. Why the bounds hold: as in `count_by` and `sum_by`, a row is in at most one key's cell.

    A column that was not given to `group_by` works too, and takes another pass.
    """

    def __init__(self, totals: KeyedTotals, schema: type[Schema]) -> None:
        self._totals = totals
        self._schema = schema

    @primitive
    def count(self) -> Sensitive[dict[K, int], Bounded[_Counts]]:
        return self._totals.count()

    @primitive
    def count_present(self, values: Col[object, R]) -> Sensitive[dict[K, int], Bounded[_Counts]]:
        """How many of `values` are not null, which is the divisor of a mean."""
        return self._totals.count_present(values)

    @overload
    def sum(self, values: Clipped[Num, str, R]) -> Sensitive[dict[K, Num], Bounded[_Sums]]: ...
    @overload
    def sum(self, values: Col[Num, R]) -> Unbounded[Sensitive[dict[K, Num], Any], Unclipped]: ...
    @primitive
    def sum(self, values: Col[float, R]) -> Any:
        return self._totals.add_up(values)

    # Vectors in the order of the keys, which make no Python object for each key

    @primitive
    def count_vector(self) -> Sensitive[Integers, Bounded[_Counts]]:
        return self._totals.count(keyed=False)

    @primitive
    def distinct_vector(self, values: Key[object, R]) -> Sensitive[Integers, Bounded[_Counts]]:
        """How many different `values` each key has, not counting null. Why: a row brings its key at most one."""
        return self._totals.count_distinct(KeyColumns(values, self._schema, "_value"))

    @overload
    def sum_vector(self, values: Clipped[float, str, R]) -> Sensitive[Reals, Bounded[_Sums]]: ...
    @overload
    def sum_vector(self, values: Col[float, R]) -> Unbounded[Sensitive[Reals, Any], Unclipped]: ...
    @primitive
    def sum_vector(self, values: Col[float, R]) -> Any:
        """The sums of ints are floats too, and stay whole under noise."""
        return self._totals.add_up(values, keyed=False)

    @primitive
    def weigh_ends(
        self, values: Clipped[float, str, R], *, middle: bool = False, nulls: bool = False
    ) -> Sensitive[Reals, Bounded[_Counts]]:
        """The two cells of `Table.weigh_ends` for the first key, then those for the second, and so on.

        With `middle` there are three, to which a value at the share u of its range adds (1 - u)**2, 2u(1 - u) and
        u**2. They give the variance too. With `nulls`, a last cell counts the rows whose value is null.

        Why: a row adds at least 0 to each of its key's cells, and at most 1 in all. So in L1, and thus in every norm,
        a key's cells move by at most the number of its rows that change.
        """
        return self._totals.weigh_ends(values, middle=middle, nulls=nulls)

    # Releases

    @overload
    def release_quantile(
        self, values: Clipped[float, str, R], q: Amount, bins: int, *, epsilon: Amount
    ) -> Costs[Integers, Literal["epsilon"]]: ...
    @overload
    def release_quantile(
        self, values: Clipped[float, str, R], q: Amount, bins: int, *, rho: Amount
    ) -> Costs[Integers, Literal["rho = rho"]]: ...
    @primitive(validate=_check_quantile)
    def release_quantile(
        self, values: Clipped[float, str, R], q: Amount, bins: int, *, epsilon: Amount = 0, rho: Amount = 0
    ) -> Any:
        """For each key, which bin of `Table.histogram` holds about the `q` quantile of its values.

        Why: each key draws a bin by itself, with weight exp(rate * score), for the scores of `dp.quantile_scores`. If
        d of its rows change, each score moves by at most d, so the log-ratios of its outputs' probabilities lie in a
        range of width 2 * rate * d. That costs as much in epsilon, and an eighth of its square in rho. Over the keys,
        these add up to at most 2 * rate * (L1 bound) and rate**2 * (L2 bound)**2 / 2. The rate makes that the cost.
        """
        l1, size, bins = self._bound.value, len(self._totals.keys.values), whole(bins, "bins")
        if not l1 or not size:
            return uniform(bins, size)
        rate = root_bounds(2 * exact(rho), 2)[0] / self._bound.facts.get("l2", l1) if rho else exact(epsilon) / (2 * l1)
        describe_noise("exponential mechanism, for each key", scale=1 / rate)
        occupied, share = self._totals.occupied_bins(values, bins), exact(q).limit_denominator(_FINEST_SHARE)
        with announced("Choosing quantiles", patient=True):
            return choose_bins(occupied, size, bins, share, rate)
