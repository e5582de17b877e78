"""The objects that a function's code names, found in its bytecode without running any of it."""

from __future__ import annotations

import dis
import functools
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import NamedTuple

from typedp.core.checked import Checked

_HEADERS = ("columns", "column_names", "width")
"""What a frame says of its columns, and not of its rows."""
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_MISSING = object()

_Position = tuple[int, int]


class _Path(NamedTuple):
    """A dotted name."""

    is_global: bool
    names: list[str]
    start: _Position
    end_of_call: _Position
    """Where the first call that starts with it ends."""


def named_objects(function: object, arguments: Mapping[str, object], *, exempt: object) -> Iterator[tuple[str, object]]:
    """Each global, closure cell, default and attribute of one, in the function and in the user's helpers that it names.

    What stands inside a call of `exempt` is left out.
    """
    pending = [(function, arguments), *(found for value in arguments.values() for found in _functions(value, None))]
    seen: set[tuple[int, ...]] = set()
    for current, given in pending:
        if not isinstance(current, FunctionType) or (key := (id(current), *map(id, given.values()))) in seen:
            continue
        if current.__globals__.get("__name__", "").startswith("typedp."):
            continue
        if current.__code__.co_filename.startswith(_LIBRARIES) and current.__module__ != function.__module__:
            continue
        seen.add(key)
        variables = {**_enclosed(current), **given}
        skipped: list[tuple[_Position, _Position]] = []
        for path in _paths(current.__code__):
            if any(start < path.start < end for start, end in skipped):
                continue
            owner, value = None, (current.__globals__ if path.is_global else variables).get(path.names[0], _MISSING)
            for length, name in enumerate([*path.names[1:], None], 1):
                if value is exempt:
                    skipped.append((path.start, path.end_of_call))
                if value is _MISSING or value is exempt or name in _HEADERS:
                    break
                yield ".".join(path.names[:length]), value
                if name is None:
                    pending += _functions(value, owner)
                else:
                    owner, value = value, _attribute(value, name)


def _enclosed(function: FunctionType) -> dict[str, object]:
    code, defaults = function.__code__, function.__defaults__ or ()
    found = dict(zip(reversed(code.co_varnames[: code.co_argcount]), reversed(defaults), strict=False))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            found[name] = cell.cell_contents
    return found | (function.__kwdefaults__ or {})


def _attribute(owner: object, name: str) -> object:
    if type(owner) is ModuleType:
        lazy = owner is sys.modules["typedp"]
        return getattr(owner, name, _MISSING) if lazy else vars(owner).get(name, _MISSING)
    value = inspect.getattr_static(owner, name, _MISSING)
    if type(value) is MemberDescriptorType and not isinstance(owner, type):  # a slot
        return getattr(owner, name, _MISSING)
    return value


def _functions(value: object, owner: object) -> Iterator[tuple[object, Mapping[str, object]]]:
    """What calling the value runs, with the arguments that are already bound."""
    kind = type(value)  # isinstance would ask a proxy for its class
    if issubclass(kind, Checked) and isinstance(value, Checked):
        yield from _functions(value._function, value._receiver[0] if value._receiver else owner)
    elif kind is MethodType and isinstance(value, MethodType):
        yield from _functions(value.__func__, value.__self__)
    elif kind is FunctionType and isinstance(value, FunctionType):
        is_method = owner is not None and not isinstance(owner, ModuleType) and value.__code__.co_argcount
        yield value, {value.__code__.co_varnames[0]: owner} if is_method else {}
    elif kind in (functools.partial, functools.cached_property, property):
        yield from _functions(getattr(value, "fget" if kind is property else "func"), owner)
    elif kind in (staticmethod, classmethod, functools._lru_cache_wrapper):
        yield from _functions(getattr(value, "__wrapped__", None), None if kind is staticmethod else owner)
    elif issubclass(kind, type) and type(made := _attribute(value, "__init__")) is FunctionType:
        yield made, {}


@functools.lru_cache(maxsize=4096)
def _paths(code: CodeType) -> list[_Path]:
    """In the order of the source, with those of nested code."""
    found: list[tuple[bool, list[str], _Position]] = []
    calls: dict[_Position, _Position] = {}
    is_open = False
    for step in dis.get_instructions(code):
        place = step.positions or dis.Positions()
        start = (place.lineno or 0, place.col_offset or 0)
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            if is_open:
                found[-1][1].append(step.argval)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF") or "LOAD_FAST" in step.opname:
            names = step.argval if isinstance(step.argval, tuple) else [step.argval]
            found += [(step.opname in ("LOAD_GLOBAL", "LOAD_NAME"), [name], start) for name in names]
            is_open = True
        elif step.opname != "EXTENDED_ARG":
            is_open = False
            if step.opname.startswith("CALL"):
                calls.setdefault(start, (place.end_lineno or 0, place.end_col_offset or 0))
    paths = [_Path(is_global, names, start, calls.get(start, start)) for is_global, names, start in found]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):  # its own variables hide those of the same name here
            own = {*inner.co_varnames, *inner.co_cellvars}
            paths += [path for path in _paths(inner) if path.is_global or path.names[0] not in own]
    return sorted(paths, key=lambda path: path.start)
