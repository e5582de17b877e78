"""Exact amounts, and their one canonical spelling."""

import math
import numbers
import operator
import sys
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import SupportsFloat, TypeAlias

Amount: TypeAlias = float | Fraction
"""A public quantity. A float means the decimal that it prints as."""

TOLERANCE = Fraction(1, 10**12)
"""The share of a declared total by which float rounding may overshoot it, and be trimmed."""

_ROOT_BITS = 128
_MAX_PLACES = 400  # more than any float has


def exact(amount: object, name: str = "An amount") -> Fraction:
    """The rational that `amount` stands for. Refuses NaN, infinities and what is no number."""
    if type(amount) is Fraction:
        return amount
    if isinstance(amount, int | numbers.Integral):
        return Fraction(int(amount))
    if isinstance(amount, numbers.Rational):
        return Fraction(int(amount.numerator), int(amount.denominator))
    if not isinstance(amount, float | numbers.Real | Decimal):
        raise TypeError(f"{name} must be a number, not {type(amount).__name__}")
    if not math.isfinite(amount):
        raise ValueError(f"{name} must be finite, not {float(amount)}")
    return Fraction(amount) if isinstance(amount, Decimal) else _printed_decimal(as_printed(amount))


def as_printed(number: SupportsFloat) -> float:
    """The float that prints as `number` does. Widening NumPy's float32 0.1 would give 0.10000000149."""
    return float(str(number)) if hasattr(number, "dtype") and not isinstance(number, float) else float(number)


def read_amount(amount: object, name: str) -> Fraction:
    """An exact amount that must not be negative."""
    if (value := exact(amount, name)) < 0:
        raise ValueError(f"{name} must not be negative, but is {show(value)}")
    return value


def whole(value: object, name: str, *, least: int = 1, most: int | None = None) -> int:
    """`value` as an int, if it is a whole number within these limits. A bool is none."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")
    number = operator.index(value)
    if number < least or (most is not None and number > most):
        limits = f"at least {least}" if most is None else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be {limits}, not {number}")
    return number


@lru_cache(maxsize=1024)
def _printed_decimal(number: float) -> Fraction:
    return Fraction(repr(number))


def spell(amount: Fraction) -> str:
    """The canonical text: "2", "0.25", or else "1/3"."""
    numerator, denominator = amount.numerator, amount.denominator
    if denominator == 1:
        return str(Decimal(numerator))  # unlike an int, it prints however many digits it has
    twos = (denominator & -denominator).bit_length() - 1
    fives, rest = 0, denominator >> twos
    while rest % 5 == 0:
        fives, rest = fives + 1, rest // 5
    places = max(twos, fives)
    if rest != 1 or places > _MAX_PLACES:
        return f"{Decimal(numerator)}/{Decimal(denominator)}"
    digits = str(Decimal(abs(numerator) * 10**places // denominator)).rjust(places + 1, "0")
    return f"{'-' if numerator < 0 else ''}{digits[:-places]}.{digits[-places:]}"


def show(amount: Fraction) -> str:
    """Text for a person: exact where that is short, else rounded."""
    text = spell(amount)
    if len(text) <= 20 and not text.startswith("0.0000"):
        return text
    rounded = Decimal(amount.numerator) / Decimal(amount.denominator)
    short = f"{rounded:.6g}" if "e" not in f"{rounded:.6g}" and abs(rounded) >= 1e-4 else f"{rounded:.5e}"
    digits, _, exponent = short.partition("e")
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    short = f"{digits}e{int(exponent)}" if exponent else digits
    return short if Fraction(short) == amount else f"about {short}"


def to_float(cell: int, grid: Fraction | None) -> float:
    """`cell * grid`, or the largest float of its sign."""
    try:
        return float(cell) if grid is None else cell * grid.numerator / grid.denominator
    except OverflowError:
        return sys.float_info.max if cell > 0 else -sys.float_info.max


def float_at_most(amount: Fraction) -> float:
    """The largest float that, read as its printed decimal, does not exceed `amount`."""
    number = float(amount)
    while exact(number) > amount:
        number = math.nextafter(number, -math.inf)
    return number


def float_at_least(amount: Fraction) -> float:
    """The smallest float that, read as its printed decimal, is not below `amount`."""
    return 0.0 - float_at_most(-amount)


def root_bounds(amount: Fraction, degree: int) -> tuple[Fraction, Fraction]:
    """Rationals just below and above a root of a non-negative amount; equal where the root is rational."""
    scale = amount.denominator << _ROOT_BITS
    radicand = amount.numerator * scale**degree // amount.denominator
    low = _integer_root(radicand, degree)
    return Fraction(low, scale), Fraction(low + (low**degree != radicand), scale)


def _integer_root(number: int, degree: int) -> int:
    if degree == 2 or number == 0:
        return math.isqrt(number)
    guess = 1 << -(-number.bit_length() // degree)
    while (better := ((degree - 1) * guess + number // guess ** (degree - 1)) // degree) < guess:
        guess = better
    return int(guess)
