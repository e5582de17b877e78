"""Releases and a choice for analyses whose caller gives either an epsilon or a rho."""

from collections.abc import Mapping
from functools import cache
from typing import TypeVar

from typedp import L1, Amount, Estimate, LInf, Sensitive, analysis, error_bar, exponential, gaussian, laplace
from typedp.stats.intervals import with_margin

K = TypeVar("K")
V = TypeVar("V")


@analysis(epsilon="epsilon", rho="rho")
def release(value: Sensitive[V, str, L1], *, epsilon: Amount = 0, rho: Amount = 0) -> V:
    """`laplace` for an epsilon, `gaussian` for a rho. Give one of the two."""
    if rho:
        return gaussian(value, rho=rho)
    else:
        return laplace(value, epsilon=epsilon)


@analysis(epsilon="epsilon", rho="rho")
def select(scores: Sensitive[Mapping[K, float], str, LInf], *, epsilon: Amount = 0, rho: Amount = 0) -> K:
    """`exponential` at an epsilon or at a rho. Give one of the two."""
    if rho:
        return exponential(scores, rho=rho)
    else:
        return exponential(scores, epsilon=epsilon)


@analysis(epsilon="epsilon", rho="rho")
def estimate(value: Sensitive[float], *, epsilon: Amount, rho: Amount = 0) -> Estimate:
    """`release`, with its error bar."""
    return with_margin(release(value, epsilon=epsilon, rho=rho), error_bar(value, epsilon=epsilon, rho=rho))


@analysis(epsilon="epsilon", rho="rho")
def estimate_cells(cells: Sensitive[Mapping[K, float]], *, epsilon: Amount, rho: Amount = 0) -> dict[K, Estimate]:
    margin = cache(error_bar(cells, epsilon=epsilon, rho=rho))
    return {key: with_margin(cell, margin) for key, cell in release(cells, epsilon=epsilon, rho=rho).items()}
