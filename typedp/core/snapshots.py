"""Making true, on entry, what a proof assumes of public arguments: their kinds of number, and lengths that stay."""

from __future__ import annotations

import copy
import numbers
import operator
import types
import typing
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, MappingView, Sequence, Sized
from decimal import Decimal
from enum import EnumType
from functools import lru_cache, partial
from typing import Any, TypeAlias, get_args, get_origin

import numpy as np

from typedp.algebra.amounts import as_printed, exact
from typedp.algebra.parsing import Symbol
from typedp.core.annotations import field_annotations, layer_of, unaliased
from typedp.core.private import HasBound
from typedp.core.records import field_names, is_field, with_fields

Conform: TypeAlias = Callable[[Any, str], Any]
"""Takes a value and its name. Gives the value, or a snapshot that is what the annotation says, or raises."""

_UNCHANGING = (tuple, str, bytes, range, frozenset)


def conformer(annotation: Any, depth: int = 5) -> Conform | None:
    """None if a proof assumes nothing of a value with this annotation."""
    annotation = unaliased(annotation)
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if not depth:  # an alias may refer to itself
        return None
    if annotation is int:
        return _integer
    if origin in (typing.Union, types.UnionType):
        options = {conformer(option, depth - 1) for option in arguments if option is not types.NoneType}
        inner = options.pop() if len(options) == 1 else _real if options <= {_integer, _real} else None
        return inner and (lambda value, name: None if value is None else inner(value, name))
    if annotation is float or annotation is numbers.Real or getattr(annotation, "__name__", "") == "Fraction":
        return _real
    if isinstance(annotation, EnumType):
        return partial(_member, annotation)
    if annotation is Any or (isinstance(origin, type) and field_names(origin)):
        return _record
    if layer_of(annotation).form == "tuple":
        return _fixed_tuple([conformer(item, depth - 1) for item in arguments])
    if origin in (Sequence, tuple):
        return _sequence(conformer(arguments[0], depth - 1) if arguments and arguments[1:] in ((), (...,)) else None)
    return _mapping(conformer(arguments[-1], depth - 1) if arguments else None) if origin is Mapping else None


def _same(value: Any, name: str) -> Any:
    return value


def _integer(value: Any, name: str) -> Any:
    if isinstance(value, int):
        return value
    if isinstance(value, numbers.Real | Decimal) and value % 1 == 0:
        return int(exact(value))
    if isinstance(value, np.bool_):
        return bool(value)
    raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")


def _real(value: Any, name: str) -> Any:
    """Arithmetic in NumPy's narrow types rounds or wraps, and a Decimal does not mix with floats."""
    if isinstance(value, Decimal):
        if value.is_finite() and exact(float(value)) != value:
            raise ValueError(f"{name} has more digits than a float holds. Pass a float or a Fraction")
        return float(value)
    if isinstance(value, np.floating) and not isinstance(value, float):
        return as_printed(value)
    return int(value) if isinstance(value, np.integer) else value


def _member(enum: type, value: Any, name: str) -> Any:
    """A proof may read its `value`. What has none, such as the text of a member, gives no wrong one."""
    if hasattr(value, "value") and not isinstance(value, enum):
        raise TypeError(f"{name} must be a member of {enum.__name__}, not {type(value).__name__}")
    return value


def _record(value: Any, name: str) -> Any:
    changes = {}
    for field, conform in _field_conformers(value.__class__).items():
        if is_field(value, field) and (old := getattr(value, field, None)) is not None:
            if (new := conform(old, f"{name}.{field}")) is not old:
                changes[field] = new
    return with_fields(value, changes) if changes else value


@lru_cache(maxsize=1024)
def _field_conformers(cls: Any) -> dict[str, Conform]:
    ours = cls.__module__.startswith("typedp.")  # a result or an expression, which is complete as it was made
    made = {} if ours else {name: conformer(annotation) for name, annotation in field_annotations(cls).items()}
    return {name: conform for name, conform in made.items() if conform is not None}


def _fixed_tuple(items: Sequence[Conform | None]) -> Conform:
    def conform(value: Any, name: str) -> Any:
        if not isinstance(value, Collection) or len(value) != len(items):
            given = f"{len(value)}" if isinstance(value, Sized) else type(value).__name__
            raise TypeError(f"{name} must be a tuple of {len(items)} items, not {given}")
        pairs = zip(items, value, strict=True)
        return _as_tuple(value, [(item or _same)(old, f"Each of {name}") for item, old in pairs])

    return conform


def _sequence(item: Conform | None) -> Conform:
    def conform(value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            return _array(value)
        if isinstance(value, str | bytes | range | Mapping) or not isinstance(value, Collection):
            return value
        each = f"Each of {name}"
        return _as_tuple(value, list(value) if item is None else [item(old, each) for old in value])

    return conform


def _mapping(item: Conform | None) -> Conform:
    def conform(value: Any, name: str) -> Any:
        if not isinstance(value, dict | types.MappingProxyType):
            return value
        snapshot = value.copy()
        for key, old in value.items() if item is not None else ():
            if (new := (item or _same)(old, f"Each of {name}")) is not old:
                snapshot[key] = new
        return snapshot

    return conform


def _as_tuple(value: Any, items: list[Any]) -> Any:
    return value if isinstance(value, tuple) and all(map(operator.is_, value, items)) else tuple(items)


def _array(value: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    return value.astype(str).astype(float) if value.dtype in (np.float16, np.float32) else value.copy()


def pinned(argument: Any, symbol: Symbol) -> Any:
    """The argument, with a snapshot in the place that a symbol names."""
    return _pinned(argument, symbol, symbol.path, symbol.name)


def _pinned(value: Any, symbol: Symbol, path: Sequence[str], name: str) -> Any:
    if isinstance(value, HasBound):
        return value
    if not path:
        return _container(value, symbol, name) if symbol.is_length or symbol.sum_of else _narrowless(value, name)
    field, inner = path[0], f"{name}.{path[0]}"
    if is_field(value, field):
        new = _pinned(old := getattr(value, field), symbol, path[1:], inner)
        return value if new is old else with_fields(value, {field: new})
    if symbol.name != "self":
        raise TypeError(f'A formula names "{inner}", so that must be a field of a frozen dataclass or a named tuple')
    # `self` must stay the caller's object. What it holds is read once, and the run is held to that.
    if hasattr(value, field):
        new = _pinned(old := getattr(value, field), symbol, path[1:], inner)
        if isinstance(old, np.floating | Decimal) and new is not old:
            raise TypeError(f"{inner} must be a float, an int or a Fraction, not {type(old).__name__}")
    return value


def _narrowless(value: Any, name: str) -> Any:
    return value if isinstance(value, Decimal) else _real(value, name)


def _container(value: Any, symbol: Symbol, name: str) -> Any:
    if not isinstance(value, Collection) or (symbol.sum_of == "values" and not isinstance(value, Mapping)):
        kind = "mapping" if symbol.sum_of == "values" else "sequence"
        raise TypeError(f"A formula counts or adds up {name}, so that must be a {kind}, not {type(value).__name__}")
    item, each = _narrowless if symbol.sum_of else _same, f"Each of {name}"
    if isinstance(value, Mapping):  # a lookup would lengthen a defaultdict
        kept = isinstance(value, dict) and not isinstance(value, defaultdict)
        return _mapping(item)(value if kept else dict(value), name)
    if isinstance(value, np.ndarray):
        return _array(value)
    if isinstance(value, list):
        return [item(old, each) for old in value]
    if symbol.sum_of or isinstance(value, MappingView):
        return value if isinstance(value, range) else _as_tuple(value, [item(old, each) for old in value])
    return value if isinstance(value, _UNCHANGING) else copy.copy(value)
