"""How large and how dense a graph is.

Under node privacy a count is taken after cutting degrees down, so it is too low where nodes exceed the bound. Its
interval covers the noise, not that bias.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

from typedp import Amount, Edge, Estimate, Graph, Node, Outline, analysis, whole
from typedp.graphs import check_mixing, choose_bound, choose_mixing_bound
from typedp.stats.intervals import ratio
from typedp.stats.releases import estimate, estimate_cells

U = TypeVar("U", Edge, Node)

MAX_DEGREE = 1 << 24


def check_limit(epsilon: Amount, max_degree: int | None = None, least_degree: int = 1) -> None:
    if max_degree is not None:
        whole(max_degree, "max_degree", least=least_degree, most=MAX_DEGREE)
    if not epsilon:
        raise ValueError("epsilon must be above 0")


def _check_mixing(graph: Outline, labels: Sequence[object], epsilon: Amount, max_degree: int | None) -> None:
    check_limit(epsilon, max_degree)
    check_mixing(graph, labels)


@analysis(epsilon="epsilon", validate=check_limit)
def edges(graph: Graph[U], *, epsilon: Amount, max_degree: int | None = None) -> Estimate:
    """The number of edges. Node privacy limits degrees to `max_degree`, or spends 2/5 of epsilon to choose it."""
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return estimate(by_edge.edge_count(), epsilon=epsilon)
    assert by_node is not None
    if max_degree is not None:
        return estimate(by_node.edge_count(max_degree=max_degree), epsilon=epsilon, bound=max_degree)
    chosen = choose_bound(by_node, "edges", epsilon=epsilon * 2 / 5)
    return estimate(by_node.edge_count(max_degree=chosen), epsilon=epsilon * 3 / 5, bound=chosen)


@analysis(epsilon="epsilon", validate=check_limit)
def nodes(graph: Graph[U], *, epsilon: Amount, max_degree: int | None = None) -> Estimate:
    """The number of nodes that have an edge. The bound is given or chosen as for `edges`."""
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return estimate(by_edge.node_count(), epsilon=epsilon)
    assert by_node is not None
    if max_degree is not None:
        return estimate(by_node.node_count(max_degree=max_degree), epsilon=epsilon, bound=max_degree)
    chosen = choose_bound(by_node, "nodes", epsilon=epsilon / 2)
    return estimate(by_node.node_count(max_degree=chosen), epsilon=epsilon / 2, bound=chosen)


@analysis(epsilon="epsilon", validate=check_limit)
def average_degree(graph: Graph[U], *, epsilon: Amount, max_degree: int | None = None) -> Estimate:
    """Twice `edges` over `nodes`, each at half of epsilon. `bound` is that of the edges."""
    edge_count = edges(graph, epsilon=epsilon / 2, max_degree=max_degree)
    return ratio(edge_count, nodes(graph, epsilon=epsilon / 2, max_degree=max_degree), factor=2, most=math.inf)


@analysis(epsilon="epsilon", validate=_check_mixing)
def mixing_matrix(
    graph: Graph[U], labels: Sequence[object], *, epsilon: Amount, max_degree: int | None = None
) -> dict[tuple[Any, Any], Estimate]:
    """The edges between each two labels a and b, under the key (a, b), where a is not after b in `labels`.

    Node privacy keeps `max_degree` edges from each node to each label, or spends 1/4 of epsilon to choose that number.
    Its noise grows with the number of labels, so list few.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return estimate_cells(by_edge.mixing_matrix(labels), epsilon=epsilon)
    assert by_node is not None
    if max_degree is not None:
        return estimate_cells(by_node.mixing_matrix(labels, max_degree=max_degree), epsilon=epsilon, bound=max_degree)
    # The choice weighs the bias against the noise of one cell, and there are many.
    chosen = choose_mixing_bound(by_node, labels, epsilon=epsilon / 4) // 2
    return estimate_cells(by_node.mixing_matrix(labels, max_degree=chosen), epsilon=epsilon * 3 / 4, bound=chosen)
