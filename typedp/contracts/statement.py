"""The text in a `Literal`, and the aliases that carry it. It is a formula, then clauses after semicolons.

4; l2 = 8**(1/2)                 a fact: here, a tighter bound in another norm
6; by = key; parts = 2           facts that hold for one key column only
k * eps; default eps = 0.1       a default argument, kept where mypy caches it
k; position k = -1               a positional-only parameter, counted from the last such
0.5; unverified                  the checker did not see the function's body
0.5; wrapped                     another decorator is above ours; `repeated` if it may call the function again
epsilon; length = k              the result has at most that many items or cells
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from typing_extensions import TypeAliasType

from typedp.algebra.formula import Formula, FormulaError, FormulaTooLarge
from typedp.algebra.order import unsigned_symbols
from typedp.algebra.parsing import MAX_LENGTH, parse


@dataclass(frozen=True, eq=False)
class Statement:
    main: Formula | None
    facts: Mapping[str, Formula] = field(default_factory=dict)
    by: str | None = None
    defaults: Mapping[str, Formula] = field(default_factory=dict)
    positions: Mapping[str, int] = field(default_factory=dict)
    flags: frozenset[str] = frozenset()
    length: Formula | None = None

    def formulas(self) -> Iterator[Formula]:
        if self.main is not None:
            yield self.main
        yield from self.facts.values()

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset().union(*(formula.symbols for formula in self.formulas()))

    @cached_property
    def unsigned(self) -> frozenset[str]:
        """The symbols that must not be negative."""
        return frozenset().union(*map(unsigned_symbols, self.formulas()))

    def __str__(self) -> str:
        return self.text

    @cached_property
    def text(self) -> str:
        clauses = [] if self.main is None else [str(self.main)]
        named = {"by": self.by, "length": self.length}
        clauses += [f"{name} = {value}" for name, value in named.items() if value is not None]
        for prefix, entries in (("", self.facts), ("default ", self.defaults), ("position ", self.positions)):
            clauses += [f"{prefix}{name} = {entries[name]}" for name in sorted(entries)]
        return "; ".join(clauses + sorted(self.flags))


@lru_cache(maxsize=4096)
def read_statement(text: str) -> Statement:
    if len(text) > 4 * MAX_LENGTH:
        raise FormulaTooLarge(f"it is longer than {MAX_LENGTH} characters")
    main = by = length = None
    flags: set[str] = set()
    facts: dict[str, Formula] = {}
    defaults: dict[str, Formula] = {}
    positions: dict[str, int] = {}
    for index, clause in enumerate(text.split(";")):
        name, equals, value = clause.partition("=")
        match name.split() if equals else None:
            case None if index == 0:
                main = parse(clause)
            case None if clause.strip() in ("unverified", "wrapped", "repeated"):
                flags.add(clause.strip())
            case ["length"]:
                length = parse(value)
            case ["by"]:
                by = value.strip()
            case ["default", symbol]:
                defaults[symbol] = parse(value)
            case ["position", parameter] if value.strip().removeprefix("-").isdecimal():
                positions[parameter] = int(value)
            case [fact] if fact.isidentifier():
                facts[fact] = parse(value)
            case _:
                raise FormulaError(f'"{clause.strip()}" is not of the form name = formula')
    return Statement(main, facts, by, defaults, positions, frozenset(flags), length)


_Result = TypeVar("_Result")
_Text = TypeVar("_Text", bound=str)

Bounded = TypeAliasType("Bounded", Any, type_params=(_Text,))
"""In the place of a bound: `Sensitive[int, Bounded[Literal["self + other"]]]`."""

Costs = TypeAliasType("Costs", _Result, type_params=(_Result, _Text))
"""A released result and its cost: `Costs[int, Literal["value / scale"]]`."""

Unbounded = TypeAliasType("Unbounded", _Result, type_params=(_Result, _Text))
"""An overload that is always refused, and the message that says why."""
