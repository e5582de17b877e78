"""`Partition.map` with a function that declares no cost."""

from fractions import Fraction
from functools import partial

import pytest

import typedp as dp
from tests.core.samples import STATES, Person, count_at, within


def by_state(table):
    return table.partition(Person.state, STATES)


def plain(part, eps):
    return dp.laplace(part.count(), epsilon=eps)


@pytest.mark.parametrize("function", [lambda part: plain(part, 1), partial(plain, eps=1), partial(count_at, eps=1)])
def test_the_parts_cost_one_run(function):
    (release,) = within(lambda table: by_state(table).map(function), epsilon=1).receipt
    assert (release.cost.epsilon, len(release.parts)) == (1, 3)
    with pytest.raises(dp.BudgetExceeded):
        within(lambda table: by_state(table).map(function), epsilon=0.99)


def test_the_dearest_part_is_paid_for_each_part_that_a_person_is_in():
    def body(table):
        amounts = iter([0.1, 0.4, 0.2])
        by_state(table.concat(table)).map(lambda part: plain(part, next(amounts)))
        plain(table, 0.2)

    assert within(body, epsilon=1).receipt[0].cost.epsilon == Fraction("0.8")
    within(body, rho=0.18)
    for cost in ({"epsilon": 0.99}, {"rho": 0.179}):
        with pytest.raises(dp.BudgetExceeded):
            within(body, **cost)


def test_a_failure_refunds_nothing():
    def body(table):
        with pytest.raises(ZeroDivisionError):
            by_state(table).map(lambda part: plain(part, 1) / 0)
        plain(table, 0.01)

    with pytest.raises(dp.BudgetExceeded):
        within(body, epsilon=1)


def test_maps_nest_and_absorb_rounding():
    def inner(part):
        return part.partition(Person.age > 40, [True, False]).map(plain, 0.1 + 0.2)

    assert within(lambda table: by_state(table).map(inner), epsilon=0.3).receipt[0].cost.epsilon == Fraction("0.3")


def test_a_function_reaches_its_own_part_only():
    def body(table):
        seen = []
        for function, words in [
            (lambda part: plain(table, 1), "no argument of this run"),
            (lambda part: seen.append(part) or plain(seen[0], 0.1), "no argument of this run"),
            (lambda part: part.count(), "un-noised"),
            (lambda part: dp.raw(part.count()), "only in the body of a @mechanism"),
        ]:
            with pytest.raises(dp.PrivacyError, match=words):
                by_state(table).map(function)

    within(body, epsilon=0.1)
