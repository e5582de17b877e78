"""A running count over steps that have all happened."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from typedp.accuracy.estimate import Estimate
from typedp.algebra.amounts import Amount
from typedp.contracts.norms import L1
from typedp.contracts.statement import Costs
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.sensitive import Sensitive
from typedp.primitives.streams.stream import start_stream

K = TypeVar("K")


def _validate(counts: Outline) -> None:
    if counts.length is None or not counts.is_whole:
        raise TypeError("running_count takes a whole number for each step, such as the result of count_by")


@overload
def running_count(
    counts: Sensitive[Mapping[K, int], str, L1], *, epsilon: Amount
) -> Costs[dict[K, Estimate], Literal["epsilon"]]: ...
@overload
def running_count(
    counts: Sensitive[Mapping[K, int], str, L1], *, rho: Amount
) -> Costs[dict[K, Estimate], Literal["rho = rho"]]: ...
@overload
def running_count(
    counts: Sensitive[NDArray[np.int64], str, L1], *, epsilon: Amount
) -> Costs[list[Estimate], Literal["epsilon"]]: ...
@overload
def running_count(
    counts: Sensitive[NDArray[np.int64], str, L1], *, rho: Amount
) -> Costs[list[Estimate], Literal["rho = rho"]]: ...
@primitive(validate=_validate)
def running_count(counts: Sensitive[Any], *, epsilon: Amount = 0, rho: Amount = 0) -> Any:
    """The noisy total up to each step, in the order of the cells or keys. One charge pays for all of them.

    Why: see `tree` for epsilon, and `square_root` for rho.
    """
    cells = np.asarray(counts._cells).tolist()
    totals = start_stream(counts._bound.facts["l1"], len(cells), epsilon, rho).extend(cells)
    return totals if counts._keys is None else dict(zip(counts._keys, totals, strict=True))
