"""A fork copies no threads. So once a process has started those of polars, a query in its child waits for ever."""

import os
import sys
import threading
from functools import cache

from typedp.core.errors import PrivacyError
from typedp.core.scope import FIRST_PROCESS

_PATIENCE_SECONDS = 3


def refuse_stalled_engine(action: str) -> None:
    """polars does not tell whether its threads were started, so a child asks it a trivial question."""
    if os.getpid() != FIRST_PROCESS and "polars" in sys.modules and not _answered(os.getpid()).wait(_PATIENCE_SECONDS):
        raise PrivacyError(
            f"{action} would hang in this forked child, since its parent has used polars. Nothing was charged. "
            'Start workers with multiprocessing.get_context("spawn")'
        )


@cache
def _answered(process: int) -> threading.Event:
    def ask() -> None:
        query = sys.modules["polars"].LazyFrame({"key": [2, 1, 2]}).group_by("key").len().sort("key")
        for engine in ("streaming", "in-memory"):  # each has threads of its own
            query.collect(engine=engine)
        answered.set()

    answered = threading.Event()
    threading.Thread(target=ask, daemon=True).start()
    return answered
