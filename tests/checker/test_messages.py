"""One error for one mistake, on its line, with the amounts and a way out."""

from tests.checker.harness import CASE_FILES, HEADER, PLUGIN_SETTINGS, cases_in, run_module, write
from typedp.mypy_plugin.gate import check

PROGRAM = """
@dp.analysis(epsilon=1)
def summary(people: dp.Table[Person], ratings: dp.UserTable[Rating], friends: dp.Graph[dp.Node]) -> None:
    total = people.count()
    reveal_type(total + total)
    dp.laplace(total, epsilon=0.5)
    for _ in range(6):
        dp.laplace(total, epsilon=0.1)
    if total > 5:
        people.sum(Person.income)
    ratings.count()
    friends.edge_count()
    dp.graphs.max_degree(friends, epsilon=0.1)

RATE = 0.5
RATE = 5
@dp.analysis(epsilon=1)
def unknown(people: dp.Table[Person]) -> int:
    return count_at(people, RATE)

reveal_type(repeat)
"""


def test_messages(tmp_path):
    write(tmp_path, {"mypy.ini": PLUGIN_SETTINGS, "study.py": HEADER + PROGRAM})
    lines = run_module(tmp_path, "mypy", "study.py").stdout.replace("typedp.core.sensitive.", "").splitlines()

    def at(line):
        return "\n".join(text.split(": ", 1)[1] for text in lines if text.startswith(f"study.py:{line}:"))

    assert "Sensitive[int, Literal['2']" in at(7)
    assert at(8) == "note: 0.5 here"
    assert (
        at(10)
        == 'error: "summary" spends epsilon 1.1 but declares 1  [dp-budget]\nnote: 0.6 here (6 iterations of 0.1)'
    )
    assert at(11) == (
        'error: This condition depends on the un-noised value "total"  [dp-leak]\n'
        "note: Release it with dp.laplace(total, epsilon=...) and test the result"
    )
    for line, way_out in ((12, ".clip("), (13, "limit_rows"), (14, "max_degree="), (15, "One node")):
        assert at(line).count("error:") == 1 and "[dp-sensitivity]" in at(line) and way_out in at(line)
    assert '"RATE"' in at(21) and "[dp-unknown-cost]" in at(21) and "Bind it once" in at(21)
    assert "Pure[Literal['eps * k; default eps = 0.1']]" in at(23)
    assert "ignore" not in "\n".join(lines)


def test_each_conformance_case_gets_one_error(tmp_path, monkeypatch):
    two_mistakes = {"bad_negative_amount_is_no_refund", "bad_nested_analysis", "bad_list_grows"}
    files = [file for file in CASE_FILES if file.parent.name == "conformance"]
    write(tmp_path, {file.name: file.read_text() for file in files})
    monkeypatch.chdir(tmp_path)
    errors = check([file.name for file in files]).errors
    counts = {
        name: sum(error.file == file.name and error.span.line in lines for error in errors)
        for file in files
        for name, lines, _ in cases_in(file)
    }
    assert {name for name, count in counts.items() if count > 1} <= two_mistakes
