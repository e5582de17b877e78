"""Privacy units: what two neighbouring inputs differ by."""

from typing import Literal, TypeAlias, final

Unit: TypeAlias = Literal["row", "user", "edge", "node"]


@final
class Edge:
    """Neighbouring graphs differ by one edge."""


@final
class Node:
    """Neighbouring graphs differ by one node, with all of its edges."""


UNIT_OF_MARKER: dict[object, Unit] = {Edge: "edge", Node: "node"}
