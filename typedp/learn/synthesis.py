"""A synthetic table by the plan of AIM (McKenna, Mullins, Sheldon and Miklau 2022), with a fixed number of rounds.

Each round chooses a small table of counts that the model fits badly, releases it, and fits the model again.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, Final, TypeVar

import numpy as np
from numpy.typing import NDArray

from typedp import Amount, Col, Outline, Schema, Table, analysis, error_bar, release, select, stack
from typedp.learn.domains import Axes, Domain, cell_of, cells_in, check_values, code_of, shown_values, sizes_of
from typedp.learn.graphical_model import GraphicalModel
from typedp.learn.synthetic_table import SyntheticTable
from typedp.stats.arguments import OVERFLOWING_POWERS, check_amounts
from typedp.stats.features import all_present, count_places
from typedp.stats.sampling import Reach

R = TypeVar("R", bound=Schema)

MAX_COLUMNS: Final = 50
MAX_VALUES: Final = 10_000

_ALONE: Final = 0.12
"""The share of the budget for each column by itself."""
_MEASURING: Final = 0.9
"""The share of a round for measuring a table. The rest is for choosing it."""

_MODEL_CELLS: Final = 250_000
_TABLE_CELLS: Final = 50_000
_MOST_TRIPLES: Final = 500
_PROBE_ROWS: Final = 100_000
_DRAWN_ROWS: Final = 2_000_000
_MOST_ROWS: Final = 2.0**53
_STEPS_IN_A_ROUND: Final = 60
_LAST_STEPS: Final = 300
_FAR: Final = 1 - 1e-6


def _check(table: Outline, domain: Any, epsilon: Amount, rho: Amount) -> None:
    check_amounts(epsilon, rho, OVERFLOWING_POWERS)
    sizes = sizes_of(domain)
    if len(sizes) > MAX_COLUMNS or max(sizes) > MAX_VALUES:
        raise ValueError(
            f"The domain may have {MAX_COLUMNS} columns of {MAX_VALUES:,} values each, "
            f"but has {len(sizes)} of up to {max(sizes):,}"
        )
    check_values(table, domain)


@analysis(epsilon="epsilon", rho="rho", validate=_check)
def synthesize(table: Table[R, str], domain: Domain[R], *, epsilon: Amount = 0, rho: Amount = 0) -> SyntheticTable:
    """A synthetic table whose counts by any few of its columns are close to the real ones.

    `domain` gives each column a name and its public values; rows with another value are left out. A value may be a
    range `(low, high)`, which comes back as numbers. With many columns, a `rho` is far more accurate than an epsilon.
    """
    codes, shape = [code_of(column, values) for column, values in domain.values()], sizes_of(domain)
    rows, model = table.where(all_present(codes)), GraphicalModel(shape)
    deviation = _measure_columns(rows, codes, shape, model, epsilon=epsilon * _ALONE, rho=rho * _ALONE)
    # More rounds find more patterns, but each is noisier, so their number grows slowly with the rows over the noise.
    clarity = math.log10(max(1.0, model.size / deviation))
    rounds = max(1, round(len(shape) * min(max(clarity - 0.5, 0.5), 4 if rho else 3)))
    _measure_tables(rows, codes, shape, model, rounds, epsilon=epsilon * (1 - _ALONE), rho=rho * (1 - _ALONE))
    model.fit(_LAST_STEPS)
    size = round(min(model.size, _MOST_ROWS))
    places = model.rows(min(size, _DRAWN_ROWS))
    return SyntheticTable(shown_values(domain), np.full(places.shape[1], size / places.shape[1]), places=places)


@analysis(epsilon="epsilon", rho="rho")
def _measure_columns(
    rows: Table[R, str],
    codes: Sequence[Col[int, R]],
    shape: Sequence[int],
    model: GraphicalModel,
    *,
    epsilon: Amount,
    rho: Amount,
) -> float:
    """Returns the standard deviation of the noise."""
    deviation = 1.0
    for axis, code in enumerate(codes):
        counts = count_places(rows, code, shape[axis])
        deviation = _deviation(error_bar(counts, epsilon=epsilon / len(codes), rho=rho / len(codes))(_FAR), not rho)
        noisy = release(counts, epsilon=epsilon / len(codes), rho=rho / len(codes))
        model.measure((axis,), noisy.astype(float), deviation)
    return deviation


@analysis(epsilon="epsilon", rho="rho")
def _measure_tables(
    rows: Table[R, str],
    codes: Sequence[Col[int, R]],
    shape: Sequence[int],
    model: GraphicalModel,
    rounds: int,
    *,
    epsilon: Amount,
    rho: Amount,
) -> None:
    each_epsilon, each_rho = epsilon * _MEASURING / rounds, rho * _MEASURING / rounds
    deviation = _deviation(error_bar(rows.count(), epsilon=each_epsilon, rho=each_rho)(_FAR), not rho)
    candidates = _candidates(shape, most_cells=min(_TABLE_CELLS, 2 * model.size / deviation))
    marginals = [count_places(rows, cell_of(codes, shape, axes), cells_in(shape, axes)) for axes in candidates]
    for done in range(rounds):
        model.fit(_STEPS_IN_A_ROUND)
        guesses = _guesses(model, shape, candidates, deviation, share=(done + 1) / rounds)
        gains = stack({place: abs(marginals[place] - guess).total() - cost for place, guess, cost in guesses})
        worst = select(gains, epsilon=epsilon * (1 - _MEASURING) / rounds, rho=rho * (1 - _MEASURING) / rounds)
        noisy = release(marginals[worst], epsilon=each_epsilon, rho=each_rho)
        model.measure(candidates[worst], noisy.astype(float), deviation)


def _deviation(far_margin: float, is_laplace: bool) -> float:
    """A margin is a whole number, so a far one tells the deviation best."""
    return (far_margin + 0.5) / Reach.at(_FAR, 1, is_laplace=is_laplace).noise


def _candidates(shape: Sequence[int], most_cells: float) -> list[Axes]:
    """A table with more cells would be mostly noise."""
    columns = range(len(shape))
    triples = list(combinations(columns, 3))
    joint: list[Axes] = [*combinations(columns, 2), *(triples if len(triples) <= _MOST_TRIPLES else ())]
    return [*combinations(columns, 1), *(axes for axes in joint if cells_in(shape, axes) <= most_cells)]


def _guesses(
    model: GraphicalModel, shape: Sequence[int], candidates: Sequence[Axes], deviation: float, share: float
) -> list[tuple[int, NDArray[np.int64], float]]:
    """For each table that the model has room for: its place, the model's counts, and the error that would be left.

    The room grows with the `share` of rounds done, so that early choices do not take it all.
    """
    room = max(_MODEL_CELLS * share, model.cells_with(()))
    rows, scale = model.rows(_PROBE_ROWS), min(model.size, _MOST_ROWS) / _PROBE_ROWS
    guesses = []
    for place, axes in enumerate(candidates):
        if model.cells_with(axes) <= room:
            cells = rows[axes[0]]
            for axis in axes[1:]:
                cells = cells * shape[axis] + rows[axis]
            drawn = np.bincount(cells, minlength=cells_in(shape, axes))
            # The drawn rows err too, by at most as much as independent ones.
            left = math.sqrt(2 / math.pi) * float(np.sqrt(deviation**2 + drawn * scale**2 / 2).sum())
            guesses.append((place, np.rint(drawn * scale).astype(np.int64), left))
    return guesses
