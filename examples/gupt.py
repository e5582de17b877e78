"""GUPT: make any estimator private, without reading it, by averaging its results on random blocks of people."""

import random
import statistics
from typing import Any

import typedp as dp
from typedp import untrusted


class Worker(dp.Schema):
    experience: dp.Col[float]
    wage: dp.Col[float]


def fit_line(rows: list[dict[str, Any]]) -> tuple[float, float]:
    """The analyst's code: ordinary least squares, which knows nothing of privacy."""
    return statistics.linear_regression([row["experience"] for row in rows], [row["wage"] for row in rows])


@dp.analysis(epsilon=2)
def wage_line(workers: dp.Table[Worker], estimator: untrusted.Program) -> list[dp.Estimate]:
    return untrusted.sample_and_aggregate(workers, estimator, blocks=40, low=[0, 5], high=[1, 25], epsilon=2)


def main() -> None:
    draw = random.Random(1)
    years = [draw.uniform(0, 40) for _ in range(2000)]
    workers = dp.table({"experience": years, "wage": [12 + 0.4 * y + draw.gauss(0, 3) for y in years]}, Worker)

    estimator = untrusted.Program(fit_line, seconds=0.03)
    budget = dp.Budget(epsilon=2)
    slope, intercept = budget.run(wage_line, workers, estimator)
    print(f"slope, truly 0.4:    {slope!r}")
    print(f"intercept, truly 12: {intercept!r}")


if __name__ == "__main__":
    main()
