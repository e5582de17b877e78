"""Which releases give the measures of `aggregate`, and with what share of the budget. All of it is public."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, Generic, TypeVar

import numpy as np

from typedp import Amount, Clipped, exact
from typedp.stats.arguments import Span
from typedp.stats.group_estimates import Estimates, Reals, Weights
from typedp.stats.intervals import Margin
from typedp.stats.measures import Count, Mean, Measure, Median, Quantile, Sum, Summable, Variance

R = TypeVar("R")


def as_clipped(values: Summable[R]) -> Clipped[float, str, R]:
    return values if isinstance(values, Clipped) else values.clip(0, 1)


def share_below(measure: Median[Any] | Quantile[Any]) -> float:
    return measure.q if isinstance(measure, Quantile) else 0.5


class Weighing(Generic[R]):
    """The measures of one column that one release of `Groups.weigh_ends` gives together."""

    def __init__(self, values: Clipped[float, str, R], measures: Mapping[str, Measure[R]]) -> None:
        self._span, self._measures = Span(values), measures
        self.values = self._span.for_weighing()
        self.middle = any(isinstance(measure, Variance) for measure in measures.values())
        self.nulls = any(isinstance(measure, Count) for measure in measures.values())

    def read(self, released: Reals, margin: Margin) -> list[Estimates]:
        with np.errstate(all="ignore"):
            weights = Weights(released, margin, self._span, middle=self.middle, nulls=self.nulls)
            readers: dict[type, Any] = {Count: weights.count, Sum: weights.sum, Mean: weights.mean}
            return [readers.get(type(measure), weights.variance)() for measure in self._measures.values()]


class Split(Generic[R]):
    """Sums, means and variances of one column share a release. Counts join the column with the largest share."""

    def __init__(self, measures: Mapping[str, Measure[R]], shares: Mapping[str, Amount]) -> None:
        self._measures = measures

        def share_of(names: list[str]) -> Fraction:
            return sum((exact(shares.get(name, 1)) for name in names), Fraction(0))

        self._names = list(self._by_column(Sum, Mean, Variance))
        if counts := [name for name, measure in measures.items() if isinstance(measure, Count)]:
            self._names = self._names or [[]]
            max(self._names, key=share_of).extend(counts)
        together = {name for names in self._names for name in names}
        self._names += [[name] for name in measures if name not in together]
        self.releases = [self._release(names) for names in self._names]
        self.shares = [share_of(names) for names in self._names]
        # The columns whose totals one pass can find
        self.summed = [each.values for each in self.releases if isinstance(each, Weighing) and not each.middle]
        self.summed += [as_clipped(each.values) for each in self.releases if isinstance(each, Sum)]

    def _by_column(self, *kinds: type[Measure[Any]]) -> Iterator[list[str]]:
        left: dict[str, Any] = {name: each for name, each in self._measures.items() if isinstance(each, kinds)}
        while left:
            first = as_clipped(next(iter(left.values())).values)
            names = [name for name, each in left.items() if _same(as_clipped(each.values), first)]
            left = {name: each for name, each in left.items() if name not in names}
            yield names

    def _release(self, names: list[str]) -> Weighing[R] | Measure[R]:
        first, *_ = chosen = [self._measures[name] for name in names]
        if isinstance(first, Sum | Mean | Variance) and not all(isinstance(each, Sum) for each in chosen):
            return Weighing(as_clipped(first.values), dict(zip(names, chosen, strict=True)))
        return first

    def named(self, released: list[list[Estimates]]) -> dict[str, Estimates]:
        """A release that is no `Weighing` gives one column, for all of its names. Quantiles are put in order."""
        columns: dict[str, Estimates] = {}
        for names, found in zip(self._names, released, strict=True):
            columns |= zip(names, found if len(found) > 1 else found * len(names), strict=True)
        measures: Mapping[str, Any] = self._measures
        for names in self._by_column(Median, Quantile):
            rising = np.sort([columns[name].values for name in names], axis=0)
            in_order = sorted(names, key=lambda name: share_below(measures[name]))
            columns |= zip(in_order, map(Estimates, rising), strict=True)
        return {name: columns[name] for name in measures}


def _same(first: Clipped[float, str, Any], second: Clipped[float, str, Any]) -> bool:
    return first.same_as(second) and (first.low, first.high) == (second.low, second.high)
