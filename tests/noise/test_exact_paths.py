"""The enclosures hold, and the rare exact paths continue the same uniform."""

import decimal
import math
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from tests.noise.fit import reading, seeded
from typedp import noise
from typedp.noise import enclosure, laplace
from typedp.noise.choice import _halvings
from typedp.noise.lazy import LazyUniform, log_bounds


def starting_with(*prefixes, seed):
    """A source whose first reads repeat these 32-bit words."""
    waiting, rest = list(prefixes), random.Random(seed)
    return reading(lambda n: (waiting.pop(0).to_bytes(4, "little") * n)[:n] if waiting else rest.randbytes(n))


def test_the_float_logarithm_is_within_its_proven_error():
    rng = random.Random(0)
    prefixes = [*range(50), *(2**k + d for k in range(2, 32) for d in (-2, -1, 0)), 2**32 - 1]
    prefixes += [rng.getrandbits(rng.randint(1, 32)) for _ in range(2000)]
    lows, highs = enclosure.enclose_all(np.array(prefixes, dtype=np.uint32))
    with mpmath.workprec(120):
        for prefix, low, high in zip(prefixes, lows, highs, strict=True):
            assert (low, high) == enclosure.enclose(prefix)
            least = -mpmath.log(mpmath.mpf(prefix + 1) / 2**32)
            assert abs(least - low - enclosure.MARGIN) < 2**-40
            assert high == math.inf if not prefix else -mpmath.log(mpmath.mpf(prefix) / 2**32) < high - 2**-37


@pytest.mark.parametrize("value", [Fraction(1), Fraction(1, 3), Fraction(10**50 + 1, 10**50), Fraction(2**300)])
def test_log_bounds_ignore_the_decimal_context(value):
    with decimal.localcontext(prec=2, traps=[decimal.Inexact]), mpmath.workprec(600):
        low, high = (mpmath.mpf(end.numerator) / end.denominator for end in log_bounds(value))
        assert low <= mpmath.log(mpmath.mpf(value.numerator) / value.denominator) <= high < low + 1e-25


def straddling(probability):
    """The 32 bits that leave U < probability open, and the chance that it then holds."""
    return divmod(probability * 2**32, 1)


@pytest.mark.parametrize(
    ("below", "probability"),
    [
        (lambda: noise.bernoulli(Fraction(1, 3), 1)[0], 1 / 3),
        (lambda: noise.bernoulli_exp(1), math.exp(-1)),
        (lambda: noise.bernoulli_exp(1, 1)[0], math.exp(-1)),
        (lambda: noise.geometric(10) >= 10, math.exp(-1)),
        (lambda: noise.geometric(10, 1)[0] >= 10, math.exp(-1)),
        (lambda: noise.geometric(1) >= 23, math.exp(-23)),
        (lambda: noise.geometric(1, 1)[0] >= 23, math.exp(-23)),
    ],
)
def test_an_undecided_prefix_is_continued(below, probability):
    prefix, chance = straddling(probability)
    hits = 0
    for seed in range(500):
        with starting_with(int(prefix), seed=seed):
            hits += below()
    assert abs(hits / 500 - chance) < 3.5 * math.sqrt(chance * (1 - chance) / 500)


def test_the_tail_does_not_end_where_floats_do():
    with starting_with(*[0] * 40, seed=0):
        assert noise.geometric(1) > 39 * 64 * math.log(2)


def test_a_bulk_sample_beyond_int64_does_not_wrap(monkeypatch):
    monkeypatch.setattr(laplace, "_floors", lambda scale, count: np.full(count, 2**20))
    assert all(draw >= 2**63 for draw in noise.geometric(2**52, 3))


def test_both_paths_give_the_same_samples(monkeypatch):
    """Later bits come from a stream of their own here, so that the two runs see the same prefixes."""

    def run():
        extra = random.Random(1)
        monkeypatch.setattr("typedp.noise.lazy.randbits", extra.getrandbits)
        with seeded():
            return [
                *noise.discrete_laplace(2**41, 100),
                *noise.discrete_gaussian(variance=Fraction(200, 3), size=100),
                *(noise.discrete_gaussian(variance=2**80) for _ in range(50)),
                *(noise.weighted_index([0, 1, 2, 3, 9]) for _ in range(100)),
            ]

    fast = run()
    narrowed = []
    original = LazyUniform._narrow_exponential
    monkeypatch.setattr(LazyUniform, "_narrow_exponential", lambda self: narrowed.append(1) or original(self))
    monkeypatch.setattr(enclosure, "MARGIN", 2000.0)
    assert run() == fast
    assert len(narrowed) > 1000


def test_student_t_draws_more_bits_for_a_fine_grid():
    with seeded():
        assert {noise.rounded_student_t(0, 2**300, degrees=1) % 8 for _ in range(100)} == set(range(8))


def test_student_t_with_few_bits_at_a_time(monkeypatch):
    def refine(self):
        self.prefix, self.bits = self.prefix << 1 | noise.uniform(2), self.bits + 1

    monkeypatch.setattr(LazyUniform, "refine", refine)
    with seeded():
        draws = np.array([noise.rounded_student_t(0, 2.5, degrees=1) for _ in range(1500)])
    assert np.mean(abs(draws) <= 2) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("rate", [Fraction(1, 10**20), Fraction(1, 1000), Fraction(7, 10), Fraction(10**9)])
def test_the_envelope_covers_each_weight_and_wastes_little(rate):
    gaps = np.array(sorted({int(step / rate / 3) + extra for step in range(90) for extra in (0, 1)}), dtype=object)
    for gap, halvings in zip(gaps, _halvings(gaps, gaps[-1], rate, 30), strict=True):
        ideal = float(gap * rate) / math.log(2)
        assert min(ideal, 30) - 1.1 <= halvings <= ideal
