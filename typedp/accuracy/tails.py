"""How far discrete noise strays. These figures describe releases and play no part in privacy, so floats will do."""

import math
from fractions import Fraction
from statistics import NormalDist

import numpy as np

from typedp.accuracy.estimate import check_confidence
from typedp.algebra.amounts import root_bounds, to_float

_SUMMED_SIGMA = 1000  # above this, the normal law with half a cell of correction is good to 1e-7


def laplace_margin(scale: Fraction, grid: Fraction | None, confidence: float) -> float:
    check_confidence(confidence)
    return to_float(laplace_reach(scale / (grid or 1), confidence), grid)


def gaussian_margin(variance: Fraction, grid: Fraction | None, confidence: float) -> float:
    check_confidence(confidence)
    return to_float(gaussian_reach(variance / (grid or 1) ** 2, confidence), grid)


def laplace_reach(scale: Fraction, confidence: float) -> int:
    """The least m with P(|noise| <= m) >= confidence. With q = exp(-1 / scale), the rest is 2 q**(m + 1) / (1 + q)."""
    if scale * 100 < 1:
        return 0
    ratio = math.exp(-1 / scale)
    return max(0, math.ceil(scale * Fraction(math.log(2 / (1 + ratio)) - math.log1p(-confidence))) - 1)


def gaussian_reach(variance: Fraction, confidence: float) -> int:
    """The least m with P(|noise| <= m) >= confidence."""
    if variance * 100 < 1:
        return 0
    if variance > _SUMMED_SIGMA**2:
        return max(0, math.ceil(root_bounds(variance, 2)[1] * Fraction(normal_reach(confidence)) - Fraction(1, 2)))
    steps = np.arange(math.ceil(10 * math.sqrt(variance)) + 1, 0, -1)
    beyond = 2 * np.cumsum(np.exp(steps * steps / (-2 * float(variance))))
    return int(np.count_nonzero(beyond > (1 - confidence) * (1 + beyond[-1])))


def normal_reach(confidence: float) -> float:
    return -NormalDist().inv_cdf((1 - confidence) / 2)
