"""The canonical form of an undirected simple graph."""

import struct
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.primitives.graphs.node_ids import in_order

# Twice this fits in an int32, so ranks and the offsets of an adjacency matrix do too.
MAX_EDGES = 200_000_000


@dataclass(frozen=True, eq=False, repr=False)
class EdgeSet:
    """Edge i joins the nodes `ids[low[i]]` and `ids[high[i]]`.

    `ids` holds the nodes in the order of `node_ids.sort_key`, as int64 or as objects. Some may have no edge. Pairs
    are unique, have `low < high`, and are sorted by `(low, high)`. The arrays are read-only and share no memory with
    the input.

    Why: the order of two nodes, and so of two edges, follows from their own ids. It is the same in every graph that
    has them, whatever the order of the rows and whichever other nodes there are.
    """

    ids: NDArray[Any]
    low: NDArray[np.int32]
    high: NDArray[np.int32]

    def __post_init__(self) -> None:
        for part in (self.ids, self.low, self.high):
            part.flags.writeable = False

    @classmethod
    def from_pairs(cls, pairs: Iterable[Sequence[Hashable]]) -> Self:
        """From pairs of ids of any supported type."""
        ids, ranks = ranked([end for pair in pairs for end in pair])
        return cls.from_ranks(ids, ranks[0::2], ranks[1::2])

    @classmethod
    def from_integers(cls, first: NDArray[np.int64], second: NDArray[np.int64]) -> Self:
        """From the integer ids of each edge's ends."""
        check_edge_count(len(first))
        if len(first) == 0:
            return cls(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.int32))
        first, second = np.ascontiguousarray(first), np.ascontiguousarray(second)
        least = int(min(first.min(), second.min()))
        span = int(max(first.max(), second.max())) - least + 1
        if span <= 4 * len(first):
            # Ids this dense serve as ranks, which saves sorting them.
            first_rank, second_rank = (
                np.subtract(ends, least, out=np.empty(len(ends), np.int32), casting="unsafe")
                for ends in (first, second)
            )
            return cls.from_ranks(np.arange(span) + least, first_rank, second_rank)
        ids, ranks = np.unique(np.concatenate([first, second]), return_inverse=True)
        return cls.from_ranks(ids, ranks[: len(first)], ranks[len(first) :])

    @classmethod
    def from_ranks(cls, ids: NDArray[Any], first: NDArray[Any], second: NDArray[Any]) -> Self:
        """From ids that are in order already, and the positions among them of each edge's ends."""
        check_edge_count(len(first))
        pairs = np.minimum(first, second, dtype=np.int64)
        pairs <<= 32
        pairs |= np.maximum(first, second)
        # Self-loops sort to the front as 0, and are dropped there with the repeats.
        pairs[first == second] = 0
        pairs.sort()
        is_new = pairs != 0
        is_new[1:] &= pairs[1:] != pairs[:-1]
        pairs = pairs if is_new.all() else pairs[is_new]
        high = pairs.astype(np.int32)
        pairs >>= 32
        low = pairs.astype(np.int32)
        has_edge = np.zeros(len(ids), np.bool_)
        has_edge[pairs] = has_edge[high] = True
        if not has_edge.all():
            rank = np.cumsum(has_edge, dtype=np.int32) - 1
            low, high = rank.take(pairs), rank.take(high)
        return cls(ids[has_edge], low, high)


def ranked(nodes: Sequence[Hashable]) -> tuple[NDArray[np.object_], NDArray[np.int32]]:
    """The distinct ids in order, and the position of each of `nodes` among them."""
    try:
        ids = in_order(set(nodes))
    except TypeError as error:
        raise InputError(f"Node ids must be numbers, text, or tuples of them ({error})") from None
    rank = {node: position for position, node in enumerate(ids)}
    return object_array(ids), np.fromiter(map(rank.__getitem__, nodes), np.int32, len(nodes))


def integer_array(items: Sequence[object]) -> NDArray[np.int64] | None:
    """None unless all items are integers of 64 bits. numpy by itself would also take 1.5 and "1"."""
    try:
        return np.frombuffer(struct.pack(f"={len(items)}q", *items), np.int64)
    except (struct.error, TypeError):
        return None


def object_array(items: Sequence[object]) -> NDArray[np.object_]:
    """One cell for each item, even where the items are tuples."""
    return np.fromiter(items, np.object_, len(items))


def check_edge_count(count: int) -> None:
    if count > MAX_EDGES:
        raise InputError(f"The graph lists {count:,} edges, and the limit is {MAX_EDGES:,}")
