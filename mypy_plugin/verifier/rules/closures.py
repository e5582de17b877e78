"""Rules for code that runs later: lambdas, nested functions and classes, and generators.

A function that spends or uses private data is verified at each call, and other code may not have it.
"""

from __future__ import annotations

from mypy import nodes
from mypy.nodes import Decorator, Expression, FuncDef, NameExpr, Statement

from ... import names
from ...findings import Finding, quote
from ...mypy_api.checker import subexpressions
from ...mypy_api.syntax import statements_in
from ...signatures.targets import checked_function, primitive
from ...signatures.types import mentions_private
from ..calls.builtin_calls import REFLECTION
from ..calls.stated_bounds import is_misstated, wanted_at
from ..values.kinds import CALLABLE, LOST, NOTHING, PUBLIC, REPORTED, Function, Value, is_guarded
from ..values.references import module_function
from ..values.sharing import share
from ..walk import Walk, rule
from .assignment import define
from .comprehensions import consume
from .leaks import escape

_ADVICE = {
    "generator": "Use a list comprehension, which runs at once",
    "lambda": "Call it directly, in a for loop or a comprehension",
    "nested definition": "Call it directly, or move it to the top level, under @dp.transform or @dp.analysis",
}


@rule(nodes.GeneratorExpr)
def _generator(walk: Walk, node: nodes.GeneratorExpr) -> Value:
    return consume(walk, node) if walk.used_up is node else _defer(walk, node, "generator")


@rule(nodes.LambdaExpr)
def _lambda(walk: Walk, node: nodes.LambdaExpr) -> Value:
    return _function(walk, node, "lambda")


@rule(FuncDef, Decorator, nodes.OverloadedFuncDef, nodes.ClassDef)
def _definition(walk: Walk, node: FuncDef | Decorator | nodes.OverloadedFuncDef | nodes.ClassDef) -> None:
    value = (_function if type(node) is FuncDef else _defer)(walk, node, "nested definition")
    define(walk, node.name, value, node)


def _function(walk: Walk, node: Expression | Statement, what: str) -> Value:
    assert isinstance(node, nodes.FuncItem)
    if not walk.proves or node.is_generator or node.is_coroutine or node.is_async_generator:
        return _defer(walk, node, what)
    given = [(argument.variable.name, argument.initializer) for argument in node.arguments]
    defaults = {name: walk.evaluate(source) for name, source in given if source is not None}
    if walk.heap.narrowed:
        walk.heap.doubted.update(own.variable for own in node.arguments if own.initializer is not None)
    if (fault := _fault(walk, node, what)) is None:
        _let_go(walk, node)
        for value in defaults.values():
            escape(walk, value, node, "is a default argument")
    home = walk.names.stack[-1]
    home.type_of = home.type_of or walk.type_of
    return Function(node, home, defaults, fault)


def _defer(walk: Walk, node: Expression | Statement, what: str) -> Value:
    if not walk.proves:
        return PUBLIC
    if (fault := _fault(walk, node, what)) is not None:
        walk.findings.append(fault)
        return REPORTED
    _let_go(walk, node)
    return PUBLIC


def _fault(walk: Walk, node: Expression | Statement, what: str) -> Finding | None:
    """What is wrong with running it where the verifier cannot see."""
    parts = subexpressions(node)
    for part in parts:
        if isinstance(part, nodes.RefExpr) and _spends(walk, part):
            message = f"{quote(part)} spends privacy inside a {what}, whose runs cannot be counted"
            return Finding(part, "dp-unknown-cost", message, _ADVICE[what])
        if isinstance(part, nodes.RefExpr) and (part.fullname in REFLECTION or part.fullname == names.BUDGET):
            return Finding(part, "dp-unchecked", f"{quote(part)} cannot be verified inside a {what}")
    for part in parts:
        if mentions_private(walk.type_of(part)):
            named = next((p for p in parts if isinstance(p, NameExpr) and mentions_private(walk.type_of(p))), part)
            message = f"A {what} can outlive this call, so it cannot use {quote(named)}, which is private"
            return Finding(named, "dp-leak", message, _ADVICE[what])
    return None


def _spends(walk: Walk, node: nodes.RefExpr) -> bool:
    targets = checked_function(walk.type_of(node)) or primitive(node.node) or ()
    held = walk.variables.get(walk.names.key(node.name), PUBLIC) if isinstance(node, NameExpr) else PUBLIC
    helper = held if type(held) in CALLABLE else module_function(walk, node)
    return any(target.spends for target in targets) or (helper is not None and is_guarded(helper))


def _let_go(walk: Walk, node: Expression | Statement) -> None:
    """From here on it can run at any time, and so read or rebind the variables that it names."""
    parts = subexpressions(node)
    rebound = [part.target.name for part in parts if isinstance(part, nodes.AssignmentExpr)]
    for statement in statements_in([node], nested=True) if not isinstance(node, Expression) else ():
        rebound += statement.names if isinstance(statement, nodes.NonlocalDecl) else []
    keys = list(map(walk.names.key, rebound))
    walk.sites.stale = walk.sites.stale or not walk.heap.volatile.issuperset(keys)
    walk.heap.volatile.update(keys)
    walk.names.deferred += parts
    for part in parts:
        if isinstance(part, NameExpr):
            walk.names.captured.setdefault(key := walk.names.key(part.name), []).append(part)
            share(walk, value := walk.variables.get(key, NOTHING))
            if type(value) in LOST:
                walk.names.lost[key] = value


def check_captures(walk: Walk) -> None:
    """A closure sees every value that a variable ever has, whatever its type was where the closure stands."""
    for name, uses in walk.names.captured.items():
        for symbol, value in walk.names.held.get(name, ()):
            use = next((use for use in uses if symbol is None or use.node is None or symbol is use.node), None)
            if use is not None and is_guarded(value):
                escape(walk, value, use, "is captured by code that runs later")
                break
        if not walk.heap.narrowed:
            continue
        values = [walk.names.lost.get(name, NOTHING), *(value for _, value in walk.names.held.get(name, ()))]
        if name in walk.heap.volatile:
            values = [PUBLIC]
            walk.heap.doubted.update(use.node for use in uses)
        suspect = [use for use in uses if any(is_misstated(walk, value, use) for value in values)]
        places = [(use, wanted_at(walk, use, walk.names.deferred)) for use in suspect]
        for use in [use for use, typ in places if any(is_misstated(walk, value, use, typ) for value in values)][:1]:
            message = f"{quote(use)} is read by code that runs later, when it may have another bound"
            walk.report(use, "dp-sensitivity", message, "Give each of its values a name of its own")
