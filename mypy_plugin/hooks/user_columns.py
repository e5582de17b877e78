"""Schemas that declare their user column: they load as a UserTable, and in no other way."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Final

from mypy.nodes import AssignmentStmt, CallExpr, Expression, MemberExpr, NameExpr, RefExpr, TypeInfo
from mypy.plugin import ClassDefContext, FunctionContext
from mypy.types import Instance, Type, get_proper_type

from typedp.contracts.shapes import Slot

from .. import names
from ..findings import Finding, quote
from ..mypy_api.checker import Checker
from ..signatures.types import class_of

_COLUMN: Final = "typedp.primitives.tables.schema.column"
_PUBLIC_TABLE: Final = "typedp.primitives.tables.joins.PublicTable"
_METADATA: Final = "typedp.user"


def on_schema(ctx: ClassDefContext) -> None:
    """The columns go into the class's metadata, which mypy caches."""
    columns = [
        statement.lvalues[0].name
        for statement in ctx.cls.defs.body
        if isinstance(statement, AssignmentStmt) and isinstance(statement.lvalues[0], NameExpr)
        if isinstance(call := statement.rvalue, CallExpr) and _refers_to(call.callee, _COLUMN)
        if any(
            name == "user" and _refers_to(value, "builtins.True")
            for name, value in zip(call.arg_names, call.args, strict=True)
        )
    ]
    ctx.cls.info.metadata[_METADATA] = {"columns": sorted(columns)}


def declared_users(slots: Iterable[Slot]) -> tuple[str, ...]:
    """As the runtime names them: "Visit.patient", or "Visit.day+patient"."""
    schemas = (slot.schema for slot in slots if class_of(slot).fullname == names.USER_TABLE)
    return tuple(
        sorted({f"{info.name}.{user}" for info in schemas if isinstance(info, TypeInfo) and (user := _user(info))})
    )


def _user(schema: TypeInfo) -> str | None:
    declared = (base.metadata.get(_METADATA, {}).get("columns") for base in schema.mro)
    return next(("+".join(columns) for columns in declared if columns), None)


def _on_column(checker: Checker, ctx: FunctionContext) -> Type:
    for source in _given(ctx, "user"):
        if not _refers_to(source, "builtins.True", "builtins.False"):
            message = f"Who is protected must be plain to see, but user= is {quote(source)}"
            checker.report([Finding(source, "dp-unchecked", message, "Write user=True, or leave it out")])
    return ctx.default_return_type


def _on_load(checker: Checker, ctx: FunctionContext) -> Type:
    loaded = get_proper_type(ctx.default_return_type)
    if not isinstance(loaded, Instance) or not isinstance(schema := get_proper_type(loaded.args[0]), Instance):
        return ctx.default_return_type
    if (user := _user(schema.type)) is None:
        return ctx.default_return_type
    fact = f'"{schema.type.name}" declares that its user is {user}'
    if loaded.type.fullname == _PUBLIC_TABLE:
        hint = "Give the public rows a schema without user=True"
        checker.report([Finding(ctx.context, "dp-scope", f"{fact}, so it cannot be a PublicTable", hint)])
        return ctx.default_return_type
    for source in _given(ctx, "user"):
        is_own = isinstance(source, MemberExpr) and source.name == user
        if not is_own:
            checker.report([Finding(source, "dp-scope", f"{fact}, not {quote(source)}", "Leave user= out")])
    expected = get_proper_type(checker.expected_type)
    if isinstance(expected, Instance) and expected.type.fullname == names.TABLE:
        hint = f"Take a dp.UserTable[{schema.type.name}], and bound it with .limit_rows(per_user)"
        checker.report([Finding(ctx.context, "dp-scope", f"{fact}, so it loads as a UserTable, not a Table", hint)])
    return checker.instance(names.USER_TABLE, schema)


def _given(ctx: FunctionContext, name: str) -> list[Expression]:
    formals = zip(ctx.callee_arg_names, ctx.args, ctx.arg_kinds, strict=True)
    return [sources[0] for formal, sources, kinds in formals if formal == name and sources and not kinds[0].is_star()]


def _refers_to(expression: Expression, *fullnames: str) -> bool:
    return isinstance(expression, RefExpr) and expression.fullname in fullnames


_LOADERS = ("typedp.loading.tables.load.read_table", "typedp.loading.tables.load.table", "typedp.testing.marking.table")
FUNCTIONS: Final[dict[str, Callable[[Checker, FunctionContext], Type]]] = {
    _COLUMN: _on_column,
    **dict.fromkeys((*_LOADERS, _PUBLIC_TABLE), _on_load),
}
