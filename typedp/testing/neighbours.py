"""Pairs of neighbouring inputs, and how far apart their un-noised values are."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from typedp.algebra.amounts import root_bounds, show
from typedp.core.analysis import Prepared
from typedp.core.sensitive import Sensitive
from typedp.testing.running import prepare

_NORM_NAMES = {"l1": "L1", "l2": "L2", "linf": "L∞"}


def prepare_both(
    analysis: object, first: object, second: object, arguments: Mapping[str, object] | None
) -> tuple[Prepared, Prepared]:
    """An input is the analysis's first argument, or a tuple of its first few."""
    one, other = (
        prepare(analysis, data if type(data) is tuple else (data,), arguments or {}) for data in (first, second)
    )
    if one.cost != other.cost or len(one.call.private) != len(other.call.private):
        raise ValueError("The two inputs are not neighbours: they differ in their cost or in their number of parts")
    for left, right in zip(one.call.private, other.call.private, strict=True):
        if isinstance(left, Sensitive) and isinstance(right, Sensitive):
            fault = "differs in shape" if layout(left) != layout(right) else broken_bound(left, right)
            if fault:
                raise ValueError(f"The two inputs are not neighbours: a value {fault}")
    return one, other


def layout(value: Sensitive[Any, Any, Any]) -> tuple[object, ...]:
    """All that is public about a value."""
    return value._grid, value._keys, np.shape(value._cells), dict(value._bound.facts), value._direction


def broken_bound(first: Sensitive[Any, Any, Any], second: Sensitive[Any, Any, Any]) -> str | None:
    """How two values of one layout are further apart than their bounds allow, if they are."""
    grid = first._grid or Fraction(1)
    pairs = zip(np.atleast_1d(first._cells).tolist(), np.atleast_1d(second._cells).tolist(), strict=True)
    moves = [one - other for one, other in pairs]
    sizes = {
        "l1": sum(map(abs, moves)) * grid,
        "l2": root_bounds(sum(move * move for move in moves) * grid**2, 2)[0],
        "linf": max(map(abs, moves), default=0) * grid,
    }
    for norm, size in sizes.items():
        if size > (bound := first._bound.facts.get(norm, size)):
            return f"moves by {show(size)} in {_NORM_NAMES[norm]}, but its bound is {show(bound)}"
    if first._monotone and min(moves, default=0) < 0 < max(moves):
        return "moves both up and down, but is marked as monotone"
    return None
