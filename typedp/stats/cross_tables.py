"""A test of independence for a noisy cross-table."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Final, Generic, Literal, TypeVar

import numpy as np

from typedp import Amount, Col, Keys, Outline, PublicTable, Schema, Table, analysis, check_columns, exact, release
from typedp.stats.arguments import OVERFLOWING_POWERS, check_amounts
from typedp.stats.features import Floats, count_places, place_in
from typedp.stats.sampling import rows_per_person

R = TypeVar("R", bound=Schema)
A = TypeVar("A")
B = TypeVar("B")

MAX_CELLS: Final = 10_000

_MOST_DRAWS: Final = 9999
_MOST_DRAWN_CELLS: Final = 10_000_000
_MOST_ROWS: Final = 1e15


@dataclass(frozen=True)
class IndependenceTest(Generic[A, B]):
    """`p_value` is the chance of so large a `statistic` if the two columns were independent in the population."""

    statistic: float
    p_value: float
    counts: dict[A, dict[B, int]]
    """The noisy cross-table, which may be published too."""
    covers: Literal["noise and sampling"] = "noise and sampling"


def _check(
    table: Outline, first: Any, first_keys: Any, second: Any, second_keys: Any, epsilon: Amount, rho: Amount
) -> None:
    check_amounts(epsilon, rho, OVERFLOWING_POWERS)
    for name, column, keys in (("first", first, first_keys), ("second", second, second_keys)):
        if not isinstance(column, Col) or not isinstance(keys, Collection | PublicTable) or len(keys) < 2:
            raise ValueError(f"{name} must be one column, with a list of at least two of its values")
    if (cells := len(first_keys) * len(second_keys)) > MAX_CELLS:
        raise ValueError(f"A cross-table may have {MAX_CELLS:,} cells, not {cells:,}")
    check_columns(table.schema, first, first_keys)
    check_columns(table.schema, second, second_keys)


@analysis(epsilon="epsilon", rho="rho", validate=_check)
def independence_test(
    table: Table[R, str],
    first: Col[A, R],
    first_keys: Collection[A] | PublicTable[Any],
    second: Col[B, R],
    second_keys: Collection[B] | PublicTable[Any],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> IndependenceTest[A, B]:
    """Whether two columns are independent in the population. Rows with a value that is not listed are left out.

    The statistic is Pearson's, with the noise added to each cell's variance. Its p-value comes from simulated tables
    that have the same margins and the same noise.
    """
    down, across = list(Keys(first, first_keys)), list(Keys(second, second_keys))
    cell = place_in(first, down) * len(across) + place_in(second, across)
    noisy = release(count_places(table, cell, len(down) * len(across)), epsilon=epsilon, rho=rho)
    counts = noisy.reshape(len(down), len(across))
    statistic, p_value = _simulate(counts.astype(float), rows_per_person(table), epsilon, rho)
    rows = [dict(zip(across, row, strict=True)) for row in counts.tolist()]
    return IndependenceTest(statistic, p_value, dict(zip(down, rows, strict=True)))


def _simulate(counts: Floats, together: int, epsilon: Amount, rho: Amount) -> tuple[float, float]:
    """Post-processing. Continuous noise is a little wider than the discrete noise of the same scale."""
    random = np.random.default_rng(0)
    shape = min(_MOST_DRAWS, _MOST_DRAWN_CELLS // counts.size - 1), *counts.shape
    variance = together**2 * float(1 / (2 * exact(rho)) if rho else 2 / exact(epsilon) ** 2)
    noise = random.normal(0, 1, shape) if rho else random.laplace(0, math.sqrt(0.5), shape)
    people = random.poisson(np.minimum(_expected(counts) / together, _MOST_ROWS), shape)
    drawn = _statistic(together * people + math.sqrt(variance) * noise, together, variance)
    observed = float(_statistic(counts, together, variance))
    return observed, (1 + int((drawn >= observed).sum())) / (1 + len(drawn))


def _expected(counts: Floats) -> Floats:
    across, down = np.maximum(counts.sum(-1, keepdims=True), 0), np.maximum(counts.sum(-2, keepdims=True), 0)
    total = (across.sum(-2, keepdims=True) + down.sum(-1, keepdims=True)) / 2
    expected: Floats = across * down / np.maximum(total, 1)
    return expected


def _statistic(counts: Floats, together: int, variance: float) -> Floats:
    expected = _expected(counts)
    return np.asarray(((counts - expected) ** 2 / (together * expected + variance + 1e-12)).sum((-2, -1)))
