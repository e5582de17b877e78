"""Whether the source of a function shows that it changes only the lists and dicts that it makes itself."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from .modules import Binding, Function, Module
from .table import Table
from .values import External

LOOKUPS = ("copy", "count", "get", "index", "items", "keys", "values")
PURE_BUILTINS = frozenset(
    f"builtins.{name}"
    for name in "abs all any bool dict enumerate float int len list max min print range round sorted str sum tuple zip".split()  # noqa: E501, SIM905
)
_PURE_PACKAGES = ("typedp", "math")
_DISPLAYS = (ast.List, ast.Dict, ast.ListComp, ast.DictComp)


@dataclass(eq=False, repr=False)
class Effects:
    table: Table
    is_library_method: Callable[[str], bool]
    _seen: set[ast.AST] = field(default_factory=set)

    def changes_nothing(self, module: Module, function: Function | ast.Lambda) -> bool:
        if function in self._seen:
            return True
        self._seen.add(function)
        body: list[ast.AST] = [*function.body] if isinstance(function.body, list) else [function.body]
        parts = [part for statement in body for part in ast.walk(statement)]
        own = _made_here(function, parts)
        return all(self._is_harmless(module, part, own) for part in parts)

    def of_definition(self, found: object) -> bool:
        """A top-level function with no decorator but ours."""
        if not isinstance(found, Binding) or not isinstance(found.node, ast.FunctionDef):
            return False
        marks = (mark.func if isinstance(mark, ast.Call) else mark for mark in found.node.decorator_list)
        is_plain = all(self._is_from_pure_package(found.module, mark) for mark in marks)
        return is_plain and self.changes_nothing(found.module, found.node)

    def _is_harmless(self, module: Module, part: ast.AST, own: set[str]) -> bool:
        match part:
            case ast.AugAssign(target=ast.Name(), op=ast.Add(), value=ast.Constant(value=int())):
                return True
            case ast.Delete() | ast.AugAssign() | ast.With() | ast.Attribute(ctx=ast.Store()):
                return False
            case ast.Attribute():  # it may be a property, or a method that is named like a lookup
                return all(self.changes_nothing(module, method) for method in _methods(module.tree).get(part.attr, ()))
            case ast.Subscript(ctx=ast.Store()):
                return isinstance(part.value, ast.Name) and part.value.id in own
            case ast.keyword(arg="key", value=ast.Name() | ast.Attribute() as given):  # max and sorted call it
                return self._calls_nothing_else(module, given, own)
            case ast.Call():
                return self._calls_nothing_else(module, part.func, own)
        return True

    def _calls_nothing_else(self, module: Module, callee: ast.expr, own: set[str]) -> bool:
        if self._is_from_pure_package(module, callee):
            return True
        if (found := self.table.definition_at(module, callee)) is not None:
            return found.fullname in PURE_BUILTINS if isinstance(found, External) else self.of_definition(found)
        if not isinstance(callee, ast.Attribute):
            return False
        is_own = isinstance(callee.value, ast.Name) and callee.value.id in own
        return is_own or callee.attr in LOOKUPS or self.is_library_method(callee.attr)

    def _is_from_pure_package(self, module: Module, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        found = self.table.definition_at(module, node)
        name = found.name if isinstance(found, Module) else "" if found is None else found.fullname
        return name.partition(".")[0] in _PURE_PACKAGES


@lru_cache(maxsize=16)
def _methods(tree: ast.AST) -> dict[str, list[Function]]:
    """Those of the module's classes, by name."""
    found: dict[str, list[Function]] = {}
    for owner in ast.walk(tree):
        for member in owner.body if isinstance(owner, ast.ClassDef) else ():
            if isinstance(member, ast.FunctionDef):
                found.setdefault(member.name, []).append(member)
    return found


def _made_here(function: Function | ast.Lambda, parts: list[ast.AST]) -> set[str]:
    """The variables that only ever hold a list or dict display."""
    displays = {
        part.targets[0] if isinstance(part, ast.Assign) else part.target
        for part in parts
        if isinstance(part, ast.Assign | ast.AnnAssign) and isinstance(part.value, _DISPLAYS)
    }
    stores = [part for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
    others = {store.id for store in stores if store not in displays}
    others |= {part.arg for part in ast.walk(function) if isinstance(part, ast.arg)}
    others |= {name for part in parts if isinstance(part, ast.Global | ast.Nonlocal) for name in part.names}
    others |= {getattr(part, "asname", None) or getattr(part, "name", "") for part in parts}
    return {store.id for store in stores} - others
