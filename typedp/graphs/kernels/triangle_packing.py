"""The most triangles that can be packed, in fractions, with at most τ at each node (Kasiviswanathan et al. 2013).

    maximise Σ x(T)  where 0 ≤ x(T) ≤ 1, and Σ x(T) ≤ τ over the triangles T at each node.

Adding a node moves the optimum by at most τ. Why: the old solution stays feasible, and the new solution without the
new node's triangles, which weigh at most τ, is feasible for the old graph.

That holds at the optimum only, so floats just propose solutions. Each primal and dual solution is checked in integers,
and the search ends when they prove each other to be within the tolerance.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.graphs.kernels.adjacency import Integers, pack, sparse_rows

Floats: TypeAlias = NDArray[np.float64]

TOLERANCE = Fraction(1, 20)  # of τ
GRID = Fraction(1, 1024)
STEPS_PER_CHECK = 16


class Packing:
    """The program of one graph, for any τ."""

    def __init__(self, triangles: Integers, node_count: int) -> None:
        self._triangles = triangles
        self._loads = np.zeros(node_count, np.int64)
        for corner in triangles:
            self._loads += np.bincount(corner, minlength=node_count)
        self._values: dict[int, Fraction] = {}

    def value(self, limit: int) -> Fraction:
        """A multiple of GRID that is at most the optimum, and at most TOLERANCE · τ below it."""
        if limit not in self._values:
            # Removing the excess at every node is always feasible, and often close enough.
            low, high = Fraction(max(0, self._triangles.shape[1] - self._excess(limit))), self.at_most(limit)
            bounds = _solve(self._triangles, self._loads, limit)
            while high - low > TOLERANCE * limit:
                new_low, new_high = next(bounds)
                low, high = max(low, new_low // GRID * GRID), min(high, new_high)
            self._values[limit] = low
        return self._values[limit]

    def at_most(self, limit: int) -> Fraction:
        """A quick upper bound on the optimum: a third of Σ min(τ, triangles at v)."""
        return Fraction(self._triangles.size - self._excess(limit), 3)

    def _excess(self, limit: int) -> int:
        return int(np.maximum(self._loads - min(limit, self._triangles.shape[1]), 0).sum())


class _Program:
    """The program on the nodes with more than τ triangles. Triangles that share those nodes are one variable."""

    def __init__(self, triangles: Integers, loads: Integers, limit: int) -> None:
        is_heavy = loads > limit
        self.limit, self.size = limit, int(is_heavy.sum())
        corners = np.where(is_heavy, is_heavy.cumsum(), 0).astype(np.int32).take(triangles)  # 0 for a light node
        heavy_corners = np.count_nonzero(corners, axis=0)
        self.unconstrained = int(np.count_nonzero(heavy_corners == 0))
        whole, partial = corners[:, heavy_corners == 3], corners[:, (heavy_corners == 1) | (heavy_corners == 2)]
        last = partial.max(axis=0)
        pairs, repeats = np.unique(pack(partial.sum(axis=0) - last, last), return_counts=True)
        merged = np.stack([np.zeros_like(pairs), pairs >> 32, pairs & 0xFFFFFFFF]).astype(np.int32)
        self.corners = np.concatenate([whole, merged], axis=1)
        self.capacity = np.concatenate([np.ones(whole.shape[1], np.int64), np.minimum(repeats, limit + 1)])
        members = self.corners.T[self.corners.T > 0] - 1
        self.widths = np.count_nonzero(self.corners, axis=0)
        self.matrix = sparse_rows(np.ones(len(members)), members, np.append(0, self.widths.cumsum()), self.size)
        # The finest unit in which no sum of the certificates overflows.
        self.unit = 1 << min(48, 62 - triangles.shape[1].bit_length())

    def lower_bound(self, weights: Floats) -> Fraction:
        """The value of `weights`, scaled down at each node that they overload."""
        weights = np.clip(np.nan_to_num(weights), 0, self.capacity)
        shrink = np.append(1, self.limit / np.maximum(weights @ self.matrix, self.limit))
        scale = shrink.take(self.corners).min(axis=0) * (self.unit * (1 - 2.0**-40))
        units = np.minimum((weights * scale).astype(np.int64), self.capacity * self.unit)
        loads = np.zeros(self.size + 1, np.int64)
        for corner in self.corners:
            np.add.at(loads, corner, units)
        overload = int(np.maximum(loads[1:] - self.limit * self.unit, 0).sum())  # what rounding left, if anything
        return self.unconstrained + Fraction(int(units.sum()) - overload, self.unit)

    def upper_bound(self, prices: Floats) -> Fraction:
        """Weak duality: for any prices y ≥ 0, the optimum is at most τ Σ y(v) + Σ max(0, 1 − y(T))."""
        units = np.append(0, (np.clip(np.nan_to_num(prices), 0, 1) * self.unit).astype(np.int64))
        uncovered = np.maximum(self.unit - units.take(self.corners).sum(axis=0), 0)
        total = self.limit * sum(units.tolist()) + int(uncovered @ self.capacity)
        return self.unconstrained + Fraction(total, self.unit)


def _solve(triangles: Integers, loads: Integers, limit: int) -> Iterator[tuple[Fraction, Fraction]]:
    """Proven bounds from the primal-dual hybrid gradient method, with restarted Halpern steps (Lu and Yang 2024).

    It converges on every feasible, bounded program, divides by nothing that can be 0, and has no way to fail.
    """
    program = _Program(triangles, loads, limit)
    matrix, transposed, capacity = program.matrix, program.matrix.T, program.capacity.astype(np.float64)
    # These step sizes keep the norm of the scaled matrix under 1 (Pock and Chambolle 2011).
    weight_steps, price_steps = capacity / program.widths, 0.99 / (transposed @ capacity)
    weights, prices, balance = np.zeros(len(capacity)), np.zeros(program.size), 1.0
    steps_taken = 0
    while True:
        first_weights, first_prices = weights, prices
        steps = weight_steps * balance
        first_residual = math.inf
        for step in range(max(STEPS_PER_CHECK, steps_taken // 2 // STEPS_PER_CHECK * STEPS_PER_CHECK)):
            new_weights = matrix @ prices
            np.subtract(1, new_weights, out=new_weights)
            new_weights *= steps
            new_weights += weights
            np.minimum(np.maximum(new_weights, 0, out=new_weights), capacity, out=new_weights)
            reflected = 2 * new_weights
            reflected -= weights
            new_prices = np.maximum(prices + price_steps / balance * (transposed @ reflected - limit), 0)
            steps_taken += 1
            if step == 0 or steps_taken % STEPS_PER_CHECK == 0:
                residual = math.hypot(
                    _norm(new_weights - weights, steps), _norm(new_prices - prices, price_steps / balance)
                )
                if step == 0:
                    first_residual = residual
                else:
                    yield program.lower_bound(new_weights), program.upper_bound(new_prices)
                    if residual <= first_residual / 5:
                        break
            weights, prices = (
                _toward(reflected, first_weights, step),
                _toward(2 * new_prices - prices, first_prices, step),
            )
        weights, prices = new_weights, new_prices
        weights_moved, prices_moved = (
            _norm(weights - first_weights, weight_steps),
            _norm(prices - first_prices, price_steps),
        )
        if min(weights_moved, prices_moved) > 1e-9:
            balance = min(max(math.sqrt(balance * weights_moved / prices_moved), 1e-4), 1e4)


def _toward(point: Any, anchor: Floats, step: int) -> Any:
    """Halpern's step, in place: move 1 / (step + 2) of the way to the anchor."""
    point *= step + 1
    point += anchor
    point *= 1 / (step + 2)
    return point


def _norm(change: Floats, steps: Floats) -> float:
    return math.sqrt((change * change / steps).sum())
