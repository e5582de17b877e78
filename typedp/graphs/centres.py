"""Who is at the centre of a network. Results name single nodes, so they need edge privacy and a roster."""

from collections.abc import Hashable, Mapping
from heapq import nlargest

import numpy as np

from typedp import Amount, Edge, Graph, Outline, analysis, error_bar, release, whole
from typedp.graphs import check_graph
from typedp.graphs.degrees import check_direction
from typedp.graphs.releases import check_noise


def check_roster(graph: Outline, epsilon: Amount, rho: Amount) -> None:
    check_noise(epsilon, rho)
    check_graph(graph, roster=True)


def _check_central(graph: Outline, k: int, direction: object, side: int | None) -> None:
    whole(k, "k")
    check_direction(graph, direction, side)
    check_graph(graph, roster=True)


def _check_shortlist(graph: Outline, shortlist: int, epsilon: Amount, rho: Amount) -> None:
    whole(shortlist, "shortlist")
    check_roster(graph, epsilon, rho)


def _highest(values: Mapping[Hashable, float], count: int) -> list[Hashable]:
    return nlargest(int(count), values, key=lambda node: values[node])


@analysis(epsilon="epsilon", rho="rho", validate=_check_central)
def central_nodes(
    graph: Graph[Edge],
    k: int,
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    direction: str | None = None,
    side: int | None = None,
) -> list[Hashable]:
    """The k nodes of highest noisy degree, highest first, or all nodes if there are fewer."""
    if direction is not None:
        return _highest(release(graph.directed_degrees(direction), epsilon=epsilon, rho=rho), k)
    return _highest(release(graph.degrees(side=side), epsilon=epsilon, rho=rho), k)


@analysis(epsilon="epsilon", rho="rho", validate=check_roster)
def core_numbers(graph: Graph[Edge], *, epsilon: Amount = 0, rho: Amount = 0) -> dict[Hashable, float]:
    """For each node, about the largest k for which it is in the k-core. Only the inner cores stand out from the noise.

    It is the h-index of the neighbours' noisy degrees, one step of a sequence that falls from degrees to core numbers.
    So it is too high even without noise.
    """
    pairs = graph.undirected()
    degrees = release(pairs.degrees(), epsilon=epsilon * 2 / 5, rho=rho * 2 / 5)
    indices = release(pairs.neighbour_h_indices(degrees), epsilon=epsilon * 3 / 5, rho=rho * 3 / 5)
    return {node: float(max(0, index)) for node, index in indices.items()}


@analysis(epsilon="epsilon", rho="rho", validate=_check_shortlist)
def densest_subgraph(
    graph: Graph[Edge], *, epsilon: Amount = 0, rho: Amount = 0, shortlist: int = 300
) -> set[Hashable]:
    """Nodes with many edges among them for their number, out of the `shortlist` of highest degree.

    Those are ordered by their degrees among themselves. The result is the start of that order whose noisy count of
    edges, less two standard deviations, is the highest for each node.
    """
    pairs = graph.undirected()
    degrees = release(pairs.degrees(), epsilon=epsilon * 3 / 10, rho=rho * 3 / 10)
    inner = release(pairs.among(_highest(degrees, shortlist)).degrees(), epsilon=epsilon / 2, rho=rho / 2)
    order = _highest(inner, shortlist)
    added = pairs.earlier_neighbours(order)
    totals = np.cumsum(list(release(added, epsilon=epsilon / 5, rho=rho / 5).values()), dtype=np.float64)
    sizes, margin = np.arange(1, len(order) + 1), error_bar(added, epsilon=epsilon / 5, rho=rho / 5)(0.95)
    return set(order[: 1 + np.argmax((totals - margin * np.sqrt(sizes)) / sizes)]) if order else set()
