"""Transforms that only filter a table. Their result has the very bound and facts of that argument."""

from __future__ import annotations

import ast

from mypy.nodes import CallExpr, Context

from ...constants.modules import Binding as Definition
from ..values.kinds import Bounded, Value
from ..walk import Walk
from .binding import Binding


def kept_argument(walk: Walk, binding: Binding, where: Context) -> Value | None:
    """The source shows it, also that of a module which mypy has cached."""
    constants = walk.terms.constants
    if binding.target.kind != "transform" or walk.symbols is None or constants is None or type(where) is not CallExpr:
        return None
    found = constants.referred_to(where.callee)
    if not isinstance(found, Definition) or not isinstance(found.node, ast.FunctionDef) or binding.target.wrapped:
        return None
    if found.node.name != binding.target.name:  # it is given as an argument, and not called here
        return None
    for name, place in binding.target.index.items():
        value = binding.given[place][0].value if len(binding.given[place]) == 1 else None
        if type(value) is Bounded and value.private and not value.has_norms and _only_filters(found.node, name):
            return value
    return None


def _only_filters(function: ast.FunctionDef, table: str) -> bool:
    """Whether each `return` gives `table` after any number of calls of `where`."""
    parts = [part for statement in function.body for part in ast.walk(statement)]
    if any(isinstance(part, ast.Match | ast.Import | ast.ImportFrom | ast.Global | ast.Nonlocal) for part in parts):
        return False
    sources = {id(part.targets[0]): part.value for part in parts if isinstance(part, ast.Assign)}
    sources |= {id(part.target): part.value for part in parts if isinstance(part, ast.AnnAssign) and part.value}
    stores = [part for part in parts if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load)]
    others = {part.arg for part in ast.walk(function) if isinstance(part, ast.arg)} - {table}
    filtered = ({store.id for store in stores} - others) | {table}

    def is_filtered(node: ast.expr | None) -> bool:
        match node:
            case ast.Call(func=ast.Attribute(value=source, attr="where")):
                return is_filtered(source)
            case ast.IfExp():
                return is_filtered(node.body) and is_filtered(node.orelse)
        return isinstance(node, ast.Name) and node.id in filtered

    while lost := filtered & {store.id for store in stores if not is_filtered(sources.get(id(store)))}:
        filtered -= lost
    results = [part.value for part in parts if isinstance(part, ast.Return)]
    return table in filtered and bool(results) and all(map(is_filtered, results))
