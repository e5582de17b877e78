"""What `limit_by` establishes about a key follows the key's expression, and survives a filter."""

from typing import Literal, TypeVar

import pytest

import typedp as dp


class Rating(dp.Schema):
    user: dp.Col[int]
    stars: dp.Col[float]


B = TypeVar("B", bound=str)


@dp.transform
def liked(rows: dp.Table[Rating, B]) -> dp.Table[Rating, B]:
    return rows.where(Rating.stars > 2)


@dp.transform
def liked_of_any_bound(rows: dp.Table[Rating, str]) -> dp.Table[Rating, str]:
    return rows.where(Rating.stars > 2)


@dp.transform
def liked_of_six(rows: dp.Table[Rating, Literal["6"]]) -> dp.Table[Rating, Literal["6"]]:
    return rows.where(Rating.stars > 2)


def cost_of_parts(key, step=lambda rows: rows):
    """A user has 3 rows in each of 2 parts. Without the facts, 6 rows could be in 6 parts."""

    @dp.analysis(epsilon=6)
    def study(ratings: dp.UserTable[Rating]) -> object:
        limited = ratings.limit_by(Rating.stars.clip(0, 5).floor(), keys_per_user=2, rows_per_key=3)
        return step(limited).partition(key, range(6)).map(dp.stats.count, epsilon=1)

    budget = dp.Budget(epsilon=6)
    budget.run(study, dp.table({"user": [1, 2], "stars": [1.5, 4.0]}, Rating, user=Rating.user))
    (release,) = budget.receipt
    return release.cost.epsilon


def test_a_key_is_known_by_its_expression():
    assert cost_of_parts(Rating.stars.clip(0, 5).floor()) == 2


@pytest.mark.parametrize("key", [Rating.stars.clip(0, 4).floor(), Rating.stars.floor(), Rating.user])
def test_another_expression_is_another_key(key):
    assert cost_of_parts(key) == 6


@pytest.mark.parametrize("step", [liked, liked_of_any_bound, liked_of_six])
def test_a_transform_that_filters_keeps_the_facts(step):
    assert cost_of_parts(Rating.stars.clip(0, 5).floor(), step) == 2


def test_declared_facts_that_the_argument_lacks_are_refused_before_the_charge():
    @dp.analysis(epsilon=1)
    def study(rows: dp.Table[Rating, Literal["6; by = Rating.stars; parts = 2; linf = 3"]]) -> None: ...

    budget, ratings = dp.Budget(epsilon=1), dp.table({"user": [1], "stars": [1.5]}, Rating, user=Rating.user)
    with pytest.raises(dp.PrivacyError, match="declared with bound"):
        budget.run(study, ratings.limit_rows(6))
    budget.run(study, ratings.limit_by(Rating.stars, keys_per_user=2, rows_per_key=3))
