"""Ledgers and pickles of a release open whole. Each JSON file holds what that release itself read from its pickle."""

import json
import pickle
import shutil
from fractions import Fraction
from importlib import import_module
from pathlib import Path

import polars
import pytest

import typedp as dp
from tests.checker.harness import run_module
from tests.released.stored import RELEASES, ROWS, Person, contents, monthly_job, opened
from typedp import former_names
from typedp.cli.main import main

FIRST_RELEASE = Path(__file__).parent / "aeb8127"


def each(pattern):
    """Run a test on these files of every release."""
    files = sorted(file for release in RELEASES for file in release.glob(pattern))
    return pytest.mark.parametrize("file", files, ids=lambda file: f"{file.parent.name}/{file.name}")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def without_additions(found, expected):
    """Later versions may add fields and keys."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: without_additions(found[key], item) for key, item in expected.items() if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(without_additions, found, expected))
    return found


@each("*.pickle")
def test_a_pickle_opens_whole_and_can_be_stored_again(file):
    shutil.copy(file.with_name("budget.ledger"), ".")
    if file.name.startswith("polars-") and file.name != f"polars-{polars.__version__}.pickle":
        pytest.skip("polars reads the lazy frames of its own version only")
    expected = json.loads(file.with_suffix(".json").read_text(encoding="utf-8"))
    stored = opened(file)  # if a name is missing here, list it in typedp/former_names.py
    for copy in (stored, pickle.loads(pickle.dumps(stored))):
        found = json.loads(json.dumps(contents(copy)))
        for key, item in expected.items():
            assert without_additions(found[key], item) == item, key


def test_pickles_open_in_a_process_that_has_not_imported_typedp(tmp_path):
    done = run_module(tmp_path, "pickle", FIRST_RELEASE / "results.pickle")
    assert "Estimate(2999, 95% interval 2996 to 3002)" in done.stdout, done.stderr


def test_every_former_name_leads_somewhere_and_no_other_does():
    for path in former_names._MOVED:
        module, _, name = f"typedp.{path}".rpartition(".")
        assert callable(getattr(import_module(module), name))
    assert import_module("typedp.mechanisms.laplace").laplace is dp.laplace
    assert import_module("typedp.testing.marking").table is dp.testing.table
    assert not hasattr(import_module("typedp.mechanisms.estimate"), "Ledger")
    with pytest.raises(ModuleNotFoundError):
        import_module("typedp.mechanisms.nothing")


def test_a_name_may_leave_a_module_that_stays_and_be_renamed(monkeypatch):
    monkeypatch.setitem(former_names._MOVED, "core.budget.Purse", "Budget")
    assert pickle.loads(b"ctypedp.core.budget\nPurse\n.") is dp.Budget
    assert pickle.loads(b"ctypedp.core.budget\nEstimate\n.") is dp.Estimate


def test_the_first_ledger_shows_its_charges(capsys):
    shutil.copy(FIRST_RELEASE / "budget.ledger", ".")
    assert main(["ledger", "budget.ledger", "--output", "json"]) == 0
    time = "2026-12-25T17:01:32+00:00"
    expected = {
        "units": ["row"],
        "limit": {"epsilon": 2, "delta": 1e-6},
        "spent": {"epsilon": 0.75, "delta": 5e-7},
        "remaining": {"epsilon": 1.25, "delta": 5e-7},
        "charges": [
            {"time": time, "analysis": "count", "cost": {"epsilon": 0.25, "delta": 0}},
            {"time": time, "analysis": "select_keys", "cost": {"epsilon": 0.5, "delta": 5e-7}},
        ],
    }
    assert without_additions(json.loads(capsys.readouterr().out), expected) == expected


@each("charges.json")
def test_a_ledger_shows_what_its_release_showed(file, capsys):
    shutil.copy(file.with_name("budget.ledger"), ".")
    assert main(["ledger", "budget.ledger", "--output", "json"]) == 0
    expected = json.loads(file.read_text())
    assert without_additions(json.loads(capsys.readouterr().out), expected) == expected


@each("project")
def test_a_locked_job_repeats_its_kept_result_and_pays_for_the_next_month(file):
    project = shutil.copytree(file, Path("project"))
    assert json.loads(monthly_job(project, "2026-01")) == json.loads((file / "january.json").read_text())
    monthly_job(project, "2026-02")
    assert dp.Budget(epsilon=12, ledger=project / "visits.ledger").spent.epsilon == 2


@each("budget.ledger")
@pytest.mark.parametrize("pickled", [False, True])
def test_a_ledger_keeps_its_limit_and_unit_and_takes_more_charges(file, pickled):
    shutil.copy(file, ".")

    def reopened():
        return dp.Budget(epsilon=2, delta=1e-6, ledger="budget.ledger")

    budget = opened(file.with_name("objects.pickle"))["budget"] if pickled else reopened()
    people = dp.table(ROWS, Person)
    with pytest.raises(dp.BudgetExceeded):
        budget.run(dp.stats.count, people, epsilon=1.26)
    with pytest.raises(dp.PrivacyError, match="counts row privacy"):
        budget.run(dp.graphs.edges, dp.graph([(0, 1)], dp.Edge), epsilon=0.25)
    budget.run(dp.stats.count, people, epsilon=1)
    assert reopened().remaining == dp.Approx(Fraction(1, 4), Fraction(1, 2_000_000))
