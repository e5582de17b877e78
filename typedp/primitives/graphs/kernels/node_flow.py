"""Counting nodes by maximum flow: each node picks one neighbour, and no node is picked more than θ times.

Adding a node v raises the most picks that can be made by 0 to θ + 1. Why: the old picks can still be made. And the new
picks, less v's own and the θ or fewer that go to v, can be made in the old graph. Only v's own limit counts here, so a
node that is not protected needs none. Nor does it matter who may pick, if that follows from a node's own side.
"""

from importlib import import_module

import numpy as np

from typedp.primitives.graphs.kernels.adjacency import Integers, Mask

ROUNDS = 8


def count_by_flow(low: Integers, high: Integers, may_pick: Mask, limits: Integers) -> int:
    """The exact maximum, where only the nodes in `may_pick` pick, and node v is picked at most `limits[v]` times."""
    size = len(may_pick)
    pickers, picked = np.append(low, high), np.append(high, low)
    is_waiting, settled = may_pick.copy(), 0
    # A node that too few can pick to fill it has room for all of them. That settles most nodes without a flow.
    for _ in range(ROUNDS):
        is_open = is_waiting.take(pickers)
        pickers, picked = pickers[is_open], picked[is_open]
        has_room = np.bincount(picked, minlength=size) <= limits
        before = int(np.count_nonzero(is_waiting))
        is_waiting[pickers[has_room.take(picked)]] = False
        if not (gain := before - int(np.count_nonzero(is_waiting))):
            break
        settled += gain
    is_open = is_waiting.take(pickers)
    if not is_open.any() or not limits.any():
        return settled
    return settled + _most_flow(pickers[is_open], picked[is_open], size, limits)


def _most_flow(pickers: Integers, picked: Integers, size: int, limits: Integers) -> int:
    nodes, source, sink = np.arange(size), 2 * size, 2 * size + 1
    tails = np.concatenate([np.full(size, source), pickers, nodes + size]).astype(np.int32)
    heads = np.concatenate([nodes, picked + size, np.full(size, sink)]).astype(np.int32)
    capacities = np.ones(len(tails), np.int32)
    capacities[-size:] = limits
    network = import_module("scipy.sparse").csr_array((capacities, (tails, heads)), (sink + 1, sink + 1))
    return int(import_module("scipy.sparse.csgraph").maximum_flow(network, source, sink).flow_value)
