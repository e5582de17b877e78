"""Which calls can change a list or an attribute that came from outside. The others leave its length or value known."""

from __future__ import annotations

from collections.abc import Sequence

from mypy import nodes
from mypy.nodes import (
    CallExpr,
    Context,
    Decorator,
    Expression,
    FuncDef,
    FuncItem,
    MemberExpr,
    NameExpr,
    RefExpr,
    TypeInfo,
)

from ... import names
from ...mypy_api.checker import subexpressions, written_body
from ...mypy_api.syntax import bindings_in, statements_in, target_names
from ...signatures.types import is_immutable
from ..values.kinds import NONE, NOTHING, Bounded, Collection, Column, Function, Number, Test, Value
from ..values.records import class_in, only_stores
from ..walk import Walk
from .binding import Argument, type_of_argument

_LOOKUPS = ("copy", "count", "get", "index", "items", "keys", "values")
_PURE_BUILTINS = frozenset(
    f"builtins.{name}"
    for name in [
        "abs",
        "all",
        "any",
        "bool",
        "dict",
        "enumerate",
        "float",
        "int",
        "len",
        "list",
        "max",
        "min",
        "print",
        "range",
        "round",
        "sorted",
        "str",
        "sum",
        "tuple",
        "zip",
    ]
)
_DISPLAYS = (nodes.ListExpr, nodes.DictExpr, nodes.ListComprehension, nodes.DictionaryComprehension)


def is_inert_call(walk: Walk, node: CallExpr, arguments: Sequence[Argument], *, read_only: bool) -> bool:
    """Whether it runs only a known library's code, and gives that nothing from outside to change."""
    callee = node.callee
    if isinstance(callee, MemberExpr) and callee.node is None:
        owner = walk.type_of(callee.expr)
        info, receiver = class_in(owner), walk.value_seen(callee.expr) or NOTHING
        if info is None or not names.is_known_library(info.fullname):
            return False
        if callee.name in _LOOKUPS and info.has_base("typing.Collection"):
            return True
        if not is_immutable(owner) and not (receiver is not NOTHING and _is_harmless(walk, receiver)):
            return False
    elif isinstance(callee, RefExpr) and isinstance(callee.node, TypeInfo) and only_stores(callee.node):
        return True
    elif not isinstance(callee, RefExpr) or not names.is_known_library(callee.fullname):
        return False
    for argument in arguments:
        value, typ = argument.value, type_of_argument(walk.type_of, argument)
        is_container = type(value) is Collection or ((info := class_in(typ)) and info.has_base("typing.Collection"))
        if not (_is_harmless(walk, value) or is_immutable(typ) or (read_only and is_container)):
            return False
    return True


def _is_harmless(walk: Walk, value: Value) -> bool:
    if type(value) is Function:
        return changes_nothing(walk, value.definition)
    if type(value) is Collection:
        holds_lists = type(value.item) is Collection and not _is_harmless(walk, value.item)
        return value.kind != "iterator" and not value.foreign and not holds_lists
    return value is NONE or type(value) in (Number, Test, Column, Bounded)


def is_inert_function(walk: Walk, function: Argument) -> bool:
    if type(function.value) is Function:
        return changes_nothing(walk, function.value.definition)
    return isinstance(function.where, RefExpr) and function.where.fullname in _PURE_BUILTINS


def is_inert_analysis(walk: Walk, callee: Context) -> bool:
    if isinstance(callee, RefExpr) and names.in_library(callee.fullname):
        return True
    function = getattr(callee, "node", None)
    return isinstance(function, Decorator) and _is_ours(walk, function.func) and changes_nothing(walk, function.func)


def _is_ours(walk: Walk, function: FuncDef) -> bool:
    checker, constants = walk.terms.checker, walk.terms.constants
    is_here = checker is not None and function.fullname == f"{checker.module}.{function.name}"
    return is_here and constants is not None and constants.is_bound_once(function.name)


def changes_nothing(walk: Walk, function: FuncItem, seen: tuple[FuncItem, ...] = ()) -> bool:
    """Whether its source shows that it changes only the lists and dicts that it makes itself."""
    if function in seen:
        return True
    body = written_body(function) if isinstance(function, FuncDef) else function.body.body
    parts = [part for statement in body for part in subexpressions(statement)]
    bound = bindings_in(body, parts)
    given = {argument.variable.name for argument in function.arguments}
    made = {name for name, sources in bound.items() if all(isinstance(s, _DISPLAYS) for s in sources)} - given

    def is_own(node: Expression) -> bool:
        return isinstance(node, NameExpr) and node.name in made

    for statement in statements_in(body, nested=True):
        if isinstance(statement, nodes.DelStmt | nodes.OperatorAssignmentStmt | nodes.WithStmt):
            is_count = isinstance(statement, nodes.OperatorAssignmentStmt) and type(statement.rvalue) is nodes.IntExpr
            if not (is_count and statement.op == "+" and target_names(statement.lvalue)):  # type: ignore[union-attr]
                return False
        for target in getattr(statement, "lvalues", None) or [getattr(statement, "index", None)]:
            stores = [] if target is None else subexpressions(target)
            if any(type(s) is MemberExpr or (type(s) is nodes.IndexExpr and not is_own(s.base)) for s in stores):
                return False
    for callee in (part.callee for part in parts if isinstance(part, CallExpr)):
        if isinstance(callee, MemberExpr) and callee.node is None:
            if not is_own(callee.expr) and callee.name not in _LOOKUPS and not _is_library_method(walk, callee.name):
                return False
        elif not isinstance(callee, RefExpr):
            return False
        elif callee.fullname not in _PURE_BUILTINS and callee.fullname.partition(".")[0] not in ("typedp", "math"):
            inner = callee.node.func if isinstance(callee.node, Decorator) else callee.node
            if not isinstance(inner, FuncDef) or not _is_ours(walk, inner):
                return False
            if not changes_nothing(walk, inner, (*seen, function)):
                return False
    return True


def _is_library_method(walk: Walk, name: str) -> bool:
    checker = walk.terms.checker
    owners = (names.TABLE, names.USER_TABLE, names.GRAPH, names.COLUMN)
    return checker is not None and any(name in checker.instance(owner).type.names for owner in owners)
