"""The public range of a clipped column, as a scale from 0 to 1."""

import sys
from fractions import Fraction
from typing import Final, Generic, TypeVar

from typedp.primitives.tables.columns import Clipped, Col
from typedp.primitives.tables.kinds import INT_MAX

R = TypeVar("R")

_TINY: Final = Fraction(1, 2**900)


class Span(Generic[R]):
    """Statistics are taken on this scale, so their precision follows the range and not its distance from zero."""

    def __init__(self, values: Clipped[float, str, R]) -> None:
        self._values = values
        self.is_whole = isinstance(values.low, int)
        self.low = Fraction(values.low)
        self.width = Fraction(values.high) - self.low

    def position(self) -> Col[float, R]:
        """0 at the low end, 1 at the high end, and null for null."""
        values = self._values
        if self.width > (INT_MAX if self.is_whole else sys.float_info.max):
            return (values * 0.5 - values.low * 0.5) / float(self.width / 2)
        return (values - values.low) / float(self.width or 1)

    def for_weighing(self) -> Clipped[float, str, R]:
        """The column itself where that is precise, since that is fastest; otherwise its position."""
        is_precise = self.is_whole or self.width >= max(abs(self.low) / 2**8, _TINY)
        return self._values if is_precise else self.position().clip(0.0, 1.0)

    def at(self, position: float | Fraction) -> float:
        """The value at a position, kept within the range."""
        return float(self.low + self.width * Fraction(min(max(position, 0), 1)))
