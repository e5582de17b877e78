"""The discrete Gaussian distribution, exactly, by Canonne, Kamath and Steinke's rejection from a discrete Laplace.

Why: a proposal k has weight exp(-|k| / t) and is kept with probability exp(-(|k| - variance / t)**2 / (2 variance)).
The product is exp(-k**2 / (2 variance)) times a constant. Any t will do; floor(sigma) + 1 wastes little.
"""

import math
from fractions import Fraction
from typing import overload

import numpy as np

from typedp.algebra.amounts import Amount, read_amount
from typedp.noise.coins import flip_exp, flip_exp_all
from typedp.noise.laplace import FLOAT_SCALE, one_laplace, try_laplaces
from typedp.noise.lookup import Law, look_up, pays_off
from typedp.noise.source import Integers, checked_size, collect, noiseless


@overload
def discrete_gaussian(*, variance: Amount) -> int: ...
@overload
def discrete_gaussian(*, variance: Amount, size: int) -> Integers: ...
def discrete_gaussian(*, variance: Amount, size: int | None = None) -> int | Integers:
    """An integer k with weight exp(-k**2 / (2 * variance)), or an array of `size` of them, as for `discrete_laplace`.

    The parameter is sigma squared, which is rational more often than sigma is.
    """
    amount = read_amount(variance, "the variance")
    if not amount or noiseless():
        return 0 if size is None else np.zeros(checked_size(size), dtype=np.int64)
    scale = math.isqrt(amount.numerator // amount.denominator) + 1
    if size is None:
        return _gaussian(amount, scale)
    if pays_off(scale, checked_size(size)):
        return look_up(Law(Fraction(0), 1 / (2 * amount)), checked_size(size))
    if scale > FLOAT_SCALE or amount * FLOAT_SCALE < 1:
        return np.array([_gaussian(amount, scale) for _ in range(checked_size(size))], dtype=object)
    return collect(checked_size(size), lambda count: _try_gaussians(amount, scale, count))


def _exponent(proposal: int, variance: Fraction, scale: int) -> tuple[int, int]:
    """Minus the logarithm of the chance to keep a proposal, as a numerator and a denominator."""
    top, bottom = variance.numerator, variance.denominator
    return (abs(proposal) * bottom * scale - top) ** 2, 2 * top * bottom * scale * scale


def _gaussian(variance: Fraction, scale: int) -> int:
    while True:
        proposal = one_laplace(scale, 1)
        if flip_exp(*_exponent(proposal, variance, scale)):
            return proposal


def _try_gaussians(variance: Fraction, scale: int, count: int) -> Integers:
    proposals = try_laplaces(Fraction(scale), count)
    sigma = math.sqrt(variance)
    # Where the exponent is under 64, |k| / sigma < 13 and sigma / scale < 1, each with a relative error under 2**-51.
    # So the distance is off by under 2**-47, and the exponent by under 2**-43.
    with np.errstate(all="ignore"):
        distance = np.abs(proposals.astype(np.float64)) / sigma - sigma / scale
        roughly = distance * distance / 2
    kept = flip_exp_all(roughly, lambda index: Fraction(*_exponent(int(proposals[index]), variance, scale)))
    return proposals[kept]
