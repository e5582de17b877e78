"""Loading CSV files beside polars, which gets the clean file each time and checks nothing."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import typedp as dp
from benchmarks.harness import best_of, header, row

ROWS = 3_000_000
TOWNS = ["Ash", "Elm Park", "Besançon", "Birchwood Heights"]


class Sale(dp.Schema):
    customer: dp.Col[int]
    shop: dp.Col[int]
    amount: dp.Col[float]


class PlacedSale(Sale):
    town: dp.Col[str]


def forms(clean: str) -> dict[str, bytes]:
    lines = clean.splitlines(keepends=True)

    def with_ten(odd: str) -> bytes:
        return "".join(line + odd * (at % (ROWS // 10) == 99) for at, line in enumerate(lines)).encode()

    return {
        "clean": clean.encode(),
        "ten blank lines": with_ten("\n"),
        "ten stray quotes": with_ten('1,2,3.5,5" Street\n'),
        "ten stray quotes and ten quoted cells": with_ten('1,2,3.5,5" Street\n1,2,3.5,"Ash, Kent"\n'),
        "Windows line ends": clean.replace("\n", "\r\n").encode(),
        "Windows-1252": clean.encode("cp1252"),
        "Windows-1252 and its line ends": clean.replace("\n", "\r\n").encode("cp1252"),
        "curly quotes": (curly := clean.replace("Ash", "A’s")).encode(),
        "curly quotes in Windows-1252": curly.encode("cp1252"),
    }


def main() -> None:
    draw = np.random.default_rng(0)
    numbers = {"customer": draw.integers(0, 10**6, ROWS), "shop": draw.integers(0, 1000, ROWS)}
    towns = pl.Series(TOWNS).gather(draw.integers(0, len(TOWNS), ROWS))
    frame = pl.DataFrame(numbers | {"amount": draw.uniform(0, 120, ROWS).round(2), "town": towns})
    header(f"Reading CSV, {ROWS:,} rows, against polars")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        clean, path = Path(folder) / "clean.csv", Path(folder) / "sales.csv"

        def compare(work: str, schema: type[dp.Schema]) -> None:
            both = partial(dp.read_table, path, schema), partial(pl.read_csv, clean)
            # In turns, so that a slow spell of the machine hits both alike.
            turns = [[best_of(read, repeats=2) for read in both] for _ in range(8)]
            row(work, *map(min, zip(*turns, strict=True)))

        for file in (clean, path):
            frame.drop("town").write_csv(file)
        compare("three columns of numbers", Sale)
        frame.write_csv(clean)
        for name, content in forms(frame.write_csv()).items():
            path.write_bytes(content)
            compare(f"with a column of text, {name}", PlacedSale)


if __name__ == "__main__":
    main()
