"""A limit, and what has been spent of it."""

from __future__ import annotations

import threading
from fractions import Fraction
from typing import NamedTuple

from typedp.algebra.amounts import TOLERANCE, read_amount, show
from typedp.algebra.composition import Currency, Step
from typedp.core.errors import BudgetExceeded

_NOTHING = Fraction(0)


class Amounts(NamedTuple):
    """An epsilon or a rho, and a delta."""

    amount: Fraction
    delta: Fraction


class Trim(NamedTuple):
    """The shares of a request's amount and delta that are granted. Below 1 only to absorb float rounding."""

    amount: Fraction
    delta: Fraction

    def of(self, request: Amounts) -> Amounts:
        return request if self is WHOLE else Amounts(request.amount * self.amount, request.delta * self.delta)


WHOLE = Trim(Fraction(1), Fraction(1))


class Account:
    def __init__(self, currency: Currency, declared: Amounts, where: str, granted: Amounts | None = None) -> None:
        """`granted` is the limit where the caller trimmed `declared`; requests may then overshoot by that much more."""
        self.currency: Currency = currency
        self.limit = self.left = granted or declared
        self._declared = declared
        self._where = where
        self._lock = threading.RLock()

    def price(self, name: str, step: Step[Fraction]) -> Amounts:
        amount = step.price(self.currency)
        if amount is None:
            raise BudgetExceeded(
                f'"{name}" needs rho {show(step.rho or _NOTHING)}, but epsilon is counted{self._where}. '
                "Declare a rho, or an epsilon and a delta with advanced composition"
            )
        return Amounts(amount, step.delta)

    def quote(self, name: str, request: Amounts) -> Trim:
        """How much of a request would be granted, or BudgetExceeded."""
        if request.amount <= self.left.amount and request.delta <= self.left.delta:
            return WHOLE
        shares = []
        parts = zip((self.currency, "delta"), request, self.left, self.limit, self._declared, strict=True)
        for label, asked, left, limit, declared in parts:
            if asked > left and (not left or asked - left > declared * TOLERANCE + declared - limit):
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


def read_limit(owner: str, epsilon: object, delta: object, rho: object) -> tuple[Currency, Amounts]:
    if (epsilon is None) == (rho is None):
        raise ValueError(f"{owner} takes either an epsilon or a rho")
    currency: Currency = "epsilon" if rho is None else "rho"
    limit = Amounts(read_amount(epsilon if rho is None else rho, currency), read_amount(delta, "delta"))
    if limit.delta >= 1:
        raise ValueError(f"delta must be below 1, not {show(limit.delta)}")
    return currency, limit
