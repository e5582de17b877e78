"""Planning without data: the error that a cost gives, and the cost that an error needs."""

import math
import numbers
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from typedp.accuracy.estimate import check_confidence
from typedp.accuracy.tails import gaussian_margin, gaussian_reach, laplace_margin, laplace_reach, normal_reach
from typedp.algebra.amounts import Amount, exact, show

_REAL_CELLS = 2**40  # a real statistic's bound spans about this many cells of its grid


class Plan(NamedTuple):
    """Two ways to one margin: `epsilon` for `laplace`, or `rho` for `gaussian`."""

    epsilon: float
    rho: float


def plan_margin(bound: Amount, *, epsilon: Amount = 0, rho: Amount = 0, confidence: float = 0.95) -> float:
    """What `margin` gives for a value with this bound: 1 for a count, the largest clipped size for a sum.

    An `int` bound stands for a statistic in whole numbers. Any other stands for a real one.
    """
    cells, grid = _in_cells(bound)
    amount = one_amount(epsilon, rho)
    if rho:
        return gaussian_margin((cells * grid) ** 2 / (2 * amount), grid, confidence)
    return laplace_margin(cells * grid / amount, grid, confidence)


def plan_cost(bound: Amount, *, margin: Amount, confidence: float = 0.95) -> Plan:
    """The least epsilon, and the least rho, for which `plan_margin` is at most `margin`. Rounded up to four digits."""
    check_confidence(confidence)
    cells, grid = _in_cells(bound)
    wanted = exact(margin, "margin")
    if wanted < 0 or (wanted == 0 and grid != 1):
        raise ValueError(f"No noise keeps this statistic within a margin of {show(wanted)}")
    if not cells:
        return Plan(0.0, 0.0)
    reach = wanted // grid
    ratio = cells / (reach + Fraction(1, 2))
    return Plan(
        _least(lambda e: laplace_reach(cells / e, confidence) <= reach, ratio * Fraction(-math.log1p(-confidence))),
        _least(
            lambda r: gaussian_reach(cells**2 / (2 * r), confidence) <= reach,
            (ratio * Fraction(max(normal_reach(confidence), confidence))) ** 2 / 2,
        ),
    )


def one_amount(epsilon: Amount, rho: Amount) -> Fraction:
    """Whichever of the two is given."""
    amounts = exact(epsilon, "epsilon"), exact(rho, "rho")
    if min(amounts) != 0 or max(amounts) == 0:
        raise ValueError("Give exactly one of epsilon and rho, and make it positive")
    return max(amounts)


def _in_cells(bound: Amount) -> tuple[Fraction, Fraction]:
    size = exact(bound, "bound")
    if size < 0:
        raise ValueError(f"A bound must not be negative, but this one is {show(size)}")
    grid = Fraction(1) if isinstance(bound, numbers.Integral) or not size else size / _REAL_CELLS
    return size / grid, grid


def _least(is_enough: Callable[[Fraction], bool], guess: Fraction) -> float:
    """The least amount of four significant digits that is enough."""
    step = Fraction(10) ** math.floor(math.log10(guess.numerator) - math.log10(guess.denominator) - 3)
    while not is_enough(10_000 * step):
        step *= 10
    while is_enough(1000 * step):
        step /= 10
    too_little, enough = 1000, 10_000
    while enough - too_little > 1:
        middle = (too_little + enough) // 2
        too_little, enough = (too_little, middle) if is_enough(middle * step) else (middle, enough)
    return float(enough * step)
