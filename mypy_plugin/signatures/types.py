"""The adapter from mypy's types to contracts, and the rewriting of the bounds in them."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from typing import cast

from mypy.nodes import TypeInfo, Var
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    LiteralType,
    NoneType,
    Overloaded,
    TupleType,
    Type,
    TypeAliasType,
    TypedDictType,
    TypeOfAny,
    TypeType,
    TypeVarType,
    UnionType,
    UnpackType,
    get_proper_type,
)

from typedp.algebra.formula import FormulaError
from typedp.contracts import overloads, shapes
from typedp.contracts.overloads import ANYTHING, Kind
from typedp.contracts.shapes import (
    HAS_BOUND,
    MAX_DEPTH,
    PRIVATE,
    UNIT_OF_CLASS,
    Input,
    Layer,
    Named,
    Shape,
    Slot,
    slots_of,
)
from typedp.contracts.statement import Statement, read_statement
from typedp.contracts.units import Unit

from .. import names
from ..mypy_api import expand_type_by_instance, map_instance_to_supertype

ANY = AnyType(TypeOfAny.special_form)
INTEGERS = ("builtins.int", "builtins.bool", "numpy.integer")
_NUMBERS = (*INTEGERS, "builtins.float", "fractions.Fraction", "numpy.floating")
_SELF_CONTAINED = ("datetime", "decimal", "logging", "numpy", "pandas", "pathlib", "polars", "random", "typedp")


def layer_of(typ: Type) -> Layer:
    if type(typ) is TypeAliasType:
        typ = (phantom(typ, names.BOUNDED_ALIAS) or [typ])[0]
    match get_proper_type(typ):
        case Instance(type=info) if info.is_newtype:
            return layer_of(info.bases[0])
        case Instance() as instance if fields := record_fields(instance):
            return Layer("record", list(fields.values()), instance.type, tuple(fields))
        case TupleType(partial_fallback=fallback) as named if fields := record_fields(named):
            return Layer("record", list(fields.values()), fallback.type, tuple(fields))
        case Instance() as instance:
            limits = _limits(instance.type) if instance.type.has_base(HAS_BOUND) else ()
            return Layer("class", instance.args, instance.type, limits=limits)
        case LiteralType(value=value, fallback=Instance(type=info)):
            return Layer("literal", value=Named(f"{info.fullname}.{value}") if info.is_enum else _constant(info, value))
        case TypeVarType() as variable:
            return Layer("variable", [variable.upper_bound], value=variable.name.rpartition(".")[2])
        case TupleType(items=items, partial_fallback=Instance(type=info)):
            fixed = info.fullname == "builtins.tuple" and not any(isinstance(item, UnpackType) for item in items)
            return Layer("tuple", items, info) if fixed else Layer("class", (), info)
        case UnionType(items=items):
            return Layer("union", items)
        case NoneType():
            return Layer("literal")
        case TypeType(item=item):
            return Layer("type", [item])
        case CallableType() as called if called.param_spec() is not None and len(called.arg_types) > 2:
            return Layer("runner", called.arg_types[:1])
        case AnyType():
            return Layer("any")
    return Layer("other")


def record_fields(typ: Type) -> dict[str, Type] | None:
    """The type of each field, in order, if `typ` is a frozen dataclass or a named tuple."""
    proper = get_proper_type(typ)
    if isinstance(proper, TupleType):
        listed = (base.metadata.get("namedtuple") for base in proper.partial_fallback.type.mro)
        found = next(filter(None, listed), {}).get("fields", ())
        return dict(zip(found, proper.items, strict=True)) if found and len(found) == len(proper.items) else None
    if not isinstance(proper, Instance) or proper.type.has_base(HAS_BOUND):
        return None
    made = next((base.metadata["dataclass"] for base in proper.type.mro if "dataclass" in base.metadata), {})
    if not made.get("frozen"):
        return None
    fields: dict[str, Type] = {}
    for attribute in made.get("attributes", ()):
        symbol = proper.type.get(attribute["name"])
        if not attribute["is_init_var"] and symbol is not None and isinstance(field := symbol.node, Var):
            fields[field.name] = expand_type_by_instance(
                field.type or ANY, map_instance_to_supertype(proper, field.info)
            )
    return fields


def _constant(info: TypeInfo, value: Hashable) -> Hashable:
    """mypy keeps bytes as their printed text."""
    return codecs.escape_decode(str(value))[0] if info.fullname == "builtins.bytes" else value


def _limits(info: TypeInfo) -> list[str]:
    bounds = (get_proper_type(variable.upper_bound) for variable in info.defn.type_vars)
    return [bound.type.fullname if isinstance(bound, Instance) else "builtins.object" for bound in bounds]


def places(info: TypeInfo) -> tuple[int | None, int | None]:
    """Which type arguments of a bounded class are its bound and its norm."""
    return shapes.places(_limits(info))


def input_of(typ: Type) -> Input:
    """A bound that cannot be read counts as open. It is reported where it is declared."""
    try:
        return shapes.input_of(typ, layer_of)
    except FormulaError:
        return shapes.input_of(typ, _layer_with_open_bounds)


def shape_of(typ: Type) -> Shape:
    try:
        return shapes.shape_of(typ, layer_of)
    except FormulaError:
        return shapes.shape_of(typ, _layer_with_open_bounds)


def _layer_with_open_bounds(typ: Type) -> Layer:
    return layer_of(rewrite(typ, lambda instance: with_argument(instance, places(instance.type)[0], ANY), 0))


def kind_of(typ: Type) -> Kind:
    return overloads.kind_of(typ, _layer_with_open_bounds)


def kind_held(typ: Type | None) -> Kind:
    """What is known of the class of an argument that has this type."""
    proper = get_proper_type(typ)
    return ANYTHING if proper is None else kind_of(proper.fallback if isinstance(proper, LiteralType) else proper)


def class_of(slot: Slot) -> TypeInfo:
    return cast(TypeInfo, slot.info)


def unit_of(typ: Type | None) -> Unit | None:
    """The unit that a type names, as Graph[Edge] does."""
    proper = get_proper_type(typ)
    for argument in map(get_proper_type, proper.args if isinstance(proper, Instance) else ()):
        if isinstance(argument, Instance) and argument.type.fullname in UNIT_OF_CLASS:
            return UNIT_OF_CLASS[argument.type.fullname]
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


def mentions_private(typ: Type | None, depth: int = MAX_DEPTH) -> bool:
    """Whether a value of this type is private, or a container of private values."""
    proper = get_proper_type(typ)
    if type(proper) is Instance:
        if proper.type.has_base(PRIVATE):
            return True
        if proper.type.fullname in names.CHECKED_CLASSES:
            return False
        fields = record_fields(proper) if "dataclass" in proper.type.metadata else None
        if fields and not names.in_library(proper.type.fullname):
            return any(slot.private for slot in slots_of(shape_of(proper)))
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


def rewrite(typ: Type, change: Callable[[Instance], Instance], depth: int = MAX_DEPTH, *, checked: bool = True) -> Type:
    """Apply `change` to every bounded class in a type, also in the results of `checked` functions.

    What holds none is returned as it is.
    """
    proper = get_proper_type(typ)
    if isinstance(proper, Instance) and proper.type.has_base(HAS_BOUND):
        return change(proper)
    if not checked and isinstance(proper, Instance) and proper.type.fullname in names.CHECKED_CLASSES:
        return typ
    if isinstance(proper, Instance | TupleType | UnionType | CallableType) and depth:
        old = (
            proper.args
            if isinstance(proper, Instance)
            else (proper.arg_types if isinstance(proper, CallableType) else proper.items)
        )
        new = [rewrite(part, change, depth - 1, checked=checked) for part in old]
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

    return rewrite(typ, open_one, checked=checked_in(typ) is not None)


def with_open_clips(typ: Type) -> Type:
    """The type without the bounds of its clipped columns. It is `typ` itself if it has none."""

    def open_one(instance: Instance) -> Instance:
        return _without_bound(instance) if instance.type.fullname == names.CLIPPED else instance

    return rewrite(typ, open_one, checked=False)


def with_open_results(typ: Type) -> Type:
    """The same for the result of a transform, also of an optional one or those in a container."""
    proper, found = get_proper_type(typ), checked_in(typ)
    if found is None or found.type.fullname != names.TRANSFORM:
        return typ
    if isinstance(proper, Instance):
        last = rewrite(proper.args[-1], _without_bound) if proper == found else with_open_results(proper.args[-1])
        return with_argument(proper, len(proper.args) - 1, last)
    return UnionType(list(map(with_open_results, inner_types(proper))))


def _without_bound(instance: Instance) -> Instance:
    return with_argument(instance, places(instance.type)[0], ANY)


def inner_types(typ: Type | None) -> list[Type]:
    match get_proper_type(typ):
        case Instance(args=args):
            return list(args)
        case TupleType(items=items) | UnionType(items=items):
            return list(items)
        case TypedDictType(items=fields):
            return list(fields.values())
        case CallableType() as function:
            return [*function.arg_types, function.ret_type]
        case Overloaded(items=signatures):
            return list(signatures)
        case TypeVarType() as variable:
            return [variable.upper_bound, *variable.values]
        case UnpackType(type=packed):
            return [packed]
    return []


def _public_bounds(typ: Type | None, depth: int = MAX_DEPTH, *, in_transform: bool = False) -> Iterator[Type]:
    """Those of the clipped columns and of the results of transforms in a type, which other code can be given."""
    proper = get_proper_type(typ)
    if isinstance(proper, Instance) and proper.type.has_base(HAS_BOUND):
        if (in_transform or proper.type.fullname == names.CLIPPED) and (place := places(proper.type)[0]) is not None:
            yield proper.args[place]
    elif depth:
        in_transform |= isinstance(proper, Instance) and proper.type.fullname == names.TRANSFORM
        for part in inner_types(proper):
            yield from _public_bounds(part, depth - 1, in_transform=in_transform)


def states_bound(typ: Type | None) -> bool:
    """Whether a clipped column or a transform in it has any bound but the open one."""
    return any(not isinstance(get_proper_type(bound), Instance) for bound in _public_bounds(typ))


def constant_bounds(typ: Type) -> list[Fraction | None]:
    """Each of those bounds, in order. None stands for one that is no constant."""
    try:
        stated = list(map(statement_in, _public_bounds(typ)))
    except FormulaError:  # it is reported where it is declared
        return []
    return [None if own is None or own.main is None else own.main.constant for own in stated]


def has_any_bound(typ: Type | None) -> bool:
    """Whether one of them has the bound Any, and so fits wherever it goes."""
    return any(isinstance(get_proper_type(bound), AnyType) for bound in _public_bounds(typ))


def mentions_clipped(typ: Type | None) -> bool:
    return typ is not None and get_proper_type(with_open_clips(typ)) is not get_proper_type(typ)


def or_condition(typ: Type, truth: Instance) -> Type:
    """A parameter that takes a clipped number takes a condition too, as it does at run time. `truth` is `bool`."""
    clipped = get_proper_type(typ)
    if not isinstance(clipped, Instance) or clipped.type.fullname != names.CLIPPED:
        return typ
    condition = Instance(clipped.type.bases[0].type, [truth, clipped.args[-1]])
    return UnionType([clipped, condition]) if isinstance(get_proper_type(clipped.args[0]), Instance) else typ


def is_condition(typ: Type | None) -> bool:
    column = get_proper_type(typ)
    if not isinstance(column, Instance) or column.type.fullname != names.COLUMN:
        return False
    kind = get_proper_type(column.args[0])
    return isinstance(kind, Instance) and kind.type.fullname == "builtins.bool"


def checked_in(typ: Type) -> Instance | None:
    """The one Analysis, Transform or Mechanism that a type is, or is an optional one or a container of."""
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType):
        options = [item for item in proper.items if not isinstance(get_proper_type(item), NoneType)]
        return checked_in(options[0]) if len(options) == 1 else None
    if isinstance(proper, Instance) and proper.args and proper.type.has_base("typing.Collection"):
        proper = get_proper_type(proper.args[-1])
    return proper if isinstance(proper, Instance) and proper.type.fullname in names.CHECKED_CLASSES else None


def is_vague(typ: Type) -> bool:
    """Whether a table or a graph in it has Any for its schema or unit."""
    found: list[Instance] = []

    def look(instance: Instance) -> Instance:
        for variable, limit, written in zip(
            instance.type.defn.type_vars, _limits(instance.type), instance.args, strict=False
        ):
            if limit == names.SCHEMA or getattr(variable, "values", None):
                found.extend([instance] * isinstance(get_proper_type(written), AnyType))
        return instance

    rewrite(typ, look, checked=False)
    return any(instance.type.has_base(PRIVATE) for instance in found)


def any_unit(typ: Type) -> Type:
    """Either unit for Graph[Edge], so that the verifier can say why the other will not do.

    Not Graph[Any]: in that context mypy would infer Any for the unit of `graph(pairs, Edge)`.
    """
    proper = get_proper_type(typ)
    if not isinstance(proper, Instance) or not proper.type.has_base(PRIVATE) or unit_of(proper) is None:
        return typ
    variable = proper.type.defn.type_vars[0]
    units = variable.values if isinstance(variable, TypeVarType) else []
    return UnionType([proper.copy_modified(args=[unit]) for unit in units]) if units else typ


def literal(text: str | None, string: Instance) -> Type:
    """The type argument for a formula; plain `str` if it is open."""
    return string if text is None else LiteralType(text, string)


def is_number(typ: Type, classes: tuple[str, ...] = _NUMBERS) -> bool:
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType):
        return all(is_number(item, classes) for item in proper.items)
    if isinstance(proper, TypeVarType):
        return all(is_number(option, classes) for option in proper.values or [proper.upper_bound])
    instance = proper.fallback if isinstance(proper, LiteralType) else proper
    return isinstance(instance, Instance) and any(map(instance.type.has_base, classes))


def is_immutable(typ: Type | None) -> bool:
    """Whether a value of this type neither is nor holds a list, a dict or an object of the user's."""
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType | TupleType):
        return all(map(is_immutable, proper.items))
    if not isinstance(proper, Instance):
        return isinstance(proper, LiteralType | NoneType)
    is_text = proper.type.fullname in ("builtins.str", "builtins.bytes", "builtins.range")
    return is_text or is_number(proper) or proper.type.fullname.partition(".")[0] in _SELF_CONTAINED


def takes_anything(typ: Type | None) -> bool:
    """Whether mypy lets a function of this type, or in it, be called with any arguments."""
    proper = get_proper_type(typ)
    if isinstance(proper, CallableType):
        return proper.is_ellipsis_args or any(type(get_proper_type(own)) is AnyType for own in proper.arg_types)
    parts = proper.args if isinstance(proper, Instance) else getattr(proper, "items", ())
    is_partial = isinstance(proper, Instance) and proper.type.fullname == "functools.partial"
    return proper is None or isinstance(proper, AnyType) or (not is_partial and any(map(takes_anything, parts)))


def is_integer(typ: Type | None) -> bool:
    """Whether an index of this type picks one item, and is no slice."""
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType):
        return all(map(is_integer, proper.items))
    return isinstance(proper, LiteralType) or (
        isinstance(proper, Instance) and proper.type.get("__index__") is not None
    )


def mentions_cost(typ: Type, depth: int = MAX_DEPTH) -> bool:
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
