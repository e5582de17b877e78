"""Slips that no data causes. Each is visible in the source, and would fail after the charge."""

import typedp as dp
from common import Person, Rating


class Banded(dp.Schema):
    age: dp.Col[int]
    band: dp.Col[int]


class Stars(dp.Schema):
    stars: dp.Col[float]


@dp.analysis(epsilon=1)
def ok_conditions_joined_by_ampersand(people: dp.Table[Person]) -> int:
    return dp.laplace(people.where((Person.age > 18) & (Person.age < 65)).count(), epsilon=1)


@dp.analysis(epsilon=1)
def bad_conditions_joined_by_and(people: dp.Table[Person]) -> int:  # dp-argument
    return dp.laplace(people.where(Person.age > 18 and Person.age < 65).count(), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_chained_comparison(people: dp.Table[Person]) -> int:  # dp-argument
    return dp.laplace(people.where(18 < Person.age < 65).count(), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_no_epsilon(people: dp.Table[Person]) -> float:  # dp-argument
    return dp.stats.count(people)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_clip_the_wrong_way_round(people: dp.Table[Person]) -> float:  # dp-argument
    return dp.laplace(people.sum(Person.income.clip(100, 0)), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_quantile_in_percent(people: dp.Table[Person]) -> float:  # dp-argument
    return dp.stats.quantile(people, Person.age.clip(0, 100), 90, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_repeated_key(people: dp.Table[Person]) -> dict[str, int]:  # dp-argument
    return dp.laplace(people.count_by(Person.state, ["CA", "NY", "CA"]), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_wrong_type_in_a_tuple_key(people: dp.Table[Person]) -> object:  # dp-argument arg-type list-item
    return dp.laplace(people.count_by((Person.state, Person.age), [("CA", "18")]), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_column_left_unset(people: dp.Table[Person]) -> int:  # dp-argument
    return dp.laplace(people.select(Banded).count(), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_column_on_both_sides_of_a_join(a: dp.UserTable[Rating], b: dp.UserTable[Rating]) -> int:  # dp-argument
    return dp.laplace(a.join(b, Stars).count_users(), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_certain_to_pass_its_cap_uncaught(people: dp.Table[Person]) -> list[int]:  # dp-budget
    with dp.at_most(epsilon=1):  # E: dp-budget
        return [dp.laplace(people.count(), epsilon=share) for share in (0.5, 0.75)]
