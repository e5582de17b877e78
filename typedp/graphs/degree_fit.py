"""From noisy counts of the nodes of at least each degree to a degree distribution. All of it is post-processing."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp import Amount, Estimate, plan_margin

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class DegreeDistribution:
    """`counts[d]` estimates the number of nodes of degree d. The last cell takes all higher degrees.

    Cell 0 is the rest of a public roster. Without one, nodes of degree 0 are not counted, and it is 0.
    `bound` is the degree that the graph was cut down to under node privacy, and None under edge privacy. Where
    there is one, the true degrees may be higher, and the counts have no intervals.
    """

    counts: Floats
    bound: int | None = None
    _noisy: "_NoisyTail | None" = field(default=None, repr=False)

    def at_least(self, degree: int) -> Estimate:
        """The number of nodes of that degree or more."""
        if not 1 <= degree < len(self.counts):
            raise ValueError(f"degree must be from 1 to {len(self.counts) - 1:,}, not {degree}")
        value, noisy = float(self.counts[degree:].sum()), self._noisy
        if noisy is None:
            return Estimate(value, bound=self.bound, bias=None if self.bound is None else "either")

        def interval(confidence: float) -> tuple[float, float]:
            cell, margin = noisy.tail[degree - 1], noisy.margin(confidence)
            return max(0, min(value, cell - margin)), max(value, cell + margin)

        return Estimate(value, interval=interval)

    def interval(self, confidence: float = 0.95) -> tuple[Floats, Floats] | None:
        """The low and the high end for each of `counts`. Each pair holds its own count with that confidence."""
        if not 0 < confidence < 1:
            raise ValueError(f"confidence must lie strictly between 0 and 1, not {confidence}")
        if self._noisy is None:
            return None
        tail, listed = self._noisy.tail, self._noisy.listed
        cells = np.append(0, -np.diff(tail, append=0))
        margins = np.append(0, np.full(len(tail), 2 * self._noisy.margin((1 + confidence) / 2)))
        if listed is not None:
            cells[0], margins[0] = listed - tail[0], self._noisy.margin(confidence)
        return np.clip(cells - margins, 0, self.counts), np.maximum(cells + margins, self.counts)


@dataclass(frozen=True, eq=False)
class _NoisyTail:
    tail: Floats
    bound: int
    epsilon: Amount
    rho: Amount
    listed: int | None = None

    def margin(self, confidence: float) -> float:
        return plan_margin(self.bound, epsilon=self.epsilon, rho=self.rho, confidence=confidence)


def fit_tail(tail: NDArray[Any], bound: int, epsilon: Amount, rho: Amount, listed: int | None) -> DegreeDistribution:
    """From a count for every degree, with the noise for that bound and amount. A public roster has `listed` nodes."""
    noisy = _NoisyTail(tail.astype(np.float64), bound, epsilon, rho, listed)
    counts = _differences(_falling(noisy.tail, None))
    if listed is not None:
        counts[0] = max(0, listed - counts.sum())
    return DegreeDistribution(counts, None, noisy)


def band_starts(bound: int, epsilon: float) -> tuple[int, ...]:
    """The first degree of each band. Bands widen with the degree, and faster where there is more noise to average."""
    growth = min(2.0, 1 + 0.75 / epsilon**0.25)
    starts = [1]
    while (start := max(starts[-1] + 1, round(starts[-1] * growth))) <= bound:
        starts.append(start)
    if len(starts) > 2 and bound + 1 - starts[-1] < starts[-1] - starts[-2]:
        starts.pop()  # a narrow last band would be mostly noise
    return tuple(starts)


def fit_bands(sums: NDArray[Any], starts: Sequence[int], *, bound: int, max_degree: int) -> DegreeDistribution:
    """From a noisy sum of those counts over each band, in a graph that was cut down to `bound`.

    The band means are made to fall, and joined by a monotone curve on log-log axes. The projection piles all larger
    nodes up at `bound`, so past the last band they are spread out as a power law.
    """
    widths = np.diff([*starts, bound + 1]).astype(np.float64)
    centres = starts + (widths - 1) / 2
    means = _falling(sums.astype(np.float64) / widths, widths**2)
    degrees = np.arange(1, max_degree + 1)
    tail = np.full(max_degree, means[0])
    if len(starts) > 1:
        curve = importlib.import_module("scipy.interpolate").PchipInterpolator(np.log(centres), np.log1p(means))
        tail = np.expm1(curve(np.log(np.clip(degrees, centres[0], centres[-1]))))
    return DegreeDistribution(_differences(tail * np.minimum(1, centres[-1] / degrees) ** 2), bound)


def _falling(values: Floats, weights: Floats | None) -> Floats:
    fit = importlib.import_module("scipy.optimize").isotonic_regression(values, weights=weights, increasing=False)
    falling: Floats = np.maximum(fit.x, 0)
    return falling


def _differences(tail: Floats) -> Floats:
    return np.append(0.0, np.maximum(tail - np.append(tail[1:], 0), 0))
