"""A distribution over rows that follows noisy tables of counts, and is otherwise as even as it can be.

It is a product of one factor for each measured set of columns (McKenna, Sheldon and Miklau 2019). Summing the columns
out one at a time turns that into a chain of conditional tables, from which both counts and rows follow. All of it is
post-processing. The `mbi` library fits such models too, but compiles for seconds whenever a table is added.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from string import ascii_letters
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from typedp.learn.domains import Axes, cells_in
from typedp.stats.features import Floats

Tables: TypeAlias = dict[Axes, Floats]

_TINY: Final = 1e-250
_GOLDEN: Final = (math.sqrt(5) - 1) / 2


class GraphicalModel:
    def __init__(self, shape: Sequence[int]) -> None:
        self._shape = tuple(shape)
        self._logs: Tables = {}
        self._counts: Tables = {}
        self._weights: dict[Axes, float] = {}
        """One over the variance of each table's noise."""
        self._cliques: dict[int, Axes] = {}
        """For each column in the order of summing out, the columns that its conditional table spans."""
        self._rate = 1.0
        self._cells: Callable[[int], int] = cache(lambda mask: cells_in(shape, _axes(mask)))

    @property
    def size(self) -> float:
        """The number of rows, from the totals of all measurements."""
        weights = [weight / self._counts[axes].size for axes, weight in self._weights.items()]
        return max(1.0, float(np.average([counts.sum() for counts in self._counts.values()], weights=weights)))

    def cells_with(self, axes: Axes) -> int:
        """The size that the model would have if these columns were measured together too."""
        return sum(self._cells(mask) for _, mask in self._eliminated([*self._logs, axes]))

    def measure(self, axes: Axes, counts: Floats, deviation: float) -> None:
        """`axes` must rise. Each column must be measured by itself before the model is used."""
        counts, weight = counts.reshape([self._shape[axis] for axis in axes]), deviation**-2
        before = self._weights.get(axes, 0)
        self._counts[axes] = (before * self._counts.get(axes, 0) + weight * counts) / (before + weight)
        self._weights[axes] = before + weight
        self._logs.setdefault(axes, np.log(np.maximum(counts, deviation / 2)) if len(axes) == 1 else 0 * counts)
        self._cliques = {column: _axes(mask) for column, mask in self._eliminated(self._logs)}

    def fit(self, steps: int) -> None:
        """Lower the weighted squared error by mirror descent, with momentum that is dropped when it overshoots."""
        size, heaviest = self.size, max(self._weights.values())
        targets = {axes: counts / size for axes, counts in self._counts.items()}

        def judged(logs: Tables) -> tuple[float, Tables]:
            errors = {axes: shares - targets[axes] for axes, shares in self._shares(logs).items()}
            slopes = {axes: error * (self._weights[axes] / heaviest) for axes, error in errors.items()}
            return sum(float(np.vdot(slopes[axes], error)) for axes, error in errors.items()), slopes

        probe, streak = self._logs, 0
        loss, slopes = judged(probe)
        for _ in range(steps):
            stepped = {axes: probe[axes] - self._rate * slopes[axes] for axes in probe}
            push = streak / (streak + 3)
            ahead = {axes: logs + push * (logs - self._logs[axes]) for axes, logs in stepped.items()}
            new_loss, new_slopes = judged(ahead)
            if new_loss <= loss:
                self._logs, probe, loss, slopes, streak = stepped, ahead, new_loss, new_slopes, streak + 1
                self._rate = min(self._rate * 1.01, 1e4)
            else:
                self._logs, streak, self._rate = probe, 0, max(self._rate * 0.6, 1e-3)

    def rows(self, count: int) -> NDArray[np.int32]:
        """The place of each row's value, for each column.

        Rows that are alike so far stand together and get evenly spread draws, which errs less than independent ones.
        """
        random, conditionals = np.random.default_rng(0), self._conditionals(self._logs)
        rows = np.zeros((len(self._shape), count), np.int32)
        order = np.arange(count)
        for column, clique in reversed(self._cliques.items()):
            group = np.zeros(count, np.int64)
            for given in _without(clique, column):
                group = group * self._shape[given] + rows[given]
            order = order[_sorting(group[order])]
            below = np.moveaxis(conditionals[column], clique.index(column), -1).reshape(-1, self._shape[column])
            ladder = (below.cumsum(axis=1).clip(0, 1) + np.arange(len(below))[:, None]).ravel()
            draws = group[order] + (np.arange(count) * _GOLDEN + random.random()) % 1
            places = np.searchsorted(ladder, draws, side="right") - group[order] * self._shape[column]
            rows[column, order] = places.clip(0, self._shape[column] - 1)
            order = order[_sorting(rows[column, order])]
        return rows

    def _eliminated(self, sets: Iterable[Axes]) -> Iterator[tuple[int, int]]:
        """Each column with its clique as a bit mask, always taking the column whose clique is smallest."""
        around = {column: 1 << column for column in range(len(self._shape))}
        for axes in sets:
            for column in axes:
                around[column] |= sum(1 << axis for axis in axes)
        while around:
            column = min(around, key=lambda column: self._cells(around[column]))
            yield column, (clique := around.pop(column))
            for other in _without(_axes(clique), column):
                around[other] = (around[other] | clique) & ~(1 << column)

    def _home(self, axes: Axes) -> int:
        """The first of these columns to be summed out. Its clique holds them all."""
        return next(column for column in self._cliques if column in axes)

    def _conditionals(self, logs: Mapping[Axes, Floats]) -> dict[int, Floats]:
        waiting: dict[int, list[tuple[Axes, Floats]]] = {column: [] for column in self._cliques}
        for axes, table in logs.items():
            waiting[self._home(axes)].append((axes, np.exp(np.maximum(table - table.max(), -50))))
        conditionals = {}
        for column, clique in self._cliques.items():
            product = np.ones([1] * len(clique))
            for axes, factor in sorted(waiting[column], key=lambda item: item[1].size):
                product = product * self._spread(factor, axes, clique)
            product += _TINY
            total = product.sum(axis=clique.index(column), keepdims=True)
            conditionals[column] = product / total
            if rest := _without(clique, column):
                waiting[self._home(rest)].append((rest, total / total.max()))
        return conditionals

    def _shares(self, logs: Mapping[Axes, Floats]) -> Tables:
        joints = self._conditionals(logs)

        def shares(axes: Axes) -> Floats:
            home = self._home(axes)
            clique = self._cliques[home]
            kept = "".join(ascii_letters[clique.index(axis)] for axis in axes)
            return np.array(np.einsum(f"{ascii_letters[: len(clique)]}->{kept}", joints[home]))

        for column, clique in reversed(self._cliques.items()):
            if rest := _without(clique, column):
                joints[column] *= self._spread(shares(rest), rest, clique)
        return {axes: shares(axes) for axes in logs}

    def _spread(self, table: Floats, axes: Axes, clique: Axes) -> Floats:
        return table.reshape([self._shape[axis] if axis in axes else 1 for axis in clique])


def _axes(mask: int) -> Axes:
    return tuple(axis for axis in range(mask.bit_length()) if mask >> axis & 1)


def _without(axes: Axes, column: int) -> Axes:
    return tuple(axis for axis in axes if axis != column)


def _sorting(keys: NDArray[np.integer]) -> NDArray[np.intp]:
    """NumPy sorts 16-bit numbers in linear time."""
    return np.argsort(keys.astype(np.uint16) if keys.max() < 2**16 else keys, kind="stable")
