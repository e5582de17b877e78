"""Principal components, from a noisy covariance matrix."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Any, Final, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from typedp import Amount, Col, Outline, Schema, Table, analysis, release, whole
from typedp.stats.arguments import OVERFLOWING, check_amounts
from typedp.stats.features import Box, Floats, added, check_features, is_complete, noisy_sum, positions
from typedp.stats.ranks import quantile

R = TypeVar("R", bound=Schema)

MAX_FEATURES: Final = 90

# The share of rows that count in full. The others are drawn in toward the mean.
_UNCLIPPED: Final = 0.98


@dataclass(frozen=True, eq=False)
class Components:
    """Each row of `axes` is a unit vector, and `variances` says how far the rows spread along it, largest first."""

    axes: Floats
    variances: Floats
    mean: Floats
    _box: Box = field(repr=False)

    def transform(self, rows: ArrayLike) -> Floats:
        """The coordinates along the axes for each public row of features."""
        return (self._box.clip(rows) - self.mean) @ self.axes.T


def _check(table: Outline, features: Any, k: int, epsilon: Amount, rho: Amount) -> None:
    check_amounts(epsilon, rho, OVERFLOWING)
    check_features(table, features, most=MAX_FEATURES)
    whole(k, "k", most=len(features))


@analysis(epsilon="epsilon", rho="rho", validate=_check)
def principal_components(
    table: Table[R, str], features: Sequence[Col[float, R]], k: int, *, epsilon: Amount = 0, rho: Amount = 0
) -> Components:
    """The `k` directions in which the features vary most, in their own units.

    The mean takes a fifth of the budget, a limit on one row's part a tenth, and the covariance matrix the rest.
    """
    rows, box, power = table.where(is_complete(features)), Box.of(features), 2 if rho else 1
    shape = box.shape
    columns = [(column - 0.5) * width for column, width in zip(positions(features), shape.tolist(), strict=True)]
    corner = float(np.linalg.norm(shape, power))
    size = max(1, release(rows.count(), epsilon=epsilon / 20, rho=rho / 20))
    total = noisy_sum(rows, columns, corner / 2, epsilon=epsilon * 0.15, rho=rho * 0.15)
    centre = np.clip(total.cells / size, -shape / 2, shape / 2)

    # With these weights, the norm of a row's products is the square of the row's own norm.
    offsets = [column - middle for column, middle in zip(columns, centre.tolist(), strict=True)]
    pairs, weight = list(combinations_with_replacement(range(len(offsets)), 2)), math.pow(2, 1 / power)
    products = [offsets[i] * offsets[j] * (1 if i == j else weight) for i, j in pairs]
    bulk = added([abs(offset) ** power for offset in offsets])
    norm = (bulk.sqrt() if rho else bulk).clip(corner / 10_000, corner)
    reach = quantile(rows, norm, _UNCLIPPED, epsilon=epsilon / 10, rho=rho / 10, steps=10_000)
    moments = noisy_sum(rows, products, reach * reach, epsilon=epsilon * 0.7, rho=rho * 0.7)

    axes, variances = _largest_axes(moments.cells / size, len(offsets), weight, k)
    unit = float(box.width.max())
    return Components(axes, variances * unit**2, box.low + box.width / 2 + centre * unit, box)


def _largest_axes(upper: Floats, dimension: int, weight: float, k: int) -> tuple[Floats, Floats]:
    matrix = np.zeros((dimension, dimension))
    matrix[np.triu_indices(dimension)] = upper
    variances, vectors = np.linalg.eigh(matrix / np.where(np.eye(dimension), 1, weight), UPLO="U")
    axes = vectors.T[::-1][:k]
    signs = np.sign(axes[np.arange(k), abs(axes).argmax(axis=1)])
    return axes * signs[:, None], variances[::-1][:k].clip(min=0)
