import json
import os
from pathlib import Path

import pytest

from tests.cli.programs import program, write
from typedp.core import budget

STUDY = """
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

U = TypeVar("U", dp.Edge, dp.Node)
print("importing")

class Visit(dp.Schema):
    patient: dp.Col[int] = dp.column("Patient ID")

@dp.analysis(epsilon=1)
def totals(people: dp.Table[Person]) -> tuple[int, float]:
    income = people.sum(Person.income.clip(0, 200_000))
    return dp.laplace(people.count(), epsilon=0.5), dp.laplace(income, epsilon=0.5)

@dp.analysis(epsilon="eps")
def older(people: dp.Table[Person], /, age: int = 0, *, eps: float) -> int:
    return dp.laplace(people.where(Person.age >= age).count(), epsilon=eps)

@dp.analysis(rho=0.5)
def smooth(people: dp.Table[Person]) -> int:
    return dp.gaussian(people.count(), rho=0.5)

@dp.analysis(epsilon=1)
def edges(friends: dp.Graph[dp.Edge]) -> int:
    return dp.laplace(friends.edge_count(), epsilon=1)

@dp.analysis(epsilon=1000)
def mixing(friends: dp.Graph[U], groups: Sequence[str]) -> dict[tuple[str, str], dp.Estimate]:
    return dp.graphs.mixing_matrix(friends, groups, epsilon=1000)

@dp.analysis(epsilon=200)
def both(visits: dp.UserTable[Visit], people: dp.Table[Person], bands: dp.PublicTable[Visit]) -> list[int]:
    return [dp.laplace(visits.count_users(), epsilon=100), dp.laplace(people.count(), epsilon=100)]

@dp.analysis(epsilon="100 * len(years)")
def each(years: Sequence[dp.Table[Person]]) -> list[int]:
    return [dp.laplace(year.count(), epsilon=100) for year in years]

@dataclass
class Odd:
    cells: object
    share: float

@dp.analysis(epsilon=1)
def noisy(people: dp.Table[Person]) -> Odd:
    print("from Python")
    os.write(1, b"from C")
    return Odd({(1, "a"): np.arange(2)}, float("nan"))

@dp.analysis(epsilon=1)
def fails(people: dp.Table[Person]) -> float:
    return 1 / (0 * dp.laplace(people.count(), epsilon=1))

class Survey:
    @dp.analysis(epsilon=100)
    def size(self, people: dp.Table[Person]) -> int:
        return dp.laplace(people.count(), epsilon=100)

survey = Survey()
triangles = dp.graphs.triangles
mixed = dp.graphs.mixing_matrix
"""
GREEDY = """
open("imported", "w").close()

@dp.analysis(epsilon=1)
def totals(people: dp.Table[Person]) -> list[int]:
    return [dp.laplace(people.count(), epsilon=0.5) for _ in range(3)]
"""

READ = "typedp: read people.csv as CSV, with a header, separated by commas\n"


@pytest.fixture
def run(typedp):
    """At an epsilon of 100, a count has noise with a chance below 1e-43."""
    program("study.py", STUDY)
    write("people.csv", "age,income\n20,10\n40,20\n70,30\n")
    write("visits.csv", "Patient ID\n1\n1\n2\n")
    write("friends.txt", "1 2\n2 3\n1 3\n3 4\n")
    write("groups.csv", "id,group\n1,a\n2,a\n3,b\n4,b\n")

    def run_study(line, *more):
        done = typedp("run", *f"study.py:{line}".split(), *more)
        return done._replace(out=done.out.removeprefix("importing\n"))

    return run_study


def answer(done):
    assert done.status == 0, done
    return json.loads(done.out, parse_constant=pytest.fail)


def test_real_files_are_released_within_their_noise(run, shared_data):
    found = answer(run("edges --output json", shared_data / "facebook_combined.txt"))
    assert abs(found["result"] - 88_234) < 25
    people = shared_data / "PUMS_california_1000.csv"
    incomes = [min(float(line.split(",")[4]), 200_000) for line in people.read_text().splitlines()[1:]]
    count, total = answer(run("totals --output json", people))["result"]
    assert abs(count - 1000) < 50
    assert abs(total - sum(incomes)) < 25 * 400_000


def test_text_has_the_result_and_the_receipt(run):
    status, out, _ = run("older people.csv --arg eps=100 --arg age=30")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert "Result: 2" in lines
    assert "Receipt for older(age=30, eps=100.0): epsilon 100 charged, 1 release" in lines
    assert "study.py:27 laplace epsilon 100 1 discrete Laplace 0.01 0" in lines
    assert lines[-4:] == ["Unit: row", "Limit: epsilon 100", "Spent: epsilon 100", "Left: epsilon 0"]


def test_json_survives_prints_and_odd_values(run):
    done = run("noisy people.csv --output json")
    assert list(answer(done)) == ["result", "receipt"]
    assert answer(done)["result"] == {"cells": {'[1, "a"]': [0, 1]}, "share": None}
    assert all(text in done.err for text in ("importing", "from Python", "from C"))


def test_each_file_is_loaded_as_its_annotation_says(run):
    assert answer(run("both visits.csv people.csv visits.csv --output json --user", "patient id"))["result"] == [2, 3]
    assert answer(run("each people.csv people.csv --output json"))["result"] == [3, 3]
    assert answer(run("survey.size people.csv --output json"))["result"] == 3
    found = answer(run("mixing friends.txt --unit edge --arg groups=a,b --read labels=groups.csv --output json"))
    assert found["result"] == {'["a", "a"]': 1, '["a", "b"]': 2, '["b", "b"]': 1}
    assert found["receipt"]["units"] == ["edge"]
    assert found["receipt"]["intervals"][1] == {
        "path": ['["a", "b"]'],
        "low": 2,
        "high": 2,
        "bound": None,
        "covers": "noise",
        "bias": None,
    }
    assert run("triangles friends.txt --unit node --arg epsilon=1").status == 0


def test_a_readers_message_names_the_flag_that_mends_it(run):
    write("odd.csv", "age;income\n20;1,234\nold;\n")
    assert run("totals odd.csv").is_misuse("--read ")
    assert run("totals odd.csv --read on-bad-cell=null").is_misuse('--read decimal=","')
    assert run("totals odd.csv --read on_bad_cell=null --read people.decimal=,").status == 0
    assert run("both visits.csv odd.csv visits.csv --user patient").is_misuse("--read people.")
    write("bare.csv", "x\t20\t-1\nx\t-2\t5\n")
    options = "--read columns=name,age,income --read separator=tab --read header=false --read missing=-1,-2"
    assert answer(run(f"older bare.csv --arg eps=100 --arg age=-5 --output json {options}"))["result"] == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (" people.csv", "FILE.py:NAME"),
        ("total people.csv", 'no "total". Its analyses: totals, older'),
        ("Person people.csv", "not a @dp.analysis"),
        ("Survey.size people.csv", "is a method"),
        ("totals gone.csv", "no data file gone.csv"),
        ("totals", "takes a data file for people, but got 0 files"),
        ("totals people.csv people.csv", "but got 2 files. For data in parts, give the folder"),
        ("totals visits.csv", "age"),
        ("totals people.csv --arg k=1", "no public argument 'k'"),
        ("older people.csv", "needs --arg eps="),
        ("older people.csv --arg eps", "NAME=VALUE"),
        ("older people.csv --arg eps=1 --arg eps=2", "twice"),
        ("older people.csv --arg eps=much", "--arg eps must be a finite number"),
        ("older people.csv --arg eps=-1", "must not be negative"),
        ("totals people.csv --user age", "--user needs a dp.UserTable"),
        ("both visits.csv people.csv visits.csv", "--user COLUMN, one of patient"),
        ("both visits.csv people.csv visits.csv --user who", "must be a column of Visit"),
        ("mixing friends.txt --arg groups=a", "--unit edge or --unit node"),
        ("mixed friends.txt --unit edge --arg labels=a --arg epsilon=1", "--read labels="),
        ("edges friends.txt --unit node", "is under edge privacy"),
        ("edges friends.txt --read sheet=1", "no option 'sheet'"),
        ("edges friends.txt --read other.header=true", "addresses no data file"),
        ("edges friends.txt --read header=perhaps", "true or false"),
        ("totals people.csv --rho 1", "either --epsilon or --rho"),
        ("totals people.csv --delta 1", "below 1"),
        ("totals people.csv --pad-to 0", "--pad-to must be above 0"),
        ("totals people.csv --report gone/out.html", "Cannot write the report"),
        ("totals people.csv --report .", "Cannot write the report"),
        ("totals people.csv --report people.csv", "would overwrite people.csv"),
        ("totals people.csv --report ./new.ledger", "would overwrite new.ledger"),
    ],
)
def test_misuse_is_one_line_and_leaves_no_file(run, line, words):
    before = sorted(os.listdir())
    done = run(
        line, "--ledger", "new.ledger", "--epsilon", "5000", *["--report", "out.html"] * ("--report" not in line)
    )
    assert done.is_misuse(words), done
    assert sorted(os.listdir()) == before


def test_nothing_runs_if_the_check_fails(run, typedp):
    program("study.py", GREEDY)
    status, out, err = run("totals people.csv --ledger new.ledger --epsilon 9")
    assert status == 1
    assert "[dp-budget]" in out
    assert "nothing was run" in err
    assert json.loads(run("totals people.csv --output json").out.splitlines()[0])["code"] == "dp-budget"
    assert not {"imported", "new.ledger"} & set(os.listdir())


def test_the_policy_holds_for_the_arguments_and_the_unit_of_the_run(run):
    policy = "--max-epsilon 1000 --max-rho 1 --allowed-units row,user,node"
    assert run(f"older people.csv --arg eps=1000 {policy}").status == 0
    for line in (
        "older people.csv --arg eps=1001",
        "edges friends.txt",
        "triangles friends.txt --unit edge --arg epsilon=1",
    ):
        status, out, _ = run(f"{line} {policy} --ledger new.ledger --epsilon 5000")
        assert (status, out.count("[dp-policy]")) == (1, 1)
    assert not os.path.exists("new.ledger")


def test_a_ledger_adds_up_runs(run, typedp):
    assert run("totals people.csv --ledger own").is_misuse("give its limit")
    assert run("totals people.csv --ledger own --epsilon 0.5").status == 1
    assert not os.path.exists("own")
    assert run("totals people.csv --ledger own --epsilon 2.5").status == 0
    assert run("totals people.csv --ledger own --epsilon 3").is_misuse("cannot be changed")
    assert "row privacy" in run("edges friends.txt --ledger own").err
    assert "epsilon is counted" in run("smooth people.csv --ledger own").err
    assert answer(run("totals people.csv --ledger own --output json"))["receipt"]["remaining"] == {"epsilon": 0.5}
    status, _, err = run("totals people.csv --ledger own")
    assert status == 1
    assert err == READ + 'typedp: BudgetExceeded: "totals" needs epsilon 1, but 0.5 of 2.5 is left in own\n'
    shown = answer(typedp("ledger", "own", "--output", "json"))
    assert (shown["units"], shown["limit"], shown["spent"]) == (["row"], {"epsilon": 2.5}, {"epsilon": 2})
    assert [(charge["analysis"], charge["cost"]) for charge in shown["charges"]] == [("totals", {"epsilon": 1})] * 2
    assert typedp("ledger", "own").out.endswith("Spent: epsilon 2\nLeft:  epsilon 0.5\n")


def test_a_failure_in_the_body_stays_charged(run, typedp):
    status, _, err = run("fails people.csv --ledger own --rho 1")
    assert (status, err.count("\n")) == (1, 3)
    assert err.startswith(READ + "typedp: made a new ledger own, with the limit rho 1\n")
    assert "rho 0.5 stays charged: study.py:62: ZeroDivisionError" in err
    assert answer(typedp("ledger", "own", "--output", "json"))["spent"] == {"rho": 0.5, "delta": 0}
    unlabelled = run("mixing friends.txt --arg groups=a --unit edge")
    assert unlabelled.status == 2 and "--read labels=" in unlabelled.err and "charged" not in unlabelled.err


def test_what_a_graph_lacks_is_named_as_a_flag(typedp):
    Path("ready.py").write_text("from typedp.graphs import core_numbers, reciprocity\n")
    Path("ties.txt").write_text("1 2\n2 3\n")
    for name, flag in (("core_numbers", "--read nodes="), ("reciprocity", "--read directed=")):
        assert typedp("run", f"ready.py:{name}", "ties.txt", "--unit", "edge", "--arg", "epsilon=1").is_misuse(flag)


def test_padding_and_the_report(run, monkeypatch):
    asked, padded = [], budget._padded
    monkeypatch.setattr(budget, "_padded", lambda seconds: asked.append(seconds) or padded(seconds))
    assert run("smooth people.csv --pad-to 0.01 --report out.html").status == 0
    page = Path("out.html").read_text(encoding="utf-8")
    assert asked == [0.01]
    assert all(text in page for text in ("typedp check proved", "study.smooth", "padded to 0.01 seconds"))
    assert os.getcwd() not in page


def test_a_module_of_a_package_runs_and_a_failed_import_is_one_line(run, typedp):
    write("src/pack/__init__.py")
    program("src/pack/tables.py", "")
    source = """
        import os
        import typedp as dp
        from .tables import Person

        os.stat("ready")

        @dp.analysis(epsilon=100)
        def size(people: dp.Table[Person]) -> int:
            return dp.laplace(people.count(), epsilon=100)
    """
    write("src/pack/sizes.py", source)
    assert typedp("run", "src/pack/sizes.py:size", "people.csv").is_misuse("src/pack/sizes.py:6: FileNotFoundError")
    write("ready")
    assert answer(typedp("run", "src/pack/sizes.py:size", "people.csv", "--output", "json"))["result"] == 3


def test_an_analysis_that_the_gate_did_not_see_is_refused(run, typedp):
    program("greedy.py", GREEDY)
    write("study.py", "import importlib\ntotals = importlib.import_module('greedy').totals\n")
    status, out, _ = run("totals people.csv")
    assert status == 1
    assert "[dp-unchecked]" in out


def test_a_program_that_cannot_be_made_is_misuse(run):
    source = """
        from typedp import untrusted

        @dp.analysis(epsilon=1)
        def typical(people: dp.Table[Person], program: untrusted.Program) -> object:
            return untrusted.sample_and_aggregate(people, program, blocks=2, low=0, high=50, epsilon=1)
    """
    program("study.py", source)
    assert run("typical people.csv --arg program=gone.py:f").is_misuse("gone.py")
    assert run("typical people.csv --arg program=f").is_misuse("file.py:name")
