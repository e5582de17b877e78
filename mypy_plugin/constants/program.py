"""The modules that run together, and what a name in one of them can refer to."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from mypy.nodes import MypyFile

from .modules import Binding, Module, Scope, is_installed
from .values import External

Origin = Module | Binding | External
Trail = list[tuple[Module, str]]
"""Each module-level name that a reference goes through."""
_BIND_ANY_NAME = ("globals", "locals", "vars", "exec")


class Sources:
    """Finds modules, and reads each once."""

    def __init__(self, loaded: Mapping[str, MypyFile], given: Mapping[str, str]) -> None:
        self.loaded, self.given = loaded, given
        self._modules: dict[tuple[str, str | None], Module] = {}

    def find(self, name: str, roots: Iterable[Path]) -> Module:
        """mypy's choice of file, or the code behind it if that is a stub. What mypy skipped is sought in `roots`."""
        tree = self.loaded.get(name)
        seen = self.given.get(name) or (tree.path if tree else None)
        path = None
        if name != "typedp" and not (seen and seen.endswith(".pyi") and is_installed(seen)):
            places = [root.joinpath(*name.split(".")) for root in roots]
            files = [str(file) for place in places for file in (place / "__init__.py", f"{place}.py", place)]
            files = [*([seen.removesuffix("i") if seen.endswith(".pyi") else seen] if seen else []), *files]
            path = next((file for file in files if os.path.exists(file)), None)
            if path is not None and path != seen and name.partition(".")[0] in sys.stdlib_module_names:
                path = None
        if (name, path) not in self._modules:
            self._modules[name, path] = Module(name, path)
        return self._modules[name, path]

    def roots(self, names: Iterable[str]) -> list[Path]:
        """The folders from which these modules are imported."""
        modules = [self.find(name, ()) for name in names]
        files = [(Path(module.path).absolute(), module) for module in modules if module.path]
        depths = [(file, module.name.count(".") + (file.name == "__init__.py")) for file, module in files]
        return list(dict.fromkeys(file.parents[depth] for file, depth in depths if depth < len(file.parents)))


class Program:
    def __init__(self, sources: Sources, entries: Iterable[str]) -> None:
        self._sources, self._entries = sources, list(entries)
        self._roots = sources.roots(self._entries)
        self.opened: dict[str, Module] = {}
        """Every module that an answer may have depended on."""

    def module(self, name: str) -> Module:
        if name not in self.opened:
            self.opened[name] = self._sources.find(name, self._roots)
        return self.opened[name]

    @cached_property
    def project(self) -> list[Module]:
        """The entries and what they import, short of installed libraries."""
        found = {name: self.module(name) for name in self._entries}
        pending = [module for module in found.values() if not module.is_installed or module.name in self._sources.given]
        for module in pending:
            for name in sorted(module.imported - found.keys()):
                parent = name.rpartition(".")[0]
                if (not parent or parent in found) and not (other := self.module(name)).is_installed:
                    pending.append(found.setdefault(name, other))
        return list(found.values())

    def with_project(self, module: Module) -> list[Module]:
        """The code that could change a name of this module."""
        return self.project if module in self.project else [module, *self.project]

    def origins(self, module: Module, name: str, trail: Trail) -> list[Origin]:
        """Everything that a module's own statements may bind a name to, through any number of imports."""
        if (module, name) in trail:
            return []
        trail.append((module, name))
        if module.path is None:
            inner = self.module(f"{module.name}.{name}") if module.name == "typedp" else None
            return [inner if inner and inner.is_package else External(f"{module.name}.{name}")]
        found = [origin for bound in self.bindings(module, name) for origin in self.followed(bound, name, trail)]
        if not found and module.is_package and (inner := self.module(f"{module.name}.{name}")).path is not None:
            return [inner]
        return list(dict.fromkeys(found))

    def bindings(self, module: Module, name: str) -> list[Binding]:
        own = module.bindings()
        stars = [star for star in own.get("*", []) if self._exports(self.source_of(star), name, set())]
        found = [*own.get(name, []), *stars, *module.global_bindings.get(name, [])]
        return sorted(found, key=lambda bound: (bound.scope is not module.tree, getattr(bound.node, "lineno", 0)))

    def followed(self, bound: Binding, name: str, trail: Trail) -> list[Origin]:
        if not isinstance(alias := bound.node, ast.alias):
            return [bound]
        if isinstance(bound.statement, ast.Import):
            return [self.module(alias.name if alias.asname else bound.name)]
        source, wanted = self.source_of(bound), name if alias.name == "*" else alias.name
        return self.origins(source, wanted, trail)

    def source_of(self, bound: Binding) -> Module:
        assert isinstance(bound.statement, ast.ImportFrom)
        return self.module(bound.module.absolute(bound.statement.module, bound.statement.level))

    def _exports(self, module: Module, name: str, seen: set[Module]) -> bool:
        """Whether a star import of the module may bind the name."""
        if module in seen:
            return False
        seen.add(module)
        if module.path is None:
            tree = self._sources.loaded.get(module.name)
            symbol = None if tree is None else tree.names.get(name)
            return tree is None or (symbol is not None and symbol.module_public)
        own = module.bindings()
        if "__all__" in own:
            listed = getattr(own["__all__"][0].statement, "value", None)
            if len(module.names("__all__")) == 1 and isinstance(listed, ast.List | ast.Tuple):
                if all(isinstance(item, ast.Constant) for item in listed.elts):
                    return any(getattr(item, "value", None) == name for item in listed.elts)
        elif name.startswith("_"):
            return False
        if name in own or name in module.global_bindings or any(map(module.names, _BIND_ANY_NAME)):
            return True
        return any(self._exports(self.source_of(star), name, seen) for star in own.get("*", []))

    def referents(self, module: Module, node: ast.AST) -> list[Origin | None]:
        """What an expression may be, whether or not it is constant. None stands for anything else."""
        if isinstance(node, ast.Name):
            scope = module.home_of(node)
            if scope is module.tree:
                return [*self.origins(module, node.id, [])] or [External(f"builtins.{node.id}")]
            return [None] if scope is None else self._in_scope(module, scope, node.id)
        if not isinstance(node, ast.Attribute):
            return [None]
        found: list[Origin | None] = []
        for owner in self.referents(module, node.value):
            if isinstance(owner, Module):
                found += self.origins(owner, node.attr, []) or [None]
            elif isinstance(owner, Binding) and isinstance(owner.node, ast.ClassDef):
                found += self._in_scope(owner.module, owner.node, node.attr) or [None]
            else:
                found.append(External(f"{owner.fullname}.{node.attr}") if isinstance(owner, External) else None)
        return found

    def _in_scope(self, module: Module, scope: Scope, name: str) -> list[Origin | None]:
        return [origin for bound in module.bindings(scope).get(name, []) for origin in self.followed(bound, name, [])]

    def fullname(self, module: Module, node: ast.AST) -> str | None:
        """The one function or class that an expression can be."""
        found = set(self.referents(module, node))
        only = found.pop() if len(found) == 1 else None
        return only.fullname if isinstance(only, External | Binding) else None
