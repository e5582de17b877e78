"""Error bars for released counts and their ratios. All of it is post-processing."""

from collections.abc import Callable

from typedp.accuracy.estimate import Estimate
from typedp.accuracy.tails import laplace_reach
from typedp.algebra.amounts import Amount, exact


def with_margin(value: float, margin: Callable[[float], float], bound: int | None = None) -> Estimate:
    def interval(confidence: float) -> tuple[float, float]:
        return value - margin(confidence), value + margin(confidence)

    return Estimate(value, bound=bound, interval=interval)


def after_passed_test(value: int | None, bound: int, epsilon: Amount) -> Estimate | None:
    """What propose-test-release gave. Half of its epsilon went to the noise."""
    scale = 2 * int(bound) / exact(epsilon)
    return None if value is None else with_margin(value, lambda confidence: laplace_reach(scale, confidence), bound)


def ratio(top: Estimate, bottom: Estimate, *, factor: int, most: float) -> Estimate:
    """factor · top / bottom, kept between 0 and `most`. Each part's interval gets half of the risk."""

    def quotient(numerator: float, denominator: float) -> float:
        return min(most, factor * max(0.0, numerator) / max(1.0, denominator))

    def interval(confidence: float) -> tuple[float, float] | None:
        above, below = top.interval((1 + confidence) / 2), bottom.interval((1 + confidence) / 2)
        return above and below and (quotient(above[0], below[1]), quotient(above[1], below[0]))

    return Estimate(quotient(top, bottom), bound=top.bound, interval=interval)
