"""What a run can reach by name: checked functions anywhere, and the helpers in their modules."""

from __future__ import annotations

import dis
import functools
import inspect
import types
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from typedp.core.checked import Checked
from typedp.core.private import HasBound

_ATOMS = (int, float, str, bytes, types.NoneType, HasBound)
_SPECIAL = ("__wrapped__", "__func__", "__init__", "__post_init__", "__call__")


def reached_from(*start: object) -> list[Checked | types.FunctionType]:
    """It errs toward more. The library's own functions are left out."""
    found: dict[int, Any] = {}
    names: set[str] = set(_SPECIAL)
    modules: set[str] = set()
    read: dict[int, Checked | types.FunctionType] = {}
    fresh, known = list(start), None
    while known != (known := (len(names), len(modules))) or fresh:
        found |= {id(value): value for value in fresh}
        fresh = []
        for value in found.values():
            if isinstance(value, Checked) and not _is_ours(value._function):
                modules.add(value._function.__module__)
                read[id(value)] = value
            if isinstance(value, types.FunctionType) and value.__module__ in modules and id(value) not in read:
                read[id(value)] = value
                fresh += [value.__defaults__, value.__kwdefaults__, *_named_by(value.__code__, value, names)]
            fresh += _held_by(value, names)
        fresh = [value for value in fresh if id(value) not in found and not isinstance(value, _ATOMS)]
    return list(read.values())


def _is_ours(function: Any) -> bool:
    return str(function.__module__).startswith("typedp.")


def _named_by(code: types.CodeType, function: types.FunctionType, names: set[str]) -> Iterator[object]:
    names.update(code.co_names)
    yield from (function.__globals__.get(name) for name in code.co_names)
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            yield from _imported(step.argval, code.co_names, function.__globals__.get("__package__") or "")
        elif isinstance(step.argval, types.CodeType):
            yield from _named_by(step.argval, function, names)


def _imported(path: str, names: tuple[str, ...], package: str) -> Iterator[object]:
    """What an import in a body may give, be it absolute or relative."""
    parts = package.split(".") if package else []
    for depth in range(len(parts) + 1):
        base = ".".join(filter(None, [*parts[:depth], path]))
        with suppress(ImportError, ValueError):
            yield import_module(base)
            __import__(base, fromlist=names)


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
    if type(value) in (tuple, list, set, frozenset, dict):
        return
    for name in names:
        held = inspect.getattr_static(value, name, None)
        if isinstance(held, types.MemberDescriptorType) and not isinstance(value, type):
            held = getattr(value, name, None)
        yield held
    yield from value.__bases__ if isinstance(value, type) else [type(value)]
