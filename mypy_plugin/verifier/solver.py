"""Asking Z3 whether one formula is at most another, given the facts of a path. "Unknown" is a refusal."""

from __future__ import annotations

from collections.abc import Container
from fractions import Fraction
from functools import reduce
from importlib import import_module
from typing import Any, NamedTuple

from typedp.algebra.formula import Applied, Atom, Formula, Power

from .facts import AnyOf, Compare, Fact, Facts, Flag, Least, Symbols

_RESOURCES = 3_000_000  # Z3's own count of work, and no clock, so that verdicts repeat
_ROUNDING = Fraction(1, 10**14)
"""Of a comparison of computed floats, relative to the size of its terms."""
_FORGIVEN = Fraction(1, 10**13)
"""The overshoot that such a comparison may let through. The runtime trims ten times as much."""
_ROUND_NUMBERS = (1, 2, Fraction(1, 2), 3, 10, 0, -1)


class Answer(NamedTuple):
    holds: bool
    example: dict[str, str] | None = None
    """Values of the symbols for which it fails."""
    reached: str | None = None
    """The value that the smaller side then has."""


def solve(small: Formula, large: Formula, facts: Facts, known: Container[str], symbols: Symbols) -> Answer:
    problem = _Problem(known, symbols)
    low, high = problem.formula(small), problem.formula(large)
    given = [problem.fact(fact) for fact in facts]
    fails = low > (high + problem.size(large) * problem.number(_FORGIVEN) if problem.rounded else high)
    z3, reals = problem.z3, problem.variables
    whole = [z3.IsInt(value) for name, value in reals.items() if problem.is_integer(name)]
    pretty = [z3.Or(*(value == problem.number(n) for n in _ROUND_NUMBERS)) for value in reals.values()]
    # Over the reals the question is decidable. Integers are added only to rule out, or tidy, a counterexample.
    model = None
    for extra, is_needed in (([], True), *([(whole, True)] if whole else []), ([*whole, *pretty], False)):
        solver = z3.Solver(ctx=problem.context)
        solver.set(rlimit=_RESOURCES)
        solver.add(*problem.axioms, *given, fails, *extra)
        if (outcome := solver.check()) == z3.unsat and is_needed:
            return Answer(True)
        model = solver.model() if outcome == z3.sat else None if is_needed else model
    if model is None:
        return Answer(False)
    named = sorted(small.symbols | large.symbols)
    nans = [name for name, flag in problem.nans.items() if z3.is_true(model.eval(flag))]
    example = {name: _shown(model, reals[name]) for name in named} | dict.fromkeys(nans, "nan")
    return Answer(False, example, _shown(model, low))


def _shown(model: Any, expression: Any) -> str:
    value = model.eval(expression, model_completion=True)
    return f"{float(value.as_decimal(20).rstrip('?')):.15g}"


class _Problem:
    """Formulas and facts as Z3's terms.

    A step whose amount divides by zero, or is NaN, fails before it spends, and no step is charged below zero. So any
    one value may stand for these, and here it is 0.
    """

    def __init__(self, known: Container[str], symbols: Symbols) -> None:
        self.z3 = import_module("z3")
        self.context = self.z3.Context()
        self.known, self.symbols = known, symbols
        self.variables: dict[str, Any] = {}
        self.nans: dict[str, Any] = {}
        self.axioms: list[Any] = []
        self.rounded = False
        self._terms: dict[object, Any] = {}
        self._codes: dict[str, int] = {}

    def number(self, value: Fraction | int) -> Any:
        return self.z3.RealVal(str(value), self.context)

    def is_integer(self, symbol: str) -> bool:
        return symbol in self.symbols.integers or (symbol.startswith("len(") and "#" not in symbol)

    def _variable(self, symbol: str) -> Any:
        if symbol not in self.variables:
            value = self.variables[symbol] = self.z3.Real(symbol, self.context)
            self.axioms += [value >= 0] * (symbol in self.known)
            if self.is_integer(symbol):
                self.axioms.append(self.z3.Or(value <= -1, value == 0, value >= 1))
        return self.variables[symbol]

    def _is_nan(self, *formulas: Formula) -> Any:
        """The runtime refuses NaN for what a declared formula names."""
        names = sorted({symbol for formula in formulas for symbol in formula.symbols})
        doubtful = [name for name in names if not self.is_integer(name) and name not in self.known]
        for name in doubtful:
            if name not in self.nans:
                self.nans[name] = self.z3.Bool(f"{name} is NaN", self.context)
                if not name.startswith("sum("):  # the items before a NaN may have been spent
                    self.axioms.append(self.z3.Implies(self.nans[name], self._variable(name) == 0))
        return self.z3.Or(*(self.nans[name] for name in doubtful), self.z3.BoolVal(False, self.context))

    def formula(self, formula: Formula) -> Any:
        return sum(self._products(formula), self.number(0))

    def size(self, *formulas: Formula) -> Any:
        terms = (term for formula in formulas for term in self._products(formula))
        return sum((self.z3.If(term < 0, -term, term) for term in terms), self.number(0))

    def _products(self, formula: Formula) -> list[Any]:
        return [
            reduce(lambda total, factor: total * self._factor(*factor), product, self.number(coefficient))
            for product, coefficient in formula.terms.items()
        ]

    def _factor(self, atom: Atom, power: Power) -> Any:
        base = self._atom(atom)
        if power.denominator != 1:
            radicand, base = base, self._fresh(("root", atom, power.denominator))
            whole = reduce(lambda total, _: total * base, range(1, power.denominator), base)
            self.axioms += [base >= 0, whole == self.z3.If(radicand < 0, 0, radicand)]
        if power < 0:
            divisor, base = base, self._fresh(("inverse", atom, power.denominator))
            self.axioms.append(self.z3.If(divisor == 0, base == 0, base * divisor == 1))
        return reduce(lambda total, _: total * base, range(1, abs(power.numerator)), base)

    def _fresh(self, key: object) -> Any:
        if key not in self._terms:
            self._terms[key] = self.z3.Real(f"term {len(self._terms)}", self.context)
        return self._terms[key]

    def _atom(self, atom: Atom) -> Any:
        if not isinstance(atom, Applied):
            return self._variable(atom) if isinstance(atom, str) else self.number(atom)
        parts = [self.formula(argument) for argument in atom.arguments]
        if atom.function == "amplified":
            value = self._fresh(atom)
            self.axioms += [value >= 0, self.z3.Or(value == 0, value <= parts[1])]
            return value
        parts += [-parts[0]] * (atom.function == "abs")
        return reduce(lambda a, b: self.z3.If(a < b, b, a), parts)

    def fact(self, fact: Fact) -> Any:
        z3 = self.z3
        match fact:
            case Compare():
                nan = self._is_nan(fact.left, fact.right)
                return (
                    z3.Or(nan, self._relation(fact)) if fact.unless_nan else z3.And(z3.Not(nan), self._relation(fact))
                )
            case Flag(subject, constant, outcome):
                code = self._codes.setdefault(constant, len(self._codes))
                return (self._fresh(("equals", subject)) == code) == outcome
            case Least(symbol, first, second):
                least, a, b = self._variable(symbol), self.formula(first), self.formula(second)
                is_least = z3.If(z3.Or(self._is_nan(second), a <= b), least == a, least == b)
                return z3.If(self._is_nan(first), self._is_nan(Formula.atom(symbol)), is_least)
            case AnyOf(options):
                return z3.Or(*(z3.And(*map(self.fact, option), self.context) for option in options), self.context)
        return self._variable(fact.total) >= 0

    def _relation(self, fact: Compare) -> Any:
        gap = self.formula(fact.left) - self.formula(fact.right)
        if fact.rounded:
            self.rounded, slack = True, self.size(fact.left, fact.right) * self.number(_ROUNDING)
            close = self.z3.And(gap >= -slack, gap <= slack)
            return close if fact.relation == "==" else gap == gap if fact.relation == "!=" else gap >= -slack
        if fact.relation == ">":
            return gap >= 1 if fact.whole else gap > 0
        if fact.relation == "!=":
            return self.z3.Or(gap >= 1, gap <= -1) if fact.whole else gap != 0
        return gap >= 0 if fact.relation == ">=" else gap == 0
