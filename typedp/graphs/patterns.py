"""Triangles, stars and clustering."""

from math import comb, sqrt
from typing import Any, Literal, TypeAlias

from typedp import Amount, Edge, Estimate, Graph, Node, Outline, analysis, plan_margin, whole
from typedp.graphs import ladder_count, smooth_count, stable_count
from typedp.graphs.ladder_margin import with_ladder_interval
from typedp.graphs.releases import AMPLE, U, check_limit, chosen_bound, limited
from typedp.stats.intervals import ratio, with_margin
from typedp.stats.releases import estimate

Method: TypeAlias = Literal["ladder", "smooth"]

MAX_STAR = 10


def _check_method(graph: Outline, method: object, max_degree: int | None, interval: bool) -> None:
    if method not in ("ladder", "smooth"):
        raise ValueError(f"method must be 'ladder' or 'smooth', not {method!r}")
    if method == "smooth" and (not graph.is_edge_private or max_degree is not None or interval):
        raise ValueError('method="smooth" needs edge privacy, and takes no max_degree or interval')
    _check_interval(interval)


def _check_interval(interval: object) -> None:
    if not isinstance(interval, bool):
        raise TypeError("interval is True or False. Give the confidence to the result's interval()")


def _check_triangles(graph: Outline, method: object, max_degree: Any, max_triangles: Any, interval: bool) -> None:
    check_limit(max_degree)
    _check_method(graph, method, max_degree, interval)
    if max_triangles is not None:
        whole(max_triangles, "max_triangles")
        if graph.is_edge_private:
            raise ValueError("max_triangles is for node privacy. Under edge privacy, give max_degree or no bound")
    if max_degree is not None and not graph.is_edge_private:
        raise ValueError("Under node privacy, triangles are limited by max_triangles, not by max_degree")


def _check_stars(graph: Outline, k: int, method: object, max_degree: int | None, interval: bool) -> None:
    check_limit(max_degree, whole(k, "k", least=2, most=MAX_STAR))
    _check_method(graph, method, max_degree, interval)


def _check_test(delta: Amount, bound: int, k: int = 2) -> None:
    whole(k, "k", least=2, most=MAX_STAR)
    if not delta:
        raise ValueError("delta must be above 0")
    whole(bound, "bound")


@analysis(epsilon="epsilon", rho="rho", validate=_check_triangles)
def triangles(
    graph: Graph[U],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    method: Method = "ladder",
    max_degree: int | None = None,
    max_triangles: int | None = None,
    interval: bool = False,
) -> Estimate:
    """The number of triangles.

    Edge privacy uses `method`, whose noise is symmetric and has a private scale. `interval` spends 1/5 to bound that
    scale. With `max_degree` it counts among each node's first edges instead. Node privacy counts at most
    `max_triangles` at each node, or spends 2/5 to choose that number. Counts with a bound always have an interval, and
    are too low where nodes exceed it.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        if max_degree is not None:
            return limited(by_edge.triangle_count(max_degree=max_degree), max_degree, epsilon=epsilon, rho=rho)
        return _count_locally(by_edge, None, method, interval, epsilon=epsilon, rho=rho)
    assert by_node is not None
    if max_triangles is not None:
        return limited(by_node.triangle_count(max_triangles=max_triangles), max_triangles, epsilon=epsilon, rho=rho)
    chosen = chosen_bound(by_node, "triangles", epsilon=epsilon * 2 / 5, rho=rho * 2 / 5)
    return limited(by_node.triangle_count(max_triangles=chosen), chosen, epsilon=epsilon * 3 / 5, rho=rho * 3 / 5)


@analysis(epsilon="epsilon", rho="rho", validate=_check_stars)
def k_stars(
    graph: Graph[U],
    k: int,
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    method: Method = "ladder",
    max_degree: int | None = None,
    interval: bool = False,
) -> Estimate:
    """The number of ways to pick a node and k of its neighbours, for k from 2 to 10.

    Edge privacy uses `method` and `interval`, as for `triangles`. Node privacy limits degrees to `max_degree`, or
    spends 1/3 to choose it. Most stars sit at hubs, so that count can be far too low, and more so for larger k.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return _count_locally(by_edge, k, method, interval, epsilon=epsilon, rho=rho)
    assert by_node is not None
    if max_degree is not None:
        return _stars_within(by_node, k, max_degree, epsilon=epsilon, rho=rho)
    chosen = chosen_bound(by_node.undirected(), "edges", epsilon=epsilon / 3, rho=rho / 3)
    return _stars_within(by_node, k, max(k, chosen), epsilon=epsilon * 2 / 3, rho=rho * 2 / 3)


@analysis(epsilon="epsilon", rho="rho")
def _count_locally(
    graph: Graph[Edge], stars: int | None, method: Method, interval: bool, *, epsilon: Amount, rho: Amount
) -> Estimate:
    if method == "smooth":
        return Estimate(smooth_count(graph, stars, rho=rho) if rho else smooth_count(graph, stars, epsilon=epsilon))
    if not interval:
        return Estimate(_by_ladder(graph, stars, epsilon=epsilon, rho=rho))
    base = graph.max_common_neighbours() if stars is None else graph.undirected().max_degree()
    scale = estimate(base, epsilon=epsilon / 5, rho=rho / 5)
    count = _by_ladder(graph, stars, epsilon=epsilon * 4 / 5, rho=rho * 4 / 5)
    spent = float(min(epsilon, AMPLE)) * 4 / 5 or sqrt(8 * min(rho, AMPLE) * 4 / 5)
    return with_ladder_interval(count, scale, stars=stars, epsilon=spent)


@analysis(epsilon="epsilon", rho="rho")
def _by_ladder(graph: Graph[Edge], stars: int | None, *, epsilon: Amount, rho: Amount) -> int:
    return ladder_count(graph, stars, rho=rho) if rho else ladder_count(graph, stars, epsilon=epsilon)


@analysis(epsilon="epsilon", rho="rho")
def _stars_within(graph: Graph[Node], k: int, max_degree: int, *, epsilon: Amount, rho: Amount) -> Estimate:
    stars = graph.scaled_star_count(k, max_degree=max_degree) * comb(max_degree, k)
    return limited(stars, max_degree, epsilon=epsilon, rho=rho)


@analysis(epsilon="epsilon", rho="rho", delta="delta", validate=_check_test)
def triangles_if_stable(
    graph: Graph[Edge], *, epsilon: Amount = 0, rho: Amount = 0, delta: Amount, bound: int
) -> Estimate | None:
    """Propose-test-release: the triangles with noise for `bound`, or None if that bound is not safely enough.

    The test passes at least half of the time if `bound` exceeds every pair's common neighbours by 2 ln(1/δ) / ε. A rho
    stands for ε = √(2 rho).
    """
    return _if_stable(graph, None, bound, epsilon=epsilon, rho=rho, delta=delta)


@analysis(epsilon="epsilon", rho="rho", delta="delta", validate=_check_test)
def k_stars_if_stable(
    graph: Graph[Edge], k: int, *, epsilon: Amount = 0, rho: Amount = 0, delta: Amount, bound: int
) -> Estimate | None:
    """The same for k-stars. `bound` must cover 2 C(d + 2 ln(1/δ) / ε, k − 1), where d is the largest degree."""
    return _if_stable(graph, k, bound, epsilon=epsilon, rho=rho, delta=delta)


@analysis(epsilon="epsilon", rho="rho", delta="delta")
def _if_stable(
    graph: Graph[Edge], stars: int | None, bound: int, *, epsilon: Amount, rho: Amount, delta: Amount
) -> Estimate | None:
    if rho:
        count = stable_count(graph, stars, rho=rho, delta=delta, bound=bound)
        return _after_test(count, bound, sqrt(2 * min(rho, AMPLE)))
    return _after_test(stable_count(graph, stars, epsilon=epsilon, delta=delta, bound=bound), bound, epsilon)


def _after_test(value: int | None, bound: int, epsilon: Amount) -> Estimate | None:
    def margin(confidence: float) -> float:
        return plan_margin(2 * int(bound), epsilon=epsilon, confidence=confidence)  # the test took half of epsilon

    return None if value is None else with_margin(value, margin, bound)


@analysis(epsilon="epsilon", rho="rho", validate=_check_interval)
def clustering(graph: Graph[U], *, epsilon: Amount = 0, rho: Amount = 0, interval: bool = False) -> Estimate:
    """The global clustering coefficient: three times `triangles` over the 2-stars, at 3/5 and 2/5 of the budget.

    Under node privacy both counts are too low, by different shares, so the bias can go either way. It is upward where
    a few hubs hold many open wedges, and downward where a few dense groups hold many triangles.
    """
    closed = triangles(graph, epsilon=epsilon * 3 / 5, rho=rho * 3 / 5, interval=interval)
    wedges = k_stars(graph, 2, epsilon=epsilon * 2 / 5, rho=rho * 2 / 5, interval=interval)
    return ratio(closed, wedges, factor=3, most=1)
