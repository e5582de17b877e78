"""What a run asks of a budget, and how its public arguments are written down."""

from __future__ import annotations

import dataclasses
import inspect
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time, timedelta
from enum import Enum
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import Any

from typedp.algebra.amounts import show
from typedp.core.analysis import Analysis, Prepared
from typedp.core.arguments import holds_private
from typedp.core.private import UserColumn

_LONGEST_TEXT = 1000
_MOST_ITEMS = 100
_DEEPEST = 3


@dataclass(frozen=True)
class Request:
    analysis: Analysis[..., Any, Any]
    prepared: Prepared
    key: str | None

    @property
    def name(self) -> str:
        return self.prepared.call.name

    @property
    def units(self) -> frozenset[str]:
        return frozenset(str(unit) for value in self.prepared.call.private for unit in value._units)

    @property
    def users(self) -> frozenset[UserColumn]:
        return frozenset(user for value in self.prepared.call.private for user in value._users)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """By parameter, with defaults."""
        given = self.prepared.call.apply(inspect.signature(self.analysis._function).bind)
        given.apply_defaults()
        return dict(given.arguments)

    def scalar_texts(self) -> dict[str, str]:
        """For a receipt: the numbers, texts and dates."""
        named = self.prepared.call.named().items()
        return {name: _scalar(value) for name, value in named if isinstance(value, str | numbers.Number | date | time)}

    def argument_texts(self) -> dict[str, str]:
        """For a ledger: every public argument. A long one is cut short, since a digest covers it whole."""
        texts = {name: _text(value, 0) for name, value in self.arguments.items() if not holds_private(value)}
        return {name: text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT) for name, text in texts.items()}


def _scalar(value: object) -> str:
    if isinstance(value, int | Fraction) and max(abs(value.numerator), value.denominator).bit_length() > 2000:
        return show(Fraction(value))  # `str` refuses thousands of digits
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _text(value: Any, depth: int) -> str:
    """Never an unknown object's own `repr`, which may hold an address or data."""
    if isinstance(value, Enum):
        return str(value.name)
    if value is None or isinstance(value, str | numbers.Number | date | time | timedelta | PurePath | range):
        return repr(str(value)) if depth and isinstance(value, str) else _scalar(value)
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, Mapping):
        pairs = islice(value.items(), _MOST_ITEMS)
        return f"{{{_joined([f'{_text(key, depth + 1)}: {_text(item, depth + 1)}' for key, item in pairs], value)}}}"
    if isinstance(value, set | frozenset):
        return f"{{{_joined(sorted(_text(item, depth + 1) for item in value)[:_MOST_ITEMS], value)}}}"
    if isinstance(value, list | tuple):
        return f"[{_joined([_text(item, depth + 1) for item in value[:_MOST_ITEMS]], value)}]"
    if hasattr(type(value), "_identity"):  # a column, a public table or a program
        return repr(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        shown = [field.name for field in dataclasses.fields(value) if field.repr]
        parts = (f"{name}={_text(getattr(value, name, None), depth + 1)}" for name in shown)
        return f"{type(value).__name__}({', '.join(parts)})"
    return str(getattr(value, "__name__", f"<{type(value).__name__}>"))


def _joined(texts: list[str], whole: Any) -> str:
    return ", ".join(texts + ["…"] * (len(whole) > len(texts)))
