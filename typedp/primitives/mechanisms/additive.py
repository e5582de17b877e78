"""The Laplace and Gaussian mechanisms, which add noise to each cell, and their error bars."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from functools import partial
from typing import Any, Final, Literal, TypeVar, overload

import numpy as np

from typedp.accuracy.planning import one_amount
from typedp.accuracy.tails import gaussian_margin, laplace_margin
from typedp.algebra.amounts import Amount, exact, root_bounds, to_float
from typedp.algebra.conversion import to_rho
from typedp.contracts.norms import L1, L2
from typedp.contracts.statement import Costs
from typedp.core.cells import Cells, as_array
from typedp.core.primitive import primitive
from typedp.core.scope import announced
from typedp.core.sensitive import Sensitive
from typedp.core.spending import describe_noise
from typedp.noise.gaussian import discrete_gaussian
from typedp.noise.laplace import discrete_laplace

V = TypeVar("V")

_MANY_CELLS: Final = 100_000


@overload
def laplace(value: Sensitive[V, str, L1], *, epsilon: Amount) -> Costs[V, Literal["epsilon; length = len(value)"]]: ...
@overload
def laplace(
    value: Sensitive[V, str, L1], *, scale: Amount
) -> Costs[V, Literal["value / scale; length = len(value)"]]: ...
@primitive
def laplace(value: Sensitive[Any], *, epsilon: Amount | None = None, scale: Amount | None = None) -> Any:
    """Release `value` with discrete Laplace noise in each cell. Costs `epsilon`, which is its L1 bound over `scale`.

    Why: neighbours move the value by at most its L1 bound b, and by whole cells of a public grid. An output y has
    weight exp(-|y - value| / scale), with the same normaliser for every value on the grid, so by the triangle
    inequality two neighbours' probabilities differ by at most exp(b / scale).
    """
    spread = value._bound.facts["l1"] / exact(epsilon) if scale is None else exact(scale)
    cells, grid = value._cells, value._grid
    describe_noise("discrete Laplace", scale=spread, margin=partial(laplace_margin, spread, grid))
    in_cells = spread if grid is None else spread / grid
    if isinstance(cells, int):
        return released(value, discrete_laplace(in_cells))
    with _drawing(len(cells)):
        return released(value, discrete_laplace(in_cells, len(cells)))


def _drawing(cells: int) -> AbstractContextManager[None]:
    """The number of cells is public."""
    return announced("Drawing noise", patient=True) if cells >= _MANY_CELLS else nullcontext()


def converted_rho(epsilon: object, delta: object) -> Fraction:
    if not (rho := exact(to_rho(exact(epsilon, "epsilon"), exact(delta, "delta")))):
        raise ValueError("This epsilon and delta are too small to convert to a rho above 0")
    return rho


def _check_conversion(epsilon: object, delta: object) -> None:
    if epsilon is not None:
        converted_rho(epsilon, delta)


@overload
def gaussian(value: Sensitive[V, str, L2], *, rho: Amount) -> Costs[V, Literal["rho = rho; length = len(value)"]]: ...
@overload
def gaussian(
    value: Sensitive[V, str, L2], *, sigma: Amount
) -> Costs[V, Literal["rho = value**2 / (2 * sigma**2); length = len(value)"]]: ...
@overload
def gaussian(
    value: Sensitive[V, str, L2], *, epsilon: Amount, delta: Amount
) -> Costs[V, Literal["epsilon; delta = delta; length = len(value)"]]: ...
@primitive(validate=_check_conversion)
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
    with _drawing(len(cells)):
        return released(value, discrete_gaussian(variance=in_cells, size=len(cells)))


def released(value: Sensitive[Any, Any, Any], noise: Cells) -> Any:
    """`value + noise`, in the shape of `value`. A vector saturates at the ends of int64 or float64.

    The result is a function of the noisy cells alone, never of how they were held.
    """
    noisy, grid = value._cells + noise, value._grid  # int64 cells and noise are each under 2**62
    if isinstance(noisy, int):
        return noisy if grid is None else to_float(noisy, grid)
    noisy = as_array(noisy)
    if grid is not None:
        if noisy.dtype == object or max(grid.as_integer_ratio()) > 2**900:
            noisy = np.array([to_float(cell, grid) for cell in noisy.tolist()], dtype=np.float64)
        else:
            noisy = noisy * float(grid.numerator) / float(grid.denominator)
    if value._keys is not None:
        return dict(zip(value._keys, noisy.tolist(), strict=True))
    return np.clip(noisy, -(2**63), 2**63 - 1).astype(np.int64) if noisy.dtype == object else noisy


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
