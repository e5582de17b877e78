"""The most common neighbours of any two nodes, which is the local sensitivity of the triangle count."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.primitives.graphs.kernels import WORKERS, map_in_threads
from typedp.primitives.graphs.kernels.adjacency import Integers, Oriented, offsets_of, sparse_rows

PATHS_PER_BLOCK = 1 << 21
# A node through which this many times more two-step paths run than there are edges is handled as a bit.
HUB_PATHS_PER_EDGE = 16


def most_common_neighbours(graph: Oriented) -> int:
    """The maximum over all pairs, adjacent or not.

    A node has no more common neighbours with another than its degree, so only nodes whose degree exceeds the best
    count so far are compared. In a network with hubs that leaves very few.
    """
    if len(graph.degrees) == 0:
        return 0
    best = _most_with_first_node(graph)
    offsets, neighbours = graph.neighbours_of_first(_count_above(graph, best))
    if len(offsets) <= 2:
        return best
    rows = sparse_rows(np.ones(len(neighbours), np.int32), neighbours, offsets, len(graph.degrees))
    rows, hub_bits = _split_off_hubs(rows, HUB_PATHS_PER_EDGE * len(graph.keys))
    best = _most_shared_bits(hub_bits, best)
    done = 0
    while done < (stop := _count_above(graph, best)) - 1:
        # Rows that are done have met every other row. Dropping them as we go halves the work.
        left, left_bits = rows[done:stop], hub_bits[done:stop]
        columns = left.T.tocsr()
        paths = offsets_of(left @ np.diff(columns.indptr).astype(np.int64))
        goal = min(paths[-1], max(paths[-1] // 4, WORKERS * PATHS_PER_BLOCK))
        cuts = np.unique(paths.searchsorted(np.append(np.arange(0, goal, PATHS_PER_BLOCK), goal))).tolist()
        if len(cuts) < 2:
            break
        blocks = list(map(slice, cuts, cuts[1:]))
        best = max(best, *map_in_threads(partial(_most_in_block, left, columns, left_bits), blocks))
        done += cuts[-1]
    return best


def _count_above(graph: Oriented, degree: int) -> int:
    return int(np.count_nonzero(graph.degrees > degree))


def _most_with_first_node(graph: Oriented) -> int:
    later = graph.keys >> 32
    is_neighbour = np.zeros(len(graph.degrees), np.bool_)
    is_neighbour[later[graph.earlier == 0]] = True
    reached = np.concatenate([later[is_neighbour.take(graph.earlier)], graph.earlier[is_neighbour.take(later)]])
    return int(np.bincount(reached)[1:].max(initial=0))


def _split_off_hubs(rows: Any, most_paths: int) -> tuple[Any, NDArray[np.uint64]]:
    """Replace up to 64 crowded columns by a bit each. The hub of a wheel alone would cost n² steps."""
    crowds = np.bincount(rows.indices)
    hubs = np.flatnonzero(crowds * crowds > most_paths)[:64]
    if len(hubs) == 0:
        return rows, np.zeros(rows.shape[0], np.uint64)
    bits = np.zeros(rows.shape[1], np.uint64)
    bits[hubs] = np.uint64(1) << np.arange(len(hubs), dtype=np.uint64)
    entry_bits = bits[rows.indices]
    row_bits = np.bitwise_or.reduceat(entry_bits, rows.indptr[:-1])
    rows.data[entry_bits != 0] = 0
    rows.eliminate_zeros()
    return rows, row_bits


def _most_shared_bits(hub_bits: NDArray[np.uint64], best: int) -> int:
    """The larger of `best` and the most hubs that two rows share."""
    patterns, repeats = np.unique(hub_bits[np.bitwise_count(hub_bits) > best], return_counts=True)
    best = max(best, int(np.bitwise_count(patterns[repeats > 1]).max(initial=0)))
    patterns = patterns[np.bitwise_count(patterns).argsort()]
    while len(patterns := patterns[np.bitwise_count(patterns) > best]) > 1:
        patterns, fullest = patterns[:-1], patterns[-1]
        best = max(best, int(np.bitwise_count(patterns & fullest).max()))
    return best


def _most_in_block(rows: Any, columns: Any, hub_bits: NDArray[np.uint64], block: slice) -> int:
    product = rows[block] @ columns
    first = np.arange(block.start, block.stop, dtype=np.int32).repeat(np.diff(product.indptr))
    common: Integers = product.data
    if hub_bits.any():
        common = common + np.bitwise_count(hub_bits[first] & hub_bits[product.indices])
    common[first == product.indices] = 0
    return int(common.max(initial=0))
