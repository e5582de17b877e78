"""A graph's edges or nodes as the rows of a table engine. A row follows from its own edge and ends, or its own node."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from typedp.primitives.graphs.attributes import ENDS
from typedp.primitives.graphs.kernels.adjacency import Mask
from typedp.primitives.graphs.node_ids import as_cell, sort_key
from typedp.primitives.graphs.raw_graph import RawGraph
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.rows import RawRows
from typedp.primitives.tables.schema import Field, Schema, fields

_ID_KINDS = ("int", "str")
_ROW = Field("_row", "_row", "int")


def node_columns(raw: RawGraph) -> dict[str, tuple[str, ...]]:
    """The name of each column that a node has, with the kinds that it can be read as."""
    labels = {} if raw.labels is None else {"label": _ID_KINDS}
    sides = {} if raw.sides is None else {"side": ("int",)}
    return {"node": _ID_KINDS, **labels, **sides, **{name: (kind,) for name, kind in raw.node_attributes.kinds.items()}}


def edge_columns(raw: RawGraph) -> dict[str, tuple[str, ...]]:
    of_ends = {name: kinds for name, kinds in node_columns(raw).items() if name != "node"}
    return {
        **dict.fromkeys(ENDS, _ID_KINDS),
        **{f"{end}_{name}": kinds for name, kinds in of_ends.items() for end in ENDS},
        **{name: (kind,) for name, kind in raw.edge_attributes.kinds.items()},
    }


def fields_read(wanted: object) -> Sequence[Field]:
    """The columns that an expression reads, or all those of a schema."""
    if not isinstance(wanted, Col):
        if isinstance(wanted, type) and issubclass(wanted, Schema) and wanted._user_columns:
            raise TypeError(
                f"{wanted.__name__} declares a user, and a graph's rows have none. Use a schema without one"
            )
        return fields(wanted)  # type: ignore[arg-type]
    seen, pending = set(), [wanted._node]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += node.operands
    found = {node.settings[0]: node.kind for node in seen if node.op == "column"}
    return [Field(name, name, found[name]) for name in sorted(found)]


def edge_rows(raw: RawGraph, wanted: Any) -> RawRows:
    """The columns that `wanted`, a schema or an expression, reads."""
    read, ends = fields_read(wanted), dict(zip(ENDS, raw.oriented_ends, strict=True))

    def columns() -> Iterator[Any]:
        for item in read:
            end, _, name = item.name.partition("_")
            if item.name in raw.edge_attributes.columns:
                yield raw.edge_attributes.columns[item.name]
            else:
                yield (_of_nodes(raw, name, item.kind) if name else _ids(raw, item.kind)).gather(ends[end])

    return _rows(wanted, read, list(columns()), len(raw.ends[0]))


def node_rows(raw: RawGraph, wanted: Any, kept: Mask | None = None) -> RawRows:
    read = fields_read(wanted)
    return _rows(wanted, read, [_of_nodes(raw, item.name, item.kind) for item in read], raw.size, kept)


def where_true(rows: RawRows, condition: Col[bool, Any], count: int) -> Mask:
    found = rows.frame.filter(condition._node).rows([_ROW.name])
    kept = np.zeros(count, np.bool_)
    kept[np.fromiter((place for (place,) in found), np.int64, len(found))] = True
    return kept


def _rows(wanted: Any, read: Sequence[Field], columns: Sequence[Any], count: int, kept: Mask | None = None) -> RawRows:
    named = {item.name: column for item, column in zip(read, columns, strict=True)}
    if isinstance(wanted, Col):  # such rows never become a Table, so no one else sees their numbers
        named[_ROW.name], read, wanted = np.arange(count), [*read, _ROW], wanted._schema
    data = import_module("polars").DataFrame(named)
    frame: Frame = import_module("typedp.primitives.tables.engines.polars_frame").adopt(
        data if kept is None else data.filter(kept), read
    )
    return RawRows(frame, wanted, monotone=False)  # a new arc may take its reverse out of `one_way`


def _of_nodes(raw: RawGraph, name: str, kind: str) -> Any:
    if name in raw.node_attributes.columns:
        return raw.node_attributes.columns[name]
    if name == "label":
        labels = raw.required_labels()
        cells = _column([*map(as_cell, labels.code_of), None], kind)  # type: ignore[arg-type]
        return cells.gather(labels.codes % len(cells))  # NO_LABEL is the last
    if name == "node":
        return _ids(raw, kind)
    return import_module("polars").Series(np.asarray(raw.sides, np.int64))


def _ids(raw: RawGraph, kind: str) -> Any:
    """A two-mode id is shown without its side."""
    if (ids := raw.edges.ids).dtype == np.int64 and kind == "int":
        return import_module("polars").Series(ids)
    keys: Iterator[tuple[Any, ...]] = map(sort_key, ids.tolist())
    if raw.sides is not None:
        keys = (key[1][1] if key[0] == 3 and len(key[1]) == 2 else key for key in keys)
    return _column(list(map(as_cell, keys)), kind)


def _column(cells: Sequence[int | str | None], kind: str) -> Any:
    pl = import_module("polars")
    if kind == "str":
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return pl.Series(
        [cell if type(cell) is int and -(2**63) <= cell < 2**63 else None for cell in cells], dtype=pl.Int64
    )
