"""Bounds and their facts: what a formula reads from an argument, what a result gets, and what fits a declared bound."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from typedp.algebra.formula import Formula
from typedp.contracts.norms import ANY_NORM, NORMS, fill_norms
from typedp.contracts.shapes import ClassInfo, Slot
from typedp.contracts.statement import Statement

N = TypeVar("N")
"""An amount: a Fraction at run time. In the checker a Formula, or None for one that is known only at run time."""


@dataclass(frozen=True, slots=True)
class Bound(Generic[N]):
    """How far one individual can move a value, with the extra facts of its formula. It never depends on the data.

    A Sensitive has a fact "l1", "l2" or "linf" for each norm in which it is bounded.
    """

    value: N
    facts: Mapping[str, N] = field(default_factory=dict)
    by: Hashable = None
    """The key column that the facts are about, if they are about one."""

    def fact(self, name: str, by: Hashable = None) -> N:
        """A fact about the key `by`, or about none. Where there is no such fact, the bound itself stands for it."""
        return self.facts.get(name, self.value) if by == self.by else self.value

    @property
    def largest_norm(self) -> str:
        return next(norm for norm in NORMS if norm in self.facts)


class Part(NamedTuple, Generic[N]):
    """A bounded value in an argument."""

    slot: Slot
    info: ClassInfo
    bound: Bound[N]


class MissingNorm(Exception):
    """A value is not bounded in the norm that is needed."""

    def __init__(self, needed: str, held: str) -> None:
        self.needed, self.held = needed, held


def require_norm(norm: str | None, held: Bound[N]) -> None:
    if norm in NORMS and norm not in held.facts:
        raise MissingNorm(norm, held.largest_norm)


def comparisons(slot: Slot, held: Bound[N], declared: Bound[N]) -> Iterator[tuple[N, N]]:
    """The pairs of amounts, held and declared, that decide whether a value fits a slot whose norm it has."""
    if slot.norm is not None:
        for norm, amount in declared.facts.items():
            require_norm(norm, held)
            yield held.facts[norm], amount
        return
    yield held.value, declared.value
    # A fact about no key, such as the parts of a partition, can be larger than the bound.
    unkeyed = held.facts if held.by is None and declared.by is None else ()
    for name in sorted({*declared.facts, *unkeyed}):
        yield held.fact(name, declared.by), declared.fact(name, declared.by)


class BoundRules(ABC, Generic[N]):
    """What follows for bounds from one call. A subclass gives the arguments, and the arithmetic of its amounts."""

    is_primitive: bool
    """A primitive keeps every fact and norm that a type variable carries. Other functions keep the bound alone."""
    _norm = "linf"
    """The norm in which a parameter that takes any norm is read."""

    @abstractmethod
    def parts(self, name: str | None = None) -> Sequence[Part[N]]:
        """The bounded values in one argument, or in all."""

    @abstractmethod
    def identity(self, key: str) -> Hashable:
        """What tells the key column, or tuple of them, that a formula names from any other. None if nothing does."""

    @abstractmethod
    def amount(self, formula: Formula | None) -> N:
        """At least the formula's value for these arguments."""

    @abstractmethod
    def largest(self, amounts: Sequence[N]) -> N: ...

    @abstractmethod
    def tighter(self, first: N, second: N) -> N: ...

    def read(self, part: Part[N], fact: str | None, key: str | None) -> N:
        """What the symbol `p`, `p.fact` or `p.fact(key)` says of one bounded value in the argument `p`."""
        slot, _, bound = part
        if fact is None:
            norm = self._norm if slot.norm == ANY_NORM else slot.norm
            return bound.facts.get(norm, bound.value) if norm else bound.value
        if slot.norm is not None:
            require_norm(fact, bound)
        if key is None:
            return bound.fact(fact)
        return bound.value if (by := self.identity(key)) is None else bound.fact(fact, by)

    def bound_in(self, slot: Slot, *, required: bool = False) -> Bound[N]:
        """The bound that a slot of the signature states for this call: one to give a value, or one `required` of it."""
        if isinstance(slot.bound, str):
            return self._carried(slot)
        statement = slot.bound or Statement(None)
        facts = {name: self.amount(formula) for name, formula in statement.facts.items()}
        if slot.norm is None:
            by = None if statement.by is None else self.identity(statement.by)
            if by is None and statement.by is not None:  # no value can be shown to have facts about an unknown key
                facts, by = (facts, object()) if required else ({}, None)
            return Bound(self.amount(statement.main), facts, by)
        for norm in self._norms_of(slot):
            self._norm = norm
            facts[norm] = self.amount(statement.main)
        return self._in_norms(facts)

    def _norms_of(self, slot: Slot) -> list[str]:
        """A primitive that takes any norm holds in each one that all such arguments have."""
        if slot.norm != ANY_NORM or not self.is_primitive:
            return [slot.norm if slot.norm in NORMS else "linf"]
        held = [part.bound.facts for part in self.parts() if part.slot.norm == ANY_NORM]
        return [norm for norm in NORMS if all(norm in facts for facts in held)]

    def _carried(self, slot: Slot) -> Bound[N]:
        """A type variable carries the bound of the arguments that have it."""
        sources = [part for part in self.parts() if part.slot.bound == slot.bound]
        if len(sources) == 1 and self.is_primitive and slot.norm in (None, ANY_NORM):
            _, info, bound = sources[0]
            # A partition's facts are not about its parts.
            return bound if bound.by or info.fullname == slot.info.fullname else Bound(bound.value)
        value = self.largest([part.bound.value for part in sources]) if sources else self.amount(None)
        return Bound(value) if slot.norm is None else self._in_norms({self._norms_of(slot)[-1]: value})

    def _in_norms(self, bounds: Mapping[str, N]) -> Bound[N]:
        filled = fill_norms(bounds, self.tighter)
        return Bound(next(iter(filled.values())), filled)
