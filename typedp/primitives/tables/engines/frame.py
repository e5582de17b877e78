"""What an engine provides. Everything about privacy is decided above this line, once for all engines."""

from collections.abc import Container, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, Final, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from typedp.primitives.tables.ball import Ball
from typedp.primitives.tables.expressions import Expression
from typedp.primitives.tables.kinds import Kind

Row: TypeAlias = tuple[Any, ...]
Listing: TypeAlias = Sequence[Sequence[Any]]
"""Public keys as a product. A factor is one or more columns of stored values: ranges, sequences or polars series."""

# A schema's columns never start with an underscore.
POSITION: Final = "_position"
SIZE: Final = "_size"

READING: Final = "Going through the rows"
"""What a terminal shows meanwhile."""


class Filters(NamedTuple):
    """Conditions that a frame has yet to apply. Engines take quadratic time over a chain, but not over one filter."""

    last: Expression
    earlier: "Filters | None"

    def listed(self) -> list[Expression]:
        conditions, link = [self.last], self.earlier
        while link is not None:
            conditions.append(link.last)
            link = link.earlier
        return list(dict.fromkeys(reversed(conditions)))


class Frame(Protocol):
    """An immutable multiset of rows. No method fails because of a row, and none depends on the order of rows."""

    @property
    def engine(self) -> str: ...

    def filter(self, condition: Expression) -> "Frame":
        """The rows where `condition` is true."""

    def project(self, columns: Mapping[str, Expression]) -> "Frame":
        """These columns and no others."""

    def explode(self, columns: Mapping[str, Expression], name: str, items: Expression, limit: int) -> "Frame":
        """`columns`, with a row for each of the first `limit` items that are not null or, for a split, empty."""

    def concat(self, other: Any) -> "Frame":
        """The rows of both frames, which have the same columns."""

    def join(self, other: Any, on: Sequence[str], *, keep_unmatched: bool) -> "Frame":
        """The pairs that agree on `on`, the only columns that both have. A null key matches nothing."""

    def group(self, keys: Sequence[str], aggregates: Mapping[str, tuple[str, str]]) -> "Frame":
        """One row for each key, null included. An aggregate is a function and a column, and skips nulls.

        The functions are count, count_distinct, min, max, sum (of ints; null on overflow) and
        sum_as_float (of ints; rounded once, at the end).
        """

    def rank(
        self, within: Sequence[str], order: Sequence[str], *, dense: bool, descending: Container[str] = ()
    ) -> "Frame":
        """Add POSITION, from 0, and SIZE, the number of positions, in each group of `within`.

        Rows are sorted by `order`, nulls first, and upward unless a column is in `descending`. With `dense`, rows that
        tie share a position.
        """

    def split(self, index: Expression, parts: int) -> Iterator["Frame"]:
        """The rows where `index` is 0, then 1, and so on."""

    def sample(self, rate: Fraction) -> "Frame":
        """Each row with probability `rate`, independently and secretly. Every query sees the same sample."""

    def keep(self) -> "Frame":
        """The same rows. A hint that they were costly to compute."""

    def beside(self, rows: Sequence[Row], kinds: Mapping[str, Kind]) -> "Frame":
        """Public rows, on the same engine as this frame."""

    def count_and_sum(self, values: Expression) -> tuple[int, int]:
        """How many values of an int expression are not null, and their exact sum. One pass."""

    def sum_vectors(self, values: Sequence[Expression], ball: Ball) -> list[int]:
        """The exact sum of the cells that `ball` gives for each row's floats."""

    def totals(
        self, keys: Sequence[Expression], values: Sequence[Expression], wanted: Sequence[Sequence[Any]] | None
    ) -> list[Row]:
        """For each group: its keys, its number of rows, and the exact sum of each int value. One pass.

        Without keys there is exactly one group. `wanted` lists the values that matter for each key, and
        groups with other values may be left out.
        """

    def totals_at(
        self, listing: Listing, keys: Sequence[Expression], values: Sequence[Expression]
    ) -> list[NDArray[Any]]:
        """`totals` as columns of integers, for the groups that are listed, with their positions in place of their keys.

        Keys beyond the listing's columns are ints without nulls, and stay. A group may be empty. No factor is.
        """

    def rows(self, names: Sequence[str]) -> list[Row]:
        """Every row, in no particular order."""
