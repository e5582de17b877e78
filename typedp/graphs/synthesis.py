"""A synthetic graph: the releases that it is fitted to."""

from typing import Any

from typedp import Amount, Edge, Graph, Outline, analysis, release, whole
from typedp.graphs.centres import check_roster
from typedp.graphs.correlation import assortativity_given
from typedp.graphs.degrees import USUAL_DEGREES, degree_distribution, room_for
from typedp.graphs.generator import MAX_EDGES, Members, Targets, fitted_graph
from typedp.graphs.mixing import homophily
from typedp.graphs.partitions import check_communities, drawn_labels
from typedp.graphs.patterns import triangles
from typedp.graphs.releases import MAX_DEGREE, U, like_epsilon
from typedp.stats.releases import estimate

# Noise alone adds about 100 / epsilon edges to a synthetic graph. Under this epsilon, building them takes too long.
_TINY_EPSILON = 0.001
_EDGES_AT_TINY_EPSILON = 100_000


def _check(
    graph: Outline, max_degree: int, keep_ids: object, communities: int | None, epsilon: Amount, rho: Amount
) -> None:
    whole(max_degree, "max_degree", most=MAX_DEGREE)
    if not isinstance(keep_ids, bool):
        raise TypeError("keep_ids is True or False")
    if (keep_ids or communities is not None) and not graph.is_edge_private:
        raise ValueError("keep_ids and communities speak of single nodes, so they need dp.Edge")
    if keep_ids:
        check_roster(graph, epsilon, rho)
    if communities is not None:
        check_communities(graph, communities, epsilon, rho)


@analysis(epsilon="epsilon", rho="rho", validate=_check)
def synthetic(
    graph: Graph[U],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    max_degree: int = 2048,
    keep_ids: bool = False,
    communities: int | None = None,
) -> Any:
    """A random undirected `networkx.Graph`, whose `graph["fitted"]` says what it was fitted to.

    Edge privacy measures degrees, triangles, assortativity and components, and raises the default `max_degree` if there
    are larger hubs. With a roster, `keep_ids` gives each node about its own degree. `communities` does that too, and
    finds so many communities to wire the nodes in. Node privacy measures degrees and triangles.

    Under an epsilon of 0.001, where noise alone can ask for millions of edges, it is scaled down to 100,000.
    """
    pairs, members = graph.undirected(), None
    by_edge = pairs.as_unit(Edge)
    if by_edge is None:
        spread = degree_distribution(pairs, epsilon=epsilon / 2, rho=rho / 2, max_degree=max_degree)
        targets = Targets(spread, triangles(pairs, epsilon=epsilon / 2, rho=rho / 2))
    elif communities is not None:
        targets = _targets(by_edge, max_degree, epsilon=epsilon * 7 / 20, rho=rho * 7 / 20)
        degrees = release(by_edge.degrees(), epsilon=epsilon / 10, rho=rho / 10)
        labels = drawn_labels(by_edge, degrees, communities, epsilon=epsilon * 13 / 25, rho=rho * 13 / 25)
        within = homophily(by_edge.with_labels(labels), epsilon=epsilon * 3 / 100, rho=rho * 3 / 100)
        members = Members(degrees, labels, within)
    elif keep_ids:
        targets = _targets(by_edge, max_degree, epsilon=epsilon / 2, rho=rho / 2)
        members = Members(release(by_edge.degrees(), epsilon=epsilon / 2, rho=rho / 2))
    else:
        targets = _targets(by_edge, max_degree, epsilon=epsilon, rho=rho)
    most = _EDGES_AT_TINY_EPSILON if like_epsilon(epsilon, rho) < _TINY_EPSILON else MAX_EDGES
    return _with_notes(fitted_graph(targets, members, most), targets, max_degree)


@analysis(epsilon="epsilon", rho="rho")
def _targets(graph: Graph[Edge], max_degree: int, *, epsilon: Amount, rho: Amount) -> Targets:
    room = room_for(estimate(graph.max_degree(), epsilon=epsilon / 25, rho=rho / 25))
    cells = room if max_degree == USUAL_DEGREES else min(room, max_degree)
    spread = degree_distribution(graph, max_degree=cells, epsilon=epsilon * 9 / 25, rho=rho * 9 / 25)
    closed = triangles(graph, epsilon=epsilon / 4, rho=rho / 4)
    correlation = assortativity_given(graph, spread, epsilon=epsilon * 3 / 10, rho=rho * 3 / 10)
    parts = estimate(graph.component_count(lone=False), epsilon=epsilon / 20, rho=rho / 20)
    # Most networks are in one piece, and noise alone should not break them up.
    is_broken = (parts.interval(0.998) or (0, 0))[0] > 1
    return Targets(spread, closed, correlation, round(parts) if is_broken else 1)


def _with_notes(made: Any, targets: Targets, max_degree: int) -> Any:
    spread = targets.degrees
    if spread.bound is not None:
        made.graph["fitted"] += (
            f" Degrees and triangles were cut at bounds, so the true ones may be higher. Hubs above a degree of "
            f"{spread.bound:,} are an extrapolation. The assortativity and the components were assumed, not measured."
        )
    if (spread.bound or len(spread.counts) - 1) == max_degree and spread.counts[-1] >= 0.5:
        made.graph["fitted"] += f" Hubs were cut to a degree of {max_degree:,}. Raise max_degree to keep them."
    return made
