"""Python's arithmetic on public numbers, as exact formulas or as upper bounds."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from typedp.algebra.amounts import exact
from typedp.algebra.evaluation import interval
from typedp.algebra.formula import ONE, ZERO, Formula, FormulaError
from typedp.algebra.order import Known, absolute, at_most, maximum, non_negative

from .kinds import PUBLIC, REPORTED, Given, Number, Public, Value, is_whole

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}
_ROUNDING: dict[str, Callable[[Any], Any]] = {
    "builtins.int": int,
    "builtins.round": round,
    "math.ceil": math.ceil,
    "math.floor": math.floor,
}
_ON_CONSTANTS: dict[str, Callable[..., Any]] = {
    **_ROUNDING,
    **{f"math.{name}": getattr(math, name) for name in ("exp", "isqrt", "log", "log10", "log1p", "log2")},
}
FUNCTIONS = frozenset(
    [
        *_ON_CONSTANTS,
        "builtins.abs",
        "builtins.float",
        "builtins.max",
        "builtins.min",
        "fractions.Fraction",
        "math.sqrt",
        "numpy.sqrt",
        "numpy._core.umath.sqrt",
    ]
)

# The runtime forgives an overshoot of 1e-12, so float error must stay well below that.
_MAX_DRIFT = Fraction(1, 10**14)
_MAX_ERROR = 1000.0
_CANCELS = Public("Subtracting nearly equal floats loses too much precision; compute the difference directly")
_INEXACT = Public("Only an upper bound of an operand is known, which does not bound the result")


@lru_cache(maxsize=4096, typed=True)
def constant(actual: int | float | Fraction) -> Value:
    if isinstance(actual, float) and not math.isfinite(actual):
        return Public("It is not a finite number")
    try:
        return Number(Formula.of(exact(actual)), isinstance(actual, int), actual=actual)
    except FormulaError as error:
        return Public(f"It is too large to compute with: {error}")


def count(number: int) -> Number:
    value = constant(number)
    assert isinstance(value, Number)
    return value


def is_non_negative(number: Number, known: Known) -> bool:
    return number.non_negative or (number.exact and non_negative(number.formula, known))


def unknown(operands: Sequence[Value], *, integer: bool = False) -> Value:
    """What comes of operands that are not all known, with the first reason among them."""
    if any(operand is REPORTED for operand in operands):
        return REPORTED
    why = next((operand.why for operand in operands if isinstance(operand, Public | Given) and operand.why), None)
    return Public(why, integer) if why or integer else PUBLIC


def binary(op: str, left: Value, right: Value, known: Known) -> Value:
    integer = is_whole(left) and is_whole(right) and op in ("+", "-", "*", "//", "%")
    if type(left) is not Number or type(right) is not Number or op not in _OPERATORS:
        return unknown([left, right], integer=integer)
    try:
        if integer and type(left.actual) is int and type(right.actual) is int and op in ("+", "-", "*"):
            return constant(_OPERATORS[op](left.actual, right.actual))
        result = _symbolic(op, left, right, known)
        if left.actual is None or right.actual is None:
            return result if type(result) is Number else unknown([result], integer=integer)
        if op == "**" and not -1100 < right.actual < 1100:
            return Public("The power is too large to compute with")
        return reconciled(result, _OPERATORS[op](left.actual, right.actual))
    except FormulaError as error:
        return Public(f"The checker cannot compute it: {error}")
    except ArithmeticError:
        return Public("Computing it fails")


def reconciled(result: Value, actual: object) -> Value:
    """Keep the exact value where Python's floats agree with it; else what Python computes is what runs."""
    if not isinstance(actual, int | float | Fraction):
        return PUBLIC
    computed = constant(actual)
    if type(result) is not Number or type(computed) is not Number or not result.exact or not isinstance(actual, float):
        return computed
    ideal = result.formula.constant or interval(result.formula, Fraction)[1]
    return (
        Number(result.formula, False, actual=actual)
        if abs(exact(actual) - ideal) <= abs(ideal) * _MAX_DRIFT
        else computed
    )


def _symbolic(op: str, left: Number, right: Number, known: Known) -> Value:
    a, b = left.formula, right.formula
    both_exact, integer = left.exact and right.exact, left.integer and right.integer
    error = max(left.error, right.error) + (not integer)
    positive = not both_exact and is_non_negative(left, known) and is_non_negative(right, known)
    if op in ("+", "-"):
        if op == "-" and not right.exact:
            return _INEXACT
        b = b if op == "+" else -b
        if not integer and (error := error * _cancellation(a, b)) > _MAX_ERROR:
            return _CANCELS
        return Number(a + b, integer, both_exact, positive and op == "+", error=error)
    # An upper bound of any sign stays one when it is scaled by an exact amount that is not negative.
    scales = [side.exact and non_negative(side.formula, known) for side in (left, right) if not both_exact]
    if op == "*":
        holds = both_exact or positive or any(scales)
        return Number(a * b, integer, both_exact, positive, error=error) if holds else _INEXACT
    if op == "/":
        return Number(a / b, False, both_exact, positive, error=error) if both_exact or scales[1] else _INEXACT
    if op == "//" and integer and right.exact and (left.exact or positive):
        return Number(a / b, integer, False, is_non_negative(left, known) and is_non_negative(right, known))
    if op == "**" and right.exact and b.constant is not None:
        return _power(left, b.constant, right.integer, known)
    return PUBLIC


def _cancellation(a: Formula, b: Formula) -> float:
    worst = 1.0
    for product in a.terms.keys() & b.terms.keys():
        x, y = a.terms[product], b.terms[product]
        if x * y < 0:
            if not x + y or abs(x) > _MAX_ERROR * abs(x + y):
                return math.inf
            worst = max(worst, float((abs(x) + abs(y)) / abs(x + y)))
    return worst


def takes_roots(formula: Formula, known: Known) -> bool:
    """Whether a root may be taken factor by factor, if the whole is non-negative: (k * k)**0.5 is not k."""
    unsure = [(atom, power) for atom, power in formula.atoms() if isinstance(atom, str) and atom not in known]
    return len(formula.terms) > 1 or not unsure or (len(unsure) == 1 and -1 <= unsure[0][1] <= 1)


def _power(base: Number, power: Fraction, whole: bool, known: Known) -> Value:
    if not base.exact and not (power > 0 and base.non_negative):
        return _INEXACT
    if power.denominator != 1 and not takes_roots(base.formula, known):
        return PUBLIC
    if base.actual is not None and (abs(power.numerator) > 64 or power.denominator > 64):
        return PUBLIC
    integer = base.integer and whole and power >= 0
    return Number(
        base.formula**power, integer, base.exact, base.non_negative, error=base.error * (abs(float(power)) + 1)
    )


def negate(value: Value) -> Value:
    if type(value) is not Number or not value.exact:
        return unknown([value])
    return Number(
        -value.formula, value.integer, actual=None if value.actual is None else -value.actual, error=value.error
    )


def function(fullname: str, arguments: Sequence[Value], known: Known) -> Value:
    """One of FUNCTIONS."""
    if fullname == "builtins.min" and len(arguments) > 1:
        return _minimum(arguments, known)
    numbers = [argument for argument in arguments if type(argument) is Number]
    integer = fullname in _ROUNDING and len(arguments) == 1
    if len(numbers) < len(arguments) or not numbers:
        return unknown(arguments, integer=integer or (fullname == "builtins.max" and all(map(is_whole, arguments))))
    first = numbers[0]
    if fullname in _ON_CONSTANTS and all(number.actual is not None for number in numbers):
        try:
            return constant(_ON_CONSTANTS[fullname](*(number.actual for number in numbers)))
        except (ArithmeticError, ValueError, TypeError):
            return Public("Computing it fails")
    match fullname, len(numbers):
        case "builtins.max", size if size > 1:
            if all(number.actual is not None for number in numbers):
                return max(numbers, key=lambda number: number.actual or 0)
            largest = maximum((number.formula for number in numbers), known)
            sure = all(number.exact for number in numbers)
            signed = any(is_non_negative(number, known) for number in numbers)
            return Number(largest, all(n.integer for n in numbers), sure, signed, error=max(n.error for n in numbers))
        case "builtins.abs", 1 if first.exact:
            actual = None if first.actual is None else first.actual if first.actual >= 0 else -first.actual
            return Number(absolute(first.formula, known), first.integer, actual=actual, error=first.error)
        case "builtins.float", 1:
            return binary("*", first, constant(1.0), known)
        case "math.sqrt" | "numpy.sqrt" | "numpy._core.umath.sqrt", 1:
            return binary("**", first, constant(0.5), known)
        case "fractions.Fraction", 1 if first.actual is not None:
            return constant(Fraction(first.actual))
        case "fractions.Fraction", 1:
            return replace(first, integer=False, truth=None)
        case "fractions.Fraction", 2:
            return binary("/", function(fullname, [first], known), numbers[1], known)
        case _, 1 if fullname in _ROUNDING:
            if first.integer:
                return first
            if is_non_negative(first, known):
                # Float error can lift a value onto the next whole number, so even rounding down may gain.
                return Number(first.formula + ONE, True, False, True)
    return unknown([], integer=integer)


def _minimum(arguments: Sequence[Value], known: Known) -> Value:
    """Each argument bounds the minimum, even when the others are unknown."""
    numbers = [argument for argument in arguments if type(argument) is Number]
    if not numbers:
        return unknown(arguments)
    complete = len(numbers) == len(arguments)
    if complete and all(number.actual is not None for number in numbers):
        return min(numbers, key=lambda number: number.actual or 0)
    for number in numbers:
        if complete and all(other.exact and at_most(number.formula, other.formula, known) for other in numbers):
            return number
    declared = [n for n in numbers if n.formula.symbols and all(symbol in known for symbol in n.formula.symbols)]
    best = (declared or sorted(numbers, key=lambda number: len(number.formula.symbols)))[0]
    signed = complete and all(is_non_negative(number, known) for number in numbers)
    return Number(best.formula, all(map(is_whole, arguments)), False, signed, error=best.error)


def range_length(arguments: Sequence[Value], known: Known) -> Value:
    """The number of iterations of `range(...)`. Where the formula is negative, there are none."""
    numbers = [argument for argument in arguments if type(argument) is Number]
    if len(numbers) < len(arguments) or not 1 <= len(numbers) <= 3:
        return unknown(arguments)
    start, stop, step = ([count(0)] * (len(numbers) == 1) + numbers + [count(1)])[:3]
    stride = step.formula.constant
    if not step.exact or not stride:
        return Public("The step of the range is not a constant")
    near, far = (start, stop) if stride > 0 else (stop, start)
    if not near.exact and not near.non_negative:
        return _INEXACT
    span = far.formula - (near.formula if near.exact else ZERO)
    sure = near.exact and far.exact
    if span.constant is not None:
        length = max(0, math.ceil(span.constant / abs(stride)))
        return count(length) if sure else Number(Formula.of(length), True, False, True)
    if abs(stride) == 1:
        return Number(span, True, sure)
    return Number((span + abs(stride) - 1) / abs(stride), True, False)


def as_length(length: Number, known: Known) -> Number:
    """A range's length as a value, which is never negative."""
    actual = 0 if length.actual is not None and length.actual < 0 else length.actual
    return replace(length, formula=maximum([length.formula, ZERO], known), non_negative=not length.exact, actual=actual)
