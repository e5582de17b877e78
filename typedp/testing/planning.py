"""`plan`: rehearsing an analysis on made-up data, for its releases and its errors."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from typedp.core.account import WHOLE
from typedp.core.analysis import Analysis, Prepared
from typedp.core.call import Call
from typedp.core.costs import cost_of
from typedp.core.errors import PrivacyError
from typedp.core.private import Private
from typedp.core.receipt import Receipt, Release, Run
from typedp.core.request import Request
from typedp.core.scope import refuse_inside_analysis
from typedp.core.spending import interceptor
from typedp.primitives.graphs.arguments import GraphLacks
from typedp.testing.made_up import made_up, replaced
from typedp.testing.running import drawing_from, prepare, seeded

T = TypeVar("T")

_ROWS = 1000
_FROM_VALUES = (ArithmeticError, LookupError)
"""What the values of a release can cause, where another error is a fault of the program."""


def plan(analysis: Callable[..., object], /, *args: Any, **kwargs: Any) -> Receipt:
    """Rehearse an analysis without private data or a charge. The receipt lists its releases, without values.

    A schema stands for a table, a column for a UserTable on that column, and `dp.Edge` or `dp.Node` for a graph. Test
    data may be given instead. The body runs up to three times. An error that no data causes is raised.
    """
    refuse_inside_analysis("dp.plan")
    if not isinstance(analysis, Analysis):
        raise TypeError(f"dp.plan takes an @analysis, not {getattr(analysis, '__name__', type(analysis).__name__)}")
    lacked: list[GraphLacks] = []
    full = _equipped(lambda: _first_rehearsal(analysis, *_with_data(analysis, args, kwargs, _ROWS, lacked)), lacked)
    empty = _Rehearsal(analysis, *_with_data(analysis, args, kwargs, 0, lacked))
    if full.error is not None:
        full.run(seed=1, change=_positive)
    empty.run(seed=0, noiseless=True)
    if full.error is not None and (empty.error is not None or not isinstance(full.error, _FROM_VALUES)):
        if isinstance(full.error, _FROM_VALUES):
            full.error.add_note("It failed on made-up data and on none. If it needs certain values, plan on a sample")
        raise full.error
    options = ", ".join(dict.fromkeys(f"{lack.option}=" for lack in lacked))
    notes = [f"The graph must be loaded with {options}"] if options else []
    for rehearsal, data in ((full, "made-up data"), (empty, "data without rows")):
        if rehearsal.first_error is not None:
            failure = f"{type(rehearsal.first_error).__name__}: {rehearsal.first_error}"
            notes.append(f"It can fail after the charge. On {data} it raised {failure}")
    if full.error is None and empty.error is None and [*_outline(full.releases)] != [*_outline(empty.releases)]:
        notes.append("The releases depend on earlier results, so other data gives other ones")
    return (full if full.error is None else empty).receipt(notes)


def prepared_plan(analysis: Analysis[..., Any, Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Prepared:
    """Raises what a run would raise before its charge."""
    lacked: list[GraphLacks] = []
    return _equipped(lambda: prepare(analysis, *_with_data(analysis, args, kwargs, 0, lacked)), lacked)


def _equipped(attempt: Callable[[], T], lacked: list[GraphLacks]) -> T:
    """A made-up graph starts plain, and gets a roster, directions and so on as the analysis asks for them."""
    while True:
        try:
            return attempt()
        except GraphLacks as lack:
            if any((lack.option, lack.column) == (earlier.option, earlier.column) for earlier in lacked):
                raise
            lacked.append(lack)


def _first_rehearsal(
    analysis: Analysis[..., Any, Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> "_Rehearsal":
    if isinstance(error := (rehearsal := _Rehearsal(analysis, args, kwargs)).run(seed=0), GraphLacks):
        raise error
    return rehearsal


class _Rehearsal:
    def __init__(self, analysis: Analysis[..., Any, Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        self._call = analysis, args, kwargs
        self._request = Request(analysis, prepare(*self._call), None)
        self.releases: list[Release] = []
        self.error: Exception | None = None
        self.first_error: Exception | None = None

    def run(self, seed: int, *, noiseless: bool = False, change: Any = None) -> Exception | None:
        self.releases, self.error = [], None
        token = interceptor.set(change)
        try:
            with drawing_from(seeded(seed)._replace(noiseless=noiseless)):
                prepare(*self._call).run(WHOLE, self.releases)
        except Exception as error:
            self.error, self.first_error = error, self.first_error or error
        finally:
            interceptor.reset(token)
        return self.error

    def receipt(self, notes: Sequence[str]) -> Receipt:
        request, prepared = self._request, self._request.prepared
        cost = cost_of(prepared.measure, *prepared.cost)
        nothing = cost_of(prepared.measure, prepared.cost.amount * 0, prepared.cost.delta * 0)
        for release in _flattened(self.releases):
            release.value = None
        runs = (Run(request.name, cost, request.scalar_texts(), self.releases),)
        users = tuple(map(str, sorted(request.users)))
        return Receipt(cost, cost, nothing, tuple(sorted(request.units)), runs, users, tuple(notes))


def _with_data(
    analysis: Analysis[..., Any, Any],
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
    size: int,
    lacked: Sequence[GraphLacks],
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    given = inspect.signature(analysis._function).bind(*analysis._receiver, *args, **kwargs)
    for name, argument in list(given.arguments.items())[len(analysis._receiver) :]:
        replaced(argument, _refuse_private)
        given.arguments[name] = made_up(analysis._signature, name, argument, size, lacked)
    return given.args[len(analysis._receiver) :], given.kwargs


def _refuse_private(value: object) -> object:
    if isinstance(value, Private) and not value._for_testing:
        raise PrivacyError(
            "dp.plan takes no private data. Give a schema for a table, and dp.Edge or dp.Node for a graph"
        )
    return value


def _positive(call: Call, release: Callable[[], Any]) -> Any:
    """A filter that no made-up row passes gives counts near 0, which real data would not."""
    if call.name not in ("laplace", "gaussian"):
        return release()
    return replaced(release(), lambda number: abs(number) + 1)


def _flattened(releases: Sequence[Release]) -> Iterator[Release]:
    for release in releases:
        yield release
        yield from _flattened(release.parts)


def _outline(releases: Sequence[Release]) -> Iterator[object]:
    return ((item.mechanism, item.line, item.cost, item.bound, item.scale) for item in _flattened(releases))
