"""The runtime refuses none of the natural programs, though their floats round."""

import importlib
import inspect
from contextlib import nullcontext
from pathlib import Path

import networkx as nx
import pytest

import typedp as dp
from typedp.core.asserts import refuse_removed_asserts

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[1] / "conformance")
    natural = importlib.import_module("natural")

OWNERS = [natural, natural.Survey(1.1), natural.FrozenSurvey(0.7), natural.Estimator(), natural.Report()]
PROGRAMS = {name: getattr(owner, name) for owner in OWNERS for name in dir(owner) if name.startswith("ok_")}
Person, Rating = natural.Person, natural.Rating


@pytest.fixture(scope="module")
def arguments():
    rows = [{"age": 18 + i % 70, "income": 1e3 * (i % 97), "state": natural.STATES[i % 4]} for i in range(4000)]
    votes = [{"user": i % 300, "book": natural.BOOKS[i % 7 % 3], "stars": i % 11 / 2} for i in range(1500)]
    people = dp.table(rows, Person)
    return {
        **dict.fromkeys(["eps", "epsilon", "rho", "multiplier"], 1.1),  # seven sevenths of it are more than it
        **dict.fromkeys(["iterations", "k", "max_iter"], 7),
        **dict.fromkeys(["c", "depth", "most"], 3),
        "people": people,
        "ratings": dp.table(votes, Rating, user=Rating.user),
        "graph": dp.graph(nx.karate_club_graph(), dp.Edge),
        "tables": [people] * 7,
        "bounds": {"low": 0.0, "high": 1e5},
        "config": natural.Config(0.1, 0.2, rounds=11),
        "delta": 1e-7,
        "edges": range(0, 80, 10),
        "epsilons": [0.1, 0.2, 0.3],
        "filters": {str(age): Person.age > age for age in range(11)},
        "high": 100,
        "low": 0,
        "options": list("abcdefg"),
        "shares": {"CA": 0.1, "NY": 0.7, "TX": 0.3},
        "workload": [(age, age + 9) for age in range(7)],
    }


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_runs(name, arguments):
    program, budget = PROGRAMS[name], dp.Budget(rho=1000, delta=0.01)
    if name == "ok_record_of_tables":
        arguments = {"tables": natural.Tables(arguments["people"], arguments["people"])}
    parameters = inspect.signature(program).parameters.values()
    given = {p.name: arguments[p.name] for p in parameters if p.name != "self" and p.default is p.empty}
    if isinstance(program, dp.Analysis):
        budget.run(program, **given)
        assert budget.spent.rho > 0 and list(budget.receipt)
        has_assert = "assert " in inspect.getsource(program)
        with pytest.raises(dp.PrivacyError) if has_assert else nullcontext():  # what python -O would say
            refuse_removed_asserts(program, given)
    else:
        assert isinstance(program(**given), float)
