import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from tests.noise.fit import assert_fits, choice_cdf, edges_for, gaussian_cdf, laplace_cdf, p_value, seeded
from typedp import noise

SCALES = [Fraction(1, 2), Fraction(10, 3), 700, 2**41, 2**55, 2**90]


def times(scale, factor):
    return scale * Fraction(str(factor))


@pytest.fixture
def without_tables(monkeypatch):
    """test_lookup.py has the tables."""
    monkeypatch.setattr("typedp.noise.lookup._LARGEST_SCALE", 0)


@pytest.mark.parametrize("scale", SCALES)
def test_laplace_in_bulk(scale, without_tables):
    size = 200_000 if scale < 2**52 else 10_000
    assert_fits(lambda f: noise.discrete_laplace(times(scale, f), size), laplace_cdf(float(scale)), edges_for(scale))


@pytest.mark.parametrize("scale", [Fraction(1, 2), Fraction(10, 3), 2**70])
def test_laplace_one_at_a_time(scale):
    def draw(factor):
        scaled = times(scale, factor)
        return [noise.discrete_laplace(scaled) for _ in range(5000)]

    assert_fits(draw, laplace_cdf(float(scale)), edges_for(scale))


@pytest.mark.parametrize("sigma", SCALES)
def test_gaussian_in_bulk(sigma, without_tables):
    def draw(factor):
        return noise.discrete_gaussian(variance=times(sigma, factor) ** 2, size=100_000 if sigma < 2**52 else 5000)

    assert_fits(draw, gaussian_cdf(float(sigma)), edges_for(sigma))


@pytest.mark.parametrize("sigma", [Fraction(2, 3), Fraction(10, 3), 2**70])
def test_gaussian_one_at_a_time(sigma):
    def draw(factor):
        variance = times(sigma, factor) ** 2
        return [noise.discrete_gaussian(variance=variance) for _ in range(2500)]

    assert_fits(draw, gaussian_cdf(float(sigma)), edges_for(sigma))


def test_geometric():
    assert_fits(lambda f: noise.geometric(times(5, f), 20_000), stats.geom(1 - math.exp(-0.2), loc=-1).cdf, range(12))


@pytest.mark.parametrize("bulk", [True, False])
def test_the_low_part_of_a_split_geometric_is_not_uniform(monkeypatch, bulk):
    monkeypatch.setattr("typedp.noise.laplace._DIRECT_BITS", -1)

    def draw(factor):
        scale = times(5, factor)
        return noise.geometric(scale, 20_000) if bulk else [noise.geometric(scale) for _ in range(4000)]

    assert_fits(draw, stats.geom(1 - math.exp(-0.2), loc=-1).cdf, range(12))


@pytest.mark.parametrize("scale", [2**41, 2**90])
def test_low_bits_of_large_noise_are_uniform(scale):
    with seeded():
        for draws in (noise.discrete_laplace(scale, 5000), noise.discrete_gaussian(variance=scale**2, size=5000)):
            assert p_value(draws % 16, stats.randint(0, 16).cdf, range(15)) > 1e-3


@pytest.mark.parametrize("degrees", [1, 3])
def test_student_t(degrees):
    def draw(factor):
        scale = times(Fraction(7, 2), factor)
        return [noise.rounded_student_t(Fraction(1, 4), scale, degrees=degrees) for _ in range(6000)]

    assert_fits(draw, lambda k: stats.t(degrees, 0.25, 3.5).cdf(k + 0.5), [-12, -6, -3, -1, 0, 2, 5, 11])


@pytest.mark.parametrize(
    ("penalties", "rate", "multiplicities"),
    [
        ([0, 1, 2, 4], 0.75, None),
        ([Fraction(1, 3), 1.5, 2, 0], 1.5, [1, 5, 9, 1]),
        (np.array([2**45, 2**46, 3 * 2**45, 0]), Fraction(1, 2**45), None),
        ([10**30, 10**30 + 100, 10**30 + 101], 1, [1, 3 * 10**43, 10**44]),
    ],
)
def test_weighted_index(penalties, rate, multiplicities):
    gaps = np.array([float(p - min(penalties)) for p in penalties])
    weights = np.exp(-float(rate) * gaps) * np.array(multiplicities or 1, dtype=float)

    def draw(factor):
        scaled = times(Fraction(rate), factor)
        return [noise.weighted_index(penalties, rate=scaled, multiplicities=multiplicities) for _ in range(4000)]

    assert_fits(draw, choice_cdf(weights), range(len(weights) - 1))


def test_weighted_index_at_extremes():
    assert noise.weighted_index(np.arange(100_000, 0, -1), rate=10**9) == 99_999
    assert noise.weighted_index(np.array([2**63 - 1, -(2**63)])) == 1
    assert noise.weighted_index([0, 10**400], multiplicities=[0, 1]) == 1
    assert noise.weighted_index([0, 750], multiplicities=[1, 10**350]) == 1
    with seeded():
        assert {noise.weighted_index([0, 10**6], rate=rate) for rate in (0, 1e-300) for _ in range(20)} == {0, 1}


@pytest.mark.parametrize("bulk", [True, False])
@pytest.mark.parametrize(("coin", "chance"), [(noise.bernoulli, 0.7), (noise.bernoulli_exp, math.exp(-0.7))])
def test_coins(coin, chance, bulk):
    def draw(factor):
        parameter = times(Fraction(7, 10), factor)
        return coin(parameter, 100_000) if bulk else [coin(parameter) for _ in range(6000)]

    assert_fits(draw, stats.bernoulli(chance).cdf, [0])


def test_certain_coins():
    assert noise.bernoulli(1, 1000).all() and noise.bernoulli_exp(0, 1000).all() and noise.bernoulli_exp(0)
    assert not (noise.bernoulli(0, 1000).any() or noise.bernoulli_exp(10**400, 1000).any())
    assert not noise.bernoulli_exp(10**400)


@pytest.mark.parametrize("limit", [10, 5 * 2**31, 5 * 2**70])
def test_uniform(limit):
    edges = [limit * i // 5 - 1 for i in range(1, 5)]
    assert_fits(lambda f: noise.uniform(int(times(limit, f)), 5000), lambda k: (k + 1) / float(limit), edges)


@pytest.mark.parametrize("scale", [0, 1e-9, Fraction(1, 10**400)])
def test_tiny_scales_give_zero(scale):
    with np.errstate(all="raise"):
        assert not noise.discrete_laplace(scale, 100).any()
        assert not noise.discrete_gaussian(variance=scale, size=100).any()
    assert noise.discrete_laplace(scale) == noise.discrete_gaussian(variance=scale) == 0


def test_scales_beyond_floats():
    with seeded():
        for draws in (noise.discrete_laplace(10**400, 20), noise.discrete_gaussian(variance=10**800, size=20)):
            assert all(10**395 < abs(draw) < 10**402 for draw in draws)


@pytest.mark.parametrize("size", [0, 1, 40_000])
def test_sizes(size):
    for draws in (noise.discrete_laplace(1000, size), noise.discrete_gaussian(variance=2, size=size)):
        assert (draws.shape, draws.dtype) == ((size,), np.int64)


@pytest.mark.parametrize(
    "call",
    [
        lambda: noise.discrete_laplace(-1),
        lambda: noise.discrete_laplace(math.nan),
        lambda: noise.discrete_laplace(1, -1),
        lambda: noise.discrete_gaussian(variance=math.inf),
        lambda: noise.bernoulli(1.5),
        lambda: noise.uniform(0),
        lambda: noise.weighted_index([]),
        lambda: noise.weighted_index([1, 2], multiplicities=[0, 0]),
        lambda: noise.weighted_index([1, 2], multiplicities=[1]),
        lambda: noise.weighted_index([1, 2], multiplicities=[-1, 2]),
        lambda: noise.rounded_student_t(0, 1, degrees=0),
    ],
)
def test_bad_parameters(call):
    with pytest.raises(ValueError):
        call()
