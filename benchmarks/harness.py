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
    print(f"\n## {title}\n\n| work | ours | peer | ratio | target | met |\n|---|---|---|---|---|---|", flush=True)


def row(work: str, ours: float, peer: float, *, faster: float | None = None, slower: float | None = None) -> bool:
    """Print two times in seconds, and return whether the target is met.

    The target is to be at least `faster` times as fast as the peer, or to take at most `slower` times as long.
    """
    if slower is not None:
        ratio, target, met = f"{ours / peer:.2f}x the time", f"at most {slower:g}x", ours <= slower * peer
    elif faster is not None:
        ratio, target, met = f"{peer / ours:.2f}x as fast", f"at least {faster:g}x", ours * faster <= peer
    else:
        ratio, target, met = f"{peer / ours:.2f}x as fast", "", True
    verdict = ("yes" if met else "NO") if target else ""
    print(f"| {work} | {duration(ours)} | {duration(peer)} | {ratio} | {target} | {verdict} |", flush=True)
    return met
