"""How much Gaussian noise a number of releases on Poisson samples need, from their distribution of privacy loss.

Why it is private, in four steps:

1. With continuous noise, one release is dominated by P = (1 - rate) N(0, s**2) + rate N(1, s**2) against Q =
   N(0, s**2) where a person is removed, and by Q against P where one is added. The unit is the L2 bound on that
   person's vector. Releases that are chosen adaptively are dominated by the product of those pairs (Zhu, Dong and Wang
   2022). The direction is the same in all of them, and both are computed.
2. A pair's delta is the mean of max(0, 1 - exp(epsilon - loss)), and the losses of a product add. Raising a loss, or
   splitting it between two points so that both distributions keep their mass, gives a pair that dominates (Doroshenko
   and others 2022). Nothing else is done to a distribution.
3. After the first step, whose error is allowed for there, floats are only multiplied and added, and none is negative.
   So each mass has a small relative error, which `_ROUNDING` covers, however small delta is.
4. The sums are whole numbers of cells, and the noise that is drawn is discrete, with `SMOOTHING` added to its variance.
   Take the continuous release x, and move it to the integer k with weight exp(-(k - x)**2 / (2 * SMOOTHING)). That is
   post-processing. By Poisson summation, its normaliser and the discrete Gaussian's are both within a factor 1 ±
   2**-1800 of the continuous ones. So in each cell, whatever the sample, the two give every k the same chance but for a
   factor 1 ± 2**-1798, and `_SPARE` covers that factor for all cells of all steps.
"""

import math
from bisect import bisect_left
from functools import lru_cache
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.algebra.amounts import Amount, exact, float_at_least, float_at_most, show, whole

Floats: TypeAlias = NDArray[np.float64]

SMOOTHING: Final = 64
MAX_STEPS: Final = 10_000_000
_LIMITS: Final = {"rate": (1e-9, 1.0), "epsilon": (1e-4, 1e9), "delta": (1e-50, 0.5)}

_LARGEST_SAMPLE: Final = 0.99  # a higher rate counts as 1, since floats would lose what is left of 1
_POINTS: Final = 4096  # the most in one distribution
_ROUNDING: Final = 2.0**-38  # for each step: it is in at most two convolutions' worth of sums, each good to 2**-40
_TAIL_ERROR: Final = 1e-12  # relative, in a normal tail and the few operations on it
_OUTWARD: Final = 1 - 2.0**-50  # outweighs the rounding of expm1 and of a division
_SPARE: Final = 1e-9  # the share of epsilon and delta that is not used
_FOR_TAILS: Final = 1e-5  # the share of delta that each cut of a tail may use
_CANDIDATES: Final = range(-3000, 36_000)  # a multiplier is 2**(candidate / 1000)


class _Losses(NamedTuple):
    """The loss (first + i) * width has the chance masses[i]. The width is a power of 2, so losses are exact."""

    masses: Floats
    first: int
    width: float
    infinite: float

    def delta(self, epsilon: float) -> float:
        losses = (self.first + np.arange(len(self.masses))) * self.width
        return self.infinite - float(self.masses @ np.expm1(np.minimum(epsilon - losses, 0)))

    def coarser(self) -> "_Losses":
        before = self.first % 2
        padded = np.pad(self.masses, (before, 1 - (len(self.masses) + before) % 2))
        masses, between, down = padded[::2].copy(), padded[1::2], math.exp(-self.width)
        masses[:-1] += between * (down / (1 + down))
        masses[1:] += between / (1 + down)
        return _Losses(masses, self.first // 2, 2 * self.width, self.infinite)

    def plus(self, other: "_Losses", tail: float, points: int) -> "_Losses":
        """The sum of two losses. Up to `tail` of the lowest are raised, and as much of the highest made infinite."""
        narrow, wide = sorted((self, other), key=lambda losses: losses.width)
        while narrow.width < wide.width:
            narrow = narrow.coarser()
        masses = np.convolve(narrow.masses, wide.masses)
        start = min(int(masses.cumsum().searchsorted(tail)), len(masses) - 1)
        stop = max(len(masses) - int(masses[::-1].cumsum().searchsorted(tail)), start + 1)
        masses[start] += masses[:start].sum()
        infinite = narrow.infinite + wide.infinite + float(masses[stop:].sum())
        total = _Losses(masses[start:stop], narrow.first + wide.first + start, wide.width, infinite)
        while len(total.masses) > points:
            total = total.coarser()
        return total

    def times(self, count: int, tail: float, points: int) -> "_Losses":
        """`tail` is for one step."""
        if count == 1:
            return self
        half = self.times(count // 2, tail, points)
        double = half.plus(half, tail * count, points)
        return double.plus(self, tail * count, points) if count % 2 else double


def _above(thresholds: Floats) -> Floats:
    """The standard normal's tail."""
    return np.array([math.erfc(threshold * math.sqrt(0.5)) / 2 for threshold in thresholds.tolist()])


def _one_step(rate: float, sigma: float, sign: int, tail: float, points: int) -> _Losses:
    """The losses of P against Q for the sign 1, and of Q against P for -1.

    The mass between two points is split between them, and what lies above each point is then rounded up. Rounding may
    misplace a threshold. That lowers the point's delta by at most the error in the loss, under 2e-13, times the mass
    between the two places, which `_TAIL_ERROR` covers as long as that mass is no more than the computed tail. It could
    be more only near the largest loss of Q against P, so `_OUTWARD` makes those thresholds err toward a larger tail.
    """
    reach, absent = math.sqrt(-2 * math.log(tail)) * sigma, math.log1p(-rate) if rate < 1 else -math.inf
    outputs = np.array([-reach, reach + (sign > 0)])
    low, high = sorted(sign * np.logaddexp(absent, math.log(rate) + (outputs - 0.5) / sigma**2))
    width = 2.0 ** math.ceil(math.log2(max((high - low) / (points - 4), 2.0**-50)))
    first = math.floor(low / width) - 1
    losses = np.arange(first, math.ceil(high / width) + 1) * width

    with np.errstate(divide="ignore"):  # every output has a loss above a point that is out of reach
        odds = sign * losses if rate == 1 else np.log1p(np.maximum(np.expm1(sign * losses) / rate * _OUTWARD, -1))
    without, present = (_above(sign * (sigma * odds + shift / sigma)) for shift in (0.5, -0.5))
    upper, lower = ((1 - rate) * without + rate * present, without)[::sign]
    split = (np.exp(losses[:-1]) * np.diff(lower) - np.diff(upper) + _TAIL_ERROR * upper[:-1]) / -math.expm1(-width)
    from_each = np.append(np.minimum(upper[1:] + split, upper[:-1]), upper[-1]) * (1 + _TAIL_ERROR)
    falling = np.maximum.accumulate(np.append(1, np.minimum(from_each, 1))[::-1])[::-1]
    return _Losses(falling[:-1] - falling[1:], first, width, float(falling[-1]))


def is_enough(sigma: float, rate: float, steps: int, epsilon: float, delta: float, points: int = _POINTS) -> bool:
    tail, margin = delta * _FOR_TAILS / steps, (1 + _SPARE) * math.exp(steps * _ROUNDING)
    totals = (_one_step(rate, sigma, sign, tail, points).times(steps, tail, points) for sign in (1, -1))
    return all(total.delta(epsilon * (1 - _SPARE)) * margin <= delta for total in totals)


def check_limits(steps: object, **amounts: object) -> None:
    whole(steps, "steps", most=MAX_STEPS)
    for name, amount in amounts.items():
        least, most = _LIMITS[name]
        if not exact(least) <= (given := exact(amount, name)) <= exact(most):
            raise ValueError(f"For minibatches, {name} must be from {least:g} to {most:g}, not {show(given)}")


def noise_multiplier(*, rate: Amount, steps: int, epsilon: Amount, delta: Amount) -> float:
    """The sigma over the L2 bound at which `steps` Gaussian releases on Poisson samples cost (epsilon, delta).

    It is the one that `minibatches` uses, and is never below 1/8.
    """
    check_limits(steps, rate=rate, epsilon=epsilon, delta=delta)
    drawn = float_at_least(exact(rate)) if rate <= _LARGEST_SAMPLE else 1.0
    return _least(drawn, int(steps), float_at_most(exact(epsilon)), float_at_most(exact(delta)))


@lru_cache(maxsize=256)
def _least(rate: float, steps: int, epsilon: float, delta: float) -> float:
    """A search ends on a candidate that it has found to be enough. A coarse one says where to begin the fine one."""

    def passes(place: int, points: int = _POINTS) -> bool:
        return is_enough(2 ** (_CANDIDATES[place] / 1000), rate, steps, epsilon, delta, points)

    best = bisect_left(range(len(_CANDIDATES)), True, key=lambda place: passes(place, _POINTS // 8))
    if best == len(_CANDIDATES):
        raise ValueError("No noise was found to be enough for so many steps at this epsilon and delta")
    stride = 4
    while best >= stride and passes(best - stride):
        best, stride = best - stride, 2 * stride
    best = bisect_left(range(best), True, max(best - stride + 1, 0), key=passes)
    return float(2 ** (_CANDIDATES[best] / 1000))
