"""Running the checker, and judging the cases: `ok_*` must pass, `bad_*` must get a code from its comment."""

import ast
import json
import subprocess
import sys
import textwrap
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
COMMON = TESTS / "conformance" / "common.py"
CASE_FILES = [
    file
    for folder in ("conformance", "checker/cases")
    for file in sorted((TESTS / folder).glob("*.py"))
    if file != COMMON
]
PLUGIN_SETTINGS = "[mypy]\nplugins = typedp.mypy_plugin\n"
HEADER = "import typedp as dp\nfrom common import *\n"


def write(folder, files):
    for name, source in {"common.py": COMMON.read_text(), **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(source))


def run_module(folder, *command, env=None):
    return subprocess.run([sys.executable, "-m", *command], cwd=folder, env=env, capture_output=True, text=True)


def json_errors(done):
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stdout + done.stderr
    rows = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
    return [row for row in rows if row["severity"] == "error"]


def cases_in(file):
    """The name, lines and expected codes of each case."""
    lines = (source := file.read_text()).splitlines()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith(("ok_", "bad_")):
            first = min([node.lineno, *(item.lineno for item in node.decorator_list)])
            yield node.name, range(first, node.end_lineno + 1), set(lines[node.lineno - 1].rpartition("#")[2].split())


def failures(errors, *, gate):
    found = []
    for file in CASE_FILES:
        left = [error for error in errors if Path(error["file"]).name == file.name]
        for name, lines, wanted in cases_in(file):
            own = [error for error in left if error["line"] in lines]
            left = [error for error in left if error not in own]
            codes = {error["code"] for error in own}
            passed = bool(codes & wanted) if name.startswith("bad_") else not own
            if not passed and (gate or "gate-only" not in wanted):
                found.append(f"{file.name}: {name}: {[error['message'] for error in own] or 'no error'}")
        found += [f"{file.name}:{error['line']}: outside any case: {error['message']}" for error in left]
    return found
