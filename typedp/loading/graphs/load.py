"""Loading graphs, which only the data owner may do."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from os import PathLike
from os.path import realpath
from typing import Literal, TypeVar

from typedp.contracts.units import UNIT_OF_MARKER, Edge, Node
from typedp.core.errors import InputError
from typedp.core.private import SIDES, loaded
from typedp.core.raw_sources import remember
from typedp.core.scope import refuse_inside_analysis
from typedp.loading.files.source import Path
from typedp.loading.graphs.parsed import Column, Columns, Format, Labels, Options
from typedp.loading.tables.options import DecimalMark, OnBadCell
from typedp.primitives.graphs.attributes import Merge
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.tables.schema import Schema

U = TypeVar("U", Edge, Node)


def read_graph(
    path: Path,
    unit: type[U],
    *,
    labels: Labels | None = None,
    format: Format | None = None,
    header: bool | None = None,
    separator: str | None = None,
    columns: Columns | None = None,
    weight: Column | Literal[False] | None = None,
    bipartite: bool | None = None,
    missing: Sequence[str] | None = None,
    comments: str | None = None,
    quoting: bool = True,
    skip_lines: int | None = None,
    encoding: str | None = None,
    nodes: Iterable[Hashable] | Path | None = None,
    directed: bool = False,
    protect: int | None = None,
    edge_schema: type[Schema] | None = None,
    merge: Merge | None = None,
    node_schema: type[Schema] | None = None,
    attributes: object = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    date_format: str | Sequence[str] | None = None,
    on_bad_cell: OnBadCell = "error",
) -> Graph[U]:
    """Load an edge list, a matrix, an adjacency list, or a GML, GraphML, GEXF or Pajek file, compressed or not.

    `unit` is what stays private: `dp.Edge` or `dp.Node`. Repeats are merged, and self-loops dropped.
    A file that can be read in two ways raises `InputError` or warns, and names the option to set.

    Args:
        labels: a mapping from node id to label, the name of a node attribute, or a frame or file of ids and labels.
        format: "matrix" or "adjlist", which no file states, or "edgelist" for one that only looks like them.
        header: whether the first row holds the columns' names.
        separator: the character between cells. A space stands for any run of blanks.
        columns: the names or positions of the two columns that hold an edge's ends.
        weight: the column, or attribute of edges, in which 0 means no edge. False says that there is none.
        bipartite: whether the two ends are different kinds of node, whose ids become (1, id) and (2, id).
        missing: ids that stand for no one. Their rows are dropped.
        comments: the characters that start a comment line, instead of `#`, `%` and `//`.
        quoting: False reads a double quote as part of the text.
        skip_lines: how many lines of title stand above the data.
        encoding: for text that is not UTF-8, or UTF-16 with a byte-order mark.
        nodes: the roster, as ids or as a file with one to a line. Edges with an end that it lacks are dropped.
        directed: whether each row is an arc. `dp.Edge` then protects one arc.
        protect: under `dp.Node`, the only side whose nodes are protected. `nodes` then lists the other, and is public.
        edge_schema: the attributes of edges.
        merge: what several rows of one edge make of an attribute: "first", "last", "min", "max", "sum" or "mean", or
            a mapping from attribute to one of them.
        node_schema: the attributes of nodes, which the graph's own nodes have unless `attributes` is given.
        attributes: a frame or file with a row for each node. The schema's column `node` holds its id.
        decimal, day_first, date_format, on_bad_cell: for the cells of attributes, as in `read_table`.
    """
    return _load(path, True, unit, Options.among(locals()))


def graph(
    data: object,
    unit: type[U],
    *,
    labels: Labels | None = None,
    columns: Columns | None = None,
    weight: Column | Literal[False] | None = None,
    bipartite: bool | None = None,
    missing: Sequence[str] | None = None,
    nodes: Iterable[Hashable] | Path | None = None,
    directed: bool = False,
    protect: int | None = None,
    edge_schema: type[Schema] | None = None,
    merge: Merge | None = None,
    node_schema: type[Schema] | None = None,
    attributes: object = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    date_format: str | Sequence[str] | None = None,
    on_bad_cell: OnBadCell = "error",
) -> Graph[U]:
    """Make a private copy of a networkx or igraph graph, pairs, an array, a sparse matrix, a frame or an Arrow stream.

    The options are those of `read_graph`.
    """
    return _load(data, False, unit, Options.among(locals()))


def _load(data: object, is_file: bool, unit: type[U], options: Options) -> Graph[U]:
    refuse_inside_analysis("Loading data")
    if unit is not Edge and unit is not Node:
        raise TypeError(f"The unit of a graph is dp.Edge or dp.Node, not {unit!r}")
    if options.protect is not None and unit is not Node:
        raise InputError("protect= needs dp.Node. Under dp.Edge, no node of either side is protected")
    if options.nodes is not None and (unit is Edge or options.protect is not None):
        options = replace(options, has_public_roster=True)
    if options.has_public_roster and _is_same_file(data, options.nodes):
        raise InputError("nodes= is public, so it cannot be the file of the edges, which would show who has one")
    remember(None if is_file else data)
    if unit is Node:
        remember(options.labels, options.attributes, options.nodes if options.protect is None else None)
    # The readers need polars, which neither `import typedp` nor a check should load.
    graph: Graph[U] = Graph(import_module("typedp.loading.graphs.building").build(data, is_file, options))
    if options.protect is not None:  # so that receipts and ledgers say who is protected
        graph._users = frozenset([SIDES[options.protect]])
    return loaded(graph, UNIT_OF_MARKER[unit])


def _is_same_file(first: object, second: object) -> bool:
    is_path = isinstance(first, str | PathLike) and isinstance(second, str | PathLike)
    return is_path and realpath(first) == realpath(second)  # type: ignore[call-overload]
