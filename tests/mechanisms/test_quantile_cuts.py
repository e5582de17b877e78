"""Quantiles in disjoint stretches, and the sampler that finds them among 2**28 places in each cell."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.mechanisms.running import cost, once, repeat
from tests.noise.fit import assert_fits, choice_cdf
from typedp.noise.choice import near_zero
from typedp.testing import sensitive


def density(counts, stretch, scale, points=400):
    """What the docstring promises, at the middles of equal steps."""
    start, stop, q = stretch
    places = start + (np.arange(points) + 0.5) * (stop - start) / points

    def before(place):
        return np.interp(place, np.arange(len(counts) + 1), np.cumsum([0, *counts]))

    balance = (1 - q) * (before(places) - before(start)) - q * (before(stop) - before(places))
    weights = np.exp(-abs(balance) / (scale * max(q, 1 - q)))
    return weights / weights.sum()


def test_near_zero_follows_its_weights():
    places = range(-20, 40)

    def rising(place):
        return max(place - 3, -9) // 2

    def draw(factor):
        return [near_zero(rising, places, 3 * Fraction(factor)) + 20 for _ in range(5000)]

    weights = [np.exp(-abs(rising(place)) / 3) for place in places]
    assert_fits(draw, choice_cdf(weights), [7, 15, 19, 22, 23, 26, 30, 38])


@pytest.mark.parametrize("amount", [lambda f: {"epsilon": 2 / f}, lambda f: {"rho": 0.5 / f**2}])
def test_a_cut_follows_its_density(amount):
    counts, stretches = [9, 30, 0, 14, 40], [(0.5, 4.5, 0.25)]

    def draw(factor):
        cuts = repeat(1500, dp.quantile_cuts, sensitive(counts, bound=3), stretches, **amount(factor))
        return [int((cut - 0.5) * 100) for (cut,) in cuts]

    assert_fits(draw, choice_cdf(density(counts, stretches[0], scale=3)), [76, 86, 94, 104])


def test_a_row_that_two_stretches_share_costs_no_more():
    stretches = [(0, 1.25, 0.9), (1.25, 3, 0.5)]
    losses = []
    for counts in itertools.product([0, 3, 60], repeat=3):
        for row in np.eye(3, dtype=int):
            ratios = [np.log(density(counts + row, one, 2) / density(counts, one, 2)) for one in stretches]
            losses.append(sum(np.ptp(ratio) for ratio in ratios))
    assert 0.9 < max(losses) <= 1 + 1e-9


def test_cuts_at_extremes():
    assert once(dp.quantile_cuts, sensitive([0, 4, 0]), [(0, 3, 0.25)], epsilon=1e30) == [1.25]
    assert once(dp.quantile_cuts, sensitive([2**62] * 4), [(0, 2, 0.5), (2, 2, 1), (2, 4, 0.75)], rho=1) == [1, 2, 3.5]
    assert once(dp.quantile_cuts, sensitive([-5, 4], bound=0), [(0, 2, 0.5)], epsilon=1) == [1.5]
    assert once(dp.quantile_cuts, sensitive([1]), [], epsilon=1) == []
    assert cost(dp.quantile_cuts, sensitive([1]), [(0, 1, 0)], epsilon=2).rho == Fraction(1, 2)


@pytest.mark.parametrize(
    ("counts", "stretches", "message"),
    [
        ([1, 1], [(0, 1.5, 0.5), (1, 2, 0.5)], "must not overlap"),
        ([1, 1], [(1, 0, 0.5)], "in order"),
        ([1, 1], [(0, 3, 0.5)], "from 0 to 2"),
        ([1, 1], [(0, 2, 50)], "q must be from 0 to 1"),
        ([1, 1], [(0, 2)], "start, stop, q"),
        ([1, 1], iter([(0, 2, 0.5)]), "start, stop, q"),
        ([1.5, 1], [], "whole numbers"),
        (1, [], "a vector"),
    ],
)
def test_bad_arguments(counts, stretches, message):
    with pytest.raises((TypeError, ValueError), match=message):
        once(dp.quantile_cuts, sensitive(counts), stretches, epsilon=1)
