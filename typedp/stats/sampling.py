"""What every interval that covers both sampling error and noise needs."""

import math
from importlib import import_module
from statistics import NormalDist
from typing import NamedTuple, Self, TypeVar

from typedp import Schema, Table, analysis, constant, margin

R = TypeVar("R", bound=Schema)


class Reach(NamedTuple):
    """How many standard deviations of each kind of error an interval spans. The two parts then add in squares."""

    sampling: float
    noise: float

    @classmethod
    def at(cls, confidence: float, freedom: float, *, is_laplace: bool) -> Self:
        """A weighted sum of Laplace noises lies between one of them and a Gaussian, so it gets the wider reach."""
        student = -float(import_module("scipy.special").stdtrit(max(freedom, 1), (1 - confidence) / 2))
        normal = -NormalDist().inv_cdf((1 - confidence) / 2)
        return cls(student, max(normal, -math.log1p(-confidence) / math.sqrt(2)) if is_laplace else normal)


@analysis(epsilon=0)
def rows_per_person(table: Table[R, str]) -> int:
    """The table's public bound, read from the noise that a count would get.

    One person's rows are not independent. At worst they are all alike, which multiplies the sampling variance by this.
    """
    no_rows = table.where(constant(False))  # it has the same bound, and takes no pass over the data
    return max(1, round(margin(no_rows.count(), epsilon=1e-6, confidence=1 - 1 / math.e) / 1e6))
