"""The plain functions of a module that are verified wherever they are called, and so may use private data."""

from __future__ import annotations

from typing import cast

from mypy.nodes import Expression, FuncDef, RefExpr
from mypy.types import CallableType

from .. import names
from ..mypy_api import is_trivial_body
from ..mypy_api.checker import Checker, subexpressions
from ..mypy_api.syntax import definitions_in
from .targets import checked_function, primitive
from .types import mentions_private, phantom


def spends(node: Expression) -> bool:
    """Whether it names an analysis, a mechanism or `at_most`."""
    symbol = node.node if isinstance(node, RefExpr) else None
    return any(target.spends for target in primitive(symbol) or checked_function(getattr(symbol, "type", None)) or ())


def reached_by(function: FuncDef) -> list[Expression]:
    """Its expressions, and those of the module's plain functions that it names."""
    functions, parts = [function], []
    for each in functions:
        parts += (own := subexpressions(each))
        named = (part.node for part in own if isinstance(part, RefExpr) and type(part.node) is FuncDef)
        home = function.fullname.rpartition(".")[0]
        functions += [
            node for node in dict.fromkeys(named) if node.fullname == f"{home}.{node.name}" and node not in functions
        ]
    return parts


def takes_private(function: object) -> bool:
    signature = function.type if type(function) is FuncDef else None
    return isinstance(signature, CallableType) and any(map(mentions_private, signature.arg_types))


def stands_for_other_code(function: FuncDef) -> bool:
    """Whether its body is a placeholder, or it states a cost as only a mechanism may."""
    result = function.type.ret_type if isinstance(function.type, CallableType) else None
    return is_trivial_body(function.body) or (result is not None and phantom(result, names.COSTS_ALIAS) is not None)


def may_be_helper(function: FuncDef) -> bool:
    if stands_for_other_code(function):
        return False
    return takes_private(function) or any(argument.type_annotation is None for argument in function.arguments)


def private_helpers(checker: Checker) -> frozenset[FuncDef]:
    """Those that take private data, and that only marked functions and other such helpers name."""
    if (key := ("helpers", checker.module)) not in checker.session.memo or checker.in_daemon:
        checker.session.memo[key] = _find(checker)
    return cast("frozenset[FuncDef]", checker.session.memo[key])


def _find(checker: Checker) -> frozenset[FuncDef]:
    statements = checker.statements
    parts = {statement: subexpressions(statement) for statement in statements}
    candidates = {item for item in statements if type(item) is FuncDef and may_be_helper(item)}
    marked = [item for item in definitions_in(statements) if any(map(_is_ours, item.original_decorators))]
    inside = {part for item in marked for part in subexpressions(item.func.body)}
    users: dict[FuncDef, set[object]] = {item: set() for item in candidates}
    for statement, expressions in parts.items():
        for part in expressions:
            if isinstance(part, RefExpr) and isinstance(part.node, FuncDef) and part.node in users:
                users[part.node].add(None if part in inside else statement)
    found = {item for item in candidates if takes_private(item) or any(map(spends, parts[item]))}
    while more := {user for item in found for user in users[item] if user in candidates} - found:
        found |= more
    while True:
        reached: set[object] = {None}
        while more := {item for item in found - reached if users[item] & reached}:
            reached |= more
        kept = {item for item in found & reached if users[item] <= reached}
        if kept == found:
            return frozenset(found)
        found = kept


def _is_ours(decorator: Expression) -> bool:
    source = getattr(decorator, "callee", decorator)
    return isinstance(source, RefExpr) and names.DECORATORS.get(source.fullname) in ("analysis", "transform")
