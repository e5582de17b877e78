"""Scores with which the exponential mechanism finds a quantile in a histogram."""

from fractions import Fraction
from typing import Final, Literal

import numpy as np

from typedp.algebra.amounts import Amount, exact
from typedp.contracts.aliases import Bounded
from typedp.contracts.norms import L1, LInf
from typedp.core.primitive import primitive
from typedp.core.sensitive import Integers, Reals, Sensitive, vector

_FINEST_SHARE: Final = 10**6


@primitive
def quantile_scores(
    counts: Sensitive[Integers, str, L1], q: Amount
) -> Sensitive[Reals, Bounded[Literal["counts"]], LInf]:
    """For each cell, minus how far it is from holding the `q` quantile. A cell that holds it scores at least 0.

    Why: the balance at a boundary is (1 - q) times the counts before it, less q times those after it. A cell is too
    far right by the balance at its start, and too far left by minus the balance at its end. Each balance, and so the
    larger of two, moves by at most max(q, 1 - q) times the counts' L1 bound, and the scores are divided by that factor.
    """
    share = exact(q, "q").limit_denominator(_FINEST_SHARE)
    if not 0 <= share <= 1:
        raise ValueError(f"q must be from 0 to 1, not {q}")
    cells = np.asarray(counts._cells)
    fits = max(int(cells.max()), -int(cells.min())) * len(cells) * share.denominator < 2**61
    before = np.cumsum(np.concatenate([[0], cells if fits else cells.astype(object)]))
    balances = before * share.denominator - before[-1] * share.numerator
    factor = max(share.numerator, share.denominator - share.numerator)
    return vector(np.minimum(-balances[:-1], balances[1:]), Fraction(counts._grid or 1) / factor)
