import copy
import math
import os
import pickle
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.mechanisms.running import run
from tests.noise.fit import seeded
from typedp import testing
from typedp.accuracy.tails import gaussian_reach, laplace_reach
from typedp.primitives.streams.tree import NodeNoise, Tree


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


@pytest.mark.parametrize("steps", [1, 2, 7, 8, 13])
def test_totals_are_sums_of_nodes_of_which_a_step_is_in_at_most_one_of_each_size(steps, monkeypatch):
    monkeypatch.setattr(NodeNoise, "draw", lambda self, size: [2**node for node in range(size)])
    noise = NodeNoise.of(Fraction(1), steps, 1, 0)
    spans = [range(end - (end & -end), end) for end in range(1, steps + 1)]
    for step, total in enumerate(Tree(noise).extend([0] * steps), 1):
        assert [t for node, span in enumerate(spans) if int(total) >> node & 1 for t in span] == list(range(step))
    assert max(sum(step in span for span in spans) for step in range(steps)) == noise.spread


@pytest.mark.parametrize(("cost", "variance"), [({"epsilon": 0.5}, 2 * (3 * 4 / 0.5) ** 2), ({"rho": 0.5}, 4 * 9)])
def test_noise_and_error_bars(cost, variance):
    counts = testing.sensitive([5] * 8, bound=3)
    runs, _ = run(lambda counts: [dp.running_count(counts, **cost) for _ in range(1500)], counts)
    for step, nodes in [(1, 1), (6, 2), (7, 3), (8, 1)]:
        totals = [found[step - 1] for found in runs]
        assert np.mean((np.array(totals) - 5 * step) ** 2) == pytest.approx(nodes * variance, rel=0.17)
        inside = [low <= 5 * step <= high for low, high in (total.interval(0.8) for total in totals)]
        assert 0.77 < np.mean(inside) < 0.86


@pytest.mark.parametrize("scale", [Fraction(1, 3), Fraction(7), Fraction(10**6)])
def test_the_margin_of_one_node_is_that_of_its_noise(scale):
    assert NodeNoise(scale, False, 1).margin(1, 0.95) == pytest.approx(laplace_reach(scale, 0.95), rel=0.002)
    assert NodeNoise(scale**2, True, 1).margin(1, 0.95) == pytest.approx(gaussian_reach(scale**2, 0.95), rel=0.002)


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


def test_online_noise_follows_the_steps_and_the_rows_per_user():
    counter = start(visits(user=Visit.who), steps=4000, rows_per_user=2, epsilon=1)
    with seeded():
        totals = np.array([0, *(counter.feed(None) for _ in range(4000))])
    leaves = totals[1::2] - totals[:-1:2]  # an odd step adds one node to the step before
    assert np.std(leaves) == pytest.approx(12 * 2 * math.sqrt(2), rel=0.07)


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
