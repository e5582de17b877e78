"""What each node sees of a number at each of its neighbours, and the components."""

from importlib import import_module

import numpy as np

from typedp.primitives.graphs.edge_set import EdgeSet
from typedp.primitives.graphs.kernels.adjacency import Integers, count_degrees, offsets_of, pack, sparse_rows


def neighbour_sums(edges: EdgeSet, values: Integers) -> Integers:
    sums = np.zeros(len(edges.ids), np.int64)
    np.add.at(sums, edges.low, values.take(edges.high))
    np.add.at(sums, edges.high, values.take(edges.low))
    return sums


def h_indices(edges: EdgeSet, values: Integers) -> Integers:
    """For each node, the largest h such that h neighbours have a value of h or more. Values are in [0, 2**31)."""
    top, size = 2**31 - 1, len(edges.ids)
    keys = np.append(pack(edges.low, top - values.take(edges.high)), pack(edges.high, top - values.take(edges.low)))
    keys.sort()
    nodes = keys >> 32
    places = np.arange(len(keys)) - offsets_of(count_degrees(edges.low, edges.high, size)).take(nodes)
    return np.bincount(nodes[top - (keys & top) > places], minlength=size)


def earlier_neighbours(edges: EdgeSet, places: Integers) -> tuple[Integers, Integers]:
    """The later and the earlier end of each edge, as places in an order. A node at -1 is left out with its edges."""
    first, second = places.take(edges.low), places.take(edges.high)
    earlier = np.minimum(first, second)
    return np.maximum(first, second)[earlier >= 0], earlier[earlier >= 0]


def count_components(edges: EdgeSet) -> int:
    """A node without an edge is one."""
    if not (size := len(edges.ids)):
        return 0
    matrix = sparse_rows(np.ones(len(edges.low)), edges.high, offsets_of(np.bincount(edges.low, minlength=size)), size)
    return int(import_module("scipy.sparse.csgraph").connected_components(matrix, directed=False, return_labels=False))
