"""The exponential mechanism, for one choice and for the best k, and the scores with which it finds a quantile."""

import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np

from typedp.algebra.amounts import Amount, exact, root_bounds
from typedp.contracts.norms import L1, LInf
from typedp.contracts.statement import Bounded, Costs
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.sensitive import Integers, Reals, Sensitive, vector
from typedp.core.spending import describe_noise
from typedp.noise.choice import weighted_index

K = TypeVar("K")

_FINEST_SHARE = 10**6

_OneChoice: TypeAlias = Literal["epsilon; rho = epsilon**2 / 8"]
_KChoices: TypeAlias = Literal["epsilon; rho = epsilon**2 / (8 * k); length = k"]
_KInRho: TypeAlias = Literal["rho = rho; length = k"]
_InRho: TypeAlias = Literal["rho = rho"]


def _validate(scores: Outline, k: int = 1) -> None:
    if scores.length is None:
        raise TypeError("Scores must be a private mapping or vector, not a single number. Gather them with dp.stack")
    if not 1 <= operator.index(k) <= scores.length:
        raise ValueError(f"Cannot choose {k} of {scores.length} candidates")


@overload
def exponential(scores: Sensitive[Mapping[K, float], str, LInf], *, epsilon: Amount) -> Costs[K, _OneChoice]: ...
@overload
def exponential(scores: Sensitive[Mapping[K, float], str, LInf], *, rho: Amount) -> Costs[K, _InRho]: ...
@overload
def exponential(scores: Sensitive[Integers | Reals, str, LInf], *, epsilon: Amount) -> Costs[int, _OneChoice]: ...
@overload
def exponential(scores: Sensitive[Integers | Reals, str, LInf], *, rho: Amount) -> Costs[int, _InRho]: ...
@primitive(validate=_validate)
def exponential(scores: Sensitive[Any, str, LInf], *, epsilon: Amount | None = None, rho: Amount | None = None) -> Any:
    """A key, or a vector's index, with weight exp(epsilon * score / (2 * b)) for scores with L∞ bound b.

    The 2 is dropped for scores that all move the same way, such as counts. `rho` means epsilon = sqrt(8 * rho).

    Why: between neighbours the changes of the scores lie in a range of width 2b, or b if they share a sign. So the
    log-ratios of the outputs' probabilities lie in a range of width epsilon, which holds 0. That gives epsilon-DP,
    and epsilon**2 / 8 in zCDP (Cesar and Rogers 2021).
    """
    return _choose(scores, 1, epsilon, rho)[0]


@overload
def top_k(scores: Sensitive[Mapping[K, float], str, LInf], k: int, *, epsilon: Amount) -> Costs[list[K], _KChoices]: ...
@overload
def top_k(scores: Sensitive[Mapping[K, float], str, LInf], k: int, *, rho: Amount) -> Costs[list[K], _KInRho]: ...
@overload
def top_k(
    scores: Sensitive[Integers | Reals, str, LInf], k: int, *, epsilon: Amount
) -> Costs[list[int], _KChoices]: ...
@overload
def top_k(scores: Sensitive[Integers | Reals, str, LInf], k: int, *, rho: Amount) -> Costs[list[int], _KInRho]: ...
@primitive(validate=_validate)
def top_k(
    scores: Sensitive[Any, str, LInf], k: int, *, epsilon: Amount | None = None, rho: Amount | None = None
) -> Any:
    """`k` different keys or indices, best first.

    Why: it composes k exponential mechanisms over the candidates that remain, each at epsilon / k or at rho / k.
    """
    return _choose(scores, operator.index(k), epsilon, rho)


def _choose(scores: Sensitive[Any, str, LInf], k: int, epsilon: Amount | None, rho: Amount | None) -> list[Any]:
    each = exact(epsilon) / k if rho is None else root_bounds(8 * exact(rho) / k, 2)[0]
    scale = scores._bound.facts["linf"] * (1 if scores._monotone else 2) / each
    describe_noise("exponential mechanism", scale=scale)
    penalties, chosen = -np.asarray(scores._cells), []
    rate = (scores._grid or Fraction(1)) / scale if scale else None
    remaining = np.arange(len(penalties))
    for _ in range(k):
        place = int(penalties.argmin()) if rate is None else weighted_index(penalties, rate=rate)
        chosen.append(int(remaining[place]))
        if len(chosen) < k:
            penalties, remaining = np.delete(penalties, place), np.delete(remaining, place)
    return chosen if scores._keys is None else [scores._keys[index] for index in chosen]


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
