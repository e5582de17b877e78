"""Each call that spends, with its bound and cost, for `typedp.lock`. No proof rests on this list."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from mypy.nodes import Context

from typedp.algebra.formula import ONE, Formula, FormulaError
from typedp.algebra.measures import Step
from typedp.verdicts import ProvedRelease, Span

from ..findings import amount
from .values.kinds import Bounded, Limit, parts_of
from .walk import Walk

if TYPE_CHECKING:
    from .calls.binding import Binding

_OPEN = "known at run time"


def noted(
    walk: Walk, binding: Binding, where: Context, steps: Callable[[], list[Step[Formula]]]
) -> list[Step[Formula]]:
    """Gives the steps. A cost that is not known is noted too, since an `at_most` block allows one."""
    found: list[Step[Formula]] = []
    try:
        found = steps()
        return found
    finally:
        walk.releases.append((where, binding, found))


def _visits(walk: Walk) -> Iterator[ProvedRelease]:
    times: dict[Context, list[Formula]] = {}
    for spend in walk.total().spends:
        times.setdefault(spend.where, []).append(spend.times)
    for where, binding, steps in walk.releases:
        count = sum(times.get(where, [ONE])[1:], times.get(where, [ONE])[0])
        cost = _either(_cost(walk, step) for step in steps) or _OPEN
        span = Span(where.line, where.column, where.end_line, where.end_column)
        yield ProvedRelease(span, binding.target.name, _bounds(walk, binding), cost, _text(walk, count))


def listed(walks: Iterable[Walk]) -> tuple[ProvedRelease, ...]:
    """One for each call. Loops, helpers and cases visit a call several times."""
    visits: dict[tuple[Span, str], list[ProvedRelease]] = {}
    for release in (release for walk in walks for release in _visits(walk)):
        visits.setdefault((release.span, release.mechanism), []).append(release)
    return tuple(
        ProvedRelease(*key, *(_either(texts) for texts in zip(*(visit[2:] for visit in group), strict=True)))
        for key, group in visits.items()
    )


def _either(texts: Iterable[str]) -> str:
    return _OPEN if _OPEN in (found := set(texts)) else " or ".join(sorted(found))


def _cost(walk: Walk, step: Step[Formula]) -> str:
    own = walk.terms.measure
    measure = own if own is not None and own in step.amounts else step.measure
    text = f"{measure} {_text(walk, step.amounts[measure])}"
    return f"{text}, delta {_text(walk, step.delta)}" if step.delta else text


def _bounds(walk: Walk, binding: Binding) -> str:
    bounds = {}
    for parameter, given in zip(binding.target.parameters, binding.given, strict=True):
        parts = (part for argument in given for part in parts_of(argument.value) if type(part) is Bounded)
        if text := _either(_bound(walk, part.limit) for part in parts):
            bounds[parameter.name] = text
    return "; ".join(text if len(bounds) == 1 else f"{name} {text}" for name, text in bounds.items()) or "none"


def _bound(walk: Walk, limit: Limit) -> str:
    main = _text(walk, limit.value)
    facts = [f"{name} {text}" for name, fact in sorted(limit.facts.items()) if (text := _text(walk, fact)) != main]
    return f"{main} ({', '.join(facts)})" if facts else main


def _text(walk: Walk, formula: Formula | None) -> str:
    """Without the numbers of the walk's own symbols, which tell where they were made."""
    if formula is None:
        return _OPEN
    with suppress(FormulaError):
        formula = walk.ceiling(formula)
    return re.sub(r"#\d+", "", amount(formula))
