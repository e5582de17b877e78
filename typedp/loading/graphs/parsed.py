"""What every graph reader returns, and the options that it takes."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from typedp.primitives.graphs.edge_set import EdgeSet

Columns: TypeAlias = tuple[str, str] | tuple[int, int]


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `read_graph` that say how to read the file."""

    header: bool | None = None
    separator: str | None = None
    columns: Columns | None = None
    comments: str | None = None
    skip_lines: int | None = None
    encoding: str | None = None


@dataclass(frozen=True, repr=False)
class ParsedGraph:
    """The edges, and what the input says about each node. Lists are aligned with `edges.ids`."""

    edges: EdgeSet
    attributes: list[Mapping[str, object]] | None = None
    attribute_names: frozenset[str] = field(default_factory=frozenset)
    # The key that a GML, GraphML or Pajek file uses for each node, which a mapping of labels may use too.
    file_keys: list[Hashable] | None = None
