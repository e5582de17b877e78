"""Quantiles, by exponential mechanisms over evenly spaced candidates. Nulls are left out."""

import math
from collections.abc import Sequence, Sized
from fractions import Fraction
from itertools import pairwise
from typing import Any, Final, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from typedp import (
    Amount,
    Clipped,
    Estimate,
    Groups,
    Outline,
    Schema,
    Table,
    analysis,
    exact,
    exponential,
    quantile_cuts,
    quantile_scores,
    whole,
)
from typedp.stats.arguments import Span, check_clipped

R = TypeVar("R", bound=Schema)

STEPS: Final = 100_000
MAX_STEPS: Final = 10_000_000
_MOST_ONE_BY_ONE: Final = 6  # with more quantiles, splitting has the smaller error


class _Candidates(Generic[R]):
    """The range in equal steps. A column of whole numbers takes whole steps, so the last one may be shorter."""

    def __init__(self, values: Clipped[float, str, R], steps: int) -> None:
        self._span = span = Span(values)
        stride = Fraction(math.ceil(span.width / steps)) if span.is_whole else span.width / steps
        self._steps = span.width / stride if stride else Fraction(1)
        self.size = math.ceil(self._steps) + 1
        self.nearest = (span.position() * float(self._steps)).clip(-0.5, self.size - 0.5)

    def value(self, index: int) -> float:
        return self._span.at(index / self._steps)


class _Splitting:
    """Recursive splitting (Kaplan, Schnapp and Stemmer 2022): the middle quantile first, then each side by itself."""

    def __init__(self, shares: Sequence[Fraction], cells: int) -> None:
        self._shares = [Fraction(0), *shares, Fraction(1)]
        self._cuts = {0: 0.0, len(shares) + 1: float(cells)}

    def _gaps(self) -> list[tuple[int, int, int]]:
        """For each run of quantiles that are still to find: the known one on each side, and the middle one."""
        return [(low, (low + high) // 2, high) for low, high in pairwise(sorted(self._cuts)) if high - low > 1]

    def stretches(self) -> list[tuple[float, float, Fraction]]:
        cuts, shares = self._cuts, self._shares
        return [
            (cuts[low], cuts[high], (shares[middle] - shares[low]) / (shares[high] - shares[low]))
            for low, middle, high in self._gaps()
        ]

    def cut(self, places: Sequence[float]) -> None:
        self._cuts.update(zip([middle for _, middle, _ in self._gaps()], places, strict=True))

    def cells(self) -> list[int]:
        return [max(0, math.ceil(place) - 1) for _, place in sorted(self._cuts.items())[1:-1]]


def _check_many(table: Outline, values: object, qs: Sequence[float], steps: int) -> None:
    check_clipped(table, values)
    whole(steps, "steps", most=MAX_STEPS)
    if not isinstance(qs, Sized):
        raise TypeError(f"qs must be a list of shares, such as [{qs!r}]")
    if not len(qs):
        raise ValueError("qs needs at least one share, such as [0.25, 0.5, 0.75]")
    for q in qs:
        if not 0 <= exact(q, "q") <= 1:
            raise ValueError(f"q must be from 0 to 1, not {q}. The median is 0.5")


def _check_one(table: Outline, values: object, steps: int, q: float = 0.5) -> None:
    _check_many(table, values, [q], steps)


@analysis(epsilon="epsilon", rho="rho", validate=_check_many)
def quantiles(
    table: Table[R, str],
    values: Clipped[float, str, R],
    qs: Sequence[float],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    steps: int = STEPS,
) -> list[Estimate]:
    """The quantile for each of `qs`, from one pass. They never cross.

    A few get equal shares of the budget. Many are found in rounds, each of which doubles the number that are known.
    """
    candidates = _Candidates(values, steps)
    counts = table.histogram(candidates.nearest, candidates.size)
    shares = sorted({exact(q) for q in qs})
    if len(shares) > _MOST_ONE_BY_ONE:
        splitting, rounds = _Splitting(shares, candidates.size), len(shares).bit_length()
        for _ in range(rounds):
            if rho:
                splitting.cut(quantile_cuts(counts, splitting.stretches(), rho=rho / rounds))
            else:
                splitting.cut(quantile_cuts(counts, splitting.stretches(), epsilon=epsilon / rounds))
        chosen = splitting.cells()
    elif rho:
        chosen = [exponential(quantile_scores(counts, q), rho=rho / len(shares)) for q in shares]
    else:
        chosen = [exponential(quantile_scores(counts, q), epsilon=epsilon / len(shares)) for q in shares]
    in_order = dict(zip(shares, sorted(chosen), strict=True))
    return [Estimate(candidates.value(in_order[exact(q)])) for q in qs]


@analysis(epsilon="epsilon", rho="rho", validate=_check_one)
def quantile(
    table: Table[R, str],
    values: Clipped[float, str, R],
    q: float,
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    steps: int = STEPS,
) -> Estimate:
    """A value with about the share `q` of the rows below it, to the nearest of `steps` equal steps of the range.

    It has no interval: the error is a few ranks, and how far apart those lie is private.
    """
    return quantiles(table, values, (q,), epsilon=epsilon, rho=rho, steps=steps)[0]


@analysis(epsilon="epsilon", rho="rho", validate=_check_one)
def median(
    table: Table[R, str], values: Clipped[float, str, R], *, epsilon: Amount = 0, rho: Amount = 0, steps: int = STEPS
) -> Estimate:
    """`quantile` at 0.5."""
    return quantile(table, values, 0.5, epsilon=epsilon, rho=rho, steps=steps)


def check_quantile(table: Outline, values: object, q: float) -> None:
    _check_one(table, values, STEPS, q)


@analysis(epsilon="epsilon", rho="rho")
def quantile_of_groups(
    groups: Groups[Any, R, str], values: Clipped[float, str, R], q: float, *, epsilon: Amount, rho: Amount
) -> NDArray[np.float64]:
    """For `aggregate`: `quantile` for each key, in their order."""
    candidates = _Candidates(values, STEPS)
    if rho:
        chosen = groups.release_quantile(candidates.nearest, q, candidates.size, rho=rho)
    else:
        chosen = groups.release_quantile(candidates.nearest, q, candidates.size, epsilon=epsilon)
    steps, places = np.unique(chosen, return_inverse=True)
    return np.array([candidates.value(step) for step in steps.tolist()], float)[places]
