"""The architecture of docs/architecture.md, as tests."""

import ast
import subprocess
import sys
from pathlib import Path

import typedp

ROOT = Path(__file__).resolve().parent.parent
LAYERS = [
    *(
        "former_names",
        "verdicts",
        "algebra",
        "accuracy",
        "contracts",
        "noise",
        "core",
        "primitives",
        "loading",
        "stats",
        "learn",
        "graphs",
    ),
    *("stats", "learn", "graphs", "untrusted", "testing", "report", "erased", "cli"),
]
SOURCES = {
    path: ast.parse(path.read_text()) for folder in ("typedp", "mypy_plugin") for path in (ROOT / folder).rglob("*.py")
}
RAW = {"_cells", "_gridded", "_exact_value", "_rows", "_raw"}


def layer(path):
    return path.relative_to(ROOT).parts[1].removesuffix(".py") if path.is_relative_to(ROOT / "typedp") else "plugin"


def imports(tree):
    """Also those that are made by name, to keep them from mypy."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            if isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def test_each_layer_imports_only_from_those_before_it():
    wrong = []
    for path, tree in SOURCES.items():
        if (own := layer(path)) in ("__init__", "__main__", "mypy_plugin"):
            continue
        allowed = (
            ["verdicts", "algebra"]
            if own == "plugin"
            else LAYERS[: LAYERS.index(own) + 1] + ["mypy_plugin"] * (own == "cli")
        )
        used = {name.split(".")[1] for name in imports(tree) if name.startswith("typedp.")}
        wrong += [(path.name, name) for name in used - {*allowed, "__version__"}]
    assert wrong == []


def test_only_primitives_reach_raw_values():
    def reaches(tree):
        reads = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and node.attr in RAW)
        return any(ast.unparse(node.value) != "self" for node in reads)

    def is_checked(node):
        return isinstance(node, ast.FunctionDef) and any(
            ast.unparse(d).startswith(("analysis", "transform")) for d in node.decorator_list
        )

    assert {layer(path) for path, tree in SOURCES.items() if reaches(tree)} <= {
        *("core", "mechanisms", "tables", "graphs", "streams", "untrusted", "testing")
    }
    checked = [node for tree in SOURCES.values() for node in ast.walk(tree) if is_checked(node)]
    assert checked and [node.name for node in checked if reaches(node)] == []


def test_there_is_one_source_of_randomness():
    def draws(path, tree):
        modules = {name.split(".")[0] for name in imports(tree)}
        return bool(modules & {"random", "secrets"}) or any(
            word in path.read_text() for word in ("urandom", "np.random")
        )

    others = {
        path.name for path, tree in SOURCES.items() if draws(path, tree) and layer(path) not in ("noise", "testing")
    }
    assert others == {"generator.py", "synthetic_table.py"}  # these two only arrange what is already released


def test_the_names_that_load_lazily_are_those_that_type_checkers_see():
    tree = SOURCES[ROOT / "typedp" / "__init__.py"]
    static = {name.rpartition(".")[2] for name in imports(tree) if name.startswith("typedp.")}
    assert static == set(typedp.__all__)
    assert all(hasattr(typedp, name) for name in typedp.__all__)


def loaded_by(code):
    output = subprocess.run(
        [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"], capture_output=True, text=True, check=True
    )
    return {name.split(".")[0] for name in output.stdout.split()}


def test_importing_loads_nothing_heavy():
    assert not loaded_by("import typedp") & {"mypy", "numpy", "polars"}
    assert not loaded_by("from typedp import *") & {"mypy", "polars", "pyspark", "scipy", "networkx"}
    assert not loaded_by("import typedp.mypy_plugin") & {"numpy", "polars"}


def test_a_check_does_not_read_the_engines():
    def file_of(name):
        while name:
            base = ROOT.joinpath(*name.split("."))
            if found := [path for path in (base.with_suffix(".py"), base / "__init__.py") if path in SOURCES]:
                return found[0]
            name = name.rpartition(".")[0]

    reached, outside, pending = set(), set(), [ROOT / "typedp" / "__init__.py"]
    while pending:
        reached.add(path := pending.pop())
        statements = [node for node in ast.walk(SOURCES[path]) if isinstance(node, ast.Import | ast.ImportFrom)]
        for name in imports(ast.Module(statements, [])):
            outside.add(name.split(".")[0])
            pending += {file_of(name)} - reached - {None}
    assert not outside & {"mypy", "polars", "pyspark", "scipy", "networkx", "pandas", "pyarrow", "matplotlib"}
