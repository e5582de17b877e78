"""Privacy measures, and the composition of steps in them: for exact amounts and for formulas alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, TypeVar

from typedp.algebra.formula import Formula

N = TypeVar("N", Fraction, Formula)


class Measure:
    """A kind of privacy loss whose amounts, and deltas beside them, add up under adaptive composition."""

    name: str
    """The keyword that gives an amount. Formulas and ledgers use it too."""
    cost_classes: tuple[str, str]
    """The public classes of a cost in it, without and with a delta."""
    declared_by: str
    """How to declare an analysis that can pay for a step in it."""

    def implied_by(self, amounts: Mapping[Measure, N]) -> N | None:
        """The amount that follows from guarantees in other measures, at the same delta, if any does."""
        return None if any(amounts.values()) else next(iter(amounts.values()))

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name.upper()


class _Epsilon(Measure):
    """(Epsilon, delta)-DP. No finite epsilon follows from a positive rho at the same delta."""

    name = "epsilon"
    cost_classes = ("Pure", "Approx")
    declared_by = "Declare epsilon=..."


class _Rho(Measure):
    """Delta-approximate rho-zCDP. An (epsilon, delta)-DP step has it with rho = epsilon²/2 (Bun and Steinke 2016)."""

    name = "rho"
    cost_classes = ("ZCDP", "ZCDP")
    declared_by = 'Declare rho=..., or epsilon=..., delta=..., composition="advanced"'

    def implied_by(self, amounts: Mapping[Measure, N]) -> N | None:
        return amounts[EPSILON] * amounts[EPSILON] / 2 if EPSILON in amounts else None


class _Steps(Measure):
    """The noisy sums of a minibatches block, which has paid for a number of them. No analysis or budget declares it."""

    name = "steps"
    declared_by = "Use it inside its own with dp.minibatches(...) block"


EPSILON: Measure = _Epsilon()
RHO: Measure = _Rho()
STEPS: Measure = _Steps()
MEASURES = {measure.name: measure for measure in (EPSILON, RHO)}


@dataclass(frozen=True, slots=True)
class Step(Generic[N]):
    """The guarantees of one step: an amount in one measure or more, each of which holds with `delta`."""

    amounts: Mapping[Measure, N]
    delta: N

    @property
    def measure(self) -> Measure:
        """The first in which it has an amount."""
        return next(iter(self.amounts))

    def price(self, measure: Measure) -> N | None:
        """What the step adds to a total in `measure`, or None if such a total cannot pay for it."""
        return self.amounts[measure] if measure in self.amounts else measure.implied_by(self.amounts)
