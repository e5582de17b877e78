"""One call of a checked function or primitive: its arguments, and the values that they give to formulas."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Sized
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

import numpy as np

from typedp.algebra.amounts import TOLERANCE, exact, read_amount, show
from typedp.algebra.evaluation import gross, value_at_least
from typedp.algebra.formula import Formula, FormulaError
from typedp.algebra.order import unsigned_symbols
from typedp.algebra.parsing import Symbol, split_symbol
from typedp.contracts.bounds import BoundRules, MissingNorm, Part, comparisons, require_norm
from typedp.contracts.norms import wrong_norm
from typedp.contracts.shapes import PLAIN, UNANNOTATED, Fields, Plain, Shape, Slot, follow
from typedp.contracts.statement import Statement
from typedp.core.annotations import RuntimeClass
from typedp.core.arguments import Mismatch, rebuild
from typedp.core.errors import PrivacyError
from typedp.core.private import HasBound, Private, inherit, twin
from typedp.core.records import is_field
from typedp.core.scope import Scope
from typedp.core.signature import Parameter, Signature
from typedp.core.snapshots import pinned

_FROZEN_SEQUENCES = (tuple, str, bytes, range)

substitute: ContextVar[Callable[[Call, Any], Any] | None] = ContextVar("typedp.substitute", default=None)
"""For typedp.testing: gets each call that draws no noise with its body, and gives the body to run."""


class Call(BoundRules[Fraction]):
    def __init__(self, signature: Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        """Raises TypeError for a wrong number or name of arguments, and Mismatch for a wrong kind."""
        self.signature = signature
        self.name, self.is_primitive = signature.name, signature.is_primitive
        self._count, self._keywords = len(args), tuple(kwargs)
        self._layout = signature.layout(self._count, self._keywords)
        self._values = [*args, *kwargs.values()]
        self._places: dict[str, int] = {}
        self.bounded: dict[str, list[tuple[Slot, HasBound]]] = {}
        self.private: list[Private] = []
        for index, parameter in enumerate(self._layout):
            self._places[parameter.name] = index
            value = self._values[index]
            if parameter.shape is not PLAIN or isinstance(value, Private):
                value = self._collect(parameter, value)
            if parameter.test is not None:
                parameter.test(value)
            if parameter.is_sequence and not isinstance(value, _FROZEN_SEQUENCES) and isinstance(value, Sized):
                value = value if isinstance(value, Mapping | np.ndarray) else tuple(value)  # type: ignore[arg-type]
            self._values[index] = value
        self._given = len(self._values)
        self._read: dict[str, Fraction] = {}

    def settle(self, symbols: Iterable[str] = ()) -> None:
        """Make true what a proof assumes of the public arguments. `symbols` are those of a declared cost."""
        signature = self.signature
        for index, parameter in enumerate(self._layout):
            if (conform := signature.conformers.get(parameter.name)) is not None:
                self._values[index] = conform(self._values[index], parameter.name)
        for name, conform in signature.conformers.items():
            if name not in self and signature.defaults.get(name) is not None:
                self._replace(name, conform(self[name], name))
        for symbol in map(split_symbol, sorted({*symbols, *signature.symbols})):
            if symbol.name in signature.parameters.keys() - signature.variadic:
                shape = follow(signature.parameters[symbol.name].shape, symbol.path)[0]
                if type(shape) is Plain:
                    self._replace(symbol.name, pinned(self[symbol.name], symbol))

    def _replace(self, name: str, value: object) -> None:
        if value is not self[name] and (name in self or name not in self.signature.positional_only):
            self[name] = value

    def _collect(self, parameter: Parameter, value: object) -> object:
        if type(parameter.shape) is Slot and hasattr(type(value), "_as_bounded"):  # a condition, as 0 or 1
            value = value._as_bounded()  # type: ignore[attr-defined]
        try:
            value, parts = rebuild(parameter.shape, value)
        except Mismatch as mismatch:
            mismatch.args = (parameter.name,)
            raise
        if parts:
            self.bounded.setdefault(parameter.name, []).extend(parts)
            self.private += [part for _, part in parts if isinstance(part, Private)]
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
        given = callee._values[: callee._given]
        for index, value in zip(reversed(self._forwarded_places()), reversed(given), strict=False):
            self._values[index] = value

    def _forwarded_places(self) -> list[int]:
        return [index for index, parameter in enumerate(self._layout) if parameter.name in self.signature.variadic]

    def apply(self, function: Callable[..., Any]) -> Any:
        keywords = dict(zip(self._keywords, self._values[self._count :], strict=True))
        return function(*self._values[: self._count], **keywords)

    def body(self, function: Callable[..., Any]) -> Any:
        return function if (swap := substitute.get()) is None else swap(self, function)

    def tie(self, scope: Scope) -> None:
        """Replace each private argument by a copy that belongs to `scope`."""

        def tied(slot: Slot, value: HasBound) -> HasBound:
            if isinstance(value, Private):
                value = twin(value)
                value._scope = scope
            return value

        for index, parameter in enumerate(self._layout):
            if parameter.name in self.bounded:
                self._values[index] = rebuild(parameter.shape, self._values[index], tied)[0]

    def check_bounds(self) -> None:
        for name, parts in self.bounded.items():
            for slot, value in parts:
                self.check_bound(slot, value, f'"{name}" of "{self.name}"')

    def check_bound(self, slot: Slot, value: HasBound, subject: str) -> None:
        """Refuse a value that lacks the norm, or passes the bound, that its annotation declares."""
        try:
            require_norm(slot.norm, value._bound)
            if isinstance(slot.bound, Statement):
                for held, limit in comparisons(slot, value._bound, self.bound_in(slot, required=True)):
                    if held > limit and held > limit * (1 + TOLERANCE):
                        raise PrivacyError(
                            f"{subject} is declared with bound {show(limit)}, but the value has {show(held)}"
                        )
        except MissingNorm as missing:
            raise PrivacyError(wrong_norm(subject, missing.needed, missing.held)) from None

    def stamped(self, result: Any) -> Any:
        """The result of a primitive, with the bound that its signature states."""

        def stamp(slot: Slot, value: HasBound) -> HasBound:
            if isinstance(value, Private):
                value = inherit(twin(value), self.private)
            if slot.bound is not None:
                value._bound = self.bound_in(slot)
            elif slot.norm is not None:
                raise TypeError(f'The signature of "{self.name}" states no bound for its result')
            return value

        return rebuild(self.signature.result, result, stamp)[0]

    def parts(self, name: str | None = None) -> list[Part[Fraction]]:
        found = self.bounded.values() if name is None else [self.bounded[name]]
        return [Part(slot, RuntimeClass(type(value)), value._bound) for parts in found for slot, value in parts]

    def amount(self, formula: Formula | None) -> Fraction:
        if formula is None:
            raise TypeError(f'The signature of "{self.name}" has a bound without a formula')
        return self.evaluate(formula)

    def largest(self, amounts: Sequence[Fraction]) -> Fraction:
        return max(amounts)

    def tighter(self, first: Fraction, second: Fraction) -> Fraction:
        return min(first, second)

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

    def gross(self, formula: Formula) -> Fraction:
        return gross(formula, lambda symbol: self._symbol(symbol, False))

    def identity(self, key: str) -> Hashable:
        if key in self.signature.parameters:
            columns = self[key] if type(self[key]) is tuple else [self[key]]
        else:  # an annotation may name columns of a schema
            schemas = {base.__name__: base for v in self.private if v._schema for base in v._schema.__mro__}
            named = (text.strip().partition(".") for text in key.split(","))
            columns = [getattr(schemas.get(schema), column, None) for schema, _, column in named]
        identities = tuple(getattr(column, "_identity", None) for column in columns)
        return None if any(identity is None for identity in identities) else identities

    def _symbol(self, symbol: str, unsigned: bool) -> Fraction:
        named = split_symbol(symbol)
        if named.name != "self" or self.is_primitive:
            amount = self._value_of(named, unsigned)
        else:  # the body may change `self`, but not what was promised
            amount = self._read.setdefault(symbol, self._value_of(named, unsigned))
        if unsigned and amount.numerator < 0:
            raise ValueError(f'"{symbol}" of "{self.name}" must not be negative, but is {show(amount)}')
        return amount

    def _value_of(self, symbol: Symbol, unsigned: bool) -> Fraction:
        shape, value, rest = self._lookup(symbol)
        subject = f'"{".".join([symbol.name, *symbol.path])}"'
        if symbol.is_length:
            return Fraction(len(value))
        if symbol.sum_of is not None:
            items = value.values() if symbol.sum_of == "values" else value
            return sum((read_amount(item, f'Each item of {subject} of "{self.name}"') for item in items), Fraction(0))
        if symbol.name in self.bounded and (parts := self._parts_at(symbol, shape, value, rest)):
            try:
                return max(self.read(part, ".".join(rest) or None, symbol.key) for part in parts)
            except MissingNorm as missing:
                raise PrivacyError(wrong_norm(f'"{self.name}"', missing.needed, missing.held)) from None
        if isinstance(value, HasBound):
            return value._bound.value
        if type(shape) is not Plain:
            return Fraction(0)  # a public value, or an empty container, where private ones may stand
        if not unsigned and isinstance(value, Mapping | list | tuple | range | np.ndarray):
            cells = value.values() if isinstance(value, Mapping) else value
            return max((abs(exact(cell, subject)) for cell in cells), default=Fraction(0))
        return exact(value, subject)

    def _parts_at(self, symbol: Symbol, shape: Shape, value: object, rest: Sequence[str]) -> list[Part[Fraction]]:
        if len(rest) == len(symbol.path):
            return self.parts(symbol.name)
        return [Part(slot, RuntimeClass(type(part)), part._bound) for slot, part in rebuild(shape, value)[1]]

    def _lookup(self, symbol: Symbol) -> tuple[Shape, Any, Sequence[str]]:
        """What a symbol's name and fields lead to, and the rest of its path, which is a fact of a bounded value."""
        name, path = symbol.name, symbol.path
        if name in self.signature.variadic:
            raise FormulaError(f'"{name}" stands for several arguments')
        if name in self.signature.parameters:
            value, shape = self[name], self.signature.parameters[name].shape
        elif name in self.signature.function.__globals__:
            value, shape = self.signature.function.__globals__[name], PLAIN
        else:
            raise FormulaError(f'"{name}" is neither a parameter nor a constant')
        for at, field in enumerate(path):
            if type(shape) is Fields and field in shape.names:
                shape = follow(shape, [field])[0]
            elif isinstance(value, HasBound) or type(shape) not in (Plain, Fields):
                if is_field(value, field):
                    raise FormulaError(f'"{field}" is a field of a value that need not be a record')
                return shape, value, path[at:]
            elif not hasattr(value, field):
                raise FormulaError(f'"{".".join([name, *path[:at]])}" has no "{field}"')
            else:
                shape = UNANNOTATED
            value = getattr(value, field)
        return shape, value, ()


def bind(signature: Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any], symbols: Iterable[str] = ()) -> Call:
    try:
        call = Call(signature, args, kwargs)
    except Mismatch as mismatch:
        raise explain(signature, mismatch) from None
    call.settle(symbols)
    return call


def explain(signature: Signature, mismatch: Mismatch) -> Exception:
    subject, value = f'"{mismatch.args[0]}" of "{signature.name}"', mismatch.value
    got = type(value).__name__
    if isinstance(value, Private):
        units = " and ".join(sorted(value._differs_by))
        got += f"[{value._schema.__name__}]" if value._schema else f" under {units} privacy"
    if isinstance(mismatch.shape, Slot | Fields):
        kind = PrivacyError if isinstance(value, Private) else TypeError
        return kind(f"{subject} must be a {mismatch.shape}, not {got}")
    if isinstance(value, Private):
        return PrivacyError(f"{subject} cannot be a private {type(value).__name__}")
    return TypeError(f"{subject} cannot be this {got}")
