"""How degrees are spread."""

from typedp import Amount, Edge, Estimate, Graph, Node, analysis, laplace, whole
from typedp.graphs import choose_bound
from typedp.graphs.degree_fit import DegreeDistribution, band_starts, fit_bands, fit_tail
from typedp.graphs.sizes import MAX_DEGREE, U, check_limit
from typedp.stats.releases import estimate

# Below this epsilon, half the bound that suits an edge count gives a closer distribution.
_AMPLE_EPSILON = 10


def check_degrees(epsilon: Amount, max_degree: int, bound: int | None = None) -> None:
    whole(max_degree, "max_degree", most=MAX_DEGREE)
    if bound is not None:
        whole(bound, "bound")
    check_limit(epsilon)


@analysis(epsilon="epsilon", validate=check_degrees)
def degree_distribution(
    graph: Graph[U], *, epsilon: Amount, max_degree: int, bound: int | None = None
) -> DegreeDistribution:
    """The number of nodes of each degree up to `max_degree`, whose cell takes all higher degrees.

    Node privacy limits degrees to `bound`, or spends 1/10 of epsilon to choose it. The result is then smoothed over
    bands of degrees, and beyond the bound it is an extrapolation.
    """
    by_edge, by_node = graph.as_unit(Edge), graph.as_unit(Node)
    if by_edge is not None:
        return fit_tail(laplace(by_edge.degree_tail(max_degree=max_degree), epsilon=epsilon))
    assert by_node is not None
    if bound is not None:
        return _in_bands(by_node, epsilon=epsilon, max_degree=max_degree, bound=min(bound, max_degree))
    chosen = choose_bound(by_node, "edges", epsilon=epsilon / 10) // (2 if epsilon < _AMPLE_EPSILON else 1)
    return _in_bands(by_node, epsilon=epsilon * 9 / 10, max_degree=max_degree, bound=min(chosen, max_degree))


@analysis(epsilon="epsilon")
def _in_bands(graph: Graph[Node], *, epsilon: Amount, max_degree: int, bound: int) -> DegreeDistribution:
    """A sum over a band has the bound of a single degree's count, so its mean has less noise by the band's width."""
    starts = band_starts(int(bound), float(epsilon))
    sums = laplace(graph.degree_tail(max_degree=bound, starts=starts), epsilon=epsilon)
    return fit_bands(sums, starts, bound=int(bound), max_degree=int(max_degree))


@analysis(epsilon="epsilon", validate=check_limit)
def max_degree(graph: Graph[Edge], *, epsilon: Amount) -> Estimate:
    """The largest degree."""
    return estimate(graph.max_degree(), epsilon=epsilon)


@analysis(epsilon="epsilon", validate=check_limit)
def degeneracy(graph: Graph[Edge], *, epsilon: Amount) -> Estimate:
    """The largest k for which the graph has a k-core."""
    return estimate(graph.degeneracy(), epsilon=epsilon)
