"""Dates and times as people write them."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.notices import warn
from typedp.loading.tables.readings import Readings

_MOMENT = pl.Datetime("us")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTHS.split(), 1) for spelling in (name, name[:3])
}
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?:(?<compact>[0-9]{8})|(?<a>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?<mark>[-/. ]) ?"
    r"(?<b>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ] ?(?<c>[0-9]{1,4}))"
    r"(?:(?:t|,? +)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?)?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<hours>[01][0-9]|2[0-3]):?(?<minutes>[0-5][0-9])?)?)?$"
)
_ISO = {
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$": "%Y-%m-%d",
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?$": "%Y-%m-%d %H:%M:%S%.f",
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?$": "%Y-%m-%dT%H:%M:%S%.f",
}


def date_readings(cells: pl.Series, formats: Sequence[str], *, to_utc: bool, dots_day_first: bool) -> Readings:
    """Each cell as a datetime, if the day comes first and if the month does. `formats` are tried before all else."""
    values = pl.repeat(None, len(cells), dtype=_MOMENT, eager=True)
    for written in formats:
        values = values.zip_with(values.is_not_null(), _formatted(cells, written, to_utc))
    for pattern, written in _ISO.items():
        if values.null_count() > cells.null_count() and cells.drop_nulls().head(1).str.contains(pattern).any():
            iso = cells.str.to_datetime(written, time_unit="us", strict=False)
            values = values.zip_with(values.is_not_null() | ~cells.str.contains(pattern).fill_null(False), iso)
    if values.null_count() == cells.null_count():
        return Readings(values, values)
    rest = cells.filter(values.is_null()).drop_nulls().unique()
    day_first, month_first = (
        values.zip_with(values.is_not_null(), cells.replace_strict(rest, read, default=None, return_dtype=_MOMENT))
        for read in _spelled(rest, to_utc, dots_day_first)
    )
    return Readings(day_first, month_first)


def in_calendar(moments: pl.Series) -> pl.Series:
    """Null outside the years 1 to 9999, which are all that Python and Spark can hold."""
    return moments.to_frame("at").select(pl.when(pl.col("at").is_between(datetime.min, datetime.max)).then("at"))["at"]


def _formatted(cells: pl.Series, written: str, to_utc: bool) -> pl.Series:
    if to_utc and "%Z" in written:
        warn("%Z skips the name of a zone, so times are not converted to UTC. To confirm, spell it out in date_format=")
    if not to_utc and written.endswith(("%z", "%:z")):
        cells = cells.str.replace(r" ?[+-][0-9]{2}:?[0-9]{2}$", "")
        written = written.rpartition("%")[0].rstrip()
    try:
        moments = cells.str.to_datetime(written, time_unit="us", strict=False)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"date_format {written!r} cannot be used: {str(error).splitlines()[0]}") from None
    moments = moments.dt.replace_time_zone(None)
    if "%y" in written and (moments.dt.year() >= 2050).any():
        warn("%y reads the years 00 to 69 as 2000 to 2069. If some are earlier, write all with four digits")
    # %Y also takes 24, as the year 24.
    return moments.set(moments.dt.year() < 100, None) if "%Y" in written else moments


def _spelled(cells: pl.Series, to_utc: bool, dots_day_first: bool) -> list[pl.Series]:
    a, b, c, compact = pl.col("a"), pl.col("b"), pl.col("c"), pl.col("compact")
    spaced = cells.str.to_lowercase().str.replace(r"^([0-9]{1,2})([a-z]{3})([0-9]{4})", "$1 $2 $3")  # as Stata writes
    parts = spaced.str.extract_groups(_PARTS).struct.unnest()
    parts = parts.with_columns(
        a=pl.coalesce(a, compact.str.head(4)),
        b=pl.coalesce(b, compact.str.slice(4, 2)),
        c=pl.coalesce(c, compact.str.tail(2)),
    )
    is_year_first = a.str.contains("^[0-9]{4}$") & (c.str.len_bytes() <= 2)
    is_day_first = b.str.contains("[a-z]") | ((pl.col("mark") == ".") & pl.lit(dots_day_first))
    # A year of two digits is left unread, since only the owner knows its century.
    has_year = c.str.len_bytes() == 4
    either = [
        pl.when(is_year_first)
        .then(_day(a, b, c))
        .when(has_year & a.str.contains("[a-z]"))
        .then(_day(c, a, b))
        .when(has_year & is_day_first)
        .then(_day(c, b, a))
        .when(has_year)
        .then(by_convention)
        for by_convention in (_day(c, b, a), _day(c, a, b))
    ]
    time = _time_of_day(to_utc)
    return parts.select(day=either[0] + time, month=either[1] + time).get_columns()


def _day(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    number = month.replace({name: str(number) for name, number in _MONTH_NUMBERS.items()})
    return pl.concat_str(year, number, day, separator="-").str.to_date("%Y-%m-%d", strict=False).cast(_MOMENT)


def _time_of_day(to_utc: bool) -> pl.Expr:
    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Int64).fill_null(0)

    half = pl.col("half")
    hour = (
        pl.when(half.is_null() & (number("hour") < 24))
        .then(number("hour"))
        .when(half.is_not_null() & number("hour").is_between(1, 12))
        .then(number("hour") % 12 + 12 * (half == "pm").cast(pl.Int64))
    )
    offset = (number("hours") * 60 + number("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    minutes = hour * 60 + number("minute") - offset * int(to_utc)
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    return ((minutes * 60 + number("second")) * 1_000_000 + fraction).cast(pl.Duration("us"))
