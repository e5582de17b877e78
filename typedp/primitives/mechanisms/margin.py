"""Error bars for `laplace` and `gaussian`."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from typedp.accuracy.planning import one_amount
from typedp.accuracy.tails import gaussian_margin, laplace_margin
from typedp.algebra.amounts import Amount
from typedp.contracts.aliases import Costs
from typedp.contracts.norms import L2
from typedp.core.primitive import primitive
from typedp.core.sensitive import Sensitive
from typedp.primitives.mechanisms.additive import converted_rho


@primitive
def margin(
    value: Sensitive[object, str, L2],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    delta: Amount = 0,
    confidence: float = 0.95,
) -> Costs[float, Literal["0"]]:
    """Half the width of the interval that holds one cell's noise. Why it is free: the bound and grid are public.

    `epsilon` alone describes `laplace`. `rho`, or `epsilon` with `delta`, describes `gaussian`.
    """
    if delta and rho:
        raise ValueError("delta goes with epsilon, not with rho")
    if delta:
        epsilon, rho = 0, converted_rho(epsilon, delta)
    return error_bar(value, epsilon=epsilon, rho=rho)(confidence)


@primitive
def error_bar(
    value: Sensitive[object, str, L2], *, epsilon: Amount = 0, rho: Amount = 0
) -> Costs[Callable[[float], float], Literal["0"]]:
    """`margin` as a function of the confidence. Why it may outlive the analysis: it holds only the bound and grid."""
    amount, bounds = one_amount(epsilon, rho), value._bound.facts
    if rho:
        return partial(gaussian_margin, bounds["l2"] ** 2 / (2 * amount), value._grid)
    if "l1" not in bounds:
        raise ValueError("Laplace noise needs an L1 bound, and this value has only an L2 bound. Give rho instead")
    return partial(laplace_margin, bounds["l1"] / amount, value._grid)
