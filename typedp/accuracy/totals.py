"""How far a running total strays. These figures describe releases and play no part in privacy, so floats will do."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from typedp.accuracy.estimate import Estimate, check_confidence
from typedp.accuracy.tails import normal_reach
from typedp.algebra.amounts import root_bounds, to_float

_FINEST_SCALE = 500  # wider noise has the shape of this one, stretched


def with_margin(value: float, margin: Callable[[float], float]) -> Estimate:
    return Estimate(value, interval=functools.partial(_around, value, margin))


def _around(value: float, margin: Callable[[float], float], confidence: float) -> tuple[float, float]:
    reach = margin(confidence)
    return value - reach, value + reach


def rounded_normal_margin(deviation: float, confidence: float) -> float:
    """The least whole m with P(|noise| <= m) >= confidence, for normal noise that was rounded to a whole number."""
    check_confidence(confidence)
    return max(0.0, float(np.ceil(deviation * normal_reach(confidence) - 0.5)))


@dataclass(frozen=True)
class NodeNoise:
    """The noise of a tree's node: discrete Laplace of scale `spread`."""

    spread: Fraction
    gaussian: bool = False
    """Only in older pickled receipts: discrete Gaussian of variance `spread`."""

    def margin(self, nodes: int, confidence: float) -> float:
        """How far the noise of this many nodes together strays."""
        check_confidence(confidence)
        scale = to_float(1, root_bounds(self.spread, 2)[1] if self.gaussian else self.spread)
        if scale <= _FINEST_SCALE:
            return float(_reach(scale, self.gaussian, nodes, confidence))
        return (_reach(_FINEST_SCALE, self.gaussian, nodes, confidence) + 1) * (scale / _FINEST_SCALE)


@functools.lru_cache(maxsize=1024)
def _reach(scale: float, gaussian: bool, nodes: int, confidence: float) -> int:
    """The least m with P(|sum of the noises| <= m) >= confidence, by convolution."""
    if scale < 0.01 or not nodes:
        return 0
    half = 1 << math.ceil(math.log2(scale * (40 + 10 * math.sqrt(nodes)) + nodes))
    distance = np.abs(np.fft.ifftshift(np.arange(-half, half))) / scale
    weights = np.exp(-(distance**2) / 2 if gaussian else -distance)
    chances = np.fft.irfft(np.fft.rfft(weights / weights.sum()) ** nodes)[:half]
    return int(np.count_nonzero(2 * np.cumsum(chances) - chances[0] < confidence))
