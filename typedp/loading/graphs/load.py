"""Loading graphs, which only the data owner may do."""

from collections.abc import Sequence
from importlib import import_module
from typing import Literal, TypeVar

from typedp.contracts.units import UNIT_OF_MARKER, Edge, Node
from typedp.core.private import loaded
from typedp.core.raw_sources import remember
from typedp.core.scope import refuse_inside_analysis
from typedp.loading.files.source import Path
from typedp.loading.graphs.parsed import Column, Columns, Format, Labels, Options
from typedp.primitives.graphs.graph import Graph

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
) -> Graph[U]:
    """Load an edge list, a matrix, an adjacency list, or a GML, GraphML, GEXF or Pajek file, compressed or not.

    `unit` is what stays private: `dp.Edge` or `dp.Node`. Directions are merged, and repeats and self-loops dropped.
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
    """
    options = Options(
        format, header, separator, columns, weight, bipartite, missing, comments, quoting, skip_lines, encoding
    )
    return _load(path, True, unit, options, labels)


def graph(
    data: object,
    unit: type[U],
    *,
    labels: Labels | None = None,
    columns: Columns | None = None,
    weight: Column | Literal[False] | None = None,
    bipartite: bool | None = None,
    missing: Sequence[str] | None = None,
) -> Graph[U]:
    """Make a private copy of a networkx or igraph graph, pairs, an array, a sparse matrix, a frame or an Arrow stream.

    The options are those of `read_graph`.
    """
    options = Options(columns=columns, weight=weight, bipartite=bipartite, missing=missing)
    return _load(data, False, unit, options, labels)


def _load(data: object, is_file: bool, unit: type[U], options: Options, labels: object) -> Graph[U]:
    refuse_inside_analysis("Loading data")
    if unit is not Edge and unit is not Node:
        raise TypeError(f"The unit of a graph is dp.Edge or dp.Node, not {unit!r}")
    remember(None if is_file else data, labels if unit is Node else None)
    # The readers need polars, which neither `import typedp` nor a check should load.
    graph: Graph[U] = Graph(import_module("typedp.loading.graphs.building").build(data, is_file, options, labels))
    return loaded(graph, UNIT_OF_MARKER[unit])
