"""k-means, by Lloyd's rounds on noisy counts and sums."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typedp import Amount, Clipped, Col, Outline, Schema, Table, analysis, argmin, dot, error_bar, release, whole
from typedp.noise import uniform
from typedp.stats.arguments import OVERFLOWING, check_amounts
from typedp.stats.features import Box, Floats, check_features, is_complete, positions

R = TypeVar("R", bound=Schema)

MAX_FEATURES: Final = 100
MAX_CLUSTERS: Final = 100
MAX_ROUNDS: Final = 1000

# The rounds before the last work with this many centres for each cluster, so that none is overlooked.
_SPARE: Final = 3


@dataclass(frozen=True, eq=False)
class Clusters:
    """One row of `centres` for each cluster, in the features' own units, and its noisy size. The largest is first."""

    centres: Floats
    sizes: NDArray[np.int64]
    _box: Box = field(repr=False)

    def predict(self, rows: ArrayLike) -> NDArray[np.int64]:
        """The index of the nearest centre for each public row of features."""
        points = self._box.clip(rows)
        nearest: NDArray[np.int64] = np.argmin([np.square(points - centre).sum(-1) for centre in self.centres], axis=0)
        return nearest


def _check(table: Outline, features: object, k: int, rounds: int, epsilon: Amount, rho: Amount) -> None:
    check_amounts(epsilon, rho, OVERFLOWING)
    check_features(table, features, most=MAX_FEATURES)
    whole(k, "k", most=MAX_CLUSTERS)
    whole(rounds, "rounds", most=MAX_ROUNDS)


@analysis(epsilon="epsilon", rho="rho", validate=_check)
def k_means(
    table: Table[R, str],
    features: Sequence[Col[float, R]],
    k: int,
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    rounds: int = 5,
) -> Clusters:
    """`k` centres, by Euclidean distance in the features' own units. Each round gets an equal share of the budget.

    It starts from random points, with centres to spare, and merges them down to `k` before the last round.
    """
    rows, box = table.where(is_complete(features)), Box.of(features)
    columns = [(2 * column - 1).clip(-1.0, 1.0) for column in positions(features)]
    centres, sizes = _random_points(_SPARE * k, len(features)), np.ones(_SPARE * k)
    for done in range(rounds):
        centres = _merged(centres, sizes, k, box.shape) if done == rounds - 1 else _reseeded(centres, sizes)
        centres, sizes = _round(rows, columns, centres, box.shape, epsilon=epsilon / rounds, rho=rho / rounds)
    order = np.argsort(-sizes, kind="stable")
    return Clusters(box.low + box.width * (centres[order] + 1) / 2, sizes[order].clip(0, 2**62).astype(np.int64), box)


@analysis(epsilon="epsilon", rho="rho")
def _round(
    rows: Table[R, str],
    columns: Sequence[Clipped[float, str, R]],
    centres: Floats,
    shape: Floats,
    *,
    epsilon: Amount,
    rho: Amount,
) -> tuple[Floats, Floats]:
    """New centres and their sizes. A centre with too few rows to tell from noise stays, with size 0."""
    # The squared distance, less the row's own squared length, which is the same for every centre.
    distances = [dot(columns, -2 * centre * shape**2) + float(np.square(centre * shape).sum()) for centre in centres]
    groups = rows.group_by(argmin(distances), range(len(centres)), columns)
    counts = release(groups.count(), epsilon=epsilon / 4, rho=rho / 4)
    sums = [
        release(groups.sum(column), epsilon=epsilon * 0.75 / len(columns), rho=rho * 0.75 / len(columns))
        for column in columns
    ]
    sizes = np.array(list(counts.values()), dtype=float)
    sizes[sizes <= error_bar(groups.count(), epsilon=epsilon / 4, rho=rho / 4)(0.999)] = 0
    means = np.array([list(totals.values()) for totals in sums]).T / np.maximum(sizes, 1)[:, None]
    return np.where(sizes[:, None] > 0, means.clip(-1, 1), centres), sizes


def _random_points(count: int, dimension: int) -> Floats:
    points: Floats = uniform(2**32, count * dimension).reshape(count, dimension) / 2**31 - 1
    return points


def _reseeded(centres: Floats, sizes: Floats) -> Floats:
    """Each empty centre moves next to the largest one, and so takes about half of its rows."""
    centres, sizes = centres.copy(), sizes.copy()
    for empty in np.flatnonzero(sizes == 0) if sizes.any() else ():
        largest = sizes.argmax()
        centres[empty] = centres[largest] + _random_points(1, centres.shape[1])[0] / 1000
        sizes[[empty, largest]] = sizes[largest] / 2
    return centres


def _merged(centres: Floats, sizes: Floats, k: int, shape: Floats) -> Floats:
    """Ward's method: merge the two centres that add the least squared distance, until `k` are left."""
    centres, sizes = centres.copy(), sizes + 1e-9
    while len(centres) > k:
        gaps = np.square((centres[:, None] - centres) * shape).sum(-1)
        costs = gaps / (1 / sizes[:, None] + 1 / sizes) + np.diag(np.full(len(sizes), np.inf))
        kept, gone = divmod(int(costs.argmin()), len(sizes))
        centres[kept] = np.average(centres[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        sizes[kept] += sizes[gone]
        centres, sizes = np.delete(centres, gone, axis=0), np.delete(sizes, gone)
    return centres
