"""Evaluating single expressions for the hooks, while mypy is still in the middle of a body.

Hooks fire any number of times for one call, so nothing here keeps a total. What they compute goes
into types, for people to read; the verifier does not rely on it.
"""

from __future__ import annotations

from collections.abc import Callable

from mypy.nodes import LDEF, DictExpr, Expression, ListExpr, NameExpr, OpExpr, TempNode, TupleExpr, Var
from mypy.plugin import FunctionContext, MethodContext
from mypy.types import Type

from ..mypy_api.checker import Checker, subexpressions
from ..mypy_api.syntax import bindings_in
from ..signatures.declarations import declared, marking, outside_terms
from ..verifier.calls.binding import Argument
from ..verifier.proof import entry_value_of
from ..verifier.values.kinds import PUBLIC, REPORTED, Bounded, Collection, Column, Number, Value
from ..verifier.values.references import described
from ..verifier.walk import ExpressionWalk, Signs, Walk


def is_inside(checker: Checker) -> bool:
    """Whether the hook fires in a marked function."""
    recent = checker.recent
    if "inside" not in recent:
        recent["inside"] = marking(checker.enclosing_definition()) is not None
    return bool(recent["inside"])


def peek(checker: Checker) -> Walk:
    """A walk that knows the parameters that are never rebound, and the locals that are assigned once."""
    definition = checker.enclosing_definition() if is_inside(checker) else None
    own = None if definition is None else declared(checker, definition)
    name, terms = ("", outside_terms(checker)) if own is None else (own.definition.name, own.terms)
    pending: set[str] = set()

    def recall(walk: Walk, node: NameExpr) -> Value | None:
        if node.kind != LDEF or not isinstance(variable := node.node, Var) or node.name in pending:
            return None
        sources = bindings(checker).get(node.name, [])
        if variable.is_argument:
            direct = own is not None and checker.scope_body()[0] is own.definition.func
            return entry_value_of(own, node.name, walk) if own is not None and direct and not sources else None
        if len(sources) != 1 or sources[0] is None or not 0 <= sources[0].line - variable.line <= 1:
            return None
        pending.add(node.name)
        value = walk.evaluate(sources[0])
        pending.remove(node.name)
        fixed = type(value) in (Number, Column) or (type(value) is Collection and not value.sites)
        return value if fixed else None

    known = Signs() if own is None else own.known
    return ExpressionWalk(name, checker.type_so_far, terms, known, value_of=recall)


def bindings(checker: Checker) -> dict[str, list[Expression | None]]:
    scope, statements = checker.scope_body()
    found = checker.recent.get(scope)
    if not isinstance(found, dict):
        found = checker.recent[scope] = bindings_in(statements, subexpressions(scope))
    return found


def argument(walk: Walk, source: Expression, typ: Type, *, needed: bool) -> Value:
    """Bounds come from types, where a hook has put them. Other values are computed only if a formula needs them."""
    value = described(typ, walk)
    if type(value) is Bounded and value.limit.value is not None:
        return value
    guarded = type(value) is Bounded or value.private
    if needed and (not guarded or isinstance(source, NameExpr | ListExpr | TupleExpr | DictExpr)):
        computed = walk.evaluate(source)
        return value if computed is REPORTED or (guarded and type(computed) is not type(value)) else computed
    return value


def arguments(walk: Walk, ctx: FunctionContext | MethodContext, needed: Callable[[str | None], bool]) -> list[Argument]:
    found = []
    formals = zip(ctx.callee_arg_names, ctx.args, ctx.arg_types, ctx.arg_kinds, ctx.arg_names, strict=True)
    for formal, sources, types, kinds, keywords in formals:
        for source, typ, kind, keyword in zip(sources, types, kinds, keywords or [None] * len(sources), strict=True):
            if isinstance(source, TempNode) and isinstance(ctx.context, OpExpr):
                source = ctx.context.left  # mypy tries the reflected operator on a stand-in
            value = PUBLIC if kind.is_star() else argument(walk, source, typ, needed=needed(formal))
            found.append(Argument(value, source, kind, keyword, typ))
    return found
