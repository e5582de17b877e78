"""Reading a type: where private and bounded values stand in it, and with which bounds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from mypy.nodes import TypeInfo
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    LiteralType,
    NoneType,
    TupleType,
    Type,
    TypeAliasType,
    TypedDictType,
    TypeOfAny,
    TypeType,
    TypeVarId,
    TypeVarType,
    UnionType,
    UnpackType,
    get_proper_type,
)

from typedp.algebra.formula import FormulaError
from typedp.algebra.statement import Statement, read_statement

from .. import names

_MAX_DEPTH = 8
_MAPPINGS = ("builtins.dict", "typing.Mapping", "typing.MutableMapping")
_SEQUENCES = ("builtins.list", "builtins.tuple", "typing.Sequence", "typing.Iterable", "typing.Collection")
ANY = AnyType(TypeOfAny.special_form)


@dataclass(frozen=True, slots=True)
class Slot:
    """A place for one private or bounded value."""

    info: TypeInfo
    private: bool
    bound: Statement | TypeVarId | None
    """None is the open bound."""
    has_bound: bool
    norm: str | None
    """"any" for a type variable; None for a class without norms."""
    unit: str | None


@dataclass(frozen=True, slots=True)
class Each:
    item: Shape
    mapping: bool


@dataclass(frozen=True, slots=True)
class Items:
    items: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class OneOf:
    options: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class Plain:
    test: Type | None = None
    """The type, where the runtime tells overloads apart by it."""


Shape: TypeAlias = Slot | Each | Items | OneOf | Plain
PLAIN = Plain()
ONLY_NONE = Plain()


def shape_of(typ: Type, depth: int = _MAX_DEPTH) -> Shape:
    proper = get_proper_type(typ)
    if type(proper) is Instance:
        if proper.type.has_base(names.HAS_BOUND):
            return _slot(proper)
        fullname = proper.type.fullname
        if depth and (fullname in _MAPPINGS or fullname in _SEQUENCES):
            item = shape_of(proper.args[-1], depth - 1)
            return Each(item, fullname in _MAPPINGS) if slots_of(item) else PLAIN
    elif isinstance(proper, TupleType | UnionType) and depth:
        parts = tuple(shape_of(item, depth - 1) for item in proper.items)
        if any(map(slots_of, parts)):
            if isinstance(proper, UnionType):
                return OneOf(parts)
            fixed = not any(isinstance(item, UnpackType) for item in proper.items)
            return Items(parts) if fixed and proper.partial_fallback.type.fullname == "builtins.tuple" else PLAIN
    elif isinstance(proper, TypeVarType) and depth:
        return limit if isinstance(limit := shape_of(proper.upper_bound, 0), Slot) else PLAIN
    elif isinstance(proper, NoneType):
        return ONLY_NONE
    elif isinstance(proper, LiteralType):
        return Plain(proper)
    elif isinstance(proper, TypeType) and isinstance(proper.item, Instance):
        if proper.item.type.fullname in names.NORM_NAMES or proper.item.type.fullname in names.UNITS:
            return Plain(proper)
    return PLAIN


def slots_of(shape: Shape) -> list[Slot]:
    if type(shape) is Slot:
        return [shape]
    if type(shape) is Each:
        return slots_of(shape.item)
    parts = shape.items if type(shape) is Items else shape.options if type(shape) is OneOf else ()
    return [slot for part in parts for slot in slots_of(part)]


def places(info: TypeInfo) -> tuple[int | None, int | None]:
    """Which type arguments of a bounded class are its bound and its norm."""
    bound = norm = None
    for index, variable in enumerate(info.defn.type_vars):
        if isinstance(limit := get_proper_type(variable.upper_bound), Instance):
            if limit.type.fullname == "builtins.str" and bound is None:
                bound = index
            elif limit.type.fullname in names.NORM_NAMES:
                norm = index
    return bound, norm


def _slot(instance: Instance) -> Slot:
    info = instance.type
    bound_place, norm_place = places(info)
    bound: Statement | TypeVarId | None = None
    if bound_place is not None:
        argument = instance.args[bound_place]
        try:
            bound = argument.id if isinstance(argument, TypeVarType) else statement_in(argument)
        except FormulaError:
            bound = None  # reported where it is declared
    norm = None
    if norm_place is not None:
        written = get_proper_type(instance.args[norm_place])
        norm = names.NORM_NAMES.get(written.type.fullname, "linf") if isinstance(written, Instance) else "any"
    return Slot(info, info.has_base(names.PRIVATE), bound, bound_place is not None, norm, unit_of(instance))


def unit_of(typ: Type | None) -> str | None:
    """The unit that a type names, as Graph[Edge] does."""
    proper = get_proper_type(typ)
    for argument in map(get_proper_type, proper.args if isinstance(proper, Instance) else ()):
        if isinstance(argument, Instance) and argument.type.fullname in names.UNITS:
            return names.UNITS[argument.type.fullname]
    return None


def phantom(typ: Type, fullname: str) -> list[Type] | None:
    """The arguments of one of the phantom aliases, if `typ` is that alias."""
    while isinstance(typ, TypeAliasType) and typ.alias is not None:
        if typ.alias.fullname == fullname:
            return typ.args
        if typ.args or typ.is_recursive:
            break
        typ = typ.alias.target
    return None


def text_in(typ: Type) -> str | None:
    """The text of `Literal["..."]` or `Bounded[Literal["..."]]`."""
    proper = get_proper_type((phantom(typ, names.BOUNDED_ALIAS) or [typ])[0])
    return proper.value if isinstance(proper, LiteralType) and isinstance(proper.value, str) else None


def statement_in(typ: Type) -> Statement | None:
    return None if (text := text_in(typ)) is None else read_statement(text)


def mentions_private(typ: Type | None, depth: int = _MAX_DEPTH) -> bool:
    """Whether a value of this type is private, or a container of private values."""
    proper = get_proper_type(typ)
    if type(proper) is Instance:
        if proper.type.has_base(names.PRIVATE):
            return True
        if not proper.args or proper.type.fullname in names.CHECKED_CLASSES:
            return False
        parts: tuple[Type, ...] | list[Type] = proper.args
    elif isinstance(proper, TupleType | UnionType):
        parts = proper.items
    elif isinstance(proper, TypedDictType):
        parts = list(proper.items.values())
    elif isinstance(proper, TypeVarType):
        parts = [proper.upper_bound, *proper.values]
    else:
        return False
    return depth > 0 and any(mentions_private(part, depth - 1) for part in parts)


def rewrite(typ: Type, change: Callable[[Instance], Instance], depth: int = _MAX_DEPTH) -> Type:
    """Apply `change` to every bounded class in a type. What holds none is returned as it is."""
    proper = get_proper_type(typ)
    if isinstance(proper, Instance) and proper.type.has_base(names.HAS_BOUND):
        return change(proper)
    if isinstance(proper, Instance | TupleType | UnionType | CallableType) and depth:
        old = (
            proper.args
            if isinstance(proper, Instance)
            else (proper.arg_types if isinstance(proper, CallableType) else proper.items)
        )
        new = [rewrite(part, change, depth - 1) for part in old]
        if any(a is not b for a, b in zip(old, new, strict=True)):
            if isinstance(proper, Instance):
                return proper.copy_modified(args=new)
            if isinstance(proper, CallableType):
                return proper.copy_modified(arg_types=new)
            return proper.copy_modified(items=new) if isinstance(proper, TupleType) else UnionType(new)
    return typ


def with_argument(instance: Instance, place: int | None, argument: Type) -> Instance:
    if place is None:
        return instance
    return instance.copy_modified(args=[argument if i == place else old for i, old in enumerate(instance.args)])


def opened(typ: Type) -> Type:
    """The type with any bound and any norm, so that mypy leaves comparing them to the verifier."""

    def open_one(instance: Instance) -> Instance:
        for place in places(instance.type):
            if place is not None and not isinstance(instance.args[place], TypeVarType):
                instance = with_argument(instance, place, ANY)
        return instance

    return rewrite(typ, open_one)


def any_unit(typ: Type) -> Type:
    """Either unit for Graph[Edge], so that the verifier can say why the other will not do.

    Not Graph[Any]: in that context mypy would infer Any for the unit of `graph(pairs, Edge)`.
    """
    proper = get_proper_type(typ)
    if not isinstance(proper, Instance) or not proper.type.has_base(names.PRIVATE) or unit_of(proper) is None:
        return typ
    variable = proper.type.defn.type_vars[0]
    units = variable.values if isinstance(variable, TypeVarType) else []
    return UnionType([proper.copy_modified(args=[unit]) for unit in units]) if units else typ


def literal(text: str | None, string: Instance) -> Type:
    """The type argument for a formula; plain `str` if it is open."""
    return string if text is None else LiteralType(text, string)


def is_sequence(typ: Type) -> bool:
    """Whether the runtime snapshots such an argument on entry."""
    proper = get_proper_type(typ)
    return isinstance(proper, Instance) and proper.type.fullname == "typing.Sequence"


def is_integer(typ: Type | None) -> bool:
    """Whether an index of this type picks one item, and is no slice."""
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType):
        return all(map(is_integer, proper.items))
    return isinstance(proper, LiteralType) or (
        isinstance(proper, Instance) and proper.type.get("__index__") is not None
    )


def mentions_cost(typ: Type, depth: int = _MAX_DEPTH) -> bool:
    """Whether a type keeps the cost of the analyses that it holds."""
    proper = get_proper_type(typ)
    if isinstance(proper, Instance) and proper.type.fullname in names.CHECKED_CLASSES:
        return True
    parts = (
        proper.args
        if isinstance(proper, Instance)
        else proper.items
        if isinstance(proper, TupleType | UnionType)
        else ()
    )
    return depth > 0 and any(mentions_cost(part, depth - 1) for part in parts)
