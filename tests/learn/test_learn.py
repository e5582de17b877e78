import pickle
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import typedp as dp
from typedp import learn, testing

AMOUNTS = pytest.mark.parametrize("amount", [{"epsilon": 1}, {"rho": 0.1}], ids=["epsilon", "rho"])


class Row(dp.Schema):
    x: dp.Col[float]
    y: dp.Col[float]
    z: dp.Col[float]
    group: dp.Col[str]
    label: dp.Col[bool]


class Other(dp.Schema):
    x: dp.Col[float]


def columns(size, **given):
    return {name: given.get(name, [None] * size) for name in ("x", "y", "z", "group", "label")}


def table(**given):
    return testing.table(columns(len(next(iter(given.values()))), **given), Row)


FEATURES = [Row.x.clip(-10, 10), Row.y.clip(-10, 10)]
DOMAIN = {
    "group": (Row.group, ["a", "b", None]),
    "label": (Row.label, [False, True]),
    "high": (Row.x > 0, [False, True]),
}
CALLS = {
    "logistic_regression": ((FEATURES, Row.label), {"steps": 2}),
    "k_means": ((FEATURES, 2), {"rounds": 2}),
    "principal_components": ((FEATURES, 1), {}),
    "mwem": ((DOMAIN,), {}),
    "synthesize": ((DOMAIN,), {}),
}


@pytest.mark.parametrize("amount", [{"epsilon": 1}, {"rho": 0.1}, {"epsilon": 1, "delta": 1e-6}], ids=str)
def test_logistic_regression_recovers_the_model_in_the_features_units(amount):
    random = np.random.default_rng(0)
    x, y = random.uniform(1000, 1100, 20_000), random.uniform(-1, 1, 20_000)
    group = random.choice(np.array(["a", "b", None]), 20_000)
    rows = np.column_stack([x, y, group == "a"])
    chances = 1 / (1 + np.exp(42 - rows @ [0.04, 0, 1]))
    data = table(x=x, y=y, group=group.tolist(), label=random.random(20_000) < chances)
    features = [Row.x.clip(1000, 1100), Row.y.clip(-1, 1), Row.group == "a"]
    model = testing.run_seeded(0, learn.logistic_regression, data, features, Row.label, **amount)
    assert abs(model.probability(rows) - chances).mean() < 0.05
    assert model.weights == pytest.approx([0.04, 0, 1], rel=0.3, abs=0.1)
    assert (pickle.loads(pickle.dumps(model)).predict(rows) == (chances > 0.5)).mean() > 0.97


@pytest.mark.parametrize(
    ("amount", "is_sampled"), [({"epsilon": 1}, True), ({"epsilon": 1, "delta": 1e-6}, True), ({"rho": 0.1}, False)]
)
def test_logistic_regression_reads_a_large_table_in_minibatches(amount, is_sampled):
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 250_000)
    data = table(x=x, label=random.random(len(x)) < 1 / (1 + np.exp(2 - 3 * x)))
    budget = dp.Budget(**amount)
    with testing.running.drawing_from(testing.running.seeded(0)):
        model = budget.run(learn.logistic_regression, data, [Row.x.clip(0, 1)], Row.label, **amount)
    assert [model.intercept, *model.weights] == pytest.approx([-2, 3], abs=0.1)
    assert ("samples at rate 0.2" in repr(budget.receipt) or "rate 0.19" in repr(budget.receipt)) == is_sampled


@pytest.mark.parametrize("amount", [{"rho": 1, "delta": 1e-6}, {"epsilon": 1, "delta": 1e-60}])
def test_a_delta_that_cannot_be_used_is_refused_before_the_charge(amount):
    budget = dp.Budget(**amount)
    with pytest.raises(ValueError, match="delta"):
        budget.run(learn.logistic_regression, table(x=[1.0]), FEATURES, Row.label, **amount)
    assert not budget.receipt.runs


def test_correlated_features_do_not_derail_the_descent():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 20_000)
    chances = 1 / (1 + np.exp(2 - 3 * x))
    data = table(x=x, label=random.random(20_000) < chances)
    model = testing.run_seeded(0, learn.logistic_regression, data, [Row.x.clip(0, 1)] * 20, Row.label, rho=0.1)
    assert abs(model.probability(np.repeat(x[:, None], 20, axis=1)) - chances).mean() < 0.05


@AMOUNTS
@pytest.mark.parametrize("seed", range(3))
def test_k_means_finds_clusters_of_different_sizes(amount, seed):
    centres = np.array([[-6, -6], [5, 5], [5, -2], [-3, 6]])
    sizes = [8000, 6000, 4000, 2000]
    points = np.repeat(centres, sizes, axis=0) + np.random.default_rng(0).normal(0, 0.7, (20_000, 2))
    found = testing.run_seeded(seed, learn.k_means, table(x=points[:, 0], y=points[:, 1]), FEATURES, 4, **amount)
    assert found.centres == pytest.approx(centres, abs=0.4)
    assert found.sizes == pytest.approx(sizes, abs=200)
    assert found.predict(centres).tolist() == [0, 1, 2, 3]


@AMOUNTS
def test_principal_components_match_the_plain_ones(amount):
    mixing = np.array([[2, 2, 0], [0.7, -0.7, 0.7], [0, 0, 0.3]])
    points = np.random.default_rng(0).normal(size=(20_000, 3)) @ mixing + [0, 3, 100]
    data = table(x=points[:, 0], y=points[:, 1], z=points[:, 2])
    features = [Row.x.clip(-10, 10), Row.y.clip(-20, 20), Row.z.clip(90, 105)]
    found = testing.run_seeded(0, learn.principal_components, data, features, 2, **amount)
    variances, vectors = np.linalg.eigh(np.cov(points.T))
    assert abs(found.axes @ vectors[:, ::-1]) == pytest.approx(np.eye(3)[:2], abs=0.05)
    assert found.variances == pytest.approx(variances[:0:-1], rel=0.1)
    assert found.mean == pytest.approx([0, 3, 100], abs=0.1)
    assert found.transform(points).var(axis=0) == pytest.approx(variances[:0:-1], rel=0.05)


@AMOUNTS
@pytest.mark.parametrize("method", [learn.mwem, learn.synthesize], ids=["mwem", "synthesize"])
def test_a_synthetic_table_keeps_the_two_way_counts(method, amount):
    random = np.random.default_rng(0)
    x = random.normal(size=10_000)
    real = {
        "group": np.where(x > 1, None, random.choice(["a", "b"], 10_000, p=[0.8, 0.2])),
        "label": x + random.normal(size=10_000) > 0.5,
        "high": x > 0,
    }
    data = table(x=x, group=real["group"].tolist(), label=real["label"])
    synthetic = testing.run_seeded(0, method, data, DOMAIN, **amount)
    made = synthetic.to_dict()
    assert len(synthetic) == len(made["group"]) == pytest.approx(10_000, abs=100)
    for first, second in combinations(real, 2):
        wanted, got = (Counter(zip(rows[first], rows[second], strict=True)) for rows in (real, made))
        assert max(abs(wanted[pair] - got[pair]) for pair in {*wanted, *got}) < 150
    assert synthetic.to_polars().shape == synthetic.to_pandas().shape == (len(synthetic), 3)


def test_mwem_leaves_out_rows_beyond_the_domain():
    data = table(group=["a"] * 30 + ["b"] * 10 + ["c"] * 50 + [None] * 50)
    synthetic = testing.run_noiseless(learn.mwem, data, {"group": (Row.group, ["a", "b"])}, epsilon=100)
    assert sorted(synthetic.to_dict()["group"]) == ["a"] * 30 + ["b"] * 10


@AMOUNTS
@pytest.mark.parametrize("name", CALLS)
def test_neighbours_move_each_release_within_its_bound(name, amount):
    rows = [{"x": i % 7 - 3.0, "y": i % 5.0, "z": None, "group": "ab"[i % 2], "label": i % 3 == 0} for i in range(50)]
    hostile = {"x": 1e300, "y": -np.inf, "z": None, "group": None, "label": True}
    arguments, options = CALLS[name]
    first, second = testing.table(rows, Row), testing.table([*rows, hostile], Row)
    assert testing.replay(getattr(learn, name), (first, *arguments), (second, *arguments), arguments=options | amount)


@pytest.mark.parametrize("amount", [{"epsilon": 1e-9}, {"epsilon": 1e9}, {"rho": 1e-9}, {"rho": 1e9}], ids=str)
@pytest.mark.parametrize("name", CALLS)
@pytest.mark.filterwarnings("error")
def test_an_empty_table_and_extreme_amounts_work(name, amount):
    arguments, options = CALLS[name]
    result = testing.run_seeded(0, getattr(learn, name), table(x=[]), *arguments, **options, **amount)
    numbers = [value for value in vars(result).values() if isinstance(value, np.ndarray | float)]
    assert numbers and all(np.isfinite(value).all() for value in numbers)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("logistic_regression", ([Row.x], Row.label), {}, "needs public bounds"),
        ("logistic_regression", ([Row.group], Row.label), {}, "numbers are needed"),
        ("logistic_regression", ([], Row.label), {}, "from 1 to"),
        ("logistic_regression", (FEATURES, Row.x), {}, "must be a condition"),
        ("logistic_regression", (FEATURES, Row.label), {"steps": 0}, "steps must be"),
        ("logistic_regression", ([Other.x.clip(0, 1)], Row.label), {}, "Other"),
        ("k_means", (FEATURES, 0), {}, "k must be"),
        ("k_means", (FEATURES, 2), {"rounds": 1.5}, "whole number"),
        ("k_means", ([Row.x.clip(1, 1)], 2), {}, "range must be"),
        ("principal_components", (FEATURES, 3), {}, "k must be from 1 to 2"),
        ("mwem", ({},), {}, "domain must"),
        ("mwem", ({"group": (Row.group, ["a", "a"])},), {}, "listed twice"),
        ("mwem", ({"group": (Row.group, [1, 2])},), {}, "1"),
        ("mwem", ({"x": (Row.x, range(10**4)), "y": (Row.y, range(10**4))},), {}, "coarser"),
        ("synthesize", ({"x": (Row.x, range(10**4 + 1))},), {}, "10,000 values"),
        ("synthesize", ({str(n): (Row.x, [1]) for n in range(51)},), {}, "50 columns"),
        ("synthesize", ({"x": (Row.x, [(0, 2), (1, 3)])},), {}, "overlap"),
        ("synthesize", ({"x": (Row.x, [(2 * n, 2 * n + 1) for n in range(5001)])},), {}, "10,000 different ends"),
        ("mwem", ({"x": (Row.x, [(n, n + 1) for n in range(10**4)])},), {}, "10,000 different ends"),
        ("synthesize", ({"x": (Row.x, [(2, 2)])},), {}, "must rise"),
        ("synthesize", ({"x": (Row.x, [(0, float("inf"))])},), {}, "An end"),
        ("synthesize", ({"x": (Row.x.floor(), [(0, 0.5)])},), {}, "whole"),
        ("synthesize", ({"group": (Row.group, [("a", "b")])},), {}, "column of numbers"),
        ("synthesize", ({"x": (Other.x, [(0, 1)])},), {}, "Other"),
        ("mwem", (DOMAIN,), {"ways": 0}, "ways must be"),
    ],
)
def test_bad_arguments_are_refused_before_the_charge(name, arguments, options, message):
    budget, data = dp.Budget(epsilon=1), dp.table(columns(1), Row)
    with pytest.raises((TypeError, ValueError), match=message):
        budget.run(getattr(learn, name), data, *arguments, epsilon=1, **options)
    budget.run(dp.stats.count, data, epsilon=1)
