"""Counts for keys that are not public, behind a noisy threshold.

Why: one person changes at most `parts` counts, each by at most `linf`. The keys that both neighbours have get the
Laplace or Gaussian mechanism, followed by post-processing. A key that only one of them has counts at most `linf`
there, so it passes the threshold with probability at most delta / parts.

After a join or `per_key`, both neighbours may have keys of their own, but at most `parts` in all. So the chances p and
q that each shows such a key add up to at most delta, and they are independent of the common keys' noise. If a set of
outputs has probability x from the second's common keys alone, it has at least (1 - q) * x on the second, and at most
p + min(1, exp(epsilon) * x) <= p + q + exp(epsilon) * (1 - q) * x on the first. That is (epsilon, delta)-DP.
Delta-approximate rho-zCDP asks only that p and q be at most delta each.
"""

import math
from fractions import Fraction
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

from typedp.accuracy.tails import gaussian_margin, laplace_margin
from typedp.algebra.amounts import root_bounds
from typedp.contracts.bounds import Bound
from typedp.core.spending import describe_noise
from typedp.noise import discrete_gaussian, discrete_laplace
from typedp.noise.lazy import log_bounds
from typedp.primitives.tables.keys import KeyColumns
from typedp.primitives.tables.rows import RawRows


class Spread(NamedTuple):
    """How one person can change the counts by a key."""

    l1: Fraction
    l2: Fraction
    linf: Fraction
    parts: Fraction

    @classmethod
    def of(cls, bound: Bound[Fraction], key: KeyColumns) -> "Spread":
        facts = bound.facts if bound.by == tuple(node.digest for node in key.nodes) else {}
        return cls(bound.value, *(facts.get(name, bound.value) for name in ("l2", "linf", "parts")))


def release_counts(
    rows: RawRows, key: KeyColumns, spread: Spread, epsilon: Fraction, rho: Fraction, delta: Fraction
) -> dict[Any, int]:
    if not spread.l1:
        return {}
    groups = sorted(group for group in rows.frame.totals(key.nodes, [], None) if None not in group)
    if rho:
        variance = spread.l2**2 / (2 * rho)
        threshold = math.ceil(spread.linf) + gaussian_tail(variance, delta / spread.parts)
        describe_noise(
            f"discrete Gaussian, threshold {threshold}",
            scale=root_bounds(variance, 2)[1],
            margin=partial(gaussian_margin, variance, None),
        )
        noise = discrete_gaussian(variance=variance, size=len(groups))
    else:
        scale = spread.l1 / epsilon
        threshold = math.ceil(spread.linf) + laplace_tail(scale, delta / spread.parts)
        describe_noise(
            f"discrete Laplace, threshold {threshold}", scale=scale, margin=partial(laplace_margin, scale, None)
        )
        noise = discrete_laplace(scale, len(groups))
    noisy = ((group[:-1], group[-1] + error) for group, error in zip(groups, noise.tolist(), strict=True))
    return {key.restore(row): count for row, count in noisy if count >= threshold}


def laplace_tail(scale: Fraction, chance: Fraction) -> int:
    """A k >= 1 with P(noise >= k) <= chance. That probability is exp(-k / scale) / (1 + exp(-1 / scale))."""
    normaliser_at_least = max(Fraction(1), 2 - 1 / scale)
    return max(1, math.ceil(scale * log_bounds(1 / (chance * normaliser_at_least))[1]))


def gaussian_tail(variance: Fraction, chance: Fraction) -> int:
    """A k >= 1 with P(noise >= k) <= chance.

    The discrete Gaussian is subgaussian, so that probability is at most exp(-k**2 / (2 * variance)). It is also at
    most the continuous Gaussian's from k - 1 on (Canonne, Kamath and Steinke).
    """
    tail = math.ceil(root_bounds(2 * variance * log_bounds(1 / chance)[1], 2)[1])
    if 1e-300 < chance < 0.5:
        # The quantile is good to about 1e-15.
        quantile = Fraction(-NormalDist().inv_cdf(float(chance)) + 1e-9)
        tail = min(tail, 1 + math.ceil(quantile * root_bounds(variance, 2)[1]))
    return max(1, tail)
