"""What holds for all the ready-made analyses: their costs, their bounds, and their refusals."""

import math
from pathlib import Path

import pytest

import typedp as dp
from tests.stats.samples import AMOUNTS, CALLS, MEASURES, N, Row, X, columns, table
from typedp import learn, stats, testing
from typedp.mypy_plugin.gate import check

EACH = pytest.mark.parametrize("name", CALLS)


class Other(dp.Schema):
    x: dp.Col[float]


def test_the_checker_proves_each_one():
    files = [str(path) for package in (stats, learn) for path in Path(package.__file__).parent.glob("*.py")]
    outcome = check(files)
    proved = {verdict.fullname.rpartition(".")[2] for verdict in outcome.verdicts if verdict.proved}
    assert outcome.errors == []
    unproved = {name for name in (*stats.__all__, *learn.__all__) if name.islower()} - proved
    assert unproved == {"noise_multiplier"}  # it reads no data
    assert all(verdict.kind != "mechanism" for verdict in outcome.verdicts)


@EACH
@AMOUNTS
def test_the_inner_steps_together_cost_what_was_given(name, amount):
    budget = dp.Budget(**amount)
    budget.run(getattr(stats, name), dp.table(columns(x=[6.0]), Row), *CALLS[name], **amount)
    (run,) = budget.receipt.runs
    ((measure, given),) = amount.items()
    assert sum(getattr(release.cost, measure) for release in run.releases) == pytest.approx(given)


@EACH
@AMOUNTS
@pytest.mark.parametrize("extra", [(1e300, 2**63 - 1), (-math.inf, -(2**63)), (math.nan, None), (7.3, 0)], ids=str)
def test_neighbours_move_each_release_within_its_bound(name, amount, extra):
    first = table(x=[5.0, 6.5, 9.9], n=[-3, 1, 1], group=["a", "b", "a"])
    second = table(x=[5.0, 6.5, 9.9, extra[0]], n=[-3, 1, 1, extra[1]], group=["a", "b", "a", "a"])
    assert testing.replay(getattr(stats, name), (first, *CALLS[name]), (second, *CALLS[name]), arguments=amount)


@EACH
@pytest.mark.parametrize("amount", [{"epsilon": 1e-9}, {"epsilon": 1e9}, {"rho": 1e-9}, {"rho": 1e9}], ids=str)
@pytest.mark.filterwarnings("error")
def test_an_empty_table_and_extreme_amounts_work(name, amount):
    shown = repr(testing.run_seeded(0, getattr(stats, name), table(x=[]), *CALLS[name], **amount))
    shown = shown.replace("interval -inf to inf", "")  # a regression without rows could have any weights
    assert "nan" not in shown and "inf" not in shown


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("mean", (Row.x,), {}, "Clipped"),
        ("variance", (Row.x,), {}, "Clipped"),
        ("quantile", (Row.x, 0.5), {}, "Clipped"),
        ("mean", (Other.x.clip(0, 1),), {}, "Other"),
        ("mean", (X,), {"rho": 1}, "either"),
        ("mean", (X,), {"epsilon": 0}, "above 0"),
        ("mean", (X,), {"epsilon": math.nan}, "epsilon"),
        ("variance", (Row.x.clip(0, 1e200),), {}, "too wide|so wide"),
        ("population_mean", (Row.x,), {}, "Clipped"),
        ("difference_of_means", (Row.group, X), {}, "must be a condition"),
        ("linear_regression", ([], X), {}, "from 1 to 50 features"),
        ("linear_regression", ([Row.n], X), {}, "public bounds"),
        ("linear_regression", ([N], Row.x.clip(1, 1)), {}, "range"),
        ("independence_test", (Row.group, ["a"], Row.n, [1, 2]), {}, "at least two"),
        ("independence_test", (Row.group, ["a", "a"], Row.n, [1, 2]), {}, "once|twice|repeat"),
        ("independence_test", (Row.n, range(101), Row.n, range(100)), {}, "10,000 cells"),
        ("hierarchy", ([Row.group, Row.n], [("a",)]), {}, "each of the 2 levels"),
        ("hierarchy", ([Row.group, Row.n], [("a", 1), ("a", 1)]), {}, "once|twice|repeat"),
        ("aggregate", ([Row.group, Row.n], [("a", 1)], {"n": stats.Count()}), {}, "tuple of columns, not a list"),
        ("quantiles", (X, 0.5), {}, "list of shares"),
        ("linear_regression", (X, X), {}, "list of columns"),
        ("linear_regression", ([Row.x], X), {}, "public bounds"),
        ("hierarchy", ([Row.group], []), {}, "keys must be"),
        ("hierarchy", ([Other.x], [(1.0,)]), {}, "Other"),
        ("quantile", (X, 50), {}, "from 0 to 1"),
        ("quantile", (X, math.nan), {}, "q"),
        ("quantile", (X, 0.5), {"steps": 0}, "steps must be"),
        ("quantiles", (X, []), {}, "at least one"),
        ("histogram", (Row.x, 3), {}, "public bounds"),
        ("histogram", (X, 0), {}, "bins must be"),
        ("histogram", (X, 2.5), {}, "whole number"),
        ("histogram", (X, [1, 1]), {}, "rise"),
        ("cdf", (Row.group, [1]), {}, "numbers are needed"),
        ("cdf", (Row.x, [2, 1]), {}, "rise"),
        ("bounds", (Row.group,), {}, "numbers are needed"),
        ("aggregate", (Row.group, ["a", "a"], MEASURES), {}, "listed twice"),
        ("aggregate", (Row.group, [1], MEASURES), {}, "1"),
        ("aggregate", (Row.group, iter("ab"), MEASURES), {}, "collection"),
        ("aggregate", (Row.group, ["a"], {}), {}, "measures must"),
        ("aggregate", (Row.group, ["a"], {"m": stats.Mean(Row.x)}), {}, "public bounds"),
        ("aggregate", (Row.group, ["a"], {"m": N}), {}, "must be dp.stats.Count"),
        ("aggregate", (Row.group, ["a"], {"group": stats.Count()}), {}, "two columns named"),
        ("aggregate", (Row.group, ["a"], {"m": stats.Median(Row.x)}), {}, "public bounds"),
        ("aggregate", (Row.group, ["a"], {"m": stats.Sum(3)}), {}, "Expected a column"),
        ("aggregate", (Row.group, ["a"], {"m": stats.Quantile(X, 50)}), {}, "from 0 to 1"),
        ("aggregate", (Row.group, ["a"], {"m": stats.Variance(Row.x.clip(0, 1e200))}), {}, "so wide"),
        ("aggregate", (Row.group, ["a"], {"m": stats.Distinct(Other.x)}), {}, "Other"),
        ("aggregate", (Row.group, ["a"], MEASURES), {"shares": [1, 2, 3]}, "shares must"),
        ("aggregate", (Row.group, ["a"], MEASURES), {"shares": {"row": 2}}, "not one of the measures"),
        ("aggregate", (Row.group, ["a"], MEASURES), {"shares": {"rows": 0}}, "above 0"),
        ("aggregate", (Row.group, ["a"], MEASURES), {"shares": {"rows": math.inf}}, "share of 'rows'"),
        ("aggregate", (Row.group, ["a"], MEASURES), {"delta": 1e-6}, "need no delta"),
        ("aggregate", (Row.group, None, MEASURES), {}, "delta must be above 0"),
        ("aggregate", (Row.group, None, MEASURES), {"delta": 1e-6, "key_share": 1}, "key_share"),
        ("select_keys", (Row.group,), {"delta": 0}, "delta must be above 0"),
    ],
)
def test_bad_arguments_are_refused_before_the_charge(name, arguments, options, message):
    budget = dp.Budget(epsilon=1, delta=1e-6)
    with pytest.raises((TypeError, ValueError, dp.PrivacyError), match=message):
        budget.run(getattr(stats, name), dp.table(columns(x=[6.0]), Row), *arguments, **{"epsilon": 1} | options)
    assert budget.remaining == budget.limit
