"""Every entry of a table, and every enclosure behind it, against sums that mpmath works out by itself."""

import decimal
import functools
import math
import random
from fractions import Fraction
from itertools import accumulate

import mpmath
import numpy as np
import pytest

from tests.noise.fit import assert_fits, edges_for, gaussian_cdf, laplace_cdf, reading, seeded
from typedp import noise
from typedp.noise import lookup
from typedp.noise.lazy import exp_bounds
from typedp.noise.lookup import Law

PRECISION = 400


def laplace(scale):
    return Law(1 / Fraction(scale), Fraction(0))


def gaussian(sigma):
    return Law(Fraction(0), 1 / (2 * Fraction(sigma) ** 2))


LAWS = [law(scale) for law in (laplace, gaussian) for scale in (Fraction(1, 5), 1, Fraction(10, 3), 10)]
LAWS += [laplace(60), gaussian(1024)]


def real(fraction):
    return mpmath.mpf(fraction.numerator) / fraction.denominator


@functools.cache
def true_tails(law):
    """2**PRECISION * P(|noise| >= k) for k = 1, 2, ..., rounded down."""
    with mpmath.workprec(PRECISION + 50):
        if law.linear:
            ratio = mpmath.exp(-real(law.linear))
            tails = [2 * ratio**k / (1 + ratio) for k in range(1, int(150 / law.linear) + 3)]
        else:
            square = real(law.square)
            weights = [mpmath.exp(-square * k * k) for k in range(math.isqrt(int(150 / law.square)) + 3, 0, -1)]
            sums = list(accumulate(weights))[::-1]
            tails = [2 * part / (1 + 2 * sums[0]) for part in sums]
        return [int(mpmath.ldexp(tail, PRECISION)) for tail in tails]


def true_table(law):
    """A cell is open if it holds a boundary. Otherwise its magnitude is the number of boundaries above it."""
    boundaries = np.array([tail >> PRECISION - 15 for tail in true_tails(law)])
    holds = np.bincount(boundaries, minlength=2**15)
    above = len(boundaries) - np.cumsum(holds)
    return [
        lookup._OPEN if held else sign * k for held, k in zip(holds, above.tolist(), strict=True) for sign in (1, -1)
    ]


@pytest.mark.parametrize("law", LAWS)
def test_every_entry_of_the_table(law):
    assert lookup._table(law).tolist() == true_table(law)


def test_that_comparison_sees_a_scale_that_is_off_by_a_ten_thousandth():
    for law in (laplace, gaussian):
        assert lookup._table(law(Fraction(10_001, 1000))).tolist() != true_table(law(10))


@pytest.mark.parametrize("bits", [47, 111])
@pytest.mark.parametrize("law", LAWS)
def test_the_enclosures_hold_and_are_tight(law, bits):
    lows, highs = (ends.tolist()[::-1] for ends in lookup._tails(law, bits))
    assert (lows[-1], highs[-1]) == (0, 1)
    for low, high, tail in zip(lows, highs, true_tails(law)[: len(lows)], strict=True):
        assert low <= tail >> PRECISION - bits < high <= low + 2


@pytest.mark.parametrize("law", [laplace(3), gaussian(3)])
def test_the_enclosures_hold_where_rounding_is_coarse(law, monkeypatch):
    """Without most of the guard bits, a rounding in the wrong direction or a forgotten remainder shows."""
    monkeypatch.setattr(lookup, "_GUARD_BITS", 8)
    with mpmath.workprec(100):
        weights = [2**20 * mpmath.exp(-real(law.linear * k + law.square * k * k)) for k in range(300)]
        lows, highs = lookup._weights(law, 20)
        weights[len(lows) - 1 :] = [sum(weights[len(lows) - 1 :])]
        assert all(low <= weight <= high for low, weight, high in zip(lows, weights, highs, strict=True))


@pytest.mark.parametrize("exponent", [0, Fraction(1, 10**60), Fraction(1, 3), 7, Fraction(199, 2), 100, 10**400])
def test_exp_bounds_ignore_the_decimal_context(exponent):
    with decimal.localcontext(prec=2, traps=[decimal.Inexact]), mpmath.workprec(400):
        low, high = exp_bounds(Fraction(exponent), 100)
        assert low <= mpmath.ldexp(mpmath.exp(-real(Fraction(min(exponent, 10**6)))), 100) <= high <= low + 3


def spelling(uniform, negative):
    """A source from which one sample reads this U, which has PRECISION bits: 15 and the sign, 32, then 64 at a time."""
    used = 0

    def read(count):
        nonlocal used
        bits = 8 * count - (not used)
        word = uniform >> PRECISION - used - bits & (1 << bits) - 1
        word = word if used else word << 1 | negative
        used += bits
        return word.to_bytes(count, "little")

    return reading(read)


@pytest.mark.parametrize("law", [laplace(10), gaussian(10)])
@pytest.mark.parametrize("depth", [20, 45, 70, 150])
def test_the_sample_changes_exactly_at_each_boundary(law, depth):
    hair = 1 << PRECISION - depth
    tails = [tail for tail in true_tails(law) if tail > 64 * hair]
    for k in {1, len(tails), *random.Random(0).sample(range(1, len(tails)), 20)}:
        for uniform, magnitude in ((tails[k - 1] - hair, k), (tails[k - 1] + hair, k - 1)):
            with spelling(uniform, negative=k % 2):
                assert lookup.look_up(law, 1).tolist() == [-magnitude if k % 2 else magnitude]


def test_each_of_many_open_cells_keeps_its_own_bits():
    """All 65,536 cells, twice over, each continued with the same 32 bits."""
    law, later = gaussian(10), 0x9E3779B9
    cells = np.arange(2**16, dtype="<u2")
    with reading(lambda count: cells.tobytes() if count == 2**17 else later.to_bytes(4, "little") * (count // 4)):
        found = lookup.look_up(law, 2**17)
    tails = np.array([tail >> PRECISION - 47 for tail in true_tails(law)])
    magnitudes = (tails > (np.arange(2**15) << 32 | later)[:, None]).sum(axis=1)
    assert found.tolist() == 2 * [sign * k for k in magnitudes.tolist() for sign in (1, -1)]


@pytest.mark.parametrize("scale", [Fraction(1, 2), Fraction(10, 3), 150])
def test_the_public_samplers_through_a_table(scale, monkeypatch):
    monkeypatch.setattr("typedp.noise.laplace.collect", None)
    monkeypatch.setattr("typedp.noise.gaussian.collect", None)
    size, edges = 200_000, edges_for(scale)
    assert_fits(lambda f: noise.discrete_laplace(scale * Fraction(f), size), laplace_cdf(float(scale)), edges)
    assert_fits(
        lambda f: noise.discrete_gaussian(variance=(scale * Fraction(f)) ** 2, size=size),
        gaussian_cdf(float(scale)),
        edges,
    )


@pytest.mark.parametrize("scale", [1e-3, Fraction(1, 10**400)])
def test_tiny_scales_give_zero(scale):
    with seeded():
        assert not noise.discrete_laplace(scale, 200_000).any()
        assert not noise.discrete_gaussian(variance=scale, size=200_000).any()
