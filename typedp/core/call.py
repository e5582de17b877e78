"""One call of a checked function or primitive: its arguments, and the values that they give to formulas."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Hashable, Mapping, Sized
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from typedp.algebra.amounts import TOLERANCE, exact, show
from typedp.algebra.evaluation import value_at_least
from typedp.algebra.formula import Formula, FormulaError
from typedp.algebra.norms import NORMS, wrong_norm
from typedp.algebra.order import unsigned_symbols
from typedp.algebra.parsing import split_symbol
from typedp.algebra.statement import Statement
from typedp.core.errors import PrivacyError
from typedp.core.private import HasBound, Private, twin
from typedp.core.scope import Scope
from typedp.core.shapes import PUBLIC, Mismatch, Plain, Slot, Unannotated, rebuild
from typedp.core.signature import Signature

_FROZEN_SEQUENCES = (tuple, str, bytes, range)


class Call:
    def __init__(self, signature: Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        """Raises TypeError for a wrong number or name of arguments, and Mismatch for a wrong kind."""
        self.signature = signature
        self.name = signature.name
        self._count, self._keywords = len(args), tuple(kwargs)
        self._layout = signature.layout(self._count, self._keywords)
        self._values = [*args, *kwargs.values()]
        self._places: dict[str, int] = {}
        self.bounded: dict[str, list[tuple[Slot, HasBound]]] = {}
        self.private: list[Private] = []
        self.norm = "linf"
        """The norm in which a parameter that takes any norm is read."""
        for index, parameter in enumerate(self._layout):
            self._places[parameter.name] = index
            value = self._values[index]
            if parameter.shape is not PUBLIC or isinstance(value, Private):
                self._reading = parameter.name
                try:
                    value = rebuild(parameter.shape, value, self._collect)
                except Mismatch as mismatch:
                    mismatch.args = (parameter.name,)
                    raise
            if parameter.is_sequence and not isinstance(value, _FROZEN_SEQUENCES) and isinstance(value, Sized):
                value = value if isinstance(value, Mapping | np.ndarray) else tuple(value)  # type: ignore[arg-type]
            self._values[index] = value
        for name in signature.growable_defaults:
            if name not in self._places:
                self[name] = tuple(signature.defaults[name])

    def _collect(self, slot: Slot, value: HasBound) -> HasBound:
        self.bounded.setdefault(self._reading, []).append((slot, value))
        if isinstance(value, Private):
            self.private.append(value)
        return value

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Any:
        return self._values[self._places[name]] if name in self._places else self.signature.defaults[name]

    def __setitem__(self, name: str, value: object) -> None:
        if name not in self._places:
            self._places[name] = len(self._values)
            self._keywords += (name,)
            self._layout += (self.signature.parameters[name],)
            self._values.append(None)
        self._values[self._places[name]] = value

    def named(self) -> dict[str, Any]:
        """The arguments by parameter, with defaults, and without *args and **kwargs."""
        return {name: self[name] for name in self.signature.parameters if name not in self.signature.variadic}

    def forwarded(self) -> tuple[list[Any], dict[str, Any]]:
        """What went to *args and **kwargs."""
        extra = self._forwarded_places()
        keywords = {self._keywords[i - self._count]: self._values[i] for i in extra if i >= self._count}
        return [self._values[i] for i in extra if i < self._count], keywords

    def forward_from(self, callee: Call) -> None:
        """Replace what went to *args and **kwargs by the last arguments of the call that it was forwarded to."""
        for index, value in zip(reversed(self._forwarded_places()), reversed(callee._values), strict=False):
            self._values[index] = value

    def _forwarded_places(self) -> list[int]:
        return [index for index, parameter in enumerate(self._layout) if parameter.name in self.signature.variadic]

    def apply(self, function: Callable[..., Any]) -> Any:
        keywords = dict(zip(self._keywords, self._values[self._count :], strict=True))
        return function(*self._values[: self._count], **keywords)

    def tie(self, scope: Scope) -> None:
        """Replace each private argument by a copy that belongs to `scope`."""

        def tied(slot: Slot, value: HasBound) -> HasBound:
            if isinstance(value, Private):
                value = twin(value)
                value._scope = scope
            return value

        for index, parameter in enumerate(self._layout):
            if parameter.name in self.bounded:
                self._values[index] = rebuild(parameter.shape, self._values[index], tied)

    def check_bounds(self) -> None:
        for name, parts in self.bounded.items():
            for slot, value in parts:
                self.check_bound(slot, value, f'"{name}" of "{self.name}"')

    def check_bound(self, slot: Slot, value: HasBound, subject: str) -> None:
        """Refuse a value that lacks the norm, or passes the bound, that its annotation declares."""
        bound = value._bound
        if isinstance(slot.norm, str) and slot.norm not in bound.facts:
            raise PrivacyError(wrong_norm(subject, slot.norm, next(norm for norm in NORMS if norm in bound.facts)))
        if (limit := self.limit_of(slot)) is not None:
            held = bound.facts[slot.norm if isinstance(slot.norm, str) else "linf"] if slot.norm else bound.value
            if not slot.norm and bound.by is None:  # such facts, like the parts of a partition, can be the larger
                held = max(
                    [
                        held,
                        *(fact for name, fact in bound.facts.items() if name not in getattr(slot.bound, "facts", ())),
                    ]
                )
            if held > limit and held > limit * (1 + TOLERANCE):
                raise PrivacyError(f"{subject} is declared with bound {show(limit)}, but the value has {show(held)}")

    def limit_of(self, slot: Slot) -> Fraction | None:
        declared = slot.bound.main if isinstance(slot.bound, Statement) else None
        return None if declared is None else self.evaluate(declared)

    def evaluate(self, formula: Formula) -> Fraction:
        """The formula's value for these arguments, rounded up if it is irrational."""
        if formula.constant is not None:
            value = formula.constant
        else:
            unsigned = unsigned_symbols(formula)
            try:
                value = value_at_least(formula, lambda symbol: self._symbol(symbol, symbol in unsigned))
            except FormulaError as error:
                raise ValueError(f'"{self.name}" cannot compute "{formula}": {error}') from None
        if value.numerator < 0:
            raise ValueError(f'"{formula}" of "{self.name}" must not be negative, but is {show(value)}')
        return value

    def identity(self, name: str) -> Hashable:
        """What tells one key column, or tuple of them, from another."""
        key = self[name]
        identities = tuple(getattr(column, "_identity", None) for column in (key if type(key) is tuple else [key]))
        return None if any(identity is None for identity in identities) else identities

    def _symbol(self, symbol: str, unsigned: bool) -> Fraction:
        name, fact, key, is_length = split_symbol(symbol)
        parameter = self.signature.parameters.get(name)
        if parameter is None:
            value = self._constant(name, fact)
        elif name in self.signature.variadic:
            raise FormulaError(f'"{name}" stands for several arguments')
        elif is_length:
            value = self[name]
        elif name in self.bounded:
            return max(self._fact(slot, part, fact, key) for slot, part in self.bounded[name])
        elif isinstance(value := self[name], HasBound):
            return value._bound.value
        elif not isinstance(parameter.shape, Plain | Unannotated):
            return Fraction(0)  # a public value, or an empty container, where private ones may stand
        if is_length:
            return Fraction(len(value))
        if not unsigned and isinstance(value, Mapping | list | tuple | range | np.ndarray):
            cells = value.values() if isinstance(value, Mapping) else value
            return max((abs(exact(cell, f'"{name}"')) for cell in cells), default=Fraction(0))
        amount = exact(value, f'"{name}"')
        if unsigned and amount.numerator < 0:
            raise ValueError(f'"{symbol}" of "{self.name}" must not be negative, but is {show(amount)}')
        return amount

    def _fact(self, slot: Slot, value: HasBound, fact: str | None, key: str | None) -> Fraction:
        bound = value._bound
        if fact is None:
            norm = self.norm if isinstance(slot.norm, TypeVar) else slot.norm
            return bound.facts.get(norm, bound.value) if norm else bound.value
        applies = bound.by is None if key is None else bound.by is not None and bound.by == self.identity(key)
        if fact in NORMS and slot.norm and fact not in bound.facts:
            raise PrivacyError(wrong_norm(f'"{self.name}"', fact, next(n for n in NORMS if n in bound.facts)))
        return bound.facts.get(fact, bound.value) if applies else bound.value

    def _constant(self, name: str, attributes: str | None) -> Any:
        try:
            value = self.signature.function.__globals__[name]
            for attribute in attributes.split(".") if attributes else ():
                value = getattr(value, attribute)
        except (KeyError, AttributeError):
            raise FormulaError(f'"{name}" is neither a parameter nor a constant') from None
        return value

    def public_text(self) -> dict[str, str]:
        plain = {name: value for name, value in self.named().items() if isinstance(value, str | numbers.Number)}
        return {name: str(value) for name, value in plain.items()}


def bind(signature: Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Call:
    try:
        return Call(signature, args, kwargs)
    except Mismatch as mismatch:
        raise explain(signature, mismatch) from None


def explain(signature: Signature, mismatch: Mismatch) -> Exception:
    subject, value = f'"{mismatch.args[0]}" of "{signature.name}"', mismatch.value
    got = type(value).__name__
    if isinstance(value, Private):
        got += (
            f"[{value._schema.__name__}]" if value._schema else f" under {' and '.join(sorted(value._units))} privacy"
        )
    if isinstance(mismatch.shape, Slot):
        kind = PrivacyError if isinstance(value, Private) else TypeError
        return kind(f"{subject} must be a {mismatch.shape}, not {got}")
    if isinstance(value, Private):
        return PrivacyError(f"{subject} cannot be a private {type(value).__name__}")
    return TypeError(f"{subject} cannot be this {got}")
