"""Constants that are read from the source, each beside the nearest name that is none."""

# ruff: noqa: B006, B010, E731, F811, PIE796, PLW0603, RUF012, RUF017, UP014

import dataclasses
import enum
import functools
import json
import math
import operator
import os
from collections import namedtuple
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, Final, NamedTuple, Protocol

from common import STATES, Person, count_at, half_count

import typedp as dp

People = dp.Table[Person]


# Numbers

TOTAL = 1.0
THIRD = TOTAL / 3
DRIFTED = 0.1 * 3
LN3 = math.log(3)
RHO = dp.to_rho(1.0, 1e-6)
SEVENTH = Fraction(1, 7)
LOW, HIGH = 0.25, 0.75
STEPS = math.ceil(2.1 / 0.3)
FORMULA = "2 * eps"


@dp.analysis(epsilon=TOTAL)
def ok_plain_number(people: People) -> object:
    return [count_at(people, THIRD) for _ in range(3)]


@dp.analysis(epsilon=TOTAL)
def bad_plain_number(people: People) -> object:  # dp-budget
    return [count_at(people, THIRD) for _ in range(4)]  # E: dp-budget


@dp.analysis(epsilon=0.3)
def ok_float_drift(people: People) -> object:
    return count_at(people, DRIFTED)


@dp.analysis(epsilon=LN3)
def ok_math(people: People) -> object:
    return count_at(people, LN3)


@dp.analysis(rho=RHO)
def ok_conversion(people: People) -> object:
    return [dp.gaussian(people.count(), rho=RHO / 2) for _ in range(2)]


@dp.analysis(epsilon=1)
def ok_fraction(people: People) -> object:
    return [count_at(people, float(SEVENTH)) for _ in range(7)]


@dp.analysis(epsilon=1)
def ok_unpacked(people: People) -> object:
    return count_at(people, LOW) + count_at(people, HIGH)


@dp.analysis(epsilon=1)
def ok_floats_decide_a_count(people: People) -> object:
    return [count_at(people, 1 / 8) for _ in range(STEPS)]


@dp.analysis(epsilon=1)
def bad_floats_decide_a_count(people: People) -> object:  # dp-budget
    return [count_at(people, 1 / 7) for _ in range(STEPS)]  # E: dp-budget


@dp.analysis(epsilon=FORMULA)
def ok_formula_in_a_constant(people: People, eps: float) -> object:
    return count_at(people, 2 * eps)


@dp.analysis(epsilon="eps")
def ok_default(people: People, eps: float = THIRD) -> object:
    return count_at(people, eps)


@dp.analysis(epsilon=1)
def ok_default_is_known_to_callers(people: People) -> object:
    return [ok_default(people) for _ in range(3)]


# Names that can be rebound

ROUNDS: Final = 2
SHADOWED = 2
TWICE = 0.5
TWICE = 5.0
DERIVED = TWICE / 2
FROM_OUTSIDE = float(os.environ.get("EPS", "1"))
if "FAST" in os.environ:
    SOMETIMES = 0.5
for LOOPED in (0.5, 5.0):
    IN_LOOP = LOOPED
WALRUS = 0.5
print([WALRUS := 5.0 for _ in range(1)])
GONE = 0.5
BY_KEY = 0.5
globals()["BY_KEY"] = 5.0
HUGE = STEPS**9**9
ENDLESS = [0 for _ in range(10**5) for _ in range(10**5)]


def configure(rounds):
    global ROUNDS, GONE
    ROUNDS = rounds  # type: ignore[misc]
    del GONE


def unrelated() -> int:
    SHADOWED = 50
    return SHADOWED


@dp.analysis(epsilon=1)
def ok_local_of_the_same_name(people: People) -> object:
    return [count_at(people, 0.5) for _ in range(SHADOWED)]


@dp.analysis(epsilon=1)
def bad_global_statement(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in range(ROUNDS)]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_bound_twice(people: People) -> object:  # dp-unknown-cost
    return count_at(people, TWICE)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_computed_from_a_variable(people: People) -> object:  # dp-unknown-cost
    return count_at(people, DERIVED)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_environment(people: People) -> object:  # dp-unknown-cost
    return count_at(people, FROM_OUTSIDE)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_conditional(people: People) -> object:  # dp-unknown-cost
    return count_at(people, SOMETIMES)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_loop(people: People) -> object:  # dp-unknown-cost
    return count_at(people, IN_LOOP)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_walrus(people: People) -> object:  # dp-unknown-cost
    return count_at(people, WALRUS)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_deleted(people: People) -> object:  # dp-unknown-cost
    return count_at(people, GONE)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_globals_item(people: People) -> object:  # dp-unknown-cost
    return count_at(people, BY_KEY)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_huge_power(people: People) -> object:  # dp-unknown-cost
    return count_at(people, 1 / HUGE)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_huge_list(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in ENDLESS]  # E: dp-unknown-cost


@dp.analysis(epsilon=TWICE)  # E: dp-unknown-cost
def bad_declared(people: People) -> object:  # dp-unknown-cost
    return count_at(people, 0.1)


@dp.analysis(epsilon="TWICE")  # E: dp-unknown-cost
def bad_declared_in_quotes(people: People) -> object:  # dp-unknown-cost
    return count_at(people, 0.1)


@dp.analysis(epsilon=1)
def ok_import_in_the_body(people: People) -> object:
    from common import QUARTER

    return [count_at(people, QUARTER) for _ in range(4)]


@dp.analysis(epsilon=1)
def bad_import_on_one_path(people: People) -> object:  # dp-unknown-cost
    if "FAST" in os.environ:
        pi = 0.1
    else:
        from math import pi
    return count_at(people, pi)  # E: dp-unknown-cost


# Tuples, lists and dicts

CUTS = [18, 65]
WEIGHTS = {"CA": 3, "NY": 1}
SPLIT = tuple(w / sum(WEIGHTS.values()) for w in WEIGHTS.values())
GRID = [(state, cut) for state in STATES for cut in CUTS if state != "WA"]
BANDS = {"young": [0, 18], "old": [65, 99]}
COLUMNS = (Person.age.clip(0, 100), Person.age.clip(0, 50))
WORDS = "a b c d".upper().split()
KINDS = {"x", "y", "x"}
TOWNS = ["Ayr", "Ely"]
BUDGETS = {"count": 0.25, "sum": 0.75}


def describe(cuts: list[int]) -> str:
    copy = cuts[:]
    copy.append(99)
    return ", ".join(str(cut) for cut in copy)


print(describe(CUTS), len(CUTS), sorted(CUTS), 18 in CUTS, json.dumps(BANDS), [*CUTS, 1])


@dp.analysis(epsilon=1)
def ok_list(people: People) -> object:
    return [count_at(people, 1 / len(CUTS)) for _ in CUTS]


@dp.analysis(epsilon="len(CUTS) * THIRD")
def ok_list_in_a_formula(people: People) -> object:
    return [count_at(people, THIRD) for _ in CUTS]


@dp.analysis(epsilon=1)
def bad_list(people: People) -> object:  # dp-budget
    return [count_at(people, 0.6) for _ in CUTS]  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_dict(people: People) -> object:
    return [count_at(people, w / sum(WEIGHTS.values())) for _, w in WEIGHTS.items()]


@dp.analysis(epsilon=1)
def ok_dict_by_key(people: People) -> object:
    return count_at(people, BUDGETS["count"]) + count_at(people, BUDGETS["sum"])


@dp.analysis(epsilon=0.5)
def bad_dict_by_any_key(people: People, key: str) -> object:  # dp-budget
    return count_at(people, BUDGETS[key])  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_comprehension(people: People) -> object:
    return [count_at(people, share) for share in SPLIT]


@dp.analysis(epsilon=1)
def ok_filtered_comprehension(people: People) -> object:
    return [count_at(people, 1 / 6) for _ in GRID]


@dp.analysis(epsilon=1)
def ok_nested(people: People) -> object:
    return [count_at(people, 0.25) for band in BANDS.values() for _ in band]


@dp.analysis(epsilon=1)
def ok_items_that_are_not_known(people: People) -> object:
    return [dp.laplace(people.sum(column), epsilon=0.5) for column in COLUMNS]


@dp.analysis(epsilon=1)
def ok_words(people: People) -> object:
    return [count_at(people, 0.25) for _ in WORDS]


@dp.analysis(epsilon=1)
def ok_set(people: People) -> object:
    return [count_at(people, 0.5) for _ in KINDS]


@dp.analysis(epsilon=1)
def ok_given_to_typedp(people: People) -> object:
    return dp.laplace(people.count_by(Person.state, TOWNS), epsilon=len(TOWNS) / 2)


@dp.analysis(epsilon=1)
def bad_copy_that_grows(people: People) -> object:  # dp-unknown-cost dp-budget
    more = CUTS + [80]  # noqa: RUF005
    more.append(90)
    return [count_at(people, 1 / 3) for _ in more]  # E: dp-budget


APPENDED = [1, 2]
ALIASED = [1, 2]
GIVEN = [1, 2]
RETURNED = [1, 2]
STORED = [1, 2]
EXTENDED = [1, 2]
DEFAULTED = [1, 2]
SLICED = [1, 2]
CHOSEN = [1, 2]
BOXED = [1, 2]
RUN_WITH = [1, 2]
FIRST = SECOND = [1, 2]
INNER = ([1, 2], 0.5)
ROWS = {"a": [1, 2]}
PRICES = {"count": 0.5}
ONE_USE = zip((1, 2), (3, 4), strict=True)
RELOADED = (18, 65)
RELOADED = json.loads("[18, 30, 50, 65]")
LOADED: tuple[int, int] = json.loads("[18, 30, 50, 65]")


def grow(items: list[int]) -> None:
    items.append(3)


def fetch() -> list[int]:
    return RETURNED


@dp.analysis(epsilon=1)
def growing(people: People, cuts: list[int]) -> None:
    cuts.append(3)


def tamper(holder: Any, people: People, items: list[int] = DEFAULTED) -> None:
    APPENDED.append(3)
    alias = ALIASED
    alias += [3]
    grow(GIVEN)
    holder.items = STORED
    list.extend(EXTENDED, [3])
    items.append(3)
    SLICED[1:] = [2, 3]
    max(CHOSEN, [0]).append(3)
    for _, boxed in enumerate([BOXED]):
        boxed.append(3)
    dp.Budget(epsilon=1).run(growing, people, RUN_WITH)
    SECOND.append(3)
    INNER[0].append(3)
    for _, row in dict(ROWS).items():
        row.append(3)
    PRICES["count"] = 5.0


@dp.analysis(epsilon=1)
def bad_appended(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in APPENDED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_aliased(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in ALIASED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_given(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in GIVEN]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_returned(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in RETURNED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_stored(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in STORED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_extended(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in EXTENDED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_defaulted(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in DEFAULTED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_sliced(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in SLICED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_chosen(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in CHOSEN]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_boxed(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in BOXED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_run_with(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in RUN_WITH]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_first(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in FIRST]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_one_use(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in ONE_USE]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_reloaded(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in RELOADED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_loaded(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in LOADED]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_rest_of_a_tuple_whose_list_changes(people: People) -> object:
    return [count_at(people, INNER[1]) for _ in INNER]


@dp.analysis(epsilon=1)
def bad_list_in_a_tuple(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in INNER[0]]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_list_in_a_dict(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in ROWS["a"]]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_dict_item_stored(people: People) -> object:  # dp-unknown-cost
    return count_at(people, PRICES["count"])  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_length_from_a_type(people: People) -> object:  # dp-unknown-cost
    return [count_at(people, 0.5) for _ in functools.reduce(operator.add, [(0, 18), (30, 45)])]  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def ok_length_from_a_type_capped(people: People) -> object:
    return [count_at(people, 0.5) for _ in functools.reduce(operator.add, [(0, 18), (30, 45)])[:2]]


# Records


@dataclass(frozen=True)
class Config:
    eps: float = 0.25
    rounds: int = field(default=4)

    def __post_init__(self) -> None:
        if self.eps <= 0:
            raise ValueError("eps must be positive")

    @property
    def total(self) -> float:
        return self.eps * self.rounds


@dataclass(frozen=True)
class Scaled:
    eps: float = 0.25

    def __post_init__(self) -> None:
        object.__setattr__(self, "eps", self.eps * 10)


@dataclass(frozen=True, init=False)
class Doubled:
    eps: float

    def __init__(self, eps: float) -> None:
        self.__dict__["eps"] = eps * 2


@dataclass
class Loose:
    eps: float = 0.25


class Query(NamedTuple):
    age: int
    eps: float = 0.25


class Costly(Query):
    def __new__(cls, age: int) -> "Costly":
        return tuple.__new__(cls, (age, 5.0))


Pair = namedtuple("Pair", "first second")
CONFIG = Config()
LONGER = dataclasses.replace(CONFIG, rounds=5)
SCALED, DOUBLED, LOOSE, COSTLY = Scaled(), Doubled(1), Loose(), Costly(18)
QUERIES = (Query(18, eps=0.75), Query(65))
PAIR = Pair(0.25, second=0.75)


@dp.analysis(epsilon=CONFIG.total)
def ok_record(people: People) -> object:
    return [count_at(people, CONFIG.eps) for _ in range(CONFIG.rounds)]


@dp.analysis(epsilon="CONFIG.eps")
def ok_record_in_a_formula(people: People) -> object:
    return count_at(people, CONFIG.eps)


@dp.analysis(epsilon=1)
def bad_replaced_record(people: People) -> object:  # dp-budget
    return [count_at(people, LONGER.eps) for _ in range(LONGER.rounds)]  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_named_tuples(people: People) -> object:
    return [count_at(people, query.eps) for query in QUERIES]


@dp.analysis(epsilon=1)
def ok_named_tuple_from_a_call(people: People) -> object:
    return [count_at(people, eps) for eps in PAIR]


@dp.analysis(epsilon=1)
def bad_post_init(people: People) -> object:  # dp-unknown-cost
    return count_at(people, SCALED.eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_own_init(people: People) -> object:  # dp-unknown-cost
    return count_at(people, DOUBLED.eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_record_that_is_not_frozen(people: People) -> object:  # dp-unknown-cost
    return count_at(people, LOOSE.eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_own_new(people: People) -> object:  # dp-unknown-cost
    return count_at(people, COSTLY.eps)  # E: dp-unknown-cost


# Enums


class Level(enum.Enum):
    STRICT = 0.25
    LOOSE = 0.75
    DEFAULT = 0.25

    def describe(self) -> str:
        return self.name.lower()


class Extreme(enum.Enum):
    LOW = min
    HIGH = max


class Tenfold(enum.Enum):
    ONLY = 0.5

    def __init__(self, value: float) -> None:
        self._value_ = value * 10


Side = enum.Enum("Side", "LEFT RIGHT")
BY_SIDE = {Side.LEFT: 0.25, Side.RIGHT: 0.75}


@dp.analysis(epsilon=1)
def ok_enum_values(people: People) -> object:
    return [count_at(people, level.value) for level in Level]


@dp.analysis(epsilon=0.75)
def ok_enum_member(people: People) -> object:
    return count_at(people, Level.LOOSE.value)


@dp.analysis(epsilon=1)
def ok_enum_from_a_call(people: People) -> object:
    return [count_at(people, 1 / len(Side)) for _ in Side]


@dp.analysis(epsilon=1)
def ok_dict_by_member(people: People) -> object:
    return [count_at(people, eps) for eps in BY_SIDE.values()]


@dp.analysis(epsilon=0.25)
def bad_dict_by_member(people: People) -> object:  # dp-budget
    return count_at(people, BY_SIDE[Side.RIGHT])  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_enum_of_builtins(people: People) -> object:
    return [count_at(people, 0.5) for _ in Extreme]


@dp.analysis(epsilon=0.5)
def bad_enum_of_builtins(people: People) -> object:  # dp-budget
    return [count_at(people, 0.5) for _ in Extreme]  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_enum_that_sets_its_value(people: People) -> object:  # dp-unknown-cost
    return count_at(people, Tenfold.ONLY.value)  # E: dp-unknown-cost


# Names in classes


class Survey:
    SHARE = 0.5
    BOTH = 2 * SHARE
    OWN: Final = 0.5
    SET_ON_CLASS = 0.5
    SET_BY_METHOD = 0.5
    OVERRIDDEN = 0.5

    def __init__(self, eps):
        self.OWN = eps

    @classmethod
    def loosen(cls) -> None:
        cls.SET_BY_METHOD = 5.0

    @dp.analysis(epsilon=BOTH)
    def ok_through_self(self, people: People) -> object:
        return count_at(people, self.SHARE) + count_at(people, Survey.OWN)

    @dp.analysis(epsilon=1)
    def bad_set_on_self(self, people: People) -> object:  # dp-unknown-cost
        return count_at(people, self.OWN)  # E: dp-unknown-cost

    @dp.analysis(epsilon=1)
    def bad_overridden(self, people: People) -> object:  # dp-unknown-cost
        return count_at(people, self.OVERRIDDEN)  # E: dp-unknown-cost


class Census(Survey):
    OVERRIDDEN = 5.0


class Unrelated:
    def __init__(self) -> None:
        self.SHARE = self.TOTAL = 5.0


@dataclass
class Options:
    eps: float = 0.5
    MOST: ClassVar[float] = 0.5


class HasShare(Protocol):
    share: float = 0.5


Survey.SET_ON_CLASS = 5.0


@dp.analysis(epsilon=1)
def ok_class_variable(people: People, options: Options) -> object:
    return count_at(people, options.MOST) + count_at(people, Survey.OVERRIDDEN)


@dp.analysis(epsilon=1)
def bad_default_of_a_field(people: People, options: Options) -> object:  # dp-unknown-cost
    return count_at(people, options.eps)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_default_of_a_protocol(people: People, options: HasShare) -> object:  # dp-unknown-cost
    return count_at(people, options.share)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_set_on_the_class(people: People) -> object:  # dp-unknown-cost
    return count_at(people, Survey.SET_ON_CLASS)  # E: dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_set_by_a_class_method(people: People) -> object:  # dp-unknown-cost
    return count_at(people, Survey.SET_BY_METHOD)  # E: dp-unknown-cost


# Names of analyses

PLAN = [half_count, half_count]
step = half_count
swapped = half_count
HOLDS_SWAPPED = (swapped,)


def bad_swap(other):  # dp-unchecked gate-only
    global swapped
    swapped = other  # E: dp-unchecked


@dp.analysis(epsilon=1)
def ok_list_of_analyses(people: People) -> object:
    return [run(people) for run in PLAN]


@dp.analysis(epsilon=0.5)
def bad_list_of_analyses(people: People) -> object:  # dp-budget
    return [run(people) for run in PLAN]  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_alias_of_an_analysis(people: People) -> object:
    return step(people)


@dp.analysis(epsilon=1)
def bad_rebound_analysis(people: People) -> object:  # dp-unchecked
    return swapped(people)  # E: dp-unchecked


@dp.analysis(epsilon=1)
def bad_tuple_of_a_rebound_analysis(people: People) -> object:  # dp-unchecked
    return HOLDS_SWAPPED[0](people)  # E: dp-unchecked


# Budgets


def ok_budget(people: People) -> object:
    return dp.Budget(epsilon=CONFIG.total).run(ok_default, people, TOTAL)


def bad_budget(people: People) -> object:  # dp-budget
    return dp.Budget(epsilon=CONFIG.eps).run(ok_default, people, TOTAL)  # E: dp-budget
