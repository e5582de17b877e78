"""What the library says on standard error: notices, and a sign of life while a long step runs."""

import itertools
import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from typedp.report.formatting import printable

SECONDS_PER_FRAME = 0.2
QUIET_SECONDS = 0.5

_line = threading.Lock()
_last_work = -math.inf, -math.inf
"""When it began and ended."""


def tell(message: str) -> None:
    with suppress(OSError, ValueError):  # a closed stream must not fail a run that is charged
        if sys.stderr is not None:
            print(printable(f"typedp: {message}"), file=sys.stderr, flush=True)


@contextmanager
def spinner(task: str, patient: bool = False) -> Iterator[None]:
    """Show `task`, a spinner and a clock on standard error if that is a terminal, and erase them afterwards.

    There is no percentage, count or estimate, since each would tell the data's size. The clock tells only what a watch
    would. The line appears at once, unless the step is `patient`. Such steps that follow closely on one another share
    a clock, and show once it has passed `QUIET_SECONDS`. There is one line, so a step within another shows nothing.
    """
    global _last_work
    if not _is_terminal(sys.stderr) or not _line.acquire(blocking=False):
        yield
        return
    now = time.monotonic()
    start = _last_work[0] if patient and now - _last_work[1] < QUIET_SECONDS else now
    finished = threading.Event()
    thread = threading.Thread(target=_spin, args=(sys.stderr, task, finished, start, patient), daemon=True)
    try:
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
    finally:
        _last_work = start, time.monotonic()
        _line.release()


def _is_terminal(stream: TextIO) -> bool:
    try:
        return stream.isatty()
    except (AttributeError, ValueError):  # no stream, a stand-in, or a closed one
        return False


def _spin(stream: TextIO, task: str, finished: threading.Event, start: float, patient: bool) -> None:
    if patient and (quiet := start + QUIET_SECONDS - time.monotonic()) > 0 and finished.wait(quiet):
        return
    with suppress(OSError, ValueError):  # a terminal that went away must not fail the analysis
        for frame in itertools.cycle("|/-\\"):
            line = f"{frame} {task} ({time.monotonic() - start:.0f} s)"
            print(f"\r{line}", end="", file=stream, flush=True)
            if finished.wait(SECONDS_PER_FRAME):
                break
        print(f"\r{' ' * len(line)}\r", end="", file=stream, flush=True)
