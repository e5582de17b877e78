"""Degrees and neighbour lists of an edge set."""

import importlib
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.primitives.graphs.edge_set import EdgeSet

Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def count_degrees(low: Integers, high: Integers, node_count: int) -> Integers:
    return np.bincount(low, minlength=node_count) + np.bincount(high, minlength=node_count)


def offsets_of(lengths: Integers) -> Integers:
    """Where each run starts when runs of these lengths are laid end to end, and where the last one stops."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def pack(first: Integers, second: Integers) -> Integers:
    """One int64 for each pair of ranks, which sorts as the pair does."""
    keys = first.astype(np.int64)
    keys <<= 32
    keys |= second
    return keys


def sparse_rows(values: NDArray[Any], columns: Integers, offsets: Integers, width: int) -> Any:
    """A SciPy CSR array. SciPy is loaded here, and by name, to keep it out of users' type checks."""
    index = np.int32 if len(columns) < 2**31 else np.int64
    parts = values, columns.astype(index, copy=False), offsets.astype(index, copy=False)
    return importlib.import_module("scipy.sparse").csr_array(parts, shape=(len(offsets) - 1, width))


@dataclass(frozen=True, eq=False, repr=False)
class Oriented:
    """The graph with its nodes renumbered by falling degree, and each edge listed under its later end.

    A node then lists at most √(2m) neighbours, hubs few, which keeps searches over pairs of neighbours short.
    This order depends on the whole graph: it suits exact counts, and must never decide what a projection keeps.
    """

    degrees: Integers
    keys: Integers  # pack(later, earlier), sorted
    earlier: Integers
    offsets: Integers  # node v lists earlier[offsets[v]:offsets[v + 1]]

    @classmethod
    def of(cls, edges: EdgeSet) -> Self:
        size = len(edges.ids)
        degrees = count_degrees(edges.low, edges.high, size)
        order = np.sort(pack(-degrees, np.arange(size))).astype(np.int32)
        number = np.empty(size, np.int32)
        number[order] = np.arange(size, dtype=np.int32)
        first, second = number.take(edges.low), number.take(edges.high)
        later = np.maximum(first, second)
        keys = pack(later, np.minimum(first, second))
        keys.sort()
        return cls(degrees[order], keys, keys.astype(np.int32), offsets_of(np.bincount(later, minlength=size)))

    def neighbours_of_first(self, count: int) -> tuple[Integers, Integers]:
        """Offsets and full, sorted neighbour lists of the `count` nodes of highest degree."""
        listed = self.keys[self.earlier < count]
        keys = np.concatenate([self.keys[: self.offsets[count]], pack(listed.astype(np.int32), listed >> 32)])
        keys.sort()
        return offsets_of(self.degrees[:count]), keys.astype(np.int32)
