"""`Graph`: a private network, and the un-noised statistics that have a bound under each unit."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import comb
from typing import Any, Generic, Literal, TypeAlias, TypeVar, final, overload

import numpy as np

from typedp.algebra.amounts import whole
from typedp.contracts.statement import Bounded, Unbounded
from typedp.contracts.units import UNIT_OF_MARKER, Edge, Node, Unit
from typedp.core.primitive import primitive
from typedp.core.private import Outline, Private
from typedp.core.scope import announced
from typedp.core.sensitive import Integers, Sensitive, mapping, scalar, vector
from typedp.primitives.graphs.arguments import check_cells, check_limits, check_matrix, check_stars, last_cell
from typedp.primitives.graphs.kernels.degeneracy import find_degeneracy
from typedp.primitives.graphs.kernels.triangle_packing import GRID
from typedp.primitives.graphs.labels import check_labels
from typedp.primitives.graphs.local_counts import count_stars
from typedp.primitives.graphs.raw_graph import RawGraph

K = TypeVar("K")
U = TypeVar("U", Edge, Node)
W = TypeVar("W", Edge, Node)

_EdgesNeedBound: TypeAlias = Literal[
    "One node can change the edge count by any amount. Give max_degree=, or let dp.graphs.edges choose it"
]
_NodesNeedBound: TypeAlias = Literal[
    "One node can change the node count by any amount, as its leaves vanish with it. "
    "Give max_degree=, or let dp.graphs.nodes choose it"
]
_MixingNeedsBound: TypeAlias = Literal[
    "One node can change the mixing matrix by any amount. Give max_degree=, or let dp.graphs.mixing_matrix choose it"
]
_TrianglesNeedDegree: TypeAlias = Literal[
    "One edge can close any number of triangles. Give max_degree=, or use dp.graphs.triangles, which needs no bound"
]
_TrianglesNeedLimit: TypeAlias = Literal[
    "One node can be in any number of triangles. Give max_triangles=, or let dp.graphs.triangles choose it"
]
_NoMaxDegree: TypeAlias = Literal[
    "The maximum degree cannot be released under node privacy: it is one node's own degree, and one new node can "
    "raise it by any amount. Use dp.graphs.degree_distribution"
]
_NoDegeneracy: TypeAlias = Literal[
    "The degeneracy is not released under node privacy, since it describes only the few nodes of the densest core. "
    "Use dp.graphs.average_degree to measure density"
]
_NodeHistogram: TypeAlias = Literal[
    "2 * max_degree + 1; l2 = (2 * max_degree**2 + 2 * max_degree + 1)**(1/2); linf = max_degree + 1"
]
_NodeMixing: TypeAlias = Literal["len(labels) * max_degree; l2 = len(labels)**(1/2) * max_degree; linf = max_degree"]


@final
class Graph(Private, Generic[U]):
    """An undirected simple graph in which one edge, or one node with its edges and its label, is protected.

    A graph is its set of edges, so a node without edges counts nowhere. Under node privacy, `max_degree` = θ first
    cuts the graph down with `greedy_degrees`. The bounds below rest on its lemma: a new node gets a degree of at most
    θ, and moves the other degrees by at most θ in total.
    """

    def __init__(self, raw: RawGraph) -> None:
        self._raw = raw

    @primitive
    def as_unit(self, unit: type[W]) -> Graph[W] | None:
        """This graph if it has that unit, else None. Why: the unit is public, so an analysis may branch on it."""
        if unit not in UNIT_OF_MARKER:
            raise TypeError("The unit must be dp.Edge or dp.Node")
        return Graph(self._raw) if self._units == {UNIT_OF_MARKER[unit]} else None

    @primitive(validate=check_labels)
    def subgraph(self, labels: Sequence[object]) -> Graph[U]:
        """The edges whose ends both have one of these labels.

        Why: each edge stays or goes by the labels of its own ends, so neighbours stay neighbours or become equal.
        """
        return Graph(self._raw.among(labels))

    @overload
    def edge_count(self: Graph[Edge]) -> Sensitive[int, Bounded[Literal["1"]]]: ...
    @overload
    def edge_count(self: Graph[Node], *, max_degree: int) -> Sensitive[float, Bounded[Literal["max_degree"]]]: ...
    @overload
    def edge_count(self: Graph[Node]) -> Unbounded[Sensitive[float, Any], _EdgesNeedBound]: ...
    @primitive(validate=check_limits)
    def edge_count(self, *, max_degree: int | None = None) -> Any:
        """The number of edges. Why, under node privacy: it is half the sum of degrees, which moves by at most 2θ."""
        if self._is_edge_private:
            return scalar(len(self._raw.edges.low))
        with announced("Limiting degrees"):
            return scalar(self._raw.greedy_edges(whole(max_degree, "max_degree")), Fraction(1))

    @overload
    def node_count(self: Graph[Edge]) -> Sensitive[int, Bounded[Literal["2"]]]: ...
    @overload
    def node_count(self: Graph[Node], *, max_degree: int) -> Sensitive[int, Bounded[Literal["max_degree + 1"]]]: ...
    @overload
    def node_count(self: Graph[Node]) -> Unbounded[Sensitive[int, Any], _NodesNeedBound]: ...
    @primitive(validate=check_limits)
    def node_count(self, *, max_degree: int | None = None) -> Any:
        """The number of nodes that have an edge, or under node privacy that keep one.

        Why: an edge has two ends. A new node changes its own degree and at most θ others.
        """
        return scalar(int(self._histogram(max_degree).sum()))

    @overload
    def max_degree(self: Graph[Edge]) -> Sensitive[int, Bounded[Literal["1"]]]: ...
    @overload
    def max_degree(self: Graph[Node]) -> Unbounded[Sensitive[int, Any], _NoMaxDegree]: ...
    @primitive
    def max_degree(self) -> Any:
        """The largest degree. Why: an edge moves no degree by more than 1."""
        return scalar(len(self._raw.histogram) - 1)

    @overload
    def degeneracy(self: Graph[Edge]) -> Sensitive[int, Bounded[Literal["1"]]]: ...
    @overload
    def degeneracy(self: Graph[Node]) -> Unbounded[Sensitive[int, Any], _NoDegeneracy]: ...
    @primitive
    def degeneracy(self) -> Any:
        """The largest k with a k-core. Why: a k-core that loses an edge still has all degrees at k − 1 or more."""
        with announced("Peeling cores"):
            return scalar(find_degeneracy(self._raw.oriented))

    @overload
    def degree_histogram(
        self: Graph[Edge], *, max_degree: int
    ) -> Sensitive[Integers, Bounded[Literal["4; l2 = 8**(1/2); linf = 2"]]]: ...
    @overload
    def degree_histogram(self: Graph[Node], *, max_degree: int) -> Sensitive[Integers, Bounded[_NodeHistogram]]: ...
    @primitive(validate=check_cells)
    def degree_histogram(self, *, max_degree: int) -> Any:
        """The nodes of each degree from 0 to max_degree. Cell 0 is 0, and the last cell takes all higher degrees.

        Why: a node that changes its degree leaves one cell and enters one. An edge moves two nodes. A new node enters
        a cell itself and moves at most θ others. The L2 norm is largest when they all move between the same two cells.
        """
        return vector(np.append(0, -np.diff(self._tail(max_degree), append=0)))

    @overload
    def degree_tail(
        self: Graph[Edge], *, max_degree: int, starts: Sequence[int] | None = None
    ) -> Sensitive[Integers, Bounded[Literal["2"]]]: ...
    @overload
    def degree_tail(
        self: Graph[Node], *, max_degree: int, starts: Sequence[int] | None = None
    ) -> Sensitive[Integers, Bounded[Literal["2 * max_degree"]]]: ...
    @primitive(validate=check_cells)
    def degree_tail(self, *, max_degree: int, starts: Sequence[int] | None = None) -> Any:
        """The nodes of degree at least k, for k = 1 to max_degree. With `starts`, their sums over bands of k.

        Why: a degree that moves by 1 moves one cell by 1. An edge moves the degrees by 2 in all, and a node by 2θ.
        """
        if starts is None:
            return vector(self._tail(max_degree))
        return vector(np.add.reduceat(self._tail(max_degree), np.array(starts) - 1))

    @overload
    def triangle_count(
        self: Graph[Edge], *, max_degree: int
    ) -> Sensitive[int, Bounded[Literal["2 * max(max_degree - 1, 0)"]]]: ...
    @overload
    def triangle_count(
        self: Graph[Node], *, max_triangles: int
    ) -> Sensitive[float, Bounded[Literal["1.05 * max_triangles"]]]: ...
    @overload
    def triangle_count(self: Graph[Edge]) -> Unbounded[Sensitive[int, Any], _TrianglesNeedDegree]: ...
    @overload
    def triangle_count(
        self: Graph[Node], *, max_degree: int = ...
    ) -> Unbounded[Sensitive[float, Any], _TrianglesNeedLimit]: ...
    @primitive(validate=check_limits)
    def triangle_count(self, *, max_degree: int | None = None, max_triangles: int | None = None) -> Any:
        """The triangles among each node's first `max_degree` edges, or at most `max_triangles` at each node.

        Why, under edge privacy: in `keep_first_edges` a new edge adds at most one edge and removes at most two, and an
        edge is in at most max_degree − 1 triangles. Under node privacy: the optimum of `Packing` moves by at most
        max_triangles, and both values fall short of their optimum by at most a twentieth of that.
        """
        with announced("Counting triangles"):
            if self._is_edge_private:
                return scalar(self._raw.first_edges(whole(max_degree, "max_degree")).triangles)
            limit = whole(max_triangles, "max_triangles")
            return scalar(int(self._raw.packing.value(limit) / GRID), GRID)

    @primitive(validate=check_stars)
    def scaled_star_count(self: Graph[Node], k: int, *, max_degree: int) -> Sensitive[float, Bounded[Literal["k + 1"]]]:
        """The number of k-stars, divided by the C(max_degree, k) that one full node has.

        Why: the new node has at most C(θ, k) stars. Each of the θ other steps moves the count by at most
        C(θ − 1, k − 1), and θ · C(θ − 1, k − 1) = k · C(θ, k).
        """
        full = comb(max_degree, k)
        return scalar(count_stars(self._histogram(max_degree), k), Fraction(1, full))

    @overload
    def mixing_matrix(
        self: Graph[Edge], labels: Sequence[K]
    ) -> Sensitive[dict[tuple[K, K], int], Bounded[Literal["1"]]]: ...
    @overload
    def mixing_matrix(
        self: Graph[Node], labels: Sequence[K], *, max_degree: int
    ) -> Sensitive[dict[tuple[K, K], int], Bounded[_NodeMixing]]: ...
    @overload
    def mixing_matrix(
        self: Graph[Node], labels: Sequence[K]
    ) -> Unbounded[Sensitive[dict[tuple[K, K], int], Any], _MixingNeedsBound]: ...
    @primitive(validate=check_matrix)
    def mixing_matrix(self, labels: Sequence[Any], *, max_degree: int | None = None) -> Any:
        """The edges between each two labels a and b, under the key (a, b), where a is not after b in `labels`.

        Under node privacy a node keeps at most `max_degree` edges to each label.

        Why: an edge is in one cell. A node has edges in the len(labels) cells of its own label, and each of them is an
        edge count of its own projection. One projection for all cells would not do: a new node can change which edges
        it keeps without limit.
        """
        with announced("Counting edges between labels"):
            cells = self._raw.mixing(labels, None if self._is_edge_private else whole(max_degree, "max_degree"))
        return mapping(((first, second) for index, first in enumerate(labels) for second in labels[index:]), cells)

    def _outline(self, **details: Any) -> Outline:
        return super()._outline(has_labels=self._raw.labels is not None)

    @property
    def _is_edge_private(self) -> bool:
        (unit,) = self._units
        return {Unit.EDGE: True, Unit.NODE: False}[unit]  # a new unit must say which bounds hold for it

    def _histogram(self, max_degree: int | None) -> Any:
        """The nodes of each degree: as they are under edge privacy, and after the projection under node privacy."""
        if self._is_edge_private:
            return self._raw.histogram
        with announced("Limiting degrees"):
            return self._raw.greedy_histogram(whole(max_degree, "max_degree"))

    def _tail(self, max_degree: int) -> Any:
        tail = np.zeros(last_cell(max_degree), np.int64)
        at_least = self._histogram(max_degree)[:0:-1].cumsum()[::-1][: len(tail)]
        tail[: len(at_least)] = at_least
        return tail
