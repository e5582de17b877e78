"""Quantiles, by the exponential mechanism over evenly spaced candidates. Nulls are left out."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Final, Generic, TypeVar

from typedp import (
    Amount,
    Clipped,
    Estimate,
    Outline,
    Schema,
    Table,
    analysis,
    exact,
    exponential,
    quantile_scores,
    whole,
)
from typedp.stats.arguments import Span, check_clipped

R = TypeVar("R", bound=Schema)

STEPS: Final = 100_000
MAX_STEPS: Final = 10_000_000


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


def _check_many(table: Outline, values: object, qs: Sequence[float], steps: int) -> None:
    check_clipped(table, values)
    whole(steps, "steps", most=MAX_STEPS)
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
    """The quantile for each of `qs`, from one pass and with equal shares of the budget. They never cross."""
    candidates = _Candidates(values, steps)
    counts = table.histogram(candidates.nearest, candidates.size)
    if rho:
        chosen = [exponential(quantile_scores(counts, q), rho=rho / len(qs)) for q in qs]
    else:
        chosen = [exponential(quantile_scores(counts, q), epsilon=epsilon / len(qs)) for q in qs]
    in_order = dict(zip(sorted(qs), sorted(chosen), strict=True))
    return [Estimate(candidates.value(in_order[q])) for q in qs]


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
