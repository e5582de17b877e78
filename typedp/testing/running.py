"""Runs without a budget, whose noise is seeded or absent. They refuse all private data that is not test data."""

import operator
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar, cast

from typedp.core.account import WHOLE
from typedp.core.analysis import Analysis, Prepared
from typedp.core.budget import Budget
from typedp.core.errors import PrivacyError
from typedp.core.private import Private
from typedp.core.scope import refuse_inside_analysis, require_scope
from typedp.core.sensitive import Sensitive
from typedp.noise.source import _Source, _source
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.mechanisms.additive import released
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable

P = ParamSpec("P")
V = TypeVar("V")


def run_seeded(seed: int, analysis: Callable[P, V], /, *args: P.args, **kwargs: P.kwargs) -> V:
    """Run an analysis on test data with the noise that `seed` determines. It is held to its declared cost."""
    prepared = prepare(analysis, args, kwargs)
    with drawing_from(seeded(seed)):
        return cast(V, prepared.run(WHOLE, None))


def run_noiseless(analysis: Callable[P, V], /, *args: P.args, **kwargs: P.kwargs) -> V:
    """Run an analysis on test data with zero noise, choosing the best candidates. Plain coin flips are seeded."""
    prepared = prepare(analysis, args, kwargs)
    with drawing_from(seeded(0)._replace(noiseless=True)):
        return cast(V, prepared.run(WHOLE, None))


def prepare(analysis: object, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Prepared:
    """A call whose private arguments are all test data.

    Why that keeps seeded noise from real data: a mechanism takes only values that are tied to the running analysis,
    only its arguments get tied, and no budget can start a run inside it.
    """
    refuse_inside_analysis("typedp.testing")
    if not isinstance(analysis, Analysis):
        raise TypeError(f"Expected an @analysis, not {getattr(analysis, '__name__', type(analysis).__name__)}")
    if any(isinstance(argument, Budget) for argument in (*args, *kwargs.values())):
        raise TypeError("A test run takes no budget or ledger")
    prepared = analysis._prepare(args, kwargs)
    for value in prepared.call.private:
        require_test_data(value)
    require_scope(prepared.call.private, None, analysis.__name__)
    return prepared


def require_test_data(value: Private) -> None:
    if not value._for_testing:
        raise PrivacyError(
            f"This {type(value).__name__} is not test data, so it must get real noise from a Budget. "
            "Make test data with testing.table, testing.graph or testing.sensitive"
        )


def seeded(seed: int) -> _Source:
    return _Source(random.Random(operator.index(seed)).randbytes)


@contextmanager
def drawing_from(source: _Source) -> Iterator[None]:
    token = _source.set(source)
    try:
        yield
    finally:
        _source.reset(token)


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
        return value._exact_value()
    raise TypeError(f"peek opens a Sensitive, a table or a graph, but not a {type(value).__name__}")
