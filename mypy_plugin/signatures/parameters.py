"""The parameters of a checked function: which symbols they offer, and what is known of them on entry."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from mypy.nodes import ArgKind, Expression
from mypy.types import Instance, LiteralType, TupleType, Type, TypeVarType, UnionType, get_proper_type

from typedp.algebra.formula import ONE, Formula, FormulaError
from typedp.algebra.order import EVERY_SYMBOL, rises_with, substitute
from typedp.algebra.parsing import split_symbol
from typedp.contracts.shapes import ONLY_NONE, Each, Items, OneOf, Plain, Shape, Slot
from typedp.contracts.statement import Statement

from .. import names
from ..verifier.values.arithmetic import count
from ..verifier.values.kinds import NOTHING, PUBLIC, Collection, Column, Number, Public, Value, made_vague
from ..verifier.values.lattice import join_all
from ..verifier.values.references import bounded, described
from ..verifier.walk import Walk
from .types import is_vague

_INTEGERS = ("builtins.int", "builtins.bool", "numpy.integer")
_NUMBERS = (*_INTEGERS, "builtins.float", "fractions.Fraction", "numpy.floating")
_FIXED_LENGTH = ("typing.Sequence", "builtins.tuple", "builtins.str", "builtins.range")


@dataclass(frozen=True)
class Own:
    name: str
    type: Type
    shape: Shape
    kind: ArgKind
    default: Expression | None
    positional_only: bool

    @property
    def is_bounded(self) -> bool:
        return type(self.shape) is not Plain

    @property
    def can_shrink(self) -> bool:
        """Whether it is a list or dict of bounded values, whose length on entry the body can change."""
        proper = get_proper_type(self.type)
        mutable = isinstance(proper, Instance) and proper.type.get("pop") is not None
        return mutable and self.is_bounded and not self.kind.is_star()

    @property
    def has_fixed_length(self) -> bool:
        """Containers of private values are copied on entry, and sequences are snapshotted."""
        proper = get_proper_type(self.type)
        fixed = isinstance(proper, TupleType) or (
            isinstance(proper, Instance) and proper.type.fullname in _FIXED_LENGTH
        )
        return fixed or (isinstance(self.shape, Each) and self.shape.faithful)


def is_number(typ: Type, classes: tuple[str, ...] = _NUMBERS) -> bool:
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType):
        return all(is_number(item, classes) for item in proper.items)
    if isinstance(proper, TypeVarType):
        return all(is_number(option, classes) for option in proper.values or [proper.upper_bound])
    instance = proper.fallback if isinstance(proper, LiteralType) else proper
    return isinstance(instance, Instance) and any(map(instance.type.has_base, classes))


def resolve(formula: Formula, parameters: dict[str, Own], constant: Callable[[str], Value | None]) -> Formula:
    """Put in the values of constants, and refuse a symbol that cannot stand for a fixed amount."""
    constants: dict[str, Formula] = {}
    for symbol in sorted(formula.symbols):
        name, fact, key, is_length, _ = split_symbol(symbol)
        if (own := parameters.get(name)) is None:
            dotted = f"{name}.{fact}" if fact else name
            value = constant(dotted)
            number = value.length if is_length and type(value) is Collection else None if is_length else value
            if type(number) is not Number or not number.exact or key is not None:
                why = value.why if type(value) is Public else None
                what = "of a known length" if is_length else "number"
                raise FormulaError(why or f'"{dotted}" is neither a parameter nor a constant {what}')
            if number.formula.constant is not None and number.formula.constant < 0:
                raise FormulaError(f'"{dotted}" is negative')
            constants[symbol] = number.formula
        elif own.kind.is_star():
            raise FormulaError(f'"{name}" stands for several arguments')
        elif is_length:
            if fact or not own.has_fixed_length:
                raise FormulaError(f'the length of "{name}" can change; annotate it as a Sequence or a tuple')
        elif own.is_bounded:
            if not rises_with(formula, symbol):
                raise FormulaError(f'"{name}" is only an upper bound, so it cannot be divided by or subtracted')
        elif fact or not is_number(own.type):
            raise FormulaError(f'"{symbol}" is not a parameter that is annotated as a number')
    if not constants:
        return formula
    return substitute(formula, lambda symbol: constants.get(symbol, Formula.atom(symbol)), EVERY_SYMBOL)


def entry_value(own: Own, named: frozenset[str], walk: Walk) -> Value:
    """What is known of a parameter on entry. `named` are the parameters that declared formulas mention."""
    symbol = Formula.atom(own.name)
    length = Number(Formula.atom(f"len({own.name})"), True) if own.has_fixed_length else None
    if own.kind.is_star():
        item = _bounded_value(own.shape, None, walk) if own.is_bounded else PUBLIC
        item = made_vague(item) if is_vague(own.type) else item
        return Collection("mapping" if own.kind.is_named(star=True) else "sequence", item, foreign=True)
    if own.is_bounded:
        value = _bounded_value(own.shape, own.name, walk, own.name in named)
        if type(value) is Collection and value.length is None:
            value.length = length
        return made_vague(value) if is_vague(own.type) else value
    if is_number(own.type):
        return Number(symbol, is_number(own.type, _INTEGERS))
    proper = get_proper_type(own.type)
    if isinstance(proper, Instance):
        if length is not None:
            return Collection("sequence", described(proper.args[0], walk) if proper.args else PUBLIC, length)
        if proper.type.fullname == names.COLUMN:
            return Column(own.name)
        if proper.type.has_base("typing.Iterable"):
            return Public(
                f'Other code can change "{own.name}". Annotate it as a Sequence, which is snapshotted on entry'
            )
    value = described(proper, walk, own.name)
    return Collection("sequence", PUBLIC, length) if value is PUBLIC and length is not None else value


def _bounded_value(shape: Shape, name: str | None, walk: Walk, by_symbol: bool = False) -> Value:
    """Where a formula names the parameter, or its bound is open, its symbol stands for the true bound."""
    match shape:
        case Slot():
            stated = shape.bound if isinstance(shape.bound, Statement) else None
            if not shape.has_bound:
                return bounded(shape, Statement(ONE))
            if name is None or (stated is not None and not by_symbol):
                return bounded(shape, stated)
            facts = {} if stated is None else stated.facts
            own = Statement(Formula.atom(name), facts, stated.by if stated else None)
            return bounded(shape, own, None if shape.norm else name)
        case Each(item, mapping):
            return Collection(
                "mapping" if mapping else "sequence", _bounded_value(item, name, walk, by_symbol), foreign=True
            )
        case Items(items):
            values = tuple(_bounded_value(item, name, walk, by_symbol) for item in items)
            return Collection("sequence", join_all(values, walk.known), count(len(values)), values)
        case OneOf(options):
            return join_all((_bounded_value(option, name, walk, by_symbol) for option in options), walk.known)
    return NOTHING if shape is ONLY_NONE else PUBLIC
