"""The domain of a synthetic table: for each name, a column and its public values. A pair is a range of numbers."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

from typedp import Col, Outline, Schema, check_columns, exact
from typedp.stats.distributions import MAX_EDGES
from typedp.stats.features import place_in

R = TypeVar("R", bound=Schema)

Domain: TypeAlias = Mapping[str, tuple[Col[object, R], Sequence[object]]]
Axes: TypeAlias = tuple[int, ...]


def sizes_of(domain: Any) -> list[int]:
    """The number of values of each column. It refuses whatever is not laid out as a domain."""
    entries = list(domain.values()) if isinstance(domain, Mapping) else []
    if not entries or not all(isinstance(entry, tuple) and len(entry) == 2 for entry in entries):
        raise TypeError('domain must name each column and list its values: {"sex": (Person.sex, ["F", "M"])}')
    for name, (column, values) in domain.items():
        if not isinstance(column, Col) or not isinstance(values, Sequence) or not values:
            raise TypeError(f"domain[{name!r}] must be one column and a list of at least one value")
    return [len(values) for _, values in entries]


def check_values(table: Outline, domain: Any) -> None:
    for name, (column, values) in domain.items():
        if ranges := [value for value in values if isinstance(value, tuple)]:
            _check_ranges(f"domain[{name!r}]", column.kind, ranges)
        check_columns(table.schema, column, [value for value in values if not isinstance(value, tuple)] or [None])


def _check_ranges(name: str, kind: str, ranges: Sequence[tuple[Any, ...]]) -> None:
    if kind not in ("int", "float") or any(len(ends) != 2 for ends in ranges):
        raise TypeError(f"A range in {name} must be a pair (low, high), for a column of numbers")
    exact_ranges = sorted((exact(low, f"An end in {name}"), exact(high, f"An end in {name}")) for low, high in ranges)
    if any(abs(end) > 2**53 or (kind == "int" and end % 1) for ends in exact_ranges for end in ends):
        raise ValueError(f"The ends in {name} must be at most 2**53 in size, and whole for a column of int")
    if (count := len({end for pair in exact_ranges for end in pair})) > MAX_EDGES:
        raise ValueError(f"The ranges in {name} may have {MAX_EDGES:,} different ends, not {count:,}")
    if any(low >= high for low, high in exact_ranges) or any(a[1] > b[0] for a, b in pairwise(exact_ranges)):
        raise ValueError(f"Each range in {name} must rise, and none may overlap another")


def code_of(column: Col[Any, R], values: Sequence[Any]) -> Col[int, R]:
    """The place of a row's value in the list, or null. A listed number comes before a range that holds it."""
    ranges = {value: place for place, value in enumerate(values) if isinstance(value, tuple)}
    if not ranges:
        return place_in(column, values)
    edges = sorted({end for ends in ranges for end in ends})
    bins = {number: ranges[ends] for number, ends in enumerate(pairwise(edges), 1) if ends in ranges}
    code: Col[int, R] = (
        (column == edges[-1]).fill_null(False).if_else(bins[len(edges) - 1], column.bins(edges).lookup(bins))
    )
    if single := [place for place, value in enumerate(values) if not isinstance(value, tuple)]:
        code = place_in(column, [values[place] for place in single]).lookup(dict(enumerate(single))).fill_null(code)
    return code


def shown_values(domain: Domain[Any]) -> dict[str, tuple[object, ...]]:
    """For a `SyntheticTable`, which tells whole numbers from floats by the type of a range's ends."""
    return {
        name: tuple(
            tuple(map(int if column.kind == "int" else float, v)) if isinstance(v, tuple) else v for v in values
        )
        for name, (column, values) in domain.items()
    }


def cell_of(codes: Sequence[Col[int, R]], shape: Sequence[int], axes: Axes) -> Col[int, R]:
    """The place of a row in the flattened table of counts by some columns."""
    cell = codes[axes[0]]
    for axis in axes[1:]:
        cell = cell * shape[axis] + codes[axis]
    return cell


def cells_in(shape: Sequence[int], axes: Sequence[int]) -> int:
    return math.prod(shape[axis] for axis in axes)
