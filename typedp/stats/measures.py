"""What `aggregate` can compute for each group. These are public descriptions, and hold no data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, final

from typing_extensions import TypeVar

from typedp.primitives.tables.columns import Clipped

Of = TypeVar("Of", contravariant=True, default=Any)


class Measure(Generic[Of]):
    """`Count`, `Sum` or `Mean`, for the table whose schema is `Of`."""


@final
@dataclass(frozen=True, eq=False)
class Count(Measure[Any]):
    """The number of rows."""


@final
@dataclass(frozen=True, eq=False)
class Sum(Measure[Of]):
    """The sum of a clipped column."""

    values: Clipped[float, str, Of]


@final
@dataclass(frozen=True, eq=False)
class Mean(Measure[Of]):
    """The mean of a clipped column's values that are not null."""

    values: Clipped[float, str, Of]
