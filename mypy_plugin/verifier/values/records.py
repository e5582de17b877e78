"""Objects: frozen records that the body makes, and the attributes of other objects that it was given."""

from __future__ import annotations

from collections.abc import Sequence

from mypy.nodes import GDEF, CallExpr, Decorator, FuncBase, MemberExpr, NameExpr, TypeInfo, Var
from mypy.types import CallableType, Instance, TupleType, Type, get_proper_type

from ... import names
from ...signatures.types import is_number, is_vague, mentions_private, record_fields
from ..calls.binding import Argument
from ..walk import Walk
from .kinds import PUBLIC, Given, Public, Record, Value, is_guarded, made_vague
from .references import named_constant
from .sharing import refreshed, run_unknown_code
from .symbols import named

_HOOKS = ("__post_init__", "__getattribute__", "__setattr__", "__init__", "__new__")


def class_in(typ: Type | None) -> TypeInfo | None:
    proper = get_proper_type(typ)
    return (
        proper.partial_fallback.type if type(proper) is TupleType else proper.type if type(proper) is Instance else None
    )


def only_stores(info: TypeInfo) -> bool:
    """Whether making an instance runs no code but what `dataclass` or `NamedTuple` wrote."""
    is_generated = "dataclass" in info.metadata or "namedtuple" in info.metadata
    own = (
        base for base in info.mro if base.module_name not in ("builtins", "typing", "_typeshed._type_checker_internals")
    )
    symbols = (base.names[name] for base in own for name in _HOOKS if name in base.names)
    return is_generated and all(symbol.plugin_generated for symbol in symbols)


def made_record(walk: Walk, arguments: Sequence[Argument], node: CallExpr, base: Record | None = None) -> Record | None:
    """A call of a frozen record's class, or a copy of `base` with some fields replaced."""
    typ, signature = walk.type_of(node), get_proper_type(walk.type_of(node.callee))
    if typ is None or (info := class_in(typ)) is None or not only_stores(info) or not (fields := record_fields(typ)):
        return None
    order = signature.arg_names if isinstance(signature, CallableType) and base is None else []
    given = {} if base is None else dict(base.fields)
    for place, argument in enumerate(arguments):
        name = argument.name or (order[place] if place < len(order) else None)
        if argument.kind.is_star() or name not in fields:
            return None
        if is_guarded(argument.value) and not (argument.value.private and mentions_private(fields[name])):
            return None
        given[name] = made_vague(argument.value) if is_vague(fields[name]) else argument.value
    for name in fields.keys() - given.keys():
        constants, owner = walk.terms.constants, node.callee
        is_named = base is None and type(owner) is NameExpr and owner.kind == GDEF
        default = named_constant(constants, f"{getattr(owner, 'name', '')}.{name}") if constants and is_named else None
        given[name] = default or PUBLIC
    return Record({name: given[name] for name in fields}, info.is_named_tuple)


def attribute_key(path: str) -> str:
    return f"attribute {path}"


def attribute_from_outside(walk: Walk, owner: Value, node: MemberExpr) -> Value | None:
    """An attribute of a parameter, which keeps its value until unknown code runs."""
    if walk.symbols is None:
        return None
    if type(owner) is Given and (key := attribute_key(f"{owner.path}.{node.name}")) in walk.sites.outside:
        walk.names.read.add(key)
        value, typ = walk.variables.get(key, PUBLIC), walk.type_of(node)
        if type(value) is Public and typ is not None and is_number(typ):
            walk.bind(key, value := named(walk, value, node.name))
        return value
    info = class_in(walk.type_of(node.expr))
    member = None if info is None else getattr(info.get(node.name), "node", None)
    getter = member.func if isinstance(member, Decorator) else member
    if isinstance(getter, FuncBase) and getter.is_property and not names.is_known_library(getter.fullname):
        run_unknown_code(walk)
    return None


def has_own_code(typ: Type | None) -> bool:
    """Whether its class is one whose operators and iteration may do anything."""
    return (info := class_in(typ)) is not None and not names.is_known_library(info.fullname)


def as_receiver(walk: Walk, owner: Value | None) -> Value | None:
    """An object with the values that its attributes have now, for the formulas of a method that is called on it."""
    if type(owner) is not Given:
        return owner and refreshed(walk, owner)
    start = attribute_key(f"{owner.path}.")
    walk.names.read.update(keys := [key for key in walk.sites.outside if key.startswith(start)])
    return Record({key.removeprefix(start): refreshed(walk, walk.variables.get(key, PUBLIC)) for key in keys})


def is_stored_attribute(walk: Walk, target: MemberExpr) -> bool:
    """Whether setting it changes that attribute alone, and runs no code."""
    info = class_in(walk.type_of(target.expr))
    if info is None or any("__setattr__" in base.names for base in info.mro[:-1]):
        return False
    member = getattr(info.get(target.name), "node", None)
    descriptor = class_in(getattr(member, "type", None))
    return isinstance(member, Var) and not member.is_property and not (descriptor and descriptor.get("__set__"))
