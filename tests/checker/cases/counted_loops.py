"""A `while` loop, a recursion or a library's result has a count only where every path keeps to it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from common import STATES, Person, count_at, half_count

import typedp as dp

People: TypeAlias = dp.Table[Person]


def shown(items: Sequence[str]) -> Iterator[str]:
    for item in items:
        print(item)
        yield item


def doubled(items: Sequence[str]) -> Iterator[str]:
    for item in items:
        yield item
        yield item


@dp.analysis(epsilon="k * eps")
def ok_counter(people: People, k: int, eps: float) -> None:
    i = 0
    while i < k:
        count_at(people, eps)
        i += 1


@dp.analysis(epsilon="k * eps")
def bad_counter_includes_the_end(people: People, k: int, eps: float) -> None:  # dp-budget
    i = 0
    while i <= k:
        count_at(people, eps)  # E: dp-budget
        i += 1


@dp.analysis(epsilon="k * eps")
def bad_counter_starts_below_zero(people: People, k: int, eps: float) -> None:  # dp-budget
    i = -1
    while i < k:
        count_at(people, eps)  # E: dp-budget
        i += 1


@dp.analysis(epsilon=1)
def bad_continue_before_the_increment(people: People) -> None:  # dp-unknown-cost
    i = 0
    while i < 2:
        if half_count(people) < 0:  # E: dp-unknown-cost
            continue
        i += 1


@dp.analysis(epsilon=1)
def ok_continue_after_the_increment(people: People) -> None:
    i = 0
    while i < 2:
        i += 1
        if half_count(people) < 0:
            continue


@dp.analysis(epsilon=1)
def bad_increment_in_one_branch(people: People) -> None:  # dp-unknown-cost
    i = 0
    while i < 2:
        if half_count(people) > 0:  # E: dp-unknown-cost
            i += 1


@dp.analysis(epsilon=1)
def bad_increment_skipped_by_an_error(people: People) -> None:  # dp-unknown-cost
    i = 0
    while i < 2:
        try:
            print(1 / half_count(people))  # E: dp-unknown-cost
            i += 1
        except ZeroDivisionError:
            pass


@dp.analysis(epsilon=1)
def bad_counter_reset(people: People) -> None:  # dp-unknown-cost
    i = 0
    while i < 2:
        i += 1
        if half_count(people) < 0:  # E: dp-unknown-cost
            i = 0


@dp.analysis(epsilon=1)
def bad_counter_reset_by_an_inner_loop(people: People) -> None:  # dp-unknown-cost
    i = 0
    while i < 2:
        half_count(people)  # E: dp-unknown-cost
        i += 1
        for i in range(1):
            pass


@dp.analysis(epsilon=1)
def bad_counter_reset_by_a_nested_function(people: People) -> None:  # dp-unknown-cost
    i = 0

    def again() -> None:
        nonlocal i
        i = 0

    while i < 2:
        half_count(people)  # E: dp-unknown-cost
        i += 1
        again()


@dp.analysis(epsilon="k * eps")
def bad_limit_moves(people: People, k: int, eps: float) -> None:  # dp-unknown-cost
    i = 0
    while i < k:
        i += 1
        if count_at(people, eps) < 0:  # E: dp-unknown-cost
            k += 1


@dp.analysis(epsilon=1)
def bad_counter_goes_the_wrong_way(people: People) -> None:  # dp-unknown-cost
    i = 0
    while i < 2:
        half_count(people)  # E: dp-unknown-cost
        i -= 1


@dp.analysis(epsilon=1)
def bad_counter_steps_over_its_end(people: People) -> None:  # dp-unknown-cost
    i = 0
    while i != 3:
        half_count(people)  # E: dp-unknown-cost
        i += 2


@dp.analysis(epsilon=1)
def bad_counter_or_another_reason(people: People) -> None:  # dp-unknown-cost
    i, last = 0, 0
    while i < 2 or last < 0:
        last = half_count(people)  # E: dp-unknown-cost
        i += 1


@dp.analysis(epsilon=1)
def ok_counter_and_another_reason(people: People) -> None:
    i, last = 0, 0
    while i < 2 and last >= 0:
        last = half_count(people)
        i += 1


@dp.analysis(epsilon=1)
def bad_condition_spends_once_more(people: People) -> None:  # dp-budget
    i = 0
    while half_count(people) > 0 and i < 2:  # E: dp-budget
        i += 1


@dp.analysis(epsilon="k * eps")
def ok_countdown(people: People, k: int, eps: float) -> None:
    while k > 0:
        count_at(people, eps)
        k -= 1


@dp.analysis(epsilon=1)
def bad_countdown_from_a_negative_number(people: People, k: int) -> None:  # dp-unknown-cost
    if k > 2:
        raise ValueError("k")
    while k:
        half_count(people)  # E: dp-unknown-cost
        k -= 1


@dp.analysis(epsilon=1)
def ok_endless_with_a_counted_break(people: People) -> None:
    i = 0
    while True:
        if i >= 2:
            break
        half_count(people)
        i += 1


@dp.analysis(epsilon=1)
def bad_break_comes_after_the_spend(people: People) -> None:  # dp-budget
    i = 0
    while True:
        half_count(people)  # E: dp-budget
        if i >= 2:
            break
        i += 1


@dp.analysis(epsilon=1)
def bad_tenths_add_up_to_less_than_one(people: People) -> None:  # dp-budget
    spent = 0.0
    while spent < 1:
        count_at(people, 0.1)  # E: dp-budget
        spent += 0.1


@dp.analysis(epsilon=1.1)
def ok_eleven_tenths(people: People) -> None:
    spent = 0.0
    while spent < 1:
        count_at(people, 0.1)
        spent += 0.1


@dp.analysis(epsilon="k * eps")
def bad_float_counter_may_stall(people: People, start: float, k: int, eps: float) -> None:  # dp-unknown-cost
    x = start
    while x < start + k:
        count_at(people, eps)  # E: dp-unknown-cost
        x += 1


@dp.analysis(epsilon="depth * eps")
def ok_recursion(people: People, depth: int, eps: float) -> object:
    if depth <= 0:
        return []
    return [count_at(people, eps), ok_recursion(people, depth - 1, eps)]


@dp.analysis(epsilon="depth * eps")
def bad_recursion_without_a_base(people: People, depth: int, eps: float) -> object:  # dp-budget
    return [count_at(people, eps), bad_recursion_without_a_base(people, depth - 1, eps)]  # E: dp-budget


@dp.analysis(epsilon="depth * eps")
def bad_recursion_spends_at_the_base(people: People, depth: int, eps: float) -> object:  # dp-budget
    if depth <= 0:
        return count_at(people, eps)  # E: dp-budget
    return [count_at(people, eps), bad_recursion_spends_at_the_base(people, depth - 1, eps)]


@dp.analysis(epsilon="depth * eps")
def bad_recursion_does_not_descend(people: People, depth: int, eps: float) -> object:  # dp-budget
    if depth <= 0:
        return []
    return [count_at(people, eps), bad_recursion_does_not_descend(people, depth, eps)]  # E: dp-budget


@dp.analysis(epsilon="depth * eps")
def bad_recursion_branches(people: People, depth: int, eps: float) -> object:  # dp-budget
    if depth <= 0:
        return []
    return count_at(people, eps), [bad_recursion_branches(people, depth - 1, eps) for _ in range(2)]  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_top_k(people: People) -> object:
    best = dp.top_k(people.count_by(Person.state, STATES), 2, epsilon=0.5)
    return [count_at(people.where(Person.state == s), 0.25) for s in best]


@dp.analysis(epsilon=1)
def bad_top_k_gives_more(people: People) -> object:  # dp-budget
    best = dp.top_k(people.count_by(Person.state, STATES), 3, epsilon=0.5)
    return [count_at(people.where(Person.state == s), 0.25) for s in best]  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_top_k_is_extended(people: People) -> object:  # dp-unknown-cost
    best = dp.top_k(people.count_by(Person.state, STATES), 2, epsilon=0.5)
    best.append("CA")
    return [count_at(people.where(Person.state == s), 0.25) for s in best]  # E: dp-unknown-cost


@dp.analysis(epsilon=1.5)
def bad_float_range_has_four_items(people: People) -> object:  # dp-budget
    return [half_count(people) for _ in np.arange(1, 1.3, 0.1)]  # E: dp-budget


@dp.analysis(epsilon=2)
def ok_float_range(people: People) -> object:
    return [half_count(people) for _ in np.arange(1, 1.3, 0.1)]


@dp.analysis(epsilon="k * eps")
def ok_linspace(people: People, k: int, eps: float) -> object:
    return [count_at(people, eps) for _ in np.linspace(0, 1, k)]


@dp.analysis(epsilon=10)
def bad_linspace_has_fifty_items(people: People) -> object:  # dp-budget
    return [half_count(people) for _ in np.linspace(0, 1)]  # E: dp-budget


@dp.analysis(epsilon=3)
def ok_combinations(people: People) -> object:
    return [half_count(people) for _ in itertools.combinations(STATES, 2)]


@dp.analysis(epsilon=3)
def bad_permutations(people: People) -> object:  # dp-budget
    return [half_count(people) for _ in itertools.permutations(STATES, 2)]  # E: dp-budget


@dp.analysis(epsilon=2)
def bad_product_repeats(people: People) -> object:  # dp-budget
    return [half_count(people) for _ in itertools.product(STATES, repeat=2)]  # E: dp-budget


@dp.analysis(epsilon=2)
def bad_cycle(people: People) -> object:  # dp-unknown-cost
    return [half_count(people) for _ in itertools.cycle(STATES)]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_zip_longest(people: People) -> object:  # dp-unknown-cost
    return [half_count(people) for _ in itertools.zip_longest(STATES, range(2))]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_slice_without_an_end(people: People) -> object:  # dp-unknown-cost
    return [half_count(people) for _ in itertools.islice(itertools.count(), 2, None)]  # E: dp-unknown-cost


@dp.analysis(epsilon=2)
def ok_own_progress_bar(people: People) -> object:
    return [half_count(people) for _ in shown(STATES)]


@dp.analysis(epsilon=2)
def bad_generator_yields_twice(people: People) -> object:  # dp-unknown-cost
    return [half_count(people) for _ in doubled(STATES)]  # E: dp-unknown-cost


@dp.analysis(epsilon=2)
def bad_first_loop_may_not_run(people: People, k: int) -> None:  # dp-budget
    if k > 4:
        raise ValueError("k")
    for i in range(k):
        half_count(people)  # E: dp-budget
    for i in range(4 - k):
        half_count(people)
