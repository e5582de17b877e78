"""Clipped values as integers on a public grid, so that sums are exact and do not depend on the order of rows."""

import math
from fractions import Fraction
from typing import Final

from typedp.primitives.tables import operations
from typedp.primitives.tables.expressions import Expression, constant

GRID_BITS: Final = 40


def grid_for(bound: Fraction, bits: int = GRID_BITS) -> Fraction:
    """A power of two that divides `bound` into at most 2**bits steps. Scaling a float by it does not round."""
    exponent = bound.numerator.bit_length() - bound.denominator.bit_length() + 1
    return Fraction(2) ** max(exponent - bits, -1000)


def cells_of(clipped: Expression, bound: Fraction) -> tuple[Expression, Fraction | None]:
    """An int expression and its grid, with |cell * grid| <= bound. The grid is None for ints.

    Why: the limit is a whole number of steps, so it is a float and at most `bound`, which `float(bound)` need not be.
    Scaling is exact, and rounding toward zero only shrinks.
    """
    if clipped.kind == "int":
        return clipped, None
    grid = grid_for(bound)
    limit = float(math.floor(bound / grid) * grid)
    low, high = (min(max(end, -limit), limit) for end in clipped.settings)
    return Expression("steps", "int", *clipped.operands, settings=(low, high, float(1 / grid))), grid


def ends_of(cells: Expression) -> tuple[int, int]:
    """The least and the greatest value of an expression from `cells_of`."""
    low, high, factor = (*cells.settings, 1)[:3]
    return int(low * factor), int(high * factor)


def bin_of(clipped: Expression, bins: int) -> Expression:
    """Which of `bins` equal steps from low to high holds the value. The last one includes high."""
    low, high = map(Fraction, clipped.settings)
    # Halves, since high - low may be too large for a float.
    half = operations.real("multiply", clipped, constant(0.5, "float"))
    offset = operations.real("subtract", half, constant(float(low / 2), "float"))
    stretch = min(2 * bins / (high - low), Fraction(2) ** 1000) if high > low else 0
    # Rounded up, so that a value on an edge is in the step that starts there.
    steps = Expression("to_int", "int", operations.real("multiply", offset, constant(_float_up(stretch), "float")))
    return Expression("clip", "int", steps, settings=(0, bins - 1))


def _float_up(value: Fraction | int) -> float:
    nearest = float(value)
    return nearest if nearest >= value else math.nextafter(nearest, math.inf)
