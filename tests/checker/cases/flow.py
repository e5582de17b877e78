"""Costs through loops, early exits, handlers and context managers."""

import contextlib
import enum
import itertools
import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import Final

import typedp as dp
from common import STATES, Person, count_at, half_count, repeat

SHARES: Final = (1, 2, 3)
MUTABLE = 0.1
MUTABLE *= 20
ANNOTATED: Final[float] = 0.1


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


@dp.analysis(epsilon="k * eps")
def ok_break_after_spending(people: dp.Table[Person], k: int, eps: float) -> int:
    for attempt in range(k):
        if count_at(people, eps) > 100:
            return attempt
    return -1


@dp.analysis(epsilon="(k + 1) * eps")
def ok_one_more_on_the_way_out(people: dp.Table[Person], k: int, eps: float) -> int:
    for _ in range(k):
        if count_at(people, eps) > 100:
            return count_at(people, eps)
    return -1


@dp.analysis(epsilon="2 * k * eps")
def ok_coarse_bound_for_the_way_out(people: dp.Table[Person], k: int, eps: float) -> int:
    for _ in range(k):
        if count_at(people, eps) > 100:
            return count_at(people, eps)
    return -1


@dp.analysis(epsilon="k * eps")
def bad_one_more_on_the_way_out(people: dp.Table[Person], k: int, eps: float) -> int:  # dp-budget
    for _ in range(k):
        if count_at(people, eps) > 100:
            return count_at(people, eps)  # E: dp-budget
    return -1


@dp.analysis(epsilon=0.5)
def ok_while_spends_only_when_it_leaves(people: dp.Table[Person]) -> int:
    while True:
        if input() == "go":
            return half_count(people)


@dp.analysis(epsilon=0.5)
def bad_while_retries_after_a_failure(people: dp.Table[Person]) -> float:  # dp-unknown-cost
    while True:
        try:
            return 1 / half_count(people)  # E: dp-unknown-cost
        except ZeroDivisionError:
            continue


@dp.analysis(epsilon=1)
def bad_finally_cancels_the_break(people: dp.Table[Person]) -> None:  # dp-budget
    for _ in range(3):
        try:
            half_count(people)  # E: dp-budget
            break
        finally:
            if input():
                continue


@dp.analysis(epsilon=1)
def bad_else_of_a_loop(people: dp.Table[Person]) -> None:  # dp-budget
    for _ in range(2):
        half_count(people)
    else:
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def bad_suppressed_failure_falls_through(people: dp.Table[Person]) -> float:  # dp-budget
    with contextlib.suppress(ZeroDivisionError):
        return 1 / half_count(people)
    return half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def ok_handlers_exclude_each_other(people: dp.Table[Person]) -> int:
    try:
        return int(input())
    except ValueError:
        return half_count(people)
    except EOFError:
        return half_count(people)


@dp.analysis(epsilon=0.5)
def bad_handlers_of_a_group_all_run(people: dp.Table[Person]) -> None:  # dp-budget
    try:
        int(input())
    except* ValueError:
        half_count(people)
    except* EOFError:
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.2)
def bad_handler_sees_the_value_in_between(people: dp.Table[Person]) -> int:  # dp-budget
    eps = 0.1
    try:
        eps = 5
        int(input())
        eps = 0.1
    except ValueError:
        pass
    return count_at(people, eps)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def bad_failed_guard_has_spent(people: dp.Table[Person], what: str) -> int:  # dp-budget
    match what:
        case "a" if half_count(people) > 3:
            return 0
        case _:
            return half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def bad_assertion_message_and_handler(people: dp.Table[Person]) -> int:  # dp-budget
    try:
        assert input(), half_count(people)
    except AssertionError:
        return half_count(people)  # E: dp-budget
    return 0


@dp.analysis(epsilon=1)
def ok_amounts_from_a_tuple(people: dp.Table[Person]) -> list[int]:
    return [count_at(people, eps) for eps in (0.1, 0.2, 0.7)]


@dp.analysis(epsilon=0.99)
def bad_amounts_from_a_tuple(people: dp.Table[Person]) -> list[int]:  # dp-budget
    return [count_at(people, eps) for eps in (0.1, 0.2, 0.7)]  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_amounts_from_a_dict(people: dp.Table[Person]) -> dict[str, int]:
    shares = {"CA": 0.3, "NY": 0.7}
    return {state: count_at(people.where(Person.state == state), eps) for state, eps in shares.items()}


@dp.analysis(epsilon=1)
def ok_amounts_by_key(people: dp.Table[Person]) -> int:
    shares = {"first": 0.3, "second": 0.7}
    return count_at(people, shares["first"]) + count_at(people, shares["second"])


@dp.analysis(epsilon=1)
def bad_amounts_by_key_overwritten(people: dp.Table[Person]) -> int:  # dp-budget
    shares = {"first": 0.3, "second": 0.7}
    shares["first"] = 0.7
    return count_at(people, shares["first"]) + count_at(people, shares["second"])  # E: dp-budget


@dp.analysis(epsilon="eps")
def ok_halving(people: dp.Table[Person], eps: float) -> list[int]:
    return [count_at(people, eps / 2**i) for i in range(1, 6)]


@dp.analysis(epsilon="eps")
def ok_weighted_shares(people: dp.Table[Person], eps: float) -> list[int]:
    return [count_at(people, eps * share / sum(SHARES)) for share in SHARES]


@dp.analysis(epsilon=1)
def bad_amount_doubles_in_a_loop(people: dp.Table[Person], k: int) -> None:  # dp-unknown-cost
    eps = 0.001
    for _ in range(k):
        count_at(people, eps)  # E: dp-unknown-cost
        eps *= 2


@dp.analysis(epsilon="eps")
def ok_split_in_k_plus_one(people: dp.Table[Person], k: int, eps: float) -> list[int]:
    return [count_at(people, eps / (k + 1)) for _ in range(k + 1)]


@dp.analysis(epsilon="eps")
def ok_split_over_a_sequence(people: dp.Table[Person], cuts: Sequence[int], eps: float) -> list[int]:
    return [count_at(people.where(Person.age < cut), eps / len(cuts)) for cut in cuts]


@dp.analysis(epsilon="eps")
def bad_split_over_fewer_than_there_are(people: dp.Table[Person], cuts: Sequence[int], eps: float) -> None:  # dp-unknown-cost
    adults = [cut for cut in cuts if cut > 17]
    for _ in cuts:
        count_at(people, eps / len(adults))  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def ok_rest_of_the_budget(people: dp.Table[Person], eps: float) -> int:
    first = eps / 4
    return count_at(people, first) + count_at(people, eps - first)


@dp.analysis(epsilon="eps")
def bad_rest_may_be_negative(people: dp.Table[Person], eps: float) -> int:  # dp-unknown-cost dp-budget
    return count_at(people, 0.1) + count_at(people, eps - 0.1)  # E: dp-budget


@dp.analysis(epsilon="k * eps")
def bad_k_minus_one_and_one_more(people: dp.Table[Person], k: int, eps: float) -> None:  # dp-budget
    count_at(people, eps)  # E: dp-budget
    for _ in range(k - 1):
        count_at(people, eps)


@dp.analysis(epsilon="k * eps / 2")
def bad_stepped_range_rounds_up(people: dp.Table[Person], k: int, eps: float) -> None:  # dp-budget
    for _ in range(0, k, 2):
        count_at(people, eps)  # E: dp-budget


@dp.analysis(epsilon="(k + 1) * eps / 2")
def ok_stepped_range(people: dp.Table[Person], k: int, eps: float) -> None:
    for _ in range(0, k, 2):
        count_at(people, eps)


@dp.analysis(epsilon="k * eps / 2")
def ok_floor_division(people: dp.Table[Person], k: int, eps: float) -> None:
    repeat(people, k // 2, eps)


@dp.analysis(epsilon=1)
def ok_capped_count(people: dp.Table[Person], k: int) -> None:
    for _ in range(min(k, 10)):
        count_at(people, 0.1)


@dp.analysis(epsilon=1)
def bad_cancellation(people: dp.Table[Person]) -> int:  # dp-budget
    return count_at(people, (1e16 + 1.1) - 1e16 - 0.1 + 0.001)  # E: dp-budget


@dp.analysis(epsilon="eps")
def bad_symbolic_cancellation(people: dp.Table[Person], eps: float) -> int:  # dp-unknown-cost
    return count_at(people, (eps + 1e16) - 1e16)  # E: dp-unknown-cost


@dp.analysis(epsilon="max(a, b)")
def ok_either_amount(people: dp.Table[Person], a: float, b: float, first: bool) -> int:
    return count_at(people, a if first else b)


@dp.analysis(epsilon="a")
def bad_either_amount(people: dp.Table[Person], a: float, b: float, first: bool) -> int:  # dp-budget dp-unknown-cost
    return count_at(people, a if first else b)  # E: dp-budget


@dp.analysis(rho="rho")
def ok_roots(people: dp.Table[Person], k: int, rho: float) -> list[str]:
    counts = people.count_by(Person.state, STATES)
    return [dp.exponential(counts, epsilon=math.sqrt(8 * rho / k)) for _ in range(k)]


@dp.analysis(epsilon=1)
def ok_enum_product_zip_and_slice(people: dp.Table[Person], names: list[str]) -> None:
    for _ in itertools.product(Colour, "ab"):
        count_at(people, 0.1)
    for _ in zip(names, range(3), strict=False):
        count_at(people, 0.1)
    for _ in sorted(names)[:3]:
        dp.laplace(people.count(), epsilon=Fraction("0.1"))


@dp.analysis(epsilon=1)
def ok_generator_used_up_at_once(people: dp.Table[Person]) -> int:
    return sum(count_at(people, 0.25) for _ in STATES)


@dp.analysis(epsilon=1)
def bad_lazy_generator(people: dp.Table[Person]) -> int:  # dp-unknown-cost
    counts = (count_at(people, 0.25) for _ in STATES)  # E: dp-unknown-cost
    return next(counts)


@dp.analysis(epsilon=1)
def bad_variable_that_is_rebound(people: dp.Table[Person]) -> int:  # dp-unknown-cost
    return count_at(people, MUTABLE)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_final_with_a_type(people: dp.Table[Person]) -> int:
    return count_at(people, ANNOTATED)


@dp.analysis(epsilon="eps")
def bad_nonlocal_rebinds(people: dp.Table[Person], eps: float) -> int:  # dp-unknown-cost
    def raise_it() -> None:
        nonlocal eps
        eps = 100

    raise_it()
    return count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_shadowed_in_a_comprehension(people: dp.Table[Person], eps: float) -> list[int]:  # dp-budget
    return [count_at(people, eps) for eps in [9.0]]  # E: dp-budget


@dp.analysis(epsilon="eps")
def bad_rebound_where_mypy_does_not_look(people: dp.Table[Person], eps: float) -> int:  # dp-budget
    if sys.platform == "win32":
        eps = 9
    return count_at(people, eps)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def ok_public_code_for_another_platform(people: dp.Table[Person]) -> int:
    if sys.platform == "win32":
        print("hello")
    return half_count(people)


@dp.analysis(epsilon=1)
def bad_block_cannot_pay_rho(people: dp.Table[Person]) -> int:  # dp-budget
    with dp.at_most(epsilon=1):
        return dp.gaussian(people.count(), rho=float(input()))  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_block_kept_for_later(people: dp.Table[Person]) -> None:  # dp-unchecked
    with contextlib.ExitStack() as stack:
        stack.enter_context(dp.at_most(epsilon=5))  # E: dp-unchecked


@dp.analysis(epsilon="epsilon", rho="rho")
def ok_epsilon_or_rho(people: dp.Table[Person], *, epsilon: float = 0, rho: float = 0) -> int:
    if rho > 0:
        return dp.gaussian(people.count(), rho=rho)
    return dp.laplace(people.count(), epsilon=epsilon)


@dp.analysis(epsilon="epsilon", rho="rho")
def bad_epsilon_or_rho(people: dp.Table[Person], *, epsilon: float = 0, rho: float = 0) -> int:  # dp-budget
    return dp.release(people.count(), epsilon=epsilon, rho=2 * rho)  # E: dp-budget


@dp.analysis(epsilon=0.02)
def ok_amplified_by_sampling(people: dp.Table[Person]) -> int:
    return people.sample(0.01).run(count_at, 1)


@dp.analysis(epsilon=0.017)
def bad_amplified_by_sampling(people: dp.Table[Person]) -> int:  # dp-budget
    return people.sample(0.01).run(count_at, 1)  # E: dp-budget


@dp.analysis(epsilon="eps")
def ok_split_that_cannot_divide_by_zero(people: dp.Table[Person], k: int, eps: float) -> list[int]:
    share = eps / max(k, 1)
    return [count_at(people, share) for _ in range(k)]


@dp.analysis(epsilon="eps")
def bad_split_that_cannot_divide_by_zero(people: dp.Table[Person], k: int, eps: float) -> list[int]:  # dp-budget
    share = eps / max(k, 1)
    return [count_at(people, share) for _ in range(k + 1)]  # E: dp-budget


class Pet(dp.Schema):
    legs: dp.Col[int]


@dp.analysis(epsilon=1)
def ok_query_keeps_its_type_in_each_pass(people: dp.Table[Person]) -> list[int]:
    counts = []
    for age in range(2):
        counts.append(dp.laplace(people.where(Person.age > age).count(), epsilon=0.5))
    return counts


@dp.analysis(epsilon=1)
def bad_table_has_another_type_in_the_second_pass(people: dp.Table[Person], pets: dp.Table[Pet]) -> None:  # arg-type
    table: dp.Table[Person] | dp.Table[Pet]
    table = people
    for _ in range(2):
        dp.laplace(table.where(Person.age > 1).count(), epsilon=0.5)  # E: arg-type
        table = pets


@dp.analysis(epsilon=1)
def bad_operand_has_another_type_in_the_second_pass(people: dp.Table[Person]) -> None:  # arg-type
    age: int | None
    age = 18
    for _ in range(2):
        dp.laplace(people.where(Person.age > age).count(), epsilon=0.5)  # E: arg-type
        age = None
