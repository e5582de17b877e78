"""Formulas: sums of products of rational constants and atoms with rational powers, in a normal form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal, TypeAlias

from typedp.algebra.amounts import spell

MAX_TERMS = 200
MAX_POWER = 64
MAX_BITS = 8192
MAX_DEPTH = 12


class FormulaError(ValueError):
    """A formula cannot be read or computed."""


class FormulaTooLarge(FormulaError):
    """A formula passes one of the size limits."""


@dataclass(frozen=True, slots=True)
class Applied:
    """An atom that does not multiply out. A "group" is a sum under a negative or fractional power."""

    function: Literal["max", "abs", "amplified", "group"]
    arguments: tuple[Formula, ...]

    def __str__(self) -> str:
        return f"{'' if self.function == 'group' else self.function}({', '.join(map(str, self.arguments))})"


Atom: TypeAlias = str | int | Applied
"""A symbol, an integer under a fractional power, or a call."""
Power: TypeAlias = int | Fraction
Product: TypeAlias = tuple[tuple[Atom, Power], ...]


class Formula:
    """An immutable map from products to their non-zero coefficients."""

    __slots__ = ("_hash", "_symbols", "_text", "constant", "terms")

    def __init__(self, terms: dict[Product, Fraction]) -> None:
        if len(terms) > MAX_TERMS:
            raise FormulaTooLarge(f"it has more than {MAX_TERMS} terms")
        self.terms = terms
        self.constant: Fraction | None = None if len(terms) > 1 else terms.get(()) if terms else _ZERO
        """Its value, if that is a rational constant."""
        self._hash: int | None = None
        self._symbols: frozenset[str] | None = None
        self._text: str | None = None

    @staticmethod
    def of(value: Formula | Fraction | int) -> Formula:
        if type(value) is Formula:
            return value
        assert not isinstance(value, Formula)
        number = value if type(value) is Fraction else Fraction(value)
        return Formula({(): _limited(number)} if number else {})

    @staticmethod
    def atom(atom: str | Applied) -> Formula:
        if isinstance(atom, str):
            return _symbol(atom)
        if max(argument.depth() for argument in atom.arguments) >= MAX_DEPTH:
            raise FormulaTooLarge(f"it nests more than {MAX_DEPTH} deep")
        return Formula({((atom, 1),): _ONE})

    def atoms(self) -> Iterator[tuple[Atom, Power]]:
        return (factor for product in self.terms for factor in product)

    def depth(self) -> int:
        calls = (atom for atom, _ in self.atoms() if isinstance(atom, Applied))
        return max((1 + argument.depth() for call in calls for argument in call.arguments), default=0)

    @property
    def symbols(self) -> frozenset[str]:
        if self._symbols is None:
            found: set[str] = set()
            for atom, _ in self.atoms():
                if isinstance(atom, str):
                    found.add(atom)
                elif isinstance(atom, Applied):
                    found.update(*(argument.symbols for argument in atom.arguments))
            self._symbols = frozenset(found)
        return self._symbols

    @property
    def symbol(self) -> str | None:
        """The symbol, if the formula is just that."""
        if len(self.terms) == 1:
            ((product, coefficient),) = self.terms.items()
            if len(product) == 1 and type(name := product[0][0]) is str and product[0][1] == 1 and coefficient == 1:
                return name
        return None

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Formula) and self.terms == other.terms)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __add__(self, other: Formula | Fraction | int) -> Formula:
        other = other if type(other) is Formula else Formula.of(other)
        if not self.terms or not other.terms:
            return self if self.terms else other
        terms = dict(self.terms)
        for product, coefficient in other.terms.items():
            _accumulate(terms, product, coefficient)
        return Formula(terms)

    def __neg__(self) -> Formula:
        return Formula({product: -coefficient for product, coefficient in self.terms.items()})

    def __sub__(self, other: Formula | Fraction | int) -> Formula:
        return self + -Formula.of(other)

    def __mul__(self, other: Formula | Fraction | int) -> Formula:
        other = Formula.of(other)
        if self.constant is not None:
            self, other = other, self
        if (factor := other.constant) is not None:
            if factor == 1 or not factor:
                return self if factor else other
            return Formula({product: _limited(value * factor) for product, value in self.terms.items()})
        self, other = self._as_group_of(other), other._as_group_of(self)
        if len(self.terms) * len(other.terms) > 10 * MAX_TERMS:
            raise FormulaTooLarge(f"it has more than {MAX_TERMS} terms")
        terms: dict[Product, Fraction] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                powers = dict(left)
                for atom, power in right:
                    powers[atom] = powers.get(atom, 0) + power
                for product, coefficient in term(a * b, powers).terms.items():
                    _accumulate(terms, product, coefficient)
        return Formula(terms)

    def _as_group_of(self, other: Formula) -> Formula:
        """This sum as one atom, if `other` divides by it, so that (k + 1) * eps / (k + 1) cancels."""
        if len(self.terms) > 1:
            for atom, power in other.atoms():
                if power < 0 and isinstance(atom, Applied) and atom.function == "group":
                    lead = abs(self._ordered()[0][1])
                    if atom.arguments[0] * lead == self:
                        return Formula({((atom, 1),): lead})
        return self

    def __truediv__(self, other: Formula | Fraction | int) -> Formula:
        return self * Formula.of(other) ** -1

    def __pow__(self, power: Power) -> Formula:
        """A fractional power takes its base's atoms to be non-negative; the caller shows that they are."""
        if power == 1:
            return self
        _check_power(power)
        if not self.terms:
            if power < 0:
                raise FormulaError("it divides by zero")
            return self if power else ONE
        if len(self.terms) == 1:
            ((product, coefficient),) = self.terms.items()
            return _raise(coefficient, power) * term(Fraction(1), {atom: own * power for atom, own in product})
        if power.denominator == 1 and power >= 0:
            result = ONE
            for _ in range(int(power)):
                result *= self
            return result
        lead = abs(self._ordered()[0][1])
        return _raise(lead, power) * Formula.atom(Applied("group", (self * (1 / lead),))) ** power

    def _ordered(self) -> list[tuple[Product, Fraction]]:
        return sorted(self.terms.items(), key=lambda item: (not item[0], [(str(a), -p) for a, p in item[0]]))

    def __str__(self) -> str:
        self._text = self._text or self._spelled()
        return self._text

    def _spelled(self) -> str:
        if self.constant is not None:
            return spell(self.constant)
        text = "".join(f" {'-' if value < 0 else '+'} {_spell_term(abs(value), p)}" for p, value in self._ordered())
        return text[3:] if text[1] == "+" else f"-{text[3:]}"

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"


@lru_cache(maxsize=4096)
def _symbol(name: str) -> Formula:
    return Formula({((name, 1),): _ONE})


def term(coefficient: Fraction, powers: dict[Atom, Power]) -> Formula:
    """One term in normal form: whole powers of integers and of groups are multiplied out."""
    kept: list[tuple[Atom, Power]] = []
    expanded: list[Formula] = []
    for atom, power in powers.items():
        _check_power(power)
        if isinstance(atom, int):
            whole, power = divmod(power, 1)
            coefficient *= Fraction(atom) ** whole
        elif isinstance(atom, Applied) and atom.function == "group" and power > 0 and power.denominator == 1:
            expanded.append(atom.arguments[0] ** power)
            continue
        if power:
            kept.append((atom, int(power) if power.denominator == 1 else power))
    if len(kept) > 1:
        kept.sort(key=lambda factor: str(factor[0]))
    result = Formula({tuple(kept): _limited(coefficient)})
    for factor in expanded:
        result *= factor
    return result


def _raise(number: Fraction, power: Power) -> Formula:
    if power.denominator == 1:
        return Formula.of(number ** int(power))
    if number < 0:
        raise FormulaError("it takes the root of a negative amount")
    powers: dict[Atom, Power] = {}
    for part, sign in ((number.numerator, 1), (number.denominator, -1)):
        for prime in range(2, 200):
            while part % prime == 0:
                part //= prime
                powers[prime] = powers.get(prime, 0) + sign * power
        if part > 1:
            powers[part] = sign * power
    whole = Fraction(1)
    for base, own in powers.items():
        assert isinstance(base, int)
        whole *= Fraction(base) ** (own // 1)
    return term(whole, {base: own % 1 for base, own in powers.items()})


def _accumulate(terms: dict[Product, Fraction], product: Product, coefficient: Fraction) -> None:
    if product not in terms:
        terms[product] = coefficient
    elif total := terms[product] + coefficient:
        terms[product] = _limited(total)
    else:
        del terms[product]


def _limited(number: Fraction) -> Fraction:
    if number.numerator.bit_length() > MAX_BITS or number.denominator.bit_length() > MAX_BITS:
        raise FormulaTooLarge(f"it holds a number of more than {MAX_BITS} bits")
    return number


def _check_power(power: Power) -> None:
    if abs(power.numerator) > MAX_POWER or power.denominator > MAX_POWER:
        raise FormulaTooLarge(f"it has a power or root above {MAX_POWER}")


def _spell_term(coefficient: Fraction, product: Product) -> str:
    def factor(atom: Atom, power: Power) -> str:
        return str(atom) if power == 1 else f"{atom}**{power}" if power.denominator == 1 else f"{atom}**({power})"

    if not product:
        return spell(coefficient)
    top, _, bottom = spell(coefficient).partition("/")
    above = [top] * (top != "1") + [factor(atom, power) for atom, power in product if power > 0]
    below = [bottom] * bool(bottom) + [factor(atom, -power) for atom, power in product if power < 0]
    return " / ".join([" * ".join(above) or "1", *below])


_ZERO, _ONE = Fraction(0), Fraction(1)
ZERO = Formula.of(0)
ONE = Formula.of(1)
