"""What holds on a path, and the symbols that a walk gives to numbers that it does not know."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from typedp.algebra.formula import Formula


class Compare(NamedTuple):
    left: Formula
    relation: Literal[">", ">=", "==", "!="]
    right: Formula
    whole: bool = False
    """Whether both sides are integers."""
    rounded: bool = False
    """Whether Python computed a side in floats, so that the relation holds only up to rounding."""
    unless_nan: bool = False
    """Whether it also holds if a side is NaN, as `not x > 1` does. If not, it shows that neither is."""


class Flag(NamedTuple):
    """Whether a parameter equals a string, or is None."""

    subject: str
    constant: str
    outcome: bool


class Unsigned(NamedTuple):
    """No item of a sequence is negative."""

    total: str
    """The symbol for its sum."""


class Least(NamedTuple):
    """`symbol` is Python's min(first, second), which is `first` if either is NaN."""

    symbol: str
    first: Formula
    second: Formula


class AnyOf(NamedTuple):
    options: tuple[Facts, ...]


Fact: TypeAlias = Compare | Flag | Unsigned | Least | AnyOf
Facts: TypeAlias = tuple[Fact, ...]


def either(a: Facts, b: Facts) -> Facts:
    """What holds where two paths meet."""
    if a is b:
        return a
    shared = tuple(
        fact for fact in a if any(fact is other or (type(fact) is not AnyOf and fact == other) for other in b)
    )
    rests = tuple(
        tuple(f for f in side if not any(f is one or (type(f) is not AnyOf and f == one) for one in shared))
        for side in (a, b)
    )
    return (*shared, AnyOf(rests)) if all(rests) else shared


@dataclass
class Unknown:
    """What is known of one symbol wherever it has a value."""

    ceiling: Formula | None = None
    total: Formula | None = None
    """For one that a loop gives a new value in each pass, none of them negative: the most that they add up to."""
    item_of: str | None = None
    """If it is an item of a sequence: the symbol for that sequence's sum."""
    least_of: str | None = None
    """The same, if it is the smallest item."""
    counts_from: int | None = None
    """If it is the index of a loop: its first value."""


@dataclass
class Symbols:
    """A new symbol is named like `rounds#3`. The number tells whether it is older than a loop."""

    made: dict[str, Unknown] = field(default_factory=dict)
    integers: set[str] = field(default_factory=set)
    non_negative: set[str] = field(default_factory=set)

    def new(self, name: str, unknown: Unknown | None = None, *, integer: bool = False, signed: bool = False) -> str:
        symbol = f"{name}#{len(self.made)}"
        self.made[symbol] = unknown or Unknown()
        self.integers.update([symbol] * integer)
        self.non_negative.update([symbol] * signed)
        return symbol

    def derived_from(self, index: str, name: str, unknown: Unknown) -> str:
        """A symbol for a function of a loop's index, which is not negative. It is as old as the index."""
        self.made.setdefault(symbol := f"{name} of {index}", unknown)
        self.non_negative.add(symbol)
        return symbol

    def shown_unsigned(self, facts: Facts, role: Literal["item_of", "least_of"], mark: int = 0) -> Iterator[Unsigned]:
        """The sequences of which these facts show one item, or the least, made since `mark`, not to be negative."""
        for fact in facts:
            if type(fact) is Compare and fact.relation in (">", ">=") and (floor := fact.right.constant) is not None:
                symbol = fact.left.symbol or ""
                if floor >= 0 and made_since(symbol, mark) and (total := getattr(self.made.get(symbol), role, None)):
                    yield Unsigned(total)


def made_since(text: str, mark: int) -> bool:
    """Whether the text names a symbol that was made after `mark` others."""
    return "#" in text and any(int(number) >= mark for number in re.findall(r"#(\d+)", text))
