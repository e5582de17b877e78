"""What all private values share: a bound, a unit, a scope, and the refusal to show anything."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeVar

from typedp.contracts.bounds import Bound
from typedp.contracts.units import Unit
from typedp.core.errors import PrivacyError

if TYPE_CHECKING:
    from typedp.core.scope import Scope


@dataclass(frozen=True, slots=True)
class Outline:
    """What is public about a private value. A `validate=` function gets this in its place. It holds no data."""

    kind: type
    """The value's class, such as `Table`."""
    units: frozenset[str] = frozenset()
    """Of "row", "user", "edge" and "node"."""
    schema: Any = None
    """For tables: the `Schema` class."""
    bound: Fraction = Fraction(1)
    facts: Mapping[str, Fraction] = field(default_factory=dict)
    """Further bounds by name. A Sensitive has "l1", "l2" or "linf" for each norm in which it is bounded."""
    length: int | None = None
    """For a Sensitive vector or mapping: the number of its cells."""
    keys: tuple[Hashable, ...] | None = None
    """For a Sensitive mapping."""
    is_whole: bool = False
    """For a Sensitive: whether its type is int, or a vector or mapping of int."""
    has_labels: bool = False
    """For a Graph: whether it was loaded with node labels."""
    as_loaded: bool = True
    """Whether it comes straight from a loader, with no filter or other step since."""
    is_edge_private: bool = False
    """For a Graph: whether it is a `Graph[Edge]`. One that was made from a table is, though its unit is the table's."""
    has_roster: bool = False
    is_directed: bool = False
    is_bipartite: bool = False
    protected_side: int | None = None
    edge_columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a Graph: each column of its edges, with the kinds that it can be read as."""
    node_columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


class UserColumn(NamedTuple):
    """Whose rows a table holds: the names of the schema that it was loaded with, and of its user column."""

    schema: str
    column: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.column}"


SIDES = {side: UserColumn("Graph", f"side{side}") for side in (1, 2)}
"""Who is protected in a two-mode graph that was loaded with `protect=`."""


class HasBound:
    """A value that a formula can name. `@primitive` sets the bound, from the signature."""

    _bound: Bound[Fraction] = Bound(Fraction(1))

    def _content(self) -> type | None:
        """The class that its first type argument names."""
        return None


class Private(HasBound):
    """Immutable private data. Its public members are primitives; every other way to look at it is refused."""

    _scope: Scope | None = None
    """The running analysis that it belongs to; None while the data owner holds it."""
    _units: frozenset[Unit] = frozenset()
    _users: frozenset[UserColumn] = frozenset()
    _for_testing: bool = False
    _bias: Literal["low", "either"] | None = None
    """For receipts: where a limit on a graph may have left this value. It follows from the calls, not the data."""
    _as_loaded: bool = False
    """Whether it comes straight from a loader, and not from another private value."""
    _schema: Any = None
    """For tables: the schema, which is compared with the one in a parameter's annotation."""

    __array_ufunc__: ClassVar[None] = None  # makes numpy leave `2.0 * value` to our own operators

    def __repr__(self) -> str:
        return f"<private {type(self).__name__}>"

    def _foresee(self, call: Any) -> None:
        """Before a run is charged: a subclass may refuse a call whose body is certain to fail on this value."""

    def _outline(self, **details: Any) -> Outline:
        """A subclass adds the details that are public about its own kind."""
        facts = MappingProxyType(dict(self._bound.facts))
        units = frozenset(map(str, self._units))
        return Outline(type(self), units, self._schema, self._bound.value, facts, as_loaded=self._as_loaded, **details)

    @property
    def _differs_by(self) -> frozenset[Unit]:
        """The unit in its type, as in `Graph[Edge]`. `_units` says who is protected."""
        return self._units

    def _content(self) -> type | None:
        return self._schema or next((unit.marker for unit in self._differs_by), None)

    def _refusal(self, action: str) -> PrivacyError:
        return PrivacyError(
            f"Cannot {action} a private {type(self).__name__}. "
            "Release a statistic with a mechanism such as dp.laplace, and use the result"
        )

    def __bool__(self) -> bool:
        raise self._refusal("test the truth of")

    def __eq__(self, other: object) -> bool:
        raise self._refusal("compare")

    def __lt__(self, other: object) -> bool:
        raise self._refusal("compare")

    __ne__ = __eq__
    __le__ = __gt__ = __ge__ = __lt__

    def __hash__(self) -> int:
        raise self._refusal("hash")

    def __int__(self) -> int:
        raise self._refusal("make a number of")

    def __float__(self) -> float:
        raise self._refusal("make a number of")

    def __round__(self, digits: int | None = None) -> int:
        raise self._refusal("round")

    def __len__(self) -> int:
        raise self._refusal("take the length of")

    def __iter__(self) -> Iterator[Any]:
        raise self._refusal("iterate over")

    def __contains__(self, item: object) -> bool:
        raise self._refusal("search")

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        raise self._refusal("make an array of")

    def __reduce_ex__(self, protocol: object) -> Any:
        raise self._refusal("pickle or copy")

    def __getstate__(self) -> Any:
        raise self._refusal("pickle or copy")

    if not TYPE_CHECKING:  # so that a private value is no valid index to a type checker
        __index__ = __int__
        __complex__ = __float__


Held = TypeVar("Held", bound=Private)


def loaded(value: Held, unit: Unit) -> Held:
    """Mark a new value as freshly loaded data, with bound 1 and no scope."""
    value._units = frozenset([unit])
    value._as_loaded = True
    return value


def inherit(value: Held, sources: Iterable[Private]) -> Held:
    """Give a new value the scope, units and test mark of what it was computed from."""
    value._as_loaded = False
    for index, source in enumerate(sources):
        value._scope = source._scope
        value._bias = value._bias or (source._bias and "either")
        value._units = value._units | source._units if index else source._units
        value._users = value._users | source._users if index else source._users
        value._for_testing = source._for_testing and (value._for_testing or not index)
    return value


def twin(value: Held) -> Held:
    """A shallow copy, whose scope or bound can be set without touching the original."""
    copy = object.__new__(type(value))
    copy.__dict__.update(value.__dict__)
    return copy
