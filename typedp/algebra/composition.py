"""The composition rules, for exact amounts at run time and for formulas in the checker alike."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Generic, Literal, TypeAlias, TypeVar

from typedp.algebra.formula import ZERO, Formula, FormulaError
from typedp.algebra.statement import Statement

Currency: TypeAlias = Literal["epsilon", "rho"]
"""What a scope adds up, beside delta."""

N = TypeVar("N", Fraction, Formula)


@dataclass(frozen=True, slots=True)
class Step(Generic[N]):
    """The guarantees of one step: (epsilon, delta)-DP, delta-approximate rho-zCDP, or both."""

    epsilon: N | None
    rho: N | None
    delta: N

    @staticmethod
    def of(currency: Currency, amount: N, delta: N) -> Step[N]:
        return Step(amount, None, delta) if currency == "epsilon" else Step(None, amount, delta)

    def price(self, currency: Currency) -> N | None:
        """What the step adds to a total, or None if a total in that currency cannot pay for it.

        Why: epsilons and deltas add under adaptive composition, and so do rhos and deltas. An
        (epsilon, delta)-DP step is delta-approximate epsilon²/2-zCDP (Bun and Steinke 2016). No
        finite pure epsilon follows from a positive rho.
        """
        if currency == "rho":
            if self.rho is not None or self.epsilon is None:
                return self.rho
            return self.epsilon * self.epsilon / 2
        if self.epsilon is None and not self.rho:
            return self.rho
        return self.epsilon


@lru_cache(maxsize=1024)
def stated_step(statement: Statement) -> Step[Formula]:
    """The cost in a `Costs[...]` text: a bare formula is epsilon."""
    if unknown := set(statement.facts) - {"epsilon", "rho", "delta"}:
        raise FormulaError(f'a cost has epsilon, rho and delta, but no "{min(unknown)}"')
    facts = statement.facts
    step = Step(facts.get("epsilon", statement.main), facts.get("rho"), facts.get("delta", ZERO))
    if step.epsilon is None and step.rho is None:
        raise FormulaError("a cost needs an epsilon or a rho")
    return step
