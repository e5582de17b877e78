"""A small schema, and a call of each ready-made analysis on it."""

import pytest

import typedp as dp
from typedp import stats, testing

AMOUNTS = pytest.mark.parametrize("amount", [{"epsilon": 1}, {"rho": 0.5}], ids=["epsilon", "rho"])


class Row(dp.Schema):
    x: dp.Col[float]
    n: dp.Col[int]
    group: dp.Col[str]


def columns(**given):
    size = len(next(iter(given.values())))
    return {name: given.get(name, [None] * size) for name in ("x", "n", "group")}


def table(**given):
    return testing.table(columns(**given), Row)


def exactly(analysis, *arguments, **options):
    return testing.run_noiseless(analysis, *arguments, epsilon=1, **options)


X, N = Row.x.clip(5, 10), Row.n.clip(-3, 3)
MEASURES = {"rows": stats.Count(), "total": stats.Sum(N), "mean": stats.Mean(X)}
CALLS = {
    "count": (),
    "sum": (X,),
    "mean": (X,),
    "variance": (N,),
    "covariance": (X, N),
    "median": (N,),
    "quantile": (X, 0.9),
    "quantiles": (N, [0.1, 0.5, 1]),
    "histogram": (X, 3),
    "cdf": (Row.n, [0, 2]),
    "population_mean": (X,),
    "difference_of_means": (Row.group == "a", X),
    "linear_regression": ([N, Row.group == "a"], X),
    "independence_test": (Row.group, ["a", "b", None], Row.n > 0, [False, True]),
    "hierarchy": ([Row.group, Row.n], [("a", -3), ("a", 0), ("a", 1), ("b", 1), ("b", None)]),
    "bounds": (Row.x,),
    "aggregate": (Row.group, ["a", "b"], MEASURES | {"spread": stats.Variance(N), "kinds": stats.Distinct(Row.n)}),
}
