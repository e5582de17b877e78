"""What may not stand in for a narrower type: `Any`, a bare generic, and a function whose bounds are looser."""

from __future__ import annotations

from collections.abc import Sequence

from mypy.nodes import CallExpr, Context, MemberExpr, Var
from mypy.types import AnyType, FunctionLike, Instance, Type, TypeOfAny, get_proper_type

from typedp.contracts.shapes import Shape, Slot, slots_of

from ... import names
from ...findings import quote
from ...signatures.targets import method
from ...signatures.types import mentions_private
from ..values.kinds import Bounded, Callee, Collection, Record, Value, parts_of
from ..walk import Walk
from .binding import Argument, Binding, bind, bounded_parts, type_of_argument

_NAME_IT = "Name its schema or unit in the annotation, as in dp.Table[Person] or dp.Graph[dp.Edge]"


def check_untyped_receiver(walk: Walk, source: MemberExpr, arguments: Sequence[Argument]) -> Value | None:
    """A value of type Any whose method is called as that of a table or a graph would be."""
    receiver = get_proper_type(walk.type_of(source.expr))
    if type(receiver) is not AnyType or receiver.missing_import_name or walk.terms.checker is None:
        return None
    if receiver.type_of_any == TypeOfAny.from_error or not all(_is_ours(walk, given) for given in arguments[:1]):
        return None
    for owner in (names.TABLE, names.USER_TABLE, names.GRAPH):
        for target in method(walk.terms.checker.instance(owner).type, source.name) or ():
            if bind(target, [Argument(Value(), source.expr), *arguments]) is not None:
                message = f'{quote(source.expr)} has the type Any, so "{source.name}" may be reading private data'
                advice = "Annotate it. Private data comes in as a parameter, such as people: dp.Table[Person]"
                return walk.report(source.expr, "dp-unchecked", message, advice)
    return None


def _is_ours(walk: Walk, argument: Argument) -> bool:
    """Whether it is a keyword, or one of typedp's objects, as the first argument of a primitive is."""
    typ = get_proper_type(type_of_argument(walk.type_of, argument))
    if isinstance(typ, FunctionLike) and typ.is_type_obj():
        return typ.type_object().has_base(names.SCHEMA)
    spelled_out = argument.name in ("max_degree", "max_triangles", "key", "per_user")
    return spelled_out or (isinstance(typ, Instance) and names.in_library(typ.type.fullname)) or _names_schema(typ)


def _names_schema(typ: Type | None, depth: int = 3) -> bool:
    """Whether it is a column of one schema in particular, or a container of such columns."""
    proper = get_proper_type(typ)
    if isinstance(proper, Instance) and proper.type.has_base(names.SCHEMA):
        return proper.type.fullname != names.SCHEMA
    parts = proper.args if isinstance(proper, Instance) else getattr(proper, "items", ())
    return depth > 0 and isinstance(parts, list | tuple) and any(_names_schema(part, depth - 1) for part in parts)


def check_vague(walk: Walk, binding: Binding) -> None:
    """A table or graph whose type names no schema or unit goes only where any will do."""
    target = binding.target
    if not any(_may_be_vague(given.value) for group in binding.given for given in group):
        return
    pairs = [(p.shape, given) for p, group in zip(target.parameters, binding.given, strict=True) for given in group]
    held = [(slot, part, given) for shape, given in pairs if slots_of(shape) for slot, part in _parts(shape, given)]
    for slot, part, given in held:
        if not part.vague or not walk.proves:
            continue
        others = (type_of_argument(walk.type_of, other) for _, other in pairs if other is not given)
        if slot.unit is not None:
            message = f'"{target.name}" needs {slot.unit} privacy, but {quote(given.where)} may be under another unit'
            walk.report(given.where, "dp-sensitivity", message, _NAME_IT)
        elif slot.schema is not None or (target.kind == "primitive" and any(map(_names_schema, others))):
            message = f'"{target.name}" needs a certain schema, but {quote(given.where)} may have another'
            walk.report(given.where, "dp-unchecked", message, _NAME_IT)
        else:
            continue
        return


def _may_be_vague(value: Value) -> bool:
    return value.vague if type(value) is Bounded else type(value) in (Collection, Record)


def _parts(shape: Shape, argument: Argument) -> list[tuple[Slot, Bounded]]:
    vague = any(type(part) is Bounded and part.vague for part in parts_of(argument.value))
    return bounded_parts(shape, argument.value) if vague else []


def check_holder(walk: Walk, argument: Argument, node: CallExpr) -> Value | None:
    """An object with a private attribute goes to a function that could open it, as `asdict` would."""
    typ = get_proper_type(type_of_argument(walk.type_of, argument))
    if not isinstance(typ, Instance) or typ.type.module_name in ("builtins", "typing") or not walk.proves:
        return None
    for base in typ.type.mro[:-1]:
        for name, symbol in base.names.items():
            if isinstance(symbol.node, Var) and not symbol.node.is_property and mentions_private(symbol.node.type):
                message = (
                    f'{quote(argument.where)} holds private data in "{name}", and is passed to {quote(node.callee)}'
                )
                return walk.report(argument.where, "dp-leak", message, "Pass only its public attributes")
    return None


def check_opens_block(walk: Walk, node: CallExpr) -> Value | None:
    """`at_most` under another name, as `partial` gives it one, would be charged by the runtime alone."""
    typ = get_proper_type(walk.type_of(node))
    entered = get_proper_type(typ.args[0]) if type(typ) is Instance and typ.args else None
    if type(entered) is Instance and entered.type.fullname == names.ALLOWANCE and "ContextManager" in str(typ):
        message = f"{quote(node.callee)} opens an at_most block whose cap the checker cannot see"
        return walk.report(node, "dp-unchecked", message, "Write with dp.at_most(...) here")
    return None


def refuse_wrapped(walk: Walk, callee: Callee, where: Context, runner: str) -> bool:
    """Whether an analysis under another decorator was given to something that needs the analysis itself."""
    wrapped = [overloads[0].name for overloads in callee.choices if overloads[0].wrapped]
    if wrapped:
        message = f'"{runner}" needs the analysis itself, but "{wrapped[0]}" is under another decorator'
        walk.report(where, "dp-unchecked", message, "Remove that decorator")
    return bool(wrapped)
