"""A look at what a transform computes on test data."""

from collections.abc import Callable
from typing import Any, ParamSpec

from typedp.core.private import Private
from typedp.core.scope import refuse_inside_analysis
from typedp.core.sensitive import Sensitive
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.mechanisms.released import released
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable
from typedp.testing.running import require_test_data

P = ParamSpec("P")


def peek(transform: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> Any:
    """The result of a transform on test data, as plain values.

    A Sensitive looks as if released without noise. A table is a sorted list of dicts, and a graph a list of edges.
    """
    refuse_inside_analysis("typedp.testing")
    return _opened(transform(*args, **kwargs))


def _opened(value: object) -> Any:
    if isinstance(value, dict):
        return {key: _opened(part) for key, part in value.items()}
    if type(value) is list or type(value) is tuple:
        return type(value)(_opened(part) for part in value)
    if not isinstance(value, Private):
        return value
    require_test_data(value)
    if isinstance(value, Sensitive):
        return released(value, 0)
    if isinstance(value, Table | UserTable):
        return value._rows.records()
    if isinstance(value, Graph):
        edges = value._raw.edges
        return list(zip(edges.ids[edges.low].tolist(), edges.ids[edges.high].tolist(), strict=True))
    raise TypeError(f"peek opens a Sensitive, a table or a graph, but not a {type(value).__name__}")
