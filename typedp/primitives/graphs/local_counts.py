"""Subgraph counts under edge privacy, each with bounds on how far nearby graphs can move it."""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb

import numpy as np

from typedp.primitives.graphs.kernels.adjacency import Integers
from typedp.primitives.graphs.raw_graph import RawGraph


@dataclass(frozen=True, repr=False)
class LocalCount:
    """One edge moves `value` by at most `bound_at(0)`, and a neighbour's `bound_at(t)` is at most `bound_at(t + 1)`.

    All of it is as private as the graph, except `ceiling`.
    """

    value: int
    bound_at: Callable[[int], int]
    reach: Callable[[int], int]  # bound_at(0) + ... + bound_at(u - 1)
    ceiling: int  # far above the count and its local sensitivity in any graph that can be loaded


def local_triangles(raw: RawGraph) -> LocalCount:
    """I(t) = LS + t, where LS is the most common neighbours of any pair, adjacent or not.

    Why: the edge uv is in one triangle for each common neighbour of u and v, and a new node has none. One edge gives
    any pair at most one more common neighbour, so it moves LS by at most 1.
    """
    most = raw.common_neighbours
    return LocalCount(raw.triangles, lambda t: most + t, lambda u: most * u + comb(u, 2), 1 << 128)


def local_stars(raw: RawGraph, k: int) -> LocalCount:
    """I(t) = C(d1 + t, k − 1) + C(d2 + t, k − 1), where d1 and d2 are the two largest degrees.

    Why: the count is Σ C(d, k), and raising a degree from d adds C(d, k − 1). An edge raises two degrees, which are at
    most d1 and d2, and it moves each of d1 and d2 by at most 1.
    """
    raw = raw.undirected
    top = np.partition(np.append(raw.degrees, (0, 0)), -2)[-2:].tolist()
    return LocalCount(
        count_stars(raw.histogram, k),
        lambda t: sum(comb(degree + t, k - 1) for degree in top),
        lambda u: sum(comb(degree + u, k) - comb(degree, k) for degree in top),
        1 << 64 * k,
    )


def count_stars(histogram: Integers, k: int) -> int:
    return sum(int(histogram[degree]) * comb(degree, k) for degree in np.flatnonzero(histogram).tolist())
