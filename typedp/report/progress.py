"""What the library says on standard error: notices, and a sign of life while a long step runs."""

import itertools
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from typedp.report.formatting import printable

SECONDS_PER_FRAME = 0.2


def tell(message: str) -> None:
    with suppress(OSError, ValueError):  # a closed stream must not fail a run that is charged
        if sys.stderr is not None:
            print(printable(f"typedp: {message}"), file=sys.stderr, flush=True)


@contextmanager
def spinner(task: str) -> Iterator[None]:
    """Show `task`, a spinner and a clock on standard error if that is a terminal, and erase them afterwards.

    There is no percentage, count or estimate, since each would tell the graph's size. The line appears at once, however
    short the work, and the clock tells only what a watch would.
    """
    if not _is_terminal(sys.stderr):
        yield
        return
    finished = threading.Event()
    thread = threading.Thread(target=_spin, args=(sys.stderr, task, finished), daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _is_terminal(stream: TextIO) -> bool:
    try:
        return stream.isatty()
    except (AttributeError, ValueError):  # no stream, a stand-in, or a closed one
        return False


def _spin(stream: TextIO, task: str, finished: threading.Event) -> None:
    start = time.monotonic()
    with suppress(OSError, ValueError):  # a terminal that went away must not fail the analysis
        for frame in itertools.cycle("|/-\\"):
            line = f"{frame} {task} ({time.monotonic() - start:.0f} s)"
            print(f"\r{line}", end="", file=stream, flush=True)
            if finished.wait(SECONDS_PER_FRAME):
                break
        print(f"\r{' ' * len(line)}\r", end="", file=stream, flush=True)
