"""Making test data. It is built here from plain values: what is already private can never become test data."""

from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import Any, TypeVar, overload

from typedp.algebra.amounts import Amount, read_amount
from typedp.contracts.bounds import Bound
from typedp.contracts.norms import L1, NAME_OF_NORM, LInf, fill_norms
from typedp.core.cells import Gridded, as_array, public
from typedp.core.private import Held, Private
from typedp.core.scope import refuse_inside_analysis
from typedp.core.sensitive import Sensitive
from typedp.loading.graphs import load as graph_readers
from typedp.loading.tables import load as table_readers
from typedp.primitives.graphs.graph import Graph, U
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable

R = TypeVar("R", bound=Schema)

_REAL_GRID = Fraction(1, 10**12)  # the same for all values, since neighbours must share a grid


@overload
def table(data: object, schema: type[R]) -> Table[R]: ...
@overload
def table(data: object, schema: type[R], *, user: Col[object, R]) -> UserTable[R]: ...
def table(data: object, schema: type[R], *, user: Col[object, R] | None = None) -> Table[R] | UserTable[R]:
    """As `dp.table`, for made-up rows. The tools of `typedp.testing` reveal them."""
    _require_plain(data)
    if user is None:
        return _marked(table_readers.table(data, schema))
    return _marked(table_readers.table(data, schema, user=user))


def graph(
    data: object, unit: type[U], *, labels: Mapping[Hashable, object] | str | None = None, **options: Any
) -> Graph[U]:
    """As `dp.graph`, for made-up edges. The tools of `typedp.testing` reveal them."""
    _require_plain(data)
    return _marked(graph_readers.graph(data, unit, labels=labels, **options))


def sensitive(value: object, *, bound: Amount = 1, norm: type[LInf] = L1) -> Sensitive[Any, Any, Any]:
    """A made-up number, list or dict as an un-noised value, to test a mechanism without a table.

    If it holds any float, it is real, and is rounded to 12 decimal places.
    """
    _require_plain(value)
    if norm not in NAME_OF_NORM:
        raise TypeError(f"The norm is dp.L1, dp.L2 or dp.LInf, not {norm!r}")
    cells, grid, keys = public(value)
    if grid is not None:
        steps = grid / _REAL_GRID
        cells = round(cells * steps) if isinstance(cells, int) else as_array([round(c * steps) for c in cells.tolist()])
    made: Sensitive[Any, Any, Any] = Sensitive(Gridded(cells, grid and _REAL_GRID, keys))
    size = read_amount(bound, "bound")
    made._bound = Bound(size, fill_norms({"l1" if isinstance(cells, int) else NAME_OF_NORM[norm]: size}, min))
    return _marked(made)


def _require_plain(data: object) -> None:
    refuse_inside_analysis("Making test data")
    if isinstance(data, Private):
        raise data._refusal("make test data of")


def _marked(value: Held) -> Held:
    value._for_testing = True
    return value
