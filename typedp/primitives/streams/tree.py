"""Running totals under epsilon: a wide tree with subtraction (Andersson, Pagh, Steiner and Torkamani 2025).

Each level cuts the steps into nodes of one size, a power of the odd `width`. Step t is written in that base, with
digits from -(width - 1) / 2 to (width - 1) / 2. A walk from 0 to t takes each digit in turn, from the largest, and
passes that many nodes of its level, forward or back. The total adds each noisy node that it passes forward, and
subtracts the others. The true counts of steps after t cancel, so it is the true total plus the nodes' noise, and need
not wait for them.

Why it is private: the published totals are a function of the noisy nodes. Nodes of one level are disjoint, so
neighbours that move the steps' counts by b in L1 move all nodes by at most b * levels, which the noise follows as in
`laplace`. Rows may depend on earlier totals: one sequence of totals fixes both neighbours' rows, and the bound holds
for each.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate

from typedp.accuracy.estimate import Estimate
from typedp.accuracy.totals import NodeNoise, with_margin
from typedp.algebra.amounts import to_float
from typedp.core.spending import describe_noise
from typedp.noise.laplace import discrete_laplace


class Tree:
    def __init__(self, bound: Fraction, steps: int, epsilon: Fraction) -> None:
        self.steps, self.step = steps, 0
        levels, self._width = _shape(steps)
        self._scale = levels * bound / epsilon
        self._margin = NodeNoise(self._scale).margin
        self._total = 0
        # For each level: where the walk enters it, and the noise from there to each place that a digit can reach.
        self._walks: list[tuple[int | None, list[int]]] = [(None, [])] * levels

    def describe(self) -> None:
        levels = len(self._walks)
        most_nodes = self._digits(self.steps)[-1][1] + (levels - 1) * (self._width // 2)
        name = f"discrete Laplace on each node of a tree of depth {levels}"
        describe_noise(name, scale=to_float(1, self._scale), margin=partial(self._margin, most_nodes))

    def extend(self, counts: Sequence[int]) -> list[Estimate]:
        totals = []
        for count in counts:
            self.step += 1
            self._total += count
            noisy, nodes = self._total, 0
            for level, (entry, digit) in enumerate(self._digits(self.step)):
                if self._walks[level][0] != entry:  # entries only move on, so no node is drawn twice
                    self._walks[level] = entry, self._fresh_walks()
                noisy += self._walks[level][1][self._width // 2 + digit]
                nodes += abs(digit)
            totals.append(with_margin(to_float(noisy, None), partial(self._margin, nodes)))
        return totals

    def _digits(self, step: int) -> list[tuple[int, int]]:
        """For each level from the lowest: the number that the higher digits spell, and its own digit."""
        half, found = self._width // 2, []
        for _ in self._walks:
            step, digit = divmod(step + half, self._width)
            found.append((step, digit - half))
        return found

    def _fresh_walks(self) -> list[int]:
        sums = list(accumulate(discrete_laplace(self._scale, self._width - 1).tolist(), initial=0))
        return [each - sums[self._width // 2] for each in sums]


def _shape(steps: int) -> tuple[int, int]:
    """The number of levels with about the least mean variance, and the least odd width that then writes `steps`."""

    def shape(levels: int) -> tuple[int, int]:
        width = int((2 * steps + 1) ** (1 / levels) - 1) | 1
        while width**levels < 2 * steps + 1:
            width += 2
        return levels, max(width, 3)

    def variance(shape: tuple[int, int]) -> float:
        levels, width = shape
        nodes = steps / width ** (levels - 1) / 2 + (levels - 1) * width / 4
        return float(nodes * levels**2)

    return min(map(shape, range(1, steps.bit_length() + 2)), key=variance)
