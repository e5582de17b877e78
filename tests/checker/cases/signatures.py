"""Declarations: formulas in signatures, defaults, constants, methods, keys and users' mechanisms."""

import abc
import functools
from collections.abc import Sequence
from typing import Final, TypeVar, assert_type, overload
from typing import Literal as L

import numpy as np
from numpy.typing import NDArray

import common
import typedp as dp
from common import QUARTER, STATES, Person, Rating, count_at, half_count

ROUNDS: Final = 4
MOST_ROWS: Final = 3
INCOME: Final = Person.income.clip(0, 1000)
B = TypeVar("B", bound=str)
R = TypeVar("R", bound=dp.Schema)


@dp.analysis(epsilon="ROUNDS * common.QUARTER + len(STATES) * QUARTER")
def ok_constants_by_name(people: dp.Table[Person]) -> list[int]:
    return [count_at(people, QUARTER) for _ in range(2 * ROUNDS)]


@dp.analysis(epsilon="ROUNDS * QUARTER")
def bad_constants_by_name(people: dp.Table[Person]) -> list[int]:  # dp-budget
    return [count_at(people, QUARTER) for _ in range(ROUNDS + 1)]  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_constant_as_a_bound(ratings: dp.Table[Rating, L["MOST_ROWS"]]) -> int:
    assert_type(ratings.count(), dp.Sensitive[int, L["3"]])
    return dp.laplace(ratings.count(), scale=3)


@dp.analysis(epsilon=1)
def bad_more_rows_than_the_constant(ratings: dp.UserTable[Rating]) -> int:  # dp-sensitivity
    return ok_constant_as_a_bound(ratings.limit_rows(4))  # E: dp-sensitivity


@dp.analysis(epsilon=0)
def ok_symbols_show_in_types(people: dp.Table[Person], x: dp.Sensitive[int], cap: int) -> None:
    assert_type(x + x, dp.Sensitive[int, L["x * 2"]])
    assert_type(people.sum(Person.age.clip(0, cap)), dp.Sensitive[int, L["abs(cap)"]])
    top = 50
    assert_type(people.sum(Person.age.clip(0, top)), dp.Sensitive[int, L["50.0"]])
    assert_type(people.sum(INCOME), dp.Sensitive[float, L["1000"]])


@dp.analysis(epsilon=1)
def ok_smaller_bound_for_a_local(people: dp.Table[Person]) -> int:
    total: dp.Sensitive[int, L["5"]] = people.count()
    total = total - total if input() else people.count() * 5
    return dp.laplace(total, scale=5)


@dp.analysis(epsilon=1)
def bad_larger_bound_for_a_local(people: dp.Table[Person]) -> int:  # dp-sensitivity
    total: dp.Sensitive[int, L["5"]] = people.count() * 6  # E: dp-sensitivity
    return dp.laplace(total, epsilon=1)


@dp.analysis(epsilon="1 / x")  # E: dp-unknown-cost
def bad_division_by_a_bound(x: dp.Sensitive[int]) -> None:  # dp-unknown-cost
    pass


@dp.analysis(epsilon="__import__('os').getpid()")  # E: dp-unknown-cost
def bad_formula_is_not_run(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    print()


@dp.analysis(epsilon="2**2**2**2**2**2")  # E: dp-unknown-cost
def bad_absurd_formula(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    print()


@dp.analysis(epsilon="k * eps")
def ok_positional_only(people: dp.Table[Person], k: int, eps: float = 0.5, /) -> list[int]:
    return [count_at(people, eps) for _ in range(k)]


@dp.analysis(epsilon=1)
def bad_positional_only(people: dp.Table[Person]) -> list[int]:  # dp-budget
    return ok_positional_only(people, 3)  # E: dp-budget


@dp.analysis(epsilon="k * eps")
def ok_names_swapped_at_the_call(people: dp.Table[Person], k: int, eps: int) -> list[int]:
    return common.repeat(people, eps, k)


@dp.transform
def ok_capped(people: dp.Table[Person], cap: float) -> dp.Sensitive[float, L["cap"]]:
    return people.sum(Person.income.clip(0, cap))


@dp.analysis(epsilon="cap / 10")
def bad_callee_symbol_is_not_the_callers(people: dp.Table[Person], cap: float) -> float:  # dp-budget
    return dp.laplace(ok_capped(people, 2 * cap), scale=10)  # E: dp-budget


def plain_clip(cap: float) -> dp.Clipped[float, L["cap"], Person]:
    raise NotImplementedError


@dp.analysis(epsilon="cap / 10")
def bad_plain_function_cannot_state_a_formula(people: dp.Table[Person], cap: float) -> float:  # dp-unknown-cost
    return dp.laplace(people.sum(plain_clip(2 * cap)), scale=10)  # E: dp-unknown-cost


@dp.transform
def ok_generic_in_schema_and_bound(table: dp.Table[R, B], keep: dp.Col[bool, R]) -> dp.Table[R, B]:
    return table.where(keep)


@dp.transform
def bad_generic_bound_is_not_kept(table: dp.Table[R, B]) -> dp.Table[R, B]:  # dp-sensitivity return-value
    return table.concat(table)  # E: dp-sensitivity


@dp.analysis(epsilon=2)
def ok_generic_transform_keeps_the_bound(people: dp.Table[Person]) -> int:
    adults = ok_generic_in_schema_and_bound(people.concat(people), Person.age > 17)
    return dp.laplace(adults.count(), scale=1)


@dp.analysis(epsilon="people * values / 100")
def ok_clipped_parameter(people: dp.Table[Person, str], values: dp.Clipped[float, str, Person]) -> float:
    return dp.laplace(people.sum(values), scale=100)


@dp.analysis(epsilon=9)
def bad_clipped_argument(people: dp.Table[Person]) -> float:  # dp-budget
    return ok_clipped_parameter(people, INCOME)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def ok_three_rows(ratings: dp.Table[Rating, L["3"]]) -> int:
    return dp.laplace(ratings.count(), epsilon=0.5)


@dp.analysis(epsilon=1)
def ok_partition_on_the_limited_key(ratings: dp.UserTable[Rating], books: list[str]) -> dict[str, int]:
    limited = ratings.limit_by(Rating.book, keys_per_user=2, rows_per_key=3)
    return limited.where(Rating.stars > 1).partition(Rating.book, books).map(ok_three_rows)


@dp.analysis(epsilon=100)
def bad_partition_on_another_key(ratings: dp.UserTable[Rating]) -> dict[float, int]:  # dp-sensitivity
    limited = ratings.limit_by(Rating.book, keys_per_user=2, rows_per_key=3)
    return limited.partition(Rating.stars, [1.0, 2.0]).map(ok_three_rows)  # E: dp-sensitivity


@dp.analysis(rho=0.5)
def ok_tighter_l2_on_the_limited_key(ratings: dp.UserTable[Rating], books: list[str]) -> dict[str, int]:
    return dp.gaussian(ratings.limit_by(Rating.book, keys_per_user=4, rows_per_key=3).count_by(Rating.book, books), sigma=6)


@dp.transform
def bad_parts_are_not_forgotten(  # dp-sensitivity
    ratings: dp.UserTable[Rating], books: list[str]
) -> dp.Partition[str, Rating, L["1"]]:
    return ratings.limit_by(Rating.book, keys_per_user=5, rows_per_key=1).partition(Rating.book, books)  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def ok_both_tables(part: dp.Table[Person], whole: dp.Table[Person]) -> int:
    return dp.laplace(part.count() + whole.count(), epsilon=1)


@dp.analysis(epsilon=1)
def bad_whole_table_in_every_part(people: dp.Table[Person]) -> dict[str, int]:  # dp-leak
    return people.partition(Person.state, STATES).map(ok_both_tables, people)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_map_of_a_plain_function(people: dp.Table[Person]) -> dict[str, str]:  # dp-unknown-cost
    return people.partition(Person.state, STATES).map(repr)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_column_of_another_table(people: dp.Table[Person]) -> dict[str, int]:  # arg-type
    return dp.laplace(people.count_by(Rating.book, ["a"]), epsilon=1)  # E: arg-type


@dp.analysis(epsilon=1)
def ok_vector_arithmetic(people: dp.Table[Person]) -> NDArray[np.float64]:
    cells = dp.stack([people.count(), people.where(Person.age > 3).count()], norm=dp.L1)
    assert_type(cells[0] * 2, dp.Sensitive[int, L["4"]])
    return dp.laplace((cells - np.array([0.5, 1.5])) / 2, scale=1)


@dp.analysis(epsilon=1)
def bad_sum_has_the_weaker_norm(people: dp.Table[Person]) -> None:  # dp-sensitivity
    dp.laplace(dp.stack([people.count()], norm=dp.L1) + dp.stack([people.count()]), epsilon=1)  # E: dp-sensitivity


@dp.mechanism
def noisy_sign(value: dp.Sensitive[int], *, epsilon: float = 0.5) -> dp.Costs[bool, L["epsilon"]]:
    return bool(dp.raw(value) + dp.noise.discrete_laplace(dp.bound_of(value) / epsilon) > 0)


@dp.analysis(epsilon=1)
def ok_own_mechanism(people: dp.Table[Person]) -> bool:
    return noisy_sign(people.count()) and noisy_sign(people.count() - 5, epsilon=0.5)


@dp.analysis(epsilon=0.4)
def bad_own_mechanism(people: dp.Table[Person]) -> bool:  # dp-budget
    return noisy_sign(people.count())  # E: dp-budget


@overload
def two_ways(value: dp.Sensitive[int], *, epsilon: float) -> dp.Costs[int, L["epsilon"]]: ...
@overload
def two_ways(value: dp.Sensitive[int], *, scale: float) -> dp.Costs[int, L["value / scale"]]: ...
@dp.mechanism
def two_ways(value: dp.Sensitive[int], *, epsilon: float = 0, scale: float = 0) -> int:
    return dp.laplace(value, epsilon=epsilon) if epsilon else dp.laplace(value, scale=scale)


@dp.analysis(epsilon=1)
def ok_overloaded_mechanism(people: dp.Table[Person]) -> int:
    return two_ways(people.count(), epsilon=0.5) + two_ways(people.count(), scale=2)


@dp.analysis(epsilon=1)
def bad_overloaded_mechanism(people: dp.Table[Person]) -> int:  # dp-budget
    return two_ways(people.count() * 3, scale=2)  # E: dp-budget


def pretends(value: dp.Sensitive[int]) -> dp.Costs[int, L["0"]]:
    return 0


@dp.analysis(epsilon=1)
def bad_cost_without_the_decorator(people: dp.Table[Person]) -> int:  # dp-leak
    return pretends(people.count())  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_raw_outside_a_mechanism(people: dp.Table[Person]) -> object:  # dp-leak
    return dp.raw(people.count())  # E: dp-leak


@dp.analysis(epsilon=1)
@functools.cache  # E: dp-unchecked
def bad_decorator_beneath(people: dp.Table[Person]) -> int:  # dp-unchecked
    return 0


@dp.analysis(epsilon=1)
async def bad_async(people: dp.Table[Person]) -> int:  # E: dp-unchecked  # dp-unchecked
    return half_count(people)


class Study(abc.ABC):
    SHARE: Final = 0.5

    def __init__(self, people: dp.Table[Person], eps: float) -> None:
        self.people, self.eps = people, eps

    @abc.abstractmethod
    @dp.analysis(epsilon=1)
    def ok_abstract(self, people: dp.Table[Person]) -> int: ...

    @staticmethod
    @dp.analysis(epsilon=0.5)
    def ok_static(people: dp.Table[Person]) -> int:
        return half_count(people)

    @dp.transform
    def ok_transform_method(self, x: dp.Sensitive[int], k: int) -> dp.Sensitive[int, L["k * x"]]:
        return x * k

    @dp.analysis(epsilon=3)
    def ok_methods_and_class_constants(self, people: dp.Table[Person]) -> int:
        twice = self.ok_transform_method(people.count(), 2)
        return dp.laplace(twice, scale=1) + count_at(people, self.SHARE) + Study.ok_static(people)

    @dp.analysis(epsilon=1)
    def bad_data_in_an_attribute(self) -> int:  # dp-scope
        return half_count(self.people)  # E: dp-scope

    @dp.analysis(epsilon=1)
    def bad_amount_in_an_attribute(self, people: dp.Table[Person]) -> int:  # dp-unknown-cost
        return count_at(people, self.eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_analysis_as_a_parameter(people: dp.Table[Person], step: dp.Analysis[[dp.Table[Person]], int, dp.Pure[L["0.5"]]]) -> int:
    return step(people) + step(people)


@dp.analysis(epsilon=1)
def ok_passing_an_analysis(people: dp.Table[Person]) -> int:
    return ok_analysis_as_a_parameter(people, half_count)


@dp.analysis(epsilon=1)
def bad_analysis_of_any_cost(people: dp.Table[Person], step: dp.Analysis[[dp.Table[Person]], int, dp.Pure[str]]) -> int:  # dp-unknown-cost
    return step(people)  # E: dp-unknown-cost


def ok_a_budget_for_each_pass(people: dp.Table[Person], amounts: Sequence[float]) -> None:
    for eps in amounts:
        budget = dp.Budget(epsilon=0.5)
        budget.run(half_count, people)
        dp.Budget(epsilon=eps).run(count_at, people, eps)


def ok_runs_on_either_branch(people: dp.Table[Person], adults: bool) -> None:
    budget = dp.Budget(epsilon=0.5)
    if adults:
        budget.run(half_count, people.where(Person.age > 17))
    else:
        budget.run(half_count, people)
    budget = dp.Budget(epsilon=0.5)
    budget.run(half_count, people)


def bad_second_run(people: dp.Table[Person]) -> None:  # dp-budget
    budget = dp.Budget(epsilon=1)
    share = 0.6
    budget.run(count_at, people, share)
    print(budget.run(count_at, people, eps=share))  # E: dp-budget


def bad_run_with_too_many_rows(people: dp.Table[Person]) -> None:  # dp-sensitivity
    dp.Budget(epsilon=1).run(half_count, people.concat(people))  # E: dp-sensitivity
