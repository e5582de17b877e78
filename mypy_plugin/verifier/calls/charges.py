"""Adding one step's cost to a walk, by the composition rule that the declaration picks."""

from __future__ import annotations

from collections.abc import Callable

from mypy.nodes import Context

from typedp.algebra.formula import Formula
from typedp.algebra.measures import Step
from typedp.algebra.order import non_negative

from ...findings import amount
from ..spent import FREE, costlier, spend
from ..walk import Walk
from .substitution import AlreadyReported, NotKnown


def charge(walk: Walk, name: str, where: Context, steps: Callable[[], list[Step[Formula]]]) -> None:
    """Spend the costliest of `steps`."""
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
            continue
        # A step at a negative amount fails and spends nothing, so counting it would be a refund.
        if unsure := [part for part in (price, step.delta) if not non_negative(part, walk.known)]:
            message = f'Cannot show that the cost of "{name}", {amount(unsure[0])}, is not negative'
            advice = "Use no subtraction, and only parameters that the declared formula names"
            if loose := sorted(symbol for symbol in unsure[0].symbols if symbol not in walk.known):
                message = f'The cost of "{name}" depends on "{loose[0]}", which "{walk.name}" does not declare'
                advice = f'Name it in the declared formula, as in {walk.terms.measure}="{amount(unsure[0])}"'
            walk.report(where, "dp-unknown-cost", message, advice)
            return
        worst = costlier(worst, spend(where, price, step.delta), walk.known)
    walk.spent = walk.spent.then(worst)


def _lower(text: str) -> str:
    return text[0].lower() + text[1:]
