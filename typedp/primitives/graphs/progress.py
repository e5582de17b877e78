"""A sign of life on a terminal while a graph is being worked on."""

import itertools
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from typedp.core.scope import padded

SECONDS_PER_FRAME = 0.2


@contextmanager
def progress(task: str) -> Iterator[None]:
    """Show `task`, a spinner and a clock on standard error if that is a terminal, and erase them afterwards.

    There is no percentage, count or estimate, since each would tell the graph's size. The line appears at once, however
    short the work, and the clock tells only what a watch would. A padded run hides that too, so it shows nothing.
    """
    stream = sys.stderr
    if padded.get() or not _is_terminal(stream):
        yield
        return
    finished = threading.Event()
    spinner = threading.Thread(target=_spin, args=(stream, task, finished), daemon=True)
    spinner.start()
    try:
        yield
    finally:
        finished.set()
        spinner.join()


def _is_terminal(stream: TextIO | None) -> bool:
    try:
        return stream is not None and stream.isatty()
    except (AttributeError, ValueError):  # a stand-in for a stream, or a closed one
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
