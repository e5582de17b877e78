from decimal import Decimal
from fractions import Fraction

import pytest

import typedp as dp
from typedp.core import budget as budget_module


class Clock:
    """Time passes only when it is told to, and a long sleep ends early, as a real one may."""

    now = 1000.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += min(seconds, 0.75)


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(budget_module, "time", clock := Clock())
    return clock


@dp.analysis(epsilon=1)
def work(clock, seconds, fails=False):
    clock.now += seconds
    if fails:
        raise KeyError


@pytest.mark.parametrize("pad_to", [2, 2.0, Fraction(2), Decimal(2)])
@pytest.mark.parametrize(("seconds", "padded"), [(0, 2), (0.25, 2), (1.75, 2), (2.25, 4), (7, 8)])
def test_a_run_ends_on_a_multiple_of_the_duration(clock, pad_to, seconds, padded):
    dp.Budget(epsilon=1, pad_to=pad_to).run(work, clock, seconds)
    assert clock.now == 1000 + padded


def test_a_failure_is_padded_too(clock):
    with pytest.raises(KeyError):
        dp.Budget(epsilon=1, pad_to=2).run(work, clock, 0.5, fails=True)
    assert clock.now == 1002


def test_a_refusal_is_public_and_comes_at_once(clock):
    with pytest.raises(dp.BudgetExceeded):
        dp.Budget(epsilon=0.5, pad_to=2).run(work, clock, 0.5)
    assert clock.now == 1000


def test_no_padding_by_default(clock):
    dp.Budget(epsilon=1).run(work, clock, 0.5)
    assert clock.now == 1000.5
