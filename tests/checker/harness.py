"""Running the checker, and judging the cases.

An `ok_*` function must pass. A `bad_*` function marks each line that must get an error, as in `# E: dp-budget`, and no
other line may get one. The last comment on its def line lists the codes that would be right for the mistake, and says
`gate-only` if plain mypy is excused.
"""

import ast
import json
import re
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


def marks_in(file):
    """The line and code of each expected error."""
    lines = enumerate(file.read_text().splitlines(), 1)
    return {(at, code) for at, text in lines for mark in re.findall("# E: ([^#]*)", text) for code in mark.split()}


def failures(errors, *, gate, files=CASE_FILES):
    found = []
    for file in files:
        got = {(error["line"], error["code"]): error for error in errors if Path(error["file"]).name == file.name}
        marks, in_bad_cases, excused = marks_in(file), set(), set()
        for name, lines, codes in cases_in(file):
            if name.startswith("bad_"):
                in_bad_cases.update(lines)
                excused.update(lines if "gate-only" in codes and not gate else ())
                if not any(line in lines and code in codes for line, code in marks):
                    found.append(f"{file.name}:{lines[0]}: {name} marks no line with a code from its def line")
        found += [f"{file.name}:{line}: a mark outside any bad_ case" for line, _ in marks if line not in in_bad_cases]
        for line, code in sorted(marks ^ got.keys()):
            if line not in excused:
                fault = f"unexpected: {got[line, code]['message']}" if (line, code) in got else "missing"
                found.append(f"{file.name}:{line}: [{code}] {fault}")
    return found
