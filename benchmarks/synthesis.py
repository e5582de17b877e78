"""A synthetic Adult beside independent columns and a resample: python -m benchmarks.synthesis [PATH_TO_adult.data]

The lists of categories count as public, since the data set's description gives them.
"""

import math
import sys
import time
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import typedp as dp
from benchmarks.learning import ADULT

RUNS = 3
CATEGORIES = {"workclass": 1, "education": 3, "marital": 5, "occupation": 6, "relationship": 7, "race": 8, "sex": 9}
CATEGORIES |= {"country": 13, "income": 14}
NUMBERS = {
    "age": (0, [17, *range(20, 91, 5)]),
    "gain": (10, [0, 1, 5000, 10_000, 100_000]),
    "loss": (11, [0, 1, 1700, 2000, 5000]),
    "hours": (12, [1, 10, 20, 30, 35, 40, 41, 46, 51, 61, 71, 99]),
}


def distance(first: Any, second: Any, shape: list[int]) -> float:
    """The mean total variation over all three-way tables, for two arrays with a row of codes for each column."""

    def shares(codes: Any, axes: list[int]) -> Any:
        sizes = [shape[axis] for axis in axes]
        return np.bincount(np.ravel_multi_index(codes[axes], sizes), minlength=math.prod(sizes)) / codes.shape[1]

    triples = map(list, combinations(range(len(shape)), 3))
    return float(np.mean([np.abs(shares(first, axes) - shares(second, axes)).sum() / 2 for axes in triples]))


def main(path: Path = ADULT) -> None:
    if not path.is_file():
        return print(f"\nNo figures for synthesis: {path} is missing. Give the path of UCI's adult.data.")
    adult = pl.read_csv(path, has_header=False, infer_schema=False).drop_nulls().select(pl.all().str.strip_chars())
    data = {name: adult[:, place] for name, place in CATEGORIES.items()}
    values = {name: sorted(column.unique()) for name, column in data.items()}
    data |= {name: adult[:, place].cast(int) for name, (place, _) in NUMBERS.items()}
    values |= {name: list(pairwise(edges)) for name, (_, edges) in NUMBERS.items()}
    kinds = {name: dp.Col[int] if name in NUMBERS else dp.Col[str] for name in data}
    schema: Any = type("Person", (dp.Schema,), {"__annotations__": kinds})
    table, domain = dp.table(pl.DataFrame(data), schema), {name: (getattr(schema, name), values[name]) for name in data}

    def codes(columns: Any) -> Any:
        ends = {name: NUMBERS[name][1][1:-1] if name in NUMBERS else values[name][1:] for name in data}
        return np.array([np.searchsorted(ends[name], list(columns[name]), side="right") for name in data])

    real, shape, random = codes(data), [len(listed) for listed in values.values()], np.random.default_rng(0)
    print(f"\n## Adult, {len(shape)} columns and {math.prod(shape):.1e} cells: three-way total variation\n")
    print("| method | distance | processor time |\n|---|---|---|")
    print(f"| exact independent columns | {distance(real, random.permuted(real, axis=1), shape):.3f} | |")
    print(f"| a resample of the real rows | {distance(real, random.choice(real, len(adult), axis=1), shape):.3f} | |")
    for name, amount in {"(1, 1e-9)": {"rho": dp.to_rho(1, 1e-9)}, "epsilon 1": {"epsilon": 1}}.items():
        start = time.process_time()
        made = [dp.Budget(**amount).run(dp.learn.synthesize, table, domain, **amount) for _ in range(RUNS)]
        seconds = (time.process_time() - start) / RUNS
        found = ", ".join(f"{distance(real, codes(each.to_dict()), shape):.3f}" for each in made)
        print(f"| synthesize at {name} | {found} | {seconds:.0f} s |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
