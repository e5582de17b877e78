"""Features: clipped columns and conditions, whose public ranges make a box, and noisy sums of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typedp import (
    L1,
    Amount,
    Clipped,
    Col,
    Outline,
    Schema,
    Sensitive,
    Table,
    analysis,
    dot,
    error_bar,
    gaussian,
    laplace,
    transform,
)
from typedp.stats.arguments import Span, check_clipped, kind_in

R = TypeVar("R", bound=Schema)

Floats: TypeAlias = NDArray[np.float64]


def check_features(table: Outline, features: object, *, most: int) -> None:
    if not isinstance(features, Sequence):
        raise TypeError(f"features must be a list of columns, not {type(features).__name__}")
    if not 1 <= len(features) <= most:
        raise ValueError(f"This takes from 1 to {most:,} features, not {len(features)}")
    for feature in features:
        if kind_in(table, feature) != "bool":
            check_clipped(table, feature)
            if not 1e-100 <= Span(feature).width <= 1e100:
                raise ValueError(
                    f"A feature's range must be from 1e-100 to 1e100 wide, not {feature.low} to {feature.high}"
                )


def positions(features: Sequence[Col[float, R]]) -> list[Col[float, R]]:
    """Each feature on a scale from 0 to 1. A condition that is null counts as false."""
    return [
        Span(feature).position() if isinstance(feature, Clipped) else feature.to_float().fill_null(0.0)
        for feature in features
    ]


def is_complete(features: Sequence[Col[float, R]]) -> Col[bool, R]:
    """Whether a row has a value for each number among the features."""
    needed = [feature for feature in features if isinstance(feature, Clipped)] or positions(features[:1])
    return all_present(needed)


def all_present(columns: Sequence[Col[object, R]]) -> Col[bool, R]:
    return added([column.is_null() for column in columns]) == 0


def place_in(column: Col[Any, R], values: Sequence[Any]) -> Col[int, R]:
    """The place of a row's value in the list, or null. None stands for null."""
    places = {value: place for place, value in enumerate(values)}
    if None not in places:
        return column.lookup(places)
    for_null = places.pop(None)
    return column.is_null().if_else(for_null, column.lookup(places)) if places else column.is_null().lookup({True: 0})


@transform
def count_places(table: Table[R, str], place: Col[int, R], size: int) -> Sensitive[NDArray[np.int64], Literal["table"]]:
    """The number of rows at each place from 0 to `size` - 1. A null counts nowhere."""
    return table.histogram(place.clip(-0.5, size - 0.5), size)


def added(columns: Sequence[Col[float, R]]) -> Col[float, R]:
    """The sum of columns, as a shallow expression."""
    return dot(columns, [1] * len(columns))


@dataclass(frozen=True, eq=False)
class Box:
    low: Floats
    width: Floats

    @classmethod
    def of(cls, features: Sequence[Col[float, Any]]) -> Self:
        spans = [Span(feature if isinstance(feature, Clipped) else feature.clip(0, 1)) for feature in features]
        return cls(np.array([float(span.low) for span in spans]), np.array([float(span.width) for span in spans]))

    @property
    def shape(self) -> Floats:
        """The widths, with the largest as 1. Positions times these keep the angles of the features' own units."""
        return self.width / float(self.width.max())

    def clip(self, rows: ArrayLike) -> Floats:
        """Public rows with one column for each feature, clipped as the private ones were."""
        values = np.asarray(rows, dtype=float)
        if values.shape[-1:] != self.low.shape:
            raise ValueError(f"Each row needs {len(self.low)} features, but the rows have shape {values.shape}")
        clipped: Floats = np.clip(values, self.low, self.low + self.width)
        return clipped


class NoisySum(NamedTuple):
    cells: Floats
    deviation: float
    """The standard deviation of one cell's noise."""


@analysis(epsilon="epsilon", rho="rho")
def noisy_sum(
    table: Table[R, str], columns: Sequence[Col[float, R]], max_norm: float, *, epsilon: Amount, rho: Amount
) -> NoisySum:
    """The sum of the rows' vectors. `max_norm` limits each in L2 for a rho, and in L1 for an epsilon."""
    if rho:
        in_l2 = table.sum_vectors(columns, max_norm=max_norm)
        return NoisySum(gaussian(in_l2, rho=rho), error_bar(in_l2, rho=rho)(math.erf(math.sqrt(0.5))))
    else:
        in_l1 = table.sum_vectors(columns, max_norm=max_norm, norm=L1)
        within_a_deviation = -math.expm1(-math.sqrt(2))
        return NoisySum(laplace(in_l1, epsilon=epsilon), error_bar(in_l1, epsilon=epsilon)(within_a_deviation))
