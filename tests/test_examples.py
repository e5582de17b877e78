"""Every example passes the gate, and runs without a download."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from typedp.mypy_plugin.gate import check

EXAMPLES = sorted((Path(__file__).resolve().parent.parent / "examples").glob("*.py"))
SCRIPTS = [file for file in EXAMPLES if "__main__" in file.read_text()]


def test_all_are_verified():
    outcome = check([str(file) for file in EXAMPLES])
    assert outcome.errors == []
    assert {Path(verdict.file).name for verdict in outcome.verdicts} == {f.name for f in EXAMPLES} - {"make_data.py"}


@pytest.mark.parametrize("file", SCRIPTS, ids=lambda file: file.stem)
def test_it_runs(file, tmp_path):
    if "untrusted" in file.read_text() and shutil.which("bwrap") is None:
        pytest.skip("bubblewrap is not installed")
    done = subprocess.run([sys.executable, file], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout, done.stderr


def test_the_clinic_goes_from_a_change_through_the_lock_to_a_release_and_its_retry(tmp_path):
    def python(*words):
        return subprocess.run([sys.executable, "-B", *words], cwd=project, capture_output=True, text=True)

    left_out = shutil.ignore_patterns("*.ledger", "*.csv", "__pycache__")
    project = shutil.copytree(EXAMPLES[0].parent / "clinic", tmp_path / "clinic", ignore=left_out)
    job, config = ("job.py", "2026-01", "visits.csv"), project / "clinic" / "config.py"
    assert python("make_visits.py").returncode == python("-m", "typedp", "check", ".").returncode == 0

    config.write_text(config.read_text().replace("visits_per_clinic=5", "visits_per_clinic=500"))
    stale = python("-m", "typedp", "check", ".")
    assert stale.returncode == 1
    for words in ("CONFIG.visits_per_clinic changed from 5 to 500", "changed from 2000 to 200000", "[dp-policy]"):
        assert words in stale.stdout
    assert "There is no ledger" in python(*job).stderr
    assert "visits_per_clinic changed from 5 to 500" in python(*job, "--first").stderr

    assert python("-m", "typedp", "lock", ".").returncode == python("-m", "typedp", "check", ".").returncode == 0
    released, retried = python(*job), python(*job)
    assert list(json.loads(released.stdout)) == ["east", "north", "west"] and retried.stdout == released.stdout
    flags = ("--arg", "month=2026-01-01", "--ledger", "visits.ledger", "--key", "2026-01", "--output", "json")
    again = json.loads(python("-m", "typedp", "run", "clinic/releases.py:monthly", "visits.csv", *flags).stdout)
    assert (again["result"], again["receipt"]["spent"]) == (json.loads(released.stdout), {"epsilon": 1})
