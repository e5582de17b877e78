"""Checks of public arguments, which run before anything is charged. They read a table's schema, never its rows."""

import numbers
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from typedp.algebra.amounts import exact
from typedp.primitives.tables.columns import Clipped
from typedp.primitives.tables.rows import node_of
from typedp.primitives.tables.table import Table


def check_numeric(table: Table[Any, str], *columns: object) -> None:
    for column in columns:
        if (kind := node_of(column, table._schema).kind) not in ("int", "float", "bool"):
            raise TypeError(f"{column} holds {kind}, but numbers are needed")


def check_clipped(table: Table[Any, str], *columns: object) -> None:
    check_numeric(table, *columns)
    for column in columns:
        if not isinstance(column, Clipped):
            raise TypeError(
                f"{column} needs public bounds. Limit it with .clip(low, high), or pay for them with dp.stats.bounds"
            )


def check_whole(value: object, name: str, *, most: int, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most:,}, not {value}")


def check_rising(values: Iterable[float], name: str, *, least: int, most: int) -> None:
    points = [float(exact(value, f"Each of {name}")) for value in values]
    if not least <= len(points) <= most:
        raise ValueError(f"{name} needs from {least} to {most:,} numbers, not {len(points)}")
    if any(first >= second for first, second in pairwise(points)):
        raise ValueError(f"{name} must rise strictly")
