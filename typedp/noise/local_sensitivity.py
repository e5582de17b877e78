"""Noise that follows local sensitivity, for the bodies of primitives.

Smooth sensitivity is from Nissim, Raskhodnikova and Smith (2007), and propose-test-release from Dwork and Lei (2009).
"""

import heapq
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from typedp.noise.laplace import discrete_laplace
from typedp.noise.lazy import decimal_context, log_bounds
from typedp.noise.student import rounded_student_t

# Noise this far under one grid cell changes next to nothing. The floor keeps the smooth bound positive.
_FLOOR = Decimal("1e-30")
# The search takes about beta**-0.5 steps. Under this beta the constant ceiling is the smooth bound instead.
_LEAST_BETA = Fraction(1, 10**7)
_SQRT_15_DOWN = Fraction(3_872_983, 10**6)
_SQRT_3_DOWN = Fraction(1_732_050, 10**6)


def smooth_release(
    value: int, bound_at: Callable[[int], int], *, ceiling: int, epsilon: Fraction, degrees: int = 1
) -> int:
    """`value` plus heavy-tailed noise that follows its local sensitivity. Epsilon-DP, given for all neighbours x, x':

    - the value moves by at most min(bound_at(0), ceiling), where `ceiling` is public;
    - bound_at(t) never falls as t grows, and bound_at(t) on x is at most bound_at(t + 1) on x'.

    The noise is Cauchy (degrees=1), or Student's t with degrees=3, which has a variance but a larger median error.

    Why: the result is the rounding of value + (S / alpha) * Z, where S is at least the value's move and changes by
    a factor of at most exp(beta). So neighbours shift Z by at most alpha and stretch it by at most exp(beta).
    For Cauchy's law the loss d obeys cosh d <= cosh beta + alpha**2 / 2 <= cosh sqrt(alpha**2 + beta**2), since the
    largest log-ratio of two Cauchy densities is the hyperbolic distance of their parameters. For Student's law, the
    log-density has slope at most (n + 1) / (2 sqrt n) in a shift and at most n + 1 in a log-stretch, with n degrees.
    """
    if degrees == 1:
        beta, alpha = epsilon / 4, epsilon * _SQRT_15_DOWN / 4
    elif degrees == 3:
        beta, alpha = epsilon / 16, epsilon * _SQRT_3_DOWN * 3 / 8
    else:
        raise ValueError(f"degrees must be 1 or 3, not {degrees}")
    return rounded_student_t(value, smooth_bound(bound_at, ceiling=ceiling, beta=beta) / alpha, degrees=degrees)


def smooth_bound(bound_at: Callable[[int], int], *, ceiling: int, beta: Fraction) -> Fraction:
    """A rational S >= min(bound_at(0), ceiling) that differs between neighbours by a factor of at most exp(beta).

    Why: the ideal M = max(floor, exp(-b t) * min(bound_at(t), ceiling) over all t) changes by at most exp(b), with
    b = 0.999 * beta. We find it within a factor of exp(beta / 10**4) either way, which the rest of beta pays for.
    The search halves ranges of t, and drops a range when its first decay times its last bound is no improvement.
    """
    if beta < _LEAST_BETA:
        return Fraction(ceiling)
    decay = beta * 999 / 1000
    # The horizon is where ceiling * exp(-decay * t) is under the floor, which is above 2**-100.
    depth = ceiling.bit_length() + 100
    horizon = math.ceil(depth / decay)
    context = decimal_context(12 + len(str(math.ceil(depth / min(beta, Fraction(1))))))
    rate = context.divide(-decay.numerator, decay.denominator)

    def weight(distance: int) -> Decimal:
        return context.exp(context.multiply(rate, distance))

    def capped(distance: int) -> int:
        return min(int(bound_at(distance)), ceiling)

    best = max(_FLOOR, Decimal(capped(0)))
    # Each range holds the distances after `start` up to `end`, and comes with minus the most that they could give.
    ranges = [(Decimal(-ceiling), 0, horizon)]
    while ranges and ranges[0][0].copy_negate() > best:
        _, start, end = heapq.heappop(ranges)
        middle = (start + end + 1) // 2
        best = max(best, context.multiply(weight(middle), capped(middle)))
        for low, high in ((start, middle - 1), (middle, end)):
            if low < high:
                heapq.heappush(ranges, (context.multiply(weight(low + 1), -capped(high)), low, high))
    return Fraction(best)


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
