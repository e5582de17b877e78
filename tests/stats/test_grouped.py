import itertools
import pickle

import numpy as np
import pytest

from tests.stats.samples import AMOUNTS, MEASURES, Row, columns, exactly, table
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
