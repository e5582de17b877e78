"""Signs that a CSV file which loads is not what it was read as. Each is a warning that names the option to set."""

import math
import re
from itertools import islice

import polars as pl

from typedp.loading.files.delimited import HEAD_LINES, is_blank, is_numbering, split
from typedp.loading.files.notices import warn
from typedp.loading.files.text import StoredText, shown
from typedp.loading.tables.cells import verdicts
from typedp.loading.tables.csv_layout import Layout
from typedp.loading.tables.options import Options

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def check_table(text: StoredText, layout: Layout, table: pl.DataFrame, options: Options) -> None:
    lines = (line for _, _, line in islice(text.lines(layout.start), HEAD_LINES) if not is_blank(line))
    rows = [cells for line in lines if (cells := split(line, layout.separator, options.quoting is not False))]
    for doubt in (_top_row(rows, layout, options), _thousands(rows, layout, options), _sums(table, options)):
        if doubt:
            warn(f"{text.path}: {doubt}")


def _top_row(rows: list[list[str]], layout: Layout, options: Options) -> str | None:
    if len(rows) < 2:
        return None
    if layout.header is None:
        has_text = any(field.kind == "str" for field in layout.positions)
        is_pandas = rows[0] == list(map(str, range(layout.width))) and layout.width > 2 - has_text
        if is_pandas and options.header is None:
            return "the first row may number the columns. Set skip_lines=1 if so, or else header=False"
    elif all(len(row) == layout.width + 1 for row in rows):
        if options.columns is None and (rows[0][-1] or is_numbering([row[0] for row in rows])):
            return "the rows may start with a name that the header lacks. List all with columns=[...] and header=True"
    elif options.header_rows is None and not rows[0][0] and all(row[0] for row in rows[1:]):
        is_words = all(cell[0].isalpha() for cell in rows[0] if cell)
        if is_words and verdicts(rows[:2], layout.positions, options) == [None, True]:
            return "the first row may be more of the header. Set header_rows=2 if so, or else header_rows=1"
    return None


def _thousands(rows: list[list[str]], layout: Layout, options: Options) -> str | None:
    """A program that writes 52.000 for 52 writes 900.000 for 900, and no decimals in a column of integers."""
    for field, at in layout.positions.items() if options.decimal is None and layout.separator != ";" else ():
        cells = [cell for row in rows for cell in row[at : at + 1] if field.kind in ("int", "float")]
        pointed = [cell for cell in cells if "." in cell and cell != "."]
        padded = [cell for cell in pointed if cell.endswith("0")]
        is_mixed = field.kind == "int" or any(cell.isdigit() and cell != "0" for cell in cells)
        if padded and is_mixed and all(map(_THOUSANDS.fullmatch, pointed)):
            return f'{shown(padded[0])} may count thousands. Set decimal="," if so, or else decimal="."'
    return None


def _sums(table: pl.DataFrame, options: Options) -> str | None:
    """A row of totals shows by its numbers, whatever it is called."""
    for column in table if options.totals_row is None and table.height > 3 else ():
        if column.dtype.is_numeric() and 0 < (last := column[-1] or 0) < math.inf:
            top = column.head(min(table.height - 1, HEAD_LINES))
            # The sum of a long column is computed only if its last cell could be it.
            if (top > 0).sum() > 2 and (top < last).all() and math.isclose(float(column.sum()), 2 * last):
                return "the last row may hold the sums of the others. Set totals_row=True if so, or else False"
    return None
