"""Tables from Python objects."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields as dataclass_fields
from dataclasses import is_dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from importlib import import_module
from os import PathLike
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.columns import ARROW, is_a, library_errors, named_columns
from typedp.loading.tables.cells import Column, Origin, validate
from typedp.loading.tables.names import describe_absent, matches, positions
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field, Schema, fields

_ACCEPTED = "Pass a dict of columns, a list of records, a database cursor, or a polars, pandas, Arrow or Spark frame"
_PLAIN_TYPES: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    float: pl.Float64(),
    str: pl.String(),
    bytes: pl.Binary(),
    datetime: pl.Datetime("us"),
    date: pl.Date(),
}


def public_frame(data: object, schema: type[Schema]) -> pl.DataFrame:
    """Public data, validated and copied as private data is."""
    return read_object(data, fields(schema), Options())


def read_object(data: object, wanted: Sequence[Field], options: Options, origin: Origin | None = None) -> pl.DataFrame:
    """A validated frame that shares no mutable memory with `data`."""
    selected = _select(data, wanted)
    with library_errors("The data"):
        columns = [column for field, cells in selected.items() for column in _columns(field, cells)]
    lengths = {field.source: sum(len(c.cells) for c in columns if c.field == field) for field in wanted}
    if len(set(lengths.values())) > 1:
        raise InputError(f"The columns have different lengths: {lengths}")
    return pl.DataFrame([_copy(column) for column in validate(columns, options, origin or Origin())])


def _copy(column: pl.Series) -> pl.Series:
    """polars borrows the memory of numpy and Arrow arrays, which their owner can still write to."""
    if column.is_empty():
        return column
    if column.dtype == pl.String:
        # Joining chunks would copy only the pointers to long texts.
        column = column + ""
    return pl.concat([column, column.head(1)], rechunk=True).head(len(column))


def _select(data: Any, wanted: Sequence[Field]) -> dict[Field, Any]:
    if isinstance(data, str | bytes | PathLike):
        raise InputError("dp.table takes data in memory. Use dp.read_table for a file")
    if is_a(data, "pandas", "DataFrame"):
        levels = [name for name in data.index.names if name is not None and name not in data.columns]
        data = data.reset_index(levels) if levels else data
    if found := named_columns(data, lambda names: positions(names, wanted, "The data").values()):
        return {field: found[1][at] for field, at in positions(found[0], wanted, "The data").items()}
    if not isinstance(data, Iterable):
        raise InputError(f"Cannot make a table from {type(data).__name__}. {_ACCEPTED}")
    return _from_records([row if type(row) is dict else _as_mapping(row) for row in data], wanted)


def _as_mapping(row: Any) -> Mapping[Any, object]:
    if isinstance(row, Mapping):
        return row
    if is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in dataclass_fields(row)}
    if isinstance(row, Sequence) and hasattr(row, "_fields"):
        return dict(zip(row._fields, row, strict=True))
    raise InputError(f"A record is a dict, a dataclass or a named tuple, not {type(row).__name__}. {_ACCEPTED}")


def _from_records(rows: list[Mapping[Any, object]], wanted: Sequence[Field]) -> dict[Field, list[object]]:
    """A key that a record lacks is null. Each record is matched by its own keys, so none affects another."""
    keys_by_layout = {}
    for layout in set(map(tuple, rows)):
        names = [str(key) for key in layout]
        present = [field for field, candidates in matches(names, wanted).items() if candidates]
        keys_by_layout[layout] = {field.name: layout[at] for field, at in positions(names, present, "A record").items()}
    absent = [field for field in wanted if not any(field.name in keys for keys in keys_by_layout.values())]
    if rows and absent:
        raise InputError(f"The data {describe_absent([str(key) for key in rows[0]], absent)}")
    keys_of_row = [keys_by_layout[tuple(row)] for row in rows]
    return {
        field: [
            row[keys[field.name]] if field.name in keys else None for row, keys in zip(rows, keys_of_row, strict=True)
        ]
        for field in wanted
    }


def _columns(field: Field, cells: Any) -> list[Column]:
    if (is_pandas := is_a(cells, "pandas", "Series", "Index")) and isinstance(cells.dtype, np.dtype):
        cells = cells.to_numpy()
    elif (is_pandas and cells.dtype.name != "category") or is_a(cells, "pyarrow", "Array", "ChunkedArray"):
        cells = import_module(ARROW).series(cells, local=field.kind == "date")
    if isinstance(cells, np.ndarray):
        if cells.ndim != 1:
            raise InputError(f"Column {field.source!r} must have one dimension, not the shape {cells.shape}")
        if cells.dtype.kind == "M" and np.datetime_data(cells.dtype)[0] != "ns":
            # As Python objects, since polars would wrap the ones that are out of range.
            is_safe = np.all(np.isnat(cells) | (cells.astype("M8[us]").astype(cells.dtype) == cells))
            cells = cells.astype("M8[us]") if is_safe else cells.astype(object)
        is_plain = cells.dtype.kind in "biufM" and cells.dtype.itemsize <= 8 and not np.ma.isMaskedArray(cells)
        cells = pl.Series(cells.astype(cells.dtype.newbyteorder("="), copy=False)) if is_plain else cells.tolist()
    if isinstance(cells, pl.Series) and cells.dtype != pl.Object:
        return [Column(field, cells)]
    if isinstance(cells, str | bytes | Mapping | set | frozenset) or not isinstance(cells, Iterable):
        raise InputError(f"Column {field.source!r} must be a list or an array, not {type(cells).__name__}")
    return _by_type(field, cells if isinstance(cells, list) else list(cells))


def _by_type(field: Field, cells: list[Any]) -> list[Column]:
    """Python values are converted type by type, so that one float does not round a column of integers."""
    types = set(map(type, cells)) - {type(None)} or {str}
    if len(types) == 1 and (only := types.pop()) in (bool, int, float, str, date):
        try:
            return [Column(field, pl.Series(cells, dtype=_PLAIN_TYPES[only]))]
        except (TypeError, OverflowError, UnicodeError):
            pass
    groups: defaultdict[type, dict[int, object]] = defaultdict(dict)
    for row, cell in enumerate(cells):
        plain = _plain(cell, field)
        kind = next((kind for kind in _PLAIN_TYPES if isinstance(plain, kind)), str if plain is None else list)
        groups[kind][row] = plain
    return [
        Column(field, pl.Series(list(group.values()), dtype=_PLAIN_TYPES.get(kind, pl.List(pl.Null))), list(group))
        for kind, group in groups.items()
    ]


def _plain(cell: Any, field: Field) -> object:
    """The cell as a built-in value that polars can hold. An empty list stands for one that fits no column."""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("M8[us]") if np.datetime_data(cell.dtype)[0] == "ns" else cell
    if isinstance(cell, np.generic):
        cell = cell.item()
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(cell, Enum):
        cell = cell.value
    if isinstance(cell, datetime):
        try:
            cell = cell.astimezone(UTC) if cell.tzinfo and field.kind == "datetime" else cell
        except OverflowError:
            return []
        return datetime(cell.year, cell.month, cell.day, cell.hour, cell.minute, cell.second, cell.microsecond)
    if isinstance(cell, str):
        return str.__str__(cell) if cell.isascii() else cell.encode(errors="replace").decode()
    if isinstance(cell, UUID):
        return str(cell)
    if isinstance(cell, Decimal | Fraction) or (isinstance(cell, int) and not -(2**63) <= cell < 2**63):
        return _exact_number(cell, field)
    return cell if isinstance(cell, bool | int | float | bytes | date) else []


def _exact_number(number: Decimal | Fraction | int, field: Field) -> object:
    try:
        real = float(number)
        if field.kind == "str" and real == real and number == int(number):
            return str(int(number))
    except (OverflowError, ValueError):
        return []
    if field.kind == "float" or real != real:
        return real
    return int(number) if -(2**63) <= number < 2**63 and number == int(number) else []
