"""The most triangles that can be packed, in fractions, with at most τ at each node (Kasiviswanathan et al. 2013).

    maximise Σ x(T)  where 0 ≤ x(T) ≤ 1, and Σ x(T) ≤ τ over the triangles T at each node.

Adding a node moves the optimum by at most τ. Why: the old solution stays feasible, and the new solution without the
new node's triangles, which weigh at most τ, is feasible for the old graph.

That holds at the optimum only, so floats just propose solutions. Each primal and dual solution is checked in integers,
and the search ends when they prove each other to be within the tolerance. It has no other way out: giving up, or
settling for less, would depend on the data. A slow solver therefore costs time, and never privacy.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from typedp.primitives.graphs.kernels.adjacency import Integers, Mask, Oriented, pack, sparse_rows
from typedp.primitives.graphs.kernels.primal_dual import Floats, approach_optimum
from typedp.primitives.graphs.kernels.triangles import map_triangles

TOLERANCE = Fraction(1, 20)  # of τ
GRID = Fraction(1, 1024)
# The search starts with about this many times τ of the triangles at each node.
FIRST_SHARE = 4


class Packing:
    """The program of one graph, for any τ."""

    def __init__(self, graph: Oriented) -> None:
        self._graph, self._loads, lock = graph, np.zeros(len(graph.degrees), np.int64), threading.Lock()

        def tally(triangles: Integers) -> None:
            with lock:
                np.add.at(self._loads, triangles.ravel(), 1)

        map_triangles(graph, tally)
        self._count = int(self._loads.sum()) // 3
        self._values: dict[int, Fraction] = {}

    def value(self, limit: int) -> Fraction:
        """A multiple of GRID that is at most the optimum, and at most TOLERANCE · τ below it."""
        if limit not in self._values:
            # Removing the excess at every node is always feasible, and often close enough.
            low, high = Fraction(max(0, self._count - self._excess(limit))), self.at_most(limit)
            bounds = _solve(self._graph, self._loads, limit)
            while high - low > TOLERANCE * limit:
                new_low, new_high = next(bounds)
                low, high = max(low, new_low // GRID * GRID), min(high, new_high)
            self._values[limit] = low
        return self._values[limit]

    def at_most(self, limit: int) -> Fraction:
        """A quick upper bound on the optimum: a third of Σ min(τ, triangles at v)."""
        return Fraction(3 * self._count - self._excess(limit), 3)

    def _excess(self, limit: int) -> int:
        return int(np.maximum(self._loads - min(limit, self._count), 0).sum())


@dataclass(frozen=True, eq=False, repr=False)
class _Program:
    """The program on the nodes with more than τ triangles. Triangles that share those nodes are one variable."""

    limit: int
    size: int
    corners: Integers  # (3, variables): heavy nodes, counted from 1, and 0 for a light node
    capacity: Integers
    unconstrained: int  # the triangles with no heavy node
    unit: int  # the finest unit in which no sum of the certificates overflows

    @classmethod
    def of(cls, graph: Oriented, loads: Integers, limit: int) -> Self:
        """Only the triangles of three heavy nodes are held. The others are counted at their heavy edge or node.

        Why the optimum is the same: a light node's constraint always holds, and triangles with the same heavy nodes
        enter the same constraints, so only their total weight matters. It is at most their number, and at most τ.
        """
        is_heavy, count, lock = loads > limit, int(loads.sum()) // 3, threading.Lock()
        numbers = np.where(is_heavy, is_heavy.cumsum(), 0).astype(np.int32)
        at_node, at_edge = np.zeros(len(loads), np.int64), np.zeros(len(graph.keys), np.int64)

        def sort_out(triangles: Integers) -> Integers:
            heavy = is_heavy.take(triangles)
            corners = heavy.sum(axis=0, dtype=np.int8)
            nodes, pairs = (triangles[:, corners == size].T[heavy[:, corners == size].T] for size in (1, 2))
            edges = graph.keys.searchsorted(pack(pairs[1::2], pairs[0::2]))
            with lock:
                np.add.at(at_node, nodes, 1)
                np.add.at(at_edge, edges, 1)
            return numbers.take(triangles[:, corners == 3])

        blocks = map_triangles(graph, sort_out)
        whole, nodes, edges = sum(block.shape[1] for block in blocks), np.flatnonzero(at_node), np.flatnonzero(at_edge)
        merged = np.zeros((3, len(nodes) + len(edges)), np.int32)
        merged[1, len(nodes) :] = numbers[graph.earlier[edges]]
        merged[2] = numbers[np.append(nodes, graph.keys[edges] >> 32)]
        repeats = np.append(at_node[nodes], at_edge[edges])
        return cls(
            limit,
            size=int(is_heavy.sum()),
            corners=np.ascontiguousarray(np.concatenate([*blocks, merged], axis=1)),
            capacity=np.concatenate([np.ones(whole, np.int64), np.minimum(repeats, limit)]),
            unconstrained=count - whole - int(repeats.sum()),
            unit=1 << min(48, 62 - count.bit_length()),
        )

    def restricted(self, variables: Mask) -> Self:
        return replace(self, corners=self.corners.compress(variables, axis=1), capacity=self.capacity[variables])

    @cached_property
    def matrix(self) -> Any:
        """A row for each variable, and a column for each heavy node."""
        members = self.corners.T[self.corners.T > 0] - 1
        offsets = np.append(0, np.count_nonzero(self.corners, axis=0).cumsum())
        return sparse_rows(np.ones(len(members)), members, offsets, self.size)

    def lower_bound(self, weights: Floats) -> Fraction:
        """The value of `weights`, scaled down at each node that they overload."""
        weights = np.clip(np.nan_to_num(weights), 0, self.capacity)
        shrink = np.append(1, self.limit / np.maximum(self.matrix.T @ weights, self.limit))
        scale = shrink.take(self.corners).min(axis=0) * (self.unit * (1 - 2.0**-40))
        units = np.minimum((weights * scale).astype(np.int64), self.capacity * self.unit)
        loads = np.zeros(self.size + 1, np.int64)
        for corner in self.corners:
            np.add.at(loads, corner, units)
        overload = int(np.maximum(loads[1:] - self.limit * self.unit, 0).sum())  # what rounding left, if anything
        return self.unconstrained + Fraction(int(units.sum()) - overload, self.unit)

    def upper_bound(self, prices: Floats) -> Fraction:
        """Weak duality: for any prices y ≥ 0, the optimum is at most τ Σ y(v) + Σ max(0, 1 − y(T))."""
        total = self.limit * sum(self._units(prices).tolist()) + int(self.profits(prices) @ self.capacity)
        return self.unconstrained + Fraction(total, self.unit)

    def profits(self, prices: Floats) -> Integers:
        """max(0, 1 − y(T)) for each variable, in units."""
        profits: Integers = np.maximum(self.unit - self._units(prices).take(self.corners).sum(axis=0), 0)
        return profits

    def _units(self, prices: Floats) -> Integers:
        return np.append(0, (np.clip(np.nan_to_num(prices), 0, 1) * self.unit).astype(np.int64))


def _solve(graph: Oriented, loads: Integers, limit: int) -> Iterator[tuple[Fraction, Fraction]]:
    """Ever closer proven bounds on the optimum.

    Most triangles of a dense graph get no weight, so the search runs on a sample of the variables. Whenever the others
    account for most of the gap, the more profitable half of them joins. The sample only grows, so that comes to an end.
    """
    program = _Program.of(graph, loads, limit)
    least_load = np.append(0, loads[loads > limit]).take(program.corners).min(axis=0)
    spread_evenly = np.arange(len(least_load)) * 0.6180339887498949 % 1
    active = spread_evenly * least_load < FIRST_SHARE * limit
    weights, prices = np.zeros(len(active)), np.zeros(program.size)
    while True:
        part = program.restricted(active)
        next_review: Fraction | None = None
        solutions = approach_optimum(part.matrix, part.capacity, limit, weights[active], prices)
        for proposed, prices in solutions:
            low, part_high = part.lower_bound(proposed), part.upper_bound(prices)
            if next_review is not None and part_high - low > next_review:
                continue
            high = part_high if active.all() else program.upper_bound(prices)
            yield low, high
            next_review = max((part_high - low) / 2, TOLERANCE * limit / 2)
            if high - part_high > 2 * (part_high - low):
                break
        weights[active] = proposed
        profits = np.where(active, 0, program.profits(prices))
        active |= profits >= np.median(profits[profits > 0])
