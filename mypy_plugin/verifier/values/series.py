"""Sequences whose items are not known one by one, but whose sum is: weights, and the indices of a range."""

from __future__ import annotations

from fractions import Fraction

from typedp.algebra.formula import ONE, Formula

from ..facts import Unknown, Unsigned, made_since
from ..walk import Walk
from .arithmetic import is_non_negative
from .kinds import PUBLIC, Collection, Number, Series, Value
from .symbols import named, outliving, renamed, with_numbers

EACH = "each item"


def of_weights(total: str, *, integer: bool) -> Series:
    return Series(Number(Formula.atom(EACH), integer), total)


def of_indices(first: int) -> Series:
    return Series(Number(Formula.atom(EACH), True), first=first, complete=False)


def is_unsigned(walk: Walk, series: Series) -> bool:
    return series.total is not None and (series.total in walk.known or Unsigned(series.total) in walk.facts)


def one_item(walk: Walk, items: Collection) -> Value:
    """The item of one pass of a loop."""
    if (series := items.series) is None or walk.symbols is None:
        return items.item
    total = Formula.atom(series.total) if series.total and is_unsigned(walk, series) else None
    unknown = Unknown(total, total, series.total, counts_from=series.first)
    bounds = items.item if series.first is not None and type(items.item) is Number else PUBLIC
    symbol = named(walk, bounds, "item", unknown).formula.symbol or ""
    return with_numbers(series.item, lambda number: renamed(walk, number, EACH, symbol))


def derived(walk: Walk, source: Series | None, item: Value, mark: int, *, complete: bool) -> Series | None:
    """The series of a comprehension over `source`, whose pass made the symbols since `mark` and produced `item`."""
    if source is None or source.total is None or walk.symbols is None:
        return None
    made = walk.symbols.made

    def in_terms_of_each(number: Number) -> Value:
        new = [symbol for symbol in number.formula.symbols if made_since(symbol, mark)]
        is_item = len(new) == 1 and made[new[0]].item_of == source.total
        return renamed(walk, number, new[0], EACH) if is_item else outliving(walk, number, mark)

    template = with_numbers(item, in_terms_of_each)
    if type(template) is Collection:
        template.item = outliving(walk, template.item, mark)
    usable = type(template) is Number or (type(template) is Collection and template is not item)
    return (
        Series(template, source.total, None, complete and source.complete)
        if usable and not made_since(repr(template), mark)
        else None
    )


def total_of(series: Series | None) -> Number | None:
    """The sum of all items, if each is a multiple of its weight."""
    if series is None or series.total is None or not series.complete or type(series.item) is not Number:
        return None
    factor = series.item.formula / Formula.atom(EACH)
    if EACH in factor.symbols or not series.item.exact:
        return None
    return Number(factor * Formula.atom(series.total), False, error=series.item.error + 1)


def least_weight(walk: Walk, source: Collection) -> Number | None:
    """`min(weights)`, so that a guard on it speaks of them all."""
    series = source.series
    if series is None or not series.complete or series.total is None or walk.symbols is None:
        return None
    is_weight = type(series.item) is Number and series.item.formula.symbol == EACH
    return named(walk, PUBLIC, "min(...)", Unknown(least_of=series.total)) if is_weight else None


def power_of_index(walk: Walk, base: Value, exponent: Value) -> Number | None:
    """`2 ** (i + 1)`, for the index i of a loop, in terms of a symbol that shrinks from 1 by a constant factor."""
    if walk.symbols is None or type(base) is not Number or type(exponent) is not Number or not exponent.exact:
        return None
    if len(symbols := exponent.formula.symbols) != 1 or not base.exact or not is_non_negative(base, walk.known):
        return None
    (index,), terms = symbols, exponent.formula.terms
    first = getattr(walk.symbols.made.get(index), "counts_from", None)
    slope, offset, factor = terms.get(((index, 1),)), terms.get((), Fraction(0)), base.formula.constant
    if first is None or slope not in (1, -1) or len(terms) > 1 + bool(offset) or not factor or factor == 1:
        return None
    if offset.denominator != 1 or abs(start := int(slope * first + offset)) > 64:
        return None
    ratio = factor ** int(slope)
    unknown = Unknown(ONE, Formula.of(1 / (1 - (rate := min(ratio, 1 / ratio)))))
    shrinking = Formula.atom(walk.symbols.derived_from(index, f"{rate} to the power", unknown))
    return Number(shrinking ** (1 if ratio < 1 else -1) * factor**start, False, error=2.0)
