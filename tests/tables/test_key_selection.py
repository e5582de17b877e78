"""Keys without counts: the chances are private, as high as they can be, and what is really drawn."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import typedp as dp
from typedp import testing
from typedp.primitives.tables.key_selection import keeping_chances
from typedp.primitives.tables.unknown_keys import Spread, Threshold

DELTA = Fraction(1, 10**6)


class Row(dp.Schema):
    user: dp.Col[int]
    key: dp.Col[int]


def chances(l1, linf, epsilon, delta=DELTA):
    numerators, bits = keeping_chances(l1, linf, Fraction(epsilon), delta)
    return [Fraction(numerator, 2**bits) for numerator in numerators]


def delta_of_a_move(kept, rows, epsilon):
    """The least delta for one key whose count moves by `rows`."""
    growth = Fraction(math.exp(epsilon))
    padded = kept + [1] * rows
    return max(
        max(more - growth * fewer, 1 - fewer - growth * (1 - more))
        for fewer, more in zip(kept, padded[rows:], strict=False)
    )


@pytest.mark.parametrize(("l1", "linf", "epsilon"), [(1, 1, 1), (1, 1, 0.1), (6, 3, 2), (4, 4, 1), (5, 1, 3)])
def test_a_person_who_moves_the_counts_as_far_as_they_can_uses_all_of_delta(l1, linf, epsilon):
    kept = chances(l1, linf, epsilon)
    assert (kept[0], kept[-1]) == (0, 1) and all(fewer <= more for fewer, more in pairwise(kept))
    used = [delta_of_a_move(kept, rows, epsilon * rows / l1) * l1 / rows for rows in range(1, linf + 1)]
    assert max(used) == pytest.approx(DELTA, rel=1e-6)


def test_the_chances_are_the_optimal_ones():
    optimal = [0.0]
    while optimal[-1] < 1:
        optimal.append(min(math.e * optimal[-1] + 1e-6, 1 - (1 - optimal[-1] - 1e-6) / math.e, 1))
    assert list(map(float, chances(1, 1, 1))) == pytest.approx(optimal)


@pytest.mark.parametrize(("epsilon", "as_promised"), [(1, True), (0.8, False)])
def test_keys_are_kept_with_those_chances(epsilon, as_promised):
    sizes = np.repeat([1, 12, 14, 40], 2000)
    keys = np.repeat(np.arange(len(sizes)), sizes)
    table = testing.table({"user": keys, "key": keys}, Row)
    found = testing.run_seeded(0, dp.stats.select_keys, table, Row.key, epsilon=epsilon, delta=1e-6)
    shares = np.bincount(np.array(found) // 2000) / 2000
    assert found == sorted(found)
    assert (shares == pytest.approx([0, 0.0947, 0.6999, 1], abs=0.025)) == as_promised


@pytest.mark.parametrize(("keys", "is_gaussian", "at_most"), [(1, False, 15), (100, True, 275)])
def test_the_bounds_choose_the_noise(keys, is_gaussian, at_most):
    spread = Spread(*map(Fraction, (keys, math.isqrt(keys), 1, keys)))
    threshold = Threshold.for_counts(spread, Fraction(1), DELTA)
    assert threshold.is_gaussian == is_gaussian and threshold.least_count <= at_most


def test_users_with_many_keys_get_the_gaussian_threshold():
    @dp.analysis(epsilon=1, delta=1e-6)
    def keys(users: dp.UserTable[Row]):
        limited = users.limit_by(Row.key, keys_per_user=100, rows_per_key=1)
        return dp.release_keys(limited, Row.key, epsilon=1, delta=1e-6)

    users = testing.table({"user": [*range(600), 0], "key": [7] * 600 + [8]}, Row, user=Row.user)
    assert testing.run_seeded(0, keys, users) == [7]


@pytest.mark.parametrize(
    ("epsilon", "delta", "expected"), [(1e9, 1e-300, [1]), (1e-9, 1e-9, []), (1e-30, 0.999, [0, 1])]
)
def test_extreme_amounts(epsilon, delta, expected):
    table = testing.table({"user": [0] * 101, "key": [0, *[1] * 50, *[None] * 50]}, Row)
    assert testing.run_seeded(0, dp.stats.select_keys, table, Row.key, epsilon=epsilon, delta=delta) == expected
