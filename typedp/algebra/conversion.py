"""Conversions between privacy measures, in interval arithmetic and rounded to the safe side."""

import math
import threading
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from typedp.algebra.amounts import Amount, exact, float_at_least, float_at_most, read_amount, show

_PRECISION = 200
_LARGEST_EXPONENT = 10**6
_lock = threading.Lock()  # mpmath's contexts are not thread-safe


def to_epsilon(rho: Amount, delta: Amount) -> float:
    """An epsilon such that rho-zCDP implies (epsilon, delta)-DP, rounded up.

    Why: for every order a > 1, epsilon = a·rho + (ln(1/delta) + (a − 1)·ln(1 − 1/a) − ln a) / (a − 1)
    is valid (Canonne, Kamath and Steinke 2020). Floats only look for a good order; intervals evaluate it.
    """
    amount, failure = read_amount(rho, "rho"), _checked_delta(delta)
    if not amount:
        return 0.0
    excess = _best_excess(lambda excess: (1 + excess) * float(amount) + _rough_penalty(excess, failure))
    return float_at_least(max((1 + excess) * amount + _penalty_at_least(excess, failure), Fraction(0)))


def to_rho(epsilon: Amount, delta: Amount) -> float:
    """The largest rho that `to_epsilon` turns into (epsilon, delta)-DP, rounded down."""
    return _to_rho(read_amount(epsilon, "epsilon"), _checked_delta(delta))


@lru_cache(maxsize=256)
def _to_rho(epsilon: Fraction, delta: Fraction) -> float:
    excess = _best_excess(lambda excess: (_rough_penalty(excess, delta) - float(epsilon)) / (1 + excess))
    return float_at_most(max((epsilon - _penalty_at_least(excess, delta)) / (1 + excess), Fraction(0)))


def advanced_rho(epsilon: Fraction, delta: Fraction, step_delta: Fraction) -> Fraction:
    """The rho that a body may spend under advanced composition, when its steps' deltas total `step_delta`."""
    if not 0 <= step_delta < delta:
        raise ValueError(f"step_delta must be at least 0 and below delta, which is {show(delta)}")
    return exact(to_rho(epsilon, delta - step_delta))


@lru_cache(maxsize=256)
def amplified_epsilon_bounds(rate: Fraction, epsilon: Fraction) -> tuple[Fraction, Fraction]:
    """Rationals around ln(1 + rate·(exp(epsilon) − 1)): the epsilon of a run on a Poisson sample."""
    if rate <= 0 or epsilon <= 0:
        return Fraction(0), Fraction(0)
    if rate >= 1 or epsilon > _LARGEST_EXPONENT:
        return (epsilon if rate >= 1 else Fraction(0)), epsilon
    with _lock:
        iv = _intervals()
        low, high = _ends(iv.log(1 + _enclose(rate) * (iv.exp(_enclose(epsilon)) - 1)))
    return max(low, Fraction(0)), min(high, epsilon)


def _checked_delta(delta: Amount) -> Fraction:
    if not 0 < (value := exact(delta, "delta")) < 1:
        raise ValueError(f"Converting between rho and epsilon needs a delta above 0 and below 1, not {show(value)}")
    return value


def _rough_penalty(excess: float, delta: Fraction) -> float:
    """The part of the bound that does not depend on rho, at the order 1 + excess."""
    surprise = math.log(delta.denominator) - math.log(delta.numerator)
    return (surprise - math.log1p(excess)) / excess - math.log1p(1 / excess)


def _penalty_at_least(excess: Fraction, delta: Fraction) -> Fraction:
    with _lock:
        iv = _intervals()
        x = _enclose(excess)
        return _ends((-iv.log(_enclose(delta)) - iv.log(1 + x)) / x - iv.log(1 + 1 / x))[1]


def _best_excess(loss: Callable[[float], float]) -> Fraction:
    """Search ever finer grids of ln(order − 1). Any order is sound, so this need not be exact."""
    centre, step = 0.0, 1.0
    for reach in (80, *[4] * 16):
        centre = min((centre + step * i for i in range(-reach, reach + 1)), key=lambda t: loss(math.exp(t)))
        step /= 4
    return Fraction(math.exp(centre))


@cache
def _intervals() -> Any:
    # Loaded by name and late: most programs, and most checks, never convert.
    context = import_module("mpmath.ctx_iv").MPIntervalContext()
    context.prec = _PRECISION
    return context


def _enclose(number: Fraction) -> Any:
    return _intervals().mpf(number.numerator) / _intervals().mpf(number.denominator)


def _ends(enclosure: Any) -> tuple[Fraction, Fraction]:
    to_rational = import_module("mpmath.libmp").to_rational
    low, high = (Fraction(*map(int, to_rational(end))) for end in enclosure._mpi_)
    return low, high
