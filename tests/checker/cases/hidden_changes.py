"""Lists and attributes that change by a way that is easy to miss."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple


import typedp as dp
from common import Person, count_at

People = dp.Table[Person]


class Pair(NamedTuple):
    first: list[int]
    second: list[int]


@dataclass(frozen=True)
class Bands:
    cuts: list[int]

    def __getitem__(self, i: int) -> list[int]:
        return self.cuts


class Box:
    def __init__(self, cuts: list[int]) -> None:
        self.cuts = cuts


def push(xs: list[int], x: int) -> int:
    xs.append(x)
    return x


@dp.analysis(epsilon=1)
def bad_partial_holds_the_list(people: People) -> None:  # dp-budget
    cuts = [1]
    add = partial(push, cuts)
    add(2)
    for c in cuts:
        count_at(people, 1)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_sort_key_holds_the_list(people: People) -> None:  # dp-unknown-cost
    cuts = [1]
    sorted((1, 2), key=partial(push, cuts))
    for c in cuts:  # E: dp-unknown-cost
        count_at(people, 1)


@dp.analysis(epsilon=1)
def bad_dict_keyword_holds_the_list(people: People, base: dict[str, list[int]]) -> None:  # dp-unknown-cost
    cuts = [1]
    options = dict(base, cuts=cuts)
    options["cuts"].append(2)
    for c in cuts:  # E: dp-unknown-cost
        count_at(people, 1)


@dp.analysis(epsilon=1)
def bad_list_comes_back_from_other_code(people: People) -> None:  # dp-unknown-cost
    cuts = [1]
    same = Box(cuts).cuts
    n = len(same)
    cuts.append(2)
    for c in same:
        count_at(people, 1 / n)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_optional_record_holds_the_list(people: People, flag: bool) -> None:  # dp-budget
    cuts = [1]
    pair = Pair(cuts, [2]) if flag else None
    if pair is not None:
        a, b = pair
        a.append(3)
    for c in cuts:
        count_at(people, 1)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_record_hands_out_the_list(people: People) -> None:  # dp-unknown-cost
    cuts = [1]
    Bands(cuts)[0].append(2)
    for c in cuts:  # E: dp-unknown-cost
        count_at(people, 1)


@dp.analysis(epsilon=1)
def bad_record_joins_a_shared_list(people: People) -> None:  # dp-unknown-cost
    held: list[Bands] = []
    print(id(held))
    cuts = [1]

    def grow() -> None:
        held[0].cuts.append(1)

    held.append(Bands(cuts))
    grow()
    for c in cuts:  # E: dp-unknown-cost
        count_at(people, 1)


@dp.analysis(epsilon=3)
def bad_list_extends_itself(people: People) -> None:  # dp-unknown-cost
    xs = [1, 2, 3]
    xs.extend(count_at(people, 1) for x in xs if x < 5)  # E: dp-unknown-cost


@dp.analysis(epsilon=2)
def bad_keywords_of_two_calls(people: People) -> None:  # dp-unknown-cost
    def pack(p: People, **kw: int) -> dict[str, int]:
        kw["z"] = 1
        return kw

    a = pack(people, x=1, y=2)
    b = pack(people)
    for _ in a:  # E: dp-unknown-cost
        count_at(people, 1)


@dp.analysis(epsilon=1)
def bad_private_parameter_is_shared(people: People, n: int) -> object:  # dp-leak
    def inner(v: object) -> object:
        def reset() -> None:
            nonlocal v
            v = None

        return v

    return inner(people.count())  # E: dp-leak


def tally(people: People) -> int:
    total = 0

    def add() -> None:
        nonlocal total
        total += 1

    add()
    return 1


def show(total: dp.Sensitive[int]) -> None:
    print(total)


class Search:
    best: int | None = None

    def run(self) -> None:
        self.best = 3


class Tuner:
    def __init__(self) -> None:
        self.eps = 0.1
        self.cuts = [1]

    def __enter__(self) -> None:
        self.eps *= 2

    def __exit__(self, *error: object) -> None:
        self.eps *= 2

    def __getitem__(self, place: int) -> int:
        self.eps *= 2
        return place

    def __contains__(self, place: int) -> bool:
        self.eps *= 2
        return True

    def get(self) -> int:
        self.eps *= 2
        return 1

    @property
    def ticket(self) -> int:
        self.eps *= 2
        return 1

    def rounds(self) -> Iterator[int]:
        while True:
            self.eps *= 2
            yield 1

    @dp.analysis(epsilon="self.eps")
    def step(self, people: People) -> int:
        return count_at(people, self.eps)

    @dp.analysis(epsilon="self.eps")
    def growing(self, people: People) -> int:
        noisy = count_at(people, self.eps)
        self.eps *= 2
        return noisy

    @dp.analysis(epsilon="self.eps")
    def ok_bound_method(self, people: People) -> int:
        step = self.step
        return step(people)

    @dp.analysis(epsilon="self.eps")
    def bad_bound_method_sees_later_value(self, people: People) -> int:  # dp-unknown-cost
        step = self.step
        self.eps *= 2
        return step(people)  # E: dp-unknown-cost

    @dp.analysis(epsilon="3 * self.eps")
    def bad_bound_method_changes_its_cost(self, people: People) -> list[int]:  # dp-unknown-cost
        step = self.growing
        return [step(people) for _ in range(3)]  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_each_part_costs_more(self, people: People) -> object:  # dp-unknown-cost
        return people.partition(Person.state, keys=["a", "b"]).map(self.growing)  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_entering_runs_code(self, people: People) -> int:  # dp-unknown-cost
        with self:
            return count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon=1)
    def bad_breaking_out_runs_code(self, people: People) -> int:  # dp-unknown-cost
        while True:
            with self:
                if not 0 <= self.eps <= 1:
                    raise ValueError
                break
        return count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon=3)
    def bad_zipped_generator_runs_code(self, people: People) -> None:  # dp-unknown-cost
        rounds = self.rounds()
        if not 0 <= self.eps <= 1:
            raise ValueError
        for _ in zip(range(3), rounds, strict=False):
            count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_indexing_runs_code(self, people: People) -> int:  # dp-unknown-cost
        return self[0] + count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_membership_runs_code(self, people: People) -> int:  # dp-unknown-cost
        return count_at(people, self.eps) if 3 in self else 0  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_method_named_like_a_lookup(self, people: People) -> int:  # dp-unknown-cost
        sorted((1, 2), key=lambda _: self.get())
        return count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon="self.eps")
    def bad_callee_reads_a_property(self, people: People) -> int:  # dp-unknown-cost
        return numbered(people, self) + count_at(people, self.eps)  # E: dp-unknown-cost

    @dp.analysis(epsilon="len(self.cuts)")
    def bad_alias_is_repeated(self, people: People, other: list[int]) -> list[int]:  # dp-unknown-cost
        other *= 2
        return [count_at(people, 1) for _ in self.cuts]  # E: dp-unknown-cost


@dp.analysis(epsilon=0)
def numbered(people: People, tuner: Tuner) -> int:
    return tuner.ticket


@dp.analysis(epsilon=1)
def bad_parameter_named_like_a_shared_variable(people: People) -> None:  # dp-leak
    tally(people)
    show(people.count())  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_none_that_mypy_assumes(people: People, search: Search) -> None:  # dp-budget
    search.best = None
    search.run()
    count_at(people, 1 if search.best is None else 5)  # E: dp-budget


@dp.analysis(epsilon=3)
def ok_extended_from_elsewhere(people: People) -> None:
    cuts = [1]
    cuts += (count_at(people, 1) for _ in range(1))
    cuts.extend(count_at(people, 1) for _ in range(2))
