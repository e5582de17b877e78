"""Many samples at a small scale, from a table of 16 random bits. It is as exact as the other samplers.

The law is symmetric, with weight exp(-linear * |k| - square * k**2). Let T(k) be the chance of a magnitude of k
or more. For a uniform U, the number of k >= 1 with U < T(k) has the law of the magnitude. One more bit gives the sign.

Why it is exact: each T(k) is enclosed between two integers over 2**bits, with every rounding outward. The first bits of
U settle the magnitude if they put U clear of every enclosure. The table holds only what 15 bits settle. For its other
entries, more bits of the same U are drawn and compared with finer enclosures, for as long as it takes.
"""

from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typedp.noise.lazy import LazyUniform, exp_bounds
from typedp.noise.source import half_words, quarter_words

_LARGEST_SCALE = 1024  # up to here the table's entries fit 16 bits, and most are settled
_TABLE_BITS = 15
_SECOND_BITS = _TABLE_BITS + 32
_GUARD_BITS = 64
_OPEN = -(2**15)
_BATCH = 65536


class Law(NamedTuple):
    linear: Fraction
    square: Fraction


def pays_off(scale: Fraction | int, size: int) -> bool:
    """Whether to use a table. It must not depend on what is cached, or a seeded run would not repeat."""
    return scale <= _LARGEST_SCALE and size >= 20_000 + 1000 * scale


def look_up(law: Law, size: int) -> NDArray[np.int64]:
    table, samples = _table(law), np.empty(size, dtype=np.int64)
    for start in range(0, size, _BATCH):
        draws = quarter_words(min(_BATCH, size - start))
        found = table.take(draws)
        batch = samples[start : start + _BATCH]
        batch[:] = found
        if len(still_open := np.flatnonzero(found == _OPEN)):
            begun = draws[still_open].astype(np.int64)
            batch[still_open] = _continued(law, begun >> 1) * (1 - 2 * (begun & 1))
    return samples


@lru_cache(maxsize=16)
def _table(law: Law) -> NDArray[np.int16]:
    """The sample for each 16 bits, of which the last is the sign."""
    spare = _SECOND_BITS - _TABLE_BITS
    first = np.arange(1 << _TABLE_BITS) << spare
    # The magnitude falls as U grows, so it is settled for a run of prefixes if the two ends agree.
    magnitudes, at_last = (_magnitudes(law, _SECOND_BITS, ends) for ends in (first, first + (1 << spare) - 1))
    settled = (magnitudes == at_last) & (magnitudes != _OPEN)
    return np.where(settled, [magnitudes, -magnitudes], _OPEN).T.ravel().astype(np.int16)


def _continued(law: Law, beginnings: NDArray[np.int64]) -> NDArray[np.int64]:
    prefixes = beginnings << 32 | half_words(len(beginnings))
    magnitudes = _magnitudes(law, _SECOND_BITS, prefixes)
    for index in np.flatnonzero(magnitudes == _OPEN):
        uniform = LazyUniform(int(prefixes[index]), _SECOND_BITS)
        while magnitudes[index] == _OPEN:
            uniform.refine()
            [magnitudes[index]] = _magnitudes(law, uniform.bits, np.array([uniform.prefix], dtype=object))
    return magnitudes


def _magnitudes(law: Law, bits: int, prefixes: NDArray[Any]) -> NDArray[np.int64]:
    """The magnitude for every U in [prefix, prefix + 1) / 2**bits, or _OPEN if the enclosures leave a doubt."""
    lows, highs = _tails(law, bits)
    least, most = (len(ends) - ends.searchsorted(prefixes, side="right") for ends in (lows, highs))
    return np.where(least == most, least, _OPEN)


@lru_cache(maxsize=16)
def _tails(law: Law, bits: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Integers below and above 2**bits * T(k), for k from some K down to 1.

    The lower one for K is 0. So a prefix is settled only where U >= T(K), and then no later k counts either.
    """
    lows, highs = _weights(law, bits + _GUARD_BITS)
    from_low, from_high = list(accumulate(reversed(lows))), list(accumulate(reversed(highs)))
    # Each weight but that of 0 stands for two integers.
    total_low, total_high = 2 * from_low.pop() - lows[0], 2 * from_high.pop() - highs[0]
    dtype = np.int64 if bits < 62 else object
    return (
        np.array([(part << bits + 1) // total_high for part in from_low], dtype=dtype),
        np.array([-((-part << bits + 1) // total_low) for part in from_high], dtype=dtype),
    )


def _weights(law: Law, bits: int) -> tuple[list[int], list[int]]:
    """Integers below and above 2**bits times the weights of 0, 1, ... The last pair is for all the rest together.

    Each weight is the last one times a ratio. The ratios never rise, so a geometric series bounds the rest.
    """
    low = high = one = 1 << bits
    ratio_low, ratio_high = exp_bounds(law.linear + law.square, bits)
    decay_low, decay_high = exp_bounds(2 * law.square, bits)
    lows, highs = [], []
    while high >> _GUARD_BITS // 2:
        lows.append(low)
        highs.append(high)
        low, high = low * ratio_low >> bits, -(-high * ratio_high >> bits)
        ratio_low, ratio_high = ratio_low * decay_low >> bits, -(-ratio_high * decay_high >> bits)
    return [*lows, 0], [*highs, -(-high * one // (one - ratio_high))]
