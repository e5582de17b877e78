"""A function's annotations, read once at run time."""

from __future__ import annotations

import collections.abc
import inspect
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, get_args, get_origin

from typedp.algebra.composition import stated_step
from typedp.algebra.statement import Statement
from typedp.core.annotations import Costs, Unbounded
from typedp.core.shapes import Shape, Slot, literal_statement, shape_of, slots_of, unaliased

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class Parameter:
    name: str
    shape: Shape
    is_sequence: bool
    """Such an argument is snapshotted on entry, so that its length stays what the cost assumed."""
    part: Slot | None
    """For a parameter that takes an analysis: the private value that the primitive passes to it."""


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name: str = function.__name__
        self._signature = inspect.signature(function)
        self._layouts: dict[tuple[int, tuple[str, ...]], tuple[Parameter, ...]] = {}
        self.parameters = {name: self._parameter(name) for name in self._signature.parameters}
        self.defaults = {n: p.default for n, p in self._signature.parameters.items() if p.default is not p.empty}
        self.growable_defaults = [
            name
            for name, p in self._signature.parameters.items()
            if self.parameters[name].is_sequence and isinstance(p.default, list) and p.kind is not p.POSITIONAL_ONLY
        ]
        self.variadic = {name for name, p in self._signature.parameters.items() if p.kind in _VARIADIC}

    def layout(self, count: int, keywords: tuple[str, ...]) -> tuple[Parameter, ...]:
        """The parameter that each argument of such a call goes to, or TypeError."""
        if (found := self._layouts.get((count, keywords))) is None:
            try:
                bound = self._signature.bind(*range(count), **{key: count + i for i, key in enumerate(keywords)})
            except TypeError as error:
                raise TypeError(f'"{self.name}": {error}') from None
            places: dict[int, Parameter] = {}
            for name, taken in bound.arguments.items():
                indices = taken.values() if isinstance(taken, dict) else taken if isinstance(taken, tuple) else [taken]
                places.update(dict.fromkeys(indices, self.parameters[name]))
            found = self._layouts[count, keywords] = tuple(places[index] for index in range(len(places)))
        return found

    @cached_property
    def result(self) -> Shape:
        return shape_of(self.annotation("return"))

    @cached_property
    def result_slots(self) -> list[Slot]:
        return slots_of(self.result)

    @cached_property
    def cost(self) -> Statement | None:
        annotation = self.annotation("return")
        statement = literal_statement(get_args(annotation)[1]) if get_origin(annotation) is Costs else None
        if statement is not None:
            stated_step(statement)
        return statement

    @cached_property
    def refusal(self) -> str | None:
        annotation = self.annotation("return")
        return get_args(get_args(annotation)[1])[0] if get_origin(annotation) is Unbounded else None

    def annotation(self, name: str) -> Any:
        """One annotation, evaluated; Any if it is absent or cannot be evaluated."""
        function = inspect.unwrap(self.function)
        holder = types.SimpleNamespace(__annotations__={name: function.__annotations__.get(name, Any)})
        extra = {variable.__name__: variable for variable in getattr(function, "__type_params__", ())}
        while True:
            try:
                return typing.get_type_hints(holder, function.__globals__, extra)[name]
            except NameError as error:
                if error.name is None or error.name in extra:
                    return Any
                extra[error.name] = _imported_for_checkers_only(error.name)
            except (TypeError, AttributeError, SyntaxError):
                return Any

    def _parameter(self, name: str) -> Parameter:
        annotation = unaliased(self.annotation(name))
        shape = shape_of(annotation)
        origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
        part = None
        if origin is collections.abc.Callable and arguments and get_origin(arguments[0]) is typing.Concatenate:
            part = first if isinstance(first := shape_of(get_args(arguments[0])[0]), Slot) else None
        return Parameter(name, shape, origin in (collections.abc.Sequence, tuple), part)


class _Unresolved(type):
    """Stands for a name that exists only under TYPE_CHECKING."""

    def __getitem__(cls, arguments: object) -> Any:
        return Any


def _imported_for_checkers_only(name: str) -> Any:
    for module in (collections.abc, typing, import_module("typedp")):
        if name in module.__all__:
            return getattr(module, name)
    return _Unresolved(name, (), {})
