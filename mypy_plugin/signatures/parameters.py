"""The parameters of a checked function, and the symbols that they offer to its formulas."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from mypy.nodes import ArgKind, Expression, Var
from mypy.types import Instance, TupleType, Type, UnionType, get_proper_type

from typedp.algebra.formula import Formula, FormulaError
from typedp.algebra.order import EVERY_SYMBOL, rises_with, substitute
from typedp.algebra.parsing import Symbol, split_symbol
from typedp.contracts.shapes import Each, Fields, Plain, Shape, follow

from ..verifier.values.kinds import PUBLIC, Value, why_unknown
from ..verifier.values.measuring import measured
from .types import ANY, is_number, record_fields

SNAPSHOTS = ("typing.Sequence", "typing.Mapping")
"""The runtime copies an argument with such an annotation on entry."""
_FIXED_LENGTH = ("typing.Sequence", "builtins.tuple", "builtins.str", "builtins.range")
_COUNTABLE = (*_FIXED_LENGTH, *SNAPSHOTS, "builtins.list", "builtins.set", "builtins.dict", "typing.Collection")


@dataclass(frozen=True, eq=False, repr=False)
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


def has_fixed_length(typ: Type) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, TupleType) or (isinstance(proper, Instance) and proper.type.fullname in _FIXED_LENGTH)


def item_type(typ: Type) -> Type | None:
    """Of a sequence's items, or of a mapping's values."""
    proper = get_proper_type(typ)
    if isinstance(proper, TupleType):
        return UnionType(proper.items)
    return proper.args[-1] if isinstance(proper, Instance) and proper.args else None


def resolve(formula: Formula, parameters: dict[str, Own], constant: Callable[[str], Value | None]) -> Formula:
    """Put in the values of constants, and refuse a symbol that cannot stand for a fixed amount."""
    constants: dict[str, Formula] = {}
    for symbol in sorted(formula.symbols):
        parts = split_symbol(symbol)
        if (own := parameters.get(parts.name)) is None:
            constants[symbol] = _constant_amount(parts, constant)
        elif own.kind.is_star():
            raise FormulaError(f'"{own.name}" stands for several arguments')
        elif type(shape := follow(own.shape, parts.path)[0]) is Plain:
            _check_public(symbol, parts, _type_at(own, parts))
        elif type(shape) is Fields or parts.sum_of:
            raise FormulaError(f'"{symbol}" is no number and no bound')
        elif parts.is_length:
            if follow(own.shape, parts.path)[1] or not (
                has_fixed_length(own.type) or (type(shape) is Each and shape.faithful)
            ):
                raise FormulaError(f'the length of "{own.name}" can change; annotate it as a Sequence or a tuple')
        elif not rises_with(formula, symbol):
            raise FormulaError(f'"{own.name}" is only an upper bound, so it cannot be divided by or subtracted')
    if not constants:
        return formula
    return substitute(formula, lambda symbol: constants.get(symbol, Formula.atom(symbol)), EVERY_SYMBOL)


def _constant_amount(symbol: Symbol, constant: Callable[[str], Value | None]) -> Formula:
    value = constant(dotted := ".".join([symbol.name, *symbol.path]))
    number = None if value is None else measured(value, symbol, ())
    if number is None or not number.exact or symbol.key is not None:
        what = "of a known length" if symbol.is_length else "with a known sum" if symbol.sum_of else "number"
        raise FormulaError(why_unknown(value or PUBLIC) or f'"{dotted}" is neither a parameter nor a constant {what}')
    if number.formula.constant is not None and number.formula.constant < 0:
        raise FormulaError(f'"{dotted}" is negative')
    return number.formula


def _type_at(own: Own, symbol: Symbol) -> Type:
    """Each step must be a field of a frozen record, but the first may be an attribute of `self`."""
    typ, path = own.type, own.name
    for name in symbol.path:
        proper, fields = get_proper_type(typ), record_fields(typ) or {}
        member = proper.type.get(name) if isinstance(proper, Instance) and path == "self" else None
        variable = member.node if member is not None and isinstance(member.node, Var) else None
        inner = fields.get(name) or (variable.type if variable is not None and not variable.is_property else None)
        path = f"{path}.{name}"
        if inner is None and not (variable is not None and not variable.is_ready):
            raise FormulaError(f'"{path}" is no field of a frozen dataclass or a named tuple, and no attribute of self')
        typ = inner or ANY
    return typ


def _check_public(text: str, symbol: Symbol, typ: Type) -> None:
    proper = get_proper_type(typ)
    if proper is ANY:  # an attribute whose type mypy has not inferred yet; the runtime checks it
        return
    if not symbol.is_length and not symbol.sum_of:
        if symbol.key is not None or not is_number(typ):
            raise FormulaError(f'"{text}" is not a parameter that is annotated as a number')
    elif not (isinstance(proper, TupleType) or (isinstance(proper, Instance) and proper.type.fullname in _COUNTABLE)):
        raise FormulaError(f'what "{text}" counts can change; annotate it as a Sequence, a Mapping or a tuple')
    elif symbol.sum_of:
        is_mapping = isinstance(proper, Instance) and proper.type.has_base("typing.Mapping")
        if is_mapping != (symbol.sum_of == "values") or not is_number(item_type(typ) or ANY):
            raise FormulaError(f'"{text}" must add up a sequence of numbers, or the values() of a mapping')
