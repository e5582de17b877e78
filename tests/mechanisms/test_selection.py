"""The exponential mechanisms and the sparse vector."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import typedp as dp
from tests.mechanisms.running import cost, once, repeat, run
from tests.noise.fit import assert_fits, choice_cdf, laplace_cdf, seeded
from typedp import testing
from typedp.primitives.mechanisms.generalized_exponential import _CELLS, _regrets
from typedp.testing import sensitive

# Many poor candidates make the share of the best one sensitive to the scale.
SCORES = np.array([12] + [0] * 19)


def scores(values, *, bound=1, monotone=False):
    made = sensitive(values, bound=bound, norm=dp.LInf)
    made._direction = int(monotone)
    return made


@pytest.mark.parametrize(
    ("value", "parameters"),
    [
        (scores(SCORES, bound=2), lambda f: {"epsilon": f}),
        (scores(SCORES / 8, bound=0.25), lambda f: {"rho": f * f / 8}),
        (scores(SCORES, bound=4, monotone=True), lambda f: {"epsilon": f}),
    ],
)
def test_exponential_weights(value, parameters):
    assert_fits(lambda f: repeat(800, dp.exponential, value, **parameters(f)), choice_cdf(np.exp(SCORES / 4)), [0, 9])


def test_exponential_is_not_permute_and_flip():
    """That would choose the worse of these two with probability exp(-1/2) / 2 = 0.303, and cost more in zCDP."""
    with seeded():
        share = np.mean(repeat(2000, dp.exponential, scores([1, 0]), epsilon=1))
    assert share == pytest.approx(1 / (1 + math.exp(0.5)), abs=0.03)


def test_top_k_splits_its_epsilon():
    def draw(factor):
        return [pair[0] for pair in repeat(800, dp.top_k, scores(SCORES), 2, epsilon=factor)]

    assert_fits(draw, choice_cdf(np.exp(SCORES / 4)), [0, 9])


def test_top_k_gives_different_keys_best_first():
    value = scores({"a": 100, "b": 300, "c": 0, "d": 200})
    assert once(dp.top_k, value, 3, epsilon=5) == once(dp.top_k, value, 3, rho=5) == ["b", "d", "a"]
    assert sorted(once(dp.top_k, value, 4, epsilon=1e-9)) == ["a", "b", "c", "d"]


def test_costs_in_rho():
    value = scores([1, 2, 3])
    assert cost(dp.exponential, value, epsilon=2).rho == Fraction(1, 2)
    assert cost(dp.top_k, value, 2, epsilon=2).rho == Fraction(1, 4)
    assert cost(dp.generalized_exponential, {"a": sensitive(1)}, epsilon=2).rho == Fraction(1, 2)
    with pytest.raises(dp.BudgetExceeded, match="needs rho 2"):
        cost(dp.above_threshold, [sensitive(1)], 0, epsilon=2, declared={"rho": 0.5})


def test_selection_at_extremes():
    assert once(dp.exponential, scores({"a": -(10**400), "b": 10**400}), epsilon=1) == "b"
    assert once(dp.exponential, scores([0, 1]), epsilon=1e9) == 1
    assert once(dp.exponential, scores([0, 1], bound=0), epsilon=1e-9) == 1
    assert testing.run_seeded(0, dp.select, scores({"a": 0, "b": 100}), rho=1) == "b"


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda: once(dp.exponential, scores({}), epsilon=1)),
        (TypeError, lambda: once(dp.exponential, scores(3), epsilon=1)),
        (ValueError, lambda: once(dp.top_k, scores([1, 2]), 3, epsilon=1)),
        (ValueError, lambda: once(dp.top_k, scores([1, 2]), 0, epsilon=1)),
        (ValueError, lambda: once(dp.generalized_exponential, {}, epsilon=1)),
        (TypeError, lambda: once(dp.generalized_exponential, {"a": sensitive([1])}, epsilon=1)),
        (TypeError, lambda: once(dp.above_threshold, [sensitive([1])], 0, epsilon=1)),
        (ValueError, lambda: once(dp.above_threshold, [sensitive(1)], math.nan, epsilon=1)),
        (ValueError, lambda: once(dp.sparse_vector, [sensitive(1)], 0, max_answers=0, epsilon=1)),
        (dp.PrivacyError, lambda: run(lambda v: dp.above_threshold([v], v, epsilon=1), sensitive(1))),
    ],
)
def test_bad_arguments(error, call):
    with pytest.raises(error):
        call()


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(-30, 30), st.integers(1, 6)), min_size=1, max_size=4))
def test_regrets_move_by_at_most_one(candidates):
    values, bounds = ([Fraction(number, 3) for number in column] for column in zip(*candidates, strict=True))
    before = np.array(_regrets(values, bounds))
    for signs in itertools.product([-1, 1], repeat=len(values)):
        moved = [value + sign * bound for value, sign, bound in zip(values, signs, bounds, strict=True)]
        assert abs(np.array(_regrets(moved, bounds)) - before).max() <= _CELLS


def test_generalized_exponential_weights():
    values, bounds = np.array([0, 0, 0, 60]), np.array([1, 1, 1, 6])
    taxed = values - (1 + 2 * math.log(8)) * bounds
    regrets = ((taxed - taxed[:, None]) / (bounds + bounds[:, None])).max(axis=1)
    candidates = {i: sensitive(int(values[i]), bound=int(bounds[i])) for i in range(4)}

    def draw(factor):
        return repeat(600, dp.generalized_exponential, candidates, epsilon=factor, penalty=1)

    assert_fits(draw, choice_cdf(np.exp(-regrets / 2)), [2])


def test_a_huge_bound_elsewhere_does_not_blur_the_choice():
    candidates = {"good": sensitive(100), "bad": sensitive(0), "exact": sensitive(0, bound=0)}
    candidates["wild"] = sensitive(1000.5, bound=10**6)
    with seeded():
        chosen = repeat(100, dp.generalized_exponential, candidates, epsilon=1)
    assert chosen.count("good") > 80 and set(chosen) <= {"good", "wild"}


def moving(value, direction, bound=1):
    made = sensitive(value, bound=bound)
    made._direction = direction
    return made


@pytest.mark.parametrize("most", [1, 3])
@pytest.mark.parametrize(
    ("directions", "shifts"), [((0, 0, 0), 2), ((1, 1, 0), 2), ((1, -1, 1), 2), ((1, 1, 1), 1), ((-1, -1, -1), 1)]
)
def test_sparse_vector_scales(monkeypatch, most, directions, shifts):
    scales = []
    monkeypatch.setattr(
        "typedp.primitives.mechanisms.above_threshold.discrete_laplace",
        lambda scale, size=None: scales.append(scale) or 0,
    )
    queries = [moving(0, direction, bound) for direction, bound in zip(directions, (1, 5, 2), strict=True)]
    once(dp.sparse_vector, queries, 0, max_answers=most, epsilon=0.5)
    on_threshold, on_queries = scales
    assert 5 / on_threshold + shifts * most * 5 / on_queries == Fraction(1, 2)


def test_the_scales_for_counts_are_private_only_for_queries_that_move_together():
    bars = np.arange(-200, 200)
    cdf = laplace_cdf(2)  # of both noises, at epsilon 1

    def chance_that_the_last_passes(values):
        failing = np.prod([cdf(bars - 1 - value) for value in values[:-1]], axis=0)
        return ((cdf(bars) - cdf(bars - 1)) * failing * (1 - cdf(bars - 1 - values[-1]))).sum()

    def loss(moves):
        values = np.array([5] * 6 + [-5])
        return abs(math.log(chance_that_the_last_passes(values + moves) / chance_that_the_last_passes(values)))

    assert 0.9 < max(map(loss, itertools.product([0, 1], repeat=7))) <= 1
    assert loss([1] * 6 + [-1]) > 1.3


@pytest.mark.parametrize(
    ("compute", "direction"),
    [
        (lambda up, other: 3 + 2 * up / 5, 1),
        (lambda up, other: up + up, 1),
        (lambda up, other: 3 - up, -1),
        (lambda up, other: up * -2.5, -1),
        (lambda up, other: -up / -2, 1),
        (lambda up, other: dp.stack([up, up], norm=dp.L1).total(), 1),
        (lambda up, other: dp.stack({"a": -up, "b": -up})["a"], -1),
        (lambda up, other: up - up, 0),
        (lambda up, other: up + other, 0),
        (lambda up, other: abs(up - 5), 0),
        (lambda up, other: dp.stack([up, -up]), 0),
        (lambda up, other: dp.stack([up, up]) * np.array([1, -1]), 0),
    ],
)
def test_which_way_a_value_moves(compute, direction):
    assert run(lambda up, other: compute(up, other)._direction, moving(1, 1), moving(1, 0))[0] == direction


def test_above_threshold_passes_as_often_as_its_two_noises_say():
    share = 1 / (1 + 2 ** (2 / 3))
    bars = np.arange(-200, 200)
    chances = laplace_cdf(1 / share)(bars) - laplace_cdf(1 / share)(bars - 1)
    passing = (chances * (1 - laplace_cdf(2 / (1 - share))(bars + 5))).sum()
    with seeded():
        found = repeat(3000, dp.above_threshold, [sensitive(0)], 5.5, epsilon=1)
    assert found.count(0) / 3000 == pytest.approx(passing, abs=0.017)


def test_sparse_vector_answers():
    queries = [sensitive(value) for value in (0, 100.5, 0, 100, 100)]
    assert once(dp.above_threshold, queries, 50, epsilon=5) == 1
    assert once(dp.above_threshold, queries, 10**30, epsilon=5) is None
    assert once(dp.above_threshold, [], 0, epsilon=1) is None
    assert once(dp.above_threshold, [sensitive(2), sensitive(3)], 3, epsilon=1e9) == 1
    assert once(dp.sparse_vector, queries, 50, max_answers=2, epsilon=5) == [1, 3]
    assert once(dp.sparse_vector, queries, 50, max_answers=10**9, epsilon=10) == [1, 3, 4]
