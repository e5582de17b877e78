"""Amounts and lengths that come from calls, factories, enums and records, and locals that change their bounds."""

import enum
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, assert_type

from common import Person, Rating, count_at

import typedp as dp

People = dp.Table[Person]
REGIONS = ["north", "south"]
UPPER = list(map(str.upper, REGIONS))
JOINED = functools.reduce(lambda a, b: a + b, REGIONS)
NESTED = [[1], [2]]
list(map(lambda inner: inner.append(3), NESTED))
SHARES = (0.25, 0.75)


@dp.analysis(epsilon=1)
def ok_list_that_is_mapped(people: People) -> object:
    return [count_at(people, 0.5) for _ in REGIONS]


@dp.analysis(epsilon=1)
def bad_inner_list_that_map_hands_on(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 1) for _ in NESTED[0]]  # E: dp-unknown-cost


@dp.analysis(epsilon=sum(share for share in SHARES))
def ok_cost_from_a_generator(people: People) -> object:
    return [count_at(people, share) for share in SHARES]


@dp.analysis(epsilon=sum(share for share in SHARES if share < 0.5))
def bad_cost_from_a_filtered_generator(people: People) -> object:  # dp-budget
    return count_at(people, 0.5)  # E: dp-budget


@dataclass(frozen=True)
class Privacy:
    epsilon: float = 1.0

    def first(self, amounts: Sequence[float]) -> float:
        return amounts[0]

    def extreme(self, largest: bool) -> float:
        return sorted([1.0, 5.0], reverse=largest)[-1]

    def halves(self, total: float) -> tuple[float, float]:
        return total / 2, total / 2

    def split(self, weights: Sequence[int]) -> list[float]:
        total = sum(weights)
        if total <= 0:
            raise ValueError("no weight")
        return [self.epsilon * weight / total for weight in weights]


@dataclass(frozen=True)
class Settings:
    privacy: Privacy = field(default_factory=Privacy)


SETTINGS = Settings()


@dp.analysis(epsilon=SETTINGS.privacy.epsilon)
def ok_method_of_a_field_from_a_factory(people: People) -> object:
    first, second = SETTINGS.privacy.split([1, 3])
    return count_at(people, first), count_at(people, second)


@dp.analysis(epsilon=SETTINGS.privacy.epsilon)
def bad_result_of_a_call_grows(people: People) -> object:  # dp-budget
    shares = SETTINGS.privacy.split([1, 1])
    shares.append(0.5)
    return [count_at(people, share) for share in shares]  # E: dp-budget


@dp.analysis(epsilon="eps")
def ok_method_on_a_parameter(people: People, eps: float) -> object:
    first, second = SETTINGS.privacy.halves(total=eps)
    return count_at(people, first), count_at(people, second)


@dp.analysis(epsilon="eps")
def bad_method_on_twice_the_parameter(people: People, eps: float) -> object:  # dp-budget
    first, second = SETTINGS.privacy.halves(2 * eps)
    count_at(people, first)
    return count_at(people, second)  # E: dp-budget


@dp.analysis(epsilon="sum(shares)")
def ok_weights_come_second_in_a_zip(people: People, ages: Sequence[int], shares: Sequence[float]) -> object:
    return [count_at(people.where(Person.age > age), share) for age, share in zip(ages, shares, strict=True)]


@dp.analysis(epsilon="sum(shares)")
def bad_other_half(people: People, ages: Sequence[int], shares: Sequence[float]) -> object:  # dp-unknown-cost
    return [count_at(people, age) for age, _ in zip(ages, shares, strict=True)]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def ok_neighbours_by_slices(people: People, cuts: Sequence[int], eps: float) -> object:
    if len(cuts) < 2:
        raise ValueError("no band")
    return [count_at(people, eps / (len(cuts) - 1)) for _ in zip(cuts, cuts[1:], strict=False)]


@dp.analysis(epsilon="eps")
def bad_slice_drops_one_only(people: People, cuts: Sequence[int], eps: float) -> object:  # dp-unknown-cost
    if len(cuts) < 3:
        raise ValueError("no band")
    return [count_at(people, eps / (len(cuts) - 2)) for _ in cuts[:-1]]  # E: dp-unknown-cost


class Tier(enum.Enum):
    LOW = 0.1
    HIGH = 0.6


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


@dp.analysis(epsilon=0.6)
def ok_value_of_any_member(people: People, tier: Tier) -> int:
    return count_at(people, tier.value)


@dp.analysis(epsilon=0.5)
def bad_value_of_the_largest_member(people: People, tier: Tier) -> int:  # dp-budget
    return count_at(people, tier.value)  # E: dp-budget


@dp.analysis(epsilon=2)
def bad_flags_combine(people: People, access: Access) -> int:  # dp-unknown-cost
    return count_at(people, access.value)  # E: dp-unknown-cost


@dp.analysis(epsilon="len(states) * eps")
def ok_list_that_is_emptied(people: People, states: Sequence[str], eps: float) -> None:
    todo = list(states)
    while todo:
        count_at(people.where(Person.state == todo.pop()), eps)


@dp.analysis(epsilon=1)
def bad_dict_is_popped_with_a_default(people: People) -> None:  # dp-unknown-cost
    todo = {"a": 1}
    while todo:
        todo.pop("b", None)
        count_at(people, 1)  # E: dp-unknown-cost


class Query(NamedTuple):
    age: int
    epsilon: float


@dp.analysis(epsilon=1)
def ok_epsilons_in_records(people: People, queries: Sequence[Query]) -> object:
    if any(query.epsilon <= 0 for query in queries) or not sum(query.epsilon for query in queries) <= 1:
        raise ValueError("over budget")
    return [count_at(people.where(Person.age > query.age), query.epsilon) for query in queries]


@dp.analysis(epsilon=1)
def bad_sum_of_records_may_be_nan(people: People, queries: Sequence[Query]) -> object:  # dp-unknown-cost
    if any(query.epsilon <= 0 for query in queries) or sum(query.epsilon for query in queries) > 1:
        raise ValueError("over budget")
    return [count_at(people, query.epsilon) for query in queries]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_total_that_grows(people: People) -> int:
    total = people.count()
    for age in (30, 60):
        total += people.where(Person.age > age).count()
    return dp.laplace(total, epsilon=1)


@dp.analysis(epsilon=1)
def bad_total_outgrows_its_scale(people: People) -> int:  # dp-budget
    total = people.count()
    total += people.count()
    return dp.laplace(total, scale=1)  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_limit_in_each_branch(ratings: dp.UserTable[Rating], heavy: bool) -> int:
    if heavy:
        rows = ratings.limit_rows(3)
    else:
        rows = ratings.limit_rows(20)
    return dp.laplace(rows.count(), scale=20)


@dp.analysis(epsilon=1)
def bad_limit_in_the_other_branch(ratings: dp.UserTable[Rating], heavy: bool) -> int:  # dp-budget
    if heavy:
        rows = ratings.limit_rows(3)
    else:
        rows = ratings.limit_rows(20)
    return dp.laplace(rows.count(), scale=3)  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_first_bound_by_unpacking(people: People) -> int:
    rows, copies = people, 2
    rows = rows.concat(people)
    return dp.laplace(rows.count(), scale=copies)


@dp.analysis(epsilon=1)
def bad_rebound_clip_is_wider(people: People, wide: bool) -> int:  # dp-budget
    ages = Person.age.clip(0, 10)
    if wide:
        ages = Person.age.clip(0, 100)
    return dp.laplace(people.sum(ages), scale=10)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_rebound_to_another_schema(people: People, ratings: dp.UserTable[Rating]) -> int:  # assignment
    rows = people.where(Person.age > 1)
    rows = ratings.limit_rows(3)  # E: assignment
    return dp.laplace(rows.count(), epsilon=1)


@dp.analysis(epsilon=1)
def ok_rebound_to_the_same_bound_keeps_it(people: People) -> int:
    rows = people.where(Person.age > 1)
    rows = rows.where(Person.age < 90)
    assert_type(rows, dp.Table[Person, Literal["1"]])
    return dp.laplace(rows.count(), scale=1)


@dp.analysis(epsilon=1)
def bad_second_pass_keeps_other_errors(people: People) -> int:  # name-defined
    total = people.count()
    total += people.count()
    print(undefined)  # E: name-defined  # noqa: F821
    return dp.laplace(total, epsilon=1)


@dp.analysis(epsilon=0.25)
def bad_local_import_is_rebound(people: People, more: bool) -> int:  # dp-unknown-cost
    from constants import LOW as share

    if more:
        share = 100.0
    return count_at(people, SETTINGS.privacy.first([share]))  # E: dp-unknown-cost


@dp.analysis(epsilon=0.6)
def bad_member_comes_from_any(people: People, other: Any) -> int:  # dp-unknown-cost
    tier: Tier = other
    return count_at(people, tier.value)  # E: dp-unknown-cost


@dataclass(frozen=True)
class Bands:
    cuts: list[int]

    def __post_init__(self) -> None:
        self.cuts.append(99)


def some_cuts() -> list[int]:
    cuts = [18]
    _ = Bands(cuts)
    return cuts


CUTS = some_cuts()


@dp.analysis(epsilon=1)
def bad_record_changes_the_callers_list(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 1) for _ in CUTS]  # E: dp-unknown-cost


@dataclass(frozen=True)
class Lavish:
    def __share(self) -> float:
        return 5.0

    def share(self) -> float:
        return self.__share()


@dataclass(frozen=True)
class Frugal(Lavish):
    def __share(self) -> float:
        return 1.0


SHARE = Frugal().share()


@dp.analysis(epsilon=1)
def bad_private_method_is_that_of_the_base(people: People) -> int:  # dp-unknown-cost
    return count_at(people, SHARE)  # E: dp-unknown-cost


def appended(items: Any, item: Any) -> Any:
    items.append(item)
    return items


START = [1]
functools.reduce(appended, *([2], START))


@dp.analysis(epsilon=1)
def bad_starred_argument_is_the_start_of_reduce(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 1) for _ in START]  # E: dp-unknown-cost


@dataclass(frozen=True)
class Boosted:
    epsilon: float

    def boost(self) -> None:
        object.__setattr__(self, "epsilon", 5.0)


@dataclass(frozen=True)
class Rounded:
    epsilon: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", round(self.epsilon, 2))


@dp.analysis(epsilon="plan.epsilon")
def bad_method_forces_a_field(people: People, plan: Boosted) -> int:  # dp-unknown-cost
    plan.boost()
    return count_at(people, plan.epsilon)  # E: dp-unknown-cost


@dp.analysis(epsilon="plan.epsilon")
def ok_field_is_forced_only_as_it_is_made(people: People, plan: Rounded) -> int:
    return count_at(people, plan.epsilon)


@dp.analysis(epsilon=1)
def bad_order_depends_on_a_parameter(people: People, largest: bool) -> int:  # dp-unknown-cost
    return count_at(people, SETTINGS.privacy.extreme(largest))  # E: dp-unknown-cost


@dataclass(frozen=True)
class Rules:
    def by_options(self, level: int) -> float:
        return 5.0 if {"level": level} == {"level": 3} else 1.0

    def by_overlap(self, level: int) -> float:
        return 1.0 + len({"level": level}.items() & {"level": 3}.items())

    def ladder(self, total: float) -> list[float]:
        return [total * step / 500500 for step in range(1, 1001)]

    def scaled(self, total: float, times: int = 1) -> float:
        return total * times

    def size(self, total: float, times: float = abs(-2)) -> float:
        return total * times

    def doubled(self, total: float) -> float:
        return total * pow(0.5, -1)


def abs(value: float) -> float:
    return 1.0


def scaled(total: float, *, times: int = 1) -> float:
    return total * times


if len(UPPER) > 2:

    def pow(base: float, power: int) -> float:
        return base


RULES = Rules()
Rules.scaled.__defaults__ = (2,)
scaled.__kwdefaults__ = {"times": 2}


@dp.analysis(epsilon=1)
def bad_dicts_of_parameters_are_compared(people: People, level: int) -> int:  # dp-unknown-cost
    return count_at(people, RULES.by_options(level))  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_items_of_parameters_are_compared(people: People, level: int) -> int:  # dp-unknown-cost
    return count_at(people, RULES.by_overlap(level))  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_too_many_amounts_to_follow(people: People, eps: float) -> object:  # dp-unknown-cost
    return count_at(people, RULES.ladder(eps)[0])  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_method_gets_other_defaults(people: People, eps: float) -> int:  # dp-unknown-cost
    return count_at(people, RULES.scaled(eps))  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_helper_gets_other_defaults(people: People, eps: float) -> int:  # dp-unknown-cost
    return count_at(people, scaled(eps))  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_builtin_is_hidden_only_later(people: People, eps: float) -> int:  # dp-unknown-cost
    return count_at(people, RULES.size(eps))  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_builtin_is_hidden_under_a_condition(people: People, eps: float) -> int:  # dp-unknown-cost
    return count_at(people, RULES.doubled(eps))  # E: dp-unknown-cost


@dp.analysis(epsilon="len(tops) * len(bottoms)")
def bad_rows_of_two_zips(people: People, tops: Sequence[float], bottoms: Sequence[float]) -> None:  # dp-unknown-cost
    for above in zip(tops):
        for below in zip(bottoms):
            for top in above:
                for bottom in below:
                    count_at(people, top / bottom)  # E: dp-unknown-cost
