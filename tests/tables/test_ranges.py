"""Ranges through arithmetic: they hold every value, are tight, and stay within what the checker assumes."""

import math
import operator
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import typedp as dp
from tests.tables.samples import Mixed, Visit, evaluate, every_pair, make, seeded, value_of

ENDS = st.sampled_from([0, 1, -3, 7, 2**62, -(2**63), 0.1, -0.3, Fraction(2, 3), 1e-300, 1e308, 2.0**50 + 0.25])
clips = st.builds(lambda column, a, b: column.clip(*sorted([a, b])), st.sampled_from([Mixed.i, Mixed.y]), ENDS, ENDS)
operands = clips | ENDS | st.just(Mixed.b)
# Each operation, and the bound in its signature.
BINARY = [
    (operator.add, operator.add),
    (operator.sub, operator.add),
    (lambda a, b: b - a, operator.add),
    (operator.mul, operator.mul),
    (lambda a, b: a.fill_null(b), max),
]
HOSTILE = make(every_pair(), Mixed)


def bound(value):
    return value._bound.value if isinstance(value, dp.Clipped) else 1 if value is Mixed.b else abs(dp.exact(value))


def assert_holds_every_value(column):
    for (value,) in evaluate(HOSTILE, [column]):
        assert value is None or math.isinf(value) or column.low <= value <= column.high


@seeded(150)
@given(clips, operands, st.sampled_from(BINARY))
def test_a_range_holds_every_value_and_fits_the_signature(first, second, operation):
    result = operation[0](first, second)
    assert_holds_every_value(result)
    assert bound(result) <= operation[1](bound(first), bound(second))
    cells, grid = result._cells()
    assert all(abs(cell or 0) * (grid or 1) <= bound(result) for (cell,) in evaluate(HOSTILE, [dp.Col(cells, Mixed)]))


@seeded(60)
@given(clips, st.sampled_from([abs, operator.neg, lambda a: a**2, lambda a: a**3, lambda a: a / -0.3, lambda a: a / 0]))
def test_the_other_operations_hold_every_value(column, operation):
    assert_holds_every_value(operation(column))


A, B = Visit.user.clip(-2, 3), Visit.seconds.clip(10, 20)


@pytest.mark.parametrize(
    ("column", "ends"),
    [
        (A * B, (-40, 60)),
        (B - 15, (-5, 5)),
        (A**2, (0, 9)),
        (-A, (-3, 2)),
        (B / -4, (-5, -2.5)),
        ((Visit.page == "a") * B, (0, 20)),
        (B.fill_null(0), (0, 20)),
        (dp.constant(4) * A, (-8, 12)),
    ],
)
def test_a_range_is_tight(column, ends):
    assert (column.low, column.high) == ends
    assert make([]).sum(column)._bound.value == max(map(abs, ends))


@pytest.mark.parametrize(
    "column", [A + Visit.user, Visit.user * A, 1 / A, A / A, A * math.inf, A.fill_null(Visit.user)]
)
def test_an_operand_without_a_range_gives_none(column):
    with pytest.raises(dp.PrivacyError, match="by any amount"):
        make([]).sum(column)


def test_conditions_and_products_are_summed():
    table = make([(1, "a", 12.0), (9, "a", 99.0), (2, "b", None), (2, None, 10.0)])
    assert value_of(table.sum(Visit.page == "a")) == 2
    assert value_of(table.sum(A * B)) == 12 + 60 + 20
    assert value_of(table.histogram(B - 10, 2)) == [2, 1]
