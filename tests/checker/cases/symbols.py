"""An unknown number, length, sum or field has a symbol only while nothing can change it."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from common import STATES, Person, count_at

import typedp as dp

People: TypeAlias = dp.Table[Person]
SEEN: list[str] = []


def some_states() -> list[str]:
    return SEEN


def some_count() -> int:
    return random.randint(1, 9)


def grow(items: list[str]) -> None: ...


@dp.analysis(epsilon="eps")
def count_and_note(people: People, eps: float) -> int:
    SEEN.append("CA")
    return count_at(people, eps)


@dataclass(frozen=True)
class Rounds:
    eps: float
    rounds: int = 3


class Pair(NamedTuple):
    first: float
    second: float


@dp.analysis(epsilon="eps")
def ok_rounds_from_a_logarithm(people: People, n: int, eps: float) -> object:
    rounds = math.ceil(math.log2(n))
    return [count_at(people, eps / rounds) for _ in range(rounds)]


@dp.analysis(epsilon=1)
def ok_rounds_from_other_code(people: People) -> None:
    rounds = some_count()
    for _ in range(rounds):
        count_at(people, 1 / rounds)


@dp.analysis(epsilon=1)
def bad_count_drawn_twice(people: People) -> None:  # dp-unknown-cost
    for _ in range(some_count()):
        count_at(people, 1 / some_count())  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_count_drawn_again(people: People) -> None:  # dp-unknown-cost
    rounds = random.randint(1, 9)
    share = 1 / rounds
    rounds = random.randint(1, 9)
    for _ in range(rounds):
        count_at(people, share)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_count_changes_in_the_loop(people: People) -> None:  # dp-unknown-cost
    rounds = some_count()
    for _ in range(rounds):
        count_at(people, 1 / rounds)  # E: dp-unknown-cost
        rounds -= 1


@dp.analysis(epsilon=1)
def bad_count_changes_in_one_branch(people: People, hurry: bool) -> object:  # dp-unknown-cost
    rounds = some_count()
    share = 1 / rounds
    if hurry:
        rounds = some_count()
    return [count_at(people, share) for _ in range(rounds)]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_count_changed_by_a_nested_function(people: People) -> object:  # dp-unknown-cost
    rounds = some_count()
    share = 1 / rounds

    def more() -> None:
        nonlocal rounds
        rounds += 5

    more()
    return [count_at(people, share) for _ in range(rounds)]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_one_round_more(people: People) -> object:  # dp-unknown-cost
    rounds = some_count()
    return [count_at(people, 1 / rounds) for _ in range(rounds + 1)]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_share_of_the_previous_pass(people: People) -> None:  # dp-unknown-cost
    share = 0.0
    for _ in range(2):
        rounds = some_count()
        for _ in range(rounds):
            count_at(people, share)  # E: dp-unknown-cost
        share = 0.5 / rounds


@dp.analysis(epsilon=1)
def ok_count_drawn_in_each_pass(people: People) -> None:
    for _ in range(2):
        rounds = some_count()
        for _ in range(rounds):
            count_at(people, 0.5 / rounds)


@dp.analysis(epsilon="eps")
def ok_list_from_other_code(people: People, eps: float) -> object:
    states = some_states()
    return [count_at(people.where(Person.state == s), eps / len(states)) for s in states]


@dp.analysis(epsilon="eps")
def ok_list_parameter(people: People, states: list[str], eps: float) -> object:
    share = eps / len(states)
    return {s: count_at(people.where(Person.state == s), share) for s in states}


@dp.analysis(epsilon="eps")
def ok_list_grows_before_its_length_is_taken(people: People, states: list[str], eps: float) -> object:
    states.append("other")
    share = eps / len(states)
    return [count_at(people, share) for _ in states]


@dp.analysis(epsilon="eps")
def ok_list_built_by_appending(people: People, eps: float) -> object:
    states = []
    for s in some_states():
        if s:
            states.append(s)
    return [count_at(people, eps / len(states)) for _ in states]


@dp.analysis(epsilon="eps")
def bad_list_grows_after_its_length_is_taken(people: People, eps: float) -> object:  # dp-budget
    states = ["CA", "NY"]
    share = eps / len(states)
    states.append("TX")
    return [count_at(people, share) for _ in states]  # E: dp-budget


@dp.analysis(epsilon="eps")
def bad_parameter_grows_after_its_length_is_taken(  # dp-unknown-cost
    people: People, states: list[str], eps: float
) -> object:  # dp-unknown-cost
    share = eps / len(states)
    states += ["TX"]
    return [count_at(people, share) for _ in states]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_list_grows_through_an_alias(people: People, eps: float) -> object:  # dp-unknown-cost
    states = some_states()
    share = eps / len(states)
    alias = states
    alias.extend(STATES)
    return [count_at(people, share) for _ in states]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_two_parameters_may_be_one_list(  # dp-unknown-cost
    people: People, states: list[str], log: list[str], eps: float
) -> object:  # dp-unknown-cost
    share = eps / len(states)
    log.append("started")
    return [count_at(people, share) for _ in states]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_list_grows_in_other_code(people: People, eps: float) -> object:  # dp-unknown-cost
    states = some_states()
    share = eps / len(states)
    grow(states)
    return [count_at(people, share) for _ in states]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_list_may_be_the_one_that_an_analysis_changes(people: People, eps: float) -> object:  # dp-unknown-cost
    states = some_states()
    share = eps / len(states)
    return [count_and_note(people, share) for _ in states]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_list_grows_in_its_own_loop(people: People, eps: float) -> None:  # dp-unknown-cost
    states = list(some_states())
    for s in states:
        count_at(people, eps / len(states))  # E: dp-unknown-cost
        states.append(s)


@dp.analysis(epsilon="eps")
def bad_list_shrinks_in_its_own_loop(people: People, eps: float) -> None:  # dp-unknown-cost
    states = list(some_states())
    for _ in list(states):
        count_at(people, eps / len(states))  # E: dp-unknown-cost
        states.pop()


@dp.analysis(epsilon="eps")
def bad_length_of_another_list(  # dp-budget
    people: People, first: Sequence[str], second: Sequence[str], eps: float
) -> object:  # dp-budget
    return [count_at(people, eps / len(first)) for _ in second]  # E: dp-budget


@dp.analysis(epsilon="eps")
def bad_length_of_its_set(people: People, states: Sequence[str], eps: float) -> object:  # dp-unknown-cost
    return [count_at(people, eps / len(set(states))) for _ in states]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_length_of_a_filtered_copy(people: People, states: Sequence[str], eps: float) -> object:  # dp-unknown-cost
    named = [s for s in states if s]
    return [count_at(people, eps / len(named)) for _ in states]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def ok_loop_over_a_filtered_copy(people: People, states: Sequence[str], eps: float) -> object:
    named = [s for s in states if s]
    return [count_at(people, eps / len(named)) for _ in named]


@dp.analysis(epsilon="eps")
def bad_pairs_at_the_price_of_items(people: People, states: Sequence[str], eps: float) -> object:  # dp-budget
    return [count_at(people, eps / len(states)) for _ in states for _ in states]  # E: dp-budget


@dp.analysis(epsilon="eps")
def ok_gaps_between_edges(people: People, edges: Sequence[int], eps: float) -> object:
    return [count_at(people, eps / (len(edges) - 1)) for _ in range(len(edges) - 1)]


@dp.analysis(epsilon="eps")
def bad_edges_at_the_price_of_gaps(people: People, edges: Sequence[int], eps: float) -> object:  # dp-unknown-cost
    return [count_at(people, eps / (len(edges) - 1)) for _ in edges]  # E: dp-unknown-cost


@dp.analysis(epsilon="sum(epsilons)")
def ok_sum_in_the_formula(people: People, epsilons: Sequence[float]) -> object:
    return [count_at(people, eps) for eps in epsilons]


@dp.analysis(epsilon="sum(epsilons)")
def bad_sum_spent_twice(people: People, epsilons: Sequence[float]) -> object:  # dp-budget
    return [count_at(people, eps) for eps in epsilons for _ in range(2)]  # E: dp-budget


@dp.analysis(epsilon="sum(epsilons)")
def bad_first_weight_each_time(people: People, epsilons: Sequence[float]) -> object:  # dp-unknown-cost
    return [count_at(people, epsilons[0]) for _ in epsilons]  # E: dp-unknown-cost


@dp.analysis(epsilon="sum(epsilons)")
def bad_last_weight_again(people: People, epsilons: Sequence[float]) -> None:  # dp-unknown-cost
    for eps in epsilons:
        count_at(people, eps)  # E: dp-unknown-cost
    count_at(people, eps)  # E: dp-unknown-cost


@dp.analysis(epsilon="sum(epsilons)")
def bad_squares_of_weights(people: People, epsilons: Sequence[float]) -> object:  # dp-unknown-cost
    return [count_at(people, eps * eps) for eps in epsilons]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_weight_may_be_negative(people: People, weights: Sequence[float], eps: float) -> object:  # dp-unknown-cost
    return [count_at(people, eps * w / sum(weights)) for w in weights]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def ok_weights_checked(people: People, weights: Sequence[float], eps: float) -> object:
    if any(w <= 0 for w in weights):
        raise ValueError("weights must be positive")
    return [count_at(people, eps * w / sum(weights)) for w in weights]


@dp.analysis(epsilon="eps")
def ok_least_weight_checked(people: People, weights: Mapping[str, float], eps: float) -> object:
    if min(weights.values()) <= 0:
        raise ValueError("weights must be positive")
    total = sum(weights.values())
    return {name: count_at(people, eps * w / total) for name, w in weights.items()}


@dp.analysis(epsilon="eps")
def bad_only_some_weight_is_positive(people: People, weights: Sequence[float], eps: float) -> object:  # dp-unknown-cost
    if not any(w > 0 for w in weights):
        raise ValueError("no weight")
    return [count_at(people, eps * w / sum(weights)) for w in weights]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_weights_checked_in_part(people: People, weights: Sequence[float], eps: float) -> object:  # dp-unknown-cost
    if any(w <= 0 for w in weights[:2]):
        raise ValueError("weights must be positive")
    return [count_at(people, eps * w / sum(weights)) for w in weights]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_weights_checked_until_a_break(  # dp-unknown-cost
    people: People, weights: Sequence[float], eps: float
) -> object:  # dp-unknown-cost
    for w in weights:
        if w <= 0:
            break
    return [count_at(people, eps * w / sum(weights)) for w in weights]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_other_weights_checked(  # dp-unknown-cost
    people: People, weights: Sequence[float], others: Sequence[float], eps: float
) -> object:  # dp-unknown-cost
    if min(others) <= 0:
        raise ValueError("weights must be positive")
    return [count_at(people, eps * w / sum(weights)) for w in weights]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def bad_total_leaves_a_weight_out(people: People, weights: Sequence[float], eps: float) -> object:  # dp-unknown-cost
    if min(weights) <= 0:
        raise ValueError("weights must be positive")
    total = sum(w for w in weights if w < 5)
    return [count_at(people, eps * w / total) for w in weights]  # E: dp-unknown-cost


@dp.analysis(epsilon="sum(weights)")
def bad_weight_replaced(people: People, weights: list[float]) -> object:  # dp-unknown-cost
    weights[0] = 9
    return [count_at(people, w) for w in weights]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_shares_in_an_array(people: People) -> object:
    shares = np.array([1, 3]) / 4
    return [count_at(people, share) for share in shares]


@dp.analysis(epsilon=1)
def bad_array_changed_through_asarray(people: People) -> object:  # dp-unknown-cost
    shares = np.array([1, 3]) / 4
    np.asarray(shares)[0] = 2
    return [count_at(people, share) for share in shares]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_array_changed_through_a_slice(people: People) -> object:  # dp-unknown-cost
    shares = np.array([1, 3]) / 4
    shares[:1][0] = 2
    return [count_at(people, share) for share in shares]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_array_scaled_in_place(people: People) -> object:  # dp-unknown-cost
    shares = np.array([1, 3]) / 4
    alias = shares
    alias *= 2
    return [count_at(people, share) for share in shares]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def ok_halves(people: People, k: int, eps: float) -> object:
    return [count_at(people, eps / 2 ** (i + 1)) for i in range(k)]


@dp.analysis(epsilon="eps")
def bad_halves_from_the_whole(people: People, k: int, eps: float) -> object:  # dp-budget
    return [count_at(people, eps / 2**i) for i in range(k)]  # E: dp-budget


@dp.analysis(epsilon="eps")
def bad_harmonic_shares(people: People, k: int, eps: float) -> object:  # dp-unknown-cost
    return [count_at(people, eps / (2 * (i + 1))) for i in range(k)]  # E: dp-unknown-cost


@dp.analysis(epsilon="eps")
def ok_halving_variable(people: People, k: int, eps: float) -> None:
    share = eps / 2
    for _ in range(k):
        count_at(people, share)
        share /= 2


@dp.analysis(epsilon="eps")
def bad_halving_skipped(people: People, k: int, eps: float) -> None:  # dp-unknown-cost
    share = eps / 2
    for _ in range(k):
        if count_at(people, share) < 0:  # E: dp-unknown-cost
            continue
        share /= 2


@dp.analysis(epsilon="eps")
def bad_shrinking_too_slowly(people: People, k: int, eps: float) -> None:  # dp-budget
    share = eps / 2
    for _ in range(k):
        count_at(people, share)  # E: dp-budget
        share *= 0.6


@dp.analysis(epsilon="eps")
def bad_halves_in_an_inner_loop(people: People, k: int, eps: float) -> None:  # dp-budget
    for _ in range(2):
        for i in range(k):
            count_at(people, eps / 2 ** (i + 1))  # E: dp-budget


@dp.analysis(epsilon="config.eps")
def ok_fields(people: People, config: Rounds) -> object:
    return [count_at(people, config.eps / config.rounds) for _ in range(config.rounds)]


@dp.analysis(epsilon="config.eps")
def ok_fields_logged(people: People, config: Rounds) -> object:
    print(asdict(config))
    return count_at(people, config.eps)


@dp.analysis(epsilon=1)
def ok_record_opened_but_not_relied_on(people: People, config: Rounds) -> object:
    return vars(config), count_at(people, 1)


@dp.analysis(epsilon="config.eps")
def bad_field_of_another_record(people: People, config: Rounds, other: Rounds) -> object:  # dp-unknown-cost
    return count_at(people, other.eps)  # E: dp-unknown-cost


@dp.analysis(epsilon="config.eps")
def bad_record_replaced(people: People, config: Rounds) -> object:  # dp-budget
    config = replace(config, eps=2 * config.eps)
    return count_at(people, config.eps)  # E: dp-budget


@dp.analysis(epsilon="config.eps")
def bad_frozen_field_forced(people: People, config: Rounds) -> object:  # dp-unknown-cost
    object.__setattr__(config, "eps", 9)
    return count_at(people, config.eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_frozen_field_forced_through_vars(people: People) -> object:  # dp-unknown-cost
    config = Rounds(1)
    vars(config)["eps"] = 9
    return count_at(people, config.eps)  # E: dp-unknown-cost


@dp.analysis(epsilon="config.eps")
def bad_frozen_field_forced_in_a_list(people: People, config: Rounds) -> object:  # dp-unknown-cost
    configs = [config]
    first: Rounds = configs[0]
    first.__dict__.update(eps=9)
    return count_at(people, configs[0].eps)  # E: dp-unknown-cost


@dp.analysis(epsilon="split.first + split.second")
def ok_named_tuple_unpacked(people: People, split: Pair) -> object:
    first, second = split
    return count_at(people, first), count_at(people, second)


@dp.analysis(epsilon="split.first + split.second")
def bad_one_field_twice(people: People, split: Pair) -> object:  # dp-budget
    return count_at(people, split.first), count_at(people, split[0])  # E: dp-budget


class Study:
    def __init__(self, eps: float) -> None:
        self.eps = eps

    def relax(self) -> None:
        self.eps *= 2

    @dp.analysis(epsilon="self.eps")
    def ok_attribute_split(self, people: People) -> list[int]:
        return [count_at(people.where(Person.state == s), self.eps / len(STATES)) for s in STATES]

    @dp.analysis(epsilon="self.eps")
    def ok_attribute_read_first(self, people: People) -> int:
        eps = self.eps
        self.relax()
        return count_at(people, eps)

    @dp.analysis(epsilon="self.eps")
    def bad_attribute_set(self, people: People) -> int:  # dp-unknown-cost
        self.eps = 9
        return count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_attribute_changed_by_a_method(self, people: People) -> int:  # dp-unknown-cost
        self.relax()
        return count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_attribute_set_through_an_alias(self, people: People, other: "Study") -> int:  # dp-unknown-cost
        other.eps = 9
        return count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_attribute_set_by_name(self, people: People) -> int:  # dp-unknown-cost
        setattr(self, "eps", 9)
        return count_at(people, self.eps)  # E: dp-unknown-cost


class Spec(NamedTuple):
    column: dp.Clipped[float, str, Person]
    share: float


SPECS = [Spec(Person.income.clip(0, 100), 0.25), Spec(Person.income.clip(0, 1000), 0.75)]


@dp.analysis(epsilon=1)
def ok_columns_in_named_tuples(people: People) -> object:
    return [dp.stats.mean(people, spec.column, epsilon=spec.share) for spec in SPECS]


@dp.analysis(epsilon=0.5)
def ok_repeated_items(people: People) -> object:
    return [count_at(people, eps) for eps in [0.02] * 5 + [0.08] * 5]


@dp.analysis(epsilon=0.5)
def bad_repeated_items(people: People) -> object:  # dp-budget
    return [count_at(people, eps) for eps in [0.02, 0.09] * 5]  # E: dp-budget


@dp.analysis(epsilon="trials * eps")
def ok_array_of_results(people: People, trials: int, eps: float) -> object:
    results = np.empty(trials)
    for i in range(len(results)):
        results[i] = count_at(people, eps)
    return results


@dp.analysis(epsilon="trials * eps")
def bad_array_is_resized(people: People, trials: int, eps: float) -> object:  # dp-unknown-cost
    results = np.zeros(trials)
    results.resize(2 * trials)
    return [count_at(people, eps) for _ in results]  # E: dp-unknown-cost
