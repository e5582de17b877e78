"""Group-bys with many keys beside plain polars, their report, and long chains of filters and expressions."""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import typedp as dp
from benchmarks.harness import best_of, duration, header, row
from typedp.stats import Aggregates, Count, Mean, Sum

ROWS = 5_000_000
processor_time = partial(best_of, clock=time.process_time)


class Sale(dp.Schema):
    shop: dp.Col[int]
    code: dp.Col[int]
    name: dp.Col[str]
    amount: dp.Col[float]


class Shop(dp.Schema):
    name: dp.Col[str]


AMOUNT = Sale.amount.clip(0, 100)


@dp.analysis(epsilon=1)
def summary(sales: dp.Table[Sale], key: dp.Col[Any, Sale], keys: Any) -> Aggregates[Any]:
    return dp.stats.aggregate(sales, key, keys, {"n": Count(), "sum": Sum(AMOUNT), "mean": Mean(AMOUNT)}, epsilon=1)


@dp.analysis(epsilon=1)
def counts(sales: dp.Table[Sale], key: dp.Col[Any, Sale], keys: Any) -> Aggregates[Any]:
    return dp.stats.aggregate(sales, key, keys, {"n": Count()}, epsilon=1)


@dp.analysis(epsilon=1)
def filtered(sales: dp.Table[Sale], times: int) -> int:
    for step in range(times):
        sales = sales.where(Sale.shop != step)
    return dp.laplace(sales.count(), epsilon=1)


@dp.analysis(epsilon=1)
def squared(sales: dp.Table[Sale], times: int) -> int:
    x: dp.Col[float, Sale] = Sale.amount
    for _ in range(times):
        x = (x * x).clip(0, 1)
    return dp.laplace(sales.where(x > 0.5).count(), epsilon=1)


def generate(rows: int, keys: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    frame = pl.DataFrame({"shop": random.integers(0, keys, rows), "amount": random.uniform(0, 120, rows)})
    return frame.with_columns(code=1000 * pl.col("shop"), name=pl.format("shop {}", "shop"))


def names(keys: int) -> dp.PublicTable[Shop]:
    return dp.PublicTable(pl.select(name=pl.format("shop {}", pl.int_range(keys))), Shop)


def run(analysis: Any, *args: Any) -> Any:
    return dp.Budget(epsilon=1).run(analysis, *args)


def to_frame(*args: Any) -> Any:
    return run(summary, *args).to_polars()


def plain(frame: pl.DataFrame, key: str) -> float:
    """The faster of polars' two engines."""
    query = frame.lazy().group_by(key).agg(pl.len(), sum=pl.sum("amount"), mean=pl.mean("amount"))
    in_memory = processor_time(lambda: query.collect(engine="in-memory"))
    return min(in_memory, processor_time(lambda: query.collect(engine="streaming")))


def speed(keys: int = 200_000) -> None:
    frame = generate(ROWS, keys)
    sales = dp.table(frame, Sale)
    header(f"Count, sum and mean for {keys:,} keys of {ROWS:,} rows, to a frame, against polars")
    forms = {
        "ints in a range": (Sale.shop, range(keys)),
        "ints in a list": (Sale.shop, list(range(keys))),
        "scattered ints in a list": (Sale.code, list(range(0, 1000 * keys, 1000))),
        "texts in a public table": (Sale.name, names(keys)),
        "texts in a list": (Sale.name, [f"shop {shop}" for shop in range(keys)]),
    }
    for form, (key, values) in forms.items():
        row(form, processor_time(partial(to_frame, sales, key, values)), plain(frame, str(key.name)))


def report(keys: int = 100_000) -> None:
    sales, budget = dp.table(generate(ROWS, keys), Sale), dp.Budget(epsilon=1)
    result = budget.run(summary, sales, Sale.shop, range(keys))
    header(f"The report for {keys:,} groups, against their analysis")
    with tempfile.TemporaryDirectory() as folder:
        writing = processor_time(lambda: dp.write_report(budget, Path(folder) / "report.html", result=result))
    row("count, sum and mean", writing, processor_time(lambda: run(summary, sales, Sale.shop, range(keys))))


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def many_keys(as_texts: bool, keys: int = 10_000_000) -> str:
    sales = dp.table(generate(ROWS, keys), Sale)
    key, values = (Sale.name, names(keys)) if as_texts else (Sale.shop, range(keys))
    start = time.process_time()
    assert run(counts, sales, key, values).to_polars().height == keys
    work = f"A count for {keys:,} {'texts in a public table' if as_texts else 'ints in a range'}, to a frame"
    return f"{work}: {duration(time.process_time() - start)}, peak memory {peak():.2f} GB."


def chain(analysis: Any, sales: dp.Table[Sale], lengths: list[int], clock: Callable[[], float]) -> str:
    times = {length: best_of(partial(run, analysis, sales, length), repeats=2, clock=clock) for length in lengths}
    return ", ".join(f"{length:,} in {duration(seconds)}" for length, seconds in times.items())


def chained_filters() -> str:
    times = chain(filtered, dp.table(generate(1, 1), Sale), [1000, 2000, 4000, 8000], time.process_time)
    return f"Chained filters on one row: {times}; peak memory {peak():.2f} GB."


def squares_on_spark() -> str:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings: dict[str, Any] = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        sales = dp.table(
            session.range(100).selectExpr("id AS shop", "id AS code", "'' AS name", "id / 100D AS amount"), Sale
        )
        times = chain(squared, sales, [6, 12, 24, 48], time.perf_counter)  # Spark works in another process
    return f"Steps of x = (x * x).clip(0, 1) in a filter on Spark: {times}."


def main() -> None:
    # Each in a process of its own, and first, since a child starts with its parent's peak.
    jobs = [partial(many_keys, False), partial(many_keys, True), chained_filters]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for job in jobs + [squares_on_spark] * bool(find_spec("pyspark")):
            print(f"\n{pool.submit(job).result()}", flush=True)
    speed()
    report()


if __name__ == "__main__":
    main()
