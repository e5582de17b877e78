"""Numbers as people write them, and cells that two conventions read differently, such as 1,234 and 01/02/2024.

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


_LARGEST_EXACT = 2**53


def number_readings(cells: pl.Series) -> Readings:
    """Each cell in the spelling of a program, if its decimal mark is a point and if it is a comma."""
    cell = pl.col("cell")
    both = (
        cells.to_frame("cell")
        .select(cell.str.replace_many({"−": "-", "’": "'", "\xa0": " ", "\u202f": " ", "\u2009": " "}))
        .select(point=_respelled(cell, ".", ","), comma=_respelled(cell, ",", "."))
    )
    return Readings(both["point"], both["comma"])


def _respelled(cell: pl.Expr, point: str, group: str) -> pl.Expr:
    # Groups of two before the last are Indian.
    grouped = rf"[1-9][0-9]{{0,2}}(([{group} '][0-9]{{3}})+|(,[0-9]{{2}})+[{group}][0-9]{{3}})([{point}][0-9]*)?"
    plain = rf"([0-9]+([{point}][0-9]*)?|[{point}][0-9]+)([eE][+-]?[0-9]+)?"
    is_number = cell.str.contains(rf"^[+-]?({grouped}|{plain}|(?i:inf|infinity))$")
    return pl.when(is_number).then(cell.str.replace_many({group: "", " ": "", "'": "", point: "."}))


def integers(spelled: pl.Series) -> pl.Series:
    """Whole numbers, also when written as 12.0 or 1e+05, and null for all else."""
    values = spelled.cast(pl.Int64, strict=False)
    if values.null_count() == spelled.null_count():
        return values
    cell, real = pl.col("cell"), pl.col("cell").cast(pl.Float64, strict=False)
    # Up to 2**53 a float holds every integer. Beyond, it holds those with as few digits as 1.25e+18.
    is_exact = (real.abs() < _LARGEST_EXACT) | (cell.str.len_bytes() <= len("1.25e+18"))
    is_whole = (real == real.floor()) & is_exact & cell.str.contains("[eE]")
    return (
        spelled.to_frame("cell")
        .select(
            pl.coalesce(
                cell.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False),
                pl.when(is_whole).then(real.cast(pl.Int64, strict=False)),
            )
        )
        .to_series()
    )
