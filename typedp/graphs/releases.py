"""What the analyses of graphs share: releases and choices at an epsilon or a rho, and notes on what a bound cut."""

import math
from collections.abc import Sequence
from typing import TypeVar

from typedp import Amount, Edge, Estimate, Graph, Node, Sensitive, analysis, whole
from typedp.graphs import choose_bound, choose_mixing_bound
from typedp.stats.arguments import OVERFLOWING_POWERS, check_amounts
from typedp.stats.releases import estimate

U = TypeVar("U", Edge, Node)

MAX_DEGREE = 1 << 24
# More than this leaves no noise to speak of, and may not fit a float.
AMPLE = 10**100


def check_limit(max_degree: int | None = None, least_degree: int = 1) -> None:
    if max_degree is not None:
        whole(max_degree, "max_degree", least=least_degree, most=MAX_DEGREE)


def check_noise(epsilon: Amount, rho: Amount) -> None:
    """For an analysis that computes with a noisy number for each node or community."""
    check_amounts(epsilon, rho, OVERFLOWING_POWERS)


def like_epsilon(epsilon: Amount, rho: Amount) -> float:
    """The epsilon whose Laplace noise has the variance of this amount's noise, as a float to divide by."""
    return max(float(min(epsilon, AMPLE)) or 2 * math.sqrt(min(rho, AMPLE)), 1e-300)


def too_low(count: Estimate, bound: int) -> Estimate:
    return Estimate(count, bound=bound, interval=count.interval, bias="low")


@analysis(epsilon="epsilon", rho="rho")
def limited(count: Sensitive[float], bound: int, *, epsilon: Amount, rho: Amount) -> Estimate:
    """A count that leaves out what lies beyond `bound`."""
    return too_low(estimate(count, epsilon=epsilon, rho=rho), bound)


@analysis(epsilon="epsilon", rho="rho")
def chosen_bound(graph: Graph[Node], statistic: str, *, epsilon: Amount, rho: Amount) -> int:
    if rho:
        return choose_bound(graph, statistic, rho=rho)
    return choose_bound(graph, statistic, epsilon=epsilon)


@analysis(epsilon="epsilon", rho="rho")
def chosen_mixing_bound(graph: Graph[Node], labels: Sequence[object], *, epsilon: Amount, rho: Amount) -> int:
    if rho:
        return choose_mixing_bound(graph, labels, rho=rho)
    return choose_mixing_bound(graph, labels, epsilon=epsilon)
