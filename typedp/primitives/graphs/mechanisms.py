"""Mechanisms that read a graph itself, because their noise depends on more of it than one bounded value."""

from collections.abc import Sequence
from typing import Literal

from typedp.algebra.amounts import Amount, exact, whole
from typedp.contracts.statement import Costs
from typedp.contracts.units import Edge, Node
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.scope import announced
from typedp.core.spending import describe_noise
from typedp.noise.local_sensitivity import propose_test_release, smooth_release
from typedp.primitives.graphs import bound_choice
from typedp.primitives.graphs.arguments import MAX_MIXED_LABELS, check_choice, star_size
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.graphs.labels import UNLABELLED, check_labels
from typedp.primitives.graphs.ladder import ladder, least_reaching
from typedp.primitives.graphs.local_counts import LocalCount, local_stars, local_triangles

_TRUNCATED = {
    "edges": bound_choice.truncated_edges,
    "nodes": bound_choice.truncated_nodes,
    "triangles": bound_choice.truncated_triangles,
}


def _check_pattern(stars: int | None, bound: int = 1) -> None:
    whole(bound, "bound")
    if stars is not None:
        star_size(stars)


@primitive(validate=_check_pattern)
def ladder_count(graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount) -> Costs[int, Literal["epsilon"]]:
    """The number of k-stars with k = `stars`, or else of triangles. Why: a `LocalCount` is what `ladder` asks for."""
    count = _count(graph, stars)
    describe_noise("ladder")
    return ladder(count.value, count.reach, ceiling=count.ceiling, epsilon=exact(epsilon))


@primitive(validate=_check_pattern)
def smooth_count(graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount) -> Costs[int, Literal["epsilon"]]:
    """The same count with Cauchy noise. Why: a `LocalCount` is what `smooth_release` asks for."""
    count = _count(graph, stars)
    describe_noise("Cauchy")
    noisy = smooth_release(count.value, count.bound_at, ceiling=count.ceiling, epsilon=exact(epsilon))
    return max(-count.ceiling, min(noisy, count.ceiling))  # so that it always fits a float


@primitive(validate=_check_pattern)
def stable_count(
    graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount, delta: Amount, bound: int
) -> Costs[int | None, Literal["epsilon; delta = delta"]]:
    """The same count by propose-test-release, or None.

    Why: the distance is the least t with I(t) > bound. A neighbour's I(t) is at most our I(t + 1) and the other way
    round, so their distances differ by at most 1. At a distance of 1 or more, I(0) ≤ bound.
    """
    count = _count(graph, stars)
    describe_noise("discrete Laplace", scale=2 * int(bound) / exact(epsilon))
    distance = least_reaching(count.bound_at, int(bound) + 1)
    return propose_test_release(
        count.value, distance=distance, bound=int(bound), epsilon=exact(epsilon), delta=exact(delta)
    )


def _count(graph: Graph[Edge], stars: int | None) -> LocalCount:
    if stars is not None:
        return local_stars(graph._raw, int(stars))
    with announced("Counting triangles"):
        return local_triangles(graph._raw)


def _check_statistic(statistic: str) -> None:
    check_choice(statistic, "statistic", tuple(_TRUNCATED))


@primitive(validate=_check_statistic)
def choose_bound(
    graph: Graph[Node], statistic: str, *, epsilon: Amount
) -> Costs[int, Literal["epsilon; rho = epsilon**2 / 8"]]:
    """Choose `max_degree` for counting "edges" or "nodes", or `max_triangles` for "triangles".

    The result is a power of two from 2 to 2**25 that balances bias against noise, for a release at a similar epsilon.

    Why: `bound_choice.draw_bound` keeps the loss within a range of width epsilon, as `exponential` does.
    """
    describe_noise("generalized exponential")
    with announced("Choosing a bound"):
        return bound_choice.draw_bound(_TRUNCATED[statistic](graph._raw), exact(epsilon))


def check_mixing(graph: Outline, labels: Sequence[object]) -> None:
    """For `validate=`: refuse what `mixing_matrix` and `choose_mixing_bound` would."""
    check_labels(labels, most=MAX_MIXED_LABELS)
    if not graph.has_labels:
        raise ValueError(UNLABELLED)


@primitive(validate=check_mixing)
def choose_mixing_bound(
    graph: Graph[Node], labels: Sequence[object], *, epsilon: Amount
) -> Costs[int, Literal["epsilon"]]:
    """`choose_bound` for the sum of the mixing matrix. Why: the same, with `bound_choice.truncated_mixing`."""
    describe_noise("generalized exponential")
    with announced("Choosing a bound"):
        return bound_choice.draw_bound(bound_choice.truncated_mixing(graph._raw, labels), exact(epsilon))
