"""A quantile in each of several disjoint stretches of a histogram, for the cost of one."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from typedp.algebra.amounts import Amount, exact, root_bounds
from typedp.contracts.norms import L1
from typedp.contracts.statement import Costs
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.sensitive import Integers, Sensitive
from typedp.core.spending import describe_noise
from typedp.noise.choice import near_zero

_PLACES = 2**28  # in a cell. With up to 2**24 cells, a float holds each place exactly.

Stretches: TypeAlias = Sequence[tuple[Amount, Amount, Amount]]


def _validate(counts: Outline, stretches: Stretches) -> None:
    if counts.length is None or not counts.is_whole:
        raise TypeError("quantile_cuts takes a vector of whole numbers, such as the result of histogram")
    if not isinstance(stretches, Sequence) or not all(isinstance(one, Sequence) and len(one) == 3 for one in stretches):
        raise TypeError("stretches must be a sequence of (start, stop, q)")
    ends = [exact(end, "The end of a stretch") for start, stop, _ in stretches for end in (start, stop)]
    if any(left > right for left, right in pairwise([Fraction(0), *ends, Fraction(counts.length)])):
        raise ValueError(f"The stretches must be in order from 0 to {counts.length:,}, and must not overlap")
    for _, _, q in stretches:
        if not 0 <= exact(q, "q") <= 1:
            raise ValueError(f"q must be from 0 to 1, not {q}")


@overload
def quantile_cuts(
    counts: Sensitive[Integers, str, L1], stretches: Stretches, *, epsilon: Amount
) -> Costs[list[float], Literal["epsilon; rho = epsilon**2 / 8"]]: ...
@overload
def quantile_cuts(
    counts: Sensitive[Integers, str, L1], stretches: Stretches, *, rho: Amount
) -> Costs[list[float], Literal["rho = rho"]]: ...
@primitive(validate=_validate)
def quantile_cuts(counts: Sensitive[Any], stretches: Stretches, *, epsilon: Amount = 0, rho: Amount = 0) -> Any:
    """For each (start, stop, q), a place between the two with about the share q of that stretch's rows before it.

    Cell i reaches from i to i + 1, and its rows are spread evenly over it, so a cut can part equal values.
    A negative count is taken as 0. `rho` means epsilon = sqrt(8 * rho).

    Why: the balance at a place is (1 - q) times the stretch's rows before it, less q times those after it. If
    neighbours move the stretch's rows by m in L1, it moves by at most m * max(q, 1 - q). A place has the weight
    exp(-epsilon * |balance| / (2 * b * max(q, 1 - q))) for the L1 bound b, so this is `exponential` at epsilon * m / b.
    The stretches are public and disjoint, so their m add up to at most b. Their epsilons then add up to at most
    epsilon, and their rhos to at most epsilon**2 / 8.
    """
    scale = 2 * counts._bound.facts["l1"] / (root_bounds(8 * exact(rho), 2)[0] if rho else exact(epsilon))
    describe_noise("exponential mechanism in each stretch", scale=scale)
    before = _rows_before(np.maximum(counts._cells, 0))
    return [
        _cut(before, _place(start), _place(stop), exact(q), scale) / _PLACES  # rounding keeps the ends in order
        for start, stop, q in stretches
    ]


def _place(end: Amount) -> int:
    return round(exact(end) * _PLACES)


def _rows_before(cells: NDArray[Any]) -> Callable[[int], int]:
    """_PLACES times the rows before a place."""
    fits = int(cells.max(initial=0)) * len(cells) < 2**63
    sums = np.cumsum(np.concatenate([[0], cells, [0]]), dtype=np.int64 if fits else object)

    def before(place: int) -> int:
        cell, part = divmod(place, _PLACES)
        return int(sums[cell]) * (_PLACES - part) + int(sums[cell + 1]) * part

    return before


def _cut(before: Callable[[int], int], start: int, stop: int, q: Fraction, scale: Fraction) -> int:
    top, bottom = q.as_integer_ratio()
    target = before(start) * (bottom - top) + before(stop) * top
    in_units = scale * _PLACES * max(top, bottom - top)
    return near_zero(lambda place: before(place) * bottom - target, range(start, stop + 1), in_units)
