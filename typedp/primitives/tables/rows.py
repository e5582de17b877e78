"""The raw rows inside a private table, and the checks that a column belongs to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Final

from typedp.algebra.amounts import whole
from typedp.primitives.tables import operations
from typedp.primitives.tables.columns import Clipped, Col
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.expressions import Expression, named
from typedp.primitives.tables.kinds import restore
from typedp.primitives.tables.schema import Schema, fields

USER: Final = "_user"
MAX_LIMIT: Final = 2**31 - 1


@dataclass(frozen=True, repr=False, eq=False)
class RawRows:
    frame: Frame
    schema: type[Schema]
    # How the owner named the person of a row. If set, the frame holds that value in the extra column USER,
    # which no operator lets an analyst rewrite.
    user: Expression | None = None
    # Whether adding a person can only add rows.
    monotone: bool = True

    @property
    def columns(self) -> dict[str, Expression]:
        """The schema's columns."""
        return {field.name: named(field.name, field.kind) for field in fields(self.schema)}

    @property
    def hidden(self) -> dict[str, Expression]:
        """The columns that an operator must pass on unchanged."""
        return {} if self.user is None else {USER: named(USER, self.user.kind)}

    def having(self, frame: Frame, schema: type[Schema] | None = None) -> RawRows:
        return replace(self, frame=frame, schema=schema or self.schema)

    def expression(self, column: object) -> Expression:
        return expression_of(column, self.schema)

    def clipped(self, values: object) -> Clipped[Any, str, Any]:
        self.expression(values)
        if not isinstance(values, Clipped):
            raise TypeError(f"{values} needs bounds. Limit it with .clip(low, high)")
        return values

    def where(self, condition: object) -> RawRows:
        return self.having(self.frame.filter(condition_of(condition, self.schema)))

    def distinct(self) -> RawRows:
        return self.having(self.frame.group([*self.columns, *self.hidden], {}))

    def concat(self, other: RawRows) -> RawRows:
        if other.schema is not self.schema:
            raise TypeError(
                f"A table of {self.schema.__name__} cannot take rows of {other.schema.__name__}. "
                f"Convert them with .select({self.schema.__name__})"
            )
        self.check_compatible(other)
        return replace(self, frame=self.frame.concat(other.frame), monotone=self.monotone and other.monotone)

    def check_compatible(self, other: RawRows) -> None:
        if self.frame.engine != other.frame.engine:
            raise TypeError(f"One table is on {self.frame.engine} and the other on {other.frame.engine}")
        if self.user != other.user:
            raise TypeError(
                "These tables may not identify people in the same way. "
                "Load both with a user column of the same attribute name and type"
            )

    def records(self) -> list[dict[str, Any]]:
        """Every row as Python values, in an order that depends only on the rows' contents."""
        return [self._record(row) for row in sorted(self.frame.rows([*self.columns]), key=_nulls_first)]

    def records_by_person(self) -> list[list[dict[str, Any]]]:
        """The records of each user. Without a user column, each row stands alone."""
        if self.user is None:
            return [[record] for record in self.records()]
        people: dict[object, list[dict[str, Any]]] = {}
        for row in sorted(self.frame.rows([USER, *self.columns]), key=_nulls_first):
            people.setdefault(row[0], []).append(self._record(row[1:]))
        return list(people.values())

    def _record(self, row: tuple[Any, ...]) -> dict[str, Any]:
        return {field.name: restore(cell, field.kind) for field, cell in zip(self.schema._fields, row, strict=True)}


def expression_of(column: object, schema: type) -> Expression:
    """The expression behind `column`, which must read only columns of `schema`."""
    if not isinstance(column, Col):
        raise TypeError(f"Expected a column of {schema.__name__}, not {type(column).__name__}")
    check_source(column._schema, schema)
    return column._node


def condition_of(column: object, schema: type) -> Expression:
    if (node := expression_of(column, schema)).kind != "bool":
        raise TypeError(f"A condition is a column of bool, such as a comparison, not a column of {node.kind}")
    return node


def check_source(source: type, schema: type) -> None:
    if not issubclass(schema, source):
        raise TypeError(f"This column belongs to {source.__name__}, but the table holds {schema.__name__}")


def all_present(columns: Mapping[str, Expression]) -> Expression:
    """Whether none of these is null."""
    tests = [operations.is_present(node) for node in columns.values()]
    return operations.fold(lambda first, second: operations.logic("and", first, second), tests)


def whole_limit(value: int, name: str) -> int:
    return whole(value, name, least=0, most=MAX_LIMIT)


def _nulls_first(row: tuple[Any, ...]) -> list[tuple[bool, Any]]:
    return [(cell is not None, cell) for cell in row]
