"""Rounded floats leave room for a cost that cannot be trimmed."""

from fractions import Fraction
from typing import Literal

import pytest

import typedp as dp
from tests.core.samples import count_at, total, within


@dp.mechanism
def fixed(count: dp.Sensitive[int]) -> dp.Costs[int, Literal["0.8"]]:
    return dp.laplace(count, epsilon=0.8)


def in_a_block(table):
    with dp.at_most(epsilon=0.2 / 3):
        count_at(table, 0.2 / 3)


THIRDS = {
    "an epsilon": lambda table: dp.laplace(table.count(), epsilon=0.2 / 3),
    "a scale": lambda table: dp.laplace(table.count() * 2, scale=30 * (1 - 2**-52)),
    "an analysis": lambda table: count_at(table, 0.2 / 3),
    "a block": in_a_block,
}


@pytest.mark.parametrize("third", THIRDS.values(), ids=THIRDS)
def test_a_fixed_cost_fits_after_rounded_steps(third):
    spent = total(within(lambda table: ([third(table) for _ in range(3)], fixed(table.count())), epsilon=1))
    assert 1 - Fraction(1, 10**12) < spent <= 1


def test_a_run_without_a_fixed_cost_spends_all_its_digits():
    assert total(within(lambda table: count_at(table, 0.2 / 3), epsilon=1)) == dp.exact(0.2 / 3, "share")


def test_no_room_is_made_for_a_real_overspend():
    with pytest.raises(dp.BudgetExceeded):
        within(lambda table: (count_at(table, 0.2 + 1e-13), fixed(table.count())), epsilon=1)


@pytest.mark.parametrize("formula", ["whole - used", "max(whole - used, 0)"])
def test_a_declared_difference_is_rounded_as_its_terms_are(formula):
    @dp.analysis(epsilon=formula)
    def rest(table: dp.Table[dp.Schema], whole: float, used: float, more: float) -> int:
        return dp.laplace(table.count(), epsilon=whole - used + more)

    assert 1 - 0.999999 > 1e-6 * (1 + 1e-11)
    assert total(within(lambda table: rest(table, 1, 0.999999, 0), epsilon=1)) == Fraction(1, 10**6)
    with pytest.raises(dp.BudgetExceeded):
        within(lambda table: rest(table, 1, 0.999999, 1e-11), epsilon=1)
