"""`dp-argument` beside the runtime, and what the pass may load and remember. Its cases are in cases/slips.py."""

import inspect
import runpy

import pytest

import typedp as dp
from tests.checker.harness import COMMON, HEADER, PLUGIN_SETTINGS, TESTS, cases_in, json_errors, run_module, write

FILES = [TESTS / "conformance" / "arguments.py", TESTS / "checker" / "cases" / "slips.py"]
TOP = """
@dp.analysis(epsilon=1)
def top(people: dp.Table[Person], k: int) -> object:
    return dp.top_k(people.count_by(Person.state, STATES), {k}, epsilon=1)
"""


def errors_in(folder, *command):
    errors = json_errors(run_module(folder, *(command or ("typedp", "check")), "--output", "json", "study.py"))
    return [(error["line"], error["code"]) for error in errors]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_the_bad_cases_fail_when_they_run_and_the_others_do_not(file, monkeypatch):
    monkeypatch.syspath_prepend(COMMON.parent)
    module = runpy.run_path(str(file))
    ratings = dp.table({"user": [1], "book": ["a"], "stars": [1.0]}, module["Rating"], user=module["Rating"].user)
    people = dp.table({"age": [30], "income": [1.0], "state": ["CA"]}, module["Person"])
    failed, names = set(), [name for name, _, _ in cases_in(file)]
    for name in names:
        case = module[name]
        parameters = inspect.signature(case).parameters
        unit = dp.Node if "Node" in str(parameters.get("graph")) else dp.Edge
        graph = dp.graph([(1, 2)], unit, labels={1: "a", 2: "b"})
        given = {"people": people, "ratings": ratings, "a": ratings, "b": ratings, "graph": graph, "n": 5}
        arguments = [given[parameter] for parameter in parameters]
        try:
            dp.Budget(epsilon=1).run(case, *arguments) if isinstance(case, dp.Analysis) else case(*arguments)
        except (TypeError, ValueError, KeyError, RuntimeError, dp.BudgetExceeded):
            failed.add(name)
    assert failed == {name for name in names if name.startswith("bad_")}


def test_a_slip_is_reported_once_and_a_run_that_an_exit_guards_not_at_all(tmp_path):
    runs = """
import sys
def load() -> dp.Table[Person]:
    raise NotImplementedError
K = 5
dp.Budget(epsilon=1).run(top, load(), K)
if K > 4:
    sys.exit("too many")
dp.Budget(epsilon=1).run(top, load(), K)
"""
    for k, line in (("9", 6), ("k", 12)):
        write(tmp_path, {"study.py": HEADER + TOP.format(k=k) + runs})
        assert errors_in(tmp_path) == [(line, "dp-argument")]


def test_no_code_of_the_program_runs(tmp_path):
    trap = "open('ran', 'w').close()\n"
    shadows = dict.fromkeys(("secrets.py", "statistics.py"), trap)
    study = HEADER + TOP.format(k=9).replace("epsilon=1)\ndef", "epsilon=1, validate=lambda: open('ran', 'w'))\ndef")
    write(tmp_path, {"study.py": study + trap, **shadows})
    assert errors_in(tmp_path) == [(6, "dp-argument")]
    assert not (tmp_path / "ran").exists()


def test_a_warm_check_loads_numpy_only_for_a_changed_use_and_never_an_engine(tmp_path):
    def check():
        probe = "import sys, mypy.api; print(mypy.api.run(['study.py'])[0], *sys.modules)"
        words = run_module(tmp_path, "timeit", "-n1", "-r1", probe).stdout.split()
        return {"[dp-argument]", "Success:", "numpy", "polars", "scipy"}.intersection(words)

    study = HEADER + TOP.format(k=4) + TOP.replace("top(", "other(").format(k=1)
    study += "@dp.analysis(epsilon=1)\ndef size(graph: dp.Graph[dp.Node]) -> object:\n"
    study += "    return dp.graphs.edges(graph, epsilon=1)\n"
    write(tmp_path, {"mypy.ini": PLUGIN_SETTINGS, "study.py": study})
    assert check() == {"Success:", "numpy"}
    write(tmp_path, {"study.py": study + "# edited\n"})
    assert check() == {"Success:"}
    write(tmp_path, {"common.py": COMMON.read_text().replace(', "WA"', "")})
    assert check() == {"[dp-argument]", "numpy"}
