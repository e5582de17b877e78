"""A limit, and what has been spent of it."""

from __future__ import annotations

import operator
import threading
from fractions import Fraction
from typing import NamedTuple

from typedp.algebra.amounts import TOLERANCE, read_amount, show
from typedp.algebra.measures import MEASURES, Measure, Step
from typedp.core.errors import BudgetExceeded


class Amounts(NamedTuple):
    """An amount in some measure, and a delta."""

    amount: Fraction
    delta: Fraction

    def step(self, measure: Measure) -> Step[Fraction]:
        return Step({measure: self.amount}, self.delta)


class Trim(NamedTuple):
    """The shares of a request's amount and delta that are granted. Below 1 only to absorb float rounding."""

    amount: Fraction
    delta: Fraction

    def of(self, request: Amounts) -> Amounts:
        return request if self is WHOLE else Amounts(request.amount * self.amount, request.delta * self.delta)


WHOLE = Trim(Fraction(1), Fraction(1))


class Account:
    def __init__(
        self,
        measure: Measure,
        declared: Amounts,
        where: str,
        granted: Amounts | None = None,
        gross: Amounts | None = None,
    ) -> None:
        """`granted` is the limit where the caller trimmed `declared`; requests may then overshoot by that much more.

        `gross` is the size of the terms, if `declared` is a difference. Rounding is relative to that.
        """
        self._gross = gross or declared
        self.measure = measure
        self.limit = self.left = granted or declared
        self._declared = declared
        self._where = where
        self._lock = threading.RLock()

    def available(self) -> Amounts:
        return self.left

    def price(self, name: str, step: Step[Fraction]) -> Amounts:
        amount = step.price(self.measure)
        if amount is None:
            needs = f"{step.measure} {show(step.amounts[step.measure])}"
            raise BudgetExceeded(
                f'"{name}" needs {needs}, but {self.measure} is counted{self._where}. {step.measure.declared_by}'
            )
        return Amounts(amount, step.delta)

    def quote(self, name: str, request: Amounts) -> Trim:
        """How much of a request would be granted, or BudgetExceeded."""
        available = self.available()
        if request.amount <= available.amount and request.delta <= available.delta:
            return WHOLE
        shares = []
        parts = zip((self.measure, "delta"), request, available, self.limit, self._declared, self._gross, strict=True)
        for label, asked, left, limit, declared, gross in parts:
            if asked > left and (not left or asked - left > gross * TOLERANCE + declared - limit):
                raise BudgetExceeded(
                    f'"{name}" needs {label} {show(asked)}, but {show(left)} of {show(declared)} is left{self._where}'
                )
            shares.append(left / asked if asked > left else Fraction(1))
        return Trim(*shares)

    def charge(self, name: str, step: Step[Fraction]) -> Trim:
        request = self.price(name, step)
        with self._lock:
            trim = self.quote(name, request)
            self.deduct(trim.of(request))
        return trim

    def deduct(self, paid: Amounts) -> None:
        delta = self.left.delta - paid.delta if paid.delta else self.left.delta
        self.left = Amounts(self.left.amount - paid.amount, delta)


class Tabs:
    """Accounts for runs on disjoint parts, of which one person is in at most `parts`.

    The outer account pays `parts` times the largest tab, in amount and in delta, before each step that raises it.

    Why: between two neighbours, steps on all other parts have the same distribution given what came before. The steps
    on the parts that differ add up to at most what the outer account has paid, so its cap holds for them as it does for
    any steps whose costs are chosen on the way (see `at_most`).
    """

    def __init__(self, outer: Account, parts: Fraction) -> None:
        self.outer, self.parts = outer, max(parts, Fraction(1))
        self.paid = Amounts(Fraction(0), Fraction(0))

    def open(self) -> Account:
        return _Tab(self)


class _Tab(Account):
    def __init__(self, tabs: Tabs) -> None:
        outer = tabs.outer
        declared, granted = (
            Amounts(*(part / tabs.parts for part in whole)) for whole in (outer._declared, outer.limit)
        )
        super().__init__(outer.measure, declared, f" for a part{outer._where}", granted)
        self._tabs, self._lock = tabs, outer._lock
        self._spent = Amounts(Fraction(0), Fraction(0))

    def available(self) -> Amounts:
        parts = zip(self._tabs.paid, self._tabs.outer.available(), self._spent, strict=True)
        return Amounts(*((paid + left) / self._tabs.parts - spent for paid, left, spent in parts))

    def deduct(self, paid: Amounts) -> None:
        tabs = self._tabs
        self._spent = Amounts(*map(operator.add, self._spent, paid))
        owed = Amounts(*(max(tabs.parts * spent, before) for spent, before in zip(self._spent, tabs.paid, strict=True)))
        tabs.outer.deduct(Amounts(*map(operator.sub, owed, tabs.paid)))
        tabs.paid = owed


def read_limit(owner: str, delta: object, **amounts: object) -> tuple[Measure, Amounts]:
    """`amounts` are by the name of their measure, and all but one are None."""
    if len(given := [name for name, amount in amounts.items() if amount is not None]) != 1:
        raise ValueError(f"{owner} takes either an epsilon or a rho")
    limit = Amounts(read_amount(amounts[given[0]], given[0]), read_amount(delta, "delta"))
    if limit.delta >= 1:
        raise ValueError(f"delta must be below 1, not {show(limit.delta)}")
    return MEASURES[given[0]], limit
