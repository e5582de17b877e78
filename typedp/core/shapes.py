"""Reading an annotation at run time: where in a value private parts may stand, and what they must be."""

from __future__ import annotations

import collections.abc
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar, get_args, get_origin

from typedp.algebra.statement import Statement, read_statement
from typedp.core.annotations import Bounded
from typedp.core.norms import NAME_OF_NORM, LInf
from typedp.core.private import HasBound, Private
from typedp.core.units import UNIT_OF_MARKER, Unit


@dataclass(frozen=True, eq=False)
class Slot:
    """A place for one private or bounded value."""

    kind: type[HasBound]
    bound: Statement | TypeVar | None = None
    norm: str | TypeVar | None = None
    unit: Unit | None = None
    schema: type | None = None

    def holds(self, value: object) -> bool:
        if not isinstance(value, self.kind):
            return False
        if not isinstance(value, Private):
            return True
        fits_schema = self.schema is None or value._schema is None or issubclass(value._schema, self.schema)
        return fits_schema and (self.unit is None or not value._units or value._units == {self.unit})

    def __str__(self) -> str:
        argument = self.schema.__name__ if self.schema else self.unit.title() if self.unit else None
        return f"{self.kind.__name__}[{argument}]" if argument else self.kind.__name__


@dataclass(frozen=True, eq=False)
class Each:
    """A sequence or a mapping whose items are alike."""

    item: Shape


@dataclass(frozen=True, eq=False)
class Items:
    """A tuple of fixed length."""

    items: tuple[Shape, ...]


@dataclass(frozen=True, eq=False)
class OneOf:
    options: tuple[Shape, ...]


@dataclass(frozen=True, eq=False)
class Plain:
    """A public value. Only what tells overloads apart is tested."""

    test: Callable[[object], bool] | None = None


class Unannotated:
    """Anything: private parts are found by looking."""


Shape: TypeAlias = Slot | Each | Items | OneOf | Plain | Unannotated
PUBLIC = Plain()
UNANNOTATED = Unannotated()
_ANY_PRIVATE = Slot(Private)
_ANY_ITEMS = Each(UNANNOTATED)


class Mismatch(Exception):
    """A value does not have its shape."""

    def __init__(self, shape: Shape, value: object) -> None:
        self.shape, self.value = shape, value


def shape_of(annotation: Any) -> Shape:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if annotation is Any:
        return UNANNOTATED
    if isinstance(annotation, TypeVar) and annotation.__bound__ is not None:
        return limit if isinstance(limit := shape_of(annotation.__bound__), Slot) else PUBLIC
    if (target := unaliased(annotation)) is not annotation:
        try:
            return shape_of(target)
        except RecursionError:
            return UNANNOTATED
    if isinstance(origin, type) and issubclass(origin, HasBound):
        return _slot(origin, arguments)
    if isinstance(origin, type) and (test := vars(origin).get("_test_argument")):  # a class with a refusal of its own
        return Plain(test)
    if origin is Literal:
        return Plain(lambda value: isinstance(value, collections.abc.Hashable) and value in arguments)
    if origin is type and arguments and arguments[0] in (*NAME_OF_NORM, *UNIT_OF_MARKER):
        return Plain(lambda value: value is arguments[0])
    inner = tuple(shape_of(argument) for argument in arguments if argument is not ...)
    if all(isinstance(shape, Plain) for shape in inner):
        return PUBLIC
    if origin in (typing.Union, types.UnionType):
        return OneOf(inner)
    if origin is tuple and ... not in arguments:
        return Items(inner)
    if isinstance(origin, type) and issubclass(origin, collections.abc.Iterable) and slots_of(inner[-1]):
        return Each(inner[-1])
    return PUBLIC


def unaliased(annotation: Any) -> Any:
    """What an alias from a `type` statement, or an Annotated type, stands for."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is typing.Annotated:
        return unaliased(arguments[0])
    if type(origin).__name__ != "TypeAliasType":
        return annotation
    filled = dict(zip(origin.__type_params__, arguments, strict=False))
    target = origin.__value__
    if isinstance(target, TypeVar):
        target = filled.get(target, Any)
    elif filled and (free := getattr(target, "__parameters__", ())):
        target = target[tuple(filled.get(variable, Any) for variable in free)]
    return unaliased(target)


def slots_of(shape: Shape) -> list[Slot]:
    match shape:
        case Each(item):
            return slots_of(item)
        case Items(parts) | OneOf(parts):
            return [slot for part in parts for slot in slots_of(part)]
    return [shape] if isinstance(shape, Slot) else []


def _slot(kind: type[HasBound], arguments: tuple[Any, ...]) -> Slot:
    found: dict[str, Any] = {}
    for index, variable in enumerate(getattr(kind, "__parameters__", ())):
        argument = arguments[index] if index < len(arguments) else getattr(variable, "__default__", None)
        if variable.__bound__ is str:
            found.setdefault("bound", argument if isinstance(argument, TypeVar) else literal_statement(argument))
        elif variable.__bound__ is LInf:
            found["norm"] = argument if isinstance(argument, TypeVar) else NAME_OF_NORM.get(argument, "linf")
        elif argument in UNIT_OF_MARKER:
            found["unit"] = UNIT_OF_MARKER[argument]
        elif isinstance(variable.__bound__, type) and isinstance(argument, type):
            found["schema"] = argument if issubclass(argument, variable.__bound__) else None
    return Slot(kind, **found)


def literal_statement(annotation: Any) -> Statement | None:
    """The formula in `Literal["..."]` or `Bounded[Literal["..."]]`."""
    if get_origin(annotation) is Bounded:
        annotation = get_args(annotation)[0]
    texts = get_args(annotation) if get_origin(annotation) is Literal else ()
    return read_statement(str(texts[0])) if len(texts) == 1 else None


def rebuild(shape: Shape, value: Any, visit: Callable[[Slot, Any], object]) -> Any:
    """Pass each bounded part of `value` through `visit`. Containers of such parts are copied."""
    match shape:
        case Slot():
            if shape.holds(value):
                return visit(shape, value)
        case Plain(test):
            if not isinstance(value, Private) and (test is None or test(value)):
                return value
        case Each(item):
            if isinstance(value, Mapping):
                return {key: rebuild(item, part, visit) for key, part in value.items()}
            if isinstance(value, collections.abc.Iterable) and not isinstance(value, Private | str):
                parts = [rebuild(item, part, visit) for part in value]
                return tuple(parts) if isinstance(value, tuple) else parts
        case Items(items):
            if isinstance(value, tuple) and len(value) == len(items):
                return tuple(rebuild(item, part, visit) for item, part in zip(items, value, strict=True))
        case OneOf(options):
            for option in sorted(options, key=lambda option: isinstance(option, Plain)):
                try:
                    return rebuild(option, value, visit)
                except Mismatch:
                    continue
        case Unannotated():
            if isinstance(value, Private):
                return visit(_ANY_PRIVATE, value)
            return rebuild(_ANY_ITEMS, value, visit) if holds_private(value) else value
    raise Mismatch(shape, value)


def holds_private(value: object, depth: int = 6) -> bool:
    """Whether a value is private, or a built-in container with a private value near its top."""
    if isinstance(value, Private):
        return True
    if not depth or not isinstance(value, tuple | list | dict):
        return False
    parts = value.values() if isinstance(value, dict) else value
    if not any(issubclass(kind, Private | tuple | list | dict) for kind in set(map(type, parts))):
        return False
    return any(holds_private(part, depth - 1) for part in parts)
