"""A condition counts as 0 or 1 where a clipped column is wanted."""

from typing import Literal, assert_type

import typedp as dp
from common import STATES, Person


class Other(dp.Schema):
    age: dp.Col[int]


@dp.analysis(epsilon=1)
def ok_summed(people: dp.Table[Person]) -> int:
    older = people.sum(Person.age > 40)
    assert_type(older, dp.Sensitive[int, Literal["1"]])
    return dp.laplace(older, scale=1)


@dp.analysis(epsilon=1)
def bad_summed_with_too_little_noise(people: dp.Table[Person]) -> int:  # dp-budget
    return dp.laplace(people.concat(people).sum(Person.age > 40), scale=1)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_a_number_is_no_condition(people: dp.Table[Person]) -> int:  # dp-sensitivity
    return dp.laplace(people.sum((Person.age > 40) + Person.age), scale=1)  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def bad_a_condition_on_one_path(people: dp.Table[Person], exact: bool) -> int:  # dp-sensitivity
    value: dp.Col[int] = Person.age > 40
    if exact:
        value = Person.age
    return dp.laplace(people.sum(value), scale=1)  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def ok_summed_by_key(people: dp.Table[Person]) -> dict[bool, int]:
    return dp.laplace(people.sum_by(Person.age > 40, [False, True], Person.state.is_in(STATES)), scale=1)


@dp.analysis(epsilon=2)
def ok_given_to_ready_made_analyses(people: dp.Table[Person]) -> tuple[float, float]:
    older = Person.age > 40
    share = dp.stats.mean(people, older, epsilon=1)
    return share, dp.stats.difference_of_means(people, Person.state == "CA", older, epsilon=1)


@dp.analysis(epsilon=1)
def bad_a_condition_of_another_schema(people: dp.Table[Person]) -> float:  # misc
    return dp.stats.mean(people, Other.age > 40, epsilon=1)  # E: misc


@dp.analysis(epsilon="value / 2")
def scaled(people: dp.Table[Person], value: dp.Clipped[int, str, Person]) -> int:
    return dp.laplace(people.sum(value), scale=2)


@dp.analysis(epsilon=0.5)
def ok_its_bound_goes_into_a_formula(people: dp.Table[Person]) -> int:
    return scaled(people, Person.age > 40)


@dp.analysis(epsilon=0.4)
def bad_its_bound_is_not_0(people: dp.Table[Person]) -> int:  # dp-budget
    return scaled(people, Person.age > 40)  # E: dp-budget


def ok_given_to_a_run(people: dp.Table[Person]) -> float:
    return dp.Budget(epsilon=1).run(dp.stats.population_mean, people, Person.age > 40, epsilon=1)
