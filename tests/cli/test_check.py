import json
import os
import subprocess
import sys

import pytest

from tests.cli.programs import program, write
from typedp.cli.check import find_sources
from typedp.cli.check_output import as_github, as_sarif, as_text
from typedp.verdicts import Diagnostic, Note, Outcome, Span

MIXED = """
from typing import Literal

@dp.analysis(epsilon=1)
def size(people: dp.Table[Person]) -> int:
    return dp.laplace(people.count(), epsilon=0.5)

@dp.analysis(epsilon=1)
def greedy(people: dp.Table[Person]) -> int:
    first = dp.laplace(people.count(), epsilon=0.5)
    return first + dp.laplace(people.count(), epsilon=0.6)

@dp.mechanism
def own(count: dp.Sensitive[int], *, epsilon: float) -> dp.Costs[int, Literal["epsilon"]]:
    return dp.laplace(count, epsilon=epsilon)
"""


def test_text_has_errors_then_notes_then_the_table(typedp):
    program("study.py", MIXED)
    status, out, err = typedp("check", "study.py")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (status, err) == (1, "")
    assert lines[0] == 'study.py:16: error: "greedy" spends epsilon 1.1 but declares 1 [dp-budget]'
    assert lines[1] == "study.py:15: note: 0.5 here"
    assert "study.size row epsilon 1 epsilon 0.5" in lines
    assert "study.greedy row epsilon 1 not proved" in lines
    assert "study.own study.py:19 epsilon" in lines
    assert lines[-1].startswith("Found 1 error in 1 file (checked 1 file)")


def test_json_is_only_mypys_lines(typedp):
    program("study.py", MIXED)
    status, out, _ = typedp("check", "--output", "json", "study.py")
    rows = [json.loads(line) for line in out.splitlines()]
    keys = ["file", "line", "column", "end_line", "end_column", "message", "hint", "code", "severity"]
    assert status == 1
    assert all(list(row) == keys for row in rows)
    assert [(row["line"], row["severity"]) for row in rows] == [(16, "error"), (15, "note")]
    assert "0.6 here" in rows[0]["hint"]


def test_github_and_sarif_point_at_the_line(typedp):
    program("study.py", MIXED)
    status, out, _ = typedp("check", "study.py", "--output", "github")
    assert status == 1
    assert out.startswith("::error file=study.py,line=16,col=")
    assert "%0Aline 15: 0.5 here" in out.splitlines()[0]
    status, out, _ = typedp("check", "study.py", "--output", "sarif")
    (run,) = json.loads(out)["runs"]
    (result,) = run["results"]
    assert status == 1
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "dp-budget"
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 16
    assert run["columnKind"] == "unicodeCodePoints"
    for rule in run["tool"]["driver"]["rules"]:
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["shortDescription"]["text"] and rule["help"]["text"] and rule["help"]["markdown"]


def test_a_file_without_analyses_passes_and_says_so(typedp):
    write("plain.py", "x = 1\n")
    assert typedp("check", ".") == (0, "Success: no errors, but no analysis either (checked 1 file)\n", "")
    assert typedp("check", ".", "--output", "json") == (0, "", "")


def test_a_syntax_error_is_a_finding_under_a_policy_too(typedp):
    write("broken.py", "def (:\n")
    status, out, _ = typedp("check", "broken.py", "--max-epsilon", "1")
    assert status == 1
    assert out.startswith("broken.py:1: error:")


def test_text_from_a_program_commands_no_terminal_and_no_runner():
    text = "100%\n::set-output \x1b[2J"
    outcome = Outcome([Diagnostic("a,b: c.py", Span(3), "dp-leak", text, (Note(Span(2), text),))], files=1)
    annotation, summary = as_github(outcome)
    assert annotation.startswith("::error file=a%2Cb%3A c.py,line=3,col=1,title=typedp dp-leak::100%25%0A::set")
    assert all(line.isprintable() for line in (annotation, summary, *as_text(outcome)))
    assert '"uri": "a%2Cb%3A%20c.py"' in next(as_sarif(outcome))


def test_folders_are_searched_without_what_is_foreign(typedp):
    for path in ("a.py", "src/b.py", "src/b.pyi", ".git/c.py", "env/d.py", "env/pyvenv.cfg", "node_modules/e.py"):
        write(path)
    os.symlink("..", "src/loop")
    assert find_sources([".", "a.py"]) == ["./a.py", "./src/b.py"]
    assert find_sources([".git"]) == [".git/c.py"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Give a command"),
        (["prove"], "invalid choice"),
        (["check"], "PATH"),
        (["check", "gone.py"], "no file or folder gone.py"),
        (["check", "docs"], "no .py file in docs"),
        (["check", "docs/notes.txt"], "not a .py file"),
        (["check", ".", "--output", "xml"], "invalid choice"),
        (["check", ".", "--ignore-missing-imports"], "unrecognized"),
        (["explain", "arg-type"], "dp-budget"),
        (["ledger", "gone"], "no ledger at gone"),
        (["ledger", "docs/notes.txt"], "not a typedp ledger"),
    ],
)
def test_misuse_is_one_line(typedp, arguments, words):
    write("docs/notes.txt", "text " * 100)
    assert typedp(*arguments).is_misuse(words)


def test_only_a_check_loads_mypy(tmp_path):
    code = """
import runpy, sys, typedp
typedp.Budget(epsilon=1, ledger="own")
for sys.argv[1:] in (["--help"], ["run", "--help"], ["--version"], ["ledger", "own"], ["explain", "dp-leak"]):
    try:
        runpy.run_module("typedp", run_name="__main__")
    except SystemExit as end:
        assert end.code == 0, sys.argv
assert "mypy" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "typedp: made a new ledger own, with the limit epsilon 1\n")
    assert "Nothing has been charged" in done.stdout
