"""Ordinary Python around releases, each beside a near mistake."""

# ruff: noqa: PIE796, UP013, UP014, UP031

import collections
import enum
import itertools
import statistics
import sys
import threading
from collections.abc import Iterable, Sequence
from typing import Any, Final, NamedTuple, NewType, TypeAlias, TypedDict, TypeVar
from typing import Literal as L

import numpy as np
from common import STATES, Person, Rating, count_at, half_count

import typedp as dp

People: TypeAlias = dp.Table[Person]
Half: TypeAlias = dp.Analysis[[People], int, dp.Pure[L["0.5"]]]
EDGES: Final = (0, 20, 40, 60, 80)
REGISTRY: dict[str, Any] = {}


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


class Aliased(enum.Enum):
    RED = 1
    GREEN = 1


@dp.analysis(epsilon=1)
def ok_unpack_generator(people: dp.Table[Person]) -> int:
    a, b = (half_count(people.where(Person.state == s)) for s in ("CA", "NY"))
    return a + b


@dp.analysis(epsilon=1)
def ok_unpack_private_generator(people: dp.Table[Person]) -> int:
    a, b = (people.where(Person.state == s).count() for s in ("CA", "NY"))
    return dp.laplace(a - b, scale=2)


@dp.analysis(epsilon=1)
def ok_star_generator(people: dp.Table[Person]) -> list[int]:
    return [0, *(half_count(people) for _ in range(2))]


@dp.analysis(epsilon=1)
def ok_stdev_generator(people: dp.Table[Person]) -> float:
    return statistics.stdev(half_count(people) for _ in range(2))


@dp.analysis(epsilon=1)
def ok_augmented_generator(people: dp.Table[Person]) -> object:
    out: list[int] = []
    out += (half_count(people) for _ in range(2))
    return out


@dp.analysis(epsilon=1)
def bad_generator_in_for(people: dp.Table[Person]) -> None:  # dp-unknown-cost dp-budget
    for n in (count_at(people, 1) for _ in STATES):  # E: dp-unknown-cost
        print(n)


@dp.analysis(epsilon=1)
def bad_next(people: dp.Table[Person]) -> None:  # dp-unknown-cost
    next(s for s in STATES if count_at(people, 0.25) > 5)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_sum_counts(people: dp.Table[Person]) -> int:
    return dp.laplace(sum(people.where(Person.state == s).count() for s in STATES), epsilon=1)


@dp.analysis(epsilon=1)
def bad_sum_bound(people: dp.Table[Person]) -> None:  # dp-budget call-overload
    dp.laplace(sum(people.count() for _ in STATES), scale=3)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_sum_empty(people: dp.Table[Person], xs: Sequence[int]) -> None:  # dp-scope
    dp.laplace(sum(people.count() for _ in xs), epsilon=1)  # E: dp-scope


@dp.analysis(epsilon="eps")
def ok_shares_by_comprehension(people: dp.Table[Person], eps: float) -> list[int]:
    weights = (0.5, 0.3, 0.2)
    shares = [eps * w for w in weights]
    return [count_at(people, s) for s in shares]


@dp.analysis(epsilon="eps")
def bad_shares_by_comprehension(people: dp.Table[Person], eps: float) -> list[int]:  # dp-budget
    weights = (0.5, 0.3, 0.2)
    shares = [2 * eps * w for w in weights]
    return [count_at(people, s) for s in shares]  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_comprehension_order(people: dp.Table[Person]) -> None:  # dp-budget
    xs = [a * b for a in (1, 2) for b in (0.1, 0.6)]
    count_at(people, xs[3])  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_comprehension_over_iterator(people: dp.Table[Person]) -> None:  # dp-budget dp-unknown-cost
    it = reversed((2.0, 0.1))
    next(it)
    xs = [a for a in it]
    count_at(people, xs[0])  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_len_of_dict_comprehension(people: dp.Table[Person]) -> dict[str, int]:
    parts = {s: people.where(Person.state == s) for s in STATES}
    return {s: count_at(t, 1 / len(parts)) for s, t in parts.items()}


@dp.analysis(epsilon=1)
def bad_duplicate_constant_keys(people: dp.Table[Person]) -> None:  # dp-budget dp-unknown-cost
    d = {s: 1 for s in ("a", "a")}
    for _ in range(2):
        count_at(people, 1 / len(d))  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_filtered_len(people: dp.Table[Person]) -> None:  # dp-budget dp-unknown-cost
    xs = [s for s in STATES if s != "CA"]
    for _ in STATES:
        count_at(people, 1 / len(xs))  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_zip_param_and_shares(people: dp.Table[Person], names: Sequence[str]) -> dict[str, int]:
    weights = (0.5, 0.3, 0.2)
    return {n: count_at(people, w) for n, w in zip(names, weights)}


@dp.analysis(epsilon=1)
def bad_zip_shorter_len(people: dp.Table[Person], names: list[str]) -> None:  # dp-budget dp-unknown-cost
    xs = [w for _, w in zip(names, (1, 2, 3))]
    for _ in range(3):
        count_at(people, 1 / len(xs))  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_iterator_used_up(people: dp.Table[Person]) -> None:  # dp-unknown-cost dp-budget
    it = enumerate(STATES)
    next(it)
    rest = [*it]
    for _ in STATES:
        count_at(people, 1 / len(rest))  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_enum_len(people: dp.Table[Person]) -> object:
    return {c: count_at(people, 1 / len(Colour)) for c in Colour}


@dp.analysis(epsilon=1)
def bad_enum_alias(people: dp.Table[Person]) -> object:  # dp-budget dp-unknown-cost
    return [count_at(people, 1 / len(Aliased)) for c in range(2)]  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_pairwise(people: dp.Table[Person]) -> list[int]:
    return [count_at(people.where((Person.age >= a) & (Person.age < b)), 0.25) for a, b in itertools.pairwise(EDGES)]


@dp.analysis(epsilon=0.6)
def ok_combinations(people: dp.Table[Person]) -> list[int]:
    return [count_at(people, 0.1) for a, b in itertools.combinations(STATES, 2)]


@dp.analysis(epsilon=1)
def ok_islice(people: dp.Table[Person], names: Iterable[str]) -> list[int]:
    return [count_at(people, 0.25) for _ in itertools.islice(names, 4)]


@dp.analysis(epsilon=1)
def ok_chain(people: dp.Table[Person]) -> list[int]:
    return [count_at(people, 0.1) for _ in itertools.chain(STATES, ("a", "b"))]


@dp.analysis(epsilon="len(names) * eps")
def ok_sorted_set(people: dp.Table[Person], names: Sequence[str], eps: float) -> list[int]:
    return [count_at(people, eps) for _ in sorted(set(names))]


@dp.analysis(epsilon=1)
def bad_set_len(people: dp.Table[Person]) -> None:  # dp-budget dp-unknown-cost
    for _ in range(2):
        count_at(people, 1 / len({1, 1.0}))  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_last_three(people: dp.Table[Person], names: list[str]) -> list[int]:
    return [count_at(people, 0.25) for _ in names[-3:]]


@dp.analysis(epsilon="k * eps")
def bad_last_k(people: dp.Table[Person], names: list[str], k: int, eps: float) -> None:  # dp-unknown-cost dp-budget
    for _ in names[-k:]:  # E: dp-unknown-cost
        count_at(people, eps)


@dp.analysis(epsilon="k * eps")
def ok_times_list(people: dp.Table[Person], k: int, eps: float) -> list[int]:
    return [count_at(people, e) for e in k * [eps]]


@dp.analysis(epsilon=1)
def ok_capped_then_scaled(people: dp.Table[Person]) -> int:
    n = half_count(people)
    return count_at(people, min(10 / n, 1) / 2)


@dp.analysis(epsilon=1)
def bad_min_negated(people: dp.Table[Person]) -> None:  # dp-budget dp-unknown-cost
    count_at(people, min(-0.5, half_count(people)) * -1)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_min_squared(people: dp.Table[Person]) -> None:  # dp-budget dp-unknown-cost
    x = min(0.5, half_count(people))
    count_at(people, x * x)  # E: dp-unknown-cost


@dp.transform
def ok_split(people: dp.Table[Person]) -> tuple[People, People]:
    return people.where(Person.age < 3), people.where(Person.age >= 3)


@dp.analysis(epsilon=1)
def ok_star_split(people: dp.Table[Person]) -> int:
    a, *rest = ok_split(people)
    return half_count(a) + sum(half_count(t) for t in rest)


@dp.analysis(epsilon=1)
def bad_star_rest(people: dp.Table[Person]) -> None:  # dp-budget
    a, *rest, b = (0.1, 0.6, 0.6, 0.1)
    for e in rest:
        count_at(people, e)  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_star_call(people: dp.Table[Person]) -> int:
    pair = (people, 0.5)
    return count_at(*pair)


@dp.analysis(epsilon=1)
def bad_star_amount(people: dp.Table[Person]) -> None:  # dp-budget
    count_at(*(people, 2))  # E: dp-budget


@dp.analysis(epsilon="a + b")
def ok_either_table(a: dp.Table[Person, str], b: dp.Table[Person, str], first: bool) -> int:
    return dp.laplace((a if first else b).count(), scale=1)


@dp.analysis(epsilon="a")
def bad_either_scale(a: dp.Table[Person, str], b: dp.Table[Person, str], first: bool) -> int:  # dp-budget
    return dp.laplace((a if first else b).count(), scale=1)  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_lock(people: dp.Table[Person], quick: bool) -> int:
    with threading.Lock():
        if quick:
            return count_at(people, 1)
    return count_at(people, 1)


@dp.analysis(epsilon=1)
def ok_exit(people: dp.Table[Person], bad: bool) -> int:
    if bad:
        count_at(people, 1)
        sys.exit(1)
    return count_at(people, 1)


@dp.analysis(epsilon=1)
def bad_exit_caught(people: dp.Table[Person]) -> None:  # dp-budget
    try:
        count_at(people, 1)
        sys.exit()
    except SystemExit:
        half_count(people)  # E: dp-budget


@dp.analysis(epsilon=0.5)
def ok_runner(people: dp.Table[Person], step: Half) -> int:
    return step(people)


@dp.analysis(epsilon=0.5)
def bad_untyped_analysis(people: dp.Table[Person]) -> int:  # dp-unknown-cost
    return ok_runner(people, REGISTRY["x"])  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_local_types(people: dp.Table[Person]) -> object:
    Pair = NamedTuple("Pair", [("a", int)])
    Row = collections.namedtuple("Row", "a")
    D = TypedDict("D", {"a": int})
    E = enum.Enum("E", "A B")
    Id = NewType("Id", int)
    T = TypeVar("T")
    Rows = list[int]
    return Pair(half_count(people)), Row(1), D(a=1), E.A, Id(1), Rows(), list[int]()


@dp.analysis(epsilon=1)
def ok_nested_helper(people: dp.Table[Person]) -> list[str]:
    n = half_count(people)
    seen = 0

    def label(x: int, *, unit: str = "people") -> str:
        nonlocal seen
        seen += 1
        return f"{x / n:.1%} {unit}"

    return [label(half_count(people)), *map(label, range(seen))]


@dp.analysis(epsilon=1)
def ok_numpy(people: dp.Table[Person]) -> object:
    counts = dp.laplace(people.count_by(Person.state, STATES), epsilon=1)
    v = np.array(list(counts.values()), dtype=float)
    v[v < 0] = 0
    v /= v.sum()
    v[1:] += v[:-1] @ v[:-1]
    m = np.zeros((2, 2))
    m[0, :] = v[:2]
    first, *_, last = v
    return {k: round(float(x), 2) for k, x in zip(counts, v)}, m[..., None], first + last


@dp.analysis(epsilon=1)
def ok_match_released(people: dp.Table[Person]) -> str:
    match half_count(people), half_count(people):
        case (0, _) | (_, 0):
            return "zero"
        case (a, *rest) if a > 3:
            return f"{a:>5,} {rest!r}"
    return "%d" % 3


@dp.analysis(epsilon="eps")
def ok_recursion(people: dp.Table[Person], eps: float, depth: int) -> int:
    here = count_at(people, eps / 2)
    return here + ok_recursion(people, eps / 2, depth - 1) if depth else here


@dp.analysis(epsilon="k * eps")
def bad_counter(people: dp.Table[Person], k: int, eps: float) -> None:  # dp-budget
    for i in range(k):
        count_at(people, eps * (i + 1))  # E: dp-budget


@dp.analysis(epsilon="k")
def bad_counter_scale(people: dp.Table[Person], k: int) -> None:  # dp-unknown-cost dp-budget
    for i in range(k):
        dp.laplace(people.count(), scale=i + 0.5)  # E: dp-unknown-cost


@dp.analysis(epsilon="k")
def bad_changes_twice(people: dp.Table[Person], k: int) -> None:  # dp-unknown-cost dp-budget
    a, b = 0.5, 1.0
    for i in range(k):
        count_at(people, a)  # E: dp-unknown-cost
        a, b = b, 2 * b


@dp.analysis(epsilon=1)
def bad_unclipped_mean(people: dp.Table[Person]) -> float:  # dp-sensitivity
    return dp.stats.mean(people, Person.income, epsilon=1)  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def ok_graph_releases(g: dp.Graph[dp.Node]) -> object:
    d = dp.graphs.degree_distribution(g, epsilon=0.5, max_degree=10)
    e = dp.graphs.edges(g, epsilon=0.5)
    low, high = e.interval() or (0.0, 0.0)
    return d.counts.tolist(), low, high, e.bound


@dp.analysis(epsilon="k * k * eps")
def ok_counter(people: dp.Table[Person], k: int, eps: float) -> None:
    for i in range(k):
        count_at(people, eps * (i + 1))


@dp.analysis(epsilon="k * eps")
def ok_changes_once(people: dp.Table[Person], k: int, eps: float) -> None:
    share = eps / 2
    for _ in range(k):
        count_at(people, share)
        share = eps


@dp.analysis(epsilon="1 - eps")
def ok_nothing_spent(people: dp.Table[Person], eps: float) -> int:
    return 0


@dp.analysis(epsilon=1)
def ok_mean(people: dp.Table[Person], values: dp.Clipped[float, str, Person]) -> float:
    return dp.stats.mean(people, values, epsilon=1)


@dp.analysis(epsilon=1)
def ok_rows(ratings: dp.Table[Rating, str]) -> int:
    return dp.laplace(ratings.count(), epsilon=1)


@dp.analysis(epsilon=1)
def bad_rows_not_limited(ratings: dp.UserTable[Rating]) -> int:  # dp-sensitivity
    return ok_rows(ratings)  # E: dp-sensitivity


def bad_run_with_rows_not_limited(ratings: dp.UserTable[Rating]) -> None:  # dp-sensitivity
    dp.Budget(epsilon=1).run(ok_rows, ratings)  # E: dp-sensitivity


def bad_run_with_an_unclipped_column(people: People) -> None:  # dp-sensitivity
    dp.Budget(epsilon=1).run(ok_mean, people, Person.income)  # E: dp-sensitivity


def ok_run_on_a_graph_made_in_place(pairs: list[tuple[int, int]]) -> None:
    dp.Budget(epsilon=1).run(ok_graph_releases, dp.graph(pairs, dp.Node))


def bad_run_on_a_graph_made_in_place(pairs: list[tuple[int, int]]) -> None:  # dp-sensitivity
    dp.Budget(epsilon=1).run(ok_graph_releases, dp.graph(pairs, dp.Edge))  # E: dp-sensitivity


def bad_block_in_a_plain_function() -> None:  # dp-scope
    with dp.at_most(epsilon=5):  # E: dp-scope
        pass


def ok_runs_around_an_exit(people: People, early: bool) -> None:
    budget = dp.Budget(epsilon=0.5)
    if early:
        budget.run(half_count, people)
        sys.exit()
    budget.run(half_count, people)


@dp.analysis(epsilon=0.5)
def ok_stated_cost_passed_on(people: People, step: Half) -> int:
    return ok_runner(people, step)


@dp.analysis(epsilon=0.5)
def bad_open_cost_passed_on(people: People, step: dp.Analysis[[People], int, Any]) -> int:  # dp-unknown-cost
    return ok_runner(people, step)  # E: dp-unknown-cost
