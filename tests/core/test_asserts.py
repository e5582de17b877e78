"""Under `python -O`, a run that can reach an assert is refused before the charge."""

import subprocess
import sys
from functools import partial

import pytest

import typedp as dp
from tests.core import samples
from typedp.core.asserts import refuse_removed_asserts


def guard(eps):
    assert eps <= 1


@dp.analysis(epsilon=1)
def direct(eps: float) -> None:
    assert eps <= 1


STEPS = {"first": partial(direct, 1)}


class Study:
    def check(self):
        guard(1)

    @dp.analysis(epsilon=1)
    def run(self) -> None:
        self.check()


def debugging():
    if __debug__:
        raise ValueError


@pytest.mark.parametrize(
    "body",
    [
        lambda: direct(1),
        lambda: guard(1),
        lambda: STEPS["first"](),
        lambda: Study().run(),
        lambda helper=guard: helper(1),
        lambda: debugging(),
        eval("lambda: 0"),
    ],
)
def test_an_assert_is_found(body):
    with pytest.raises(dp.PrivacyError, match="python -O"):
        refuse_removed_asserts(dp.analysis(epsilon=1)(body))


@dp.analysis(epsilon=1)
def clean(table: dp.Table[samples.Person]) -> object:
    return samples.count_at(table, 0.5), dp.stats.count(table, epsilon=0.5)


def test_only_what_a_run_reaches_counts():
    refuse_removed_asserts(clean, (samples.people(),))
    for start in ([clean, (direct,)], [Study().run]):
        with pytest.raises(dp.PrivacyError, match="has an assert"):
            refuse_removed_asserts(*start)


def test_nothing_is_charged(tmp_path):
    script = tmp_path / "study.py"
    script.write_text(
        "import typedp as dp\n"
        "@dp.analysis(epsilon=1)\n"
        "def guarded(eps: float) -> None:\n"
        "    assert eps <= 1\n"
        "budget = dp.Budget(epsilon=1)\n"
        "try:\n"
        "    budget.run(guarded, 1)\n"
        "except dp.PrivacyError:\n"
        "    print('refused', budget.spent.epsilon)\n"
    )
    assert subprocess.run([sys.executable, "-O", script], capture_output=True, text=True).stdout == "refused 0\n"
