"""One module's source: what each scope binds, and where each name is used. Each part is computed when first needed."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

from .. import names

Function = ast.FunctionDef | ast.AsyncFunctionDef
Scope = ast.Module | ast.ClassDef | Function | ast.Lambda
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

# Finding imports in the text spares parsing the modules that never mention a constant.
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+([.\w]+)[\s\\]+)?import\b[ \t]*(\([^)]*\)|(?:\\\n|[^\n#;])*)", re.M)
_IMPORT_CALL = re.compile(r"""(?:import_module|__import__)\(\s*["']([\w.]+)["']""")
_MAX_QUOTE = 50
_COMMENT = re.compile(r"#.*")
_ATTRIBUTE = re.compile(r"\.[\s\\]*(\w+)")


@dataclass(frozen=True, eq=False)
class Binding:
    """One place where a scope binds a name."""

    module: Module
    scope: Scope
    name: str
    node: ast.AST
    """The name that is assigned, the alias that is imported, or the definition."""
    statement: ast.AST
    blocks: tuple[ast.AST, ...]
    """The compound statements around it, inside its scope."""

    @property
    def place(self) -> str:
        return self.module.place(self.node)

    @property
    def fullname(self) -> str:
        owners = [self.scope, *self.module.around(self.scope)] if self.scope is not self.module.tree else []
        path = [owner.name for owner in reversed(owners) if isinstance(owner, ast.ClassDef | Function)]
        return ".".join([self.module.name, *path, self.name])

    @property
    def only_for_checkers(self) -> bool:
        line = getattr(self.node, "lineno", 0)
        return any(
            isinstance(block, ast.If)
            and last_name(block.test) in ("TYPE_CHECKING", "MYPY")
            and line <= (block.body[-1].end_lineno or line)
            for block in self.blocks
        )

    def is_annotated(self, *qualifiers: str) -> bool:
        """Whether its annotation has a word such as Final."""
        if not isinstance(self.statement, ast.AnnAssign):
            return False
        return not set(qualifiers).isdisjoint(re.findall(r"\w+", ast.unparse(self.statement.annotation)))


@dataclass(eq=False, repr=False)
class _Index:
    parents: dict[ast.AST, ast.AST] = field(default_factory=dict)
    names: dict[str, list[ast.Name]] = field(default_factory=lambda: defaultdict(list))
    attributes: dict[str, list[ast.Attribute]] = field(default_factory=lambda: defaultdict(list))
    statements: dict[type, list[ast.stmt]] = field(default_factory=lambda: defaultdict(list))


class Module:
    def __init__(self, name: str, path: str | None) -> None:
        """`path` is a `.py` file, the folder of a namespace package, or None where there is no source to read."""
        self.name, self.path = name, path
        self._bindings: dict[Scope, dict[str, list[Binding]]] = {}

    @cached_property
    def text(self) -> str:
        try:
            return decode_source(Path(self.path).read_bytes()) if self.path else ""
        except (OSError, SyntaxError, ValueError):
            return ""

    @cached_property
    def tree(self) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):  # then it cannot be imported either
            return ast.Module([], [])

    @cached_property
    def is_installed(self) -> bool:
        return self.path is None or names.in_library(f"{self.name}.") or is_installed(self.path)

    @property
    def is_package(self) -> bool:
        return self.path is not None and (self.path.endswith("__init__.py") or not self.path.endswith(".py"))

    def place(self, node: ast.AST) -> str:
        path = Path(os.path.abspath(self.path or self.name))
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return f"{shown}:{getattr(node, 'lineno', 1)}"

    def quote(self, node: ast.expr) -> str:
        """The start of an expression, as it is written."""
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        text = self._lines[node.lineno - 1][node.col_offset : end].decode()
        return f"`{text}`" if end and len(text) <= _MAX_QUOTE else f"`{text[:_MAX_QUOTE]}...`"

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.text.encode().split(b"\n")

    def absolute(self, name: str | None, level: int) -> str:
        """The module that `from ..name import` means here."""
        parts = self.name.split(".")
        package = parts[: max(len(parts) - level + self.is_package, 0)] if level else []
        return ".".join([*package, *([name] if name else [])])

    @cached_property
    def imported(self) -> set[str]:
        """Every name that may be a module which it imports, on any path."""
        found = {self.name, *_IMPORT_CALL.findall(self.text)}
        for source, listed in _IMPORT.findall(self.text):
            parts = _COMMENT.sub("", listed).replace("\\", " ").strip("()").split(",")
            base = self.absolute(source.lstrip("."), len(source) - len(source.lstrip(".")))
            found |= {base, *(f"{base}.{part.split()[0]}".lstrip(".") for part in parts if part.strip())}
        return {".".join(name.split(".")[: end + 1]) for name in found if name for end in range(name.count(".") + 1)}

    def may_import_locally(self, name: str) -> bool:
        return name in self._indented_imports

    @cached_property
    def _indented_imports(self) -> set[str]:
        inner = (found for found in _IMPORT.finditer(self.text) if found[0][0] in " \t;:")
        return {word for found in inner for word in re.findall(r"\w+", found[2])}

    def bindings(self, scope: Scope | None = None) -> dict[str, list[Binding]]:
        """What a scope binds by its own statements. Star imports are under "*"."""
        scope = scope or self.tree
        if (found := self._bindings.get(scope)) is None:
            found = self._bindings[scope] = {}
            for name, node, statement, blocks in _bound_in(scope):
                found.setdefault(name, []).append(Binding(self, scope, name, node, statement, blocks))
        return found

    @cached_property
    def global_bindings(self) -> dict[str, list[Binding]]:
        """What functions and classes bind at the top level, through `global`."""
        found: dict[str, list[Binding]] = {}
        for statement in self.statements(ast.Global) if re.search(r"global[ \t\\]", self.text) else ():
            assert isinstance(statement, ast.Global)
            scope = self.scope_of(statement)
            for name in statement.names if scope is not self.tree else ():
                found.setdefault(name, []).extend(self.bindings(scope).get(name, []))
        return found

    @cached_property
    def _index(self) -> _Index:
        index = _Index()
        pending: list[ast.AST] = [self.tree]
        for node in pending:
            if type(node) is ast.Name:
                index.names[node.id].append(node)
                continue
            if type(node) is ast.Attribute:
                index.attributes[node.attr].append(node)
            elif isinstance(node, ast.stmt):
                index.statements[type(node)].append(node)
            for child in ast.iter_child_nodes(node):
                index.parents[child] = node
                pending.append(child)
        return index

    @cached_property
    def _attribute_words(self) -> set[str]:
        return set(_ATTRIBUTE.findall(self.text))

    def names(self, name: str) -> list[ast.Name]:
        return self._index.names.get(name, []) if name in self.text else []

    def attributes(self, name: str) -> list[ast.Attribute]:
        return self._index.attributes.get(name, []) if name in self._attribute_words else []

    def statements(self, *kinds: type[ast.stmt]) -> list[ast.stmt]:
        return [statement for kind in kinds for statement in self._index.statements.get(kind, [])]

    def parent(self, node: ast.AST) -> ast.AST:
        return self._index.parents[node]

    def adopt(self, node: ast.AST, parent: ast.AST) -> None:
        """Place a node that the source only implies."""
        self._index.parents[node] = parent

    def renamed(self, name: str) -> set[str]:
        """The other names under which it imports something of this name."""
        return set(re.findall(rf"\b{name}[\s\\]+as[\s\\]+(\w+)", self.text)) if name in self.text else set()

    def is_in_annotation(self, node: ast.AST) -> bool:
        for holder in self.around(node):
            if node is getattr(holder, "annotation", None) or node is getattr(holder, "returns", None):
                return True
            node = holder
        return False

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes that hold it, innermost first."""
        while node is not self.tree:
            yield (node := self.parent(node))

    def scope_of(self, node: ast.AST) -> Scope:
        """The scope in which a node runs. Decorators, defaults and bases run outside what they belong to."""
        for holder in self.around(node):
            if isinstance(holder, Scope) and (
                node is holder.body if isinstance(holder, ast.Lambda) else isinstance(node, ast.stmt)
            ):
                return holder
            node = holder
        return self.tree

    def home_of(self, node: ast.Name) -> Scope | None:
        """The scope whose variable a name is. None for the variable of a comprehension."""
        child: ast.AST = node
        for holder in self.around(node):
            if isinstance(holder, COMPREHENSIONS) and any(
                isinstance(part, ast.Name) and part.id == node.id
                for clause in holder.generators
                for part in ast.walk(clause.target)
            ):
                if child is not holder.generators[0] or node not in ast.walk(holder.generators[0].iter):
                    return None
            child = holder
        scope = own = self.scope_of(node)
        while scope is not self.tree:
            found = self.bindings(scope).get(node.id, [])
            if isinstance(scope, ast.ClassDef):  # until it has bound the name, it reads the global
                found = [bound for bound in found if scope is own and _ends_before(bound.statement, node)]
            if found and found[0] in self.global_bindings.get(node.id, []):
                break
            if found:
                return scope
            scope = self.scope_of(scope)
        return self.tree


def is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def last_name(node: ast.AST) -> str | None:
    """Of `a.b`, `a.b(...)` or `a.b[...]`: "b"."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def parameters_of(function: Function | ast.Lambda) -> list[ast.arg]:
    given = function.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, [given.vararg, given.kwarg])]


def _ends_before(statement: ast.AST, node: ast.expr) -> bool:
    return (getattr(statement, "end_lineno", 0), getattr(statement, "end_col_offset", 0)) <= (
        node.lineno,
        node.col_offset,
    ) or not isinstance(statement, ast.Assign | ast.AnnAssign | ast.ClassDef | Function)


def _bound_in(scope: Scope) -> Iterator[tuple[str, ast.AST, ast.AST, tuple[ast.AST, ...]]]:
    if isinstance(scope, Function | ast.Lambda):
        yield from ((parameter.arg, parameter, scope, ()) for parameter in parameters_of(scope))
    body: list[ast.AST] = [scope.body] if isinstance(scope, ast.Lambda) else [*scope.body]
    pending: list[tuple[ast.AST, ast.AST, tuple[ast.AST, ...]]] = [(node, node, ()) for node in reversed(body)]
    while pending:
        node, statement, blocks = pending.pop()
        children: list[ast.AST] = []
        match node:
            case ast.Name():
                if type(node.ctx) is not ast.Load:
                    yield node.id, node, statement, blocks
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                if all(last_name(decorator) != "overload" for decorator in node.decorator_list):
                    yield node.name, node, node, blocks
                children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt)]
            case ast.alias():
                yield node.asname or node.name.partition(".")[0], node, statement, blocks
            case ast.Lambda():
                children = [node.args]
            case ast.AnnAssign(value=None) | ast.Constant():
                pass
            case ast.comprehension():
                children = [node.iter, *node.ifs]
            case _:
                if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar | ast.MatchMapping):
                    if name := node.rest if isinstance(node, ast.MatchMapping) else node.name:
                        yield name, node, statement, blocks
                children = list(ast.iter_child_nodes(node))
        for child in reversed(children):
            inner = isinstance(child, ast.stmt)
            pending.append((child, child, (*blocks, statement)) if inner else (child, statement, blocks))
