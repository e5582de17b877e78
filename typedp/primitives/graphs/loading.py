"""Making a private `Graph` of what a reader found."""

from collections.abc import Sequence

from typedp.core.private import loaded
from typedp.core.units import UNIT_OF_MARKER
from typedp.primitives.graphs.edge_set import EdgeSet
from typedp.primitives.graphs.graph import Graph, U
from typedp.primitives.graphs.labels import Labels
from typedp.primitives.graphs.raw_graph import RawGraph


def wrap(edges: EdgeSet, unit: type[U], labels: Sequence[object] | None = None) -> Graph[U]:
    """`labels` is aligned with `edges.ids`, with None for a node that has no label."""
    graph: Graph[U] = Graph(RawGraph(edges, None if labels is None else Labels.of(labels)))
    return loaded(graph, UNIT_OF_MARKER[unit])
