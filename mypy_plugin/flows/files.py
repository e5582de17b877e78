"""Telling that two calls read the same file."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from ..constants.modules import Module

_PATH_KEYWORDS = ("path", "source", "file", "filepath_or_buffer")


def file_read_by(module: Module, call: ast.AST) -> Hashable | None:
    """Equal for equal paths: a literal, or an expression whose names are each bound once."""
    if not isinstance(call, ast.Call):
        return None
    paths = [*call.args[:1], *(option.value for option in call.keywords if option.arg in _PATH_KEYWORDS)]
    if not paths:
        return None
    if isinstance(path := paths[0], ast.Constant):
        return path.value
    homes = [(part.id, module.home_of(part)) for part in ast.walk(path) if isinstance(part, ast.Name)]
    is_fixed = all(home is not None and len(module.bindings(home).get(name, ())) <= 1 for name, home in homes)
    return (ast.dump(path), *homes) if is_fixed else None
