"""Bounds, noise and the timetable, with a made-up clock and a stand-in for the sandbox."""

import collections
import contextlib
import itertools
import math
import pickle
import struct
import time
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import typedp as dp
from tests.noise.fit import seeded
from tests.untrusted.releases import Clock, Row, by_user, columns, mean, named, program, sums
from typedp import untrusted
from typedp.untrusted import timetable
from typedp.untrusted.aggregation import Noise, Range
from typedp.untrusted.mapping import replacement_bounds, seat
from typedp.untrusted.template import _encode


class Simulation(Clock):
    """Calls that run here. A row named "stall" uses up its deadline, and then takes `lingering` seconds to go."""

    def __init__(self):
        self.openings, self.inputs, self.lingering = [], [], 0.0
        self.function = lambda rows: {}

    def start(self, width, places):
        self.width, self.places = width, places
        return contextlib.nullcontext(self)

    def call(self, request, size, deadline, give_up):
        self.openings.append(self.now)
        if not request:
            return b""
        self.inputs.append(rows := pickle.loads(request))
        if any(row["name"] == "stall" for row in rows):
            self.now = deadline + self.lingering
            return b""
        return _encode(self.function(rows), self.places, self.width)


@pytest.fixture(scope="module")
def plain():
    return program(len, plain_processes=True)


@pytest.fixture
def world(plain, monkeypatch):
    simulation = Simulation()
    monkeypatch.setattr(timetable, "time", simulation)
    monkeypatch.setattr(plain, "_start", simulation.start)
    return simulation


def paid(release, table, program, **arguments):
    cost = {name: arguments[name] for name in ("epsilon", "rho") if name in arguments}
    budget = dp.Budget(**cost)
    with seeded():
        result = budget.run(dp.analysis(**cost)(lambda table: release(table, program, **arguments)), table)
    return result, budget.receipt.runs[0].releases[0]


@pytest.mark.parametrize("names", [[], ["a"], ["a", "stall"], ["stall"] * 4, list("abcdefghij")])
def test_every_call_and_the_end_come_at_public_times(world, plain, names):
    sums(named(*names), plain, keys=["a"], low=0, high=1, max_persons=4)
    assert world.openings == pytest.approx([0.1 + turn * plain._turn for turn in range(4)])
    assert world.now == pytest.approx(plain.duration(4))


def test_slow_reading_shows_only_as_a_multiple_of_its_allowance(world, plain):
    with timetable.on_timetable(plain, lambda: world.sleep(0.23) or [None], width=1) as answers:
        assert list(answers) == []
    assert world.now == pytest.approx(plain.duration(1) + 0.2)


@pytest.mark.parametrize("name", ["a", "stall"])
def test_slow_noise_does_not_show_how_long_the_last_call_took(world, plain, monkeypatch, name):
    monkeypatch.setattr(Noise, "release", lambda self, totals, unit: world.sleep(0.45) or totals)
    sums(named(name), plain, keys=["a"], low=0, high=1, max_persons=1)
    assert world.now == pytest.approx(plain.duration(1) + 0.4)


@pytest.mark.parametrize(("turns_late", "answered"), [(0.5, [2, 3]), (1.5, [3])])
def test_a_turn_that_cannot_start_on_time_gets_a_process_but_no_rows(world, plain, turns_late, answered):
    world.lingering = (1 + turns_late) * plain._turn - plain._seconds
    world.function = lambda rows: rows[0]["value"]
    turns = [[{"name": name, "value": turn}] for turn, name in enumerate(["stall", "a", "b", "c"])]
    with timetable.on_timetable(plain, lambda: turns, width=1) as answers:
        assert [answer[0] for answer in answers if answer] == answered
    assert [rows[0]["value"] for rows in world.inputs] == [0, *answered]
    assert len(world.openings) == 4
    assert world.now == pytest.approx(plain.duration(4))


def test_an_interrupt_does_not_wait_for_the_timetable(world, plain):
    with pytest.raises(KeyboardInterrupt), timetable.on_timetable(plain, lambda: [None] * 1000, width=1):
        raise KeyboardInterrupt
    assert world.now < plain.duration(1)


def test_on_the_real_clock_a_quick_call_counts_and_does_not_shorten_the_release():
    estimator = untrusted.Program(len, seconds=4, reading_seconds=0.5, plain_processes=True)
    start = time.monotonic()
    assert mean(named("a"), estimator, blocks=1, low=0, high=5) == 1
    assert time.monotonic() - start >= estimator.duration(1)


def test_past_the_limit_a_random_subset_counts(world, plain):
    world.function = lambda rows: {"n": 1}
    assert sums(named(*"abcdefghij"), plain, keys=["n"], low=0, high=1, max_persons=4) == {"n": 4}


@pytest.mark.parametrize(("persons", "turns", "ways"), [(2, 3, 6), (4, 2, 12)])
def test_all_seatings_are_equally_likely(persons, turns, ways):
    with seeded():
        counts = collections.Counter(tuple(seat(list(range(persons)), turns)) for _ in range(6000))
    assert len(counts) == ways
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_users_stay_whole_and_fall_in_blocks_independently(world, plain):
    world.function = len
    rows = [(f"user {user}", value) for user in range(2000) for value in range(2)]
    assert mean(by_user(rows), plain, blocks=500, low=0, high=64) == 8
    assert all(set(collections.Counter(row["name"] for row in block).values()) <= {2} for block in world.inputs)
    sizes = [len(block) // 2 for block in world.inputs]
    assert np.var(sizes) == pytest.approx(4, rel=0.25)  # equal blocks would give 0


@pytest.mark.parametrize(("low", "high"), [(0, 2), (1, 3), (-1, 2), (-2, 2), (-3, -1)])
@pytest.mark.parametrize(("width", "keys"), [(1, 1), (1, 3), (2, 3), (3, 3), (2, 4)])
def test_replacement_bounds_are_the_true_maxima(low, high, width, keys):
    every = np.array([v for v in itertools.product({0, low, high}, repeat=keys) if np.count_nonzero(v) <= width])
    moves = every[:, None] - every[None]
    truth = (abs(moves).sum(axis=2).max(), (moves**2).sum(axis=2).max())
    assert replacement_bounds(Range(low, high, Fraction(1)), width, keys) == truth


@pytest.mark.parametrize(
    ("rows_each", "cost", "deviation"),
    [(1, {"epsilon": 2}, 12 / 2 * math.sqrt(2)), (3, {"epsilon": 2}, 36 / 2 * math.sqrt(2)), (3, {"rho": 2}, 18 / 2)],
)
def test_noise_of_map_reduce(world, plain, rows_each, cost, deviation):
    table = dp.table(columns([("a", 1)]), Row, user=Row.name).limit_rows(rows_each)
    arguments = {"keys": range(4000), "low": 0, "high": 3, "keys_per_person": 2, "max_persons": 3}
    found, _ = paid(untrusted.map_reduce, table, plain, **arguments, **cost)
    assert np.std(list(found.values())) == pytest.approx(deviation, rel=0.06)
    assert np.mean([low <= 0 <= high for low, high in (e.interval(0.8) for e in found.values())]) == pytest.approx(
        0.8, abs=0.025
    )


@pytest.mark.parametrize(("rows_each", "scale"), [(1, 10 / 5 / 2), (3, 3 * 10 / 5 / 2), (50, 10 / 2)])
def test_scale_of_sample_and_aggregate(world, plain, rows_each, scale):
    world.function = len
    table = dp.table(columns([("a", 1)]), Row, user=Row.name).limit_rows(rows_each)
    _, line = paid(untrusted.sample_and_aggregate, table, plain, blocks=5, low=-4, high=6, epsilon=2)
    assert line.scale == scale


@pytest.mark.parametrize(("cost", "deviation"), [({"epsilon": 1}, 100 / 2 * math.sqrt(2)), ({"rho": 0.5}, 10 / 2)])
def test_outputs_share_the_cost(world, plain, cost, deviation):
    world.function = lambda rows: [0] * 100
    high = list(range(1, 101))
    found, _ = paid(untrusted.sample_and_aggregate, named(), plain, blocks=2, low=[0] * 100, high=high, **cost)
    assert np.std(np.divide(found, high)) == pytest.approx(deviation, rel=0.3)


@pytest.mark.parametrize(
    "reply",
    [b"", b"x" * 31, struct.pack("<qdqd", 0, 1, 3, 1), struct.pack("<qdqd", -2, 1, 0, 1), b"\0" * 24 + b"\xff" * 8],
)
def test_bytes_that_are_no_answer(reply):
    assert timetable.decode(reply, 2, 3) is None


def test_a_repeated_place_counts_once():
    assert timetable.decode(struct.pack("<qdqd", 1, 5, 1, 5), 2, 3) == {1: 5}


MAPPING = {"keys": ["a", "b"], "low": 0, "high": 1, "max_persons": 2}
BLOCKS = {"blocks": 2, "low": 0, "high": 1}


@pytest.mark.parametrize(
    ("release", "arguments", "message"),
    [
        (sums, {**MAPPING, "keys": ["a", "a"]}, "different values"),
        (sums, {**MAPPING, "keys": "ab"}, "sequence of keys"),
        (sums, {**MAPPING, "max_persons": 0}, "max_persons must be from 1"),
        (sums, {**MAPPING, "keys_per_person": 0}, "keys_per_person must be from 1"),
        (sums, {**MAPPING, "default": {"a": 1, "b": 1}}, "at most keys_per_person"),
        (sums, {**MAPPING, "default": {"a": 2}}, "between low and high"),
        (mean, {**BLOCKS, "low": 1}, "low must be below high"),
        (mean, {**BLOCKS, "high": math.inf}, "high"),
        (mean, {**BLOCKS, "high": [1, 2]}, "one length"),
        (mean, {**BLOCKS, "blocks": 1.5}, "whole number"),
        (mean, {**BLOCKS, "default": -1}, "between low and high"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(world, plain, release, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        release(named("a"), plain, **arguments)
    assert world.openings == []


@pytest.mark.parametrize("wrong", [len, "analyst.py:f"])
def test_an_analysis_that_takes_a_program_refuses_anything_else_before_the_charge(wrong):
    @dp.analysis(epsilon=1)
    def study(table: dp.Table[Row], estimator: untrusted.Program):
        return untrusted.sample_and_aggregate(table, estimator, epsilon=1, **BLOCKS)

    budget = dp.Budget(epsilon=1)
    with pytest.raises(TypeError, match=r"untrusted.Program\(function\)"):
        budget.run(study, named("a"), wrong)
    assert budget.spent.epsilon == 0


def test_a_bare_function_is_refused():
    with pytest.raises(TypeError, match=r"untrusted.Program\(function\)"):
        mean(named("a"), len, **BLOCKS)
