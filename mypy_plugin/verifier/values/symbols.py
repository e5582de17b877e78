"""Symbols for numbers that are not known but do not change, and getting rid of those that a loop makes anew."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from typedp.algebra.formula import ONE, ZERO, Applied, Atom, Formula, Product
from typedp.algebra.order import maximum, non_negative, substitute

from ..facts import Compare, Unknown, made_since
from ..walk import Walk
from .arithmetic import as_length, is_non_negative
from .kinds import (
    PUBLIC,
    Bounded,
    Callee,
    Collection,
    Column,
    Either,
    Function,
    Limit,
    Number,
    Partial,
    Public,
    Record,
    Test,
    Value,
)


def named(walk: Walk, value: Value, name: str, unknown: Unknown | None = None) -> Number:
    """A number as an exact one: if need be as a new symbol, of which what was known becomes a fact."""
    if type(value) is Number and value.exact:
        return value
    assert walk.symbols is not None
    if unknown is None and type(value) is Number and value.non_negative:
        # It may be an unbound variable, or an item of an empty list, and then says nothing of its ceiling's sign.
        value = as_length(value, walk.known)
    unknown = unknown or Unknown()
    integer = isinstance(value, Number | Public) and value.integer
    signed = unknown.total is not None or (type(value) is Number and integer and is_non_negative(value, walk.known))
    symbol = Formula.atom(walk.symbols.new(name, unknown, integer=integer, signed=signed))
    if type(value) is Number:
        unknown.ceiling = value.formula
        floor = [Compare(symbol, ">=", ZERO, unless_nan=True)] * (not signed and is_non_negative(value, walk.known))
        walk.learn(Compare(value.formula, ">=", symbol, unless_nan=True), *floor)
    return Number(symbol, integer, error=value.error if type(value) is Number and not integer else 1.0)


def named_length(walk: Walk, length: Value | None, name: str) -> Number:
    if type(length) is Number:
        return length if length.exact else named(walk, as_length(length, walk.known), f"len({name})")
    assert walk.symbols is not None
    return Number(Formula.atom(walk.symbols.new(f"len({name})", integer=True, signed=True)), True)


def ceiling_before(walk: Walk, formula: Formula, mark: int) -> Formula | None:
    """An upper bound in terms of the first `mark` symbols."""
    if not any(made_since(symbol, mark) for symbol in formula.symbols):
        return formula
    total = ZERO
    for product, coefficient in formula.terms.items():
        moving, fixed = split_product(product, mark)
        scale = Formula({fixed: coefficient})
        unsigned = non_negative(Formula({moving: ONE.terms[()]}), walk.known)
        if moving and unsigned and non_negative(-scale, walk.known):
            continue
        if moving and not non_negative(scale, walk.known):
            return None
        for atom, power in moving:
            lone = len(moving) == 1 and power == 1
            rises = lone or (power > 0 and non_negative(Formula({((atom, 1),): ONE.terms[()]}), walk.known))
            if not rises or (top := _ceiling_of(walk, atom, mark)) is None:
                return None
            scale *= top if lone else maximum([top, ZERO], walk.known) ** power
        total += scale
    return total


def split_product(product: Product, mark: int) -> tuple[Product, Product]:
    """Its factors that name a symbol made since `mark`, and the others."""
    moving = tuple(factor for factor in product if made_since(str(factor[0]), mark))
    return moving, tuple(factor for factor in product if factor not in moving)


def _ceiling_of(walk: Walk, atom: Atom, mark: int) -> Formula | None:
    assert walk.symbols is not None
    if isinstance(atom, str):
        top = walk.symbols.made[atom].ceiling
        return None if top is None else ceiling_before(walk, top, mark)
    if not isinstance(atom, Applied) or atom.function not in ("max", "group"):
        return None
    tops = [top for argument in atom.arguments if (top := ceiling_before(walk, argument, mark)) is not None]
    return maximum(tops, walk.known) if len(tops) == len(atom.arguments) else None


def outliving(walk: Walk, value: Value, mark: int) -> Value:
    """What is known of a value without the symbols made since `mark`, which the next pass of a loop uses again."""
    if walk.symbols is None or len(walk.symbols.made) <= mark:
        return value

    def number(old: Number) -> Value:
        if (top := ceiling_before(walk, old.formula, mark)) is old.formula:
            return old
        signed = is_non_negative(old, walk.known)
        return Public(integer=old.integer) if top is None else Number(top, old.integer, False, signed, error=old.error)

    def length(old: Number | None) -> Number | None:
        return new if old is not None and type(new := number(old)) is Number else None

    match value:
        case Number():
            return number(value)
        case Test():
            return PUBLIC
        case Column():
            return PUBLIC if made_since(value.identity, mark) else value
        case Function() if value.defaults:
            return replace(value, defaults={name: outliving(walk, part, mark) for name, part in value.defaults.items()})
        case Partial():
            bound = (replace(argument, value=outliving(walk, argument.value, mark)) for argument in value.arguments)
            return Partial(outliving(walk, value.function, mark), tuple(bound))
        case Either():
            return Either(tuple(outliving(walk, option, mark) for option in value.options))
        case Callee(receiver=Value() as receiver):
            return replace(value, receiver=outliving(walk, receiver, mark))
        case Record():
            return replace(value, fields={name: outliving(walk, part, mark) for name, part in value.fields.items()})
        case Bounded(limit=old):
            amounts = {"": old.value, **({} if made_since(str(old.by), mark) else old.facts)}
            tops = {name: None if f is None else ceiling_before(walk, f, mark) for name, f in amounts.items()}
            by = None if made_since(str(old.by), mark) else old.by
            return replace(
                value, limit=Limit(tops.pop(""), tops, by, old.parameters, old.why), length=length(value.length)
            )
        case Collection() if value.text is None:
            items = value.items and tuple(outliving(walk, item, mark) for item in value.items)
            series = None if made_since(repr(value.series), mark) else value.series
            item = outliving(walk, value.item, mark)
            seen = None if made_since(repr(value.seen), mark) else value.seen
            return replace(value, item=item, items=items, length=length(value.length), series=series, seen=seen)
    return value


def with_numbers(value: Value, change: Callable[[Number], Value]) -> Value:
    """A number, or a tuple or record that holds numbers, with each of them changed."""
    if type(value) is Record:
        return replace(value, fields={name: with_numbers(part, change) for name, part in value.fields.items()})
    if type(value) is Collection and value.items and not value.sites:
        return replace(value, items=tuple(with_numbers(item, change) for item in value.items))
    return change(value) if type(value) is Number else value


def renamed(walk: Walk, number: Number, old: str, new: str) -> Number:
    formula = substitute(number.formula, lambda symbol: Formula.atom(new if symbol == old else symbol), walk.known)
    return replace(number, formula=formula) if old in number.formula.symbols else number
