"""A result as a few flat tables, which the terminal and the page then show in their own ways."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise
from math import isqrt
from operator import itemgetter
from typing import Literal, TypeGuard, cast

from typedp.graphs.degree_fit import DegreeDistribution
from typedp.report.formatting import Mapped, number_text
from typedp.report.simple_values import COMMUNITIES, Columns, Entries, Scalar, Simple, Uncertain, class_name

LARGEST_PLOTTED = 1e300
_SHORT_LIST = 4
_MOST_COLUMNS = 12


@dataclass
class Sheet:
    title: str
    kind: Literal["facts", "keyed", "ordered", "rows", "bins", "degrees", "graph", "mixing", "communities"]
    """Facts are unrelated values, which share no axis."""
    labels: Sequence[str]
    columns: Mapping[str, Sequence[Scalar]]
    edges: Sequence[float] = ()
    bound: float | None = None
    """For degrees: beyond it they are extrapolated."""
    degrees: Sequence[int] = ()
    """For a graph: the degree of each node."""
    groups: Sequence[str] = ()
    """For a mixing matrix: its labels. The cells are its upper triangle, by rows."""
    note: str = ""

    @property
    def cut_note(self) -> str:
        return f"Degrees were cut at a bound, so the true ones may be higher, and are extrapolated past {self.bound:g}"


def is_scalar(value: Simple) -> TypeGuard[Scalar]:
    return not isinstance(value, list | Entries)


def number_of(value: Simple) -> float | None:
    """For what an axis can hold."""
    number = value.value if isinstance(value, Uncertain) else value
    is_number = isinstance(number, int | float) and not isinstance(number, bool) and abs(number) < LARGEST_PLOTTED
    return float(cast(float, number)) if is_number else None


def label_of(key: Simple) -> str:
    if isinstance(key, list) and not key:
        return "(all)"  # the top of a hierarchy
    if isinstance(key, list | Entries):
        return ", ".join(map(label_of, key if isinstance(key, list) else (item for _, item in key.items)))
    number = key.value if isinstance(key, Uncertain) else key
    return number_text(number, 12) if isinstance(number, float) else str(number)


def sheets(value: Simple, title: str = "") -> Iterator[Sheet]:
    if not isinstance(value, list | Entries):
        yield Sheet("", "facts", [title], {"": [value]})
        return
    if isinstance(value, Columns) and len(value.keys) > 1 and len(value.columns) <= _MOST_COLUMNS:
        yield Sheet(title, "keyed", Mapped(label_of, value.keys), value.columns)
        return
    items = _items(value)
    labels = Mapped(itemgetter(0), items)
    parts = value if isinstance(value, list) else [part for _, part in value.items]
    if not items:
        yield Sheet("", "facts", [title], {"": ["(empty)"]})
    elif isinstance(value, Entries) and (known := _known(value, title)):
        yield known
        if known.kind == "graph" and "communities" in labels:
            yield from sheets(parts[labels.index("communities")], f"{title} / communities" if title else "communities")
    elif not any(issubclass(kind, list | Entries) for kind in set(map(type, parts))):
        yield Sheet(title, _kind(value), labels, {"": cast(list[Scalar], parts)})
    elif (not isinstance(value, Entries) or value.kind is None) and (columns := _columns(parts)):
        yield Sheet(title, "keyed" if isinstance(value, Entries) else "rows", labels, columns)
    else:
        if facts := [(label, part) for label, part in items if is_scalar(part)]:
            yield Sheet(title, "facts", [label for label, _ in facts], {"": [part for _, part in facts]})
        for label, part in items:
            if not is_scalar(part):
                yield from sheets(part, f"{title} / {label}" if title else label)


def _items(value: list[Simple] | Entries) -> Sequence[tuple[str, Simple]]:
    if isinstance(value, Entries):
        return Mapped(lambda entry: (label_of(entry[0]), entry[1]), value.items)
    return Mapped(lambda index: (f"[{index}]", value[index]), range(len(value)))


def _kind(value: list[Simple] | Entries) -> Literal["facts", "keyed", "ordered"]:
    if isinstance(value, Entries):
        return "keyed" if value.kind is None else "facts"
    return "ordered" if len(value) > _SHORT_LIST else "facts"


def _columns(rows: Sequence[Simple]) -> dict[str, list[Scalar]] | None:
    """For several flat rows with the same names."""
    if len(rows) < 2 or not all(isinstance(row, list | Entries) for row in rows):
        return None
    if any(len(_items(cast(Entries, row))) > _MOST_COLUMNS for row in rows):
        return None
    cells = [list(_items(cast(Entries, row))) for row in rows]
    names = [name for name, _ in cells[0]]
    if len(set(names)) < len(names) or any([name for name, _ in row] != names for row in cells):
        return None
    if not all(is_scalar(cell) for row in cells for _, cell in row):
        return None
    return {name: [cast(Scalar, row[index][1]) for row in cells] for index, name in enumerate(names)}


def _mixed_groups(value: Entries) -> list[str]:
    """The labels, if the keys are each pair (a, b) of them in which a is not after b."""
    size = isqrt(2 * len(value.items))
    if size < 2 or size * (size + 1) != 2 * len(value.items) or isinstance(value, Columns):
        return []
    keys = [key for key, _ in value.items]
    if not all(type(key) is list and len(key) == 2 for key in keys):
        return []
    groups = [cast(list[Simple], key)[1] for key in keys[:size]]
    return [*map(label_of, groups)] if keys == [*map(list, combinations_with_replacement(groups, 2))] else []


def _known(value: Entries, title: str) -> Sheet | None:
    """Results about networks, and whatever has the `edges` and `counts` of a histogram."""
    if (groups := _mixed_groups(value)) or value.kind == COMMUNITIES:
        labels, cells = [label_of(key) for key, _ in value.items], [cell for _, cell in value.items]
        if all(number_of(cell) is not None for cell in cells):
            kind: Literal["mixing", "communities"] = "mixing" if groups else "communities"
            return Sheet(title, kind, labels, {"": cast(list[Scalar], cells)}, groups=groups)
    parts = dict(_items(value)) if value.kind or len(value.items) == 2 else {}
    counts, edges = parts.get("counts"), parts.get("edges")
    if value.kind and value.kind.startswith("networkx") and isinstance(edges, list):
        pairs = [[label_of(end) for end in cast(list[Simple], edge)[:2]] for edge in edges]
        ends = Counter(end for pair in pairs for end in pair)
        degrees = [ends[label_of(node)] for node in cast(list[Simple], parts["nodes"])]
        note = str(parts.get("fitted", ""))
        return Sheet(title, "graph", [], {"": ["-".join(pair) for pair in pairs]}, degrees=degrees, note=note)
    if not isinstance(counts, list) or not counts or any(number_of(count) is None for count in counts):
        return None
    column = cast(list[Scalar], counts)
    if value.kind == class_name(DegreeDistribution):
        labels = [*map(str, range(len(counts) - 1)), f"{len(counts) - 1}+"]
        return Sheet(title, "degrees", labels, {"nodes": column}, bound=number_of(parts["bound"]))
    if len(parts) == 2 and isinstance(edges, list) and len(edges) == len(counts) + 1:
        if all(isinstance(edge, int | float) for edge in edges):
            labels = [f"{label_of(low)} to {label_of(high)}" for low, high in pairwise(edges)]
            return Sheet(title, "bins", labels, {"count": column}, edges=cast(list[float], edges))
    return None
