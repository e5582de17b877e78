"""The kinds of value that a column holds, and how public Python values are stored.

Engines know four storage types. A date is stored as days since 1970 and a datetime as microseconds.
"""

import math
import numbers
from datetime import date, datetime, timedelta
from typing import Any, Final, Literal, TypeAlias

import numpy as np

from typedp.core.private import Private

Kind: TypeAlias = Literal["int", "float", "str", "bool", "date", "datetime"]
Stored: TypeAlias = int | float | str | bool | None

KIND_OF_TYPE: Final[dict[type, Kind]] = {
    int: "int",
    float: "float",
    str: "str",
    bool: "bool",
    date: "date",
    datetime: "datetime",
}
INT_MIN: Final = -(2**63)
INT_MAX: Final = 2**63 - 1
MICROSECONDS_PER_DAY: Final = 86_400_000_000

_EPOCH: Final = datetime(1970, 1, 1)
_MICROSECOND: Final = timedelta(microseconds=1)

# Python can show only these years, so other moments become null on loading.
CALENDAR_RANGE: Final[dict[Kind, tuple[int, int]]] = {
    "date": ((datetime.min - _EPOCH).days, (datetime.max - _EPOCH).days),
    "datetime": ((datetime.min - _EPOCH) // _MICROSECOND, (datetime.max - _EPOCH) // _MICROSECOND),
}

# Each kind fits in those after it, as it does for mypy.
_WIDENINGS: Final[tuple[tuple[Kind, ...], ...]] = (("bool", "int", "float"), ("date", "datetime"), ("str",))


def common_kind(first: Kind, second: Kind) -> Kind | None:
    """The narrowest kind that holds both, if there is one."""
    for chain in _WIDENINGS:
        if first in chain and second in chain:
            return max(first, second, key=chain.index)
    return None


def kind_of(value: object) -> Kind:
    """The kind of a public value."""
    if isinstance(value, bool | np.bool_):
        return "bool"
    if isinstance(value, numbers.Integral):
        return "int"
    if isinstance(value, numbers.Real):
        return "float"
    if isinstance(value, str):
        return "str"
    if isinstance(value, date):
        return "datetime" if isinstance(value, datetime) else "date"
    if isinstance(value, Private):
        raise value._refusal("build a column or a key from")
    raise TypeError(f"A column holds numbers, text, booleans, dates or datetimes, not {type(value).__name__}")


def store(value: Any, kind: Kind) -> Stored:
    """`value` as a column of this kind stores it. Refuses a value that such a column cannot hold."""
    if value is None:
        return None
    if common_kind(kind_of(value), kind) != kind:
        raise TypeError(f"{value!r} is not a value of a column of {kind}")
    match kind:
        case "bool":
            return bool(value)
        case "int":
            if not INT_MIN <= int(value) <= INT_MAX:
                raise ValueError(f"{value} does not fit in a column of int, which has 64 bits")
            return int(value)
        case "float":
            return _store_float(value)
        case "str":
            # Raises for a lone surrogate, which no engine can hold. It also unwraps a string enum.
            return str.encode(value).decode()
        case "date":
            return int(value.toordinal() - _EPOCH.toordinal())
        case "datetime":
            return _store_datetime(value)


def restore(value: Any, kind: Kind) -> Any:
    """The Python value of a stored one."""
    if value is None:
        return None
    match kind:
        case "date":
            return _EPOCH.date() + timedelta(days=value)
        case "datetime":
            return _EPOCH + value * _MICROSECOND
        case "float":
            # Engines group -0.0 with 0.0 and keep whichever came first, which would reveal a row.
            return value + 0.0
        case _:
            return value


def _store_float(value: float) -> float:
    try:
        number = float(value)
    except OverflowError:
        raise ValueError("This number is too large for a column of float") from None
    if math.isnan(number):
        raise ValueError("NaN is null in a column. Test for it with .is_null()")
    return number + 0.0


def _store_datetime(value: date) -> int:
    moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    if moment.utcoffset() is not None:
        raise ValueError("A column of datetime has no time zone. Convert the value to UTC and drop its tzinfo")
    return (moment - _EPOCH) // _MICROSECOND
