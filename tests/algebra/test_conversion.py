import math
from fractions import Fraction

import mpmath
import pytest

import typedp as dp
from typedp.algebra.conversion import advanced_rho, amplified_epsilon_bounds

RHOS = [1e-6, 0.001, 0.05, 0.5, 2.56, 40]
DELTAS = [1e-3, 1e-6, 1e-10]


def test_the_2020_census_figure():
    assert round(dp.to_epsilon(Fraction(542, 339) ** 2, 1e-10), 2) == 17.14


@pytest.fixture(scope="module")
def google():
    return pytest.importorskip("dp_accounting")


@pytest.mark.parametrize("rho", [0.005, 0.05, 0.5, 2.56])
@pytest.mark.parametrize("delta", [1e-3, 1e-8])
def test_never_below_googles_optimistic_bound_nor_above_its_renyi_bound(google, rho, delta):
    sigma = (2 * rho) ** -0.5
    losses = google.pld.privacy_loss_distribution.from_gaussian_mechanism(
        sigma, pessimistic_estimate=False, value_discretization_interval=1e-3, use_connect_dots=False
    )
    renyi = google.rdp.RdpAccountant().compose(google.GaussianDpEvent(sigma))
    assert losses.get_epsilon_for_delta(delta) <= dp.to_epsilon(rho, delta) <= renyi.get_epsilon(delta) * (1 + 1e-9)


@pytest.mark.parametrize(("steps", "epsilon"), [(10, 0.1), (1000, 0.01), (1000, 0.5)])
def test_advanced_composition_never_claims_less_than_googles_optimistic_bound(google, steps, epsilon):
    one = google.pld.privacy_loss_distribution.from_discrete_laplace_mechanism(
        epsilon, pessimistic_estimate=False, value_discretization_interval=epsilon / 8, use_connect_dots=False
    )
    assert one.self_compose(steps).get_epsilon_for_delta(1e-6) <= dp.to_epsilon(steps * epsilon**2 / 2, 1e-6)


@pytest.mark.parametrize("rho", RHOS)
@pytest.mark.parametrize("delta", DELTAS)
def test_rounding_is_to_the_safe_side_of_the_best_order(rho, delta):
    """The bound's slope in the order a is rho + (ln a - ln(1/delta)) / (a - 1)**2; at 60 digits, its zero is exact."""
    with mpmath.workdps(60):
        r, surprise = mpmath.mpf(str(rho)), -mpmath.log(mpmath.mpf(str(delta)))
        a = mpmath.findroot(
            lambda a: r * (a - 1) ** 2 + mpmath.log(a) - surprise, (1, 1e7), solver="bisect", maxsteps=400
        )
        best = max(a * r + (surprise - mpmath.log(a)) / (a - 1) + mpmath.log(1 - 1 / a), 0)
        assert best <= mpmath.mpf(str(dp.to_epsilon(rho, delta))) <= best + 1e-11 * (1 + best)
        below = math.nextafter(float(best), 0)
    if below:
        assert rho * (1 - 1e-9) < dp.to_rho(below, delta) <= rho


def test_edges():
    assert dp.to_epsilon(0.001, 0.9) == 0
    assert dp.to_epsilon(0, 1e-6) == 0
    assert 0 < dp.to_rho(1e-9, 1e-12) < 1e-18
    assert dp.to_rho(1e9, 1e-300) == pytest.approx(1e9, rel=0.01)


@pytest.mark.parametrize("convert", [dp.to_epsilon, dp.to_rho])
@pytest.mark.parametrize(("amount", "delta"), [(1, 0), (1, 1), (1, -0.1), (-1, 0.1), (math.nan, 0.1), (math.inf, 0.1)])
def test_bad_arguments_are_refused(convert, amount, delta):
    with pytest.raises(ValueError, match=r"delta|negative|finite"):
        convert(amount, delta)


def test_the_steps_delta_is_taken_out_before_converting():
    rho = advanced_rho(Fraction(1), Fraction(3, 10**6), Fraction(2, 10**6))
    assert float(rho) == dp.to_rho(1, 1e-6) < dp.to_rho(1, 3e-6)


@pytest.mark.parametrize(("rate", "epsilon"), [(0.01, 1), (0.5, 1e-9), (1e-9, 30), (1, 2)])
def test_amplification_is_enclosed(rate, epsilon):
    low, high = amplified_epsilon_bounds(Fraction(rate), Fraction(epsilon))
    assert low <= high <= low * (1 + Fraction(1, 10**30))
    assert float(high) == pytest.approx(math.log1p(rate * math.expm1(epsilon)), rel=1e-12)
