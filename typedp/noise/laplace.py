"""The geometric and discrete Laplace distributions, exactly.

Why: if E is exponential, G = floor(scale * E) has P(G >= k) = exp(-k / scale), so it is geometric. The floor is taken
in floats when both ends of E's enclosure agree on it, and otherwise from more bits of the same uniform.

A large scale would leave too many floors undecided. So G is split as Q * 2**shift + R. Its weight exp(-G / scale)
factors, so the parts are independent: Q is geometric with scale / 2**shift, and R is a uniform integer below
2**shift that is kept with probability exp(-R / scale).
"""

from fractions import Fraction
from typing import overload

import numpy as np

from typedp.algebra.amounts import Amount, read_amount
from typedp.noise.coins import flip_exp, flip_exp_all, uniform
from typedp.noise.enclosure import BITS, enclose, enclose_all
from typedp.noise.lazy import LazyUniform
from typedp.noise.lookup import Law, look_up, pays_off
from typedp.noise.source import Integers, checked_size, collect, half_words, noiseless, randbits, words

_DIRECT_BITS = 8  # scales up to about 2**8 are not split
_INT64_SCALE = 2**52  # up to here a sample passes 2**62 with probability under exp(-1000)
FLOAT_SCALE = 2**400  # up to here no bulk step overflows a float


@overload
def geometric(scale: Amount) -> int: ...
@overload
def geometric(scale: Amount, size: int) -> Integers: ...
def geometric(scale: Amount, size: int | None = None) -> int | Integers:
    """An integer k >= 0 with weight exp(-k / scale), or an array of `size` of them, as for `discrete_laplace`."""
    amount = read_amount(scale, "the scale")
    if not amount or noiseless():
        return 0 if size is None else np.zeros(checked_size(size), dtype=np.int64)
    if size is None:
        return _geometric(amount.numerator, amount.denominator)
    return collect(checked_size(size), lambda count: _try_geometrics(amount, count))


@overload
def discrete_laplace(scale: Amount) -> int: ...
@overload
def discrete_laplace(scale: Amount, size: int) -> Integers: ...
def discrete_laplace(scale: Amount, size: int | None = None) -> int | Integers:
    """An integer k with weight exp(-|k| / scale), or an array of `size` of them.

    The array is int64 with entries under 2**62 in size. Where that might not do, it holds Python integers.
    """
    amount = read_amount(scale, "the scale")
    if not amount or noiseless():
        return 0 if size is None else np.zeros(checked_size(size), dtype=np.int64)
    if size is None:
        return one_laplace(amount.numerator, amount.denominator)
    if pays_off(amount, checked_size(size)):
        return look_up(Law(1 / amount, Fraction(0)), checked_size(size))
    return collect(checked_size(size), lambda count: try_laplaces(amount, count))


def one_laplace(numerator: int, denominator: int) -> int:
    """A geometric with a random sign. Minus zero is thrown away, or zero would count twice."""
    while True:
        magnitude = _geometric(numerator, denominator)
        if randbits(1):
            return magnitude
        if magnitude:
            return -magnitude


def try_laplaces(scale: Fraction, count: int) -> Integers:
    """What `count` tries of `one_laplace`'s loop give."""
    magnitudes = _try_geometrics(scale, count)
    count = len(magnitudes)
    negative = np.unpackbits(words((count + 63) // 64).view(np.uint8), count=count).view(np.int8)
    signed: Integers = magnitudes * (1 - 2 * negative)
    return signed[magnitudes >= negative]


def _shift(numerator: int, denominator: int) -> int:
    return max(0, numerator.bit_length() - denominator.bit_length() - _DIRECT_BITS)


def _geometric(numerator: int, denominator: int) -> int:
    shift = _shift(numerator, denominator)
    prefix = randbits(BITS)
    low, high = enclose(prefix)
    reduced = numerator / (denominator << shift)
    quotient = int(low * reduced)
    if not high * reduced < quotient + 1:
        quotient = LazyUniform(prefix, BITS).exponential_floor(Fraction(numerator, denominator << shift))
    if not shift:
        return quotient
    while True:
        remainder = randbits(shift)
        if flip_exp(remainder * denominator, numerator):
            return quotient << shift | remainder


def _try_geometrics(scale: Fraction, count: int) -> Integers:
    if scale > FLOAT_SCALE:
        return np.array([_geometric(scale.numerator, scale.denominator) for _ in range(count)], dtype=object)
    shift = _shift(scale.numerator, scale.denominator)
    quotients = _floors(scale / (1 << shift), count)
    if not shift:
        return quotients
    remainders = uniform(1 << shift, count)
    kept = flip_exp_all(remainders.astype(np.float64) / float(scale), lambda index: int(remainders[index]) / scale)
    if scale > _INT64_SCALE or int(quotients.max(initial=0)) >> (62 - shift):
        quotients, remainders = quotients.astype(object), remainders.astype(object)
    joined: Integers = quotients << shift | remainders
    return joined[kept]


def _floors(scale: Fraction, count: int) -> Integers:
    prefixes = half_words(count)
    low, high = enclose_all(prefixes)
    with np.errstate(all="ignore"):
        floors = (low * float(scale)).astype(np.int64)
        decided = high * float(scale) < floors + 1
    for index in np.flatnonzero(~decided):
        floors[index] = LazyUniform(int(prefixes[index]), BITS).exponential_floor(scale)
    return floors
