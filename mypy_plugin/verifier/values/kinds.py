"""What the verifier knows about a value. It computes bounds itself and does not rely on mypy's inference."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple

from mypy.nodes import Context, FuncItem, TypeInfo

from typedp.algebra.formula import Formula
from typedp.algebra.order import maximum
from typedp.contracts.bounds import Bound

from ..facts import Facts

if TYPE_CHECKING:
    from ...findings import Finding
    from ...signatures.targets import Target
    from ..calls.binding import Argument
    from ..namespaces import Namespace


class Value:
    __slots__ = ()

    @property
    def private(self) -> bool:
        return False


@dataclass(slots=True)
class Public(Value):
    """A public value about which nothing is known."""

    why: str | None = field(default=None, compare=False)
    """Why it is not known, and how to make it known."""
    integer: bool = False
    """Whether it is certain to be an int, which its type does not show."""


@dataclass(slots=True)
class Given(Value):
    """A public parameter, or a field of one. Nothing is known of it, but it is the same object each time."""

    path: str
    why: str | None = field(default=None, compare=False)
    enum: TypeInfo | None = None
    """The class of which the runtime holds it to be a member."""


@dataclass(slots=True)
class Test(Value):
    """A truth value, with what follows from each outcome."""

    truth: bool | None = None
    if_true: Facts = ()
    if_false: Facts = ()


@dataclass(slots=True, eq=False)
class Special(Value):
    name: str


PUBLIC = Public()
NONE = Special("None")
NOTHING = Special("no value at all, such as an item of an empty list")
REPORTED = Special("a value whose fault is already reported, and which raises no further ones")


@dataclass(slots=True)
class Number(Value):
    formula: Formula
    integer: bool
    exact: bool = True
    """If not, the formula is an upper bound."""
    non_negative: bool = False
    """Set where the formula alone does not show it."""
    actual: int | float | Fraction | None = None
    """For a constant: what Python computes."""
    error: float = field(default=1.0, compare=False)
    """How far cancellation may have magnified the float rounding, as a multiple of one rounding."""
    truth: bool | None = None
    """Known only for the two parameters of an analysis that takes either an epsilon or a rho."""


@dataclass(slots=True)
class Column(Value):
    """A column that can be told to be the same one again, which facts about a key need."""

    identity: str


@dataclass(frozen=True, slots=True)
class Limit(Bound[Formula | None]):
    """Upper bounds on a value's true bound and facts. None is the open bound: finite, but known only at run time."""

    parameters: frozenset[str] = frozenset()
    """The parameters that this may be, whose own symbols stand for the facts that are not listed."""
    why: str | None = field(default=None, compare=False)

    def fact(self, name: str, by: Hashable = None) -> Formula | None:
        if by is not None or self.by is not None or name in self.facts or not self.parameters or self.value is None:
            return Bound.fact(self, name, by)
        own = [Formula.atom(f"{parameter}.{name}") for parameter in sorted(self.parameters)]
        return own[0] if self.parameters == {self.value.symbol} else maximum([self.value, *own], ())


@dataclass(slots=True)
class Bounded(Value):
    """A private value, or a public one with a bound, such as a clipped column."""

    info: TypeInfo
    limit: Limit
    is_private: bool
    has_norms: bool = False
    maybe_public: bool = False
    vague: bool = False
    """Whether it has gone through a type that names no schema or unit, so that mypy compares those with nothing."""
    length: Number | None = None
    """For a vector or mapping: the number of its cells."""
    block: object = None
    """For minibatches: the pass through a `with` block that they are certain to come from."""

    @property
    def private(self) -> bool:
        return self.is_private


@dataclass(slots=True)
class Tangle(Value):
    """One of several unlike values, some private or able to spend. Nothing can be done with it."""

    why: str | None = None

    @property
    def private(self) -> bool:
        return True


class Series(NamedTuple):
    """What is known of the items of a collection together."""

    item: Value
    """Each item, in terms of a symbol that stands for its weight or its index."""
    total: str | None = None
    """The symbol for the sum of the weights."""
    first: int | None = None
    """The first index, if they are the indices of a range."""
    complete: bool = True
    """Whether there is an item for every weight."""


@dataclass(slots=True)
class Collection(Value):
    kind: Literal["sequence", "mapping", "iterator", "array"]
    item: Value
    """Covers every item; for a mapping, every value. Keys are always public."""
    length: Number | None = None
    items: tuple[Value, ...] | None = None
    sites: frozenset[Context] = frozenset()
    """Where the mutable containers that this may be were made."""
    foreign: bool = False
    """Whether it may be a container that this function did not make."""
    why: str | None = field(default=None, compare=False)
    """Why its length is not known."""
    keys: tuple[Value, ...] = ()
    """For a mapping with known `items`: the key of each."""
    text: str | None = None
    """For a string constant: its value."""
    path: str | None = None
    """For a string that is a parameter, or a field of one: which."""
    maybe_none: bool = False
    is_view: bool = False
    """Whether it only shows what the containers of `sites` hold, and cannot change them."""
    series: Series | None = None
    counted: bool = False
    """Whether it is the one container of its site, whose changing length the walk follows."""
    seen: tuple[Number, ...] | None = None
    """For a view of such containers: their lengths when it was made. It holds only while they are the same."""
    opaque: bool = False
    """Whether it may be an object that holds the containers of `sites`, so that reading it gives them away."""
    runs_code: bool = False
    """Whether it may draw on a generator, whose code runs as the items are taken."""

    @property
    def private(self) -> bool:
        return self.item.private

    @property
    def placed(self) -> tuple[Value, ...] | None:
        """Exactly the items that iterating gives. An iterator may have lost its first ones, or stop early."""
        return None if self.kind == "iterator" else self.items


@dataclass(slots=True)
class Record(Value):
    """A frozen record, or a member of an enum. A field that is not listed is public, and nothing is known of it."""

    fields: Mapping[str, Value]
    is_tuple: bool = False
    """Whether it is a named tuple. Then every field is listed, in order."""

    @property
    def private(self) -> bool:
        return any(value.private for value in self.fields.values())


@dataclass(slots=True)
class Callee(Value):
    """A checked function or primitive: one of `choices`, each of which is a list of overloads."""

    choices: tuple[tuple[Target, ...], ...]
    receiver: Value | None = None
    """For a bound method: its `self`, whose attributes at the time of a call its formulas may name."""

    @property
    def spends(self) -> bool:
        return any(target.spends for overloads in self.choices for target in overloads)


@dataclass(slots=True)
class Function(Value):
    """A plain function of this module, a nested function or a lambda. Its body is verified at each call."""

    definition: FuncItem
    home: Namespace | None = None
    """Where it was defined, if that is inside the walk."""
    defaults: Mapping[str, Value] = field(default_factory=dict)
    fault: Finding | None = field(default=None, compare=False)
    """If it spends or uses private data: what is wrong with letting other code have it."""
    vague: bool = False
    """Whether it has gone through a type that lets it be called with any arguments."""


@dataclass(slots=True)
class Partial(Value):
    """What `functools.partial` makes of a function that the verifier knows."""

    function: Value
    arguments: tuple[Argument, ...]

    @property
    def private(self) -> bool:
        return any(argument.value.private for argument in self.arguments)


@dataclass(slots=True)
class Either(Value):
    """One of several functions that the verifier knows."""

    options: tuple[Value, ...]

    @property
    def private(self) -> bool:
        return any(option.private for option in self.options)


CALLABLE = (Callee, Function, Partial, Either)
LOST = (Public, Column)
"""What a clipped column may be, or be replaced by, where the walk knows no bound."""
_PLAINLY_PUBLIC = frozenset([Public, Given, Test, Special, Number, Column])


def parts_of(value: Value) -> Iterator[Value]:
    """The value and everything that it holds."""
    yield value
    if type(value) is Collection:
        for item in value.items or (value.item,):
            yield from parts_of(item)
    elif type(value) is Record:
        for item in value.fields.values():
            yield from parts_of(item)


def sites_in(value: Value) -> frozenset[Context]:
    """Those of the containers that can be changed through it."""
    inner: list[Value] = []
    for part in (parts := list(parts_of(value))):
        inner += [argument.value for argument in part.arguments] if type(part) is Partial else []
        inner += part.options if type(part) is Either else []
    own = (part.sites for part in parts if type(part) is Collection and not part.is_view)
    return frozenset().union(*own, *map(sites_in, inner))


def reaches_private(value: Value) -> bool:
    """Whether it holds private data, also as the default of a function's parameter."""
    inner: list[Value] = []
    for part in parts_of(value):
        inner += [part.function, *(argument.value for argument in part.arguments)] if type(part) is Partial else []
        inner += part.options if type(part) is Either else part.defaults.values() if type(part) is Function else []
    return value.private or any(map(reaches_private, inner))


def thawed(value: Value) -> Value:
    """A frozen record without what is known of its public fields. A named tuple cannot be forced to change."""
    if type(value) is Record:
        why = Public("vars, __dict__ and __setattr__ can change a frozen record. Use dataclasses.asdict or replace")
        kept = {name: value.is_tuple or is_guarded(part) or bool(sites_in(part)) for name, part in value.fields.items()}
        fields = {name: thawed(part) if kept[name] else why for name, part in value.fields.items()}
        return replace(value, fields=fields)
    return value


def made_vague(value: Value) -> Value:
    if type(value) is Collection:
        return replace(value, item=made_vague(value.item), items=value.items and tuple(map(made_vague, value.items)))
    if type(value) is Record:
        return replace(value, fields={name: made_vague(part) for name, part in value.fields.items()})
    if type(value) is Partial:
        return replace(value, function=made_vague(value.function))
    if type(value) is Either:
        return Either(tuple(map(made_vague, value.options)))
    if type(value) is Function:
        return replace(value, vague=True)
    return replace(value, vague=True) if type(value) is Bounded and value.private and not value.has_norms else value


def is_guarded(value: Value) -> bool:
    """Whether it must not leave the verifier's sight."""
    if type(value) in _PLAINLY_PUBLIC:
        return False
    while type(value) is Collection:
        value = value.item
    if type(value) is Record:
        return any(map(is_guarded, value.fields.values()))
    if type(value) is Partial:
        return any(map(is_guarded, (value.function, *(argument.value for argument in value.arguments))))
    if type(value) is Either:
        return any(map(is_guarded, value.options))
    if type(value) is Function:
        return value.fault is not None
    return value.private or (type(value) is Callee and value.spends)


def is_transform(value: Value) -> bool:
    return type(value) is Callee and not value.spends


def has_public_bound(value: Value) -> bool:
    return is_transform(value) or (type(value) is Bounded and not value.private)


def is_unknown(value: Value) -> bool:
    """Whether it is public, and nothing is known of what it holds."""
    return type(value) is Public or type(value) is Given or type(value) is Test


def why_unknown(value: Value) -> str | None:
    return value.why if isinstance(value, Public | Given | Collection) else None


def is_whole(value: Value) -> bool:
    return (type(value) is Number or type(value) is Public) and value.integer
