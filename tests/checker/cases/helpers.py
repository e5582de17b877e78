"""A plain function is verified at each call, with the values that its variables have then."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from common import STATES, Person, Rating, count_at, half_count

import typedp as dp

People: TypeAlias = dp.Table[Person]
KEPT: list[object] = []


def later(task: Callable[..., object]) -> None: ...


def noisy_count(people: People, eps: float = 0.5) -> int:
    return dp.laplace(people.count(), epsilon=eps)


def twice(people: People, eps: float) -> int:
    return noisy_count(people, eps) + noisy_count(people, eps)


def exact_count(people: People) -> dp.Sensitive[int]:
    return people.count()


def keep(people: People) -> None:
    KEPT.append(people)


def again(people: People, k: int) -> int:
    return noisy_count(people) + (again(people, k - 1) if k else 0)


def run_twice(people: People, task: Callable[[People], int]) -> int:
    return task(people) + task(people)


@dp.transform
def adults(people: dp.Table[Person, str]) -> dp.Table[Person, str]:
    return people.where(Person.age >= 18)


@dp.transform
def adults_twice(people: dp.Table[Person, str]) -> dp.Table[Person, str]:
    return people.where(Person.age >= 18).concat(people)


@dp.analysis(epsilon=1)
def ok_helper_of_a_helper(people: People) -> object:
    return twice(people, 0.25), noisy_count(people)


@dp.analysis(epsilon=1)
def bad_helper_of_a_helper(people: People) -> object:  # dp-budget
    return twice(people, 0.3), noisy_count(people)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_default_amount(people: People) -> object:  # dp-budget
    return [noisy_count(people) for _ in STATES]  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_helper_gives_a_private_value(people: People) -> object:
    return dp.laplace(exact_count(people), scale=1)


@dp.analysis(epsilon=1)
def bad_helper_gives_a_private_value(people: People) -> object:  # dp-leak
    return exact_count(people)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_helper_keeps_the_table(people: People) -> None:  # dp-leak
    keep(people)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_helper_calls_itself(people: People) -> object:  # dp-unknown-cost
    return again(people, 1)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_helper_runs_a_helper(people: People) -> object:
    return run_twice(people, noisy_count)


@dp.analysis(epsilon=1)
def bad_helper_runs_a_helper(people: People) -> object:  # dp-budget
    return run_twice(people, lambda rows: twice(rows, 0.5))  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_helper_handed_to_other_code(people: People) -> None:  # dp-unknown-cost
    later(noisy_count)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_nested_function(people: People) -> object:
    def release(age: int) -> int:
        return count_at(people.where(Person.age > age), 0.5)

    return release(18), release(65)


@dp.analysis(epsilon=1)
def bad_nested_function_called_too_often(people: People) -> object:  # dp-budget
    def release(age: int) -> int:
        return count_at(people.where(Person.age > age), 0.5)

    return [release(age) for age in (18, 40, 65)]  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_nested_function_returned(people: People) -> object:  # dp-unknown-cost
    def release() -> int:
        return half_count(people)  # E: dp-unknown-cost

    return release


@dp.analysis(epsilon=1)
def bad_nested_function_as_a_sort_key(people: People) -> object:  # dp-unknown-cost
    return sorted(STATES, key=lambda s: half_count(people.where(Person.state == s)))  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_nested_function_raises_the_amount(people: People) -> object:  # dp-budget
    eps = 0.5

    def release() -> int:
        nonlocal eps
        eps *= 2
        return count_at(people, eps / 2)

    return release(), release()  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_lambda_binds_late(people: People) -> object:  # dp-budget
    eps = 0.1
    release = lambda: count_at(people, eps)
    eps = 5
    return release()  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_default_binds_early(people: People) -> object:
    eps = 0.1

    def release(amount: float = eps) -> int:
        return count_at(people, amount)

    eps = 5
    return release()


@dp.analysis(epsilon=1)
def bad_lambdas_share_the_loop_variable(people: People) -> object:  # dp-unknown-cost
    tasks: list[Callable[[], int]] = []
    for eps in (0.1, 0.9):
        tasks.append(lambda: count_at(people, eps))  # E: dp-unknown-cost
    return [task() for task in tasks]


@dp.analysis(epsilon=1)
def bad_lambdas_share_the_variable_of_a_comprehension(people: People) -> object:  # dp-unknown-cost
    tasks: list[Callable[[], int]] = [lambda: count_at(people, eps) for eps in (0.1, 0.9)]  # E: dp-unknown-cost
    return [task() for task in tasks]


@dp.analysis(epsilon=1)
def bad_lambda_sees_a_later_table(people: People) -> object:  # dp-budget
    rows: dp.Table[Person, str] = people
    release = lambda: dp.laplace(rows.count(), scale=1)
    rows = people.concat(people)
    return release()  # E: dp-budget


@dp.analysis(epsilon=0.5)
def bad_costlier_of_two_functions(people: People, careful: bool) -> object:  # dp-budget
    release = (lambda: count_at(people, 0.5)) if careful else (lambda: count_at(people, 1))
    return release()  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_partial(people: People) -> object:
    release = partial(count_at, eps=0.25)
    return [release(people.where(Person.state == s)) for s in STATES]


@dp.analysis(epsilon=1)
def bad_partial_overridden(people: People) -> object:  # dp-budget
    release = partial(count_at, eps=0.25)
    return release(people, eps=2)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_partial_handed_to_other_code(people: People) -> None:  # dp-leak
    later(partial(count_at, people, 0.5))  # E: dp-leak


@dp.analysis(epsilon=2)
def bad_lazy_map(people: People) -> object:  # dp-unknown-cost
    return map(lambda s: half_count(people), STATES)  # E: dp-unknown-cost


@dp.analysis(epsilon=2)
def ok_map_used_up(people: People) -> object:
    return list(map(lambda s: half_count(people), STATES))


@dp.analysis(epsilon=1)
def ok_lambda_on_parts(people: People) -> object:
    return people.partition(Person.state, STATES).map(lambda part: count_at(part, 1))


@dp.analysis(epsilon=1)
def ok_helper_on_parts(people: People) -> object:
    return people.partition(Person.state, STATES).map(partial(twice, eps=0.5))


@dp.analysis(epsilon=1)
def bad_parts_overspend(people: People) -> object:  # dp-budget
    return people.partition(Person.state, STATES).map(partial(twice, eps=0.6))  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_parts_of_doubled_rows(people: People) -> object:  # dp-budget
    return people.concat(people).partition(Person.state, STATES).map(lambda part: count_at(part, 1))  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_part_ignored_for_the_whole(people: People) -> object:  # dp-leak
    return people.partition(Person.state, STATES).map(lambda part: count_at(people, 1))  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_whole_bound_by_partial(people: People) -> object:  # dp-leak
    def release(part: People, whole: People) -> int:
        return count_at(whole, 1)

    return people.partition(Person.state, STATES).map(partial(release, whole=people))  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_whole_as_a_default(people: People) -> object:  # dp-leak
    def release(part: People, whole: People = people) -> int:
        return count_at(whole, 1)

    return people.partition(Person.state, STATES).map(release)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_whole_as_the_default_of_another_function(people: People) -> object:  # dp-leak
    def release(whole: People = people) -> int:
        return count_at(whole, 1)

    return people.partition(Person.state, STATES).map(lambda part: release())  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_part_kept_for_the_next(people: People) -> object:  # dp-leak
    last: People | None = None

    def release(part: People) -> int:
        nonlocal last
        last = part if last is None else last
        return count_at(last, 1)

    return people.partition(Person.state, STATES).map(release)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_part_kept_in_a_list(people: People) -> object:  # dp-leak
    seen: list[People] = []

    def release(part: People) -> int:
        seen.append(part)
        return count_at(seen[0], 1)

    return people.partition(Person.state, STATES).map(release)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_amount_grows_from_part_to_part(people: People) -> object:  # dp-unknown-cost
    eps = 0.5

    def release(part: People) -> int:
        nonlocal eps
        eps *= 2
        return count_at(part, eps)

    return people.partition(Person.state, STATES).map(release)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_part_returned(people: People) -> object:  # dp-leak
    return people.partition(Person.state, STATES).map(lambda part: part.count())  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_filter_keeps_the_bound(people: People) -> object:
    return dp.laplace(adults(people).count(), scale=1)


@dp.analysis(epsilon=1)
def bad_transform_does_more_than_filter(people: People) -> object:  # dp-unknown-cost
    return dp.laplace(adults_twice(people).count(), scale=1)  # E: dp-unknown-cost


@dp.analysis(rho=1)
def ok_key_by_its_expression(ratings: dp.UserTable[Rating]) -> object:
    rows = ratings.limit_by(Rating.stars > 3, keys_per_user=2, rows_per_key=1)
    liked = Rating.stars > 3
    return dp.gaussian(rows.count_by(liked, (True, False)), sigma=1)


@dp.analysis(rho=1)
def bad_key_with_another_constant(ratings: dp.UserTable[Rating]) -> object:  # dp-budget
    rows = ratings.limit_by(Rating.stars > 3, keys_per_user=2, rows_per_key=1)
    return dp.gaussian(rows.count_by(Rating.stars > 4, (True, False)), sigma=1)  # E: dp-budget


@dp.analysis(rho=1)
def bad_key_spelled_alike(ratings: dp.UserTable[Rating], cut: int) -> object:  # dp-budget
    rows = ratings.limit_by(Rating.stars > cut, keys_per_user=2, rows_per_key=1)
    cut += 1
    return dp.gaussian(rows.count_by(Rating.stars > cut, (True, False)), sigma=1)  # E: dp-budget


@dp.analysis(rho=1)
def bad_key_rebound(ratings: dp.UserTable[Rating]) -> object:  # dp-budget
    key = Rating.stars > 3
    rows = ratings.limit_by(key, keys_per_user=2, rows_per_key=1)
    key = Rating.book == "Emma"
    return dp.gaussian(rows.count_by(key, (True, False)), sigma=1)  # E: dp-budget


unchecked: Callable[[Any], Any] = copy.copy


@dp.analysis(epsilon=1)
def bad_fault_spoils_its_own_input(people: People) -> object:  # dp-leak
    value: object = None
    for _ in range(2):
        value = str(value) if value else people.count()  # E: dp-leak
    return value


@dp.analysis(epsilon=1)
def bad_fault_is_stored_beside_its_input(people: People) -> object:  # dp-leak
    counts = [people.count()]
    counts.append(unchecked(counts[0]))  # E: dp-leak
    return counts  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_fault_rebinds_in_a_loop(people: People) -> object:  # dp-leak
    total = people.count()
    for _ in range(2):
        total = unchecked(total)  # E: dp-leak
    return total
