"""Error bars for released totals and for what is computed from them. All of it is post-processing."""

import math
import sys
from collections.abc import Callable
from statistics import NormalDist
from typing import Final, TypeAlias

from typedp import Estimate

Margin: TypeAlias = Callable[[float], float]
"""From a confidence to half the width of one cell's noise."""

# A noisy count must be this many of its margins above 0 before a linear approximation is trusted.
STEADY: Final = 3


def with_margin(value: float, margin: Margin, bound: int | None = None) -> Estimate:
    centre = min(max(value, -sys.float_info.max), sys.float_info.max)  # a whole number can be larger
    return Estimate(centre, bound=bound, interval=lambda level: (centre - margin(level), centre + margin(level)))


def ratio(top: Estimate, bottom: Estimate, *, factor: int, most: float) -> Estimate:
    """factor · top / bottom, kept between 0 and `most`."""
    return _opposed(top, bottom, lambda above, below: min(most, factor * max(0.0, above) / max(1.0, below)))


def share(part: Estimate, rest: Estimate, *, weight: int = 1) -> Estimate:
    """weight · part, as a share of that and the rest together. It is 0 without either."""
    return _opposed(part, rest, lambda ours, others: 1 / (1 + max(0.0, others) / weight / ours) if ours > 0 else 0.0)


def _opposed(first: Estimate, second: Estimate, combine: Callable[[float, float], float]) -> Estimate:
    """`combine` rises with the first count and falls with the second. Each one's interval gets half of the risk."""

    def interval(confidence: float) -> tuple[float, float] | None:
        above, below = first.interval((1 + confidence) / 2), second.interval((1 + confidence) / 2)
        return above and below and (combine(above[0], below[1]), combine(above[1], below[0]))

    bias = "either" if second.bias else first.bias
    return Estimate(combine(first, second), bound=first.bound, interval=interval, bias=bias)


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
