"""An exact choice among weights of the form multiplicity * exp(-x), however far they would underflow a float."""

import math
import operator
from bisect import bisect_left
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from typedp.algebra.amounts import Amount, exact, read_amount
from typedp.noise.coins import flip_exp
from typedp.noise.source import Integers, noiseless, randbelow

# Just under log2(e) = 1.44269504088896340...
_LOG2_E_DOWN = Fraction(1_442_695_040_888_963, 10**15)


def weighted_index(
    penalties: Sequence[Amount] | Integers, *, rate: Amount = 1, multiplicities: Sequence[int] | Integers | None = None
) -> int:
    """An index i with weight multiplicities[i] * exp(-rate * penalties[i]). Arrays of integers are the fast case.

    Why: with x = rate * (penalty - least penalty), integer arithmetic finds a whole h with exp(-x) <= 2**-h. An index
    is proposed with weight multiplicity * 2**-h, again in integers, and kept with probability 2**h * exp(-x).
    Each h is nearly as large as it may be, or so large that all such indices together are seldom proposed. So
    about half of the proposals or more are kept.
    """
    levels, denominator = _as_integers(penalties)
    exact_rate = read_amount(rate, "the rate") / denominator
    if not len(levels):
        raise ValueError("there is nothing to choose from")
    if multiplicities is None:
        return _choose(levels, exact_rate, None, len(levels))
    counts, denominator = _as_integers(multiplicities)
    if len(counts) != len(levels) or denominator != 1 or counts.min() < 0 or not counts.max():
        raise ValueError("each penalty needs a whole multiplicity of at least 0, and one must be positive")
    present = np.flatnonzero(counts)
    return int(present[_choose(levels[present], exact_rate, counts[present], int(counts.max()) * len(present))])


def near_zero(rising: Callable[[int], int], places: range, scale: Fraction) -> int:
    """A place with weight exp(-|rising(place)| / scale), among more consecutive places than could be listed.

    `rising` must never fall, and must be at least 0 at the last place.

    Why: on each side of its zero, the places are cut into runs of 1, 2, 4, ... A place is proposed with the weight of
    its run's nearest one, which is the largest there, and kept with the ratio of its own weight to that. A run's
    proposals weigh at most twice what the run before it really does, so a third or more are kept.
    """
    centre = places.start + bisect_left(places, 0, key=rising)
    if noiseless() or not scale:
        return centre
    sides = range(centre, places.stop), range(centre - 1, places.start - 1, -1)
    runs = [side[2**power - 1 : 2 ** (power + 1) - 1] for side in sides for power in range(len(side).bit_length())]
    least, sizes = [abs(rising(run[0])) for run in runs], list(map(len, runs))
    while True:
        index = weighted_index(least, rate=1 / scale, multiplicities=sizes)
        place = runs[index][randbelow(sizes[index])]
        if flip_exp((abs(rising(place)) - least[index]) * scale.denominator, scale.numerator):
            return place


def _choose(levels: Integers, rate: Fraction, counts: Integers | None, most_in_all: int) -> int:
    best = int(levels.argmin())
    if noiseless():
        return best
    least = int(levels[best])
    span = int(levels.max()) - least
    gaps = (levels if span < 2**63 else levels.astype(object)) - least
    deepest = most_in_all.bit_length() + 4
    halvings = _halvings(gaps, span, rate, deepest)
    weights = 1 << (deepest - halvings).astype(np.int64 if most_in_all << deepest < 2**63 else object, copy=False)
    ends = np.cumsum(weights if counts is None else weights * counts)
    while True:
        index = int(ends.searchsorted(randbelow(int(ends[-1])), side="right"))
        if flip_exp(int(gaps[index]) * rate.numerator, rate.denominator, int(halvings[index])):
            return index


def _halvings(gaps: Integers, span: int, rate: Fraction, deepest: int) -> Integers:
    """min(deepest, gap * rate * log2(e)) for each gap, rounded down at every step."""
    top, bottom = rate.numerator * _LOG2_E_DOWN.numerator, rate.denominator * _LOG2_E_DOWN.denominator
    far = min(span, (deepest + 1) * bottom // top + 1) if top else 0
    precision = far.bit_length() + 4
    slope = min((top << precision) // bottom, deepest << precision)
    near = np.minimum(gaps, far)
    scaled = near.astype(np.int64 if (deepest + 1) << precision < 2**61 else object, copy=False) * slope
    halvings: Integers = np.minimum(scaled >> precision, deepest).astype(np.int64, copy=False)
    return halvings


def _as_integers(values: Sequence[Amount] | Integers) -> tuple[Integers, int]:
    """The numerators over a common denominator."""
    if isinstance(values, np.ndarray):
        if values.ndim != 1:
            raise ValueError("an array of penalties or multiplicities must have one dimension")
        if values.dtype.kind == "i":
            return values.astype(np.int64, copy=False), 1
        values = values.tolist()
    try:
        numerators, denominator = list(map(operator.index, values)), 1  # type: ignore[arg-type]
    except TypeError:
        fractions = [exact(value, "a penalty") for value in values]
        denominator = math.lcm(*(fraction.denominator for fraction in fractions))
        numerators = [fraction.numerator * (denominator // fraction.denominator) for fraction in fractions]
    try:
        return np.array(numerators, dtype=np.int64), denominator
    except OverflowError:
        return np.array(numerators, dtype=object), denominator
