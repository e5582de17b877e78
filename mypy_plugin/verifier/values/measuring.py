"""The number that a symbol of a formula reads from a value: a field, a length or a sum."""

from __future__ import annotations

from collections.abc import Sequence

from typedp.algebra.order import Known
from typedp.algebra.parsing import Symbol

from .arithmetic import as_length, binary, count, unknown
from .kinds import PUBLIC, Bounded, Collection, Number, Record, Value
from .series import total_of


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
    if source.kind != "iterator" and (total := total_of(source.series)) is not None:
        start = binary("+", start, total, known)
    elif source.placed is not None:
        for item in source.placed:
            start = binary("+", start, item, known)
    elif source.length is not None and type(source.item) is Number:
        start = binary("+", start, binary("*", as_length(source.length, known), source.item, known), known)
    else:
        return None
    return start if type(start) is Number else None
