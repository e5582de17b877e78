"""The total of a private vector or mapping."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from typedp.contracts.aliases import Bounded
from typedp.contracts.norms import L1
from typedp.core.primitive import primitive
from typedp.core.sensitive import Integers, Reals, Sensitive, scalar


@primitive
def sum_cells(
    values: Sensitive[Integers | Reals | Mapping[Any, float], str, L1],
) -> Sensitive[float, Bounded[Literal["values"]]]:
    """Why: the total moves by at most the sum of the cells' moves, which is their L1 bound."""
    return scalar(sum(np.atleast_1d(values._cells).tolist()), values._grid)
