"""Speed and memory of the studies of networks on 1M arcs, beside networkx's non-private counterparts.

Loading and building the graph are timed apart. All are processor times of one run. It takes some minutes.
"""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

import networkx as nx
import numpy as np

import typedp as dp
from benchmarks.graphs import EDGES, alone, chung_lu
from benchmarks.harness import best_of, duration

NODES = EDGES // 5
TEAMS = {node: node % 18 for node in range(NODES)}
DAYS = range(1, 366)


class Tie(dp.Schema):
    day: dp.Col[int]


def columns() -> dict[str, Any]:
    source, target = chung_lu(EDGES, 2.5).T
    return {"source": source, "target": target, "day": np.random.default_rng(0).integers(len(DAYS), size=EDGES)}


def running_edges(network: Any) -> list[int]:
    arrivals = Counter(day for _, _, day in network.edges(data="day"))
    return list(accumulate(arrivals[day - 1] for day in DAYS))


# Our analysis, its unit, its arguments, the options for loading, and the counterpart.
LISTED: dict[str, Any] = {"nodes": range(NODES)}
STUDIES: list[tuple[str, Any, tuple[Any, ...], dict[str, Any], Callable[[Any], object]]] = [
    ("homophily", dp.Edge, (), {"labels": TEAMS}, lambda net: nx.attribute_mixing_dict(net, "team")),
    ("homophily", dp.Node, (), {"labels": TEAMS}, lambda net: nx.attribute_mixing_dict(net, "team")),
    ("assortativity", dp.Edge, (), LISTED, nx.degree_pearson_correlation_coefficient),
    ("components", dp.Edge, (), LISTED, nx.number_connected_components),
    ("central_nodes", dp.Edge, (50,), LISTED, lambda net: Counter(nx.degree_centrality(net)).most_common(50)),
    ("core_numbers", dp.Edge, (), LISTED, nx.core_number),
    ("densest_subgraph", dp.Edge, (), LISTED, nx.k_core),  # its own densest_subgraph takes minutes
    ("communities", dp.Edge, (8,), LISTED, lambda net: next(nx.community.louvain_partitions(net, seed=0))),
    ("modularity", dp.Edge, (TEAMS,), {}, lambda net: nx.community.modularity(net, nx.utils.groups(TEAMS).values())),
    ("running_edges", dp.Edge, (Tie.day, DAYS), {"edge_schema": Tie, "merge": "min"}, running_edges),
    ("reciprocity", dp.Edge, (), {"directed": True}, nx.overall_reciprocity),
    ("reciprocity", dp.Node, (), {"directed": True}, nx.overall_reciprocity),
]


def once(work: Callable[[], object]) -> float:
    return best_of(work, repeats=1, clock=time.process_time)


def ours(index: int) -> tuple[float, float]:
    """Seconds to load, and to run. A small run first loads the libraries."""
    name, unit, args, options, _ = STUDIES[index]
    data, loaded, budget = columns(), [], dp.Budget(epsilon=2)
    small = options | ({"nodes": range(9)} if "nodes" in options else {})
    budget.run(
        getattr(dp.graphs, name), dp.graph({"source": [0], "target": [1], "day": [0]}, unit, **small), *args, epsilon=1
    )
    loading = once(lambda: loaded.append(dp.graph(data, unit, **options)))
    return loading, once(lambda: budget.run(getattr(dp.graphs, name), loaded[0], *args, epsilon=1))


def built(is_directed: bool) -> Any:
    network = nx.DiGraph() if is_directed else nx.Graph()
    network.add_nodes_from((node, {"team": team}) for node, team in TEAMS.items())
    rows = zip(*(column.tolist() for column in columns().values()), strict=True)
    network.add_weighted_edges_from((row for row in rows if row[0] != row[1]), "day")
    return network


def main() -> None:
    print("\n## Studies of 1M edges\n\n| analysis | load | run | peak memory | networkx | its ratio to our run |")
    print("|---" * 6 + "|")
    measured = [alone(ours, index) for index in range(len(STUDIES))]  # first, since a child starts from this peak
    networks: dict[bool, Any] = {}
    building = once(lambda: networks.update({False: built(False)}))
    for (name, unit, _, options, counterpart), ((loading, running), peak) in zip(STUDIES, measured, strict=True):
        if (is_directed := "directed" in options) not in networks:
            networks = {is_directed: built(is_directed)}
        peer = once(partial(counterpart, networks[is_directed]))
        times = f"{duration(loading)} | {duration(running)} | {peak:.2f} GB | {duration(peer)}"
        print(f"| `{name}`, {unit.__name__.lower()} | {times} | {peer / running:.1f} |", flush=True)
    print(f"\nnetworkx takes {duration(building)} to build its graph.")


if __name__ == "__main__":
    main()
