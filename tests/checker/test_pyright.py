"""Under pyright, the examples and the accepted conformance cases have no errors, and results have useful types."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.checker.harness import CASE_FILES, TESTS, cases_in, run_module, write

REVEALING = """
import typedp as dp
from common import STATES, Person, half_count

def types(people: dp.Table[Person]) -> None:
    reveal_type(people.count() + 1)
    reveal_type(dp.laplace(people.count_by(Person.state, STATES), epsilon=1))
    reveal_type(dp.Budget(epsilon=1).run(half_count, people))
"""


@pytest.mark.skipif(shutil.which("node") is None, reason="pyright needs Node.js")
def test_pyright(tmp_path):
    cases = [file for file in CASE_FILES if file.parent.name == "conformance"]
    files = [*cases, *(TESTS.parent / "examples").glob("*.py")]
    write(tmp_path, {"revealing.py": REVEALING, **{file.name: file.read_text() for file in files}})
    done = run_module(tmp_path, "pyright", "--outputjson", "--pythonpath", sys.executable, ".")
    found = json.loads(done.stdout)["generalDiagnostics"]
    excused = ("bad_", "ok_textbook_log_sweep")  # its bounds are 2**i, which is Any: see docs/typing.md
    rejected = {
        (f.name, line) for f in cases for name, lines, _ in cases_in(f) if name.startswith(excused) for line in lines
    }
    errors = [item for item in found if item["severity"] == "error"]
    assert [
        item for item in errors if (Path(item["file"]).name, item["range"]["start"]["line"] + 1) not in rejected
    ] == []
    revealed = [item["message"].rpartition(" is ")[2] for item in found if item["file"].endswith("revealing.py")]
    assert revealed == ['"Sensitive[int, Any, L1]"', '"dict[str, int]"', '"int"']
