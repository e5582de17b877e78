"""Accuracy at epsilon 1 of the analyses of single nodes, of synthetic graphs, and the bias under node privacy.

    python -m benchmarks.network_studies [FOLDER] [--trials N] [--only SECTION]

FOLDER holds the files named in NETWORKS. The last two were not used to tune the analyses under edge privacy.
"""

import argparse
import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import igraph  # type: ignore[import-untyped]
import networkx as nx
import numpy as np

import typedp as dp
from benchmarks.graph_accuracy import FOLDER
from typedp import graphs

TRIALS = 101
NETWORKS = {
    "facebook": "facebook_combined.txt",
    "LastFM": "lastfm_asia_edges.csv",
    "ca-GrQc": "ca-GrQc.txt",
    "Enron": "email-Enron.txt.gz",
    "ca-HepTh": "ca-HepTh.txt.gz",
    "deezer_HU": "deezer_HU_edges.csv",
}
COUNTRIES, RATINGS = "lastfm_asia_target.csv", "soc-sign-bitcoinotc.csv"


class Network:
    """A public network, whose own nodes can therefore be its roster."""

    def __init__(self, path: Path) -> None:
        self.plain, self.by_node = dp.read_graph(path, dp.Edge), dp.read_graph(path, dp.Node)
        self.true: Any = nx.Graph(self.plain._exact_value())
        self.listed = dp.read_graph(path, dp.Edge, nodes=dp.public(list(self.true), reason="A public data set"))

    @cached_property
    def cores(self) -> dict[Any, int]:
        return dict(nx.core_number(self.true))

    @cached_property
    def best_density(self) -> float:
        """By peeling, which starts in a core that holds the densest subgraph."""
        inner = nx.k_core(self.true, max(self.cores.values()) // 2, self.cores)
        return float(nx.approximation.densest_subgraph(inner, 10, method="greedy++")[0])  # type: ignore[attr-defined]

    @cached_property
    def shape(self) -> dict[str, float]:
        return shape_of(self.true)


def shape_of(network: Any) -> dict[str, float]:
    fast = igraph.Graph(list(nx.convert_node_labels_to_integers(network).edges))
    return {
        "edges": fast.ecount(),
        "largest degree": fast.maxdegree(),
        "clustering": fast.transitivity_undirected(),
        "assortativity": fast.assortativity_degree(),
        "components": sum(len(part) > 1 for part in fast.connected_components()),
        "modularity by Louvain": fast.community_multilevel().modularity,
    }


def run(analysis: Any, graph: object, *args: object, epsilon: float = 1, **options: object) -> Any:
    return dp.Budget(epsilon=epsilon).run(analysis, graph, *args, epsilon=epsilon, **options)


def top_found(network: Network) -> float:
    """Any of the nodes that tie for the last place counts."""
    least = sorted(degree for _, degree in network.true.degree)[-50]
    return sum(network.true.degree[node] >= least for node in run(graphs.central_nodes, network.listed, 50))


def assortativity_error(network: Network, graph: object) -> float:
    return float(abs(run(graphs.assortativity, graph) - network.shape["assortativity"]))


def core_error(network: Network) -> float:
    return statistics.fmean(
        abs(k - network.cores[node]) for node, k in run(graphs.core_numbers, network.listed).items()
    )


def density_share(network: Network) -> float:
    found = run(graphs.densest_subgraph, network.listed)
    return float(network.true.subgraph(found).size() / len(found) / network.best_density)


def modularity_of(network: Network, epsilon: float = 1) -> float:
    found = run(graphs.communities, network.listed, 8, epsilon=epsilon)
    return float(nx.community.modularity(network.true, nx.utils.groups(found).values()))


# Each has the share of the trials that it gets, and the figures of a floating-point simulation of the same method.
STUDIES: dict[str, tuple[Callable[[Network], float], float, Sequence[float]]] = {
    "Central nodes: found of the top 50": (top_found, 1, (47, 49, 45, 50)),
    "Assortativity: error": (lambda net: assortativity_error(net, net.listed), 10, (0.001, 0.002, 0.010, 0.0003)),
    "The same without a roster": (lambda net: assortativity_error(net, net.plain), 1, ()),
    "Core numbers: mean error": (core_error, 0.2, (7.3, 2.9, 2.5, 3.1)),
    "Densest subgraph: share of the best density": (density_share, 1, (0.92, 0.57, 0.81, 0.82)),
    "Communities, k = 8: modularity": (modularity_of, 0.1, (0.69, 0.27, 0.30)),
    "The same at epsilon 4": (lambda net: modularity_of(net, 4), 0.1, ()),
    "The same by Louvain, without privacy": (lambda net: net.shape["modularity by Louvain"], 0, ()),
}


def studies(networks: Sequence[Network], trials: int) -> Iterator[list[str]]:
    for title, (measure, share, references) in STUDIES.items():
        medians = [statistics.median(measure(net) for _ in range(int(trials * share) | 1)) for net in networks]
        notes = [f" ({reference:g})" for reference in references] + [""] * len(networks)
        yield [title, *(f"{median:.2g}{note}" for median, note in zip(medians, notes, strict=False))]


def bias_cell(analysis: Any, graph: object, true: float, trials: int, *args: object) -> str:
    found = [run(analysis, graph, *args) for _ in range(trials)]
    held = statistics.fmean(low <= true <= high for low, high in (each.interval() for each in found))
    return f"{100 * (statistics.median(found) / true - 1):+.1f} ({100 * held:.0f})"


def bias(networks: Sequence[Network], trials: int) -> Iterator[list[str]]:
    counts = [("edges",), ("nodes",), ("average_degree",), ("triangles",), ("k_stars", 2), ("k_stars", 3)]
    for name, *args in [*counts, ("clustering",)]:
        analysis = getattr(graphs, str(name))
        truths = [run(analysis, net.plain, *args, epsilon=1e12) for net in networks]
        cells = [
            bias_cell(analysis, net.by_node, true, trials, *args) for net, true in zip(networks, truths, strict=True)
        ]
        yield [f"`{name}`" + "".join(f", k = {k}" for k in args), *cells]
    cells = []
    for net in networks:
        spreads = [run(graphs.degree_distribution, net.by_node, max_degree=2048).counts for _ in range(trials)]
        ends = statistics.median(float(counts @ np.arange(len(counts))) for counts in spreads)
        cells.append(f"{100 * (ends / 2 / net.true.size() - 1):+.1f}")
    yield ["`degree_distribution`: the sum of degrees", *cells]


def shares(folder: Path, trials: int) -> None:
    print("\n| Node privacy | True | Median | 8 runs of 10 | Intervals that hold the truth |\n|---|---|---|---|---|")
    path, labels = folder / NETWORKS["LastFM"], folder / COUNTRIES

    def diagonal(graph: object, epsilon: float = 1) -> float:
        cells = run(graphs.mixing_matrix, graph, range(18), epsilon=epsilon)
        return float(sum(max(0, cells[a, a]) for a in range(18)) / sum(max(0, cell) for cell in cells.values()))

    cases: list[tuple[str, Any, Any]] = [
        ("`homophily`, LastFM", lambda *a, **k: run(graphs.homophily, *a, **k), {"path": path, "labels": labels}),
        ("The same from `mixing_matrix`, without its negative cells", diagonal, {"path": path, "labels": labels}),
        (
            "`reciprocity`, bitcoin-otc",
            lambda *a, **k: run(graphs.reciprocity, *a, **k),
            {"path": folder / RATINGS, "directed": True},
        ),
    ]
    for title, release, options in cases:
        true, graph = (
            release(dp.read_graph(unit=dp.Edge, **options), epsilon=1e12),
            dp.read_graph(unit=dp.Node, **options),
        )
        found = [release(graph) for _ in range(trials)]
        low, middle, high = np.quantile(found, [0.1, 0.5, 0.9])
        ends = [each.interval() or (math.nan, math.nan) for each in found if isinstance(each, dp.Estimate)]
        held = f"{statistics.fmean(first <= true <= last for first, last in ends):.0%}" if ends else ""
        print(f"| {title} | {true:.3f} | {middle:.3f} | {low:.3f} to {high:.3f} | {held} |", flush=True)


def synthetic(networks: Sequence[Network], trials: int) -> Iterator[list[str]]:
    kinds: list[Callable[[Network], Any]] = [
        lambda net: run(graphs.synthetic, net.plain),
        lambda net: run(graphs.synthetic, net.listed, communities=8),
        lambda net: run(graphs.synthetic, net.by_node),
    ]
    made = [[[shape_of(kind(net)) for _ in range(trials // 20 | 1)] for kind in kinds] for net in networks]
    for name in networks[0].shape:
        style = ",.0f" if name in ("edges", "largest degree", "components") else ".2f"
        rows = [
            [net.shape[name], *(statistics.median(shape[name] for shape in shapes) for shapes in each)]
            for net, each in zip(networks, made, strict=True)
        ]
        yield [name[0].upper() + name[1:], *(" / ".join(format(value, style) for value in row) for row in rows)]


SECTIONS = {
    "studies": ("Edge privacy with a roster: medians (a floating-point simulation in brackets)", studies),
    "bias": ("Node privacy: median error in % (and the % of 95% intervals that hold the truth)", bias),
    "synthetic": ("Synthetic graphs: true / edge privacy / with 8 communities / node privacy", synthetic),
}


def main(folder: Path = FOLDER, trials: int = TRIALS, only: str | None = None) -> None:
    if missing := [name for name in (*NETWORKS.values(), COUNTRIES, RATINGS) if not (folder / name).is_file()]:
        print(f"Skipping the studies of networks: {folder} lacks {', '.join(missing)}")
        return
    networks = [Network(folder / name) for name in NETWORKS.values()]
    for name, (title, rows) in SECTIONS.items():
        if only in (None, name):
            print(f"\n## {title}\n\n| | {' | '.join(NETWORKS)} |\n{'|---' * (len(NETWORKS) + 1)}|")
            for cells in rows(networks, trials):
                print(f"| {' | '.join(cells)} |", flush=True)
    if only in (None, "bias"):
        shares(folder, trials)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the accuracy of the studies of networks.")
    parser.add_argument("folder", nargs="?", type=Path, default=FOLDER)
    parser.add_argument("--trials", type=int, default=TRIALS)
    parser.add_argument("--only", choices=SECTIONS)
    options = parser.parse_args()
    main(options.folder, options.trials, options.only)
