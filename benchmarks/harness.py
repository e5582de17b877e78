"""Timing and printing shared by the benchmarks. Each `benchmarks/<area>.py` has a `main()`."""

import time
from collections.abc import Callable


def best_of(work: Callable[[], object], *, repeats: int = 5, clock: Callable[[], float] = time.perf_counter) -> float:
    """The shortest of `repeats` runs of `work`, in seconds. `time.process_time` is steadier on a busy machine."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def header(title: str) -> None:
    print(f"\n## {title}\n\n| work | ours | peer | ratio |\n|---|---|---|---|", flush=True)


def row(work: str, ours: float, peer: float) -> None:
    """Print two times, given in seconds, and their ratio."""
    ratio = f"{ours / peer:.2f}x as long" if ours > peer else f"{peer / ours:.2f}x as fast"
    print(f"| {work} | {duration(ours)} | {duration(peer)} | {ratio} |", flush=True)
