"""Counting and listing triangles.

Each triangle is found once, at its latest node, as a pair of listed neighbours (a wedge) that is itself an edge.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from typedp.primitives.graphs.kernels import map_in_threads
from typedp.primitives.graphs.kernels.adjacency import Integers, Mask, Oriented, pack

Result = TypeVar("Result")

WEDGES_PER_BLOCK = 1 << 18
SLOTS_PER_EDGE = 8


def count_triangles(graph: Oriented) -> int:
    return sum(_Wedges(graph).map(_Wedges.count_closed))


def map_triangles(graph: Oriented, work: Callable[[Integers], Result]) -> list[Result]:
    """Apply `work`, in threads, to blocks of the triangles. Only what it returns is held.

    A block is a (3, count) array in the numbering of `graph`, whose columns each rise.
    """
    return _Wedges(graph).map(lambda wedges, nodes: work(wedges.list_closed(nodes)))


class _Wedges:
    """Tests wedges against a table in which the edge (earlier, later) marks slot `starts[later] + earlier`.

    The nodes of highest degree, where most wedges end, have slots of their own, so a mark there is proof. The other
    nodes share a region, and a mark there is confirmed by binary search.
    """

    def __init__(self, graph: Oriented) -> None:
        self.graph = graph
        size, shared = len(graph.degrees), SLOTS_PER_EDGE * len(graph.keys) + 1
        core = min(size, math.isqrt(2 * shared))
        self.shared_from = core * (core - 1) // 2
        nodes = np.arange(size)
        self.starts = self.shared_from + nodes * 2_654_435_761 % shared  # Knuth's multiplicative hash
        self.starts[:core] = nodes[:core] * (nodes[:core] - 1) // 2
        self.marks = np.zeros(self.shared_from + shared + size, np.bool_)
        self.marks[self.starts.repeat(np.diff(graph.offsets)) + graph.earlier] = True

    def map(self, work: Callable[["_Wedges", Integers], Result]) -> list[Result]:
        """Apply `work` to blocks of nodes that list equally many neighbours."""
        lengths = np.diff(self.graph.offsets)
        nodes = np.sort(pack(lengths, np.arange(len(lengths)))).astype(np.int32)
        blocks, stop = [], 0
        for length, count in enumerate(np.bincount(lengths).tolist()):
            start, stop = stop, stop + count
            if length >= 2:
                step = max(1, WEDGES_PER_BLOCK // math.comb(length, 2))
                blocks += [nodes[first : min(first + step, stop)] for first in range(start, stop, step)]
        return map_in_threads(lambda block: work(self, block), blocks, worthwhile=len(self.graph.keys) > 50_000)

    def count_closed(self, nodes: Integers) -> int:
        return int(np.count_nonzero(self._closed(self._listed(nodes))))

    def list_closed(self, nodes: Integers) -> Integers:
        listed = self._listed(nodes)
        pair, column = np.nonzero(self._closed(listed))
        later, earlier = np.tril_indices(len(listed), -1)
        return np.stack([listed[earlier[pair], column], listed[later[pair], column], nodes[column]])

    def _listed(self, nodes: Integers) -> Integers:
        """A column for each node, with the neighbours that it lists."""
        offsets = self.graph.offsets
        length = offsets[nodes[0] + 1] - offsets[nodes[0]]
        return self.graph.earlier.take(offsets[nodes] + np.arange(length)[:, None])

    def _closed(self, listed: Integers) -> Mask:
        """For each pair of rows of `listed`, in the order of `tril_indices`, and each column: is it an edge?"""
        length, width = listed.shape
        later = np.arange(length).repeat(np.arange(length))
        earlier = np.arange(len(later)) - (later * (later - 1) >> 1)
        slots = self.starts.take(listed).take(later, axis=0)
        slots += listed.take(earlier, axis=0)
        closed: Mask = self.marks.take(slots)
        doubtful = np.flatnonzero(closed & (slots >= self.shared_from))
        pair, column = np.divmod(doubtful, width)
        wanted = pack(listed[later[pair], column], listed[earlier[pair], column])
        order = wanted.argsort()  # searching in order stays in the cache
        wanted, keys = wanted[order], self.graph.keys
        closed.put(doubtful[order], keys.take(keys.searchsorted(wanted), mode="clip") == wanted)
        return closed
