"""How degrees are spread."""

from typedp import Amount, Edge, Estimate, Graph, Node, Outline, analysis, release, whole
from typedp.graphs import check_graph
from typedp.graphs.degree_fit import DegreeDistribution, band_starts, fit_bands, fit_tail
from typedp.graphs.releases import MAX_DEGREE, U, chosen_bound, like_epsilon
from typedp.stats.releases import estimate

USUAL_DEGREES = 2048
# Below this epsilon, half the bound that suits an edge count gives a closer distribution.
_AMPLE_EPSILON = 10


def check_direction(graph: Outline, direction: object, side: int | None) -> None:
    if direction not in (None, "in", "out"):
        raise ValueError(f"direction must be 'in' or 'out', not {direction!r}")
    if direction is not None and side is not None:
        raise ValueError("Give direction or side, not both")
    check_graph(graph, directed=direction is not None, side=side)


def _check_degrees(graph: Outline, max_degree: int, bound: int | None, direction: object, side: int | None) -> None:
    whole(max_degree, "max_degree", most=MAX_DEGREE)
    if bound is not None:
        whole(bound, "bound")
    check_direction(graph, direction, side)


@analysis(epsilon="epsilon", rho="rho", validate=_check_degrees)
def degree_distribution(
    graph: Graph[U],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    max_degree: int,
    bound: int | None = None,
    direction: str | None = None,
    side: int | None = None,
) -> DegreeDistribution:
    """The number of nodes of each degree up to `max_degree`, whose cell takes all higher degrees.

    Node privacy limits degrees to `bound`, or spends 1/10 to choose it. The result is then smoothed over bands of
    degrees, and beyond the bound it is an extrapolation.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        listed = len(by_edge.roster(side=side)) if by_edge.outline().has_roster else None
        if direction is not None:
            tail = release(by_edge.directed_degree_tail(direction, max_degree=max_degree), epsilon=epsilon, rho=rho)
            return fit_tail(tail, 1, epsilon, rho, listed)
        tail = release(by_edge.degree_tail(max_degree=max_degree, side=side), epsilon=epsilon, rho=rho)
        return fit_tail(tail, 2, epsilon, rho, listed)
    assert by_node is not None
    if bound is not None:
        return _in_bands(by_node, max_degree, min(bound, max_degree), direction, side, epsilon=epsilon, rho=rho)
    chosen = chosen_bound(by_node, "edges", epsilon=epsilon / 10, rho=rho / 10)
    limit = min(chosen // (2 if like_epsilon(epsilon, rho) < _AMPLE_EPSILON else 1), max_degree)
    return _in_bands(by_node, max_degree, limit, direction, side, epsilon=epsilon * 9 / 10, rho=rho * 9 / 10)


@analysis(epsilon="epsilon", rho="rho")
def _in_bands(
    graph: Graph[Node],
    max_degree: int,
    bound: int,
    direction: str | None,
    side: int | None,
    *,
    epsilon: Amount,
    rho: Amount,
) -> DegreeDistribution:
    """A sum over a band has the bound of a single degree's count, so its mean has less noise by the band's width."""
    starts = band_starts(int(bound), like_epsilon(epsilon, rho))
    if direction is None:
        sums = release(graph.degree_tail(max_degree=bound, starts=starts, side=side), epsilon=epsilon, rho=rho)
    else:
        sums = release(graph.directed_degree_tail(direction, max_degree=bound, starts=starts), epsilon=epsilon, rho=rho)
    return fit_bands(sums, starts, bound=int(bound), max_degree=int(max_degree))


@analysis(epsilon="epsilon", rho="rho")
def max_degree(graph: Graph[Edge], *, epsilon: Amount = 0, rho: Amount = 0) -> Estimate:
    """The largest degree."""
    return estimate(graph.max_degree(), epsilon=epsilon, rho=rho)


def room_for(largest: Estimate) -> int:
    """A `max_degree` for that largest degree. Cells far above it would fill with hubs that noise made up."""
    low, high = (largest.interval(0.99) or (0, 0))[0], (largest.interval(0.8) or (0, 0))[1]
    return int(max(1, min(high, max(USUAL_DEGREES, 2 * low), MAX_DEGREE)))


@analysis(epsilon="epsilon", rho="rho")
def degeneracy(graph: Graph[Edge], *, epsilon: Amount = 0, rho: Amount = 0) -> Estimate:
    """The largest k for which the graph has a k-core."""
    return estimate(graph.degeneracy(), epsilon=epsilon, rho=rho)
