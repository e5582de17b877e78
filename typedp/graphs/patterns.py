"""Triangles, stars and clustering."""

from math import comb
from typing import Any, Literal, TypeAlias

from typedp import Amount, Edge, Estimate, Graph, Node, Outline, analysis, plan_margin, whole
from typedp.graphs import choose_bound, ladder_count, smooth_count, stable_count
from typedp.graphs.degrees import check_degrees, degree_distribution
from typedp.graphs.generator import MAX_EDGES, generate
from typedp.graphs.sizes import U, check_limit
from typedp.stats.intervals import ratio, with_margin
from typedp.stats.releases import estimate

Method: TypeAlias = Literal["ladder", "smooth"]

# Noise alone adds about 100 / epsilon edges to a synthetic graph. Under this epsilon, building them takes too long.
_TINY_EPSILON = 0.001
_EDGES_AT_TINY_EPSILON = 100_000
MAX_STAR = 10


def _check_method(graph: Outline, method: object, max_degree: int | None) -> None:
    if method not in ("ladder", "smooth"):
        raise ValueError(f"method must be 'ladder' or 'smooth', not {method!r}")
    if method == "smooth" and (not graph.is_edge_private or max_degree is not None):
        raise ValueError('method="smooth" needs edge privacy, and takes no max_degree')


def _check_triangles(graph: Outline, epsilon: Amount, method: object, max_degree: Any, max_triangles: Any) -> None:
    check_limit(epsilon, max_degree)
    _check_method(graph, method, max_degree)
    if max_triangles is not None:
        whole(max_triangles, "max_triangles")
        if graph.is_edge_private:
            raise ValueError("max_triangles is for node privacy. Under edge privacy, give max_degree or no bound")
    if max_degree is not None and not graph.is_edge_private:
        raise ValueError("Under node privacy, triangles are limited by max_triangles, not by max_degree")


def _check_stars(graph: Outline, k: int, epsilon: Amount, method: object, max_degree: int | None) -> None:
    check_limit(epsilon, max_degree, whole(k, "k", least=2, most=MAX_STAR))
    _check_method(graph, method, max_degree)


def _check_test(epsilon: Amount, delta: Amount, bound: int, k: int = 2) -> None:
    whole(k, "k", least=2, most=MAX_STAR)
    check_limit(epsilon)
    if not delta:
        raise ValueError("delta must be above 0")
    whole(bound, "bound")


@analysis(epsilon="epsilon", validate=_check_triangles)
def triangles(
    graph: Graph[U],
    *,
    epsilon: Amount,
    method: Method = "ladder",
    max_degree: int | None = None,
    max_triangles: int | None = None,
) -> Estimate:
    """The number of triangles.

    Edge privacy uses `method`, whose noise is symmetric but has no interval, as its scale is private. With
    `max_degree` it counts among each node's first edges instead. Node privacy counts at most `max_triangles` at each
    node, or spends 2/5 of epsilon to choose that number. Counts with a bound are too low where nodes exceed it.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        if max_degree is not None:
            return estimate(by_edge.triangle_count(max_degree=max_degree), epsilon=epsilon, bound=max_degree)
        return _count_locally(by_edge, None, method, epsilon=epsilon)
    assert by_node is not None
    if max_triangles is not None:
        return estimate(by_node.triangle_count(max_triangles=max_triangles), epsilon=epsilon, bound=max_triangles)
    chosen = choose_bound(by_node, "triangles", epsilon=epsilon * 2 / 5)
    return estimate(by_node.triangle_count(max_triangles=chosen), epsilon=epsilon * 3 / 5, bound=chosen)


@analysis(epsilon="epsilon", validate=_check_stars)
def k_stars(
    graph: Graph[U], k: int, *, epsilon: Amount, method: Method = "ladder", max_degree: int | None = None
) -> Estimate:
    """The number of ways to pick a node and k of its neighbours, for k from 2 to 10.

    Edge privacy uses `method`, as for `triangles`. Node privacy limits degrees to `max_degree`, or spends 1/3 of
    epsilon to choose it. Most stars sit at hubs, so that count can be far too low, and more so for larger k.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return _count_locally(by_edge, k, method, epsilon=epsilon)
    assert by_node is not None
    if max_degree is not None:
        return _stars_within(by_node, k, max_degree, epsilon=epsilon)
    chosen = choose_bound(by_node, "edges", epsilon=epsilon / 3)
    return _stars_within(by_node, k, max(k, chosen), epsilon=epsilon * 2 / 3)


@analysis(epsilon="epsilon")
def _count_locally(graph: Graph[Edge], stars: int | None, method: Method, *, epsilon: Amount) -> Estimate:
    if method == "smooth":
        return Estimate(smooth_count(graph, stars, epsilon=epsilon))
    return Estimate(ladder_count(graph, stars, epsilon=epsilon))


@analysis(epsilon="epsilon")
def _stars_within(graph: Graph[Node], k: int, max_degree: int, *, epsilon: Amount) -> Estimate:
    stars = graph.scaled_star_count(k, max_degree=max_degree) * comb(max_degree, k)
    return estimate(stars, epsilon=epsilon, bound=max_degree)


@analysis(epsilon="epsilon", delta="delta", validate=_check_test)
def triangles_if_stable(graph: Graph[Edge], *, epsilon: Amount, delta: Amount, bound: int) -> Estimate | None:
    """Propose-test-release: the triangles with noise for `bound`, or None if that bound is not safely enough.

    The test passes at least half of the time if `bound` exceeds every pair's common neighbours by 2 ln(1/δ) / ε.
    """
    return _after_test(stable_count(graph, None, epsilon=epsilon, delta=delta, bound=bound), bound, epsilon)


@analysis(epsilon="epsilon", delta="delta", validate=_check_test)
def k_stars_if_stable(graph: Graph[Edge], k: int, *, epsilon: Amount, delta: Amount, bound: int) -> Estimate | None:
    """The same for k-stars. `bound` must cover 2 C(d + 2 ln(1/δ) / ε, k − 1), where d is the largest degree."""
    return _after_test(stable_count(graph, k, epsilon=epsilon, delta=delta, bound=bound), bound, epsilon)


def _after_test(value: int | None, bound: int, epsilon: Amount) -> Estimate | None:
    def margin(confidence: float) -> float:
        return plan_margin(2 * int(bound), epsilon=epsilon, confidence=confidence)  # the test took half of epsilon

    return None if value is None else with_margin(value, margin, bound)


@analysis(epsilon="epsilon", validate=check_limit)
def clustering(graph: Graph[U], *, epsilon: Amount) -> Estimate:
    """The global clustering coefficient: three times `triangles` over the 2-stars, at 3/5 and 2/5 of epsilon.

    Under node privacy both counts are too low, by different shares, so the bias can go either way. It is upward where
    a few hubs hold many open wedges, and downward where a few dense groups hold many triangles.
    """
    closed = triangles(graph, epsilon=epsilon * 3 / 5)
    return ratio(closed, k_stars(graph, 2, epsilon=epsilon * 2 / 5), factor=3, most=1)


@analysis(epsilon="epsilon", validate=check_degrees)
def synthetic(graph: Graph[U], *, epsilon: Amount, max_degree: int = 2048) -> Any:
    """A random `networkx.Graph` from `generate`. The degree distribution and triangles each get half of epsilon.

    Under an epsilon of 0.001, where noise alone can ask for millions of edges, it is scaled down to 100,000.
    """
    degrees = degree_distribution(graph, epsilon=epsilon / 2, max_degree=max_degree)
    max_edges = _EDGES_AT_TINY_EPSILON if epsilon < _TINY_EPSILON else MAX_EDGES
    return generate(degrees, triangles(graph, epsilon=epsilon / 2), max_edges=max_edges)
