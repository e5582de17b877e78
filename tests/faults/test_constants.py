"""Ways in which one module changes a constant of another. Each program is also run, to show that it does."""

import subprocess
import sys

import pytest

from tests.faults.projects import write
from typedp.mypy_plugin.constants.reading import Constants, Tables
from typedp.mypy_plugin.constants.values import Unknown
from typedp.mypy_plugin.gate import check

SETTINGS = """from typing import ClassVar
EPS = 0.5
CUTS = [18, 65]
ROWS = ([1], [2])

class Limits:
    MOST: ClassVar[float] = 0.5
"""
WRITTEN = {"EPS": 0.5, "CUTS": [18, 65], "ROWS": ([1], [2]), "Limits.MOST": 0.5}
IMPORT = "import sys\nimport app.settings\nfrom app import settings\nfrom app.settings import CUTS, ROWS, Limits\n"
PARSER = "import argparse\nparser = argparse.ArgumentParser()\n"
POOL = "from concurrent.futures import ThreadPoolExecutor as Pool\n"


def own(text):
    return {"app/settings.py": SETTINGS + text}


def wrapped(head, header):
    return {"app/settings.py": head + SETTINGS.replace("class Limits:", header)}


CHANGED = {
    "attribute": ("EPS", "settings.EPS = 5"),
    "dotted": ("EPS", "app.settings.EPS *= 10"),
    "renamed": ("EPS", "from app import settings as s\ns.EPS = 5"),
    "setattr": ("EPS", "setattr(settings, 'E' + 'PS', 5)"),
    "vars": ("EPS", "vars(settings).update(EPS=5)"),
    "unbound update": ("EPS", "dict.update(settings.__dict__, EPS=5)"),
    "patched namespace": ("EPS", "from unittest.mock import patch\npatch.dict(vars(settings), EPS=5).start()"),
    "patched by name": ("EPS", "from unittest import mock\nmock.patch('app.settings.EPS', 5).start()"),
    "module as an argument": ("EPS", "def tune(m):\n    m.EPS = 5\ntune(settings)"),
    "package as an argument": ("EPS", "def tune(m):\n    m.settings.EPS = 5\ntune(app)"),
    "sys.modules": ("EPS", "sys.modules['app.settings'].EPS = 5"),
    "module found by another": (
        "EPS",
        {
            "other.py": "import importlib\ndef load():\n    return importlib.import_module('app.settings')",
            "main.py": IMPORT + "import other\nother.load().EPS = 5",
        },
    ),
    "globals of a function": (
        "EPS",
        {**own("def f(): ..."), "main.py": IMPORT + "settings.f.__globals__['EPS'] = 5"},
    ),
    "argparse's namespace": ("EPS", PARSER + "parser.add_argument('EPS')\nparser.parse_args(['5'], settings)"),
    "exec": ("EPS", "exec('EPS = 5', vars(settings))"),
    "walrus in a default": ("EPS", own("def f(x=(EPS := 5)): ...")),
    "walrus in a lambda's default": ("EPS", own("f = lambda x=(EPS := 5): x")),
    "star import": ("EPS", {**own("from other import *"), "other.py": "EPS = 5"}),
    "star import of computed names": ("EPS", {**own("from other import *"), "other.py": "locals().update(EPS=5)"}),
    "optional import": (
        "EPS",
        {**own("try:\n    from other import EPS\nexcept ImportError:\n    pass"), "other.py": "EPS = 5"},
    ),
    "imported list": ("CUTS", "CUTS.append(80)"),
    "list under a star": ("CUTS", {"main.py": "from app import settings\nfrom app.settings import *\nCUTS += [80]"}),
    "list by its key": ("CUTS", "vars(settings)['CUTS'].append(80)"),
    "list by a computed name": ("CUTS", "def grow(m, name):\n    getattr(m, name).append(80)\ngrow(settings, 'CUTS')"),
    "argparse's default": (
        "CUTS",
        PARSER + "parser.add_argument('--cuts', default=CUTS)\nparser.parse_args([]).cuts.append(80)",
    ),
    "items for a pool": ("ROWS", POOL + "def f(row, _=0):\n    row.append(3)\nlist(Pool().map(f, ROWS))"),
    "item of a nested copy": ("ROWS", "rows = ROWS\nrows = [sorted(zip(rows, rows))]\nrows[0][0][1].append(3)"),
    "class": ("Limits.MOST", "Limits.MOST = 5"),
    "class decorator": ("Limits.MOST", wrapped("def f(c):\n    c.MOST = 5\n    return c\n", "@f\nclass Limits:")),
    "metaclass": (
        "Limits.MOST",
        wrapped("class M(type):\n    def __init__(c, *_):\n        c.MOST = 5\n", "class Limits(metaclass=M):"),
    ),
}
UNCHANGED = {
    "own copy of the name": "from app.settings import EPS\nEPS = 5",
    "attribute of another object": PARSER + "options = parser.parse_args([])\noptions.EPS = options.MOST = 5",
    "computed attribute of another object": "def fill(o, name):\n    setattr(o, name, 5)",
    "reading": "print(vars(settings)['EPS'], sorted(vars(settings)), getattr(settings, 'EPS'), file=sys.stderr)",
    "options handed on": PARSER + "options = parser.parse_args([])\nsaved = [vars(options), settings, Limits]",
    "another key": "vars(settings)['OTHER'] = 5",
    "copies": "more = list(CUTS)\nmore.append(80)\nsettings.CUTS[:].append(80)",
    "copies of copies": "rows = ROWS\n" + "rows = sorted(list(rows))\nrows = list(reversed(rows[:]))\n" * 4,
    "parameters of a test": "def tests():\n    import pytest\n    return pytest.mark.parametrize('cut', CUTS)",
    "function that reads": "def last(cuts):\n    return cuts[-1]\nlast(CUTS)",
    "argparse": PARSER + "parser.add_argument('-c', choices=CUTS, default=list(CUTS))",
    "star import of other names": {**own("from other import *"), "other.py": "__all__ = ['X']\nX = EPS = 5"},
    "inert decorator": wrapped("from typing import final\n", "@final\nclass Limits:"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_and_run(case):
    """What the checker reads, and what Python ends with."""
    files = case if isinstance(case, dict) else {"main.py": IMPORT + case}
    write({"app/__init__.py": "", "app/settings.py": SETTINGS, "main.py": IMPORT, **files})
    given = {"main": "main.py", "app.settings": "app/settings.py"}
    constants = Constants(Tables({}, given), "app.settings", lambda modules: None)
    show = f"import main\nfrom app.settings import *\nprint(({', '.join(WRITTEN)}))"
    actual = eval(subprocess.run([sys.executable, "-SBc", show], capture_output=True, check=True).stdout)
    return {name: constants.python_value(name) for name in WRITTEN}, dict(zip(WRITTEN, actual, strict=True))


@pytest.mark.parametrize("name", CHANGED)
def test_what_can_change_is_no_constant(name):
    changed, case = CHANGED[name]
    read, actual = read_and_run(case)
    assert actual[changed] != WRITTEN[changed]
    assert isinstance(read[changed], Unknown)


@pytest.mark.parametrize("name", UNCHANGED)
def test_what_cannot_change_is_read(name):
    assert read_and_run(UNCHANGED[name]) == (WRITTEN, WRITTEN)


@pytest.mark.parametrize(
    "change",
    [
        "import __main__\n__main__.CUTS = []",
        "import __main__\n__main__.CUTS.pop()",
        "from __main__ import CUTS\nCUTS.pop()",
    ],
)
def test_a_script_can_be_changed_under_the_name_main(change):
    write({"study.py": "CUTS = [18, 65]\nimport other\n", "other.py": change})
    assert "other.py:2" in Constants(Tables({}, {"study": "study.py"}), "study", list).python_value("CUTS").why


@pytest.mark.parametrize("source", ["X = 9**9**9", "from typing import Final\nN: Final = 10**10\nX = (1 << N) - 1"])
def test_a_number_that_mypy_would_never_finish_is_refused(source):
    write({"study.py": source})
    assert [(error.code, error.span.line) for error in check(["study.py"]).errors] == [
        ("dp-unchecked", source.count("\n") + 1)
    ]
