"""Floats that enclose an exponential variate E = -ln(U), given the first 32 bits of the uniform U.

Only +, -, *, / and frexp are used. IEEE 754 fixes their results, which it does not do for a library's `log`.

Why the bounds hold. Let w be the bits, so that U is in [w, w + 1) / 2**32 and E is in (L, L + 1/w], where
L = 32 ln 2 - ln(w + 1). Write w + 1 = m * 2**e with m in [1/2, 1), and s = (m - c) / (m + c) with c = sqrt(1/2).
Then |s| < 0.1716 and L = (32.5 - e) ln 2 - 2 atanh(s).

- The series of 2 atanh(s) is cut after s**13, which leaves out less than 2 |s|**15 / (15 (1 - s**2)) < 2**-41.
- There are under 40 roundings, constants included. Each moves the result by at most 2**-48, so all by under 2**-42.

So the computed bounds are off by less than 2**-40 before they are widened by MARGIN = 2**-36. Callers may spend
2**-37 of what is left on their own rounding. Where w = 0, the upper bound is infinite.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

BITS = 32
MARGIN = 2.0**-36
LN2 = 0.6931471805599453
_CENTRE = 0.7071067811865476


def _minus_log(mantissa: Any, exponent: Any) -> Any:
    """-ln(mantissa * 2**(exponent - 32)), for floats or arrays of them."""
    s = (mantissa - _CENTRE) / (mantissa + _CENTRE)
    square = s * s
    series = square * (2 / 13)
    for coefficient in (2 / 11, 2 / 9, 2 / 7, 2 / 5, 2 / 3):
        series += coefficient
        series *= square
    series += 2
    series *= s
    return (BITS + 0.5 - exponent) * LN2 - series


def enclose(prefix: int) -> tuple[float, float]:
    least = _minus_log(*math.frexp(prefix + 1))
    return least - MARGIN, least + MARGIN + (1 / prefix if prefix else math.inf)


def enclose_all(prefixes: NDArray[np.uint32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    reals = prefixes.astype(np.float64)
    least = _minus_log(*np.frexp(reals + 1))
    with np.errstate(divide="ignore"):
        return least - MARGIN, least + MARGIN + 1 / reals
