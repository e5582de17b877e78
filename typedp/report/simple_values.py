"""Any result as a few plain types. This runs after the charge, so no value makes it fail."""

from __future__ import annotations

import json
import math
import numbers
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.accuracy.estimate import Estimate
from typedp.core.private import Private
from typedp.report.formatting import Mapped
from typedp.stats.aggregates import Aggregates, frame_columns

COMMUNITIES = "typedp.graphs.partitions.Communities"  # by name, so that no other result loads the graphs
_DEEPEST = 30
_LONGEST_INTEGER_BITS = 10_000  # Python refuses to print much more


@dataclass
class Entries:
    """A mapping, or the fields of an object whose class has the full name `kind`."""

    items: Sequence[tuple[Simple, Simple]]
    kind: str | None = None
    key_names: Sequence[str] = ()
    """If the entries are the rows of a table: the names of its key's columns."""


@dataclass
class Uncertain:
    """An estimate, with its 95% interval."""

    value: float
    interval: tuple[float, float] | None
    bound: float | None = None
    covers: str = "noise"
    bias: str | None = None


Scalar: TypeAlias = bool | int | float | str | Uncertain | None
Simple: TypeAlias = Scalar | list["Simple"] | Entries


class Numbers(Mapped[Scalar]):
    """Many estimates, as rows of a value and the two ends of its interval, which are NaN if it has none."""

    def __init__(self, rows: NDArray[np.float64]) -> None:
        super().__init__(self._cell, range(len(rows)))
        self.rows = rows

    def _cell(self, place: int) -> Scalar:
        value, low, high = self.rows[place].tolist()
        return Uncertain(value, None if math.isnan(low) else (low, high))


class Columns(Entries):
    """A mapping from keys to named estimates, whose entries are made only when they are read."""

    def __init__(self, table: Aggregates[Any]) -> None:
        frame, names = table.to_polars(), next(iter(table.values()), ())
        self.keys: Sequence[Simple] = Mapped(simplified, list(table))
        self.columns = {name: Numbers(np.column_stack([frame[end] for end in frame_columns(name)])) for name in names}
        super().__init__(Mapped(self._entry, range(len(table))), key_names=list(table._key_names))

    def _entry(self, place: int) -> tuple[Simple, Simple]:
        return self.keys[place], Entries([(name, cells[place]) for name, cells in self.columns.items()])


def simplified(value: object, parents: tuple[int, ...] = ()) -> Simple:
    if value is None or type(value) in (bool, float, str, Entries, Columns, Uncertain):
        return value  # type: ignore[return-value]
    if id(value) in parents or len(parents) > _DEEPEST:
        return "..."
    try:
        return _simplified(value, (*parents, id(value)))
    except Exception:  # the object's own code failed
        return f"<{type(value).__name__}>"


def _simplified(value: Any, parents: tuple[int, ...]) -> Simple:
    library = type(value).__module__.partition(".")[0]
    if isinstance(value, Private):
        return repr(value)
    if isinstance(value, Estimate):
        bound = None if value.bound is None else float(value.bound)
        return Uncertain(float(value), value.interval(), bound, value.covers, value.bias)
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        return simplified(value.tolist(), parents)
    if isinstance(value, int | numbers.Integral):
        return int(value) if int(value).bit_length() < _LONGEST_INTEGER_BITS else f"{Decimal(int(value)):.17e}"
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, str | bytes | complex | type | FunctionType | ModuleType):
        return str(value)
    if library == "networkx" and hasattr(value, "adj"):
        return _network(value, parents)
    if library in ("polars", "pyarrow") and hasattr(value, "columns"):
        return simplified(value.to_dicts() if library == "polars" else value.to_pylist(), parents)
    if library == "pandas" and hasattr(value, "to_dict"):
        frame = hasattr(value, "columns")
        return simplified(value.reset_index().to_dict("records") if frame else value.to_dict(), parents)
    if is_dataclass(value):
        return _fields(value, {field.name: getattr(value, field.name) for field in fields(value)}, parents)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return _fields(value, value._asdict(), parents)
    if isinstance(value, Aggregates):
        return Columns(value)
    if type(value) is dict and _are_simple(value) and _are_simple(value.values()):
        return Entries(list(value.items()))
    if isinstance(value, list) and _are_simple(value):
        return list(value)
    if isinstance(value, Mapping):
        kind = COMMUNITIES if class_name(type(value)) == COMMUNITIES else None
        return Entries([(simplified(key, parents), simplified(item, parents)) for key, item in value.items()], kind)
    if isinstance(value, Collection):
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return [simplified(item, parents) for item in items]
    if library == "typedp" and hasattr(value, "to_polars"):
        return simplified(value.to_polars(), parents)
    found = _fields(value, getattr(value, "__dict__", {}), parents)
    return found if found.items else repr(value)


def _are_simple(values: Collection[Any]) -> bool:
    """A quick look at a long collection of one kind."""
    kinds = set(map(type, values))
    return kinds <= {float, str} or (kinds == {int} and max(max(values), -min(values)) < 2**63)


def _network(graph: Any, parents: tuple[int, ...]) -> Entries:
    """A synthetic graph also says what it was fitted to, and may have communities."""
    parts: dict[str, object] = {"nodes": list(graph.nodes), "edges": list(graph.edges)}
    if "fitted" in graph.graph:
        parts["fitted"] = graph.graph["fitted"]
        if found := [(simplified(node), label) for node, label in graph.nodes(data="community") if type(label) is int]:
            parts["communities"] = Entries([*found], COMMUNITIES)
    return _fields(graph, parts, parents)


def _fields(owner: object, values: Mapping[str, object], parents: tuple[int, ...]) -> Entries:
    public = [(name, item) for name, item in values.items() if not name.startswith("_")]
    return Entries([(name, simplified(item, parents)) for name, item in public], class_name(type(owner)))


def class_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def json_data(value: Simple) -> Any:
    """Strict JSON data. An estimate is its number, NaN is null, and a key that is no text is its own JSON."""
    if isinstance(value, Uncertain):
        return json_data(value.value)
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, list):
        return [json_data(item) for item in value]
    if isinstance(value, Entries):
        return {key: json_data(item) for key, item in _keyed(value)}
    return value


def intervals_of(value: Simple, path: tuple[str | int, ...] = ()) -> list[dict[str, Any]]:
    """The interval of each estimate, with the path to it in `json_data(value)`."""
    if isinstance(value, Uncertain):
        low, high = map(json_data, value.interval or (None, None))
        notes = {"bound": json_data(value.bound), "covers": value.covers, "bias": value.bias}
        return [{"path": list(path), "low": low, "high": high, **notes}]
    parts = _keyed(value) if isinstance(value, Entries) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, item in parts for found in intervals_of(item, (*path, key))]


def _keyed(entries: Entries) -> Iterator[tuple[str, Simple]]:
    taken = set()
    for place, (key, item) in enumerate(entries.items):
        text = key if isinstance(key, str) else json.dumps(json_data(key), ensure_ascii=False)
        while text in taken:  # as with 1 and "1"
            text += f" #{place}"
        taken.add(text)
        yield text, item
