"""`stack`: many private numbers as one private vector or mapping."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar, overload

from typedp.contracts.norms import L1, L2, LInf
from typedp.contracts.statement import Bounded
from typedp.core.cells import gathered
from typedp.core.primitive import primitive
from typedp.core.sensitive import Integers, Reals, Sensitive, shared_direction

K = TypeVar("K")
Num = TypeVar("Num", int, float)

_Largest: TypeAlias = Literal["values"]
_InL2: TypeAlias = Literal["values * len(values)**(1/2); linf = values"]
_InL1: TypeAlias = Literal["values * len(values); l2 = values * len(values)**(1/2); linf = values"]


@overload
def stack(values: Mapping[K, Sensitive[Num]]) -> Sensitive[dict[K, Num], Bounded[_Largest], LInf]: ...
@overload
def stack(values: Sequence[Sensitive[int]]) -> Sensitive[Integers, Bounded[_Largest], LInf]: ...
@overload
def stack(values: Sequence[Sensitive[float]]) -> Sensitive[Reals, Bounded[_Largest], LInf]: ...
@overload
def stack(values: Mapping[K, Sensitive[Num]], *, norm: type[L1]) -> Sensitive[dict[K, Num], Bounded[_InL1], L1]: ...
@overload
def stack(values: Sequence[Sensitive[int]], *, norm: type[L1]) -> Sensitive[Integers, Bounded[_InL1], L1]: ...
@overload
def stack(values: Sequence[Sensitive[float]], *, norm: type[L1]) -> Sensitive[Reals, Bounded[_InL1], L1]: ...
@overload
def stack(values: Mapping[K, Sensitive[Num]], *, norm: type[L2]) -> Sensitive[dict[K, Num], Bounded[_InL2], L2]: ...
@overload
def stack(values: Sequence[Sensitive[int]], *, norm: type[L2]) -> Sensitive[Integers, Bounded[_InL2], L2]: ...
@overload
def stack(values: Sequence[Sensitive[float]], *, norm: type[L2]) -> Sensitive[Reals, Bounded[_InL2], L2]: ...
@primitive
def stack(values: Any, *, norm: type[LInf] = LInf) -> Any:
    """Gather private numbers, with a bound in L∞, or in `norm` if that is `L1` or `L2`.

    Why: each of the n cells moves by at most the largest bound b, so together they move by at most
    b in L∞, b·√n in L2 and b·n in L1.
    """
    if not values:
        raise ValueError('"stack" needs at least one value')
    keys, parts = (tuple(values), values.values()) if isinstance(values, Mapping) else (None, values)
    return Sensitive(gathered([part._gridded for part in parts], keys), direction=shared_direction(parts))
