import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from typedp.algebra.amounts import exact, float_at_least, float_at_most, root_bounds, show, spell
from typedp.algebra.measures import EPSILON, RHO, Step

seeded = settings(derandomize=True, database=None, deadline=None)
amounts = st.fractions(min_value=-(10**20), max_value=10**20)


@pytest.mark.parametrize("tenth", [0.1, np.float64(0.1), Fraction(1, 10), Decimal("0.1")])
def test_a_float_means_the_decimal_that_it_prints_as(tenth):
    assert exact(tenth) == Fraction(1, 10)


@pytest.mark.parametrize(
    ("bad", "error"), [(math.nan, ValueError), (math.inf, ValueError), ("1", TypeError), (None, TypeError)]
)
def test_what_is_no_amount_is_refused_by_name(bad, error):
    with pytest.raises(error, match="epsilon must be"):
        exact(bad, "epsilon")


@seeded
@given(amounts)
def test_spelling_loses_nothing(amount):
    assert Fraction(spell(amount)) == amount


@seeded
@given(amounts)
def test_rounded_text_says_that_it_is(amount):
    text = show(amount)
    assert Fraction(text.removeprefix("about ")) == (pytest.approx(amount, rel=1e-5) if "about" in text else amount)


def test_canonical_spellings():
    assert [spell(Fraction(*pair)) for pair in [(2, 1), (1, 4), (1, 3), (-3, 20)]] == ["2", "0.25", "1/3", "-0.15"]


@seeded
@given(amounts)
def test_directed_rounding_gives_the_nearest_float_on_its_side(amount):
    low, high = float_at_most(amount), float_at_least(amount)
    assert exact(low) <= amount <= exact(high)
    assert high in (low, math.nextafter(low, math.inf))


@seeded
@given(amounts.map(abs), st.integers(2, 9))
def test_root_bounds_enclose_the_root(amount, degree):
    low, high = root_bounds(amount, degree)
    assert low**degree <= amount <= high**degree
    assert root_bounds(amount**degree, degree) == (amount, amount)


def test_what_a_step_adds_to_each_kind_of_total():
    half, none = Fraction(1, 2), Fraction(0)
    pure, zcdp, selection = (
        Step(amounts, none) for amounts in ({EPSILON: half}, {RHO: half}, {EPSILON: half, RHO: half**2 / 8})
    )
    assert [step.price(EPSILON) for step in (pure, zcdp, selection)] == [half, None, half]
    assert [step.price(RHO) for step in (pure, zcdp, selection)] == [Fraction(1, 8), half, Fraction(1, 32)]
