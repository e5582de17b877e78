"""The types in the body of a plain function, which mypy may not have reached when an analysis calls it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mypy import errorcodes
from mypy.checker import expand_func
from mypy.checker_shared import CheckerScope
from mypy.nodes import Context, Expression, FuncDef
from mypy.server.subexpr import get_subexpressions
from mypy.types import AnyType, CallableType, Type, TypeOfAny, TypeVarType, get_proper_type

from .checker import Checker, place_of

_ABOUT_ARGUMENTS = (errorcodes.ARG_TYPE, errorcodes.CALL_OVERLOAD, errorcodes.ATTR_DEFINED, errorcodes.OPERATOR)


class HelperTypes(NamedTuple):
    type_of: Callable[[Expression], Type | None]
    parameters: list[Type | None]
    """None where the body's types do not follow from it."""
    errors: list[tuple[Context, str]]
    """What mypy finds only with these arguments, and so does not report by itself."""


def types_in(checker: Checker, function: FuncDef, passed: Sequence[Type | None]) -> HelperTypes:
    """Check a copy of it quietly. A parameter without an annotation gets the type that is `passed`."""
    raw = checker.raw
    written = raw.function_type(function)
    assert isinstance(written, CallableType)
    filled = [
        given if given is not None and _is_unannotated(own) and not kind.is_star() else own
        for own, given, kind in zip(written.arg_types, passed, written.arg_kinds, strict=True)
    ]
    key = ("helper", function, *filled)
    if isinstance(known := checker.session.memo.get(key), HelperTypes) and not checker.in_daemon:
        return known
    copy = expand_func(function, {})
    copy.type = written.copy_modified(arg_types=filled)
    saved, waiting = (raw.scope, raw.current_node_deferred, checker.session.muted), len(raw.deferred_nodes)
    raw.scope, checker.session.muted = CheckerScope(raw.tree), True
    try:
        with (
            raw.local_type_map as types,
            raw.msg.filter_errors(save_filtered_errors=True) as watcher,
            raw.set_recurse_into_functions(),
        ):
            raw.check_func_item(copy, name=function.name)
    finally:
        raw.scope, raw.current_node_deferred, checker.session.muted = saved
        is_deferred = len(raw.deferred_nodes) > waiting
        del raw.deferred_nodes[waiting:]
    checked = copy.expanded[-1] if copy.expanded else copy
    by_place = {place_of(node): types[node] for node in get_subexpressions(checked.body) if node in types}
    by_cases = any(isinstance(variable, TypeVarType) and variable.values for variable in written.variables)
    errors = [error for error in watcher.filtered_errors() if error.severity == "error"]
    found = HelperTypes(
        lambda node: None if is_deferred else by_place.get(place_of(node)),
        [None if by_cases else typ for typ in filled],
        [
            (Context(error.line, error.column), error.message)
            for error in errors
            if error.code in _ABOUT_ARGUMENTS and filled != written.arg_types
        ],
    )
    if not is_deferred:
        checker.session.memo[key] = found
    return found


def _is_unannotated(typ: Type) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, AnyType) and proper.type_of_any == TypeOfAny.unannotated
