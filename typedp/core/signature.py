"""A function's annotations, read once at run time."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_origin

from typedp.contracts.costs import stated_step
from typedp.contracts.shapes import Input, Shape, Slot, input_of, shape_of, slots_of
from typedp.contracts.statement import Costs, Statement, Unbounded, read_statement
from typedp.core.annotations import layer_of, unaliased
from typedp.core.private import HasBound
from typedp.core.snapshots import Conform, conformer
from typedp.core.written import evaluated_in_function, signature_of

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
        self._signature = signature_of(function)
        self._layouts: dict[tuple[int, tuple[str, ...]], tuple[Parameter, ...]] = {}
        self.parameters = {name: self._parameter(name) for name in self._signature.parameters}
        self.defaults = {n: p.default for n, p in self._signature.parameters.items() if p.default is not p.empty}
        self.positional_only = {n for n, p in self._signature.parameters.items() if p.kind is p.POSITIONAL_ONLY}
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
    def conformers(self) -> dict[str, Conform]:
        """For the parameters whose annotation says something that a proof may assume."""
        made = {name: conformer(self.annotation(name)) for name in self.parameters}
        return {name: conform for name, conform in made.items() if conform is not None}

    @cached_property
    def symbols(self) -> frozenset[str]:
        """What its annotations' formulas name."""
        slots = [*self.result_slots, *(slot for item in self.parameters.values() for slot in slots_of(item.shape))]
        stated = [self.cost, *(slot.bound for slot in slots)]
        return frozenset().union(*(text.symbols for text in stated if isinstance(text, Statement)))

    @cached_property
    def cost(self) -> Statement | None:
        annotation = self.annotation("return")
        text = layer_of(get_args(annotation)[1]) if get_origin(annotation) is Costs else None
        if text is None or text.form != "literal":
            return None
        stated_step(statement := read_statement(str(text.value)), of_user=not self.is_primitive)
        return statement

    @cached_property
    def refusal(self) -> str | None:
        annotation = self.annotation("return")
        return get_args(get_args(annotation)[1])[0] if get_origin(annotation) is Unbounded else None

    def annotation(self, name: str) -> Any:
        """One annotation, evaluated; Any if it is absent or cannot be evaluated."""
        return evaluated_in_function(inspect.unwrap(self.function), name)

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
