"""Random formulas as text, and their value in plain arithmetic."""

import re
from fractions import Fraction
from functools import cache

SYMBOLS = ("a", "b", "c")


def formula_text(chance, depth=3):
    if not depth or chance.random() < 0.2:
        return chance.choice([*SYMBOLS, *SYMBOLS, "0", "1", "2", "5", "0.25", "(1/3)"])
    left, right = formula_text(chance, depth - 1), formula_text(chance, depth - 1)
    forms = [f"({left} + {right})", f"({left} - {right})", f"({left} * {right})", f"max({left}, {right})"] * 2
    return chance.choice([*forms, f"({left} / {right})", f"({left})**2", f"abs({left})"])


def some_values(chance, non_negative=SYMBOLS):
    sizes = [0, 1, 2, 7, 100, Fraction(1, 100), Fraction(1, 2), Fraction(3, 2)]
    return {s: Fraction(chance.choice(sizes)) * (1 if s in non_negative else chance.choice([1, -1])) for s in SYMBOLS}


@cache
def _compiled(text):
    numbers = {}

    def named(match):
        numbers[name := f"n{len(numbers)}"] = Fraction(match[0])
        return name

    return compile(re.sub(r"\d+(\.\d+)?", named, text), "<formula>", "eval"), numbers


def plain_value(text, values):
    """Python's own answer in fractions, or None where it divides by zero."""
    code, numbers = _compiled(text)
    try:
        return eval(code, values | numbers)
    except ZeroDivisionError:
        return None
