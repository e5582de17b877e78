"""The type that mypy infers for a clipped column or a condition can be wrong: narrowed, or that of one item."""

import itertools
import math
import operator
from functools import reduce
from typing import Literal

import typedp as dp
from common import Person, Rating

People = dp.Table[Person]
Score = dp.Clipped[int, str, Person]
Small = dp.Clipped[int, Literal["1"], Person]

SMALL, LARGE = Person.age.clip(0, 1), Person.age.clip(0, 100)
ITEMS = [SMALL, SMALL, SMALL]
CONDITIONS = [Person.age > 18, Person.age > 65]
REDUCED = reduce(operator.add, ITEMS)
ACCUMULATED = list(itertools.accumulate(ITEMS))[-1]
HOW_MANY = reduce(operator.add, CONDITIONS)
ALL = reduce(operator.and_, CONDITIONS)
ANY = reduce(lambda first, second: first | second, CONDITIONS)


# Functions that combine items


@dp.analysis(epsilon=1)
def bad_reduced(people: People) -> int:  # dp-unknown-cost
    return dp.laplace(people.sum(REDUCED), scale=1)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_accumulated(people: People) -> int:  # dp-unknown-cost
    return dp.laplace(people.sum(ACCUMULATED), scale=1)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_multiplied(people: People) -> int:  # dp-unknown-cost
    return dp.laplace(people.sum(math.prod([LARGE], start=LARGE)), scale=100)  # E: dp-unknown-cost


@dp.analysis(epsilon=2)
def ok_reduced(people: People) -> int:
    return dp.laplace(people.sum(REDUCED), epsilon=1) + dp.laplace(people.sum(REDUCED.clip(0, 3)), scale=3)


@dp.analysis(epsilon=1)
def bad_conditions_reduced_to_a_number(people: People) -> int:  # dp-sensitivity
    return dp.laplace(people.sum(HOW_MANY), epsilon=1)  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def bad_conditions_summed(people: People) -> int:  # dp-sensitivity
    return dp.laplace(people.sum(sum(CONDITIONS, Person.age > 3)), epsilon=1)  # E: dp-sensitivity


@dp.analysis(epsilon=2)
def ok_conditions_reduced_to_a_condition(people: People) -> int:
    return dp.laplace(people.sum(ALL), scale=1) + dp.laplace(people.sum(ANY), scale=1)


# Narrowed types


@dp.analysis(epsilon=1)
def bad_grown_in_a_loop(people: People) -> int:  # dp-unknown-cost
    total: Score
    total = SMALL
    for _ in range(100):
        total = total + SMALL
    return dp.laplace(people.sum(total), scale=50)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_grown_in_a_loop(people: People) -> int:
    total: Score
    total = SMALL
    for _ in range(100):
        total = total + SMALL
    return dp.laplace(people.sum(total), epsilon=1)


def small() -> Small:
    return SMALL


@dp.analysis(epsilon=1)
def ok_grown_step_by_step(people: People) -> int:
    total: Score
    total = SMALL
    total = -total * 2 + small() + (Person.age > 18)
    return dp.laplace(people.sum(total), scale=4)


@dp.analysis(epsilon=1)
def bad_rebound_by_a_nested_function(people: People) -> int:  # dp-unknown-cost
    value: Score
    value = SMALL

    def widen() -> None:
        nonlocal value
        value = LARGE

    widen()
    return dp.laplace(people.sum(value * 2), scale=2)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_rebound_after_a_lambda(people: People, value: Score) -> int:  # dp-unknown-cost dp-sensitivity
    value = SMALL
    first = lambda: next(iter([value]))  # E: dp-sensitivity
    value = LARGE
    return dp.laplace(people.sum(first()), scale=1)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_no_longer_a_condition(people: People) -> int:  # dp-sensitivity
    value: dp.Col[int, Person]
    value = Person.age > 18
    release = lambda: dp.laplace(people.sum(value), epsilon=1)
    value = Person.age
    return release()  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def ok_still_a_condition(people: People) -> int:
    value = Person.age > 18
    release = lambda: dp.laplace(people.sum(value), epsilon=1)
    value = Person.age > 65
    return release()


class Study:
    def __init__(self) -> None:
        self.value: Score = SMALL

    def widen(self) -> None:
        self.value = LARGE

    @dp.analysis(epsilon=1)
    def bad_rebound_by_a_method(self, people: People) -> int:  # dp-unknown-cost
        self.value = SMALL
        self.widen()
        return dp.laplace(people.sum(self.value), scale=1)  # E: dp-unknown-cost


def doubled(people: People, value: Small) -> int:
    return dp.laplace(people.sum(value * 2), scale=2)


@dp.analysis(epsilon=1)
def ok_a_helper_gets_what_it_declares(people: People) -> int:
    return doubled(people, SMALL)


@dp.analysis(epsilon=1)
def bad_a_helper_gets_more(people: People) -> int:  # dp-unknown-cost
    return doubled(people, LARGE)  # E: dp-unknown-cost


# A key is the same only if its numbers are, and not just their upper bounds


@dp.analysis(rho="1 + edge")
def ok_same_edges(ratings: dp.UserTable[Rating], edge: int) -> dict[int, int]:
    edges = (edge,)
    limited = ratings.limit_by(Rating.stars.bins(edges), keys_per_user=20, rows_per_key=1)
    return dp.gaussian(limited.count_by(Rating.stars.bins((edge,)), [0, 1]), sigma=4)


@dp.analysis(rho="1 + edge")
def bad_edges_that_may_differ(ratings: dp.UserTable[Rating], edge: int, low: bool) -> dict[int, int]:  # dp-budget
    edges = (0,) if low else (edge,)
    limited = ratings.limit_by(Rating.stars.bins(edges), keys_per_user=20, rows_per_key=1)
    return dp.gaussian(limited.count_by(Rating.stars.bins((edge,)), [0, 1]), sigma=4)  # E: dp-budget


# A declared difference is negative only for arguments that the runtime refuses


@dp.analysis(epsilon="total - used")
def ok_the_rest(people: People, total: float, used: float) -> int:
    if not 0 <= used <= total:
        raise ValueError("nothing is left")
    return dp.laplace(people.count(), epsilon=total - used)


@dp.analysis(epsilon="total - used")
def bad_more_than_the_rest(people: People, total: float, used: float) -> int:  # dp-budget
    if not 0 <= used <= total:
        raise ValueError("nothing is left")
    return dp.laplace(people.count(), epsilon=total - used / 2)  # E: dp-budget
