"""Communities in one pass: each node in turn draws a label. For the bodies of primitives."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from typedp.noise import weighted_index
from typedp.primitives.graphs.edge_set import EdgeSet
from typedp.primitives.graphs.kernels.adjacency import Integers, offsets_of
from typedp.primitives.graphs.kernels.neighbourhoods import earlier_neighbours

STEPS = 1 << 10


def draw_in_order(edges: EdgeSet, turns: Integers, volumes: NDArray[np.float64], k: int, rate: Fraction) -> Integers:
    """The label of each turn. `turns` has each node's turn or -1, and `volumes` a public number for each turn.

    A label has weight exp(rate · score). Its score is the node's earlier neighbours with that label, less the number
    that chance would give: the node's volume times the label's share of all volume.

    Why it costs epsilon = rate, or rho = rate**2 / 8: the second term follows from public numbers and earlier draws.
    So given the earlier draws, an edge changes only the draw of its later end, and there it raises one score by 1. The
    log-ratio of that draw's probabilities is rate − c for that label and −c for the others, with c in [0, rate]. That
    is a range of width rate. All other draws cost nothing, and the steps compose adaptively.
    """
    later, earlier = earlier_neighbours(edges, turns)
    earlier = earlier[later.argsort()]
    offsets = offsets_of(np.bincount(later, minlength=len(volumes))).tolist()
    labels, shares = np.zeros(len(volumes), np.int64), np.zeros(k)
    total, each_step = max(1.0, float(volumes.sum())), rate / STEPS
    for turn, volume in enumerate(volumes.tolist()):
        neighbours = np.bincount(labels[earlier[offsets[turn] : offsets[turn + 1]]], minlength=k)
        by_chance = (shares * (volume * STEPS)).astype(np.int64)
        labels[turn] = label = weighted_index(by_chance - neighbours * STEPS, rate=each_step)
        shares[label] += volume / total
    return labels
