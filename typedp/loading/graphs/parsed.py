"""What every graph reader returns, and the options that it takes."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from typedp.core.errors import InputError
from typedp.primitives.graphs.edge_set import EdgeSet, object_array
from typedp.primitives.graphs.node_ids import id_from_text, sort_key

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


class DeclaredGraph:
    """Collects nodes and edges in any order.

    Programs number the nodes as they write them, so a key is often a mere position, which differs between two exports
    of the same people. A node's id is therefore its name, and its key only where it has no name. Namesakes stay
    separate nodes, in the order of their keys.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._codes: dict[str, int] = {}
        self._nodes: dict[str, tuple[str, Mapping[str, object]]] = {}
        self._ends: list[int] = []

    def add_node(self, key: str, name: str | None, attributes: Mapping[str, object]) -> None:
        node = ((name or "").strip() or key, attributes)
        if self._nodes.setdefault(key, node)[0] != node[0]:
            raise InputError(f"{self._path} declares the node {key!r} twice, with different names")

    def add_edge(self, source: str, target: str) -> None:
        codes = self._codes
        self._ends += codes.setdefault(source, len(codes)), codes.setdefault(target, len(codes))

    def parsed(self) -> ParsedGraph:
        nodes = [self._nodes.get(key, (key, {})) for key in self._codes]
        keys: list[Hashable] = [id_from_text(key) for key in self._codes]
        names = [id_from_text(name) for name, _ in nodes]
        tie_breaks = [sort_key(key) for key in self._codes]
        order = np.array(sorted(range(len(nodes)), key=lambda i: (sort_key(names[i]), tie_breaks[i])), np.int64)
        ranks = np.argsort(order)[np.array(self._ends, np.int64)]
        edges = EdgeSet.from_ranks(order, ranks[0::2], ranks[1::2])
        kept = edges.ids.tolist()
        return ParsedGraph(
            replace(edges, ids=object_array([names[code] for code in kept])),
            [nodes[code][1] for code in kept],
            frozenset(name for _, attributes in self._nodes.values() for name in attributes),
            [keys[code] for code in kept],
        )
