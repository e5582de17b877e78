"""Private aggregates on 10M rows beside plain polars and OpenDP, and the memory for a Parquet file of 100M rows."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

import typedp as dp
from benchmarks.harness import best_of, header, row

ROWS = 10_000_000
FILE_ROWS = 100_000_000
KEYS = range(1000)


class Sale(dp.Schema):
    shop: dp.Col[int]
    amount: dp.Col[float]


@dp.analysis(epsilon=1)
def mean(sales: dp.Table[Sale]) -> float:
    return dp.stats.mean(sales, Sale.amount.clip(0, 100), epsilon=1)


@dp.analysis(epsilon=1)
def counts(sales: dp.Table[Sale]) -> dict[int, int]:
    return dp.laplace(sales.count_by(Sale.shop, KEYS), epsilon=1)


@dp.analysis(epsilon=1)
def sums(sales: dp.Table[Sale]) -> dict[int, float]:
    return dp.laplace(sales.sum_by(Sale.shop, KEYS, Sale.amount.clip(0, 100)), epsilon=1)


def generate(rows: int, seed: int = 0) -> pl.DataFrame:
    generator = np.random.default_rng(seed)
    return pl.DataFrame({"shop": generator.integers(0, len(KEYS), rows), "amount": generator.uniform(0, 120, rows)})


def timed(analysis: Callable[[dp.Table[Sale]], object], sales: dp.Table[Sale]) -> float:
    return best_of(lambda: dp.Budget(epsilon=1).run(analysis, sales), repeats=15)


def opendp_times(frame: pl.DataFrame) -> tuple[float, float]:
    """A sum and a count, and a count by key. Building the measurements is not timed."""
    import opendp.prelude as peer

    peer.enable_features("contrib")
    reals = peer.vector_domain(peer.atom_domain(T=float, nan=False), size=ROWS), peer.symmetric_distance()
    peer_mean = reals >> peer.t.then_clamp((0.0, 100.0)) >> peer.t.then_mean() >> peer.m.then_laplace(1e-4)
    integers = peer.vector_domain(peer.atom_domain(T="i64")), peer.symmetric_distance()
    by_key = peer.t.then_count_by_categories(list(KEYS), null_category=False)
    peer_counts = integers >> by_key >> peer.m.then_laplace(1.0)
    amounts, shops = frame["amount"].to_numpy(writable=True), frame["shop"].to_numpy(writable=True)
    return best_of(lambda: peer_mean(amounts), repeats=3), best_of(lambda: peer_counts(shops), repeats=3)


def write_file(path: Path) -> None:
    pl.concat([generate(FILE_ROWS // 100).lazy()] * 100).sink_parquet(path)


def aggregate_file(path: Path) -> tuple[float, int]:
    """Seconds and peak bytes to load the file and run the three analyses."""
    start = time.perf_counter()
    sales, budget = dp.read_table(path, Sale), dp.Budget(epsilon=3)
    budget.run(mean, sales)
    budget.run(sums, sales)
    assert abs(sum(budget.run(counts, sales).values()) - FILE_ROWS) < 1000
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak


def memory() -> None:
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        path = Path(folder) / "sales.parquet"
        pool.submit(write_file, path).result()
        seconds, peak = pool.submit(aggregate_file, path).result()
    print(
        f"\nA Parquet file of {FILE_ROWS:,} rows, loaded and aggregated three ways: {seconds:.1f} s, peak memory "
        f"{peak / 1e9:.2f} GB."
    )


def speed() -> None:
    frame = generate(ROWS)
    sales, amount = dp.table(frame, Sale), pl.col("amount")

    def plain(query: pl.LazyFrame) -> float:
        """The faster of polars' two engines."""
        return min(
            best_of(lambda: query.collect(engine="in-memory"), repeats=7),
            best_of(lambda: query.collect(engine="streaming"), repeats=7),
        )

    our_mean, our_counts = timed(mean, sales), timed(counts, sales)
    lazy = frame.lazy()
    header(f"Tables, {ROWS:,} rows")
    row("mean, against polars", our_mean, plain(lazy.select(amount.mean())))
    row("mean, against polars with clipping", our_mean, plain(lazy.select(amount.clip(0, 100).mean())))
    row("count over 1,000 keys, against polars", our_counts, plain(lazy.group_by("shop").len()))
    row("sum over 1,000 keys, against polars", timed(sums, sales), plain(lazy.group_by("shop").agg(amount.sum())))
    peer_mean, peer_counts = opendp_times(frame)
    row("mean, against OpenDP", our_mean, peer_mean)
    row("count over 1,000 keys, against OpenDP", our_counts, peer_counts)


def main() -> None:
    # First, since a child process starts with its parent's peak.
    memory()
    speed()


if __name__ == "__main__":
    main()
