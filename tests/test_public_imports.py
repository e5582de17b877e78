"""The ready-made analyses are written as a user's would be: on public names only."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parent.parent / "typedp"
FOLDERS = ("stats", "learn", "graphs")
SOURCES = {path.relative_to(PACKAGE).as_posix(): path for name in FOLDERS for path in (PACKAGE / name).rglob("*.py")}
PUBLIC_MODULES = ("typedp", "typedp.noise")
DISPLAY = "typedp.report.formatting"
# Each of these reaches a name that no statement spells out.
INDIRECT = {"getattr", "attrgetter", "methodcaller", "vars", "globals", "eval", "exec", "__import__", "modules"}


def may_import(module, name):
    if module in PUBLIC_MODULES:
        return name in import_module(module).__all__
    top, folder, *_ = [*module.split("."), None]
    return top != "typedp" or ((folder in FOLDERS or module == DISPLAY) and not name.startswith("_"))


def own_attributes(tree):
    """`self._name` is fine in a class that defines `_name`, and so does not inherit it from the library."""
    for owner in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        uses = [n for n in ast.walk(owner) if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "self"]
        defined = {use.attr for use in uses if isinstance(use.ctx, ast.Store)}
        defined |= {
            ast.unparse(n.target) if isinstance(n, ast.AnnAssign) else getattr(n, "name", "") for n in owner.body
        }
        yield from (use for use in uses if use.attr in defined)


def violations(source, published=()):
    """`published` are the names that this file makes public, and so may fetch from their homes."""
    tree = ast.parse(source)
    own = set(own_attributes(tree))
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(module=module, names=names, level=level):
                for name in (alias.name for alias in names if alias.name not in published):
                    if level or not may_import(module, name):
                        yield name
            case ast.Import(names=names):  # the package's attributes include its private modules
                yield from (alias.name for alias in names if alias.name.split(".")[0] == "typedp")
            case ast.Call(func=ast.Name("import_module") | ast.Attribute(attr="import_module"), args=[first, *_]):
                if not isinstance(first, ast.Constant) or first.value.split(".")[0] in ("typedp", ""):
                    yield ast.unparse(first)
            case ast.Attribute(attr=name) if name.startswith("_") and name != "__name__" and node not in own:
                yield name
            case ast.Attribute(value=ast.Name("noise"), attr=name) if not may_import("typedp.noise", name):
                yield name
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in INDIRECT:
                yield name


def test_ready_made_analyses_use_public_names_only():
    assert {name.split("/")[0] for name in SOURCES} == set(FOLDERS)
    wrong = {}
    for name, path in SOURCES.items():
        published = import_module(f"typedp.{path.parent.name}").__all__ if path.name == "__init__.py" else ()
        if found := list(violations(path.read_text(), published)):
            wrong[name] = found
    assert wrong == {}


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("from typedp.core.sensitive import scalar", "from typedp import Sensitive"),
        ("from typedp.algebra.amounts import Amount", "from typedp import Amount"),
        ("from typedp import core", "from typedp import noise"),
        ("from typedp.noise.source import randbits", "from typedp.noise import uniform"),
        ("from typedp.noise import source", "from typedp.noise import bernoulli"),
        ("noise.source.randbits(8)", "noise.uniform(256)"),
        ("from typedp.report.page import page", "from typedp.report.formatting import estimates_table"),
        ("from typedp.stats.moments import _second_moment", "from typedp.stats.moments import mean_of_weights"),
        ("from ..core import scope", "from typedp.stats import mean"),
        ("import typedp.core.scope", "import numpy.linalg"),
        ("def f():\n import typedp as dp", "def f():\n import numpy as np"),
        ("importlib.import_module('typedp.core.scope')", "importlib.import_module('scipy.sparse')"),
        ("import_module(name)", "import_module('polars')"),
        ("table._schema", "table.schema"),
        ("table.__dict__", "type(table).__name__"),
        ("getattr(table, '_rows')", "table.count()"),
        ("class A(Col):\n def f(self): return self._node", "class A:\n _box: Box\n def f(self): return self._box"),
        ("def f(self): return self._rows", "class A:\n def f(self): self._rows = []"),
    ],
)
def test_the_lint_tells_a_violation_from_its_public_twin(wrong, right):
    assert list(violations(wrong)) and not list(violations(right))
