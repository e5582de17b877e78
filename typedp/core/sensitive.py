"""`Sensitive`: an un-noised number, vector or mapping, with a bound on what one individual can change."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, final, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from typedp.algebra.amounts import Amount, exact
from typedp.contracts.norms import L1, LInf
from typedp.contracts.statement import Bounded, Unbounded
from typedp.core.cells import Cells, Gridded, add, as_array, magnitude, multiply, public
from typedp.core.primitive import primitive
from typedp.core.private import Outline, Private

K = TypeVar("K")
V = TypeVar("V")
T = TypeVar("T", covariant=True)
N = TypeVar("N", bound=LInf)
M = TypeVar("M", bound=LInf)
Bound = TypeVar("Bound", bound=str, covariant=True, default=str)
Norm = TypeVar("Norm", bound=LInf, covariant=True, default=L1)

Integers: TypeAlias = NDArray[np.int64]
Reals: TypeAlias = NDArray[np.float64]
_Vector: TypeAlias = NDArray[np.int64] | NDArray[np.float64]
_PublicIntegers: TypeAlias = (
    int | Sequence[int]
)  # no arrays: np.array gives NDArray[Any], which would match two overloads
_PublicReals: TypeAlias = Amount | Sequence[Amount] | NDArray[np.integer[Any] | np.floating[Any]]
_Sum: TypeAlias = Literal["self + other"]
_Scaled: TypeAlias = Literal["self * abs(factor)"]
_Divided: TypeAlias = Literal["self / abs(divisor)"]
_NotLinear: TypeAlias = Literal[
    "One individual can change this result by any amount. Release each private operand first, "
    "or use a ready-made analysis such as dp.stats.mean"
]


@final
class Sensitive(Private, Generic[T, Bound, Norm]):
    """An exact value that neighbouring inputs move by at most `Bound` in `Norm`.

    Why the arithmetic keeps its bounds, in every norm: the triangle inequality gives sums and
    differences, homogeneity gives products with a public factor, and abs moves no cell further than
    its argument moved. A cell moves no further than the whole. Nothing is rounded.
    """

    def __init__(self, value: Gridded, *, direction: int = 0) -> None:
        self._gridded = value
        self._cells: Cells = value.cells
        self._grid = value.grid
        self._keys = value.keys
        self._direction = direction
        """1 if adding an individual lowers no cell, -1 if it raises none, and 0 if it may do both."""

    @property
    def _monotone(self) -> bool:
        """Whether all cells move the same way between any two neighbours."""
        return bool(self._direction)

    @overload
    def __add__(
        self: Sensitive[int, str, N], other: Sensitive[int, str, M] | int
    ) -> Sensitive[int, Bounded[_Sum], N]: ...
    @overload
    def __add__(
        self: Sensitive[float, str, N], other: Sensitive[float, str, M] | Amount
    ) -> Sensitive[float, Bounded[_Sum], N]: ...
    @overload
    def __add__(  # type: ignore[overload-overlap]
        self: Sensitive[Integers, str, N], other: Sensitive[Integers, str, M] | _PublicIntegers
    ) -> Sensitive[Integers, Bounded[_Sum], N]: ...
    @overload
    def __add__(
        self: Sensitive[_Vector, str, N], other: Sensitive[_Vector, str, M] | _PublicReals
    ) -> Sensitive[Reals, Bounded[_Sum], N]: ...
    @overload
    def __add__(
        self: Sensitive[Mapping[K, int], str, N], other: Sensitive[Mapping[K, int], str, M] | Mapping[K, int] | int
    ) -> Sensitive[dict[K, int], Bounded[_Sum], N]: ...
    @overload
    def __add__(
        self: Sensitive[Mapping[K, float], str, N],
        other: Sensitive[Mapping[K, float], str, M] | Mapping[K, Amount] | Amount,
    ) -> Sensitive[dict[K, float], Bounded[_Sum], N]: ...
    @primitive
    def __add__(self, other: Any) -> Any:
        if isinstance(other, Sensitive):
            total = add(self._gridded, other._gridded, broadcast=False)
            return Sensitive(total, direction=shared_direction([self, other]))
        return Sensitive(add(self._gridded, public(other), broadcast=True), direction=self._direction)

    __radd__ = __add__
    if TYPE_CHECKING:
        __sub__ = __rsub__ = __add__
    else:

        def __sub__(self, other):
            return -(-self + other)

        def __rsub__(self, other):
            return -self + other

    @overload
    def __mul__(self: Sensitive[int, str, N], factor: int) -> Sensitive[int, Bounded[_Scaled], N]: ...
    @overload
    def __mul__(self: Sensitive[float, str, N], factor: Amount) -> Sensitive[float, Bounded[_Scaled], N]: ...
    @overload
    def __mul__(
        self: Sensitive[Integers, str, N], factor: _PublicIntegers
    ) -> Sensitive[Integers, Bounded[_Scaled], N]: ...
    @overload
    def __mul__(self: Sensitive[_Vector, str, N], factor: _PublicReals) -> Sensitive[Reals, Bounded[_Scaled], N]: ...
    @overload
    def __mul__(
        self: Sensitive[Mapping[K, int], str, N], factor: Mapping[K, int] | int
    ) -> Sensitive[dict[K, int], Bounded[_Scaled], N]: ...
    @overload
    def __mul__(
        self: Sensitive[Mapping[K, float], str, N], factor: Mapping[K, Amount] | Amount
    ) -> Sensitive[dict[K, float], Bounded[_Scaled], N]: ...
    @overload
    def __mul__(self, factor: Sensitive[object, str, LInf]) -> Unbounded[Sensitive[T, Any], _NotLinear]: ...
    @primitive
    def __mul__(self, factor: Any) -> Any:
        by = public(factor)
        sign = (-1 if by.cells < 0 else 1) if isinstance(by.cells, int) else 0
        product: Sensitive[Any] = Sensitive(multiply(self._gridded, by), direction=self._direction * sign)
        product._bias = self._bias if sign > 0 else None
        return product

    __rmul__ = __mul__

    @overload
    def __truediv__(self: Sensitive[float, str, N], divisor: Amount) -> Sensitive[float, Bounded[_Divided], N]: ...
    @overload
    def __truediv__(self: Sensitive[_Vector, str, N], divisor: Amount) -> Sensitive[Reals, Bounded[_Divided], N]: ...
    @overload
    def __truediv__(
        self: Sensitive[Mapping[K, float], str, N], divisor: Amount
    ) -> Sensitive[dict[K, float], Bounded[_Divided], N]: ...
    @overload
    def __truediv__(self, divisor: Sensitive[object, str, LInf]) -> Unbounded[Sensitive[float, Any], _NotLinear]: ...
    @primitive
    def __truediv__(self, divisor: Any) -> Any:
        if not (amount := exact(divisor, "The divisor")):
            raise ZeroDivisionError("division of a private value by zero")
        direction = -self._direction if amount < 0 else self._direction
        return Sensitive(multiply(self._gridded, public(1 / amount)), direction=direction)

    @primitive
    def __rtruediv__(self, dividend: Amount) -> Unbounded[Sensitive[float, Any], _NotLinear]:
        raise AssertionError("the signature refuses every call")

    @primitive
    def __pow__(self, power: Amount) -> Unbounded[Sensitive[T, Any], _NotLinear]:
        raise AssertionError("the signature refuses every call")

    @primitive
    def __neg__(self) -> Sensitive[T, Bound, Norm]:
        return Sensitive(self._gridded._replace(cells=-self._cells), direction=-self._direction)

    @primitive
    def __abs__(self) -> Sensitive[T, Bound, Norm]:
        return Sensitive(magnitude(self._gridded))

    @overload
    def __getitem__(self: Sensitive[Integers, str, LInf], key: int) -> Sensitive[int, Bounded[Literal["self"]]]: ...
    @overload
    def __getitem__(self: Sensitive[Reals, str, LInf], key: int) -> Sensitive[float, Bounded[Literal["self"]]]: ...
    @overload
    def __getitem__(self: Sensitive[Mapping[K, V], str, LInf], key: K) -> Sensitive[V, Bounded[Literal["self"]]]: ...
    @primitive
    def __getitem__(self, key: Any) -> Any:
        if isinstance(self._cells, int):
            raise TypeError("A single private number has no cells")
        if self._keys is not None and key not in self._places:
            raise KeyError(key)
        place = operator.index(key) if self._keys is None else self._places[key]
        if not -len(self._cells) <= place < len(self._cells):
            raise IndexError(f"There is no cell {place} in a vector of {len(self._cells)}")
        return Sensitive(Gridded(int(self._cells[place]), self._grid), direction=self._direction)

    @overload
    def total(self: Sensitive[Integers | Mapping[Any, int], str, L1]) -> Sensitive[int, Bounded[Literal["self"]]]: ...
    @overload
    def total(self: Sensitive[Reals | Mapping[Any, float], str, L1]) -> Sensitive[float, Bounded[Literal["self"]]]: ...
    @primitive
    def total(self) -> Any:
        """The sum of the cells. Why: it moves by at most the sum of the cells' moves, which is their L1 bound."""
        return Sensitive(Gridded(sum(np.atleast_1d(self._cells).tolist()), self._grid), direction=self._direction)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {key: index for index, key in enumerate(self._keys or ())}

    def _outline(self, **details: Any) -> Outline:
        length = None if isinstance(self._cells, int) else len(self._cells)
        return super()._outline(length=length, keys=self._keys, is_whole=self._grid is None)

    def _content(self) -> type:
        if isinstance(self._cells, int):
            return int if self._grid is None else float
        return np.ndarray if self._keys is None else dict

    def _exact_value(self) -> Any:
        """The raw value: an int or a Fraction, or a list or dict of them."""
        grid = self._grid or 1
        if isinstance(self._cells, int):
            return self._cells * grid
        values = [cell * grid for cell in self._cells.tolist()]
        return values if self._keys is None else dict(zip(self._keys, values, strict=True))


def shared_direction(values: Iterable[Sensitive[Any, Any, Any]]) -> int:
    """1 if adding an individual lowers none of the values, -1 if it raises none, and otherwise 0."""
    directions = {value._direction for value in values}
    return directions.pop() if len(directions) == 1 else 0


def scalar(cell: int, grid: Fraction | None = None, *, monotone: bool = False) -> Sensitive[Any, Any, Any]:
    """For primitives: the number `cell * grid`, or the integer `cell`.

    Here and below, `monotone` says that adding an individual lowers no cell.
    """
    return Sensitive(Gridded(operator.index(cell), grid), direction=int(monotone))


def vector(
    cells: Sequence[int] | NDArray[Any], grid: Fraction | None = None, *, monotone: bool = False
) -> Sensitive[Any, Any, Any]:
    """For primitives: a vector, whose length must be public."""
    return Sensitive(Gridded(as_array(cells), grid), direction=int(monotone))


def mapping(
    keys: Iterable[Hashable],
    cells: Sequence[int] | NDArray[Any],
    grid: Fraction | None = None,
    *,
    monotone: bool = False,
) -> Sensitive[Any, Any, Any]:
    """For primitives: a mapping, whose keys and their order must be public."""
    return Sensitive(Gridded(as_array(cells), grid, tuple(keys)), direction=int(monotone))
