"""A sociologist's report on a friendship network, once under edge privacy and once under node privacy.

    python examples/sociologist.py [--data FOLDER] [--out FOLDER]

With the LastFM Asia network (Rozemberczki and Sarkar 2020) in the data folder, the groups are its users' countries.
Without it, the network is generated. The plot needs matplotlib.

Each report has a budget of its own. Publishing both would give away more than either.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import networkx as nx
import numpy as np

import typedp as dp
from typedp.graphs import DegreeDistribution

U = TypeVar("U", dp.Edge, dp.Node)

MAX_DEGREE = 256
# The country codes of the generated network.
GROUPS = (17, 10, 0)


@dataclass
class Findings:
    people: dp.Estimate
    friendships: dp.Estimate
    clustering: dp.Estimate
    degrees: DegreeDistribution
    homophily: dp.Estimate


@dp.analysis(epsilon=4)
def study(friends: dp.Graph[U]) -> Findings:
    return Findings(
        people=dp.graphs.nodes(friends, epsilon=0.5),
        friendships=dp.graphs.edges(friends, epsilon=0.5),
        clustering=dp.graphs.clustering(friends, epsilon=1, interval=True),
        degrees=dp.graphs.degree_distribution(friends, epsilon=1, max_degree=MAX_DEGREE),
        homophily=dp.graphs.homophily(friends, epsilon=1),
    )


def load(folder: Path, unit: type[U]) -> tuple[str, dp.Graph[U]]:
    edges, countries = folder / "lastfm_asia_edges.csv", folder / "lastfm_asia_target.csv"
    if edges.is_file() and countries.is_file():
        return "LastFM Asia", dp.read_graph(edges, unit, labels=countries)
    parts = [nx.powerlaw_cluster_graph(2000, 4, 0.6, seed=group) for group in GROUPS]
    network = nx.disjoint_union_all(parts)
    network.add_edges_from(np.random.default_rng(0).integers(len(network), size=(3000, 2)).tolist())
    return "a generated network", dp.graph(network, unit, labels={node: GROUPS[node // 2000] for node in network})


def with_interval(estimate: dp.Estimate, style: str) -> str:
    ends = estimate.interval()
    notes = [f"95% for the noise only: {ends[0]:{style}} to {ends[1]:{style}}"] if ends else []
    notes += [f"the truth may be {'higher' if estimate.bias == 'low' else 'higher or lower'}"] if estimate.bias else []
    return f"{estimate:{style}}" + (f" ({'; '.join(notes)})" if notes else "")


def describe(found: Findings) -> str:
    running = found.degrees.counts.cumsum()
    median, top = running.searchsorted([0.5 * running[-1], 0.9 * running[-1]])
    lines = [
        f"- People with a friend: {with_interval(found.people, ',.0f')}",
        f"- Friendships: {with_interval(found.friendships, ',.0f')}",
        f"- The average person has {2 * found.friendships / found.people:.1f} friends; the median is {median}.",
        f"- The best-connected tenth have {top} friends or more.",
        f"- Chance that two friends of a person are friends: {with_interval(found.clustering, '.0%')}",
        f"- Friendships that stay within one country: {with_interval(found.homophily, '.0%')}",
    ]
    if found.friendships.bound is not None:
        lines.append(f"- At most {found.friendships.bound:g} friendships of each person were counted.")
    return "\n".join(lines)


def plot(results: dict[str, Findings], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Friends", ylabel="People with at least that many", xscale="log", yscale="log")
    for title, found in results.items():
        at_least = found.degrees.counts[:0:-1].cumsum()[::-1]
        last = found.degrees.bound or MAX_DEGREE  # beyond its bound, the distribution is an extrapolation
        (line,) = axes.plot(range(1, last + 1), at_least[:last], label=title)
        axes.plot(range(last, MAX_DEGREE + 1), at_least[last - 1 :], linestyle=":", color=line.get_color())
    axes.set_ylim(bottom=1)
    axes.legend()
    figure.savefig(path, dpi=150)


def main(data: Path, out: Path) -> None:
    name, by_edge = load(data, dp.Edge)
    _, by_node = load(data, dp.Node)
    results = {
        "Edge privacy: each friendship is protected": dp.Budget(epsilon=4).run(study, by_edge),
        "Node privacy: each person is protected": dp.Budget(epsilon=4).run(study, by_node),
    }
    sections = [f"## {title}\n\n{describe(found)}" for title, found in results.items()]
    report = "\n\n".join([f"# Friendship in {name}, at epsilon 4", *sections, "![Degree distribution](degrees.png)\n"])
    out.mkdir(parents=True, exist_ok=True)
    (out / "report.md").write_text(report, encoding="utf-8")
    print(report)
    try:
        plot(results, out / "degrees.png")
    except ModuleNotFoundError:
        print("There is no plot, since matplotlib is missing: pip install matplotlib")
    print(f"Written to {out}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a private report on a friendship network.")
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--out", type=Path, default=Path("sociologist-report"))
    options = parser.parse_args()
    main(options.data, options.out)
