"""Every case, through the gate and through mypy with the plugin."""

import re

import pytest

from tests.checker.harness import CASE_FILES, HEADER, PLUGIN_SETTINGS, failures, json_errors, run_module, write

NAMES = [file.name for file in CASE_FILES]


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, {"mypy.ini": PLUGIN_SETTINGS, **{file.name: file.read_text() for file in CASE_FILES}})
    return tmp_path


def test_through_the_gate(folder):
    # Code that forces a field of an unknown object takes every record's constants from the program that it is in.
    groups = [["symbols.py"], [name for name in NAMES if name != "symbols.py"]]
    runs = [run_module(folder, "typedp", "check", "--output", "json", *names) for names in groups]
    assert failures([error for run in runs for error in json_errors(run)], gate=True) == []


@pytest.mark.parametrize("flags", [[], ["-n", "2"]], ids=["one process", "two workers"])
def test_with_the_plugin_cold_and_then_cached(folder, flags):
    command = ("mypy", "--output", "json", *flags, *NAMES)
    assert failures(json_errors(run_module(folder, *command)), gate=False) == []
    for name in NAMES:  # now the callees in common.py come from the cache
        (folder / name).write_text((folder / name).read_text() + "\n# edited\n")
    assert failures(json_errors(run_module(folder, *command)), gate=False) == []


@pytest.mark.parametrize("flags", [[], ["-n", "2"]], ids=["one process", "two workers"])
def test_no_function_that_waits_for_a_later_pass_is_forgotten(folder, flags):
    def overspends(name, condition="True"):
        head = f"@dp.analysis(epsilon=1)\ndef {name}(people: dp.Table[Person]) -> int:\n"
        return f"{head}    return dp.laplace(people.count(), epsilon=2) if {condition} else 0\n"

    # Each name is inferred only after the function that reads it, and nothing after the exit is checked.
    first = f"{overspends('early')}{overspends('later', 'LATE')}{overspends('cyclic', 'two.LATE')}LATE = len('a')\n"
    second = f"{overspends('other', 'one.LATE')}LATE = one.LATE + 1\n{overspends('last')}raise SystemExit\n"
    write(folder, {"one.py": f"{HEADER}import two\n{first}", "two.py": f"{HEADER}import one\n{second}"})
    done = run_module(folder, "mypy", "--show-error-context", *flags, "one.py", "two.py")
    assert done.stdout.count("[dp-budget]") == 5, done.stdout
    assert sorted(re.findall('In function "(.*)"', done.stdout)) == ["cyclic", "early", "last", "later", "other"]


def test_an_error_about_a_whole_function_hides_no_finding_in_it(folder):
    head = "@dp.analysis(epsilon=1)\ndef f(people: dp.Table[Person]) -> int:\n"
    write(folder, {"one.py": f"{HEADER}{head}    if n := dp.laplace(people.count(), epsilon=0):\n        return n\n"})
    errors = json_errors(run_module(folder, "mypy", "--output", "json", "one.py"))
    assert sorted(error["code"] for error in errors) == ["dp-argument", "return"]


@pytest.mark.parametrize(("keeps", "spends"), [("one", "two"), ("two", "one")])
def test_each_module_of_a_cycle_has_its_own_helpers(folder, keeps, spends):
    keeping = "def keep(people: dp.Table[Person]) -> None:\n    print()\nPEOPLE: dp.Table[Person]\nkeep(PEOPLE)\n"
    helper = "def size(people: dp.Table[Person]) -> int:\n    return dp.laplace(people.count(), epsilon=1)\n"
    study = "@dp.analysis(epsilon=1)\ndef study(people: dp.Table[Person]) -> int:\n    return size(people)\n"
    write(folder, {f"{keeps}.py": f"{HEADER}import {spends}\n{keeping}"})
    write(folder, {f"{spends}.py": f"{HEADER}import {keeps}\n{helper}{study}"})
    done = run_module(folder, "mypy", "one.py", "two.py")
    assert done.returncode == 0, done.stdout


def test_mypy_without_the_plugin_fails_and_names_it(folder):
    (folder / "mypy.ini").write_text("[mypy]\n")
    (folder / "only.py").write_text("import typedp as dp\n@dp.transform\ndef same(x: int) -> int:\n    return x\n")
    errors = json_errors(run_module(folder, "mypy", "--output", "json", "common.py", "only.py"))
    assert {error["file"] for error in errors} == {"common.py", "only.py"}
    assert all("typedp.mypy_plugin" in error["message"] for error in errors)


@pytest.mark.parametrize(
    ("source", "errors", "fault"),
    [
        ("def bad_a():  # dp-leak\n    a()  # E: dp-leak", [(2, "dp-leak")], None),
        ("def bad_a():  # dp-leak\n    a()  # E: dp-leak", [], "missing"),
        ("def bad_a():  # dp-leak\n    a()  # E: dp-leak", [(1, "dp-leak")], "missing"),
        ("def bad_a():  # dp-leak dp-scope\n    a()  # E: dp-leak", [(2, "dp-scope")], "missing"),
        ("def bad_a():  # dp-leak\n    a()  # E: dp-leak", [(1, "dp-leak"), (2, "dp-leak")], "unexpected"),
        ("def bad_a():  # dp-leak\n    a()", [], "marks no line"),
        ("def bad_a():  # dp-leak\n    a()  # E: misc", [(2, "misc")], "marks no line"),
        ("def ok_a():\n    a()", [(2, "dp-leak")], "unexpected"),
        ("def ok_a():\n    a()  # E: dp-leak", [(2, "dp-leak")], "outside any bad_ case"),
    ],
)
def test_a_case_needs_its_code_on_its_line_and_nothing_else(tmp_path, source, errors, fault):
    (file := tmp_path / "case.py").write_text(source)
    rows = [{"file": file.name, "line": line, "code": code, "message": ""} for line, code in errors]
    found = failures(rows, gate=True, files=[file])
    assert fault in " ".join(found) if fault else not found
