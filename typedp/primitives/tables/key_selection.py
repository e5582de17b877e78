"""Keys that are not public, without their counts: optimal partition selection (Desfontaines and others 2022).

A key with n rows is kept with the chance p(n), independently of the others. p(0) is 0, and each p(n + 1) is the largest
that one more row allows: p(n + 1) <= G * p(n) + d, and 1 - p(n) <= G * (1 - p(n + 1)) + d, for a G <= exp(epsilon /
l1). The chances are integers over a power of two, rounded down and never falling, so both conditions hold exactly.
The two that compare p(n) with a larger p(n + 1) the other way round then hold too, so a count may move up or down.

Why it is private: for one key, one row costs (ln G, d). So j rows cost (j * ln G, d * g(j)), where g(j) = 1 + G + ... +
G**(j - 1). One person moves the counts by at most `l1` in all, and each by at most m = `linf`. Since g is convex, g(j)
<= j * g(m) / m. So the keys' costs add up to at most (epsilon, d * l1 * g(m) / m), and d makes that delta.
"""

import math
from bisect import bisect_left
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple, TypeVar

from typedp.algebra.amounts import Amount, exact
from typedp.contracts.statement import Costs
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.spending import describe_noise
from typedp.noise.lazy import exp_bounds
from typedp.noise.source import noiseless, randbits
from typedp.primitives.tables.keys import Key, KeyColumns
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Found, Table
from typedp.primitives.tables.unknown_keys import Spread, Threshold, counted_keys, counts_above

R = TypeVar("R", bound=Schema)

_MOST_CHANCES = 200_000
_LARGEST_EXPONENT = 64


class Chances(NamedTuple):
    """p(n) is numerators[n] / 2**bits, and the last one is 1."""

    numerators: list[int]
    bits: int

    def mean_rows(self) -> Fraction:
        """How many rows a key needs on average, which for noisy counts is their threshold."""
        return len(self.numerators) - Fraction(sum(self.numerators), 1 << self.bits)


def _validate(table: Outline, key: object) -> None:
    KeyColumns(key, table.schema)


@primitive(validate=_validate)
def release_keys(
    table: Table[R, str], key: Key[Found, R], *, epsilon: Amount, delta: Amount
) -> Costs[list[Found], Literal["epsilon; delta = delta"]]:
    """The values of `key` that are frequent enough to show, sorted. It keeps more than `release_counts_by` can.

    Why: see `key_selection`. Where the public bounds say that noisy counts need fewer rows, it takes their keys.
    """
    by = KeyColumns(key, table._rows.schema)
    spread, cost = Spread.of(table._bound, by), (exact(epsilon), exact(delta))
    if not spread.l1:
        return []
    chances = keeping_chances(math.ceil(spread.l1), math.ceil(min(spread.linf, spread.l1)), *cost)
    threshold = Threshold.lowest(spread, *cost)
    if chances is None or chances.mean_rows() > threshold.least_count:
        return list(counts_above(table._rows, by, threshold))
    numerators, bits = chances
    half = bisect_left(numerators, 1 << bits - 1)
    describe_noise(f"optimal selection, more likely than not from {half} rows")

    def is_kept(rows: int) -> bool:
        if rows >= len(numerators):
            return True
        return rows >= half if noiseless() else randbits(bits) < numerators[rows]

    return [by.restore(group[:-1]) for group in counted_keys(table._rows, by) if is_kept(group[-1])]


@lru_cache(maxsize=16)
def keeping_chances(l1: int, linf: int, epsilon: Fraction, delta: Fraction) -> Chances | None:
    """None if there would be too many to list."""
    each = min(epsilon / l1, Fraction(_LARGEST_EXPONENT, linf))
    bits = 4 * _LARGEST_EXPONENT + math.ceil(l1 / (delta * each)).bit_length()
    one, shrink = 1 << bits, exp_bounds(each, bits)[1]  # G = one / shrink
    at_most_g = (Fraction(one, exp_bounds(linf * each, bits)[0]) - 1) / (Fraction(one, shrink) - 1)
    slack = math.floor(one * delta * linf / (l1 * at_most_g))
    numerators = [chance := 0]
    while chance < one:
        if len(numerators) > _MOST_CHANCES:
            return None
        chance = min(chance * one // shrink + slack, one + (chance + slack - one) * shrink // one, one)
        numerators.append(chance)
    return Chances(numerators, bits)
