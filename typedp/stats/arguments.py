"""Public arguments: the checks that run before anything is charged, and the range of a clipped column."""

import sys
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import Any, Final, Generic, TypeVar

from typedp import Amount, Clipped, Col, Outline, check_columns, exact

R = TypeVar("R")

_TINY: Final = Fraction(1, 2**900)
# Below this epsilon, the noise of a count passes the largest float in all but one of a million draws.
OVERFLOWING: Final = Fraction(1, 10**315)
# Intervals and tests take powers of the noise, which overflow far sooner.
OVERFLOWING_POWERS: Final = Fraction(1, 10**50)


def check_amounts(epsilon: Amount, rho: Amount, least: Fraction) -> None:
    """For an analysis that computes with its noise as floats, and so would fail after the charge."""
    for name, amount, limit in (("epsilon", epsilon, least), ("rho", rho, least**2)):
        if 0 < exact(amount, name) < limit:
            raise ValueError(f"{name} must be at least 1e-{len(str(limit.denominator)) - 1}, or its noise overflows")


def kind_in(table: Outline, column: Any) -> str:
    check_columns(table.schema, (column,))
    return str(column.kind)


def check_numeric(table: Outline, values: object) -> None:
    if (kind := kind_in(table, values)) not in ("int", "float", "bool"):
        raise TypeError(f"{values} holds {kind}, but numbers are needed")


def check_clipped(table: Outline, values: object) -> None:
    check_numeric(table, values)
    if not isinstance(values, Clipped):
        raise TypeError(
            f"{values} needs public bounds. Limit it with .clip(low, high), or pay for them with dp.stats.bounds"
        )


def check_rising(values: Iterable[float], name: str, *, least: int, most: int) -> None:
    points = [float(exact(value, f"Each of {name}")) for value in values]
    if not least <= len(points) <= most:
        raise ValueError(f"{name} needs from {least} to {most:,} numbers, not {len(points)}")
    if any(first >= second for first, second in pairwise(points)):
        raise ValueError(f"{name} must rise strictly")


class Span(Generic[R]):
    """A clipped column's range, as a scale from 0 to 1. Precision then follows its width, not its distance from 0."""

    def __init__(self, values: Clipped[float, str, R]) -> None:
        self._values = values
        self.is_whole = isinstance(values.low, int)
        self.low = Fraction(values.low)
        self.width = Fraction(values.high) - self.low

    def position(self) -> Col[float, R]:
        """0 at the low end, 1 at the high end, and null for null."""
        values = self._values
        if self.width > (2**63 - 1 if self.is_whole else sys.float_info.max):
            return (values * 0.5 - values.low * 0.5) / float(self.width / 2)
        return (values - values.low) / float(self.width or 1)

    def for_weighing(self) -> Clipped[float, str, R]:
        """The column itself where that is precise, since that is fastest; otherwise its position."""
        is_precise = self.is_whole or self.width >= max(abs(self.low) / 2**8, _TINY)
        return self._values if is_precise else self.position().clip(0.0, 1.0)

    def at(self, position: float | Fraction) -> float:
        """The value at a position, kept within the range."""
        return float(self.low + self.width * Fraction(min(max(position, 0), 1)))
