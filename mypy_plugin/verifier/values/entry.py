"""What is known of a checked function's parameters on entry. The runtime checks or snapshots what this assumes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mypy.nodes import Context, TypeInfo, Var
from mypy.types import TupleType, Type, UnpackType, get_proper_type

from typedp.algebra.formula import ONE, Formula
from typedp.contracts.shapes import ONLY_NONE, Each, Fields, Items, OneOf, Plain, Shape, Slot
from typedp.contracts.statement import Statement

from ... import names
from ...signatures.parameters import SNAPSHOTS, Own, has_fixed_length, item_type
from ...signatures.types import INTEGERS, is_number, is_vague, record_fields
from ..walk import Walk
from .arithmetic import count
from .kinds import (
    NONE,
    PUBLIC,
    Bounded,
    Collection,
    Column,
    Given,
    Number,
    Public,
    Record,
    Series,
    Value,
    is_guarded,
    made_vague,
)
from .lattice import join_all
from .records import attribute_key, class_in
from .references import bounded, described, is_class_level
from .series import of_weights
from .sharing import counted

_MAX_DEPTH = 4
_CONTAINERS = (
    "builtins.list",
    "builtins.set",
    "builtins.dict",
    "typing.Mapping",
    "typing.Sequence",
    "typing.Collection",
)


def entry_value(own: Own, named: frozenset[str], walk: Walk) -> Value:
    """`named` are the symbols of the declared formulas."""
    entry = _Entry(walk, named)
    if own.kind.is_star():
        item = entry.with_bounds(own.shape, None, None) if own.is_bounded else PUBLIC
        item = made_vague(item) if is_vague(own.type) else item
        return Collection("mapping" if own.kind.is_named(star=True) else "sequence", item, foreign=True)
    return entry.value(own.name, own.type, own.shape)


def bounded_paths(path: str, shape: Shape) -> Iterator[tuple[str, Shape]]:
    """A parameter that has bounds or, if it is a record, each such field."""
    if type(shape) is Fields:
        for name, inner in zip(shape.names, shape.items, strict=True):
            yield from bounded_paths(f"{path}.{name}", inner)
    elif type(shape) is not Plain:
        yield path, shape


@dataclass(frozen=True, eq=False, repr=False)
class _Entry:
    walk: Walk
    named: frozenset[str]
    is_checked: bool = True
    """Whether the runtime holds these values to their annotations, as it does not the attributes of a plain object."""

    def value(self, path: str, typ: Type, shape: Shape | None = None) -> Value:
        if path.count(".") <= _MAX_DEPTH and (fields := record_fields(typ)) and type(shape) is not OneOf:
            shapes = dict(zip(shape.names, shape.items, strict=True)) if type(shape) is Fields else {}
            values = {name: self._field(f"{path}.{name}", own, shapes.get(name)) for name, own in fields.items()}
            unfrozen = ((name, _why_unfrozen(self.walk, typ, name)) for name in values if not values[name].private)
            values |= {name: Public(why) for name, why in unfrozen if why}
            return Record(values, isinstance(get_proper_type(typ), TupleType))
        if shape is None or type(shape) is Plain:
            return self._public(path, typ)
        value = self.with_bounds(shape, path, typ)
        if type(value) is Collection and value.length is None and (type(shape) is Each and shape.faithful):
            value.length = _length(path)
        return made_vague(value) if is_vague(typ) else value

    def _field(self, path: str, typ: Type, shape: Shape | None) -> Value:
        value = self.value(path, typ, shape)
        return PUBLIC if is_guarded(value) and not value.private else value

    def _names(self, path: str) -> bool:
        return any(symbol.partition("(")[0] == path or symbol.startswith(f"{path}.") for symbol in self.named)

    def with_bounds(self, shape: Shape, path: str | None, typ: Type | None) -> Value:
        """Where a formula names the parameter, or its bound is open, its symbol stands for the true bound."""
        known = self.walk.known
        match shape:
            case Slot():
                stated = shape.bound if isinstance(shape.bound, Statement) else None
                if not shape.has_bound:
                    return bounded(shape, Statement(ONE))
                if path is None or (stated is not None and not self._names(path)):
                    return bounded(shape, stated)
                own = Statement(
                    Formula.atom(path), {} if stated is None else stated.facts, stated.by if stated else None
                )
                return bounded(shape, own, None if shape.norm else path)
            case Each(item, mapping):
                return Collection(
                    "mapping" if mapping else "sequence", self.with_bounds(item, path, None), foreign=True
                )
            case Items(items):
                values = tuple(self.with_bounds(item, path, None) for item in items)
                return Collection("sequence", join_all(values, known), count(len(values)), values)
            case Fields(info, fields, items):  # one of several, so that no symbol stands for its fields
                parts = (self.with_bounds(item, None, None) for item in items)
                return Record(dict(zip(fields, parts, strict=True)), isinstance(info, TypeInfo) and info.is_named_tuple)
            case OneOf(options):
                return join_all((self.with_bounds(option, path, None) for option in options), known)
        return NONE if shape is ONLY_NONE else PUBLIC

    def _public(self, path: str, typ: Type) -> Value:
        walk, proper = self.walk, get_proper_type(typ)
        if is_number(typ):
            return Number(Formula.atom(path), self.is_checked and is_number(typ, INTEGERS))
        if isinstance(proper, TupleType) and self.is_checked and not any(type(i) is UnpackType for i in proper.items):
            items = tuple(self._item(f"{path}[{place}]", own) for place, own in enumerate(proper.items))
            made = Collection("sequence", join_all(items, walk.known), count(len(items)), items)
            return (
                replace(made, series=of_weights(total, integer=False))
                if (total := f"sum({path})") in self.named
                else made
            )
        if (info := class_in(typ)) is None:
            value = described(proper, walk, path)
            return Given(path) if value is PUBLIC else value
        if info.fullname == names.COLUMN:
            return Column(path)
        is_fixed = has_fixed_length(typ) and (self.is_checked or info.fullname not in SNAPSHOTS)
        if is_fixed or (walk.symbols is not None and info.fullname in _CONTAINERS):
            return self._container(path, typ, info, is_fixed=is_fixed)
        if info.has_base("typing.Iterable"):
            return Given(
                path, f'Other code can change "{path}". Annotate it as a Sequence, which is snapshotted on entry'
            )
        if (value := described(proper, walk, path)) is not PUBLIC:
            return value
        if walk.symbols is not None and "." not in path and not names.is_known_library(info.fullname):
            self._note_attributes(path, info)
        return Given(path, enum=info if info.is_enum and self.is_checked else None)

    def _item(self, path: str, typ: Type) -> Value:
        return self._public(path, typ) if is_number(typ) else described(typ, self.walk)

    def _container(self, path: str, typ: Type, info: TypeInfo, *, is_fixed: bool) -> Value:
        walk, item, is_mapping = self.walk, item_type(typ), info.has_base("typing.Mapping")
        made = Collection(
            "mapping" if is_mapping else "sequence", described(item, walk) if is_fixed else PUBLIC, _length(path)
        )
        total = f"sum({path}.values())" if is_mapping else f"sum({path})"
        if item is not None and is_number(item) and walk.symbols is not None:
            made.series = of_weights(total, integer=False)
        elif item is not None and walk.symbols is not None and made.item is PUBLIC:
            made.series = _of_weighted_records(walk, total, item)
        if is_fixed:
            made.path = path if info.fullname == "builtins.str" and self.is_checked else None
            return made
        is_copy = self.is_checked and (info.fullname in SNAPSHOTS or not self.named.isdisjoint([total, f"len({path})"]))
        site = walk.heap.places.setdefault(path, Context())
        return counted(walk, site, replace(made, foreign=True), path, outside=not is_copy)

    def _note_attributes(self, path: str, info: TypeInfo) -> None:
        unchecked, walk = replace(self, is_checked=False), self.walk
        members = {name: symbol.node for base in reversed(info.mro[:-1]) for name, symbol in base.names.items()}
        for name, member in members.items():
            inner = f"{path}.{name}"
            if not isinstance(member, Var) or member.type is None or member.is_property:
                continue
            if (self._names(inner) or not is_class_level(info, name)) and type(
                described(member.type, walk)
            ) is not Bounded:
                if type(value := unchecked.value(inner, member.type)) in (
                    Number,
                    Record,
                    Collection,
                ) and not is_guarded(value):
                    walk.sites.outside.add(attribute_key(inner))
                    walk.bind(attribute_key(inner), value)


def _of_weighted_records(walk: Walk, total: str, item: Type) -> Series | None:
    """For frozen records with one float, which is then their weight."""
    fields = record_fields(item) or {}
    weights = [name for name, typ in fields.items() if is_number(typ) and not is_number(typ, INTEGERS)]
    if len(weights) != 1 or _why_unfrozen(walk, item, weights[0]):
        return None
    series = of_weights(f"{total[:-1]}[].{weights[0]})", integer=False)
    each = {**dict.fromkeys(fields, PUBLIC), weights[0]: series.item}
    return series._replace(item=Record(each, isinstance(get_proper_type(item), TupleType)))


def _why_unfrozen(walk: Walk, record: Type, name: str) -> str | None:
    info, constants = class_in(record), walk.terms.constants
    if info is None or constants is None or info.is_named_tuple or names.in_library(info.fullname):
        return None
    return constants.why_unfrozen(info, name)


def _length(path: str) -> Number:
    return Number(Formula.atom(f"len({path})"), True)
