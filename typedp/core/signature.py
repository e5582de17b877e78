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

from typedp.contracts.costs import stated_step
from typedp.contracts.shapes import Input, Shape, Slot, input_of, shape_of, slots_of
from typedp.contracts.statement import Costs, Statement, Unbounded, read_statement
from typedp.core.annotations import layer_of, unaliased
from typedp.core.private import HasBound

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(frozen=True, slots=True, kw_only=True)
class Parameter(Input):
    name: str
    test: Callable[[object], object] | None
    """The refusal of a class that must itself be checked before any charge."""


class Signature:
    def __init__(self, function: Callable[..., Any], *, is_primitive: bool = False) -> None:
        self.function, self.is_primitive = function, is_primitive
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
        return shape_of(self.annotation("return"), layer_of)

    @cached_property
    def result_slots(self) -> list[Slot]:
        return slots_of(self.result)

    @cached_property
    def cost(self) -> Statement | None:
        annotation = self.annotation("return")
        text = layer_of(get_args(annotation)[1]) if get_origin(annotation) is Costs else None
        if text is None or text.form != "literal":
            return None
        stated_step(statement := read_statement(str(text.value)))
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
        annotation = self.annotation(name)
        if name == "self" and annotation is Any and self.is_primitive:
            annotation = self._owner()
        read = input_of(annotation, layer_of)
        test = getattr(unaliased(annotation), "_test_argument", None)
        return Parameter(read.shape, read.is_sequence, read.part, name=name, test=test)

    def _owner(self) -> Any:
        """The class of a primitive method, with its own type variables."""
        owner: Any = self.function.__globals__[self.function.__qualname__.partition(".")[0]]
        variables = getattr(owner, "__parameters__", ())
        return owner[variables] if variables and HasBound in owner.__mro__ else owner


class _Unresolved(type):
    """Stands for a name that exists only under TYPE_CHECKING."""

    def __getitem__(cls, arguments: object) -> Any:
        return Any


def _imported_for_checkers_only(name: str) -> Any:
    for module in (collections.abc, typing, import_module("typedp")):
        if name in module.__all__:
            return getattr(module, name)
    return _Unresolved(name, (), {})
