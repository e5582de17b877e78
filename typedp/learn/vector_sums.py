"""A noisy sum of rows' vectors, in the norm that suits the noise."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from typedp.algebra.amounts import Amount
from typedp.contracts.norms import L1
from typedp.core.analysis import analysis
from typedp.learn.features import Floats
from typedp.primitives.mechanisms.additive import gaussian, laplace
from typedp.primitives.mechanisms.margin import error_bar
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Table

R = TypeVar("R", bound=Schema)


class NoisySum(NamedTuple):
    cells: Floats
    deviation: float
    """The standard deviation of one cell's noise."""


@analysis(epsilon="epsilon", rho="rho")
def noisy_sum(
    table: Table[R, str], columns: Sequence[Col[float, R]], max_norm: float, *, epsilon: Amount, rho: Amount
) -> NoisySum:
    """`max_norm` limits each row in L2 for a rho, and in L1 for an epsilon."""
    if rho:
        in_l2 = table.sum_vectors(columns, max_norm=max_norm)
        return NoisySum(gaussian(in_l2, rho=rho), error_bar(in_l2, rho=rho)(math.erf(math.sqrt(0.5))))
    else:
        in_l1 = table.sum_vectors(columns, max_norm=max_norm, norm=L1)
        within_a_deviation = -math.expm1(-math.sqrt(2))
        return NoisySum(laplace(in_l1, epsilon=epsilon), error_bar(in_l1, epsilon=epsilon)(within_a_deviation))
