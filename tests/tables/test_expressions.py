from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typedp as dp
from tests.tables.expressions import COLUMNS, mismatches
from tests.tables.samples import Mixed, Visit, evaluate, every_pair, hostile_rows, make, seeded, value_of


def test_every_operation_on_every_pair_of_hostile_values():
    rows = every_pair()
    assert mismatches(rows, evaluate(make(rows, Mixed), COLUMNS)) == {}


@seeded(30)
@given(st.lists(hostile_rows, max_size=12))
def test_every_operation_on_random_rows(rows):
    assert mismatches(rows, evaluate(make(rows, Mixed), COLUMNS)) == {}


def test_a_rows_result_does_not_depend_on_the_other_rows():
    generator = np.random.default_rng(0)
    rows = [(3, 7, *generator.normal(0, 5, 2).tolist(), "a", True, None, None) for _ in range(40)]
    together = evaluate(make(rows, Mixed), COLUMNS)
    assert together == [evaluate(make([row], Mixed), COLUMNS)[0] for row in rows]


def test_a_part_that_is_used_twice_is_compiled_once():
    value = Visit.seconds
    for _ in range(40):
        value = (value + value).minimum(1e300)
    assert evaluate(make([(1, "a", 1.0)]), [value]) == [(2.0**40,)]


def test_numpy_numbers_work_on_either_side():
    column = np.float64(2) * Visit.seconds + np.int64(1)
    assert value_of(make([(1, "a", 3.0)]).sum(column.clip(np.int64(0), np.float64(10)))) == 7


def test_clipping_an_int_column_to_reals_gives_reals():
    whole, real = Visit.user.clip(0, 2), Visit.user.clip(0, 2.5)
    assert (whole.low, whole.high, real.low, real.high) == (0, 2, 0, 2.5)
    table = make([(7, "a", 0.0)])
    assert (table.sum(whole)._grid, value_of(table.sum(real))) == (None, 2.5)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: Visit.page > 3, TypeError, "combine int with str"),
        (lambda: Visit.user == "7", TypeError, "combine int with str"),
        (lambda: Visit.user.is_in(["7"]), TypeError, "combine int with str"),
        (lambda: Visit.page.is_in("abc"), TypeError, "collection of values"),
        (lambda: Visit.user == None, TypeError, "is_null"),  # noqa: E711
        (lambda: Visit.seconds < float("nan"), ValueError, "NaN is null"),
        (lambda: Visit.user < 2**63, ValueError, "64 bits"),
        (lambda: Visit.user > Mixed.i, TypeError, "mix columns of Mixed and Visit"),
        (lambda: 0 < Visit.user < 5, TypeError, "between"),
        (lambda: Visit.page * 2, TypeError, "numbers"),
        (lambda: Visit.user & Visit.user, TypeError, "column of bool"),
        (lambda: Visit.user.lower(), TypeError, "column of str"),
        (lambda: Visit.user.year(), TypeError, "date or datetime"),
        (lambda: Visit.user.clip(2, 1), ValueError, "low <= high"),
        (lambda: Visit.seconds.clip(0, float("inf")), ValueError, "finite"),
        (lambda: Visit.seconds.bins([1, 1]), ValueError, "increase"),
        (lambda: Visit.seconds.bins([1, 2], ["a", "b"]), ValueError, "3 labels"),
        (lambda: Mixed.d + timedelta(hours=36), ValueError, "whole days"),
        (lambda: Mixed.d - Mixed.d, TypeError, "days_since"),
        (lambda: Mixed.t + 1, TypeError, "timedelta"),
        (lambda: Mixed.b.if_else(None, None), TypeError, "at least one side"),
        (lambda: Visit.seconds.bins(5), TypeError, "list of edges"),
        (lambda: Visit.seconds.sum(), TypeError, r"clip\(low, high\).sum"),
        (lambda: Visit.page.mean(), TypeError, "column of numbers"),
        (lambda: Mixed.i + timedelta(days=1), TypeError, "date or datetime"),
        (lambda: Visit.user.lookup({1: "a", 2: 3}), TypeError, "one type"),
        (lambda: Visit.page.slice(-1, 2), ValueError, "position"),
        (lambda: Visit.page.split(""), ValueError, "empty"),
        (lambda: Mixed.t < datetime(2020, 1, 1, tzinfo=UTC), ValueError, "time zone"),
        (lambda: dp.dot([Visit.user], [1, 2]), ValueError, "1 columns but 2 weights"),
        (lambda: sum([Visit.user] * 300), ValueError, "dp.dot"),
    ],
)
def test_a_mistake_is_refused_when_it_is_written(build, error, message):
    with pytest.raises(error, match=message):
        build()
