from collections.abc import Sequence
from fractions import Fraction

import pytest

import typedp as dp
from tests.core.samples import STATES, Person, count_at, total, within


def test_a_block_stops_at_its_cap_and_is_charged_in_full():
    def body(table):
        with dp.at_most(epsilon=0.35) as allowance:
            while allowance.can_spend(epsilon=0.1):
                count_at(table, 0.1)
            with pytest.raises(dp.BudgetExceeded, match=r"0.05 of 0.35 is left in this at_most block"):
                count_at(table, 0.1)
        with pytest.raises(dp.BudgetExceeded, match=r"0.65 of 1 is left"):
            count_at(table, 0.7)

    assert total(within(body, epsilon=1)) == Fraction(3, 10)


def test_a_block_must_fit_what_is_around_it():
    def body(table):
        with dp.at_most(epsilon=0.5):
            for cap in ({"epsilon": 0.6}, {"epsilon": 0.1, "delta": 1e-9}, {"rho": 1e-9}):
                with pytest.raises(dp.BudgetExceeded, match="at_most"), dp.at_most(**cap):
                    pass
            count_at(table, 0.5)

    assert total(within(body, rho=9, delta=0.1)) == 0.5


def test_can_spend_prices_a_step_as_the_block_would():
    def body(table):
        with dp.at_most(rho=0.125, delta=1e-6) as zcdp, dp.at_most(epsilon=0.3) as pure:
            assert [zcdp.can_spend(epsilon=0.4), zcdp.can_spend(epsilon=0.41)] == [True, False]
            assert [zcdp.can_spend(rho=0.08, delta=1e-6), zcdp.can_spend(delta=2e-6)] == [True, False]
            assert [pure.can_spend(epsilon=0.1 + 0.2), pure.can_spend(rho=1e-9)] == [True, False]

    within(body, rho=0.125, delta=1e-6)


@pytest.mark.parametrize("cap", [{}, {"epsilon": -1}, {"epsilon": 1, "rho": 1}, {"epsilon": 1, "delta": 1}])
def test_a_bad_cap_is_refused(cap):
    with pytest.raises(ValueError, match=r"either|negative|below 1"):
        dp.at_most(**cap)


def by_state(table):
    return table.partition(Person.state, STATES)


def test_parts_cost_one_run_for_each_row_of_a_person():
    (once,) = within(lambda table: by_state(table).map(count_at, 0.5), epsilon=0.5).receipt
    assert (once.cost.epsilon, len(once.parts)) == (0.5, 3)

    def twice(table):
        by_state(table.concat(table)).map(count_at, eps=0.5)

    assert [part.scale for part in within(twice, epsilon=1).receipt[0].parts] == [4] * 3
    within(twice, rho=0.25)
    for cost in ({"epsilon": 0.99}, {"rho": 0.24}):
        with pytest.raises(dp.BudgetExceeded):
            within(twice, **cost)


def test_a_run_on_a_part_cannot_reach_the_whole():
    def body(table):
        with pytest.raises(dp.PrivacyError, match="takes only an @analysis"):
            table.sample(0.5).run(lambda part: 0)
        with pytest.raises(dp.PrivacyError, match="must be public"):
            by_state(table).map(dp.analysis(epsilon=1)(lambda part, whole: 0), [table])
        with pytest.raises(dp.PrivacyError, match="no argument of this run"):
            by_state(table).map(dp.analysis(epsilon=1)(lambda part: count_at(table, 1)))

    assert not within(body, epsilon=1).receipt[0].parts


def test_every_part_sees_the_sequence_that_was_paid_for():
    shared = [1]

    @dp.analysis(epsilon="len(cuts)")
    def growing(part: dp.Table[Person], cuts: Sequence[int]) -> None:
        count_at(part, len(cuts))
        shared.append(1)

    for call in (lambda parts: parts.map(growing, shared), lambda parts: parts.map(growing, cuts=shared)):
        del shared[1:]
        (release,) = within(lambda table, call=call: call(by_state(table)), epsilon=1).receipt
        assert [part.cost.epsilon for part in release.parts] == [1, 1, 1]


def test_no_part_runs_at_a_higher_cost_than_was_paid():
    class Growing:
        epsilon = 1

        @dp.analysis(epsilon="self.epsilon")
        def count(self, part: dp.Table[Person]) -> None:
            self.epsilon += 1

    with pytest.raises(dp.BudgetExceeded, match="costs more than"):
        within(lambda table: by_state(table).map(Growing().count), epsilon=1)


def test_a_trimmed_charge_for_parts_trims_each_run():
    (release,) = within(lambda table: by_state(table).map(count_at, 0.1 + 0.2), epsilon=0.3).receipt
    assert all(0.3 - 1e-15 < part.cost.epsilon <= Fraction(3, 10) for part in release.parts)
