"""Projects as people lay them out. The gate reads the code that would run, and `typedp run` imports that code."""

import sys
from importlib.util import spec_from_file_location

import pytest

from tests.cli.conftest import typedp  # noqa: F401
from tests.faults.projects import HEAD, size, write

SCHEMA = HEAD.rpartition("people =")[0]
PEOPLE = {"people.csv": "age\n1\n2\n"}


def study(schema):
    body = size(1).replace("count()", "sum(Person.age.clip(0, 9))")
    return f"import typedp as dp\nfrom {schema} import Person\n{body}"


def caller(module):
    head = f"import typedp as dp\nfrom {module} import Person, size as inner\n"
    return head + size(1).replace("dp.laplace(people.count(), epsilon=1)", "inner(people)")


LAYOUTS = {
    "src and tests, not installed": (
        "tests/test_study.py",
        {"src/app/__init__.py": "", "src/app/study.py": HEAD + size(1), "tests/test_study.py": caller("app.study")},
    ),
    "src without __init__.py": (
        "src/app/queries/study.py",
        {"src/app/schema.py": SCHEMA, "src/app/queries/study.py": study("app.schema")},
    ),
    "a folder without __init__.py": (
        "analyses/study.py",
        {"analyses/schema.py": SCHEMA, "analyses/study.py": study("analyses.schema")},
    ),
    "a relative import there": (
        "analyses/study.py",
        {"analyses/schema.py": SCHEMA, "analyses/study.py": study(".schema")},
    ),
    "a module that is imported under two names": (
        "analyses/study.py",
        {
            "analyses/schema.py": SCHEMA,
            "analyses/study.py": study("schema"),
            "analyses/other.py": study("analyses.schema"),
        },
    ),
    "a subfolder of a package": (
        "app/queries/study.py",
        {"app/__init__.py": "", "app/schema.py": SCHEMA, "app/queries/study.py": study("..schema")},
    ),
    "a project below the working folder": (
        "my-project/jobs/study.py",
        {
            "my-project/pyproject.toml": "",
            "my-project/src/app/schema.py": SCHEMA,
            "my-project/jobs/study.py": "from app import schema\n" + study("app.schema"),
        },
    ),
    "a type error in a file that has nothing to do with privacy": (
        "study.py",
        {"study.py": HEAD + size(1), "scripts/deploy.py": 'port: int = "80"\n'},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_is_checked_and_run(typedp, name):  # noqa: F811
    target, files = LAYOUTS[name]
    write(files | PEOPLE)
    checked = typedp("check", ".")
    assert "Success: proved" in checked.out, checked
    ran = typedp("run", f"{target}:size", "people.csv")
    assert ran.out.startswith("Result: "), ran


class EditableFinder:
    """What setuptools installs where a .pth file would not do."""

    def __init__(self, folder):
        self.folder = folder

    def find_spec(self, name, path=None, target=None):
        return spec_from_file_location(name, self.folder / "__init__.py") if name == "lent" else None


@pytest.mark.parametrize("kind", ["site-packages", "pth", "finder"])
def test_a_package_without_py_typed_is_read(typedp, tmp_path, monkeypatch, kind):  # noqa: F811
    folder = f"{kind}/{'lib' if kind == 'finder' else 'lent'}"
    overspend = caller(".steps").replace("epsilon=1", "epsilon=0.5")
    write({f"{folder}/__init__.py": "from .steps import *\n", f"{folder}/steps.py": SCHEMA + size(1), **PEOPLE})
    write({f"{folder}/wrong.py": overspend, "own/study.py": study("lent"), "own/uses.py": "import lent.wrong\n"})
    write({"src/lent/__init__.py": "", "src/lent/wrong.py": ""})  # not what would be imported
    if kind == "finder":
        sys.meta_path.append(EditableFinder(tmp_path / folder))
    else:
        monkeypatch.syspath_prepend(tmp_path / kind)
    status, out, _ = typedp("check", "own")
    assert (status, out.partition(":")[0], out.count(": error:")) == (1, f"{folder}/wrong.py", 1), out
    assert typedp("run", "own/study.py:size", "people.csv").out.startswith("Result: ")
