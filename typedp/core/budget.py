"""`Budget`: the data owner's limit, and the only way to start an analysis."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Protocol, Self, TypeAlias, TypeVar, cast, overload

from typedp.algebra.amounts import Amount, exact
from typedp.algebra.measures import MEASURES
from typedp.core.account import Amounts, read_limit
from typedp.core.analysis import Analysis
from typedp.core.asserts import refuse_removed_asserts
from typedp.core.balance import MemoryStore, Store
from typedp.core.costs import ZCDP, Approx, Cost, Pure, cost_of
from typedp.core.errors import PrivacyError
from typedp.core.forks import refuse_stalled_engine
from typedp.core.raw_sources import refuse_raw
from typedp.core.receipt import Receipt, Run
from typedp.core.request import Request
from typedp.core.rounding import leaving_room
from typedp.core.scope import padded, refuse_inside_analysis, require_scope
from typedp.core.sensitive import Sensitive

if TYPE_CHECKING:
    from typedp.core.ledger import Ledger

P = ParamSpec("P")
V = TypeVar("V")
C = TypeVar("C", bound=Cost, covariant=True)

Path: TypeAlias = str | PathLike[str]

LONGEST_PADDING = 7 * 24 * 3600
_LONGEST_KEY = 200


class _Lock(Protocol):
    def hold(self, analyses: Sequence[Analysis[..., Any, Any]], units: Set[str], users: Set[tuple[str, str]]) -> None:
        """Raises PrivacyError if the run differs from what was proved. The analysis that it starts comes first."""


class Budget(Generic[C]):
    """A limit on the total cost of all runs.

    With `ledger`, the total lives in that SQLite file and is shared by every thread and process that
    opens it. A missing file is made, unless `create` is False. With `lock`, the path of a `typedp.lock`,
    a run that differs from it is refused. With `pad_to`, each run takes that many seconds, or on an
    overrun the next multiple.
    """

    _key: str | None = None
    _lock: _Lock | None = None

    @overload
    def __init__(
        self: Budget[Pure[Any]],
        *,
        epsilon: Amount,
        ledger: Path | None = None,
        create: bool = True,
        lock: Path | None = None,
        pad_to: float | None = None,
    ) -> None: ...
    @overload
    def __init__(
        self: Budget[Approx[Any, Any]],
        *,
        epsilon: Amount,
        delta: Amount,
        ledger: Path | None = None,
        create: bool = True,
        lock: Path | None = None,
        pad_to: float | None = None,
    ) -> None: ...
    @overload
    def __init__(
        self: Budget[ZCDP[Any, Any]],
        *,
        rho: Amount,
        delta: Amount = 0,
        ledger: Path | None = None,
        create: bool = True,
        lock: Path | None = None,
        pad_to: float | None = None,
    ) -> None: ...
    def __init__(
        self,
        *,
        epsilon: Amount | None = None,
        delta: Amount | None = None,
        rho: Amount | None = None,
        ledger: Path | None = None,
        create: bool = True,
        lock: Path | None = None,
        pad_to: float | None = None,
    ) -> None:
        refuse_inside_analysis("Making a budget")
        self._measure, self._limit = read_limit("Budget", 0 if delta is None else delta, epsilon=epsilon, rho=rho)
        self._pad_to = None if pad_to is None else float(exact(pad_to, "pad_to"))
        if self._pad_to is not None and not 0 < self._pad_to <= LONGEST_PADDING:
            raise ValueError(f"pad_to must be above 0 and at most {LONGEST_PADDING} seconds, not {pad_to}")
        self._with_delta = delta is not None
        self._runs: list[Run] = []
        if lock is not None:
            self._lock = import_module("typedp.locks.running").Lock.open(lock)
        self._store: Store
        if ledger is None:
            if not create:
                raise ValueError("create=False asks for a ledger that exists, but no ledger is given")
            self._store = MemoryStore(self._measure, self._limit)
        else:
            from typedp.core.ledger import Ledger  # sqlite3 loads only for those who use it

            self._store = Ledger.open(ledger, self._measure, self._limit, create=create)

    def once(self, key: str) -> Self:
        """The same ledger, for a run that must not repeat. The ledger keeps its result.

        A second run with this key raises `AlreadyReleased`, or `LedgerError` if its arguments or code differ.
        """
        require_key(key)
        if isinstance(self._store, MemoryStore):
            raise ValueError("Only a ledger can remember a key. Give one: Budget(ledger=path)")
        keyed = object.__new__(type(self))
        keyed.__dict__.update(self.__dict__, _key=key)
        return keyed

    def run(self, analysis: Callable[P, V], /, *args: P.args, **kwargs: P.kwargs) -> V:
        """Charge an Analysis its declared cost, then run it. A failure in its body refunds nothing."""
        refuse_inside_analysis("Budget.run")
        if not isinstance(analysis, Analysis):
            name = getattr(analysis, "__name__", type(analysis).__name__)
            raise PrivacyError(f'Budget.run takes only an @analysis, and "{name}" is none')
        prepared = analysis._prepare(args, kwargs)
        call = prepared.call
        if any(isinstance(value, Sensitive) for value in call.private):
            raise PrivacyError(f'"{call.name}" got a Sensitive from outside any analysis. Pass the table or graph')
        require_scope(call.private, None, call.name)
        refuse_raw(call, analysis)
        prepared.refuse_foreseen()
        if sys.flags.optimize:
            refuse_removed_asserts(analysis, args, kwargs)
        if any(value._schema is not None for value in call.private):
            refuse_stalled_engine(f'"{call.name}"')
        request = Request(analysis, prepared, self._key)
        if self._lock is not None:
            given = [value for value in request.arguments.values() if isinstance(value, Analysis)]
            self._lock.hold([analysis, *given], request.units, request.users)
        arguments = request.scalar_texts()
        trim = self._store.charge(request)
        price = prepared.step.price(self._measure)
        assert price is not None
        run = Run(call.name, self._cost(trim.of(Amounts(price, prepared.cost.delta))), arguments)
        self._runs.append(run)
        with _padded(self._pad_to), leaving_room(analysis, args, kwargs):
            result = prepared.run(trim, run.releases)
        if self._key is not None:  # after the padding, since the moment of a write can be seen
            cast("Ledger", self._store).keep(self._key, result, run)
        return cast(V, result)

    @property
    def limit(self) -> C:
        return self._cost(self._limit)

    @property
    def spent(self) -> C:
        """The total of all charges, with those that others made to the same ledger."""
        return cast(C, self.receipt.spent)

    @property
    def remaining(self) -> C:
        return self._cost(self._store.balance().left)

    @property
    def receipt(self) -> Receipt:
        left, units, users = self._store.balance()
        spent = Amounts(self._limit.amount - left.amount, self._limit.delta - left.delta)
        costs = self.limit, self._cost(spent), self._cost(left)
        return Receipt(*costs, tuple(sorted(units)), tuple(self._runs), tuple(map(str, sorted(users))))

    def _cost(self, amounts: Amounts) -> C:
        return cast(C, cost_of(self._measure, *amounts, with_delta=self._with_delta))

    def __repr__(self) -> str:
        return f"<Budget of {self.limit}; left: {self.remaining}>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A budget with a ledger travels as its path, so the copy draws on the same total."""
        if isinstance(self._store, MemoryStore):
            raise PrivacyError(
                "A pickled in-memory budget would be a second budget. Share a ledger: Budget(ledger=path)"
            )
        return {**self.__dict__, "_runs": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_currency" in state:  # as earlier releases named them
            state["_measure"], state["_store"] = MEASURES[state.pop("_currency")], state.pop("_book")
        self.__dict__.update(state)


def require_key(key: object) -> None:
    if not isinstance(key, str):
        raise TypeError(f'A key is text, such as "2026-01", not {type(key).__name__}')
    if not (key.strip() and key.isprintable() and len(key) <= _LONGEST_KEY):
        raise ValueError(f"A key has from 1 to {_LONGEST_KEY} printable characters, and is not blank")


@contextmanager
def _padded(seconds: float | None) -> Iterator[None]:
    start = time.monotonic()
    token = padded.set(seconds is not None)
    try:
        yield
    finally:
        padded.reset(token)
        if seconds is not None:
            end = start + ((time.monotonic() - start) // seconds + 1) * seconds
            while (wait := end - time.monotonic()) > 0:
                time.sleep(wait)
