"""Checks of the graph primitives' public arguments, which run before anything is charged."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from typedp.algebra.amounts import Amount, exact, whole
from typedp.core.errors import InputError
from typedp.core.private import Outline
from typedp.primitives.graphs.labels import UNLABELLED, check_labels
from typedp.primitives.graphs.node_ids import identities
from typedp.primitives.graphs.tabulation import fields_read
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.rows import condition_of
from typedp.primitives.tables.schema import Field, Schema, fields

MAX_CELLS = 1 << 24
MAX_STAR = 10
MAX_MIXED_LABELS = 1000
_BUILT_IN = ("node", "label", "side")
_NO_ROSTER = "This needs a roster of the nodes. Give nodes= when you load the graph"


class GraphLacks(ValueError):
    """A graph was loaded without something that a step needs. `dp.plan` gives its made-up graph that `option`."""

    def __init__(self, message: str, option: str = "", column: Field | None = None) -> None:
        super().__init__(message)
        self.option, self.column = option, column


def check_graph(
    graph: Outline,
    *,
    roster: bool = False,
    labels: bool = False,
    directed: bool = False,
    side: int | None = None,
    edges: Iterable[object] = (),
    nodes: Iterable[object] = (),
    ids: Collection[Hashable] = (),
) -> None:
    """For `validate=`: refuse a graph that lacks a public roster, labels, directions or that side.

    `edges` and `nodes` list schemas or expressions, whose columns the graph's edges or nodes must have. `ids` must be
    such as nodes can have.
    """
    check_nodes(ids, "the ids")
    if side is not None and whole(side, "side", most=2) and not graph.is_bipartite:
        raise GraphLacks("side needs a two-mode graph. Give bipartite=True when you load it", "bipartite")
    if roster and not graph.is_edge_private and graph.protected_side is None:
        problem = "Under node privacy no result may speak of single nodes"
        raise GraphLacks(f"{problem}. Use dp.Edge, or protect= one side of a two-mode graph", "protect")
    if roster and side is not None and side == graph.protected_side:
        raise ValueError(f"Side {side} is protected, so no result may speak of its single nodes")
    if roster and not graph.has_roster:
        raise GraphLacks(_NO_ROSTER, "nodes")
    if labels and not graph.has_labels:
        raise GraphLacks(UNLABELLED, "labels")
    if directed and not graph.is_directed:
        raise GraphLacks("This needs directions. Give directed=True when you load the graph", "directed")
    for owner, wanted in (("edge", edges), ("node", nodes)):
        for item in (item for reader in wanted for item in fields_read(reader)):
            offered = graph.edge_columns if owner == "edge" else graph.node_columns
            if item.name not in offered:
                problem = f'The {owner}s of this graph have no column "{item.name}". They have {", ".join(offered)}'
                advice = "Declare attributes with edge_schema= or node_schema= when you load it"
                raise GraphLacks(f"{problem}. {advice}", f"{owner}_schema", item)
            if item.kind not in offered[item.name]:
                raise TypeError(f'"{item.name}" holds {" or ".join(offered[item.name])} in this graph, not {item.kind}')


def check_side(self: Outline, side: int | None = None, max_degree: int | None = None) -> None:
    check_limits(max_degree)
    check_graph(self, side=side)


def check_listed(self: Outline, side: int | None = None) -> None:
    """Whether a node is there follows from no other node: it is on the roster, or on the one protected side."""
    check_graph(self, side=side)
    if not self.has_roster and (side is None or side != self.protected_side):
        raise GraphLacks(_NO_ROSTER, "nodes")


def check_roster(self: Outline, side: int | None = None, max_degree: int | None = None) -> None:
    check_limits(max_degree)
    check_graph(self, roster=True, side=side)


def check_labelled(self: Outline) -> None:
    check_graph(self, labels=True)


def check_directed(self: Outline) -> None:
    check_graph(self, directed=True)


def check_directed_degrees(self: Outline, direction: str) -> None:
    check_choice(direction, "direction", ("in", "out"))
    check_graph(self, roster=True, directed=True)


def check_edge_filter(self: Outline, condition: object) -> None:
    check_graph(self, edges=[_condition(condition)])


def check_node_filter(self: Outline, condition: object) -> None:
    check_graph(self, nodes=[_condition(condition)])


def _condition(condition: object) -> object:
    if not isinstance(condition, Col):
        raise TypeError(f"A condition is a column of bool, such as a comparison, not {type(condition).__name__}")
    condition_of(condition, condition._schema)
    return condition


def check_edge_key(self: Outline, key: object) -> None:
    if not isinstance(key, Col):
        raise TypeError(f"The key is one column, not {type(key).__name__}. For several, use edge_table and count_by")
    check_graph(self, edges=[key])


def check_edge_table(self: Outline, schema: type[Schema]) -> None:
    fields(schema)
    check_graph(self, edges=[schema])


def check_node_table(self: Outline, schema: type[Schema], side: int | None) -> None:
    fields(schema)
    check_listed(self, side)
    check_graph(self, nodes=[schema])


def check_new_labels(labels: Mapping[Any, Hashable]) -> None:
    if not isinstance(labels, Mapping):
        raise TypeError(f"labels must be a mapping from node to label, not {type(labels).__name__}")
    check_nodes(labels, "labels")


def check_new_attribute(name: str, values: Mapping[Any, float]) -> None:
    if not isinstance(name, str) or not name.isidentifier() or name.startswith("_") or name in _BUILT_IN:
        raise ValueError(f"name must be one that a schema's column can have, and none of {', '.join(_BUILT_IN)}")
    check_values(values)


def check_neighbour_values(self: Outline, values: Mapping[Any, float], limit: Amount = 1) -> None:
    if not 1e-300 <= exact(limit, "limit") <= 1e300:
        raise ValueError("limit must be from 1e-300 to 1e300")
    check_values(values)
    check_graph(self, roster=True)


def check_among(nodes: Collection[Hashable]) -> None:
    check_nodes(nodes)


def check_order(order: Sequence[Hashable]) -> None:
    if not isinstance(order, Sequence | np.ndarray):
        raise TypeError(f"order must be a list of node ids, not {type(order).__name__}")
    check_nodes(order, "order", distinct=True)


def check_nodes(nodes: Collection[Hashable], name: str = "nodes", *, distinct: bool = False) -> None:
    if isinstance(nodes, str | bytes) or not isinstance(nodes, Collection):
        raise TypeError(f"{name} must be a list or set of node ids, not {type(nodes).__name__}")
    try:
        count = len(set(identities(nodes)))
    except InputError:
        raise ValueError(f"Each node in {name} must be a number, text, or a tuple of them") from None
    if distinct and count < len(nodes):
        raise ValueError(f"{name} lists the same node twice")


def check_values(values: Mapping[Any, float]) -> None:
    if not isinstance(values, Mapping):
        raise TypeError(f"values must be a mapping from node to number, not {type(values).__name__}")
    if not all(issubclass(kind, Real | np.bool_) for kind in set(map(type, values.values()))):
        raise TypeError("values must map each node to a number")
    check_nodes(values, "values", distinct=True)


def star_size(k: int) -> int:
    return whole(k, "k", least=2, most=MAX_STAR)


def last_cell(max_degree: int) -> int:
    return whole(max_degree, "max_degree", most=MAX_CELLS)


def check_limits(max_degree: int | None = None, max_triangles: int | None = None) -> None:
    for name, limit in (("max_degree", max_degree), ("max_triangles", max_triangles)):
        if limit is not None:
            whole(limit, name)


def check_stars(k: int, max_degree: int) -> None:
    whole(max_degree, "max_degree", least=star_size(k))


def check_matrix(labels: Sequence[object], max_degree: int | None) -> None:
    check_labels(labels, most=MAX_MIXED_LABELS)
    check_limits(max_degree)


def check_cells(self: Outline, max_degree: int, starts: Sequence[int] | None = None, side: int | None = None) -> None:
    _check_bands(max_degree, starts)
    check_graph(self, side=side)


def check_directed_cells(self: Outline, direction: str, max_degree: int, starts: Sequence[int] | None) -> None:
    _check_bands(max_degree, starts)
    check_choice(direction, "direction", ("in", "out"))
    check_graph(self, directed=True)


def _check_bands(max_degree: int, starts: Sequence[int] | None) -> None:
    last_cell(max_degree)
    if starts is None:
        return
    firsts = [whole(start, "Each of starts", most=max_degree) for start in starts]
    if not firsts or firsts[0] != 1 or any(first >= second for first, second in pairwise(firsts)):
        raise ValueError("starts must begin with 1 and rise")


def check_choice(value: object, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
