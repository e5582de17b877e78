"""Programs that once passed the check, and then leaked, passed their policy, or were refused after the charge.

Those about overrides, the policy's references and other plugins have files of their own in this folder.
"""

import subprocess
import sys
import traceback
import types

import pytest

import typedp as dp
from tests.faults.projects import HEAD, errors_by_case, size

FINAL = "from typing import Final\n\nEPS: Final = 0.5\n"
USES_SETTINGS = {"CASE.py": "from CASE_settings import EPS\n" + HEAD + size("EPS")}


def with_settings(text):
    return {**USES_SETTINGS, "CASE_settings.py": text}


REJECTED = {
    "constant_rebound_in_an_unannotated_function": FINAL
    + HEAD
    + size("EPS", '"EPS"')
    + "def main(argv):\n    global EPS\n    EPS = float(argv[0])\n",
    "constant_rebound_in_an_imported_module": with_settings(
        "import os\n" + FINAL + 'if "FAST" not in os.environ:\n    EPS = 50.0\n'
    ),
    "constants_overridden_from_a_file": with_settings(
        "import json\n" + FINAL + 'globals().update(json.load(open("local.json")))\n'
    ),
    "constant_that_only_checkers_see": with_settings(
        "from typing import TYPE_CHECKING, Final\nif TYPE_CHECKING:\n    EPS: Final = 0.5\nelse:\n    EPS = 50.0\n"
    ),
    "stale_stub": {**with_settings(FINAL.replace("0.5", "50.0")), "CASE_settings.pyi": FINAL},
    "import_with_a_fallback_in_the_body": {
        "CASE_local.py": "eps = 2.0\n",
        "CASE.py": HEAD
        + """
@dp.analysis(epsilon=1)
def size(people: dp.Table[Person]) -> int:
    try:
        from CASE_local import eps
    except ImportError:
        eps = 1.0
    return dp.laplace(people.count(), epsilon=eps)
""",
    },
}
ALIAS_THAT_ONLY_CHECKERS_SEE = f"""from __future__ import annotations
from typing import TYPE_CHECKING, TypeAlias
{HEAD}
if TYPE_CHECKING:
    People: TypeAlias = dp.Table[Person]

@dp.transform
def adults(people: People) -> People:
    return people.where(Person.age >= 18)

@dp.analysis(epsilon=1)
def size(people: dp.Table[Person]) -> int:
    return dp.laplace(adults(people).count(), epsilon=1)
"""


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    cases = {**REJECTED, "sound": with_settings(FINAL), "hidden_alias": ALIAS_THAT_ONLY_CHECKERS_SEE}
    return errors_by_case(tmp_path_factory.mktemp("proofs"), cases, "max_epsilon = 1")


@pytest.fixture
def load(monkeypatch):
    """Runs a program as a module, without the checker."""

    def load(source):
        module = types.ModuleType("study")
        monkeypatch.setitem(sys.modules, "study", module)
        exec(compile(source, "study.py", "exec"), vars(module))
        return module

    return load


@pytest.mark.parametrize("name", REJECTED)
def test_a_false_proof_is_rejected(errors, name):
    assert any(error.code.startswith("dp-") for error in errors[name])
    assert errors["sound"] == []


def test_an_alias_that_only_checkers_see_is_rejected_or_runs(errors, load):
    study = load(ALIAS_THAT_ONLY_CHECKERS_SEE)
    assert errors["hidden_alias"] or isinstance(dp.Budget(epsilon=1).run(study.size, study.people), int)


def test_rounding_before_a_fixed_cost(load):
    study = load(f"""from typing import Literal
{HEAD}
@dp.mechanism
def is_large(count: dp.Sensitive[int]) -> dp.Costs[bool, Literal["0.8"]]:
    return dp.laplace(count, epsilon=0.8) > 100

@dp.analysis(epsilon=1)
def both(people: dp.Table[Person]) -> object:
    return [dp.laplace(people.count(), epsilon=0.2 / 3) for _ in range(3)], is_large(people.count())
""")
    assert len(dp.Budget(epsilon=1).run(study.both, study.people)) == 2


def test_a_float32_amount(load):
    study = load(f"""import numpy as np
{HEAD}
@dp.analysis(epsilon="eps")
def thirds(people: dp.Table[Person], eps: float) -> list[int]:
    return [dp.laplace(people.count(), epsilon=eps / 3) for _ in range(3)]
""")
    assert len(dp.Budget(epsilon=1).run(study.thirds, study.people, study.np.float32(1))) == 3


def test_declared_facts_that_the_argument_lacks_are_refused_before_the_charge(load):
    study = load("""from typing import Literal
import typedp as dp

class Rating(dp.Schema):
    user: dp.Col[int]
    book: dp.Col[str]

@dp.analysis(epsilon=1)
def by_book(rows: dp.Table[Rating, Literal["6; by = Rating.book; parts = 2; linf = 3"]]) -> object:
    return rows.partition(Rating.book, list("abcdef")).map(dp.stats.count, epsilon=0.5)

rows = dp.table({"user": [1] * 6, "book": list("abcdef")}, Rating, user=Rating.user).limit_rows(6)
""")
    budget = dp.Budget(epsilon=1)
    with pytest.raises((dp.PrivacyError, dp.BudgetExceeded)):
        budget.run(study.by_book, study.rows)
    assert not budget.spent.epsilon


def test_an_overloaded_mechanism_is_charged_for_the_overload_that_runs(load):
    source = f"""from typing import Any, Literal, overload
{HEAD}
@overload
def noisy(n: dp.Sensitive[int], times: None, *, epsilon: float) -> dp.Costs[int, Literal["epsilon"]]: ...
@overload
def noisy(n: dp.Sensitive[int], times: int, *, epsilon: float) -> dp.Costs[list[int], Literal["times * epsilon"]]: ...
@dp.mechanism
def noisy(n: dp.Sensitive[int], times: int | None, *, epsilon: float) -> Any:
    return [dp.laplace(n, epsilon=epsilon) for _ in range(times or 1)]

@dp.analysis(epsilon=1)
def draws(people: dp.Table[Person]) -> list[int]:
    return noisy(people.count(), 50, epsilon=1)
"""
    study = load(source)
    with pytest.raises(dp.BudgetExceeded):
        dp.Budget(epsilon=1).run(study.draws, study.people)


def test_the_wrapped_frame_is_refused_before_the_charge(load):
    study = load(f"""import polars as pl
{HEAD}
frame = pl.DataFrame(dict(age=[31, 97]))
patients = dp.table(frame, Person)

@dp.analysis(epsilon=1)
def oldest(people: dp.Table[Person]) -> object:
    return frame["age"].max()
""")
    budget = dp.Budget(epsilon=1)
    with pytest.raises(dp.PrivacyError):
        budget.run(study.oldest, study.patients)
    assert not budget.spent.epsilon


def test_a_budget_is_not_made_again_in_each_spawned_worker(tmp_path):
    (tmp_path / "study.py").write_text(f"""import multiprocessing
{HEAD}{size(1)}
budget = dp.Budget(epsilon=1)

def work(task: int) -> int:
    return budget.run(size, people)

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print(len(pool.map(work, range(2), chunksize=1)), "releases")
""")
    done = subprocess.run([sys.executable, "study.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout == ""
    assert "PrivacyError" in done.stderr


def test_no_engine_error_quotes_the_exact_count(load):
    study = load(f"""import polars as pl
{HEAD}
@dp.analysis(epsilon=0.01)
def size(people: dp.Table[Person]) -> int:
    copies: dp.Table[Person, str] = people
    for _ in range(10):
        copies = copies.concat(copies)
    return dp.laplace(copies.count(), epsilon=0.01)

many = dp.table(pl.select(age=pl.int_range(4_321_987)), Person)
""")
    try:
        dp.Budget(epsilon=0.01).run(study.size, study.many)
    except Exception as error:
        assert str(1024 * 4_321_987) not in "".join(traceback.format_exception(error))


def test_a_filter_on_a_streams_model_table_is_not_dropped(load):
    study = load(f"""{HEAD}
@dp.analysis(epsilon=1000)
def watch(like: dp.Table[Person]) -> dp.RunningCounter:
    return dp.running_counter(like.where(Person.age >= 90), steps=2, epsilon=1000)
""")
    budget = dp.Budget(epsilon=1000)
    with pytest.raises((dp.PrivacyError, ValueError)):
        budget.run(study.watch, study.people)
