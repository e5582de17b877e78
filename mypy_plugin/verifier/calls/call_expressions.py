"""The rule for a call: find out what is called, and hand over to the rules for that."""

from __future__ import annotations

import sys
from dataclasses import replace

from mypy.nodes import (
    ARG_NAMED,
    ARG_POS,
    ARG_STAR,
    ARG_STAR2,
    ArgKind,
    CallExpr,
    Context,
    Expression,
    GeneratorExpr,
    MemberExpr,
    NameExpr,
    RefExpr,
    StrExpr,
    TypeInfo,
)
from mypy.types import AnyType, Instance, TypeOfAny, get_proper_type

from ... import names
from ...constants.values import rounded
from ...findings import quote
from ...mypy_api.checker import fitted
from ...signatures.targets import method
from ...signatures.types import ANY, record_fields
from ..advice import how_to_mark
from ..rules.comprehensions import search
from ..rules.expressions import attribute_of
from ..rules.leaks import escape
from ..values.containers import allocate, call_method, from_keys, view
from ..values.kinds import (
    PUBLIC,
    REPORTED,
    Bounded,
    Callee,
    Collection,
    Number,
    Record,
    Test,
    Value,
    is_guarded,
    is_unknown,
)
from ..values.records import class_in, made_record
from ..values.references import computed_call, from_type
from ..values.sharing import current, filling, run_unknown_code
from ..walk import Walk, rule
from .binding import Argument
from .builtin_calls import EAGER, call_builtin, only_reads
from .checked_calls import call
from .function_values import call_value, made_partial, mapped
from .progress_bars import progress_bar
from .side_effects import is_inert_call
from .stand_ins import check_holder, check_opens_block, check_untyped_receiver
from .stated_bounds import check_passed, check_receiver, check_stated

_STOP_EARLY = ("builtins.all", "builtins.any")


@rule(CallExpr)
def _call(walk: Walk, node: CallExpr) -> Value:
    if node.analyzed is not None:
        return walk.evaluate(node.analyzed)
    if (inner := fitted(node)) is not None:
        return walk.evaluate(inner)
    if (cost := walk.cost_of_run(node)) is not None:
        arguments_of(walk, node, eager=False)
        walk.spent = walk.spent.then(cost)
        return PUBLIC
    source, at_once = node.callee, walk.used_up is node
    if isinstance(source, MemberExpr) and source.node is None:
        return _method_call(walk, node, source)
    callee = walk.evaluate(source)
    is_local = isinstance(source, NameExpr) and walk.names.key(source.name) in walk.variables
    fullname = source.fullname if isinstance(source, RefExpr) and not is_local else ""
    if fullname in _STOP_EARLY and node.arg_kinds == [ARG_POS] and isinstance(searched := node.args[0], GeneratorExpr):
        items, test = search(walk, searched, goes_on_if=fullname == "builtins.all")
        refused = escape(walk, items.item, searched, f"is passed to {quote(source)}") is REPORTED
        return REPORTED if refused else PUBLIC if test == Test() else test
    arguments = arguments_of(walk, node, eager=fullname in EAGER)
    if fullname == "builtins.vars" and not arguments:
        return walk.report(node, "dp-unchecked", '"vars" can reach every variable, so it cannot be verified')
    result = progress_bar(walk, callee, arguments, node) or call_value(walk, callee, arguments, node)
    if result is None and fullname:
        result = _call_known(walk, fullname, arguments, node, at_once=at_once)
    return result or _ordinary(walk, callee, arguments, node, read_only=only_reads(fullname, arguments))


def _call_known(walk: Walk, fullname: str, arguments: list[Argument], node: CallExpr, *, at_once: bool) -> Value | None:
    if fullname == "functools.partial" and walk.proves:
        return made_partial(walk, arguments)
    if fullname == "builtins.map" and arguments and walk.proves:
        return mapped(walk, arguments, node, at_once=at_once) or call_builtin(walk, fullname, arguments, node)
    if fullname == "dataclasses.replace" and arguments and type(base := arguments[0].value) is Record:
        return _record(walk, arguments[1:], node, base)
    is_class = isinstance(getattr(node.callee, "node", None), TypeInfo) and not names.is_known_library(fullname)
    return _record(walk, arguments, node) if is_class else call_builtin(walk, fullname, arguments, node)


def _record(walk: Walk, arguments: list[Argument], node: CallExpr, base: Record | None = None) -> Record | None:
    made = made_record(walk, arguments, node, base)
    if made and walk.heap.narrowed and base is None:
        check_passed(walk, arguments, node)
    elif made and walk.heap.narrowed:
        fields = record_fields(walk.type_of(node) or ANY) or {}
        for argument in arguments:
            check_stated(walk, argument.value, argument.where, fields.get(argument.name or ""))
    return made


def arguments_of(walk: Walk, node: CallExpr, *, eager: bool) -> list[Argument]:
    if not eager and ARG_STAR not in (kinds := node.arg_kinds) and ARG_STAR2 not in kinds:
        return list(map(Argument, map(walk.evaluate, node.args), node.args, kinds, node.arg_names))
    found = []
    for index, (source, kind, name) in enumerate(zip(node.args, node.arg_kinds, node.arg_names, strict=True)):
        used_up = kind.is_star() or (eager and not index and kind is ARG_POS)
        if used_up and len(node.args) > 1 and isinstance(node.callee, RefExpr) and not kind.is_star():
            used_up = node.callee.fullname not in ("builtins.max", "builtins.min") or node.arg_kinds[1] is not ARG_POS
        used_up = used_up and (
            isinstance(source, GeneratorExpr) or getattr(node.callee, "fullname", "") not in _STOP_EARLY
        )
        value = walk.use_up(source) if used_up else walk.evaluate(source)
        found += _unpacked(walk, value, source, kind) if kind.is_star() else [Argument(value, source, kind, name)]
    return found


def _unpacked(walk: Walk, value: Value, source: Expression, kind: ArgKind) -> list[Argument]:
    """One argument for each item of `*items` or `**named`, if they are known one by one."""
    if kind is ARG_STAR and (type(value) is Collection or (type(value) is Record and value.is_tuple)):
        if (items := view(walk, value, source).placed) is not None:
            return [Argument(item, source, type=ANY) for item in items]
    elif type(value) is Collection and value.kind == "mapping" and (whole := current(walk, value)).items is not None:
        keywords = [key.text if type(key) is Collection else None for key in whole.keys]
        if all(keywords):
            return [
                Argument(item, source, ARG_NAMED, name, ANY) for name, item in zip(keywords, whole.items, strict=True)
            ]
    return [Argument(value, source, kind)]


def _method_call(walk: Walk, node: CallExpr, source: MemberExpr) -> Value:
    receiver = walk.evaluate(source.expr)
    walk.notice_thawing(source)
    on_text = isinstance(source.expr, StrExpr)
    local = type(receiver) is Collection and bool(receiver.sites) and not receiver.foreign
    eager = (on_text and source.name == "join") or (local and source.name in ("extend", "update"))
    with filling(walk, receiver, node.args[0] if eager and node.args else None):
        arguments = arguments_of(walk, node, eager=eager)
    if on_text and eager and arguments and type(joined := arguments[0].value) is Collection:
        arguments[0].value = view(walk, joined, node)  # of a dict, only the keys
    if receiver is REPORTED:
        return REPORTED
    if (
        type(receiver) is Collection
        and (result := call_method(walk, receiver, source.name, arguments, node)) is not None
    ):
        return result
    if source.name == "fromkeys" and getattr(source.expr, "fullname", "") == "builtins.dict" and 0 < len(arguments) < 3:
        if (made := from_keys(walk, arguments, node)) is not None:
            return made
    owner = get_proper_type(walk.type_of(source.expr))
    info = receiver.info if type(receiver) is Bounded else owner.type if isinstance(owner, Instance) else None
    if info is not None and info.fullname == names.BUDGET and source.name == "run":
        if not walk.proves:
            return PUBLIC
        message = f'A budget cannot be made or used inside "{walk.name}"'
        return walk.report(node, "dp-scope", message, "Call the other analysis directly: its cost then counts here")
    if info is not None and (targets := method(info, source.name)) is not None:
        return call(walk, Callee((targets,)), [Argument(receiver, source.expr), *arguments], node)
    is_field = type(receiver) is Record and source.name in receiver.fields
    if is_guarded(receiver) and not is_field:
        missing = info is not None and info.get(source.name) is None and info.fullname != names.SENSITIVE
        escape(walk, receiver, source.expr, f'is opened by its method "{source.name}"')
        walk.findings[-1] = replace(walk.findings[-1], echo=missing)
        return REPORTED
    if (refused := check_untyped_receiver(walk, source, arguments)) is not None:
        return refused
    if walk.heap.narrowed and not _is_of_library(walk, source):
        check_receiver(walk, receiver, source.expr, arguments)
    callee = attribute_of(walk, receiver, source)
    if (result := call_value(walk, callee, arguments, node)) is not None:
        return result
    read_only = on_text or (info is not None and only_reads(f"{info.fullname}.{source.name}", arguments))
    return _ordinary(walk, callee, arguments, node, read_only=read_only)


def _ordinary(walk: Walk, callee: Value, arguments: list[Argument], node: CallExpr, *, read_only: bool) -> Value:
    """A function that the verifier knows nothing about can take and give public values only."""
    if callee is REPORTED or escape(walk, callee, node.callee, "is called") is REPORTED:
        return REPORTED
    for argument in arguments:
        value = argument.value
        if not read_only and is_unknown(value) and (refused := check_holder(walk, argument, node)):
            return refused
        if read_only and type(value) is Collection and not is_guarded(value):
            value = current(walk, value).item  # the container stays as it is, but its items may be handed on
        fate, advice = _fate(walk, node.callee) if is_guarded(value) else ("", None)
        if escape(walk, value, argument.where, fate, advice if _is_data(value) else None) is REPORTED:
            if value is not REPORTED and _is_misspelt(walk, node.callee):
                walk.findings[-1] = replace(walk.findings[-1], echo=True)
            return REPORTED
    if walk.heap.narrowed and (not read_only or "key" in node.arg_names) and not _is_of_library(walk, node.callee):
        check_passed(walk, arguments, node)
    if walk.sites.outside and not is_inert_call(walk, node, arguments, read_only=read_only):
        run_unknown_code(walk)
    if walk.symbols is not None and walk.terms.constants and {ARG_STAR, ARG_STAR2}.isdisjoint(node.arg_kinds):
        if known := computed_call(walk.terms.constants, node, _numbers_among(arguments)):
            return allocate(walk, node, known) if type(known) is Collection and known.foreign else known
    return check_opens_block(walk, node) or from_type(walk, node, walk.type_of(node))


def _numbers_among(arguments: list[Argument]) -> dict[Context, object]:
    """A constant is given as Python's own number, which the function may test."""
    numbers = ((argument.where, argument.value) for argument in arguments)
    return {where: n if n.actual is None else rounded(n.actual, n) for where, n in numbers if type(n) is Number}


def _is_of_library(walk: Walk, callee: Expression) -> bool:
    owner = class_in(walk.type_of(callee.expr)) if isinstance(callee, MemberExpr) and callee.node is None else None
    return names.in_library(owner.fullname if owner else getattr(callee, "fullname", ""))


def _is_misspelt(walk: Walk, callee: Expression) -> bool:
    typ = get_proper_type(walk.type_of(callee))
    return isinstance(typ, AnyType) and typ.type_of_any == TypeOfAny.from_error


def _is_data(value: Value) -> bool:
    return type(value) is Bounded and not value.has_norms


def _fate(walk: Walk, callee: Expression) -> tuple[str, str | None]:
    if isinstance(callee, MemberExpr) and isinstance(callee.expr, StrExpr):
        return "is formatted as text", None
    home = callee.fullname.partition(".")[0] if isinstance(callee, RefExpr) else ""
    own = home and home != "typedp" and home not in sys.stdlib_module_names
    return f"is passed to {quote(callee)}", how_to_mark(walk, callee) if own or not home else None
