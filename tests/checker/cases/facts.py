"""A guard is a fact only where it has stopped every other value."""

import logging
from contextlib import suppress
from typing import TypeAlias

from common import Person, count_at, half_count

import typedp as dp

People: TypeAlias = dp.Table[Person]


def complain(message: str) -> None: ...


@dp.analysis(epsilon=1)
def ok_guard(people: People, eps: float) -> object:
    if eps > 1:
        raise ValueError("too much")
    return count_at(people, eps)


@dp.analysis(epsilon=1)
def ok_guard_returns(people: People, eps: float) -> object:
    if not 0 < eps <= 1:
        return None
    return count_at(people, eps)


@dp.analysis(epsilon=1)
def ok_assertion(people: People, k: int) -> object:
    assert k <= 10
    return [count_at(people, 0.1) for _ in range(k)]


@dp.analysis(epsilon=1)
def bad_assertion_off_by_one(people: People, k: int) -> object:  # dp-budget
    assert k <= 11
    return [count_at(people, 0.1) for _ in range(k)]  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_guard_only_logs(people: People, eps: float) -> object:  # dp-unknown-cost
    if eps > 1:
        logging.warning("too much")
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_guard_calls_what_may_return(people: People, eps: float) -> object:  # dp-unknown-cost
    if eps > 1:
        complain("too much")
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_guard_is_caught(people: People, eps: float) -> object:  # dp-unknown-cost
    try:
        if eps > 1:
            raise ValueError("too much")
    except ValueError:
        pass
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_assertion_is_suppressed(people: People, eps: float) -> object:  # dp-unknown-cost
    with suppress(AssertionError):
        assert eps <= 1
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_guard_comes_late(people: People, eps: float) -> object:  # dp-unknown-cost
    result = count_at(people, eps)  # E: dp-unknown-cost
    if eps > 1:
        raise ValueError("too much")
    return result


@dp.analysis(epsilon=1)
def bad_guard_then_finally(people: People, eps: float) -> None:  # dp-unknown-cost
    try:
        if eps > 1:
            raise ValueError("too much")
    finally:
        count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_guard_in_one_branch(people: People, eps: float, strict: bool) -> object:  # dp-unknown-cost
    if strict and eps > 1:
        raise ValueError("too much")
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_guard_in_a_loop_that_may_not_run(people: People, eps: float, k: int) -> object:  # dp-unknown-cost
    for _ in range(k):
        if eps > 1:
            raise ValueError("too much")
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_guard_points_the_wrong_way(people: People, eps: float) -> object:  # dp-unknown-cost
    if eps < 1:
        raise ValueError("too little")
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_rebound_after_the_guard(people: People, eps: float) -> object:  # dp-unknown-cost
    if eps > 1:
        raise ValueError("too much")
    eps *= 2
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_guard_on_another_name(people: People, eps: float, other: float) -> object:  # dp-unknown-cost
    if other > 1:
        raise ValueError("too much")
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_either_guard_is_enough(people: People, a: float, b: float) -> object:  # dp-unknown-cost
    if a > 0.5 and b > 0.5:
        raise ValueError("too much")
    return count_at(people, a), count_at(people, b)  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def ok_share_between_0_and_1(people: People, eps: float, share: float) -> object:
    if not 0 < share < 1:
        raise ValueError("share")
    return count_at(people, eps * share), count_at(people, eps * (1 - share))


@dp.analysis(epsilon="eps")
def bad_share_may_exceed_1(people: People, eps: float, share: float) -> object:  # dp-unknown-cost
    if share <= 0:
        raise ValueError("share")
    return count_at(people, eps * share), count_at(people, eps * (1 - share))  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def ok_shares_that_are_numbers(people: People, eps: float, a: float, b: float) -> object:
    if not (a >= 0 and b >= 0 and a + b <= 1):
        raise ValueError("shares")
    return count_at(people, eps * a), count_at(people, eps * b)


@dp.analysis(epsilon="eps")
def bad_nan_passes_the_guard(people: People, eps: float, a: float, b: float) -> object:  # dp-unknown-cost
    if a < 0 or b < 0 or a + b > 1:
        raise ValueError("shares")
    return count_at(people, eps * a), count_at(people, eps * b)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_product_guard(people: People, k: int, eps: float) -> object:
    if k * eps > 1:
        raise ValueError("too much")
    return [count_at(people, eps) for _ in range(k)]


@dp.analysis(epsilon=1)
def bad_product_guard_and_one_more(people: People, k: int, eps: float) -> object:  # dp-unknown-cost
    if k * eps > 1:
        raise ValueError("too much")
    return [count_at(people, eps) for _ in range(k + 1)]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_minimum(people: People, eps: float) -> object:
    return count_at(people, min(eps, 1))


@dp.analysis(epsilon="eps")
def ok_minimum_and_the_rest(people: People, eps: float) -> object:
    first = min(0.1, eps / 2)
    return count_at(people, first), count_at(people, eps - first)


@dp.analysis(epsilon="eps")
def bad_maximum_and_the_rest(people: People, eps: float) -> object:  # dp-budget
    first = max(0.1, eps / 2)
    return count_at(people, first), count_at(people, eps - first)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_maximum_for_minimum(people: People, eps: float) -> object:  # dp-budget
    return count_at(people, max(eps, 1))  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_divided_by_a_minimum(people: People, k: int) -> object:  # dp-unknown-cost
    return [count_at(people, 1 / min(k, 10)) for _ in range(k)]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_divided_by_a_maximum(people: People, k: int) -> object:
    return [count_at(people, 1 / max(k, 1)) for _ in range(k)]


@dp.analysis(epsilon=0.5)
def ok_opposite_tests(people: People, k: int) -> None:
    if k > 3:
        half_count(people)
    if k <= 3:
        half_count(people)


@dp.analysis(epsilon=0.5)
def bad_overlapping_tests(people: People, k: int) -> None:  # dp-budget
    if k >= 3:
        half_count(people)
    if k <= 3:
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def ok_modes_exclude_each_other(people: People, mode: str) -> None:
    if mode == "a":
        half_count(people)
    if mode == "b":
        half_count(people)


@dp.analysis(epsilon=0.5)
def ok_mode_and_its_opposite(people: People, mode: str) -> None:
    if mode == "a":
        half_count(people)
    if mode != "a":
        half_count(people)


@dp.analysis(epsilon=0.5)
def bad_modes_overlap(people: People, mode: str) -> None:  # dp-budget
    if mode != "a":
        half_count(people)
    if mode != "b":
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def bad_mode_rebound(people: People, mode: str) -> None:  # dp-budget
    if mode == "a":
        half_count(people)
    mode = mode.upper()
    if mode != "a":
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def bad_mode_sliced(people: People, mode: str) -> None:  # dp-budget
    if mode == "ab":
        half_count(people)
    if mode[:1] == "a":
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def bad_two_modes(people: People, mode: str, other: str) -> None:  # dp-budget
    if mode == "a":
        half_count(people)
    if other != "a":
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon="eps")
def ok_flag_splits_the_budget(people: People, eps: float, both: bool) -> None:
    share = eps / 2 if both else eps
    count_at(people, share)
    if both:
        count_at(people, share)


@dp.analysis(epsilon="eps")
def bad_flag_the_wrong_way_round(people: People, eps: float, both: bool) -> None:  # dp-budget
    share = eps if both else eps / 2
    count_at(people, share)
    if both:
        count_at(people, share)  # E: dp-budget


@dp.analysis(epsilon=1.5)
def bad_released_value_tested_twice(people: People) -> None:  # dp-budget
    if half_count(people) > 0:
        half_count(people)
    if half_count(people) <= 0:
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_block_certain_to_fail(people: People) -> None:  # dp-budget
    with dp.at_most(epsilon=1):  # E: dp-budget
        for _ in range(3):
            half_count(people)


@dp.analysis(epsilon=1)
def bad_block_fails_with_another_error_caught(people: People) -> None:  # dp-budget
    try:
        with dp.at_most(epsilon=0.4):  # E: dp-budget
            half_count(people)
    except (KeyError, ValueError):
        pass


@dp.analysis(epsilon=1)
def ok_block_fails_and_is_caught(people: People) -> None:
    try:
        with dp.at_most(epsilon=0.4):
            half_count(people)
    except (KeyError, dp.BudgetExceeded):
        pass


@dp.analysis(epsilon=1)
def ok_block_may_stop_early(people: People) -> None:
    with dp.at_most(epsilon=1):
        for _ in range(3):
            if half_count(people) > 0:
                break


@dp.analysis(epsilon=0.5)
def bad_tuple_may_be_none(people: People, skip: bool) -> None:  # dp-budget
    cuts = None if skip else (1, 2)
    if not cuts:
        count_at(people, 5)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def bad_text_may_be_none(people: People, skip: bool) -> None:  # dp-budget
    mode = None if skip else "a"
    if mode != "a":
        count_at(people, 5)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_tuple_becomes_none(people: People, k: int) -> None:  # dp-budget
    cuts: tuple[int, int] | None = (1, 2)
    for _ in range(min(k, 2)):
        if not cuts:
            count_at(people, 5)  # E: dp-budget
        cuts = None


@dp.analysis(epsilon=0.5)
def bad_optional_tables(people: People, others: tuple[People, People] | None) -> None:  # dp-budget
    if not others:
        count_at(people, 5)  # E: dp-budget
