"""Matching a call's arguments to a target's parameters, and choosing overloads as the runtime does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from mypy.nodes import ARG_POS, ARG_STAR, ARG_STAR2, ArgKind, Context
from mypy.subtypes import is_subtype
from mypy.types import (
    AnyType,
    FunctionLike,
    Instance,
    LiteralType,
    ProperType,
    Type,
    TypeType,
    UnionType,
    get_proper_type,
)

from ...signatures.targets import Target
from ...signatures.types import ONLY_NONE, Each, Items, OneOf, Plain, Shape, Slot, unit_of
from ..values.kinds import NONE, NOTHING, REPORTED, Bounded, Collection, Value, is_guarded

TypeOf = Callable[["Argument"], Type | None]


@dataclass(slots=True)
class Argument:
    value: Value
    where: Context
    kind: ArgKind = ARG_POS
    name: str | None = None
    type: Type | None = None


@dataclass(slots=True)
class Binding:
    target: Target
    given: list[list[Argument]]
    """For each parameter, the arguments that surely go to it."""
    unpacked: list[Argument] = field(default_factory=list)
    """Arguments whose parameter is not known: *args, **kwargs, and positional ones after *args."""


class Fit(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


def bind(target: Target, arguments: Sequence[Argument]) -> Binding | None:
    """None if the number or names of the arguments are wrong."""
    parameters = target.parameters
    binding = Binding(target, [[] for _ in parameters])
    position, after_star = 0, False
    for argument in arguments:
        if argument.kind.is_star() or (after_star and argument.name is None):
            after_star = after_star or argument.kind is ARG_STAR
            binding.unpacked.append(argument)
        elif argument.name is None:
            if position >= len(parameters) or not parameters[position].kind.is_positional(star=True):
                return None
            binding.given[position].append(argument)
            position += parameters[position].kind is not ARG_STAR
        else:
            place = _keyword_place(target, argument.name)
            if place is None or (binding.given[place] and parameters[place].kind is not ARG_STAR2):
                return None
            binding.given[place].append(argument)
    if not binding.unpacked:
        for parameter, given in zip(parameters, binding.given, strict=True):
            if not given and parameter.kind.is_required():
                return None
    return binding


def _keyword_place(target: Target, name: str) -> int | None:
    for place, parameter in enumerate(target.parameters):
        if parameter.kind is ARG_STAR2 or (parameter.name == name and parameter.kind is not ARG_STAR):
            return place
    return None


def choose(overloads: Sequence[Target], arguments: Sequence[Argument], type_of: TypeOf) -> list[Binding]:
    """Every overload that the runtime may pick. If none fits, the nearest one, whose misfit is then reported."""
    chosen: list[Binding] = []
    nearest = None
    for target in overloads:
        if (binding := bind(target, arguments)) is None:
            continue
        if len(overloads) == 1:
            return [binding]
        nearest = nearest or binding
        fit = Fit.MAYBE if binding.unpacked else Fit.YES
        for parameter, given in zip(target.parameters, binding.given, strict=True):
            for argument in given if parameter.part is None else ():
                fit = min(fit, fits(parameter.shape, argument.value, argument, type_of))
        if fit:
            chosen.append(binding)
        if fit is Fit.YES:
            break
    return chosen or ([nearest] if nearest else [])


def fits(shape: Shape, value: Value, argument: Argument | None = None, type_of: TypeOf | None = None) -> Fit:
    if value is REPORTED or value is NOTHING:
        return Fit.YES
    if type(shape) is Plain:
        if is_guarded(value) or (shape is ONLY_NONE and value is not NONE):
            return Fit.NO
        if shape.test is None or argument is None or type_of is None:
            return Fit.YES
        actual = get_proper_type(type_of(argument))
        if actual is None or isinstance(actual, AnyType | UnionType):
            return Fit.MAYBE
        return _fits_test(actual, shape.test)
    if type(shape) is Slot:
        if type(value) is not Bounded or not value.info.has_base(shape.info.fullname) or value.maybe_public:
            return Fit.NO
        if shape.unit is None or argument is None or type_of is None:
            return Fit.YES
        unit = unit_of(type_of(argument))
        return Fit.MAYBE if unit is None else Fit.YES if unit == shape.unit else Fit.NO
    if type(shape) is OneOf:
        if type(value) is Bounded and value.maybe_public:
            takes_public = any(type(option) is Plain and option is not ONLY_NONE for option in shape.options)
            value = Bounded(value.info, value.limit, value.is_private, value.has_norms, not takes_public)
        return max(fits(option, value, argument, type_of) for option in shape.options)
    if type(value) is not Collection:
        return Fit.NO
    if type(shape) is Each:
        return fits(shape.item, value.item) if shape.mapping == (value.kind == "mapping") else Fit.NO
    assert type(shape) is Items
    if value.items is None or len(value.items) != len(shape.items):
        return Fit.NO
    return min(map(fits, shape.items, value.items), default=Fit.YES)


def _fits_test(actual: ProperType, test: Type) -> Fit:
    """A class or literal written at the call settles it; a value of a wider type may be anything."""
    wanted = get_proper_type(test)
    if isinstance(actual, FunctionLike) and actual.is_type_obj() and isinstance(wanted, TypeType):
        return Fit.YES if isinstance(wanted.item, Instance) and actual.type_object() is wanted.item.type else Fit.NO
    written = (actual.last_known_value if isinstance(actual, Instance) else None) or actual
    if isinstance(written, LiteralType):
        return Fit.YES if written == wanted else Fit.NO
    return Fit.MAYBE if is_subtype(wanted, written) else Fit.NO


def bounded_parts(shape: Shape, value: Value) -> list[tuple[Slot, Bounded]]:
    """The bounded values in one that fits `shape`, each with its slot."""
    if type(shape) is Slot:
        return [(shape, value)] if type(value) is Bounded and value.info.has_base(shape.info.fullname) else []
    if type(shape) is OneOf:
        return next((found for option in shape.options if (found := bounded_parts(option, value))), [])
    if type(value) is not Collection or type(shape) is Plain:
        return []
    if type(shape) is Each:
        return bounded_parts(shape.item, value.item)
    assert type(shape) is Items
    return [part for pair in zip(shape.items, value.items or (), strict=False) for part in bounded_parts(*pair)]
