"""Evaluating annotations one at a time, so that a name which only checkers see spoils no other annotation."""

from __future__ import annotations

import collections.abc
import inspect
import sys
import types
import typing
from collections.abc import Callable, Mapping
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
    return _evaluated(function, name, function.__globals__, {})


@lru_cache(maxsize=4096)
def evaluated_in_class(cls: type, name: str) -> Any:
    module = vars(sys.modules[cls.__module__]) if cls.__module__ in sys.modules else {}
    nested = {key: value for key, value in vars(cls).items() if isinstance(value, type) and key not in module}
    return _evaluated(cls, name, module, nested)


def _evaluated(owner: Any, name: str, module: dict[str, Any], extra: dict[str, Any]) -> Any:
    holder = types.SimpleNamespace(__annotations__={name: written_annotations(owner).get(name, Any)})
    extra |= {variable.__name__: variable for variable in getattr(owner, "__type_params__", ())}
    while True:
        try:
            return typing.get_type_hints(holder, module, extra)[name]
        except NameError as error:
            if error.name is None or error.name in extra:
                return Any
            extra[error.name] = _imported_for_checkers_only(error.name)
        except (TypeError, AttributeError, SyntaxError):
            return Any


class _Unresolved(type):
    """Stands for a name that exists only under TYPE_CHECKING."""

    def __getitem__(cls, arguments: object) -> Any:
        return Any


def _imported_for_checkers_only(name: str) -> Any:
    for module in (collections.abc, typing, import_module("typedp")):
        if name in module.__all__:
            return getattr(module, name)
    return _Unresolved(name, (), {})
