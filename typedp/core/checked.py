"""What analyses, transforms and user-written mechanisms share: a wrapped function that also works as a method."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, ClassVar, Protocol, Self, TypedDict

from typedp.core.signature import Signature

NeedsPlugin = TypedDict("NeedsPlugin", {"plugins = typedp.mypy_plugin, in mypy's settings (or use typedp check)": None})
"""A keyword that only the plugin can waive, so that mypy without it fails instead of passing in silence."""


class _Marker(Protocol):
    """The plugin plants calls to these methods in the bodies that it verifies. They never run."""

    def finish(self) -> None: ...
    def fit(self, value: object, /) -> Any: ...


class Checked:
    __name__: str
    __qualname__: str
    _any_mechanism: ClassVar[bool] = False
    """Whether this process has defined a mechanism of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not inspect.isfunction(function):
            raise TypeError(f"@{type(self).__name__.lower()} goes directly on a function, with no decorator beneath it")
        functools.update_wrapper(self, function)  # type: ignore[arg-type]
        self._function = function
        self._receiver: tuple[object, ...] = ()
        self._unbound = self

    @functools.cached_property
    def _signature(self) -> Signature:
        if self._unbound is not self:
            return self._unbound._signature
        lazy = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
        if any(test(self._function) for test in lazy):
            raise TypeError(f'"{self.__name__}" cannot be a generator or async: its body would run after its scope')
        return Signature(self._function)

    def _has_fixed_cost(self) -> bool:
        """Whether a part of its cost has no amount that could be trimmed."""
        return False

    def _bind(self, instance: object) -> Self:
        if instance is None or self._receiver:
            return self
        method = object.__new__(type(self))
        method.__dict__.update(self.__dict__, _receiver=(instance,))
        return method

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()} {self.__qualname__}>"
