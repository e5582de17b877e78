"""Runs on a sample, for `typedp plan`: with noise, without it, and without clipping and limits too."""

import inspect
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from typedp.contracts.shapes import slots_of
from typedp.contracts.units import Unit
from typedp.core.call import Call, substitute
from typedp.core.private import Private, twin
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.tables import operations
from typedp.primitives.tables.columns import Clipped, Col
from typedp.primitives.tables.expressions import Expression
from typedp.primitives.tables.groups import Groups
from typedp.primitives.tables.rows import MAX_LIMIT, RawRows
from typedp.primitives.tables.table import Table
from typedp.testing.made_up import replaced
from typedp.testing.marking import _marked
from typedp.testing.running import run_noiseless, run_seeded

_ROW_LIMITS = ("per_user", "keys_per_user", "rows_per_key", "other_rows_per_key", "max_rows")
_SUMS = ("sum", "sum_by", "sum_vectors")
_GRAPH_COUNTS = (
    *("edge_count", "node_count", "degree_histogram", "degree_tail", "triangle_count", "scaled_star_count"),
    *("mixing_matrix", "directed_degree_tail", "degrees"),
)
_NOT_MEASURED = ("key", "keys", "domain", "levels")
"""A clip there defines the groups, as it does for the bins of a histogram."""


class Sampled:
    """A call on files that the user has declared public. It makes test data of them."""

    def __init__(self, analysis: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        self.analysis = analysis
        self.args, self.kwargs = replaced((args, dict(kwargs)), lambda v: _marked(v) if isinstance(v, Private) else v)

    def noisy(self, seed: int) -> object:
        return run_seeded(seed, self.analysis, *self.args, **self.kwargs)

    def noiseless(self) -> object:
        return run_noiseless(self.analysis, *self.args, **self.kwargs)

    def exact(self) -> object:
        token = substitute.set(_lifted)
        try:
            return self.noiseless()
        finally:
            substitute.reset(token)


def _lifted(call: Call, body: Callable[..., Any]) -> Callable[..., Any]:
    """The library's body with its limits out of reach. The result gets the bound of the call as it was made.

    Why that false bound is harmless: the result comes from test data alone.
    """
    if not call.private or not all(value._for_testing for value in call.private):
        return body
    if not body.__module__.startswith("typedp.") or call.name == "histogram":
        return body

    def lifted(*args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(body).bind(*args, **kwargs)
        name, data = next(iter(given.arguments.items()))
        if isinstance(data, Graph):
            _lift_degrees(call, name, given.arguments)
        elif call.is_primitive:
            given.arguments.update({key: MAX_LIMIT for key in _ROW_LIMITS if type(given.arguments.get(key)) is int})
        if isinstance(data, Table | Groups) and (call.name in _SUMS or not call.is_primitive):
            _lift_clips(data._rows if isinstance(data, Table) else data._totals.rows, given.arguments)
        return body(*given.args, **given.kwargs)

    return lifted


def _lift_degrees(call: Call, name: str, arguments: dict[str, Any]) -> None:
    """Under edge privacy no node loses edges."""
    takes_either = all(slot.unit is None for slot in slots_of(call.signature.parameters[name].shape))
    if call.name in _GRAPH_COUNTS if call.is_primitive else takes_either:
        graph = arguments[name] = twin(arguments[name])
        graph._units = frozenset([Unit.EDGE])
        if call.name == "triangle_count":
            arguments["max_degree"] = len(graph._raw.histogram)


def _lift_clips(rows: RawRows, arguments: dict[str, Any]) -> None:
    for name in arguments.keys() - set(_NOT_MEASURED):
        arguments[name] = replaced(arguments[name], partial(_widened, rows))
    if "max_norm" in arguments and "values" in arguments:
        lengths = (max(map(abs, _numbers(rows, column._node)), default=0) for column in arguments["values"])
        arguments["max_norm"] = max(arguments["max_norm"], 2 * sum(lengths))


def _widened(rows: RawRows, column: object) -> object:
    if not isinstance(column, Clipped):
        return column
    node = _unclipped(column._node)
    ends = [column.low, column.high, *_numbers(rows, node)]
    wide: Col[float, Any] = Col(node, column._schema)
    return wide.clip(min(ends), max(ends))


def _unclipped(node: Expression) -> Expression:
    if node.op == "clip":
        return _unclipped(node.operands[0])
    return Expression(node.op, node.kind, *map(_unclipped, node.operands), settings=node.settings)


def _numbers(rows: RawRows, node: Expression) -> list[Any]:
    cells = rows.frame.project({"value": operations.number(node)}).rows(["value"])
    return [cell for (cell,) in cells if cell is not None and math.isfinite(cell)]
