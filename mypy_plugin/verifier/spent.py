"""What one path has spent so far, and where."""

from __future__ import annotations

from typing import NamedTuple

from mypy.nodes import Context

from typedp.algebra.formula import ONE, ZERO, Formula
from typedp.algebra.order import Known, at_most, maximum


class Spend(NamedTuple):
    where: Context
    amount: Formula
    delta: Formula
    times: Formula = ONE

    def part(self, of_delta: bool) -> Formula:
        return self.delta if of_delta else self.amount


class Spent(NamedTuple):
    amount: Formula
    delta: Formula
    spends: tuple[Spend, ...]

    def part(self, of_delta: bool) -> Formula:
        return self.delta if of_delta else self.amount

    def then(self, more: Spent) -> Spent:
        if not self.spends or not more.spends:
            return self if self.spends else more
        return Spent(self.amount + more.amount, self.delta + more.delta, self.spends + more.spends)

    def repeated(self, times: Formula) -> Spent:
        spends = tuple(spend._replace(times=spend.times * times) for spend in self.spends)
        return Spent(self.amount * times, self.delta * times, spends)

    def covers(self, other: Spent, known: Known) -> bool:
        return at_most(other.amount, self.amount, known) and at_most(other.delta, self.delta, known)


FREE = Spent(ZERO, ZERO, ())


def spend(where: Context, amount: Formula, delta: Formula) -> Spent:
    return Spent(amount, delta, (Spend(where, amount, delta),)) if amount or delta else FREE


def costlier(a: Spent, b: Spent, known: Known) -> Spent:
    """At least as much as either path spends."""
    if a is b or not b.spends:
        return a
    if not a.spends:
        return b  # no cost is negative
    if a.covers(b, known):
        return a
    if b.covers(a, known):
        return b
    listed = {id(item) for item in a.spends}
    spends = a.spends + tuple(item for item in b.spends if id(item) not in listed)
    return Spent(_larger(a.amount, b.amount, known), _larger(a.delta, b.delta, known), spends)


def _larger(a: Formula, b: Formula, known: Known) -> Formula:
    """What both paths share stays outside the max, so that successive branches do not nest."""
    shared = Formula({p: min(x, b.terms[p]) for p, x in a.terms.items() if x > 0 and b.terms.get(p, 0) > 0})
    return shared + maximum([a - shared, b - shared], known)
