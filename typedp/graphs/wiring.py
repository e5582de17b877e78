"""Random edges for given degrees, triangles, assortativity and groups. All of it is post-processing.

Nodes are numbered by rising degree. Edges are two rows, with the lower end in the first.
"""

import importlib
import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.graphs.degree_fit import Floats

Integers: TypeAlias = NDArray[np.int64]

DENSITY_STEPS = 4
PAIRING_ROUNDS = 5
SWAP_ROUNDS = 24
JOINING_ROUNDS = 8
ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Wiring:
    """Nodes of one group and a similar degree form dense blocks, and what is left of each degree is wired at random.

    That is the BTER model of Seshadhri, Kolda and Pinar (2012). Swaps of the random edges, which keep all degrees, then
    set the assortativity and join the components.
    """

    degrees: Integers
    groups: Integers
    within: float
    """The share of edges that should stay within a group."""
    assortativity: float | None
    """None only takes out the assortativity above 0 that the blocks bring."""
    components: int
    random: np.random.Generator

    def with_triangles(self, goal: float) -> Integers:
        """Searches the cube of the blocks' density, in which the triangles are about linear."""
        low, high, cube = (0.0, 0.0), (1.0, 0.0), 0.0
        best, error = np.empty((2, 0), np.int64), math.inf
        for step in range(2 + DENSITY_STEPS):
            edges = self._draw(cube ** (1 / 3))
            excess = triangles_in(edges) - goal
            if abs(excess) < abs(error):
                best, error = edges, excess
            if abs(error) <= goal / 100 or (cube == 0 and excess >= 0) or (cube == 1 and excess <= 0):
                break
            low, high = ((cube, excess), high) if excess < 0 else (low, (cube, excess))
            cube = low[0] + (high[0] - low[0]) * low[1] / (low[1] - high[1]) if step else 1.0
        return best

    def _draw(self, density: float) -> Integers:
        """Hubs come first, since the blocks could leave them too few neighbours."""
        of_hubs = self._with_hubs(np.empty(0, np.int64))
        lacking = self._lacking(of_hubs)
        members = np.split(np.lexsort([lacking, self.groups]), np.bincount(self.groups).cumsum()[:-1])
        fixed = _keys(np.hstack([nodes[self._blocks(lacking[nodes], density)] for nodes in members]))
        keys = self._paired(self._with_hubs(np.append(fixed, of_hubs)))
        loose = self._swapped(fixed, np.setdiff1d(keys, fixed, assume_unique=True))
        return self._joined(np.hstack([_ends(fixed), _ends(self.random.permutation(loose))]))

    def _blocks(self, degrees: Integers, density: float) -> Integers:
        """Edges within runs of d + 1 nodes, where d is the least degree in the run."""
        pairs = [np.empty((2, 0), np.int64)]
        start = int(np.searchsorted(degrees, 2))
        while density and start < len(degrees):
            size = min(int(degrees[start]) + 1, len(degrees) - start)
            runs = max(1, (int(np.searchsorted(degrees, degrees[start], side="right")) - start) // size)
            within = np.stack(np.triu_indices(size, 1))
            run, pair = np.nonzero(self.random.random((runs, within.shape[1])) < density)
            pairs.append(start + run * size + within[:, pair])
            start += runs * size
        return np.concatenate(pairs, axis=1)

    def _paired(self, keys: Integers) -> Integers:
        """With random edges for what each node lacks. Loops and repeats are dropped, and their ends paired again."""
        local, _ = self._locality(keys)
        for _ in range(PAIRING_ROUNDS):
            free = self.random.permutation(np.arange(len(self.degrees)).repeat(self._lacking(keys)))
            pools = np.where(self.random.random(len(free)) < local, self.groups[free], -1)
            free = free[pools.astype(np.int16).argsort(kind="stable")][: len(free) // 2 * 2]
            keys = _keys(np.hstack([_ends(keys), free.reshape(-1, 2).T]))
        return keys

    def _lacking(self, keys: Integers) -> Integers:
        lacking: Integers = self.degrees - np.bincount(_ends(keys).ravel(), minlength=len(self.degrees))
        return np.maximum(lacking, 0)

    def _locality(self, keys: Integers) -> tuple[float, Floats]:
        """How many of the lacking ends must look in their own group, and each group's part of them. Both are shares."""
        lacking = self._lacking(keys)
        ends, inside = max(1, int(lacking.sum())), 2 * int(np.equal(*self.groups[_ends(keys)]).sum())
        shares = np.bincount(self.groups, lacking) / ends
        wanted, by_chance = (self.within * (2 * len(keys) + ends) - inside) / ends, float(shares @ shares)
        return min(1.0, max(0.0, (wanted - by_chance) / max(1e-9, 1 - by_chance))), shares

    def _with_hubs(self, keys: Integers) -> Integers:
        """Random pairs would repeat many edges of a hub, so each draws distinct neighbours."""
        found, lacking, (local, shares) = [_ends(keys)], self._lacking(keys), self._locality(keys)
        for hub in np.flatnonzero(lacking**2 > lacking.sum())[::-1].tolist():
            count, lacking[hub] = int(lacking[hub]), 0
            others, group = np.flatnonzero(lacking), self.groups[hub]
            if 0 < count < len(others):
                weights = lacking[others] * (1.001 - local + local * (self.groups[others] == group) / shares[group])
                others = others[np.argpartition(self.random.exponential(size=len(others)) / weights, count)]
            lacking[others := others[:count]] -= 1
            found.append(np.stack([others, np.full(len(others), hub)]))
        return _keys(np.hstack(found))

    def _swapped(self, fixed: Integers, loose: Integers) -> Integers:
        """Two loose edges trade ends where that brings the assortativity closer, and keeps as many within groups."""
        edges = _ends(np.append(fixed, loose))
        scores = _standardised(edges, len(self.degrees))
        gap = (self.assortativity or 0) * edges.shape[1] - scores[edges].prod(axis=0).sum()
        gap = min(gap, 0) if self.assortativity is None else gap
        for _ in range(SWAP_ROUNDS):
            if abs(gap) <= edges.shape[1] / 500:
                break
            known, loose = np.sort(np.append(fixed, loose)), self.random.permutation(loose)
            first, second = self.groups[_ends(loose)]
            loose = loose[np.where(first == second, first, -1).astype(np.int16).argsort(kind="stable")]
            pairs = loose[: len(loose) // 2 * 2].reshape(-1, 2)  # a view, through which the swaps are made
            old = _ends(pairs)
            new = old.transpose(2, 1, 0).copy() if gap > 0 else np.stack([old[0], old[1, :, ::-1]])
            gains = np.sign(gap) * (scores[new].prod(axis=0) - scores[old].prod(axis=0)).sum(axis=1)
            inside = [np.equal(*self.groups[ends]).sum(axis=1) for ends in (old, new)]
            is_good = (gains > 0) & (gains < abs(gap)) & (new[0] != new[1]).all(axis=1) & (inside[0] == inside[1])
            chosen = self.random.permutation(np.flatnonzero(is_good))
            keys = new[:, chosen].min(axis=0) << 32 | new[:, chosen].max(axis=0)
            distinct, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
            is_new = (counts == 1) & (known.take(known.searchsorted(distinct), mode="clip") != distinct)
            is_kept = is_new[places].reshape(-1, 2).all(axis=1)
            is_kept &= (gains[chosen] * is_kept).cumsum() <= abs(gap)
            pairs[chosen[is_kept]] = keys[is_kept]
            gap -= np.sign(gap) * gains[chosen[is_kept]].sum()
        return loose

    def _joined(self, edges: Integers) -> Integers:
        """An edge of each further component trades ends with one that the largest can spare, a loose one if it can."""
        for _ in range(JOINING_ROUNDS):
            parts = component_of_each(edges)
            _, firsts, sizes = np.unique(parts[::-1], return_index=True, return_counts=True)
            if len(sizes) <= self.components:
                break
            largest, *others = len(parts) - 1 - firsts[np.argsort(-sizes)][: len(sizes) - self.components + 1]
            is_spare = parts == parts[largest]
            places = _matrix(edges, np.arange(1.0, len(parts) + 1))
            is_spare[_graphs().minimum_spanning_tree(places).data.astype(np.int64) - 1] = False
            spare = np.flatnonzero(is_spare)[::-1][: len(others)]
            joined = np.array(others[: len(spare)], np.int64)
            edges[1, spare], edges[0, joined] = edges[0, joined], edges[1, spare]
            edges.sort(axis=0)
        return edges


def _keys(pairs: Integers) -> Integers:
    """One number for each edge: sorted, without loops and repeats."""
    keys = np.sort((pairs.min(axis=0) << 32 | pairs.max(axis=0))[pairs[0] != pairs[1]])
    return keys[np.diff(keys, prepend=0) > 0]


def _ends(keys: Integers) -> Integers:
    return np.stack([keys >> 32, keys & 0xFFFFFFFF])


def _standardised(edges: Integers, size: int) -> Floats:
    """Each node's degree, in standard deviations from the mean over the ends of edges."""
    degrees = np.bincount(edges.ravel(), minlength=size).astype(np.float64)
    ends = degrees[edges.ravel()]
    return (degrees - ends.mean()) / ends.std() if len(ends) and ends.std() else np.zeros(size)


def _matrix(edges: Integers, cells: NDArray[Any]) -> Any:
    size = int(edges.max(initial=0)) + 1
    return importlib.import_module("scipy.sparse").csr_array((cells, tuple(edges.astype(np.int32))), (size, size))


def _graphs() -> Any:
    return importlib.import_module("scipy.sparse.csgraph")


def component_of_each(edges: Integers) -> Integers:
    parts = _graphs().connected_components(_matrix(edges, np.ones(edges.shape[1])), directed=False)[1]
    return np.asarray(parts[edges[0]], np.int64)


def assortativity_of(edges: Integers) -> float:
    return float(_standardised(edges, int(edges.max(initial=0)) + 1)[edges].prod(axis=0).sum() / max(1, edges.shape[1]))


def triangles_in(edges: Integers) -> int:
    """Paths of two edges that a third closes. Edges lead toward higher degrees, which keeps such paths few."""
    upward = _matrix(edges, np.ones(edges.shape[1], np.int32))
    parts = (upward[start : start + ROWS_AT_ONCE] for start in range(0, upward.shape[0], ROWS_AT_ONCE))
    return sum(int((part @ upward).multiply(part).data.sum()) for part in parts)
