"""Counts, sums, means and second moments. Nulls are left out.

For a moment, each row splits a weight of 1 over a few cells, according to where its value lies in the range. One
release of those cells, with the whole budget, gives the count and the sums together. For a mean at an epsilon, that
halves the squared error of a count and a centred sum at half each (Kulesza, Suresh and Wang 2024).
"""

import math
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from typedp import L1, Amount, Clipped, Estimate, Outline, Schema, Table, analysis, error_bar, release
from typedp.stats.arguments import Span, check_clipped
from typedp.stats.intervals import Margin, linearised, over_count
from typedp.stats.releases import estimate

R = TypeVar("R", bound=Schema)


def _check_two(table: Outline, first: Any, second: Any) -> None:
    check_clipped(table, first)
    check_clipped(table, second)
    if Span(first).width * Span(second).width > 1e300:
        raise ValueError("These bounds are so wide that a second moment does not fit in a float")


def check_square(table: Outline, values: object) -> None:
    _check_two(table, values, values)


@analysis(epsilon="epsilon", rho="rho")
def count(table: Table[R, str], *, epsilon: Amount = 0, rho: Amount = 0) -> Estimate:
    """The number of rows."""
    return estimate(table.count(), epsilon=epsilon, rho=rho)


@analysis(epsilon="epsilon", rho="rho", validate=check_clipped)
def sum(table: Table[R, str], values: Clipped[float, str, R], *, epsilon: Amount = 0, rho: Amount = 0) -> Estimate:
    """The sum of the clipped values."""
    return estimate(table.sum(values), epsilon=epsilon, rho=rho)


@analysis(epsilon="epsilon", rho="rho", validate=check_clipped)
def mean(table: Table[R, str], values: Clipped[float, str, R], *, epsilon: Amount = 0, rho: Amount = 0) -> Estimate:
    """The mean of the clipped values, within their range."""
    weights = table.weigh_ends(Span(values).for_weighing())
    at_low, at_high = release(weights, epsilon=epsilon, rho=rho).tolist()
    return mean_of_weights(at_low, at_high, error_bar(weights, epsilon=epsilon, rho=rho), Span(values))


@analysis(epsilon="epsilon", rho="rho", validate=check_square)
def variance(table: Table[R, str], values: Clipped[float, str, R], *, epsilon: Amount = 0, rho: Amount = 0) -> Estimate:
    """The mean squared distance of the clipped values from their mean. Its interval is approximate."""
    span = Span(values)
    up, down = span.position(), 1 - span.position()
    weights = table.sum_vectors([down * down, 2 * up * down, up * up], max_norm=1, norm=L1)
    noisy, margin = release(weights, epsilon=epsilon, rho=rho), error_bar(weights, epsilon=epsilon, rho=rho)
    means = np.array([0, 0.5, 1])
    return _second_moment(noisy, margin, np.array([means, means, [0, 0, 1]]), span.width**2, least=0)


@analysis(epsilon="epsilon", rho="rho", validate=_check_two)
def covariance(
    table: Table[R, str],
    first: Clipped[float, str, R],
    second: Clipped[float, str, R],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> Estimate:
    """The covariance of two clipped columns, over the rows that have both. Its interval is approximate."""
    across, along = Span(first), Span(second)
    x, y = across.position(), along.position()
    weights = table.sum_vectors([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y], max_norm=1, norm=L1)
    noisy, margin = release(weights, epsilon=epsilon, rho=rho), error_bar(weights, epsilon=epsilon, rho=rho)
    readings = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1]])
    return _second_moment(noisy, margin, readings, across.width * along.width, least=-0.25)


def mean_of_weights(at_low: float, at_high: float, margin: Margin, span: Span[Any]) -> Estimate:
    """The error, times the noisy count, is a weighted average of two noises, so one cell's margin holds it."""
    size = at_low + at_high
    return over_count(at_high / size if 0 < size < math.inf else 0.5, size, margin, span.at)


def _second_moment(
    weights: NDArray[np.float64], margin: Margin, readings: NDArray[Any], scale: Fraction, *, least: float
) -> Estimate:
    """E[xy] - E[x] E[y], where the rows of `readings` turn the weights into the sums of x, y and xy."""
    size = float(weights.sum())
    shares = weights / size if 0 < size < math.inf else np.full(len(weights), 1 / len(weights))
    x, y, xy = (readings @ shares).tolist()
    gradient = readings[2] - y * readings[0] - x * readings[1] - (xy - 2 * x * y)
    spread = linearised(margin, slope=float(np.linalg.norm(gradient)), count=size, cells=len(weights))
    return over_count(xy - x * y, size, spread, lambda moment: float(scale) * min(max(moment, least), 0.25))
