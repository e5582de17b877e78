"""Running totals under rho: the square-root factorisation (Fichtenberger, Henzinger and Upadhyay 2023), in integers.

Adding up is a convolution with 1, 1, 1, ..., which is two convolutions with 1, 1/2, 3/8, 5/16, ... The noise goes
between the two. Here the first has whole weights r, those numbers times 2**16 and rounded. Each step makes one integer:
its count and the earlier ones, weighted by r, plus discrete Gaussian noise. The second undoes r and adds up.

A step takes time in proportion to the length of its block. So a long stream has levels, like the digits of a counter: a
level starts a new block when it is full, and hands the old one's total to the next level as one count.

Why it is private: the totals are computed from the noisy integers alone, so the floats in that do no harm. A step's
count is part of at most one count of each level. Neighbours that move the steps' counts by b in L1 thus move a level's
integers by at most b * |r| in L2, by the triangle inequality, and all by b * |r| * sqrt(levels). They move by whole
numbers, so the bound of `gaussian` holds for this discrete noise, and |r| is that of the rounded weights. Rows may
depend on earlier totals: each integer has fresh noise and reads no later step, so the steps' rhos add up on every path
(Feldman and Zrnic 2021).
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typedp.accuracy.estimate import Estimate
from typedp.accuracy.totals import rounded_normal_margin, with_margin
from typedp.algebra.amounts import root_bounds, to_float
from typedp.core.spending import describe_noise
from typedp.noise.gaussian import discrete_gaussian

_ONE = 2**16
_LONGEST_BLOCK = 10_000
_SATURATION = 10**300  # so that no sum of floats overflows


class _Factors(NamedTuple):
    """Both convolutions, with the weight of the newest count last."""

    weights: NDArray[np.int64]
    decoder: NDArray[np.float64]
    variances: list[float]
    """Of a block's total after 0, 1, ... counts, for noise of variance _ONE**2."""


@lru_cache(maxsize=8)
def _factors(length: int) -> _Factors:
    ages = np.arange(1, length)
    weights = np.rint(_ONE * np.cumprod([1, *(1 - 0.5 / ages)])).astype(np.int64)[::-1].copy()
    shares, decoder = weights / _ONE, np.ones(length)
    for age in range(1, length):
        decoder[age] = 1 - shares[-age - 1 : -1] @ decoder[:age]
    return _Factors(weights, decoder[::-1] / _ONE, [0.0, *np.cumsum(decoder**2).tolist()])


class _Block:
    def __init__(self, factors: _Factors) -> None:
        self._factors = factors
        self._counts: NDArray[Any] = np.zeros(len(factors.weights), dtype=np.int64)
        self._noisy = np.zeros(len(factors.weights))
        self._mass = 0
        self.size = self.exact_total = 0
        self.noisy_total = 0.0

    def add(self, count: int, noise: int) -> None:
        self._mass += abs(count)
        if self._mass * _ONE >= 2**63:
            self._counts = self._counts.astype(object, copy=False)
        self._counts[self.size] = count
        self.exact_total += count
        self.size = size = self.size + 1
        noisy = int(self._factors.weights[-size:] @ self._counts[:size]) + noise
        self._noisy[size - 1] = max(-_SATURATION, min(noisy, _SATURATION))
        self.noisy_total = float(self._factors.decoder[-size:] @ self._noisy[:size])


class SquareRoot:
    def __init__(self, bound: Fraction, steps: int, rho: Fraction) -> None:
        self.steps, self.step = steps, 0
        levels = 1
        while (_LONGEST_BLOCK + 1) ** levels <= steps:
            levels += 1
        self._length = max(1, int(steps ** (1 / levels)) - 1)
        while (self._length + 1) ** levels <= steps:
            self._length += 1
        self._factors = _factors(self._length)
        squares = sum(weight * weight for weight in self._factors.weights.tolist())
        self._variance = levels * squares * bound**2 / (2 * rho)
        self._deviation = to_float(1, root_bounds(self._variance, 2)[1] / _ONE)
        self._blocks = [_Block(self._factors) for _ in range(levels)]

    def describe(self) -> None:
        # The noisiest step is the last, or the last before some level grew.
        spans = [(self._length + 1) ** level for level in range(len(self._blocks))]
        worst = max(map(self._deviation_at, [self.steps, *(max(0, self.steps // span * span - 1) for span in spans)]))
        name = "discrete Gaussian in a square-root factorisation"
        describe_noise(name, scale=self._deviation, margin=partial(rounded_normal_margin, worst))

    def extend(self, counts: Sequence[int]) -> list[Estimate]:
        totals = []
        draws = discrete_gaussian(variance=self._variance, size=len(counts)).tolist()
        for count, noise in zip(counts, draws, strict=True):
            self.step += 1
            level, carried = 0, count
            while self._blocks[level].size == self._length:
                carried += self._blocks[level].exact_total
                self._blocks[level] = _Block(self._factors)
                level += 1
            self._blocks[level].add(carried, noise)
            total = float(round(sum(block.noisy_total for block in self._blocks)))
            totals.append(with_margin(total, partial(rounded_normal_margin, self._deviation_at(self.step))))
        return totals

    def _deviation_at(self, step: int) -> float:
        variance = 0.0
        while step:
            step, size = divmod(step, self._length + 1)
            variance += self._factors.variances[size]
        return self._deviation * math.sqrt(variance)
