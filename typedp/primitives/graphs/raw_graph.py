"""The raw content of a `Graph`, with the results that are costly to compute twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from typedp.primitives.graphs.edge_set import EdgeSet
from typedp.primitives.graphs.kernels.adjacency import Integers, Mask, Oriented, count_degrees
from typedp.primitives.graphs.kernels.common_neighbours import most_common_neighbours
from typedp.primitives.graphs.kernels.projections import greedy_degrees, keep_first_edges
from typedp.primitives.graphs.kernels.triangle_packing import Packing
from typedp.primitives.graphs.kernels.triangles import count_triangles, list_triangles
from typedp.primitives.graphs.labels import NO_LABEL, UNLABELLED, Labels


@dataclass(frozen=True, eq=False, repr=False)
class RawGraph:
    """Nothing here is private by itself. The primitives of `Graph` say what may be read, and with which bound."""

    edges: EdgeSet
    labels: Labels | None = None
    _greedy_histograms: dict[int, Integers] = field(default_factory=dict, init=False)

    @cached_property
    def degrees(self) -> Integers:
        return count_degrees(self.edges.low, self.edges.high, len(self.edges.ids))

    @cached_property
    def histogram(self) -> Integers:
        """The number of nodes of each degree. Cell 0 is 0."""
        return _histogram(self.degrees)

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
        return Packing(list_triangles(self.oriented), len(self.edges.ids))

    def greedy_histogram(self, max_degree: int) -> Integers:
        """The same as `histogram`, after the projection that is stable under node privacy."""
        if max_degree not in self._greedy_histograms:
            degrees = greedy_degrees(self.edges.low, self.edges.high, self.degrees, max_degree)
            self._greedy_histograms[max_degree] = _histogram(degrees)
        return self._greedy_histograms[max_degree]

    def greedy_edges(self, max_degree: int) -> int:
        histogram = self.greedy_histogram(max_degree)
        return int(histogram @ np.arange(len(histogram))) // 2

    def greedy_nodes(self, max_degree: int) -> int:
        return int(self.greedy_histogram(max_degree).sum())

    def edges_at_most(self, max_degree: int) -> Fraction:
        """A quick upper bound on the edges of any subgraph with that maximum degree."""
        return Fraction(int(self.histogram @ np.minimum(np.arange(len(self.histogram)), max_degree)), 2)

    def first_edges(self, max_degree: int) -> "RawGraph":
        """The projection that is stable under edge privacy."""
        return self._keep(keep_first_edges(self.edges.low, self.edges.high, len(self.edges.ids), max_degree))

    def among(self, labels: Sequence[object]) -> "RawGraph":
        is_wanted = self._label_positions(labels) != NO_LABEL
        return self._keep(is_wanted[self.edges.low] & is_wanted[self.edges.high])

    def mixing(self, labels: Sequence[object], max_degree: int | None = None) -> list[int]:
        """The edges between each pair of labels, as an upper triangle by rows. Each pair is projected on its own."""
        positions, size = self._label_positions(labels), len(labels)
        low, high = self.edges.low, self.edges.high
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

    def _keep(self, kept: Mask) -> "RawGraph":
        edges = EdgeSet.from_ranks(np.arange(len(self.edges.ids)), self.edges.low[kept], self.edges.high[kept])
        old_ranks = edges.ids
        labels = self.labels and Labels(self.labels.codes[old_ranks], self.labels.code_of)
        return RawGraph(replace(edges, ids=self.edges.ids[old_ranks]), labels)


def _histogram(degrees: Integers) -> Integers:
    histogram = np.bincount(degrees, minlength=1)
    histogram[0] = 0
    return histogram
