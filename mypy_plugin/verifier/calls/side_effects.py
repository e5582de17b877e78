"""Which calls can change a list or an attribute that came from outside. The others leave its length or value known."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from mypy.nodes import CallExpr, Context, FuncItem, MemberExpr, RefExpr, TypeInfo

from ... import names
from ...constants.effects import LOOKUPS, PURE_BUILTINS
from ...signatures.types import is_immutable
from ..values.kinds import NONE, NOTHING, Bounded, Collection, Column, Function, Number, Test, Value
from ..values.records import class_in, only_stores
from ..values.sharing import may_be_outside
from ..walk import Walk
from .binding import Argument, type_of_argument


def is_inert_call(walk: Walk, node: CallExpr, arguments: Sequence[Argument], *, read_only: bool) -> bool:
    """Whether it runs only a known library's code, and gives that nothing from outside to change."""
    callee = node.callee
    if isinstance(callee, MemberExpr) and callee.node is None:
        owner = walk.type_of(callee.expr)
        info, receiver = class_in(owner), walk.value_seen(callee.expr) or NOTHING
        if info is None or not names.is_known_library(info.fullname):
            return False
        if callee.name in LOOKUPS and info.has_base("typing.Collection"):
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
        return value.kind != "iterator" and not may_be_outside(walk, value) and not holds_lists
    return value is NONE or type(value) in (Number, Test, Column, Bounded)


def is_inert_function(walk: Walk, function: Argument) -> bool:
    if type(function.value) is Function:
        return changes_nothing(walk, function.value.definition)
    return isinstance(function.where, RefExpr) and function.where.fullname in PURE_BUILTINS


def is_inert_analysis(walk: Walk, callee: Context) -> bool:
    if isinstance(callee, RefExpr) and names.in_library(callee.fullname):
        return True
    return isinstance(callee, RefExpr) and changes_nothing(walk, callee)


def changes_nothing(walk: Walk, function: FuncItem | RefExpr) -> bool:
    constants = walk.terms.constants
    return constants is not None and constants.changes_nothing(function, partial(_is_library_method, walk))


def _is_library_method(walk: Walk, name: str) -> bool:
    checker = walk.terms.checker
    owners = (names.TABLE, names.USER_TABLE, names.GRAPH, names.COLUMN)
    return checker is not None and any(name in checker.instance(owner).type.names for owner in owners)
