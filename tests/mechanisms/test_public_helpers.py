"""Randomized response, planning and Estimate, which need no private data."""

import copy
import json
import math
import pickle

import numpy as np
import pytest

import typedp as dp
from tests.noise.fit import assert_fits, choice_cdf, seeded


@pytest.mark.parametrize("options", [[0, 1], [0, 1, 2, 3]])
def test_randomized_response_weights(options):
    def draw(factor):
        return [dp.randomized_response(1, options, epsilon=2 * factor) for _ in range(3000)]

    assert_fits(draw, choice_cdf([math.exp(2 * (option == 1)) for option in options]), options[:-1])


def test_the_response_is_the_option_and_not_the_answer():
    assert dp.randomized_response(1, epsilon=1e9) is True
    assert type(dp.randomized_response(np.str_("a"), "ab", epsilon=1e9)) is str


def test_shares_are_unbiased_and_their_intervals_cover():
    answers = ["a"] * 35 + ["b"] * 15
    with seeded():
        surveys = [
            dp.estimate_shares([dp.randomized_response(a, "abc", epsilon=1) for a in answers], "abc", epsilon=1)
            for _ in range(250)
        ]
    for option, truth in {"a": 0.7, "b": 0.3, "c": 0}.items():
        assert np.mean([shares[option] for shares in surveys]) == pytest.approx(truth, abs=0.035)
        intervals = [shares[option].interval(0.8) for shares in surveys]
        assert np.mean([low <= truth <= high for low, high in intervals]) == pytest.approx(0.8, abs=0.09)
    assert sum(surveys[0].values()) == pytest.approx(1)
    assert dp.estimate_shares([True, True, False, True], epsilon=1e9) == {False: 0.25, True: 0.75}


@pytest.mark.parametrize(
    "call",
    [
        lambda: dp.randomized_response(True, epsilon=0),
        lambda: dp.randomized_response("secret", "ab", epsilon=1),
        lambda: dp.randomized_response("a", "aab", epsilon=1),
        lambda: dp.estimate_shares([], epsilon=1),
        lambda: dp.plan_margin(1),
        lambda: dp.plan_margin(-1, epsilon=1),
        lambda: dp.plan_cost(1.0, margin=0),
        lambda: dp.plan_cost(1, margin=5, confidence=95),
        lambda: dp.Estimate(1).interval(0),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ValueError) as error:
        call()
    assert "secret" not in str(error.value)


def test_planned_margins_match_the_textbook():
    assert dp.plan_margin(1, epsilon=1) == 3
    assert dp.plan_margin(2.0, epsilon=0.5) == pytest.approx(4 * math.log(20))
    assert dp.plan_margin(2.0, rho=0.5) == pytest.approx(2 * 1.959964)
    assert dp.plan_margin(0, epsilon=1e-9) == dp.plan_margin(1, epsilon=1e9) == 0


@pytest.mark.parametrize(("bound", "margin"), [(1, 0), (1, 10), (100, 2.5), (1, 10**9), (0.3, 1e-6), (1e5, 12345)])
@pytest.mark.parametrize("confidence", [0.01, 0.95, 0.999999])
def test_the_planned_cost_is_the_least_that_is_enough(bound, margin, confidence):
    for name, amount in dp.plan_cost(bound, margin=margin, confidence=confidence)._asdict().items():
        assert dp.plan_margin(bound, **{name: amount}, confidence=confidence) <= margin
        assert dp.plan_margin(bound, **{name: amount * 0.998}, confidence=confidence) > margin


def test_an_estimate_is_a_float():
    estimate = dp.Estimate(2.5, bound=8, interval=lambda confidence: (2.5 - confidence, 2.5 + confidence))
    assert (estimate + 1, str(estimate), f"{estimate:.2f}", json.dumps(estimate)) == (3.5, "2.5", "2.50", "2.5")
    assert repr(estimate) == "Estimate(2.5, 95% interval 1.55 to 3.45, bound 8)"
    assert repr(dp.Estimate(1612010)) == "Estimate(1612010)"
    assert copy.deepcopy(estimate).interval(0.123) == estimate.interval(0.123)


def test_a_pickled_estimate_keeps_its_intervals_or_wider_ones():
    estimate = dp.Estimate(0, bound=8, interval=lambda confidence: (-confidence, confidence))
    loaded = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(estimate))))
    assert (loaded, loaded.bound, loaded.interval(), loaded.interval(0.945)) == (0, 8, (-0.95, 0.95), (-0.95, 0.95))
