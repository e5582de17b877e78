"""The Laplace mechanism."""

from functools import partial
from typing import Any, Literal, TypeVar, overload

from typedp.accuracy.tails import laplace_margin
from typedp.algebra.amounts import Amount, exact
from typedp.core.annotations import Costs
from typedp.core.norms import L1
from typedp.core.primitive import primitive
from typedp.core.sensitive import Sensitive
from typedp.core.spending import describe_noise
from typedp.noise.laplace import discrete_laplace
from typedp.primitives.mechanisms.released import released

V = TypeVar("V")


@overload
def laplace(value: Sensitive[V, str, L1], *, epsilon: Amount) -> Costs[V, Literal["epsilon"]]: ...
@overload
def laplace(value: Sensitive[V, str, L1], *, scale: Amount) -> Costs[V, Literal["value / scale"]]: ...
@primitive
def laplace(value: Sensitive[Any], *, epsilon: Amount | None = None, scale: Amount | None = None) -> Any:
    """Release `value` with discrete Laplace noise in each cell. Costs `epsilon`, which is its L1 bound over `scale`.

    Why: neighbours move the value by at most its L1 bound b, and by whole cells of a public grid. An output y has
    weight exp(-|y - value| / scale), with the same normaliser for every value on the grid, so by the triangle
    inequality two neighbours' probabilities differ by at most exp(b / scale).
    """
    spread = value._bound.facts["l1"] / exact(epsilon) if scale is None else exact(scale)
    cells, grid = value._cells, value._grid
    describe_noise("discrete Laplace", scale=spread, margin=partial(laplace_margin, spread, grid))
    in_cells = spread if grid is None else spread / grid
    noise = discrete_laplace(in_cells) if isinstance(cells, int) else discrete_laplace(in_cells, len(cells))
    return released(value, noise)
