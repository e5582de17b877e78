"""Who is tied to whom: by label, and in return."""

from collections.abc import Sequence
from typing import Any

from typedp import Amount, Edge, Estimate, Graph, Node, Outline, analysis
from typedp.graphs import check_graph, check_mixing
from typedp.graphs.releases import U, check_limit, chosen_mixing_bound, too_low
from typedp.graphs.sizes import edges
from typedp.stats.intervals import share
from typedp.stats.releases import estimate_cells


def _check_matrix(graph: Outline, labels: Sequence[object], max_degree: int | None) -> None:
    check_limit(max_degree)
    check_mixing(graph, labels)


def _check_labelled(graph: Outline, max_degree: int | None) -> None:
    check_limit(max_degree)
    check_graph(graph, labels=True)


def _check_directed(graph: Outline, max_degree: int | None) -> None:
    check_limit(max_degree)
    check_graph(graph, directed=True)


@analysis(epsilon="epsilon", rho="rho", validate=_check_matrix)
def mixing_matrix(
    graph: Graph[U], labels: Sequence[object], *, epsilon: Amount = 0, rho: Amount = 0, max_degree: int | None = None
) -> dict[tuple[Any, Any], Estimate]:
    """The edges between each two labels a and b, under the key (a, b), where a is not after b in `labels`.

    Node privacy keeps `max_degree` edges from each node to each label, or spends 1/4 to choose that number. Its noise
    grows with the number of labels, so list few, and use `homophily` for the share of the diagonal.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return estimate_cells(by_edge.mixing_matrix(labels), epsilon=epsilon, rho=rho)
    assert by_node is not None
    if max_degree is not None:
        return _limited_matrix(by_node, labels, max_degree, epsilon=epsilon, rho=rho)
    # The choice weighs the bias against the noise of one cell, and there are many.
    chosen = chosen_mixing_bound(by_node, labels, epsilon=epsilon / 4, rho=rho / 4) // 2
    return _limited_matrix(by_node, labels, chosen, epsilon=epsilon * 3 / 4, rho=rho * 3 / 4)


@analysis(epsilon="epsilon", rho="rho")
def _limited_matrix(
    graph: Graph[Node], labels: Sequence[object], bound: int, *, epsilon: Amount, rho: Amount
) -> dict[tuple[Any, Any], Estimate]:
    cells = estimate_cells(graph.mixing_matrix(labels, max_degree=bound), epsilon=epsilon, rho=rho)
    return {pair: too_low(count, bound) for pair, count in cells.items()}


@analysis(epsilon="epsilon", rho="rho", validate=_check_labelled)
def homophily(graph: Graph[U], *, epsilon: Amount = 0, rho: Amount = 0, max_degree: int | None = None) -> Estimate:
    """The share of edges between labelled nodes whose ends have the same label.

    `edges` counts those and the others, each at half of the budget, and under node privacy with a bound of its own.
    """
    same = edges(graph.within_labels(), epsilon=epsilon / 2, rho=rho / 2, max_degree=max_degree)
    return share(same, edges(graph.between_labels(), epsilon=epsilon / 2, rho=rho / 2, max_degree=max_degree))


@analysis(epsilon="epsilon", rho="rho", validate=_check_directed)
def reciprocity(graph: Graph[U], *, epsilon: Amount = 0, rho: Amount = 0, max_degree: int | None = None) -> Estimate:
    """The share of arcs that are returned. `edges` counts the mutual pairs and the other arcs, each at half."""
    pairs = edges(graph.mutual(), epsilon=epsilon / 2, rho=rho / 2, max_degree=max_degree)
    return share(pairs, edges(graph.one_way(), epsilon=epsilon / 2, rho=rho / 2, max_degree=max_degree), weight=2)
