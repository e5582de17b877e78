"""What the passes of a loop add up to, from one pass that starts with a symbol for each number that changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from typedp.algebra.formula import ONE, ZERO, Formula
from typedp.algebra.order import maximum, non_negative, substitute

from ..facts import Compare, Facts, made_since
from ..spent import FREE, Spent
from ..values.arithmetic import is_non_negative
from ..values.kinds import Number, Value
from ..values.symbols import ceiling_before, split_product
from ..walk import Walk


class Change(NamedTuple):
    """How each pass changes one number, whose value at the start of a pass is `symbol`."""

    symbol: str
    first: Number
    """Its value before the loop."""
    next: Number

    @property
    def step(self) -> Fraction | None:
        """The constant that is added to an integer, or at most added if `next` is not exact."""
        whole = self.first.integer and self.next.integer
        return (self.next.formula - Formula.atom(self.symbol)).constant if whole else None


def changes(before: Mapping[str, Value], starts: Mapping[str, str], ends: Mapping[str, Value]) -> dict[str, Change]:
    values = ((key, symbol, before.get(key), ends.get(key)) for key, symbol in starts.items())
    return {key: Change(symbol, a, b) for key, symbol, a, b in values if type(a) is Number and type(b) is Number}


def note_geometric(walk: Walk, change: Change) -> None:
    """A number that each pass multiplies by r, with 0 <= r < 1, adds up to at most its first value / (1 - r)."""
    assert walk.symbols is not None
    ratio = (change.next.formula / Formula.atom(change.symbol)).constant
    if ratio is not None and 0 <= ratio < 1 and change.next.exact and is_non_negative(change.first, walk.known):
        unknown = walk.symbols.made[change.symbol]
        unknown.ceiling, unknown.total = change.first.formula, change.first.formula / (1 - ratio)
        walk.symbols.non_negative.add(change.symbol)


def counts(walk: Walk, change: Change, facts: Facts, mark: int) -> Iterator[tuple[Compare, Formula]]:
    """Each fact that a counter must make false, with the most passes in which it can hold."""
    if not (step := change.step) or not change.next.exact or not change.first.exact:
        return
    counter = Formula.atom(change.symbol)
    for fact in facts:
        if type(fact) is not Compare or fact.relation not in (">", ">=") or fact.rounded:
            continue
        gap = fact.left - fact.right
        slope = gap.terms.get(((change.symbol, 1),), Fraction(0))
        rest = gap - counter * slope
        if slope * step >= 0 or any(made_since(symbol, mark) for symbol in rest.symbols):
            continue
        if fact.whole or not fact.unless_nan or all(symbol in walk.known for symbol in rest.symbols):
            room = rest + change.first.formula * slope - (fact.whole and fact.relation == ">")
            passes = room / (-slope * step) + 1
            yield fact, passes if passes.constant is None else Formula.of(passes.constant // 1)


class Summed:
    """Takes out of the cost of a pass what is paid once for all passes, and leaves what each may pay."""

    def __init__(self, walk: Walk, mark: int) -> None:
        self._walk, self._mark = walk, mark
        self._factors: tuple[dict[str, Formula], dict[str, Formula]] = ({}, {})
        self._spends = FREE.spends

    def each(self, cost: Spent) -> Spent | None:
        """None if it has no bound that holds for every pass."""
        if not any(made_since(symbol, self._mark) for symbol in cost.amount.symbols | cost.delta.symbols):
            return cost
        self._spends += cost.spends
        amount, delta = map(self._rest, (cost.amount, cost.delta), self._factors)
        if amount is None or delta is None:
            return None
        return Spent(amount, delta, cost.spends) if amount or delta else FREE

    def _rest(self, formula: Formula, factors: dict[str, Formula]) -> Formula | None:
        walk, rest = self._walk, ZERO
        assert walk.symbols is not None
        own: dict[str, Formula] = {}
        for product, coefficient in substitute(formula, Formula.atom, walk.known).terms.items():
            moving, fixed = split_product(product, self._mark)
            symbol = Formula({moving: ONE.terms[()]}).symbol
            if symbol is not None and walk.symbols.made[symbol].total is not None:
                own[symbol] = own.get(symbol, ZERO) + Formula({fixed: coefficient})
            else:
                rest += Formula({product: coefficient})
        for symbol, factor in own.items():
            factors[symbol] = maximum([factors.get(symbol, ZERO), factor], walk.known)
        top = ceiling_before(walk, rest, self._mark)
        return top if top is None or non_negative(top, walk.known) else maximum([top, ZERO], walk.known)

    def once(self) -> Spent:
        assert self._walk.symbols is not None
        made = self._walk.symbols.made
        amount, delta = (
            sum((factor * (made[symbol].total or ZERO) for symbol, factor in factors.items()), ZERO)
            for factors in self._factors
        )
        return Spent(amount, delta, self._spends) if amount or delta else FREE
