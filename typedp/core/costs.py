"""Costs as frozen data. Their type arguments are the formulas that the checker proved."""

from __future__ import annotations

from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Generic, Literal, cast

from typing_extensions import TypeVar

from typedp.algebra.amounts import show
from typedp.algebra.measures import Measure

Eps = TypeVar("Eps", bound=str, covariant=True)
Rho = TypeVar("Rho", bound=str, covariant=True)
Delta = TypeVar("Delta", bound=str, covariant=True, default=Literal["0"])


@dataclass(frozen=True)
class Cost:
    """An amount of privacy loss."""

    def as_dict(self) -> dict[str, Fraction]:
        """The amounts by name: epsilon or rho, then delta if the cost has one."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    def __str__(self) -> str:
        return ", ".join(f"{name} {show(value)}" for name, value in self.as_dict().items() if value or name != "delta")


@dataclass(frozen=True)
class Pure(Cost, Generic[Eps]):
    """Epsilon-differential privacy."""

    epsilon: Fraction


@dataclass(frozen=True)
class Approx(Cost, Generic[Eps, Delta]):
    """(Epsilon, delta)-differential privacy."""

    epsilon: Fraction
    delta: Fraction


@dataclass(frozen=True)
class ZCDP(Cost, Generic[Rho, Delta]):
    """Zero-concentrated differential privacy, except with probability delta."""

    rho: Fraction
    delta: Fraction = Fraction(0)


class PureOrZCDP(Cost, Generic[Eps, Rho, Delta]):
    """In types only: the cost of an analysis whose caller gives either an epsilon or a rho."""


class Stated(Cost, Generic[Eps]):
    """In types only: the text of a user-written mechanism's `Costs[...]`."""


def cost_of(measure: Measure, amount: Fraction, delta: Fraction, *, with_delta: bool = False) -> Cost:
    kind = globals()[measure.cost_classes[bool(delta) or with_delta]]
    return cast(Cost, kind(*(amount, delta)[: len(fields(kind))]))
