"""How large, how dense and how connected a graph is.

Under node privacy a count is taken after cutting degrees down, so it is too low where nodes exceed the bound. Its
interval covers the noise, not that bias.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

from typedp import Amount, Col, Edge, Estimate, Graph, Node, Outline, Schema, analysis, running_count
from typedp.graphs import check_graph
from typedp.graphs.releases import U, check_limit, chosen_bound, limited
from typedp.stats.intervals import ratio, with_margin
from typedp.stats.releases import estimate

R = TypeVar("R", bound=Schema)
T = TypeVar("T")


def _check_nodes(graph: Outline, max_degree: int | None, side: int | None) -> None:
    check_limit(max_degree)
    check_graph(graph, side=side)


def _check_times(graph: Outline, time: Any, cutoffs: Any) -> None:
    if not isinstance(time, Col):
        raise TypeError(f"time is a column of the edges, not {type(time).__name__}")
    if not isinstance(cutoffs, Sequence):
        raise TypeError(f"cutoffs must be a list of times, not {type(cutoffs).__name__}")
    check_graph(graph, edges=[time.bins(cutoffs)])


@analysis(epsilon="epsilon", rho="rho", validate=check_limit)
def edges(graph: Graph[U], *, epsilon: Amount = 0, rho: Amount = 0, max_degree: int | None = None) -> Estimate:
    """The number of edges or arcs. Node privacy limits degrees to `max_degree`, or spends 2/5 to choose it."""
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return estimate(by_edge.edge_count(), epsilon=epsilon, rho=rho)
    assert by_node is not None
    if max_degree is not None:
        return limited(by_node.edge_count(max_degree=max_degree), max_degree, epsilon=epsilon, rho=rho)
    chosen = chosen_bound(by_node, "edges", epsilon=epsilon * 2 / 5, rho=rho * 2 / 5)
    return limited(by_node.edge_count(max_degree=chosen), chosen, epsilon=epsilon * 3 / 5, rho=rho * 3 / 5)


@analysis(epsilon="epsilon", rho="rho", validate=_check_nodes)
def nodes(
    graph: Graph[U], *, epsilon: Amount = 0, rho: Amount = 0, max_degree: int | None = None, side: int | None = None
) -> Estimate:
    """The number of nodes on the roster, or without one, of those that have an edge.

    Only the latter needs a bound under node privacy. It is `max_degree`, or is chosen with half of the budget.
    """
    by_edge, by_node, outline = graph.as_unit(Edge), graph.as_unit(Node), graph.outline()
    if by_edge is not None:
        if outline.has_roster:
            return with_margin(len(by_edge.roster(side=side)), lambda confidence: 0)
        return estimate(by_edge.node_count(side=side), epsilon=epsilon, rho=rho)
    assert by_node is not None
    if outline.has_roster or (side is not None and side == outline.protected_side):
        return estimate(by_node.roster_count(side=side), epsilon=epsilon, rho=rho)
    if max_degree is not None:
        return limited(by_node.node_count(max_degree=max_degree, side=side), max_degree, epsilon=epsilon, rho=rho)
    chosen = chosen_bound(by_node, "nodes", epsilon=epsilon / 2, rho=rho / 2)
    return limited(by_node.node_count(max_degree=chosen, side=side), chosen, epsilon=epsilon / 2, rho=rho / 2)


@analysis(epsilon="epsilon", rho="rho", validate=check_limit)
def average_degree(graph: Graph[U], *, epsilon: Amount = 0, rho: Amount = 0, max_degree: int | None = None) -> Estimate:
    """Twice `edges` over `nodes`, each at half of the budget. `bound` is that of the edges."""
    edge_count = edges(graph, epsilon=epsilon / 2, rho=rho / 2, max_degree=max_degree)
    node_count = nodes(graph, epsilon=epsilon / 2, rho=rho / 2, max_degree=max_degree)
    return ratio(edge_count, node_count, factor=2, most=math.inf)


@analysis(epsilon="epsilon", rho="rho")
def components(graph: Graph[Edge], *, epsilon: Amount = 0, rho: Amount = 0) -> Estimate:
    """The number of connected components, without regard to directions. On a roster, a node without edges is one."""
    return estimate(graph.component_count(), epsilon=epsilon, rho=rho)


@analysis(epsilon="epsilon", rho="rho", validate=_check_times)
def running_edges(
    graph: Graph[Edge], time: Col[Any, R], cutoffs: Sequence[T], *, epsilon: Amount = 0, rho: Amount = 0
) -> dict[T, Estimate]:
    """For each of the rising `cutoffs`, the number of edges whose `time` is before it. One charge pays for all."""
    ends: Any = cutoffs
    arrivals = graph.edge_count_by(time.bins(ends), range(len(cutoffs)))
    totals = running_count(arrivals, rho=rho) if rho else running_count(arrivals, epsilon=epsilon)
    return dict(zip(cutoffs, totals.values(), strict=True))
