"""The Gaussian mechanism."""

from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeVar, overload

from typedp.accuracy.tails import gaussian_margin
from typedp.algebra.amounts import Amount, exact, root_bounds, to_float
from typedp.algebra.conversion import to_rho
from typedp.core.annotations import Costs
from typedp.core.norms import L2
from typedp.core.primitive import primitive
from typedp.core.sensitive import Sensitive
from typedp.core.spending import describe_noise
from typedp.noise.gaussian import discrete_gaussian
from typedp.primitives.mechanisms.released import released

V = TypeVar("V")


def converted_rho(epsilon: object, delta: object) -> Fraction:
    if not (rho := exact(to_rho(exact(epsilon, "epsilon"), exact(delta, "delta")))):
        raise ValueError("This epsilon and delta are too small to convert to a rho above 0")
    return rho


def _validate(epsilon: object, delta: object) -> None:
    if epsilon is not None:
        converted_rho(epsilon, delta)


@overload
def gaussian(value: Sensitive[V, str, L2], *, rho: Amount) -> Costs[V, Literal["rho = rho"]]: ...
@overload
def gaussian(
    value: Sensitive[V, str, L2], *, sigma: Amount
) -> Costs[V, Literal["rho = value**2 / (2 * sigma**2)"]]: ...
@overload
def gaussian(
    value: Sensitive[V, str, L2], *, epsilon: Amount, delta: Amount
) -> Costs[V, Literal["epsilon; delta = delta"]]: ...
@primitive(validate=_validate)
def gaussian(
    value: Sensitive[Any, str, L2],
    *,
    rho: Amount | None = None,
    sigma: Amount | None = None,
    epsilon: Amount | None = None,
    delta: Amount | None = None,
) -> Any:
    """Release `value` with discrete Gaussian noise in each cell. Costs rho = b**2 / (2 * sigma**2) for an L2 bound b.

    With `epsilon` and `delta`, it uses the largest rho that converts to them.

    Why: neighbours move the value by whole cells of a public grid. For a move by d, the Rényi divergence of order a
    is at most a * |d|**2 / (2 * sigma**2), just as for continuous noise (Canonne, Kamath and Steinke 2020).
    """
    if sigma is not None:
        variance = exact(sigma) ** 2
    else:
        variance = value._bound.facts["l2"] ** 2 / (2 * (converted_rho(epsilon, delta) if rho is None else exact(rho)))
    cells, grid = value._cells, value._grid
    deviation = to_float(1, root_bounds(variance, 2)[1])
    describe_noise("discrete Gaussian", scale=deviation, margin=partial(gaussian_margin, variance, grid))
    in_cells = variance if grid is None else variance / grid**2
    if isinstance(cells, int):
        return released(value, discrete_gaussian(variance=in_cells))
    return released(value, discrete_gaussian(variance=in_cells, size=len(cells)))
