import contextvars
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

import typedp as dp
from tests.core.samples import Person, count_at, idle, people, total, within


def in_a_forked_child(work):
    """The name of the exception that `work` raises there."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            work()
        except BaseException as error:
            os.write(writing, type(error).__name__.encode())
        finally:
            os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with open(reading) as pipe:
        return pipe.read()


@pytest.mark.parametrize(
    "spend",
    [
        lambda: dp.laplace(people().count(), epsilon=1),
        lambda: count_at(people(), 1),
        lambda: dp.at_most(epsilon=1).__enter__(),
    ],
)
def test_nothing_spends_outside_a_run(spend):
    with pytest.raises(dp.PrivacyError, match="only inside an @analysis"):
        spend()


def test_data_that_is_no_argument_cannot_be_released():
    outside = people()

    def body(table):
        for mistake in (
            lambda: dp.laplace(outside.count(), epsilon=1),
            lambda: table.count() + outside.count(),
            lambda: dp.stack([outside.count(), table.count()]),
            lambda: outside.concat(table),
            lambda: count_at(outside, 1),
        ):
            with pytest.raises(dp.PrivacyError, match="no argument of this run"):
                mistake()

    assert total(within(body, epsilon=1)) == 0


def test_a_value_is_useless_after_its_run():
    kept = []
    within(lambda table: kept.extend([table, table.count()]), epsilon=1)
    with pytest.raises(dp.PrivacyError, match="no argument of this run"):
        within(lambda table: dp.laplace(kept[1], epsilon=1), epsilon=1)
    budget = dp.Budget(epsilon=1)
    with pytest.raises(dp.PrivacyError, match="belongs to a run"):
        budget.run(count_at, kept[0], 1)
    assert budget.spent.epsilon == 0


def test_a_callee_cannot_use_its_callers_values():
    def body(table):
        dp.analysis(epsilon=1)(lambda: dp.laplace(table.count(), epsilon=1))()

    with pytest.raises(dp.PrivacyError, match="no argument of this run"):
        within(body, epsilon=1)


def test_a_table_inside_an_object_is_no_argument():
    @dataclass
    class Holder:
        table: object

    with pytest.raises(dp.PrivacyError, match="no argument of this run"):
        dp.Budget(epsilon=1).run(dp.analysis(epsilon=1)(lambda holder: count_at(holder.table, 1)), Holder(people()))


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: [1, (2, {"a": x})]])
def test_an_unnoised_result_is_refused(wrap):
    with pytest.raises(dp.PrivacyError, match="returned an un-noised value"):
        within(lambda table: wrap(table.count()), epsilon=1)


@pytest.mark.parametrize("act", [lambda: dp.Budget(epsilon=9), lambda budget=None: budget.run(idle, 1), people])
def test_an_analysis_cannot_act_as_the_owner(act):
    budget = dp.Budget(epsilon=9)
    with pytest.raises(dp.PrivacyError, match="inside an @analysis"):
        within(lambda table: act(*[budget] * act.__code__.co_argcount), epsilon=1)


def test_a_plain_thread_has_no_scope():
    def body(table):
        with ThreadPoolExecutor() as pool:
            with pytest.raises(dp.PrivacyError, match="only inside an @analysis"):
                pool.submit(count_at, table, 1).result()
            with pytest.raises(dp.PrivacyError, match="belongs to a run"):
                pool.submit(dp.Budget.run, other, count_at, table, 1).result()

    other = dp.Budget(epsilon=9)
    assert total(within(body, epsilon=1)) == other.spent.epsilon == 0


def test_threads_that_carry_the_context_share_its_limit():
    def body(table):
        size = table.count()
        with ThreadPoolExecutor(8) as pool:
            tries = [pool.submit(contextvars.copy_context().run, dp.laplace, size, epsilon=0.01) for _ in range(300)]
        assert sum(isinstance(done.exception(), dp.BudgetExceeded) for done in tries) == 200

    assert total(within(body, epsilon=1)) == 1


def test_a_kept_context_cannot_spend_after_its_block_or_run():
    kept = []

    def body(table):
        with dp.at_most(epsilon=0.5):
            block = contextvars.copy_context()
        with pytest.raises(dp.PrivacyError, match="had finished"):
            block.run(count_at, table, 0.1)
        kept.extend([contextvars.copy_context(), table])

    within(body, epsilon=1)
    with pytest.raises(dp.PrivacyError, match="had finished"):
        kept[0].run(count_at, kept[1], 0.1)


def test_a_block_left_open_in_a_generator_does_not_outlive_its_run():
    def steps():
        with dp.at_most(epsilon=1):
            yield

    def run_then_close():
        pending = steps()
        within(lambda table: next(pending), epsilon=1)
        pending.close()
        return dp.Budget(epsilon=1).run(count_at, people(), 1)

    assert isinstance(contextvars.copy_context().run(run_then_close), int)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_spends_neither_a_scope_nor_a_budget_in_memory():
    def body(table):
        size = table.count()
        assert in_a_forked_child(lambda: dp.laplace(size, epsilon=1)) == "PrivacyError"
        dp.laplace(size, epsilon=1)

    assert total(within(body, epsilon=1)) == 1
    budget = dp.Budget(epsilon=1)
    assert in_a_forked_child(lambda: budget.run(idle, 1)) == "PrivacyError"


def test_a_failure_closes_the_scope_and_refunds_nothing():
    budget = dp.Budget(epsilon=1)
    with pytest.raises(ZeroDivisionError):
        budget.run(dp.analysis(epsilon=0.5)(lambda table: 1 / 0), people())
    assert budget.remaining.epsilon == 0.5
    budget.run(count_at, people().where(Person.age > 30), 0.5)
