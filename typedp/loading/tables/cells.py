"""Validation: every cell becomes a value of its column's type, or a null, or an error that says where it is."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import get_args

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.notices import tell, warn
from typedp.loading.files.text import shown
from typedp.loading.tables.casts import DTYPES, cast, only, prepared
from typedp.loading.tables.dates import date_readings, in_calendar
from typedp.loading.tables.options import DecimalMark, Options, listed
from typedp.loading.tables.readings import Readings, evidence, integers, number_readings
from typedp.primitives.tables.kinds import Kind
from typedp.primitives.tables.schema import Field

_MISSING = ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing"]
_MISSING += ["?", ".", "..", "-", "--", "–", "—", "\\n"]
# NA is Namibia and None is an answer, but nobody means these as text.
_MISSING_TEXT = ["?", "#N/A", "\\N"]
_BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "on", "1", "1.0", "wahr", "vrai", "verdadero"], True)
_BOOLEANS |= dict.fromkeys(["false", "f", "no", "n", "off", "0", "0.0", "falsch", "faux", "falso"], False)
_WITH_UNIT = r"-?[$€£¥(] ?-?\d[\d.,' ]*\)?|-?\d[\d.,' ]*[$€£¥%]"
_EXPECTED = {
    "int": "a whole number of at most 64 bits",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "date": "a date",
    "datetime": "a date and time",
}


@dataclass(frozen=True, eq=False)
class Column:
    field: Field
    cells: pl.Series
    # A Python list of mixed types comes as one Column for each type, with the rows that it covers.
    rows: Sequence[int] | None = None

    def row(self, at: int) -> int:
        return at if self.rows is None else self.rows[at]


@dataclass(frozen=True)
class Origin:
    """What the kind of input says about its text."""

    # What a message calls the row of this number.
    place: Callable[[int], str] = "Row {} (counting from 0)".format
    # In a text file, an empty cell is null.
    is_text_file: bool = False
    # With semicolons between cells, 1.234 is as likely to be a thousand as one.
    expects_point: bool = True
    # A batch is no evidence about conventions, since another row would move its limits.
    is_whole: bool = True

    def error(self, column: Column, at: int, problem: str) -> InputError:
        return InputError(f"{self.place(column.row(at))}, column {column.field.source!r}: {problem}")


def validate(columns: Sequence[Column], options: Options, origin: Origin) -> pl.DataFrame:
    """A frame with the schema's attribute names and types."""
    given = {column: present(column, options, origin) for column in columns}
    texts = {column: cells for column, cells in given.items() if cells.dtype == pl.String}
    values = _numbers({c: texts[c] for c in texts if c.field.kind in ("int", "float")}, options, origin)
    values |= _dates({c: texts[c] for c in texts if c.field.kind in ("date", "datetime")}, options, origin)
    for column, cells in given.items():
        if column in texts and column.field.kind == "bool":
            values[column] = cells.str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=pl.Boolean)
        elif column not in values:
            values[column] = cast(cells, column.field.kind)
    if options.on_bad_cell == "error" and (bad := [c for c in columns if values[c].count() < given[c].count()]):
        rows = {column: (values[column].is_null() & given[column].is_not_null()).arg_true() for column in bad}
        column = min(rows, key=lambda column: column.row(rows[column][0]))
        problem = _complaint(given[column][rows[column]], column.field.kind)
        # Nulls are no remedy for a whole column in another spelling.
        if values[column].count() or len(rows[column]) == 1:
            problem += ', or set on_bad_cell="null"'
        raise origin.error(column, rows[column][0], problem)
    fields = dict.fromkeys(column.field for column in columns)
    return pl.DataFrame({field.name: _joined({c: values[c] for c in columns if c.field == field}) for field in fields})


def verdicts(rows: list[list[str]], positions: dict[Field, int], options: Options) -> list[bool | None]:
    """Whether each row's cells have their columns' types under some convention. None if all are text or missing."""
    cells = {field: ["".join(row[at : at + 1]) for row in rows] for field, at in positions.items()}
    typed = [Column(field, pl.Series(texts)) for field, texts in cells.items() if field.kind != "str"]
    if not (rows and typed):
        return [None] * len(rows)
    point, comma = (
        validate(typed, replace(options, decimal=mark, day_first=mark == ",", on_bad_cell="null"), Origin())
        for mark in get_args(DecimalMark)
    )
    fits = (point[c.field.name].is_not_null() | comma[c.field.name].is_not_null() for c in typed)
    known = (pl.when(present(c, options, Origin()).is_not_null()).then(fit) for c, fit in zip(typed, fits, strict=True))
    return pl.select(pl.min_horizontal(known)).to_series().to_list()


def present(column: Column, options: Options, origin: Origin) -> pl.Series:
    """The cells, with null for those that mean a missing value."""
    cells, kind = prepared(column.cells), column.field.kind
    missing = listed(options.missing)
    if options.date_format and kind.startswith("date") and cells.dtype.is_integer():
        cells = cells.cast(pl.String)
    if cells.dtype != pl.String:
        return only(cells, ~_is_coded(cells, missing)) if missing and cells.dtype.is_numeric() else cells
    if kind == "str":
        if origin.is_text_file:
            missing = ["", *(_MISSING_TEXT if options.missing is None else missing)]
        # A query runs on all cores.
        query = cells.to_frame().lazy().select(~pl.first().is_in(missing)) if missing else None
        return cells if query is None else only(cells, query.collect(engine="streaming").to_series())
    if not missing and not options.date_format and (plain := _as_programs_write(cells, kind)) is not None:
        return plain
    cells = cells.str.strip_chars()
    if missing:
        cells = only(cells, ~(cells.is_in(missing) | _is_coded(cells, missing)))
    doubtful = cells.filter(cells.cast(pl.Float64, strict=False).fill_nan(None).is_null()).drop_nulls()
    doubtful = doubtful.filter(doubtful.str.len_bytes() <= max(map(len, _MISSING))).unique()
    return only(cells, ~cells.is_in(doubtful.filter(doubtful.str.to_lowercase().is_in(_MISSING)).implode()))


def _as_programs_write(cells: pl.Series, kind: Kind) -> pl.Series | None:
    """A short cut for a column that holds only true and false, or only ISO dates."""
    if kind == "bool" and cells.is_in(["true", "false"]).all():
        return cells == "true"
    if kind == "date" and cells.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():
        days = cells.str.to_date("%Y-%m-%d", strict=False, cache=False)
        return days if days.null_count() == cells.null_count() and (days >= date.min).all() else None
    return None


def codes(missing: list[str]) -> list[float]:
    """Numbers match by value, whether or not their column came as text."""
    return pl.Series(missing).cast(pl.Float64, strict=False).drop_nulls().to_list()


def _is_coded(cells: pl.Series, missing: list[str]) -> pl.Series:
    return cells.cast(pl.Float64, strict=False).is_in(codes(missing)).fill_null(False)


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
            at = undecided.arg_true()[0]
            problem = f"{shown(texts[column][at])} may be {reading.first[at]} or {reading.second[at]}"
            raise origin.error(column, at, f'{problem}. Set decimal="." or decimal=","')
        if (reading.ambiguous() & ~is_usual).any():
            _inferred("the decimal mark", 'decimal=","' if for_comma else 'decimal="."')
    tell(*["decimal commas"] * (for_comma and not for_point))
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
        else:
            moments = reading.preferring(for_day)
            if (undecided := reading.ambiguous()).any() and for_day == for_month:
                at = undecided.arg_true()[0]
                problem = f"{shown(texts[column][at])} may have the day or the month first"
                raise origin.error(column, at, f"{problem}. Set day_first=True or day_first=False")
            if undecided.any():
                _inferred("the order of day and month", f"day_first={for_day}")
        values[column] = in_calendar(moments).cast(DTYPES[column.field.kind])
    tell(*["the day first" if for_day else "the month first"] * (day_first is None and for_day != for_month))
    return values


def _inferred(convention: str, option: str) -> None:
    warn(f"For some cells, {convention} was inferred from other rows. State it with {option}")


def _complaint(bad: pl.Series, kind: Kind) -> str:
    remedy = "Correct it"
    if bad.dtype in (pl.Date, pl.Datetime) and kind.startswith("date"):
        # Python cannot hold every date that polars can.
        problem = f"the timestamp {bad.to_physical()[0]} is outside the years 1 to 9999"
    elif bad.dtype == pl.String or bad.dtype.is_numeric():
        problem = f"{shown(bad[0])} is not {_EXPECTED[kind]}"
    else:
        problem = f"a value of type {bad.dtype.base_type()} is not {_EXPECTED[kind]}"
    if kind.startswith("date") and (bad.dtype == pl.String or bad.dtype.is_integer()):
        remedy = _date_remedy(str(bad[0]))
    elif kind in ("int", "float") and bad.dtype == pl.String and re.fullmatch(_WITH_UNIT, bad[0]):
        remedy = "Save it as a plain number, without a unit or brackets"
    elif kind == "int" and bad.dtype == pl.String and re.fullmatch(r"-?\d{1,3}(\.\d{3})+", bad[0]):
        remedy = 'Set decimal="," if the point marks thousands. Else correct it'
    others = f" (the first of {len(bad):,} bad cells there)" if len(bad) > 1 else ""
    return f"{problem}{others}. {remedy}"


def _date_remedy(cell: str) -> str:
    if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        return "Format day numbers as dates"
    if re.fullmatch(r"\d{12,13}", cell):
        return "Write Unix milliseconds as ISO dates"
    example = '"%s" for Unix seconds' if re.fullmatch(r"\d{9,10}", cell) else '"%d/%m/%y" or "%m/%d/%y"'
    return f"Describe it with date_format=, as in {example}"


def _joined(parts: dict[Column, pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return next(iter(parts.values()))
    rows = pl.Series([row for column in parts for row in column.rows or ()], dtype=pl.Int64)
    return pl.concat([values.alias("") for values in parts.values()]).gather(rows.arg_sort())
