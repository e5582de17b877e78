"""Exact coin flips and uniform integers."""

from collections.abc import Callable
from fractions import Fraction
from typing import overload

import numpy as np
from numpy.typing import NDArray

from typedp.algebra.amounts import Amount, read_amount, whole
from typedp.noise.enclosure import BITS, LN2, enclose, enclose_all
from typedp.noise.lazy import LazyUniform
from typedp.noise.source import Integers, checked_size, collect, half_words, randbelow, randbits, words

# Up to here a few roundings of a float stay under 2**-37, and every finite enclosure ends far below it.
_FAR = 1024


@overload
def uniform(limit: int) -> int: ...
@overload
def uniform(limit: int, size: int) -> Integers: ...
def uniform(limit: int, size: int | None = None) -> int | Integers:
    """A uniform integer in [0, limit), or an array of `size` of them: int64 if limit <= 2**63, else objects."""
    limit = whole(limit, "the limit")
    if size is None:
        return randbelow(limit)
    bits = (limit - 1).bit_length()
    if bits > 63:
        return np.array([randbelow(limit) for _ in range(checked_size(size))], dtype=object)

    def attempt(count: int) -> Integers:
        draws = (half_words(count) if bits <= 32 else words(count)).astype(np.int64) & ((1 << bits) - 1)
        return draws[draws <= limit - 1]

    return attempt(checked_size(size)) if limit == 1 << bits else collect(checked_size(size), attempt)


@overload
def bernoulli(probability: Amount) -> bool: ...
@overload
def bernoulli(probability: Amount, size: int) -> NDArray[np.bool_]: ...
def bernoulli(probability: Amount, size: int | None = None) -> bool | NDArray[np.bool_]:
    """True with exactly this probability, once or `size` times."""
    chance = read_amount(probability, "the probability")
    if chance > 1:
        raise ValueError(f"the probability must be at most 1, not {probability}")
    if size is None:
        return randbelow(chance.denominator) < chance.numerator
    prefixes = half_words(checked_size(size))
    boundary = (chance.numerator << BITS) // chance.denominator
    heads = prefixes < boundary
    for index in np.flatnonzero(prefixes == boundary):
        heads[index] = LazyUniform(boundary, BITS).is_below(chance)
    return heads


@overload
def bernoulli_exp(exponent: Amount) -> bool: ...
@overload
def bernoulli_exp(exponent: Amount, size: int) -> NDArray[np.bool_]: ...
def bernoulli_exp(exponent: Amount, size: int | None = None) -> bool | NDArray[np.bool_]:
    """True with probability exactly exp(-exponent), once or `size` times."""
    amount = read_amount(exponent, "the exponent")
    if size is None:
        return flip_exp(amount.numerator, amount.denominator)
    return flip_exp_all(np.full(checked_size(size), float(min(amount, Fraction(_FAR)))), lambda _: amount)


def flip_exp(numerator: int, denominator: int, doublings: int = 0) -> bool:
    """True with probability 2**doublings * exp(-numerator / denominator), which must be at most 1.

    Why: that is the chance of -ln(U / 2**doublings) > numerator / denominator.
    """
    prefix = randbits(BITS)
    if doublings <= _FAR:
        low, high = enclose(prefix)
        threshold = (numerator / denominator if numerator < _FAR * denominator else _FAR) - doublings * LN2
        if low > threshold or high < threshold:
            return low > threshold
    return LazyUniform(prefix, BITS + doublings).exponential_exceeds(Fraction(numerator, denominator))


def flip_exp_all(roughly: NDArray[np.float64], exactly: Callable[[int], Fraction]) -> NDArray[np.bool_]:
    """Entry i is True with probability exp(-exactly(i)).

    `roughly[i]` must be within 2**-37 of `exactly(i)`, unless both are above 32.
    """
    prefixes = half_words(len(roughly))
    low, high = enclose_all(prefixes)
    heads = low > roughly
    for index in np.flatnonzero(~(heads | (high < roughly))).tolist():
        heads[index] = LazyUniform(int(prefixes[index]), BITS).exponential_exceeds(exactly(index))
    return heads
