"""Every example passes the gate, and runs without a download."""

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
