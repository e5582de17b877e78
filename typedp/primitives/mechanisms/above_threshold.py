"""The sparse vector technique: pay for the queries that pass a threshold, however many fail."""

import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

import numpy as np

from typedp.algebra.amounts import Amount, exact, whole
from typedp.contracts.statement import Costs
from typedp.core.cells import gathered
from typedp.core.primitive import primitive
from typedp.core.private import Outline
from typedp.core.sensitive import Sensitive, shared_direction
from typedp.core.spending import describe_noise
from typedp.noise.laplace import discrete_laplace


def _validate(queries: Sequence[Outline], threshold: Amount, max_answers: int = 1) -> None:
    if not isinstance(queries, Sequence) or not all(query.length is None for query in queries):
        raise TypeError("Queries must be a sequence of single private numbers")
    whole(max_answers, "max_answers")
    exact(threshold, "threshold")


@primitive(validate=_validate)
def above_threshold(
    queries: Sequence[Sensitive[float]], threshold: Amount, *, epsilon: Amount
) -> Costs[int | None, Literal["epsilon"]]:
    """The index of the first query that, with noise, is at least `threshold`; or None.

    Why: it is `sparse_vector` with one answer.
    """
    return next(iter(_passing(queries, exact(threshold), exact(epsilon), 1)), None)


@primitive(validate=_validate)
def sparse_vector(
    queries: Sequence[Sensitive[float]], threshold: Amount, *, max_answers: int, epsilon: Amount
) -> Costs[list[int], Literal["epsilon; length = max_answers"]]:
    """The indices of the first `max_answers` queries that, with noise, are at least `threshold`.

    Why (Lyu, Su and Li 2017): let b be the largest bound, in whole cells of the queries' common grid, and c the most
    answers. To get the same output on a neighbour, raise the threshold's noise by b, so that failing queries still
    fail, and each passing query's noise by 2b. With scales b / e1 and 2cb / e2, that changes the probability by at
    most exp(e1 + e2). Any split of epsilon is private; e2 = (2c)**(2/3) * e1 gives the least variance.

    The 2 is dropped if all queries move the same way, as counts do. Where they all rise, the threshold's noise is
    raised by b, and each passing query's by b. Where they all fall, failing queries still fail, so only the latter is
    needed.
    """
    return _passing(queries, exact(threshold), exact(epsilon), operator.index(max_answers))


def _passing(queries: Sequence[Sensitive[float]], threshold: Fraction, epsilon: Fraction, most: int) -> list[int]:
    if not queries:
        return []
    most = min(most, len(queries))
    values = gathered([query._gridded for query in queries], None)
    grid = values.grid or Fraction(1)
    bound = max(query._bound.facts["linf"] for query in queries) // grid
    shifts = most if shared_direction(queries) else 2 * most
    for_threshold = epsilon * 1000 / round(1000 * (1 + shifts ** (2 / 3)))
    scale = shifts * bound / (epsilon - for_threshold)
    describe_noise("discrete Laplace on each query, and no more on the threshold", scale=scale * grid)
    bar = math.ceil(threshold / grid) + discrete_laplace(bound / for_threshold)
    return [int(index) for index in np.flatnonzero(values.cells + discrete_laplace(scale, len(queries)) >= bar)[:most]]
