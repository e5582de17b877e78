import shutil
from fractions import Fraction

import pytest

from tests.generated import flows, trial, world
from tests.generated.faults import DISGUISED, LEAKS, UNBOUNDED
from tests.generated.polynomials import polynomial
from tests.generated.programs import HEADER, write_module
from tests.generated.statements import under
from typedp.verdicts import Outcome, Verdict


@pytest.fixture(scope="module")
def tally(tmp_path_factory):
    tally = trial.Tally()
    trial.try_modules(range(8), tmp_path_factory.mktemp("generated"), tally)
    return tally


def test_no_generated_program_breaks_a_promise(tally):
    assert not tally.failures, "\n\n".join(tally.failures)
    assert all(tally.counts[fault, "rejected"] >= 10 for fault in ("overspend", "leak", "unbounded"))
    assert tally.counts["runs"] >= 300


def test_most_sound_programs_are_accepted(tally):
    assert tally.counts["sound", "accepted"] >= 9 * tally.counts["sound", "rejected"], tally.causes
    assert tally.counts["sound, tight", "accepted"] >= 3 * tally.counts["sound, tight", "rejected"], tally.causes


def test_each_fault_is_rejected_on_its_own(tmp_path):
    faults = ["dp.laplace(X, epsilon=1)", *LEAKS, *UNBOUNDED, *DISGUISED]
    start = ["size = people.count()", "pair, held = (size, size), [size]", "seen: list[object] = []"]
    lines = [HEADER]
    for index, fault in enumerate(faults):
        body = [*start, *fault.replace("X", "size").split("\n"), "return 0"]
        lines += ["@dp.analysis(epsilon=1)", *under(f"def case_{index}(people: dp.Table[Person]) -> object:", body)]
    shutil.copy(world.__file__, tmp_path / "generated_world.py")
    (tmp_path / "cases.py").write_text("\n".join(lines))
    verdicts = trial.check([str(tmp_path / "cases.py")]).verdicts
    assert [fault for fault, verdict in zip(faults, verdicts, strict=True) if verdict.proved] == faults[:1]


def test_a_checker_that_proves_too_much_is_caught(tmp_path, monkeypatch):
    names = [f"generated_0.{program.name}" for program in write_module(0, trial.MODULE_SIZE)]
    verdicts = [Verdict("generated_0.py", 1, name, "analysis", proved="epsilon 0.001") for name in names]
    monkeypatch.setattr(trial, "check", lambda paths: Outcome(verdicts=verdicts))
    trial.try_modules([0], tmp_path, tally := trial.Tally())
    for complaint in ("planted fault (leak)", "planted fault (overspend)", "planted fault (bound)", "but the proof is"):
        assert any(complaint in failure for failure in tally.failures)


def test_the_reckoning_of_a_loop_that_may_end_early():
    """Three passes of 1; each may instead end the loop with 5 more; and 2 if none does."""
    one, five, two = (flows.pay(polynomial(amount)) for amount in (1, 5, 2))
    body = flows.chain(one, flows.either(flows.chain(five, flows.jump("break")), flows.NOTHING))
    loop = flows.loop("i", flows.Source("", lambda values: range(values["k"]), polynomial("k")), body, two)
    worst = [max(loop.follow({"k": k}, [flows.Point()])["next"]).amount for k in (0, 3)]
    assert worst == [2, 8]
    assert loop.amount.at({"k": Fraction(3)}) == 20
