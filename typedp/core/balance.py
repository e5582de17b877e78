"""Where a budget keeps its total: in memory here, or on disk in a ledger."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from typing import NamedTuple, Protocol

from typedp.algebra.measures import Measure
from typedp.core.account import Account, Amounts, Trim
from typedp.core.errors import PrivacyError
from typedp.core.private import SIDES, UserColumn
from typedp.core.request import Request


class Balance(NamedTuple):
    left: Amounts
    units: frozenset[str]
    users: frozenset[UserColumn]


class Store(Protocol):
    def balance(self) -> Balance: ...

    def charge(self, request: Request) -> Trim:
        """Take the whole charge, or raise and take nothing."""


def bound_units(name: str, bound: frozenset[str], used: frozenset[str]) -> frozenset[str]:
    """A budget binds to the units of its first run: an epsilon for edges says nothing about a node."""
    if bound and used and bound != used:
        raise PrivacyError(
            f'"{name}" runs under {" and ".join(sorted(used))} privacy, but this budget counts '
            f"{' and '.join(sorted(bound))} privacy. Use a separate budget for each unit"
        )
    return bound or used


def _imported_by_a_worker() -> bool:
    """Whether this code runs because a worker of `multiprocessing`, or of a pool built on it, imports a module."""
    if (process := sys.modules.get("multiprocessing.process")) is None:
        return False
    if process.parent_process() is None and not getattr(process.current_process(), "_inheriting", False):
        return False
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__")
        if module == process.__name__:  # a forked worker has its parent's frames above these
            break
        if frame.f_code.co_name == "<module>" and module != "__main__":
            return True
    return False


class MemoryStore:
    def __init__(self, measure: Measure, limit: Amounts) -> None:
        self._account = Account(measure, limit, " in the budget")
        self._units: frozenset[str] = frozenset()
        self._users: frozenset[UserColumn] = frozenset()
        self._process = os.getpid()
        self._is_repeated = _imported_by_a_worker()
        self._lock = threading.Lock()

    def balance(self) -> Balance:
        return Balance(self._account.left, self._units, self._users)

    def charge(self, request: Request) -> Trim:
        if os.getpid() != self._process:
            raise PrivacyError("A forked child cannot spend an in-memory budget. Share a ledger: Budget(ledger=path)")
        if self._is_repeated:
            raise PrivacyError(
                "Each worker that imports this module makes its in-memory budget again, so none can spend it. "
                "Share a ledger: Budget(ledger=path)"
            )
        with self._lock:
            units = bound_units(request.name, self._units, request.units)
            if (self._users | request.users).issuperset(SIDES.values()):
                raise PrivacyError(
                    f'With "{request.name}", this budget would pay for both protect=1 and protect=2, and protect '
                    "neither side. Leave protect= out to protect both"
                )
            trim = self._account.charge(request.name, request.prepared.step)
            self._units, self._users = units, self._users | request.users
        return trim
