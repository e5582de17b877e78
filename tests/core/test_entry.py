"""What holds on entry to a checked function: fields and sums in formulas, snapshots, and records of tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np
import pytest

import typedp as dp
from tests.core.samples import Person, count_at, people
from typedp.algebra.parsing import parse, split_symbol


class Inner(NamedTuple):
    eps: float = 0.125


@dataclass(frozen=True, slots=True)
class Config:
    eps: float = 0.25
    inner: Inner = field(default_factory=Inner)
    cuts: Sequence[int] = (1, 2)
    weights: list[float] = field(default_factory=lambda: [0.5, 0.25])
    rounds: int = 2
    span: tuple[float, float] = (0, 1)

    @property
    def doubled(self):
        return 2 * self.eps


@dataclass
class Loose:
    eps: float = 0.25


def costing(formula):
    @dp.analysis(epsilon=formula)
    def echo(cfg: Config, items: Sequence[float] = (), shares: Mapping[str, float] = {}) -> object:
        return cfg, items, shares

    return echo


def charged(analysis, *args, **kwargs):
    budget = dp.Budget(epsilon=99)
    budget.run(analysis, *args, **kwargs)
    return budget.spent.epsilon


@pytest.mark.parametrize(
    ("text", "parts", "cost"),
    [
        ("cfg.eps", ("cfg", "eps", None, False, None), "0.25"),
        ("cfg.inner.eps", ("cfg", "inner.eps", None, False, None), "0.125"),
        ("len(cfg.cuts)", ("cfg", "cuts", None, True, None), "2"),
        ("len(shares)", ("shares", None, None, True, None), "1"),
        ("sum(items)", ("items", None, None, False, "items"), "0.3"),
        ("sum(cfg.weights)", ("cfg", "weights", None, False, "items"), "0.75"),
        ("sum(shares.values())", ("shares", None, None, False, "values"), "0.7"),
    ],
)
def test_fields_and_sums_are_symbols(text, parts, cost):
    assert parse(text.replace("(", "( ")).symbol == text
    assert split_symbol(text) == parts
    assert charged(costing(text), Config(), [0.1, 0.2], {"a": 0.7}) == Fraction(cost)


@pytest.mark.parametrize(
    ("formula", "arguments", "words"),
    [
        ("cfg.eps", [Config(eps=-1)], "must not be negative"),
        ("cfg.eps", [Config(eps=float("inf"))], "finite"),
        ("cfg.eps", [Loose()], "frozen dataclass"),
        ("cfg.doubled", [Config()], "frozen dataclass"),
        ("cfg.eps", [Config(eps=Decimal("0.1" + "1" * 30))], "more digits"),
        ("sum(items)", [Config(), [2, -1]], "must not be negative"),
        ("sum(items)", [Config(), [float("nan")]], "finite"),
        ("sum(items)", [Config(), iter([1])], "must be a sequence"),
        ("sum(items.values())", [Config(), [1]], "must be a mapping"),
        ("1", [Config(rounds=2.5)], "cfg.rounds must be a whole number"),
        ("1", [Config(span=(0, 1, 2))], "cfg.span must be a tuple of 2 items"),
    ],
)
def test_what_a_proof_assumes_is_checked_before_the_charge(formula, arguments, words):
    budget = dp.Budget(epsilon=9)
    with pytest.raises((TypeError, ValueError), match=words):
        budget.run(costing(formula), *arguments)
    assert budget.spent.epsilon == 0


def test_the_caller_cannot_change_what_was_charged():
    cuts, weights, items, shares = [1], [0.5], np.array([0.5]), defaultdict(float, a=0.5)
    echo = costing("sum(cfg.weights) + sum(items) + len(shares)")
    cfg, seen_items, seen_shares = dp.Budget(epsilon=9).run(echo, Config(cuts=cuts, weights=weights), items, shares)
    cuts.append(2)
    weights[0] = items[0] = shares["b"] = 9
    assert (cfg.cuts, cfg.weights, list(seen_items), seen_shares) == ((1,), [0.5], [0.5], {"a": 0.5})
    assert type(seen_shares) is dict


@pytest.mark.parametrize("tenth", [np.float32(0.1), np.float16(0.1), Decimal("0.1")])
def test_an_amount_means_what_it_prints(tenth):
    @dp.analysis(epsilon="eps + cfg.eps + sum(more)")
    def thirds(table: dp.Table[Person], eps: float, cfg: Config, more: Sequence[float], k: int) -> None:
        assert type(k) is int
        for amount in (eps, cfg.eps, *more):
            for _ in range(k):
                count_at(table, amount * 1.0 / k)

    assert charged(thirds, people(), tenth, Config(eps=tenth), [tenth], np.uint8(3)) == Fraction(3, 10)
    assert charged(thirds, people(), 1, Config(), np.array([0.1], np.float32), 3) == Fraction("1.35")
    assert dp.Budget(epsilon=tenth).limit.epsilon == Fraction(1, 10)


class Survey:
    def __init__(self, epsilon):
        self.epsilon = epsilon

    @dp.analysis(epsilon="self.epsilon")
    def count(self, table: dp.Table[Person], growth: float = 1) -> "Survey":
        self.epsilon *= growth
        dp.laplace(table.count(), epsilon=self.epsilon)
        return self


def test_a_run_is_held_to_what_self_had_on_entry():
    survey = Survey(0.5)
    assert dp.Budget(epsilon=0.5).run(survey.count, people()) is survey
    with pytest.raises(dp.BudgetExceeded):
        dp.Budget(epsilon=9).run(survey.count, people(), 2)
    with pytest.raises(TypeError, match="not float32"):
        dp.Budget(epsilon=9).run(Survey(np.float32(0.5)).count, people())


@dataclass(frozen=True)
class Tables:
    people: dp.Table[Person, str]
    leavers: dp.Table[Person]
    eps: float = 0.5

    @dp.analysis(epsilon="self.eps * self.people")
    def size(self) -> int:
        return dp.laplace(self.people.count(), scale=1 / self.eps)


class Wrapped(NamedTuple):
    tables: Tables


def check_outlines(data):
    assert isinstance(data.tables.people, dp.Outline)


@dp.analysis(epsilon="data.tables.people + data.tables.leavers.linf / 10 + data.tables.eps", validate=check_outlines)
def stayers(data: Wrapped) -> int:
    return dp.laplace(data.tables.people.count() - data.tables.leavers.count(), epsilon=data.tables.eps)


def test_a_record_holds_tables():
    tables = Tables(people().concat(people()), people())
    assert charged(stayers, Wrapped(tables)) == Fraction("2.6")
    assert charged(tables.size) == 1
    assert tables.people._scope is None


def test_a_record_is_held_to_its_annotations():
    class Shifty(Tables):
        people = property(lambda self: people(), lambda self, value: None)

    with pytest.raises(dp.PrivacyError, match="declared with bound 1"):
        charged(stayers, Wrapped(Tables(people(), people().concat(people()))))
    for wrong in (Shifty(people(), people()), (people(), people())):
        with pytest.raises(TypeError, match="must be a Tables"):
            charged(stayers, Wrapped(wrong))
    with pytest.raises(dp.PrivacyError, match="un-noised"):
        charged(dp.analysis(epsilon=1)(lambda table: Tables(table, table)), people())


def test_a_transform_returns_a_record():
    class Doubled(NamedTuple):
        rows: dp.Table[Person, Literal["2"]]

    @dp.transform
    def repeat(table: dp.Table[Person], thrice: bool) -> Doubled:
        return Doubled(table.concat(table).concat(table) if thrice else table.concat(table))

    assert repeat(people(), False).rows._bound.value == 2
    with pytest.raises(dp.PrivacyError, match="declared with bound 2"):
        repeat(people(), True)


def test_a_result_is_an_argument_of_the_next_run():
    @dp.analysis(epsilon=1)
    def older(table: dp.Table[Person], age: float, size: int) -> int:
        return dp.laplace(table.where(Person.age > age).count(), epsilon=1) - size

    budget, table = dp.Budget(epsilon=3), people()
    middle = budget.run(dp.stats.median, table, Person.age.clip(0, 100), epsilon=1)
    assert isinstance(budget.run(older, table, middle, budget.run(count_at, table, 1)), int)
    assert budget.remaining.epsilon == 0


def test_a_member_of_another_enum_is_refused_before_the_charge():
    Tier, Other = Enum("Tier", {"LOW": 0.5}), Enum("Other", {"HIGH": 5.0})

    @dp.analysis(epsilon=0.5)
    def tiered(tier: Tier) -> object:
        return tier

    budget = dp.Budget(epsilon=1)
    with pytest.raises(TypeError, match="tier must be a member of Tier, not Other"):
        budget.run(tiered, Other.HIGH)
    assert (budget.spent.epsilon, budget.run(tiered, Tier.LOW)) == (0, Tier.LOW)
