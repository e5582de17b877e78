"""The audit catches the classic broken algorithms, and passes their nearest correct ones."""

from typing import Literal

import pytest

import typedp as dp
from typedp import noise, testing
from typedp.testing import sensitive


@dp.mechanism
def half_the_noise(value: dp.Sensitive[int], *, epsilon: float) -> dp.Costs[int, Literal["epsilon"]]:
    return dp.raw(value) + noise.discrete_laplace(0.5 / epsilon)


@dp.mechanism
def half_the_sigma(value: dp.Sensitive[int], *, rho: float) -> dp.Costs[int, Literal["rho = rho"]]:
    return dp.raw(value) + noise.discrete_gaussian(variance=1 / (8 * rho))


@dp.mechanism
def inverted_histogram(counts: dp.Sensitive[list], *, epsilon: float) -> dp.Costs[list, Literal["epsilon"]]:
    return [count + noise.discrete_laplace(epsilon) for count in dp.raw(counts)]


@dp.mechanism
def noisy_max_value(scores: dp.Sensitive[list, str, dp.LInf], *, epsilon: float) -> dp.Costs[int, Literal["epsilon"]]:
    return max(score + noise.discrete_laplace(2 / epsilon) for score in dp.raw(scores))


@dp.mechanism
def no_query_noise(queries: list[dp.Sensitive[int]], *, epsilon: float) -> dp.Costs[list, Literal["epsilon"]]:
    bar = noise.discrete_laplace(2 / epsilon)
    return [dp.raw(query) >= bar for query in queries]


@dp.mechanism
def no_cap(queries: list[dp.Sensitive[int]], *, epsilon: float) -> dp.Costs[list, Literal["epsilon"]]:
    bar = noise.discrete_laplace(2 / epsilon)
    return list([dp.raw(query) for query in queries] + noise.discrete_laplace(4 / epsilon, len(queries)) >= bar)


def first_above(queries, *, epsilon):
    return dp.above_threshold(queries, 0, epsilon=epsilon)


def several_above(queries, *, epsilon):
    return dp.sparse_vector(queries, 0, max_answers=2, epsilon=epsilon)


def best_two(scores, *, epsilon):
    return dp.top_k(scores, 2, epsilon=epsilon)


def median_within_one(counts, *, epsilon, delta):
    return dp.ptr_median(counts, bound=1, epsilon=epsilon, delta=delta)


COUNT = sensitive(0), sensitive(1)
HISTOGRAM = sensitive([1, 1, 1]), sensitive([2, 1, 1])
ALL_UP = sensitive([0] * 5, norm=dp.LInf), sensitive([1] * 5, norm=dp.LInf)
ONE_UP = sensitive([0] * 5, norm=dp.LInf), sensitive([1, -1, -1, -1, -1], norm=dp.LInf)
QUERIES = [sensitive(0)] * 12, [sensitive(-1), sensitive(1)] * 6
CLIFF = sensitive({0: 3, 10: 3}), sensitive({0: 3, 10: 4})
UNEVEN = {"a": sensitive(0), "b": sensitive(9, bound=4)}, {"a": sensitive(1), "b": sensitive(5, bound=4)}


def audit(mechanism, inputs, runs=1000, **cost):
    return testing.audit(dp.analysis(**cost)(lambda data: mechanism(data, **cost)), *inputs, runs=runs)


@pytest.mark.parametrize(
    ("mechanism", "inputs", "cost", "runs"),
    [
        (half_the_noise, COUNT, {"epsilon": 1}, 1000),
        (half_the_sigma, COUNT, {"rho": 0.5}, 1000),
        (inverted_histogram, HISTOGRAM, {"epsilon": 0.5}, 500),
        (noisy_max_value, ALL_UP, {"epsilon": 2}, 3000),
        (no_query_noise, QUERIES, {"epsilon": 1}, 500),
        (no_cap, (QUERIES[0] * 5, QUERIES[1] * 5), {"epsilon": 2}, 1000),
    ],
)
def test_broken_algorithms_are_caught(mechanism, inputs, cost, runs):
    found = audit(mechanism, inputs, runs, **cost)
    assert not found and found.at_least > found.declared, found


@pytest.mark.parametrize(
    ("mechanism", "inputs", "cost"),
    [
        (dp.laplace, COUNT, {"epsilon": 1}),
        (dp.laplace, HISTOGRAM, {"epsilon": 1}),
        (dp.gaussian, COUNT, {"rho": 0.5}),
        (dp.gaussian, COUNT, {"epsilon": 3, "delta": 0.01}),
        (dp.exponential, ONE_UP, {"epsilon": 2}),
        (dp.exponential, ONE_UP, {"rho": 0.5}),
        (best_two, ONE_UP, {"epsilon": 2}),
        (dp.generalized_exponential, UNEVEN, {"epsilon": 2}),
        (first_above, QUERIES, {"epsilon": 3}),
        (several_above, QUERIES, {"epsilon": 4}),
        (dp.smooth_median, CLIFF, {"epsilon": 2}),
        (median_within_one, CLIFF, {"epsilon": 1, "delta": 0.3}),
    ],
)
def test_our_mechanisms_pass_and_the_audit_sees_some_loss(mechanism, inputs, cost):
    found = audit(mechanism, inputs, **cost)
    assert found, found
    assert found.at_least > 0 or "delta" in cost, found


def test_the_bound_comes_close_for_a_tight_mechanism():
    found = audit(dp.laplace, COUNT, 3000, epsilon=1)
    assert 0.75 < found.at_least <= 1
    assert found.event in {"output >= 1", "output <= 0"}


def test_a_constant_output_shows_no_loss():
    assert testing.audit(dp.analysis(epsilon=0)(lambda value: {"a": None}), *COUNT, runs=100).at_least == 0


@pytest.mark.parametrize("inputs", [(sensitive(0), sensitive(2)), (sensitive([0]), sensitive([0, 0]))])
def test_inputs_that_are_no_neighbours_are_refused(inputs):
    with pytest.raises(ValueError, match="not neighbours"):
        audit(dp.laplace, inputs, epsilon=1)
