"""Checks on the samplers' parameters, and the arrays that bulk samplers return."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Rational: TypeAlias = int | float | Fraction  # a float means the decimal that it prints as
Integers: TypeAlias = NDArray[Any]  # int64, or Python integers (dtype object) where int64 may be too small

_BATCH = 16384  # a batch's temporaries stay in the processor's cache


def rational(name: str, value: Rational) -> Fraction:
    if isinstance(value, Fraction):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{name} must be finite, not {value}")
        return Fraction(repr(float(value)))
    return Fraction(operator.index(value))


def non_negative(name: str, value: Rational) -> Fraction:
    result = rational(name, value)
    if result.numerator < 0:
        raise ValueError(f"{name} must not be negative, but it is {value}")
    return result


def checked_size(size: int) -> int:
    if operator.index(size) < 0:
        raise ValueError(f"size must not be negative, but it is {size}")
    return int(size)


def collect(size: int, attempt: Callable[[int], NDArray[Any]]) -> NDArray[Any]:
    """The first `size` samples from calls of `attempt(n)`, which makes n tries and returns those it accepts."""
    batches = [attempt(min(2 * size, _BATCH))]
    missing = size - len(batches[0])
    while missing > 0:
        batches.append(attempt(min(2 * missing + 16, _BATCH)))
        missing -= len(batches[-1])
    return np.concatenate(batches)[:size]
