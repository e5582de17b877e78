"""From rows of edges to a `RawGraph`, for the loaders and for `from_table`."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.primitives.graphs.attributes import Attributes, Merge
from typedp.primitives.graphs.edge_set import EdgeSet, check_edge_count, integer_array, object_array
from typedp.primitives.graphs.kernels.adjacency import Integers
from typedp.primitives.graphs.labels import Labels
from typedp.primitives.graphs.node_ids import as_in_cells, in_order, places_among
from typedp.primitives.graphs.raw_graph import RawGraph, pairs_of


def ordered_roster(nodes: Iterable[Hashable]) -> NDArray[Any]:
    """The distinct ids of a roster, in the order of `sort_key`."""
    if isinstance(nodes, str | bytes) or not isinstance(nodes, Iterable) or hasattr(nodes, "columns"):
        raise InputError(f"nodes must be a collection of ids, such as a list or one column, not {type(nodes).__name__}")
    listed = nodes.tolist() if hasattr(nodes, "tolist") else list(nodes)
    try:
        ids = in_order({node.item() if isinstance(node, np.integer | np.str_) else node for node in listed})
    except TypeError as error:
        raise InputError(f"The ids in nodes must be numbers, text, or tuples of them ({error})") from None
    except InputError:
        raise InputError("The ids in nodes must be numbers, text, or tuples of them, and none may be missing") from None
    numbers = integer_array(ids) if set(map(type, ids)) <= {int} else None
    return object_array(ids) if numbers is None else numbers


def assemble(
    ids: NDArray[Any],
    sources: Integers,
    targets: Integers,
    *,
    has_roster: bool = False,
    directed: bool = False,
    sides: Integers | None = None,
    protected_side: int | None = None,
    labels: Labels | None = None,
    node_attributes: Attributes | None = None,
    edge_attributes: Attributes | None = None,
    merge: Merge = "first",
) -> RawGraph:
    """Drop loops and rows with an end of -1, and merge the rows of each pair, or of each arc if `directed`.

    `ids` is in the order of `sort_key`, and the ends are places in it.

    Why: whether an edge exists, its attributes and its place among the others follow from its own rows alone. The
    attributes also follow from the order of those rows, so the caller's other rows must have no part in that order.
    """
    check_edge_count(len(sources))
    low, high = np.minimum(sources, targets, dtype=np.int64), np.maximum(sources, targets, dtype=np.int64)
    keys = low << 32 | high << 1 | ((sources > targets) & directed)
    rows = np.flatnonzero((low >= 0) & (low != high))
    attributes = edge_attributes or Attributes()
    if attributes.kinds:
        rows = rows[keys[rows].argsort(kind="stable")]
        keys, attributes = keys[rows], attributes.at(rows)
    else:
        keys = np.sort(keys[rows])
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys = keys[starts]
    first, second = (keys >> 32).astype(np.int32), (keys >> 1 & 0x7FFFFFFF).astype(np.int32)
    arcs = (np.where(keys & 1, second, first), np.where(keys & 1, first, second)) if directed else None
    return RawGraph(
        EdgeSet(ids.copy(), first, second) if arcs is None else pairs_of(ids.copy(), *arcs),
        labels,
        arcs,
        has_roster,
        sides,
        protected_side,
        node_attributes or Attributes(),
        attributes.merged(starts, merge),
    )


def on_roster(roster: NDArray[Any], ids: NDArray[Any]) -> Integers:
    """Where each id stands on the roster, or -1. It follows from that id and the roster alone."""
    if roster.dtype == ids.dtype == np.int64:
        places = roster.searchsorted(ids)
        return np.where(places < roster.searchsorted(ids, side="right"), places, -1)
    found = places_among(roster, ids)
    if len(absent := np.flatnonzero(found < 0)):
        found[absent] = places_among(map(as_in_cells, roster.tolist()), map(as_in_cells, ids[absent].tolist()))
    return found


def sides_of(ids: NDArray[Any]) -> Integers:
    """Of the ids (1, id) and (2, id)."""
    nodes = ids.tolist()
    if not all(isinstance(node, tuple) and len(node) == 2 and node[0] in (1, 2) for node in nodes):
        raise InputError(
            "In a two-mode graph, nodes= lists the first end's nodes as (1, id), and the others as (2, id)"
        )
    return np.fromiter((node[0] for node in nodes), np.int8, len(nodes))
