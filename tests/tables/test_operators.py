"""What each operator computes, and what it refuses."""

from collections import Counter
from datetime import date
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.tables.pipelines import BY_PAGE, SUMMARIES, Label, Labelled, Other, Pair, Totals, labels, renamed
from tests.tables.samples import Mixed, Visit, every_pair, frame_of, make, rows_of, value_of
from typedp.loading.tables.load import wrap

ROWS = [(1, "a", 1.0), (1, "a", 1.0), (1, "b|c||d", 5.0), (2, "a", None), (3, None, 2.5), (None, "b", 0.5)]


class Id(dp.Schema):
    other_user: dp.Col[int]


class WithId(Visit, Id):
    pass


class Ids(dp.Schema):
    user: dp.Col[int]
    other_user: dp.Col[int]


def users(rows=ROWS):
    return make(rows, user=Visit.user)


def test_a_left_join_keeps_users_without_a_partner():
    joined = users().join(renamed(users([(2, "z", 0.0)])).select(Id), WithId, keep_unmatched=True).limit_rows(9)
    assert Counter((row[0], row[-1]) for row in rows_of(joined.select(Ids))) == {(1, None): 3, (2, 2): 1, (3, None): 1}


def test_a_summary_of_each_user_comes_back_to_the_rows():
    shares = users().with_per_user(WithId, WithId.other_user.set_to(Visit.page.count())).limit_rows(9)
    assert rows_of(shares.select(Ids)) == [(1, 3), (1, 3), (1, 3), (2, 1), (3, 0)]


def test_a_users_total_for_a_key_can_be_capped():
    spent = users().per_user_and_key(Visit.page, Visit, Visit.seconds.set_to(Visit.seconds.clip(0, 9).sum()))
    limited = spent.limit_by(Visit.page, keys_per_user=2, rows_per_key=1)
    assert rows_of(limited) == [(1, "a", 2.0), (1, "b|c||d", 5.0), (2, "a", 0.0), (3, None, 2.5)]
    assert value_of(limited.sum_by(Visit.page, ["a"], Visit.seconds.clip(0, 1.5))) == {"a": 1.5}


def test_first_and_last_rows_put_nulls_last_and_settle_ties_by_content():
    rows = [(1, "n", None), (1, "y", 1.0), (1, "x", 1.0), (1, "q", 7.0), (1, "p", 7.0), (2, "n", None)]
    for table in (users(rows), users(rows[::-1])):
        assert rows_of(table.first_rows(1, by=Visit.seconds)) == [(1, "x", 1.0), (2, "n", None)]
        assert [row[1] for row in rows_of(table.last_rows(3, by=Visit.seconds))] == ["p", "q", "x", "n"]


def test_a_chain_of_filters_is_one_step_and_leaves_its_start_alone():
    start = table = make(ROWS).where(Visit.user > 0)
    for n in range(2, 2000):
        table = table.where(Visit.user != n)
    assert (value_of(table.count()), value_of(start.count())) == (3, 5)
    assert table._rows.frame._plan.explain(optimized=False).count("FILTER") == 1


def test_select_sets_some_columns_and_copies_the_rest():
    class Wide(dp.Schema):
        user: dp.Col[float]
        long: dp.Col[bool]
        day: dp.Col[date]

    table = make(ROWS[2:4]).select(Wide, Wide.long.set_to(Visit.seconds > 2), Wide.day.set_to(date.max))
    assert rows_of(table) == [(1.0, True, date.max), (2.0, None, date.max)]


def test_constants_keep_one_row_for_each_row():
    class One(dp.Schema):
        n: dp.Col[int]

    for rows in (ROWS, []):
        ones = make(rows).select(One, One.n.set_to(1))
        assert value_of(ones.sum(One.n.clip(0, 1))) == value_of(ones.sum(One.n.clip(0, 2**60))) == len(rows)
        assert value_of(ones.count_by(One.n, [1, None])) == {1: len(rows), None: 0}


def test_flat_map_keeps_the_first_values():
    pieces = make(ROWS[2:5]).flat_map(Visit, Visit.page.set_to_each(Visit.page.split("|")), max_rows=2)
    assert rows_of(pieces) == [(1, "b", 5.0), (1, "c", 5.0), (2, "a", None)]
    both = make(ROWS[2:4]).flat_map(Visit, Visit.seconds.set_to_each([Visit.seconds, Visit.user]), max_rows=1)
    assert rows_of(both) == [(1, "b|c||d", 5.0), (2, "a", 2.0)]


def test_a_filter_leaves_no_temporary_columns():
    table = make(ROWS)
    halves, squares = table.where(Visit.seconds / 2 > 1), table.where((Visit.user + 1) ** 2 > 9)
    assert halves._rows.frame._plan.collect_schema().names() == ["user", "page", "seconds"]
    assert value_of(halves.concat(squares).count()) == 3


def test_distinct():
    assert value_of(make(ROWS).distinct().count()) == 5
    assert value_of(make(ROWS).count_distinct(Visit.page)) == 3


def test_rows_without_a_user_are_dropped():
    assert value_of(users().count_users()) == 3
    assert value_of(users().count_users_by(Visit.page, ["a", "b", None])) == {"a": 2, "b": 0, None: 1}


def test_per_user_aggregates_skip_nulls():
    assert rows_of(users().per_user(Totals, *SUMMARIES)) == [
        (1, 0, None, 2.5, 2.5, 2.5, 3),
        (1, 1, "a", None, 0.0, None, 2),
        (3, 2, "b|c||d", 1.0, 5.0, 5 / 3, 3),
    ]


def test_a_group_keeps_its_key_by_name():
    assert rows_of(make(ROWS[:4]).per_key(Visit.page, Label, Label.label.set_to(Visit.page.min()))) == [
        ("a", "a"),
        ("b|c||d", "b|c||d"),
    ]


@pytest.mark.parametrize("limit", [0, 1, 3, 7, 50])
def test_limit_rows_keeps_as_many_rows_as_it_may(limit):
    rows = [(user, "a", float(n % 4)) for user in range(12) for n in range(user)]
    kept = rows_of(users(rows).limit_rows(limit))
    assert Counter(row[0] for row in kept) == +Counter({user: min(user, limit) for user in range(12)})
    assert not Counter(kept) - Counter(rows)


def test_limit_by_keeps_as_many_keys_and_rows_as_it_may():
    rows = [(user, page, float(n)) for user in range(5) for page in ("a", "b", "c", None) for n in range(4)]
    kept = Counter(row[:2] for row in rows_of(users(rows).limit_by(Visit.page, keys_per_user=2, rows_per_key=3)))
    assert set(kept.values()) == {3}
    assert Counter(user for user, _ in kept) == dict.fromkeys(range(5), 2)


@pytest.mark.parametrize("user", [Visit.user, Visit.page])
def test_limit_rows_favours_no_value(user):
    rows = [(n, f"user{n}", float(value)) for n in range(2000) for value in range(4)]
    kept = Counter(row[2] for row in rows_of(make(rows, user=user).limit_rows(1)))
    assert all(420 < kept[value] < 580 for value in range(4))


def test_limit_by_tightens_the_norms_for_its_key_only():
    table = users().limit_by(Visit.page, keys_per_user=4, rows_per_key=3).where(Visit.seconds > 0)
    assert table.count_by(Visit.page, ["a"])._bound.facts == {"l1": 12, "l2": 6, "linf": 3}
    assert table.sum_by(Visit.page, ["a"], Visit.seconds.clip(-2, 1))._bound.facts == {"l1": 24, "l2": 12, "linf": 6}
    for loose in (table.count(), table.count_by(Visit.page.lower(), ["a"]), table.histogram(Visit.user.clip(0, 1), 2)):
        assert loose._bound.facts == {"l1": 12, "l2": 12, "linf": 12}


def test_joins():
    table = make([(1, "a", 1.0), (2, "a", 2.0), (3, "b", 3.0), (4, None, 4.0), (5, "c", 5.0)])
    keys = {"on": Visit.page, "other_on": Label.page, "rows_per_key": 2}
    assert len(rows_of(table.join_public(labels(), Labelled, **keys))) == 5
    assert len(rows_of(table.join_public(labels(), Labelled, **keys, keep_unmatched=True))) == 7
    limited = table.join(renamed(table), Pair, **BY_PAGE, rows_per_key=1, other_rows_per_key=2)
    assert [(row[0], row[3]) for row in rows_of(limited)] == [(1, 1), (1, 2), (3, 3), (5, 5)]
    assert [row[0] for row in rows_of(table.join_unique(renamed(table), Pair, **BY_PAGE))] == [3, 5]


def test_a_public_key_must_be_unique_after_widening():
    ids = dp.PublicTable({"other_user": [2**53, 2**53 + 1]}, Id)
    with pytest.raises(ValueError, match="rows_per_key=2"):
        make(ROWS).join_public(ids, Visit, on=Visit.seconds, other_on=Id.other_user)


def test_both_zeros_are_one_key_everywhere():
    rows = [(user, page, zero) for user in range(3) for page in "ab" for zero in (-0.0, 0.0)]
    assert len(rows_of(make(rows, user=Visit.seconds).limit_by(Visit.page, keys_per_user=2, rows_per_key=1))) == 2
    assert len(rows_of(users(rows).limit_by((Visit.seconds, Visit.page), keys_per_user=9, rows_per_key=1))) == 6
    assert value_of(make(rows).count_by(Visit.seconds, [-0.0])) == {0.0: 12}
    other = renamed(make([(0, "a", 0.0)]))
    keys = {"on": Visit.seconds, "other_on": Other.other_user}
    assert len(rows_of(make(rows).join(other, Id, **keys, rows_per_key=1, other_rows_per_key=1))) == 1


def test_keys_of_several_columns():
    keys = [("a", 1), ("a", 2), ("b", None), ("b", 1)]
    assert value_of(make(ROWS).count_by((Visit.page, Visit.user), iter(keys))) == dict(
        zip(keys, [2, 1, 1, 0], strict=True)
    )


def test_group_by_scans_once(monkeypatch):
    seconds = Visit.seconds.clip(0, 2)
    table = make(ROWS)
    groups = table.group_by(Visit.page, ["a", "z"], [seconds])
    assert value_of(groups.sum(Visit.user.clip(0, 9))) == {"a": 4, "z": 0}
    monkeypatch.delattr(type(table._rows.frame), "totals")
    assert value_of(groups.count()) == {"a": 3, "z": 0}
    assert value_of(groups.count_present(seconds)) == value_of(groups.sum(seconds)) == {"a": 2, "z": 0}


def test_histogram():
    assert value_of(make(ROWS).histogram(Visit.seconds.clip(0, 4), 4)) == [1, 2, 1, 1]
    assert value_of(make(ROWS).histogram(Visit.seconds.clip(1, 1), 2)) == [5, 0]
    assert value_of(make(ROWS).histogram(Visit.seconds.clip(-1.7e308, 1.7e308), 3)) == [0, 5, 0]


@pytest.mark.parametrize(("width", "bins"), [(49, 3), (98, 3), (49, 5), (103, 7)])
def test_a_value_on_an_edge_is_in_the_step_that_starts_there(width, bins):
    table = make([(n, "a", 0.0) for n in range(width * bins)])
    assert value_of(table.histogram(Visit.user.clip(0, width * bins), bins)) == [width] * bins


def test_sum_vectors_scales_only_long_rows():
    table, vector = make([(3, "a", 4.0), (0, "a", 0.5), (None, "a", None)]), [Visit.user, Visit.seconds]
    assert value_of(table.sum_vectors(vector, max_norm=1)) == pytest.approx([0.6, 1.3], abs=1e-7)
    assert value_of(table.sum_vectors(vector, max_norm=1, norm=dp.L1)) == pytest.approx([3 / 7, 4 / 7 + 0.5])


def test_rows_in_memory_and_in_a_scan_give_the_same_totals():
    frame = frame_of(every_pair(), Mixed)
    held, scanned = wrap(frame, Mixed), wrap(frame.lazy(), Mixed)
    for values in (Mixed.x.clip(-0.1, 1e10), Mixed.i.clip(-9, 2**46), Mixed.i.clip(0, 1e18), Mixed.x.clip(0, 1e-320)):
        with np.errstate(all="raise"):
            assert value_of(held.sum(values)) == value_of(scanned.sum(values))
    for keys in ([0, 7], [-7, 2], [2**63 - 1], [-(2**63), 1 - 2**63]):
        assert value_of(held.count_by(Mixed.i, keys)) == value_of(scanned.count_by(Mixed.i, keys))


def test_totals_over_many_blocks():
    class Number(dp.Schema):
        n: dp.Col[int]

    table = dp.table({"n": np.arange(1_200_000) % 10}, Number)
    assert value_of(table.sum(Number.n.clip(1, 8))) == value_of(table.sum(Number.n.clip(1.0, 8.0))) == 45 * 120_000
    assert value_of(table.count_by(Number.n, [4, 3, 12])) == {4: 120_000, 3: 120_000, 12: 0}


def test_a_bound_that_no_float_holds_is_not_passed():
    total = value_of(make([(1, "a", 9.0)]).sum(Visit.seconds.clip(0, 0.1)))
    assert Fraction(1, 10) - Fraction(1, 10**12) < total <= Fraction(1, 10)


def test_records_are_grouped_by_person():
    assert [len(person) for person in users()._rows.records_by_person()] == [3, 1, 1]
    assert make(ROWS[2:3])._rows.records_by_person() == [[{"user": 1, "page": "b|c||d", "seconds": 5.0}]]


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda t: t.sum(Visit.seconds), dp.PrivacyError, r"\.clip\(low, high\)"),
        (lambda t: t.sum(Visit.seconds.clip(0, 1) * Visit.user), dp.PrivacyError, r"\.clip\(low, high\)"),
        (lambda t: t.sum_by(Visit.page, ["a"], Visit.seconds), dp.PrivacyError, r"\.clip\(low, high\)"),
        (lambda t: t.group_by(Visit.page, ["a"]).sum(Visit.seconds), dp.PrivacyError, r"\.clip\(low, high\)"),
        (lambda t: t.histogram(Visit.seconds, 3), dp.PrivacyError, "public range"),
        (lambda t: t.histogram(Visit.seconds.clip(0, 1), 0), ValueError, "bins must be from 1"),
        (lambda t: t.where(Visit.user), TypeError, "column of bool"),
        (lambda t: t.where(Visit.user > t.count()), dp.PrivacyError, "build a column"),
        (lambda t: t.where(True), TypeError, "Expected a column of Visit"),
        (lambda t: t.concat(renamed(t)), TypeError, "cannot take rows of Other"),
        (lambda t: t.concat(users()), dp.PrivacyError, "must be a Table"),
        (lambda t: t.select(Other), TypeError, "Nothing fills Other.other_user"),
        (lambda t: t.select(Visit, Visit.user.set_to(0.5)), TypeError, "cannot be set to float"),
        (lambda t: t.select(Visit, Other.page.set_to("a")), TypeError, "not a column of Visit"),
        (lambda t: t.select(Visit, Visit.page.set_to(Other.page)), TypeError, "belongs to Other"),
        (lambda t: t.select(Visit, Visit.user.set_to(Visit.user.max())), TypeError, "row-wise"),
        (lambda t: t.select(Visit, Visit.user.set_to(1), Visit.user.set_to(2)), ValueError, "set twice"),
        (lambda t: t.join_unique(t, Visit, on=Visit.page, other_on=Visit.page), TypeError, "Both sides have"),
        (lambda t: t.join_unique(renamed(t), Totals, on=Visit.user, other_on=Other.page), TypeError, "int with str"),
        (lambda t: t.join_public(labels(), Visit, on=Visit.page, other_on=Label.page), ValueError, "rows_per_key=2"),
        (lambda t: t.count_by(Visit.page, "ab"), TypeError, "collection"),
        (lambda t: t.count_by((Visit.page, Visit.user), ["a"]), TypeError, "tuple of 2"),
        (lambda t: t.sum_vectors([], max_norm=1), ValueError, "from 1 to"),
        (lambda t: t.sum_vectors([Visit.user], max_norm=-1), ValueError, "negative"),
        (lambda t: t.sample(1.5), ValueError, "at most 1"),
        (lambda t: t.concat(t).sample(0.5), dp.PrivacyError, "bound 1"),
        (lambda t: users().limit_rows(-1), ValueError, "per_user must be from 0"),
        (lambda t: users().limit_rows(1.5), TypeError, "whole number"),
        (lambda t: users().concat(make(ROWS, user=Visit.page)), TypeError, "identify people"),
        (lambda t: users().count(), dp.PrivacyError, "limit_rows"),
        (lambda t: users().sum(Visit.seconds.clip(0, 1)), dp.PrivacyError, "limit_rows"),
        (lambda t: users().count_by(Visit.page, ["a"]), dp.PrivacyError, "limit_rows"),
        (lambda t: users().partition(Visit.page, ["a"]), dp.PrivacyError, "limit_rows"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(use, error, message):
    with pytest.raises(error, match=message):
        use(make(ROWS))


def test_a_condition_is_summed_and_picks_rows_for_an_aggregate():
    class Funnel(dp.Schema):
        times: dp.Col[int]
        share: dp.Col[float]
        first: dp.Col[float]

    rows = {"user": [1, 1, 1, 1, 2], "page": ["a", "b", "b", None, "a"], "seconds": [1.0, 3.0, 2.0, 0.0, 1.0]}
    is_b = Visit.page == "b"
    steps = dp.table(rows, Visit, user=Visit.user).per_user(
        Funnel,
        Funnel.times.set_to(is_b.sum()),
        Funnel.share.set_to(is_b.mean()),
        Funnel.first.set_to(is_b.if_else(Visit.seconds, None).min()),
    )
    assert set(rows_of(steps)) == {(2, 2 / 3, 2.0), (0, 0.0, None)}
