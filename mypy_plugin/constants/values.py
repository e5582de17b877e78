"""What evaluating a constant gives: Python's own numbers, strings and containers, and the stand-ins here."""

from __future__ import annotations

from collections.abc import Collection, Hashable, ItemsView, KeysView, Sequence, ValuesView
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import NoReturn, cast

from ..verifier.values.arithmetic import constant
from ..verifier.values.kinds import Number, Value
from .modules import Binding

MUTABLE = (list, dict, set)
CONTAINERS = (tuple, frozenset, *MUTABLE, KeysView, ValuesView, ItemsView)
AS_PARAMETER = "pass it as a parameter that the declared formula names"


class NotConstant(Exception):
    """The message says why, and gives the way out."""

    def __init__(self, why: str, *, rebound: bool = False) -> None:
        self.why = why
        self.rebound = rebound
        """Whether the name may come to mean another object, so that its type is no fact either."""


@dataclass(frozen=True, eq=False, repr=False)
class Unknown:
    """A part of a value that is not known. Whatever depends on it is not known either."""

    why: str
    rebound: bool = False

    def fail(self, *_: object) -> NoReturn:
        raise NotConstant(self.why, rebound=self.rebound)

    __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __bool__ = __hash__ = fail

    def __repr__(self) -> str:
        return "..."


@dataclass(frozen=True)
class External:
    """A builtin, or a name in a module without source, such as `math.log`."""

    fullname: str


class Rounded(float):
    """A float together with the exact amount that it stands for, such as 1/3."""

    number: Number


@dataclass(eq=False)
class Frozen:
    """An instance of a frozen dataclass."""

    cls: Binding
    fields: dict[str, object]
    derived: dict[str, object] = field(default_factory=dict)
    """Its properties."""

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("its class decides what is equal")

    def __bool__(self) -> NoReturn:
        raise TypeError("its class decides what is true")


class Row(tuple[object, ...]):
    """An instance of a named tuple."""

    cls: Binding
    fields: dict[str, object]


@dataclass(eq=False)
class Member:
    """A member of an enum."""

    fields: dict[str, object]
    mixed: bool
    """Whether it equals its value, as in an IntEnum."""

    def __eq__(self, other: object) -> bool:
        return self is other or (self.mixed and other == self.fields["value"])

    def __hash__(self) -> int:
        return hash(self.fields["value"]) if self.mixed else id(self)

    def __bool__(self) -> NoReturn:
        raise TypeError("its class decides what is true")


@dataclass(eq=False)
class Enumeration:
    by_name: dict[str, Member]
    members: list[Member] | None
    """What iterating gives. None where some of the names may be aliases, or no members at all."""


@dataclass(eq=False)
class RowClass:
    """What `namedtuple(...)` or `NamedTuple(...)` returns."""

    cls: Binding
    fields: list[str]


def number_of(value: int | float | Fraction) -> Value:
    return value.number if isinstance(value, Rounded) else constant(value)


def rounded(actual: object, exact: Value) -> object:
    """What Python computes, with the verifier's exact reading of it where the two agree."""
    if type(actual) is not float or type(exact) is not Number or exact.actual != actual or not exact.exact:
        return actual
    made = Rounded(actual)
    made.number = exact
    return made


def held_by(value: object) -> Collection[object]:
    """The parts that can be taken out of a value. Keys are left out, since they cannot change."""
    if isinstance(value, Frozen):
        return [*value.fields.values(), *value.derived.values()]
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, CONTAINERS) else ()


def mutables_in(value: object) -> Sequence[object]:
    if not _may_hold(cast("Hashable", type(value))):
        return ()
    inner = [found for part in held_by(value) for found in mutables_in(part)]
    return [value, *inner] if isinstance(value, MUTABLE) else inner


@cache
def _may_hold(kind: type) -> bool:
    return issubclass(kind, (Frozen, *CONTAINERS))


def without(value: object, lost: dict[int, Unknown]) -> object:
    """The value with some of its lists, dicts and sets replaced, which are given by their ids."""
    if id(value) in lost:
        return lost[id(value)]
    if not any(id(part) in lost for part in mutables_in(value)):
        return value
    if isinstance(value, Row):
        return row(value.cls, {name: without(part, lost) for name, part in value.fields.items()})
    if isinstance(value, Frozen):
        fields, derived = ({k: without(v, lost) for k, v in parts.items()} for parts in (value.fields, value.derived))
        return Frozen(value.cls, fields, derived)
    if isinstance(value, dict):
        return {key: without(part, lost) for key, part in value.items()}
    parts = [without(part, lost) for part in held_by(value)]
    return parts if isinstance(value, list) else tuple(parts)


def immutable_parts(value: object, why: str) -> object:
    return without(value, dict.fromkeys(map(id, mutables_in(value)), Unknown(why)))


def row(cls: Binding, fields: dict[str, object]) -> Row:
    made = Row(fields.values())
    made.cls, made.fields = cls, fields
    return made


def is_plain(value: object) -> bool:
    """Whether it is made of Python's own values only, so that real code can be given it."""
    if isinstance(value, dict):
        return all(map(is_plain, value.items()))
    if isinstance(value, CONTAINERS):
        return all(map(is_plain, value))
    return value is None or isinstance(value, int | float | Fraction | str | bytes | range)


def shown(value: object) -> str:
    """Python text that is the same in each run, and differs where the known parts of two values differ.

    A budget with a lock compares it with the value at run time.
    """
    if isinstance(value, Frozen | Row):
        return f"{value.cls.name}({', '.join(f'{name}={shown(part)}' for name, part in value.fields.items())})"
    if isinstance(value, Member):
        return f"member(name={value.fields['name']!r}, value={shown(value.fields['value'])})"
    if isinstance(value, Enumeration):
        return shown(value.members or list(value.by_name.values()))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{shown(key)}: {shown(part)}" for key, part in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(shown, value))) + "}"
    if isinstance(value, CONTAINERS):
        parts = ", ".join(map(shown, value))
        return f"[{parts}]" if isinstance(value, list) else f"({parts}{',' * (len(value) == 1)})"
    if isinstance(value, Binding | External):
        return value.fullname
    return repr(value) if is_plain(value) else "..."
