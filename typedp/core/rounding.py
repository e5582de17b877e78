"""Leaving room for a cost that cannot be trimmed.

Three steps of `0.2 / 3` come to a hair more than 0.2. Usually a later step is trimmed by that hair. A user's mechanism
with a fixed cost has no amount to trim, so in a run that can reach one, each rounded float gives up its last digits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from functools import cache

from typedp.algebra.measures import Step
from typedp.core.call import Call
from typedp.core.checked import Checked
from typedp.core.reach import reached_from

_DIGITS = 14
_WAYS = [Context(_DIGITS, rounding) for rounding in (ROUND_FLOOR, ROUND_CEILING)]
_needs_room: ContextVar[Callable[[], bool] | None] = ContextVar("typedp.needs_room", default=None)


@contextmanager
def leaving_room(*start: object) -> Iterator[None]:
    """Around a run. `start` is its analysis and arguments, which are searched only if a float looks rounded."""

    @cache
    def needs_room() -> bool:
        return any(isinstance(found, Checked) and found._has_fixed_cost() for found in reached_from(*start))

    token = _needs_room.set(needs_room if Checked._any_mechanism else None)
    try:
        yield
    finally:
        _needs_room.reset(token)


def shortened(amount: object) -> list[float]:
    """The short floats below and above one that looks rounded, in a run that needs room. Otherwise none."""
    if (needs_room := _needs_room.get()) is None or not isinstance(amount, float):
        return []
    ways = [float(way.plus(Decimal(repr(float(amount))))) for way in _WAYS]
    return ways if ways[0] < ways[1] and needs_room() else []


def shorten(call: Call, names: frozenset[str], cost: Callable[[], Step[Fraction]]) -> None:
    """Move each rounded float that a cost names to the neighbour that costs less."""

    def parts() -> list[Fraction]:
        return [*(step := cost()).amounts.values(), step.delta]

    for name in sorted(names) if _needs_room.get() is not None else ():
        for short in shortened(call[name]) if name in call else ():
            given, before = call[name], parts()
            call[name] = short
            if any(new > old for new, old in zip(parts(), before, strict=True)):
                call[name] = given
