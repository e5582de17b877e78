"""What the two methods of counting share, and the choice between them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol

from typedp.accuracy.estimate import Estimate
from typedp.algebra.amounts import Amount, exact
from typedp.primitives.streams.square_root import SquareRoot
from typedp.primitives.streams.tree import Tree


class Stream(Protocol):
    """The state of one stream. It is not private: it holds exact counts."""

    steps: int
    step: int

    def describe(self) -> None:
        """Complete the receipt line, with the margin of the noisiest step."""

    def extend(self, counts: Sequence[int]) -> list[Estimate]:
        """The noisy total after each of these steps. The caller keeps within `steps`."""


def start_stream(bound: Fraction, steps: int, epsilon: Amount, rho: Amount) -> Stream:
    """A stream whose steps' counts neighbours move by at most `bound` in L1."""
    stream: Stream = SquareRoot(bound, steps, exact(rho)) if rho else Tree(bound, steps, exact(epsilon))
    stream.describe()
    return stream
