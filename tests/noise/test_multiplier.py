"""The accountant for Gaussian noise on Poisson samples, against dp-accounting and against closed forms."""

import math

import mpmath
import numpy as np
import pytest
from dp_accounting.pld import privacy_loss_distribution

import typedp as dp
from typedp.noise.multiplier import SMOOTHING, _Losses, _one_step, is_enough


def their_epsilon(sigma, rate, steps, delta, *, optimistic):
    one = privacy_loss_distribution.from_gaussian_mechanism(
        sigma,
        sampling_prob=rate,
        pessimistic_estimate=not optimistic,
        use_connect_dots=not optimistic,
        value_discretization_interval=2e-5 if optimistic else 2e-4,
        log_mass_truncation_bound=-25,
    )
    return one.self_compose(steps).get_epsilon_for_delta(delta)


@pytest.mark.parametrize(
    ("rate", "steps", "epsilon", "delta"),
    [(0.01, 1000, 1, 1e-5), (0.2, 37, 0.5, 1e-8), (0.5, 1, 1, 0.01), (0.9, 7, 2, 1e-6)],
)
def test_it_lies_between_the_bounds_of_dp_accounting(rate, steps, epsilon, delta):
    sigma = dp.learn.noise_multiplier(rate=rate, steps=steps, epsilon=epsilon, delta=delta)
    assert 0.98 * epsilon < their_epsilon(sigma, rate, steps, delta, optimistic=True) <= epsilon
    assert their_epsilon(sigma * 0.997, rate, steps, delta, optimistic=False) > epsilon


def gaussian_delta(sigma, epsilon):
    return mpmath.ncdf(0.5 / sigma - epsilon * sigma) - mpmath.exp(epsilon) * mpmath.ncdf(
        -0.5 / sigma - epsilon * sigma
    )


@pytest.mark.parametrize(("steps", "epsilon", "delta"), [(1, 1, 1e-5), (100_001, 3, 1e-40), (5, 0.001, 1e-9)])
def test_without_sampling_it_is_the_analytic_gaussian(steps, epsilon, delta):
    sigma = dp.learn.noise_multiplier(rate=1, steps=steps, epsilon=epsilon, delta=delta) / math.sqrt(steps)
    with mpmath.workdps(60):
        assert gaussian_delta(mpmath.mpf(sigma), epsilon) <= delta < gaussian_delta(mpmath.mpf(sigma * 0.99), epsilon)


def delta_of_one_step(rate, sigma, sign, epsilon):
    q, growth = mpmath.mpf(rate), mpmath.exp(epsilon)
    if (odds := 1 + (growth**sign - 1) / q) <= 0:
        return max(1 - growth, 0)
    weight = q if sign > 0 else q * odds * growth
    return weight * gaussian_delta(mpmath.mpf(sigma), sign * mpmath.log(odds))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("rate", "sigma"), [(1e-9, 0.125), (1e-6, 3), (0.01, 1.4), (0.99, 0.2), (0.3, 1e5)])
def test_rounding_never_lowers_the_delta_of_one_step(rate, sigma, sign):
    losses = _one_step(rate, sigma, sign, 1e-55, 4096)
    assert losses.masses.min() >= 0
    with mpmath.workdps(80):
        for place in range(0, len(losses.masses), 97):
            epsilon = (losses.first + place) * losses.width
            exactly = delta_of_one_step(rate, sigma, sign, epsilon)
            assert exactly <= losses.delta(epsilon) * (1 + 1e-13) <= exactly * 1.01 + 1e-13


def test_a_point_within_rounding_of_the_largest_loss_keeps_what_lies_above_it():
    """Adding a person loses at most -ln(1 - rate), and with little noise much of the mass is that close to it."""
    with mpmath.workdps(80):
        for point in np.arange(0.125, 2.5, 0.125).tolist():
            rate = -math.expm1(-point)
            assert delta_of_one_step(rate, 0.125, -1, point) <= _one_step(rate, 0.125, -1, 1e-55, 512).delta(point)


@pytest.mark.parametrize("first", [-3, 4])
@pytest.mark.parametrize("count", [1, 2, 7, 8])
def test_a_coarser_grid_keeps_the_mass_of_both_distributions(first, count):
    def masses(losses):
        points = (losses.first + np.arange(len(losses.masses))) * losses.width
        return losses.masses.sum(), losses.masses @ np.exp(-points)

    fine = _Losses(np.random.default_rng(0).random(count), first, 0.25, 0)
    assert masses(fine.coarser()) == pytest.approx(masses(fine), rel=1e-14)


def test_a_coarse_grid_never_accepts_too_little():
    assert is_enough(1.42, 0.01, 1000, 1, 1e-5)
    assert not any(is_enough(1.41, 0.01, 1000, 1, 1e-5, points) for points in (8, 64, 512, 4096))


def test_smoothing_makes_the_normaliser_constant():
    assert 2 * math.pi**2 * SMOOTHING * math.log2(math.e) > 1802


@pytest.mark.parametrize(
    ("name", "value"),
    [("rate", 0), ("rate", 1.5), ("steps", 0), ("steps", 10**9), ("steps", 2.5), ("epsilon", math.nan), ("delta", 0)],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        dp.learn.noise_multiplier(**{"rate": 0.1, "steps": 10, "epsilon": 1, "delta": 1e-5, name: value})
