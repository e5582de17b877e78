"""Propose-test-release (Dwork and Lei 2009). For the bodies of primitives."""

import math
from fractions import Fraction

from typedp.noise.laplace import discrete_laplace
from typedp.noise.lazy import log_bounds


def propose_test_release(value: int, *, distance: int, bound: int, epsilon: Fraction, delta: Fraction) -> int | None:
    """`value` with Laplace noise of scale 2 * bound / epsilon, or None. (epsilon, delta)-DP, given that:

    - `bound` is public, and `distance` >= 0 differs between neighbours by at most 1;
    - where distance >= 1, no neighbour moves the value by more than `bound`.

    Why: the noisy distance costs epsilon / 2. If either neighbour has distance >= 1, the release costs epsilon / 2
    more. Otherwise both have distance 0. Then None is equally likely for both, and anything else has probability
    at most exp(-threshold * epsilon / 2) <= delta.
    """
    if distance + discrete_laplace(2 / epsilon) < passing_distance(epsilon, delta):
        return None
    return value + discrete_laplace(2 * bound / epsilon)


def passing_distance(epsilon: Fraction, delta: Fraction) -> int:
    """The threshold of the test. Data at this distance passes at least half of the time."""
    return max(1, math.ceil(2 * log_bounds(1 / delta)[1] / epsilon))
