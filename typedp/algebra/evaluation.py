"""The value of a formula, given the values of its symbols."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from typedp.algebra.amounts import root_bounds
from typedp.algebra.conversion import amplified_epsilon_bounds
from typedp.algebra.formula import Applied, Atom, Formula, FormulaError, Power

Interval = tuple[Fraction, Fraction]
Values = Callable[[str], Fraction]


def value_at_least(formula: Formula, values: Values) -> Fraction:
    """The exact value if it is rational, else a rational just above it."""
    value = rational_value(formula, values)
    return interval(formula, values)[1] if value is None else value


def rational_value(formula: Formula, values: Values) -> Fraction | None:
    """The exact value, if the formula takes no root or logarithm."""
    if formula.constant is not None:
        return formula.constant
    total: Fraction | None = None
    for product, part in formula.terms.items():
        for atom, power in product:
            value = values(atom) if type(atom) is str else _rational_atom(atom, values)
            if value is None or type(power) is not int:
                return None
            if power != 1:
                if power < 0 and not value:
                    raise FormulaError(f'it divides by "{atom}", which is zero')
                value **= power
            part = value if part == 1 else part * value
        total = part if total is None else total + part
    return total


def _rational_atom(atom: Atom, values: Values) -> Fraction | None:
    if not isinstance(atom, Applied) or atom.function == "amplified":
        return None
    arguments = [value for argument in atom.arguments if (value := rational_value(argument, values)) is not None]
    if len(arguments) < len(atom.arguments):
        return None
    return abs(arguments[0]) if atom.function == "abs" else max(arguments)


def interval(formula: Formula, values: Values) -> Interval:
    """Rationals on both sides of the value."""
    low = high = Fraction(0)
    for product, coefficient in formula.terms.items():
        part = (coefficient, coefficient)
        for atom, power in product:
            ends = [a * b for a in part for b in _power(_atom(atom, values), power, atom)]
            part = (min(ends), max(ends))
        low, high = low + part[0], high + part[1]
    return low, high


@lru_cache(maxsize=1024)
def subtracts(formula: Formula) -> bool:
    inner = (part for atom, _ in formula.atoms() if isinstance(atom, Applied) for part in atom.arguments)
    return any(coefficient < 0 for coefficient in formula.terms.values()) or any(map(subtracts, inner))


def gross(formula: Formula, values: Values) -> Fraction:
    """Its value if no term cancelled another. The error of computing it in floats is relative to that."""
    total = Fraction(0)
    for product, coefficient in formula.terms.items():
        part = abs(coefficient)
        for atom, power in product:
            if isinstance(atom, Applied) and atom.function != "amplified" and power > 0:
                size = max(gross(argument, values) for argument in atom.arguments)
            else:
                size = max(map(abs, _atom(atom, values)))
            part *= _power((size, size), power, atom)[1]
        total += part
    return total


def _atom(atom: Atom, values: Values) -> Interval:
    if isinstance(atom, str | int):
        value = values(atom) if isinstance(atom, str) else Fraction(atom)
        return value, value
    lows, highs = zip(*(interval(argument, values) for argument in atom.arguments), strict=True)
    if atom.function == "abs":
        return max(lows[0], -highs[0], Fraction(0)), max(-lows[0], highs[0])
    if atom.function == "amplified":
        return amplified_epsilon_bounds(*lows)[0], amplified_epsilon_bounds(*highs)[1]
    return max(lows), max(highs)


def _power(base: Interval, power: Power, atom: Atom) -> Interval:
    if power == 1:
        return base
    low, high = base
    if power < 0 and low <= 0 <= high:
        raise FormulaError(f'it divides by "{atom}", which is zero')
    if power.denominator != 1:
        if low < 0:
            raise FormulaError(f'it takes a root of "{atom}", which is negative')
        low, high = root_bounds(low, power.denominator)[0], root_bounds(high, power.denominator)[1]
    ends = [low**power.numerator, high**power.numerator, *[Fraction(0)] * (low < 0 < high)]
    return min(ends), max(ends)
