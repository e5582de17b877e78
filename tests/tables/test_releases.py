"""Partitions, samples and unknown keys: what they cost, and that their randomness is what the cost assumes."""

import math
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.tables.samples import Visit, frame_of, make, value_of
from typedp.loading.tables.load import wrap
from typedp.primitives.tables.unknown_keys import gaussian_tail, laplace_tail
from typedp.testing.running import drawing_from, seeded

ROWS = [(1, "a", 1.0), (1, "b", 1.0), (2, "a", 2.0), (2, None, 2.0), (3, "a", None)]
HUGE = 1e6


def run(body, table, **cost):
    """Run `body` as an analysis that may spend `cost`, and no more."""
    return dp.Budget(**cost).run(dp.analysis(**cost)(body), table)


@pytest.fixture(autouse=True)
def seeded_noise():
    with drawing_from(seeded(0)):
        yield


@dp.analysis(epsilon="epsilon")
def size(table: dp.Table[Visit, str], epsilon: float) -> int:
    return dp.laplace(table.count(), epsilon=epsilon)


@dp.analysis(epsilon=1, delta=0.01)
def approximate(table: dp.Table[Visit, str]) -> int:
    return dp.gaussian(table.count(), epsilon=1, delta=0.01)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("key", "sizes"),
    [
        (Visit.page, {"z": 0, None: 1, "a": 3}),
        (Visit.page, {None: 1}),
        (Visit.page, {}),
        ((Visit.page, Visit.user, Visit.seconds), {("a", 3, None): 1, ("b", 1, 1): 1, ("b", 2, 2): 0, ("a", 1, 1): 1}),
    ],
)
def test_each_part_holds_the_rows_of_its_key(key, sizes, lazy):
    frame = frame_of(ROWS, Visit)
    table = wrap(frame.lazy() if lazy else frame, Visit)
    result = run(lambda table: table.partition(key, sizes).map(size, HUGE), table, epsilon=HUGE)
    assert list(result.items()) == list(sizes.items())


@pytest.mark.parametrize(("key", "keys", "runs", "rows"), [(Visit.page, ["a", "b"], 2, 3), (Visit.user, [1, 2], 6, 6)])
def test_a_partition_costs_one_run_for_each_part_that_a_user_reaches(key, keys, runs, rows):
    @dp.analysis(epsilon=1)
    def bound(table: dp.Table[Visit, str]):
        return table._bound.value

    def body(users):
        return users.limit_by(Visit.page, keys_per_user=2, rows_per_key=3).partition(key, keys).map(bound)

    users = make(ROWS, user=Visit.user)
    assert run(body, users, epsilon=runs) == dict.fromkeys(keys, rows)
    with pytest.raises(dp.BudgetExceeded):
        run(body, users, epsilon=runs - 0.01)


def test_a_part_fits_an_analysis_of_its_own_bound():
    @dp.analysis(epsilon=HUGE)
    def people(table: dp.Table[Visit]):
        return dp.laplace(table.count(), epsilon=HUGE)

    def body(users):
        return users.limit_by(Visit.page, keys_per_user=2, rows_per_key=1).partition(Visit.page, ["a"]).map(people)

    assert run(body, make(ROWS, user=Visit.user), epsilon=2 * HUGE) == {"a": 3}


def test_a_sample_costs_the_amplified_amounts():
    def body(table):
        return table.sample(0.1).run(approximate)

    epsilon = math.log(1 + 0.1 * (math.e - 1))
    run(body, make(ROWS), epsilon=epsilon + 1e-9, delta=0.001)
    for cost in ({"epsilon": epsilon - 1e-9, "delta": 0.001}, {"epsilon": 1, "delta": 0.00099}):
        with pytest.raises(dp.BudgetExceeded):
            run(body, make(ROWS), **cost)


@pytest.mark.parametrize("lazy", [False, True])
def test_each_run_draws_its_own_sample_and_keeps_it(lazy):
    @dp.analysis(epsilon=0)
    def twice(table: dp.Table[Visit]):
        return value_of(table.count()), value_of(table.count())

    def body(table):
        sample = table.sample(0.25)
        return [sample.run(twice) for _ in range(8)]

    frame = frame_of([(1, "a", 0.0)] * 20_000, Visit)
    first, second = zip(*run(body, wrap(frame.lazy() if lazy else frame, Visit), epsilon=1), strict=True)
    assert first == second
    assert len(set(first)) > 1
    assert abs(sum(first) - 40_000) < 1200  # 7 standard deviations
    assert run(body, wrap(frame.clear().lazy() if lazy else frame.clear(), Visit), epsilon=1) == [(0, 0)] * 8


@pytest.mark.parametrize("cost", [{"epsilon": HUGE}, {"rho": HUGE}])
def test_unknown_keys_come_sorted_and_never_alone(cost):
    rows = [(1, "b", -0.0)] * 3 + [(1, "a", 2.0)] * 2 + [(1, "alone", 0.0)] + [(1, None, 0.0)] * 5

    def body(table):
        return table.release_counts_by((Visit.page, Visit.seconds), **cost, delta=1e-9)

    assert repr(run(body, make(rows), **cost, delta=1e-9)) == "{('a', 2.0): 2, ('b', 0.0): 3}"
    assert run(body, make([]), **cost, delta=1e-9) == {}


@pytest.mark.parametrize("cost", [{"epsilon": 1}, {"rho": 0.02}])
def test_a_users_own_keys_show_with_probability_at_most_delta(cost):
    people, delta = 10_000, 0.2
    rows = [(user, f"{user} {page}", 0.0) for user in range(people) for page in "aabb"]

    def body(users):
        limited = users.limit_by(Visit.page, keys_per_user=2, rows_per_key=2)
        return limited.release_counts_by(Visit.page, **cost, delta=delta)

    shown = run(body, make(rows, user=Visit.user), **cost, delta=delta)
    assert 0.5 * delta < len(shown) / people < delta + 3 * math.sqrt(delta / people)


@pytest.mark.parametrize(
    ("cost", "variance"),
    [
        ({"epsilon": 4, "delta": 1e-9}, 7.84),  # Laplace: a threshold of 44 for 46 is not worth five times the variance
        ({"epsilon": 1, "delta": 0.5}, 4**2 / (2 * dp.to_rho(1, 0.25))),  # Gaussian
        ({"rho": 0.125, "delta": 0.5}, 4**2 / 0.25),
    ],
)
def test_the_noise_on_unknown_keys_follows_the_bounds(cost, variance):
    class Pairs(dp.Schema):
        user: dp.Col[int]
        key: dp.Col[int]

    def body(users):
        return users.limit_by(Pairs.key, keys_per_user=4, rows_per_key=2).release_counts_by(Pairs.key, **cost)

    ids = np.arange(300_000)
    shown = run(body, dp.table({"user": ids, "key": ids % 3000}, Pairs, user=Pairs.user), **cost)
    # A scale that is 20% off moves the variance by at least 36%.
    assert np.var(list(shown.values())) == pytest.approx(variance, rel=0.25)


@pytest.mark.parametrize("scale", [Fraction(1, 10), Fraction(1), Fraction(25)])
@pytest.mark.parametrize("chance", [0.9, 0.01, 1e-12])
def test_thresholds_are_safe_and_nearly_tight(scale, chance):
    noise = np.arange(-2000, 2001)
    for weights, tail in (
        (np.exp(-abs(noise) / float(scale)), laplace_tail(scale, Fraction(chance))),
        (np.exp(-(noise**2) / float(2 * scale**2)), gaussian_tail(scale**2, Fraction(chance))),
    ):
        assert weights[noise >= tail].sum() <= chance * weights.sum()
        assert chance > 0.5 or weights[noise >= tail - 2].sum() > chance * weights.sum()


def test_a_wrong_key_is_refused_before_the_charge():
    def body(table):
        with pytest.raises(TypeError, match="Expected a column"):
            table.release_counts_by("page", epsilon=1, delta=0.1)
        return size(table, 1)

    run(body, make(ROWS), epsilon=1, delta=0.1)
