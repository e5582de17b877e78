"""Speed and memory of private graph statistics, beside non-private networkx and igraph.

Every time includes building the graph from a list of pairs, except networkx's, which is the count alone.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import igraph  # type: ignore[import-untyped]
import networkx as nx
import numpy as np
from numpy.typing import NDArray

import typedp as dp
from benchmarks.harness import best_of, duration, header, row

T = TypeVar("T")

EDGES = 1_000_000


def chung_lu(edges: int, exponent: float) -> NDArray[np.int64]:
    """Each end of each edge is drawn with a power-law weight. Loops and repeats are dropped on loading."""
    random, nodes = np.random.default_rng(0), edges // 5
    weights = (np.arange(nodes) + 10.0) ** (-1 / (exponent - 1))
    return random.permutation(nodes)[random.choice(nodes, (edges, 2), p=weights / weights.sum())]


def preferential_attachment(edges: int) -> NDArray[np.int64]:
    return np.array(nx.barabasi_albert_graph(edges // 10, 10, seed=0).edges)


def star(leaves: int) -> NDArray[np.int64]:
    return np.column_stack([np.zeros(leaves, np.int64), np.arange(1, leaves + 1)])


def release(analysis: Any, pairs: object, unit: Any) -> object:
    return dp.Budget(epsilon=1).run(analysis, dp.graph(pairs, unit), epsilon=1)


def igraph_triangles(pairs: list[tuple[int, ...]]) -> float:
    """igraph's fastest way: it builds faster from a list than from an array, and transitivity lists no triangles."""
    return float(igraph.Graph(edges=pairs).transitivity_undirected())


def compare(title: str, array: NDArray[np.int64]) -> None:
    array = np.unique(np.sort(array[array[:, 0] != array[:, 1]]), axis=0)  # so that igraph need not simplify
    np.random.default_rng(0).shuffle(array)
    pairs = list(map(tuple, array.tolist()))
    header(f"{title}, {len(pairs):,} edges")
    built = nx.Graph(pairs)
    networkx = best_of(lambda: nx.triangles(built), repeats=1)
    built.clear()
    peer = best_of(lambda: igraph_triangles(pairs), repeats=3)
    ours = best_of(lambda: release(dp.graphs.triangles, pairs, dp.Edge), repeats=3)
    row("Edge-private triangles, against networkx", ours, networkx)
    row("Edge-private triangles, against igraph", ours, peer)
    ours = best_of(lambda: release(dp.graphs.triangles, array, dp.Edge), repeats=3)
    row("The same from an array", ours, peer)
    ours = best_of(lambda: release(dp.graphs.edges, pairs, dp.Node), repeats=3)
    row("Node-private edges with a chosen bound, against networkx's triangles", ours, networkx)


def at_scale(shape: str) -> float:
    """Seconds to release the main statistics under both units."""
    pairs = star(EDGES) if shape == "star" else chung_lu(10 * EDGES, 2.5)
    start = time.perf_counter()
    for analysis in (dp.graphs.clustering, dp.graphs.degeneracy):
        release(analysis, pairs, dp.Edge)
    for either in (dp.graphs.edges, dp.graphs.triangles):
        release(either, pairs, dp.Node)
    return time.perf_counter() - start


def dense_triangles(nodes: int, share: float, max_triangles: int | None) -> float:
    pairs = np.column_stack(np.triu_indices(nodes, 1))
    graph = dp.graph(pairs[np.random.default_rng(0).random(len(pairs)) < share], dp.Node)
    budget = dp.Budget(epsilon=1)
    return best_of(lambda: budget.run(dp.graphs.triangles, graph, epsilon=1, max_triangles=max_triangles), repeats=1)


def with_peak(work: Callable[..., T], *args: object) -> tuple[T, float]:
    return work(*args), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    ) / 1e9


def alone(work: Callable[..., T], *args: object) -> tuple[T, float]:
    """Seconds and peak gigabytes, in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(with_peak, work, *args).result()


def main() -> None:
    # First, since a child's peak memory starts from its parent's.
    print("\n## Graphs at scale\n\n| graph | time | peak memory |\n|---|---|---|")
    cases: dict[str, tuple[Any, ...]] = {
        "A star with 1M leaves": (at_scale, "star"),
        "A power law with 10M edges": (at_scale, "power law"),
        "Node-private triangles in a clique of 1M edges (471M triangles)": (dense_triangles, 1415, 1, None),
        "The same in half of all pairs of 2,000 nodes (166M triangles)": (dense_triangles, 2000, 0.5, None),
        "A clique whose 10M triangles are all held, at max_triangles=60,000": (dense_triangles, 393, 1, 60_000),
    }
    for title, case in cases.items():
        seconds, peak = alone(*case)
        print(f"| {title} | {duration(seconds)} | {peak:.2f} GB |", flush=True)
    compare("Chung-Lu graph with exponent 2.1", chung_lu(EDGES, 2.1))
    compare("Preferential attachment", preferential_attachment(EDGES))


if __name__ == "__main__":
    main()
