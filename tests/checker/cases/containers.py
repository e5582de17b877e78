"""Lists, dicts and tuples: their lengths and their private items, also through aliases."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from typing import Literal as L

import numpy as np

import typedp as dp
from common import STATES, Person, count_at, half_count

KEPT: list[Any] = []


class Pair(NamedTuple):
    people: dp.Table[Person]
    name: str


@dp.analysis(epsilon=0.3)
def ok_list_that_stays_as_it_is(people: dp.Table[Person]) -> list[int]:
    cuts = [20, 40, 60]
    print(cuts, len(cuts), sorted(cuts))
    return [count_at(people.where(Person.age < cut), 0.1) for cut in cuts]


@dp.analysis(epsilon=0.3)
def bad_list_grows_through_an_alias(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    cuts = [20, 40, 60]
    same = cuts
    for cut in cuts:  # E: dp-unknown-cost
        same.append(count_at(people, 0.1) + cut)


@dp.analysis(epsilon=0.3)
def bad_list_grows_in_other_code(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    cuts = [20, 40, 60]
    KEPT.append({"cuts": cuts})
    for _ in cuts:  # E: dp-unknown-cost
        count_at(people, 0.1)


@dp.analysis(epsilon=0.3)
def bad_list_grows_in_a_closure(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    grow = lambda: cuts.append(1)
    cuts: list[int] = [20, 40, 60]
    for _ in cuts:  # E: dp-unknown-cost
        count_at(people, 0.1)
        grow()


@dp.analysis(epsilon=0.3)
def bad_list_grows_in_place(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    cuts = [20, 40, 60]
    same = cuts
    same += [80]
    for _ in cuts:  # E: dp-unknown-cost
        count_at(people, 0.1)


@dp.analysis(epsilon=0.3)
def bad_inner_list_grows(people: dp.Table[Person]) -> None:  # dp-unknown-cost dp-budget
    groups = [[20, 40, 60]]
    groups[0].append(80)
    for _ in groups[0]:
        count_at(people, 0.1)  # E: dp-budget


@dp.analysis(epsilon=0.3)
def bad_list_grows_by_a_bound_method(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    cuts = [20, 40, 60]
    add = cuts.append
    add(80)
    for _ in cuts:  # E: dp-unknown-cost
        count_at(people, 0.1)


@dp.analysis(epsilon=0.3)
def bad_amounts_shuffled(people: dp.Table[Person]) -> int:  # dp-unknown-cost
    amounts = [0.1, 5.0]
    random.shuffle(amounts)
    return count_at(people, amounts[0])  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_private_list_built_in_a_loop(people: dp.Table[Person]) -> int | None:
    counts = []
    for age in range(100):
        counts.append(people.where(Person.age <= age).count())
    return dp.above_threshold(counts, 500, epsilon=1)


@dp.analysis(epsilon=1)
def ok_private_dict_built_in_a_loop(people: dp.Table[Person]) -> str:
    scores = {}
    for state in STATES:
        scores[state] = people.where(Person.state == state).count()
    if "CA" in scores and scores:
        return dp.exponential(dp.stack(scores), epsilon=1)
    return ""


@dp.analysis(epsilon=1)
def bad_larger_bound_slips_in(people: dp.Table[Person]) -> int:  # dp-budget
    counts: list[dp.Sensitive[int]] = [people.count()]
    alias = counts
    alias[0] = people.count() * 9
    return dp.laplace(counts[0], scale=1)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_bound_doubles_inside_a_list(people: dp.Table[Person], k: int) -> int:  # dp-unknown-cost
    counts: list[dp.Sensitive[int]] = [people.count()]
    for _ in range(k):
        counts.append(counts[-1] * 2)
    return dp.laplace(counts[-1], scale=1000)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_list_escapes_before_it_is_filled(people: dp.Table[Person]) -> None:  # dp-leak
    counts: list[dp.Sensitive[int]] = []
    KEPT.append(counts)  # E: dp-leak
    counts.append(people.count())


@dp.analysis(epsilon=1)
def bad_stored_in_a_parameter(people: dp.Table[Person], out: list[dp.Sensitive[int]]) -> None:  # dp-leak
    out.append(people.count())  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_stored_in_either_list(people: dp.Table[Person], mine: bool) -> None:  # dp-leak
    own: list[dp.Sensitive[int]] = []
    (own if mine else KEPT).append(people.count())  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_set_hashes(people: dp.Table[Person]) -> None:  # dp-leak
    counts = {people.count()}  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_key_hashes(people: dp.Table[Person]) -> None:  # dp-leak
    names = {people.count(): "n"}  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_membership_compares(people: dp.Table[Person]) -> bool:  # dp-leak
    return 5 in [people.count()]  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_max_compares(people: dp.Table[Person]) -> int:  # dp-leak
    return dp.laplace(max([people.count(), people.count()]), epsilon=1)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_sort_compares(people: dp.Table[Person]) -> None:  # dp-leak
    counts = [people.count(), people.count()]
    counts.sort()  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_array_of_private_values(people: dp.Table[Person]) -> None:  # dp-leak
    np.array([people.count()])  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_private_index(people: dp.Table[Person], table: Any) -> Any:  # dp-leak
    return table[people.count()]  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_private_operand_of_any_object(people: dp.Table[Person], thing: Any) -> None:  # dp-leak
    thing + people.count()  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_private_keys(people: dp.Table[Person]) -> None:  # dp-leak
    people.count_by(Person.age, [people.count()])  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_pairs_and_unpacking(people: dp.Table[Person]) -> dict[str, int]:
    small, large = people.count(), people.count() * 3
    pairs = (("small", small), ("large", large))
    return {name: dp.laplace(value, scale=4) for name, value in pairs}


@dp.analysis(epsilon=1)
def ok_sum_of_private_values(people: dp.Table[Person]) -> int:
    counts = [people.where(Person.state == state).count() for state in STATES]
    return dp.laplace(sum(counts[1:], counts[0]), scale=4)


@dp.analysis(epsilon="len(tables) * eps")
def ok_sequence_of_tables(tables: Sequence[dp.Table[Person]], eps: float) -> list[int]:
    return [count_at(table, eps) for table in tables]


@dp.analysis(epsilon=1)
def ok_passing_containers(people: dp.Table[Person]) -> list[int]:
    return ok_sequence_of_tables([people, people.where(Person.age > 3)], 0.5)


@dp.transform
def ok_mapping_of_counts(people: dp.Table[Person]) -> Mapping[str, dp.Sensitive[int, L["2"]]]:
    return {state: people.where(Person.state == state).count() for state in STATES}


@dp.transform
def bad_tuple_with_a_larger_bound(people: dp.Table[Person]) -> tuple[dp.Sensitive[int, L["1"]], str]:  # dp-sensitivity
    return people.count() * 2, "twice"  # E: dp-sensitivity


@dp.transform
def bad_private_in_the_public_place(people: dp.Table[Person]) -> tuple[dp.Sensitive[int], object]:  # dp-leak
    return people.count(), people.count()  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_data_inside_a_named_tuple(pair: Pair) -> int:
    return half_count(pair.people)


@dp.analysis(epsilon=1)
def ok_analyses_in_a_tuple(people: dp.Table[Person]) -> list[int]:
    return [each(people) for each in (half_count, half_count)]


@dp.analysis(epsilon=1)
def bad_captured_before_it_is_private(people: dp.Table[Person]) -> None:  # dp-leak
    KEPT.append(lambda: later)  # E: dp-leak has-type
    later = people.count()


@dp.analysis(epsilon=1)
def bad_all_the_locals(people: dp.Table[Person]) -> None:  # dp-unchecked
    KEPT.append(locals())  # E: dp-unchecked
