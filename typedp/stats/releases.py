"""A release and a choice for analyses whose caller gives either an epsilon or a rho."""

from collections.abc import Mapping
from typing import TypeVar

from typedp.algebra.amounts import Amount
from typedp.contracts.norms import L1, LInf
from typedp.core.analysis import analysis
from typedp.core.sensitive import Sensitive
from typedp.primitives.mechanisms.additive import gaussian, laplace
from typedp.primitives.mechanisms.exponential import exponential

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
