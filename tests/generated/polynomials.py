"""The generator's own arithmetic. It shares no code with typedp.algebra, so one fault cannot hide in both."""

import math
from fractions import Fraction


class Polynomial:
    """Positive coefficients, by sorted tuple of non-negative symbols."""

    def __init__(self, terms):
        self.terms = {product: value for product, value in terms.items() if value}

    def __add__(self, other):
        other = polynomial(other)
        return Polynomial({p: self.terms.get(p, 0) + other.terms.get(p, 0) for p in self.terms | other.terms})

    def __or__(self, other):
        """At least as large as both."""
        return Polynomial({p: max(self.terms.get(p, 0), other.terms.get(p, 0)) for p in self.terms | other.terms})

    def __mul__(self, other):
        total = ZERO
        for right, b in polynomial(other).terms.items():
            total += Polynomial({tuple(sorted(left + right)): a * b for left, a in self.terms.items()})
        return total

    def __truediv__(self, number):
        return self * (1 / Fraction(number))

    def substitute(self, replacements):
        total = ZERO
        for product, value in self.terms.items():
            total += math.prod((replacements.get(symbol, symbol) for symbol in product), start=polynomial(value))
        return total

    def at(self, values):
        return sum(math.prod((values[s] for s in product), start=value) for product, value in self.terms.items())

    @property
    def constant(self):
        return None if any(self.terms) else self.at({})

    def __str__(self):
        return " + ".join(" * ".join([str(value), *product]) for product, value in self.terms.items()) or "0"


def polynomial(value):
    """From a number, the name of a symbol, or a polynomial."""
    if isinstance(value, Polynomial):
        return value
    return Polynomial({(value,): Fraction(1)} if isinstance(value, str) else {(): Fraction(str(value))})


ZERO = Polynomial({})
