"""The error for the same privacy, beside the best known methods: python -m benchmarks.accuracy

Ours are real releases on made-up data. A reference is a formula, or a simulation in floats, of a published method.
"""

import math
import re
import time
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import dp_accounting
import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

import typedp as dp
from typedp import testing
from typedp.learn import regression

Floats = NDArray[np.float64]

RUNS = 100
DAYS = 365
DELTA = 1e-6


class Row(dp.Schema):
    user: dp.Col[int]
    key: dp.Col[int]
    x: dp.Col[float]


def table_of(**given: Any) -> dp.Table[Row]:
    size = len(next(iter(given.values())))
    return testing.table({name: given.get(name, np.zeros(size, int)) for name in ("user", "key", "x")}, Row)


def show(work: str, ours: float, **references: float) -> None:
    others = "; ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in references.items())
    print(f"| {work} | {ours:.4g} | {others} |", flush=True)


def multiplier() -> None:
    def least(accountant: Callable[[], Any]) -> float:
        def steps(sigma: float) -> Any:
            sampled = dp_accounting.PoissonSampledDpEvent(0.01, dp_accounting.GaussianDpEvent(sigma))
            return dp_accounting.SelfComposedDpEvent(sampled, 1000)

        return float(optimize.brentq(lambda sigma: accountant().compose(steps(sigma)).get_epsilon(1e-5) - 1, 1, 2))

    show(
        "Noise multiplier: 1,000 steps at a rate of 1%, at (1, 1e-5)",
        dp.learn.noise_multiplier(rate=0.01, steps=1000, epsilon=1, delta=1e-5),
        loss_distributions=least(dp_accounting.pld.PLDAccountant),
        Rényi=least(dp_accounting.rdp.RdpAccountant),
    )


def split(values: Floats, low: float, high: float, qs: Floats, epsilon: float, random: Any) -> list[float]:
    """Kaplan, Schnapp and Stemmer 2022, on sorted values. Each level of the recursion spends `epsilon`."""
    if not len(qs):
        return []
    middle = len(qs) // 2
    q, ends = qs[middle], np.concatenate([[low], values, [high]])
    penalties = abs(np.arange(len(values) + 1) - q * len(values)) * epsilon / (2 * max(q, 1 - q))
    rank = int(np.argmax(np.log(np.diff(ends) + 1e-300) - penalties + random.gumbel(size=len(penalties))))
    cut = random.uniform(ends[rank], ends[rank + 1])
    below = split(values[:rank], low, cut, qs[:middle] / q, epsilon, random)
    return [*below, cut, *split(values[rank:], cut, high, (qs[middle + 1 :] - q) / (1 - q), epsilon, random)]


def quantiles(name: str, values: Floats) -> None:
    random, qs, table = np.random.default_rng(0), np.arange(1, 100) / 100, table_of(x=values)
    values, column = np.sort(values), Row.x.clip(0, 100)

    def error(found: Sequence[float]) -> float:
        return float(np.mean(abs(np.searchsorted(values, found) - qs * len(values))))

    ours = [error(testing.run_seeded(run, dp.stats.quantiles, table, column, [*qs], epsilon=1)) for run in range(RUNS)]
    theirs = [error(split(values, 0, 100, qs, 1 / 7, random)) for _ in range(RUNS)]
    work = f"Mean rank error: 99 quantiles of 10,000 {name} values, at epsilon 1"
    show(work, float(np.mean(ours)), recursive_splitting=float(np.mean(theirs)))


@dp.analysis(epsilon="epsilon", rho="rho")
def count_days(days: dp.Table[Row], *, epsilon: float = 0, rho: float = 0) -> list[dp.Estimate]:
    counts = days.histogram(Row.key.clip(0, DAYS), DAYS)
    return dp.running_count(counts, rho=rho) if rho else dp.running_count(counts, epsilon=epsilon)


def tree_error(width: int) -> float:
    """A tree of odd width whose nodes are added or subtracted, at epsilon 1 (Andersson and others 2025)."""
    rest, nodes, levels = np.arange(1, DAYS + 1), 0.0, 0
    while rest.any():
        digits = (rest + width // 2) % width - width // 2
        rest, nodes, levels = (rest - digits) // width, nodes + abs(digits).mean(), levels + 1
    return levels * math.sqrt(2 * nodes)


def streams() -> None:
    nobody = table_of(key=np.zeros(0, int))

    def error(**amount: float) -> float:
        totals = [testing.run_seeded(run, count_days, nobody, **amount) for run in range(5 * RUNS)]
        return math.sqrt(np.mean(np.square(totals)))

    squares = np.cumsum(np.cumprod([1, *(1 - 0.5 / np.arange(1, DAYS))]) ** 2)
    show(
        "RMSE of a running count of 365 steps, at epsilon 1",
        error(epsilon=1),
        wide_tree=min(map(tree_error, range(3, 99, 2))),
    )
    show("The same at rho 0.5", error(rho=0.5), square_root_factorisation=math.sqrt(squares[-1] * squares.mean()))


@dp.analysis(epsilon=1, delta=DELTA)
def count_keys(users: dp.UserTable[Row]) -> dict[int, int]:
    limited = users.limit_by(Row.key, keys_per_user=100, rows_per_key=1)
    return limited.release_counts_by(Row.key, epsilon=1, delta=DELTA)


def unknown_keys() -> None:
    budget = dp.Budget(epsilon=1, delta=DELTA)
    budget.run(count_keys, testing.table({"user": [0], "key": [0], "x": [0.0]}, Row, user=Row.user))
    sigma = 10 * dp_accounting.get_sigma_gaussian(1, DELTA / 2)
    show(
        "Threshold for unknown keys: 100 for each user, at (1, 1e-6)",
        int(re.findall(r"threshold (\d+)", budget.receipt[0].noise or "")[0]),
        continuous_Gaussian=1 + sigma * stats.norm.isf(DELTA / 2 / 100),
        Laplace=1 + 100 * math.log(100 / (2 * DELTA)),
    )
    keys, optimal = 50_000, 0.0
    table = table_of(key=np.repeat(np.arange(keys), 14))
    kept = testing.run_seeded(0, dp.stats.select_keys, table, Row.key, epsilon=1, delta=DELTA)
    for _ in range(14):
        optimal = min(math.e * optimal + DELTA, 1 - (1 - optimal - DELTA) / math.e)
    show("Chance of keeping a key of 14 people, at (1, 1e-6)", len(kept) / keys, optimal_selection=optimal)


@dp.analysis(epsilon=2)
def search_twice(table: dp.Table[Row]) -> None:
    dp.above_threshold([table.count()], 0, epsilon=1)
    dp.above_threshold([abs(table.count())], 0, epsilon=1)  # which way this one moves is not known


def sparse_vector() -> None:
    budget = dp.Budget(epsilon=2)
    budget.run(search_twice, table_of(key=[0]))
    # The threshold's noise has what is left of epsilon after the queries' one or two shifts.
    scales = [float(release.scale or 0) for release in budget.receipt]
    on_counts, on_others = (math.hypot(scale, 1 / (1 - shifts / scale)) for shifts, scale in enumerate(scales, 1))
    work = "Sparse vector: noise on any queries, over that on counts"
    show(work, on_others / on_counts, Lyu_and_others=((1 + 2 ** (2 / 3)) / 2) ** 1.5)


def minibatches(rows: int = 1_000_000, features: int = 20, runs: int = 3) -> None:
    random = np.random.default_rng(0)
    points = random.uniform(-1, 1, (features, rows))
    chances = 1 / (1 + np.exp(0.5 - random.normal(size=features) @ points))
    data = {f"x{place}": column for place, column in enumerate(points)}
    kinds = dict.fromkeys(data, dp.Col[float]) | {"y": dp.Col[bool]}
    schema: Any = type("Point", (dp.Schema,), {"__annotations__": kinds})
    table = testing.table(data | {"y": random.random(rows) < chances}, schema)
    columns = [getattr(schema, name).clip(-1, 1) for name in data]

    def fit(**amount: float) -> tuple[float, float]:
        start = time.process_time()
        budgets = [dp.Budget(**amount) for _ in range(runs)]
        models = [budget.run(dp.learn.logistic_regression, table, columns, schema.y, **amount) for budget in budgets]
        seconds = (time.process_time() - start) / runs
        found = np.array([model.probability(points.T) for model in models])
        return seconds, float(np.mean(-chances * np.log(found) - (1 - chances) * np.log1p(-found)))

    print(f"\n## Logistic regression on {rows:,} rows of {features} features: means of {runs} runs\n")
    print("| cost | minibatches | all rows | times as fast | log loss with minibatches | with all rows |")
    print("|---|---|---|---|---|---|")
    for amount in ({"epsilon": 1.0}, {"epsilon": 1.0, "delta": DELTA}):
        quick, loss = fit(**amount)
        with mock.patch.object(regression, "_BATCH", rows):
            slow, least = fit(**amount)
        print(
            f"| {amount} | {quick:.1f} s | {slow:.1f} s | {slow / quick:.1f} | {loss:.5f} | {least:.5f} |", flush=True
        )


def main() -> None:
    print("\n## Error for the same privacy\n\n| work | ours | references |\n|---|---|---|")
    random = np.random.default_rng(0)
    multiplier()
    quantiles("uniform", random.uniform(0, 100, 10_000))
    quantiles("log-normal", random.lognormal(2, 0.6, 10_000).clip(0, 100))
    streams()
    unknown_keys()
    sparse_vector()
    minibatches()


if __name__ == "__main__":
    main()
