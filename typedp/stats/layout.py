"""Released tables as text."""

import math
from collections.abc import Sequence
from typing import Final

from typedp.accuracy.estimate import Estimate

_ROWS_AT_EACH_END: Final = 20


def aligned(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Text to the left and numbers to the right. A long table shows only its two ends."""
    is_long = len(rows) > 2 * _ROWS_AT_EACH_END + 1
    shown = [*rows[:_ROWS_AT_EACH_END], *rows[-_ROWS_AT_EACH_END:]] if is_long else rows
    columns = [_column(name, [row[index] for row in shown]) for index, name in enumerate(header)]
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    if is_long:
        lines.insert(1 + _ROWS_AT_EACH_END, f"... {len(rows) - len(shown):,} more rows")
    return "\n".join([*lines, "± holds the noise with 95% confidence"])


def _column(name: str, values: Sequence[object]) -> list[str]:
    estimates = [_with_error(value) for value in values if isinstance(value, Estimate)]
    error_width = max((len(error) for _, error in estimates), default=0)
    cells = [f"{value} ± {error:>{error_width}}" for value, error in estimates] or [_plain(value) for value in values]
    width = max(len(cell) for cell in (name, *cells))
    is_numeric = all(isinstance(value, int | float) for value in values)
    return [cell.rjust(width) if is_numeric else cell.ljust(width) for cell in (name, *cells)]


def _plain(value: object) -> str:
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)


def _with_error(value: Estimate) -> tuple[str, str]:
    """The value and its error, to about two digits of the error."""
    low, high = value.interval() or (value, value)
    error = max(value - low, high - value)
    if not 1e-9 < error < 1e15:
        return f"{value:.12g}", f"{error:.2g}"
    places = 0 if value.is_integer() and error.is_integer() else max(0, 1 - math.floor(math.log10(error)))
    return f"{value:,.{places}f}", f"{error:,.{places}f}"
