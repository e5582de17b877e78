"""The trusted side of both releases: ranges on a grid, and noise for exact totals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from typedp.accuracy.estimate import Estimate
from typedp.accuracy.tails import gaussian_margin, laplace_margin
from typedp.algebra.amounts import Amount, exact, root_bounds, to_float
from typedp.core.spending import describe_noise
from typedp.noise.gaussian import discrete_gaussian
from typedp.noise.laplace import discrete_laplace

_GRID_BITS = 40


@dataclass(frozen=True)
class Range:
    """The numbers from `low * grid` to `high * grid`, in whole steps."""

    low: int
    high: int
    grid: Fraction

    @classmethod
    def of(cls, low: Amount, high: Amount) -> "Range":
        bottom, top = exact(low, "low"), exact(high, "high")
        if not (bottom >= -1e100 and top <= 1e100 and top - bottom >= 1e-100):
            raise ValueError(f"low must be below high, and both within 1e100 of 0, not {low} and {high}")
        width = top - bottom
        grid = Fraction(2) ** (width.numerator.bit_length() - width.denominator.bit_length() - _GRID_BITS)
        return cls(math.ceil(bottom / grid), math.floor(top / grid), grid)

    def cell(self, value: float) -> int:
        """The nearest step in the range. The clamp that counts is the last one, in integers."""
        return min(max(round(min(max(value, -1e101), 1e101) / float(self.grid)), self.low), self.high)

    def default_cell(self, value: Amount) -> int:
        if not self.low - 1 < (steps := exact(value, "default") / self.grid) < self.high + 1:
            raise ValueError(f"default must lie between low and high, but is {value}")
        return min(max(round(steps), self.low), self.high)


@dataclass(frozen=True)
class Noise:
    """Discrete Laplace noise of scale `spread`, or discrete Gaussian noise of variance `spread`, in steps."""

    spread: Fraction
    gaussian: bool

    @classmethod
    def of(cls, l1: Fraction, squared_l2: Fraction, epsilon: Amount, rho: Amount) -> "Noise":
        """As in `laplace` and `gaussian`, for totals that neighbours move by at most these norms."""
        return cls(squared_l2 / (2 * exact(rho)), True) if rho else cls(l1 / exact(epsilon), False)

    def describe(self, unit: Fraction | None) -> None:
        """Complete the receipt line. `unit` is the worth of a step, if all cells have the same."""
        name = "discrete Gaussian" if self.gaussian else "discrete Laplace"
        if unit is None:
            describe_noise(name)
        else:
            scale = to_float(1, root_bounds(self.spread * unit**2, 2)[1]) if self.gaussian else self.spread * unit
            describe_noise(name, scale=scale, margin=self._margin(unit))

    def release(self, totals: Sequence[int], unit: Fraction) -> list[Estimate]:
        size = len(totals)
        if self.gaussian:
            draws = discrete_gaussian(variance=self.spread, size=size)
        else:
            draws = discrete_laplace(self.spread, size)
        values = [to_float(total + draw, unit) for total, draw in zip(totals, draws.tolist(), strict=True)]
        margin = self._margin(unit)
        return [Estimate(value, interval=partial(_around, value, margin)) for value in values]

    def _margin(self, unit: Fraction) -> Callable[[float], float]:
        if self.gaussian:
            return partial(gaussian_margin, self.spread * unit**2, unit)
        return partial(laplace_margin, self.spread * unit, unit)


def _around(value: float, margin: Callable[[float], float], confidence: float) -> tuple[float, float]:
    reach = margin(confidence)
    return value - reach, value + reach
