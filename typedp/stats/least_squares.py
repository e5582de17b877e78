"""Linear regression from noisy sums of products, with robust intervals that cover sampling error and noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Final, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from typedp import Amount, Clipped, Col, Estimate, Outline, Schema, Table, analysis, constant, dot
from typedp.stats.arguments import OVERFLOWING_POWERS, check_amounts, check_clipped
from typedp.stats.features import Box, Floats, NoisySum, check_features, is_complete, noisy_sum, positions
from typedp.stats.sampling import Reach, rows_per_person

R = TypeVar("R", bound=Schema)

MAX_FEATURES: Final = 50

_FOR_THE_FIT: Final = 0.85


@dataclass(frozen=True, eq=False)
class LinearModel:
    """The outcome is about `intercept + weights · row`, for a row of clipped features in their own units."""

    intercept: Estimate
    weights: list[Estimate]
    _box: Box = field(repr=False)

    def predict(self, rows: ArrayLike) -> Floats:
        """The fitted outcome for each public row of features."""
        outcomes: Floats = self._box.clip(rows) @ np.array(self.weights, dtype=float) + self.intercept
        return outcomes


class _Fit:
    """The normal equations A β = b, solved on the scale from -1 to 1. The first column is the constant."""

    def __init__(self, sums: NoisySum, inputs: Box, output: Box) -> None:
        size = len(inputs.low) + 1
        gram = np.zeros((size, size))
        gram[np.triu_indices(size)] = sums.cells[:-size]
        self.count = float(gram[0, 0])
        strengths, directions = np.linalg.eigh(gram, UPLO="U")
        # The noise in A has about this norm. A weaker direction is all noise, and is damped instead of inverted.
        blur = max(2 * math.sqrt(size) * sums.deviation, 1e-9 * max(abs(self.count), 1))
        inverse = directions / np.maximum(strengths, blur / 2) @ directions.T
        self.scaled: Floats = inverse @ sums.cells[-size:]
        self._firmness = 1 - (blur / strengths[0]) ** 2 if strengths[0] > blur else 0.0

        to_units = np.diag([output.width[0] / 2, *(output.width / inputs.width)])
        to_units[0, 1:] = -(inputs.low + inputs.width / 2) * np.diag(to_units)[1:]
        self._values = to_units @ self.scaled
        self._values[0] += output.low[0] + output.width[0] / 2
        # Row j says how the sums move coefficient j. Its length is kept apart, since its square may overflow.
        levers = to_units @ inverse
        self._lengths = np.abs(levers).sum(axis=1)
        self.levers: Floats = levers / self._lengths[:, None]
        self._deviation = sums.deviation

    def estimate(self, place: int, sampling: float, freedom: float, *, is_laplace: bool) -> Estimate:
        """The error is lever · (e - E β + Σ x r), for the noises e in b and E in A, and each row's residual r."""
        lever, value = self.levers[place], float(self._values[place])
        moved = np.outer(lever, self.scaled)
        noise = self._deviation**2 * float(lever @ lever + (np.triu(moved + np.tril(moved, -1).T) ** 2).sum())
        length, firmness = float(self._lengths[place]), self._firmness

        def interval(confidence: float) -> tuple[float, float]:
            if not firmness:
                return -math.inf, math.inf
            reach = Reach.at(confidence, freedom, is_laplace=is_laplace)
            half = length / math.sqrt(firmness) * math.sqrt(reach.sampling**2 * sampling + reach.noise**2 * noise)
            return value - half, value + half

        return Estimate(value, interval=interval, covers="noise and sampling")


def _check(table: Outline, features: object, outcome: Any, epsilon: Amount, rho: Amount) -> None:
    check_amounts(epsilon, rho, OVERFLOWING_POWERS)
    check_features(table, features, most=MAX_FEATURES)
    check_clipped(table, outcome)
    check_features(table, [outcome], most=1)


@analysis(epsilon="epsilon", rho="rho", validate=_check)
def linear_regression(
    table: Table[R, str],
    features: Sequence[Col[float, R]],
    outcome: Clipped[float, str, R],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> LinearModel:
    """Least squares with an intercept. Rows that lack a number are left out, and a null condition counts as false.

    Most of the budget buys the sums of products. The rest buys each coefficient's sandwich variance, so the intervals
    hold when the outcome's spread varies. They are infinite if noise or collinearity hides a direction of the features.
    """
    rows = table.where(is_complete([*features, outcome]))
    *centred, output = [2 * place - 1 for place in positions([*features, outcome])]
    inputs: list[Col[float, R]] = [constant(1.0), *centred]
    size = len(inputs)
    products = [first * second for place, first in enumerate(inputs) for second in inputs[place:]]
    products += [column * output for column in inputs]
    longest = math.sqrt(len(products)) if rho else len(products)
    sums = noisy_sum(rows, products, longest, epsilon=epsilon * _FOR_THE_FIT, rho=rho * _FOR_THE_FIT)
    fit = _Fit(sums, Box.of(features), Box.of([outcome]))

    largest_residual = 1 + float(np.abs(fit.scaled).sum())
    residual = (output - dot(inputs, fit.scaled.tolist())) / largest_residual
    influences = [(residual * dot(inputs, lever)) ** 2 for lever in fit.levers.tolist()]
    longest = math.sqrt(size) if rho else size
    squares = noisy_sum(rows, influences, longest, epsilon=epsilon * (1 - _FOR_THE_FIT), rho=rho * (1 - _FOR_THE_FIT))

    together = rows_per_person(table)
    freedom = max(fit.count / together - size, 1)
    # Residuals are smaller than errors. This makes up for that as HC3 does, with the mean leverage for each row.
    factor = together * (largest_residual * (freedom + size) / freedom) ** 2
    variances = factor * (np.maximum(squares.cells, 0) + squares.deviation)
    intercept, *weights = [
        fit.estimate(place, variance, freedom, is_laplace=not rho) for place, variance in enumerate(variances.tolist())
    ]
    return LinearModel(intercept, weights, Box.of(features))
