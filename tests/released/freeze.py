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
from tests.released.stored import ROWS, Person, State, contents, monthly_job, opened, output_of, public_names
from tests.released.surface import surface
from typedp import graphs, learn, stats, testing, untrusted

AGE, INCOME, STATES = Person.age.clip(0, 100), Person.income.clip(0, 750.0), ["CA", "NY"]
DOMAIN = {"state": (Person.state, STATES), "old": (Person.age > 50, [False, True])}
CLINIC = Path(__file__).parents[2] / "examples" / "clinic"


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
    measures |= {"spread": stats.Variance(AGE), "middle": stats.Median(AGE), "top": stats.Quantile(AGE, 0.9)}
    measures |= {"ages": stats.Distinct(Person.age)}
    club = dp.graph(nx.karate_club_graph(), dp.Edge, nodes=range(34), labels={node: node % 2 for node in range(34)})
    areas = [(state, is_old) for state in STATES for is_old in (False, True)]
    calls = {
        "mechanisms": (mechanisms, [people], {}),
        "confined": (confined, [users, program], {}),
        "variance": (stats.variance, [people, AGE], {"rho": 1}),
        "quantiles": (stats.quantiles, [people, AGE, [0.25, 0.75]], {"epsilon": 1}),
        "cdf": (stats.cdf, [people, AGE, [50]], {"epsilon": 1}),
        "histogram": (stats.histogram, [people, AGE, 2], {"rho": 1}),
        "aggregate": (stats.aggregate, [people, Person.state, ["CA"], measures], {"epsilon": 1}),
        "hierarchy": (stats.hierarchy, [people, [Person.state, Person.age > 50], areas], {"rho": 1}),
        "population mean": (stats.population_mean, [people, AGE], {"epsilon": 1}),
        "difference": (stats.difference_of_means, [people, Person.age > 50, INCOME], {"rho": 1}),
        "line": (stats.linear_regression, [people, [AGE], INCOME], {"rho": 1}),
        "independence": (stats.independence_test, [people, *DOMAIN["state"], *DOMAIN["old"]], {"rho": 1}),
        "synthetic": (learn.synthesize, [people, DOMAIN], {"rho": 1}),
        "model": (learn.logistic_regression, [people, [AGE, INCOME], Person.age > 50], {"rho": 1, "steps": 1}),
        "clusters": (learn.k_means, [people, [AGE, INCOME], 2], {"rho": 1, "rounds": 1}),
        "components": (learn.principal_components, [people, [AGE, INCOME], 1], {"rho": 1}),
        "edges": (graphs.edges, [nodes], {"epsilon": 2}),
        "triangles": (graphs.triangles, [edges], {"epsilon": 2}),
        "stable triangles": (graphs.triangles_if_stable, [edges], {"epsilon": 2, "delta": 1e-4, "bound": 40}),
        "clustering": (graphs.clustering, [edges], {"epsilon": 2}),
        "average degree": (graphs.average_degree, [edges], {"epsilon": 2}),
        "degrees": (graphs.degree_distribution, [nodes], {"epsilon": 2, "max_degree": 8}),
        "connected components": (graphs.components, [club], {"epsilon": 2}),
        "homophily": (graphs.homophily, [club], {"epsilon": 2}),
        "assortativity": (graphs.assortativity, [club], {"epsilon": 2}),
    }
    found = {}
    for name, (analysis, args, kwargs) in calls.items():
        budget = dp.Budget(rho=20, delta=1e-2)
        found[name] = budget.run(analysis, *args, **kwargs)
        if name in ("mechanisms", "confined", "edges"):
            found[f"receipt of {name}"] = _without_folders(budget.receipt)
    two, one = (testing.table({key: cells[:size] for key, cells in ROWS.items()}, Person) for size in (2, 1))
    budget = dp.Budget(epsilon=2, delta=1e-6, ledger="budget.ledger")
    object.__setattr__(budget._store, "path", Path("budget.ledger"))  # see `opened`
    errors = (dp.BudgetExceeded, dp.PrivacyError, dp.InputError, dp.LedgerError, untrusted.ConfinementError)
    return found | {
        "shares": dp.estimate_shares([True, True, False], epsilon=1),
        "plan": dp.plan_cost(1, margin=10),
        "costs": [dp.Budget(**limit).limit for limit in ({"epsilon": 1}, {"epsilon": 1, "delta": 1e-6}, {"rho": 1})],
        "errors": [error("the cause") for error in errors],
        "released before": dp.AlreadyReleased("the cause", {"count": 3}, finished=True),
        "budget": budget,
        "rehearsal": _without_folders(dp.plan(count, Person)),
        "fidelity": testing.judge(found["synthetic"], testing.table(ROWS, Person), DOMAIN),
        "keys": dp.Keys((Person.state, Person.age), dp.product(STATES, [20, 21])),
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


def _ledger(path):
    budget, people = dp.Budget(epsilon=2, delta=1e-6, ledger=path), dp.table(ROWS, Person)
    budget.run(stats.count, people, epsilon=0.25)
    budget.run(stats.select_keys, people, Person.state, epsilon=0.5, delta=5e-7)


def _project(folder):
    """A project with its lock, and a ledger that keeps one month's result."""
    left_out = shutil.ignore_patterns(".*", "__pycache__", "*.md", "*.csv", "make_visits.py")
    with tempfile.TemporaryDirectory() as scratch:  # a kept receipt names its source files in full
        project = shutil.copytree(CLINIC, Path(scratch, "project"), ignore=left_out)
        (project / "january.json").write_text(monthly_job(project, "--first", "2026-01"))
        shutil.copytree(project, folder, ignore=left_out)


def freeze(folder):
    folder.mkdir(exist_ok=True)
    for name, make in {"budget.ledger": _ledger, "project": _project}.items():
        if not (folder / name).exists():
            make(folder / name)
    (folder / "charges.json").write_text(output_of(folder, "-m", "typedp", "ledger", "budget.ledger", "--output=json"))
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
