"""What `@analysis(...)` declares, and which combinations of its keywords make sense."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from typedp.algebra.formula import ZERO, Formula, FormulaError


@dataclass(frozen=True)
class Declaration:
    epsilon: Formula | None
    rho: Formula | None
    delta: Formula | None
    step_delta: Fraction | None
    """Set under advanced composition only."""

    @staticmethod
    def of(amounts: Mapping[str, Formula], *, advanced: bool) -> Declaration:
        epsilon, rho, delta = amounts.get("epsilon"), amounts.get("rho"), amounts.get("delta")
        for name, formula in amounts.items():
            if formula.constant is not None and formula.constant < 0:
                raise FormulaError(f"{name} must not be negative")
        if epsilon is None and rho is None:
            raise FormulaError("an analysis must declare an epsilon or a rho")
        if delta is not None and delta.constant is not None and delta.constant >= 1:
            raise FormulaError("delta must be below 1")
        if epsilon is not None and rho is not None and not (_is_name(epsilon) and _is_name(rho) and epsilon != rho):
            raise FormulaError("declare an epsilon or a rho; to let the caller choose, name a parameter for each")
        if not advanced:
            if "step_delta" in amounts:
                raise FormulaError('step_delta needs composition="advanced"')
            return Declaration(epsilon, rho, delta, None)
        step_delta = amounts.get("step_delta", ZERO).constant
        if rho is not None or epsilon is None or delta is None:
            raise FormulaError("advanced composition needs an epsilon and a delta")
        if epsilon.constant is None or delta.constant is None or step_delta is None:
            raise FormulaError("advanced composition needs numbers, not formulas")
        if step_delta >= delta.constant:
            raise FormulaError("advanced composition needs a delta above step_delta")
        return Declaration(epsilon, None, delta, step_delta)

    def formulas(self) -> list[Formula]:
        return [formula for formula in (self.epsilon, self.rho, self.delta) if formula is not None]


def _is_name(formula: Formula) -> bool:
    return (formula.symbol or "").isidentifier()
