"""A running count whose rows arrive after the charge."""

from __future__ import annotations

import os
import threading
import weakref
from collections import Counter
from fractions import Fraction
from typing import Any, Literal, NoReturn, TypeVar, final, overload

from typedp.accuracy.estimate import Estimate
from typedp.algebra.amounts import Amount, whole
from typedp.contracts.statement import Costs
from typedp.contracts.units import Unit
from typedp.core.errors import PrivacyError
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.scope import current_stretch, inside_mechanism
from typedp.primitives.streams.stream import Stream, start_stream
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.rows import condition_of
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable

R = TypeVar("R", bound=Schema)

_MOST = 2**31 - 1


@final
class RunningCounter:
    """One stream that has been paid for. The data owner feeds it, outside any analysis. Made by `running_counter`.

    Its memory is as secret as the data: it holds exact counts, and for users their ids.
    """

    def __init__(
        self, stream: Stream, like: Table[Any, str] | UserTable[Any], where: Col[bool, Any] | None, rows_per_user: int
    ) -> None:
        self._stream = stream
        self._where = where
        self._rows_per_user = rows_per_user
        self._kind, self._schema = type(like), like._schema
        self._user = like._user if isinstance(like, UserTable) else None
        self._for_testing = like._for_testing
        self._counted: Counter[object] = Counter()
        self._fed: weakref.WeakSet[object] = weakref.WeakSet()
        self._process = os.getpid()
        self._lock = threading.Lock()

    @property
    def steps_left(self) -> int:
        return self._stream.steps - self._stream.step

    def feed(self, table: Table[Any] | UserTable[Any] | None) -> Estimate:
        """Take the rows of the next step, and give the noisy total so far.

        Feed on a public schedule, with None for a step that has no rows: a step that is left out shows.
        """
        if current_stretch() is not None:
            # None is only a misplaced call, and shows nothing.
            refusal = RuntimeError if table is None else PrivacyError
            raise refusal("Only the data owner feeds a running counter, outside any @analysis or @transform")
        if os.getpid() != self._process:
            raise PrivacyError("A running counter in a forked child would be a second stream, which nobody paid for")
        with self._lock:
            if not self.steps_left:
                raise PrivacyError(f"This stream was paid for {self._stream.steps:,} steps, and has had them all")
            return self._stream.extend([0 if table is None else self._count(table)])[0]

    def _admit(self, table: Table[Any] | UserTable[Any]) -> None:
        if type(table) is not self._kind or table._schema is not self._schema:
            raise TypeError(f"This stream takes a {self._kind.__name__} of {self._schema.__name__} at each step")
        if table._scope is not None:
            raise PrivacyError(f'This table belongs to a run of "{table._scope.name}"')
        if self._for_testing and not table._for_testing:
            raise PrivacyError("This counter was started on test data, so it takes only test data")
        if isinstance(table, UserTable):
            if table._user != self._user:
                raise TypeError("This table does not identify people by the same column as the stream")
        elif not table._as_loaded:
            raise PrivacyError(
                "Tables that are computed from others may share rows, so a stream takes them only as they are loaded. "
                "To count some of the rows, give running_counter a condition: where=..."
            )
        elif table._rows in self._fed:
            raise PrivacyError("This table has been fed already. Each row may enter the stream once")

    def _count(self, table: Table[Any] | UserTable[Any]) -> int:
        self._admit(table)
        chosen = table if self._where is None else table.where(self._where)
        if isinstance(chosen, Table):
            count = int(chosen.count()._cells)
            self._fed.add(table._rows)  # only to know them again
            return count
        count = 0
        for user, size in chosen._rows_per_user().items():
            taken = min(size, self._rows_per_user - self._counted[user])
            self._counted[user] += taken
            count += taken
        return count

    def __repr__(self) -> str:
        return f"<RunningCounter at step {self._stream.step} of {self._stream.steps}>"

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        self.__getstate__()

    def __getstate__(self) -> NoReturn:
        raise PrivacyError("A copy of a running counter would be a second stream, which nobody paid for")


def _validate(like: Outline, steps: int, where: object, rows_per_user: int) -> None:
    if max(whole(steps, "steps"), whole(rows_per_user, "rows_per_user")) > _MOST:
        raise ValueError(f"steps and rows_per_user may be at most {_MOST:,}")
    if where is not None:
        condition_of(where, like.schema)
    if like.kind is Table and like.units != {Unit.ROW}:
        raise ValueError("A stream about users must follow them from step to step. Pass the UserTable itself")
    if inside_mechanism():
        raise ValueError(
            "A running counter cannot start in Partition.map, Sample.run or a mechanism: "
            "their costs assume rows that are already here"
        )
    if not like.as_loaded:
        raise ValueError(
            "A stream takes tables as they are loaded, and would not repeat the steps that made this one. "
            "Pass the table as it was loaded, and give running_counter the condition: where=..."
        )


@overload
def running_counter(
    like: Table[R, str], *, steps: int, where: Col[bool, R] | None = None, epsilon: Amount
) -> Costs[RunningCounter, Literal["epsilon"]]: ...
@overload
def running_counter(
    like: Table[R, str], *, steps: int, where: Col[bool, R] | None = None, rho: Amount
) -> Costs[RunningCounter, Literal["rho = rho"]]: ...
@overload
def running_counter(
    like: UserTable[R], *, steps: int, where: Col[bool, R] | None = None, rows_per_user: int = 1, epsilon: Amount
) -> Costs[RunningCounter, Literal["epsilon"]]: ...
@overload
def running_counter(
    like: UserTable[R], *, steps: int, where: Col[bool, R] | None = None, rows_per_user: int = 1, rho: Amount
) -> Costs[RunningCounter, Literal["rho = rho"]]: ...
@primitive(validate=_validate)
def running_counter(
    like: Table[R, str] | UserTable[R],
    *,
    steps: int,
    where: Col[bool, R] | None = None,
    rows_per_user: int = 1,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> Any:
    """Pay now for a count of the rows that arrive in up to `steps` steps, and satisfy `where`.

    `like` gives the stream its schema and its unit. Its own rows are not read, so it may be empty. For a Table the unit
    is one row of the whole stream. For a UserTable it is one user, whose first `rows_per_user` rows count.

    Why: a row is in one step, and a user's counted rows depend on that user alone. So neighbours move the steps' counts
    by at most 1, or `rows_per_user`, in L1. See `tree` and `square_root` for the rest.
    """
    stream = start_stream(Fraction(int(rows_per_user)), int(steps), epsilon, rho)
    return RunningCounter(stream, like, where, int(rows_per_user))
