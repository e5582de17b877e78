import copy
import itertools
import math
import os
import pickle

import numpy as np
import pytest

import typedp as dp
from tests.mechanisms.running import run
from typedp import testing
from typedp.primitives.streams import square_root, tree


class Visit(dp.Schema):
    who: dp.Col[int]
    day: dp.Col[int]


def visits(*who, load=dp.table, **options):
    return load({"who": list(who), "day": [person % 3 for person in who]}, Visit, **options)


def starter(**arguments):
    arguments = {"steps": 4, "epsilon": 10**6, **arguments}  # so large that the noise is 0
    return dp.analysis(epsilon=10**6)(lambda like: dp.running_counter(like, **arguments))


def start(like, **arguments):
    return dp.Budget(epsilon=10**6).run(starter(**arguments), like)


def test_totals_follow_the_order_of_the_keys():
    analysis = dp.analysis(epsilon=1)(lambda table: dp.running_count(table.count_by(Visit.day, [2, 0, 1]), epsilon=1))
    found = testing.run_noiseless(analysis, visits(0, 3, 6, 1, 2, 5, load=testing.table))
    assert list(found.items()) == [(2, 2), (0, 5), (1, 6)]


@pytest.mark.parametrize("value", [3, [0.5, 1.0]])
def test_only_counts_make_a_running_count(value):
    with pytest.raises(TypeError, match="whole number for each step"):
        run(lambda value: dp.running_count(value, epsilon=1), testing.sensitive(value))


def test_a_stream_pays_once_and_ends():
    budget = dp.Budget(epsilon=10**6)
    counter = budget.run(starter(where=Visit.day == 0), visits(0, 3))
    assert [counter.feed(step) for step in (visits(6, 7), None, visits(9, 12), visits())] == [1, 1, 3, 3]
    assert (budget.spent.epsilon, len(budget.receipt.runs), counter.steps_left) == (10**6, 1, 0)
    with pytest.raises(dp.PrivacyError, match="paid for 4 steps"):
        counter.feed(visits(15))


def test_a_user_is_limited_across_all_steps():
    counter = start(visits(user=Visit.who), rows_per_user=3)
    steps = [(1, 1, 2), (1, 1, 1, 2), (1, 2, 2), (1, 2, 3)]
    assert [counter.feed(visits(*step, user=Visit.who)) for step in steps] == [3, 5, 6, 7]


@pytest.mark.parametrize("cost", [{"epsilon": 1}, {"rho": 0.5}])
def test_online_noise_is_that_of_a_batch_with_the_same_steps_and_bound(cost, monkeypatch):
    def draws():
        numbers = itertools.count()
        return lambda scale, size: np.array([int(math.sqrt(scale) * (next(numbers) % 7)) for _ in range(size)])

    def fix_noise():
        laplace, gaussian = draws(), draws()
        monkeypatch.setattr(tree, "discrete_laplace", laplace)
        monkeypatch.setattr(square_root, "discrete_gaussian", lambda variance, size: gaussian(variance, size))

    users = visits(user=Visit.who, load=testing.table)
    fix_noise()
    counter, _ = run(lambda like: dp.running_counter(like, steps=400, rows_per_user=2, **cost), users)
    online = [
        counter.feed(visits(step, user=Visit.who, load=testing.table) if step < 5 else None) for step in range(400)
    ]
    fix_noise()
    batch, _ = run(lambda counts: dp.running_count(counts, **cost), testing.sensitive([1] * 5 + [0] * 395, bound=2))
    assert list(map(repr, online)) == list(map(repr, batch)) and len(set(batch)) > 10


@pytest.mark.parametrize("cost", [{"epsilon": 10**6}, {"rho": 10**6}])
def test_the_longest_stream_starts_at_once(cost):
    counter, [line] = run(lambda like: dp.running_counter(like, steps=2**31 - 1, **cost), visits(load=testing.table))
    assert [counter.feed(visits(1, 2, load=testing.table)) for _ in range(3)] == [2, 4, 6] and line.margin() == 0


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_counter_cannot_be_copied(duplicate):
    with pytest.raises(dp.PrivacyError, match="second stream"):
        duplicate(start(visits()))


def test_a_counter_is_useless_in_a_forked_child(monkeypatch):
    counter = start(visits())
    monkeypatch.setattr(os, "getpid", lambda: -1)
    with pytest.raises(dp.PrivacyError, match="forked child"):
        counter.feed(None)


def test_a_counter_shows_only_its_position():
    counter = start(visits())
    counter.feed(visits(*range(77)))
    assert repr(counter) == "<RunningCounter at step 1 of 4>"
    assert [name for name in dir(counter) if not name.startswith("_")] == ["feed", "steps_left"]


def test_tables_that_could_repeat_rows_or_change_the_unit_are_refused():
    counter, table = start(visits()), visits(1, 2)
    assert counter.feed(table) == 2
    users = visits(3, user=Visit.who)
    for wrong, message in [
        (table, "fed already"),
        (table.where(Visit.day == 1), "as they are loaded"),
        (table.concat(table), "as they are loaded"),
        (users.limit_rows(1), "as they are loaded"),
        (users, "takes a Table of Visit"),
    ]:
        with pytest.raises((dp.PrivacyError, TypeError), match=message):
            counter.feed(wrong)
    assert counter.steps_left == 3
    with pytest.raises(TypeError, match="same column"):
        start(users).feed(visits(3, user=Visit.day))


def test_a_counter_from_a_test_run_takes_no_real_data():
    counter = testing.run_noiseless(starter(), visits(load=testing.table))
    with pytest.raises(dp.PrivacyError, match="only test data"):
        counter.feed(visits(1))


def test_an_analysis_cannot_feed_a_counter():
    counter = start(visits())
    with pytest.raises(dp.PrivacyError, match="Only the data owner"):
        dp.Budget(epsilon=1).run(dp.analysis(epsilon=1)(lambda table: counter.feed(table)), visits(1))
    with pytest.raises(RuntimeError, match="Only the data owner"):  # a step without noise would show the exact total
        testing.run_noiseless(dp.analysis(epsilon=1)(lambda: counter.feed(None)))


@dp.analysis(epsilon=10**6)
def deeply_nested(like):
    with dp.at_most(epsilon=10**6):
        return starter()(like)


def test_a_stream_may_start_in_a_nested_analysis():
    assert dp.Budget(epsilon=10**6).run(deeply_nested, visits()).feed(visits(1, 2)) == 2


@pytest.mark.parametrize(
    "body",
    [
        lambda t: t.sample(0.01).run(starter()),
        lambda t: t.sample(0.01).run(deeply_nested),
        lambda t: t.partition(Visit.day, [0, 1]).map(starter()),
    ],
)
def test_a_stream_gets_no_discount_for_rows_that_it_never_sees(body):
    with pytest.raises(ValueError, match="cannot start in"):
        dp.Budget(epsilon=10**6).run(dp.analysis(epsilon=10**6)(body), visits(1))


@pytest.mark.parametrize(
    ("like", "arguments", "message"),
    [
        (lambda: visits(), {"steps": 0}, "at least 1"),
        (lambda: visits(), {"where": Visit.day}, "column of bool"),
        (lambda: visits(), {"rows_per_user": 2}, "UserTable"),
        (lambda: visits(user=Visit.who).limit_rows(1), {}, "Pass the UserTable"),
    ],
)
def test_bad_arguments(like, arguments, message):
    with pytest.raises((TypeError, ValueError, dp.PrivacyError), match=message):
        start(like(), **arguments)


@pytest.mark.parametrize("options", [{}, {"user": Visit.who}])
def test_a_filter_on_the_model_table_is_refused_since_the_stream_would_ignore_it(options):
    with pytest.raises(ValueError, match="where="):
        start(visits(1, 2, **options).where(Visit.day > 1))
