"""Adding one step's cost to a walk, by the composition rule that the declaration picks."""

from __future__ import annotations

from collections.abc import Callable

from mypy.nodes import Context

from typedp.algebra.formula import ZERO, Formula
from typedp.algebra.measures import STEPS, Step
from typedp.algebra.order import maximum, non_negative

from ...findings import amount
from ..spent import FREE, costlier, spend
from ..walk import Walk
from .substitution import AlreadyReported, NotKnown


def charge(
    walk: Walk, name: str, where: Context, steps: Callable[[], list[Step[Formula]]], is_exact: Callable[[], bool] = bool
) -> None:
    """Spend the costliest of `steps`. They are upper bounds, unless `is_exact` says otherwise afterwards."""
    if not walk.proves:
        return
    if walk.terms.measure is None:
        message = f'"{name}" spends privacy, which the transform "{walk.name}" cannot do'
        walk.report(where, "dp-scope", message, "Make it an @dp.analysis, or release in the caller")
        return
    try:
        choices = steps()
    except AlreadyReported:
        return
    except NotKnown as unknown:
        if walk.cap is None:
            walk.report(
                where, "dp-unknown-cost", f'Cannot bound the cost of "{name}": {_lower(unknown.what)}', unknown.advice
            )
        return
    worst = FREE
    for step in choices:
        price = step.price(walk.cap or walk.terms.measure)
        if price is None and walk.terms.measure is STEPS:
            message = f'"{name}" cannot spend in a minibatches block'
            walk.report(where, "dp-budget", message, "Move it before or after the block")
            return
        if price is None:
            owner = "this at_most block" if walk.cap else f'"{walk.name}"'
            walk.report(
                where,
                "dp-budget",
                f'"{name}" costs {step.measure}, but {owner} adds up {walk.cap or walk.terms.measure}',
                step.measure.declared_by,
            )
            return
        if walk.cap is not None:
            if len(choices) == 1 and price.constant is not None and price.constant > 0 and is_exact():
                walk.certain += price.constant
            continue
        delta = step.delta
        if walk.symbols is not None:
            price, delta = (
                part if non_negative(part, walk.known) else maximum([part, ZERO], ()) for part in (price, delta)
            )
        # A step at a negative amount fails and spends nothing, so counting it would be a refund.
        if unsure := [part for part in (price, delta) if not non_negative(part, walk.known)]:
            message = f'Cannot show that the cost of "{name}", {amount(unsure[0])}, is not negative'
            advice = "Check the amounts with a guard that raises, before anything is spent"
            if loose := sorted(symbol for symbol in unsure[0].symbols if symbol not in walk.known):
                message = f'The cost of "{name}" depends on "{loose[0]}", which "{walk.name}" does not declare'
                advice = "Cap it with min(...), or spend inside dp.at_most(...)"
            walk.report(where, "dp-unknown-cost", message, advice)
            return
        worst = costlier(worst, spend(walk.call_site or where, price, delta), walk.known)
    walk.spent = walk.spent.then(worst)


def _lower(text: str) -> str:
    return text[0].lower() + text[1:]
