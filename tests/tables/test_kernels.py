import numpy as np
import pytest

from typedp.primitives.tables.engines.kernels import BLOCK, clipped_sum
from typedp.primitives.tables.grids import GRID_BITS


@pytest.mark.parametrize("low", [-1.0, 0.999])
def test_whole_blocks_and_the_rest_add_up_exactly(low):
    values, factor = np.random.default_rng(0).uniform(-2, 2, 2 * BLOCK + 5), 2.0**GRID_BITS
    values[:2] = np.inf, -np.inf
    expected = sum(int(min(max(value, low), 1.0) * factor) for value in values.tolist())
    assert clipped_sum([values], low, 1.0, factor, threads=2) == expected
