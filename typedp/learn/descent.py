"""Steps against released gradients of the logistic loss. All of it is post-processing."""

from typing import Final

import numpy as np

from typedp.learn.features import Floats

_RATE: Final = 3.0
_MOMENTUM: Final = 0.7


class Descent:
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
