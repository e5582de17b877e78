"""A callee's formulas, in the caller's terms."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import cast

from mypy.nodes import Context, TypeInfo

from typedp.algebra.evaluation import rational_value
from typedp.algebra.formula import ZERO, Formula, FormulaError
from typedp.algebra.order import Known, maximum, rises_with, substitute, unsigned_symbols
from typedp.algebra.parsing import split_symbol
from typedp.contracts.bounds import BoundRules, MissingNorm, Part
from typedp.contracts.norms import wrong_norm
from typedp.contracts.shapes import ONLY_NONE, PLAIN, Each, Fields, Items, OneOf, Plain, Shape, Slot, follow

from ...findings import amount, quote
from ...signatures.types import class_of
from ..values.arithmetic import is_non_negative, takes_roots
from ..values.kinds import (
    NONE,
    PUBLIC,
    REPORTED,
    Bounded,
    Collection,
    Column,
    Limit,
    Number,
    Record,
    Value,
    parts_of,
    why_unknown,
)
from ..values.lattice import join_all, tighter
from ..values.measuring import field_of, measured
from .binding import Binding, bounded_parts

HOW_TO_MAKE_KNOWN = "Compute it from literals, constants and parameters, or spend inside dp.at_most(...)"


class NotKnown(Exception):
    """A formula needs something that the checker does not know."""

    def __init__(self, what: str, advice: str | None) -> None:
        self.what, self.advice = what, advice


class AlreadyReported(Exception):
    """A formula needs a value whose fault has been reported."""


class Negative(Exception):
    """An argument that must not be negative is."""


class Substitution(BoundRules[Formula | None]):
    def __init__(self, binding: Binding, known: Known) -> None:
        self.binding, self.known = binding, known
        self.target = binding.target
        self.is_primitive = self.target.kind == "primitive"
        self.extra: Mapping[str, Formula] = {}
        """Upper bounds for symbols that no argument gives, such as the cost of an analysis that is passed."""
        self._reasons: list[str] = []
        self._exact = True
        self._parts: dict[str | None, list[Part[Formula | None]]] = {}

    def __call__(self, formula: Formula) -> Formula:
        """An upper bound of the formula's value at this call, whenever the runtime accepts the arguments."""
        if not formula.symbols:
            return formula
        unsigned = unsigned_symbols(formula)
        values = {symbol: self._symbol(symbol) for symbol in sorted(formula.symbols)}
        self._exact = self._exact and all(number.exact for number in values.values())
        for symbol, number in values.items():
            if symbol in unsigned and (number.formula.constant or 0).numerator < 0:
                raise Negative(
                    f'"{symbol}" of "{self.target.name}" must not be negative, but is {amount(number.formula)}'
                )
            if not number.exact and not self._takes_upper_bound(formula, symbol, number, unsigned):
                advice = "The formula needs its exact value. If branches choose it, make the call in each branch"
                raise NotKnown(f'Only an upper bound of "{symbol}" is known', advice)
            if (
                number.formula.symbols
                and not takes_roots(number.formula, self.known)
                and any(type(p) is not int for _, p in formula.atoms())
            ):
                raise NotKnown(f'The sign of "{symbol}" is not known', "Name its parts in the declared formula")
        try:
            if formula.symbol is not None:
                return number.formula
            if all(number.formula.constant is not None for number in values.values()):
                return _of_constants(formula, tuple((symbol, number.formula) for symbol, number in values.items()))
            return substitute(formula, lambda symbol: values[symbol].formula, self.known)
        except FormulaError as error:
            raise NotKnown(f'The checker cannot compute "{formula}" here: {error}', None) from None

    def is_exact(self) -> bool:
        """Whether each formula so far came to its very value, and not to a bound of it."""
        return self._exact

    def length(self) -> Number | None:
        try:
            most = self.amount(self.target.length)
        except AlreadyReported:
            return None
        return None if most is None else Number(most, True, False, True)

    def _takes_upper_bound(self, formula: Formula, symbol: str, number: Number, unsigned: frozenset[str]) -> bool:
        if symbol not in unsigned:
            if not is_non_negative(number, self.known):
                return False
            formula = substitute(formula, Formula.atom, unsigned | {symbol})
        return rises_with(formula, symbol)

    def _symbol(self, symbol: str) -> Number:
        if symbol in self.extra:
            return Number(self.extra[symbol], False, False, True)
        parts = split_symbol(symbol)
        name, place = parts.name, self.target.index.get(parts.name)
        if place is None and self.binding.receiver is not None:
            return self._part(symbol, self.binding.receiver, PLAIN, None)
        if place is None or self.target.parameters[place].kind.is_star():
            raise NotKnown(f'"{name}" is no parameter of "{self.target.name}"', None)
        if not (given := self.binding.given[place]):
            if self.binding.unpacked:
                raise NotKnown(f'"{name}" may come from unpacked arguments', f"Pass it by name: {name}=...")
            if symbol not in self.target.defaults:
                raise NotKnown(f'The default of "{name}" is not a constant', f"Pass it: {name}=...")
            return Number(self.target.defaults[symbol], False)
        return self._part(symbol, given[0].value, self.target.parameters[place].shape, given[0].where)

    def _part(self, symbol: str, value: Value, shape: Shape, where: Context | None) -> Number:
        """What a symbol says of the argument that it starts at. That is written at `where`, unless it is `self`."""
        if value is REPORTED or (type(value) is Collection and any(part is REPORTED for part in parts_of(value))):
            raise AlreadyReported
        parts = split_symbol(symbol)
        shape, rest = follow(shape, parts.path)
        fields = parts.path if type(shape) is Plain else parts.path[: len(parts.path) - len(rest)]
        is_untracked = bool(fields) and type(value) is not Record
        value = field_of(value, fields)

        def what() -> str:
            whole = '"self"' if where is None else quote(where)
            return f'"{".".join([parts.name, *fields])}" in {whole}' if fields else whole

        if type(shape) is not Plain and not parts.is_length:
            return Number(self._bound(shape, value, what, ".".join(rest) or None, parts.key), False, False, True)
        if (number := measured(value, parts, self.known)) is not None:
            return number
        if parts.is_length:
            raise NotKnown(f"The length of {what()} is not known", why_no_length(value))
        why = None if parts.sum_of else why_unknown(value)
        if why is not None and ". " not in why and "; " not in why:  # a cause without a way out
            why = f"{why}. {HOW_TO_MAKE_KNOWN}"
        elif why is None and is_untracked:
            why = "Make it a @dataclass(frozen=True) whose fields are known, or spend inside dp.at_most(...)"
        raise NotKnown(
            f"The {'sum' if parts.sum_of else 'value'} of {what()} is known only at run time", why or HOW_TO_MAKE_KNOWN
        )

    def _bound(self, shape: Shape, value: Value, what: Callable[[], str], fact: str | None, key: str | None) -> Formula:
        bounds = []
        for slot, part in bounded_parts(shape, value):
            try:
                bound = self.read(Part(slot, part.info, part.limit), fact, key)
            except MissingNorm as missing:
                raise NotKnown(wrong_norm("The formula", missing.needed, missing.held), None) from None
            if bound is None:
                advice = "Use epsilon= or rho=, which follow the true bound"
                why = part.limit.why
                raise NotKnown(
                    f"The bound of {what()} is known only at run time", f"{why}. {advice}" if why else advice
                )
            bounds.append(bound)
        return bounds[0] if len(bounds) == 1 else maximum([ZERO, *bounds], self.known)

    def identity(self, key: str) -> str | None:
        place = self.target.index.get(key)
        if place is None:
            return key if "." in key else None  # an annotation may name a schema's column
        value = self.binding.given[place][0].value if self.binding.given[place] else PUBLIC
        columns = value.items if type(value) is Collection and not value.sites else (value,)
        found = [column.identity for column in columns or () if type(column) is Column]
        return ", ".join(found) if columns and len(found) == len(columns) else None

    def result(self, shape: Shape) -> Value:
        """The value that the target returns, or passes on, in a place of this shape."""
        if type(shape) is Plain:
            return NONE if shape is ONLY_NONE else PUBLIC
        if type(shape) is Slot:
            try:
                return Bounded(class_of(shape), self.limit(shape), shape.private, shape.norm is not None)
            except AlreadyReported:
                return REPORTED
        match shape:
            case Each(item, mapping):
                return Collection("mapping" if mapping else "sequence", self.result(item), foreign=True)
            case Items(items):
                values = tuple(map(self.result, items))
                return Collection(
                    "sequence", join_all(values, self.known), Number(Formula.of(len(values)), True), values
                )
            case Fields(info, fields, items):
                is_tuple = cast(TypeInfo, info).is_named_tuple
                return Record(dict(zip(fields, map(self.result, items), strict=True)), is_tuple)
            case OneOf(options):
                return join_all(map(self.result, options), self.known)
        return PUBLIC

    def limit(self, slot: Slot, *, required: bool = False) -> Limit:
        self._reasons = []
        bound = self.bound_in(slot, required=required)
        if isinstance(bound, Limit):
            return bound
        carried = self.parts() if isinstance(slot.bound, str) else ()
        whys = [*(cast(Limit, part.bound).why for part in carried if part.slot.bound == slot.bound), *self._reasons]
        return Limit(bound.value, bound.facts, bound.by, why=whys[0] if whys else None)

    def parts(self, name: str | None = None) -> list[Part[Formula | None]]:
        if name not in self._parts:
            found = []
            for place in range(len(self.target.parameters)) if name is None else [self.target.index[name]]:
                shape = self.target.parameters[place].shape
                for argument in () if type(shape) is Plain else self.binding.given[place]:
                    if argument.value is REPORTED:
                        raise AlreadyReported
                    found += [Part(slot, part.info, part.limit) for slot, part in bounded_parts(shape, argument.value)]
            self._parts[name] = found
        return self._parts[name]

    def amount(self, formula: Formula | None) -> Formula | None:
        try:
            return None if formula is None else self(formula)
        except NotKnown as unknown:
            self._reasons.append(unknown.what)
            return None

    def largest(self, amounts: Sequence[Formula | None]) -> Formula | None:
        stated = [amount for amount in amounts if amount is not None]
        return maximum(stated, self.known) if len(stated) == len(amounts) else None

    def tighter(self, first: Formula | None, second: Formula | None) -> Formula | None:
        return tighter(first, second, self.known)


@lru_cache(maxsize=4096)
def _of_constants(formula: Formula, values: tuple[tuple[str, Formula], ...]) -> Formula:
    given = dict(values)
    value = rational_value(formula, lambda symbol: given[symbol].constant or Fraction(0))
    return substitute(formula, given.__getitem__, ()) if value is None else Formula.of(value)


def why_no_length(value: Value) -> str:
    return (
        why_unknown(value)
        or "Use a range, a tuple, or a parameter of type Sequence, whose length the runtime fixes on entry"
    )
