"""MWEM: multiplicative weights, with the exponential mechanism choosing what to measure."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, Final, TypeVar

import numpy as np

from typedp import Amount, Col, Outline, Schema, Table, analysis, error_bar, exponential, release, stack, whole
from typedp.learn.domains import Axes, Domain, cell_of, cells_in, check_values, code_of, shown_values, sizes_of
from typedp.learn.synthetic_table import SyntheticTable
from typedp.stats.arguments import OVERFLOWING, check_amounts
from typedp.stats.features import Floats, all_present, count_places

R = TypeVar("R", bound=Schema)

MAX_CELLS: Final = 2**22
MAX_COLUMNS: Final = 22
MAX_MARGINALS: Final = 2000
MAX_ROUNDS: Final = 1000

_MOST_ROWS: Final = 2**53
_SWEEPS: Final = 4


class _Fit:
    """A weight for each cell of the domain, which follows the released marginals."""

    def __init__(self, shape: Sequence[int], size: int) -> None:
        self._size = min(max(size, 1), _MOST_ROWS)
        self._measured: defaultdict[Axes, list[Floats]] = defaultdict(list)
        self.weights = np.full(shape, self._size / math.prod(shape))

    def marginal(self, axes: Axes) -> Floats:
        return np.asarray(np.einsum(self.weights, range(self.weights.ndim), axes)).ravel()

    def learn(self, axes: Axes, counts: Floats, noise: float) -> None:
        """Scale the weights toward each marginal measured so far. Cells that are within the noise move slowly."""
        self._measured[axes].append(counts)
        for _ in range(_SWEEPS):
            for known, measurements in self._measured.items():
                target = np.maximum(np.mean(measurements, axis=0), 0)
                factors = (target + noise + 1e-3) / (self.marginal(known) + noise + 1e-3)
                shape = [length if axis in known else 1 for axis, length in enumerate(self.weights.shape)]
                self.weights *= factors.reshape(shape)
            self.weights *= self._size / self.weights.sum()


def _check(table: Outline, domain: Any, rounds: Any, ways: int, epsilon: Amount, rho: Amount) -> None:
    check_amounts(epsilon, rho, OVERFLOWING)
    sizes = sizes_of(domain)
    if (cells := math.prod(sizes)) > MAX_CELLS or len(sizes) > MAX_COLUMNS:
        raise ValueError(
            f"The domain may have {MAX_COLUMNS} columns and {MAX_CELLS:,} combinations of values, "
            f"but has {len(sizes)} and {cells:,}. Use coarser bins, or dp.learn.synthesize"
        )
    check_values(table, domain)
    whole(ways, "ways", most=MAX_COLUMNS)
    if (marginals := math.comb(len(sizes), ways)) > MAX_MARGINALS:
        raise ValueError(f"ways={ways} gives {marginals:,} marginals, but at most {MAX_MARGINALS:,} are allowed")
    if rounds is not None:
        whole(rounds, "rounds", most=MAX_ROUNDS)


@analysis(epsilon="epsilon", rho="rho", validate=_check)
def mwem(
    table: Table[R, str],
    domain: Domain[R],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    rounds: int | None = None,
    ways: int = 2,
) -> SyntheticTable:
    """A synthetic table whose counts by any `ways` of its columns are close to the real ones.

    `domain` gives each column a name and its public values; rows with another value are left out. Each round picks a
    marginal that fits badly and measures it. By default there are two rounds for each column.
    """
    codes = [code_of(column, values) for column, values in domain.values()]
    shape = sizes_of(domain)
    rows = table.where(all_present(codes))
    fit = _Fit(shape, release(rows.count(), epsilon=epsilon / 20, rho=rho / 20))
    workload = list(combinations(range(len(shape)), min(ways, len(shape))))
    chosen = min(2 * len(shape), len(workload)) if rounds is None else rounds
    _improve(rows, codes, workload, fit, chosen, epsilon=epsilon * 0.95, rho=rho * 0.95)
    return SyntheticTable(shown_values(domain), fit.weights)


@analysis(epsilon="epsilon", rho="rho")
def _improve(
    rows: Table[R, str],
    codes: Sequence[Col[int, R]],
    workload: Sequence[Axes],
    fit: _Fit,
    rounds: int,
    *,
    epsilon: Amount,
    rho: Amount,
) -> None:
    shape = fit.weights.shape
    sizes = [cells_in(shape, axes) for axes in workload]
    marginals = [count_places(rows, cell_of(codes, shape, axes), cells_in(shape, axes)) for axes in workload]
    for _ in range(rounds):
        noise = error_bar(marginals[0], epsilon=epsilon * 0.75 / rounds, rho=rho * 0.75 / rounds)(0.6)
        # A marginal is worth measuring as far as its error exceeds the noise that a measurement brings.
        gains = stack(
            [
                abs(marginals[place] - np.rint(fit.marginal(axes)).astype(np.int64)).total() - noise * sizes[place]
                for place, axes in enumerate(workload)
            ]
        )
        if rho:
            worst = exponential(gains, rho=rho / 4 / rounds)
            counts = release(marginals[worst], rho=rho * 0.75 / rounds)
        else:
            worst = exponential(gains, epsilon=epsilon / 4 / rounds)
            counts = release(marginals[worst], epsilon=epsilon * 0.75 / rounds)
        fit.learn(workload[worst], counts.astype(float), noise)
