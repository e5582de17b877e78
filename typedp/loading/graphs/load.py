"""Loading graphs, which only the data owner may do."""

from collections.abc import Sequence
from typing import TypeVar

from typedp.contracts.units import UNIT_OF_MARKER, Edge, Node
from typedp.core.private import loaded
from typedp.core.raw_sources import remember
from typedp.core.scope import refuse_inside_analysis
from typedp.loading.files.source import Path
from typedp.loading.graphs.formats import parse_file
from typedp.loading.graphs.in_memory import parse_object
from typedp.loading.graphs.labels import Labels, node_labels
from typedp.loading.graphs.parsed import Columns, Options
from typedp.primitives.graphs import labels as graph_labels
from typedp.primitives.graphs.edge_set import EdgeSet
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.graphs.raw_graph import RawGraph

U = TypeVar("U", Edge, Node)


def read_graph(
    path: Path,
    unit: type[U],
    *,
    labels: Labels | None = None,
    header: bool | None = None,
    separator: str | None = None,
    columns: Columns | None = None,
    comments: str | None = None,
    skip_lines: int | None = None,
    encoding: str | None = None,
) -> Graph[U]:
    """Load an edge list, or a Matrix Market, GML, GraphML or Pajek file, compressed or not.

    `unit` is what stays private: `dp.Edge` or `dp.Node`. Directions are merged, and repeats and self-loops dropped.
    A file that can be read in two ways raises `InputError`, which names the option to set.

    Args:
        labels: a mapping from node id to label, the name of a node attribute, or a file of ids and labels.
        header: whether the first row of an edge list holds the columns' names.
        separator: the character between cells. A space stands for any run of blanks.
        columns: the names or positions of the two columns that hold an edge's ends.
        comments: the characters that start a comment line, instead of `#`, `%` and `//`.
        skip_lines: how many lines of title stand above the edge list.
        encoding: for text that is not UTF-8, UTF-16 or Windows-1252.
    """
    _check(unit)
    remember(labels if unit is Node else None)
    options = Options(
        header=header, separator=separator, columns=columns, comments=comments, skip_lines=skip_lines, encoding=encoding
    )
    parsed = parse_file(path, options)
    return _wrap(parsed.edges, unit, node_labels(parsed, labels, encoding))


def graph(data: object, unit: type[U], *, labels: Labels | None = None, columns: Columns | None = None) -> Graph[U]:
    """Make a private copy of a networkx graph, pairs of ids, an (m, 2) array, a sparse matrix or a data frame.

    The options are those of `read_graph`.
    """
    _check(unit)
    remember(data, labels if unit is Node else None)
    parsed = parse_object(data, columns)
    return _wrap(parsed.edges, unit, node_labels(parsed, labels))


def _check(unit: object) -> None:
    refuse_inside_analysis("Loading data")
    if unit is not Edge and unit is not Node:
        raise TypeError(f"The unit of a graph is dp.Edge or dp.Node, not {unit!r}")


def _wrap(edges: EdgeSet, unit: type[U], labels: Sequence[object] | None = None) -> Graph[U]:
    """`labels` is aligned with `edges.ids`, with None for a node that has no label."""
    graph: Graph[U] = Graph(RawGraph(edges, None if labels is None else graph_labels.Labels.of(labels)))
    return loaded(graph, UNIT_OF_MARKER[unit])
