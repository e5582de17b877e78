"""Holding a run to a lock: its files as they are on disk, and the objects that Python has now.

It notices slips, such as an edit or a monkeypatch. It does not confine code that sets out to hide one.
"""

from __future__ import annotations

import ast
import math
import os
import re
import sys
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from enum import EnumMeta
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from typedp.algebra.amounts import show
from typedp.core.analysis import Analysis
from typedp.core.arguments import holds_private
from typedp.core.errors import PrivacyError
from typedp.core.source_form import nested_code
from typedp.locks.changes import code_changes
from typedp.locks.definitions import Definition, Project, Reach, Reference, Source
from typedp.locks.entries import ANY_UNIT
from typedp.locks.file import Entries, Entry, Key, file_key, read_lock
from typedp.locks.place import NAME

_LIBRARY = str(Path(__file__).parents[1]) + os.sep
_MISSING: Any = object()
_DEEPEST_WRAPPER = 4


@dataclass(frozen=True)
class Lock:
    """Read once, when the budget is made."""

    folder: Path
    name: str
    entries: Entries

    @staticmethod
    def open(path: str | os.PathLike[str]) -> Lock:
        name = os.path.join(path, NAME) if os.path.isdir(os.path.expanduser(path)) else os.fspath(path)
        file = Path(os.path.abspath(os.path.expanduser(name)))
        return Lock(file.parent, name, read_lock(file, name))

    def hold(self, analyses: Sequence[Analysis[..., Any, Any]], units: Set[str], users: Set[tuple[str, str]]) -> None:
        started, *given = analyses
        for analysis in (started, *(item for item in given if not _is_library(item._function))):
            found = self.differences(analysis)
            if analysis is started and not found:
                found = list(_other_data(self.entries[self.key_of(analysis)], units, users))
            if found:
                raise PrivacyError(
                    f'"{analysis.__name__}" differs from the lock {self.name}: {"; ".join(found)}. Nothing was charged'
                )

    def key_of(self, analysis: Analysis[..., Any, Any]) -> Key:
        code = analysis._function.__code__
        return Key("analysis", file_key(code.co_filename, self.folder), code.co_qualname)

    def differences(self, analysis: Analysis[..., Any, Any]) -> list[str]:
        function, key = analysis._function, self.key_of(analysis)
        if _is_library(function):
            return ["a lock holds no ready-made analysis. Call it from one of your own, and run typedp lock"]
        if (entry := self.entries.get(key)) is None:
            return [f"{key} is not in it. After a review, run typedp lock"]
        project = Project(self.folder)
        try:
            source = project.source(function.__code__.co_filename)
            reach = project.reach(source, name=key.name.partition(".")[0])
        except (OSError, SyntaxError, ValueError) as error:
            return [f"its source cannot be read ({error})"]
        if found := code_changes(entry.code, reach.fingerprints()):
            return [*found[:-1], f"{found[-1]}. After a review, run typedp lock"]
        if function.__code__ not in _compiled(source):
            return [f"{key.file} has changed since it was imported"]
        live = _Live(project, {source: function.__globals__})
        found = [*live.replaced(reach), *self._other_constants(live, reach), *_other_cost(entry, analysis)]
        return list(dict.fromkeys(found))

    def _other_constants(self, live: _Live, reach: Reach) -> Iterator[str]:
        """Also in the analyses and transforms that it calls."""
        sources = {live.project.label(definition): definition.source for definition in reach.definitions}
        for key, entry in self.entries.items():
            if (source := sources.get(f"{key.file}:{key.name.partition('.')[0]}")) is None:
                continue
            owner = tuple(key.name.split(".")[:-1])
            for dotted, text in entry.constants.items():
                parts = tuple(dotted.split("."))
                values = [live.value(source, path) for path in {parts, (*owner, *parts)}]
                values = [value for value in values if value is not _MISSING]
                if values and not any(_matches(_parsed(text), value) for value in values):
                    yield f"the constant {dotted} is now {_shown(values[0])}, not {text[:200]}"


def _other_data(entry: Entry, units: Set[str], users: Set[tuple[str, str]]) -> Iterator[str]:
    if (proved := entry.facts.get("unit", "")) != ANY_UNIT and not units <= set(proved.split(", ")):
        yield f"it runs under {' and '.join(sorted(units))} privacy, not {proved}"
    locked = dict(user.partition(".")[::2] for user in entry.facts.get("user", "").split(", "))
    for schema, column in sorted(users):
        if locked.get(schema, column) != column:
            yield f"the user column of {schema} is {column}, not {locked[schema]}"


def _other_cost(entry: Entry, analysis: Analysis[..., Any, Any]) -> Iterator[str]:
    """A decorator reads its amounts at the import, and a constant may have had another value then."""
    declared, text = analysis._declaration, entry.facts.get("declared", "")
    formulas = {"delta": declared.step.delta, **{measure.name: item for measure, item in declared.amounts.items()}}
    for name, about, number in re.findall(r"(\w+) (about )?([\d.]+(?:e-?\d+|/\d+)?)(?=,| \(advanced|$)", text):
        if name in formulas and (amount := formulas[name].constant) is not None:
            with suppress(ValueError, ArithmeticError):
                if abs(amount - Fraction(number)) > amount * Fraction(1, 10**5 if about else 10**9):
                    yield f"it declares {name} {show(amount)}, not {about}{number}"


class _Live:
    """The objects that the names in the project's files stand for in this process."""

    def __init__(self, project: Project, namespaces: dict[Source, Mapping[str, Any]]) -> None:
        self.project, self._namespaces = project, namespaces

    def value(self, source: Source, parts: tuple[str, ...]) -> Any:
        if source not in self._namespaces:
            modules = (vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType)
            own = (names for names in modules if _is_file(names.get("__file__"), source))
            self._namespaces[source] = next(own, {})
        value = self._namespaces[source].get(parts[0], _MISSING)
        for name in parts[1:]:
            value = _MISSING if value is _MISSING else getattr(value, name, _MISSING)
        return value

    def replaced(self, reach: Reach) -> Iterator[str]:
        for references in reach.definitions.values():
            for reference in references:
                target = reference.target
                if isinstance(target, Definition) and (reference.is_local or not reference.written):
                    reference = Reference(target.source, (target.name,), target)
                is_certain = sum(other[:2] == reference[:2] for other in references) <= 1
                if is_certain and not reference.is_local:
                    yield from self._replaced(reference)

    def _replaced(self, reference: Reference) -> Iterator[str]:
        target, name = reference.target, ".".join(reference.written)
        if (value := self.value(reference.source, reference.written)) is _MISSING:  # not imported yet
            return
        if isinstance(target, str):
            if target.startswith("typedp.") and not any(map(_is_library, _inside(value))) and _is_function(value):
                yield f"{name} is not typedp's own"
        elif target.name in target.source.rebound:
            return
        elif (literal := target.value) is not None:
            if _is_immutable(literal) and not _matches(literal, value):
                yield f"the constant {name} is now {_shown(value)}, not {ast.unparse(literal)[:200]}"
        elif len(target.statements) == 1 and not self._is_defined_by(value, target.statements[0], target.source):
            yield f"{name} is not the one in {file_key(target.source.path, self.project.folder)}"

    def _is_defined_by(self, value: object, node: ast.stmt, source: Source) -> bool:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            for function in _inside(value) if node.decorator_list else [value]:
                if isinstance(function, FunctionType) and function.__code__.co_name == node.name:
                    if function.__code__ in _compiled(source):
                        self._namespaces.setdefault(source, function.__globals__)
                        return True
            return False
        if not isinstance(node, ast.ClassDef) or (node.decorator_list and not isinstance(value, type)):
            return True
        if not isinstance(value, type) or value.__name__ != node.name:
            return False
        methods = {item.name: item for item in node.body if isinstance(item, ast.FunctionDef)}  # the last of a name
        return all(
            self._is_defined_by(vars(value)[name], item, source)
            for name, item in methods.items()
            if name in vars(value) and not name.startswith("__")  # Python and decorators wrap some of these
        )


def _is_file(path: object, source: Source) -> bool:
    return isinstance(path, str) and path.endswith(source.path.name) and os.path.realpath(path) == str(source.path)


@lru_cache(maxsize=256)
def _compiled(source: Source) -> set[CodeType]:
    with warnings.catch_warnings(action="ignore"):
        return set(nested_code(compile(source.content, "", "exec", dont_inherit=True)))


def _inside(value: object, depth: int = _DEEPEST_WRAPPER) -> Iterator[object]:
    """A value, and the functions that decorators have wrapped into it."""
    yield value
    if not depth or isinstance(value, type | ModuleType):
        return
    parts = [*getattr(value, "__dict__", {}).values()]
    if isinstance(value, property | staticmethod | classmethod):
        parts += [getattr(value, name, None) for name in ("fget", "fset", "fdel", "__func__")]
    for cell in (value.__closure__ or ()) if isinstance(value, FunctionType) else ():
        with suppress(ValueError):  # not bound yet
            parts.append(cell.cell_contents)
    yield from (inner for part in parts if callable(part) for inner in _inside(part, depth - 1))


def _is_function(value: object) -> bool:
    return isinstance(value, FunctionType | Analysis)


def _is_library(value: object) -> bool:
    return isinstance(value, FunctionType) and value.__code__.co_filename.startswith(_LIBRARY)


def _is_immutable(node: ast.expr) -> bool:
    return all(
        isinstance(part, ast.Constant | ast.Tuple | ast.Load | ast.UnaryOp | ast.USub) for part in ast.walk(node)
    )


def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        return ast.Constant(_MISSING)


def _matches(written: ast.expr, value: Any) -> bool:
    """Whether a value is the one that the checker wrote down. It writes `...` for what it does not know."""
    match written:
        case ast.Constant(value=known) if known is ...:
            return True
        case ast.Name(id=name) | ast.Attribute(attr=name) if name not in ("inf", "nan"):  # a function or a class
            return True
        case _ if holds_private(value) and not isinstance(written, ast.Call | ast.List | ast.Tuple | ast.Dict):
            return False
        case ast.List(elts=items) | ast.Tuple(elts=items):
            forms = [list(value), list(value.__members__.values())] if isinstance(value, EnumMeta) else [value]
            return any(_match_all(items, form) for form in forms)
        case ast.Set(elts=items) if not any(isinstance(item, ast.Call) for item in items):
            return isinstance(value, set | frozenset) and _equals(written, value)
        case ast.Set(elts=items):
            is_set = isinstance(value, set | frozenset) and len(value) == len(items)
            return is_set and all(any(_matches(item, held) for held in value) for item in items)
        case ast.Dict(keys=keys, values=items):
            if not isinstance(value, Mapping):
                return not keys and isinstance(value, set | frozenset) and not value
            return _match_all([key for key in keys if key], value.keys()) and _match_all(items, value.values())
        case ast.Call(func=ast.Name(id="Fraction" | "range" as kind), args=[_, *_] as parts):
            return bool((Fraction if kind == "Fraction" else range)(*map(ast.literal_eval, parts)) == value)
        case ast.Call(keywords=fields):
            return all(_matches(item.value, getattr(value, item.arg or "", _MISSING)) for item in fields)
    return _equals(written, value)


def _match_all(items: list[ast.expr], values: object) -> bool:
    is_listed = isinstance(values, Collection) and not isinstance(values, str | Mapping)
    return is_listed and len(values) == len(items) and all(map(_matches, items, values))  # type: ignore[arg-type,call-overload]


def _equals(written: ast.expr, value: object) -> bool:
    with suppress(ValueError, TypeError, ArithmeticError):
        text = ast.unparse(written)
        known = float(text) if text.lstrip("-") in ("inf", "nan") else ast.literal_eval(written)
        if isinstance(known, float) and isinstance(value, float):  # a logarithm's last digit varies between machines
            return math.isclose(known, value, rel_tol=1e-12) or (math.isnan(known) and math.isnan(value))
        return bool(known == value)
    return False


def _shown(value: object) -> str:
    """Numbers only. Whatever was put in the place of a constant might be data."""
    return (
        repr(value)[:40]
        if type(value) in (bool, float) or (type(value) is int and abs(value) < 10**30)
        else "another value"
    )
