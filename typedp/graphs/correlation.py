"""Whether nodes of high degree are tied to each other."""

from typing import NamedTuple

import numpy as np

from typedp import Amount, Col, Edge, Estimate, Graph, Schema, analysis, release
from typedp.graphs import degree_products
from typedp.graphs.degree_fit import DegreeDistribution, Floats
from typedp.graphs.degrees import degree_distribution, max_degree, room_for
from typedp.graphs.releases import MAX_DEGREE, check_noise, like_epsilon

_HUBS = 64


class _Ends(Schema):
    source_excess: Col[float]
    target_excess: Col[float]


class _Moments(NamedTuple):
    """Of the degree at the end of a random edge."""

    edges: float
    mean: float
    variance: float
    limit: float
    """Of the product of an edge's two degrees, less the mean each."""

    def correlation(self, products: float) -> Estimate:
        return Estimate(min(1.0, max(-1.0, products / self.edges / self.variance)) if self.variance > 1e-9 else 0.0)


def _moments(degrees: Floats, counts: Floats, *, edges: float, noise: float, epsilon: float) -> _Moments:
    """`counts` nodes have each of `degrees`, which hold noise of variance `noise`. The sum will get `epsilon`.

    A lower limit has less noise, and cuts the products of a few hubs. The two balance at about 2 / epsilon pairs.
    """
    second, third = (float(counts @ degrees**power) for power in (2, 3))
    ends = 2 * max(1.0, edges)
    mean = min(max(1.0, (second - noise * counts.sum()) / ends), MAX_DEGREE)
    order = np.argsort(-degrees)
    hubs = np.append(degrees[order], 0)[counts[order].cumsum().searchsorted(np.arange(_HUBS) + 0.5)]
    excess = np.clip(hubs - mean, mean, MAX_DEGREE)
    products = np.sort(np.outer(excess, excess)[np.triu_indices(_HUBS, 1)])
    limit = float(products[-1 - int(min(2 / epsilon, _HUBS))])
    return _Moments(ends / 2, mean, third / ends - 3 * noise - mean**2, limit)


@analysis(epsilon="epsilon", rho="rho", validate=check_noise)
def assortativity(graph: Graph[Edge], *, epsilon: Amount = 0, rho: Amount = 0) -> Estimate:
    """The correlation of the degrees at the ends of an edge, without regard to directions. It has no interval.

    With a roster, one release of the degrees gives their moments and the factors of a sum over the edges. Without one,
    the moments come from the degree distribution, which is less precise.
    """
    pairs = graph.undirected()
    if not pairs.outline().has_roster:
        room = room_for(max_degree(pairs, epsilon=epsilon / 10, rho=rho / 10))
        spread = degree_distribution(pairs, max_degree=room, epsilon=epsilon * 2 / 5, rho=rho * 2 / 5)
        return assortativity_given(pairs, spread, epsilon=epsilon / 2, rho=rho / 2)
    edges = release(pairs.edge_count(), epsilon=epsilon / 20, rho=rho / 20)
    degrees = release(pairs.degrees(), epsilon=epsilon * 11 / 20, rho=rho * 11 / 20)
    noisy = np.clip(np.array(list(degrees.values()), np.float64), -1e18, 1e18)
    noise, for_sum = _degree_noise(epsilon * 11 / 20, rho * 11 / 20), like_epsilon(epsilon * 2 / 5, rho * 2 / 5)
    moments = _moments(noisy, np.ones(len(noisy)), edges=edges, noise=noise, epsilon=for_sum)
    centred = pairs.with_attribute("excess", dict(zip(degrees, (noisy - moments.mean).tolist(), strict=True)))
    products = (_Ends.source_excess * _Ends.target_excess / moments.limit).clip(-1.0, 1.0)
    total = release(centred.edge_table(_Ends).sum(products), epsilon=epsilon * 2 / 5, rho=rho * 2 / 5)
    return moments.correlation(total * moments.limit)


@analysis(epsilon="epsilon", rho="rho")
def assortativity_given(graph: Graph[Edge], spread: DegreeDistribution, *, epsilon: Amount, rho: Amount) -> Estimate:
    degrees, for_sum = np.arange(len(spread.counts), dtype=np.float64), like_epsilon(epsilon / 2, rho / 2)
    moments = _moments(degrees, spread.counts, edges=float(spread.counts @ degrees) / 2, noise=0, epsilon=for_sum)
    if rho:
        return moments.correlation(degree_products(graph, centre=moments.mean, limit=moments.limit, rho=rho))
    return moments.correlation(degree_products(graph, centre=moments.mean, limit=moments.limit, epsilon=epsilon))


def _degree_noise(epsilon: Amount, rho: Amount) -> float:
    """The variance of the discrete noise on a degree, whose bound is 2 in L1 and √2 in L2."""
    amount = min(max(like_epsilon(epsilon, rho), 1e-18), 1e3)
    if not rho:
        return float(0.5 / np.sinh(amount / 4) ** 2)
    if (variance := 4 / amount**2) > 1:
        return variance
    steps = np.arange(-8, 9)
    return float(np.average(steps**2, weights=np.exp(-(steps**2) / (2 * variance))))
