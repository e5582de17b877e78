"""The ladder mechanism (Zhang et al. 2015), sampled exactly. For the bodies of primitives."""

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

from typedp.noise import bernoulli_exp, weighted_index
from typedp.noise.source import randbelow


def ladder(value: int, reach: Callable[[int], int], *, ceiling: int, epsilon: Fraction) -> int:
    """An integer y in [-ceiling, ceiling] with weight exp(-ε · rung(y) / 2).

    rung(y) is the least u with |y − value| ≤ reach(u), where reach(u) = I(0) + ... + I(u − 1). It is ε-DP if `ceiling`
    is public and at least |value|, and for all neighbours x and x′ the value moves by at most I(0) on x, and I(t) on x′
    is at most I(t + 1) on x.

    Why: if y is on rung u for x′, then |y − value(x)| ≤ I(0) + I′(0) + ... + I′(u − 1) ≤ reach(u + 1). So neighbours
    move every rung by at most 1, and this is the exponential mechanism on a public range.

    To sample, rungs are grouped in blocks that grow by a quarter. A block is proposed as if all its integers were on
    its first rung, one of them is picked evenly, and a coin makes up for the difference.
    """
    firsts = [1]
    while reach(firsts[-1] - 1) < 2 * ceiling:
        firsts.append(firsts[-1] + 1 + firsts[-1] // 4)
    reached = [reach(first - 1) for first in firsts]
    sizes = [2 * (outer - inner) for inner, outer in pairwise(reached)]
    while True:
        block = weighted_index([0, *firsts[:-1]], rate=epsilon / 2, multiplicities=[1, *sizes]) - 1
        if block < 0:
            return value
        offset, is_below = divmod(randbelow(sizes[block]), 2)
        distance = reached[block] + 1 + offset
        result = value - distance if is_below else value + distance
        rung = least_reaching(reach, distance)
        if abs(result) <= ceiling and bernoulli_exp((rung - firsts[block]) * epsilon / 2):
            return result


def least_reaching(rising: Callable[[int], int], goal: int) -> int:
    """The least t ≥ 0 with rising(t) ≥ goal. `bisect` cannot do it, since t may pass 2**63."""
    low, high = 0, 1
    while rising(high) < goal:
        low, high = high + 1, 2 * high
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if rising(middle) >= goal else (middle + 1, high)
    return low
