"""The architecture of docs/architecture.md, as tests."""

import ast
import subprocess
import sys

import typedp
from tests.boundary import LIBRARY, ROOT, imports

LAYERS = [
    *("former_names", "verdicts", "algebra", "accuracy", "contracts", "noise", "core", "primitives", "loading"),
    *("stats", "learn", "graphs", "untrusted", "testing", "locks", "report", "erased", "cli"),
]
UPWARD = {
    # Each is imported by name at the moment of use, and gets no private value.
    ("scope.py", "typedp.report.progress"),
    ("ledger_file.py", "typedp.report.progress"),
    *(("ledger.py", f"typedp.report.{name}") for name in ("kept", "outputs")),
    ("budget.py", "typedp.locks.running"),
    ("receipt.py", "typedp.report.receipts"),
    ("joins.py", "typedp.loading.tables.frames"),  # reads a PublicTable
    # The text of released tables.
    *((name, "typedp.report.formatting.estimates_table") for name in ("aggregates.py", "distributions.py")),
    ("aggregates.py", "typedp.report.formatting.Mapped"),
}
REHEARSING = {"rehearsal.py", "stand_ins.py"}  # the plugin loads these only to try constant arguments on the library
SOURCES = {
    path: ast.parse(path.read_text()) for folder in ("typedp", "mypy_plugin") for path in (ROOT / folder).rglob("*.py")
}


def layer(path):
    return path.relative_to(ROOT).parts[1].removesuffix(".py") if path.is_relative_to(ROOT / "typedp") else "plugin"


def test_each_layer_imports_only_from_those_before_it():
    wrong = []
    for path, tree in SOURCES.items():
        if (own := layer(path)) in ("__init__", "__main__", "mypy_plugin"):
            continue
        allowed = (
            ["verdicts", "algebra", "contracts", *(["accuracy", "core", "primitives"] * (path.name in REHEARSING))]
            if own == "plugin"
            else LAYERS[: LAYERS.index(own) + 1] + ["mypy_plugin"] * (own == "cli")
        )
        ours = {name for name in imports(tree) if name.startswith("typedp.") and (path.name, name) not in UPWARD}
        used = {name.split(".")[1] for name in ours if name.split(".")[1] in LAYERS}
        wrong += [(path.name, name) for name in used - {*allowed, "__version__"}]
    assert wrong == []


def test_only_one_folder_uses_the_internals_of_mypy():
    outside = [tree for path, tree in SOURCES.items() if "mypy_api" not in path.parts]
    used = {name.split(".")[1] for tree in outside for name in imports(tree) if name.startswith("mypy.")}
    assert used <= {"nodes", "options", "patterns", "plugin", "types"}


def test_algebra_and_contracts_are_pure_python():
    pure = [tree for path, tree in SOURCES.items() if layer(path) in ("algebra", "contracts")]
    used = {name.partition(".")[0] for tree in pure for name in imports(tree)}
    assert used - sys.stdlib_module_names == {"mpmath", "typedp", "typing_extensions"}


def foreign_imports(module, tree):
    """What a module of one family of primitives takes from another."""
    own = ".".join(module.split(".")[:3])
    names = {name for name in imports(tree) if name.startswith("typedp.") and not f"{name}.".startswith(f"{own}.")}
    below = LAYERS[: LAYERS.index("primitives")]
    return {name for name in names if name.split(".")[1] not in below}


def test_each_family_of_primitives_stands_by_itself():
    found = {
        (module.split(".")[2], name.removeprefix("typedp.primitives."))
        for module, tree in LIBRARY.items()
        if module.startswith("typedp.primitives.")
        for name in foreign_imports(module, tree)
    }
    # A stream counts tables, through their public classes and primitives. `condition_of` checks a column's type.
    tables = ("columns.Col", "schema.Schema", "table.Table", "user_table.UserTable", "rows.condition_of")
    # A graph hands its edges and nodes to the tables' engine, and takes edges from it. No table knows of graphs.
    bridge = {(family, name) for family, name in found if family == "graphs" and name.startswith("tables.")}
    modules = {"columns", "engines", "public_keys", "rows", "schema", "table", "totals"}
    assert {name.split(".")[1] for _, name in bridge} == modules
    assert found - bridge == {
        ("tables", "typedp.loading.tables.frames"),
        *(("streams", f"tables.{name}") for name in tables),
    }
    for planted in ("from typedp.primitives.tables import totals", "from typedp import laplace"):
        assert foreign_imports("typedp.primitives.graphs.graph", ast.parse(planted))


def test_there_is_one_source_of_randomness():
    def draws(path, tree):
        modules = {name.split(".")[0] for name in imports(tree)}
        return bool(modules & {"random", "secrets"}) or any(
            word in path.read_text() for word in ("urandom", "np.random")
        )

    others = {
        path.name for path, tree in SOURCES.items() if draws(path, tree) and layer(path) not in ("noise", "testing")
    }
    # These only arrange or simulate what is already released.
    assert others == {
        "cross_tables.py",
        "generator.py",
        "graphical_model.py",
        "hierarchies.py",
        "synthetic_table.py",
        "wiring.py",
    }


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
