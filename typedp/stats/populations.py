"""Means of the population that the rows were drawn from. The intervals cover sampling error and noise together.

Each row splits a weight of 1 over three cells, as for `variance`, so one release gives a count, a mean and a spread.
"""

import math
from typing import Any, TypeVar

from typedp import Amount, Clipped, Col, Estimate, Outline, Schema, Table, analysis
from typedp.stats.arguments import OVERFLOWING_POWERS, Span, check_amounts, check_clipped, kind_in
from typedp.stats.features import Floats, noisy_sum
from typedp.stats.sampling import Reach, rows_per_person

R = TypeVar("R", bound=Schema)


class _Mean:
    """A mean on the scale from 0 to 1, from three noisy weights.

    A mean m is in the interval if the rows' total distance from m is as small as sampling and noise explain. That is
    Fieller's interval, so it holds however noisy the count is. The variance at m is a fixed share of m (1 - m), which
    makes it Wilson's interval for a condition, and widens it on the long side of a skewed column.
    """

    def __init__(self, weights: Floats, deviation: float, together: int, *, is_laplace: bool) -> None:
        low, middle, high = weights.tolist()
        self._count, self._total, self._deviation = low + middle + high, middle / 2 + high, deviation
        self.value = min(max(self._total / self._count, 0), 1) if self._count > 0 else 0.5
        widest = self._count * self.value * (1 - self.value)
        # The middle weight is what the rows lack of the widest spread. One deviation less errs on the wide side.
        share = min(max(1 - (middle - deviation) / 2 / widest, 0), 1) if widest > 0 else 1
        self._spread = together * share * max(self._count, 0)
        self._freedom, self._is_laplace = self._count / together - 1, is_laplace

    def interval(self, confidence: float) -> tuple[float, float]:
        reach = Reach.at(confidence, self._freedom, is_laplace=self._is_laplace)
        sampling, noise = reach.sampling**2 * self._spread, (reach.noise * self._deviation) ** 2
        # (total - count m)² <= sampling m (1 - m) + noise (m² + (m - ½)² + (m - 1)²), as a m² - 2 b m + c <= 0.
        a = self._count**2 + sampling - 3 * noise
        b = self._count * self._total + sampling / 2 - 1.5 * noise
        c = self._total**2 - 1.25 * noise
        if not (self._count > 0 and a > 0 and (discriminant := b * b - a * c) >= 0):
            return 0, 1
        low, high = (b - math.sqrt(discriminant)) / a, (b + math.sqrt(discriminant)) / a
        return min(max(low, 0), self.value), max(min(high, 1), self.value)


def _weights(value: Clipped[float, str, R]) -> list[Col[float, R]]:
    up = Span(value).position()
    return [(1 - up) * (1 - up), 2 * up * (1 - up), up * up]


def _check_value(table: Outline, value: object, epsilon: Amount, rho: Amount) -> None:
    check_amounts(epsilon, rho, OVERFLOWING_POWERS)
    check_clipped(table, value)


def _check_arms(table: Outline, treated: object, value: Any, epsilon: Amount, rho: Amount) -> None:
    check_amounts(epsilon, rho, OVERFLOWING_POWERS)
    if (kind := kind_in(table, treated)) != "bool":
        raise TypeError(f'treated must be a condition such as Visit.arm == "B", but {treated} holds {kind}')
    check_clipped(table, value)
    if Span(value).width > 1e300:
        raise ValueError("These bounds are so wide that a difference does not fit in a float")


@analysis(epsilon="epsilon", rho="rho", validate=_check_value)
def population_mean(
    table: Table[R, str], value: Clipped[float, str, R], *, epsilon: Amount = 0, rho: Amount = 0
) -> Estimate:
    """The mean of the clipped value in the population, if the table's people are an independent sample of it."""
    weights, deviation = noisy_sum(table, _weights(value), 1, epsilon=epsilon, rho=rho)
    mean, span = _Mean(weights, deviation, rows_per_person(table), is_laplace=not rho), Span(value)

    def interval(confidence: float) -> tuple[float, float]:
        low, high = mean.interval(confidence)
        return span.at(low), span.at(high)

    return Estimate(span.at(mean.value), interval=interval, covers="noise and sampling")


@analysis(epsilon="epsilon", rho="rho", validate=_check_arms)
def difference_of_means(
    table: Table[R, str], treated: Col[bool, R], value: Clipped[float, str, R], *, epsilon: Amount = 0, rho: Amount = 0
) -> Estimate:
    """The population's mean of the clipped value where `treated` is true, less that where it is false.

    A row is in one arm, so each arm has the whole budget. The arms' intervals add in squares, as in Newcombe's method.
    """
    cells = [weight * arm for arm in (treated, ~treated) for weight in _weights(value)]
    weights, deviation = noisy_sum(table, cells, 1, epsilon=epsilon, rho=rho)
    together, width = rows_per_person(table), float(Span(value).width)
    first = _Mean(weights[:3], deviation, together, is_laplace=not rho)
    second = _Mean(weights[3:], deviation, together, is_laplace=not rho)
    difference = first.value - second.value

    def interval(confidence: float) -> tuple[float, float]:
        (first_low, first_high), (second_low, second_high) = ends = [
            arm.interval(confidence) for arm in (first, second)
        ]
        if (0, 1) in ends:  # an arm that may be anywhere has no error of a known size
            return width * (first_low - second_high), width * (first_high - second_low)
        down = math.hypot(first.value - first_low, second_high - second.value)
        up = math.hypot(first_high - first.value, second.value - second_low)
        return width * (difference - down), width * (difference + up)

    return Estimate(width * difference, interval=interval, covers="noise and sampling")
