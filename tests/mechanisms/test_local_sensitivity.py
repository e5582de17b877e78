"""Smooth sensitivity and propose-test-release, and the medians that are built on them."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import typedp as dp
from tests.mechanisms.running import once, repeat
from tests.noise.fit import assert_fits, edges_for, laplace_cdf, seeded
from typedp.noise import local_sensitivity
from typedp.noise.local_sensitivity import passing_distance, propose_test_release, smooth_bound, smooth_release
from typedp.primitives.mechanisms.median import Median
from typedp.testing import sensitive

POSITIONS = [0, 1, 5, 20]


@pytest.mark.parametrize("beta", [Fraction(1, 1000), Fraction(1, 4), Fraction(30)])
@pytest.mark.parametrize("growth", [lambda t: t, lambda t: t**3, lambda t: 1000 * (t > 6), lambda t: 0])
def test_the_smooth_bound_is_smooth_and_tight(beta, growth):
    bounds = [smooth_bound(lambda t, d=d: growth(d + t), ceiling=2**64, beta=beta) for d in range(9)]
    distances = np.arange(10_000)
    for start, (bound, following) in enumerate(itertools.pairwise(bounds)):
        assert bound >= growth(start) and bound > 0
        assert abs(math.log(following / bound)) <= beta
        ideal = (np.exp(-0.999 * float(beta) * distances) * growth(start + distances)).max()
        assert float(bound) == pytest.approx(max(ideal, 1e-30), rel=1e-6)


def test_the_smooth_bound_at_extreme_betas():
    assert smooth_bound(lambda t: t, ceiling=99, beta=Fraction(1, 10**30)) == 99
    assert smooth_bound(lambda t: 3 + t, ceiling=99, beta=Fraction(10**30)) == 3


@pytest.mark.parametrize("degrees", [1, 3])
@pytest.mark.parametrize("epsilon", [Fraction(1, 10), Fraction(1), Fraction(8)])
def test_the_worst_shift_and_stretch_cost_at_most_epsilon(monkeypatch, degrees, epsilon):
    betas = []
    monkeypatch.setattr(local_sensitivity, "smooth_bound", lambda _, ceiling, beta: betas.append(beta) or 1)
    monkeypatch.setattr(local_sensitivity, "rounded_student_t", lambda centre, scale, degrees: scale)
    scale = float(smooth_release(0, abs, ceiling=1, epsilon=epsilon, degrees=degrees))
    points = scale * np.tan(np.linspace(-1.5707, 1.5707, 20_001))
    loss = stats.t.logpdf(points, degrees, 0, scale) - stats.t.logpdf(points, degrees, 1, scale * math.exp(betas[0]))
    assert 0.3 * epsilon < abs(loss).max() <= epsilon


def test_smooth_release_scale():
    scale = 1000 / math.sqrt(15 / 16)

    def draw(factor):
        return [smooth_release(7, lambda t: 1000, ceiling=1000, epsilon=1 / Fraction(factor)) - 7 for _ in range(4000)]

    assert_fits(draw, stats.cauchy(scale=scale).cdf, [-scale, scale])


def test_propose_test_release_passes_unsafe_data_with_probability_near_but_under_delta():
    epsilon, delta = Fraction(1), Fraction(1, 10)
    with seeded():
        results = [propose_test_release(0, distance=0, bound=1, epsilon=epsilon, delta=delta) for _ in range(10_000)]
    chance = 1 - laplace_cdf(2)(passing_distance(epsilon, delta) - 1)
    assert delta / 3 < chance <= delta
    assert 1 - results.count(None) / 10_000 == pytest.approx(chance, abs=0.007)


def test_propose_test_release_scale():
    def draw(factor):
        amounts = {"epsilon": 1 / Fraction(factor), "delta": Fraction(1, 10)}
        return [propose_test_release(0, distance=1000, bound=3, **amounts) for _ in range(3000)]

    assert_fits(draw, laplace_cdf(6), edges_for(6)[::3])


@pytest.mark.parametrize("step", [1, 2])
def test_the_median_bounds_by_brute_force(step):
    medians = {counts: Median(POSITIONS, list(counts), step) for counts in itertools.product(range(-1, 4), repeat=4)}
    moves = [move for move in itertools.product(range(-step, step + 1), repeat=4) if sum(map(abs, move)) <= step]
    bounds = {counts: [median.bound_at(t) for t in range(5)] for counts, median in medians.items()}
    distances = {counts: median.distance_to_exceed(4) for counts, median in medians.items()}
    for counts, median in medians.items():
        if min(counts) >= 0 and any(counts):
            assert median.value == np.repeat(POSITIONS, counts)[(sum(counts) - 1) // 2]
        assert bounds[counts] == sorted(bounds[counts])
        for move in moves:
            if (other := tuple(a + b for a, b in zip(counts, move, strict=True))) in medians:
                assert abs(median.value - medians[other].value) <= bounds[counts][0]
                assert all(near <= far for near, far in zip(bounds[counts], bounds[other][1:], strict=False))
                assert abs(distances[counts] - distances[other]) <= 1
                assert not distances[counts] or abs(median.value - medians[other].value) <= 4


@pytest.mark.parametrize(
    ("counts", "median"), [({0: 1492, 1: 1}, 0), ({key: 4000 * (key == 5) for key in range(11)}, 5), ({2.5: 1}, 2.5)]
)
def test_medians_of_heavy_ties(counts, median):
    smooth = once(dp.smooth_median, sensitive(counts), epsilon=1)
    assert (smooth, smooth.interval()) == (median, None)
    tested = once(dp.ptr_median, sensitive(counts), bound=0.01, epsilon=1, delta=1e-9)
    low, high = tested.interval(0.9999)
    assert low <= median <= high < low + 0.4


def test_dense_data_gets_little_noise_and_sparse_data_much():
    with seeded():
        dense = repeat(20, dp.smooth_median, sensitive({key / 10: 20 for key in range(500, -1, -1)}), epsilon=1)
        empty = repeat(20, dp.smooth_median, sensitive(dict.fromkeys(range(51), 0)), epsilon=1)
    assert np.median(np.abs(np.array(dense) - 25)) < 0.3
    assert {0, 50} <= set(empty) and all(0 <= value <= 50 for value in empty)


def test_a_median_on_a_cliff_is_withheld():
    assert once(dp.ptr_median, sensitive({0: 500, 100: 500}), bound=1, epsilon=1, delta=1e-9) is None


@pytest.mark.parametrize("epsilon", [1e-9, 1e9])
def test_medians_at_extreme_epsilons(epsilon):
    counts = sensitive({0: 3, 1: 3, 2: 3})
    assert 0 <= once(dp.smooth_median, counts, epsilon=epsilon) <= 2
    assert 0 <= once(dp.ptr_median, counts, bound=2, epsilon=epsilon, delta=1e-9) <= 2


@pytest.mark.parametrize("counts", [{"a": 1}, {}, [1, 2], 3])
def test_the_median_needs_numeric_keys(counts):
    with pytest.raises(TypeError):
        once(dp.smooth_median, sensitive(counts), epsilon=1)
