"""Exact decisions about a uniform real number whose bits are drawn only when they are needed."""

import decimal
import math
from fractions import Fraction

from typedp.noise.source import randbits


def decimal_context(digits: int) -> decimal.Context:
    """A context that owes nothing to the user's decimal settings."""
    return decimal.Context(digits, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, 1, 0, [], [])


def log_bounds(value: Fraction, digits: int = 30) -> tuple[Fraction, Fraction]:
    """Rationals below and above ln(value).

    Why: `decimal` rounds ln correctly, so each logarithm is off by less than 10**(1 - digits) of itself.
    """
    context = decimal_context(digits)
    top, bottom = (Fraction(context.ln(decimal.Decimal(part))) for part in value.as_integer_ratio())
    error = (top + bottom) / 10 ** (digits - 1)
    return top - bottom - error, top - bottom + error


def exp_bounds(exponent: Fraction, bits: int) -> tuple[int, int]:
    """Integers below and above 2**bits * exp(-exponent), from 0 to 2**bits, for an exponent of at least 0.

    Why: `decimal` rounds the quotient and exp correctly. Each moves the result by less than 10**(1 - digits), since
    x * exp(-x) < 1, and both together by less than 2**-bits.
    """
    if not exponent or exponent >= bits:
        return (0, 1) if exponent else (1 << bits, 1 << bits)
    context = decimal_context(bits // 3 + 4)
    power = context.exp(context.divide(-exponent.numerator, exponent.denominator))
    near = math.floor(Fraction(power) * (1 << bits))
    return max(near - 1, 0), min(near + 2, 1 << bits)


class LazyUniform:
    """A uniform U in [prefix, prefix + 1) / 2**bits. With it goes the exponential variate E = -ln(U).

    A fast path that cannot decide hands its own bits over as the prefix. Drawing afresh would bias the result.
    """

    def __init__(self, prefix: int = 0, bits: int = 0) -> None:
        self.prefix = prefix
        self.bits = bits

    def refine(self) -> None:
        self.prefix = self.prefix << 64 | randbits(64)
        self.bits += 64

    def is_below(self, threshold: Fraction) -> bool:
        """Whether U < threshold."""
        while True:
            scaled = threshold * (1 << self.bits)
            if self.prefix + 1 <= scaled:
                return True
            if self.prefix >= scaled:
                return False
            self.refine()

    def exponential_exceeds(self, threshold: Fraction) -> bool:
        """Whether E > threshold."""
        while True:
            low, high = self._narrow_exponential()
            if low > threshold or high <= threshold:
                return low > threshold

    def exponential_floor(self, scale: Fraction) -> int:
        """The floor of scale * E."""
        while True:
            low, high = self._narrow_exponential()
            if (floor := math.floor(scale * low)) == math.floor(scale * high):
                return floor

    def _narrow_exponential(self) -> tuple[Fraction, Fraction]:
        """Draw more bits, and return bounds on E. They rest on ln(prefix + 1) - ln(prefix) < 1 / prefix."""
        self.refine()
        while not self.prefix:
            self.refine()
        low, high = log_bounds(Fraction(1 << self.bits, self.prefix), self.bits // 3 + 5)
        return low - Fraction(1, self.prefix), high
