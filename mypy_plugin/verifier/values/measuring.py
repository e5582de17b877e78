"""The number that a symbol of a formula reads from a value: a field, a length or a sum."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from typedp.algebra.order import Known
from typedp.algebra.parsing import Symbol

from .arithmetic import as_length, binary, count, unknown
from .kinds import PUBLIC, Bounded, Collection, Number, Record, Value
from .series import total_of

_PAIRWISE = 8
"""NumPy adds fewer items than this one after the other."""


def field_of(value: Value, path: Sequence[str]) -> Value:
    for name in path:
        value = value.fields.get(name, PUBLIC) if type(value) is Record else unknown([value])
    return value


def measured(value: Value, symbol: Symbol, known: Known) -> Number | None:
    if symbol.is_length:
        length = value.length if isinstance(value, Collection | Bounded) else None
        return length and as_length(length, known)
    if symbol.sum_of is None:
        return value if type(value) is Number else None
    if type(value) is not Collection or (value.kind == "mapping") != (symbol.sum_of == "values"):
        return None
    return sum_of(value, count(0), known)


def sum_of(source: Collection, start: Value, known: Known) -> Number | None:
    """Of its items; for a mapping, of its values."""
    total = start
    if source.kind != "iterator" and (weights := total_of(source.series)) is not None:
        total = binary("+", start, weights, known)
    elif source.placed is not None:
        for item in source.placed:
            total = binary("+", total, item, known)
    elif source.length is not None and type(each := source.item) is Number:
        each = as_length(each, known) if each.non_negative else each  # there may be none, whatever its ceiling
        total = binary("+", start, binary("*", as_length(source.length, known), each, known), known)
    else:
        return None
    if type(total) is not Number:
        return None
    return _in_any_order(total, source, start) if isinstance(total.actual, float) else total


def _in_any_order(total: Number, source: Collection, start: Value) -> Number | None:
    """`sum`, `math.fsum` and NumPy each round in their own way, and `sum` differs between versions of Python."""
    if source.placed is None:
        return replace(total, actual=None)
    terms = [term.actual or 0 for term in (start, *source.placed) if type(term) is Number]
    try:
        best, size = math.fsum(terms), math.fsum(map(math.fabs, terms))
    except OverflowError:
        return None
    if best == total.actual and (source.kind != "array" or len(source.placed) < _PAIRWISE):
        return total
    return replace(total, actual=None) if size <= 2 * abs(best) else None
