"""Counts for keys that are not public, behind a noisy threshold.

Why: one person changes at most `parts` counts, each by at most `linf`. The keys that both neighbours have get the
Laplace or Gaussian mechanism, followed by post-processing. A key that only one of them has counts at most `linf`
there, so it passes the threshold with probability at most delta / parts.

After a join or `per_key`, both neighbours may have keys of their own, but at most `parts` in all. So the chances p and
q that each shows such a key add up to at most delta, and they are independent of the common keys' noise. If a set of
outputs has probability x from the second's common keys alone, it has at least (1 - q) * x on the second, and at most
p + min(1, exp(epsilon) * x) <= p + q + exp(epsilon) * (1 - q) * x on the first. That is (epsilon, delta)-DP.
Delta-approximate rho-zCDP asks only that p and q be at most delta each.

With an epsilon, the public bounds decide which noise is drawn. Gaussian noise gets half of delta for
its threshold, and a rho that converts to epsilon with the other half, h. The first's chance above is then at most p +
min(1, exp(epsilon) * x + h) <= p + q + h + exp(epsilon) * (1 - q) * x.
"""

import math
from fractions import Fraction
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

from typedp.accuracy.tails import gaussian_margin, laplace_margin
from typedp.algebra.amounts import exact, root_bounds
from typedp.algebra.conversion import to_rho
from typedp.contracts.bounds import Bound
from typedp.core.spending import describe_noise
from typedp.noise import discrete_gaussian, discrete_laplace
from typedp.noise.lazy import log_bounds
from typedp.primitives.tables.keys import KeyColumns
from typedp.primitives.tables.rows import RawRows

_LARGEST_CONVERTED = Fraction(10**6)  # the conversion searches in floats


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


class Threshold(NamedTuple):
    """The least noisy count that shows, and the noise: Laplace of scale `width`, or Gaussian of that variance."""

    least_count: int
    width: Fraction
    is_gaussian: bool

    @classmethod
    def laplace(cls, spread: Spread, epsilon: Fraction, delta: Fraction) -> "Threshold":
        scale = spread.l1 / epsilon
        return cls(math.ceil(spread.linf) + laplace_tail(scale, delta / spread.parts), scale, False)

    @classmethod
    def gaussian(cls, spread: Spread, rho: Fraction, delta: Fraction) -> "Threshold":
        variance = spread.l2**2 / (2 * rho)
        return cls(math.ceil(spread.linf) + gaussian_tail(variance, delta / spread.parts), variance, True)

    @classmethod
    def lowest(cls, spread: Spread, epsilon: Fraction, delta: Fraction) -> "Threshold":
        options = [cls.laplace(spread, epsilon, delta)]
        if rho := exact(to_rho(min(epsilon, _LARGEST_CONVERTED), delta / 2)):
            options.append(cls.gaussian(spread, rho, delta / 2))
        return min(options, key=lambda option: option.least_count)

    @classmethod
    def for_counts(cls, spread: Spread, epsilon: Fraction, delta: Fraction) -> "Threshold":
        """The lowest, unless its noise is wider by a larger factor than its threshold is lower."""
        options = cls.laplace(spread, epsilon, delta), cls.lowest(spread, epsilon, delta)
        return min(options, key=lambda option: option.least_count**2 * option.variance)

    @property
    def variance(self) -> Fraction:
        return self.width if self.is_gaussian else 2 * self.width**2


def counted_keys(rows: RawRows, key: KeyColumns) -> list[tuple[Any, ...]]:
    """Each key without a null, followed by its count, in sorted order."""
    return sorted(group for group in rows.frame.totals(key.nodes, [], None) if None not in group)


def release_counts(
    rows: RawRows, key: KeyColumns, spread: Spread, epsilon: Fraction, rho: Fraction, delta: Fraction
) -> dict[Any, int]:
    if not spread.l1:
        return {}
    threshold = Threshold.gaussian(spread, rho, delta) if rho else Threshold.for_counts(spread, epsilon, delta)
    return counts_above(rows, key, threshold)


def counts_above(rows: RawRows, key: KeyColumns, threshold: Threshold) -> dict[Any, int]:
    groups = counted_keys(rows, key)
    width, label = threshold.width, f"threshold {threshold.least_count}"
    if threshold.is_gaussian:
        sigma = root_bounds(width, 2)[1]
        describe_noise(f"discrete Gaussian, {label}", scale=sigma, margin=partial(gaussian_margin, width, None))
        noise = discrete_gaussian(variance=width, size=len(groups))
    else:
        describe_noise(f"discrete Laplace, {label}", scale=width, margin=partial(laplace_margin, width, None))
        noise = discrete_laplace(width, len(groups))
    noisy = ((group[:-1], group[-1] + error) for group, error in zip(groups, noise.tolist(), strict=True))
    return {key.restore(row): count for row, count in noisy if count >= threshold.least_count}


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
