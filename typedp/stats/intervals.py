"""Error bars for released totals and for what is computed from them. All of it is post-processing."""

import math
from collections.abc import Callable
from typing import Final, TypeAlias

from typedp.accuracy.estimate import Estimate
from typedp.accuracy.tails import normal_reach

Margin: TypeAlias = Callable[[float], float]
"""From a confidence to half the width of one cell's noise."""

# A noisy count must be this many of its margins above 0 before a linear approximation is trusted.
_STEADY: Final = 3


def with_margin(value: float, margin: Margin) -> Estimate:
    return Estimate(value, interval=lambda confidence: (value - margin(confidence), value + margin(confidence)))


def ratio(value: float, count: float, margin: Margin, convert: Callable[[float], float]) -> Estimate:
    """A ratio whose error is noise within `margin`, over the released `count`. `convert` rises, and clamps."""

    def interval(confidence: float) -> tuple[float, float]:
        reach = margin(confidence) / count if count > 0 else math.inf
        return (convert(value - reach), convert(value + reach)) if reach < math.inf else everything

    everything = convert(-math.inf), convert(math.inf)
    return Estimate(convert(value), interval=interval)


def linearised(margin: Margin, *, slope: float, count: float, cells: int) -> Margin:
    """The approximate margin of a function of `cells` noisy cells that add up to `count`.

    `slope` is the length of its gradient. A weighted sum of noises lies between one noise and a Gaussian, so this
    takes the wider of the two.
    """

    def spread(confidence: float) -> float:
        one = max(margin(confidence), margin(0.95) * normal_reach(confidence) / normal_reach(0.95))
        blur = one * math.sqrt(cells)
        return one * (slope + blur / count) if count > _STEADY * blur else math.inf

    return spread
