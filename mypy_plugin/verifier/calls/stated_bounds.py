"""Once a variable is rebound, mypy's bound for a clipped column or a transform may be too low, or Any.

Other code relies on types alone. So a value that goes there must itself keep to the type of the place that it goes to.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mypy.nodes import ARG_POS, CallExpr, Context, Expression, FuncDef, IndexExpr, MemberExpr, RefExpr
from mypy.types import (
    AnyType,
    CallableType,
    FunctionLike,
    Instance,
    TupleType,
    Type,
    TypedDictType,
    TypeVarType,
    UnionType,
    get_proper_type,
)

from ... import names
from ...findings import quote
from ...mypy_api import is_subtype
from ...signatures.targets import Target, checked_function
from ...signatures.types import has_any_bound, inner_types, states_bound
from ..values.doubts import is_doubtful
from ..values.kinds import (
    Callee,
    Collection,
    Function,
    Number,
    Record,
    Special,
    Value,
    has_public_bound,
    is_transform,
    parts_of,
)
from ..values.records import class_in, has_own_code
from ..values.references import confirms
from ..walk import Walk
from .binding import Argument


def check_stated(walk: Walk, value: Value, where: Context, wanted: Type | None = None) -> None:
    """A value goes where only a type is kept: `wanted`, or its own if that is not known."""
    if is_misstated(walk, value, where, wanted):
        _report(walk, value, where)


def _report(walk: Walk, value: Value, where: Context) -> None:
    message = f"Other code is given {quote(where)}, whose type may not show its bound"
    advice = "Hand on the transform by its own name" if is_transform(value) else "Put .clip(low, high) on it there"
    walk.report(where, "dp-sensitivity", message, advice)


def check_passed(walk: Walk, arguments: Sequence[Argument], node: CallExpr) -> None:
    """The arguments of a call that is not followed."""
    if not _may_be_wrong(walk) or not is_doubtful(walk, node) or _only_carries(node):
        return
    found = len(walk.findings)
    for argument, wanted in zip(arguments, _parameter_types(walk, arguments, node), strict=True):
        value = argument.value
        if argument.type is not None and not _is_telling(wanted):  # it was unpacked, and `where` is its container
            value = _container_of(walk, value, argument.where)
        if len(walk.findings) == found:
            check_stated(walk, value, argument.where, wanted)


def wanted_at(walk: Walk, use: Expression, parts: Sequence[Expression]) -> Type | None:
    """The type of the parameter that it goes to, if it is an argument of a call among `parts`."""
    for call in parts:
        if type(call) is CallExpr and use in call.args:
            arguments = list(map(Argument, [Value()] * len(call.args), call.args, call.arg_kinds, call.arg_names))
            return _parameter_types(walk, arguments, call)[call.args.index(use)]
    return None


def _parameter_types(walk: Walk, arguments: Sequence[Argument], node: CallExpr) -> list[Type | None]:
    signature, found = get_proper_type(walk.type_of(node.callee)), []
    if isinstance(node.callee, MemberExpr) and type(get_proper_type(walk.type_of(node.callee.expr))) is UnionType:
        signature = None  # mypy keeps that of one alternative
    for place, argument in enumerate(arguments):
        signature, wanted = None if argument.kind.is_star() else signature, None
        if isinstance(signature, CallableType) and argument.kind is ARG_POS:
            wanted = signature.argument_by_position(place)
        elif isinstance(signature, CallableType):
            wanted = signature.argument_by_name(argument.name)
        found.append(wanted.typ if wanted else None)
    return found


def _only_carries(node: CallExpr) -> bool:
    """Whether it is a function whose one parameter has a free type variable. Its result is doubted in turn."""
    function = node.callee.node if isinstance(node.callee, RefExpr) else None
    if type(function) is not FuncDef or not isinstance(signature := function.type, CallableType):
        return False
    own = get_proper_type(signature.arg_types[0]) if len(signature.arg_types) == 1 else None
    return isinstance(own, TypeVarType) and not states_bound(own) and not has_own_code(own.upper_bound)


def check_receiver(walk: Walk, receiver: Value, source: Expression, arguments: Sequence[Argument]) -> None:
    """A method may hand what its object holds to a function, or take any bound if the object's type does."""
    types = (walk.type_of(given.where) for given in arguments if isinstance(given.where, Expression))
    calls_back = any(isinstance(get_proper_type(typ), FunctionLike) or has_own_code(typ) for typ in types)
    if calls_back or (arguments and has_any_bound(walk.type_of(source))):
        check_stated(walk, receiver, source)


def check_key(walk: Walk, items: Value, where: Context, key: Argument) -> None:
    """The key of a sort is given each item."""
    if walk.heap.narrowed and isinstance(key.where, Expression) and states_bound(walk.type_of(key.where)):
        check_stated(walk, items, where)


def check_operands(walk: Walk, operands: Sequence[Argument]) -> None:
    """An operator of the user's gets the other operand, and that of a container keeps its items."""
    types = [walk.type_of(side.where) if isinstance(side.where, Expression) else None for side in operands]
    for place, side in enumerate(operands):
        if any(_may_rely_on_bound(typ) for other, typ in enumerate(types) if other != place):
            check_stated(walk, side.value, side.where)


def check_stored(walk: Walk, value: Value, where: Context, container: Expression, key: str | None = None) -> None:
    """It becomes an item of a container that other code has."""
    typ = get_proper_type(walk.type_of(container))
    if isinstance(typ, TypedDictType):
        places = [typ.items[key]] if key in typ.items else list(typ.items.values())
    elif isinstance(typ, Instance) and not has_own_code(typ):
        places = list(typ.args[-1:])
    else:
        places = inner_types(typ)
        if isinstance(typ, UnionType):
            places = [item for option in places for item in inner_types(option)[-1:]]
    if any(is_misstated(walk, value, where, wanted) for wanted in places):
        _report(walk, value, where)


def check_item_set(walk: Walk, target: IndexExpr, value: Value, where: Context) -> None:
    if has_own_code(typ := walk.type_of(target.base)):
        setter = get_proper_type(target.method_type)
        if _may_rely_on_bound(typ):
            check_stated(walk, value, where, setter.arg_types[-1] if isinstance(setter, CallableType) else None)
    else:
        check_stored(walk, value, where, target.base, getattr(target.index, "value", None))


def is_misstated(walk: Walk, value: Value, where: Context, wanted: Type | None = None) -> bool:
    if not _may_be_wrong(walk):
        return False
    own = walk.type_of(where) if isinstance(where, Expression) else None
    if (wanted := wanted if _is_telling(wanted) else own) is None:  # mypy gives no type to a tuple that is unpacked
        return any(map(has_public_bound, parts_of(value))) and is_doubtful(walk, where)
    if not states_bound(wanted):
        return False
    if has_any_bound(own) and type(value) is Collection and value.foreign:
        return True  # mypy has compared nothing, and other code may put in what its own type allows
    if not has_any_bound(wanted) and not has_any_bound(own) and not is_doubtful(walk, where):
        return False
    return not _keeps_to(walk, value, wanted)


def _is_telling(wanted: Type | None) -> bool:
    """Whether other code can learn no bound from the value but those that this type states."""
    proper = get_proper_type(wanted)
    if isinstance(proper, Instance) and proper.type.is_protocol and has_own_code(proper):
        return False
    if isinstance(proper, Instance) and names.in_library(proper.type.fullname):
        return True
    return proper is not None and not isinstance(proper, AnyType | TypeVarType) and all(map(_is_telling, _args(proper)))


def _args(typ: Type) -> Sequence[Type]:
    proper = get_proper_type(typ)
    parts = inner_types(proper) if isinstance(proper, Instance | TupleType | UnionType) else []
    return [part for part in parts if not getattr(part, "is_recursive", False)]


def note_added(walk: Walk, where: Context) -> None:
    """A container of the body's own gains an item. Any variable may hold it, and other code may already have it."""
    if _may_be_wrong(walk) and not walk.heap.doubts_all and is_doubtful(walk, where):
        walk.heap.doubts_all = walk.sites.stale = True


def _may_be_wrong(walk: Walk) -> bool:
    return walk.proves and walk.heap.narrowed and bool(walk.heap.rebound or walk.heap.volatile)


def _keeps_to(walk: Walk, value: Value, typ: Type) -> bool:
    if not states_bound(typ) or type(value) in (Special, Number) or getattr(value, "text", None) is not None:
        return True
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType):
        return any(_keeps_to(walk, value, option) for option in proper.items if states_bound(option))
    if isinstance(proper, Instance) and proper.type.fullname == names.CLIPPED:
        return not has_any_bound(proper) and confirms(walk, value, proper)
    if (stated := checked_function(proper)) is not None:
        own = [target for overloads in value.choices for target in overloads] if type(value) is Callee else []
        return bool(own) and not has_any_bound(proper) and all(_is_alike(target, stated[0]) for target in own)
    if type(value) is Function:
        written = walk.type_of(own_code) if isinstance(own_code := value.definition, Expression) else own_code.type
        return written is not None and not has_any_bound(written) and is_subtype(written, proper)
    if type(value) is Record and value.is_tuple and isinstance(proper, TupleType):
        return all(_keeps_to(walk, *pair) for pair in zip(value.fields.values(), proper.items, strict=False))
    if type(value) is not Collection or value.opaque or isinstance(proper, FunctionLike):
        return False
    walk.sites.relied_on |= value.sites  # so that what it gains later counts here
    return all(_keeps_to(walk, *pair) for pair in _items_with_types(value, proper))


def _items_with_types(value: Collection, typ: Type) -> Iterator[tuple[Value, Type]]:
    proper, inner = get_proper_type(typ), inner_types(typ)
    keys = [getattr(key, "text", None) for key in value.keys]
    if isinstance(proper, TupleType) and value.items is not None and len(value.items) == len(inner):
        yield from zip(value.items, inner, strict=True)
    elif isinstance(proper, TypedDictType) and value.items is not None and keys and all(keys):
        entries = dict(zip(keys, value.items, strict=True))
        yield from ((entries[key], own) for key, own in proper.items.items() if key in entries)
    elif value.kind == "mapping" and isinstance(proper, Instance):  # nothing is known of its keys
        yield from zip((Value(), value.item), inner, strict=False)
    else:
        yield from ((item, own) for item in value.items or (value.item,) for own in inner)


def _is_alike(own: Target, stated: Target) -> bool:
    """Whether a transform takes what the stated one takes, and gives the stated bound if there is one."""
    takes_it = [p.shape for p in own.parameters] == [p.shape for p in stated.parameters]
    return takes_it and (own.result == stated.result or all(slot.bound is None for slot in stated.result_slots))


def _container_of(walk: Walk, item: Value, where: Context) -> Value:
    info = class_in(walk.type_of(where)) if isinstance(where, Expression) else None
    return Collection("mapping" if info is not None and info.has_base("typing.Mapping") else "sequence", item)


def _may_rely_on_bound(typ: Type | None) -> bool:
    """Whether it may be an object of the user's, one of whose special methods takes a stated bound."""
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType | TypeVarType):
        return any(map(_may_rely_on_bound, inner_types(proper)))
    if (info := class_in(proper)) is None or not has_own_code(proper):
        return False
    special = (symbol.type for base in info.mro[:-1] for name, symbol in base.names.items() if _is_operator(name))
    inherited = (parent for base in info.mro for parent in base.bases)
    return bool(info.type_vars) or any(map(states_bound, (*special, *inherited)))


def _is_operator(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and name not in ("__init__", "__replace__")
