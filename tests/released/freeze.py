"""Write the files that hold later versions to a release: `python -m tests.released.freeze FOLDER`.

Run it once, with the released typedp. It keeps what FOLDER already has, and writes the contents of every pickle there.
"""

import contextlib
import inspect
import json
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import networkx as nx
import polars

import typedp as dp
from tests.released.stored import ROWS, Person, State, contents, opened, public_names
from tests.released.surface import surface
from typedp import graphs, learn, stats, testing, untrusted

AGE, INCOME, STATES = Person.age.clip(0, 100), Person.income.clip(0, 750.0), ["CA", "NY"]


@dp.analysis(epsilon=1)
def count(people: dp.Table[Person]) -> int:
    return dp.laplace(people.count(), epsilon=1)


@dp.analysis(rho=10, delta=1e-3)
def mechanisms(people: dp.Table[Person]) -> object:
    states, ages = people.count_by(Person.state, STATES), people.count_by(Person.age, range(45, 55))
    return [
        dp.laplace(people.sum(INCOME), epsilon=0.5),
        dp.gaussian(states, rho=0.5),
        dp.exponential(states, epsilon=0.5),
        dp.smooth_median(ages, epsilon=1),
        dp.ptr_median(ages, bound=5, epsilon=2, delta=1e-4),
        dp.running_count(states, epsilon=0.5),
        dp.running_count(states, rho=0.5),
        people.release_counts_by(Person.state, epsilon=1, delta=1e-4),
        people.partition(Person.state, STATES).map(count),
        people.sample(0.5).run(count),
    ]


@dp.analysis(rho=2)
def confined(people: dp.UserTable[Person], program: untrusted.Program) -> object:
    return [
        untrusted.sample_and_aggregate(people, program, blocks=2, low=0, high=300, epsilon=1),
        untrusted.sample_and_aggregate(people, program, blocks=2, low=0, high=300, rho=1),
    ]


def objects():
    people, users = dp.table(ROWS, Person), dp.table(ROWS, Person, user=Person.id)
    edges, nodes = (dp.graph(nx.karate_club_graph(), unit) for unit in (dp.Edge, dp.Node))
    program = untrusted.Program(len, plain_processes=True)
    measures = {"n": stats.Count(), "sum": stats.Sum(INCOME), "mean": stats.Mean(AGE)}
    calls = {
        "mechanisms": (mechanisms, [people], {}),
        "confined": (confined, [users, program], {}),
        "variance": (stats.variance, [people, AGE], {"rho": 1}),
        "quantiles": (stats.quantiles, [people, AGE, [0.25, 0.75]], {"epsilon": 1}),
        "cdf": (stats.cdf, [people, AGE, [50]], {"epsilon": 1}),
        "histogram": (stats.histogram, [people, AGE, 2], {"rho": 1}),
        "aggregate": (stats.aggregate, [people, Person.state, ["CA"], measures], {"epsilon": 1}),
        "model": (learn.logistic_regression, [people, [AGE, INCOME], Person.age > 50], {"rho": 1, "steps": 1}),
        "clusters": (learn.k_means, [people, [AGE, INCOME], 2], {"rho": 1, "rounds": 1}),
        "components": (learn.principal_components, [people, [AGE, INCOME], 1], {"rho": 1}),
        "edges": (graphs.edges, [nodes], {"epsilon": 2}),
        "triangles": (graphs.triangles, [edges], {"epsilon": 2}),
        "stable triangles": (graphs.triangles_if_stable, [edges], {"epsilon": 2, "delta": 1e-4, "bound": 40}),
        "clustering": (graphs.clustering, [edges], {"epsilon": 2}),
        "average degree": (graphs.average_degree, [edges], {"epsilon": 2}),
        "degrees": (graphs.degree_distribution, [nodes], {"epsilon": 2, "max_degree": 8}),
    }
    found = {}
    for name, (analysis, args, kwargs) in calls.items():
        budget = dp.Budget(rho=20, delta=1e-2)
        found[name] = budget.run(analysis, *args, **kwargs)
        if name in ("mechanisms", "confined", "edges"):
            found[f"receipt of {name}"] = _without_folders(budget.receipt)
    two, one = (testing.table({key: cells[:size] for key, cells in ROWS.items()}, Person) for size in (2, 1))
    budget = dp.Budget(epsilon=2, delta=1e-6, ledger="budget.ledger")
    object.__setattr__(budget._book, "path", Path("budget.ledger"))  # see `opened`
    errors = (dp.BudgetExceeded, dp.PrivacyError, dp.InputError, dp.LedgerError, untrusted.ConfinementError)
    return found | {
        "shares": dp.estimate_shares([True, True, False], epsilon=1),
        "plan": dp.plan_cost(1, margin=10),
        "costs": [dp.Budget(**limit).limit for limit in ({"epsilon": 1}, {"epsilon": 1, "delta": 1e-6}, {"rho": 1})],
        "errors": [error("the cause") for error in errors],
        "budget": budget,
        "audit": testing.audit(count, two, one, runs=200),
        "replay": testing.replay(count, two, one),
        "columns": [Person.age, AGE, Person.state.is_in(STATES).if_else(Person.income * 2, 1.0)],
        "measures": measures,
        "program": program,
        "names": {name: x for name, x in public_names().items() if inspect.isclass(x) or inspect.isfunction(x)},
    }


def public_table():
    """Apart from the rest, since it holds a lazy frame, which only the same version of polars reads."""
    return {"states": dp.PublicTable({"state": STATES, "coastal": [True, False]}, State)}


def _without_folders(receipt):
    pending = list(receipt)
    for release in pending:
        release.file = Path(release.file).name
        pending += release.parts
    return receipt


def freeze(folder):
    (folder / "surface.txt").write_text("\n".join(surface()) + "\n")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copy(folder / "budget.ledger", scratch)
        for name, make in {"objects": objects, f"polars-{polars.__version__}": public_table}.items():
            if not (file := folder / f"{name}.pickle").exists():
                file.write_bytes(pickle.dumps(make()))
        for file in folder.glob("*.pickle"):
            read = contents(opened(file))
            lines = (f"{json.dumps(name)}: {json.dumps(item, ensure_ascii=False)}" for name, item in read.items())
            file.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).resolve())
