"""Exact counts and sums. The primitives that call these state their bounds."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Final

import numpy as np

from typedp.algebra.amounts import whole
from typedp.core.sensitive import Sensitive, mapping, scalar, vector
from typedp.primitives.tables import grids, operations
from typedp.primitives.tables.ball import Ball
from typedp.primitives.tables.columns import Clipped
from typedp.primitives.tables.expressions import Expression
from typedp.primitives.tables.keys import KeyColumns, PublicKeys
from typedp.primitives.tables.rows import USER, RawRows, all_present

Total = Sensitive[Any, Any, Any]

MAX_BINS: Final = 2**24
_WEIGHT_STEPS: Final = 2**20


def count(rows: RawRows) -> Total:
    ((size,),) = rows.frame.totals([], [], None)
    return scalar(size, monotone=rows.monotone)


def count_distinct(rows: RawRows, key: KeyColumns) -> Total:
    values = rows.frame.project(key.columns).filter(all_present(key.references)).group([*key.columns], {})
    return count(rows.having(values))


def add_up(rows: RawRows, values: object) -> Total:
    clipped = rows.clipped(values)
    cells, grid = clipped._cells()
    return scalar(rows.frame.count_and_sum(cells)[1], grid, monotone=rows.monotone and clipped.low >= 0)


def weigh_ends(rows: RawRows, values: object) -> Total:
    cells, _ = rows.clipped(values)._cells()
    size, total = rows.frame.count_and_sum(cells)
    return _end_weights(cells, [size], [total], rows.monotone)


def add_vectors(rows: RawRows, values: Sequence[object], max_norm: Fraction, norm: int) -> Total:
    ball = Ball(len(values), max_norm, norm)
    reals = [operations.widen(operations.number(rows.expression(value)), "float") for value in values]
    return vector(rows.frame.sum_vectors(reals, ball), ball.grid)


def histogram(rows: RawRows, values: object, bins: int) -> Total:
    bins = whole(bins, "bins", most=MAX_BINS)
    counts = np.zeros(bins, dtype=np.int64)
    for position, size in rows.frame.totals([grids.bin_of(rows.clipped(values)._limited, bins)], [], None):
        if position is not None:
            counts[position] = size
    return vector(counts, monotone=rows.monotone)


def count_users(rows: RawRows) -> Total:
    return count(rows.having(rows.frame.group([USER], {})))


def count_users_by(rows: RawRows, keys: PublicKeys) -> Total:
    pairs = rows.frame.project(keys.key.columns | rows.hidden).group([*keys.key.columns, USER], {})
    (counts,) = _align(keys, pairs.totals([*keys.key.references.values()], [], keys.wanted()), 1)
    return mapping(keys.values, counts, monotone=True)


class KeyedTotals:
    """Totals for each public key. The count and the sums of `planned` take one pass together."""

    def __init__(self, rows: RawRows, keys: PublicKeys, planned: Sequence[Expression]) -> None:
        self._rows = rows
        self._keys = keys
        self._sums: dict[Expression, list[int]] = {}
        self._counts = self._scan(list(dict.fromkeys(planned)))

    def count(self) -> Total:
        return mapping(self._keys.values, self._counts, monotone=self._rows.monotone)

    def count_present(self, values: object) -> Total:
        return mapping(self._keys.values, self._present(self._rows.expression(values)), monotone=self._rows.monotone)

    def add_up(self, values: object) -> Total:
        clipped: Clipped[Any, str, Any] = self._rows.clipped(values)
        cells, grid = clipped._cells()
        return mapping(self._keys.values, self._sum(cells), grid, monotone=self._rows.monotone and clipped.low >= 0)

    def weigh_ends(self, values: object) -> Total:
        clipped = self._rows.clipped(values)
        cells, _ = clipped._cells()
        return _end_weights(cells, self._present(clipped._node), self._sum(cells), self._rows.monotone)

    def _present(self, node: Expression) -> list[int]:
        return self._sum(operations.presence(node))

    def _sum(self, cells: Expression) -> list[int]:
        if cells not in self._sums:
            self._scan([cells])
        return self._sums[cells]

    def _scan(self, values: Sequence[Expression]) -> list[int]:
        groups = self._rows.frame.totals(self._keys.key.nodes, values, self._keys.wanted())
        counts, *sums = _align(self._keys, groups, 1 + len(values))
        self._sums.update(zip(values, sums, strict=True))
        return counts


def _end_weights(cells: Expression, counts: Sequence[int], sums: Sequence[int], monotone: bool) -> Total:
    """For each count and sum of `cells`: the weight at the low end, then the weight at the high end.

    Why: a row's cell c lies between the ends' cells l and h, so it adds h - c >= 0 and c - l >= 0, which make up
    h - l, and the grid makes that 1. Where l = h, it adds 1 at the low end.
    """
    low, high = grids.ends_of(cells)
    width = max(high - low, 1)
    # On a coarse grid, the noise would be coarse too.
    finer = max(_WEIGHT_STEPS // width, 1)
    at_high = [total - count * low for count, total in zip(counts, sums, strict=True)]
    pairs = [(count * width - upper, upper) for count, upper in zip(counts, at_high, strict=True)]
    return vector([cell * finer for pair in pairs for cell in pair], Fraction(1, width * finer), monotone=monotone)


def _align(keys: PublicKeys, groups: Sequence[tuple[Any, ...]], totals: int) -> list[list[int]]:
    """Each kind of total in the order of the public keys, with 0 for an absent key."""
    width = len(keys.key.nodes)
    aligned = [[0] * len(keys.values) for _ in range(totals)]
    for group in groups:
        if (position := keys.positions.get(group[:width])) is not None:
            for cells, total in zip(aligned, group[width:], strict=True):
                cells[position] = total
    return aligned
