"""Each operator's bound, on neighbouring tables."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typedp as dp
from tests.tables.pipelines import BY_PAGE, SUMMARIES, TABLES, VALUES, Pair, Totals, renamed, visits
from tests.tables.samples import FLOATS, Mixed, Visit, every_pair, make, rows_of, seeded, value_of
from typedp.primitives.tables.ball import Ball
from typedp.primitives.tables.engines.polars_frame import PolarsFrame

data = st.lists(visits, min_size=4, max_size=14)


def on_neighbours(pipeline, first, second):
    """The result with user 0, and without. The rows are also reordered, which must not matter."""
    without = ([row for row in reversed(rows) if row[0] != 0] for rows in (first, second))
    return [pipeline(*(make(rows, user=Visit.user) for rows in pair)) for pair in ((first, second), without)]


def changes(larger, smaller):
    """The rows that come, and those that go."""
    larger, smaller = Counter(rows_of(larger)), Counter(rows_of(smaller))
    return (larger - smaller).total(), (smaller - larger).total()


def cells(value):
    exact = value_of(value)
    return list(exact.values()) if isinstance(exact, dict) else exact if isinstance(exact, list) else [exact]


@pytest.mark.parametrize("name", TABLES)
@seeded(12)
@given(data, data)
def test_one_person_changes_at_most_the_stated_rows(name, first, second):
    larger, smaller = on_neighbours(TABLES[name], first, second)
    come, go = changes(larger, smaller)
    assert come + go <= larger._bound.value
    assert not (go and larger.count()._monotone)


@pytest.mark.parametrize("name", VALUES)
@seeded(12)
@given(data, data)
def test_one_person_moves_a_value_by_at_most_its_bounds(name, first, second):
    larger, smaller = on_neighbours(VALUES[name], first, second)
    moves = [new - old for new, old in zip(cells(larger), cells(smaller), strict=True)]
    facts = larger._bound.facts
    assert max(map(abs, moves)) <= facts["linf"]
    assert "l2" not in facts or sum(move**2 for move in moves) <= facts["l2"] ** 2
    assert "l1" not in facts or sum(map(abs, moves)) <= facts["l1"]
    assert not larger._monotone or min(moves) >= 0


def _ranked_in_arrival_order(rank):
    return lambda frame, within, order, **options: rank(frame, within, order[:2], **options)


def _ranked_across_users(rank):
    return lambda frame, within, order, **options: rank(frame, order[:1], order, **options)


def _grouped_across_users(group):
    return lambda frame, keys, aggregates: group(frame, keys[1:], {**aggregates, keys[0]: ("min", keys[0])})


def _joined_across_users(join):
    return lambda frame, other, on, **options: join(frame, _without(other, on[0]), on[1:], **options)


def _summarised_over_everyone(group):
    def wrong(frame, keys, aggregates):
        everyone = group(frame._then(frame._plan.with_columns(_all=0)), ["_all"], aggregates)._plan
        return frame._then(group(frame, keys, {})._plan.join(everyone, how="cross"))

    return wrong


def _without(frame, name):
    return frame._then(frame._plan.drop(name))


@pytest.mark.parametrize(
    ("name", "method", "wrong"),
    [
        ("first_rows", "rank", _ranked_in_arrival_order),
        ("last_rows", "rank", _ranked_across_users),
        ("per_user_and_key", "group", _grouped_across_users),
        ("with_per_user", "group", _summarised_over_everyone),
        ("left join for users", "join", _joined_across_users),
    ],
)
def test_the_property_catches_a_wrong_operator(name, method, wrong, monkeypatch):
    def excess():
        rows = [(user, page, user + n / 8) for user in range(4) for n, page in enumerate("aaab")]
        rows = [(0, "b", 9.0), (0, "b", 8.0), *rows] if name != "last_rows" else [(0, "a|b", 9.0), *rows]
        larger, smaller = on_neighbours(TABLES[name], rows, rows[:7] if "join" in name else rows)
        return sum(changes(larger, smaller)) - larger._bound.value

    assert excess() <= 0
    monkeypatch.setattr(PolarsFrame, method, wrong(getattr(PolarsFrame, method)))
    assert excess() > 0


def test_the_bound_of_a_private_join_is_reached():
    left, right = [(5, "a", 0.0), (5, "b", 0.0)], [(6, "a", 0.0), (7, "a", 0.0), (6, "b", 0.0), (7, "b", 0.0)]

    def joined(left, right):
        return make(left).join(renamed(make(right)), Pair, **BY_PAGE, rows_per_key=1, other_rows_per_key=2)

    larger = joined([*left, (0, "a", 0.0)], [*right, (0, "b", 0.0)])
    assert sum(changes(larger, joined(left, right))) == larger._bound.value == 6


def test_the_bound_of_a_unique_join_is_reached():
    rows = [(5, "a", 0.0), (5, "b", 0.0)]
    larger = make([*rows, (0, "a", 0.0)]).join_unique(renamed(make([*rows, (0, "b", 0.0)])), Pair, **BY_PAGE)
    assert sum(changes(larger, make(rows).join_unique(renamed(make(rows)), Pair, **BY_PAGE))) == larger._bound.value


def test_the_bound_of_per_key_is_reached():
    larger, smaller = (make([(1, "a", 0.0)] * size).per_key(Visit.page, Totals, *SUMMARIES) for size in (2, 1))
    assert sum(changes(larger, smaller)) == larger._bound.value == 2


@seeded(60)
@given(
    st.sampled_from(FLOATS) | st.floats(),
    st.sampled_from(FLOATS) | st.floats(-2, 2),
    st.sampled_from([0, 1e-310, 0.1, 1, 3, Fraction(1, 3), 1e299]),
    st.sampled_from([1, 2]),
)
def test_one_vector_is_never_longer_than_max_norm(x, y, max_norm, power):
    table = make([(0, 0, x, y, "", True, None, None)], Mixed)
    total = table.sum_vectors([Mixed.x, Mixed.y], max_norm=max_norm, norm=dp.L1 if power == 1 else dp.L2)
    assert sum(abs(cell) ** power for cell in value_of(total)) <= Fraction(str(max_norm)) ** power


@pytest.mark.parametrize("tiny", [2.0**-28, 2.0**-29, 3e-9])
def test_a_vector_that_rounds_to_max_norm_is_repaired_and_not_lost(tiny):
    table = make([(0, 0, 1.0, tiny, "", True, None, None)], Mixed)
    assert 0.999 < sum(cell**2 for cell in value_of(table.sum_vectors([Mixed.x, Mixed.y], max_norm=1))) <= 1


@pytest.mark.parametrize("norm", [1, 2])
@pytest.mark.parametrize("max_norm", [Fraction(1), Fraction(1, 3), Fraction(0)])
def test_arrays_and_expressions_give_the_same_vectors(norm, max_norm):
    rows = [*every_pair(), *((0, 0, 1.0, 2.0**-bits, "", True, None, None) for bits in range(20, 45))]
    frame, ball = make(rows, Mixed)._rows.frame, Ball(2, max_norm, norm)
    x, y = ball.cells_of_columns([Mixed.x._node, Mixed.y._node])
    array = np.array([row[2:4] for row in rows], dtype=float).T
    assert frame.project({"x": x, "y": y}).rows(["x", "y"]) == list(map(tuple, ball.cells_of_array(array).T.tolist()))
