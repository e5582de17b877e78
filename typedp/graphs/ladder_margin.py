"""An interval for the ladder mechanism, from an interval for what sets its private scale. It is post-processing."""

import math

import numpy as np

from typedp import Estimate

_SCALE_RISK = 0.2
"""The share of an interval's risk that goes to the scale's."""


def with_ladder_interval(count: int, base: Estimate, *, stars: int | None, epsilon: float) -> Estimate:
    """`base` is the largest degree for stars, and the most common neighbours for triangles.

    Rung t + 1 has 2 · I(t) values of weight exp(-epsilon · (t + 1) / 2). I(t) is C(base + t, order), and for stars a
    second such term that is no larger. Weights and widths rise with the base. So the weight beyond a rung at the top of
    the base's interval, over all weight at its bottom, is at least the chance to get beyond that rung.
    """
    order, terms = (1, 1) if stars is None else (int(stars) - 1, 2)

    def interval(confidence: float) -> tuple[float, float] | None:
        if (ends := base.interval(1 - _SCALE_RISK * (1 - confidence))) is None or not epsilon > 1e-100:
            return None
        least, most = (max(0, round(end)) for end in ends)
        whole = np.logaddexp(0, _log_weight(least, 0, order, epsilon))
        allowed = math.log((1 - _SCALE_RISK) * (1 - confidence) / terms) + whole
        rung = 0
        while _log_weight(most, rung, order, epsilon) > allowed:
            rung += 1 + rung // 32
        reach = terms * (math.comb(most + rung, order + 1) - math.comb(most, order + 1))
        return (count - reach, count + reach) if reach + abs(count) < 10**300 else (-math.inf, math.inf)

    return Estimate(count, interval=interval)


def _log_weight(base: int, rung: int, order: int, epsilon: float) -> float:
    """Of one term's values beyond a rung: 2 Σ C(base + t, order) · q**(t + 1) over t ≥ rung, by Vandermonde's sum."""
    odds = -epsilon / 2 - math.log(-math.expm1(-epsilon / 2))  # of q, which is exp(-epsilon / 2)
    counts = [math.comb(base + rung, order - step) for step in range(order + 1)]
    parts = [math.log(2 * ways) + (step + 1) * odds for step, ways in enumerate(counts) if ways]
    return float(np.logaddexp.reduce(parts)) - rung * epsilon / 2
