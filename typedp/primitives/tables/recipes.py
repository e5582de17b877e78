"""The descriptions that `select`, `flat_map` and `per_user` take. They are public and hold no data."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic

from typing_extensions import TypeVar

from typedp.primitives.tables.expressions import Expression
from typedp.primitives.tables.kinds import Kind

T = TypeVar("T", covariant=True)
Of = TypeVar("Of", contravariant=True, default=Any)
Into = TypeVar("Into", contravariant=True, default=Any)


@dataclass(frozen=True, repr=False)
class Aggregate(Generic[T, Of]):
    """One value for a group of rows, such as `Rating.stars.max()`. Nulls are left out."""

    _function: str
    _node: Expression
    _kind: Kind
    _schema: type
    _grid: Fraction | None = None


@dataclass(frozen=True, repr=False)
class Pieces(Generic[Of]):
    """The pieces of a text, from `.split(separator)`."""

    _node: Expression
    _schema: type


@dataclass(frozen=True, repr=False)
class _Target:
    _name: str
    _kind: Kind
    _into: type


@dataclass(frozen=True, repr=False)
class Assignment(_Target, Generic[Into, Of]):
    """A column of `Into`, computed from a row of `Of`."""

    _node: Expression
    _schema: type


@dataclass(frozen=True, repr=False)
class Expansion(_Target, Generic[Into, Of]):
    """A column of `Into` that takes several values for a row of `Of`."""

    _node: Expression
    _schema: type


@dataclass(frozen=True, repr=False)
class Summary(_Target, Generic[Into, Of]):
    """A column of `Into`, computed from a group of rows of `Of`."""

    _aggregate: Aggregate[object, Of]
