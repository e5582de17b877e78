"""`Graph`: a private network, the graphs and tables in it, and the statistics that have a bound under each unit."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import comb
from types import MappingProxyType
from typing import Any, Generic, Literal, TypeAlias, TypeVar, final, overload

import numpy as np

from typedp.algebra.amounts import Amount, exact, whole
from typedp.contracts.statement import Bounded, Costs, Unbounded
from typedp.contracts.units import UNIT_OF_MARKER, Edge, Node, Unit
from typedp.core.primitive import primitive
from typedp.core.private import Outline, Private
from typedp.core.scope import announced
from typedp.core.sensitive import Integers, Sensitive, mapping, scalar, vector
from typedp.primitives.graphs import arguments as check
from typedp.primitives.graphs import tabulation
from typedp.primitives.graphs.foresight import refuse_lacks
from typedp.primitives.graphs.kernels import neighbourhoods
from typedp.primitives.graphs.kernels.degeneracy import find_degeneracy
from typedp.primitives.graphs.kernels.triangle_packing import GRID
from typedp.primitives.graphs.labels import Labels, check_labels
from typedp.primitives.graphs.local_counts import count_stars
from typedp.primitives.graphs.raw_graph import RawGraph, histogram_of
from typedp.primitives.tables import totals
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.public_keys import PublicKeys
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Table

K = TypeVar("K")
R = TypeVar("R", bound=Schema)
U = TypeVar("U", Edge, Node)
W = TypeVar("W", Edge, Node)

_STEPS = 1 << 20
"""A real number at a node is a whole number of these parts of its limit."""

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
_DegreesNeedSide: TypeAlias = Literal[
    "Under node privacy no result may speak of single nodes. Use dp.graphs.degree_distribution, or load a two-mode "
    "graph with protect= and give max_degree="
]
_EdgesAreNoTable: TypeAlias = Literal[
    "One node can bring any number of edges, so under node privacy the edges are no table. Filter them with where, "
    "and count them with dp.graphs.edges"
]
_AtBothEnds: TypeAlias = Literal["2; l2 = 2**(1/2); linf = 1"]
_NodeHistogram: TypeAlias = Literal[
    "2 * max_degree + 1; l2 = (2 * max_degree**2 + 2 * max_degree + 1)**(1/2); linf = max_degree + 1"
]
_NodeMixing: TypeAlias = Literal["len(labels) * max_degree; l2 = len(labels)**(1/2) * max_degree; linf = max_degree"]


@final
class Graph(Private, Generic[U]):
    """A network in which one edge or arc, or one node with its edges, is protected, each with its attributes.

    Without a roster a graph is its set of edges, so a node without edges counts nowhere. In a directed graph, counts of
    edges and degrees count arcs. Patterns and neighbours ignore directions: an arc adds at most one edge to those.

    Under node privacy, `max_degree` = θ first cuts the graph down with `greedy_degrees`. The bounds below rest on its
    lemma: a new node gets a degree of at most θ, and moves the other degrees by at most θ in total.
    """

    _is_from_table = False

    def __init__(self, raw: RawGraph, *, is_from_table: bool = False) -> None:
        self._raw = raw
        self._is_from_table = is_from_table

    # What is public

    @primitive
    def as_unit(self, unit: type[W]) -> Graph[W] | None:
        """This graph if it has that unit, else None. Why: the unit is public, so an analysis may branch on it."""
        if unit not in UNIT_OF_MARKER:
            raise TypeError("The unit must be dp.Edge or dp.Node")
        return self._having(self._raw) if self._differs_by == {UNIT_OF_MARKER[unit]} else None

    @primitive
    def outline(self) -> Costs[Outline, Literal["0"]]:
        """Whether it has a roster, directions and so on. Why it is free: those follow from how it was loaded."""
        return self._outline()

    @primitive(validate=check.check_roster)
    def roster(self, *, side: int | None = None) -> Costs[list[Hashable], Literal["0"]]:
        """The nodes, in order. Why it is free: a roster is refused unless it is public, and public facts filter it.

        Those are ids, labels and attributes, which the loader keeps from showing who has an edge. No filter of nodes
        reads an edge.
        """
        return list(self._raw.edges.ids[self._raw.public(side)].tolist())

    # Graphs from graphs. In each, neighbours stay neighbours or become equal. After `one_way` the larger of two may be
    # the smaller, so no statistic of edges may claim to be monotone.

    @primitive(validate=check_labels)
    def subgraph(self, labels: Sequence[object]) -> Graph[U]:
        """The nodes with one of these labels, and the edges between them. Why: each goes by its own label."""
        return self._having(self._raw.among(labels))

    @primitive(validate=check.check_among)
    def among(self, nodes: Collection[Hashable]) -> Graph[U]:
        """The nodes in this public set, and the edges between them. Why: each goes by its own id."""
        return self._having(self._raw.keep_nodes(self._raw.places_in(nodes) >= 0))

    @primitive(validate=check.check_edge_filter)
    def where(self, condition: Col[bool, R]) -> Graph[U]:
        """The edges for which `condition` is true. Why: it reads only an edge's own attributes, and its ends'."""
        rows = tabulation.edge_rows(self._raw, condition)
        return self._having(self._raw.keep(tabulation.where_true(rows, condition, len(self._raw.ends[0]))))

    @primitive(validate=check.check_node_filter)
    def where_nodes(self, condition: Col[bool, R]) -> Graph[U]:
        """The nodes for which `condition` is true, and the edges between them. Why: it reads their own attributes."""
        rows = tabulation.node_rows(self._raw, condition)
        return self._having(self._raw.keep_nodes(tabulation.where_true(rows, condition, self._raw.size)))

    @primitive(validate=check.check_labelled)
    def within_labels(self) -> Graph[U]:
        """The edges whose ends have the same label. Why: each goes by the labels of its own ends."""
        return self._having(self._raw.by_label(same=True))

    @primitive(validate=check.check_labelled)
    def between_labels(self) -> Graph[U]:
        """The edges whose ends have two different labels. Why: each goes by the labels of its own ends."""
        return self._having(self._raw.by_label(same=False))

    @primitive
    def undirected(self) -> Graph[U]:
        """An edge for each pair with an arc.

        Why: a new arc adds its own pair or nothing. Attributes of arcs end here, since it could change those of a pair.
        """
        return self._having(self._raw.undirected)

    @primitive(validate=check.check_directed)
    def mutual(self) -> Graph[U]:
        """An undirected edge for each pair with both arcs. Why: a new arc adds its own pair or nothing."""
        return self._having(self._raw.keep(self._raw.is_returned).undirected)

    @primitive(validate=check.check_directed)
    def one_way(self) -> Graph[U]:
        """The arcs that are not returned.

        Why: a new arc adds itself or removes its reverse. A new node's arcs are in no pair of two other nodes.
        """
        return self._having(self._raw.keep(~self._raw.is_returned))

    @primitive(validate=check.check_new_labels)
    def with_labels(self, labels: Mapping[Any, Hashable]) -> Graph[U]:
        """The same graph with the labels of a public mapping. Why: a node's label follows from its own id."""
        given = Labels.of([*labels.values(), None])
        return self._having(replace(self._raw, labels=replace(given, codes=given.codes[self._raw.places_in(labels)])))

    @primitive(validate=check.check_new_attribute)
    def with_attribute(self, name: str, values: Mapping[Any, float]) -> Graph[U]:
        """The same graph with a float for each node from a public mapping, or null. Why: it follows from the id."""
        attributes = self._raw.node_attributes.with_floats(name, self._raw.values_at_nodes(values))
        return self._having(replace(self._raw, node_attributes=attributes))

    # Tables from graphs

    @overload
    def edge_table(self: Graph[Edge], schema: type[R]) -> Table[R, Bounded[Literal["1"]]]: ...
    @overload
    def edge_table(self: Graph[Node], schema: type[R]) -> Unbounded[Table[R, Any], _EdgesAreNoTable]: ...
    @primitive(validate=check.check_edge_table)
    def edge_table(self, schema: type[R]) -> Any:
        """A row for each edge or arc, with the columns of `schema`.

        Why: a row follows from its own edge and from the attributes of its ends, which are public.
        """
        return Table(tabulation.edge_rows(self._raw, schema))

    @primitive(validate=check.check_node_table)
    def node_table(self, schema: type[R], *, side: int | None = None) -> Table[R, Bounded[Literal["1"]]]:
        """A row for each node that `roster_count` counts. Why: a row holds its own node's attributes, and no degree."""
        return Table(tabulation.node_rows(self._raw, schema, self._raw.listed(side)))

    # Counts

    @overload
    def edge_count(self: Graph[Edge]) -> Sensitive[int, Bounded[Literal["1"]]]: ...
    @overload
    def edge_count(self: Graph[Node], *, max_degree: int) -> Sensitive[float, Bounded[Literal["max_degree"]]]: ...
    @overload
    def edge_count(self: Graph[Node]) -> Unbounded[Sensitive[float, Any], _EdgesNeedBound]: ...
    @primitive(validate=check.check_limits)
    def edge_count(self, *, max_degree: int | None = None) -> Any:
        """The number of edges. Why, under node privacy: it is half the sum of degrees, which moves by at most 2θ."""
        if self._is_edge_private:
            return scalar(len(self._raw.ends[0]))
        with announced("Limiting degrees"):
            return _cut(scalar(self._raw.limited_edges(whole(max_degree, "max_degree")), Fraction(1)))

    @primitive(validate=check.check_edge_key)
    def edge_count_by(
        self: Graph[Edge], key: Col[K, R], keys: Iterable[K]
    ) -> Sensitive[dict[K, int], Bounded[Literal["1; length = len(keys)"]]]:
        """The edges with each public value of `key`. Why: it is `count_by` on `edge_table`."""
        rows = tabulation.edge_rows(self._raw, key)
        return totals.KeyedTotals(rows, PublicKeys(key, keys, rows.schema), []).count()

    @overload
    def node_count(self: Graph[Edge], *, side: int | None = None) -> Sensitive[int, Bounded[Literal["2"]]]: ...
    @overload
    def node_count(
        self: Graph[Node], *, max_degree: int, side: int | None = None
    ) -> Sensitive[int, Bounded[Literal["max_degree + 1"]]]: ...
    @overload
    def node_count(
        self: Graph[Node], *, side: int | None = None
    ) -> Unbounded[Sensitive[int, Any], _NodesNeedBound]: ...
    @primitive(validate=check.check_side)
    def node_count(self, *, max_degree: int | None = None, side: int | None = None) -> Any:
        """The number of nodes that have an edge.

        Under node privacy, the most that can each pick a neighbour, if none is picked more than `max_degree` times.

        Why: an edge has two ends. For a node, see `node_flow`.
        """
        if self._is_edge_private:
            return scalar(int(np.count_nonzero(self._raw.degrees[self._raw.on_side(side)])))
        with announced("Counting nodes"):
            return _cut(scalar(self._raw.nodes_by_flow(whole(max_degree, "max_degree"), side)))

    @primitive(validate=check.check_listed)
    def roster_count(self, *, side: int | None = None) -> Sensitive[int, Bounded[Literal["1"]]]:
        """The number of nodes on the roster. The one protected side needs none: its nodes are those with an edge.

        Why: no node but the new one comes or goes. The nodes of a protected side have no edges between them.
        """
        return scalar(int(np.count_nonzero(self._raw.listed(side))))

    @primitive
    def component_count(self: Graph[Edge], *, lone: bool = True) -> Sensitive[int, Bounded[Literal["1"]]]:
        """The number of connected components. On a roster, a node without an edge is one, unless `lone` is false.

        Why: a new edge joins two components, or makes one of two new nodes, or leaves their number as it is.
        """
        left_out = 0 if lone and self._raw.has_roster else int(np.count_nonzero(self._raw.degrees == 0))
        return scalar(neighbourhoods.count_components(self._raw.edges) - left_out)

    @primitive
    def max_common_neighbours(self: Graph[Edge]) -> Sensitive[int, Bounded[Literal["1"]]]:
        """The most neighbours that any two nodes share. Why: an edge gives no pair more than one more."""
        with announced("Counting triangles"):
            return scalar(self._raw.common_neighbours)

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
        self: Graph[Edge], *, max_degree: int, side: int | None = None
    ) -> Sensitive[Integers, Bounded[Literal["4; l2 = 8**(1/2); linf = 2"]]]: ...
    @overload
    def degree_histogram(
        self: Graph[Node], *, max_degree: int, side: int | None = None
    ) -> Sensitive[Integers, Bounded[_NodeHistogram]]: ...
    @primitive(validate=check.check_cells)
    def degree_histogram(self, *, max_degree: int, side: int | None = None) -> Any:
        """The nodes of each degree from 0 to max_degree. Cell 0 is 0, and the last cell takes all higher degrees.

        Why: a node that changes its degree leaves one cell and enters one. An edge moves two nodes. A new node enters
        a cell itself and moves at most θ others. The L2 norm is largest when they all move between the same two cells.
        """
        return self._cut_for_nodes(
            vector(np.append(0, -np.diff(self._tail(max_degree, side=side), append=0))), "either"
        )

    @overload
    def degree_tail(
        self: Graph[Edge], *, max_degree: int, starts: Sequence[int] | None = None, side: int | None = None
    ) -> Sensitive[Integers, Bounded[Literal["2"]]]: ...
    @overload
    def degree_tail(
        self: Graph[Node], *, max_degree: int, starts: Sequence[int] | None = None, side: int | None = None
    ) -> Sensitive[Integers, Bounded[Literal["2 * max_degree"]]]: ...
    @primitive(validate=check.check_cells)
    def degree_tail(self, *, max_degree: int, starts: Sequence[int] | None = None, side: int | None = None) -> Any:
        """The nodes of degree at least k, for k = 1 to max_degree. With `starts`, their sums over bands of k.

        Why: a degree that moves by 1 moves one cell by 1. An edge moves the degrees by 2 in all, and a node by 2θ.
        """
        return self._cut_for_nodes(vector(self._tail(max_degree, starts, side=side)))

    @overload
    def directed_degree_tail(
        self: Graph[Edge], direction: str, *, max_degree: int, starts: Sequence[int] | None = None
    ) -> Sensitive[Integers, Bounded[Literal["1"]]]: ...
    @overload
    def directed_degree_tail(
        self: Graph[Node], direction: str, *, max_degree: int, starts: Sequence[int] | None = None
    ) -> Sensitive[Integers, Bounded[Literal["3 * max_degree"]]]: ...
    @primitive(validate=check.check_directed_cells)
    def directed_degree_tail(self, direction: str, *, max_degree: int, starts: Sequence[int] | None = None) -> Any:
        """`degree_tail` for the degrees "in" or "out".

        Why: an arc moves one such degree by 1. For the projection, a node is two new nodes, a sender and a receiver.
        Each moves the other degrees by at most θ, and one of them has a degree of at most θ that is counted.
        """
        return self._cut_for_nodes(vector(self._tail(max_degree, starts, direction=direction)))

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
    @primitive(validate=check.check_limits)
    def triangle_count(self, *, max_degree: int | None = None, max_triangles: int | None = None) -> Any:
        """The triangles among each node's first `max_degree` edges, or at most `max_triangles` at each node.

        Why, under edge privacy: in `keep_first_edges` a new edge adds at most one edge and removes at most two, and an
        edge is in at most max_degree − 1 triangles. Under node privacy: the optimum of `Packing` moves by at most
        max_triangles, and both values fall short of their optimum by at most a twentieth of that.
        """
        with announced("Counting triangles"):
            if self._is_edge_private:
                return _cut(scalar(self._raw.first_edges(whole(max_degree, "max_degree")).triangles))
            limit = whole(max_triangles, "max_triangles")
            return _cut(scalar(int(self._raw.packing.value(limit) / GRID), GRID))

    @primitive(validate=check.check_stars)
    def scaled_star_count(self: Graph[Node], k: int, *, max_degree: int) -> Sensitive[float, Bounded[Literal["k + 1"]]]:
        """The number of k-stars, divided by the C(max_degree, k) that one full node has.

        Why: the new node has at most C(θ, k) stars. Each of the θ other steps moves the count by at most
        C(θ − 1, k − 1), and θ · C(θ − 1, k − 1) = k · C(θ, k). That needs every degree to be at most θ, so those of a
        side that is not protected are clamped, which makes no step larger.
        """
        full = comb(max_degree, k)
        with announced("Limiting degrees"):
            degrees = self._raw.undirected.limited_degrees(int(max_degree))
        degrees = np.minimum(degrees, min(max_degree, len(degrees)))  # a side that is not protected has no limit yet
        return _cut(scalar(count_stars(histogram_of(degrees), k), Fraction(1, full)))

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
    @primitive(validate=check.check_matrix)
    def mixing_matrix(self, labels: Sequence[Any], *, max_degree: int | None = None) -> Any:
        """The edges between each two labels a and b, under the key (a, b), where a is not after b in `labels`.

        Under node privacy a node keeps at most `max_degree` edges to each label.

        Why: an edge is in one cell. A node has edges in the len(labels) cells of its own label, and each of them is an
        edge count of its own projection. One projection for all cells would not do: a new node can change which edges
        it keeps without limit.
        """
        with announced("Counting edges between labels"):
            cells = self._raw.mixing(labels, None if self._is_edge_private else whole(max_degree, "max_degree"))
        pairs = ((first, second) for index, first in enumerate(labels) for second in labels[index:])
        return self._cut_for_nodes(mapping(pairs, cells))

    # A number for each node. The keys are public: they are a roster that is, or an argument.

    @overload
    def degrees(
        self: Graph[Edge], *, side: int | None = None
    ) -> Sensitive[dict[Hashable, int], Bounded[_AtBothEnds]]: ...
    @overload
    def degrees(
        self: Graph[Node], *, max_degree: int
    ) -> Sensitive[dict[Hashable, float], Bounded[Literal["max_degree; l2 = max_degree**(1/2); linf = 1"]]]: ...
    @overload
    def degrees(self: Graph[Node]) -> Unbounded[Sensitive[dict[Hashable, float], Any], _DegreesNeedSide]: ...
    @primitive(validate=check.check_roster)
    def degrees(self, *, max_degree: int | None = None, side: int | None = None) -> Any:
        """Each node's degree. Under node privacy, those of the side that is not protected.

        There, each edge of a protected node with d > θ edges counts as θ / d.

        Why: an edge moves two degrees by 1. A protected node moves each by at most 1, and all by at most θ.
        """
        if self._is_edge_private:
            return self._by_node(self._raw.degrees, side=side)
        shares = self._raw.shared_degrees(whole(max_degree, "max_degree"), _STEPS)
        return _cut(self._by_node(shares, Fraction(1, _STEPS)))

    @primitive(validate=check.check_directed_degrees)
    def directed_degrees(self: Graph[Edge], direction: str) -> Sensitive[dict[Hashable, int], Bounded[Literal["1"]]]:
        """Each node's arcs "in" or "out". Why: an arc leaves one node and enters one."""
        return self._by_node(self._raw.degrees_by(direction))

    @primitive(validate=check.check_neighbour_values)
    def neighbour_sums(
        self: Graph[Edge], values: Mapping[Any, float], *, limit: Amount
    ) -> Sensitive[dict[Hashable, float], Bounded[Literal["2 * limit; l2 = 2**(1/2) * limit; linf = limit"]]]:
        """Each node's sum of its neighbours' public values, each clipped to [-limit, limit]. A missing value is 0.

        Why: an edge adds one term to the sums of its two ends. Terms are whole steps, and clipped as such.
        """
        most = exact(limit)
        steps = np.clip(np.nan_to_num(self._raw.values_at_nodes(values)), -float(most), float(most)) / float(most)
        cells = np.clip(np.rint(steps * _STEPS), -_STEPS, _STEPS).astype(np.int64)
        return self._by_node(neighbourhoods.neighbour_sums(self._raw.edges, cells), most / _STEPS)

    @primitive(validate=check.check_neighbour_values)
    def neighbour_h_indices(
        self: Graph[Edge], values: Mapping[Any, float]
    ) -> Sensitive[dict[Hashable, int], Bounded[_AtBothEnds]]:
        """For each node, the largest h such that h of its neighbours have a public value of h or more.

        Why: an edge gives each of its ends one more neighbour. Without that one, h − 1 still have a value of h or more.
        """
        cells = np.clip(np.nan_to_num(self._raw.values_at_nodes(values)), 0, 2**31 - 1).astype(np.int64)
        return self._by_node(neighbourhoods.h_indices(self._raw.edges, cells))

    @primitive(validate=check.check_order)
    def earlier_neighbours(
        self: Graph[Edge], order: Sequence[K]
    ) -> Sensitive[dict[K, int], Bounded[Literal["1; length = len(order)"]]]:
        """For each node of a public order, its neighbours that come before it. Why: an edge counts at its later end."""
        later, _ = neighbourhoods.earlier_neighbours(self._raw.edges, self._raw.places_in(order))
        return mapping(order, np.bincount(later, minlength=len(order)))

    def _foresee(self, call: Any) -> None:
        refuse_lacks(call)

    def _outline(self, **details: Any) -> Outline:
        raw = self._raw
        return super()._outline(
            has_labels=raw.labels is not None,
            is_edge_private=self._is_edge_private,
            has_roster=raw.has_roster,
            is_directed=raw.arcs is not None,
            is_bipartite=raw.sides is not None,
            protected_side=raw.protected_side,
            edge_columns=MappingProxyType(tabulation.edge_columns(raw)),
            node_columns=MappingProxyType(tabulation.node_columns(raw)),
        )

    def _exact_value(self) -> list[tuple[Any, Any]]:
        return self._raw.pairs()

    def _having(self, raw: RawGraph) -> Graph[Any]:
        return Graph(raw, is_from_table=self._is_from_table)

    @property
    def _differs_by(self) -> frozenset[Unit]:
        return frozenset([Unit.EDGE]) if self._is_from_table else self._units

    @property
    def _is_edge_private(self) -> bool:
        (unit,) = self._differs_by
        return {Unit.EDGE: True, Unit.NODE: False}[unit]  # a new unit must say which bounds hold for it

    def _cut_for_nodes(self, value: Sensitive[Any, Any, Any], bias: Literal["low", "either"] = "low") -> Any:
        return value if self._is_edge_private else _cut(value, bias)

    def _by_node(self, cells: Any, grid: Fraction | None = None, side: int | None = None) -> Sensitive[Any, Any, Any]:
        public = self._raw.public(side)
        return mapping(self._raw.edges.ids[public].tolist(), cells[public], grid)

    def _tail(
        self,
        max_degree: int,
        starts: Sequence[int] | None = None,
        direction: str | None = None,
        side: int | None = None,
    ) -> Any:
        """Of the degrees as they are under edge privacy, and after the projection under node privacy."""
        tail = np.zeros(check.last_cell(max_degree), np.int64)
        if self._is_edge_private:
            degrees = self._raw.degrees_by(direction)
        else:
            with announced("Limiting degrees"):
                degrees = self._raw.limited_degrees(len(tail), direction)
        at_least = histogram_of(degrees[self._raw.on_side(side)])[:0:-1].cumsum()[::-1][: len(tail)]
        tail[: len(at_least)] = at_least
        return tail if starts is None else np.add.reduceat(tail, np.array(starts) - 1)


def _cut(value: Sensitive[Any, Any, Any], bias: Literal["low", "either"] = "low") -> Sensitive[Any, Any, Any]:
    """Marks a value that a limit may have cut, whether or not it did."""
    value._bias = bias
    return value
