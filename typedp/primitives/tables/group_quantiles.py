"""The exponential mechanism for a quantile in each group, from the bins that hold rows. `Groups` has the argument."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.noise import uniform, weighted_index


def choose_bins(occupied: list[NDArray[Any]], groups: int, bins: int, share: Fraction, rate: Fraction) -> NDArray[Any]:
    """`occupied` holds the group, the bin and the count of each bin with rows. A score of 1 has weight exp(`rate`)."""
    order = np.lexsort((occupied[1], occupied[0]))
    places, found, counts = (column[order] for column in occupied)
    chosen = uniform(bins, groups)  # without rows, all bins score alike
    starts = np.flatnonzero(np.diff(places, prepend=-1)).tolist()
    per_step = rate / max(share.numerator, share.denominator - share.numerator)
    for start, end in zip(starts, [*starts[1:], len(places)], strict=False):
        chosen[places[start]] = _choose(found[start:end], counts[start:end], bins, share, per_step)
    return chosen


def _choose(found: NDArray[Any], counts: NDArray[Any], bins: int, share: Fraction, rate: Fraction) -> int:
    """A run of empty bins has one score, so it is drawn as a whole, and then one of its bins."""
    edges = np.empty(2 * len(found) + 2, np.int64)
    edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, found, found + 1, bins
    before = np.concatenate([[0], np.cumsum(counts)]).repeat(2)
    if int(before[-1]) * share.denominator >= 2**61:
        before = before.astype(object)
    balances = before * share.denominator - before[-1] * share.numerator
    widths = np.diff(edges)
    run = weighted_index(np.maximum(balances[:-1], -balances[1:]), rate=rate, multiplicities=widths)
    return int(edges[run]) + (uniform(int(widths[run])) if widths[run] > 1 else 0)
