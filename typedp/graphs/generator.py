"""A random graph with given degrees and about a given number of triangles. All of it is post-processing."""

import importlib
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp import whole
from typedp.graphs.degree_fit import DegreeDistribution, Floats
from typedp.noise import uniform

Integers: TypeAlias = NDArray[np.int64]

MAX_EDGES = 10_000_000  # networkx needs about 2 GB for this many
DENSITY_STEPS = 7
PAIRING_ROUNDS = 5
ROWS_AT_ONCE = 2048


def generate(degrees: DegreeDistribution, triangles: float = 0, *, max_edges: int = MAX_EDGES) -> Any:
    """A random `networkx.Graph` from released statistics. It costs nothing, so draw as many as you like.

    Nodes of similar degree form dense blocks, and what is left of each degree is wired at random (the BTER model of
    Seshadhri, Kolda and Pinar 2012). The blocks' density is searched to come near `triangles`. Nodes are numbered
    from 0 and stand for no real person. A graph of more than `max_edges` edges is scaled down to that size.
    """
    counts = np.asarray(degrees.counts, np.float64)
    if counts.ndim != 1 or not np.isfinite(counts).all() or (counts < 0).any() or not math.isfinite(triangles):
        raise ValueError("The counts must be a list of finite numbers of at least 0, and triangles must be finite")
    scale = min(
        1.0, 2 * whole(max_edges, "max_edges", most=MAX_EDGES) / max(1.0, float(counts @ np.arange(len(counts))))
    )
    wanted, goal = _degree_sequence(counts * scale), triangles * scale
    random = np.random.default_rng(uniform(2**128))
    best = _draw(wanted, 0.0, random)
    error, low, high = _triangles_in(best) - goal, 0.0, 1.0
    for _ in range(DENSITY_STEPS if error < 0 else 0):
        density = (low + high) / 2
        edges = _draw(wanted, density, random)
        excess = _triangles_in(edges) - goal
        low, high = (density, high) if excess < 0 else (low, density)
        if abs(excess) < abs(error):
            best, error = edges, excess
    nodes, ends = np.unique(best.ravel(), return_inverse=True)
    graph = importlib.import_module("networkx").Graph()
    graph.add_nodes_from(range(len(nodes)))
    graph.add_edges_from(zip(*ends.reshape(2, -1).tolist(), strict=True))
    return graph


def _degree_sequence(counts: Floats) -> Integers:
    """Whole nodes by rising degree. Rounding the running total keeps the hubs, whose cells are each well under 1."""
    at_least = np.rint(counts[:0:-1].cumsum()[::-1]).astype(np.int64)
    sequence = np.arange(1, len(at_least) + 1).repeat(at_least - np.append(at_least[1:], 0)[: len(at_least)])
    return np.minimum(sequence, max(0, len(sequence) - 1))


def _draw(wanted: Integers, density: float, random: np.random.Generator) -> Integers:
    """The lower and the higher end of each edge, as two rows."""
    nodes = np.arange(len(wanted))
    edges = _simple(_blocks(wanted, density, random))
    # Random pairs include loops and repeats, which are dropped. Later rounds pair the ends that this frees.
    for _ in range(PAIRING_ROUNDS):
        missing = wanted - np.bincount(edges.ravel(), minlength=len(nodes))
        ends = random.permutation(nodes.repeat(np.maximum(missing, 0)))
        edges = _simple(np.hstack([edges, ends[: len(ends) // 2 * 2].reshape(2, -1)]))
    return edges


def _simple(pairs: Integers) -> Integers:
    """Sorted, without loops and repeats."""
    keys = np.sort((pairs.min(axis=0) << 32 | pairs.max(axis=0))[pairs[0] != pairs[1]])
    keys = keys[np.diff(keys, prepend=0) > 0]
    return np.stack([keys >> 32, keys & 0xFFFFFFFF])


def _blocks(wanted: Integers, density: float, random: np.random.Generator) -> Integers:
    """Edges within runs of d + 1 nodes, where d is the least degree in the run."""
    pairs = [np.empty((2, 0), np.int64)]
    start = int(np.searchsorted(wanted, 2))
    while density and start < len(wanted):
        size = min(int(wanted[start]) + 1, len(wanted) - start)
        runs = max(1, (int(np.searchsorted(wanted, wanted[start], side="right")) - start) // size)
        within = np.stack(np.triu_indices(size, 1))
        run, pair = np.nonzero(random.random((runs, within.shape[1])) < density)
        pairs.append(start + run * size + within[:, pair])
        start += runs * size
    return np.concatenate(pairs, axis=1)


def _triangles_in(edges: Integers) -> int:
    """Paths of two edges that a third closes. Edges lead toward higher degrees, which keeps such paths few."""
    size = int(edges.max(initial=0)) + 1
    ones = np.ones(edges.shape[1], np.int32)
    upward = importlib.import_module("scipy.sparse").csr_array((ones, tuple(edges.astype(np.int32))), (size, size))
    parts = (upward[start : start + ROWS_AT_ONCE] for start in range(0, size, ROWS_AT_ONCE))
    return sum(int((part @ upward).multiply(part).data.sum()) for part in parts)
