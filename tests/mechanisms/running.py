"""Calling a mechanism on made-up values, with a receipt and a cap on its cost."""

from fractions import Fraction
from typing import Literal

import typedp as dp
from tests.noise.fit import seeded
from typedp.core.account import WHOLE
from typedp.testing.running import prepare


def run(body, *values, seed=0, **declared):
    """The result of `body(*values)` inside an analysis, and the receipt's lines."""
    analysis = dp.analysis(**declared or {"rho": Fraction(10**700), "delta": 0.9})(lambda *values: body(*values))
    lines = []
    prepared = prepare(analysis, values, {})
    with seeded(seed):
        return prepared.run(WHOLE, lines), lines


def once(mechanism, value, *args, **kwargs):
    return run(lambda value: mechanism(value, *args, **kwargs), value)[0]


def repeat(times, mechanism, value, *args, **kwargs):
    """Goes on from the random stream of the caller, who must have seeded it."""

    @dp.mechanism
    def repeated(value) -> dp.Costs[list, Literal["1"]]:
        return [mechanism(value, *args, **kwargs) for _ in range(times)]

    return prepare(dp.analysis(epsilon=1)(lambda value: repeated(value)), (value,), {}).run(WHOLE, None)


def cost(mechanism, value, *args, declared=None, **kwargs):
    [line] = run(lambda value: mechanism(value, *args, **kwargs), value, **declared or {})[1]
    return line.cost
