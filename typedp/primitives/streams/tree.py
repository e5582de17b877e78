"""The binary-tree method (Dwork, Naor, Pitassi and Rothblum; Chan, Shi and Song).

Step t closes one node, which covers the last 2**k steps, where 2**k is the largest power of two that divides t. The
total up to t is the sum of one node for each 1 in t's binary form.

Why it is private: the published totals are a function of the noisy nodes. Nodes of one size are disjoint, so neighbours
that move the steps' counts by b in L1 move each size's nodes by at most b, in L1 and so in L2. With `levels` sizes,
that is b * levels in L1 and b * sqrt(levels) in L2, which the noise follows as in `laplace` and `gaussian`.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from typedp.accuracy.estimate import Estimate, check_confidence
from typedp.algebra.amounts import Amount, exact, root_bounds, to_float
from typedp.core.spending import describe_noise
from typedp.noise.gaussian import discrete_gaussian
from typedp.noise.laplace import discrete_laplace

_FINEST_SCALE = 500  # wider noise has the shape of this one, stretched


@dataclass(frozen=True)
class NodeNoise:
    """The noise of one node: discrete Laplace of scale `spread`, or discrete Gaussian of variance `spread`."""

    spread: Fraction
    gaussian: bool
    steps: int

    @classmethod
    def of(cls, bound: Fraction, steps: int, epsilon: Amount, rho: Amount) -> Self:
        levels = steps.bit_length()
        if rho:
            return cls(levels * bound**2 / (2 * exact(rho)), True, steps)
        return cls(levels * bound / exact(epsilon), False, steps)

    @property
    def scale(self) -> float:
        return to_float(1, root_bounds(self.spread, 2)[1] if self.gaussian else self.spread)

    def draw(self, size: int) -> list[int]:
        draws = (
            discrete_gaussian(variance=self.spread, size=size) if self.gaussian else discrete_laplace(self.spread, size)
        )
        return list(draws.tolist())

    def describe(self) -> None:
        """Complete the receipt line, with the margin of the step that adds up the most nodes."""
        name = f"discrete {'Gaussian' if self.gaussian else 'Laplace'} on each node of a binary tree"
        describe_noise(name, scale=self.scale, margin=functools.partial(self.margin, (self.steps + 1).bit_length() - 1))

    def margin(self, nodes: int, confidence: float) -> float:
        """How far the noise of this many nodes together strays. It plays no part in privacy, so floats will do."""
        check_confidence(confidence)
        scale = self.scale
        if scale <= _FINEST_SCALE:
            return float(_reach(scale, self.gaussian, nodes, confidence))
        return (_reach(_FINEST_SCALE, self.gaussian, nodes, confidence) + 1) * (scale / _FINEST_SCALE)

    def interval(self, value: float, nodes: int, confidence: float) -> tuple[float, float]:
        reach = self.margin(nodes, confidence)
        return value - reach, value + reach


class Tree:
    """The state of one stream. It is not private: it holds the exact total."""

    def __init__(self, noise: NodeNoise) -> None:
        self.noise = noise
        self.step = 0
        self._total = 0
        self._open: list[int] = []  # the noise of the nodes that make up the total, largest node first

    def extend(self, counts: Sequence[int]) -> list[Estimate]:
        """The noisy total after each of these steps. The caller keeps within `noise.steps`."""
        totals = []
        for count, draw in zip(counts, self.noise.draw(len(counts)), strict=True):
            self.step += 1
            self._total += count
            nodes = self.step.bit_count()
            self._open[nodes - 1 :] = [draw]
            value = to_float(self._total + sum(self._open), None)
            totals.append(Estimate(value, interval=functools.partial(self.noise.interval, value, nodes)))
        return totals


@functools.lru_cache(maxsize=1024)
def _reach(scale: float, gaussian: bool, nodes: int, confidence: float) -> int:
    """The least m with P(|sum of the noises| <= m) >= confidence, by convolution."""
    if scale < 0.01 or not nodes:
        return 0
    half = math.ceil(scale * (40 + 2 * nodes)) + nodes
    distance = np.abs(np.fft.ifftshift(np.arange(-half, half))) / scale
    weights = np.exp(-(distance**2) / 2 if gaussian else -distance)
    chances = np.fft.irfft(np.fft.rfft(weights / weights.sum()) ** nodes)[:half]
    return int(np.count_nonzero(2 * np.cumsum(chances) - chances[0] < confidence))
