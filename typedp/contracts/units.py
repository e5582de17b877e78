"""Privacy units: what two neighbouring inputs differ by."""

from __future__ import annotations

from enum import StrEnum
from typing import final


@final
class Edge:
    """Neighbouring graphs differ by one edge."""


@final
class Node:
    """Neighbouring graphs differ by one node, with all of its edges."""


class Unit(StrEnum):
    """Its value is the name that ledgers, receipts and policies use."""

    marker: type | None
    """The class that names it in a type, as in `Graph[Edge]`."""
    protects: str
    caveat: str
    why_not_others: str | None
    """Why data under it cannot stand in for data under another unit, where a user may expect that."""

    def __new__(cls, name: str, marker: type | None, protects: str, caveat: str, why: str | None = None) -> Unit:
        unit = str.__new__(cls, name)
        unit._value_, unit.marker, unit.protects, unit.caveat, unit.why_not_others = name, marker, protects, caveat, why
        return unit

    ROW = (
        "row",
        None,
        "any one row",
        "The unit is the row. A person with several rows is protected less, in proportion to their number.",
    )
    USER = (
        "user",
        None,
        "any one person, with all of their rows",
        "A person is one value of the user column. Someone who appears under two identifiers counts as two people.",
    )
    EDGE = (
        "edge",
        Edge,
        "any one tie between two people",
        "The unit is the edge. One tie is hidden, but not a person: how many ties someone has may show. "
        "In a directed graph, a tie that is returned counts as two.",
    )
    NODE = (
        "node",
        Node,
        "any one person, with all of their ties",
        "A person is one node. Someone who appears under two identifiers counts as two people.",
        "One node can bring any number of edges, so a bound that holds for one edge does not hold for a node",
    )


UNITS = {unit.value: unit for unit in Unit}
UNIT_OF_MARKER = {unit.marker: unit for unit in Unit if unit.marker is not None}
