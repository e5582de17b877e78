"""Faults in tables that other privacy libraries shipped."""

import math
from datetime import datetime
from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import typedp as dp
from tests.tables.pipelines import BY_PAGE, Label, Labelled, Pair, labels, renamed
from tests.tables.samples import Visit, evaluate, make, rows_of, value_of
from typedp.loading.tables.load import wrap
from typedp.testing.running import drawing_from, seeded


class Whole(dp.Schema):
    n: dp.Col[int]


def reals(values):
    return make([(1, "a", value) for value in values])


def test_only_clipped_values_are_added():
    assert value_of(reals([1e9]).sum(Visit.seconds.clip(0, 1))) == 1


def test_vectors_are_clipped_before_they_are_added():
    assert value_of(reals([1.0, 1.0]).sum_vectors([Visit.seconds], max_norm=1)) == [2]


def test_a_float_sum_does_not_depend_on_the_order():
    sums = {value_of(reals(order).sum(Visit.seconds.clip(0, 2.0**53))) for order in permutations([2.0**53, 1.0, 1.0])}
    assert len(sums) == 1


def test_squares_of_large_floats_move_by_at_most_the_bound():
    squares = ((Visit.seconds - 2.0**50) ** 2).clip(0, 0.25)
    rows = [2.0**50 + 0.25] * 1023
    first, second = (reals([*rows, 2.0**50 + last]).sum(squares) for last in (0.25, 0.5))
    assert value_of(second) - value_of(first) == Fraction(3, 16) <= first._bound.value


def test_integers_do_not_overflow():
    table, clipped = dp.table({"n": [2**62] * 4}, Whole), Whole.n.clip(0, 2**62)
    assert value_of(table.sum(clipped)) == 2**64
    assert value_of(table.sum_by(Whole.n, [2**62], clipped)) == {2**62: 2**64}
    assert rows_of(table.per_key(Whole.n, Whole, Whole.n.set_to(clipped.sum()))) == [(None,)]
    narrow = dp.table({"n": np.full(4, 2**31 - 1, np.int32)}, Whole)
    assert value_of(narrow.sum((Whole.n * Whole.n).clip(0, 2**62))) == 4 * (2**31 - 1) ** 2
    extreme = dp.table({"n": [-(2**63)]}, Whole)
    assert evaluate(extreme, [Whole.n * Whole.n, abs(Whole.n), Whole.n % 0]) == [(None, None, None)]


def test_nan_does_not_pass_a_clip():
    assert value_of(reals([math.nan, None, math.inf, 1.0]).sum(Visit.seconds.clip(0, 10))) == 11


def test_a_timestamp_outside_the_calendar_is_null():
    class Moment(dp.Schema):
        at: dp.Col[datetime]

    table = wrap(pl.DataFrame({"at": [9 * 10**18, 0]}).cast(pl.Datetime("us")), Moment)
    assert evaluate(table, [Moment.at.year()]) == [(None,), (1970,)]


def test_empty_input_takes_the_usual_path():
    clipped = Visit.seconds.clip(5, 10)
    empty, full = (table.sum(clipped) for table in (reals([]), reals([7.0])))
    assert (value_of(empty), empty._grid) == (0, full._grid)
    assert value_of(reals([7.0]).sum_by(Visit.page, ["b"], clipped)) == {"b": 0}
    assert value_of(reals([]).sum_vectors([Visit.seconds], max_norm=1)) == [0]
    nobody = make([], user=Visit.user)
    assert value_of(nobody.limit_by(Visit.page, keys_per_user=1, rows_per_key=1).count()) == 0


def test_an_empty_table_and_an_empty_group_release_zero_plus_noise():
    @dp.analysis(epsilon=1000)
    def sums(table: dp.Table[Visit]) -> list[tuple[float, float]]:
        clipped = Visit.seconds.clip(5, 10)
        total, by_page = table.sum(clipped), table.sum_by(Visit.page, ["b"], clipped)
        return [(dp.laplace(total, epsilon=1), dp.laplace(by_page, epsilon=1)["b"]) for _ in range(500)]

    with drawing_from(seeded(0)):
        released = np.array(dp.Budget(epsilon=1000).run(sums, reals([])))
    assert released.mean(axis=0) == pytest.approx([0, 0], abs=2.5)  # 4 standard deviations
    assert abs(released).mean(axis=0) == pytest.approx([10, 10], rel=0.15)


@pytest.mark.parametrize("cost", [{"epsilon": 1}, {"rho": 0.01}])
def test_unknown_keys_of_one_row_show_at_most_delta_of_the_time(cost):
    @dp.analysis(**cost, delta=0.05)
    def keys(table: dp.Table[Whole]) -> dict[int, int]:
        return table.release_counts_by(Whole.n, **cost, delta=0.05)

    with drawing_from(seeded(0)):
        shown = dp.Budget(**cost, delta=0.05).run(keys, dp.table({"n": np.arange(50_000)}, Whole))
    assert 0.05 / math.e < len(shown) / 50_000 <= 0.05


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("dimension", [3, 48])
def test_values_that_straddle_grid_points_need_no_slack(power, dimension):
    """Rounding the totals would move each cell by one more step. Rows are rounded instead, and totals never."""

    def total(rows):
        norm = dp.L1 if power == 1 else dp.L2
        return reals(rows).sum_vectors([Visit.seconds] * dimension, max_norm=1, norm=norm)

    step, longest = float(total([])._grid), dimension ** (-1 / power)
    for near_a_point in (step * 0.499, step * 0.999, -step * 0.001):
        before, after = value_of(total([near_a_point])), value_of(total([near_a_point, longest]))
        assert 0.999 < sum(abs(new - old) ** power for new, old in zip(after, before, strict=True)) <= 1


def test_a_bound_of_zero_works():
    assert value_of(reals([3.0]).sum(Visit.seconds.clip(0.0, 0.0))) == 0


def test_absent_keys_get_their_own_noise():
    @dp.analysis(epsilon=1e-9)
    def counts(table: dp.Table[Whole]) -> dict[int, int]:
        return dp.laplace(table.count_by(Whole.n, range(600)), epsilon=1e-9)

    released = dp.Budget(epsilon=1).run(counts, dp.table({"n": [0, 1, 2, 3, 4]}, Whole))
    assert len(set(released.values())) >= 598
    assert released[599] not in (0, released[598])


@pytest.mark.parametrize("method", ["count_by", "partition", "group_by"])
def test_wrong_public_keys_are_refused(method):
    use = getattr(reals([1.0]), method)
    for key, keys in ((Visit.page, ["a", "a"]), (Visit.seconds, [0.0, -0.0]), (Visit.seconds, [2**53, 2**53 + 1])):
        with pytest.raises(ValueError, match="listed twice"):
            use(key, keys)
    for key, keys in ((Visit.page, [1]), (Visit.user, ["1"]), (Visit.user, [1.5])):
        with pytest.raises(TypeError, match="not a value of a column"):
            use(key, keys)


def test_cells_come_in_the_order_of_the_public_keys():
    for pages in ("ab", "ba"):
        counts = make([(1, page, 0.0) for page in pages]).count_by(Visit.page, ["b", "c", "a"])
        assert list(value_of(counts)) == ["b", "c", "a"]


def test_category_codes_come_from_public_categories():
    class Word(dp.Schema):
        word: dp.Col[str]

    table = dp.table(pl.DataFrame({"word": ["b", "c", "a"]}, {"word": pl.Categorical}), Word)
    assert evaluate(table, [Word.word.lookup({"a": 0, "b": 1})]) == [(1,), (None,), (0,)]


def test_a_limit_by_key_ends_when_the_key_is_rewritten():
    limited = make([(1, "a", 0.0), (1, "b", 0.0)], user=Visit.user).limit_by(
        Visit.page, keys_per_user=2, rows_per_key=1
    )
    counts = limited.select(Visit, Visit.page.set_to("a")).count_by(Visit.page, ["a"])
    assert value_of(counts)["a"] == counts._bound.facts["linf"] == 2
    assert limited.concat(limited).count_by(Visit.page, ["a"])._bound.facts["linf"] == 4


def test_adding_a_user_leaves_the_others_rows_alone():
    rows = [(user, "a", float(n)) for user in range(1, 30) for n in range(9)]
    before = rows_of(make(rows, user=Visit.user).limit_rows(2))
    after = rows_of(make([*rows[::-1], *[(0, "a", 1.0)] * 5], user=Visit.user).limit_rows(2))
    assert after == [(0, "a", 1.0)] * 2 + before


def test_a_joined_row_with_a_null_outside_the_key_is_kept():
    table = make([(None, "b", None)])
    public = table.join_public(labels(), Labelled, on=Visit.page, other_on=Label.page, rows_per_key=2)
    private = table.join(renamed(table), Pair, **BY_PAGE, rows_per_key=1, other_rows_per_key=1)
    assert rows_of(public) == rows_of(private) == [(None, "b", None, None)]


@pytest.mark.parametrize(
    "holder", [dict, pl.DataFrame, pa.table, lambda columns: pd.DataFrame(columns, copy=False), pl.LazyFrame]
)
def test_changing_the_source_later_has_no_effect(holder):
    source = np.ones(3, np.int64)
    table = dp.table(holder({"n": source}), Whole)
    source[:] = 9
    assert value_of(table.sum(Whole.n.clip(0, 9))) == 3
