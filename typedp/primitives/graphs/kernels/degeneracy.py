"""The largest k for which the graph has a k-core."""

import numpy as np

from typedp.primitives.graphs.kernels.adjacency import Integers, Oriented, offsets_of

# With fewer edges to remove, a Python loop beats NumPy's overhead. A long path peels two nodes at a time.
BULK_EDGES = 256


def find_degeneracy(graph: Oriented) -> int:
    """Peel the nodes of degree at most k until none is left, raise k, and repeat."""
    offsets, neighbours = graph.neighbours_of_first(len(graph.degrees))
    degrees = graph.degrees.copy()
    remaining = np.arange(len(degrees))
    level = 0
    while len(remaining := remaining[degrees[remaining] > level]):
        level = int(degrees[remaining].min())
        leaving = remaining[degrees[remaining] == level]
        while len(leaving):
            peel = _peel_in_bulk if graph.degrees[leaving].sum() >= BULK_EDGES else _peel_one_by_one
            leaving = peel(leaving, level, degrees, offsets, neighbours)
    return level


def _peel_in_bulk(
    leaving: Integers, level: int, degrees: Integers, offsets: Integers, neighbours: Integers
) -> Integers:
    """Remove `leaving`, and return the nodes whose degree thereby falls to `level`."""
    lengths = offsets[leaving + 1] - offsets[leaving]
    packed = offsets_of(lengths)
    touched = neighbours[np.arange(packed[-1]) + (offsets[leaving] - packed[:-1]).repeat(lengths)]
    nodes, losses = np.unique(touched[degrees[touched] > level], return_counts=True)
    degrees[nodes] -= losses
    return np.extract(degrees[nodes] <= level, nodes)


def _peel_one_by_one(
    leaving: Integers, level: int, degrees: Integers, offsets: Integers, neighbours: Integers
) -> Integers:
    """The same, but keep going for as long as few nodes are waiting."""
    waiting, degree, offset, neighbour = leaving.tolist(), degrees.data, offsets.data, neighbours.data
    while 0 < len(waiting) < BULK_EDGES:
        node = waiting.pop()
        for other in neighbour[offset[node] : offset[node + 1]]:
            degree[other] -= 1
            if degree[other] == level:
                waiting.append(other)
    return np.array(waiting, np.int64)
