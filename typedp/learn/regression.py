"""Logistic regression by noisy gradient descent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Final, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typedp import Amount, Clipped, Col, Outline, Schema, Table, analysis, dot, minibatches, release, whole
from typedp.stats.arguments import OVERFLOWING, check_amounts, kind_in
from typedp.stats.features import Box, Floats, NoisySum, added, check_features, is_complete, noisy_sum, positions
from typedp.stats.moments import mean

R = TypeVar("R", bound=Schema)

MAX_FEATURES: Final = 2000
MAX_STEPS: Final = 10_000

# Limits on one row's part in a sum, as multiples of a typical row's norm.
_LOOSE: Final = 1.6
_TIGHT: Final = 0.6

_RATE: Final = 3.0
_MOMENTUM: Final = 0.7

# A minibatch this large gives about as good a model as all rows do.
_BATCH: Final = 50_000
_BATCH_FOR_A_FEATURE: Final = 1000
_CLEAR: Final = 6000  # a clarity at which a little more noise does no harm


@dataclass(frozen=True, eq=False)
class LogisticModel:
    """The log-odds of the label are `intercept + weights @ row`, for a row of clipped features in their own units."""

    weights: Floats
    intercept: float
    _box: Box = field(repr=False)

    def probability(self, rows: ArrayLike) -> Floats:
        """The chance of the label for each public row of features."""
        chances: Floats = (1 + np.tanh((self._box.clip(rows) @ self.weights + self.intercept) / 2)) / 2
        return chances

    def predict(self, rows: ArrayLike) -> NDArray[np.bool_]:
        """The likelier label for each public row of features."""
        return self.probability(rows) > 0.5


class _Descent:
    """Nesterov's method, as if the features were standardised. The first weight is the intercept.

    Each step costs privacy, so there are few, and they must be long.
    """

    def __init__(self, means: Floats, variances: Floats) -> None:
        self._means = means
        self._variances = variances
        self._rate = _RATE
        self._path = [np.zeros(1 + len(means))]
        self.probe = self._path[0]
        """Where the next gradient is wanted."""
        self._last: tuple[Floats, Floats] | None = None

    def step(self, gradient: Floats, deviation: float) -> None:
        if self._retreats(gradient, deviation):
            return
        # Adding the noise's deviation to each variance keeps rare features from chasing noise.
        slopes = (gradient[1:] - self._means * gradient[0]) / (self._variances + deviation + 1e-9)
        weights = self.probe - self._rate * np.concatenate([[gradient[0] - self._means @ slopes], slopes])
        self._last = self.probe, gradient
        self.probe = weights + _MOMENTUM * (weights - self._path[-1])
        self._path.append(weights)

    def _retreats(self, gradient: Floats, deviation: float) -> bool:
        """Correlated features make a step overshoot. If the last one ends steeply uphill, shorten it and all later."""
        if self._last is None:
            return False
        start, first_gradient = self._last
        move = self.probe - start
        fall, rise = -float(first_gradient @ move), float(gradient @ move)
        if fall <= 0 or rise <= fall / 2 + 4 * deviation * float(np.linalg.norm(move)):
            return False
        kept = fall / (fall + rise)
        self._rate *= kept
        self._path[-1] = self.probe = start + kept * move
        return True

    def result(self) -> Floats:
        """The average of the second half of the path, in which much of the noise cancels."""
        average: Floats = np.mean(self._path[(len(self._path) + 1) // 2 :], axis=0)
        return average


def _check(
    table: Outline, features: object, label: object, steps: Any, epsilon: Amount, rho: Amount, delta: Amount
) -> None:
    check_amounts(epsilon, rho, OVERFLOWING)
    if delta and rho:
        raise ValueError("delta goes with epsilon, not with rho")
    if delta and not (0.01 <= epsilon <= 1e9 and 1e-40 <= delta <= 0.5):
        raise ValueError("With a delta, epsilon must be from 0.01 to 1e9, and delta from 1e-40 to 0.5")
    check_features(table, features, most=MAX_FEATURES)
    if kind_in(table, label) != "bool":
        raise TypeError(f"The label must be a condition, such as {label} == ...")
    if steps is not None:
        whole(steps, "steps", most=MAX_STEPS)


@analysis(epsilon="epsilon", rho="rho", delta="delta", validate=_check)
def logistic_regression(
    table: Table[R, str],
    features: Sequence[Col[float, R]],
    label: Col[bool, R],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    steps: int | None = None,
    delta: Amount = 0,
) -> LogisticModel:
    """Fit the chance of `label` to `features`, which are clipped columns and conditions.

    An eighth of the budget finds the number of rows, their typical norm, and each feature's mean and variance. These
    set the gradients' limit, the steps' lengths and, unless it is given, the number of `steps`. With an `epsilon`, each
    step on a large table reads a minibatch. A `delta` beside it makes the noise Gaussian, as a `rho` does.
    """
    rows = table.where(is_complete(features) & label.is_not_null())
    columns, power = positions(features), 2 if rho or delta else 1
    size = max(1, release(rows.count(), epsilon=epsilon / 100, rho=rho / 100))
    bulk = added([column**power for column in columns]).clip(0, len(columns))
    typical_norm = math.pow(1 + mean(rows, bulk, epsilon=epsilon * 0.025, rho=rho * 0.025), 1 / power)

    # The variance of x is mean * (1 - mean) less the mean of x * (1 - x), which is 0 for a condition.
    numeric = [place for place, feature in enumerate(features) if isinstance(feature, Clipped)]
    wanted = [*columns, *(columns[place] * (1 - columns[place]) for place in numeric)]
    if delta and not rho:
        with minibatches(rows, rate=1, steps=1, epsilon=epsilon * 0.09, delta=delta / 8) as once:
            loose = _LOOSE * typical_norm
            moments = NoisySum(once.noisy_sum(wanted, max_norm=loose), once.deviation(loose))
    else:
        moments = noisy_sum(rows, wanted, _LOOSE * typical_norm, epsilon=epsilon * 0.09, rho=rho * 0.09)
    doubt = moments.deviation / size
    descent = _Descent(*_means_and_variances(moments.cells / size, numeric, doubt))

    # More steps and a looser limit come closer to the optimum, but add noise. So both grow with the data's clarity.
    # A share of an epsilon buys about a third of the clarity that the same share of a rho does.
    clarity = (3 if delta else 1) / (doubt * math.sqrt(len(columns)) + 1e-9)
    chosen = round(min(max((5 if power == 2 else 3.3) * math.cbrt(clarity), 4), 60)) if steps is None else steps
    limit = min(max(0.28 * math.pow(clarity, 0.25), _TIGHT), _LOOSE) * typical_norm
    rate = _sampling_rate(size, len(columns), 0 if delta or clarity > _CLEAR else epsilon / chosen)
    if rho or (rate == 1 and not delta):
        _descend(rows, columns, label, descent, limit, size, chosen, epsilon=epsilon * 7 / 8, rho=rho * 7 / 8)
    else:
        _descend_in_batches(rows, columns, label, descent, limit, size, chosen, rate, epsilon * 7 / 8, delta * 7 / 8)
    box, fitted = Box.of(features), descent.result()
    weights = fitted[1:] / box.width
    return LogisticModel(weights, float(fitted[0] - weights @ box.low), box)


@analysis(epsilon="epsilon", rho="rho")
def _descend(
    rows: Table[R, str],
    columns: Sequence[Col[float, R]],
    label: Col[bool, R],
    descent: _Descent,
    limit: float,
    size: int,
    steps: int,
    *,
    epsilon: Amount,
    rho: Amount,
) -> None:
    for _ in range(steps):
        gradient = _gradient(columns, label, descent.probe)
        total = noisy_sum(rows, gradient, limit, epsilon=epsilon / steps, rho=rho / steps)
        descent.step(total.cells / size, total.deviation / size)


@analysis(epsilon="epsilon", delta="delta")
def _descend_in_batches(
    rows: Table[R, str],
    columns: Sequence[Col[float, R]],
    label: Col[bool, R],
    descent: _Descent,
    limit: float,
    size: int,
    steps: int,
    rate: float,
    epsilon: Amount,
    delta: Amount,
) -> None:
    batch = rate * size
    with minibatches(rows, rate=rate, steps=steps, epsilon=epsilon, delta=delta) as batches:
        for _ in range(steps):
            total = batches.noisy_sum(_gradient(columns, label, descent.probe), max_norm=limit)
            descent.step(total / batch, batches.deviation(limit) / batch)


def _sampling_rate(size: int, features: int, epsilon_of_a_step: Amount) -> float:
    """Sampling widens Laplace noise by a share of about epsilon_of_a_step / (2 * rate), which is kept to 5%."""
    rate = max(_BATCH / size, _BATCH_FOR_A_FEATURE * features / size, 10 * float(min(epsilon_of_a_step, 1)))
    return max(rate, 1e-9) if rate < 0.5 else 1.0


def _gradient(columns: Sequence[Col[float, R]], label: Col[bool, R], at: Floats) -> list[Col[float, R]]:
    intercept, *weights = at.tolist()
    error = (dot(columns, weights) + intercept).sigmoid() - label
    return [error, *(error * column for column in columns)]


def _means_and_variances(moments: Floats, numeric: list[int], doubt: float) -> tuple[Floats, Floats]:
    count = len(moments) - len(numeric)
    means = moments[:count].clip(0, 1)
    variances = means * (1 - means)
    variances[numeric] -= moments[count:]
    return means, variances.clip(0, 0.25) + doubt / 2
