"""Choosing, privately, the bound of a node-private statistic. For the bodies of primitives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from typedp.noise import bernoulli_exp, weighted_index
from typedp.noise.source import noiseless
from typedp.primitives.graphs.kernels.triangle_packing import TOLERANCE
from typedp.primitives.graphs.raw_graph import RawGraph

CANDIDATES = tuple(1 << power for power in range(25))
# Each doubling of the bound doubles the noise, so it has to earn this much in log-odds.
PRICE_OF_DOUBLING = Fraction(3, 2)


@dataclass(frozen=True, repr=False)
class Truncated:
    """A statistic cut down to a bound θ.

    Adding a node changes `value(θ)` by c + δ(θ), where c is the same for every θ, and δ(θ) / θ lies in a public
    interval that holds 0 and has length `spread`.
    """

    value: Callable[[int], Fraction | int]
    at_most: Callable[[int], Fraction | int]  # an upper bound on `value` that is quick to compute
    spread: Fraction | int


def truncated_edges(raw: RawGraph) -> Truncated:
    """Why: a new node that keeps d ≤ θ edges moves the other degrees by at most d, so the count rises by 0 to θ."""
    return Truncated(raw.limited_edges, raw.edges_at_most, 1)


def truncated_nodes(raw: RawGraph) -> Truncated:
    """Why: with θ − 1 picks of each node, a new node raises the count of `node_flow` by 0 to θ."""
    with_edge = int(raw.histogram.sum())
    return Truncated(lambda bound: raw.nodes_by_flow(bound - 1), lambda bound: with_edge, 1)


def truncated_triangles(raw: RawGraph) -> Truncated:
    """Why: a new node raises the optimum by 0 to τ, and either value may fall short of it by the tolerance."""
    return Truncated(raw.packing.value, raw.packing.at_most, 1 + 2 * TOLERANCE)


def truncated_mixing(raw: RawGraph, labels: Sequence[object]) -> Truncated:
    """Why: a new node raises at most len(labels) cells, each as in `truncated_edges`."""
    among = replace(raw.among(labels), protected_side=None)  # the cells limit both ends of an edge

    def value(bound: int) -> int:
        return len(among.ends[0]) if bound >= len(among.histogram) - 1 else sum(among.mixing(labels, bound))

    return Truncated(value, lambda bound: among.edges_at_most(len(labels) * bound), len(labels))


def draw_bound(statistic: Truncated, epsilon: Fraction) -> int:
    """A power of two at which a larger bound would add more noise than signal. ε-DP, with range-bounded loss.

    This is the generalized exponential mechanism (Raskhodnikova and Smith 2016), made sharper for statistics that grow
    with θ and given a public prior. Candidate i has the shortfall s(i) = max(0, (f(j) − f(i)) / θ(j) over j > i), and
    the weight exp(−PRICE_OF_DOUBLING · i − ε · s(i) / (1.5 · spread)). Twice the drawn candidate is returned: the
    draw tends to stop just short, and bias then costs more than noise. `generalized_exponential` cannot do this job:
    a `Sensitive` does not say that a node moves all the values the same way, which is what saves epsilon here.

    Why: let δ(θ) / θ lie in [−a, b]. As θ(i) ≤ θ(j) / 2, adding a node moves each term of s(i) within
    [−a − b/2, b + a/2], an interval of length 1.5 · spread that holds 0. So it moves each maximum within that interval
    too, and the log-weights of all candidates move within a common interval of length ε.

    Small bounds are the slowest to compute and are seldom drawn, so values are computed from the top down, on demand.
    A candidate is proposed with a lower bound on its penalty. Each time that bound rises by x, the candidate survives
    with probability exp(−x). It is returned once its penalty is exact, so it is returned with its exact weight.
    """
    rate = epsilon / (Fraction(3, 2) * statistic.spread)
    values = [statistic.at_most(bound) for bound in CANDIDATES]
    exact_from = len(CANDIDATES)

    def least_penalty(index: int) -> Fraction:
        shortfall, best = Fraction(0), values[index]
        for other in range(max(index + 1, exact_from), len(CANDIDATES)):
            if values[other] > best:  # a larger bound that gains no more cannot raise the shortfall
                best = values[other]
                shortfall = max(shortfall, Fraction(best - values[index], CANDIDATES[other]))
        return PRICE_OF_DOUBLING * index + rate * shortfall

    while True:
        penalties = [least_penalty(index) for index in range(len(CANDIDATES))]
        index = weighted_index(penalties)
        penalty, survives = penalties[index], True
        while survives and index < exact_from:
            exact_from -= 1
            values[exact_from] = statistic.value(CANDIDATES[exact_from])
            penalty, earlier = least_penalty(index), penalty
            survives = penalty == earlier if noiseless() else bernoulli_exp(penalty - earlier)
        if survives:
            return 2 * CANDIDATES[index]
