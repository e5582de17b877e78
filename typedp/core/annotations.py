"""The adapter from `typing`'s objects to contracts."""

from __future__ import annotations

import collections.abc
import enum
import types
import typing
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from typing_extensions import is_protocol, is_typeddict

from typedp.contracts.shapes import ClassInfo, Layer, Named, fullname
from typedp.contracts.statement import Bounded
from typedp.core.private import HasBound
from typedp.core.records import field_names
from typedp.core.written import Unresolved, alias_value, evaluated_in_class, written_annotations

_VIRTUAL = (collections.abc.Iterable, collections.abc.Collection, collections.abc.Sequence, collections.abc.Mapping)


@dataclass(frozen=True)
class RuntimeClass:
    cls: type

    @property
    def name(self) -> str:
        return self.cls.__name__

    @property
    def fullname(self) -> str:
        return _typeshed_name(self.cls)

    @property
    def is_protocol(self) -> bool:
        return is_protocol(self.cls)

    @cached_property
    def _bases(self) -> set[str]:
        virtual = (base for base in _VIRTUAL if issubclass(self.cls, base))
        return set(map(_typeshed_name, (*self.cls.__mro__, *virtual)))

    def has_base(self, fullname: str) -> bool:
        return fullname in self._bases


def class_of(info: ClassInfo) -> type[Any]:
    return cast(RuntimeClass, info).cls


def _typeshed_name(cls: type) -> str:
    return fullname(cls).replace("collections.abc.", "typing.")


def as_choice(value: object) -> Hashable:
    """A value in the form in which a shape lists it."""
    if isinstance(value, enum.Enum):
        return Named(f"{fullname(type(value))}.{value.name}")
    return Named(fullname(value)) if isinstance(value, type) else value


def layer_of(annotation: Any) -> Layer:
    annotation = get_args(annotation)[0] if get_origin(annotation) is Bounded else annotation
    annotation = unaliased(annotation)
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if annotation is Any or isinstance(annotation, Unresolved):
        return Layer("any")
    if annotation is None or annotation is types.NoneType:
        return Layer("literal")
    if isinstance(annotation, TypeVar):
        return Layer("variable", [annotation.__bound__ or object], value=annotation.__name__)
    if origin is Literal:
        several = [cast(Any, Literal)[value] for value in arguments[1:] and arguments]
        return Layer("union", several) if several else Layer("literal", value=as_choice(arguments[0]))
    if origin in (typing.Union, types.UnionType):
        return Layer("union", arguments)
    if origin is type:
        return Layer("type", arguments)
    if origin is collections.abc.Callable and arguments and get_origin(arguments[0]) is typing.Concatenate:
        return Layer("runner", get_args(arguments[0])[:1])
    if not isinstance(origin, type) or is_typeddict(origin):
        return Layer("other")
    if issubclass(origin, HasBound):
        variables = getattr(origin, "__parameters__", ())
        limits = [fullname(bound if isinstance(bound := v.__bound__, type) else object) for v in variables]
        parts = [*arguments, *map(_default, variables[len(arguments) :])]
        return Layer("class", parts, RuntimeClass(origin), limits=limits)
    if fields := field_annotations(annotation):
        return Layer("record", list(fields.values()), RuntimeClass(origin), tuple(fields))
    if origin is tuple and any(map(_is_unpacked, arguments)):
        return Layer("class", (), RuntimeClass(origin))
    if origin is tuple and arguments and ... not in arguments:
        return Layer("tuple", arguments, RuntimeClass(tuple))
    return Layer("class", [part for part in arguments if part is not ...] or [Any], RuntimeClass(origin))


def field_annotations(annotation: Any) -> dict[str, Any]:
    """The annotation of each field, in order, if this is a frozen dataclass or a named tuple."""
    cls = get_origin(annotation) or annotation
    if not (names := field_names(cls)):
        return {}
    return {name: _field_annotation(annotation, name) for name in names}


def _field_annotation(annotation: Any, name: str) -> Any:
    cls = get_origin(annotation) or annotation
    if name in written_annotations(cls):
        found = evaluated_in_class(cls, name)
    else:
        bases = [*vars(cls).get("__orig_bases__", ()), *cls.__bases__]
        owner = next((base for base in bases if name in field_names(get_origin(base) or base)), None)
        found = Any if owner is None else _field_annotation(owner, name)
    variables = getattr(cls, "__parameters__", ())
    given = get_args(annotation)
    return _filled(found, dict(zip(variables, [*given, *map(_default, variables[len(given) :])], strict=False)))


def _filled(target: Any, arguments: dict[Any, Any]) -> Any:
    if isinstance(target, TypeVar):
        return arguments.get(target, Any)
    free = () if isinstance(target, type) else getattr(target, "__parameters__", ())
    return target[tuple(arguments.get(variable, Any) for variable in free)] if arguments and free else target


def _default(variable: Any) -> Any:
    return variable.__default__ if getattr(variable, "has_default", bool)() else Any


def _is_unpacked(annotation: Any) -> bool:
    return get_origin(annotation) is typing.Unpack or getattr(annotation, "__unpacked__", False) is True


def unaliased(annotation: Any) -> Any:
    """What an alias from a `type` statement, a NewType or an Annotated type stands for."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is typing.Annotated or (origin is typing.Final and arguments):
        return unaliased(arguments[0])
    if isinstance(annotation, typing.NewType):
        return unaliased(annotation.__supertype__)
    if type(origin).__name__ != "TypeAliasType":
        return annotation
    return unaliased(_filled(alias_value(origin), dict(zip(origin.__type_params__, arguments, strict=False))))
