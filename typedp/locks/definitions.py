"""The top-level definitions of a project that some code names, directly or not. Nothing is imported or run.

A check and a run both read them here, so the two cannot disagree about the same files.
"""

from __future__ import annotations

import ast
import copy
import hashlib
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from typedp.core.source_form import canonical_text, names_read
from typedp.locks.file import file_key

DIGEST = "sha256:"
_LONGEST_VALUE = 200
_WHOLE_MODULE = -1
_CHANGING = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "setdefault", "sort", "update"}
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class _Import(NamedTuple):
    level: int
    parts: tuple[str, ...]


class Source:
    """One file's top-level names."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path, self.content = path, content
        with warnings.catch_warnings(action="ignore"):  # Python gives them when it imports the file
            self.tree = ast.parse(content, path.name)
        self.bindings: dict[str, list[ast.stmt]] = {}
        for statement in (part for item in self.tree.body for part in _unwrapped(item)):
            for name in dict.fromkeys(_changed_by(statement)):
                self.bindings.setdefault(name, []).append(statement)
        self.imports = _imports(_top_level(self.tree.body))

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.Call)]

    def family(self, name: str | None) -> list[str]:
        """The name, and for a class also this file's subclasses and instances, which decide what its methods do."""
        found = [name] if name is not None and name in self.bindings else []
        for member in found:  # it grows meanwhile
            if any(isinstance(statement, ast.ClassDef) for statement in self.bindings[member]):
                found += [other for other, origins in self._origins.items() if member in origins and other not in found]
        return found

    @cached_property
    def _origins(self) -> dict[str, set[str]]:
        return {name: {*chain.from_iterable(map(_made_from, items))} for name, items in self.bindings.items()}

    @cached_property
    def rebound(self) -> set[str]:
        """The names that a function declares global."""
        return {name for node in ast.walk(self.tree) if isinstance(node, ast.Global) for name in node.names}


_source = lru_cache(maxsize=256)(Source)


@dataclass(frozen=True)
class Definition:
    source: Source
    name: str

    @property
    def statements(self) -> list[ast.stmt]:
        return self.source.bindings[self.name]

    @property
    def value(self) -> ast.expr | None:
        """If it is bound by one plain assignment."""
        match self.statements:
            case [ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(target=ast.Name(), value=value)]:
                return value
        return None


class Reference(NamedTuple):
    source: Source
    written: tuple[str, ...]
    """A name of that file, and the attributes that lead through modules to the target. Empty for a whole module."""
    target: Definition | str
    """Text for a name of a library."""
    is_local: bool = False
    """Whether a function imports the name as it runs."""


class Project:
    """The files in a lock's folder. Imports are looked for there, around the file that the reading starts from."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.realpath(folder))
        self._sources: dict[Path, Source] = {}

    def source(self, path: str | Path) -> Source:
        if (real := Path(os.path.realpath(path))) not in self._sources:
            self._sources[real] = _source(real, real.read_bytes())
        return self._sources[real]

    def label(self, definition: Definition) -> str:
        return f"{file_key(definition.source.path, self.folder)}:{definition.name}"

    def reach(self, source: Source, nodes: Sequence[ast.AST] = (), name: str | None = None) -> Reach:
        """From expressions in a file, or from one of its names."""
        above = [folder for folder in source.path.parents if folder.is_relative_to(self.folder)] or [source.path.parent]
        roots = [folder for folder in above if not (folder / "__init__.py").exists()] or [above[-1].parent]
        reach = Reach(self, [*roots, self.folder / "src"])
        reach.follow(source, nodes, [Definition(source, member) for member in source.family(name)])
        return reach


class Reach:
    def __init__(self, project: Project, roots: Sequence[Path]) -> None:
        self._project, self._roots = project, roots
        self.definitions: dict[Definition, list[Reference]] = {}
        """Each with what it names."""

    def follow(self, source: Source, nodes: Sequence[ast.AST], pending: list[Definition]) -> None:
        pending += [item.target for item in self._references(source, nodes) if isinstance(item.target, Definition)]
        while pending:
            if (definition := pending.pop()) not in self.definitions:
                named = self.definitions[definition] = self._references(definition.source, definition.statements)
                pending += [item.target for item in named if isinstance(item.target, Definition)]

    def fingerprints(self) -> dict[str, str]:
        """A short value as it is written, and a digest of anything else."""
        found = {}
        for definition, references in self.definitions.items():
            value, label = definition.value, self._project.label
            if value is None or _has_template(value) or len(text := ast.unparse(value)) > _LONGEST_VALUE:
                targets = (
                    label(item.target) if isinstance(item.target, Definition) else item.target for item in references
                )
                words = [_ordered_text(definition), *sorted(targets)]
                text = DIGEST + hashlib.sha256(ascii(words).encode()).hexdigest()[:16]
            found[label(definition)] = text
        return found

    def _references(self, source: Source, nodes: Sequence[ast.AST]) -> list[Reference]:
        local = _imports(part for node in nodes for part in ast.walk(node))
        found = []
        for dotted in dict.fromkeys(name for node in nodes for name in names_read(node)):
            parts = tuple(dotted.split("."))
            targets = [(item, False) for item in self._in_file(source, parts, frozenset())]
            for imported in local.get(parts[0], ()):
                targets += [(item, True) for item in self._imported(source, imported, parts[1:], frozenset())]
            for (target, unused), is_local in targets:
                path = () if unused == _WHOLE_MODULE else parts[: max(1, len(parts) - unused)]
                found.append(Reference(source, path, target, is_local))
        return list(dict.fromkeys(found))

    def _in_file(
        self, source: Source, parts: tuple[str, ...], seen: frozenset[object]
    ) -> Iterator[tuple[Definition | str, int]]:
        """What a dotted name may mean, with the number of its last parts that are attributes of that."""
        if (step := (source, parts[0])) in seen:
            return
        if parts[0] in source.bindings:
            yield Definition(source, parts[0]), len(parts) - 1
        for imported in source.imports.get(parts[0], ()):
            yield from self._imported(source, imported, parts[1:], seen | {step})
        if parts[0] not in source.bindings and parts[0] not in source.imports:
            for imported in source.imports.get("*", ()):
                found = self._imported(source, imported, parts, seen | {step})
                yield from (item for item in found if isinstance(item[0], Definition))

    def _imported(
        self, source: Source, imported: _Import, rest: tuple[str, ...], seen: frozenset[object]
    ) -> Iterator[tuple[Definition | str, int]]:
        parts = (*imported.parts, *rest)
        is_library = not imported.level and (parts[0] == "typedp" or parts[0] in sys.stdlib_module_names)
        roots = source.path.parents[imported.level - 1 : imported.level] if imported.level else self._roots
        for root in () if is_library else roots:
            found: list[tuple[Definition | str, int]] = []
            for size in range(0 if imported.level else 1, len(parts) + 1):
                place = root.joinpath(*parts[:size])
                files = [place / "__init__.py", *([place.with_name(f"{place.name}.py")] if size else [])]
                for file in [file for file in files if os.path.isfile(file)][:1]:
                    inner = self._project.source(file)
                    if size < len(parts):
                        found += self._in_file(inner, parts[size:], seen)
                    elif not found:  # the module itself is handed on, so any of its names may be read
                        found += [(Definition(inner, name), _WHOLE_MODULE) for name in inner.bindings]
            if found:
                yield from found
                return
        yield ".".join(parts), 0


def _made_from(statement: ast.stmt) -> Iterator[str]:
    """The names in a class's bases, or in what an assignment calls."""
    if isinstance(statement, ast.ClassDef):
        parts = statement.bases
    else:
        nodes = () if isinstance(statement, SCOPES) else ast.walk(statement)
        parts = [node.func for node in nodes if isinstance(node, ast.Call)]
    return (node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name))


def _has_template(node: ast.AST) -> bool:
    """Versions of Python write f-strings differently."""
    return any(isinstance(part, ast.JoinedStr) for part in ast.walk(node))


def written(node: ast.AST) -> str:
    """On one line, the same under each version of Python."""

    class Elide(ast.NodeTransformer):
        def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
            parts = (part.value if isinstance(part, ast.Constant) else "{…}" for part in node.values)
            return ast.Name(f"f{''.join(map(str, parts))!r}")

    return ast.unparse(Elide().visit(copy.deepcopy(node)))


def _top_level(statements: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Also those in the blocks of other statements."""
    for statement in statements:
        yield statement
        if not isinstance(statement, SCOPES):
            yield from _top_level(_inner_statements(statement))


def _inner_statements(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from _inner_statements(child)


def _changed_by(statement: ast.stmt) -> Iterator[str]:
    """The names that it binds, or whose items it sets. An `if` or a loop counts whole, since its test decides."""
    if isinstance(statement, SCOPES):
        yield statement.name
        return
    for child in ast.iter_child_nodes(statement):
        for part in () if isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case) else ast.walk(child):
            is_stored = isinstance(getattr(part, "ctx", None), ast.Store | ast.Del)
            if isinstance(part, ast.comprehension):
                break
            if is_stored or (isinstance(part, ast.Attribute) and part.attr in _CHANGING):
                while isinstance(part, ast.Attribute | ast.Subscript):
                    part = part.value
                yield from [part.id] if isinstance(part, ast.Name) else []
    for inner in _inner_statements(statement):
        yield from _changed_by(inner)


def _unwrapped(statement: ast.stmt) -> list[ast.stmt]:
    """The block that starts a script is no part of the definitions in it."""
    if isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'":
        return [*statement.body, *statement.orelse]
    return [statement]


def _imports(nodes: Iterable[ast.AST]) -> dict[str, list[_Import]]:
    found: dict[str, list[_Import]] = {}
    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            if isinstance(node, ast.ImportFrom):
                module = node.module.split(".") if node.module else []
                imported = _Import(node.level, (*module, *[alias.name] * (alias.name != "*")))
            else:
                imported = _Import(0, tuple(alias.name.split(".")[: None if alias.asname else 1]))
            found.setdefault(alias.asname or alias.name.partition(".")[0], []).append(imported)
    return found


@lru_cache(maxsize=4096)
def _ordered_text(definition: Definition) -> str:
    """The same wherever a class has its methods, and in whatever order independent assignments are."""
    statements = copy.deepcopy(definition.statements)
    functions = [node for item in statements for node in ast.walk(item) if isinstance(node, ast.FunctionDef)]
    for node in (part for function in functions for part in ast.walk(function)):
        for field in ("body", "orelse") if not isinstance(node, ast.ClassDef) else ():
            if isinstance(block := getattr(node, field, None), list):
                block[:] = _in_order(block)
    for node in (node for item in statements for node in ast.walk(item)):
        if isinstance(node, ast.ClassDef):  # the order of its fields does count
            node.body.sort(key=lambda member: member.name if isinstance(member, SCOPES) else "")
    return canonical_text(statements)


def _in_order(block: list[ast.stmt]) -> list[ast.stmt]:
    """Each statement goes just after the last one that it cannot pass. Only plain assignments pass one another."""
    ranked: list[tuple[int, str, ast.stmt]] = []
    floor = top = 0
    set_at: dict[str, int] = {}
    read_at: dict[str, int] = {}
    for statement in block:
        parts = list(ast.walk(statement))
        is_plain = isinstance(statement, ast.Assign | ast.AnnAssign) and not any(
            isinstance(part, ast.Attribute | ast.Subscript)
            and (not isinstance(part.ctx, ast.Load) or getattr(part, "attr", "") in _CHANGING)
            for part in parts
        )
        names = [part for part in parts if isinstance(part, ast.Name)]
        stored = [part.id for part in names if not isinstance(part.ctx, ast.Load)]
        waits = [*(set_at.get(part.id, 0) for part in names), *(read_at.get(name, 0) for name in stored)]
        rank = max([floor, *waits]) + 1 if is_plain else top + 1
        floor, top = floor if is_plain else rank, max(top, rank)
        set_at.update(dict.fromkeys(stored, rank))
        read_at.update({part.id: max(rank, read_at.get(part.id, 0)) for part in names})
        ranked.append((rank, canonical_text(statement) if is_plain else "", statement))
    return [statement for *_, statement in sorted(ranked, key=lambda item: item[:2])]
