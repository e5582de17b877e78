"""A graph whose edges are the rows of a private table."""

from collections.abc import Collection, Hashable
from typing import Any, Literal, TypeVar

import numpy as np

from typedp.contracts.units import Edge
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.primitives.graphs import edge_set
from typedp.primitives.graphs.assembly import assemble, on_roster, ordered_roster, sides_of
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.graphs.node_ids import as_in_a_file
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.rows import all_present, expression_of
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Table

R = TypeVar("R", bound=Schema)


def _check(table: Outline, source: object, target: object, nodes: Any, directed: bool, bipartite: bool) -> None:
    for end in (source, target):
        if (kind := expression_of(end, table.schema).kind) not in ("int", "str"):
            raise TypeError(f"The ends of an edge are columns of int or str, not of {kind}")
    if not isinstance(directed, bool) or not isinstance(bipartite, bool):
        raise TypeError("directed and bipartite are True or False")
    if nodes is not None:
        if not isinstance(nodes, Collection):
            raise TypeError(f"nodes must be a list or set of node ids, not {type(nodes).__name__}")
        roster = ordered_roster(nodes)
        if bipartite:
            sides_of(roster)


@primitive(validate=_check)
def from_table(
    table: Table[R, Literal["1"]],
    source: Col[int, R] | Col[str, R],
    target: Col[int, R] | Col[str, R],
    *,
    nodes: Collection[Hashable] | None = None,
    directed: bool = False,
    bipartite: bool = False,
) -> Graph[Edge]:
    """An edge for each row that has both ends. The unit stays the table's, and `nodes` is a public roster.

    Why: neighbours differ by one row, which makes one edge, or none that the other rows do not make. So a bound for
    one edge holds. There are no attributes of edges, since a new row could replace those of a repeated pair.
    """
    ends = {"_source": table._rows.expression(source), "_target": table._rows.expression(target)}
    rows = table._rows.frame.filter(all_present(ends)).project(ends).group([*ends], {}).rows([*ends])
    if len(rows) > edge_set.MAX_EDGES:  # the loaders' refusal would quote the exact count
        raise MemoryError(f"A graph holds at most {edge_set.MAX_EDGES:,} edges")
    cells = [cell for row in rows for cell in row]
    ids: Any
    ranks: Any
    if not bipartite and source.kind == target.kind == "int":
        ids, ranks = np.unique(np.array(cells, np.int64), return_inverse=True)
    else:
        spelled = {cell: as_in_a_file(cell) for cell in set(cells)}
        sided = [(1 + at % 2, spelled[cell]) if bipartite else spelled[cell] for at, cell in enumerate(cells)]
        ids, ranks = edge_set.ranked(sided)
    if nodes is not None:
        ranks, ids = on_roster(roster := ordered_roster(nodes), ids)[ranks], roster
    sides = sides_of(ids) if bipartite else None
    raw = assemble(ids, ranks[0::2], ranks[1::2], has_roster=nodes is not None, directed=directed, sides=sides)
    return Graph(raw, is_from_table=True)
