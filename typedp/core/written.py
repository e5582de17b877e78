"""Evaluating annotations one at a time, so that a name which only checkers see spoils no other annotation."""

from __future__ import annotations

import ast
import collections.abc
import copy
import inspect
import sys
import typing
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from importlib import import_module
from typing import Any

if sys.version_info >= (3, 14):
    import annotationlib

    def signature_of(function: Callable[..., Any]) -> inspect.Signature:
        return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)

    def written_annotations(owner: Any) -> Mapping[str, Any]:
        return annotationlib.get_annotations(owner, format=annotationlib.Format.FORWARDREF)

else:

    def signature_of(function: Callable[..., Any]) -> inspect.Signature:
        return inspect.signature(function)

    def written_annotations(owner: Any) -> Mapping[str, Any]:
        return inspect.get_annotations(owner)


def evaluated_in_function(function: Any, name: str) -> Any:
    """Any if the annotation is absent or cannot be evaluated."""
    local: dict[str, Any] = {}
    names = function.__globals__
    for part in function.__qualname__.split(".")[:-1]:  # a method sees the names of its class
        owner = names.get(part)
        local, names = (_seen_in(owner), vars(owner)) if isinstance(owner, type) else ({}, {})
    written = written_annotations(function).get(name, Any)
    return evaluated(written, function.__globals__, local | _type_parameters(function))


@lru_cache(maxsize=4096)
def evaluated_in_class(cls: type, name: str) -> Any:
    return evaluated(written_annotations(cls).get(name, Any), _names_in(cls.__module__), _seen_in(cls))


def _seen_in(cls: type) -> dict[str, Any]:
    return _type_parameters(cls) | types_in(cls)


def types_in(cls: type) -> dict[str, Any]:
    """The classes and aliases that a class's body binds. A field's default is none, so `date: date` means the type."""
    annotations = written_annotations(cls)
    return {
        name: value
        for name, value in vars(cls).items()
        if "TypeAlias" in str(annotations.get(name, "TypeAlias"))
        and (isinstance(value, type) or type(value).__module__ in ("typing", "typing_extensions", "types"))
    }


def alias_value(alias: Any) -> Any:
    """What an alias from a `type` statement stands for."""
    module = _names_in(alias.__module__)
    try:
        value = alias.__value__
    except NameError:
        statement = _bindings(module.get("__name__")).get(alias.__name__)
        value = Any if statement is None else ast.unparse(statement.value)  # type: ignore[attr-defined]
    return evaluated(value, module, _type_parameters(alias))


def evaluated(written: Any, module: dict[str, Any], local: Mapping[str, Any]) -> Any:
    holder, extra = type("Holder", (), {"__annotations__": {"value": written}}), dict(local)
    while True:
        try:
            return typing.get_type_hints(holder, module, extra)["value"]
        except NameError as error:
            if error.name is None or error.name in extra:
                return Any
            extra[error.name] = _for_checkers_only(module.get("__name__"), error.name)
        except (TypeError, AttributeError, SyntaxError):
            return Any


def _type_parameters(owner: Any) -> dict[str, Any]:
    return {variable.__name__: variable for variable in getattr(owner, "__type_params__", ())}


def _names_in(module: str | None) -> dict[str, Any]:
    return vars(sys.modules[module]) if module in sys.modules else {}


class Unresolved(type):
    """Stands for a name that cannot be found at run time. It says as little as Any."""

    def __getitem__(cls, arguments: object) -> Any:
        return cls


_resolving: set[tuple[str | None, str]] = set()


def _for_checkers_only(module: str | None, name: str) -> Any:
    """A name that its module binds under TYPE_CHECKING. That one statement is run now, in a copy of the module."""
    ours = str(module).startswith("typedp.")  # where such an import would load an engine
    statement = None if ours else _bindings(module).get(name)
    if statement is not None and (module, name) not in _resolving:
        _resolving.add((module, name))
        try:
            return _bound_by(statement, name, dict(_names_in(module)))
        except (ImportError, NameError, TypeError, AttributeError):
            pass
        finally:
            _resolving.discard((module, name))
    for library in (collections.abc, typing, import_module("typedp")):
        if name in library.__all__:
            return getattr(library, name)
    return Unresolved(name, (), {})


def _bound_by(statement: ast.stmt, name: str, names: dict[str, Any]) -> Any:
    module = names.get("__name__")
    if isinstance(statement, ast.ImportFrom):  # the other module may have it for checkers only, too
        source = import_module("." * statement.level + (statement.module or ""), names.get("__package__"))
        original = statement.names[0].name
        if not hasattr(source, original) and original in _bindings(source.__name__):
            return _for_checkers_only(source.__name__, original)
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and node.id not in names and node.id in _bindings(module).keys() - {name}:
            names[node.id] = _for_checkers_only(module, node.id)
    exec(compile(ast.Module([statement], []), names.get("__file__", "<annotation>"), "exec"), names)
    return names[name]


def _bindings(module: str | None) -> dict[str, ast.stmt]:
    """The imports and aliases under a module's `if TYPE_CHECKING`, and its `type` statements, by name."""
    try:
        return _bindings_in(inspect.getsource(sys.modules[str(module)]))
    except (KeyError, NameError, OSError, TypeError, SyntaxError):
        return {}


def _hidden(body: list[ast.stmt], is_hidden: bool = False) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If):
            test = ast.unparse(node.test)
            if test.removeprefix("not ").rpartition(".")[2] in ("TYPE_CHECKING", "MYPY"):
                yield from _hidden(node.orelse if test.startswith("not ") else node.body, True)
            elif is_hidden and test.startswith("sys.version_info"):
                yield from _hidden(node.body if eval(test, {"sys": sys}) else node.orelse, True)
        elif is_hidden or type(node).__name__ == "TypeAlias":
            yield node


@lru_cache(maxsize=256)
def _bindings_in(source: str) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for statement in _hidden(ast.parse(source).body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for imported in statement.names:
                (alone := copy.copy(statement)).names = [imported]
                found[imported.asname or imported.name.partition(".")[0]] = alone
        elif hasattr(statement, "value"):
            stored = (n for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
            found |= {target.id: statement for target in stored}
    return found
