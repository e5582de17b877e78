import json
import os
import pickle
import shutil
import sys
import tomllib
from importlib import import_module, invalidate_caches
from pathlib import Path
from unittest.mock import Mock

import pytest

import typedp as dp
from tests.cli.programs import program, write

FILES = {
    "config.py": """
        import enum
        from dataclasses import dataclass
        from fractions import Fraction

        @dataclass(frozen=True)
        class Limits:
            rows: int
            clip: int

        class Level(enum.Enum):
            LOW = 1
            HIGH = 2

        LIMITS = Limits(rows=5, clip=200)
        EPS = 1 / 3
        SHARES = {"count": Fraction(1, 3), "total": Fraction(2, 3)}
        LEVEL = Level.LOW
        ADULT = 18
        LEDGER = "visits.ledger"
    """,
    "tables.py": """
        import typedp as dp
        import config

        class Visit(dp.Schema):
            patient: dp.Col[int] = dp.column(user=True)
            clinic: dp.Col[int]
            age: dp.Col[int]
            bill: dp.Col[int]

        def is_adult() -> dp.Col[bool, Visit]:
            return Visit.age >= config.ADULT
    """,
    "study.py": """
        import typedp as dp
        import config
        from tables import Visit, is_adult

        @dp.analysis(epsilon="eps")
        def heads(visits: dp.UserTable[Visit], eps: float) -> int:
            return dp.laplace(visits.limit_rows(config.LEVEL.value).count(), epsilon=eps)

        @dp.analysis(epsilon=config.EPS + 1)
        def monthly(visits: dp.UserTable[Visit]) -> list[object]:
            few = visits.where(is_adult()).limit_by(Visit.clinic, keys_per_user=2, rows_per_key=config.LIMITS.rows)
            count = dp.laplace(few.count(), epsilon=config.SHARES["count"])
            total = dp.laplace(few.sum(Visit.bill.clip(0, 200)), epsilon=config.SHARES["total"])
            return [count, total, heads(visits, config.EPS)]
    """,
    "job.py": """
        import typedp as dp
        import config
        import study
        from tables import Visit

        def main(visits: dp.UserTable[Visit]) -> None:
            budget = dp.Budget(epsilon=12, ledger=config.LEDGER)
            budget.run(study.monthly, visits)
            budget.run(study.heads, visits, eps=0.25)
    """,
    "visits.csv": "patient,clinic,age,bill\n1,1,30,10\n2,1,40,20\n",
}
RUN = ("run", "study.py:monthly", "visits.csv", "--ledger", "a.ledger", "--epsilon", "9")


@pytest.fixture
def project(typedp, monkeypatch):
    for path, text in FILES.items():
        write(path, text)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert typedp("lock", ".").out == "Wrote typedp.lock, with 2 analyses and 1 budget\n"
    return typedp


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def load(name):
    sys.path.insert(0, os.getcwd())
    invalidate_caches()
    return import_module(name)


def run_monthly(budget):
    return budget.run(load("study").monthly, dp.read_table("visits.csv", load("tables").Visit))


def refusal():
    budget = dp.Budget(epsilon=9, lock="typedp.lock")
    with pytest.raises(dp.PrivacyError, match="differs from the lock") as raised:
        run_monthly(budget)
    assert budget.spent.epsilon == 0
    return str(raised.value)


def test_it_holds_what_a_reviewer_needs(project):
    lock = tomllib.loads(Path("typedp.lock").read_text(encoding="utf-8"))
    monthly = lock["analysis"]["study.py:monthly"]
    facts = [monthly[name] for name in ("unit", "user", "declared", "proved", "trusts")]
    assert facts == ["user", "Visit.patient", "epsilon 4/3", "epsilon 4/3", "nothing"]
    found = [(item["call"][:19], item["bound"].partition(" ")[0], item["cost"]) for item in monthly["releases"]]
    assert found[:2] == [("dp.laplace(few.coun", "10", "epsilon 1/3"), ("dp.laplace(few.sum(", "2000", "epsilon 2/3")]
    assert "Limits(rows=5, clip=200)" in monthly["constants"].values()
    assert {"tables.py:is_adult", "config.py:ADULT", "study.py:heads"} < set(monthly["code"])
    assert lock["budget"]["job.py:main"]["limit"] == "epsilon 12"
    assert lock["run"]["job.py:main"]["arguments"] == "eps=0.25"
    assert project("check", ".").status == project(*RUN).status == 0
    assert len(run_monthly(dp.Budget(epsilon=9, lock="typedp.lock"))) == 3


def test_moving_lines_or_the_project_changes_nothing(project, monkeypatch):
    before = Path("typedp.lock").read_bytes()
    head, first, second = Path("study.py").read_text().split("\n@dp.analysis")
    *start, count, total, end = second.splitlines()
    second = "\n".join([*start[:2], '    """Now with words."""', start[2], total, "", "    # why", count, end, ""])
    write("study.py", "\n\n\n@dp.analysis".join([f"import os\n{head}", second, first]))
    edit("config.py", "Limits(rows=5, clip=200)", "Limits(\n    rows=5,\n    clip=200,\n)\nUNUSED = 1")
    shutil.copytree(".", "../moved")
    monkeypatch.chdir("../moved")
    assert project("check", ".").status == 0
    assert project("lock", ".").out.startswith("typedp.lock is up to date")
    Path("typedp.lock").unlink()
    project("lock", "tables.py", "job.py", "study.py", "config.py")
    assert Path("typedp.lock").read_bytes() == before
    shutil.rmtree("../moved")


EDITS = {
    "a limit": ("config.py", "rows=5", "rows=500", "LIMITS.rows changed from 5 to 500", "changed from 10 to 1000"),
    "a clip": ("study.py", "clip(0, 200)", "clip(0, 20_000)", "changed from 2000 to 200000", "clip(0, 20000)"),
    "a filter": ("tables.py", ">=", "<", "the code of tables.py:is_adult changed"),
    "a filter's constant": ("config.py", "= 18", "= 65", "config.py:ADULT changed from 18 to 65"),
    "a cost": ("study.py", "EPS + 1", "EPS + 2", "the declared cost changed from epsilon 4/3 to epsilon 7/3"),
    "a share": ("config.py", "Fraction(2, 3)", "Fraction(1, 2)", "changed from epsilon 2/3 to epsilon 0.5"),
    "a user": ("tables.py", "clinic: dp.Col[int]", "clinic: dp.Col[int] = dp.column(user=True)", "the user column"),
    "a release": ("study.py", ", heads(visits, config.EPS)", "", "the release heads(visits, config.EPS) is gone"),
    "a later store": ("config.py", "LEDGER =", "ADULT += 1\nLEDGER =", "config.py:ADULT changed"),
}


@pytest.mark.parametrize("change", EDITS)
def test_a_change_fails_the_check_and_the_run_until_it_is_locked(project, change):
    path, old, new, *words = EDITS[change]
    edit(path, old, new)
    for status, out, _ in (project("check", "."), project(*RUN)):
        assert status == 1
        assert all(text in out for text in ("typedp.lock is stale", "[dp-policy]", *words)), out
    assert not os.path.exists("a.ledger")
    assert path in refusal()
    assert all(text in project("lock", ".").out for text in words[:1])
    assert project("check", ".").status == project(*RUN).status == 0


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        ("job.py", "epsilon=12", "epsilon=120", "the limit changed from epsilon 12 to epsilon 120"),
        ("config.py", "visits.ledger", "fresh.ledger", "LEDGER changed from 'visits.ledger' to 'fresh.ledger'"),
        ("job.py", "eps=0.25", "eps=2", "the public arguments changed from eps=0.25 to eps=2"),
        ("job.py", "    budget.run(study.m", "    dp.Budget(rho=1)\n    budget.run(study.m", "limit: rho 1"),
    ],
)
def test_budgets_and_public_arguments_are_locked(project, path, old, new, words):
    edit(path, old, new)
    status, out, _ = project("check", ".")
    assert status == 1 and words in out, out


def test_each_form_of_output_says_what_changed(project):
    edit("config.py", "rows=5", "rows=500")
    words = "LIMITS.rows changed from 5 to 500"
    lines = project("check", ".", "--output", "github").out.splitlines()
    assert any(line.startswith("::error file=study.py,line=11,") and words in line for line in lines)
    (run,) = json.loads(project("check", ".", "--output", "sarif").out)["runs"]
    assert any(item["ruleId"] == "dp-policy" and words in item["message"]["text"] for item in run["results"])
    assert words in project("check", ".", "--output", "json").out


def test_a_check_of_some_files_leaves_the_others_alone(project):
    program("extra.py", "@dp.analysis(epsilon=1)\ndef idle(people: dp.Table[Person]) -> int:\n    return 1\n")
    assert project("check", "study.py").status == 0
    assert 'the analysis "idle" is new (unit: row; declared: epsilon 1)' in project("check", "extra.py").out
    assert "3 analyses and 1 budget" in project("lock", "extra.py").out
    assert project("check", ".").status == 0
    os.remove("extra.py")
    assert 'typedp.lock:4: error: typedp.lock is stale: the analysis "idle" is gone' in project("check", "job.py").out
    assert "2 analyses" in project("lock", "job.py").out


def test_a_project_that_fails_the_check_is_not_locked(project):
    before = Path("typedp.lock").read_bytes()
    edit("study.py", "EPS + 1", "EPS")
    status, out, _ = project("lock", ".")
    assert (status, "[dp-budget]" in out, Path("typedp.lock").read_bytes()) == (1, True, before)
    assert "stale" not in project("check", ".").out


@pytest.mark.parametrize(
    "text", ["", "<<<<<<< HEAD\n", 'format = 1\n[analysis."a.py:f"]\nunit = 1', "format = 1\nx = 1"]
)
def test_a_damaged_lock_fails_and_can_be_written_again(project, text):
    write("typedp.lock", text)
    status, out, _ = project("check", ".")
    assert status == 1 and "is damaged" in out
    assert project(*RUN).is_misuse("is damaged")
    assert project("lock", ".").status == project("check", ".").status == 0


def test_a_newer_or_missing_lock_is_refused_and_none_is_overwritten(project):
    assert project(*RUN, "--report", "typedp.lock").is_misuse("would overwrite")
    edit("typedp.lock", "format = 1", "format = 2")
    assert project("check", ".").is_misuse("newer format") and project("lock", ".").is_misuse("newer format")
    with pytest.raises(dp.InputError, match="There is no lock at"):
        dp.Budget(epsilon=1, ledger="b.ledger", lock="typedp.lok")
    assert not os.path.exists("b.ledger")


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("config.EPS", lambda: 0.25, "the constant config.EPS is now 0.25"),
        ("config.ADULT", lambda: 65, "the constant config.ADULT is now 65, not 18"),
        ("config.LIMITS", lambda: load("config").Limits(500, 200), "the constant config.LIMITS"),
        ("config.SHARES", lambda: {"count": 0.5, "total": 0.5}, "the constant config.SHARES"),
        ("config.LEVEL", lambda: load("config").Level.HIGH, "the constant config.LEVEL"),
        ("study.is_adult", lambda: lambda: load("tables").Visit.age < 18, "is_adult is not the one in tables.py"),
        ("study.heads", Mock, "heads is not the one in study.py"),
        ("typedp.laplace", lambda: lambda value, epsilon: 0, "dp.laplace is not typedp's own"),
    ],
)
def test_a_monkeypatch_is_refused_before_the_charge(project, monkeypatch, name, value, words):
    load("study")
    monkeypatch.setattr(name, value())
    assert words in refusal()


def test_a_cost_that_was_read_from_a_patched_constant_is_refused(project, monkeypatch):
    load("config")
    with monkeypatch.context() as patched:
        patched.setattr("config.EPS", 2)
        load("study")
    assert "it declares epsilon 3, not 4/3" in refusal()


def test_code_that_was_imported_before_an_edit_was_undone_is_refused(project):
    edit("study.py", "clip(0, 200)", "clip(0, 20_000)")
    load("study")
    edit("study.py", "clip(0, 20_000)", "clip(0, 200)")
    assert "has changed since it was imported" in refusal()


def test_only_what_is_locked_runs_also_through_a_key_or_a_pickle(project):
    budget = pickle.loads(pickle.dumps(dp.Budget(epsilon=9, ledger="a.ledger", lock=".").once("May")))
    visits = dp.read_table("visits.csv", load("tables").Visit)
    with pytest.raises(dp.PrivacyError, match="no ready-made analysis"):
        budget.run(dp.stats.count, visits.limit_rows(1), epsilon=1)
    with pytest.raises(dp.PrivacyError, match="is not in it"):
        budget.run(dp.analysis(epsilon=1)(lambda: 1))
    assert budget.spent.epsilon == 0
    assert len(run_monthly(budget)) == 3


def test_another_unit_is_refused(typedp):
    program("study.py", "@dp.analysis(epsilon=1)\ndef idle(people: dp.Table[Person]) -> int:\n    return 1\n")
    typedp("lock", ".")
    study = load("study")
    users = dp.table({"age": [1], "income": [1.0]}, study.Person, user=study.Person.age)
    with pytest.raises(dp.PrivacyError, match="runs under user privacy, not row"):
        dp.Budget(epsilon=1, lock=".").run(study.idle, users.limit_rows(1))


SURVEY = """
from dataclasses import dataclass

@dataclass(frozen=True)
class Survey:
    top: int

    def least(self) -> int:
        return 0

    @dp.analysis(epsilon=1)
    def total(self, people: dp.Table[Person]) -> float:
        return dp.laplace(people.where(Person.age > self.least()).sum(Person.income.clip(0, self.top)), epsilon=1)

class OfAdults(Survey):
    def least(self) -> int:
        return 18

survey = OfAdults(top=200)
"""
SURVEY_JOB = """
import typedp as dp
import study

own = study.Survey(top=300)

def main(budget: dp.Budget[dp.Pure[str]], people: dp.Table[study.Person]) -> None:
    budget.run(own.total, people)
"""


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        ("study.py", "top=200", "top=20000", "survey.top changed from 200 to 20000"),
        ("study.py", "return 18", "return 99", "the code of study.py:OfAdults changed"),
        ("job.py", "top=300", "top=30000", "own.top changed from 300 to 30000"),
    ],
)
def test_the_object_that_a_method_runs_on_is_locked(typedp, path, old, new, words):
    program("study.py", SURVEY)
    write("job.py", SURVEY_JOB)
    write("people.csv", "age,income\n20,1\n")
    run = ("run", "study.py:survey.total", "people.csv")
    assert typedp("lock", ".").status == typedp(*run).status == 0
    edit(path, old, new)
    assert words in typedp("check", ".").out
    assert (words in typedp(*run).out) == (path == "study.py")


TRUSTING = """
import functools
from typing import Literal

from .words import *

LARGEST = dp.public(9, reason="published\\u202e in 2020")

@dp.mechanism
def coin(count: dp.Sensitive[int, Literal["1"]]) -> dp.Costs[bool, Literal["1"]]:
    return True

@functools.cache
def label() -> str:
    from . import words
    return words.TITLE + SUFFIX

class Survey:
    SHARE = 0.5

    @property
    def name(self) -> str:
        return label()

    @dp.analysis(epsilon=2)
    def größe(self, people: dp.Table[Person]) -> object:
        with dp.at_most(epsilon=0.5):
            first = dp.laplace(people.count(), epsilon=0.5)
        halves = [dp.laplace(people.count(), epsilon=self.SHARE / 2) for _ in range(2)]
        return self.name, first, halves, coin(people.count()), LARGEST
"""


def test_trust_methods_and_packages(typedp):
    write("project/pyproject.toml")
    write("project/src/pack/__init__.py")
    write("project/src/pack/words.py", "TITLE = 'a'\nSUFFIX = 'b'\n")
    program("project/src/pack/survey.py", TRUSTING)
    done = typedp("lock", "project/src")
    assert done.status == 0, done
    text = Path("project/typedp.lock").read_text(encoding="utf-8")
    lock, file = tomllib.loads(text), "src/pack/survey.py"
    entry = lock["analysis"][f"{file}:Survey.größe"]
    assert entry["trusts"] == f"{file}:LARGEST, {file}:coin"
    assert [item.get("times") for item in entry["releases"]] == [None, None, "2"]
    assert {"src/pack/words.py:TITLE", "src/pack/words.py:SUFFIX"} < set(entry["code"])
    assert lock["public"][f"{file}:LARGEST"]["reason"] == "published\u202e in 2020" and "\u202e" not in text
    sys.path.insert(0, os.path.abspath("project/src"))
    survey = import_module("pack.survey")
    people, budget = dp.table({"age": [1], "income": [1.0]}, survey.Person), dp.Budget(epsilon=9, lock="project")
    assert budget.run(survey.Survey().größe, people)[0] == "ab"
    edit(f"project/{file}", "return True", "return dp.raw(count) > 0")
    assert 'in the mechanism "coin", the code of' in typedp("check", "project").out


@pytest.mark.parametrize(
    ("call", "passes"),
    [
        ('dp.Budget(epsilon=1, ledger="a")', True),
        ("dp.Budget(epsilon=1)", False),
        ("dp.Budget(epsilon=1, ledger=None)", False),
        ('dp.Budget(epsilon=1, ledger=os.environ.get("LEDGER"))', False),
        ("Make(rho=1)", False),
        ("functools.partial(dp.Budget, epsilon=1)()", False),
    ],
)
def test_a_policy_can_require_a_ledger_for_each_budget(typedp, call, passes):
    write("pyproject.toml", "[tool.typedp]\nrequire_ledger = true\n")
    program("job.py", f"import functools, os\nMake = dp.Budget\nbudget = {call}\n")
    assert ("job.py:8: error: The policy requires a ledger" in typedp("check", ".").out) != passes


def test_a_policy_can_require_a_ledger_for_each_run(project):
    status, out, _ = project(*RUN[:3], "--require-ledger")
    assert status == 1 and "requires a ledger" in out
    assert project(*RUN, "--require-ledger").status == project("plan", RUN[1], "--require-ledger").status == 0
    write("pyproject.toml", "[tool.typedp]\nrequire_ledger = 1\n")
    assert project("check", ".").is_misuse("must be true or false")
