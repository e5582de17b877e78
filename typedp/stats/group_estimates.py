"""One measure's estimates for all groups, as arrays. All of it is post-processing."""

import math
import sys
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp import Estimate
from typedp.stats.arguments import Span
from typedp.stats.intervals import STEADY, Margin, of_weighted_sum

Reals: TypeAlias = NDArray[np.float64]

# The chance that noise alone makes a column seem to have nulls.
_FALSE_ALARM: Final = 1e-4
_LARGEST: Final = sys.float_info.max


@dataclass
class Noise:
    """The margin of one released cell, which takes a while to compute, at the confidences asked for so far."""

    margin: Margin
    _known: dict[float, float] = field(default_factory=dict)

    def __call__(self, confidence: float) -> float:
        if confidence not in self._known:
            self._known[confidence] = self.margin(confidence)
        return self._known[confidence]


@dataclass
class Estimates:
    """A value for each group. This class has no intervals, and its subclasses do."""

    values: Reals

    def ends(self, confidence: float, at: slice = slice(None)) -> tuple[Reals, Reals] | None:
        """The intervals of these groups. Each holds its value, which rounding may have moved off the centre."""
        with np.errstate(all="ignore"):
            ends = self._ends(confidence, at)
        return ends and (np.fmin(ends[0], self.values[at]), np.fmax(ends[1], self.values[at]))

    def _ends(self, confidence: float, at: slice) -> tuple[Reals, Reals] | None:
        return None

    def estimate(self, place: int) -> Estimate:
        return Estimate(self.values[place], interval=partial(self._interval, place))

    def _interval(self, place: int, confidence: float) -> tuple[float, float] | None:
        ends = self.ends(confidence, slice(place, place + 1))
        return ends and (ends[0][0], ends[1][0])


@dataclass
class Totals(Estimates):
    """Counts or sums, whose `centres` are off by noise within `margin`, times `factor`."""

    centres: Reals
    margin: Margin
    factor: float = 1
    is_whole: bool = False

    def _ends(self, confidence: float, at: slice) -> tuple[Reals, Reals]:
        reach = self.factor * self.margin(confidence)
        low, high = self.centres[at] - reach, self.centres[at] + reach
        return (np.ceil(low) + 0.0, np.floor(high)) if self.is_whole else (low, high)


@dataclass
class _Means(Estimates):
    """As `over_count` is for one group."""

    positions: Reals
    sizes: Reals
    margin: Margin
    factor: float
    low: float
    high: float

    def _ends(self, confidence: float, at: slice) -> tuple[Reals, Reals]:
        reach = np.where(self.sizes[at] > 0, self.factor * self.margin(confidence) / self.sizes[at], math.inf)
        below, above = self.positions[at] - reach, self.positions[at] + reach
        return _between(self.low, self.high, below), _between(self.low, self.high, above)


@dataclass
class _Variances(Estimates):
    """As `linearised` is for one group."""

    moments: Reals
    slopes: Reals
    sizes: Reals
    margin: Margin
    scale: float

    def _ends(self, confidence: float, at: slice) -> tuple[Reals, Reals]:
        one, sizes = of_weighted_sum(self.margin, confidence), self.sizes[at]
        blur = one * math.sqrt(3)
        reach = np.where(sizes > STEADY * blur, one * (self.slopes[at] + blur / sizes) / sizes, math.inf)
        below, above = self.moments[at] - reach, self.moments[at] + reach
        return self.scale * below.clip(0, 0.25), self.scale * above.clip(0, 0.25)


@dataclass
class Listed(Estimates):
    """What an older pickle holds."""

    estimates: list[Estimate]

    def _ends(self, confidence: float, at: slice) -> tuple[Reals, Reals]:
        low, high = np.array([each.interval(confidence) for each in self.estimates[at]], float).reshape(-1, 2).T
        return low, high


class Weights:
    """The released cells of `Groups.weigh_ends`, from which a count, a sum, a mean and a variance are read.

    The true count is whole, and so is the sum of a column of ints. The weights at the two ends are moved to make
    them so, and all three are read from those, so that the mean is the sum over the count. Intervals are around the
    weights as they were released.
    """

    def __init__(self, released: Reals, margin: Margin, span: Span[Any], *, middle: bool, nulls: bool) -> None:
        cells = released.reshape(-1, 2 + middle + nulls).T
        self._cells, self._nulls = cells[: 2 + middle], cells[-1] if nulls else None
        self._margin, self._span = Noise(margin), span
        self._of_several = partial(of_weighted_sum, self._margin)
        self._low, self._high = span.at(0), span.at(1)
        self._steps = np.linspace(0, 1, 2 + middle)
        self._sizes = self._cells.sum(axis=0)
        self._at_high = cells[1] / 2 + cells[2] if middle else cells[1]
        self._counts = np.rint(self._sizes) + 0.0
        self._above = self._at_high + (self._counts - self._sizes) / 2
        if span.is_whole and span.width:
            self._above = np.rint(self._above * float(span.width)) / float(span.width)

    def count(self) -> Estimates:
        """Of all rows. Where the cells for nulls hold nothing but noise, the value leaves them out."""
        assert self._nulls is not None
        counts = self._counts + np.rint(self._nulls) if self._shows_nulls(self._nulls) else self._counts
        return Totals(counts, self._sizes + self._nulls, self._of_several, math.sqrt(len(self._cells) + 1), True)

    def _shows_nulls(self, nulls: Reals) -> bool:
        """In one group, or in all together. Cells that are all whole have no noise, as in a test."""
        if np.array_equal(nulls, np.rint(nulls)):
            return True
        in_one = nulls.max() > self._margin(1 - _FALSE_ALARM / len(nulls))
        return bool(in_one or nulls.sum() > self._of_several(1 - _FALSE_ALARM) * math.sqrt(len(nulls)))

    def sum(self) -> Estimates:
        totals, centres = self._total(self._counts, self._above), self._total(self._sizes, self._at_high)
        factor = math.hypot(*_between(self._low, self._high, self._steps))
        is_whole = self._span.is_whole
        return Totals(np.rint(totals) + 0.0 if is_whole else totals, centres, self._of_several, factor, is_whole)

    def _total(self, sizes: Reals, at_high: Reals) -> Reals:
        unit = max(abs(self._low), abs(self._high)) or 1.0  # so that the two terms cannot both overflow
        unit = math.ldexp(0.5, math.frexp(unit)[1])
        totals: Reals = (self._low / unit * (sizes - at_high) + self._high / unit * at_high) * unit
        return totals.clip(-_LARGEST, _LARGEST)

    def mean(self) -> Estimates:
        """Its error, times the noisy count, is a sum of the cells' noises, each times its distance from the mean."""
        means = _between(self._low, self._high, _ratios(self._above, self._counts))
        margin, factor = (self._margin, 1.0) if len(self._cells) == 2 else (self._of_several, math.hypot(0.5, 1))
        return _Means(means, _ratios(self._at_high, self._sizes), self._sizes, margin, factor, self._low, self._high)

    def variance(self) -> Estimates:
        means, squares = _ratios(self._at_high, self._sizes), _ratios(self._cells[2], self._sizes, 1 / 3)
        offset = 2 * means**2 - squares
        slopes = np.sqrt(offset**2 + (offset - means) ** 2 + (offset + 1 - 2 * means) ** 2)
        moments, scale = squares - means**2, float(self._span.width**2)
        return _Variances(scale * moments.clip(0, 0.25), moments, slopes, self._sizes, self._margin, scale)


def _ratios(tops: Reals, sizes: Reals, otherwise: float = 0.5) -> Reals:
    return np.where((sizes > 0) & (sizes < math.inf), tops / sizes, otherwise)


def _between(low: float, high: float, positions: Reals) -> Reals:
    """`Span.at` for each position. In halves, since the range may be wider than the largest float."""
    values: Reals = 2 * (low / 2 + (high / 2 - low / 2) * positions.clip(0, 1))
    return np.where(positions >= 1, high, values.clip(low, high))
