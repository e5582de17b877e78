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
KEPT = [Person.age.clip(0, 10)]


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


class Holder:
    def __init__(self, column: Narrow) -> None:
        self.column = column

    def __matmul__(self, column: Narrow) -> Narrow:
        return column

    @staticmethod
    def same(statistic: Single) -> Single:
        return statistic


@dataclass(frozen=True)
class Choice:
    column: Narrow


@dp.analysis(epsilon=1)
def sum_of_choice(people: People, choice: Choice) -> int:
    return dp.laplace(people.sum(choice.column), scale=10)


@dp.analysis(epsilon=1)
def bad_closure_hands_on_a_widened_column(people: People) -> int:  # dp-sensitivity
    ages, _ = Person.age.clip(0, 10), 0

    def chosen() -> Choice:
        return Choice(ages)  # E: dp-sensitivity

    ages = Person.age.clip(0, 100)
    return sum_of_choice(people, chosen())


@dp.analysis(epsilon=1)
def bad_lambda_stores_a_rebound_column(people: People) -> None:  # dp-sensitivity
    ages: dp.Clipped[int, str, Person]
    ages = Person.age.clip(0, 10)
    keep, _ = lambda: KEPT.append(ages), 0  # E: dp-sensitivity
    ages = Person.age.clip(0, 100)
    keep()


@dp.analysis(epsilon=1)
def ok_closure_spends_on_a_widened_column(people: People) -> int:
    ages, top = Person.age.clip(0, 10), 100

    def release() -> int:
        return dp.laplace(people.sum(ages), scale=top)

    ages = Person.age.clip(0, 100)
    return release()


@dp.analysis(epsilon=1)
def bad_column_widens_late_in_a_loop(people: People, holder: Holder) -> None:  # dp-sensitivity
    a: Open
    b: Open
    c: Open
    d: Open
    e: Open
    a = b = c = d = e = Person.age.clip(0, 10)
    for _ in range(9):
        a, b, c, d, e = b, c, d, e, Person.age.clip(0, 100)
    Holder(a)  # E: dp-sensitivity
    _ = holder @ a  # E: dp-sensitivity
    KEPT.append(a)  # E: dp-sensitivity
    KEPT[0] = a  # E: dp-sensitivity
    holder.column = a  # E: dp-sensitivity
    sum_of_choice(people, Choice(a))  # E: dp-sensitivity


@dp.analysis(epsilon=1)
def ok_grown_column_is_clipped_again(people: People) -> int:
    step, ages = Person.age.clip(0, 1), Person.age.clip(0, 1)
    ages = ages + step
    for _ in range(100):
        ages = ages + step
    return sum_of_choice(people, Choice(ages.clip(0, 10)))


@dp.analysis(epsilon=1)
def bad_widened_transform_is_handed_on(people: People) -> int:  # dp-sensitivity dp-unknown-cost
    statistic, scale = once, 1
    read, _ = lambda: Holder.same(statistic), 0  # E: dp-sensitivity
    statistic = fivefold
    return dp.laplace(read()(people), scale=scale)  # E: dp-unknown-cost
