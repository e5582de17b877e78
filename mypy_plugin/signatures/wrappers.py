"""A decorator above ours keeps the function's type, whatever it does. So its source is read."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from mypy.nodes import CallExpr, Expression, RefExpr

from ..mypy_api.checker import Checker

_HARMLESS = ("builtins.staticmethod", "abc.abstractmethod", "final", "override")
_LOOPS = (ast.For, ast.While, ast.AsyncFor, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def wrapping(checker: Checker, decorators: list[Expression]) -> Literal["wrapped", "repeated"] | None:
    """None if each decorator returns the function itself, and "wrapped" if each calls it at most once a call."""
    found = set()
    for decorator in decorators:
        source = decorator.callee if isinstance(decorator, CallExpr) else decorator
        fullname = source.fullname if isinstance(source, RefExpr) else ""
        if fullname in _HARMLESS or (fullname.startswith("typing") and fullname.rpartition(".")[2] in _HARMLESS):
            continue
        function = _definition(checker, fullname)
        if function is not None and isinstance(decorator, CallExpr):  # a factory, whose one inner function decorates
            inner = [node for node in function.body if isinstance(node, _Function)]
            returned = {ast.unparse(node) for node in _own_nodes(function) if isinstance(node, ast.Return)}
            function = inner[0] if len(inner) == 1 and returned == {f"return {inner[0].name}"} else None
        found.add("repeated" if function is None else _effect(function))
    return "repeated" if "repeated" in found else "wrapped" if "wrapped" in found else None


def _definition(checker: Checker, fullname: str) -> _Function | None:
    module, _, name = fullname.rpartition(".")
    try:
        tree = ast.parse(Path(checker.path_of(module)).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return None
    found = [node for node in tree.body if isinstance(node, _Function) and node.name == name]
    return found[0] if len(found) == 1 and not found[0].decorator_list else None


def _own_nodes(root: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(root):
        yield node
        if not isinstance(node, _Function):
            yield from _own_nodes(node)


def _effect(decorator: _Function) -> Literal["wrapped", "repeated"] | None:
    if not (parameters := [*decorator.args.posonlyargs, *decorator.args.args]):
        return "repeated"
    name = parameters[0].arg
    returned = [node.value for node in _own_nodes(decorator) if isinstance(node, ast.Return)]
    rebound = any(
        isinstance(n, ast.Name) and n.id == name and not isinstance(n.ctx, ast.Load) for n in ast.walk(decorator)
    )
    if not rebound and all(isinstance(value, ast.Name) and value.id == name for value in returned):
        return None
    wrappers = [node for node in decorator.body if isinstance(node, _Function)]
    if rebound or len(wrappers) != 1:
        return "repeated"
    parents = {child: node for node in ast.walk(decorator) for child in ast.iter_child_nodes(node)}
    calls = 0
    for node in ast.walk(decorator):
        if isinstance(node, ast.Name) and node.id in (name, wrappers[0].name):
            user = parents[node]
            if isinstance(user, ast.Call) and user.func is node:
                calls += 1 if node.id == name and _runs_once(user, wrappers[0], parents) else 2
            elif not isinstance(user, ast.Return) and not _only_names_it(user):
                return "repeated"
    return "wrapped" if calls <= 1 else "repeated"


def _only_names_it(user: ast.AST) -> bool:
    if isinstance(user, ast.Attribute):
        return user.attr in ("__name__", "__qualname__", "__doc__", "__module__")
    return isinstance(user, ast.Call) and ast.unparse(user.func).rpartition(".")[2] in (
        "wraps",
        "update_wrapper",
        "cast",
    )


def _runs_once(call: ast.Call, wrapper: _Function, parents: dict[ast.AST, ast.AST]) -> bool:
    """And with the wrapper's own arguments, on which the cost may depend."""
    given = [ast.unparse(argument) for argument in (*call.args, *call.keywords)]
    spread = [f"{stars}{p.arg}" for stars, p in (("*", wrapper.args.vararg), ("**", wrapper.args.kwarg)) if p]
    variadic = {text.lstrip("*") for text in spread}
    uses = [
        parents[n]
        for n in ast.walk(wrapper)
        if isinstance(n, ast.Name) and n.id in variadic and isinstance(n.ctx, ast.Load)
    ]
    stores = any(
        isinstance(n, ast.Name) and n.id in variadic and not isinstance(n.ctx, ast.Load) for n in ast.walk(wrapper)
    )
    changed = any(
        isinstance(use, ast.Attribute) or isinstance(getattr(use, "ctx", None), ast.Store | ast.Del) for use in uses
    )
    node: ast.AST = call
    while not isinstance(node := parents[node], (*_LOOPS, ast.FunctionDef, ast.AsyncFunctionDef)):
        pass
    others = [text for text in given if text not in spread]
    own = [p.arg for p in (*wrapper.args.posonlyargs, *wrapper.args.args)]
    plain = all(ast.unparse(d).rpartition("(")[0].endswith("wraps") for d in wrapper.decorator_list)
    return node is wrapper and others == own and plain and not stores and not changed
