"""A result as one table, in CSV or Parquet."""

import io
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import TypeAlias

from typedp.report.sheets import is_scalar, label_of
from typedp.report.simple_values import COMMUNITIES, Entries, Scalar, Simple, Uncertain

Cell: TypeAlias = bool | int | float | str | None
_Row: TypeAlias = tuple[tuple[Cell, ...], dict[str, Cell]]
"""The keys that lead to a row, and its cells by name."""

_WIDEST_LIST = 100
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def columns_of(result: Simple) -> dict[str, list[Cell]]:
    rows = list(_rows(result, ()))
    names = list(dict.fromkeys(name for _, cells in rows for name in cells)) or ["value"]
    columns: dict[str, list[Cell]] = {}
    for place in range(max((len(keys) for keys, _ in rows), default=0)):
        name = _unused("key" if place == 0 else f"key_{place + 1}", names)
        columns[name] = [keys[place] if place < len(keys) else None for keys, _ in rows]
    return columns | {name: [cells.get(name) for _, cells in rows] for name in names}


def _rows(value: Simple, keys: tuple[Cell, ...]) -> Iterator[_Row]:
    if is_scalar(value):
        yield keys, _cells([("value", value)])
    elif isinstance(value, list):
        records = [_record(item) for item in value]
        if all(records) and len({tuple(name for name, _ in record) for record in records}) == 1:
            yield from ((keys, _cells(record)) for record in records)
        else:
            for index, item in enumerate(value):
                yield from _rows(item, (*keys, index))
    elif isinstance(value, Entries):
        if bins := _bins(value):
            yield from ((keys, _cells(record)) for record in bins)
        elif value.key_names:
            for key, item in value.items:
                yield keys, _cells([*zip(value.key_names, _key_cells(key), strict=True), *_record(item)])
        elif value.kind is not None and (record := _record(value)):
            yield keys, _cells(record)
        else:
            # Without its level, the total of ("CA",) would look like the count of ("CA", None).
            is_nested = len({len(key) for key, _ in value.items if isinstance(key, list)}) > 1
            for key, item in value.items:
                parts = _key_cells(key)
                for path, cells in _rows(item, (*keys, *parts)):
                    yield path, ({_unused("level", list(cells)): len(parts)} | cells if is_nested else cells)


def _record(value: Simple) -> list[tuple[str, Scalar]]:
    """The named cells of what can be one row, or nothing."""
    items = []
    if isinstance(value, Entries) and value.kind != COMMUNITIES:
        items = [(label_of(key), item) for key, item in value.items]
    elif isinstance(value, list) and len(value) <= _WIDEST_LIST:
        items = [(f"value_{place}", item) for place, item in enumerate(value, 1)]
    cells = [(name, item) for name, item in items if is_scalar(item)]
    return cells if len(cells) == len(items) else []


def _bins(value: Entries) -> list[list[tuple[str, Scalar]]]:
    """The rows of a histogram."""
    parts = {label_of(key): item for key, item in value.items} if len(value.items) == 2 else {}
    edges, counts = parts.get("edges"), parts.get("counts")
    if not (isinstance(edges, list) and isinstance(counts, list) and len(edges) == len(counts) + 1):
        return []
    rows = zip(edges, edges[1:], counts, strict=False)
    records = [_record(Entries(list(zip(("from", "to", "count"), row, strict=True)))) for row in rows]
    return records if all(records) else []


def _cells(record: Sequence[tuple[str, Scalar]]) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for name, value in record:
        cells[name := _unused(name, list(cells))] = value.value if isinstance(value, Uncertain) else value
        if isinstance(value, Uncertain):
            notes = zip(("low", "high", "bias"), (*(value.interval or (None, None)), value.bias), strict=True)
            for suffix, note in notes:
                if note is not None:
                    cells[_unused(f"{name}_{suffix}", [name for name, _ in record])] = note
    return cells


def _key_cells(key: Simple) -> list[Cell]:
    parts = key if isinstance(key, list) else [key]
    return [label_of(part) if isinstance(part, list | Entries | Uncertain) else part for part in parts]


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def csv_bytes(result: Simple) -> bytes:
    """Text is quoted and numbers are not. Excel reads UTF-8 only after a byte-order mark."""
    columns = columns_of(result)
    text = "".join(",".join(map(_csv_cell, row)) + "\r\n" for row in (columns, *zip(*columns.values(), strict=True)))
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")


def _csv_cell(cell: Cell) -> str:
    if not isinstance(cell, str):
        return "" if cell is None or cell != cell else str(cell).lower()
    is_formula = cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r", "\n"))
    return '"' + "'" * is_formula + cell.replace('"', '""') + '"'


def parquet_bytes(result: Simple) -> bytes:
    columns = {_text(name): _of_one_type(cells) for name, cells in columns_of(result).items()}
    import_module("polars").DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


def _of_one_type(cells: list[Cell]) -> list[Cell]:
    """Text, where no type of number holds every cell exactly."""
    kinds = {type(cell) for cell in cells if cell is not None}
    largest = max((abs(cell) for cell in cells if type(cell) is int), default=0)
    if kinds <= {bool} or (kinds == {int} and largest < 2**63):
        return cells
    convert = float if kinds <= {int, float} and largest <= 2**53 else _text
    return [None if cell is None else convert(cell) for cell in cells]


def _text(cell: Cell) -> str:
    return str(cell).encode("utf-8", "backslashreplace").decode()
