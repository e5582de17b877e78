"""Laplace and Gaussian releases, and their margins."""

import math
import sys
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.mechanisms.running import cost, once, repeat, run
from tests.noise.fit import assert_fits, edges_for, gaussian_cdf, laplace_cdf, seeded
from typedp import testing
from typedp.core.private import twin
from typedp.testing import sensitive

ZEROS = np.zeros(20_000, dtype=np.int64)


def one(mechanism, value, **kwargs):
    return repeat(1, mechanism, value, **kwargs)[0]


@pytest.mark.parametrize("parameters", [lambda f: {"epsilon": 0.5 / f}, lambda f: {"scale": 6 * f}])
@pytest.mark.parametrize("factor", [1, 0.25])
def test_laplace_has_the_scale_of_its_bound(parameters, factor):
    def release(value, **kwargs):
        if "scale" in kwargs:
            kwargs["scale"] *= factor
        return dp.laplace(value * factor, **kwargs) / factor

    value = sensitive(ZEROS + 7, bound=3)
    assert_fits(lambda f: one(release, value, **parameters(f)) - 7, laplace_cdf(6), edges_for(6))


@pytest.mark.parametrize(
    ("parameters", "sigma"),
    [
        (lambda f: {"rho": 0.125 / f**2}, 6),
        (lambda f: {"sigma": 6 * f}, 6),
        (lambda f: {"epsilon": 1 / f, "delta": 1e-6}, 3 / math.sqrt(2 * dp.to_rho(1, 1e-6))),
    ],
)
def test_gaussian_has_the_scale_of_its_bound(parameters, sigma):
    value = sensitive(ZEROS, bound=3, norm=dp.L2)
    assert_fits(lambda f: one(dp.gaussian, value, **parameters(f)), gaussian_cdf(sigma), edges_for(sigma))


@pytest.mark.parametrize(
    ("mechanism", "parameters", "cdf"),
    [
        (dp.laplace, lambda f: {"epsilon": 1 / f}, laplace_cdf(2.5e12)),
        (dp.gaussian, lambda f: {"rho": 0.5 / f**2}, gaussian_cdf(2.5e12)),
    ],
)
def test_real_scalars(mechanism, parameters, cdf):
    def draw(factor):
        return (np.array(repeat(2000, mechanism, sensitive(1.5, bound=2.5), **parameters(factor))) - 1.5) * 1e12

    assert_fits(draw, cdf, [-4e12, -2e12, 2e12, 4e12])


def test_costs():
    value = sensitive([1, 2], bound=3)
    assert cost(dp.laplace, value, scale=12, declared={"epsilon": 1}).epsilon == Fraction(1, 4)
    assert cost(dp.gaussian, value, sigma=6).rho == Fraction(1, 8)
    approximate = cost(dp.gaussian, value, epsilon=1, delta=1e-6, declared={"epsilon": 1, "delta": 1e-6})
    assert (approximate.epsilon, approximate.delta) == (1, Fraction(1, 10**6))


def test_a_bound_in_a_smaller_norm_is_refused():
    with pytest.raises(dp.PrivacyError, match="L1"):
        once(dp.laplace, sensitive([1, 2], norm=dp.L2), epsilon=1)
    with pytest.raises(dp.PrivacyError, match="L2"):
        once(dp.gaussian, sensitive([1, 2], norm=dp.LInf), rho=1)


@pytest.mark.parametrize(("mechanism", "amount"), [(dp.laplace, "epsilon"), (dp.gaussian, "rho")])
class TestBoth:
    def test_shapes_and_types(self, mechanism, amount):
        def release(value):
            return once(mechanism, sensitive(value), **{amount: 1})

        assert (type(release(1)), type(release(1.0))) == (int, float)
        assert (release([1, 2]).dtype, release([1.0, 2]).dtype, release([]).shape) == (np.int64, np.float64, (0,))
        assert [(key, type(cell)) for key, cell in release({"b": 1, "a": 2}).items()] == [("b", int), ("a", int)]

    def test_huge_values_saturate_with_the_usual_dtype(self, mechanism, amount):
        def release(value):
            return run(lambda value: mechanism(value * 10**10, **{amount: 1}), sensitive(value, bound=0))[0]

        with np.errstate(all="raise"):
            integers, reals = release([2**62, -(2**62), 1]), release([1e300, -1e300, 0.5])
        assert (integers.dtype, integers.tolist()) == (np.int64, [2**63 - 1, -(2**63), 10**10])
        assert (reals.dtype, reals.tolist()) == (np.float64, [sys.float_info.max, -sys.float_info.max, 5e9])
        assert (release(1e300), release(2**62)) == (sys.float_info.max, 2**62 * 10**10)

    def test_how_cells_are_held_does_not_show(self, mechanism, amount):
        narrow = sensitive(np.linspace(1e5, 1e6, 300))
        wide = twin(narrow)
        wide._cells = narrow._cells.astype(object)
        assert once(mechanism, narrow, **{amount: 1}).tolist() == once(mechanism, wide, **{amount: 1}).tolist()

    def test_every_cell_has_its_own_noise(self, mechanism, amount):
        counts = sensitive({key: int(key < 5) for key in range(600)})
        first, second = (run(lambda v: mechanism(v, **{amount: 1e-20}), counts, seed=seed)[0] for seed in (0, 1))
        assert len({*first.values(), *second.values()}) == 1200

    def test_extreme_parameters(self, mechanism, amount):
        assert once(mechanism, sensitive(5), **{amount: 1e9}) == 5
        assert abs(once(mechanism, sensitive(5.0), **{amount: 1e-9})) > 100
        assert once(mechanism, sensitive([5, 6], bound=0), **{amount: 1e-9}).tolist() == [5, 6]
        assert math.isfinite(once(mechanism, sensitive(5.0, bound=1e300), **{amount: 1e-300}))

    def test_noise_on_0_and_on_1_lands_on_one_grid(self, mechanism, amount):
        def release(value, **kwargs):
            return mechanism(value / 2**20, **kwargs)

        with seeded():
            for cell in (0, 2**20):
                cells = one(release, sensitive([cell] * 500, bound=2**20), **{amount: 1}) * 2**20
                assert set(cells % 4) == {0, 1, 2, 3}

    @pytest.mark.parametrize("bad", [0, -1, math.nan, math.inf])
    def test_bad_amounts_are_refused_before_the_charge(self, mechanism, amount, bad):
        def body(value):
            with pytest.raises(ValueError, match=amount):
                mechanism(value, **{amount: bad})
            return dp.gaussian(value, rho=1)

        assert len(run(body, sensitive(1), rho=1)[1]) == 1

    @pytest.mark.parametrize("bound", [1, 7, 2000, 2.5])
    @pytest.mark.parametrize("confidence", [0.5, 0.95])
    def test_the_margin_is_the_least_that_covers(self, mechanism, amount, bound, confidence):
        def body(value):
            value = value if isinstance(bound, int) else value / 1024
            return mechanism(value, **{amount: 0.3}), dp.margin(value, **{amount: 0.3}, confidence=confidence)

        (errors, margin), [line] = run(body, sensitive(ZEROS, bound=bound if isinstance(bound, int) else bound * 1024))
        assert np.mean(abs(errors) <= margin) > confidence - 0.01
        assert np.mean(abs(errors) < margin) < confidence + 0.01
        assert margin == line.margin(confidence)
        planned = dp.plan_margin(bound, **{amount: 0.3}, confidence=confidence)
        assert planned == pytest.approx(margin, abs=0 if isinstance(bound, int) else 1e-3)

    def test_release_takes_either(self, mechanism, amount):
        value = sensitive([0] * 20)
        assert (testing.run_seeded(0, dp.release, value, **{amount: 1}) == once(mechanism, value, **{amount: 1})).all()


@pytest.mark.parametrize("delta", [0, 1, -0.1])
def test_bad_deltas(delta):
    with pytest.raises(ValueError, match="delta"):
        once(dp.gaussian, sensitive(1), epsilon=1, delta=delta)


def test_margin_for_epsilon_and_delta():
    value = sensitive(0, bound=100)
    [line] = run(lambda value: dp.gaussian(value, epsilon=1, delta=1e-6), value)[1]
    assert once(dp.margin, value, epsilon=1, delta=1e-6) == line.margin()


@pytest.mark.parametrize(
    "arguments", [{}, {"epsilon": 1, "rho": 1}, {"epsilon": -1}, {"rho": 1, "confidence": 1}, {"epsilon": 1}]
)
def test_bad_margins(arguments):
    with pytest.raises(ValueError):
        once(dp.margin, sensitive([0], norm=dp.L2), **arguments)
