"""Test data in the place of a schema, a user column or a unit."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any, get_origin

from typedp.contracts.shapes import slots_of
from typedp.contracts.units import UNIT_OF_MARKER
from typedp.core.annotations import class_of
from typedp.core.records import field_names, with_fields
from typedp.core.signature import Signature
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.joins import PublicTable
from typedp.primitives.tables.schema import Schema, fields
from typedp.primitives.tables.user_table import UserTable
from typedp.testing import marking

_CELLS: dict[str, Callable[[int], object]] = {
    "int": int,
    "float": lambda number: number + 0.5,
    "str": str,
    "bool": lambda number: number % 2 == 0,
    "date": lambda number: date(2020, 1, 1) + timedelta(number),
    "datetime": lambda number: datetime(2020, 1, 1) + timedelta(number),
}


def replaced(value: Any, change: Callable[[Any], Any]) -> Any:
    """With `change` applied to each item, at any depth of built-in containers and frozen records."""
    if names := field_names(type(value)):
        return with_fields(value, {name: replaced(getattr(value, name), change) for name in names})
    if type(value) is dict:
        return {key: replaced(item, change) for key, item in value.items()}
    return type(value)(replaced(item, change) for item in value) if type(value) in (list, tuple) else change(value)


def made_up(signature: Signature, name: str, argument: object, size: int) -> object:
    """The argument for a parameter, with `size` rows or edges wherever a stand-in is."""
    annotation = signature.annotation(name)
    if (get_origin(annotation) or annotation) is PublicTable and _is_schema(argument):
        return PublicTable(_columns(argument, 0, ()), argument)  # type: ignore[arg-type]
    if not (slots := [slot for slot in slots_of(signature.parameters[name].shape) if slot.private]):
        return argument

    def stood_for(item: Any) -> object:
        if isinstance(item, type) and item in UNIT_OF_MARKER:
            edges = [(edge // 4, edge // 4 + 1 + edge % 4) for edge in range(size)]
            return marking.graph(edges, item, labels={node: node % 2 for edge in edges for node in edge})
        if isinstance(item, Col):
            schema: Any = item._schema
            return marking.table(_columns(schema, size, item._node.settings), schema, user=item)
        if not _is_schema(item):
            return item
        kinds = {
            class_of(slot.info) for slot in slots if slot.schema is None or issubclass(item, class_of(slot.schema))
        }
        if kinds == {UserTable} and not item._user_columns:
            return stood_for(getattr(item, min(fields(item), key=lambda field: field.kind not in ("int", "str")).name))
        return marking.table(_columns(item, size, item._user_columns), item)

    return replaced(argument, stood_for)


def _is_schema(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Schema)


def _columns(schema: Any, size: int, users: tuple[object, ...]) -> dict[str, list[object]]:
    """Numbers from 0 to 100, in another order in each column. Each user has two rows."""
    return {
        field.source: [_CELLS[field.kind](row // 2 if field.name in users else row * step % 101) for row in range(size)]
        for step, field in enumerate(fields(schema), 7)
    }
