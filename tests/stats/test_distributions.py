import itertools
import math

import numpy as np
import pytest

import typedp as dp
from tests.stats.samples import AMOUNTS, Row, exactly, table
from typedp import quantile_scores, stats, testing

VALUES = np.random.default_rng(0).normal(50, 10, 5000)


@pytest.fixture(scope="module")
def data():
    return table(x=VALUES, n=VALUES.astype(int))


@pytest.mark.parametrize("q", [0, 0.1, 0.5, 2 / 3, 1])
def test_one_row_moves_the_quantile_scores_by_exactly_their_bound_at_most(q):
    def scores(counts):
        return np.array(quantile_scores(testing.sensitive(list(counts)), q)._exact_value())

    moves = [
        abs(scores(counts) - scores(np.add(counts, row).tolist())).max()
        for counts in itertools.product(range(3), repeat=3)
        for row in np.eye(3, dtype=int)
    ]
    assert max(moves) == quantile_scores(testing.sensitive([0, 0, 0]), q)._bound.facts["linf"] == 1


def test_quantile_scores_and_cell_sums_do_not_overflow():
    counts = testing.sensitive([2**61, 2**61, 2**61, 2**61], bound=3)
    assert quantile_scores(counts, 0.5)._exact_value() == [-(2**62), 0, 0, -(2**62)]
    assert (counts.total()._exact_value(), counts.total()._bound.facts["l1"]) == (2**63, 3)
    with pytest.raises(dp.PrivacyError):
        testing.sensitive([1, 1], norm=dp.LInf).total()


@AMOUNTS
def test_quantiles_are_off_by_few_ranks(data, amount):
    qs = [0.9, 0.1, 0.5]
    found = testing.run_seeded(0, stats.quantiles, data, Row.x.clip(0, 1000), qs, **amount)
    assert [np.mean(value >= VALUES) for value in found] == pytest.approx(qs, abs=0.005)


@AMOUNTS
def test_many_quantiles_share_the_budget_by_rounds(data, amount):
    qs = np.arange(99, 0, -1) / 100
    found = testing.run_seeded(0, stats.quantiles, data, Row.x.clip(0, 100), qs.tolist(), **amount)
    ranks = np.searchsorted(np.sort(VALUES), found)
    assert np.mean(abs(ranks - qs * len(VALUES))) < 25  # one share for each would give about 90


def test_many_quantiles_part_equal_values_and_may_repeat():
    values = [1] * 150 + [2] * 700 + [9] * 150
    qs = [0.1, 0.2, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    assert exactly(stats.quantiles, table(n=values), Row.n.clip(0, 20), qs) == [1, *[2] * 8, 9, 9]
    assert exactly(stats.quantiles, table(n=[]), Row.n.clip(7, 7), qs) == [7] * 11


def test_quantiles_never_cross(data):
    found = testing.run_seeded(0, stats.quantiles, data, Row.x.clip(0, 100), np.linspace(0, 1, 9), epsilon=1e-4)
    assert found == sorted(found)


@AMOUNTS
@pytest.mark.parametrize("column", ["x", "n"])
def test_ties_do_not_underflow(column, amount):
    values = getattr(Row, column).clip(0, 10)
    assert testing.run_seeded(0, stats.median, table(**{column: [0] * 1492 + [1]}), values, **amount) == 0
    assert testing.run_seeded(0, stats.median, table(**{column: [5] * 4000}), values, **amount) == 5


def test_whole_numbers_give_whole_quantiles_within_the_range():
    data = table(n=[1234, 1234, None, 2**63 - 1])
    assert exactly(stats.median, data, Row.n.clip(0, 2000)) == 1234
    assert exactly(stats.median, data, Row.n.clip(0, 2000), steps=3) == 1334
    assert exactly(stats.quantile, data, Row.n.clip(0, 2000), 0.9, steps=3) == 2000
    assert exactly(stats.median, data, Row.n.clip(7, 7)) == 7


def test_histograms_agree_with_numpy(data):
    even = exactly(stats.histogram, data, Row.n.clip(30, 70), 8)
    counts, edges = np.histogram(VALUES.astype(int).clip(30, 70), 8)
    assert (even.counts, even.edges) == (tuple(counts), tuple(edges))
    listed = exactly(stats.histogram, data, Row.n, [40, 45.5, 60])
    assert listed.counts == tuple(np.histogram(VALUES.astype(int), [40, 45.5, 60])[0])
    assert repr(listed).splitlines()[1].split() == ["40", "45.5", f"{listed.counts[0]:,.0f}", "±", "3"]


def test_a_cdf_counts_values_at_or_below_each_cut():
    assert exactly(stats.cdf, table(n=[1, 2, 2, 5, None]), Row.n, [0, 2, 4.5, 5]) == [0, 0.75, 0.75, 1]


@AMOUNTS
def test_a_cdf_rises_and_its_intervals_hold_the_true_shares(data, amount):
    cuts = list(range(20, 81, 2))
    runs = [testing.run_seeded(seed, stats.cdf, data, Row.x, cuts, **amount) for seed in range(30)]
    assert all(shares == sorted(shares) and shares[0] >= 0 and shares[-1] <= 1 for shares in runs)
    ends, truth = (
        np.array([[share.interval() for share in shares] for shares in runs]),
        (VALUES[:, None] <= cuts).mean(0),
    )
    assert ((ends[..., 0] <= truth) & (truth <= ends[..., 1])).mean() > 0.92
    assert np.ptp(ends, axis=2).max() < 0.005


@AMOUNTS
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([20, 90], (16, 128)),
        ([0, 1], (0, 1)),
        ([-3, 0.3], (-4, 0.5)),
        ([-64, -40], (-64, -32)),
        ([math.inf], (2**63, 2**64)),
        ([None], None),
    ],
)
def test_bounds_enclose_the_bulk_and_ignore_an_outlier(values, expected, amount):
    assert testing.run_seeded(0, stats.bounds, table(x=values * 100 + [1e12]), Row.x, **amount) == expected


def test_a_total_keeps_the_type_of_its_cells():
    whole, real = testing.sensitive({"a": 2, "b": -5}), testing.sensitive([1, 2]) / 4
    assert (whole.total()._exact_value(), whole.total()._grid) == (-3, None)
    assert (real.total()._exact_value(), real.total()._bound.facts["l1"]) == (0.75, 0.25)
