"""`Groups`: several totals for each public key, from one pass over a table."""

from __future__ import annotations

from typing import Any, Generic, Literal, TypeAlias, final, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from typedp.contracts.statement import Bounded, Unbounded
from typedp.core.primitive import primitive
from typedp.core.private import Private
from typedp.core.sensitive import Sensitive
from typedp.primitives.tables.columns import Clipped, Col
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.totals import KeyedTotals

K = TypeVar("K")
Num = TypeVar("Num", int, float)
R = TypeVar("R", bound=Schema)
Rows = TypeVar("Rows", bound=str, covariant=True, default=Literal["1"])

Unclipped: TypeAlias = Literal["One row can change this sum by any amount. Limit it with .clip(low, high)"]
_Counts: TypeAlias = Literal["self; l2 = self.l2; linf = self.linf"]
_Sums: TypeAlias = Literal["self * values; l2 = self.l2 * values; linf = self.linf * values"]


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

    @primitive
    def weigh_ends(self, values: Clipped[float, str, R]) -> Sensitive[NDArray[np.float64], Bounded[_Counts]]:
        """The two cells of `Table.weigh_ends` for the first key, then those for the second, and so on.

        Why: in L1, and so in every norm, a key's two cells move by at most the number of its rows that change.
        """
        return self._totals.weigh_ends(values)

    @overload
    def sum(self, values: Clipped[Num, str, R]) -> Sensitive[dict[K, Num], Bounded[_Sums]]: ...
    @overload
    def sum(self, values: Col[Num, R]) -> Unbounded[Sensitive[dict[K, Num], Any], Unclipped]: ...
    @primitive
    def sum(self, values: Col[float, R]) -> Any:
        return self._totals.add_up(values)
