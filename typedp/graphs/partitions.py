"""Communities, and how well they divide a network."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from typedp import Amount, Col, Edge, Estimate, Graph, Outline, Schema, analysis, error_bar, release, whole
from typedp.graphs import check_graph, draw_labels
from typedp.graphs.mixing import homophily
from typedp.graphs.releases import check_noise
from typedp.stats.intervals import Margin

MAX_COMMUNITIES = 1000


class Communities(dict[Hashable, int]):
    """A dict from node to community, which a report can tell from other dicts."""


class _Ends(Schema):
    source_label: Col[int]
    target_label: Col[int]


def check_communities(graph: Outline, k: int, epsilon: Amount, rho: Amount) -> None:
    check_noise(epsilon, rho)
    whole(k, "The number of communities", most=MAX_COMMUNITIES)
    check_graph(graph, roster=True)


def _check_partition(graph: Outline, communities: Any, epsilon: Amount, rho: Amount) -> None:
    check_noise(epsilon, rho)
    if not isinstance(communities, Mapping) or not communities:
        raise TypeError("communities must be a mapping from node to community, with at least one node")
    if not all(isinstance(label, Hashable) for label in communities.values()):
        raise TypeError("Each community in communities must be a number or a name")
    check_graph(graph, ids=communities)


@analysis(epsilon="epsilon", rho="rho", validate=check_communities)
def communities(graph: Graph[Edge], k: int, *, epsilon: Amount = 0, rho: Amount = 0) -> dict[Hashable, int]:
    """A community from 0 to k − 1 for each node, from `draw_labels`. Noisy degrees take 1/10 of the budget.

    At an epsilon of 1 and a mean degree under 10, they say almost nothing about who belongs with whom.
    """
    degrees = release(graph.undirected().degrees(), epsilon=epsilon / 10, rho=rho / 10)
    return Communities(drawn_labels(graph, degrees, k, epsilon=epsilon * 9 / 10, rho=rho * 9 / 10))


@analysis(epsilon="epsilon", rho="rho")
def drawn_labels(
    graph: Graph[Edge], degrees: Mapping[Hashable, float], k: int, *, epsilon: Amount, rho: Amount
) -> dict[Hashable, int]:
    return draw_labels(graph, degrees, k, rho=rho) if rho else draw_labels(graph, degrees, k, epsilon=epsilon)


@analysis(epsilon="epsilon", rho="rho", validate=_check_partition)
def modularity(
    graph: Graph[Edge], communities: Mapping[Any, Hashable], *, epsilon: Amount = 0, rho: Amount = 0
) -> Estimate:
    """The share of edges within communities, less the share that chance would give to nodes of these degrees.

    `communities` is public, as an earlier release is. Nodes that it lacks are left out, with their edges.
    """
    numbers = {label: number for number, label in enumerate(dict.fromkeys(communities.values()))}
    listed = range(len(numbers))
    divided = graph.undirected().with_labels({node: numbers[label] for node, label in communities.items()})
    divided = divided.subgraph(listed)
    within = homophily(divided, epsilon=epsilon / 2, rho=rho / 2)
    ends = divided.edge_count_by(_Ends.source_label, listed) + divided.edge_count_by(_Ends.target_label, listed)
    volumes = release(ends, epsilon=epsilon / 2, rho=rho / 2)
    return _less_chance(within, list(volumes.values()), error_bar(ends, epsilon=epsilon / 2, rho=rho / 2))


def _less_chance(within: Estimate, volumes: list[int], margin: Margin) -> Estimate:
    """The share within gets half of an interval's risk, and the volumes the other half."""
    cells = np.array(volumes, np.float64)

    def by_chance(shift: float) -> float:
        squared, summed = np.maximum(cells + shift, 0), np.maximum(cells - shift, 0)
        return min(1.0, float((np.minimum(squared / max(1, summed.sum()), 1) ** 2).sum()))

    def interval(confidence: float) -> tuple[float, float] | None:
        ends, reach = within.interval((1 + confidence) / 2), margin(1 - (1 - confidence) / 2 / len(cells))
        return ends and (max(-0.5, ends[0] - by_chance(reach)), max(-0.5, ends[1] - by_chance(-reach)))

    return Estimate(max(-0.5, within - by_chance(0)), interval=interval)
