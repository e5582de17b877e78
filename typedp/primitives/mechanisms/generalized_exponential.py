"""The generalized exponential mechanism (Raskhodnikova and Smith 2016), for scores with different bounds."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Literal, TypeVar

from typedp.algebra.amounts import Amount, exact
from typedp.contracts.statement import Costs
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.sensitive import Sensitive
from typedp.core.spending import describe_noise
from typedp.noise.choice import weighted_index

K = TypeVar("K")

_CELLS = 2**32  # regrets are rounded down to multiples of 1 / _CELLS
_TINY = Fraction(1, 2**128)  # stands in for a bound of 0; a larger bound is still true
_MOST_PAIRS = 4_000_000


def _validate(scores: Mapping[object, Outline], penalty: Amount) -> None:
    if not isinstance(scores, Mapping) or not all(score.length is None for score in scores.values()):
        raise TypeError("Scores must be a mapping from candidates to single private numbers")
    if not scores:
        raise ValueError("There are no candidates to choose from")
    if len(scores) * len({score.facts["linf"] for score in scores.values()}) > _MOST_PAIRS:
        raise ValueError(f"The number of candidates times the number of different bounds may be {_MOST_PAIRS} at most")
    exact(penalty, "penalty")


@primitive(validate=_validate)
def generalized_exponential(
    scores: Mapping[K, Sensitive[float]], *, epsilon: Amount, penalty: Amount = 0
) -> Costs[K, Literal["epsilon; rho = epsilon**2 / 8"]]:
    """A key with a high `score - penalty * bound`. The error follows the winner's own bound, not the largest.

    Give `penalty` when a larger bound does harm later: 1 / epsilon, if the score is then released at that epsilon.

    Why: among k candidates let q = score - (penalty + 2 ln(2k) / epsilon) * b, which keeps the bound b. The regret
    of i is the largest (q[j] - q[i]) / (b[i] + b[j]). Each such term moves by at most 1, so the regret does, also
    after rounding down to a grid that holds 1. The choice is the exponential mechanism on minus the regret.
    """
    amount = exact(epsilon)
    tax = exact(penalty) + Fraction(2 * math.log(2 * len(scores))) / amount
    bounds = [score._bound.facts["linf"] or _TINY for score in scores.values()]
    taxed = [score._exact_value() - tax * bound for score, bound in zip(scores.values(), bounds, strict=True)]
    describe_noise("generalized exponential mechanism")
    return list(scores)[weighted_index(_regrets(taxed, bounds), rate=amount / (2 * _CELLS))]


def _regrets(scores: list[Fraction], bounds: list[Fraction]) -> list[int]:
    unit = math.lcm(*(number.denominator for number in scores + bounds))
    whole = [(int(score * unit) * _CELLS, int(bound * unit)) for score, bound in zip(scores, bounds, strict=True)]
    best_by_bound = {bound: score for score, bound in sorted(whole)}
    return [max((best - score) // (bound + other) for other, best in best_by_bound.items()) for score, bound in whole]
