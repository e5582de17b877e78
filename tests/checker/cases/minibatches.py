"""A minibatches block costs its epsilon and delta once, and makes no more sums than it has steps."""

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

import numpy as np
from common import STATES, Person, Rating, count_at

import typedp as dp

People: TypeAlias = dp.Table[Person]
AGE = [Person.age]


def total_age(batches: dp.Minibatches[Person]) -> float:
    return float(batches.noisy_sum([Person.age], max_norm=100)[0])


@dp.analysis(epsilon=1, delta=1e-5)
def ok_a_sum_for_each_step(people: People) -> object:
    weights = np.zeros(1)
    with dp.minibatches(people, rate=0.01, steps=1000, epsilon=1, delta=1e-5) as batches:
        for _ in range(1000):
            weights -= batches.noisy_sum([Person.age - float(weights[0])], max_norm=1) / batches.deviation(1)
    return weights


@dp.analysis(epsilon=1, delta=1e-5)
def bad_one_sum_too_many(people: People) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.01, steps=1000, epsilon=1, delta=1e-5) as batches:  # E: dp-budget
        for _ in range(1001):
            batches.noisy_sum(AGE, max_norm=1)


@dp.analysis(epsilon=1, delta=1e-6)
def bad_the_block_costs_more_than_is_declared(people: People) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.01, steps=1, epsilon=1, delta=1e-5) as batches:  # E: dp-budget
        total_age(batches)


@dp.analysis(epsilon="eps", delta="delta")
def ok_any_number_of_steps(ratings: dp.UserTable[Rating], steps: int, eps: float, delta: float) -> object:
    with dp.minibatches(ratings, rate=0.1, steps=steps, epsilon=eps, delta=delta) as batches:
        return [batches.noisy_sum([Rating.stars], max_norm=5) for _ in range(steps)]


@dp.analysis(epsilon=1)
def bad_a_last_sum_after_the_loop(people: People, steps: int) -> object:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=steps, epsilon=1) as batches:  # E: dp-budget
        for _ in range(steps):
            total_age(batches)
        return total_age(batches)


@dp.analysis(epsilon=1)
def ok_epochs_of_two_sums(people: People, epochs: int) -> None:
    with dp.minibatches(people, rate=0.1, steps=20 * epochs, epsilon=1) as batches:
        for _ in range(epochs):
            for _ in range(10):
                if total_age(batches) > total_age(batches):
                    return


@dp.analysis(epsilon=1)
def bad_epochs_of_two_sums(people: People, epochs: int) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=10 * epochs, epsilon=1) as batches:  # E: dp-budget
        for _ in range(epochs):
            for _ in range(10):
                if total_age(batches) > total_age(batches):
                    return


@dp.analysis(epsilon=2)
def ok_steps_from_a_release(people: People) -> None:
    steps = math.isqrt(max(count_at(people, 1), 1))
    with dp.minibatches(people, rate=1 / steps, steps=steps, epsilon=1) as batches:
        for _ in range(steps):
            total_age(batches)


@dp.analysis(epsilon=2)
def bad_steps_that_are_only_capped(people: People) -> None:  # dp-unknown-cost
    steps = min(count_at(people, 1), 10)
    with dp.minibatches(people, rate=0.1, steps=steps, epsilon=1) as batches:  # E: dp-unknown-cost
        for _ in range(10):
            total_age(batches)


@dp.analysis(epsilon=1)
def bad_steps_that_change_in_the_block(people: People, steps: int) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=steps, epsilon=1) as batches:  # E: dp-budget
        steps += 1
        for _ in range(steps):
            total_age(batches)


@dp.analysis(epsilon=1)
def ok_a_rate_for_each_step(people: People, rates: Sequence[float]) -> object:
    with dp.minibatches(people, rate=0.1, steps=len(rates), epsilon=1) as batches:
        return sum(rate * total_age(batches) for rate in rates)


@dp.analysis(epsilon=1)
def ok_a_counted_while(people: People, steps: int) -> None:
    with dp.minibatches(people, rate=0.1, steps=steps, epsilon=1) as batches:
        done = 0
        while done < steps:
            if total_age(batches) > 0:
                break
            done += 1


@dp.analysis(epsilon=1)
def bad_until_it_converges(people: People) -> None:  # dp-unknown-cost
    with dp.minibatches(people, rate=0.1, steps=100, epsilon=1) as batches:
        while total_age(batches) > 0:  # E: dp-unknown-cost
            pass


@dp.analysis(epsilon=1)
def bad_too_many_before_an_exception(people: People) -> None:  # dp-budget
    with contextlib.suppress(ValueError), dp.minibatches(people, rate=0.1, steps=1, epsilon=1) as b:  # E: dp-budget
        total_age(b)
        raise ValueError(total_age(b))


@dp.analysis(epsilon=3)
def ok_a_block_for_each_model(people: People) -> None:
    for steps in (10, 20, 30):
        with dp.minibatches(people, rate=0.1, steps=steps, epsilon=1) as batches:
            for _ in range(steps):
                total_age(batches)


@dp.analysis(epsilon=3)
def bad_the_largest_steps_for_each_model(people: People) -> None:  # dp-budget
    for steps in (10, 20, 30):
        with dp.minibatches(people, rate=0.1, steps=steps, epsilon=1) as batches:  # E: dp-budget
            for _ in range(30):
                total_age(batches)


@dp.analysis(epsilon=2)
def bad_a_block_that_is_left_early_is_still_paid(people: People) -> None:  # dp-budget
    for _ in range(3):
        with dp.minibatches(people, rate=0.1, steps=1, epsilon=1) as batches:  # E: dp-budget
            if total_age(batches):
                continue
            break


@dp.analysis(epsilon=1)
def ok_in_each_part(people: People) -> object:
    def train(part: People) -> float:
        with dp.minibatches(part, rate=0.1, steps=1, epsilon=1) as batches:
            return total_age(batches)

    return people.partition(Person.state, STATES).map(train)


@dp.analysis(epsilon=1)
def bad_too_many_under_a_cap(people: People, eps: float) -> None:  # dp-budget
    with dp.at_most(epsilon=1), dp.minibatches(people, rate=0.1, steps=1, epsilon=eps) as batches:  # E: dp-budget
        print(total_age(batches), total_age(batches))


@dp.analysis(epsilon=2)
def bad_another_release_in_the_block(people: People) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=10, epsilon=1):
        count_at(people, 1)  # E: dp-budget


@dp.analysis(epsilon=2)
def bad_a_block_in_the_block(people: People) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=10, epsilon=1):
        with dp.minibatches(people, rate=0.1, steps=10, epsilon=1):  # E: dp-budget
            pass


@dp.analysis(epsilon=2)
def bad_a_cap_in_the_block(people: People) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=10, epsilon=1) as batches:
        with dp.at_most(epsilon=1):  # E: dp-budget
            print(batches.deviation(1))


@dp.analysis(epsilon=2)
def bad_a_sum_after_the_block(people: People) -> object:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=10, epsilon=1) as batches:
        pass
    return batches.noisy_sum(AGE, max_norm=1)  # E: dp-budget


@dp.analysis(epsilon=2)
def bad_the_batches_of_an_earlier_block(people: People) -> None:  # dp-scope
    with dp.minibatches(people, rate=0.1, steps=1, epsilon=1) as first:
        total_age(first)
    with dp.minibatches(people, rate=0.1, steps=10, epsilon=1):
        first.noisy_sum(AGE, max_norm=1)  # E: dp-scope


@dp.analysis(epsilon="rounds")
def bad_the_batches_of_an_earlier_pass(people: People, rounds: int) -> None:  # dp-scope
    earlier: dp.Minibatches[Person] | None = None
    for _ in range(rounds):
        with dp.minibatches(people, rate=0.1, steps=1, epsilon=1) as batches:
            if earlier is not None:
                earlier.noisy_sum(AGE, max_norm=1)  # E: dp-scope
            earlier = batches


@dp.analysis(epsilon=1)
def bad_batches_from_the_caller(people: People, theirs: dp.Minibatches[Person]) -> None:  # dp-scope
    with dp.minibatches(people, rate=0.1, steps=1, epsilon=1):
        theirs.noisy_sum(AGE, max_norm=1)  # E: dp-scope


@dp.analysis(epsilon="2 * rounds")
def ok_each_block_with_its_own_batches(people: People, rounds: int) -> None:
    for _ in range(rounds):
        with dp.minibatches(people, rate=0.1, steps=3, epsilon=1) as first:
            for batches in [first] * 3:
                total_age(batches)
        with dp.minibatches(people, rate=0.1, steps=rounds, epsilon=1) as second:
            for _ in range(rounds):
                with contextlib.suppress(ValueError):
                    total_age(second)


@dp.analysis(epsilon=1)
def bad_a_second_sum_in_a_handler(people: People) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=1, epsilon=1) as batches:  # E: dp-budget
        try:
            print(1 / total_age(batches))
        except ZeroDivisionError:
            total_age(batches)


@dp.analysis(epsilon=1)
def bad_a_handler_spends_after_the_block(people: People) -> None:  # dp-budget
    try:
        with dp.minibatches(people, rate=0.1, steps=1, epsilon=1) as batches:
            print(1 / total_age(batches))
    except ZeroDivisionError:
        count_at(people, 1)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_a_sum_in_the_head(people: People) -> None:  # dp-budget
    with dp.minibatches(people, rate=1, steps=1, epsilon=1) as b, contextlib.nullcontext(total_age(b)):  # E: dp-budget
        total_age(b)


@dp.analysis(epsilon=1)
def bad_too_many_through_map(people: People) -> object:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=3, epsilon=1) as batches:  # E: dp-budget
        return list(map(total_age, [batches] * 4))


@dp.analysis(epsilon=1)
def bad_steps_that_floats_round_down(people: People) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=int(0.3 / 0.1), epsilon=1) as batches:  # E: dp-budget
        for _ in range(3):
            total_age(batches)


@dp.analysis(epsilon=1)
def bad_a_guard_that_comes_after_the_sums(people: People, steps: int) -> None:  # dp-budget
    with dp.minibatches(people, rate=0.1, steps=steps, epsilon=1) as batches:  # E: dp-budget
        for _ in range(10):
            total_age(batches)
        assert steps >= 10


@dp.analysis(epsilon=1)
def bad_sums_that_wait_for_the_end_of_the_block(people: People) -> object:  # dp-leak
    with dp.minibatches(people, rate=0.1, steps=3, epsilon=1) as batches:
        sums = (total_age(batches) for _ in range(3))  # E: dp-leak
    return list(sums)


@dp.analysis(epsilon=1)
def bad_batches_given_to_unknown_code(people: People, train: Callable[[object], None]) -> None:  # dp-leak
    with dp.minibatches(people, rate=0.1, steps=10, epsilon=1) as batches:
        train(batches)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_a_block_opened_later(people: People) -> None:  # dp-unchecked
    block = dp.minibatches(people, rate=0.1, steps=10, epsilon=1)  # E: dp-unchecked
    with block:
        pass


@dp.analysis(epsilon=1)
def bad_a_block_by_another_name(people: People) -> None:  # dp-unchecked
    start = functools.partial(dp.minibatches, rate=0.1, steps=10, epsilon=1)  # E: dp-unchecked
    print(start)


@dp.analysis(epsilon=1)
def bad_a_rate_in_percent(people: People) -> None:  # dp-argument
    with dp.minibatches(people, rate=5, steps=10, epsilon=1) as batches:  # E: dp-argument
        total_age(batches)


@dp.mechanism
def bad_a_cost_in_steps() -> dp.Costs[int, Literal["steps = 1"]]:  # dp-unknown-cost  # E: dp-unknown-cost
    return 0
