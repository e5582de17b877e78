"""Mechanisms that read a graph itself, because their noise depends on more of it than one bounded value."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np

from typedp.algebra.amounts import Amount, exact, root_bounds, to_float, whole
from typedp.contracts.statement import Costs
from typedp.contracts.units import Edge, Node
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.scope import announced
from typedp.core.spending import describe_noise
from typedp.noise import discrete_gaussian, discrete_laplace
from typedp.noise.local_sensitivity import propose_test_release, smooth_release
from typedp.primitives.graphs import bound_choice
from typedp.primitives.graphs.arguments import MAX_MIXED_LABELS, check_choice, check_graph, check_values, star_size
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.graphs.label_pass import draw_in_order
from typedp.primitives.graphs.labels import check_labels
from typedp.primitives.graphs.ladder import ladder, least_reaching
from typedp.primitives.graphs.local_counts import LocalCount, local_stars, local_triangles

K = TypeVar("K")

_InRange: TypeAlias = Literal["epsilon; rho = epsilon**2 / 8"]
_InRho: TypeAlias = Literal["rho = rho"]

_STEPS = 1 << 20
_TRUNCATED = {
    "edges": bound_choice.truncated_edges,
    "nodes": bound_choice.truncated_nodes,
    "triangles": bound_choice.truncated_triangles,
}


def _check_pattern(stars: int | None, bound: int = 1) -> None:
    whole(bound, "bound")
    if stars is not None:
        star_size(stars)


def _epsilon(epsilon: Amount, rho: Amount, per_rho: int) -> Fraction:
    """The epsilon that was given, or one of at most sqrt(per_rho * rho).

    An epsilon-DP step has rho = epsilon**2 / 2. If its loss lies in a range of width epsilon, as the exponential
    mechanism's does, it has rho = epsilon**2 / 8 (Cesar and Rogers 2021).
    """
    return root_bounds(per_rho * exact(rho), 2)[0] if rho else exact(epsilon)


@overload
def ladder_count(graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount) -> Costs[int, _InRange]: ...
@overload
def ladder_count(graph: Graph[Edge], stars: int | None = None, *, rho: Amount) -> Costs[int, _InRho]: ...
@primitive(validate=_check_pattern)
def ladder_count(graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount = 0, rho: Amount = 0) -> Any:
    """The number of k-stars with k = `stars`, or else of triangles.

    Why: a `LocalCount` is what `ladder` asks for, which is an exponential mechanism.
    """
    count = _count(graph, stars)
    describe_noise("ladder")
    return ladder(count.value, count.reach, ceiling=count.ceiling, epsilon=_epsilon(epsilon, rho, 8))


@overload
def smooth_count(
    graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount
) -> Costs[int, Literal["epsilon"]]: ...
@overload
def smooth_count(graph: Graph[Edge], stars: int | None = None, *, rho: Amount) -> Costs[int, _InRho]: ...
@primitive(validate=_check_pattern)
def smooth_count(graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount = 0, rho: Amount = 0) -> Any:
    """The same count with Cauchy noise. Why: a `LocalCount` is what `smooth_release` asks for."""
    count = _count(graph, stars)
    describe_noise("Cauchy")
    noisy = smooth_release(count.value, count.bound_at, ceiling=count.ceiling, epsilon=_epsilon(epsilon, rho, 2))
    return max(-count.ceiling, min(noisy, count.ceiling))  # so that it always fits a float


@overload
def stable_count(
    graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount, delta: Amount, bound: int
) -> Costs[int | None, Literal["epsilon; delta = delta"]]: ...
@overload
def stable_count(
    graph: Graph[Edge], stars: int | None = None, *, rho: Amount, delta: Amount, bound: int
) -> Costs[int | None, Literal["rho = rho; delta = delta"]]: ...
@primitive(validate=_check_pattern)
def stable_count(
    graph: Graph[Edge], stars: int | None = None, *, epsilon: Amount = 0, rho: Amount = 0, delta: Amount, bound: int
) -> Any:
    """The same count by propose-test-release, or None.

    Why: the distance is the least t with I(t) > bound. A neighbour's I(t) is at most our I(t + 1) and the other way
    round, so their distances differ by at most 1. At a distance of 1 or more, I(0) ≤ bound.
    """
    count, each = _count(graph, stars), _epsilon(epsilon, rho, 2)
    describe_noise("discrete Laplace", scale=2 * int(bound) / each)
    distance = least_reaching(count.bound_at, int(bound) + 1)
    return propose_test_release(count.value, distance=distance, bound=int(bound), epsilon=each, delta=exact(delta))


def _count(graph: Graph[Edge], stars: int | None) -> LocalCount:
    if stars is not None:
        return local_stars(graph._raw, int(stars))
    with announced("Counting triangles"):
        return local_triangles(graph._raw)


def _check_statistic(statistic: str) -> None:
    check_choice(statistic, "statistic", tuple(_TRUNCATED))


@overload
def choose_bound(graph: Graph[Node], statistic: str, *, epsilon: Amount) -> Costs[int, _InRange]: ...
@overload
def choose_bound(graph: Graph[Node], statistic: str, *, rho: Amount) -> Costs[int, _InRho]: ...
@primitive(validate=_check_statistic)
def choose_bound(graph: Graph[Node], statistic: str, *, epsilon: Amount = 0, rho: Amount = 0) -> Any:
    """Choose `max_degree` for counting "edges" or "nodes", or `max_triangles` for "triangles".

    The result is a power of two from 2 to 2**25 that balances bias against noise, for a release at a similar epsilon.

    Why: `bound_choice.draw_bound` keeps the loss within a range of width epsilon, as `exponential` does.
    """
    describe_noise("generalized exponential")
    with announced("Choosing a bound"):
        return bound_choice.draw_bound(_TRUNCATED[statistic](graph._raw), _epsilon(epsilon, rho, 8))


def check_mixing(graph: Outline, labels: Sequence[object]) -> None:
    """For `validate=`: refuse what `mixing_matrix` and `choose_mixing_bound` would."""
    check_labels(labels, most=MAX_MIXED_LABELS)
    check_graph(graph, labels=True)


@overload
def choose_mixing_bound(graph: Graph[Node], labels: Sequence[object], *, epsilon: Amount) -> Costs[int, _InRange]: ...
@overload
def choose_mixing_bound(graph: Graph[Node], labels: Sequence[object], *, rho: Amount) -> Costs[int, _InRho]: ...
@primitive(validate=check_mixing)
def choose_mixing_bound(graph: Graph[Node], labels: Sequence[object], *, epsilon: Amount = 0, rho: Amount = 0) -> Any:
    """`choose_bound` for the sum of the mixing matrix. Why: the same, with `bound_choice.truncated_mixing`."""
    describe_noise("generalized exponential")
    with announced("Choosing a bound"):
        return bound_choice.draw_bound(bound_choice.truncated_mixing(graph._raw, labels), _epsilon(epsilon, rho, 8))


def _check_pass(degrees: Mapping[Any, float], k: int) -> None:
    whole(k, "k", most=MAX_MIXED_LABELS)
    check_values(degrees)


@overload
def draw_labels(
    graph: Graph[Edge], degrees: Mapping[K, float], k: int, *, epsilon: Amount
) -> Costs[dict[K, int], _InRange]: ...
@overload
def draw_labels(
    graph: Graph[Edge], degrees: Mapping[K, float], k: int, *, rho: Amount
) -> Costs[dict[K, int], _InRho]: ...
@primitive(validate=_check_pass)
def draw_labels(graph: Graph[Edge], degrees: Mapping[K, float], k: int, *, epsilon: Amount = 0, rho: Amount = 0) -> Any:
    """A label from 0 to k − 1 for each node of the public `degrees`, which tends to be that of its neighbours.

    Why: the order of the visits follows from `degrees`. For the rest, see `label_pass`.
    """
    nodes, rate = list(degrees), _epsilon(epsilon, rho, 8)
    volumes = np.clip(np.nan_to_num(np.fromiter(degrees.values(), np.float64, len(nodes))), 0, 2**31)
    order = np.argsort(-volumes, kind="stable")
    turns = np.append(np.argsort(order), -1)
    describe_noise("exponential mechanism", scale=1 / rate)
    with announced("Drawing labels"):
        labels = draw_in_order(graph._raw.edges, turns[graph._raw.places_in(nodes)], volumes[order], int(k), rate)
    return dict(zip(nodes, labels[turns[:-1]].tolist(), strict=True))


def _check_products(centre: float, limit: Amount) -> None:
    if abs(exact(centre, "centre")) > 1e100 or not 1e-100 <= exact(limit, "limit") <= 1e100:
        raise ValueError("limit must be from 1e-100 to 1e100, and centre within 1e100 of 0")


@overload
def degree_products(
    graph: Graph[Edge], *, centre: float, limit: Amount, epsilon: Amount
) -> Costs[float, Literal["epsilon"]]: ...
@overload
def degree_products(graph: Graph[Edge], *, centre: float, limit: Amount, rho: Amount) -> Costs[float, _InRho]: ...
@primitive(validate=_check_products)
def degree_products(graph: Graph[Edge], *, centre: float, limit: Amount, epsilon: Amount = 0, rho: Amount = 0) -> Any:
    """The sum over edges of (x(u) − centre) · (x(v) − centre), each clipped to ±limit, where x is a noisy degree.

    It needs no roster. The degrees and the sum each get half of the budget, and only the sum is released.

    Why: take a roster with the nodes of two neighbours, and release each degree. An edge moves two of them by 1. Given
    those, an edge moves the sum by at most `limit`. The sum does not read the x of a node without edges, so leaving
    those undrawn changes nothing.
    """
    raw, most, half = graph._raw.undirected, exact(limit), exact(rho or epsilon) / 2
    describe_noise("discrete Gaussian" if rho else "discrete Laplace")
    if rho:
        blur, noise = (
            discrete_gaussian(variance=1 / half, size=raw.size),
            discrete_gaussian(variance=_STEPS**2 / (2 * half)),
        )
    else:
        blur, noise = discrete_laplace(2 / half, raw.size), discrete_laplace(_STEPS / half)
    centred = np.clip(raw.degrees + blur, -(2**60), 2**60).astype(np.float64) - float(centre)
    products = np.clip(centred[raw.edges.low] * centred[raw.edges.high], -float(most), float(most)) / float(most)
    cells = np.clip(np.rint(products * _STEPS), -_STEPS, _STEPS).astype(np.int64)
    return to_float(int(cells.sum()) + noise, most / _STEPS)
