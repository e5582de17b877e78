"""Matching a call's arguments to a target's parameters, and choosing overloads as the runtime does."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from mypy.nodes import ARG_POS, ARG_STAR, ARG_STAR2, ArgKind, Context, Expression
from mypy.types import (
    AnyType,
    FunctionLike,
    Instance,
    LiteralType,
    NoneType,
    ProperType,
    Type,
    TypeOfAny,
    get_proper_type,
)

from typedp.algebra.formula import ONE
from typedp.contracts import matching
from typedp.contracts.matching import Fit, Matcher
from typedp.contracts.shapes import ONLY_NONE, Each, Fields, Items, Named, OneOf, Plain, Shape, Slot
from typedp.contracts.statement import Statement

from ... import names
from ...mypy_api import is_subtype
from ...signatures.targets import Target
from ...signatures.types import is_condition, layer_of, unit_of
from ..values.kinds import NONE, NOTHING, REPORTED, Bounded, Collection, Record, Value, is_guarded
from ..values.references import bounded

TypeOf = Callable[["Argument"], Type | None]
AS_DECLARED = AnyType(TypeOfAny.special_form)
"""The type of a stand-in for an argument, whose unit mypy has compared."""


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
    receiver: Value | None = None


def type_of_argument(type_of: Callable[[Expression], Type | None], argument: Argument) -> Type | None:
    return argument.type or (type_of(argument.where) if isinstance(argument.where, Expression) else None)


def bind(target: Target, arguments: Sequence[Argument]) -> Binding | None:
    """None if the number or names of the arguments are wrong."""
    form = tuple([argument.name or argument.kind._value_ for argument in arguments])
    if form not in target.layouts:
        target.layouts[form] = _layout(target, arguments)
    if (layout := target.layouts[form]) is None:
        return None
    binding = Binding(target, [[] for _ in target.parameters], [])
    for place, argument in zip(layout, arguments, strict=True):
        (binding.unpacked if place is None else binding.given[place]).append(argument)
    return binding


def _layout(target: Target, arguments: Sequence[Argument]) -> tuple[int | None, ...] | None:
    """The parameter of each argument, or None for one that is unpacked."""
    parameters = target.parameters
    places: list[int | None] = []
    position, after_star = 0, False
    for argument in arguments:
        if argument.kind.is_star() or (after_star and argument.name is None):
            after_star = after_star or argument.kind is ARG_STAR
            places.append(None)
        elif argument.name is None:
            if position >= len(parameters) or not parameters[position].kind.is_positional(star=True):
                return None
            places.append(position)
            position += parameters[position].kind is not ARG_STAR
        else:
            place = _keyword_place(target, argument.name)
            if place is None or (place in places and parameters[place].kind is not ARG_STAR2):
                return None
            places.append(place)
    absent = (parameter for place, parameter in enumerate(parameters) if place not in places)
    return None if None not in places and any(parameter.kind.is_required() for parameter in absent) else tuple(places)


def _keyword_place(target: Target, name: str) -> int | None:
    for place, parameter in enumerate(target.parameters):
        if parameter.kind is ARG_STAR2 or (parameter.name == name and parameter.kind is not ARG_STAR):
            return place
    return None


def choose(overloads: Sequence[Target], arguments: Sequence[Argument], type_of: TypeOf) -> list[Binding]:
    """Every overload that the runtime may pick. If none fits, the nearest one, whose misfit is then reported."""
    bindings = [binding for target in overloads if (binding := bind(target, arguments)) is not None]
    for binding in bindings:
        if binding.target.takes_clipped:
            _clip_conditions(binding, type_of)
    if len(bindings) < 2:
        return bindings

    def fit_of(binding: Binding) -> Fit:
        fit = Fit.MAYBE if binding.unpacked else Fit.YES
        for parameter, given in zip(binding.target.parameters, binding.given, strict=True):
            for argument in given if parameter.part is None else ():
                fit = min(fit, _Known(argument, type_of).match(parameter.shape, argument.value)[0])
                fit = min(fit, parameter.admits(partial(type_of, argument)))
        return fit

    return matching.choose(bindings, fit_of) or bindings[:1]


def _clip_conditions(binding: Binding, type_of: TypeOf) -> None:
    """Where a clipped column is wanted, the runtime makes a condition into one of 0 or 1."""
    for parameter, given in zip(binding.target.parameters, binding.given, strict=True):
        if type(slot := parameter.shape) is Slot and slot.info.fullname == names.CLIPPED:
            for place, argument in enumerate(given):
                if (
                    not is_guarded(argument.value)
                    and argument.value is not REPORTED
                    and is_condition(type_of(argument))
                ):
                    given[place] = replace(argument, value=bounded(slot, Statement(ONE)))


class _Known(Matcher[Value]):
    """Matches what the verifier knows of a value. For a whole argument, its type tells units and literals apart."""

    def __init__(
        self, argument: Argument | None = None, type_of: TypeOf | None = None, *, lenient: bool = False
    ) -> None:
        super().__init__()
        self._argument, self._type_of = argument, type_of
        self._lenient = lenient

    def _is_typed(self, value: Value) -> bool:
        return self._argument is not None and value is self._argument.value

    def _type(self) -> ProperType | None:
        assert self._argument is not None and self._type_of is not None
        return get_proper_type(self._type_of(self._argument))

    def match(self, shape: Shape, value: Value) -> tuple[Fit, Value]:
        if value is REPORTED or value is NOTHING:
            return Fit.YES, value
        if type(shape) is OneOf and type(value) is Bounded and value.maybe_public:
            takes_public = any(type(option) is Plain and option is not ONLY_NONE for option in shape.options)
            value = replace(value, maybe_public=not takes_public)
        return super().match(shape, value)

    def fits_slot(self, slot: Slot, value: Value) -> Fit:
        if type(value) is not Bounded or not value.info.has_base(slot.info.fullname):
            return Fit.NO
        if value.maybe_public and not self._lenient:
            return Fit.NO
        if slot.unit is None or not self._is_typed(value):
            return Fit.YES
        unit = unit_of(self._type())
        return Fit.MAYBE if unit is None else Fit.YES if unit is slot.unit else Fit.NO

    def fits_plain(self, plain: Plain, value: Value) -> Fit:
        if is_guarded(value):
            return Fit.NO
        if plain.choices is not None and value is NONE:
            return Fit.YES if None in plain.choices else Fit.NO
        if plain.choices is not None and self._is_typed(value):
            return _is_one_of(self._type(), plain.choices)
        return Fit.NO if plain is ONLY_NONE else Fit.YES

    def fields(self, shape: Fields, value: Value) -> Sequence[Value] | None:
        is_alike = type(value) is Record and value.fields.keys() >= set(shape.names)
        return [value.fields[name] for name in shape.names] if is_alike and type(value) is Record else None

    def items(self, shape: Each | Items, value: Value) -> Sequence[Value] | None:
        if type(value) is not Collection:
            return None
        if isinstance(shape, Items):
            return value.items
        return [value.item] if shape.mapping == (value.kind == "mapping") else None


def _is_one_of(actual: ProperType | None, choices: Sequence[Hashable]) -> Fit:
    """A class or literal written at the call settles it; a value of a wider type may be anything."""
    if isinstance(actual, FunctionLike) and actual.is_type_obj():
        return Fit.YES if Named(actual.type_object().fullname) in choices else Fit.NO
    written = (actual.last_known_value if isinstance(actual, Instance) else None) or actual
    if isinstance(written, LiteralType):
        return Fit.YES if layer_of(written).value in choices else Fit.NO
    return Fit.MAYBE if written is None or set(choices) != {None} or is_subtype(NoneType(), written) else Fit.NO


def _is_just(shape: Shape, value: Value) -> bool:
    """The usual case, which needs no matcher."""
    return type(shape) is Slot and type(value) is Bounded and value.info is shape.info and not value.maybe_public


def fits(shape: Shape, value: Value) -> Fit:
    return Fit.YES if _is_just(shape, value) else _Known().match(shape, value)[0]


def bounded_parts(shape: Shape, value: Value) -> list[tuple[Slot, Bounded]]:
    """The bounded values in one that fits `shape`, each with its slot."""
    if type(shape) is Slot and type(value) is Bounded and _is_just(shape, value):
        return [(shape, value)]
    matcher = _Known(lenient=True)
    matcher.match(shape, value)
    return [(slot, part) for slot, part in matcher.parts if type(part) is Bounded]
