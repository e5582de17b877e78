import json
import os
import runpy
import subprocess
import sys
from datetime import date

import pytest

import typedp as dp
from tests.core.samples import count_at, idle, people
from typedp.core.code_digest import code_digest

STUDY = """
import typedp as dp
from dataclasses import dataclass

@dataclass(frozen=True)
class Config:
    least: int = 18
    def doubled(self):
        return 2 * self.least

STATES = {"CA", "NY", "TX"}
CONFIG = Config()
UNUSED = 1

def helper():
    return sorted(STATES)

@dp.analysis(epsilon=1)
def study(extra=0):
    return [helper(), CONFIG.doubled(), extra]
"""


@pytest.fixture
def budget(tmp_path):
    return dp.Budget(epsilon=9, ledger=tmp_path / "a.ledger")


def loaded(path, source):
    path.write_text(source)
    return runpy.run_path(str(path))["study"]


def test_a_second_run_gets_the_first_result_at_no_charge(budget):
    first = budget.once("May").run(count_at, people(), 9)
    with pytest.raises(dp.AlreadyReleased, match="its result is kept") as raised:
        budget.once("May").run(count_at, people(), eps=9)
    assert (raised.value.result, raised.value.finished, budget.spent.epsilon) == (first, True, 9)


def test_another_key_or_none_pays_again(budget):
    for each in (budget.once("May"), budget.once("June"), budget, budget):
        each.run(idle, 1)
    assert budget.spent.epsilon == 4 and len(budget.receipt.runs) == 4


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (date(2026, 1, 1), date(2026, 2, 1), "extra was 2026-01-01, and is now 2026-02-01"),
        (1, "1", "other arguments"),
        ([*range(500)], [*range(499), 0], "other arguments"),
    ],
)
def test_other_arguments_are_refused(budget, tmp_path, first, second, words):
    study = loaded(tmp_path / "study.py", STUDY)
    budget.once("May").run(study, first)
    with pytest.raises(dp.LedgerError, match=words):
        budget.once("May").run(study, second)
    with pytest.raises(dp.LedgerError, match='for "study", not "idle"'):
        budget.once("May").run(idle, 1)
    assert budget.spent.epsilon == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 18", "= 19"),
        ("2 *", "3 *"),
        ('"TX"', '"WA"'),
        ("sorted", "len"),
        (", extra]", "]"),
        ("epsilon=1", "epsilon=2"),
    ],
)
def test_other_code_is_refused(budget, tmp_path, old, new):
    budget.once("May").run(loaded(tmp_path / "first.py", STUDY))
    with pytest.raises(dp.LedgerError, match="with other code"):
        budget.once("May").run(loaded(tmp_path / "second.py", STUDY.replace(old, new)))
    assert budget.spent.epsilon == 1


def test_the_digest_is_the_same_in_another_process_file_and_layout(tmp_path):
    moved = STUDY.replace("UNUSED = 1", "\n\n# why\nUNUSED = 2").replace("helper():", 'helper():\n    """Words."""')
    (tmp_path / "moved.py").write_text(f"{moved}from typedp.core.code_digest import *\nprint(code_digest(study))")
    printed = subprocess.check_output(
        [sys.executable, tmp_path / "moved.py"], env={**os.environ, "PYTHONHASHSEED": "7"}
    )
    assert printed.decode().strip() == code_digest(loaded(tmp_path / "study.py", STUDY))


def test_a_run_that_did_not_finish_is_not_repeated(budget):
    fails = dp.analysis(epsilon=1)(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        budget.once("May").run(fails)
    with pytest.raises(dp.AlreadyReleased, match="did not finish") as raised:
        budget.once("May").run(fails)
    assert (raised.value.result, raised.value.finished, budget.spent.epsilon) == (None, False, 1)


def test_a_refused_run_leaves_its_key_free(budget):
    with pytest.raises(dp.BudgetExceeded):
        budget.once("May").run(idle, 10)
    budget.once("May").run(idle, 1)
    assert budget.spent.epsilon == 1


def test_a_result_that_the_ledger_cannot_keep_is_saved_and_returned(budget, tmp_path, capsys):
    @dp.analysis(epsilon=1)
    def loses_the_ledger():
        os.remove(tmp_path / "a.ledger")
        return 42

    assert budget.once("May").run(loses_the_ledger) == 42
    (saved,) = tmp_path.iterdir()
    assert json.loads(saved.read_text()) == {"result": 42}
    assert f"saved in {saved}" in capsys.readouterr().err


@pytest.mark.parametrize("key", ["", " ", "a\nb", "x" * 201, 2026])
def test_a_bad_key_is_refused(budget, key):
    with pytest.raises((TypeError, ValueError), match="A key"):
        budget.once(key)


def test_a_key_needs_a_ledger():
    with pytest.raises(ValueError, match="Only a ledger"):
        dp.Budget(epsilon=1).once("May")
