"""How large and how dense a graph is.

Under node privacy a count is taken after cutting degrees down, so it is too low where nodes exceed the bound. Its
interval covers the noise, not that bias.
"""

import math
from collections.abc import Sequence
from typing import Any

from typedp.accuracy.estimate import Estimate
from typedp.algebra.amounts import Amount
from typedp.contracts.units import Edge, Node
from typedp.core.analysis import analysis
from typedp.core.sensitive import Sensitive
from typedp.graphs.estimates import ratio, with_margin
from typedp.primitives.graphs.graph import Graph, U
from typedp.primitives.graphs.mechanisms import choose_bound, choose_mixing_bound
from typedp.primitives.mechanisms.additive import laplace
from typedp.primitives.mechanisms.margin import error_bar


@analysis(epsilon="epsilon")
def estimate(value: Sensitive[float], *, epsilon: Amount, bound: int | None = None) -> Estimate:
    return with_margin(laplace(value, epsilon=epsilon), error_bar(value, epsilon=epsilon), bound)


@analysis(epsilon="epsilon")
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


@analysis(epsilon="epsilon")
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


@analysis(epsilon="epsilon")
def average_degree(graph: Graph[U], *, epsilon: Amount, max_degree: int | None = None) -> Estimate:
    """Twice `edges` over `nodes`, each at half of epsilon. `bound` is that of the edges."""
    edge_count = edges(graph, epsilon=epsilon / 2, max_degree=max_degree)
    return ratio(edge_count, nodes(graph, epsilon=epsilon / 2, max_degree=max_degree), factor=2, most=math.inf)


@analysis(epsilon="epsilon")
def mixing_matrix(
    graph: Graph[U], labels: Sequence[object], *, epsilon: Amount, max_degree: int | None = None
) -> dict[tuple[Any, Any], Estimate]:
    """The edges between each two labels a and b, under the key (a, b), where a is not after b in `labels`.

    Node privacy keeps `max_degree` edges from each node to each label, or spends 1/4 of epsilon to choose that number.
    Its noise grows with the number of labels, so list few.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return _estimate_cells(by_edge.mixing_matrix(labels), epsilon=epsilon, bound=None)
    assert by_node is not None
    if max_degree is not None:
        return _estimate_cells(by_node.mixing_matrix(labels, max_degree=max_degree), epsilon=epsilon, bound=max_degree)
    # The choice weighs the bias against the noise of one cell, and there are many.
    chosen = choose_mixing_bound(by_node, labels, epsilon=epsilon / 4) // 2
    return _estimate_cells(by_node.mixing_matrix(labels, max_degree=chosen), epsilon=epsilon * 3 / 4, bound=chosen)


@analysis(epsilon="epsilon")
def _estimate_cells(
    cells: Sensitive[dict[tuple[object, object], int]], *, epsilon: Amount, bound: int | None
) -> dict[tuple[Any, Any], Estimate]:
    margin = error_bar(cells, epsilon=epsilon)
    noisy = laplace(cells, epsilon=epsilon)
    return {pair: with_margin(count, margin, bound) for pair, count in noisy.items()}
