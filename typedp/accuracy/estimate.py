"""A released number that carries its error bar."""

import math
from collections.abc import Callable
from typing import Any, Literal, Self

from typedp.algebra.amounts import to_float

Interval = Callable[[float], tuple[float, float] | None]
Covers = Literal["noise", "noise and sampling"]
Bias = Literal["low", "high", "either"]

_TRUTH = {"low": "higher", "high": "lower", "either": "higher or lower"}

# A pickle cannot carry a closure, so it carries the intervals at these levels.
_PICKLED_CONFIDENCES = (*(percent / 100 for percent in range(1, 100)), 0.995, 0.999, 0.9999, 0.999999)
_LEAST_RISK = 1e-9


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie strictly between 0 and 1, not {confidence}")


def bias_note(bias: str) -> str:
    return f"a bound may have cut the data, so the truth may be {_TRUTH[bias]}"


def _as_float(number: float) -> float:
    """Whole-number noise at a tiny epsilon can pass the largest float, and by then the charge is made."""
    return to_float(number, None) if isinstance(number, int) else float(number)


class Estimate(float):
    """A float, with an `interval`, what that `covers`, and the `bound` that was chosen privately, if any.

    An interval for the noise says how far this is from the same statistic of the same rows. Only one that covers
    sampling too speaks of the population that the rows came from. `bias` is "low", "high" or "either" where a
    bound on a graph's degrees or triangles may have made the value so, which no interval covers.
    """

    bound: float | None
    covers: Covers = "noise"
    bias: Bias | None = None
    _interval: Interval | None

    def __new__(
        cls,
        value: float,
        *,
        bound: float | None = None,
        interval: Interval | None = None,
        covers: Covers = "noise",
        bias: Bias | None = None,
    ) -> Self:
        self = super().__new__(cls, _as_float(value))
        self.bound = bound
        self.covers = covers
        self.bias = bias
        self._interval = interval
        return self

    def interval(self, confidence: float = 0.95) -> tuple[float, float] | None:
        """From released and public values only; None where the noise's scale is itself private.

        After pickling, a confidence that is no whole percentage gets the next wider interval that was kept.
        """
        check_confidence(confidence)
        ends = self._interval(confidence) if self._interval else None
        return None if ends is None else (_as_float(ends[0]), _as_float(ends[1]))

    def p_value(self, null: float = 0.0) -> float:
        """For the two-sided test that the population's value is `null`: the least risk whose interval leaves it out."""
        if self.covers == "noise":
            raise ValueError(
                "This interval covers only the noise, so it cannot test a claim about a population. "
                "Use dp.stats.population_mean, difference_of_means or linear_regression"
            )
        low, high = math.log(_LEAST_RISK), 0.0
        for _ in range(40):
            middle = (low + high) / 2
            ends = self.interval(-math.expm1(middle))
            low, high = (middle, high) if ends is None or ends[0] <= null <= ends[1] else (low, middle)
        return math.exp(high)

    def __str__(self) -> str:
        return float.__repr__(self)

    def __repr__(self) -> str:
        parts = [f"{self:.6g}" if abs(self) < 1e6 else f"{self:.15g}"]
        if ends := self.interval():
            digits = 6 if abs(self) < 1e5 else 10
            parts.append(f"95% interval {ends[0]:.{digits}g} to {ends[1]:.{digits}g}")
            parts += (
                [f"covering {self.covers}"] if self.covers != "noise" else ["covering noise only"] * bool(self.bias)
            )
        if self.bound is not None:
            parts.append(f"bound {self.bound:g}")
        return f"Estimate({', '.join(parts)}{f'; {bias_note(self.bias)}' if self.bias else ''})"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        kept = self._interval
        if kept is not None and not isinstance(kept, _KeptIntervals):
            kept = _KeptIntervals({level: self.interval(level) for level in _PICKLED_CONFIDENCES})
        state = {"bound": self.bound, "covers": self.covers, "bias": self.bias, "_interval": kept}
        return type(self), (float(self),), state


class _KeptIntervals:
    def __init__(self, intervals: dict[float, tuple[float, float] | None]) -> None:
        self._intervals = intervals

    def __call__(self, confidence: float) -> tuple[float, float] | None:
        return next((ends for level, ends in self._intervals.items() if level >= confidence), None)
