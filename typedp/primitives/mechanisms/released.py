"""From noisy cells to plain values. The result is a function of the noisy cells alone, never of how they were held."""

from typing import Any

import numpy as np

from typedp.algebra.amounts import to_float
from typedp.core.cells import Cells, as_array
from typedp.core.sensitive import Sensitive

_INT64 = np.iinfo(np.int64)


def released(value: Sensitive[Any, Any, Any], noise: Cells) -> Any:
    """`value + noise`, in the shape of `value`. A vector saturates at the ends of int64 or float64."""
    noisy, grid = value._cells + noise, value._grid  # int64 cells and noise are each under 2**62
    if isinstance(noisy, int):
        return noisy if grid is None else to_float(noisy, grid)
    noisy = as_array(noisy)
    if grid is not None:
        if noisy.dtype == object or max(grid.as_integer_ratio()) > 2**900:
            noisy = np.array([to_float(cell, grid) for cell in noisy.tolist()], dtype=np.float64)
        else:
            noisy = noisy * float(grid.numerator) / float(grid.denominator)
    if value._keys is not None:
        return dict(zip(value._keys, noisy.tolist(), strict=True))
    return np.clip(noisy, _INT64.min, _INT64.max).astype(np.int64) if noisy.dtype == object else noisy
