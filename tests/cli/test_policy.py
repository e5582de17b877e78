import json
import re
from fractions import Fraction

import pytest

from tests.cli.programs import program, write
from typedp.cli.breaches import cost_breaches
from typedp.cli.policy import Policy

LIBRARY = """
from typing import Literal

@dp.analysis(epsilon="eps")
def helper(people: dp.Table[Person, str], eps: float) -> int:
    return dp.laplace(people.count(), epsilon=eps)

@dp.analysis(epsilon="eps")
def escaped(people: dp.Table[Person, str], eps: float) -> int:
    return dp.laplace(people.count(), epsilon=eps)

@dp.analysis(epsilon="eps")
def unused(people: dp.Table[Person], eps: float) -> int:
    return dp.laplace(people.count(), epsilon=eps)

@dp.mechanism
def own(count: dp.Sensitive[int], *, epsilon: float) -> dp.Costs[int, Literal["epsilon"]]:
    return dp.laplace(count, epsilon=epsilon)
"""
STUDY = """
import typedp as dp
import library
from library import Person, escaped as renamed

@dp.analysis(epsilon=2)
def by_user(people: dp.UserTable[Person]) -> int:
    return library.helper(people.limit_rows(3), 1) + renamed(people.limit_rows(3), 1)

@dp.analysis(epsilon=0.1)
def by_edge(friends: dp.Graph[dp.Edge]) -> float:
    return dp.graphs.edges(friends, epsilon=0.1)

def publish(budget: dp.Budget[dp.Cost], people: dp.Table[Person]) -> int:
    return budget.run(renamed, people, 100)

def shortcut(budget: dp.Budget[dp.Cost], friends: dp.Graph[dp.Edge]) -> float:
    return budget.run(dp.graphs.triangles, friends, epsilon=100)
"""


@pytest.fixture
def refused(typedp):
    """The names that the policy refuses."""
    program("project/library.py", LIBRARY)
    write("project/study.py", STUDY)

    def check(*flags):
        status, out, _ = typedp("check", "project/study.py", "--output", "json", *flags)
        rows = [json.loads(line) for line in out.splitlines()]
        assert status == bool(rows)
        assert {row["code"] for row in rows} <= {"dp-policy"}
        return {re.search(r'"(.*?)"', row["message"])[1].rpartition(".")[2] for row in rows}

    return check


def test_without_a_policy_all_passes(refused):
    assert refused() == set()


def test_a_formula_passes_only_as_a_helper(refused):
    assert refused("--max-epsilon", "2") == {"escaped", "triangles"}
    assert refused("--max-epsilon", "1.99") == {"escaped", "triangles", "by_user"}


def test_a_helper_has_its_callers_unit(refused):
    assert refused("--allowed-units", "user") == {"escaped", "triangles", "by_edge"}
    assert refused("--allowed-units", "user,edge", "--allowed-units", "row") == set()


def test_mechanisms_are_allowed_by_name(refused):
    assert refused("--allowed-mechanisms", "") == {"own"}
    assert refused("--allowed-mechanisms", "other.own,wn") == {"own"}
    assert refused("--allowed-mechanisms", "library.own") == refused("--allowed-mechanisms", "own") == set()


def test_the_nearest_table_counts_and_a_flag_replaces_its_key(refused):
    write("pyproject.toml", "[tool.typedp]\nmax-epsilon = 1\nallowed_mechanisms = []\n")
    write("project/pyproject.toml", "[project]\nname = 'inner'\n")
    assert refused() >= {"by_user", "own"}
    assert refused("--max-epsilon", "2") == {"escaped", "triangles", "own"}
    write("project/pyproject.toml", "[tool.typedp]\nallowed_mechanisms = ['library.own']\n")
    assert refused() == set()


def test_the_librarys_analyses_are_not_listed(refused, typedp):
    out = typedp("check", "project/study.py").out
    assert "study.by_edge" in out
    assert "typedp." not in out


@pytest.mark.parametrize(
    ("limits", "cost", "passes"),
    [
        ("epsilon=1", "epsilon=1", True),
        ("epsilon=1", "epsilon=1.000000000000000001", False),
        ("epsilon=0", "epsilon=0.001", False),
        ("epsilon=1", "epsilon=1 delta=1e-9", False),
        ("epsilon=1 delta=1e-6", "epsilon=1 delta=1e-6", True),
        ("epsilon=1 delta=1e-6", "epsilon=1 delta=2e-6", False),
        ("epsilon=1", "rho=1e-9", False),
        ("epsilon=17.15 delta=1e-10", "rho=2.5562", True),
        ("epsilon=17.13 delta=1e-10", "rho=2.5562", False),
        ("epsilon=17.15 delta=1e-10", "rho=2.5562 delta=5e-11", False),
        ("epsilon=100 delta=1e-6", "rho=0.01 delta=1e-6", False),
        ("epsilon=1 rho=0.5", "rho=0.5", True),
        ("epsilon=1 rho=2", "epsilon=2", False),
        ("rho=0.5", "rho=0.51", False),
        ("rho=0.5", "epsilon=1", True),
        ("rho=0.5", "epsilon=1.01", False),
        ("delta=1e-6", "epsilon=100", True),
    ],
)
def test_costs_are_compared_in_the_policys_measure(limits, cost, passes):
    def amounts(text, prefix=""):
        return {prefix + name: Fraction(value) for name, value in (part.split("=") for part in text.split())}

    assert (not list(cost_breaches(Policy(**amounts(limits, "max_")), "study", amounts(cost)))) == passes


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("max_epsilom = 1", "unknown key 'max_epsilom'"),
        ("max_epsilon = -1", "negative"),
        ("max_epsilon = nan", "finite"),
        ("max_epsilon = true", "must be a number"),
        ("max_epsilon = [1]", "must be a number"),
        ("max_epsilon = '1e999999999'", "not a number"),
        ("max_epsilon = 1\nmax-epsilon = 9", "twice"),
        ("max_delta = 1", "below 1"),
        ("allowed_units = 'row'", "list of strings"),
        ("allowed_units = ['person']", "the units are"),
        ("allowed_mechanisms = ['*']", "not a name"),
        ("max_epsilon =", "Cannot read the policy"),
    ],
)
def test_a_bad_policy_is_misuse(typedp, setting, words):
    write("study.py")
    write("pyproject.toml", f"[tool.typedp]\n{setting}\n")
    assert typedp("check", "study.py").is_misuse(words)
