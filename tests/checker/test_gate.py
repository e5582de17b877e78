"""The gate fails closed: nothing in a project can hide a finding from it."""

import ast
import inspect
import os

import pytest

import typedp as dp
from tests.checker.harness import HEADER, json_errors, run_module, write
from typedp.mypy_plugin.gate import check
from typedp.mypy_plugin.mypy_api.building import UNREAD_PARTS_OF_TYPEDP

OVERSPEND = """
@dp.analysis(epsilon=0.5)
def study(people: dp.Table[Person]) -> int:
    return count_at(people, 9)
"""
SOUND = OVERSPEND.replace("9", "0.5")
UNREACHABLE = "import sys\nif sys.platform == 'nowhere':\n" + SOUND.replace("\n", "\n    ")

HIDDEN = {
    "ignore_on_the_line": (HEADER + OVERSPEND.replace("9)", "9)  # type: ignore[dp-budget]"), "dp-budget"),
    "ignore_of_a_type_error": (
        HEADER + SOUND + "    # type: ignore\n    print(1 + '')  # type: ignore\n",
        "dp-unchecked",
    ),
    "ignore_for_the_file": ("# type: ignore\n" + HEADER + OVERSPEND, "dp-unchecked"),
    "errors_ignored": ("# mypy: ignore-errors\n" + HEADER + OVERSPEND, "dp-unchecked"),
    "code_disabled": ('# mypy: disable-error-code="dp-budget"\n' + HEADER + OVERSPEND, "dp-budget"),
    "unreachable_definition": (HEADER + UNREACHABLE, "dp-unchecked"),
    "after_a_platform_assertion": (HEADER + "import sys\nassert sys.platform == 'nowhere'\n" + SOUND, "dp-unchecked"),
    "another_one_at_run_time": (
        HEADER + "import typing\nif not typing.TYPE_CHECKING:" + OVERSPEND.replace("\n", "\n    "),
        "dp-unchecked",
    ),
    "renamed_decorator": (
        "from typedp import analysis as a\n" + HEADER + UNREACHABLE.replace("dp.analysis", "a"),
        "dp-unchecked",
    ),
    "stored_decorator": (
        HEADER + "half = dp.analysis(epsilon=0.5)\n" + OVERSPEND.replace("dp.analysis(epsilon=0.5)", "half"),
        "dp-unchecked",
    ),
    "called_decorator": (HEADER + "study = dp.analysis(epsilon=0.5)(lambda people: 0)\n", "dp-unchecked"),
    "decorator_as_any": (
        HEADER + "import typing\nmark: typing.Any = dp.analysis\n" + OVERSPEND.replace("dp.analysis", "mark"),
        "dp-scope",
    ),
    "unannotated_helper": (
        HEADER + "def helper(people):\n    return dp.laplace(people.count(), epsilon=1)\n",
        "dp-scope",
    ),
    "ignored_scope_error": (
        HEADER + "def f(p: dp.Table[Person]) -> int:\n    return half_count(p)  # type: ignore\n",
        "dp-scope",
    ),
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *given):
        write(tmp_path, files)
        return check(list(given or files))

    return run


def faults(outcome):
    return [(error.file, error.code) for error in outcome.errors]


def test_nothing_in_a_file_hides_a_fault(project):
    outcome = project({f"{name}.py": source for name, (source, _) in HIDDEN.items()} | {"sound.py": HEADER + SOUND})
    assert [name for name, (_, code) in HIDDEN.items() if (f"{name}.py", code) not in faults(outcome)] == []
    assert "sound.py" not in dict(faults(outcome))
    assert {verdict.fullname for verdict in outcome.verdicts if verdict.proved and verdict.file != "common.py"} == {
        "sound.study"
    }


def test_no_setting_hides_a_fault(tmp_path):
    settings = "[mypy]\nignore_errors = True\nfollow_imports = skip\ndisable_error_code = dp-budget\n"
    stub = HEADER + "study: dp.Analysis[[dp.Table[Person]], int, dp.Pure[str]]\n"
    write(
        tmp_path,
        {"mypy.ini": settings, "main.py": "import inner\n", "inner.py": HEADER + OVERSPEND, "stubs/inner.pyi": stub},
    )
    done = run_module(
        tmp_path, "typedp", "check", "--output", "json", "main.py", env={**os.environ, "MYPYPATH": "stubs"}
    )
    assert [(error["file"], error["code"]) for error in json_errors(done)] == [("inner.py", "dp-budget")]


def test_an_edit_that_keeps_size_and_time_is_seen(project, tmp_path):
    assert faults(project({"main.py": "import inner\n", "inner.py": HEADER + SOUND}, "main.py")) == []
    before = (tmp_path / "inner.py").stat()
    (tmp_path / "inner.py").write_text(HEADER + OVERSPEND.replace("9", "9.0"))
    os.utime(tmp_path / "inner.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (tmp_path / "inner.py").stat().st_size == before.st_size
    assert faults(check(["main.py"])) == [("inner.py", "dp-budget")]


def test_a_stub_does_not_stand_in_for_an_analysis(project):
    stub = HEADER + "@dp.analysis(epsilon=0.5)\ndef study(people: dp.Table[Person]) -> int: ...\n"
    outcome = project({"main.py": "import inner\n", "inner.pyi": stub, "inner.py": HEADER + OVERSPEND}, "main.py")
    assert faults(outcome) == [("inner.py", "dp-budget")]


@pytest.mark.parametrize("marker", ["py.typed", "untyped"])
def test_an_installed_package_is_verified_too(tmp_path, marker):
    head = "import typedp as dp\n{}@dp.analysis(epsilon=1)\ndef {}(g: dp.Graph[dp.Edge]) -> int:\n    return "
    library = head.format("", "edges") + "dp.laplace(g.edge_count(), epsilon={})\n"
    caller = head.format("from lent import edges\n", "own") + "edges(g)\n"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site-packages")}
    for epsilon, expected in ((1, []), (2, ["dp-budget"])):
        write(
            tmp_path,
            {
                "site-packages/lent/__init__.py": library.format(epsilon),
                f"site-packages/lent/{marker}": "",
                "own/main.py": caller,
            },
        )
        done = run_module(tmp_path / "own", "typedp", "check", "--output", "json", "main.py", env=environment)
        assert [error["code"] for error in json_errors(done)] == expected


def test_plain_mypy_distrusts_a_module_that_it_skips(tmp_path):
    settings = "[mypy]\nplugins = typedp.mypy_plugin\n[mypy-inner]\nignore_errors = True\n"
    caller = (
        HEADER
        + "from inner import study\n"
        + SOUND.replace("def study", "def own").replace("count_at(people, 0.5)", "study(people)")
    )
    write(tmp_path, {"mypy.ini": settings, "inner.py": HEADER + OVERSPEND, "main.py": caller})
    errors = json_errors(run_module(tmp_path, "mypy", "--output", "json", "main.py"))
    assert [(error["file"], error["code"]) for error in errors] == [("main.py", "dp-unchecked")]


def test_files_of_one_name_in_two_folders(project):
    own = "import typedp as dp\nclass Person(dp.Schema): ...\n" + OVERSPEND.replace(
        "count_at(people, 9)", "dp.laplace(people.count(), epsilon={})"
    )
    outcome = project({"a-1/study.py": own.format(0.5), "b-2/study.py": own.format(9)})
    assert faults(outcome) == [("b-2/study.py", "dp-budget")]
    assert [verdict.proved for verdict in outcome.verdicts] == ["epsilon 0.5", None]


def test_ordinary_code_beside_analyses_passes(project):
    script = "import networkx\nimport absent  # type: ignore\ndef loose(rows):\n    kept = []\n    return kept + 1\n"
    assert faults(project({"script.py": HEADER + script + SOUND})) == []


def test_a_syntax_error_or_a_missing_import_fails(project):
    outcome = project({"broken.py": "def f(:\n", "lost.py": "import no_such_module\n"})
    assert faults(outcome) == [("broken.py", "syntax"), ("lost.py", "import-not-found")]


def test_verdicts_give_the_unit_and_both_costs(project):
    outcome = project({"main.py": HEADER + SOUND.replace("people, 0.5", "people, 0.125")})
    rows = {verdict.fullname: (verdict.units, verdict.declared, verdict.proved) for verdict in outcome.verdicts}
    assert rows["main.study"] == (("row",), "epsilon 0.5", "epsilon 0.125")
    assert rows["common.repeat"] == (("row",), "epsilon eps * k", "epsilon eps * k")


def body(lines, formula="1", parameters=""):
    head = f'@dp.analysis(epsilon="{formula}")\ndef study(people: dp.Table[Person]{parameters}) -> None:\n'
    return HEADER + head + "".join(f"    {line}\n" for line in lines)


ABSURD = {
    "long_formula": body(["print()"], " + ".join(["1"] * 5000)),
    "deep_formula": body(["print()"], "(" * 400 + "1" + ")" * 400),
    "huge_power": body(["print()"], "9**9**9**9"),
    "huge_number": body(["print()"], "1e999999999"),
    "many_terms": body(["print()"], "(a + b + c + d)**60", ", a: int, b: int, c: int, d: int"),
    "huge_amount": body(["count_at(people, 10**10**10)"]),
    "squares": body(["x = 7", *["x = x * x"] * 60, "count_at(people, x)"]),
    "nested_loops": body(
        [*("    " * depth + "for _ in range(2):" for depth in range(19)), "    " * 19 + "half_count(people)"]
    ),
    "deep_expression": body(["print(" + "-" * 2000 + "1)"]),
    "long_body": body(["print()"] * 6000),
}


def test_what_is_absurdly_large_gets_one_clear_error(project):
    outcome = project({f"{name}.py": source for name, source in ABSURD.items()})
    assert [file for file, _ in faults(outcome)] == sorted(f"{name}.py" for name in ABSURD)
    assert {code for _, code in faults(outcome)} <= {"dp-unchecked", "dp-unknown-cost"}
    assert all(len(error.message) < 250 for error in outcome.errors)


def test_what_is_merely_large_is_verified(project):
    branches = [f"{'el' * bool(n)}if what == {n}:\n        half_count(people)" for n in range(150)]
    successive = ["if input():\n        count_at(people, a)\n    else:\n        count_at(people, b)" for _ in range(40)]
    files = {
        "steps.py": body(["count_at(people, 0.001)"] * 1000),
        "one_sum.py": body(["print(" + " + ".join(["count_at(people, 0.01)"] * 100) + ")"]),
        "branches.py": body(branches, parameters=", what: int"),
        "successive.py": body(successive, "40 * max(a, b)", ", a: float, b: float"),
    }
    assert faults(project(files)) == []


def test_no_public_signature_names_what_the_gate_leaves_unread():
    unread, seen = tuple(f"typedp.{name}" for name in UNREAD_PARTS_OF_TYPEDP), 0
    homes = [dp, *(item for name in dp.__all__ if inspect.ismodule(item := getattr(dp, name)))]
    public = [getattr(home, name) for home in homes for name in getattr(home, "__all__", ())]
    for item in public:
        if (module := inspect.getmodule(item)) is None or not module.__name__.startswith("typedp."):
            continue
        assert not module.__name__.startswith(unread)
        body = ast.parse(inspect.getsource(module)).body
        imports = [node for node in body if isinstance(node, ast.ImportFrom) and node.module.startswith(unread)]
        hidden = {alias.asname or alias.name for node in imports for alias in node.names}
        for top in (node for node in body if getattr(node, "name", "") == getattr(item, "__name__", None)):
            for node in [top, *top.body] if isinstance(top, ast.ClassDef) else [top]:
                if isinstance(node, ast.FunctionDef | ast.ClassDef) and (node.name[0] != "_" or node.name[-1] == "_"):
                    heads = node.bases if isinstance(node, ast.ClassDef) else filter(None, [node.args, node.returns])
                    named = {part.id for head in heads for part in ast.walk(head) if isinstance(part, ast.Name)}
                    assert not named & hidden, (module.__name__, node.name)
                    seen += bool(hidden)
    assert seen
