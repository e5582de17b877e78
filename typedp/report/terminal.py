"""Plain text for a terminal: aligned columns, and nothing in them that a terminal would obey."""

from collections.abc import Iterable, Sequence

_WIDEST_PADDING = 60


def printable(text: str) -> str:
    """Line breaks, escape sequences and other invisible characters are spelled out."""
    if text.isprintable():
        return text
    return "".join(mark if mark.isprintable() else mark.encode("unicode_escape").decode() for mark in text)


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def columns(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """A very long cell pushes its own row out of line, not all the others."""
    cells = [[printable(cell) for cell in row] for row in (titles, *rows)]
    widths = [
        max((len(cell) for cell in column if len(cell) <= _WIDEST_PADDING), default=0)
        for column in zip(*cells, strict=True)
    ]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells if any(row)]
