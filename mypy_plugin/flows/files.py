"""Telling that two calls may read the same file, by how each path is put together."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Hashable
from itertools import islice, product

from .graph import Node
from .model import Model

_MOST_SPELLINGS = 32
_DEEPEST = 100


class Files:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._origins: dict[Node, list[Node]] = {}
        for target, source in model.copies:
            self._origins.setdefault(target, []).append(source)
        self._spellings: dict[Node, list[Hashable]] = {}

    def spellings(self, path: Node, depth: int = 0) -> list[Hashable]:
        """What a value may be: a text, a value that is made only once, or an operation on those."""
        if path not in self._spellings and depth < _DEEPEST:
            self._spellings[path] = []
            self._spellings[path] = [*dict.fromkeys(self._spell(path, depth + 1))][:_MOST_SPELLINGS]
        return self._spellings.get(path, [])

    def _spell(self, path: Node, depth: int) -> list[Hashable]:
        operation, operands = self._model.forms.get(path, ("", ()))
        if operation in ("path", "text", "part"):
            return self._combined(operation, operands, depth)
        if found := [item for origin in self._origins.get(path, ()) for item in self.spellings(origin, depth)]:
            return found
        if operands:
            return self._combined(operation, operands, depth)
        if isinstance(place := path.site.place, ast.Constant):
            return [place.value]
        return [path] if operation or path.things else []

    def _combined(self, operation: str, operands: tuple[Node, ...], depth: int) -> list[Hashable]:
        choices = product(*(self.spellings(operand, depth) for operand in operands))
        return [_joined(operation, parts) for parts in islice(choices, _MOST_SPELLINGS)]


def _joined(operation: str, parts: tuple[Hashable, ...]) -> Hashable:
    if operation in ("path", "text") and parts and all(isinstance(part, str | int) for part in parts):
        texts = list(map(str, parts))
        return posixpath.normpath(posixpath.join(*texts)) if operation == "path" else "".join(texts)
    return parts[0] if operation in ("path", "text") and len(parts) == 1 else (operation, *parts)
