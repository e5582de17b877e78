"""Validation: every cell becomes a value of its column's type, or a null, or an error that says where it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from typedp.loading.files.delimited import normalized_column
from typedp.loading.files.text import shown
from typedp.loading.tables.casts import DTYPES, cast, prepared
from typedp.loading.tables.dates import date_readings, in_calendar
from typedp.loading.tables.options import Options, listed
from typedp.loading.tables.readings import Readings, evidence, integers, number_readings
from typedp.primitives.tables.kinds import Kind
from typedp.primitives.tables.schema import Field

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing"]
MISSING += ["?", ".", "..", "-", "--", "–", "—", "\\n"]
# NA is Namibia and None is an answer, but nobody means these as text.
_MISSING_TEXT = ["?", "#N/A", "\\N"]
_BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "on", "1", "1.0", "wahr", "vrai", "verdadero"], True)
_BOOLEANS |= dict.fromkeys(["false", "f", "no", "n", "off", "0", "0.0", "falsch", "faux", "falso"], False)
_EXPECTED = {
    "int": "a whole number of at most 64 bits",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "date": "a date",
    "datetime": "a date and time",
}


class CellError(Exception):
    """The caller knows how to name the place: as a line of a file, or as a row."""

    def __init__(self, column: "Column", row: int, problem: str) -> None:
        super().__init__(f"column {column.field.source!r}: {problem}")
        self.row = row if column.rows is None else column.rows[row]


@dataclass(frozen=True, eq=False)
class Column:
    field: Field
    cells: pl.Series
    # A Python list of mixed types comes as one Column for each type, with the rows that it covers.
    rows: Sequence[int] | None = None


@dataclass(frozen=True)
class Origin:
    """What the kind of input says about its text."""

    # Text in a CSV file is trimmed, and an empty cell is null.
    is_text_file: bool = False
    # With semicolons between cells, 1.234 is as likely to be a thousand as one.
    expects_point: bool = True
    # A batch is no evidence about conventions, since another row would move its limits.
    is_whole: bool = True


def validate(columns: Sequence[Column], options: Options, origin: Origin) -> pl.DataFrame:
    """A frame with the schema's attribute names and types."""
    given = {column: _present(column, options, origin) for column in columns}
    texts = {column: cells for column, cells in given.items() if cells.dtype == pl.String}
    values = _numbers({c: texts[c] for c in texts if c.field.kind in ("int", "float")}, options, origin)
    values |= _dates({c: texts[c] for c in texts if c.field.kind in ("date", "datetime")}, options, origin)
    for column, cells in given.items():
        if column in texts and column.field.kind == "bool":
            values[column] = cells.str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=pl.Boolean)
        elif column not in values:
            values[column] = cast(cells, column.field.kind)
    if options.on_bad_cell == "error":
        bad = [_bad_cell(c, given[c], values[c]) for c in columns if values[c].null_count() > given[c].null_count()]
        if bad:
            raise min(bad, key=lambda error: error.row)
    fields = dict.fromkeys(column.field for column in columns)
    return pl.DataFrame({field.name: _joined({c: values[c] for c in columns if c.field == field}) for field in fields})


def _present(column: Column, options: Options, origin: Origin) -> pl.Series:
    """The cells, with null for those that mean a missing value."""
    cells, kind = prepared(column.cells), column.field.kind
    missing = listed(options.missing)
    if cells.dtype != pl.String:
        return _without(cells, _is_coded(cells, missing)) if missing and cells.dtype.is_numeric() else cells
    if kind == "str":
        if origin.is_text_file:
            cells = normalized_column(cells).str.strip_chars()
            missing = ["", *(_MISSING_TEXT if options.missing is None else missing)]
        return _without(cells, cells.is_in(missing)) if missing else cells
    if not missing and not options.date_format and (plain := _as_programs_write(cells, kind)) is not None:
        return plain
    cells = cells.str.strip_chars()
    if missing:
        cells = _without(cells, cells.is_in(missing) | _is_coded(cells, missing))
    doubtful = cells.filter(cells.cast(pl.Float64, strict=False).fill_nan(None).is_null()).drop_nulls()
    doubtful = doubtful.filter(doubtful.str.len_bytes() <= max(map(len, MISSING))).unique()
    return _without(cells, cells.is_in(doubtful.filter(doubtful.str.to_lowercase().is_in(MISSING)).implode()))


def _as_programs_write(cells: pl.Series, kind: Kind) -> pl.Series | None:
    """A short cut for a column that holds only true and false, or only ISO dates."""
    if kind == "bool" and cells.is_in(["true", "false"]).all():
        return cells == "true"
    if kind == "date" and cells.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():
        days = cells.str.to_date("%Y-%m-%d", strict=False, cache=False)
        return days if days.null_count() == cells.null_count() and (days >= date.min).all() else None
    return None


def _is_coded(cells: pl.Series, missing: list[str]) -> pl.Series:
    """Numbers match by value, whether or not their column came as text."""
    codes = pl.Series(missing).cast(pl.Float64, strict=False).drop_nulls()
    return cells.cast(pl.Float64, strict=False).is_in(codes.implode()).fill_null(False)


def _without(cells: pl.Series, drop: pl.Series) -> pl.Series:
    return pl.select(pl.when(~drop).then(cells)).to_series() if drop.any() else cells


def _numbers(texts: dict[Column, pl.Series], options: Options, origin: Origin) -> dict[Column, pl.Series]:
    def typed(column: Column, spelled: pl.Series) -> pl.Series:
        return (
            integers(spelled) if column.field.kind == "int" else spelled.cast(pl.Float64, strict=False).fill_nan(None)
        )

    def covers(values: pl.Series, cells: pl.Series) -> bool:
        return values.null_count() == cells.null_count()

    plain = {c: values for c, cells in texts.items() if covers(values := cells.cast(pl.Int64, strict=False), cells)}
    rest = {column: cells for column, cells in texts.items() if column not in plain}
    plain = {column: cast(values, column.field.kind) for column, values in plain.items()}
    if options.decimal == "." or (options.decimal is None and origin.expects_point):
        quick = {column: typed(column, cells) for column, cells in rest.items()}
        if all(covers(quick[column], cells) for column, cells in rest.items()):
            return plain | quick
    readings = {column: number_readings(cells) for column, cells in rest.items()}
    if options.decimal is not None:
        return plain | {
            c: typed(c, read.first if options.decimal == "." else read.second) for c, read in readings.items()
        }

    for_point, for_comma = evidence(readings.values()) if origin.is_whole else (False, False)
    for column, reading in readings.items():
        undecided = reading.ambiguous()
        # Where a point is expected, 1.234 and the integer 1,234 need no evidence. So none may overrule them either.
        is_usual = (texts[column].str.contains(".", literal=True) | (column.field.kind == "int")) & origin.expects_point
        if for_point != for_comma:
            undecided &= is_usual & for_comma
        elif not for_point:
            undecided &= ~is_usual
        if undecided.any():
            row = undecided.arg_true()[0]
            raise CellError(
                column,
                row,
                f"{shown(texts[column][row])} may be {reading.first[row]} or {reading.second[row]}. "
                'Set decimal="." or decimal=","',
            )
    return plain | {column: typed(column, reading.preferring(not for_comma)) for column, reading in readings.items()}


def _dates(texts: dict[Column, pl.Series], options: Options, origin: Origin) -> dict[Column, pl.Series]:
    formats, day_first = listed(options.date_format), options.day_first
    readings: dict[Column, Readings] = {
        column: date_readings(cells, formats, to_utc=column.field.kind == "datetime", dots_day_first=day_first is None)
        for column, cells in texts.items()
    }
    for_day, for_month = evidence(readings.values()) if origin.is_whole else (False, False)
    values = {}
    for column, reading in readings.items():
        if day_first is not None:
            moments = reading.first if day_first else reading.second
        elif for_day == for_month and (undecided := reading.ambiguous()).any():
            row = undecided.arg_true()[0]
            raise CellError(
                column,
                row,
                f"{shown(texts[column][row])} may have the day or the month first. Set day_first=True or False",
            )
        else:
            moments = reading.preferring(for_day)
        values[column] = in_calendar(moments).cast(DTYPES[column.field.kind])
    return values


def _bad_cell(column: Column, cells: pl.Series, values: pl.Series) -> CellError:
    bad = (values.is_null() & cells.is_not_null()).arg_true()
    row, kind = bad[0], column.field.kind
    # Python cannot hold every date that polars can.
    cell = cells.to_physical()[row] if cells.dtype in (pl.Date, pl.Datetime) and kind.startswith("date") else None
    if cell is not None:
        problem = f"the timestamp {cell} is outside the years 1 to 9999"
    elif cells.dtype == pl.String or cells.dtype.is_numeric():
        problem = f"{shown(cells[row])} is not {_EXPECTED[kind]}"
    else:
        problem = f"a value of type {cells.dtype.base_type()} is not {_EXPECTED[kind]}"
    others = f" (the first of {len(bad):,} bad cells there)" if len(bad) > 1 else ""
    remedy = "Correct it"
    if kind.startswith("date") and cells.dtype == pl.String:
        example = '"%s" for Unix seconds' if re.fullmatch(r"\d{9,10}", cells[row]) else '"%d/%m/%y"'
        remedy = f"Describe it with date_format=, as in {example}"
    return CellError(column, row, f'{problem}{others}. {remedy}, or set on_bad_cell="null"')


def _joined(parts: dict[Column, pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return next(iter(parts.values()))
    rows = pl.Series([row for column in parts for row in column.rows or ()], dtype=pl.Int64)
    return pl.concat([values.alias("") for values in parts.values()]).gather(rows.arg_sort())
