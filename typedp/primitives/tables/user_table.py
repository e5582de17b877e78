"""`UserTable`: private rows, of which one person may have any number."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, Generic, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from typedp.algebra.amounts import Amount
from typedp.contracts.norms import L2, LInf
from typedp.contracts.statement import Bounded, Unbounded
from typedp.core.primitive import primitive
from typedp.core.private import Private
from typedp.core.sensitive import Sensitive
from typedp.primitives.tables import joins, limits, reshaping, totals
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.groups import Groups
from typedp.primitives.tables.joins import PublicTable
from typedp.primitives.tables.keys import Key, KeyColumns
from typedp.primitives.tables.public_keys import KeyValues, PublicKeys
from typedp.primitives.tables.recipes import Assignment, Expansion, Summary
from typedp.primitives.tables.rows import MAX_LIMIT, USER, RawRows, whole_limit
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Partition, Sample, Table

Num = TypeVar("Num", int, float)
R = TypeVar("R", bound=Schema)
S = TypeVar("S", bound=Schema)
Into = TypeVar("Into", bound=Schema)
Found = TypeVar("Found", default=tuple[Any, ...])

_LimitedBy: TypeAlias = Literal[
    "keys_per_user * rows_per_key; by = key; parts = keys_per_user; linf = rows_per_key; "
    "l2 = rows_per_key * keys_per_user**(1/2)"
]
_Unlimited: TypeAlias = Literal[
    "One user may have any number of rows. Limit them first with .limit_rows(per_user) or .limit_by(key, ...)"
]
_NotSampled: TypeAlias = Literal["Sampling needs one row for each user. Use .per_user(...) or .limit_rows(1) first"]


@final
class UserTable(Private, Generic[R]):
    """One person accounts for any number of rows, so it has no count or sum.

    Why its operators keep the unit: every row carries its user's id where no operator can change it, and comes from
    that user's rows alone. So neighbours differ exactly by all the rows of one id.
    """

    def __init__(self, rows: RawRows) -> None:
        self._rows = rows
        self._schema = rows.schema

    # For streams, which follow a user from one table to the next

    @property
    def _user(self) -> object:
        """Equal for tables that identify people in the same way. It is public."""
        return self._rows.user

    def _rows_per_user(self) -> Counter[object]:
        return Counter(user for (user,) in self._rows.frame.rows([USER]))

    # Each user's rows, transformed

    @primitive
    def where(self, condition: Col[bool, R]) -> UserTable[R]:
        return UserTable(self._rows.where(condition))

    @primitive
    def select(self, into: type[Into], /, *columns: Assignment[Into, R]) -> UserTable[Into]:
        """One row of `into` for each row. It belongs to the same user, whatever becomes of the id's column."""
        return UserTable(reshaping.select(self._rows, into, columns))

    @primitive
    def flat_map(
        self, into: type[Into], each: Expansion[Into, R], /, *columns: Assignment[Into, R], max_rows: int = MAX_LIMIT
    ) -> UserTable[Into]:
        return UserTable(reshaping.flat_map(self._rows, into, each, columns, max_rows))

    @primitive
    def distinct(self) -> UserTable[R]:
        """One of each set of equal rows of one user."""
        return UserTable(self._rows.distinct())

    @primitive
    def concat(self, other: UserTable[R]) -> UserTable[R]:
        """The rows of both. An id must mean the same person in both."""
        return UserTable(self._rows.concat(other._rows))

    @primitive
    def join_public(
        self,
        other: PublicTable[S],
        into: type[Into],
        *,
        on: Key[object, R],
        other_on: Key[object, S],
        keep_unmatched: bool = False,
    ) -> UserTable[Into]:
        """Pair each row with the public rows of its key. `into` takes its columns by name from either side."""
        return UserTable(joins.join_public(self._rows, other, into, on, other_on, MAX_LIMIT, keep_unmatched))

    @primitive
    def join(
        self,
        other: UserTable[S],
        into: type[Into],
        *,
        on: Key[object, R] | None = None,
        other_on: Key[object, S] | None = None,
        keep_unmatched: bool = False,
    ) -> UserTable[Into]:
        """Pair the rows of the same user, and of the same key if one is given. An id must mean one person in both.

        With `keep_unmatched` it is a left join: a row without a partner stays, with nulls for the other's columns.
        """
        ours, theirs = self._rows, other._rows
        ours.check_compatible(theirs)
        pairs = [(ours.hidden[USER], theirs.hidden[USER])]
        if on is not None or other_on is not None:
            pairs += joins.pair_keys(on, ours.schema, other_on, theirs.schema)
        return UserTable(joins.join(ours, theirs, into, pairs, joins.keep_all, joins.keep_all, keep_unmatched))

    @primitive
    def with_per_user(self, into: type[Into], /, *columns: Summary[Into, R]) -> UserTable[Into]:
        """Each row, with aggregates over all the rows of its user. Columns that are not set are copied by name."""
        return UserTable(reshaping.beside_user_summary(self._rows, into, columns))

    @primitive
    def per_user_and_key(self, key: Key[object, R], into: type[Into], /, *columns: Summary[Into, R]) -> UserTable[Into]:
        """One row of aggregates for each user and each value of `key` that the user has."""
        return UserTable(reshaping.summarise_for_users(self._rows, KeyColumns(key, self._rows.schema), into, columns))

    # Bounds

    @primitive
    def limit_rows(self, per_user: int) -> Table[R, Bounded[Literal["per_user"]]]:
        """At most `per_user` rows of each user, spread evenly over that user's sorted rows.

        Why: the choice depends only on the user's own rows, so everyone else keeps the same ones, every time.
        """
        return Table(limits.limit_rows(self._rows, whole_limit(per_user, "per_user")))

    @primitive
    def first_rows(self, per_user: int, *, by: Key[object, R]) -> Table[R, Bounded[Literal["per_user"]]]:
        """Each user's `per_user` rows with the smallest `by`. Nulls come last, and the other columns settle a tie.

        Why: rows that still tie are equal, so what a user keeps depends only on that user's rows, in any order.
        """
        order = KeyColumns(by, self._rows.schema)
        return Table(limits.leading_rows(self._rows, order, whole_limit(per_user, "per_user"), descending=False))

    @primitive
    def last_rows(self, per_user: int, *, by: Key[object, R]) -> Table[R, Bounded[Literal["per_user"]]]:
        """Each user's `per_user` rows with the largest `by`, and nulls only after those. Why: as for `first_rows`."""
        order = KeyColumns(by, self._rows.schema)
        return Table(limits.leading_rows(self._rows, order, whole_limit(per_user, "per_user"), descending=True))

    @primitive
    def limit_by(self, key: Key[object, R], *, keys_per_user: int, rows_per_key: int) -> Table[R, Bounded[_LimitedBy]]:
        """At most `keys_per_user` values of `key` for each user, with at most `rows_per_key` rows each.

        Why: as for `limit_rows`. A user then moves that many counts by that much each, which gives the norms.
        """
        keys, rows = whole_limit(keys_per_user, "keys_per_user"), whole_limit(rows_per_key, "rows_per_key")
        return Table(limits.limit_by(self._rows, KeyColumns(key, self._rows.schema), keys, rows))

    @primitive
    def per_user(self, into: type[Into], /, *columns: Summary[Into, R]) -> Table[Into, Bounded[Literal["1"]]]:
        """One row of aggregates for each user. Why: aggregates are exact, so other users' rows stay the same."""
        assert self._rows.user is not None
        return Table(reshaping.summarise(self._rows, self._rows.hidden, [self._rows.user], into, columns))

    @primitive
    def count_users(self) -> Sensitive[int, Bounded[Literal["1"]]]:
        """The number of users. Why: neighbours differ by one id."""
        return totals.count_users(self._rows)

    @primitive
    def count_users_by(
        self, key: Key[Found, R], keys: KeyValues[Found]
    ) -> Sensitive[dict[Found, int], Bounded[Literal["1"]], LInf]:
        """How many users have each key. Why L∞ only: a user may be in every cell, but only once in each."""
        return totals.count_users_by(self._rows, PublicKeys(key, keys, self._rows.schema))

    # Always refused, by the checker and by @primitive, with the way out

    @primitive
    def count(self) -> Unbounded[Sensitive[int, Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def count_distinct(self, key: Key[object, R]) -> Unbounded[Sensitive[int, Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def sum(self, values: Col[Num, R]) -> Unbounded[Sensitive[Num, Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def weigh_ends(self, values: Col[float, R]) -> Unbounded[Sensitive[NDArray[np.float64], Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def count_by(
        self, key: Key[Found, R], keys: KeyValues[Found]
    ) -> Unbounded[Sensitive[dict[Found, int], Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def sum_by(
        self, key: Key[Found, R], keys: KeyValues[Found], values: Col[Num, R]
    ) -> Unbounded[Sensitive[dict[Found, Num], Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def group_by(
        self, key: Key[Found, R], keys: KeyValues[Found], values: Sequence[Col[float, R]] = ()
    ) -> Unbounded[Groups[Found, R, Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def histogram(self, values: Col[float, R], bins: int) -> Unbounded[Sensitive[NDArray[np.int64], Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def sum_vectors(
        self, values: Sequence[Col[float, R]], *, max_norm: Amount, norm: type[L2] = L2
    ) -> Unbounded[Sensitive[NDArray[np.float64], Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def partition(self, key: Key[Found, R], keys: KeyValues[Found]) -> Unbounded[Partition[Found, R, Any], _Unlimited]:
        raise NotImplementedError

    @primitive
    def sample(self, rate: Amount) -> Unbounded[Sample[R, Any], _NotSampled]:
        raise NotImplementedError

    @primitive
    def release_counts_by(
        self, key: Key[object, R], *, epsilon: Amount = 0, rho: Amount = 0, delta: Amount
    ) -> Unbounded[dict[Any, int], _Unlimited]:
        raise NotImplementedError
