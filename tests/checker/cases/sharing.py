"""Public lists and dicts keep their lengths until other code can change them."""

import logging
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from common import Person, count_at, half_count

import typedp as dp

log = logging.getLogger(__name__)
People: TypeAlias = dp.Table[Person]


@dataclass
class Report:
    labels: list[str]
    counts: list[int]


def draw(*things: object) -> None: ...
def grow(items: list[Any]) -> None: ...


@dp.analysis(epsilon=1)
def ok_list_returned_after(people: dp.Table[Person]) -> tuple[list[str], list[int]]:
    states = ["CA", "NY"]
    counts = [half_count(people.where(Person.state == s)) for s in states]
    return states, counts


@dp.analysis(epsilon=1)
def ok_list_drawn_after(people: dp.Table[Person]) -> Report:
    states = ["CA", "NY"]
    counts = [half_count(people.where(Person.state == s)) for s in states]
    draw(states, counts)
    for s in states:
        print(s)
    return Report(states, counts)


@dp.analysis(epsilon=1)
def ok_results_drawn_in_loop(people: dp.Table[Person]) -> None:
    states = ["CA", "NY"]
    out = []
    for s in states:
        out.append(half_count(people))
        draw(out)
    draw(states)


@dp.analysis(epsilon=1)
def bad_grows_in_loop(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    xs = [1, 2]
    for _ in xs:  # E: dp-unknown-cost
        half_count(people)
        grow(xs)


@dp.analysis(epsilon=2)
def bad_grows_for_next_pass(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    xs = [1, 2]
    for _ in range(2):
        for _ in xs:  # E: dp-unknown-cost
            half_count(people)
        grow(xs)


@dp.analysis(epsilon=1)
def bad_shared_in_other_pass(people: dp.Table[Person], n: int) -> None:  # dp-unknown-cost
    xs = [1]
    while n:
        ys = tuple(xs)
        grow(xs)
        n -= 1
    for _ in ys:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def bad_shared_in_finally(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    xs = [1]
    try:
        grow(xs)
    finally:
        for _ in xs:  # E: dp-unknown-cost
            half_count(people)


@dp.analysis(epsilon=1)
def ok_list_logged_before(people: dp.Table[Person]) -> None:
    states = ["CA", "NY"]
    log.info("%s", states)
    logging.info("%s", states)
    print(np.array(states), f"{states}", ", ".join(states))
    for s in states:
        half_count(people)


@dp.analysis(epsilon=1)
def bad_star_args_share(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    xs = [1]
    draw(*[xs])
    for _ in xs:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def bad_max_returns_the_list(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    a, b = [1, 2], [1]
    max(a, b).append(3)
    for _ in a:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def bad_default_returns_the_list(people: dp.Table[Person], xs: list[list[int]]) -> None:  # dp-unknown-cost
    a = [1, 2]
    max(xs, default=a).append(3)
    for _ in a:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def ok_list_sorted_in_place(people: dp.Table[Person]) -> None:
    cuts = [40, 20]
    cuts.sort()
    print(cuts.index(20), cuts.count(3))
    for s in cuts:
        half_count(people)


@dp.analysis(epsilon=1)
def bad_sort_reorders(people: dp.Table[Person]) -> None:  # dp-budget dp-unknown-cost
    xs = [2.0, 0.5]
    xs.sort()
    count_at(people, xs[1])  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_reverse_reorders(people: dp.Table[Person]) -> None:  # dp-budget dp-unknown-cost
    xs = [2.0, 0.5]
    xs.reverse()
    count_at(people, xs[1])  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_list_captured_after(people: dp.Table[Person]) -> str:
    states = ["CA", "NY"]
    counts = [half_count(people.where(Person.state == s)) for s in states]
    return max(states, key=lambda s: counts[states.index(s)])


@dp.analysis(epsilon=1)
def bad_closure_sees_later_list(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    xs = [1]

    def more() -> None:
        xs.append(1)

    xs = [1, 2]
    more()
    for _ in xs:  # E: dp-unknown-cost
        half_count(people)
    draw(xs)


@dp.analysis(epsilon=1)
def ok_lambda_shadows(people: dp.Table[Person]) -> object:
    n = half_count(people)
    return sorted([n], key=lambda people: -people)


@dp.analysis(epsilon=1)
def ok_keys_shown(people: dp.Table[Person]) -> object:
    parts = {"a": people, "b": people}
    draw(parts.keys())
    return [half_count(t) for t in parts.values()]


@dp.analysis(epsilon=1)
def bad_items_shared(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    d = {"a": [1]}
    draw(d.items())
    for _ in d["a"]:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def bad_nested_shared(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    pair = ([1], 2)
    draw(pair)
    for _ in pair[0]:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def bad_inner_of_escaped(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    outer: list[list[int]] = []
    draw(outer)
    xs = [1, 2]
    outer.append(xs)
    draw()
    for _ in xs:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def bad_grows_under_enumerate(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    xs = [1, 2]
    it = enumerate(xs)
    grow(xs)
    for _ in it:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def bad_changes_under_zip(people: dp.Table[Person]) -> None:  # dp-unknown-cost dp-budget
    xs = [0.5, 0.5, 0.5]
    it = zip(range(2), xs)
    grow(xs)
    for _, e in it:
        count_at(people, e)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_changes_under_zip_in_loop(people: dp.Table[Person]) -> None:  # dp-unknown-cost dp-budget
    xs = [0.5, 0.5, 0.5]
    for _, e in zip(range(2), xs):
        count_at(people, e)  # E: dp-unknown-cost
        grow(xs)


@dp.analysis(epsilon=1)
def bad_dict_values_view(people: dp.Table[Person]) -> None:  # dp-unknown-cost dp-budget
    d = {"a": 0.5}
    v = d.values()
    d["a"] = 5
    for e in v:  # E: dp-unknown-cost
        count_at(people, e)


@dp.transform
def ok_pair_with_list(pair: tuple[People, list[int]]) -> None:
    pair[1].append(1)


@dp.analysis(epsilon=1)
def bad_list_beside_a_table(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    xs = [1, 2]
    ok_pair_with_list((people, xs))
    for _ in xs:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon="eps")
def bad_param_shrinks(tables: list[People], eps: float) -> None:  # dp-unknown-cost dp-budget
    n = len(tables)
    first = tables.pop()
    for _ in range(n):
        count_at(first, eps / len(tables))  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_set_display(people: dp.Table[Person]) -> list[int]:
    return [half_count(people) for _ in {"a", "b"}]


@dp.analysis(epsilon=1)
def bad_set_grows(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    s = {1, 2}
    s.add(3)
    for _ in s:  # E: dp-unknown-cost
        half_count(people)


@dp.analysis(epsilon=1)
def bad_set_grows_in_place(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    s = {1, 2}
    t = s
    t |= {3}
    for _ in s:  # E: dp-unknown-cost
        half_count(people)
