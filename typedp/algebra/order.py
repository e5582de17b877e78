"""What can be shown about formulas, given which symbols are non-negative. "Cannot show" is always a safe answer."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from fractions import Fraction
from functools import cache

from typedp.algebra.evaluation import interval
from typedp.algebra.formula import ONE, ZERO, Applied, Atom, Formula, Power, Product, term

Known = Container[str]
"""The symbols that are known to be non-negative."""

_MAX_CASES = 400


class _EverySymbol:
    def __contains__(self, symbol: object) -> bool:
        return True


EVERY_SYMBOL: Known = _EverySymbol()


def at_most(small: Formula, large: Formula, known: Known) -> bool:
    """Whether small <= large for all values of the symbols."""
    if small.constant is not None and large.constant is not None:
        return small.constant <= large.constant
    return small == large or non_negative(large - small, known)


def non_negative(formula: Formula, known: Known) -> bool:
    """Whether formula >= 0: term by term, after clearing denominators and splitting each max into its cases."""
    return _termwise(formula, known) or _by_cases(formula, known, [_MAX_CASES])


def _termwise(formula: Formula, known: Known) -> bool:
    if all(value.numerator > 0 and _product_non_negative(product, known) for product, value in formula.terms.items()):
        return True
    # Irrational constants are coefficients too: 2 * x - 2**(1/2) * x is one term.
    coefficients: dict[Product, Formula] = {}
    for product, value in formula.terms.items():
        symbolic = tuple(factor for factor in product if _has_symbols(factor[0]))
        number = Formula({tuple(factor for factor in product if factor not in symbolic): value})
        coefficients[symbolic] = coefficients.get(symbolic, ZERO) + number
    return all(
        interval(number, _no_symbols)[0] >= 0 and _product_non_negative(product, known)
        for product, number in coefficients.items()
    )


def _by_cases(formula: Formula, known: Known, fuel: list[int]) -> bool:
    def holds(case: Formula) -> bool:
        fuel[0] -= 1
        return fuel[0] > 0 and (_termwise(case, known) or _by_cases(case, known, fuel))

    calls = [(atom, power) for atom, power in formula.atoms() if isinstance(atom, Applied)]
    for call, power in calls:
        if (
            call.function in ("group", "max")
            and power < 0
            and power.denominator == 1
            and _atom_non_negative(call, known)
        ):
            return holds(formula * Formula({((call, -power),): Fraction(1)}))
    for call in sorted(dict(calls), key=lambda call: _direction(formula, call, known)):
        direction = _direction(formula, call, known)
        if call.function == "max":
            cases = (_replace(formula, call, argument) for argument in call.arguments)
            if direction > 0:
                return any(map(holds, cases))
            if any(power < 0 or power.denominator != 1 for atom, power in calls if atom == call):
                return False
            # A max equals one of its arguments. Bounding it term by term first spares most of the cases.
            ceiling = _termwise_ceiling(call, known) if direction < 0 and len(calls) > 4 else None
            return (ceiling is not None and holds(_replace(formula, call, ceiling))) or all(map(holds, cases))
        if call.function == "amplified" and direction < 0 and _termwise(call.arguments[1], known):
            return holds(_replace(formula, call, call.arguments[1]))
    return False


def _direction(formula: Formula, call: Applied, known: Known) -> int:
    """1 or -1 if the formula is linear in `call` and rises or falls with it, else 0."""
    signs = set()
    for product, value in formula.terms.items():
        if powers := [power for atom, power in product if atom == call]:
            rest = tuple(factor for factor in product if factor[0] != call)
            signs.add((1 if value > 0 else -1) if powers == [1] and _product_non_negative(rest, known) else 0)
    return signs.pop() if len(signs) == 1 else 0


def _termwise_ceiling(call: Applied, known: Known) -> Formula | None:
    products = {product for argument in call.arguments for product in argument.terms}
    if not all(_product_non_negative(product, known) for product in products):
        return None
    largest = {p: max(argument.terms.get(p, Fraction(0)) for argument in call.arguments) for p in products}
    return Formula({product: value for product, value in largest.items() if value})


def _replace(formula: Formula, call: Applied, by: Formula) -> Formula:
    return _rebuild(formula, lambda atom, power: by**power if atom == call else term(Fraction(1), {atom: power}))


def _rebuild(formula: Formula, factor: Callable[[Atom, Power], Formula]) -> Formula:
    total = ZERO
    for product, value in formula.terms.items():
        part = ONE
        for atom, power in product:
            part *= factor(atom, power)
        total += part * value
    return total


def _has_symbols(atom: Atom) -> bool:
    return isinstance(atom, str) or (isinstance(atom, Applied) and any(a.symbols for a in atom.arguments))


def _no_symbols(symbol: str) -> Fraction:
    raise AssertionError(symbol)


def _product_non_negative(product: Product, known: Known) -> bool:
    return all(_atom_non_negative(atom, known) or (type(power) is int and power % 2 == 0) for atom, power in product)


def _atom_non_negative(atom: Atom, known: Known) -> bool:
    if isinstance(atom, str):
        return atom in known
    if isinstance(atom, int) or atom.function == "abs":
        return True
    shown = (_termwise(argument, known) for argument in atom.arguments)
    return any(shown) if atom.function == "max" else all(shown)


def maximum(formulas: Iterable[Formula], known: Known) -> Formula:
    """The largest of the formulas, as a `max` only where no one of them is shown to be it."""
    kept: list[Formula] = []
    for formula in formulas:
        for candidate in _arguments_of_max(formula):
            if not any(at_most(candidate, other, known) for other in kept):
                kept = [*(other for other in kept if not at_most(other, candidate, known)), candidate]
    return kept[0] if len(kept) == 1 else Formula.atom(Applied("max", tuple(sorted(kept, key=str))))


def _arguments_of_max(formula: Formula) -> tuple[Formula, ...]:
    if formula.constant is None and len(formula.terms) == 1:
        match next(iter(formula.terms.items())):
            case (((Applied("max", arguments), 1),), 1):
                return tuple(arguments)
    return (formula,)


def absolute(formula: Formula, known: Known) -> Formula:
    if non_negative(formula, known):
        return formula
    return -formula if non_negative(-formula, known) else Formula.atom(Applied("abs", (formula,)))


def amplified(rate: Formula, epsilon: Formula) -> Formula:
    """The epsilon of a run at `epsilon` on a Poisson sample."""
    return Formula.atom(Applied("amplified", (rate, epsilon))) if rate and epsilon else ZERO


def substitute(formula: Formula, value_of: Callable[[str], Formula], known: Known) -> Formula:
    """Replace every symbol at once, so that no replacement is replaced again. `known` is about the new symbols."""

    def factor(atom: Atom, power: Power) -> Formula:
        if isinstance(atom, str | int):
            return (value_of(atom) if isinstance(atom, str) else Formula.of(atom)) ** power
        arguments = [substitute(argument, value_of, known) for argument in atom.arguments]
        if atom.function == "abs":
            return absolute(arguments[0], known) ** power
        if atom.function == "amplified":
            return amplified(*arguments) ** power
        return maximum(arguments, known) ** power

    return _rebuild(formula, factor) if formula.symbols else formula


@cache
def rises_with(formula: Formula, symbol: str) -> bool:
    """Whether an upper bound may stand in for `symbol`, when no symbol is negative."""

    def rises(atom: Atom, power: Power) -> bool:
        if not isinstance(atom, Applied):
            return power > 0
        return power > 0 and atom.function != "abs" and all(rises_with(a, symbol) for a in atom.arguments)

    def term_rises(product: Product, value: Fraction) -> bool:
        moving = [factor for factor in product if symbol in Formula({(factor,): value}).symbols]
        # Rising factors make a rising product only if none is negative; a lone one may have any sign.
        lone = moving if len(moving) == 1 and moving[0][1] == 1 else []
        signed = (atom for atom, power in product if (atom, power) not in lone)
        return not moving or (
            value > 0
            and all(rises(atom, power) for atom, power in moving)
            and all(_atom_non_negative(atom, EVERY_SYMBOL) for atom in signed)
        )

    return all(term_rises(product, value) for product, value in formula.terms.items())


@cache
def unsigned_symbols(formula: Formula) -> frozenset[str]:
    """The symbols that a declared formula needs to be non-negative: all that stand outside `abs`."""
    found: set[str] = set()
    for atom, _ in formula.atoms():
        if isinstance(atom, str):
            found.add(atom)
        elif isinstance(atom, Applied) and atom.function != "abs":
            found.update(*map(unsigned_symbols, atom.arguments))
    return frozenset(found)
