"""What `aggregate` can compute for each group."""

from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, final

from typing_extensions import TypeVar

from typedp import Clipped, Col

Of = TypeVar("Of", contravariant=True, default=Any)
R = TypeVar("R")

Summable: TypeAlias = Clipped[float, str, R] | Col[bool, R]
"""A condition counts as 0 or 1."""


class Measure(Generic[Of]):
    """`Count`, `Sum`, `Mean`, `Variance`, `Median`, `Quantile` or `Distinct`, for the table whose schema is `Of`."""


@final
@dataclass(frozen=True, eq=False)
class Count(Measure[Any]):
    """The number of rows."""


@final
@dataclass(frozen=True, eq=False)
class Sum(Measure[Of]):
    """The sum of a clipped column, or how many rows meet a condition."""

    values: Summable[Of]


@final
@dataclass(frozen=True, eq=False)
class Mean(Measure[Of]):
    """The mean of a clipped column's values that are not null, or the share of them that meet a condition."""

    values: Summable[Of]


@final
@dataclass(frozen=True, eq=False)
class Variance(Measure[Of]):
    """The mean squared distance of a clipped column's values from their mean."""

    values: Summable[Of]


@final
@dataclass(frozen=True, eq=False)
class Median(Measure[Of]):
    """`Quantile` at 0.5."""

    values: Clipped[float, str, Of]


@final
@dataclass(frozen=True, eq=False)
class Quantile(Measure[Of]):
    """A value with about the share `q` of a clipped column's values below it."""

    values: Clipped[float, str, Of]
    q: float


@final
@dataclass(frozen=True, eq=False)
class Distinct(Measure[Of]):
    """How many different values a column or a tuple of columns has, such as the user's id. Null does not count."""

    values: Col[object, Of] | tuple[Col[object, Of], ...]
