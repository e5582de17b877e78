"""Numbers and tables as text. Whatever text they are given stays text on a terminal."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar, cast

from typedp.accuracy.estimate import Estimate

_WIDEST_PADDING = 60
_ROWS_AT_EACH_END = 20

Item = TypeVar("Item")


class Mapped(Sequence[Item]):
    """`map` as a sequence, for the many rows of which only a few are shown."""

    def __init__(self, function: Callable[[Any], Item], items: Sequence[Any]) -> None:
        self._function, self._items = function, items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return map(self._function, self._items)

    def __getitem__(self, place: Any) -> Any:
        found = self._items[place]
        return list(map(self._function, found)) if isinstance(place, slice) else self._function(found)


def number_text(number: float | Fraction, digits: int, *, places: int = 0, commas: bool = False) -> str:
    """`digits` significant digits, or more where a large number needs them to reach `places` decimals."""
    comma = "," * commas
    if not isinstance(number, float) and not -(10**18) < number < 10**18:  # it may not fit a float
        return f"{Decimal(int(number)):.{digits - 1}e}"
    if isinstance(number, int):
        return f"{number:{comma}}"
    if 10 ** (digits - places) - 1 <= abs(float(number)) < 1e15:  # also what rounds up to that power
        return f"{float(number):#{comma}.{places}f}".rstrip("0").rstrip(".")
    return f"{float(number):{comma}.{digits}g}"


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def printable(text: str) -> str:
    """Line breaks, escape sequences and other invisible characters are spelled out."""
    if text.isprintable():
        return text
    return "".join(mark if mark.isprintable() else mark.encode("unicode_escape").decode() for mark in text)


def text_table(titles: Sequence[str], rows: Iterable[Sequence[str]], *, right: Sequence[int] = ()) -> list[str]:
    """The columns numbered in `right` align to the right. A very long cell pushes only its own row out of line."""
    cells = [[printable(cell) for cell in row] for row in (titles, *rows)]
    widths = [max((n for n in map(len, part) if n <= _WIDEST_PADDING), default=0) for part in zip(*cells, strict=True)]
    forms = [f"{'>' if index in right else '<'}{width or ''}" for index, width in enumerate(widths)]
    return ["  ".join(map(format, row, forms)).rstrip() for row in cells if any(row)]


def estimates_table(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """The `repr` of a released table: numbers to the right, estimates with their errors, and two ends if it is long."""
    is_long = len(rows) > 2 * _ROWS_AT_EACH_END + 1
    shown = [*rows[:_ROWS_AT_EACH_END], *rows[-_ROWS_AT_EACH_END:]] if is_long else rows
    columns = list(zip(*shown, strict=True))
    numeric = [index for index, column in enumerate(columns) if all(isinstance(cell, int | float) for cell in column)]
    lines = text_table(titles, zip(*map(_column_texts, columns), strict=True), right=numeric)
    if is_long:
        lines.insert(1 + _ROWS_AT_EACH_END, f"... {len(rows) - len(shown):,} more rows")
    return "\n".join([*lines, "± holds the noise with 95% confidence"])


def _column_texts(cells: Sequence[object]) -> list[str]:
    if all(isinstance(cell, Estimate) and cell.interval() is None for cell in cells):
        return [number_text(cast(Estimate, cell), 6, commas=True) for cell in cells]
    if estimates := [_with_error(cell) for cell in cells if isinstance(cell, Estimate)]:
        width = max(len(error) for _, error in estimates)
        return [f"{value} ± {error:>{width}}" for value, error in estimates]
    texts = (number_text(cell, 12) if isinstance(cell, float) else str(cell) for cell in cells)
    return [text if text.isprintable() else repr(text) for text in texts]


def _with_error(value: Estimate) -> tuple[str, str]:
    """The value and its error, to about two digits of the error."""
    low, high = value.interval() or (value, value)
    error = max(value - low, high - value)
    if not 1e-9 < error < 1e15:
        return number_text(value, 12), f"{error:.2g}"
    places = 0 if value.is_integer() and error.is_integer() else max(0, 1 - math.floor(math.log10(error)))
    return f"{value:,.{places}f}", f"{error:,.{places}f}"
