"""Where a budget keeps its total: in memory here, or on disk in a ledger."""

from __future__ import annotations

import os
import threading
from fractions import Fraction
from typing import NamedTuple, Protocol

from typedp.algebra.measures import Measure, Step
from typedp.core.account import Account, Amounts, Trim
from typedp.core.errors import PrivacyError


class Balance(NamedTuple):
    left: Amounts
    units: frozenset[str]


class Store(Protocol):
    def balance(self) -> Balance: ...

    def charge(self, name: str, step: Step[Fraction], units: frozenset[str]) -> Trim:
        """Take the whole charge, or raise and take nothing."""


def bound_units(name: str, bound: frozenset[str], used: frozenset[str]) -> frozenset[str]:
    """A budget binds to the units of its first run: an epsilon for edges says nothing about a node."""
    if bound and used and bound != used:
        raise PrivacyError(
            f'"{name}" runs under {" and ".join(sorted(used))} privacy, but this budget counts '
            f"{' and '.join(sorted(bound))} privacy. Use a separate budget for each unit"
        )
    return bound or used


class MemoryStore:
    def __init__(self, measure: Measure, limit: Amounts) -> None:
        self._account = Account(measure, limit, " in the budget")
        self._units: frozenset[str] = frozenset()
        self._process = os.getpid()
        self._lock = threading.Lock()

    def balance(self) -> Balance:
        return Balance(self._account.left, self._units)

    def charge(self, name: str, step: Step[Fraction], units: frozenset[str]) -> Trim:
        if os.getpid() != self._process:
            raise PrivacyError("A forked child cannot spend an in-memory budget. Share a ledger: Budget(ledger=path)")
        with self._lock:
            units = bound_units(name, self._units, units)
            trim = self._account.charge(name, step)
            self._units = units
        return trim
