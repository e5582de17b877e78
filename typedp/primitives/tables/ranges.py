"""Interval arithmetic: where a result lies, given where its operands lie.

Ends are computed as the engines compute rows, and rounding never changes the order of two numbers, so they hold every
result. Privacy does not rest on that: a sum clips each value to its range again, and floats to the magnitude too. For
ints it rests on ends that never pass the magnitude, which holds since their arithmetic here is exact.
"""

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Final, NamedTuple

from typedp.algebra.amounts import exact
from typedp.primitives.tables.kinds import INT_MAX, INT_MIN, Kind

_ON_ENDS: Final[dict[str, Callable[[Any, Any], Any]]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
}
_LARGEST: Final = sys.float_info.max


class Range(NamedTuple):
    low: float
    high: float
    magnitude: Fraction
    """Exact, and never above what the operator's signature states, which a rounded end can be."""

    def of_kind(self, kind: Kind) -> "Range":
        """With ends that a column of int or float can hold, and no larger a magnitude than they need."""
        if kind == "float":
            low, high = (float(min(max(end, -_LARGEST), _LARGEST)) + 0.0 for end in self[:2])
        else:
            low, high = (int(min(max(end, INT_MIN), INT_MAX)) for end in self[:2])
        return Range(low, high, min(self.magnitude, exact(max(abs(low), abs(high)))))


def of_constant(value: Any) -> Range | None:
    """None for an infinity, and for what is no number."""
    if isinstance(value, bool):
        value = int(value)
    try:
        return Range(value, value, abs(exact(value))) if math.isfinite(value) else None
    except TypeError:
        return None


def combined(op: str, kind: Kind, first: Range, second: Range) -> Range:
    """For add, subtract and multiply, each of which is at its least and greatest at the operands' ends."""
    corners = [_ON_ENDS[op](a, b) for a in first.of_kind(kind)[:2] for b in second.of_kind(kind)[:2]]
    magnitude = first.magnitude * second.magnitude if op == "multiply" else first.magnitude + second.magnitude
    return Range(min(corners), max(corners), magnitude).of_kind(kind)


def divided(dividend: Range, divisor: Range) -> Range:
    """By a constant. Division by zero gives null, which any range holds."""
    if not float(divisor.low):
        return Range(0.0, 0.0, Fraction(0))
    ends = [float(end) / float(divisor.low) for end in dividend[:2]]
    return Range(min(ends), max(ends), dividend.magnitude / divisor.magnitude).of_kind("float")


def negated(values: Range) -> Range:
    return Range(-values.high, -values.low, values.magnitude)


def absolute(values: Range) -> Range:
    return Range(max(values.low, -values.high, 0), max(values.high, -values.low), values.magnitude)


def either(first: Range, second: Range) -> Range:
    return Range(min(first.low, second.low), max(first.high, second.high), max(first.magnitude, second.magnitude))
