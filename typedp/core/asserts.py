"""`python -O` removes `assert`, on which a proof may rest. This finds the asserts that a run can reach."""

from __future__ import annotations

import ast
import functools
import inspect
import types
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from typedp.core.checked import Checked
from typedp.core.errors import PrivacyError
from typedp.core.private import HasBound

_ATOMS = (int, float, str, bytes, types.NoneType, HasBound)


def refuse_removed_asserts(*start: object) -> None:
    """Follow names from an analysis and its arguments, to checked functions and to the helpers in their modules."""
    found: dict[int, Any] = {}
    names: set[str] = set()
    modules: set[str] = set()
    read: set[int] = set()
    fresh, known = list(start), None
    while known != (known := (len(found), len(names), len(modules))) or fresh:
        found |= {id(value): value for value in fresh}
        fresh = []
        for value in list(found.values()):
            if isinstance(value, Checked) and not _is_ours(value._function):
                modules.add(value._function.__module__)
            if isinstance(value, types.FunctionType) and value.__module__ in modules and id(value) not in read:
                read.add(id(value))
                fresh += _named_by(value, names)
            fresh += _held_by(value, names)
        fresh = [value for value in fresh if id(value) not in found and not isinstance(value, _ATOMS)]


def _is_ours(value: Any) -> bool:
    """The library's own asserts only narrow types, and no argument can make one fail."""
    return str(getattr(value, "__module__", "")).startswith("typedp.")


def _named_by(function: types.FunctionType, names: set[str]) -> Iterator[object]:
    for node in ast.walk(_source_of(function)):
        if isinstance(node, ast.Assert) or (isinstance(node, ast.Name) and node.id == "__debug__"):
            raise _refusal(function, "has an assert")
        if isinstance(node, ast.Name) and node.id in function.__globals__:
            yield function.__globals__[node.id]
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names.update(alias.name for alias in node.names)
            yield from _imported_by(node, function)
    yield from (function.__defaults__, function.__kwdefaults__)


def _source_of(function: types.FunctionType) -> ast.AST:
    try:
        source = inspect.getsource(function.__code__)
        return ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    except (OSError, SyntaxError):
        raise _refusal(function, "has no source that shows it to be free of asserts") from None


def _imported_by(node: ast.Import | ast.ImportFrom, function: types.FunctionType) -> Iterator[object]:
    paths = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base = "." * node.level + (node.module or "")
        paths = [base, *(f"{base}.{name}" if node.module else base + name for name in paths)]
    for path in paths:
        with suppress(ImportError):
            yield import_module(path, function.__globals__.get("__package__"))


def _held_by(value: Any, names: set[str]) -> Iterator[object]:
    if isinstance(value, Checked):
        yield from (value._function, *value._receiver)
    elif isinstance(value, tuple | list | set | frozenset | dict):
        yield from value.values() if isinstance(value, dict) else value
    elif isinstance(value, functools.partial):
        yield from (value.func, *value.args, *value.keywords.values())
    elif isinstance(value, types.MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, property | functools.cached_property):
        yield value.fget if isinstance(value, property) else value.func
    elif isinstance(value, types.FunctionType) and not _is_ours(value):
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # it is not bound yet
                yield cell.cell_contents
    special = ("__wrapped__", "__func__", "__init__", "__post_init__", "__call__")
    for name in (*names, *special):
        held = inspect.getattr_static(value, name, None)
        if isinstance(held, types.MemberDescriptorType) and not isinstance(value, type):
            held = getattr(value, name, None)
        yield held
    yield from value.__bases__ if isinstance(value, type) else [type(value)]


def _refusal(function: types.FunctionType, fault: str) -> PrivacyError:
    return PrivacyError(
        f'"{function.__qualname__}" {fault}, and python -O removes those although a proof may rest on one. '
        "Run without -O, or raise an error under an if instead"
    )
