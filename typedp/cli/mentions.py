"""Where the checked files name each analysis: this tells a helper from an analysis that a budget may start."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from typedp.verdicts import Verdict


class Place(NamedTuple):
    file: str
    line: int


@dataclass
class Mentions:
    """Analyses are given by the place of their `def`. Names match loosely, so that an alias is not missed."""

    called: set[Place] = field(default_factory=set)
    """Named in the body of another analysis, which pays for it."""
    imported: set[Place] = field(default_factory=set)
    started: dict[Place, Place] = field(default_factory=dict)
    """Named anywhere else, and the first such place."""
    library_runs: dict[Place, str] = field(default_factory=dict)
    """Calls of `run` on one of typedp's ready-made analyses, with its name."""


def find_mentions(files: Sequence[str], verdicts: Sequence[Verdict]) -> Mentions:
    found = Mentions()
    by_name: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        if verdict.kind == "analysis":
            by_name.setdefault(verdict.fullname.rpartition(".")[2], []).append(verdict)
    marked = {Place(verdict.file, verdict.line) for verdict in verdicts}
    trees = dict(_parsed(dict.fromkeys([*files, *(verdict.file for verdict in verdicts)])))
    methods = {
        Place(file, item.lineno)
        for file, tree in trees.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
        for item in node.body
    }
    for file, tree in trees.items():
        _File(file, tree, by_name, marked, methods).read(found)
    return found


def _parsed(files: dict[str, None]) -> Iterator[tuple[str, ast.Module]]:
    for file in files:
        try:
            yield file, ast.parse(Path(file).read_bytes())
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue  # the gate has refused this file already


@dataclass
class _File:
    path: str
    tree: ast.Module
    by_name: dict[str, list[Verdict]]
    marked: set[Place]
    methods: set[Place]
    imports: dict[str, set[str]] = field(default_factory=dict)
    """The dotted names that a local name may stand for."""
    starred: list[str] = field(default_factory=list)

    def read(self, found: Mentions) -> None:
        self._read_imports(found)
        pending: list[tuple[ast.AST, Place | None]] = [(self.tree, None)]
        while pending:
            node, inside = pending.pop()
            children = [(child, inside) for child in ast.iter_child_nodes(node)]
            if isinstance(node, ast.FunctionDef) and (own := Place(self.path, node.lineno)) in self.marked:
                children = [(child, own if isinstance(child, ast.stmt) else inside) for child, _ in children]
            elif isinstance(node, ast.Call) and node.args and inside is None:
                if any(name.startswith("typedp.testing.") for name in self._dotted(node.func)):
                    children = [(child, inside) for child, _ in children if child is not node.args[0]]
                elif isinstance(node.func, ast.Attribute) and node.func.attr == "run":
                    for name in self._dotted(node.args[0]):
                        if name.startswith("typedp."):
                            found.library_runs[Place(self.path, node.lineno)] = name
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                for analysis in self._analyses(node):
                    if inside is None:
                        found.started.setdefault(analysis, Place(self.path, node.lineno))
                    elif inside != analysis:
                        found.called.add(analysis)
            pending += reversed(children)

    def _read_imports(self, found: Mentions) -> None:
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    dotted = alias.name if alias.asname else alias.name.partition(".")[0]
                    self.imports.setdefault(alias.asname or dotted, set()).add(dotted)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    if alias.name == "*":
                        self.starred.append(node.module or "")
                    self.imports.setdefault(alias.asname or alias.name, set()).add(f"{node.module}.{alias.name}")
                    found.imported.update(Place(item.file, item.line) for item in self.by_name.get(alias.name, ()))

    def _dotted(self, node: ast.expr) -> set[str]:
        """What an expression may name in another module."""
        attributes = ""
        while isinstance(node, ast.Attribute):
            attributes = f".{node.attr}{attributes}"
            node = node.value
        if not isinstance(node, ast.Name):
            return set()
        return {root + attributes for root in self.imports.get(node.id, ())}

    def _analyses(self, node: ast.Name | ast.Attribute) -> Iterator[Place]:
        written = node.attr if isinstance(node, ast.Attribute) else node.id
        imported = {name.rpartition(".")[2] for name in self._dotted(node) if not name.startswith("typedp.")}
        for name in imported | {written}:
            for verdict in self.by_name.get(name, ()):
                place = Place(verdict.file, verdict.line)
                is_local = isinstance(node, ast.Name) and (verdict.file == self.path or bool(self.starred))
                if name in imported or is_local or (place in self.methods and isinstance(node, ast.Attribute)):
                    yield place
