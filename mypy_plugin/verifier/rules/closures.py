"""Rules for code that runs later: lambdas, nested functions and classes, and generators. It gets nothing private."""

from __future__ import annotations

from mypy import nodes
from mypy.nodes import Decorator, Expression, FuncDef, NameExpr, Statement

from ... import names
from ...findings import quote
from ...mypy_api.checker import subexpressions
from ...mypy_api.syntax import statements_in
from ...signatures.targets import checked_function, primitive
from ...signatures.types import mentions_private
from ..calls.builtin_calls import REFLECTION
from ..values.kinds import PUBLIC, Value, is_guarded
from ..values.sharing import share
from ..walk import Walk, rule
from .assignment import set_variable
from .comprehensions import consume
from .leaks import escape

_ADVICE = {
    "generator": "Use a list comprehension, which runs at once",
    "lambda": "Compute the values first, in a for loop or a comprehension",
    "nested definition": "Move it to the top level, under @dp.transform or @dp.analysis",
}


@rule(nodes.LambdaExpr, nodes.GeneratorExpr)
def _deferred_expression(walk: Walk, node: nodes.LambdaExpr | nodes.GeneratorExpr) -> Value:
    if isinstance(node, nodes.GeneratorExpr) and walk.used_up is node:
        return consume(walk, node)
    return _defer(walk, node, "lambda" if isinstance(node, nodes.LambdaExpr) else "generator")


@rule(FuncDef, Decorator, nodes.OverloadedFuncDef, nodes.ClassDef)
def _definition(walk: Walk, node: FuncDef | Decorator | nodes.OverloadedFuncDef | nodes.ClassDef) -> None:
    for statement in statements_in([node], nested=True):
        if isinstance(statement, nodes.NonlocalDecl):
            _make_volatile(walk, statement.names)
    set_variable(walk, node.name, _defer(walk, node, "nested definition"))


def _make_volatile(walk: Walk, variables: list[str]) -> None:
    walk.sites.stale = walk.sites.stale or not walk.heap.volatile.issuperset(variables)
    walk.heap.volatile.update(variables)


def _defer(walk: Walk, node: Expression | Statement, what: str) -> Value:
    if not walk.proves:
        return PUBLIC
    parts = subexpressions(node)
    for part in parts:
        if isinstance(part, nodes.AssignmentExpr):
            _make_volatile(walk, [part.target.name])
        if isinstance(part, nodes.RefExpr) and _spends(walk, part):
            message = f"{quote(part)} spends privacy inside a {what}, whose runs cannot be counted"
            return walk.report(part, "dp-unknown-cost", message, _ADVICE[what])
        if isinstance(part, nodes.RefExpr) and (part.fullname in REFLECTION or part.fullname == names.BUDGET):
            return walk.report(part, "dp-unchecked", f"{quote(part)} cannot be verified inside a {what}")
    for part in parts:
        if mentions_private(walk.type_of(part)):
            named = next((p for p in parts if isinstance(p, NameExpr) and mentions_private(walk.type_of(p))), part)
            message = f"A {what} can outlive this call, so it cannot use {quote(named)}, which is private"
            return walk.report(named, "dp-leak", message, _ADVICE[what])
    for part in parts:
        if isinstance(part, NameExpr):
            walk.names.captured.setdefault(name := part.name.rstrip("'"), []).append(part)
            share(walk, walk.variables.get(name, PUBLIC))
    return PUBLIC


def _spends(walk: Walk, node: nodes.RefExpr) -> bool:
    targets = checked_function(walk.type_of(node)) or primitive(node.node) or ()
    return any(target.spends for target in targets)


def check_captures(walk: Walk) -> None:
    """A closure sees every value that a variable ever has, whatever its type was where the closure stands."""
    for name, uses in walk.names.captured.items():
        for symbol, value in walk.names.held.get(name, ()):
            use = next((use for use in uses if symbol is None or use.node is None or symbol is use.node), None)
            if use is not None and is_guarded(value):
                escape(walk, value, use, "is captured by code that runs later")
                break
