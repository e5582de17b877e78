import math
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.stats.samples import AMOUNTS, Row, X, columns, exactly, table
from typedp import stats, testing

VALUES = np.random.default_rng(0).uniform(4, 11, 2000)
WHOLE = (VALUES - 7 + np.random.default_rng(1).normal(size=2000)).round().astype(int)


@pytest.fixture(scope="module")
def data():
    return table(x=VALUES, n=WHOLE)


def test_without_noise_they_are_the_plain_statistics(data):
    x, n, whole = VALUES.clip(5, 10), WHOLE.clip(-3, 2), Row.n.clip(-3, 2)
    assert exactly(stats.count, data) == 2000
    assert exactly(stats.sum, data, X) == pytest.approx(x.sum())
    assert exactly(stats.mean, data, X) == pytest.approx(x.mean())
    assert exactly(stats.mean, data, whole) == pytest.approx(n.mean())
    assert exactly(stats.variance, data, X) == pytest.approx(x.var())
    assert exactly(stats.covariance, data, X, whole) == pytest.approx(np.cov(x, n, bias=True)[0, 1])


def test_nulls_are_left_out_and_large_rows_are_clipped():
    data = table(x=[math.nan, None, math.inf, 1.0, 4.0], n=[1, 1, 2, 0, None])
    assert exactly(stats.mean, data, Row.x.clip(0, 10)) == pytest.approx(5)
    assert exactly(stats.variance, data, Row.x.clip(0, 10)) == pytest.approx(14)
    assert exactly(stats.covariance, data, Row.x.clip(0, 10), Row.n.clip(0, 2)) == pytest.approx(4.5)


def test_an_integer_mean_does_not_round_its_bound_down():
    """With bounds (0, 3), half the range is 3/2. A row at either end must stay within the bound."""
    for end in (0, 3):
        first, second = (table(n=[1, 2, *extra]) for extra in ([], [end]))
        values = Row.n.clip(0, 3)
        assert testing.replay(stats.mean, (first, values), (second, values), arguments={"epsilon": 1})
    assert exactly(stats.mean, table(n=[0, 3]), Row.n.clip(0, 3)) == 1.5


def test_a_narrow_range_far_from_zero_keeps_its_precision():
    base = 2.0**50
    values = Row.x.clip(Fraction(base), Fraction(base) + 1)
    same, changed = table(x=[base + 0.25] * 1024), table(x=[base + 0.25] * 1023 + [base + 0.5])
    assert exactly(stats.variance, same, values) == pytest.approx(0, abs=1e-9)
    assert exactly(stats.variance, changed, values) == pytest.approx(0.25**2 * 1023 / 1024**2, abs=1e-9)
    assert exactly(stats.mean, changed, values) == base + 0.25
    assert testing.replay(
        stats.variance, (table(x=[base + 0.25] * 1023), values), (changed, values), arguments={"epsilon": 1}
    )


@pytest.mark.parametrize(
    ("rows", "values", "expected"),
    [
        ({"n": [2**62] * 4}, Row.n.clip(0, 2**62), 2**62),
        ({"n": [2**63 - 1, -(2**63), 2**62]}, Row.n.clip(-(2**63), 2**63 - 1), 2**62 / 3),
        ({"x": [1e308, 1e308, 0]}, Row.x.clip(-1e308, 1e308), 1e308 / 1.5),
        ({"x": [1e-200, 3e-200]}, Row.x.clip(0, 4e-200), 2e-200),
        ({"x": [1.0, 9.0]}, Row.x.clip(3, 3), 3),
        ({"n": [1, 9]}, Row.n.clip(0, 0), 0),
        ({"x": []}, X, 7.5),
    ],
)
def test_means_at_extreme_bounds(rows, values, expected):
    assert exactly(stats.mean, table(**rows), values) == pytest.approx(expected, rel=1e-9, abs=0)


@AMOUNTS
@pytest.mark.parametrize(("name", "arguments"), [("mean", ()), ("variance", ()), ("covariance", (Row.n.clip(-3, 3),))])
def test_intervals_hold_the_true_value_and_are_not_much_too_wide(data, name, arguments, amount):
    truth = exactly(getattr(stats, name), data, X, *arguments)
    runs = [testing.run_seeded(seed, getattr(stats, name), data, X, *arguments, **amount) for seed in range(100)]
    ends = np.array([estimate.interval(0.8) for estimate in runs])
    assert ((ends[:, 0] <= truth) & (truth <= ends[:, 1])).mean() >= 0.72
    assert np.ptp(ends, axis=1).mean() / 2 < 2 * np.quantile(abs(np.array(runs) - truth), 0.8)


def test_a_mean_has_half_the_squared_error_of_a_count_and_a_centred_sum():
    data, values = table(x=[0.5] * 1000), Row.x.clip(0, 1)
    errors = [1000 * (testing.run_seeded(seed, stats.mean, data, values, epsilon=1) - 0.5) for seed in range(600)]
    assert np.mean(np.square(errors)) == pytest.approx(1, rel=0.2)


def test_the_noise_grows_with_the_rows_of_one_user():
    users = testing.table(columns(x=[7.0] * 3000, n=list(range(1000)) * 3), Row, user=Row.n)
    narrow, wide = (
        np.ptp(exactly(stats.mean, rows, X).interval()) for rows in (table(x=[7.0] * 3000), users.limit_rows(3))
    )
    assert wide == pytest.approx(3 * narrow)


def test_too_few_rows_give_the_whole_range():
    assert exactly(stats.mean, table(x=[]), X).interval() == (5, 10)
    assert exactly(stats.variance, table(x=[6.0]), X).interval() == (0, 6.25)
    assert isinstance(exactly(stats.count, table(x=[])), dp.Estimate)
