"""Real objects of the library that hold no data, and an object for what is not known."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

import numpy as np

from typedp.accuracy.estimate import Estimate
from typedp.contracts.bounds import Bound
from typedp.contracts.units import UNIT_OF_MARKER, Unit
from typedp.core.private import Outline, Private, loaded, twin
from typedp.core.sensitive import Sensitive
from typedp.primitives.streams.online import RunningCounter
from typedp.primitives.tables.columns import Clipped
from typedp.primitives.tables.expressions import named
from typedp.primitives.tables.joins import PublicTable
from typedp.primitives.tables.rows import USER, RawRows
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable

_BINDING = ("typedp.core.arguments", "typedp.core.call", "typedp.core.validation")
"""They ask each argument for its class, only to find the private ones."""
_FROM_LOADING = ("has_roster", "is_directed", "is_bipartite", "protected_side", "edge_columns", "node_columns")
_NARROWER = {"float": ("int", "bool"), "int": ("bool",), "date": ("datetime",)}


class Undecided(BaseException):
    """The library looked at a value that is not known. No handler of the library's catches this."""


def _undecided(*_: object) -> NoReturn:
    raise Undecided


class NotKnown:
    """Any use of it ends the attempt, so an error that is raised does not depend on it."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        asker = sys._getframe(1)
        if asker.f_code.co_name == "__instancecheck__" and asker.f_back is not None:
            asker = asker.f_back
        return NotKnown if asker.f_globals["__name__"] in _BINDING else _undecided()

    # Python refuses any other use itself, in words that name this class.
    __getattr__ = __bool__ = __eq__ = __ne__ = __hash__ = __iter__ = __repr__ = __format__ = _undecided
    __index__ = __float__ = _undecided


NOT_KNOWN: Any = NotKnown()


class OneOf(NamedTuple):
    """A call is refused for certain only if it is with each of these."""

    choices: Sequence[object]


class _NoRows:
    """An engine's frame without rows, so that a table's own methods can run."""

    engine = "no engine"

    def __getattr__(self, operation: str) -> Any:
        return lambda *args, **kwargs: self

    def rows(self, names: object) -> list[Any]:
        return []

    def count_and_sum(self, values: object) -> tuple[int, int]:
        return 0, 0

    def sum_vectors(self, values: Sequence[object], ball: object) -> list[int]:
        return [0] * len(values)

    def totals(self, keys: Sequence[object], values: Sequence[object], wanted: object) -> list[tuple[int, ...]]:
        return [] if keys else [(0,) * (1 + len(values))]

    def totals_at(self, listing: object, keys: object, values: Sequence[object]) -> list[Any]:
        return [np.zeros(0, np.int64)] * (2 + len(values))


class _OfKind(NotKnown):
    """An expression of which only the kind is known."""

    def __init__(self, kind: object) -> None:
        self.kind = kind


def stand_in(what: str, detail: Any = None) -> object:
    """For the terms of `outlines`."""
    frame: Any = _NoRows()
    match what:
        case "anything":
            return OneOf([NOT_KNOWN, None])
        case "table" if detail is not NOT_KNOWN:
            return loaded(Table(RawRows(frame, detail)), Unit.ROW)
        case "user table" if detail is not NOT_KNOWN:
            return loaded(UserTable(RawRows(frame, detail, named(USER, "int"))), Unit.USER)
        case "public table" if detail is not NOT_KNOWN:
            public = object.__new__(PublicTable)
            public._schema, public._frame = detail, frame
            return public
        case "column" | "clipped":  # clipped, and of no schema, since that is refused least
            kinds = [detail, *_NARROWER.get(detail, ())] if detail else [NOT_KNOWN]
            kinds = [kind for kind in kinds if what == "column" or kind is NOT_KNOWN or kind != "bool"]
            return OneOf([Clipped(_OfKind(kind), object, NOT_KNOWN) for kind in kinds])  # type: ignore[arg-type]
        case "sensitive":
            cells = NOT_KNOWN if detail else None
            return _outlined(Sensitive, Unit.ROW, length=cells, keys=cells, is_whole=NOT_KNOWN)
        case "estimate":
            return Estimate(0)
        case "counter":
            return object.__new__(RunningCounter)
        case "graph":
            from typedp.primitives.graphs.graph import Graph  # only for those who use it

            units = {f"{marker.__module__}.{marker.__name__}": unit for marker, unit in UNIT_OF_MARKER.items()}
            chosen = [units[detail]] if detail in units else units.values()
            loading = dict.fromkeys(_FROM_LOADING, NOT_KNOWN) | {"has_labels": True}
            return OneOf([_outlined(Graph, unit, is_edge_private=unit is Unit.EDGE, **loading) for unit in chosen])
    return NOT_KNOWN


def _outlined(kind: type[Private], unit: Unit, **details: Any) -> Private:
    """A value that has its outline and nothing else."""
    value = loaded(object.__new__(kind), unit)
    value._bound = Bound(Fraction(1), dict.fromkeys(("l1", "l2", "linf"), Fraction(1)) if kind is Sensitive else {})
    outline = Outline(kind, frozenset([str(unit)]), bound=NOT_KNOWN, facts=NOT_KNOWN, **details)
    vars(value)["_outline"] = lambda: outline
    return value


def is_only_outline(value: object) -> bool:
    if type(value) in (list, tuple, dict):
        return any(map(is_only_outline, value.values() if type(value) is dict else value))  # type: ignore[call-overload]
    return issubclass(type(value), Private) and "_outline" in vars(value)


def with_each_user(arguments: list[Any]) -> list[list[Any]]:
    """No type says which column names the user, and that one may be on both sides of a join, or left unset.

    So a call on user tables is tried with each column of ints or text in that role.
    """
    if not any(type(value) is UserTable for value in arguments):
        return [arguments]
    schemas = [value._schema if type(value) is UserTable else value for value in arguments]
    fields = [field for s in schemas if type(s) is type(Schema) and issubclass(s, Schema) for field in s._fields]
    users = dict.fromkeys(named(field.name, field.kind) for field in fields if field.kind in ("int", "str"))

    def identified(table: UserTable[Any], user: Any) -> UserTable[Any]:
        table = twin(table)
        table._rows = replace(table._rows, user=user)
        return table

    return [
        [identified(value, user) if type(value) is UserTable else value for value in arguments]
        for user in users or [named(USER, "int")]
    ]
