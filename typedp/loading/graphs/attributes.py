"""Attributes of edges and of nodes, which are validated as a table's cells are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.notices import aside, warn
from typedp.loading.files.text import shown
from typedp.loading.graphs.id_columns import as_array
from typedp.loading.graphs.parsed import Options, ParsedGraph
from typedp.loading.tables import options as table_options
from typedp.loading.tables.cells import Origin
from typedp.loading.tables.formats import read_file
from typedp.loading.tables.frames import read_object
from typedp.primitives.graphs.attributes import Attributes
from typedp.primitives.graphs.node_ids import as_in_cells, places_among
from typedp.primitives.tables.schema import Field, fields


def for_cells(options: Options) -> table_options.Options:
    """`missing` is not passed on: an id of -1 may stand for no one, where a rating of -1 is a rating."""
    return table_options.Options(
        decimal=options.decimal,
        day_first=options.day_first,
        date_format=options.date_format,
        on_bad_cell=options.on_bad_cell,
    )


def with_attributes(parsed: ParsedGraph, options: Options, path: object, origin: Origin | None = None) -> ParsedGraph:
    """With `edge_cells`, and with the weights as the only `columns`."""
    if parsed.edge_cells is None and (wanted := options.edge_fields):
        columns = {item.source: parsed.columns.get(item.source) for item in wanted}
        origin = replace(origin or Origin(), place=lambda row: f"{path}, edge {row} (counting from 0)")
        parsed = replace(parsed, edge_cells=_validated(columns, wanted, options, origin, "edge"))
    weights = {name: as_array(parsed.columns[name]) for name in options.weights if name in parsed.columns}
    return replace(parsed, columns=weights)


def _validated(
    columns: Mapping[str, Any], wanted: Sequence[Field], options: Options, origin: Origin, owner: str
) -> Any:
    for name, cells in columns.items():
        is_loose = isinstance(cells, list) or (isinstance(cells, np.ndarray) and cells.dtype == object)
        if cells is None or (is_loose and len(cells) and all(cell is None for cell in cells)):
            advice = 'Correct the schema, or give the name in the data with dp.column("...")'
            raise InputError(f"No {owner} has the attribute {name!r} that {owner}_schema declares. {advice}")
    return read_object(columns, wanted, for_cells(options), origin)


def node_attributes(parsed: ParsedGraph, options: Options, are_pairs: bool) -> Attributes | None:
    """For each of `parsed.ids`, from `attributes=` or from what the input says of its nodes."""
    if not (wanted := options.node_fields):
        return None
    if options.attributes is None:
        if parsed.attributes is None:
            raise InputError("The edges say nothing of their nodes. Give attributes=, a frame or file for node_schema")
        columns = {item.source: [node.get(item.source) for node in parsed.attributes] for item in wanted}
        return Attributes.of(wanted, _validated(columns, wanted, options, Origin(lambda _: "A node"), "node"))
    declared = {item.name: item for item in fields(options.node_schema)}
    names = ["side", "node"] if are_pairs else ["node"]
    if any(name not in declared or declared[name].kind not in ("int", "str") for name in names):
        side = ", and side: dp.Col[int], which holds 1 or 2" * are_pairs
        raise InputError(f'node_schema must say whose row each is. Add node: dp.Col[int] = dp.column("id"){side}')
    read = [item for item in declared.values() if item in wanted or item.name in names]
    if isinstance(options.attributes, str | PathLike):
        stated = replace(for_cells(options), encoding=options.encoding)
        with aside():
            frame = read_file(options.attributes, read, stated).lazy().collect()
    else:
        frame = read_object(options.attributes, read, for_cells(options))
    frame = frame.drop_nulls(names)
    owners = [as_in_cells(row if are_pairs else row[0]) for row in frame[names].rows()]
    if len(twice := np.flatnonzero(places_among(owners, owners) != np.arange(len(owners)))):
        raise InputError(f"attributes= has two rows for the node {shown(owners[twice[0]])}")
    assert parsed.ids is not None
    places = places_among(owners, map(as_in_cells, parsed.ids.tolist()))
    if len(places) and len(owners) and places.max() < 0:
        warn("attributes= names none of the graph's nodes. The column that node_schema calls node must hold their ids")
    return Attributes.of(wanted, pl.concat([frame, frame.clear(1)])).at(places % (frame.height + 1))
