"""Cells that two conventions read differently, such as 1,234 and 01/02/2024.

Cells that only one convention can read are evidence for it. An ambiguous cell is read by a convention only if no cell
speaks for the other; with evidence for both, or for neither, the owner must choose.

Why this is safe: more rows can only add evidence. That may turn a file that loads into one that does not, or the
reverse, but two files that both load read the rows that they share in the same way.
"""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Readings:
    """A column under each of two conventions, with null where that one cannot read the cell."""

    first: pl.Series
    second: pl.Series

    def ambiguous(self) -> pl.Series:
        if self.first is self.second:
            return pl.repeat(False, len(self.first), eager=True)
        return (self.first != self.second).fill_null(False)

    def preferring(self, first: bool) -> pl.Series:
        preferred, other = (self.first, self.second) if first else (self.second, self.first)
        return preferred if preferred is other else preferred.zip_with(preferred.is_not_null(), other)


def evidence(columns: Collection[Readings]) -> tuple[bool, bool]:
    """Whether any cell speaks for the first convention, and whether any speaks for the second."""
    return (
        any((column.first.is_not_null() & column.second.is_null()).any() for column in columns),
        any((column.second.is_not_null() & column.first.is_null()).any() for column in columns),
    )
