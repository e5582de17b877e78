"""The raw content of a `Graph`, with the results that are costly to compute twice."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.primitives.graphs.attributes import Attributes
from typedp.primitives.graphs.edge_set import EdgeSet, object_array
from typedp.primitives.graphs.kernels.adjacency import Integers, Mask, Oriented, count_degrees
from typedp.primitives.graphs.kernels.common_neighbours import most_common_neighbours
from typedp.primitives.graphs.kernels.node_flow import count_by_flow
from typedp.primitives.graphs.kernels.projections import among_first, greedy_degrees, keep_first_edges
from typedp.primitives.graphs.kernels.triangle_packing import Packing
from typedp.primitives.graphs.kernels.triangles import count_triangles
from typedp.primitives.graphs.labels import NO_LABEL, UNLABELLED, Labels
from typedp.primitives.graphs.node_ids import in_one_form, places_among


@dataclass(frozen=True, eq=False, repr=False)
class RawGraph:
    """Nothing here is private by itself. The primitives of `Graph` say what may be read, and with which bound.

    `edges` ignores directions. A directed graph also has `arcs`, its sources and targets in the order of `edges`, with
    the arc from the lower end first. Without a roster, nothing may be read of a node that has no edge.
    """

    edges: EdgeSet
    labels: Labels | None = None
    arcs: tuple[Integers, Integers] | None = None
    has_roster: bool = False
    sides: Integers | None = None
    protected_side: int | None = None
    node_attributes: Attributes = field(default_factory=Attributes)
    edge_attributes: Attributes = field(default_factory=Attributes)
    _limited: dict[tuple[int, bool], Integers] = field(default_factory=dict, init=False)
    _flows: dict[tuple[int, int | None], int] = field(default_factory=dict, init=False)

    @property
    def size(self) -> int:
        return len(self.edges.ids)

    @property
    def ends(self) -> tuple[Integers, Integers]:
        """Of each arc, or else of each edge."""
        return self.arcs or (self.edges.low, self.edges.high)

    def pairs(self) -> list[tuple[Any, Any]]:
        sources, targets = self.oriented_ends
        ids = object_array([*map(in_one_form, self.edges.ids.tolist())])
        return list(zip(ids[sources].tolist(), ids[targets].tolist(), strict=True))

    @property
    def oriented_ends(self) -> tuple[Integers, Integers]:
        """`ends`, but an edge of a two-mode graph leads from side 1 to side 2."""
        first, second = self.ends
        if self.sides is None or self.arcs is not None:
            return first, second
        is_turned = self.sides[first] == 2
        return np.where(is_turned, second, first), np.where(is_turned, first, second)

    @property
    def protected_ends(self) -> tuple[Integers, Integers]:
        """Each edge's end on the protected side, and its other end."""
        first, second = self.oriented_ends
        return (first, second) if self.protected_side == 1 else (second, first)

    # Degrees count arcs, in and out.

    @cached_property
    def degrees(self) -> Integers:
        return count_degrees(*self.ends, self.size)

    @cached_property
    def histogram(self) -> Integers:
        """The number of nodes of each degree. Cell 0 is 0."""
        return histogram_of(self.degrees)

    def degrees_by(self, direction: str | None) -> Integers:
        return self.degrees if direction is None else np.bincount(self.ends[direction == "in"], minlength=self.size)

    def limited_degrees(self, max_degree: int, direction: str | None = None) -> Integers:
        """The degrees after the projection that is stable under node privacy.

        For one direction, each node is first split into a sender and a receiver, which are limited each by itself.
        Where only one side is protected, each of its nodes keeps its first θ edges, and the other side has no limit.
        The lemma of `greedy_degrees` holds for that too, since those θ edges are all that a new node changes.
        """
        key = max_degree, direction is not None
        if key not in self._limited:
            first, second = self.ends
            if self.protected_side is not None:
                kept = among_first(self.protected_ends[0], self.size, max_degree)
                self._limited[key] = count_degrees(first[kept], second[kept], self.size)
            elif direction is None:
                self._limited[key] = greedy_degrees(first, second, self.degrees, max_degree)
            else:
                degrees = np.append(self.degrees_by("out"), self.degrees_by("in"))
                self._limited[key] = greedy_degrees(first, second + self.size, degrees, max_degree)
        return self._limited[key][self.size :] if direction == "in" else self._limited[key][: self.size]

    def limited_edges(self, max_degree: int) -> int:
        if self.protected_side is not None:
            return int(np.minimum(self.degrees[self.on_side(self.protected_side)], min(max_degree, self.size)).sum())
        return int(self.limited_degrees(max_degree).sum()) // 2

    def shared_degrees(self, max_degree: int, whole: int) -> Integers:
        """Each protected node shares at most θ · `whole` evenly among its edges, and gives none more than `whole`."""
        protected, others = self.protected_ends
        shares = whole * np.minimum(self.degrees, min(max_degree, self.size)) // np.maximum(self.degrees, 1)
        totals = np.zeros(self.size, np.int64)
        np.add.at(totals, others, shares.take(protected))
        return totals

    def edges_at_most(self, max_degree: int) -> Fraction:
        """A quick upper bound on `limited_edges`, and on the edges of any subgraph with that maximum degree."""
        if self.protected_side is not None:
            return Fraction(self.limited_edges(max_degree))
        return Fraction(int(self.histogram @ np.minimum(np.arange(len(self.histogram)), max_degree)), 2)

    def nodes_by_flow(self, most_picks: int, side: int | None = None) -> int:
        if (most_picks, side) not in self._flows:
            may_pick = self.on_side(side) & (self.degrees > 0)
            # A protected node is picked by at most θ others. One that is not protected never comes or goes.
            limits = np.where(self.on_side(self.protected_side), min(most_picks, self.size), self.size)
            self._flows[most_picks, side] = count_by_flow(self.edges.low, self.edges.high, may_pick, limits)
        return self._flows[most_picks, side]

    # Patterns ignore directions.

    @cached_property
    def oriented(self) -> Oriented:
        return Oriented.of(self.edges)

    @cached_property
    def triangles(self) -> int:
        return count_triangles(self.oriented)

    @cached_property
    def common_neighbours(self) -> int:
        return most_common_neighbours(self.oriented)

    @cached_property
    def packing(self) -> Packing:
        return Packing(self.oriented)

    def first_edges(self, max_degree: int) -> "RawGraph":
        """The projection that is stable under edge privacy."""
        return self.undirected.keep(keep_first_edges(self.edges.low, self.edges.high, self.size, max_degree))

    # Labels

    def among(self, labels: Sequence[object]) -> "RawGraph":
        return self.keep_nodes(self._label_positions(labels) != NO_LABEL)

    def by_label(self, *, same: bool) -> "RawGraph":
        first, second = (self.required_labels().codes[end] for end in self.ends)
        return self.keep((first != NO_LABEL) & (second != NO_LABEL) & ((first == second) == same))

    def mixing(self, labels: Sequence[object], max_degree: int | None = None) -> list[int]:
        """The edges between each pair of labels, as an upper triangle by rows. Each pair is projected on its own."""
        positions, size = self._label_positions(labels), len(labels)
        low, high = self.ends
        counted = (positions[low] != NO_LABEL) & (positions[high] != NO_LABEL)
        low, high = low[counted], high[counted]
        if max_degree is None:
            cells = np.bincount(positions[low] * size + positions[high], minlength=size * size).reshape(size, size)
            ends = cells + cells.T
        else:
            # One copy of each node for each label among its neighbours makes the pairs' subgraphs disjoint.
            copies = np.concatenate([low * np.int64(size) + positions[high], high * np.int64(size) + positions[low]])
            names, ranks, degrees = np.unique(copies, return_inverse=True, return_counts=True)
            kept = greedy_degrees(ranks[: len(low)], ranks[len(low) :], degrees, max_degree)
            ends = np.zeros((size, size), np.int64)
            np.add.at(ends, (positions[names // size], names % size), kept)
        np.fill_diagonal(ends, ends.diagonal() // 2)
        return list(ends[np.triu_indices(size)].tolist())

    def _label_positions(self, labels: Sequence[object]) -> Integers:
        return self.required_labels().positions_in(labels)

    def required_labels(self) -> Labels:
        if self.labels is None:
            raise ValueError(UNLABELLED)
        return self.labels

    # Nodes

    def on_side(self, side: int | None) -> Mask:
        return np.ones(self.size, np.bool_) if side is None or self.sides is None else np.equal(self.sides, side)

    def listed(self, side: int | None) -> Mask:
        """The nodes of the roster. Where one side is protected, its nodes are those that have an edge."""
        if self.protected_side is None:
            return self.on_side(side)
        return self.on_side(side) & np.where(self.on_side(self.protected_side), self.degrees > 0, self.has_roster)

    def public(self, side: int | None = None) -> Mask:
        """The nodes of the roster, without a protected side."""
        return self.on_side(side) & self.on_side(self.protected_side and 3 - self.protected_side)

    def values_at_nodes(self, values: Mapping[Any, float]) -> NDArray[np.float64]:
        """Each node's number in a public mapping, or NaN."""
        return np.append(np.fromiter(values.values(), np.float64, len(values)), np.nan)[self.places_in(values)]

    def places_in(self, nodes: Iterable[Hashable]) -> Integers:
        """For each node, where it stands in `nodes`, or -1."""
        return places_among(nodes, self.edges.ids)

    # Graphs from this one. None changes the order of the nodes or edges that it keeps.

    def keep(self, kept: Mask) -> "RawGraph":
        """Some of the arcs, or else of the edges, and all of the nodes."""
        first, second = (end[kept] for end in self.ends)
        attributes = self.edge_attributes.at(np.flatnonzero(kept))
        return replace(self._with_ends(self.edges.ids, first, second), edge_attributes=attributes)

    def keep_nodes(self, kept: Mask) -> "RawGraph":
        part, old = self.keep(kept[self.ends[0]] & kept[self.ends[1]]), np.flatnonzero(kept)
        rank = np.cumsum(kept, dtype=np.int32) - 1
        return replace(
            part._with_ends(self.edges.ids[old], rank[part.ends[0]], rank[part.ends[1]]),
            labels=self.labels and Labels(self.labels.codes[old], self.labels.code_of),
            sides=None if self.sides is None else self.sides[old],
            node_attributes=self.node_attributes.at(old),
        )

    def _with_ends(self, ids: NDArray[Any], first: Integers, second: Integers) -> "RawGraph":
        if self.arcs is None:
            return replace(self, edges=EdgeSet(ids, np.asarray(first, np.int32), np.asarray(second, np.int32)))
        return replace(self, edges=pairs_of(ids, first, second), arcs=(first, second))

    @property
    def undirected(self) -> "RawGraph":
        return self if self.arcs is None else self._without_arcs

    @cached_property
    def _without_arcs(self) -> "RawGraph":
        return replace(self, arcs=None, edge_attributes=Attributes())

    @cached_property
    def is_returned(self) -> Mask:
        """For each arc, whether the reverse arc exists. The two are next to each other."""
        sources, targets = self.ends
        turns = (sources[1:] == targets[:-1]) & (targets[1:] == sources[:-1])
        is_returned = np.zeros(len(sources), np.bool_)
        is_returned[1:] = turns
        is_returned[:-1] |= turns
        return is_returned


def pairs_of(ids: NDArray[Any], sources: Integers, targets: Integers) -> EdgeSet:
    """The edges under arcs that are in order."""
    low, high = np.minimum(sources, targets, dtype=np.int32), np.maximum(sources, targets, dtype=np.int32)
    is_new = (np.diff(low, prepend=-1) != 0) | (np.diff(high, prepend=-1) != 0)
    return EdgeSet(ids, low[is_new], high[is_new])


def histogram_of(degrees: Integers) -> Integers:
    histogram = np.bincount(degrees, minlength=1)
    histogram[0] = 0
    return histogram
