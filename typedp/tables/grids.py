"""Clipped values as integers on a public grid, so that sums are exact and do not depend on the order of rows."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Final

from typedp.tables import operations
from typedp.tables.tree import Node, constant

GRID_BITS: Final = 40
MAX_DIMENSION: Final = 4096

# Squares of this size still add up to a finite float.
_HUGE: Final = 2.0**480
# Multiplying a whole number by this and rounding toward zero takes exactly one from its magnitude.
_JUST_UNDER_ONE: Final = 1 - 2.0**-45


def grid_for(bound: Fraction, bits: int = GRID_BITS) -> Fraction:
    """A power of two that divides `bound` into at most 2**bits steps. Scaling a float by it does not round."""
    exponent = bound.numerator.bit_length() - bound.denominator.bit_length() + 1
    return Fraction(2) ** max(exponent - bits, -1000)


def cells_of(clipped: Node, bound: Fraction) -> tuple[Node, Fraction | None]:
    """An int expression and its grid, with |cell * grid| <= bound. The grid is None for ints.

    Why: the limit is a whole number of steps, so it is a float and at most `bound`, which `float(bound)` need not be.
    Scaling is exact, and rounding toward zero only shrinks.
    """
    if clipped.kind == "int":
        return clipped, None
    grid = grid_for(bound)
    limit = float(math.floor(bound / grid) * grid)
    low, high = (min(max(end, -limit), limit) for end in clipped.settings)
    return Node("steps", "int", *clipped.operands, settings=(low, high, float(1 / grid))), grid


def bin_of(clipped: Node, bins: int) -> Node:
    """Which of `bins` equal steps from low to high holds the value. The last one includes high."""
    low, high = map(Fraction, clipped.settings)
    # Halves, since high - low may be too large for a float.
    half = operations.real("multiply", clipped, constant(0.5, "float"))
    offset = operations.real("subtract", half, constant(float(low / 2), "float"))
    stretch = min(2 * bins / (high - low), Fraction(2) ** 1000) if high > low else 0
    steps = Node("to_int", "int", _float("multiply", offset, constant(float(stretch), "float")))
    return Node("clip", "int", steps, settings=(0, bins - 1))


def vector_cells(values: Sequence[Node], max_norm: Fraction, norm: int) -> tuple[list[Node], Fraction]:
    """Int expressions and their grid, such that each row's L1 or L2 norm is at most `max_norm`. Null counts as 0.

    Why: floats only propose the cells. Their size S (the sum of magnitudes, or of squares) is then computed in
    integers. If S is within the limit, they stand. If not, taking one from each magnitude lowers S by at least 1
    (L1), or by at least the sum of magnitudes, which is above the radius (L2). Where that is not enough, which
    rounding errors alone cannot cause, the row adds nothing.
    """
    if not 1 <= len(values) <= MAX_DIMENSION:
        raise ValueError(f"sum_vectors takes from 1 to {MAX_DIMENSION} columns, not {len(values)}")
    grid = grid_for(max_norm, min(GRID_BITS - 2, (62 - len(values).bit_length()) // norm))
    radius = math.floor(max_norm / grid)
    steps = [_in_steps(value, grid) for value in values]

    sizes = [_float("multiply", step, step) if norm == 2 else Node("magnitude", "float", step) for step in steps]
    size = operations.fold(lambda first, second: _float("add", first, second), sizes)
    length = _float("sqrt", size) if norm == 2 else size
    at_least_radius = Node("clip", "float", length, settings=(float(max(radius, 1)), math.inf))
    shrink = _float("divide", constant(float(radius), "float"), at_least_radius)
    proposed = [
        Node("clip", "int", Node("to_int", "int", _float("multiply", step, shrink)), settings=(-radius, radius))
        for step in steps
    ]

    sizes = [Node("small_multiply", "int", c, c) if norm == 2 else Node("magnitude", "int", c) for c in proposed]
    size = operations.fold(lambda first, second: Node("small_add", "int", first, second), sizes)
    factor = constant(0.0, "float")
    for excess, repair in ((radius if norm == 2 else 1, _JUST_UNDER_ONE), (0, 1.0)):
        fits = operations.compare("less_or_equal", size, constant(radius**norm + excess, "int"))
        factor = operations.choose(fits, constant(repair, "float"), factor)
    return [Node("to_int", "int", _float("multiply", Node("to_float", "float", c), factor)) for c in proposed], grid


def _in_steps(value: Node, grid: Fraction) -> Node:
    known = operations.fill_null(operations.widen(operations.number(value), "float"), constant(0.0, "float"))
    return Node(
        "clip", "float", _float("multiply", known, constant(float(1 / grid), "float")), settings=(-_HUGE, _HUGE)
    )


def _float(op: str, *operands: Node) -> Node:
    """A float operation whose operands rule out NaN."""
    return Node(op, "float", *operands)
