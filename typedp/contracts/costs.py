"""What a primitive's `Costs[...]` and an `@analysis(...)` state, and the step that follows for one call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from typedp.algebra.conversion import advanced_rho
from typedp.algebra.formula import ZERO, Formula, FormulaError
from typedp.algebra.measures import EPSILON, MEASURES, RHO, STEPS, Measure, N, Step
from typedp.contracts.statement import Statement

_EITHER = "PureOrZCDP"


@lru_cache(maxsize=1024)
def stated_step(statement: Statement, *, of_user: bool = False) -> Step[Formula]:
    """The cost in a `Costs[...]` text: a bare formula is epsilon. Only the library's own can be steps of a block."""
    if statement.main is None and statement.facts.keys() == {STEPS.name} and not of_user:
        return Step({STEPS: statement.facts[STEPS.name]}, ZERO)
    if unknown := set(statement.facts) - {*MEASURES, "delta"}:
        raise FormulaError(f'a cost has {", ".join(MEASURES)} and delta, but no "{min(unknown)}"')
    facts = {**({} if statement.main is None else {EPSILON.name: statement.main}), **statement.facts}
    if not (amounts := {measure: facts[name] for name, measure in MEASURES.items() if name in facts}):
        raise FormulaError("a cost needs an epsilon or a rho")
    return Step(amounts, facts.get("delta", ZERO))


def step_at(stated: Step[Formula], evaluate: Callable[[Formula], N]) -> Step[N]:
    return Step({measure: evaluate(formula) for measure, formula in stated.amounts.items()}, evaluate(stated.delta))


def chosen(step: Step[N]) -> Step[N] | None:
    """Where the caller gives an amount in one measure and leaves the others 0: that one. None if it gives several."""
    given = {measure: amount for measure, amount in step.amounts.items() if amount}
    return None if len(given) > 1 else Step(given or {step.measure: step.amounts[step.measure]}, step.delta)


def cost_of_runs(
    stated: Step[Formula], runner: str, each: Step[N], evaluate: Callable[[Formula, Mapping[str, N]], N]
) -> Step[N] | None:
    """The cost of a primitive that runs the analysis in its parameter `runner`, if one run costs `each`.

    It has an amount in each measure whose formula names only what the analysis has. None if there is no such measure.
    """
    prices = {f"{runner}.{name}": each.price(measure) for name, measure in MEASURES.items()}
    given = {f"{runner}.delta": each.delta} | {name: price for name, price in prices.items() if price is not None}
    missing = prices.keys() - given.keys()
    usable = {measure: formula for measure, formula in stated.amounts.items() if not formula.symbols & missing}
    return step_at(Step(usable, stated.delta), lambda formula: evaluate(formula, given)) if usable else None


@dataclass(frozen=True)
class Declaration:
    """The keywords of `@analysis(...)`. With amounts in several measures, the caller chooses one."""

    amounts: Mapping[Measure, Formula]
    delta: Formula | None
    step_delta: Fraction | None
    """Set under advanced composition only."""

    @staticmethod
    def of(keywords: Mapping[str, Formula], *, advanced: bool) -> Declaration:
        amounts = {measure: keywords[name] for name, measure in MEASURES.items() if name in keywords}
        delta = keywords.get("delta")
        for name, formula in keywords.items():
            if formula.constant is not None and formula.constant < 0:
                raise FormulaError(f"{name} must not be negative")
        if not amounts:
            raise FormulaError("an analysis must declare an epsilon or a rho")
        if delta is not None and delta.constant is not None and delta.constant >= 1:
            raise FormulaError("delta must be below 1")
        parameters = {formula.symbol for formula in amounts.values() if (formula.symbol or "").isidentifier()}
        if len(amounts) > max(len(parameters), 1):
            raise FormulaError("declare an epsilon or a rho; to let the caller choose, name a parameter for each")
        if not advanced:
            if "step_delta" in keywords:
                raise FormulaError('step_delta needs composition="advanced"')
            return Declaration(amounts, delta, None)
        step_delta = keywords.get("step_delta", ZERO).constant
        if amounts.keys() != {EPSILON} or delta is None:
            raise FormulaError("advanced composition needs an epsilon and a delta")
        if amounts[EPSILON].constant is None or delta.constant is None or step_delta is None:
            raise FormulaError("advanced composition needs numbers, not formulas")
        if step_delta >= delta.constant:
            raise FormulaError("advanced composition needs a delta above step_delta")
        return Declaration(amounts, delta, step_delta)

    @property
    def step(self) -> Step[Formula]:
        return Step(self.amounts, self.delta or ZERO)

    @cached_property
    def symbols(self) -> frozenset[str]:
        return self.step.delta.symbols.union(*(formula.symbols for formula in self.amounts.values()))

    def as_type(self) -> tuple[str, list[Formula]]:
        """The name of the cost's class, and its type arguments."""
        step = self.step
        kind = _EITHER if len(step.amounts) > 1 else step.measure.cost_classes[self.delta is not None]
        has_delta = kind in (_EITHER, step.measure.cost_classes[1])
        return kind, [*step.amounts.values(), *[step.delta] * has_delta]


def measures_of_class(name: str) -> list[Measure]:
    """The measures of the first type arguments of a cost's class. A delta may follow them."""
    return [EPSILON, RHO] if name == _EITHER else [m for m in MEASURES.values() if name in m.cost_classes]


def advanced_limit(epsilon: Fraction, delta: Fraction, step_delta: Fraction) -> Step[Fraction]:
    """What a body may add up under advanced composition."""
    return Step({RHO: advanced_rho(epsilon, delta, step_delta)}, step_delta)
