"""How close a synthetic table is to the test data that it imitates."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np

from typedp import Schema, Table, analysis, laplace
from typedp.learn.domains import Axes, Domain, cell_of, cells_in, code_of, shown_values, sizes_of
from typedp.learn.synthetic_table import SyntheticTable
from typedp.stats.features import Floats, all_present, count_places
from typedp.testing.running import run_noiseless

R = TypeVar("R", bound=Schema)

_MOST_CELLS = 250_000
_MOST_TABLES = 500
_WORST = 10


class Shares(NamedTuple):
    test: float
    synthetic: float


@dataclass(frozen=True)
class Fidelity:
    """Distances are total variation: the share of rows that would have to change, from 0 to 1."""

    distance: dict[int, float]
    """The mean distance over the tables of counts by 1, 2 and 3 columns."""
    worst_pairs: dict[tuple[str, ...], float]
    shares: dict[str, dict[Any, Shares]]
    """For each column, each value's share of the rows."""


def judge(synthetic: SyntheticTable, table: Table[R, str], domain: Domain[R]) -> Fidelity:
    """Compare a synthetic table with test data, in the domain that it was made with. `write_report` plots the result.

    Tables of over 250,000 cells are left out, and of more than 500 tables of one width, a fixed sample is taken.
    """
    shape, names = sizes_of(domain), list(domain)
    if not isinstance(synthetic, SyntheticTable) or synthetic._domain != shown_values(domain):
        raise ValueError("judge takes a SyntheticTable, a test table, and the domain that the first was made with")
    if not isinstance(table, Table):
        raise TypeError(f"judge takes a Table of test data, as dp.testing.table gives, not a {type(table).__name__}")
    tables: list[Axes] = []
    for ways in (1, 2, 3):
        small = [axes for axes in combinations(range(len(names)), ways) if cells_in(shape, axes) <= _MOST_CELLS]
        tables += small if len(small) <= _MOST_TABLES else random.Random(0).sample(small, _MOST_TABLES)
    real = dict(zip(tables, map(_shares, run_noiseless(_counts, table, domain, tables)), strict=True))
    if not any(shares.any() for shares in real.values()):
        raise ValueError("No row of the test table lies in the domain, so there is nothing to compare with")
    made = {axes: _shares(synthetic.counts(*(names[axis] for axis in axes))) for axes in tables}
    distances = {axes: float(np.abs(real[axes] - made[axes]).sum() / 2) for axes in tables}
    by_width = {ways: [axes for axes in tables if len(axes) == ways] for ways in (1, 2, 3)}
    worst = sorted(by_width[2], key=lambda axes: -distances[axes])[:_WORST]
    shares = {}
    for (axis,) in by_width[1]:
        both = map(Shares, real[axis,].tolist(), made[axis,].tolist())
        shares[names[axis]] = dict(zip(domain[names[axis]][1], both, strict=True))
    return Fidelity(
        {ways: fmean(distances[axes] for axes in found) for ways, found in by_width.items() if found},
        {tuple(names[axis] for axis in axes): distances[axes] for axes in worst},
        shares,
    )


@analysis(epsilon="len(tables)")
def _counts(table: Table[R, str], domain: Domain[R], tables: Sequence[Axes]) -> list[Any]:
    codes, shape = [code_of(column, values) for column, values in domain.values()], sizes_of(domain)
    rows = table.where(all_present(codes))
    return [
        laplace(count_places(rows, cell_of(codes, shape, axes), cells_in(shape, axes)), epsilon=1) for axes in tables
    ]


def _shares(counts: Any) -> Floats:
    return np.asarray(counts.ravel() / max(1, counts.sum()))
