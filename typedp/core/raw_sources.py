"""The objects that were given to a loader, which no run may read, and `public`, the way out.

Only the object itself is known here. The checker also follows what is computed from it.
"""

from __future__ import annotations

import sys
import threading
import weakref
from collections import OrderedDict
from collections.abc import Iterator
from typing import TypeVar

from typedp.core.arguments import holds_private
from typedp.core.call import Call
from typedp.core.checked import Checked
from typedp.core.errors import PrivacyError
from typedp.core.named_objects import named_objects

T = TypeVar("T")

_SWEPT_AT_ONCE = 16
_CONTAINERS = (list, tuple, dict)


class _Identities:
    """A set of objects by identity, which keeps none alive for long.

    A list or dict has no weak reference. It is held, so that no other object takes its id, until nothing else holds it.
    """

    def __init__(self) -> None:
        self._weak: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()
        self._held: OrderedDict[int, object] = OrderedDict()
        self._lock = threading.RLock()

    def add(self, value: object) -> None:
        self.sweep()
        try:
            self._weak[id(value)] = value
        except TypeError:
            with self._lock:
                self._held[id(value)] = value

    def sweep(self) -> None:
        with self._lock:
            alone = {0: object()}
            for _ in range(min(len(self._held), _SWEPT_AT_ONCE)):
                self._held.move_to_end(key := next(iter(self._held)))
                if sys.getrefcount(self._held[key]) <= sys.getrefcount(alone[0]):
                    del self._held[key]

    def __contains__(self, value: object) -> bool:
        return id(value) in self._held or id(value) in self._weak

    def __bool__(self) -> bool:
        return bool(self._held or self._weak)


_sources, _declared = _Identities(), _Identities()
declarations: dict[tuple[str, int], str] = {}
"""The reason of each call of `public` that this process has made, by file and line."""


def public(value: T, *, reason: str) -> T:
    """Declare that something taken from a raw source is public knowledge, and return it.

    Nothing checks the claim. `typedp check` and the report list it with its reason, and a policy can forbid it.
    """
    if not isinstance(reason, str) or not reason.strip():
        raise ValueError("reason must be text that says why the value is public knowledge")
    if holds_private(value):
        raise PrivacyError("dp.public cannot open a private value. Release it with a mechanism such as dp.laplace")
    caller = sys._getframe(1)
    declarations[caller.f_code.co_filename, caller.f_lineno] = reason
    if _has_identity(value):
        _declared.add(value)
    return value


def remember(*sources: object) -> None:
    """For a loader, with each argument that holds private data."""
    for source in filter(_has_identity, sources):
        _sources.add(source)


def _has_identity(value: object) -> bool:
    """Python shares these between unrelated uses."""
    return not isinstance(value, str | bytes | int | float | None) and not (type(value) is tuple and not value)


def refuse_raw(call: Call, analysis: Checked) -> None:
    """Refuse a run that is given a raw source, or whose code names one."""
    _sources.sweep()
    if not _sources:
        return
    name, function, (extra, keywords) = call.name, analysis._function, call.forwarded()
    arguments = {**keywords, "*": extra, **call.named()}
    given = ((f'gets "{parameter}"', part) for parameter, value in arguments.items() for part in _parts(value))
    named = ((f'reads "{path}"', value) for path, value in named_objects(function, arguments, exempt=public))
    for found in (given, named):
        for action, value in found:
            if value in _sources and value not in _declared:
                raise PrivacyError(
                    f'"{name}" {action}, which holds the raw data that a table or graph was made from. Release what it '
                    "needs with a mechanism, or pass it dp.public(value, reason=...) if that is public knowledge"
                )


def _parts(value: object, depth: int = 2) -> Iterator[object]:
    """The value, and what is near the top of a built-in container that was not declared public."""
    yield value
    if depth and isinstance(value, _CONTAINERS) and value not in _declared:
        items = value.values() if isinstance(value, dict) else value
        if not set(map(type, items)) <= {str, int, float}:
            for item in items:
                yield from _parts(item, depth - 1)
