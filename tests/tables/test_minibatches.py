"""Minibatches: the samples and the noise are those that were paid for, and the runtime counts the sums."""

import copy
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import typedp as dp
from tests.noise.fit import assert_fits
from typedp import testing


class Row(dp.Schema):
    user: dp.Col[int]
    x: dp.Col[float]


HUGE = {"epsilon": 1e9}


def rows(users, xs=1.0, **options):
    return testing.table({"user": np.array(users, dtype=int), "x": np.broadcast_to(xs, len(users))}, Row, **options)


def run(body, table, **cost):
    return dp.Budget(**cost).run(dp.analysis(**cost)(lambda table: body(table)), table)


def sums(table, values, *, steps, rate=1, max_norm=1, prepare=lambda table: table, **cost):
    def body(table):
        with dp.minibatches(prepare(table), rate=rate, steps=steps, **cost) as batches:
            return np.array([batches.noisy_sum(values, max_norm=max_norm) for _ in range(steps)])

    return run(body, table, **cost)


@pytest.fixture(autouse=True)
def seeded_noise():
    with testing.running.drawing_from(testing.running.seeded(0)):
        yield


SIGMA = dp.learn.noise_multiplier(rate=0.1, steps=4, epsilon=1, delta=1e-5)
SIGMA_ON_ALL = dp.learn.noise_multiplier(rate=1, steps=4, epsilon=1, delta=1e-5)


@pytest.mark.parametrize(
    ("per_user", "delta", "noise"),
    [
        (1, 1e-5, stats.norm(scale=3 * SIGMA)),
        (1, 0, stats.laplace(scale=3 / math.log1p(math.expm1(1 / 4) / 0.1))),
        (2, 1e-5, stats.norm(scale=0.1 * 2 * 3 * SIGMA_ON_ALL)),
        (2, 0, stats.laplace(scale=0.1 * 2 * 3 * 4)),
    ],
)
def test_the_noise(per_user, delta, noise):
    def draw(factor):
        options = {"steps": 4, "rate": 0.1, "max_norm": 3 * factor, "epsilon": 1, "delta": delta}
        return sums(users, [Row.x] * 600, prepare=lambda users: users.limit_rows(per_user), **options).ravel()

    def deviation(users):
        with dp.minibatches(users.limit_rows(per_user), rate=0.1, steps=4, epsilon=1, delta=delta) as batches:
            return batches.deviation(3)

    users = rows([], user=Row.user)
    assert_fits(draw, noise.cdf, np.linspace(-2, 2, 9) * noise.std())
    assert run(deviation, users, epsilon=1, delta=1e-5) == pytest.approx(noise.std())


@pytest.mark.parametrize("by_user", [False, True])
def test_each_sum_draws_people_afresh_at_the_rate(by_user):
    table = rows(np.repeat(range(400), 3), user=Row.user) if by_user else rows(range(400))

    def draw(factor):
        return sums(table, [Row.x], steps=60, rate=0.25 * factor, **HUGE).ravel().round()

    assert_fits(draw, stats.binom(400, 0.25).cdf, [92, 100, 107])


def test_rows_and_then_users_are_limited():
    users = rows([1, 1, 1, 2, 2, 3], [3.0, 4.0, 3.0, 1e300, -1.0, np.nan], user=Row.user)
    assert sums(users, [Row.x], steps=1, max_norm=5, **HUGE)[0] == pytest.approx([5 + 4 + 0], abs=1e-3)
    in_l1 = sums(rows([1], 30.0), [Row.x, Row.x], steps=1, max_norm=100 / 7, **HUGE)[0]
    assert in_l1 == pytest.approx([50 / 7] * 2, abs=1e-3)


def test_a_person_with_several_rows_is_not_sampled_by_row():
    users = rows(np.repeat(range(100), 2), user=Row.user)
    found = sums(users, [Row.x], steps=5, rate=0.1, prepare=lambda users: users.limit_rows(2), **HUGE)
    assert found.ravel() == pytest.approx([20] * 5, abs=1e-3)


def open_block(table, steps=2):
    return dp.minibatches(table, rate=0.5, steps=steps, epsilon=1, delta=1e-5)


def one_too_many(table):
    with open_block(table) as batches:
        for _ in range(3):
            batches.noisy_sum([Row.x], max_norm=1)


def after_the_block(table):
    with open_block(table) as batches:
        pass
    batches.noisy_sum([Row.x], max_norm=1)


def in_a_later_block(table):
    with open_block(table) as batches:
        pass
    with open_block(table, 100):
        batches.noisy_sum([Row.x], max_norm=1)


def another_release(table):
    with open_block(table):
        dp.laplace(table.count(), epsilon=0.1)


def opened_twice(table):
    block = open_block(table)
    for each in (copy.copy(block), block):
        with each:
            pass


def opened_elsewhere(table):
    block = open_block(table)
    with dp.at_most(epsilon=0.5), block:
        pass


def on_each_part(table):
    with open_block(table) as batches:
        table.partition(Row.user, range(9)).map(lambda part: batches.noisy_sum([Row.x], max_norm=1))


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        (one_too_many, dp.BudgetExceeded, "all of its 2 steps"),
        (after_the_block, dp.BudgetExceeded, "inside its own with dp.minibatches"),
        (in_a_later_block, dp.PrivacyError, "that made them"),
        (another_release, dp.BudgetExceeded, "before or after the block"),
        (opened_twice, dp.PrivacyError, "opens once"),
        (opened_elsewhere, dp.PrivacyError, "only where it is made"),
        (on_each_part, dp.PrivacyError, "no argument of this run"),
    ],
)
def test_the_runtime_refuses(body, error, message):
    with pytest.raises(error, match=message):
        run(body, rows([1]), epsilon=2, delta=1e-4)


@pytest.mark.parametrize(
    ("values", "max_norm", "message"),
    [([], 1, "from 1 to 4096 columns"), (Row.x, 1, "list of columns"), (["x"], 1, "column"), ([Row.x], 0, "max_norm")],
)
def test_a_bad_sum_takes_no_step(values, max_norm, message):
    def body(table):
        with open_block(table, 1) as batches:
            with pytest.raises((TypeError, ValueError), match=message):
                batches.noisy_sum(values, max_norm=max_norm)
            return batches.noisy_sum([Row.x], max_norm=1)

    assert run(body, rows([1]), epsilon=1, delta=1e-5).shape == (1,)


@pytest.mark.parametrize("max_norm", [1e-300, 1e300])
def test_the_stated_ends_of_max_norm_are_allowed(max_norm):
    assert sums(rows([1], 1e308), [Row.x], steps=1, max_norm=max_norm, **HUGE)[0] / max_norm == pytest.approx([1], 0.1)


@dp.analysis(epsilon=1.5, delta=1e-5)
def two_sums_and_a_count(table: dp.Table[Row]):
    with open_block(table) as batches:
        found = [batches.noisy_sum([Row.x], max_norm=1) for _ in range(2)]
    return found, dp.laplace(table.count(), epsilon=0.5)


def test_the_receipt_has_one_line_for_a_block():
    budget = dp.Budget(epsilon=2, delta=1e-5)
    budget.run(two_sums_and_a_count, rows(range(10)))
    block, count = pickle.loads(pickle.dumps(budget.receipt))
    assert (str(block.cost), count.mechanism) == ("epsilon 1, delta 1e-5", "laplace")
    assert block.scale == dp.learn.noise_multiplier(rate=0.5, steps=2, epsilon=1, delta=1e-5)
    assert "2 sums over samples at rate 0.5" in repr(budget.receipt)


def test_a_block_can_be_replayed_and_planned():
    replayed = testing.replay(two_sums_and_a_count, rows(range(10)), rows(range(11)))
    assert replayed and replayed.steps == ("minibatches", "noisy_sum", "noisy_sum", "laplace")
    assert [line.mechanism for line in dp.plan(two_sums_and_a_count, Row)] == ["minibatches", "laplace"]
