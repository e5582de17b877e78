"""Counts for nested areas that add up. Least squares joins the levels, and each parent divides among its children."""

import math
from collections.abc import Collection, Sequence
from typing import Any, Final, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from typedp import Amount, Col, Keys, Outline, PublicTable, Schema, Table, analysis, check_columns, release
from typedp.stats.features import Floats, count_places, place_in

R = TypeVar("R", bound=Schema)
Places: TypeAlias = NDArray[np.int64]

MAX_KEYS: Final = 2_000_000
MAX_LEVELS: Final = 12

_MOST_ROWS: Final = 2.0**52


class _Tree:
    """The prefixes of the keys by length, each in the order of its first key. Depth 0 is the total."""

    def __init__(self, keys: Sequence[tuple[Any, ...]], depth: int) -> None:
        self.nodes = [list(dict.fromkeys(key[:length] for key in keys)) for length in range(depth + 1)]
        self.parents: list[Places] = []
        """`parents[d]` has the place at depth d of the parent of each node at depth d + 1."""
        for upper, lower in zip(self.nodes, self.nodes[1:], strict=False):
            places = {node: place for place, node in enumerate(upper)}
            self.parents.append(np.array([places[node[:-1]] for node in lower], dtype=np.int64))

    def places(self, levels: Sequence[Col[object, R]]) -> list[Col[int, R]]:
        """For each depth, the place of a row's node. It is null from the first level whose value is not listed."""
        found: list[Col[int, R]] = []
        for level, nodes, parents in zip(levels, self.nodes[1:], self.parents, strict=True):
            values = {value: code for code, value in enumerate(dict.fromkeys(node[-1] for node in nodes))}
            code = place_in(level, list(values))
            pairs = [
                parent * len(values) + values[node[-1]] for parent, node in zip(parents.tolist(), nodes, strict=True)
            ]
            found.append(place_in(found[-1] * len(values) + code, pairs) if found else code)
        return [found[0] * 0, *found]

    def worth_measuring(self, power: float) -> list[int]:
        """The depths to spend on. With k of them, the deviation of each one's noise grows as k to the `power`.

        A level that the next does not split is left to that one. The total is measured only if that lowers the sum
        of the levels' typical errors, since the top level adds up to it anyway.
        """
        sizes = [len(nodes) for nodes in self.nodes]
        depths = [depth for depth in range(len(sizes)) if sizes[depth : depth + 2] != [sizes[depth]] * 2]
        if not (below := len(depths) - 1):
            return depths
        with_total, without = (below + 1) ** (power + 1), below**power * (below + math.sqrt(sizes[depths[1]]))
        return depths if with_total < without else depths[1:]

    def consistent(self, measured: dict[int, Floats]) -> list[Places]:
        """Every measurement has the same variance, and the leaves are measured."""
        estimates = [measured[len(self.parents)]]
        variances: list[Floats] = [np.ones(len(self.nodes[-1]))]
        for depth, parents in reversed(list(enumerate(self.parents))):
            total, variance = _by_parent(parents, estimates[0]), _by_parent(parents, variances[0])
            if depth in measured:
                total, variance = (total + variance * measured[depth]) / (1 + variance), variance / (1 + variance)
            estimates, variances = [total, *estimates], [variance, *variances]
        counts = [np.rint(estimates[0].clip(0, _MOST_ROWS)).astype(np.int64)]
        # A seed from the released values keeps ties in rounding from always favouring the same keys.
        random = np.random.default_rng(abs(int(estimates[-1] @ np.arange(len(estimates[-1])))))
        for parents, estimate, variance in zip(self.parents, estimates[1:], variances[1:], strict=True):
            counts.append(_rounded(_divided(counts[-1], parents, estimate, variance), counts[-1], parents, random))
        return counts


def _by_parent(parents: Places, values: NDArray[Any]) -> Floats:
    return np.bincount(parents, values).astype(float)


def _divided(totals: Places, parents: Places, estimates: Floats, variances: Floats) -> Floats:
    """The nearest values that are not negative and add up to their parent. Each pass fixes more of them at 0."""
    free = np.ones(len(parents), dtype=bool)
    while True:
        gaps = totals - _by_parent(parents, estimates * free)
        shifts = gaps / np.maximum(_by_parent(parents, variances * free), 1e-300)
        values: Floats = np.where(free, estimates + variances * shifts[parents], 0.0)
        if values.min() >= 0:
            return values
        free &= values > 0


def _rounded(values: Floats, totals: Places, parents: Places, random: np.random.Generator) -> Places:
    """By largest remainders, within each parent."""
    counts = np.floor(values).astype(np.int64)
    order = np.lexsort((random.random(len(values)), np.round(counts - values, 6), parents))
    sorted_parents = parents[order]
    ranks = np.arange(len(order)) - np.searchsorted(sorted_parents, sorted_parents)
    counts[order] += ranks < (totals - _by_parent(parents, counts))[sorted_parents]
    return counts


def _check(table: Outline, levels: Any, keys: Any) -> None:
    if not isinstance(levels, Sequence) or not 1 <= len(levels) <= MAX_LEVELS:
        raise ValueError(f"levels must be a list of 1 to {MAX_LEVELS} columns, the widest area first")
    if not isinstance(keys, Collection | PublicTable) or not 1 <= len(keys) <= MAX_KEYS:
        raise ValueError(f"keys must be a list of 1 to {MAX_KEYS:,} tuples, or a product or public table of that many")
    for key in keys if isinstance(keys, Sequence) else ():
        if not isinstance(key, tuple) or len(key) != len(levels):
            raise ValueError(f"Each key must be a tuple with a value for each of the {len(levels)} levels, not {key!r}")
    check_columns(table.schema, tuple(levels), keys)


@analysis(epsilon="epsilon", rho="rho", validate=_check)
def hierarchy(
    table: Table[R, str],
    levels: Sequence[Col[object, R]],
    keys: Collection[tuple[Any, ...]] | PublicTable[Any],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> dict[tuple[Any, ...], int]:
    """Counts for each key and each prefix of one, `()` included. None is negative, and children add up to their parent.

    A key has a value for each level, the widest first. Rows with another key count nowhere.
    """
    tree = _Tree(list(Keys(tuple(levels), keys)), len(levels))
    places = tree.places(levels)
    rows = table.where(places[-1].is_not_null())
    depths = tuple(tree.worth_measuring(0.5 if rho else 1))
    measured = {}
    for depth in depths:
        counts = count_places(rows, places[depth], len(tree.nodes[depth]))
        measured[depth] = release(counts, epsilon=epsilon / len(depths), rho=rho / len(depths)).astype(float)
    return {
        node: count
        for nodes, counts_at in zip(tree.nodes, tree.consistent(measured), strict=True)
        for node, count in zip(nodes, counts_at.tolist(), strict=True)
    }
