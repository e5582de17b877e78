"""The shape of one column: a histogram, a CDF, and bounds to clip it to. Nulls are left out."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, Final, TypeVar

import numpy as np

from typedp import Amount, Clipped, Col, Estimate, Outline, Schema, Table, analysis, error_bar, release, whole
from typedp.report.formatting import estimates_table
from typedp.stats.arguments import OVERFLOWING, Span, check_amounts, check_clipped, check_numeric, check_rising
from typedp.stats.intervals import Margin, linearised, over_count
from typedp.stats.releases import estimate_cells

R = TypeVar("R", bound=Schema)

MAX_EDGES: Final = 10_000  # as many as `Col.bins` takes

_POWERS: Final = (0.0, *(2.0**exponent for exponent in range(-64, 65)))
# The chance that noise alone makes `bounds` reach out to an empty bin.
_FALSE_ALARM: Final = 1e-6


@dataclass(frozen=True)
class Histogram:
    """`counts[i]` is for `edges[i] <= value < edges[i + 1]`. The last bin includes its upper edge."""

    edges: tuple[float, ...]
    counts: tuple[Estimate, ...]

    def __repr__(self) -> str:
        rows = [(*ends, count) for ends, count in zip(pairwise(self.edges), self.counts, strict=True)]
        return estimates_table(("from", "to", "count"), rows)


def _edges(values: Col[float, Any], bins: int | Sequence[float]) -> list[float]:
    if isinstance(bins, int | numbers.Integral):
        assert isinstance(values, Clipped)
        span = Span(values)
        return [span.at(Fraction(edge, int(bins))) for edge in range(int(bins) + 1)]
    return [float(edge) for edge in bins]


def _check_histogram(table: Outline, values: Any, bins: Any) -> None:
    check_numeric(table, values)
    if isinstance(bins, numbers.Number):
        whole(bins, "bins", most=MAX_EDGES - 1)
        check_clipped(table, values)
    check_rising(_edges(values, bins), "The bins' edges", least=2, most=MAX_EDGES)


def _check_cdf(table: Outline, values: object, cuts: Any, epsilon: Amount, rho: Amount) -> None:
    check_amounts(epsilon, rho, OVERFLOWING)
    check_numeric(table, values)
    check_rising(cuts, "cuts", least=1, most=MAX_EDGES)


@analysis(epsilon="epsilon", rho="rho", validate=_check_histogram)
def histogram(
    table: Table[R, str],
    values: Col[float, R],
    bins: int | Sequence[float] = 10,
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> Histogram:
    """Counts in `bins` equal steps of a clipped column's range, or between the edges that `bins` lists.

    Values beyond the edges are left out. The counts are unbiased, so one may be negative.
    """
    edges, real = _edges(values, bins), values.to_float()
    ends = [*edges[:-1], math.nextafter(edges[-1], math.inf)]
    cells = table.count_by(real.bins(ends), range(1, len(edges)))
    return Histogram(tuple(edges), tuple(estimate_cells(cells, epsilon=epsilon, rho=rho).values()))


@analysis(epsilon="epsilon", rho="rho", validate=_check_cdf)
def cdf(
    table: Table[R, str], values: Col[float, R], cuts: Sequence[float], *, epsilon: Amount = 0, rho: Amount = 0
) -> list[Estimate]:
    """The share of values at or below each of the rising `cuts`. The shares rise too; intervals are approximate.

    It adds up one histogram, so the error grows only with the square root of the number of cuts.
    """
    just_above = [math.nextafter(cut, math.inf) for cut in cuts]
    cells = table.count_by(values.to_float().bins(just_above), range(len(cuts) + 1))
    noisy = release(cells, epsilon=epsilon, rho=rho)
    return _shares_so_far(list(noisy.values()), error_bar(cells, epsilon=epsilon, rho=rho))


@analysis(epsilon="epsilon", rho="rho", validate=check_numeric)
def bounds(
    table: Table[R, str], values: Col[float, R], *, epsilon: Amount = 0, rho: Amount = 0
) -> tuple[float, float] | None:
    """Bounds to clip to, each 0 or a signed power of two up to 2**64. None if there are too few rows to tell.

    They enclose every doubling of size whose noisy count is too large to be noise, so rare outliers fall outside.
    """
    real = values.to_float()
    doublings = abs(real).bins([math.nextafter(power, math.inf) for power in _POWERS[:-1]])
    signed = (real < 0).if_else(-doublings, doublings)
    cells = table.count_by(signed, range(1 - len(_POWERS), len(_POWERS)))
    noisy = release(cells, epsilon=epsilon, rho=rho)
    threshold = error_bar(cells, epsilon=epsilon, rho=rho)(1 - _FALSE_ALARM / len(_POWERS))
    ends = [end for doubling, count in noisy.items() if count > threshold for end in _ends_of(doubling)]
    return (min(ends), max(ends)) if ends else None


def _ends_of(doubling: int) -> list[float]:
    sizes = _POWERS[max(abs(doubling) - 1, 0) : abs(doubling) + 1]
    return [0.0 - size if doubling < 0 else size for size in sizes]


def _shares_so_far(counts: list[int], margin: Margin) -> list[Estimate]:
    cells = len(counts)
    totals = np.cumsum(np.array(counts, dtype=float))
    size = float(totals[-1])
    shares = totals[:-1] / size if size > 0 else np.arange(1, cells) / cells
    # Halfway between the rising curves just above and just below, which never adds to the largest error.
    rising = (np.maximum.accumulate(shares) + np.minimum.accumulate(shares[::-1])[::-1]) / 2
    estimates = []
    for below, share in enumerate(rising.clip(0, 1).tolist(), start=1):
        slope = math.sqrt(below * (1 - share) ** 2 + (cells - below) * share**2)
        # Whole-number noise with a margin of 0 is still not always 0, and many cells add it up.
        spread = linearised(lambda confidence: margin(confidence) + 0.5, slope=slope, count=size, cells=cells)
        estimates.append(over_count(share, size, spread, lambda share: min(max(share, 0.0), 1.0)))
    return estimates
