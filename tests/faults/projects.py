"""Small projects. Many go through one check: "CASE" in a file's name or text stands for the name of its case."""

import argparse
import contextlib
import re
from pathlib import Path

from typedp.cli.check import check_files
from typedp.cli.policy import KEYS, policy_for

HEAD = """import typedp as dp


class Person(dp.Schema):
    age: dp.Col[int]


people = dp.table({"age": range(100)}, Person)
"""


def size(epsilon, declared=None):
    return f"""
@dp.analysis(epsilon={declared or epsilon})
def size(people: dp.Table[Person]) -> int:
    return dp.laplace(people.count(), epsilon={epsilon})
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def errors_by_case(folder, cases, policy=""):
    """A case is the text of the file that is given to the check, or that under "CASE.py" beside those it imports."""
    owners = {}
    with contextlib.chdir(folder):
        write({"pyproject.toml": f"[tool.typedp]\n{policy}\n"})
        for name, case in cases.items():
            files = case if isinstance(case, dict) else {"CASE.py": case}
            files = {path.replace("CASE", name): text.replace("CASE", name) for path, text in files.items()}
            write(files)
            owners |= dict.fromkeys(files, name)
        rules = policy_for("any.py", argparse.Namespace(**dict.fromkeys(KEYS)))
        outcome = check_files([f"{name}.py" for name in cases], rules, cache=True)
    return {name: [error for error in outcome.errors if owners[error.file] == name] for name in cases}


def places(errors):
    return {(error.file, error.span.line, error.code) for error in errors}


def marks(name, case):
    """The errors that a case expects, each marked `# E: code` on its line."""
    files = case if isinstance(case, dict) else {"CASE.py": case}
    return {
        (path.replace("CASE", name), number, code)
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        for code in re.findall(r"# E: (\S+)", line)
    }
