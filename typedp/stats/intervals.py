"""Error bars for released totals and for what is computed from them. All of it is post-processing."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Final, TypeAlias

from typedp import Estimate

Margin: TypeAlias = Callable[[float], float]
"""From a confidence to half the width of one cell's noise."""

# A noisy count must be this many of its margins above 0 before a linear approximation is trusted.
STEADY: Final = 3


def with_margin(value: float, margin: Margin, bound: int | None = None) -> Estimate:
    return Estimate(value, bound=bound, interval=lambda level: (value - margin(level), value + margin(level)))


def ratio(top: Estimate, bottom: Estimate, *, factor: int, most: float) -> Estimate:
    """factor · top / bottom, kept between 0 and `most`. Each part's interval gets half of the risk."""

    def quotient(numerator: float, denominator: float) -> float:
        return min(most, factor * max(0.0, numerator) / max(1.0, denominator))

    def interval(confidence: float) -> tuple[float, float] | None:
        above, below = top.interval((1 + confidence) / 2), bottom.interval((1 + confidence) / 2)
        return above and below and (quotient(above[0], below[1]), quotient(above[1], below[0]))

    return Estimate(quotient(top, bottom), bound=top.bound, interval=interval)


def over_count(value: float, count: float, margin: Margin, convert: Callable[[float], float]) -> Estimate:
    """A ratio whose error is noise within `margin`, over the released `count`. `convert` rises, and clamps."""

    def interval(confidence: float) -> tuple[float, float]:
        reach = margin(confidence) / count if count > 0 else math.inf
        return (convert(value - reach), convert(value + reach)) if reach < math.inf else everything

    everything = convert(-math.inf), convert(math.inf)
    return Estimate(convert(value), interval=interval)


def of_weighted_sum(margin: Margin, confidence: float) -> float:
    """The margin of a sum of cells' noises whose weights have length 1.

    Its law lies between one noise and a Gaussian, so this takes the wider of the two.
    """
    normal = NormalDist().inv_cdf
    return max(margin(confidence), margin(0.95) * normal((1 - confidence) / 2) / normal((1 - 0.95) / 2))


def linearised(margin: Margin, *, slope: float, count: float, cells: int) -> Margin:
    """The approximate margin of a function of `cells` noisy cells that add up to `count`.

    `slope` is the length of its gradient.
    """

    def spread(confidence: float) -> float:
        one = of_weighted_sum(margin, confidence)
        blur = one * math.sqrt(cells)
        return one * (slope + blur / count) if count > STEADY * blur else math.inf

    return spread
