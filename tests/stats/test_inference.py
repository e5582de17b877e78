"""Intervals and p-values about populations. benchmarks/inference.py has the large simulations."""

import pickle

import numpy as np
import pytest

import typedp as dp
from tests.stats.samples import AMOUNTS, Row, columns, table
from typedp import stats, testing

RUNS = 150
VALUE, TREATED, COUNT = Row.x.clip(0, 10), Row.group == "b", Row.n.clip(0, 9)
SLIGHT = {"epsilon": 1e6}
REGIMES = pytest.mark.parametrize("amount", [{"epsilon": 50}, {"epsilon": 0.3}, {"rho": 0.01}], ids=str)


def drawn(seed, size=600, effect=0.0):
    """The value's mean is 2 + 0.4 n, plus the effect, and its spread grows with n."""
    random = np.random.default_rng(seed)
    n, treated = random.integers(0, 10, size), random.random(size) < 0.4
    x = 2 + 0.4 * n + effect * treated + (0.2 + 0.2 * n) * random.uniform(-1, 1, size)
    return {"x": x, "n": n, "group": np.where(treated, "b", "a").tolist()}


def runs(analysis, *arguments, size=600, effect=0.0, count=RUNS, **amount):
    tables = (table(**drawn(seed, size, effect)) for seed in range(count))
    return [testing.run_seeded(seed, analysis, rows, *arguments, **amount) for seed, rows in enumerate(tables)]


def assert_calibrated(estimates, truth):
    """At 80%, both too narrow and too wide an interval show in few runs."""
    covered = np.mean([low <= truth <= high for low, high in (each.interval(0.8) for each in estimates)])
    assert 0.72 <= covered <= 0.94


def width(estimate):
    low, high = estimate.interval()
    return high - low


@REGIMES
def test_a_mean_covers_the_populations(amount):
    assert_calibrated(runs(stats.population_mean, VALUE, **amount), 3.8)


@REGIMES
def test_a_difference_covers_the_effect(amount):
    assert_calibrated(runs(stats.difference_of_means, TREATED, VALUE, effect=1, **amount), 1)


@pytest.mark.parametrize("amount", [{"epsilon": 100}, {"epsilon": 1}, {"rho": 0.05}], ids=str)
def test_a_regression_covers_each_coefficient(amount):
    models = runs(stats.linear_regression, [COUNT, TREATED], VALUE, size=3000, effect=1, count=100, **amount)
    assert_calibrated([model.intercept for model in models], 2)
    assert_calibrated([model.weights[0] for model in models], 0.4)
    assert_calibrated([model.weights[1] for model in models], 1)


def test_with_slight_noise_a_regression_is_least_squares_with_sandwich_errors():
    data = drawn(0, 2000, effect=1)
    design = np.column_stack([np.ones(2000), data["n"], np.array(data["group"]) == "b"])
    levers = np.linalg.pinv(design)
    weights = levers @ data["x"]
    errors = np.sqrt(levers**2 @ (data["x"] - design @ weights) ** 2)
    model = testing.run_seeded(0, stats.linear_regression, table(**data), [COUNT, TREATED], VALUE, **SLIGHT)
    found = [model.intercept, *model.weights]
    assert found == pytest.approx(weights, abs=1e-4)
    assert list(map(width, found)) == pytest.approx(2 * 1.96 * errors, rel=0.01)
    assert model.predict([[3, True], [99, False]]) == pytest.approx([[1, 3, 1], [1, 9, 0]] @ weights, abs=1e-3)
    assert pickle.loads(pickle.dumps(model)).weights[0].interval() == model.weights[0].interval()


def test_collinear_features_get_infinite_intervals_and_sound_predictions():
    model = testing.run_seeded(0, stats.linear_regression, table(**drawn(0)), [COUNT, COUNT], VALUE, epsilon=100)
    assert width(model.weights[0]) == np.inf
    assert model.predict([5, 5]) == pytest.approx(4, abs=0.2)


def test_with_slight_noise_a_share_has_wilsons_interval():
    rows = table(x=[1.0] * 3 + [0.0] * 997)
    share = testing.run_seeded(0, stats.population_mean, rows, Row.x.clip(0, 1), **SLIGHT)
    assert share.interval() == pytest.approx((0.00102, 0.00878), rel=0.01)


def test_rows_with_no_arm_or_no_value_are_left_out():
    rows = table(x=[1.0, 3.0, 8.0, 10.0, None], group=["a", "a", "b", None, "b"])
    assert testing.run_noiseless(stats.difference_of_means, rows, TREATED, VALUE, epsilon=1) == pytest.approx(6)


def test_repeating_each_persons_row_does_not_narrow_the_interval():
    data = drawn(0)
    repeated = columns(x=np.repeat(data["x"], 4), n=np.repeat(np.arange(600), 4))

    @dp.analysis(epsilon=1e6)
    def limited(rows: dp.UserTable[Row]) -> dp.Estimate:
        return stats.population_mean(rows.limit_rows(4), VALUE, **SLIGHT)

    once = testing.run_seeded(0, stats.population_mean, table(**data), VALUE, **SLIGHT)
    four_times = testing.run_seeded(0, limited, testing.table(repeated, Row, user=Row.n))
    assert width(four_times) == pytest.approx(width(once), rel=0.01)


def test_a_p_value_is_the_risk_at_which_the_interval_ends():
    (effect,) = runs(stats.difference_of_means, TREATED, VALUE, count=1, epsilon=1)
    assert effect.covers == "noise and sampling" and "noise and sampling" in repr(effect)
    assert effect.p_value(effect.interval(0.97)[1]) == pytest.approx(0.03)
    assert effect.p_value(effect) == pytest.approx(1) and effect.p_value(100) < 1e-8
    assert pickle.loads(pickle.dumps(effect)).covers == effect.covers
    with pytest.raises(ValueError, match="only the noise"):
        runs(stats.mean, VALUE, count=1, epsilon=1)[0].p_value()


@REGIMES
def test_independent_columns_give_even_p_values(amount):
    found = runs(stats.independence_test, Row.group, ["a", "b"], Row.n > 2, [False, True], size=200, **amount)
    assert 0.1 <= np.mean([test.p_value < 0.2 for test in found]) <= 0.29


@AMOUNTS
def test_dependent_columns_are_told_apart(amount):
    (test,) = runs(stats.independence_test, Row.x > 4, [False, True], Row.n, range(10), count=1, **amount)
    assert test.p_value == 1e-4
    assert abs(test.counts[True][0]) < 10 < test.counts[False][0]


@pytest.mark.parametrize("amount", [{"epsilon": 1e300}, {"rho": 1e300}], ids=str)
@pytest.mark.filterwarnings("error")
def test_a_huge_amount_on_no_rows_does_not_fail_after_the_charge(amount):
    model = testing.run_seeded(0, stats.linear_regression, table(x=[]), [COUNT], VALUE, **amount)
    assert width(model.weights[0]) == np.inf
    keys = (Row.group, ["a", "b"], Row.n, [0, 1])
    assert testing.run_seeded(0, stats.independence_test, table(x=[]), *keys, **amount).p_value == 1
