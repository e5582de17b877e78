"""Test data in the place of a schema, a user column or a unit."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any, get_origin

from typedp.contracts.shapes import slots_of
from typedp.contracts.units import UNIT_OF_MARKER, Edge
from typedp.core.annotations import class_of
from typedp.core.records import field_names, with_fields
from typedp.core.signature import Signature
from typedp.primitives.graphs.arguments import GraphLacks
from typedp.primitives.graphs.attributes import ENDS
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


def made_up(signature: Signature, name: str, argument: object, size: int, lacked: Sequence[GraphLacks] = ()) -> object:
    """The argument for a parameter, with `size` rows or edges wherever a stand-in is. A graph has what was `lacked`."""
    annotation = signature.annotation(name)
    if (get_origin(annotation) or annotation) is PublicTable and _is_schema(argument):
        return PublicTable(_columns(argument, 0, ()), argument)  # type: ignore[arg-type]
    if not (slots := [slot for slot in slots_of(signature.parameters[name].shape) if slot.private]):
        return argument

    def stood_for(item: Any) -> object:
        if isinstance(item, type) and item in UNIT_OF_MARKER:
            return _graph(item, size, lacked)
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


def _graph(unit: Any, size: int, lacked: Sequence[GraphLacks]) -> object:
    wanted = {lack.option for lack in lacked} - ({"protect"} if unit is Edge else set())
    edges = {
        "source": [edge // 4 for edge in range(size)],
        "target": [edge // 4 + 1 + edge % 4 for edge in range(size)],
    }
    numbers = range(size // 4 + 5)
    options: dict[str, Any] = {"directed": "directed" in wanted and "protect" not in wanted, "merge": "first"}
    ids: dict[Any, int] = dict(zip(numbers, numbers, strict=True))
    if wanted & {"bipartite", "protect"}:
        ids = {(side, number): number for side in (1, 2) for number in numbers}
        options |= {"bipartite": True, "protect": 1 if "protect" in wanted else None}
    if "nodes" in wanted:
        options["nodes"] = [node for node in ids if "protect" not in wanted or node[0] == 2]
    kinds: dict[str, dict[str, str]] = {"edge_schema": {}, "node_schema": {}}
    for lack in lacked:
        if lack.column is not None:
            end, _, name = lack.column.name.partition("_")
            is_of_end = lack.option == "edge_schema" and end in ENDS
            kinds["node_schema" if is_of_end else lack.option][name if is_of_end else lack.column.name] = (
                lack.column.kind
            )
    if kinds["edge_schema"]:
        options["edge_schema"] = _schema(kinds["edge_schema"])
        edges |= _columns(options["edge_schema"], size, ())  # type: ignore[arg-type]
    if kinds["node_schema"]:
        keys = {"node": [*ids.values()], **({"side": [side for side, _ in ids]} if "bipartite" in options else {})}
        options["attributes"] = _columns(_schema(kinds["node_schema"]), len(ids), ()) | keys
        options["node_schema"] = _schema(kinds["node_schema"] | dict.fromkeys(keys, "int"))
    options |= {"columns": ENDS, "weight": False, "missing": []}
    return marking.graph(edges, unit, labels={node: number % 2 for node, number in ids.items()}, **options)


def _schema(kinds: Mapping[str, str]) -> Any:
    column: Any = Col
    types = {name: column[type(_CELLS[kind](0))] for name, kind in kinds.items()}
    return type("MadeUp", (Schema,), {"__annotations__": types})


def _is_schema(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Schema)


def _columns(schema: Any, size: int, users: tuple[object, ...]) -> dict[str, list[object]]:
    """Numbers from 0 to 100, in another order in each column. Each user has two rows."""
    return {
        field.source: [_CELLS[field.kind](row // 2 if field.name in users else row * step % 101) for row in range(size)]
        for step, field in enumerate(fields(schema), 7)
    }
