"""After a rebinding, a clipped column or a transform must itself keep to the type of the place that it goes to."""

import copy
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, Literal, TypedDict, TypeVar

import typedp as dp
from common import Person

T = TypeVar("T")
People = dp.Table[Person]
Narrow = dp.Clipped[int, Literal["10"], Person]
Wide = dp.Clipped[int, Literal["100"], Person]
Open = dp.Clipped[int, str, Person]
Single = dp.Transform[[People], dp.Sensitive[int, Literal["1"]]]
Statistic = dp.Transform[[People], dp.Sensitive[int]]

NARROW, WIDE = Person.age.clip(0, 10), Person.age.clip(0, 100)
CHOSEN = Person.age.clip(0, 10)
QUEUE = deque([NARROW])


class Options(TypedDict):
    column: Narrow


@dataclass
class Cell(Generic[T]):
    item: T


@dataclass
class Settings:
    column: Open
    statistic: Statistic
    make: Callable[[], Open]


@dataclass(frozen=True)
class Listed:
    columns: list[Narrow]


class Columns(list[Narrow]):
    pass


class Store:
    """Its methods are not followed."""

    def __init__(self, column: Narrow) -> None:
        self.column, self.named = column, {"age": column}

    def __contains__(self, column: Narrow) -> bool:
        return True

    def __lt__(self, column: Narrow) -> bool:
        return True

    def __setitem__(self, column: Narrow, weight: int) -> None: ...
    def __delitem__(self, column: Narrow) -> None: ...
    def put(self, column: Narrow) -> None: ...
    def keep(self, columns: list[Narrow]) -> None: ...
    def call(self, make: Callable[[], Narrow]) -> None: ...
    def configure(self, options: Options) -> None: ...
    def hold(self, cell: Cell[Narrow]) -> None: ...
    def label(self, pair: tuple[str, Narrow]) -> None: ...
    def register(self, statistic: Single) -> None: ...
    def describe(self, anything: object) -> None: ...
    def survey(self, columns: Sequence[Open]) -> None: ...

    def narrow(self) -> Narrow:
        return NARROW


@dp.transform
def once(people: People) -> dp.Sensitive[int, Literal["1"]]:
    return people.count()


@dp.transform
def fivefold(people: People) -> dp.Sensitive[int, Literal["5"]]:
    return people.count() * 5


@dp.analysis(epsilon=1)
def sum_of_option(people: People, options: Options) -> int:
    return dp.laplace(people.sum(options["column"]), scale=10)


@dp.analysis(epsilon=1)
def sum_of_cell(people: People, cell: Cell[Narrow]) -> int:
    return dp.laplace(people.sum(cell.item), scale=10)


def put(store: Store, column: Narrow) -> None:
    store.put(column)


def wide(people: People) -> Wide:
    return WIDE


@dp.analysis(epsilon=1)
def bad_column_widens_late(people: People, store: Store) -> Narrow:  # dp-sensitivity
    global CHOSEN
    a: Open
    b: Open
    c: Open
    d: Open
    e: Open
    a = b = c = d = e = NARROW
    for _ in range(9):
        a, b, c, d, e = b, c, d, e, WIDE
    CHOSEN = a  # E: dp-sensitivity
    _ = a in store  # E: dp-sensitivity
    _ = store < a  # E: dp-sensitivity
    store[a] = 1  # E: dp-sensitivity
    del store[a]  # E: dp-sensitivity
    store.column, _ = a, 0  # E: dp-sensitivity
    QUEUE[0], _ = a, 0  # E: dp-sensitivity
    named = store.named
    named |= {"age": a}  # E: dp-sensitivity
    sorted([a], key=store.__lt__)  # E: dp-sensitivity
    max([a], key=store.__lt__)  # E: dp-sensitivity
    columns = [a]
    columns.sort(key=store.__lt__)  # E: dp-sensitivity
    store.call(a.__neg__)  # E: dp-sensitivity
    store.configure({"column": a})  # E: dp-sensitivity
    sum_of_option(people, {"column": a})  # E: dp-sensitivity
    partial(put, store, a)()  # E: dp-sensitivity
    alias = -a
    store.put(alias)  # E: dp-sensitivity
    shared = [NARROW]
    store.keep(shared)  # E: dp-sensitivity
    shared.append(a)
    listed = Listed([NARROW])  # E: dp-sensitivity
    listed.columns.append(a)
    own = Columns()
    own += [a]  # E: dp-sensitivity
    return a  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def bad_default_of_a_followed_function(people: People, store: Store) -> None:  # dp-sensitivity
    column, _ = NARROW, 0

    def outer() -> None:
        def inner(own: Narrow = column) -> None:
            people.count()
            store.put(own)

        inner()

    column = WIDE
    outer()  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def bad_declared_as_a_plain_column(people: People, store: Store) -> None:  # dp-sensitivity
    column: dp.Col[int, Person]
    column = NARROW
    keep, _ = lambda: store.put(column), 0  # E: dp-sensitivity
    column = Person.age
    keep()


@dp.analysis(epsilon=1)
def bad_attributes_have_an_alias(people: People, store: Store, one: Settings, other: Settings) -> None:  # dp-sensitivity
    one.statistic, one.make = once, lambda: NARROW
    other.statistic, other.make = fivefold, lambda: WIDE
    store.register(one.statistic)  # E: dp-sensitivity
    store.call(one.make)  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def bad_transform_changes_through_an_alias(people: People, one: Settings, other: Settings) -> int:  # dp-unknown-cost
    one.statistic = once
    other.statistic = fivefold
    return dp.laplace(one.statistic(people), scale=1)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_result_of_a_followed_helper(people: People, store: Store) -> None:  # dp-sensitivity
    store.put(wide(people))  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def bad_column_inside_a_generic_object(people: People) -> int:  # arg-type
    return sum_of_cell(people, Cell(WIDE))  # E: arg-type


@dp.analysis(epsilon=1)
def ok_smaller_column_inside_a_generic_object(people: People) -> int:
    return sum_of_cell(people, Cell(Person.age.clip(0, 5)))


def bad_generic_object_given_to_a_run(people: People, budget: dp.Budget) -> None:  # arg-type
    budget.run(sum_of_cell, people, Cell(WIDE))  # E: arg-type
    budget.run(sum_of_cell, cell=Cell(WIDE), people=people)  # E: arg-type


def ok_smaller_generic_object_given_to_a_run(people: People, budget: dp.Budget) -> int:
    return budget.run(sum_of_cell, people, cell=Cell(Person.age.clip(0, 5)))


@dp.analysis(epsilon=1)
def ok_other_code_takes_any_bound(people: People, store: Store, settings: Settings, more: bool) -> Open:
    column, statistic = NARROW, once
    if more:
        column, statistic = WIDE, fivefold
    store.describe(column)
    store.describe(statistic)
    _ = lambda: store.describe(column)
    store.describe(copy.copy(column))
    store.survey([column, NARROW])
    settings.column = column
    return column


@dp.analysis(epsilon=2)
def ok_other_values_owe_nothing_to_it(people: People, store: Store) -> int:
    column: Open = NARROW
    column = WIDE
    cell = Cell(NARROW)
    store.hold(cell)
    store.label(("age", NARROW))
    store.put(copy.copy(store.narrow()))
    store.describe(column)
    return sum_of_cell(people, Cell(NARROW)) + dp.laplace(people.sum(store.narrow()), scale=10)


@dp.analysis(epsilon=1)
def ok_transform_keeps_its_bound(people: People, store: Store, again: bool) -> None:
    statistic: Single = once
    if again:
        statistic = once
    store.register(statistic)


@dp.analysis(epsilon=2)
def ok_two_locals_widen_at_once(people: People) -> int:
    x, y = people.count(), people.count()
    x, y = x + y, x + y + y
    return dp.laplace(x, scale=2) + dp.laplace(y, scale=3)


@dp.analysis(epsilon=1)
def bad_two_locals_widen_at_once(people: People) -> int:  # dp-budget
    x, y = people.count(), people.count()
    x, y = x + y, x + y + y
    return dp.laplace(x, scale=1)  # E: dp-budget
