"""Ways to cut a graph down to a maximum degree, each stable for one unit.

All take the edges in the order of an `EdgeSet`, in which two edges compare by their own identifiers alone.
"""

import numpy as np

from typedp.primitives.graphs.kernels.adjacency import Integers, Mask, count_degrees, offsets_of, pack

EDGES_PER_CHUNK = 1 << 13


def keep_first_edges(low: Integers, high: Integers, node_count: int, max_degree: int) -> Mask:
    """Keep an edge if it is among the first `max_degree` edges of both its ends (Blocki et al. 2013).

    Adding an edge may add that edge to the result, and takes at most one other edge from each of its ends.

    Why: whether an edge is kept depends on its place in the original lists of its two ends. The new edge moves
    places in two lists only, by one, so in each at most one edge passes from place `max_degree` to the next.
    """
    positions = np.arange(len(low))
    as_low, as_high = np.bincount(low, minlength=node_count), np.bincount(high, minlength=node_count)
    # A node's edges to lower nodes all come before its edges to higher ones.
    place_at_low = as_high[low] + positions - offsets_of(as_low)[low]
    by_high = np.sort(pack(high, positions)).astype(np.int32)
    place_at_high = np.empty(len(low), np.int64)
    place_at_high[by_high] = positions - offsets_of(as_high)[high[by_high]]
    kept: Mask = np.maximum(place_at_low, place_at_high) < min(max_degree, node_count)
    return kept


def among_first(owners: Integers, node_count: int, max_degree: int) -> Mask:
    """Keep an edge if it is among the first `max_degree` of its owner. That follows from the owner's edges alone."""
    positions = np.arange(len(owners))
    by_owner = np.sort(pack(owners, positions)).astype(np.int32)
    places = positions - offsets_of(np.bincount(owners, minlength=node_count))[owners[by_owner]]
    kept = np.empty(len(owners), np.bool_)
    kept[by_owner] = places < min(max_degree, node_count)
    return kept


def greedy_degrees(low: Integers, high: Integers, degrees: Integers, max_degree: int) -> Integers:
    """The degrees after keeping, in order, each edge whose ends have both kept fewer than θ (Day, Li, Lyu 2016).

    Adding a node v gives v a degree of at most θ, and moves the other degrees by at most θ in total. The set of kept
    edges can change much more than that, so nothing but degrees may be read from this projection.

    Why: scan both graphs side by side, and let D be the total gap between the counts of the nodes other than v. An
    edge that v keeps raises D by at most 1. If any other edge is kept in one scan only, one of its ends is full in the
    other scan and not in this one. That end's gap shrinks by 1 and the other end's grows by at most 1. So D never
    exceeds the number of edges that v keeps.
    """
    if max_degree >= int(degrees.max(initial=0)):
        return degrees
    is_heavy = degrees > max_degree
    contested = is_heavy.take(low) | is_heavy.take(high)
    low, high = low[contested], high[contested]
    # An edge between two light nodes is always kept, and a light node always has room for the others.
    room = max_degree - degrees + count_degrees(low, high, len(degrees))
    for start in range(0, len(low), EDGES_PER_CHUNK):
        _scan(low[start : start + EDGES_PER_CHUNK], high[start : start + EDGES_PER_CHUNK], room)
    return max_degree - room


def _scan(low: Integers, high: Integers, room: Integers) -> None:
    """Take from `room` what a scan of these edges keeps. Only those whose fate is open go through a Python loop."""
    is_open = (room.take(low) > 0) & (room.take(high) > 0)
    low, high = low[is_open], high[is_open]
    np.subtract.at(room, low, 1)
    np.subtract.at(room, high, 1)
    in_doubt = (room.take(low) < 0) | (room.take(high) < 0)
    low, high = low[in_doubt], high[in_doubt]
    np.add.at(room, low, 1)
    np.add.at(room, high, 1)
    left = room.data
    for first, second in zip(low.tolist(), high.tolist(), strict=True):
        if left[first] and left[second]:
            left[first] -= 1
            left[second] -= 1
