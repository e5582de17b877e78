"""Exact counts and sums. The primitives that call these state their bounds."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from typedp.algebra.amounts import whole
from typedp.core.cells import as_array
from typedp.core.sensitive import Sensitive, mapping, scalar, vector
from typedp.primitives.tables import grids, operations
from typedp.primitives.tables.ball import Ball
from typedp.primitives.tables.columns import Clipped
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.expressions import Expression, constant
from typedp.primitives.tables.keys import KeyColumns
from typedp.primitives.tables.public_keys import PublicKeys
from typedp.primitives.tables.rows import USER, RawRows, all_present

Total = Sensitive[Any, Any, Any]
Cells = NDArray[Any]

MAX_BINS: Final = 2**24
_WEIGHT_STEPS: Final = 2**20
_POSITIONS: Final = 2**30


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
    return _weights(cells, as_array([size]), [as_array([total])], None, rows.monotone)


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
    (counts,) = _aligned(pairs, keys, [*keys.key.references.values()], [])
    return mapping(keys.values, counts, monotone=True)


class KeyedTotals:
    """Totals for each public key. The count and the sums of `planned` take one pass together, when first needed."""

    def __init__(self, rows: RawRows, keys: PublicKeys, planned: Sequence[Expression]) -> None:
        self.rows = rows
        self.keys = keys
        self._planned = planned
        self._found: dict[Expression | None, Cells] = {}
        self._occupied: dict[Expression, list[Cells]] = {}

    def _cells(self, node: Expression | None, grid: Fraction | None, monotone: bool, keyed: bool) -> Total:
        """A vector in the order of the keys, or a mapping if `keyed`."""
        (cells,) = self._sums(node)
        if keyed:
            return mapping(self._key_tuple, cells, grid, monotone=monotone)
        return vector(cells, grid, monotone=monotone)

    @cached_property
    def _key_tuple(self) -> tuple[Any, ...]:
        return tuple(self.keys.values)

    def count(self, *, keyed: bool = True) -> Total:
        return self._cells(None, None, self.rows.monotone, keyed)

    def count_present(self, values: object) -> Total:
        return self._cells(operations.presence(self.rows.expression(values)), None, self.rows.monotone, True)

    def count_distinct(self, values: KeyColumns) -> Total:
        key = self.keys.key
        present = self.rows.frame.project(key.columns | values.columns).filter(all_present(values.references))
        (counts,) = _aligned(
            present.group([*key.columns, *values.columns], {}), self.keys, [*key.references.values()], []
        )
        return vector(counts, monotone=self.rows.monotone)

    def add_up(self, values: object, *, keyed: bool = True) -> Total:
        clipped: Clipped[Any, str, Any] = self.rows.clipped(values)
        cells, grid = clipped._cells()
        grid = grid if keyed else grid or Fraction(1)
        return self._cells(cells, grid, self.rows.monotone and clipped.low >= 0, keyed)

    def weigh_ends(self, values: object, *, middle: bool, nulls: bool) -> Total:
        clipped = self.rows.clipped(values)
        cells, _ = clipped._cells()
        summed = _position_and_square(cells) if middle else [cells]
        sizes, present, *sums = self._sums(None, operations.presence(clipped._node), *summed)
        return _weights(summed[0], present, sums, sizes - present if nulls else None, self.rows.monotone)

    def occupied_bins(self, values: object, bins: int) -> list[Cells]:
        """The key's position, the bin and the count, for each bin of `histogram` that holds rows of a key."""
        node = grids.bin_of(self.rows.clipped(values)._limited, bins)
        if node not in self._occupied:
            present = self.rows.frame.filter(operations.is_present(node))
            self._occupied[node] = present.totals_at(self.keys.values._listing, [*self.keys.key.nodes, node], [])
        return self._occupied[node]

    def _sums(self, *wanted: Expression | None) -> list[Cells]:
        """None stands for the count."""
        if any(node not in self._found for node in wanted):
            nodes = [node for node in dict.fromkeys([*self._planned, *wanted]) if node and node not in self._found]
            found = _aligned(self.rows.frame, self.keys, self.keys.key.nodes, nodes)
            self._found |= zip([None, *nodes], found, strict=True)
        return [self._found[node] for node in wanted]


def _position_and_square(cells: Expression) -> list[Expression]:
    """An int a from 0 to w = 2**30 that rises with `cells`, and a**2 / w rounded up."""
    low, high = grids.ends_of(cells)
    offset = operations.arithmetic("subtract", cells, constant(low, "int")) if high - low < 2**63 else cells
    share = operations.real("divide", offset, constant(float(max(high - low, 1)), "float"))
    start = 0.0 if high - low < 2**63 else low / (high - low)
    share = operations.real("subtract", share, constant(start, "float"))
    position = Expression("steps", "int", share, settings=(0.0, 1.0, float(_POSITIONS)))
    square = Expression("small_multiply", "int", position, position)
    raised = Expression("small_add", "int", square, constant(_POSITIONS - 1, "int"))
    return [position, operations.floor_divide(raised, constant(_POSITIONS, "int"))]


def _weights(cells: Expression, counts: Cells, sums: Sequence[Cells], nulls: Cells | None, monotone: bool) -> Total:
    """For each count, with its sum of `cells` and perhaps of their squares: weights at the ends and in the middle.

    Why a row adds at least 0 to each and 1 in all: its cell is a above the low end's, with 0 <= a <= w, and the grid
    makes w into 1. It adds (w - a, a), or with its square s, (w - 2a + s, 2a - 2s, s). There s is a**2 / w rounded up,
    so s <= a, and s >= 2a - w since (w - a)**2 >= 0. A null adds w to a cell of its own, or nothing.
    """
    low, high = grids.ends_of(cells)
    width = max(high - low, 1)
    # On a coarse grid, the noise would be coarse too.
    finer = max(_WEIGHT_STEPS // width, 1)
    most = max(int(part.max(initial=1)) for part in (counts, nulls) if part is not None)
    exact = np.int64 if most * max(abs(low), abs(high), width) * finer < 2**60 else object
    counts, first, *square = (part.astype(exact, copy=False) for part in (counts, *sums))
    above = first - counts * low
    parts = [counts * width - above, above]
    if square:
        parts = [parts[0] - above + square[0], 2 * (above - square[0]), square[0]]
    if nulls is not None:
        parts.append(nulls.astype(exact, copy=False) * width)
    return vector(np.stack(parts, axis=1).ravel() * finer, Fraction(1, width * finer), monotone=monotone)


def _aligned(frame: Frame, keys: PublicKeys, nodes: Sequence[Expression], values: Sequence[Expression]) -> list[Cells]:
    """The count and each sum in the order of the public keys, with 0 for an absent key."""
    if not (size := len(keys.values)):
        return [np.zeros(0, np.int64)] * (1 + len(values))
    places, *found = frame.totals_at(keys.values._listing, nodes, values)
    aligned = [np.zeros(size, column.dtype) for column in found]
    for cells, column in zip(aligned, found, strict=True):
        cells[places] = column
    return aligned
