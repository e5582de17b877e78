"""The rule for a call: find out what is called, and hand over to the rules for that."""

from __future__ import annotations

import sys
from dataclasses import replace

from mypy.nodes import ARG_POS, ARG_STAR, CallExpr, Expression, GeneratorExpr, MemberExpr, RefExpr, StrExpr
from mypy.types import AnyType, Instance, TypeOfAny, get_proper_type

from ... import names
from ...findings import quote
from ...mypy_api.checker import fitted
from ...signatures.targets import method
from ...signatures.types import ANY
from ..rules.comprehensions import consume
from ..rules.expressions import attribute_of
from ..rules.leaks import escape, inspect
from ..values.containers import call_method, view
from ..values.kinds import PUBLIC, REPORTED, Bounded, Callee, Collection, Public, Value, is_guarded
from ..values.references import from_type
from ..walk import Walk, rule
from .binding import Argument
from .builtin_calls import EAGER, call_builtin, only_reads
from .checked_calls import call
from .stand_ins import check_holder, check_opens_block, check_untyped_receiver

_STOP_EARLY = ("builtins.all", "builtins.any")


@rule(CallExpr)
def _call(walk: Walk, node: CallExpr) -> Value:
    if node.analyzed is not None:
        return walk.evaluate(node.analyzed)
    if (inner := fitted(node)) is not None:
        return walk.evaluate(inner)
    if (cost := walk.cost_of_run(node)) is not None:
        _arguments(walk, node, eager=False)
        walk.spent = walk.spent.then(cost)
        return PUBLIC
    source = node.callee
    if isinstance(source, MemberExpr) and source.node is None:
        return _method_call(walk, node, source)
    callee = walk.evaluate(source)
    fullname = (
        source.fullname if isinstance(source, RefExpr) and getattr(source, "name", "") not in walk.variables else ""
    )
    arguments = _arguments(walk, node, eager=fullname in EAGER)
    if type(callee) is Callee:
        return call(walk, callee, arguments, node)
    if fullname == "builtins.vars" and not arguments:
        return walk.report(node, "dp-unchecked", '"vars" can reach every variable, so it cannot be verified')
    if fullname and (result := call_builtin(walk, fullname, arguments, node)) is not None:
        return result
    return _ordinary(walk, callee, arguments, node, read_only=only_reads(fullname, arguments))


def _arguments(walk: Walk, node: CallExpr, *, eager: bool) -> list[Argument]:
    found = []
    for index, (source, kind, name) in enumerate(zip(node.args, node.arg_kinds, node.arg_names, strict=True)):
        used_up = isinstance(source, GeneratorExpr) and (kind.is_star() or (eager and not index and kind is ARG_POS))
        if used_up and len(node.args) > 1 and isinstance(node.callee, RefExpr) and not kind.is_star():
            used_up = node.callee.fullname not in ("builtins.max", "builtins.min") or node.arg_kinds[1] is not ARG_POS
        if used_up and isinstance(source, GeneratorExpr) and getattr(node.callee, "fullname", "") in _STOP_EARLY:
            value: Value = consume(walk, source, may_stop=True)
        else:
            value = walk.use_up(source) if used_up else walk.evaluate(source)
        if kind is ARG_STAR and type(value) is Collection and (items := view(walk, value, source).placed) is not None:
            found += [Argument(item, source, type=ANY) for item in items]
        else:
            found.append(Argument(value, source, kind, name))
    return found


def _method_call(walk: Walk, node: CallExpr, source: MemberExpr) -> Value:
    receiver = walk.evaluate(source.expr)
    on_text = isinstance(source.expr, StrExpr)
    local = type(receiver) is Collection and bool(receiver.sites) and not receiver.foreign
    eager = (on_text and source.name == "join") or (local and source.name in ("extend", "update"))
    arguments = _arguments(walk, node, eager=eager)
    if on_text and eager and arguments and type(joined := arguments[0].value) is Collection:
        arguments[0].value = view(walk, joined, node)  # of a dict, only the keys
    if receiver is REPORTED:
        return REPORTED
    if (
        type(receiver) is Collection
        and (result := call_method(walk, receiver, source.name, arguments, node)) is not None
    ):
        return result
    owner = get_proper_type(walk.type_of(source.expr))
    info = receiver.info if type(receiver) is Bounded else owner.type if isinstance(owner, Instance) else None
    if info is not None and info.fullname == names.BUDGET and source.name == "run":
        if not walk.proves:
            return PUBLIC
        message = f'A budget cannot be made or used inside "{walk.name}"'
        return walk.report(node, "dp-scope", message, "Call the other analysis directly: its cost then counts here")
    if info is not None and (targets := method(info, source.name)) is not None:
        return call(walk, Callee((targets,)), [Argument(receiver, source.expr), *arguments], node)
    if is_guarded(receiver):
        missing = info is not None and info.get(source.name) is None and info.fullname != names.SENSITIVE
        escape(walk, receiver, source.expr, f'is opened by its method "{source.name}"')
        walk.findings[-1] = replace(walk.findings[-1], echo=missing)
        return REPORTED
    if (refused := check_untyped_receiver(walk, source, arguments)) is not None:
        return refused
    callee = attribute_of(walk, receiver, source)
    if type(callee) is Callee:
        return call(walk, callee, arguments, node)
    read_only = on_text or (info is not None and only_reads(f"{info.fullname}.{source.name}", arguments))
    return _ordinary(walk, callee, arguments, node, read_only=read_only)


def _ordinary(walk: Walk, callee: Value, arguments: list[Argument], node: CallExpr, *, read_only: bool) -> Value:
    """A function that the verifier knows nothing about can take and give public values only."""
    if callee is REPORTED or inspect(walk, callee, node.callee, "is called") is REPORTED:
        return REPORTED
    fate, advice = _fate(node.callee)
    for argument in arguments:
        value = argument.value
        if not read_only and type(value) is Public and (refused := check_holder(walk, argument, node)):
            return refused
        if read_only and type(value) is Collection and not is_guarded(value):
            value = value.item  # the container stays as it is, but its items may be handed on
        if escape(walk, value, argument.where, fate, advice if _is_data(value) else None) is REPORTED:
            if value is not REPORTED and _is_misspelt(walk, node.callee):
                walk.findings[-1] = replace(walk.findings[-1], echo=True)
            return REPORTED
    return check_opens_block(walk, node) or from_type(walk, node, walk.type_of(node))


def _is_misspelt(walk: Walk, callee: Expression) -> bool:
    typ = get_proper_type(walk.type_of(callee))
    return isinstance(typ, AnyType) and typ.type_of_any == TypeOfAny.from_error


def _is_data(value: Value) -> bool:
    return type(value) is Bounded and not value.has_norms


def _fate(callee: Expression) -> tuple[str, str | None]:
    if isinstance(callee, MemberExpr) and isinstance(callee.expr, StrExpr):
        return "is formatted as text", None
    home = callee.fullname.partition(".")[0] if isinstance(callee, RefExpr) else ""
    own = home and home != "typedp" and home not in sys.stdlib_module_names
    advice = "If that function is yours, mark it @dp.transform or @dp.analysis, and annotate the parameter"
    return f"is passed to {quote(callee)}", advice if own else None
