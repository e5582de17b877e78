"""Vectors as integers on a public grid, scaled into a ball whose norm is verified in integers.

Why: floats only propose the cells. Their size (the sum of magnitudes, or of squares) is then computed in integers.
If it is within the limit, they stand. If not, taking one from each magnitude lowers it by at least 1 (L1), or by at
least the sum of magnitudes, which is above the radius (L2). Where that is not enough, which rounding errors alone
cannot cause, the row adds nothing.
"""

import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Final

import numpy as np
from numpy.typing import NDArray

from typedp.primitives.tables import operations
from typedp.primitives.tables.expressions import Expression, constant
from typedp.primitives.tables.grids import GRID_BITS, grid_for

MAX_DIMENSION: Final = 4096

# Squares of this size still add up to a finite float.
_HUGE: Final = 2.0**480
# Multiplying a cell by this and rounding toward zero takes exactly one from its magnitude.
_JUST_UNDER_ONE: Final = 1 - 2.0**-45


class Ball:
    """The vectors of L1 or L2 norm at most `max_norm`. Its two methods do the same steps in the same order."""

    def __init__(self, dimension: int, max_norm: Fraction, norm: int) -> None:
        if not 1 <= dimension <= MAX_DIMENSION:
            raise ValueError(f"sum_vectors takes from 1 to {MAX_DIMENSION} columns, not {dimension}")
        # Few enough bits that no size can overflow.
        self.grid = grid_for(max_norm, min(GRID_BITS - 2, (62 - dimension.bit_length()) // norm))
        self._radius = math.floor(max_norm / self.grid)
        self._squared = norm == 2
        limit = self._radius**norm
        # The largest size that each factor makes safe.
        self._repairs = ((limit + (self._radius if self._squared else 1), _JUST_UNDER_ONE), (limit, 1.0))

    def cells_of_array(self, values: NDArray[np.float64]) -> NDArray[np.int64]:
        """For an array with one vector in each column. NaN counts as 0."""
        radius, size_of = self._radius, np.square if self._squared else np.abs
        with np.errstate(all="ignore"):
            steps = values * float(1 / self.grid)
            steps[np.isnan(steps)] = 0.0
            steps.clip(-_HUGE, _HUGE, out=steps)
            size = operations.fold(operator.add, list(size_of(steps)))
            steps *= radius / np.maximum(np.sqrt(size) if self._squared else size, max(radius, 1))
            proposed = steps.clip(-radius, radius, out=steps).astype(np.int64)

        size = size_of(proposed).sum(axis=0)
        factor = np.zeros(len(size))
        for largest, repair in self._repairs:
            factor[size <= largest] = repair
        unsafe = factor < 1
        proposed[:, unsafe] = np.trunc(proposed[:, unsafe] * factor[unsafe])
        return proposed

    def cells_of_columns(self, values: Sequence[Expression]) -> list[Expression]:
        """For one float expression in each dimension. Null counts as 0."""
        radius, zero, stretch = self._radius, constant(0.0, "float"), constant(float(1 / self.grid), "float")
        steps = [_clip(_times(operations.fill_null(value, zero), stretch), -_HUGE, _HUGE) for value in values]
        size = self._size(steps, "multiply", "add")
        length = _clip(Expression("sqrt", "float", size) if self._squared else size, float(max(radius, 1)), math.inf)
        shrink = Expression("divide", "float", constant(float(radius), "float"), length)
        proposed = [_clip(Expression("to_int", "int", _times(step, shrink)), -radius, radius) for step in steps]

        size = self._size(proposed, "small_multiply", "small_add")
        factor = zero
        for largest, repair in self._repairs:
            fits = operations.compare("less_or_equal", size, constant(largest, "int"))
            factor = operations.choose(fits, constant(repair, "float"), factor)
        return [Expression("to_int", "int", _times(Expression("to_float", "float", cell), factor)) for cell in proposed]

    def _size(self, cells: Sequence[Expression], multiply: str, add: str) -> Expression:
        kind = cells[0].kind
        terms = [
            Expression(multiply, kind, cell, cell) if self._squared else Expression("magnitude", kind, cell)
            for cell in cells
        ]
        return operations.fold(partial(Expression, add, kind), terms)


def _times(first: Expression, second: Expression) -> Expression:
    """A product that cannot be NaN."""
    return Expression("multiply", "float", first, second)


def _clip(value: Expression, low: float, high: float) -> Expression:
    return Expression("clip", value.kind, value, settings=(low, high))
