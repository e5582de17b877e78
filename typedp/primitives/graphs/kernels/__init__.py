"""Exact graph algorithms on raw edges, and the threads that they run in. They know nothing of noise or budgets."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

# Each thread holds a block of temporary arrays, and beyond a few they only compete for memory bandwidth.
WORKERS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def map_in_threads(work: Callable[[Task], Result], tasks: Sequence[Task], *, worthwhile: bool = True) -> list[Result]:
    """For NumPy and SciPy calls, which release the GIL."""
    if not worthwhile or WORKERS == 1 or len(tasks) < 2:
        return [work(task) for task in tasks]
    pool = ThreadPoolExecutor(WORKERS)
    try:
        return list(pool.map(work, tasks))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the queue
