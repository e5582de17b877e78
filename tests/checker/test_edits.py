"""After an edit, neither a warm cache nor the daemon keeps an old verdict."""

import os

import pytest

from tests.checker.harness import PLUGIN_SETTINGS, run_module, write

FILES = {
    "mypy.ini": PLUGIN_SETTINGS,
    "limits.py": """
        from typing import Final
        SHARE: Final = 0.25
        TOTAL: Final = 1.0
        ROWS: Final = 2
    """,
    "steps.py": """
        import typedp as dp
        from common import Person

        @dp.analysis(epsilon="eps")
        def step(people: dp.Table[Person], eps: float = 0.5) -> int:
            return dp.laplace(people.count(), epsilon=eps)

        @dp.analysis(epsilon=0.125)
        def small(people: dp.Table[Person]) -> int:
            return dp.laplace(people.count(), epsilon=0.125)
    """,
    "study.py": """
        from typing import Literal
        import limits
        import typedp as dp
        from common import Person
        from limits import SHARE
        from steps import small, step

        @dp.transform
        def twice(people: dp.Table[Person]) -> dp.Sensitive[int, Literal["limits.ROWS"]]:
            return people.count()

        @dp.analysis(epsilon="limits.TOTAL")
        def study(people: dp.Table[Person]) -> int:
            first = dp.laplace(people.count(), epsilon=SHARE)
            return first + step(people) + small(people) + dp.laplace(twice(people), scale=16)
    """,
}

EDITS = [
    ("study.py", "epsilon=SHARE", "epsilon=SHARE * 2", "spends epsilon 1.25 but declares 1"),
    ("study.py", "return first +", "print(people.count())\n    return first +", "[dp-leak]"),
    ("steps.py", "epsilon=0.125)\ndef", "epsilon=0.375)\ndef", "spends epsilon 1.25 but declares 1"),
    ("steps.py", "eps: float = 0.5", "eps: float = 0.6", "spends epsilon 1.1 but declares 1"),
    ("limits.py", "SHARE: Final = 0.25", "SHARE: Final = 0.35", "spends epsilon 1.1 but declares 1"),
    ("limits.py", "TOTAL: Final = 1.0", "TOTAL: Final = 0.9", "spends epsilon 1 but declares 0.9"),
    ("limits.py", "ROWS: Final = 2", "ROWS: Final = 4", "spends epsilon 1.125 but declares 1"),
]


@pytest.fixture(params=["cache", "daemon"])
def check(request, tmp_path):
    write(tmp_path, FILES)
    if request.param == "cache":
        yield lambda: run_module(tmp_path, "mypy", "study.py").stdout
        return
    try:
        yield lambda: run_module(tmp_path, "mypy.dmypy", "run", "--timeout", "300", "--", "study.py").stdout
    finally:
        run_module(tmp_path, "mypy.dmypy", "stop")


def test_each_edit_is_seen_and_so_is_its_undoing(check, tmp_path):
    def save(name, text, moment):
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (moment, moment))  # mypy trusts an unchanged size and second

    assert "Success" in check()
    for number, (name, old, new, expected) in enumerate(EDITS):
        original = (tmp_path / name).read_text()
        assert old in original
        save(name, original.replace(old, new), 1e9 + 20 * number)
        output = check()
        assert expected in output and "Found 1 error" in output, (new, output)
        save(name, original, 1e9 + 20 * number + 10)
        assert "Success" in check(), new
