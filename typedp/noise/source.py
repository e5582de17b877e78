"""The one door to randomness: the operating system's generator.

Nothing is buffered, so a forked child never repeats its parent's bits, and there is no state to seed.
"""

import os
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.algebra.amounts import whole

Integers: TypeAlias = NDArray[Any]  # int64, or Python integers (dtype object) where int64 may be too small

_BATCH = 16384  # a batch's temporaries stay in the processor's cache


class _Source(NamedTuple):
    read: Callable[[int], bytes]
    noiseless: bool = False


_SYSTEM = _Source(os.urandom)
# Only typedp.testing sets this, for the length of a run on test data.
_source: ContextVar[_Source] = ContextVar("typedp.noise.source", default=_SYSTEM)


def noiseless() -> bool:
    """Whether a test run asks each noise distribution for its most likely value."""
    return _source.get().noiseless


def words(count: int) -> NDArray[np.uint64]:
    """`count` independent uniform 64-bit words, read-only."""
    return np.frombuffer(_source.get().read(8 * count), dtype="<u8")


def half_words(count: int) -> NDArray[np.uint32]:
    """`count` independent uniform 32-bit words, read-only."""
    return np.frombuffer(_source.get().read(4 * count), dtype="<u4")


def quarter_words(count: int) -> NDArray[np.uint16]:
    """`count` independent uniform 16-bit words, read-only."""
    return np.frombuffer(_source.get().read(2 * count), dtype="<u2")


def randbits(bits: int) -> int:
    """A uniform integer in [0, 2**bits)."""
    return int.from_bytes(_source.get().read((bits + 7) // 8), "little") >> (-bits % 8)


def randbelow(limit: int) -> int:
    """A uniform integer in [0, limit)."""
    if limit < 1:
        raise ValueError(f"the limit must be at least 1, not {limit}")
    bits = (limit - 1).bit_length()
    while (draw := randbits(bits)) >= limit:
        pass
    return draw


def checked_size(size: int) -> int:
    return whole(size, "size", least=0)


def collect(size: int, attempt: Callable[[int], NDArray[Any]]) -> NDArray[Any]:
    """The first `size` samples from calls of `attempt(n)`, which makes n tries and returns those it accepts."""
    batches = [attempt(min(2 * size, _BATCH))]
    missing = size - len(batches[0])
    while missing > 0:
        batches.append(attempt(min(2 * missing + 16, _BATCH)))
        missing -= len(batches[-1])
    return np.concatenate(batches)[:size]
