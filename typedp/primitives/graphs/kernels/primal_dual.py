"""A first-order method for packing programs: maximise Σ x where 0 ≤ x ≤ capacity and x @ matrix ≤ limit.

It is the primal-dual hybrid gradient method with restarted, reflected Halpern steps (Lu and Yang 2024). It converges on
every such program, divides by nothing that can be 0, and so has no failure that could show.
"""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.primitives.graphs.kernels.adjacency import Integers

Floats: TypeAlias = NDArray[np.float64]

STEPS_PER_CHECK = 16


def approach_optimum(
    matrix: Any, capacity: Integers, limit: int, weights: Floats, prices: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Primal weights and dual prices without end, from the given start. `matrix` is sparse, of 0 and 1."""
    transposed, most = matrix.T, capacity.astype(np.float64)
    # These step sizes keep the norm of the scaled matrix under 1 (Pock and Chambolle 2011).
    weight_scale, price_scale = most / np.diff(matrix.indptr), 0.99 / np.maximum(transposed @ most, 1)
    balance, checks = 1.0, 0
    while True:
        first_weights, first_prices, first_residual = weights, prices, math.inf
        weight_steps, price_steps = weight_scale * balance, price_scale / balance
        for step in range(STEPS_PER_CHECK * max(1, checks // 2)):
            new_weights = matrix @ prices
            np.subtract(1, new_weights, out=new_weights)
            new_weights *= weight_steps
            new_weights += weights
            np.minimum(np.maximum(new_weights, 0, out=new_weights), most, out=new_weights)
            reflected = 2 * new_weights
            reflected -= weights
            new_prices = np.maximum(prices + price_steps * (transposed @ reflected - limit), 0)
            if step == 0 or (step + 1) % STEPS_PER_CHECK == 0:
                moves = _norm(new_weights - weights, weight_steps), _norm(new_prices - prices, price_steps)
                if step == 0:
                    first_residual = math.hypot(*moves)
                else:
                    checks += 1
                    yield new_weights, new_prices
                    if math.hypot(*moves) <= first_residual / 5:
                        break
            weights = _toward(reflected, first_weights, step)
            prices = _toward(2 * new_prices - prices, first_prices, step)
        weights, prices = new_weights, new_prices
        moves = _norm(weights - first_weights, weight_scale), _norm(prices - first_prices, price_scale)
        if min(moves) > 1e-9:
            balance = min(max(math.sqrt(balance * moves[0] / moves[1]), 1e-4), 1e4)


def _toward(point: Any, anchor: Floats, step: int) -> Any:
    """Halpern's step, in place: move 1 / (step + 2) of the way to the anchor."""
    point *= step + 1
    point += anchor
    point *= 1 / (step + 2)
    return point


def _norm(change: Floats, steps: Floats) -> float:
    return math.sqrt((change * change / steps).sum())
