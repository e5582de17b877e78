"""Making mypy's cache and daemon see an edit that changes no type, such as a new value or a new rebinding."""

from __future__ import annotations

import hashlib
import itertools
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from mypy.nodes import GDEF, MypyFile, SymbolTableNode, Var
from mypy.types import UnboundType

import typedp

from ..constants.modules import Module, is_installed

_MARKER = "typedp-source"
_parses = itertools.count()


def code_digest(path: str) -> str:
    """For the cache. It becomes part of the module's interface, so whatever depends on that is checked again."""
    if path.endswith(".pyi") and is_installed(path):  # no constant is read from behind it
        return ""
    try:
        return hashlib.sha256(Path(path.removesuffix("i")).read_bytes()).hexdigest()
    except OSError:
        return ""


@cache
def library_version() -> str:
    """It changes with any edit to the library or to the plugin, and with each installation."""
    files = sources_in(Path(typedp.__file__).parent, Path(__file__).parents[1])
    return hashlib.sha256(str([os.stat(file).st_mtime_ns for file in files]).encode()).hexdigest()[:32]


def sources_in(*folders: str | Path) -> list[str]:
    found = []
    for home, inner, files in itertools.chain(*map(os.walk, folders)):
        inner[:] = [name for name in inner if name != "__pycache__"]
        found += [f"{home}{os.sep}{name}" for name in files if name.endswith(".py")]
    return sorted(found)


def mark_fresh_trees(trees: Mapping[str, MypyFile]) -> None:
    """For the daemon, which compares symbols. Each parse of a file gives a hidden symbol another type.

    A change to a module's marker counts as one to the markers of the modules that import it.
    """
    for name, tree in trees.items():
        if _MARKER in tree.names or "typeshed" in tree.path:
            continue
        if (module := Module(name, tree.path.removesuffix("i"))).is_installed:
            continue
        marker = Var(_MARKER, UnboundType(str(next(_parses))))
        marker._fullname = f"{name}.{_MARKER}"
        tree.names[_MARKER] = SymbolTableNode(GDEF, marker, module_public=False, module_hidden=True, no_serialize=True)
        for other in module.imported - {name}:
            tree.plugin_deps.setdefault(_trigger(other), set()).add(_trigger(name))


def recheck_on_edit(tree: MypyFile, targets: Iterable[str]) -> None:
    """Have the daemon check these parts of a module again, when any module that it imports is edited."""
    tree.plugin_deps.setdefault(_trigger(tree.fullname), set()).update(targets)


def _trigger(module: str) -> str:
    return f"<{module}.{_MARKER}>"
