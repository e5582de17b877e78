"""How often intervals cover the truth, and how wide they are beside statsmodels': python -m benchmarks.inference [RUNS]

Each run draws a new table. A tenth of the people buy, and what they spend is skewed and grows with their visits.
"""

import sys
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import statsmodels.api as sm

import typedp as dp

SETTINGS = {
    "500 people, epsilon 1,000": (500, {"epsilon": 1000}),
    "20,000 people, epsilon 10": (20_000, {"epsilon": 10}),
    "20,000 people, epsilon 1": (20_000, {"epsilon": 1}),
    "20,000 people, epsilon 0.1": (20_000, {"epsilon": 0.1}),
    "20,000 people, rho 0.0005": (20_000, {"rho": 0.0005}),
    "500 people, epsilon 0.1": (500, {"epsilon": 0.1}),
}


class Shopper(dp.Schema):
    treated: dp.Col[bool]
    visits: dp.Col[int]
    spent: dp.Col[float]


SPENT = Shopper.spent.clip(0, 100)
# A buyer spends a beta(2, 5) share of 50 + 5 · visits. The treatment does nothing.
INTERCEPT, SLOPE = 0.1 * 50 * 2 / 7, 0.1 * 5 * 2 / 7


def simulate(size: int, amount: dict[str, Any], runs: int) -> list[str]:
    hits, ratios = defaultdict(list), defaultdict(list)
    for seed in range(runs):
        random = np.random.default_rng([size, seed])
        treated, visits = random.random(size) < 0.5, random.integers(0, 10, size)
        spent = (random.random(size) < 0.1) * random.beta(2, 5, size) * (50 + 5 * visits)
        table = dp.testing.table({"treated": treated, "visits": visits, "spent": spent}, Shopper)

        def run(analysis: Any, *arguments: Any, seed: int = seed, table: Any = table) -> Any:
            return dp.testing.run_seeded(seed, analysis, table, *arguments, **amount)

        model = run(dp.stats.linear_regression, [Shopper.treated, Shopper.visits.clip(0, 9)], SPENT)
        found = {
            "mean": (run(dp.stats.population_mean, SPENT), INTERCEPT + 4.5 * SLOPE, []),
            "difference": (run(dp.stats.difference_of_means, Shopper.treated, SPENT), 0, [treated]),
            "slope": (model.weights[1], SLOPE, [treated, visits]),
        }
        for name, (estimate, truth, features) in found.items():
            low, high = estimate.interval()
            hits[name].append(low <= truth <= high)
            if seed < 50:
                peer = sm.OLS(spent, np.column_stack([np.ones(size), *features])).fit(cov_type="HC1").conf_int()[-1]
                ratios[name].append((high - low) / (peer[1] - peer[0]))
        test = run(dp.stats.independence_test, Shopper.treated, [False, True], Shopper.visits // 3, range(4))
        hits["test"].append(test.p_value <= 0.05)
    cells = [f"{100 * np.mean(hits[name]):.1f} ({np.median(ratios[name]):.2f})" for name in ratios]
    return [*cells, f"{100 * np.mean(hits['test']):.1f}"]


def hierarchy_errors(branches: tuple[int, ...], runs: int = 200) -> list[str]:
    """The root mean square error at each level, at epsilon 1. Each leaf holds a geometric number of people."""
    keys = list(np.ndindex(*branches))
    rows = np.repeat(keys, np.random.default_rng(0).geometric(0.05, len(keys)) - 1, axis=0)
    schema: Any = type("Resident", (dp.Schema,), {"__annotations__": dict.fromkeys("abc", dp.Col[int])})
    table = dp.testing.table(dict(zip("abc", rows.T, strict=True)), schema)
    truth = Counter(tuple(row[:length]) for row in rows.tolist() for length in range(4))
    errors = defaultdict(list)
    for seed in range(runs):
        found = dp.testing.run_seeded(seed, dp.stats.hierarchy, table, [schema.a, schema.b, schema.c], keys, epsilon=1)
        for key, count in found.items():
            errors[len(key)].append(count - truth[key])
    return [f"{np.sqrt(np.mean(np.square(level))):.1f}" for level in errors.values()]


def main(runs: int = 1000) -> None:
    print(f"\n## Inference: percent of {runs:,} runs, and in brackets the width over statsmodels' HC1\n")
    print("| | mean covers | A/A difference covers | slope covers | independence is rejected |\n|---|---|---|---|---|")
    for name, (size, amount) in SETTINGS.items():
        print(f"| {name} | {' | '.join(simulate(size, amount, runs))} |", flush=True)
    ratio = np.exp(-1 / 4)
    print(f"\n## Hierarchy: RMSE by level. Four levels released apart have {np.sqrt(2 * ratio) / (1 - ratio):.1f}\n")
    print("| children at each level | total | 1 | 2 | 3 |\n|---|---|---|---|---|")
    for branches in ((4, 5, 6), (20, 10, 10)):
        print(f"| {branches} | {' | '.join(hierarchy_errors(branches))} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
