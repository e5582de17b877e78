"""From text on the command line to a value of an annotated type."""

import ast
import json
import math
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from typedp.cli import Misuse

_LONGEST_NUMBER = 100
_LARGEST_EXPONENT = 300
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class _Word(str):
    """Text without quotes, which may be a number too. Text that was quoted within brackets is only text."""


def assignments(flag: str, given: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in given:
        name, sign, text = item.partition("=")
        if not sign or not name:
            raise Misuse(f"{flag} takes NAME=VALUE, not {item!r}")
        if (name := name.replace("-", "_")) in found:
            raise Misuse(f"{flag} {name} is given twice")
        found[name] = text
    return found


def parse_number(text: str) -> Fraction:
    """A decimal or a ratio, exactly. Raises ValueError."""
    with suppress(ValueError, ZeroDivisionError):
        if len(text) <= _LONGEST_NUMBER and abs(int(text.lower().partition("e")[2] or 0)) <= _LARGEST_EXPONENT:
            return Fraction(text)
    raise ValueError(f"{text!r} is not a number such as 0.5, 1e-6 or 1/3")


def parse_value(subject: str, text: str, annotation: Any) -> Any:
    try:
        return _convert(_Word(text), annotation)
    except (ValueError, ArithmeticError, RecursionError):
        raise Misuse(f"{subject} must be {_described(annotation)}, not {text!r}") from None
    except NotImplementedError:
        raise Misuse(f"{subject} is {_described(annotation)}, which only Python can pass. Use Budget.run") from None


def _unaliased(annotation: Any) -> Any:
    """Without aliases, NewTypes and type variables."""
    if isinstance(annotation, TypeVar):
        return _unaliased(annotation.__bound__ or Any)
    inner = getattr(annotation, "__supertype__", None) or getattr(annotation, "__value__", None)
    return annotation if inner is None else _unaliased(inner)


def _convert(value: object, annotation: Any) -> Any:
    annotation = _unaliased(annotation)
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Any, object):
        with suppress(ValueError):
            return _literal(value) if isinstance(value, _Word) else value
        return str(value)
    if origin in (typing.Union, types.UnionType):
        for option in sorted(arguments, key=lambda option: _breadth(option, value)):
            with suppress(ValueError, ArithmeticError, NotImplementedError):
                return _convert(value, option)
    elif origin is Literal:
        for choice in arguments:
            with suppress(ValueError):
                if _convert(value, type(choice)) == choice:
                    return choice
    elif origin in _SCALARS:
        is_text = isinstance(value, str) and not isinstance(value, _Word)
        if isinstance(value, _Word) or is_text == (origin in (str, date, datetime, Path)):
            return _SCALARS[origin][1](str(value))
    elif isinstance(origin, type) and issubclass(origin, Enum):
        for member in origin:
            if str(value) in (member.name, str(member.value)):
                return member
    elif (container := _container(origin)) is not None:
        return _collection(_items(value) if isinstance(value, _Word) else value, container, arguments)
    else:
        raise NotImplementedError
    raise ValueError


def _container(origin: Any) -> type | None:
    if not (isinstance(origin, type) and issubclass(origin, Iterable)):
        return None
    return next((kind for kind in (tuple, list, frozenset, set, dict) if issubclass(kind, origin)), None)


def _collection(value: object, container: type, arguments: tuple[Any, ...]) -> Any:
    if container is dict:
        if not isinstance(value, Mapping):
            raise ValueError
        key_type, item_type = arguments or (Any, Any)
        keys = (_Word(key) if isinstance(key, str) and key_type is not Any else key for key in value)  # JSON quotes all
        return {
            _convert(key, key_type): _convert(item, item_type) for key, item in zip(keys, value.values(), strict=True)
        }
    if not isinstance(value, list | tuple | set):
        raise ValueError
    kinds = [arguments[0] if arguments else Any] * len(value) if len(arguments) < 2 or ... in arguments else arguments
    return container(_convert(item, kind) for item, kind in zip(value, kinds, strict=True))


def _items(text: str) -> object:
    if _is_bracketed(text):
        with suppress(ValueError):
            found = _literal(text)
            return found if isinstance(found, list | tuple | set | dict) else [found]
        text = text.strip()[1:-1]
        if any(mark in text for mark in "[](){}'\""):
            raise ValueError
    return [_Word(part.strip()) for part in text.split(",")] if text.strip() else []


def _is_bracketed(text: object) -> bool:
    return isinstance(text, str) and text.strip()[:1] + text.strip()[-1:] in ("[]", "()", "{}")


def _literal(text: str) -> object:
    with suppress(ValueError):
        return json.loads(text)
    try:
        return ast.literal_eval(text.strip())
    except (SyntaxError, TypeError, MemoryError):
        raise ValueError from None


def _breadth(option: Any, value: object) -> int:
    """Narrow types are tried first, so that 5 is a number, and none is None, wherever they can be."""
    if option is str:
        return 5 if _is_bracketed(value) else 2
    if _container(get_origin(option) or option):
        return 4 if str in get_args(option) else 3
    return 0 if option in (int, type(None)) else 1


def _whole(text: str) -> int:
    if (number := parse_number(text)).denominator != 1:
        raise ValueError
    return int(number)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


def _truth(text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise ValueError
    return _TRUTHS[text.lower()]


def _nothing(text: str) -> None:
    if text.lower() not in ("none", "null"):
        raise ValueError


_SCALARS: dict[object, tuple[str, Callable[[str], object]]] = {
    bool: ("true or false", _truth),
    int: ("a whole number", _whole),
    float: ("a finite number", _finite),
    Fraction: ("a ratio", parse_number),
    Decimal: ("a decimal", Decimal),
    str: ("text", str),
    Path: ("a path", Path),
    date: ("a date such as 2024-01-31", date.fromisoformat),
    datetime: ("a time such as 2024-01-31T13:05", datetime.fromisoformat),
    type(None): ("none", _nothing),
}


def _described(annotation: Any) -> str:
    annotation = _unaliased(annotation)
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(map(_described, arguments))
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin in _SCALARS:
        return _SCALARS[origin][0]
    if isinstance(origin, type) and issubclass(origin, Enum):
        return " or ".join(origin.__members__)
    if _container(origin) is dict:
        return 'a mapping such as {"a": 1}'
    if _container(origin) and len(arguments) > 1 and ... not in arguments:
        return f"a list of {len(arguments)} items ({', '.join(map(_described, arguments))})"
    if _container(origin):
        return f"a list in which each item is {_described(arguments[0])}" if arguments else "a list"
    return "anything" if origin is Any else f"a {getattr(origin, '__name__', origin)}"
