"""Logistic regression on Adult against diffprivlib and scikit-learn.

    python -m benchmarks.learning [PATH_TO_adult.data]

The test rows are a fixed random quarter of adult.data. typedp's defaults were tuned on this file.
diffprivlib's regularisation and norm are chosen here on a part of the training rows, at no charge to its epsilon.
"""

import statistics
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from diffprivlib.models import LogisticRegression as PeerRegression
from sklearn.linear_model import LogisticRegression

import typedp as dp

ADULT = Path(__file__).resolve().parents[2] / "shared" / "data" / "adult.data"
RUNS = 11
DELTA = 1e-6
# The position of a column in the file, and a public upper bound: age, years of school, capital gain and loss, hours.
NUMBERS = {0: 100, 4: 16, 10: 100_000, 11: 5000, 12: 100}
CATEGORIES = {"5 numbers": [], "+ 4 categories": [5, 6, 7, 9], "+ 8 categories": [1, 3, 5, 6, 7, 8, 9, 13]}


def features_of(adult: pl.DataFrame, categories: list[int]) -> Any:
    """Numbers from 0 to 1, then a 0 or 1 for each category. The lists of categories count as public."""
    numbers = [adult[:, place].cast(pl.Float64).to_numpy() / most for place, most in NUMBERS.items()]
    dummies = [adult[:, place].to_dummies().to_numpy() for place in categories]
    return np.column_stack([*numbers, *dummies]).astype(float)


def our_trainer(rows: Any, labels: Any) -> Callable[..., dp.learn.LogisticModel]:
    data = {f"x{i}": column if i < len(NUMBERS) else column > 0 for i, column in enumerate(rows.T)} | {"y": labels}
    kinds = {name: dp.Col[bool] if column.dtype == bool else dp.Col[float] for name, column in data.items()}
    schema: Any = type("Row", (dp.Schema,), {"__annotations__": kinds})
    table, columns = dp.table(data, schema), [getattr(schema, name) for name in data]
    features = [*(column.clip(0, 1) for column in columns[: len(NUMBERS)]), *columns[len(NUMBERS) : -1]]

    def train(*, epsilon: float = 0, rho: float = 0) -> dp.learn.LogisticModel:
        budget = dp.Budget(rho=rho) if rho else dp.Budget(epsilon=epsilon)
        return budget.run(dp.learn.logistic_regression, table, features, schema.y, epsilon=epsilon, rho=rho)

    return train


def train_peer(rows: Any, labels: Any, data_norm: float, strength: float = 1) -> Any:
    return PeerRegression(epsilon=1, data_norm=data_norm, C=strength).fit(rows, labels)


def accuracy(train: Callable[[], Any], rows: Any, labels: Any, runs: int = RUNS) -> float:
    return 100 * statistics.median(float(np.mean(train().predict(rows) == labels)) for _ in range(runs))


def best_peer_settings(rows: Any, labels: Any, data_norm: float) -> tuple[float, float]:
    cut = len(labels) * 4 // 5

    def score(settings: tuple[float, float]) -> float:
        return accuracy(partial(train_peer, rows[:cut], labels[:cut], *settings), rows[cut:], labels[cut:], runs=3)

    return max(product((data_norm, data_norm * 0.8), (0.01, 0.1, 1)), key=score)


def compare_accuracy(path: Path) -> None:
    adult = pl.read_csv(path, has_header=False, infer_schema=False).drop_nulls().select(pl.all().str.strip_chars())
    labels = adult[:, 14].str.starts_with(">").to_numpy()
    train, test = np.split(np.random.default_rng(0).permutation(len(labels)), [len(labels) * 3 // 4])
    print(f"\n## Adult at epsilon 1: median test accuracy of {RUNS} runs, in percent\n")
    print(f"| features | not private | ours, pure | ours, delta {DELTA:g} | diffprivlib, pure | diffprivlib tuned |")
    print("|---|---|---|---|---|---|")
    for name, categories in CATEGORIES.items():
        rows = features_of(adult, categories)
        seen, unseen = (rows[train], labels[train]), (rows[test], labels[test])
        data_norm, ours = float(np.sqrt(len(NUMBERS) + len(categories))), our_trainer(*seen)
        plain = 100 * LogisticRegression(C=1000, max_iter=2000).fit(*seen).score(*unseen)
        pure = accuracy(partial(ours, epsilon=1), *unseen)
        approximate = accuracy(partial(ours, rho=dp.to_rho(1, DELTA)), *unseen)
        peer = accuracy(partial(train_peer, *seen, data_norm), *unseen)
        tuned = accuracy(partial(train_peer, *seen, *best_peer_settings(*seen, data_norm)), *unseen)
        figures = " | ".join(f"{figure:.1f}" for figure in (plain, pure, approximate, peer, tuned))
        print(f"| {name} ({rows.shape[1]}) | {figures} |", flush=True)


def main(adult: Path = ADULT) -> None:
    if adult.is_file():
        compare_accuracy(adult)
    else:
        print(f"\nNo accuracy figures: {adult} is missing. Give the path of UCI's adult.data.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
