"""NumPy's ranges and small arrays, whose lengths and items a walk that keeps facts follows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from importlib import import_module

from mypy.nodes import Context

from typedp.algebra.formula import Formula

from ..walk import Walk
from .arithmetic import binary, constant, count, range_length
from .containers import MAX_ITEMS, allocate, frozen
from .kinds import PUBLIC, Collection, Number, Value, is_whole
from .sharing import current

_SPACED = ("linspace", "geomspace", "logspace")
_LONGEST = 10**6


def made_by_numpy(
    walk: Walk, name: str, values: Sequence[Value], named: Mapping[str, Value], site: Context
) -> Value | None:
    """None for any other function, or any other way to call it."""
    if name in _SPACED and len(values) == 2 and named.keys() <= {"num"}:
        values, named = [*values, named.get("num", count(50))], {}
    if named or walk.symbols is None:
        return None
    numbers = [value.actual for value in values if type(value) is Number and isinstance(value.actual, int | float)]
    match name, values:
        case "array", [Collection(kind="sequence", text=None) as source]:
            source = current(walk, source)
            if type(source.item) is not Number and source.series is None:
                return None
            made = replace(source, kind="array")
            return _each(walk, made, "*", constant(1.0), site)
        case "arange", [_] | [_, _] | [_, _, _]:
            length = (
                range_length(values, walk.known) if all(map(is_whole, values)) else _float_range(numbers, len(values))
            )
        case "linspace" | "geomspace" | "logspace", [_, _, length] if len(numbers) == 3 or name == "linspace":
            if any(type(end) is not Number for end in values[:2]) and name != "linspace":
                return None
        case ("ones" | "zeros" | "empty", [length]) | ("full", [length, Number()]):
            pass
        case _:
            return None
    if type(length) is not Number or not length.integer:
        return None
    made = Collection("array", PUBLIC, length)
    if name != "empty" and len(numbers) == len(values) and length.actual in range(1, MAX_ITEMS + 1):
        try:
            items = getattr(import_module("numpy"), name)(*numbers).tolist()
        except (ArithmeticError, ValueError, TypeError):
            return None
        made = replace(frozen(walk, list(map(_as_meant, items))), kind="array")
    return allocate(walk, site, made)


def _float_range(numbers: Sequence[float], given: int) -> Value:
    """NumPy divides in floats, so arange(1, 1.3, 0.1) has four items."""
    if len(numbers) < given:
        return PUBLIC
    start, stop, step = ([0] * (given == 1) + [*numbers, 1])[:3]
    steps = (stop - start) / step if step else math.inf
    return count(max(0, math.ceil(steps))) if abs(steps) < _LONGEST else PUBLIC


def _as_meant(item: float) -> Value:
    """0.30000000000000004 stands for 0.3. The runtime trims so small an excess."""
    if isinstance(item, int) or not math.isfinite(item) or not 1e-100 < abs(item) < 1e100:
        return constant(item)
    return Number(Formula.of(Fraction(f"{item:.15g}")), False, actual=item)


def elementwise(walk: Walk, op: str, left: Value, right: Value, site: Context) -> Value | None:
    """An array and a number."""
    if op not in ("+", "-", "*", "/"):
        return None
    if type(left) is Collection and left.kind == "array" and type(right) is Number:
        return _each(walk, current(walk, left), op, right, site)
    if type(right) is Collection and right.kind == "array" and type(left) is Number:
        return _each(walk, current(walk, right), op, left, site, swapped=True)
    return None


def _each(walk: Walk, array: Collection, op: str, number: Value, site: Context, *, swapped: bool = False) -> Value:
    def apply(item: Value) -> Value:
        item = binary("*", item, constant(1.0), walk.known)  # so that no claim rests on integers that can overflow
        return binary(op, number, item, walk.known) if swapped else binary(op, item, number, walk.known)

    made = Collection("array", apply(array.item), array.length)
    if array.items is not None:
        made = replace(frozen(walk, list(map(apply, array.items))), kind="array")
    if array.series is not None and array.series.total is not None and type(item := apply(array.series.item)) is Number:
        made.series = array.series._replace(item=item)
    return allocate(walk, site, made)
