"""Bounds through the arithmetic of clipped columns."""

from common import Person

import typedp as dp


@dp.analysis(epsilon=1)
def ok_product(people: dp.Table[Person]) -> float:
    return dp.laplace(people.sum(Person.age.clip(0, 2) * Person.income.clip(-3, 3)), scale=6)


@dp.analysis(epsilon=1)
def bad_product(people: dp.Table[Person]) -> float:  # dp-budget
    return dp.laplace(people.sum(Person.age.clip(0, 2) * Person.income.clip(-3, 3)), scale=5)  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_constants(people: dp.Table[Person]) -> float:
    return dp.laplace(people.sum(1 - Person.age.clip(0, 2) * -4), scale=9)


@dp.analysis(epsilon=1)
def bad_constants(people: dp.Table[Person]) -> float:  # dp-budget
    return dp.laplace(people.sum(1 - Person.age.clip(0, 2) * -4), scale=8)  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_condition(people: dp.Table[Person]) -> float:
    return dp.laplace(people.sum((Person.age > 30) * Person.income.clip(0, 9)), epsilon=1)


@dp.analysis(epsilon=1)
def bad_condition(people: dp.Table[Person]) -> float:  # dp-budget
    return dp.laplace(people.sum(Person.income.clip(0, 9) * (Person.age > 30)), scale=8)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_one_factor_unclipped(people: dp.Table[Person]) -> float:  # dp-sensitivity
    return dp.laplace(people.sum(Person.age.clip(0, 2) * Person.income), epsilon=1)  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def ok_features_of_mixed_kinds(people: dp.Table[Person]) -> object:
    features = [Person.age > 30, *[Person.state == state for state in ("CA", "NY")], Person.age.clip(0, 99)]
    return dp.stats.linear_regression(people, features, Person.income.clip(0, 9), epsilon=1)


@dp.analysis(epsilon=1)
def bad_feature_unclipped(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.stats.linear_regression(people, [Person.age], Person.income.clip(0, 9), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_hierarchy_of_a_product(people: dp.Table[Person]) -> object:
    return dp.stats.hierarchy(people, [Person.state, Person.age], dp.product(["CA", "NY"], range(99)), epsilon=1)
