import itertools
import math
import pickle

import numpy as np
import pytest

import typedp as dp
from tests.stats.samples import AMOUNTS, MEASURES, N, Row, X, columns, exactly, table
from typedp import stats, testing
from typedp.primitives.tables.engines.polars_frame import PolarsFrame


@pytest.fixture(scope="module")
def data():
    return table(x=[6.0, 99.0, None, 7.0, 8.0], n=[1, 9, -1, 1, 2], group=["b", "b", "b", "a", "unlisted"])


def test_each_measure_for_each_public_key_in_their_order(data):
    found = exactly(stats.aggregate, data, Row.group, ["b", "empty", "a"], MEASURES)
    assert list(found) == ["b", "empty", "a"]
    assert found["b"] == pytest.approx({"rows": 3, "total": 3, "mean": 8})
    assert found["empty"] == {"rows": 0, "total": 0, "mean": 7.5}
    assert found["a"] == pytest.approx({"rows": 1, "total": 1, "mean": 7})
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()


def test_it_takes_one_pass(data, monkeypatch):
    passes, totals = [], PolarsFrame.totals_at
    monkeypatch.setattr(PolarsFrame, "totals_at", lambda *arguments: passes.append(1) or totals(*arguments))
    far = Row.x.clip(2**50, 2**50 + 1)
    exactly(stats.aggregate, data, Row.group, ["a"], MEASURES | {"far": stats.Mean(far)})
    assert len(passes) == 1


def test_frames_have_the_key_and_the_intervals(data):
    keys = list(itertools.product("ab", [False, True]))
    found = exactly(stats.aggregate, data, (Row.group, Row.n > 0), keys, {"rows": stats.Count()})
    expected = {
        "group": ["a", "a", "b", "b"],
        "key_2": [False, True, False, True],
        "rows": [0, 1, 1, 2],
        "rows_low": [-3, -2, -2, -1],
        "rows_high": [3, 4, 4, 5],
    }
    assert found.to_polars().to_dict(as_series=False) == found.to_pandas().to_dict("list") == expected
    assert [line.split() for line in repr(found).splitlines()[:2]] == [
        ["group", "key_2", "rows"],
        ["a", "False", "0", "±", "3"],
    ]


def test_long_and_empty_results_print(data):
    assert "960 more rows" in repr(exactly(stats.aggregate, data, Row.n, range(1000), MEASURES))
    assert exactly(stats.aggregate, data, Row.n, [], MEASURES).to_polars().shape == (0, 10)


@AMOUNTS
def test_every_group_gets_its_own_noise_and_an_interval_that_holds(amount):
    data = table(x=[6.0, 9.5] * 30_000, n=np.repeat(np.arange(600), 100))
    found = testing.run_seeded(0, stats.aggregate, data, Row.n, range(600), MEASURES, **amount).to_polars(0.9)
    for name, truth in {"rows": 100, "mean": 7.75}.items():
        assert found[name].n_unique() > 8
        assert 0.87 < ((found[f"{name}_low"] <= truth) & (found[f"{name}_high"] >= truth)).mean() < 0.995


def test_a_limit_by_the_key_gives_less_gaussian_noise():
    users = testing.table(columns(n=[1], group=["a"]), Row, user=Row.n)
    margins = [
        testing.run_noiseless(stats.aggregate, rows, Row.group, ["a"], {"rows": stats.Count()}, rho=0.005)["a"][
            "rows"
        ].interval()[1]
        for rows in (users.limit_rows(16), users.limit_by(Row.group, keys_per_user=16, rows_per_key=1))
    ]
    assert margins[0] == pytest.approx(4 * margins[1], rel=0.03)


@AMOUNTS
def test_only_frequent_keys_are_selected(amount):
    data = table(group=["b"] * 200 + ["a"] * 200 + [f"rare {i}" for i in range(500)])
    assert testing.run_seeded(0, stats.select_keys, data, Row.group, delta=1e-6, **amount) == ["a", "b"]


THREE = {"rows": stats.Count(), "total": stats.Sum(X), "mean": stats.Mean(X)}
GROUPS = 2000


@pytest.fixture(scope="module")
def many():
    return table(x=[6.0, 9.5] * 100 * GROUPS, n=np.repeat(np.arange(GROUPS), 200))


def released(data, measures, keys=range(GROUPS), **options):
    return testing.run_seeded(0, stats.aggregate, data, Row.n, keys, measures, **options).to_polars()


def test_every_measure_without_noise(data):
    measures = THREE | {
        "again": stats.Sum(X),
        "spread": stats.Variance(X),
        "positive": stats.Sum(Row.n > 0),
        "share": stats.Mean(Row.n > 0),
        "kinds": stats.Distinct(Row.x),
        "pairs": stats.Distinct((Row.x, Row.n)),
        "top": stats.Quantile(N, 0.9),
        "middle": stats.Median(N),
    }
    found = exactly(stats.aggregate, data, Row.group, ["b"], measures)["b"]
    expected = dict(zip(measures, [3, 16, 8, 16, 4, 2, 2 / 3, 2, 2, 3, 1], strict=True))
    assert list(found) == list(measures) and found == pytest.approx(expected)


@AMOUNTS
@pytest.mark.parametrize("values", [X, Row.x.floor().clip(0, 20), Row.x > 7], ids=["floats", "ints", "condition"])
@pytest.mark.parametrize("more", [False, True], ids=["", "with a variance"])
def test_count_sum_and_mean_are_one_release_and_agree(many, values, more, amount):
    measures = {"rows": stats.Count(), "total": stats.Sum(values), "mean": stats.Mean(values)}
    measures |= {"spread": stats.Variance(values)} if more else {}
    found = released(many, measures, **amount)
    assert (found["total"] / found["rows"]).to_list() == pytest.approx(found["mean"].to_list(), rel=1e-12)
    assert (found["rows"] % 1 == 0).all() and (values is X or (found["total"] % 1 == 0).all())
    budget = dp.Budget(**amount)
    budget.run(stats.aggregate, dp.table(columns(n=[1]), Row), Row.n, [1], measures, **amount)
    (release,) = budget.receipt.releases
    assert release.cost == budget.receipt.runs[0].cost == budget.limit


def test_together_they_have_less_error_than_apart(many):
    together = released(many, THREE, epsilon=1)
    for (name, measure), truth, gain in zip(THREE.items(), [200, 1550, 7.75], [1.9, 2.4, 2.6], strict=True):
        apart = released(many, {name: measure}, epsilon=1 / 3)
        assert gain * (together[name] - truth).std() < (apart[name] - truth).std()
        assert abs(together[name].mean() - truth) < 0.1 * together[name].std()


@AMOUNTS
@pytest.mark.parametrize("nulls", [0, 1, 50])
@pytest.mark.parametrize("more", [{}, {"spread": stats.Variance(X)}], ids=["", "with a variance"])
def test_shared_intervals_hold_with_and_without_nulls(nulls, more, amount):
    data = table(x=([5.0, 5.0, 5.0, 9.0] * 25 + [None] * nulls) * 1000, n=np.repeat(np.arange(1000), 100 + nulls))
    found = released(data, THREE | more, range(1000), **amount)
    for name, truth in zip(THREE | more, [100 + nulls, 600, 6, 3], strict=False):
        assert ((found[f"{name}_low"] <= truth) & (found[f"{name}_high"] >= truth)).mean() > 0.935
        assert (found[f"{name}_high"] - found[f"{name}_low"]).mean() < 10 * found[name].std()
    assert found["rows"].mean() == pytest.approx(100 + nulls, abs=0.3)


def test_nulls_in_one_group_of_many_are_counted():
    data = table(x=[None] * 40, n=[0] * 40)
    assert released(data, THREE, epsilon=1)["rows"][0] == pytest.approx(40, abs=8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ends", [(-1e308, 1e308), (3, 3), (0.0, 0.0), (2.0**50, 2.0**50 + 1), (-(2**63), 2**63 - 1)])
def test_extreme_ranges_give_numbers(data, ends):
    values = Row.n.clip(*ends)
    measures = {"rows": stats.Count(), "total": stats.Sum(values), "mean": stats.Mean(values)}
    found = released(data, measures, range(50), epsilon=0.01)
    assert not np.isnan(found.to_numpy()).any() and found["mean"].is_between(*map(float, ends)).all()


def test_shares_split_the_budget():
    measures = THREE | {"kinds": stats.Distinct(Row.x), "middle": stats.Median(X)}
    budget, data = dp.Budget(epsilon=1), dp.table(columns(n=[1]), Row)
    budget.run(stats.aggregate, data, Row.n, [1], measures, shares={"middle": 5, "rows": 0.5, "kinds": 2.5}, epsilon=1)
    assert [release.cost.epsilon for release in budget.receipt.releases] == [0.25, 0.25, 0.5]


def test_quantiles_are_near_never_cross_and_have_no_interval():
    data = table(x=np.tile(np.linspace(5, 10, 501), 20), n=np.repeat(np.arange(20), 501))
    measures = {"high": stats.Quantile(X, 0.51), "middle": stats.Median(X), "low": stats.Quantile(X, 0.1)}
    result = testing.run_seeded(0, stats.aggregate, data, Row.n, range(100), measures, epsilon=3)
    found = result.to_polars()
    assert ((found["low"] <= found["middle"]) & (found["middle"] <= found["high"])).all()
    assert found["middle"][:20].to_list() == pytest.approx([7.5] * 20, abs=0.1)
    assert result[0]["low"].interval() is None and found["low_low"].is_null().all()
    assert result.to_dict()["low_low"] == [None] * 100 and result.to_pandas()["low_low"].isna().all()
    assert "±" not in repr(result).splitlines()[1]


@AMOUNTS
def test_keys_can_be_selected(amount):
    data = dp.table(columns(group=["b"] * 900 + ["a"] * 900 + ["rare"], x=[6.0] * 1801), Row)
    budget = dp.Budget(**amount, delta=1e-9)
    found = budget.run(stats.aggregate, data, Row.group, None, THREE, **amount, delta=1e-9, key_share=0.25)
    assert list(found) == ["a", "b"] and found["a"]["mean"] == pytest.approx(6, abs=0.5)
    ((measure, given),) = amount.items()
    assert [getattr(release.cost, measure) for release in budget.receipt.releases] == [given / 4, given * 3 / 4]


class Group(dp.Schema):
    group: dp.Col[str]


def test_keys_stay_columns(data):
    keys = dp.product(dp.PublicTable({"group": ["b", "a"]}, Group), range(100_000))
    found = exactly(stats.aggregate, data, (Row.group, Row.n), keys, {"rows": stats.Count()})
    assert found.to_polars().filter(rows=1).select("group", "n").rows() == [("b", 1), ("b", 9), ("a", 1)]
    assert found["a", 1]["rows"] == found["a", 1.0]["rows"] == pickle.loads(pickle.dumps(found))["a", 1]["rows"] == 1
    assert not any(key in found for key in ["a", ("a", -1), ("a", 0.5), ("a", math.nan), ("a", math.inf), ("a", "")])


def test_a_change_to_a_frame_leaves_the_result_alone(data):
    found = exactly(stats.aggregate, data, Row.group, ["a"], THREE)
    frame = found.to_pandas()
    frame.loc[0, "rows"] = 99
    assert found["a"]["rows"] == 1
