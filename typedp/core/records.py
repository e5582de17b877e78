"""Frozen records: frozen dataclasses and named tuples, whose fields keep their values."""

from __future__ import annotations

import dataclasses
import inspect
import types
from collections import namedtuple
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_STORED = (types.MemberDescriptorType, type(vars(namedtuple("_Probe", "field"))["field"]))


def field_names(cls: object) -> tuple[str, ...]:
    """The fields of a frozen record's class, in order. Anything else has none."""
    return _field_names(cls) if isinstance(cls, type) else ()


@lru_cache(maxsize=1024)
def _field_names(cls: type) -> tuple[str, ...]:
    if issubclass(cls, tuple):
        return tuple(getattr(cls, "_fields", ()))
    if dataclasses.is_dataclass(cls) and inspect.getattr_static(cls, "__dataclass_params__").frozen:
        return tuple(field.name for field in dataclasses.fields(cls))
    return ()


def is_field(record: object, name: str) -> bool:
    """Whether `name` is a frozen record's field, which no subclass has replaced by a property."""
    if name not in field_names(type(record)):
        return False
    held = inspect.getattr_static(type(record), name, None)
    return isinstance(held, _STORED) or not inspect.isdatadescriptor(held)


def with_fields(record: Any, changes: Mapping[str, object]) -> Any:
    """A copy with other values in some fields. It runs none of the class's code, such as `__post_init__`."""
    cls = type(record)
    if isinstance(record, tuple):
        items = zip(field_names(cls), record, strict=True)
        return tuple.__new__(cls, [changes.get(name, old) for name, old in items])
    copy = object.__new__(cls)
    if hasattr(record, "__dict__"):
        vars(copy).update(vars(record))
    for name in field_names(cls):
        if is_field(record, name) and hasattr(record, name):
            object.__setattr__(copy, name, changes.get(name, getattr(record, name)))
    return copy
