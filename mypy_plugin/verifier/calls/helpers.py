"""Calls of plain functions, nested functions and lambdas: each is verified at its call, in the caller's state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from mypy import nodes
from mypy.nodes import ARG_STAR, ARG_STAR2, Context, Expression, FuncDef, FuncItem, LambdaExpr
from mypy.types import AnyType, CallableType, Type, get_proper_type

from typedp.contracts.shapes import PLAIN

from ...findings import Finding
from ...mypy_api import erase_typevars, is_subtype
from ...mypy_api.checker import subexpressions
from ...mypy_api.helper_types import types_in
from ...mypy_api.syntax import locals_of
from ...signatures.targets import Parameter, Target
from ...signatures.types import has_any_bound, is_vague, mentions_clipped, mentions_private, opened, takes_anything
from ..namespaces import TypeOf
from ..rules.assignment import define
from ..values.containers import allocate, frozen, with_entries
from ..values.kinds import (
    NONE,
    NOTHING,
    PUBLIC,
    REPORTED,
    Collection,
    Function,
    Partial,
    Value,
    has_public_bound,
    is_guarded,
    made_vague,
    parts_of,
)
from ..values.references import text
from ..walk import Walk
from .binding import AS_DECLARED, Argument, Binding, bind, type_of_argument

_MAX_DEPTH = 12
_MARK_IT = "Put it at the top level, under @dp.analysis with its cost, or under @dp.transform if it spends nothing"


def name_of(function: FuncItem) -> str:
    return "lambda" if isinstance(function, LambdaExpr) else function.name


def follow(walk: Walk, function: Function, arguments: Sequence[Argument], where: Context) -> Value:
    definition, name = function.definition, name_of(function.definition)
    if (reason := _why_not(walk, function)) is not None:
        code = function.fault.code if function.fault and function.home else "dp-unknown-cost"
        return walk.report(where, code, f'The checker cannot follow "{name}" here, since {reason}', _MARK_IT)
    parameters = [
        Parameter(PLAIN, name=None if a.pos_only else a.variable.name, kind=a.kind) for a in definition.arguments
    ]
    binding = bind(Target(name, "transform", parameters, PLAIN), arguments)
    if binding is None or binding.unpacked:
        message = f'Cannot see which argument goes to which parameter of "{name}"'
        walk.findings.append(Finding(where, "dp-unchecked", message, "Pass each argument by itself", echo=not binding))
        return REPORTED
    found, outer_site = len(walk.findings), walk.call_site
    type_of, declared = _types(walk, function, binding)
    values = [_checked(walk, function, given, typ) for given, typ in zip(binding.given, declared, strict=True)]
    if walk.heap.narrowed:
        walk.heap.doubted.update(own.variable for own in definition.arguments)
    walk.call_site = outer_site or where
    with walk.inside(locals_of(definition), function.home, function=definition, type_of=type_of) as space:
        with walk.own_exits() as exits, walk.repeating():
            for own, given, passed in zip(definition.arguments, binding.given, values, strict=True):
                define(walk, own.variable.name, _parameter(walk, function, own, given, passed), own, own.variable)
            walk.execute(definition.body.body)
        if walk.reachable:
            walk.bind(f"return{space.suffix}", NONE)
        walk.resume(walk.snapshot(), *(state for kind, state in exits if kind == "return"))
        walk.exits += [exit for exit in exits if exit.kind == "raise"]
        result = walk.variables.get(f"return{space.suffix}", NOTHING) if walk.reachable else NOTHING
    walk.call_site = outer_site
    walk.findings[found:] = [_at_call(finding, where, name) for finding in walk.findings[found:]]
    if len(walk.findings) > found:
        return REPORTED
    claimed = walk.type_of(where) if isinstance(where, Expression) else None
    if any(map(has_public_bound, parts_of(result))) and has_any_bound(claimed):  # mypy leaves that bound to the walk
        walk.heap.narrowed = walk.heap.rebound = True
    is_told = (
        (mentions_private(claimed) and claimed is not None and not is_vague(claimed))
        if result.private
        else not takes_anything(claimed)
    )
    return result if is_told else made_vague(result)


def _why_not(walk: Walk, function: Function) -> str | None:
    definition, space = function.definition, function.home
    if definition.is_generator or definition.is_coroutine or definition.is_async_generator:
        return "its body runs later"
    if len(walk.names.stack) > _MAX_DEPTH or any(outer.function is definition for outer in walk.names.stack):
        return "it calls itself" if len(walk.names.stack) <= _MAX_DEPTH else "the calls nest too deep"
    while space is not None:
        if not space.alive:
            return "it has outlived the variables that it uses"
        space = space.parent
    if function.home is None and walk.terms.constants is not None:
        if not walk.terms.constants.is_bound_once(definition.name):
            return "its name may come to mean another function"
    return None


def _types(walk: Walk, function: Function, binding: Binding) -> tuple[TypeOf | None, list[Type | None]]:
    """The types of its expressions and of its parameters. One without an annotation gets its argument's type."""
    definition = function.definition
    if function.home is not None or walk.terms.checker is None:
        assert function.home is not None
        type_of = function.home.type_of or walk.names.stack[0].type_of
        signature = get_proper_type(
            type_of(definition) if type_of and isinstance(definition, LambdaExpr) else definition.type
        )
        return type_of, [*signature.arg_types] if isinstance(signature, CallableType) else [None] * len(binding.given)
    assert isinstance(definition, FuncDef)
    passed = [type_of_argument(walk.type_of, given[0]) if len(given) == 1 else None for given in binding.given]
    types = types_in(walk.terms.checker, definition, [typ and opened(typ) for typ in passed])
    for line, message in types.errors:
        walk.findings.append(
            Finding(line, "dp-unchecked", f"The proof rests on types that mypy finds wrong: {message}")
        )
    return types.type_of, types.parameters


def _checked(walk: Walk, function: Function, given: Sequence[Argument], declared: Type | None) -> list[Value]:
    """The body's types say which schema and unit an argument has. That counts only if its own type agrees."""
    values = []
    for argument in given:
        value, actual = argument.value, type_of_argument(walk.type_of, argument)
        if type(value) in (Function, Partial):
            agrees = not takes_anything(declared)
        elif declared is None or actual is None or isinstance(get_proper_type(declared), AnyType) or is_vague(declared):
            agrees = False
        elif actual is AS_DECLARED:
            agrees = not function.vague
        else:
            agrees = not value.private or (
                mentions_private(actual) and is_subtype(actual, opened(erase_typevars(declared)))
            )
        if declared is not None and mentions_clipped(declared):  # mypy lets a helper take any bound
            is_held = actual is not None and not takes_anything(actual) and is_subtype(actual, erase_typevars(declared))
            walk.heap.narrowed |= not is_held
            walk.heap.rebound |= not is_held
        values.append(value if agrees else made_vague(value))
    return values


def _parameter(
    walk: Walk, function: Function, own: nodes.Argument, given: Sequence[Argument], values: list[Value]
) -> Value:
    if own.kind is ARG_STAR:
        return frozen(walk, values)
    if own.kind is ARG_STAR2:
        made = Collection("mapping", frozen(walk, values).item)
        return allocate(walk, own, with_entries(made, [text(argument.name or "") for argument in given], values))
    if values:
        return values[0]
    if function.home is not None or own.initializer is None:
        return function.defaults.get(own.variable.name, PUBLIC)
    if any(not isinstance(part, _CONSTANT_PARTS) for part in subexpressions(own.initializer)):
        return PUBLIC  # it was computed once, and may have been changed since
    assert walk.terms.checker is not None
    with walk.inside((), None, type_of=walk.terms.checker.type_so_far):
        return walk.evaluate(own.initializer)


_CONSTANT_PARTS = (
    nodes.IntExpr,
    nodes.FloatExpr,
    nodes.StrExpr,
    nodes.RefExpr,
    nodes.OpExpr,
    nodes.UnaryExpr,
    nodes.TupleExpr,
)


def _at_call(finding: Finding, where: Context, name: str) -> Finding:
    if finding.where.line == where.line:
        return finding
    return replace(finding, where=where, notes=(*finding.notes, (finding.where, f'Here, in "{name}"')), echo=False)


def tentatively(walk: Walk, attempt: Callable[[], Value]) -> Value | None:
    """The result of an attempt that finds no fault. Otherwise None, and it has not happened."""
    before, found, exits = walk.snapshot(), len(walk.findings), len(walk.exits)
    result = attempt()
    if len(walk.findings) == found and not is_guarded(result):
        return result
    walk.withdraw(found)
    del walk.exits[exits:]
    walk.resume(before)
    return None
