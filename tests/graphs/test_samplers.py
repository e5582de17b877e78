"""The ladder and the choice of a bound draw from their stated distributions. Each test rejects an epsilon 20% off."""

import math
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import typedp as dp
from typedp.primitives.graphs import bound_choice
from typedp.primitives.graphs.bound_choice import CANDIDATES, PRICE_OF_DOUBLING, Truncated, draw_bound
from typedp.primitives.graphs.ladder import ladder, least_reaching
from typedp.testing.running import drawing_from, seeded


def fit(draws, weights):
    """The p-value of a chi-squared test, with neighbouring outcomes pooled until each pool expects 100 draws."""
    seen, total = Counter(draws), sum(weights.values())
    assert seen.keys() <= weights.keys()
    pools = [np.zeros(2)]
    for outcome, weight in weights.items():
        if pools[-1][1] >= 100:
            pools.append(np.zeros(2))
        pools[-1] += seen[outcome], len(draws) * weight / total
    if pools[-1][1] < 10:
        pools[-2:] = [pools[-2] + pools[-1]]
    return chisquare(*np.transpose(pools)).pvalue


@pytest.mark.parametrize(("local", "ceiling"), [(0, 1500), (4, 1500), (2, 40)])
def test_ladder_distribution(local, ceiling):
    def reach(rungs):
        return local * rungs + math.comb(rungs, 2)

    def weights(epsilon):
        outcomes = range(-ceiling, ceiling + 1)
        return {y: math.exp(-epsilon * least_reaching(reach, abs(y - 7)) / 2) for y in outcomes}

    draws = [ladder(7, reach, ceiling=ceiling, epsilon=Fraction(1)) for _ in range(4000)]
    assert fit(draws, weights(1)) > 0.001
    assert max(fit(draws, weights(0.8)), fit(draws, weights(1.2))) < 1e-4


def test_least_reaching():
    assert [least_reaching(lambda t: t * t, goal) for goal in (0, 1, 2, 4, 5, 10**60)] == [0, 1, 2, 2, 3, 10**30]


def choice_weights(statistic, epsilon):
    values = [statistic.value(bound) for bound in CANDIDATES]
    penalties = {}
    for index, bound in enumerate(CANDIDATES):
        gains = [(values[other] - values[index]) / CANDIDATES[other] for other in range(index + 1, len(CANDIDATES))]
        penalties[2 * bound] = PRICE_OF_DOUBLING * index + epsilon * max([0, *gains]) / (1.5 * statistic.spread)
    weights = {bound: math.exp(min(penalties.values()) - penalty) for bound, penalty in penalties.items()}
    return {bound: weight / sum(weights.values()) for bound, weight in weights.items()}


def test_choice_distribution_is_exact_despite_lazy_values(monkeypatch):
    monkeypatch.setattr(bound_choice, "CANDIDATES", CANDIDATES[:10])
    degrees = [2] * 20 + [5] * 8 + [11] * 4 + [40] * 3

    def value(bound):
        return sum(min(degree, bound) for degree in degrees)

    statistic = Truncated(value, lambda bound: value(bound) + 9, 1)
    draws = [draw_bound(statistic, Fraction(1)) for _ in range(1500)]
    assert fit(draws, choice_weights(statistic, 1)) > 0.001
    assert max(fit(draws, choice_weights(statistic, 0.8)), fit(draws, choice_weights(statistic, 1.2))) < 1e-3


@pytest.mark.parametrize(
    "truncated", [bound_choice.truncated_edges, bound_choice.truncated_nodes, bound_choice.truncated_triangles]
)
def test_choice_probabilities_of_neighbours_are_within_epsilon(truncated):
    def probabilities(graph):
        return np.array(list(choice_weights(truncated(dp.graph(graph, dp.Node)._raw), 1).values()))

    losses = []
    for larger in (nx.star_graph(70), nx.wheel_graph(40), nx.complete_graph(9), nx.karate_club_graph()):
        for gone in (0, 1):
            smaller = larger.subgraph(set(larger) - {gone})
            ratios = np.log(probabilities(larger) / probabilities(smaller))
            losses.append(ratios.max() - ratios.min())
    assert 0.25 < max(losses) <= 1 + 1e-12  # the bound is reached, and these weights are floats


def test_small_bounds_are_not_computed_when_they_stand_no_chance():
    asked = []

    def value(bound):
        asked.append(bound)
        return 10_000 * min(bound, 1000)

    assert draw_bound(Truncated(value, lambda bound: 10_000 * min(bound, 1000), 1), Fraction(1)) >= 2048
    assert min(asked) >= 256


@pytest.mark.parametrize("truncated", [bound_choice.truncated_edges, bound_choice.truncated_triangles])
def test_without_noise_the_likeliest_bound_is_chosen(truncated):
    statistic = truncated(dp.graph(nx.powerlaw_cluster_graph(300, 4, 0.5, seed=0), dp.Node)._raw)
    weights = choice_weights(statistic, 1 / 3)
    for seed in range(20):
        with drawing_from(seeded(seed)._replace(noiseless=True)):
            assert draw_bound(statistic, Fraction(1, 3)) == max(weights, key=weights.get)
