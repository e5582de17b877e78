"""The vectors of `Groups`, and its quantiles."""

import math
from collections import Counter

import numpy as np
import pytest

import typedp as dp
from tests.tables.samples import Visit, frame_of, make, value_of
from typedp import testing

ROWS = [(1, "a", 0.0), (1, "a", 1.0), (2, "a", 9.0), (2, "a", None), (None, "b", 2.0)]
SECONDS = Visit.seconds.clip(0, 4)


def test_vectors_follow_the_keys():
    groups = make(ROWS).group_by(Visit.page, ["b", "empty", "a"])
    assert value_of(groups.count_vector()) == [1, 0, 4]
    assert value_of(groups.distinct_vector(Visit.user)) == [0, 0, 2]
    assert value_of(groups.sum_vector(Visit.user.clip(0, 9))) == [0, 0, 6]
    assert value_of(groups.weigh_ends(SECONDS, nulls=True)) == [0.5, 0.5, 0, 0, 0, 0, 1.75, 1.25, 1]
    assert value_of(groups.weigh_ends(SECONDS, middle=True))[-3:] == [1 + 9 / 16, 6 / 16, 1 + 1 / 16]


@pytest.mark.parametrize(
    "values", [SECONDS, Visit.seconds.clip(-1e308, 1e308), Visit.seconds.clip(3, 3), Visit.user.clip(-(2**63), 2**63)]
)
def test_each_row_adds_weights_of_at_least_0_and_1_in_all(values):
    numbers = [0.0, 1e-300, 1e-9, 0.1, 3.9999999999, 4.0, -1e308, math.inf, None]
    rows = [(user, str(n), x) for n, (user, x) in enumerate(zip([-(2**63), 2**63 - 1, 1] * 3, numbers, strict=True))]
    groups = make(rows).group_by(Visit.page, [page for _, page, _ in rows])
    cells = np.array(value_of(groups.weigh_ends(values, middle=True, nulls=True))).reshape(-1, 4)
    assert cells.min() >= 0 and set(cells.sum(axis=1)) == {1}


@dp.analysis(epsilon="epsilon", rho="rho")
def chosen(table: dp.Table[Visit, str], keys: range, q: float, *, epsilon: float = 0, rho: float = 0) -> object:
    groups, values = table.group_by(Visit.page.to_int(), keys), Visit.seconds.clip(0, 8)
    if rho:
        return groups.release_quantile(values, q, 8, rho=rho)
    else:
        return groups.release_quantile(values, q, 8, epsilon=epsilon)


VALUES, GROUPS = [1.5, 1.5, 2.5, 5.5, 5.5, 6.5], 4000


def misfit(bins, q, rate):
    """Pearson's statistic, with 7 degrees of freedom, against the weights exp(rate * score)."""
    before = [sum(value < edge for value in VALUES) - q * len(VALUES) for edge in range(9)]
    weights = np.exp([rate * min(-before[n], before[n + 1]) / max(q, 1 - q) for n in range(8)])
    expected = len(bins) * weights / weights.sum()
    return ((np.bincount(bins, minlength=8) - expected) ** 2 / expected).sum()


@pytest.mark.parametrize(
    ("q", "amount", "keys_per_user", "rate"),
    [(0.5, {"epsilon": 6}, 1, 0.5), (0.25, {"epsilon": 24}, 4, 0.5), (0.5, {"rho": 18}, 4, 0.5)],
)
def test_quantiles_have_the_stated_law(q, amount, keys_per_user, rate):
    rows = [(group, str(group), value) for group in range(GROUPS) for value in VALUES]
    users = testing.table(frame_of(rows, Visit), Visit, user=Visit.user)
    table = users.limit_by(Visit.page.to_int(), keys_per_user=keys_per_user, rows_per_key=6)
    bins = testing.run_seeded(0, chosen, table, range(GROUPS), q, **amount)
    assert misfit(bins, q, rate) < 20 < min(misfit(bins, q, rate * 1.2), misfit(bins, q, rate * 0.8))


def test_a_key_without_rows_gets_any_bin_alike():
    bins = testing.run_seeded(0, chosen, testing.table(frame_of(ROWS, Visit), Visit), range(GROUPS), 0.5, epsilon=1)
    assert all(400 < times < 600 for times in Counter(bins.tolist()).values())


def test_a_bad_quantile_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        dp.Budget(epsilon=1).run(chosen, make(ROWS), range(3), 50, epsilon=1)
