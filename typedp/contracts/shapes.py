"""What an annotation says: where in a value private and bounded parts stand, and what they must be.

The runtime has `typing`'s objects and the plugin has mypy's. Each gives `shape_of` an adapter, which takes one layer
off an annotation and interprets nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, cast

from typedp.contracts.norms import ANY_NORM, NAME_OF_NORM, LInf
from typedp.contracts.statement import Statement, read_statement
from typedp.contracts.units import UNIT_OF_MARKER, Unit

HAS_BOUND = "typedp.core.private.HasBound"
PRIVATE = "typedp.core.private.Private"
MAX_DEPTH = 8


def fullname(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


NORM_OF_CLASS = {fullname(marker): norm for marker, norm in NAME_OF_NORM.items()}
UNIT_OF_CLASS = {fullname(marker): unit for marker, unit in UNIT_OF_MARKER.items()}

# The runtime hands a function a copy of a container of bounded values. For these classes the copy is one of them too.
_MAPPINGS = ("builtins.dict", "typing.Mapping", "typing.MutableMapping", "collections.OrderedDict")
_SEQUENCES = (
    *("builtins.list", "builtins.tuple"),
    *("typing.Sequence", "typing.MutableSequence", "typing.Iterable", "typing.Collection"),
)
_SNAPSHOTTED = ("typing.Sequence", "builtins.tuple")


class ClassInfo(Protocol):
    """A class, under the names that typeshed gives it and its bases."""

    @property
    def name(self) -> str: ...
    @property
    def fullname(self) -> str: ...
    @property
    def is_protocol(self) -> bool: ...
    def has_base(self, fullname: str) -> bool: ...


class Named(NamedTuple):
    """A class or an enum's member, as one of the values that a place may hold."""

    fullname: str


class Layer(NamedTuple):
    """The outermost layer of an annotation, once aliases are resolved."""

    form: Literal["class", "record", "tuple", "union", "literal", "type", "variable", "runner", "any", "other"]
    parts: Sequence[Any] = ()
    """Annotations: a class's type arguments with their defaults, the fields of a frozen record, the items of a tuple
    or union, the class in a `type[...]`, a variable's upper bound, or the first parameter of a runner, which is a
    `Callable[Concatenate[...]]`."""
    info: ClassInfo | None = None
    value: Hashable = None
    """A literal's value, None among them, a variable's name, or the tuple of a record's field names."""
    limits: Sequence[str] = ()
    """For a class with a bound: the full name of each type parameter's upper bound."""


Adapter: TypeAlias = Callable[[Any], Layer]


@dataclass(frozen=True, slots=True)
class Slot:
    """A place for one private or bounded value."""

    info: ClassInfo
    private: bool
    has_bound: bool = False
    """Whether the class has a type parameter for its bound. If not, the bound is 1."""
    bound: Statement | str | None = None
    """A statement, the name of a type variable, or None for the open bound."""
    norm: str | None = None
    """None for a class without norms."""
    unit: Unit | None = None
    schema: ClassInfo | None = None

    def __str__(self) -> str:
        argument = self.schema.name if self.schema else self.unit.title() if self.unit else None
        return f"{self.info.name}[{argument}]" if argument else self.info.name


@dataclass(frozen=True, slots=True)
class Each:
    """A sequence or a mapping whose items are alike."""

    item: Shape
    mapping: bool
    faithful: bool = True
    """Whether the runtime's copy has the annotated class. If not, the checker cannot follow it."""


@dataclass(frozen=True, slots=True)
class Items:
    """A tuple of fixed length."""

    items: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class Fields:
    """A frozen dataclass or a named tuple that holds a private value. It lists every field, in order."""

    info: ClassInfo
    names: tuple[str, ...]
    items: tuple[Shape, ...]

    def __str__(self) -> str:
        return self.info.name


@dataclass(frozen=True, slots=True)
class OneOf:
    options: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class Plain:
    """A value for which the annotation declares no bounded part."""

    choices: tuple[Hashable, ...] | None = None
    """The only values that it may have, which tell overloads apart."""
    unannotated: bool = False
    """Whether it has an `Any`, so that the runtime must look for private parts."""


Shape: TypeAlias = Slot | Each | Items | Fields | OneOf | Plain

PLAIN = Plain()
UNANNOTATED = Plain(unannotated=True)
ONLY_NONE = Plain((None,))


def shape_of(annotation: Any, adapter: Adapter, depth: int = MAX_DEPTH, within: tuple[str, ...] = ()) -> Shape:
    """Raises FormulaError for a bound that cannot be read. `within` names the records that hold this place."""
    form, parts, info, value, _ = layer = adapter(annotation)
    if info is not None and info.has_base(HAS_BOUND):
        return _slot(info, layer, adapter)
    if form == "literal":
        return ONLY_NONE if value is None else Plain((value,))
    if form == "any" or not depth:
        return UNANNOTATED
    if not parts:
        return PLAIN
    if form == "variable":
        return limit if type(limit := shape_of(parts[0], adapter, 0)) is Slot else PLAIN
    if form == "type":
        name = named.fullname if (named := adapter(parts[0]).info) else ""
        return Plain((Named(name),)) if name in NORM_OF_CLASS or name in UNIT_OF_CLASS else PLAIN
    if form == "record" and info is not None and info.fullname not in within:
        fields = tuple(shape_of(part, adapter, depth - 1, (*within, info.fullname)) for part in parts)
        record = Fields(info, cast("tuple[str, ...]", value), fields)
        return record if any(slot.private for slot in slots_of(record)) else PLAIN
    if form == "class" and info is not None and info.has_base("typing.Iterable"):
        if type(item := shape_of(parts[-1], adapter, depth - 1, within)) is Plain:
            return UNANNOTATED if item.unannotated and info.fullname in (*_MAPPINGS, *_SEQUENCES) else PLAIN
        return Each(item, info.has_base("typing.Mapping"), info.fullname in (*_MAPPINGS, *_SEQUENCES))
    if form not in ("tuple", "union"):
        return PLAIN
    inner = tuple(shape_of(part, adapter, depth - 1, within) for part in parts)
    if form == "union":  # an alias may stand for another union
        inner = tuple(
            dict.fromkeys(one for shape in inner for one in (shape.options if type(shape) is OneOf else [shape]))
        )
    plain = [shape for shape in inner if type(shape) is Plain]
    if len(plain) < len(inner):
        return Items(inner) if form == "tuple" else OneOf(inner)
    if form == "union" and all(shape.choices for shape in plain):
        return Plain(tuple(choice for shape in plain for choice in shape.choices or ()))
    return UNANNOTATED if any(shape.unannotated for shape in plain) else PLAIN


def places(limits: Sequence[str]) -> tuple[int | None, int | None]:
    """Which type arguments of a class are its bound and its norm."""
    bound, norm = (limits.index(name) if name in limits else None for name in ("builtins.str", fullname(LInf)))
    return bound, norm


def _slot(info: ClassInfo, layer: Layer, adapter: Adapter) -> Slot:
    bound_place, norm_place = places(layer.limits)
    bound: Statement | str | None = None
    norm = unit = schema = None
    for place, (part, limit) in enumerate(zip(layer.parts, layer.limits, strict=True)):
        form, _, named, value, _ = adapter(part)
        if place == bound_place and value is not None:
            bound = str(value) if form == "variable" else read_statement(str(value))
        elif place == norm_place:
            norm = ANY_NORM if named is None else NORM_OF_CLASS.get(named.fullname, "linf")
        elif named is not None and named.fullname in UNIT_OF_CLASS:
            unit = UNIT_OF_CLASS[named.fullname]
        elif named is not None and limit not in ("builtins.object", "builtins.str") and named.has_base(limit):
            schema = named
    return Slot(info, info.has_base(PRIVATE), bound_place is not None, bound, norm, unit, schema)


def _inner_shapes(shape: Shape) -> Sequence[Shape]:
    if isinstance(shape, Items | Fields):
        return shape.items
    return [shape.item] if type(shape) is Each else shape.options if type(shape) is OneOf else ()


def slots_of(shape: Shape) -> list[Slot]:
    return [shape] if type(shape) is Slot else [slot for part in _inner_shapes(shape) for slot in slots_of(part)]


def is_faithful(shape: Shape) -> bool:
    """Whether the checker can follow it: the runtime's copy of every container in it has the annotated class."""
    return (type(shape) is not Each or shape.faithful) and all(map(is_faithful, _inner_shapes(shape)))


def follow(shape: Shape, path: Sequence[str]) -> tuple[Shape, Sequence[str]]:
    """The shape that the first names of a path lead to through records, and the names that are left."""
    if type(shape) is Fields and path and path[0] in shape.names:
        return follow(shape.items[shape.names.index(path[0])], path[1:])
    return shape, path


@dataclass(frozen=True, slots=True)
class Input:
    """What a parameter's annotation says."""

    shape: Shape
    is_sequence: bool = False
    """Such an argument is snapshotted on entry, so that its length stays what the cost assumed."""
    part: Slot | None = None
    """For a parameter that takes an analysis: the private value that the primitive passes to it."""


def input_of(annotation: Any, adapter: Adapter) -> Input:
    form, parts, info, *_ = adapter(annotation)
    part = shape_of(parts[0], adapter) if form == "runner" else None
    is_sequence = form == "tuple" or (info is not None and info.fullname in _SNAPSHOTTED)
    return Input(shape_of(annotation, adapter), is_sequence, part if type(part) is Slot else None)
