"""The median of a histogram, with noise that follows its local sensitivity."""

import bisect
import itertools
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeVar

from typedp.accuracy.estimate import Estimate
from typedp.accuracy.tails import laplace_margin
from typedp.algebra.amounts import Amount, exact, to_float
from typedp.contracts.statement import Costs
from typedp.core.cells import common_grid
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.sensitive import Sensitive
from typedp.core.spending import describe_noise
from typedp.noise.local_sensitivity import propose_test_release, smooth_release

Number = TypeVar("Number", bound=float)

_REFINEMENT = 2**20  # the noise's grid is this much finer than that of the keys
_FARTHEST = 2**62


class Median:
    """The lower median of counts at sorted positions, and how far it can move.

    Why: the balance at a position is the count up to it, less the count after it. Let m(j) be the first position
    whose balance is at least j * step, or else the last one. The median is m(0). Neighbours change each balance by
    at most `step`, the counts' L1 bound, so a neighbour's m(j) lies between m(j - 1) and m(j + 1). Hence
    `bound_at(0)` bounds the median's move, and `bound_at(t)` is at most a neighbour's `bound_at(t + 1)`.
    """

    def __init__(self, positions: list[int], counts: list[int], step: int) -> None:
        total = sum(counts)
        self._highest_balances = list(itertools.accumulate((2 * n - total for n in itertools.accumulate(counts)), max))
        self._positions, self._step = positions, step
        self.value = self._at(0)
        self.span = positions[-1] - positions[0]

    def bound_at(self, distance: int) -> int:
        return max(self._at(distance + 1) - self._at(-distance), self._at(distance) - self._at(-distance - 1))

    def distance_to_exceed(self, bound: int) -> int:
        return bisect.bisect_right(range(_FARTHEST), bound, key=self.bound_at)

    def clamp(self, position: int) -> int:
        return min(max(position, self._positions[0]), self._positions[-1])

    def _at(self, steps: int) -> int:
        index = bisect.bisect_left(self._highest_balances, steps * self._step)
        return self._positions[min(index, len(self._positions) - 1)]


def _validate(counts: Outline, bound: Amount = 0) -> None:
    if not counts.keys:
        raise TypeError("The median needs a private mapping from numbers to counts, such as count_by gives")
    for key in counts.keys:
        exact(key, "Each key of the counts")
    if exact(bound, "bound") < 0:
        raise ValueError(f"bound must not be negative, but is {bound}")


@primitive(validate=_validate)
def smooth_median(counts: Sensitive[Mapping[Number, float]], *, epsilon: Amount) -> Costs[Estimate, Literal["epsilon"]]:
    """The median of the values that `counts` tallies, with noise scaled to its smooth sensitivity.

    The result lies within the range of the keys. It has no interval, as the noise's scale is private.

    Why: `Median.bound_at` meets the conditions of `smooth_release`, and the range of the keys is a public ceiling.
    """
    median, grid = _read(counts)
    describe_noise("Cauchy, scaled to smooth sensitivity")
    noisy = smooth_release(median.value, median.bound_at, ceiling=median.span, epsilon=exact(epsilon))
    return Estimate(to_float(median.clamp(noisy), grid))


@primitive(validate=_validate)
def ptr_median(
    counts: Sensitive[Mapping[Number, float]], *, bound: Amount, epsilon: Amount, delta: Amount
) -> Costs[Estimate | None, Literal["epsilon; delta = delta"]]:
    """The median with Laplace noise for the proposed `bound`, or None if data near this data could break that bound.

    Why: the first distance at which `Median.bound_at` passes the bound moves by at most 1 between neighbours. It is
    positive only where the bound holds, as `propose_test_release` needs.
    """
    median, grid = _read(counts)
    cells = exact(bound) // grid
    scale = 2 * cells * grid / exact(epsilon)
    margin = partial(laplace_margin, scale, grid)
    describe_noise("discrete Laplace, after a test of the proposed bound", scale=scale, margin=margin)
    distance = median.distance_to_exceed(cells)
    noisy = propose_test_release(
        median.value, distance=distance, bound=cells, epsilon=exact(epsilon), delta=exact(delta)
    )
    if noisy is None:
        return None
    centre = to_float(median.clamp(noisy), grid)
    return Estimate(centre, interval=lambda confidence: (centre - margin(confidence), centre + margin(confidence)))


def _read(counts: Sensitive[Any]) -> tuple[Median, Fraction]:
    assert counts._keys is not None and not isinstance(counts._cells, int)
    pairs = sorted(zip(map(exact, counts._keys), counts._cells.tolist(), strict=True), key=lambda pair: pair[0])
    grid = (common_grid([abs(key) for key, _ in pairs]) or Fraction(1)) / _REFINEMENT
    step = counts._bound.facts["l1"] // (counts._grid or 1)
    return Median([int(key / grid) for key, _ in pairs], [count for _, count in pairs], step), grid
