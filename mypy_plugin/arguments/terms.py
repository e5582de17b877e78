"""A use of the library, written down as plain data, so that it can be recognised without loading the library."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Mapping, MappingView
from datetime import date
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from ..constants.operations import Once

Action: TypeAlias = Literal["name", "schema", "attribute", "call", "method", "operator", "builtin", "outline"]
Within: TypeAlias = Literal["analysis", "mechanism"] | None
"""The kind of code that a use stands in. None is the data owner's."""


class Term:
    """An action on constants and other terms. Where its result is not known, `outline` stands for it."""

    __slots__ = ("action", "key", "options", "outline", "parts", "within")

    def __init__(
        self,
        action: Action,
        *parts: object,
        options: Mapping[str, object] | None = None,
        outline: Term | None = None,
        within: Within = None,
    ) -> None:
        self.action, self.outline, self.within = action, outline, within
        self.parts: list[Any] = [part if type(part) in _KEPT else _settled(part) for part in parts]
        self.options = {name: _settled(part) for name, part in options.items()} if options else {}
        spelled = [part.key if type(part) is Term else ascii(part) for part in self.parts]
        text = f"{action} {within} {outline and outline.key} {' '.join(spelled)} {self.options!a}"
        self.key: str = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()

    def __repr__(self) -> str:
        return self.key


@lru_cache(maxsize=4096)
def shared_term(action: Action, *parts: Hashable, outline: Term | None = None) -> Term:
    """For those that most bodies have: names, columns and outlines."""
    return Term(action, *parts, outline=outline)


class Refusal(NamedTuple):
    """What the library raises for a term."""

    classes: frozenset[str]
    """The full names of the exception's class and its bases."""
    message: str


_KEPT = {Term, type(None), bool, int, float, Fraction, str, bytes, range}


def _settled(value: object) -> object:
    """A copy that holds only terms and Python's own values."""
    if type(value) in _KEPT or isinstance(value, date):
        return value
    if isinstance(value, float):
        return float(value)
    if isinstance(value, tuple):
        return tuple(map(_settled, value))
    if isinstance(value, list | MappingView):
        return list(map(_settled, cast("Iterable[object]", value)))
    if isinstance(value, Once):
        return list(map(_settled, value.items))
    if isinstance(value, dict | set | frozenset) and SOMETHING not in (keys := list(map(_settled, value))):
        if isinstance(value, dict):
            return dict(zip(keys, map(_settled, value.values()), strict=True))
        return sorted(keys, key=repr)  # a set's own order differs from run to run
    return SOMETHING


SOMETHING: Term = Term("outline", "something")
"""A value that is not known, except that it is not None."""
ANYTHING = Term("outline", "anything")
"""A value that is not known, and may be None."""
