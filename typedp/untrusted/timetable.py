"""Making calls at public times, so that neither the owner's clock nor a later call's shows what a call did."""

import math
import pickle
import struct
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable
from typedp.untrusted.program import CLOSING_SECONDS, Program
from typedp.untrusted.sandbox import Sandbox

_PAIR = struct.Struct("<qd")

Rows: TypeAlias = list[dict[str, Any]]
Answer: TypeAlias = dict[int, float]
"""Numbers, none of them NaN, for places that exist."""


def persons_of(table: Table[Any, str] | UserTable[Any]) -> list[Rows]:
    """The rows of each user. A Table does not say which rows belong together, so each stands alone."""
    if isinstance(table, UserTable):
        return table._rows.records_by_person()
    return [[record] for record in table._rows.records()]


@contextmanager
def on_timetable(
    program: Program,
    deal: Callable[[], Sequence[Rows | None]],
    *,
    width: int,
    places: Mapping[Hashable, int] | None = None,
) -> Iterator[Iterator[Answer | None]]:
    """The answer of each call, or None if it failed. The `with` block takes them all, and ends on time.

    `deal` reads the table and gives the rows of each turn, or None for a turn that nobody takes. Their number must be
    public. The clock starts once the sandbox is up, which depends on no data.
    """
    with program._start(width, places) as sandbox:
        start = time.monotonic()
        requests = [b"" if rows is None else pickle.dumps(rows) for rows in deal()]
        first = _end_of_allowance(start, program._reading_seconds)
        closing = first + len(requests) * program._turn
        yield _calls(program, sandbox, requests, first, closing, width, width if places is None else len(places))
        requests.clear()  # freeing them takes a time that depends on their size
        _wait_until(_end_of_allowance(closing, CLOSING_SECONDS))


def _calls(
    program: Program, sandbox: Sandbox, requests: list[bytes], first: float, closing: float, width: int, cells: int
) -> Iterator[Answer | None]:
    for turn, request in enumerate(requests):
        opening = first + turn * program._turn
        # A call that started late could tell that the one before it had stalled, and pass that on to all the rest.
        lost = time.monotonic() > opening
        _wait_until(opening)
        # Empty and lost turns get a process too, so that process ids count neither.
        sent, deadline = (b"", opening) if lost else (request, opening + program._seconds)
        reply = sandbox.call(sent, width * _PAIR.size, deadline, closing)
        if request:
            yield decode(reply, width, cells)
    _wait_until(closing)  # else noise that overran its allowance would show how long the last call took


def decode(reply: bytes, width: int, cells: int) -> Answer | None:
    """Read `width` pairs, which may be any bytes at all. The place -1 fills up a shorter answer."""
    if len(reply) != width * _PAIR.size:
        return None
    answer = {place: value for place, value in _PAIR.iter_unpack(reply) if place != -1}
    return answer if all(0 <= place < cells and not math.isnan(value) for place, value in answer.items()) else None


def _end_of_allowance(start: float, seconds: float) -> float:
    """As for Budget's pad_to, an overrun shows only as a multiple of the allowance."""
    return start + (max(0.0, time.monotonic() - start) // seconds + 1) * seconds


def _wait_until(moment: float) -> None:
    while (left := moment - time.monotonic()) > 0:
        time.sleep(left)
