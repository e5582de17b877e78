"""What every graph reader returns, and the options that it takes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from dataclasses import fields as options_of
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.source import Path
from typedp.loading.files.text import normalized
from typedp.loading.tables.options import DecimalMark, OnBadCell
from typedp.primitives.graphs.attributes import ENDS
from typedp.primitives.graphs.edge_set import EdgeSet, check_edge_count, object_array
from typedp.primitives.graphs.node_ids import id_from_text, sort_key
from typedp.primitives.tables.schema import Field, fields

Column: TypeAlias = str | int
Columns: TypeAlias = tuple[str, str] | tuple[int, int]
Format: TypeAlias = Literal["edgelist", "adjlist", "sif", "matrix", "mtx", "gml", "graphml", "gexf", "pajek", "parquet"]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Labels: TypeAlias = Mapping[Any, Hashable] | ArrowStream | Path


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `read_graph`, and what the unit makes of the roster."""

    format: Format | None = None
    header: bool | None = None
    separator: str | None = None
    columns: Columns | None = None
    weight: Column | Literal[False] | None = None
    bipartite: bool | None = None
    missing: Sequence[str] | None = None
    comments: str | None = None
    quoting: bool = True
    skip_lines: int | None = None
    encoding: str | None = None
    labels: Any = None
    nodes: Any = None
    directed: bool = False
    protect: int | None = None
    edge_schema: Any = None
    merge: Any = None
    node_schema: Any = None
    attributes: Any = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    date_format: str | Sequence[str] | None = None
    on_bad_cell: OnBadCell = "error"
    has_public_roster: bool = False

    @staticmethod
    def among(arguments: Mapping[str, Any]) -> "Options":
        return Options(**{item.name: arguments[item.name] for item in options_of(Options) if item.name in arguments})

    @property
    def node_fields(self) -> list[Field]:
        """The attributes of nodes that are read. A graph has the other columns of `node_schema` by itself."""
        declared = () if self.node_schema is None else fields(self.node_schema)
        return [item for item in declared if item.name not in self._given_to_nodes]

    @property
    def edge_fields(self) -> list[Field]:
        """The attributes of edges that are read, which those of their ends are not."""
        of_nodes = [*self._given_to_nodes[1:], *(item.name for item in self.node_fields)]
        given = {*ENDS, *(f"{end}_{name}" for end in ENDS for name in of_nodes)}
        return [
            item for item in (() if self.edge_schema is None else fields(self.edge_schema)) if item.name not in given
        ]

    @property
    def _given_to_nodes(self) -> list[str]:
        return ["node", *["label"] * (self.labels is not None), *["side"] * bool(self.bipartite)]

    @property
    def weights(self) -> list[Column]:
        return [] if self.weight is None or self.weight is False else [self.weight]

    @property
    def other_columns(self) -> list[Column]:
        """The columns, or attributes of edges, that are read beside the ends."""
        return [*self.weights, *(item.source for item in self.edge_fields)]


@dataclass(frozen=True, repr=False)
class ParsedGraph:
    """Row i of the input goes from `sources[i]` to `targets[i]`. Loops and repeats are still there.

    Attributes:
        ids: the nodes in the order of `sort_key`, among which the ends are positions. If None, the ends are the ids.
        columns: each of `Options.other_columns`, with a value for each row.
        edge_cells: the validated attributes of the rows, as a polars frame. `with_attributes` makes it of `columns`.
        attributes: what the input says about each of `ids`.
        file_keys: the key that the file uses for each of `ids`, which a mapping of labels may use too.
    """

    sources: NDArray[Any]
    targets: NDArray[Any]
    ids: NDArray[Any] | None = None
    columns: Mapping[Column, Any] = field(default_factory=dict)
    attributes: Sequence[Mapping[str, object]] | None = None
    file_keys: Sequence[Hashable] | None = None
    edge_cells: Any = None

    def where(self, kept: NDArray[np.bool_]) -> "ParsedGraph":
        columns = {name: values[kept] for name, values in self.columns.items()}
        cells = None if self.edge_cells is None else self.edge_cells.filter(kept)
        return replace(self, sources=self.sources[kept], targets=self.targets[kept], columns=columns, edge_cells=cells)

    def with_ids(self) -> "ParsedGraph":
        if self.ids is not None:
            return self
        ids, ranks = np.unique([self.sources, self.targets], return_inverse=True)
        return replace(self, sources=ranks.reshape(2, -1)[0], targets=ranks.reshape(2, -1)[1], ids=ids)

    def simple(self) -> tuple[EdgeSet, NDArray[Any]]:
        """The undirected simple graph, and where each of its nodes stands in `ids`."""
        if self.ids is None:
            return (edges := EdgeSet.from_integers(self.sources, self.targets)), edges.ids
        edges = EdgeSet.from_ranks(np.arange(len(self.ids)), self.sources, self.targets)
        return replace(edges, ids=self.ids[edges.ids]), edges.ids


class DeclaredGraph:
    """Collects nodes and edges in any order.

    Programs number the nodes as they write them, so a key is often a mere position, which differs between two exports
    of the same people. A node's id is therefore its name, and its key only where it has no name. Namesakes stay
    separate nodes, in the order of their keys.
    """

    def __init__(self, path: str, options: Options) -> None:
        self.nodes: dict[str, tuple[str, Mapping[str, object]]] = {}
        self.columns: dict[Column, list[object]] = {name: [] for name in options.other_columns}
        self._path = path
        self._codes: dict[str, int] = {}
        self._ends: list[int] = []

    def add_node(self, key: str, name: object, attributes: Mapping[str, object]) -> None:
        key, attributes = (
            normalized(key),
            {k: normalized(v) if isinstance(v, str) else v for k, v in attributes.items()},
        )
        node = ((name is not None and normalized(str(name)).strip()) or key, attributes)
        if self.nodes.setdefault(key, node)[0] != node[0]:
            raise InputError(f"{self._path} declares the node {key!r} twice, with different names")

    def add_edge(self, source: str, target: str, attributes: Mapping[Any, object]) -> None:
        codes = self._codes
        self._ends += codes.setdefault(normalized(source), len(codes)), codes.setdefault(normalized(target), len(codes))
        for name, values in self.columns.items():
            values.append(attributes.get(name))

    def undeclared(self) -> list[str]:
        return [key for key in self._codes if key not in self.nodes]

    def parsed(self) -> ParsedGraph:
        check_edge_count(len(self._ends) // 2)
        keys = list(self._codes | self.nodes)
        nodes = [self.nodes.get(key, (key, {})) for key in keys]
        names = [id_from_text(name) for name, _ in nodes]
        order = sorted(range(len(keys)), key=lambda code: (sort_key(names[code]), sort_key(keys[code])))
        ends = np.argsort(order)[np.array(self._ends, np.int64)]
        return ParsedGraph(
            ends[0::2],
            ends[1::2],
            object_array(names)[order],
            {name: object_array(values) for name, values in self.columns.items()},
            [nodes[code][1] for code in order],
            [id_from_text(keys[code]) for code in order],
        )
