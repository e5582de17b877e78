"""Exact arithmetic on integers that sit on a rational grid. Nothing here rounds or overflows."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.algebra.amounts import exact

Cells: TypeAlias = int | NDArray[Any]
"""One Python int, or an array of int64 or of Python ints. Which of the two dtypes is as private as the data."""

_SAFE = 2**62


class Gridded(NamedTuple):
    """The value `cells * grid`. A grid of None marks an integer type."""

    cells: Cells
    grid: Fraction | None
    keys: tuple[Hashable, ...] | None = None


def as_array(cells: Sequence[int] | NDArray[Any]) -> NDArray[Any]:
    """A fresh array: int64 where every cell is far from overflow, else Python ints."""
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        if cells.size and cells.dtype.kind not in "iub":
            raise TypeError(f"Cells must be integers, not {cells.dtype}")
        return cells.astype(np.int64 if _largest(cells) < _SAFE else object)
    whole = [int(cell) for cell in cells]
    return np.array(whole, dtype=np.int64 if max(map(abs, whole), default=0) < _SAFE else object)


def _largest(cells: Cells) -> int:
    if isinstance(cells, int):
        return abs(cells)
    return max(int(cells.max()), -int(cells.min())) if cells.size else 0


def _widened(cells: Cells) -> Cells:
    return cells if isinstance(cells, int) else cells.astype(object)


def _product(left: Cells, right: Cells) -> Cells:
    if isinstance(right, int) and right == 1:
        return left
    fits = max(_largest(left), 1) * max(_largest(right), 1) < _SAFE
    return left * right if fits else _widened(left) * _widened(right)


def common_grid(grids: Sequence[Fraction | None]) -> Fraction | None:
    """The coarsest grid that holds all the others."""
    if all(grid is None for grid in grids):
        return None
    steps = {grid or Fraction(1) for grid in grids}
    return Fraction(math.gcd(*(step.numerator for step in steps)), math.lcm(*(step.denominator for step in steps)))


def on_grid(value: Gridded, grid: Fraction | None) -> Cells:
    return value.cells if value.grid == grid else _product(value.cells, int((value.grid or 1) / (grid or Fraction(1))))


def public(value: Any) -> Gridded:
    """A public number, sequence or mapping, exactly."""
    if not isinstance(value, Mapping | list | tuple | range | np.ndarray):
        if isinstance(value, numbers.Integral):
            return Gridded(int(value), None)
        number = exact(value, "The other operand")
        return Gridded(number.numerator, Fraction(1, number.denominator))
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "iu":
        return Gridded(as_array(value), None)
    if isinstance(value, Mapping):
        return gathered([public(cell) for cell in value.values()], tuple(value))
    return gathered([public(cell) for cell in value], None)


def gathered(scalars: Sequence[Gridded], keys: tuple[Hashable, ...] | None) -> Gridded:
    """Single numbers, as the cells of one vector or mapping."""
    grid = common_grid([scalar.grid for scalar in scalars])
    cells = [on_grid(scalar, grid) for scalar in scalars]
    whole = [cell for cell in cells if isinstance(cell, int)]
    if len(whole) < len(cells):
        raise TypeError("Each cell must be a single number")
    return Gridded(as_array(whole), grid, keys)


def add(left: Gridded, right: Gridded, *, broadcast: bool) -> Gridded:
    right = _aligned(left, right, broadcast)
    grid = common_grid([left.grid, right.grid])
    a, b = on_grid(left, grid), on_grid(right, grid)
    return Gridded(a + b if _largest(a) + _largest(b) < _SAFE else _widened(a) + _widened(b), grid, left.keys)


def multiply(left: Gridded, factor: Gridded) -> Gridded:
    factor = _aligned(left, factor, broadcast=True)
    if left.grid is None and factor.grid is None:
        return Gridded(_product(left.cells, factor.cells), None, left.keys)
    grid = (left.grid or Fraction(1)) * (factor.grid or 1)
    if isinstance(factor.cells, int) and factor.cells:  # a scalar rescales the grid
        return Gridded(left.cells if factor.cells > 0 else -left.cells, grid * abs(factor.cells), left.keys)
    return Gridded(_product(left.cells, factor.cells), grid, left.keys)


def magnitude(value: Gridded) -> Gridded:
    return value._replace(cells=abs(value.cells) if isinstance(value.cells, int) else np.abs(value.cells))


def _aligned(left: Gridded, right: Gridded, broadcast: bool) -> Gridded:
    """`right` in the order of `left`. Lengths and keys are public, so these errors are too."""
    if isinstance(right.cells, int) and (broadcast or isinstance(left.cells, int)):
        return right
    if isinstance(left.cells, int) or isinstance(right.cells, int) or (left.keys is None) != (right.keys is None):
        raise TypeError("Both operands must be single numbers, both vectors, or both mappings")
    if len(left.cells) != len(right.cells):
        raise ValueError(f"The operands have {len(left.cells)} and {len(right.cells)} cells")
    if left.keys is None or right.keys is None or left.keys == right.keys:
        return right
    places = {key: index for index, key in enumerate(right.keys)}
    if places.keys() != set(left.keys):
        raise ValueError("The two mappings have different keys")
    return Gridded(right.cells[[places[key] for key in left.keys]], right.grid, left.keys)
