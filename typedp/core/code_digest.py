"""Digests of an analysis's code and of public values, equal in every process, on every machine and Python version.

A digest covers the functions, classes and constants of the same project that the code names, at any depth. Libraries
count by name only, and private values by their kind, schema and unit. It notices changes; it does not stop forgery.
"""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import numbers
import os
import re
import sys
import sysconfig
import typing
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import PurePath
from types import FunctionType, MappingProxyType, MethodType, ModuleType, SimpleNamespace
from typing import Any
from uuid import UUID

import numpy as np

from typedp.core.analysis import Analysis
from typedp.core.checked import Checked
from typedp.core.private import Private
from typedp.core.source_form import source_form

_DEEPEST = 100
_STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")
_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")
_MADE_BY_PYTHON = ("_abc_impl", "_is_protocol", "_is_runtime_protocol", "_field_defaults")


def code_digest(analysis: Checked) -> str:
    """64 hexadecimal digits. Moved lines, comments, docstrings, formatting and the file's name do not change them."""
    return value_digest(analysis, analysis)


def value_digest(value: object, owner: Checked) -> str:
    """Of any value, such as the arguments of a call. `owner` tells which installed package counts as the project."""
    digest = hashlib.sha256()
    for word in _Walk(_package(owner._function)).everything(value):
        digest.update(f"{len(word)}:{word}".encode("utf-8", "surrogatepass"))
    return digest.hexdigest()


class _Walk:
    """Spells a value as words. Each function and class of the project is a number there, and is spelled afterwards."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._numbers: dict[int, int] = {}
        self._definitions: list[FunctionType | type] = []

    def everything(self, value: object) -> Iterator[str]:
        yield from self._words(value, ())
        for definition in self._definitions:  # it grows meanwhile
            parts = self._class(definition) if isinstance(definition, type) else self._function(definition)
            yield from self._words(list(parts), ())

    def _words(self, value: Any, parents: tuple[int, ...]) -> Iterator[str]:
        if (word := _plain(value)) is not None:
            yield word
        elif id(value) in parents or len(parents) > _DEEPEST:
            yield "..."
        elif isinstance(value, FunctionType | type) and self._is_ours(value):
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self._definitions)
                self._definitions.append(value)
            yield f"{value.__name__} #{self._numbers[id(value)]}"
        else:
            inner = (*parents, id(value))
            kind, *parts = self._parts(value, inner)
            yield f"{kind} of {len(parts)}"
            for part in parts:
                yield from self._words(part, inner)

    def _parts(self, value: Any, parents: tuple[int, ...]) -> tuple[Any, ...]:
        """The name of its kind, then the values that it is made of."""
        kind = type(value)
        if isinstance(value, Private):
            return "private", kind.__name__, value._schema, sorted(map(str, value._units)), value._bound.value
        if isinstance(value, Checked):
            if _package(value._function) == "typedp":
                return "ready-made", value._function.__module__.split(".")[1], value.__name__
            declared = value._declaration.amounts.values() if isinstance(value, Analysis) else ()
            return kind.__name__, value._function, value._receiver, *map(str, declared)
        if isinstance(value, Enum):
            return "member", kind, value.name or value.value
        if isinstance(value, dict | MappingProxyType):
            return "mapping", *value.items()
        if isinstance(value, list | tuple | deque):
            return "sequence", *[kind] * self._is_ours(kind), *value
        if isinstance(value, set | frozenset):
            return "set", *sorted(value, key=lambda item: list(_Walk(self._package)._words(item, parents)))
        if isinstance(value, MethodType):
            return "method", value.__func__, value.__self__
        if isinstance(value, functools.partial):
            return "partial", value.func, value.args, value.keywords
        if isinstance(value, property):
            return "property", value.fget
        if isinstance(value, functools.cached_property):
            return "property", value.func
        if (origin := typing.get_origin(value)) is not None:
            return "type", "Union" if "Union" in str(origin) else origin, *typing.get_args(value)
        if self._is_ours(kind) or kind in (SimpleNamespace, Namespace):
            return "object", kind, _state(value)
        return self._library_parts(value)

    def _library_parts(self, value: Any) -> tuple[Any, ...]:
        kind = type(value)
        if isinstance(value, ModuleType):
            return "module", "" if self._is_ours(value) else value.__name__
        if isinstance(value, type):
            return "class", _package(value), value.__name__
        if hasattr(kind, "_identity"):  # columns, public tables and programs say what they stand for
            return kind.__name__, value._identity
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return "array", value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if dataclasses.is_dataclass(value):
            return kind.__name__, _state(value)
        for export in ("to_dict", "to_list", "tolist"):  # frames, series and numpy's other values
            if hasattr(kind, export):
                return kind.__name__, getattr(value, export)()
        if isinstance(value, staticmethod | classmethod) or (callable(value) and hasattr(value, "__wrapped__")):
            return "wrapper", value.__wrapped__
        if callable(value) and isinstance(name := getattr(value, "__name__", None), str):
            return "function", name
        return "opaque", _package(kind)

    def _function(self, function: FunctionType) -> Iterator[object]:
        form = source_form(function)
        yield from (form.text, function.__defaults__, function.__kwdefaults__)
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for dotted in form.names:
            name, *attributes = dotted.split(".")
            with suppress(KeyError, ValueError):  # a built-in, or not bound yet
                value = cells[name].cell_contents if name in cells else function.__globals__[name]
                yield from [] if name.startswith("__") else [(dotted, self._follow(value, attributes))]
        attributes = [attribute for dotted in form.names for attribute in dotted.split(".")[1:]]
        for imported in form.imports:
            yield self._import(imported, function.__globals__.get("__package__"), attributes)

    def _follow(self, value: object, attributes: list[str]) -> object:
        """Through the project's modules, so that only the member that is named counts."""
        for attribute in attributes:
            if not isinstance(value, ModuleType) or not self._is_ours(value) or attribute.startswith("__"):
                break
            value = vars(value).get(attribute)
        return value

    def _import(self, imported: str, package: str | None, attributes: list[str]) -> object:
        """What a function takes from a module of the project that it imports as it runs."""
        module, _, name = imported.partition(":")
        with suppress(ImportError, ValueError):
            module = resolve_name(module, package)
            top = find_spec(module.partition(".")[0])
            if top is not None and self._holds(
                top.name, top.origin or next(iter(top.submodule_search_locations or ()), None)
            ):
                found = getattr(__import__(module, fromlist=[name]), name, None) if name else import_module(module)
                return [self._follow(found, [attribute]) for attribute in attributes or [""]]
        return None

    def _class(self, kind: type) -> Iterator[object]:
        yield [base for base in kind.__bases__ if self._is_ours(base)]
        members = kind.__members__ if issubclass(kind, Enum) else {}
        yield {name: member.value for name, member in members.items()}
        for name, member in sorted(vars(kind).items()):
            if name.startswith("_") and name.endswith("_"):  # each version of Python generates others
                is_written = isinstance(member, FunctionType) and member.__code__.co_qualname.endswith(
                    f"{kind.__name__}.{name}"
                )
                yield from [member] * is_written
            elif name not in members and name not in _MADE_BY_PYTHON:
                yield name, member

    def _is_ours(self, value: FunctionType | type | ModuleType) -> bool:
        if isinstance(value, FunctionType):  # by its globals, since a wrapper takes the name of what it wraps
            return self._holds(_package(value), value.__globals__.get("__file__", ""))
        module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
        return self._holds(_package(value), vars(module).get("__file__") or "" if module else "")

    def _holds(self, package: str, file: str | None) -> bool:
        if package in ("typedp", self._package):
            return package != "typedp"
        if not file or not os.path.isabs(file):
            return package.lstrip("_") not in sys.stdlib_module_names and package not in sys.stdlib_module_names
        return not file.startswith(_STANDARD_LIBRARY) and not _INSTALLED.search(file)


def _package(value: FunctionType | type | ModuleType) -> str:
    if isinstance(value, FunctionType):
        return str(value.__globals__.get("__name__")).partition(".")[0]
    return str(value.__name__ if isinstance(value, ModuleType) else value.__module__).partition(".")[0]


def _plain(value: object) -> str | None:
    """The one word for a value that has no parts."""
    if isinstance(value, Enum):
        return None
    if value is None or isinstance(value, bool | np.bool_):
        return str(value)
    if isinstance(value, str):
        return f"'{value}"
    if isinstance(value, numbers.Rational):
        return f"{int(value.numerator):x}/{int(value.denominator):x}"
    if isinstance(value, numbers.Real):
        return float(value).hex()
    if isinstance(value, PurePath):  # where the project lies differs between machines
        return f"path {value.name if value.is_absolute() else value.as_posix()}"
    if isinstance(value, re.Pattern):
        return f"pattern {value.flags} {value.pattern}"
    if isinstance(value, bytes | bytearray | complex | Decimal | date | time | timedelta | range | slice | UUID):
        return f"{type(value).__name__} {value!s}"
    return None


def _state(value: object) -> list[tuple[str, object]]:
    """An object's attributes, without those that only cache a result."""
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()) if name[:2] != "__"]
    found = {**getattr(value, "__dict__", {}), **{name: getattr(value, name, None) for name in slots}}
    cached = (name for name in found if isinstance(getattr(type(value), name, None), functools.cached_property))
    return [(name, found[name]) for name in sorted(found.keys() - set(cached))]
