"""Splitting lines into cells, and the lines that spreadsheets put around a table."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.text import INVISIBLE, StoredText, normalized

# A space stands for any run of spaces.
SEPARATORS = ("\t", ",", ";", "|", " ")
HEAD_LINES = 100
MAX_LINE_BYTES = 1 << 24

# Normalising leaves alone text of nothing but Latin, Cyrillic and Chinese letters, punctuation and currency signs.
CHANGEABLE = r"[^\x00-\x9f\xa1-\u02ff\u0400-\u0482\u2010-\u202e\u2030-\u20cf\u2122\u4e00-\u9fff]"

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    offset: int
    content: str


def check_options(header: object, separator: object, skip_lines: object) -> None:
    if header is not None and not isinstance(header, bool):
        raise InputError(f"header must be True, False or None, not {header!r}")
    if separator is not None and not (
        isinstance(separator, str) and len(separator) == 1 and separator.isascii() and separator not in '"\r\n\0'
    ):
        raise InputError(f'separator must be one ASCII character, such as ";" or "\\t", not {separator!r}')
    if skip_lines is not None and (type(skip_lines) is not int or skip_lines < 0):
        raise InputError(f"skip_lines must be a whole number of lines, not {skip_lines!r}")


def head(text: StoredText, skip_lines: int | None, comments: tuple[str, ...] = ()) -> tuple[list[Line], str | None]:
    """The first lines that hold something, and the separator if Excel's `sep=;` line states one."""
    lines = (
        Line(number, offset, content)
        for number, offset, content in text.lines()
        if number > (skip_lines or 0) and not is_blank(content) and not content.lstrip().startswith(comments)
    )
    found = []
    for line in islice(lines, HEAD_LINES):
        if len(line.content) > MAX_LINE_BYTES:
            raise text.error(line.number, f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
        found.append(line)
    stated = re.fullmatch(r'"?sep=([\t -~])"?[\s,;]*', found[0].content, re.IGNORECASE) if found else None
    return (found[1:], stated[1]) if stated else (found, None)


def is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"')


def split(line: str, separator: str, quoting: bool = True) -> list[str]:
    """The trimmed cells of one line."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line or not quoting:
        return [normalized(cell).strip() for cell in line.split(separator) if cell or separator != " "]
    _allow_long_cells()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [normalized(cell).strip() for cell in cells]


def parse_block(block: bytes | memoryview, **options: Any) -> pl.DataFrame:
    """`polars.read_csv` of rows without a header. Use no other way to hand it a file's bytes.

    polars takes bytes that start with `x^` for zlib, and drops a byte-order mark. So a line of ours goes first.
    """
    return pl.read_csv(b"".join([b"-\n", block]), has_header=False, skip_lines=1, **options)


def normalized_column(cells: pl.Series) -> pl.Series:
    """`normalized` for each cell."""
    if not cells.str.contains(CHANGEABLE).any():
        return cells
    return cells.str.replace_many(INVISIBLE).str.normalize("NFC")


def records(
    text: StoredText, offset: int, separator: str, number: int, quoting: bool = True
) -> Iterator[tuple[int, int, list[str]]]:
    """The line number, the end offset and the untrimmed cells of each record from line `number`, at `offset`, on."""
    spanned: list[str] = []
    end = offset

    def feed() -> Iterator[str]:
        nonlocal end
        for _, start, line in text.lines(offset, number):
            end = text.after_line(start)
            spanned.append((line.replace("\t", " ").lstrip(" ") if separator == " " else line) + "\n")
            yield spanned[-1]

    _allow_long_cells()
    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, quotechar='"' if quoting else None):
            if len(spanned) > 1 or (cells and cells[-1].endswith("\n")):
                # A stray quote would swallow the rows after it, so such a record must be well formed.
                list(csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, end, cells
            number += len(spanned)
            spanned.clear()
    except csv.Error:
        problem = 'a quote (") opens a cell that is not closed. Close it, or set quoting=False if quotes are plain text'
        raise text.error(number, problem) from None


def is_total(cell: str) -> bool:
    """Whether a spreadsheet's row of totals could start with this cell."""
    return _TOTAL.fullmatch(cell.strip()) is not None


def is_numbering(cells: list[str]) -> bool:
    return any(cells == [str(number) for number in range(first, first + len(cells))] for first in (0, 1))


def plain_name(name: str) -> str:
    """A column's name without case, spaces or joining marks: `User ID`, `user_id` and `userId` are one name."""
    return re.sub(r"[\s_.-]+", "", name.casefold().lstrip("#"))


def _allow_long_cells() -> None:
    if csv.field_size_limit() < MAX_LINE_BYTES:
        csv.field_size_limit(MAX_LINE_BYTES)


_QUOTE, _NEWLINE = b'"\n'


def regular_quotes(block: bytes, separator: str) -> NDArray[np.intp] | None:
    """The offsets of the quotes, or None unless each stands at the edge of a cell, or doubled within one."""
    if b'"' not in block:
        return np.empty(0, np.intp)
    padded = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    quotes = np.flatnonzero(padded[1:] == _QUOTE)
    outside = np.concatenate([padded[quotes[0::2]], padded[quotes[1::2] + 2]])
    is_regular = np.all((outside == _QUOTE) | (outside == _NEWLINE) | (outside == ord(separator)))
    return quotes if is_regular and len(quotes) % 2 == 0 else None
