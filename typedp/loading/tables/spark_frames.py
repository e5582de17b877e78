"""Taking over a Spark frame: matching its columns, casting without errors, and fixing its rows.

Spark's own casts of text are looser than ours, and depend on the session's time zone. So it reads only the plainest
spellings. The distinct others come to the driver, are read as on polars, and go back in a join.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import polars as pl
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, functions, types

from typedp.core.errors import InputError
from typedp.loading.tables.cells import Column, Origin, codes, present, validate
from typedp.loading.tables.names import positions
from typedp.loading.tables.options import Options, listed
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.engines.spark_expressions import identifier
from typedp.primitives.tables.engines.spark_frame import SparkFrame
from typedp.primitives.tables.kinds import CALENDAR_RANGE, MICROSECONDS_PER_DAY, Kind
from typedp.primitives.tables.schema import Field

MAX_SPELLINGS = 2_000_000
_BAD: Final = "_bad_cell"
_TEXT: Final = (types.StringType, types.CharType, types.VarcharType)
_WHOLE: Final = (
    "IF({0} % 1 = 0 AND CAST({0} AS DOUBLE) < 1e19, try_cast(try_cast({0} AS DECIMAL(38, 0)) AS BIGINT), NULL)"
)
_ZONE = "(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])"
_ISO = f"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([ T]([01][0-9]|2[0-3])(:[0-5][0-9]){{2}}([.][0-9]{{1,9}})?{_ZONE}?)?"
_INTEGER = "-?[0-9]{1,19}"
# Not 1.234, which may be a thousand.
_REAL = f"{_INTEGER}|-?(?![1-9][0-9]{{0,2}}[.][0-9]{{3}}$)[0-9]+[.][0-9]+([eE][+-]?[0-9]{{1,2}})?"


def adopt(data: DataFrame, fields: Sequence[Field], options: Options) -> Frame:
    """A cell that does not fit its column is reported, or else becomes null.

    The rows are computed now and kept in the cluster. Otherwise the owner's own query would run again in every
    analysis, where it could fail on a row, or give other rows each time.
    """
    if not hasattr(data, "localCheckpoint") or data.isStreaming:
        raise InputError("A table needs a Spark DataFrame that is not a stream")
    try:
        kept = _converted(data, fields, options).localCheckpoint(eager=True)
        reports = options.on_bad_cell == "error"
        first, count = kept.selectExpr(f"min({_BAD})", f"count({_BAD})").collect()[0] if reports else (0, 0)
    except (PySparkException, Py4JError) as error:
        cause = str(getattr(error, "java_exception", error)).splitlines()[0]
        raise InputError(f"Spark could not compute the frame: {cause}") from None
    if count:
        raise InputError(
            f'The Spark frame has bad cells in {count:,} of its rows: "{fields[first].source}" holds one that is no '
            f'{fields[first].kind}. Mend them, or set on_bad_cell="null"'
        )
    return SparkFrame(kept.drop(_BAD))


def _converted(data: DataFrame, fields: Sequence[Field], options: Options) -> DataFrame:
    found, layout = positions(data.columns, fields, "The Spark frame"), data.schema.fields
    data = data.toDF(*(f"source{at}" for at in range(len(layout))))
    data = data.selectExpr(*(f"source{found[field]} AS c{at}" for at, field in enumerate(fields)))
    columns, complaints, unusual = [], [], {}
    for at, field in enumerate(fields):
        cell, given = f"c{at}", layout[found[field]].dataType
        if options.date_format and field.kind in CALENDAR_RANGE and isinstance(given, types.IntegralType):
            data, given = data.withColumn(cell, functions.col(cell).cast("string")), types.StringType()
        if options.missing and isinstance(given, (*_TEXT, types.NumericType)):
            data = _without_missing(data, cell, given, field.kind, listed(options.missing))
        is_present = f"NOT isnan({cell})" if isinstance(given, types.FractionalType) else "TRUE"
        stored = _stored(cell, given, field)
        if isinstance(given, _TEXT) and field.kind != "str":
            text = str(_cast(cell, given, "str"))
            is_plain = f"({text} RLIKE r'^({_plain_spelling(field.kind, options)})\\z')"
            # One 0.5 stands for all that Spark reads with a point, as evidence about the decimal mark.
            unusual[at] = f"IF({is_plain}, IF({field.kind == 'float'} AND contains({text}, '.'), '0.5', NULL), {text})"
            stored, is_present = f"IF({is_plain}, {stored}, value{at})", f"({is_plain} OR present{at})"
        columns.append(f"{stored} AS {identifier(field.name)}")
        complaints.append(f"WHEN {cell} IS NOT NULL AND {is_present} AND {stored} IS NULL THEN {at}")
    if unusual:
        data = _with_readings(data.localCheckpoint(eager=True), unusual, fields, options)
    return data.selectExpr(*columns, f"CASE {' '.join(complaints)} END AS {_BAD}")


def _without_missing(data: DataFrame, cell: str, given: types.DataType, kind: Kind, missing: list[str]) -> DataFrame:
    is_missing = functions.col(cell).try_cast("double").isin(codes(missing))
    if isinstance(given, _TEXT):
        text = functions.expr(str(_cast(cell, given, "str")))
        is_missing = text.isin(missing) | (is_missing & text.rlike(rf"^({_REAL})\z") & (kind != "str"))
    return data.withColumn(cell, functions.when(is_missing, None).otherwise(functions.col(cell)))


def _plain_spelling(kind: Kind, options: Options) -> str:
    if kind in CALENDAR_RANGE:
        return "(?!)" if options.date_format else _ISO
    return "true|false" if kind == "bool" else _REAL if kind == "float" and options.decimal != "," else _INTEGER


def _with_readings(data: DataFrame, unusual: dict[int, str], fields: Sequence[Field], options: Options) -> DataFrame:
    """Add the value of each unusual spelling, and whether it means a value at all."""
    spellings = {}
    for at, text in unusual.items():
        distinct = data.selectExpr(text).distinct().limit(MAX_SPELLINGS + 1).collect()
        if len(distinct) > MAX_SPELLINGS:
            problem = f"more than the limit of {MAX_SPELLINGS:,} unusual spellings. Convert it in Spark"
            raise InputError(f'The column "{fields[at].source}" has {problem}')
        spellings[at] = pl.DataFrame({f"text{at}": [row[0] for row in distinct]}, {f"text{at}": pl.String})
    texts = pl.concat(spellings.values(), how="horizontal_extend")
    columns = {at: Column(fields[at], texts[f"text{at}"]) for at in unusual}
    values = validate([*columns.values()], replace(options, on_bad_cell="null"), Origin(lambda _: "The Spark frame"))
    for at, column in columns.items():
        read = {f"text{at}": column.cells, f"value{at}": values[column.field.name].to_physical()}
        readings = pl.DataFrame(read | {f"present{at}": present(column, options, Origin()).is_not_null()})
        known = functions.broadcast(data.sparkSession.createDataFrame(readings.drop_nulls(f"text{at}").to_arrow()))
        data = data.join(known, functions.expr(f"text{at} = {unusual[at]}"), "left")
    return data


def _stored(column: str, given: types.DataType, field: Field) -> str:
    cast = _cast("CAST(NULL AS STRING)" if isinstance(given, types.NullType) else column, given, field.kind)
    if cast is None:
        raise InputError(f'The column "{field.source}" holds {given.simpleString()}, not {field.kind}')
    if field.kind not in CALENDAR_RANGE:
        return cast
    first, last = CALENDAR_RANGE[field.kind]
    return f"IF({cast} BETWEEN {first} AND {last}, {cast}, NULL)"


def _cast(sql: str, given: types.DataType, kind: Kind) -> str | None:
    is_text = isinstance(given, (*_TEXT, types.NullType))
    is_whole = isinstance(given, types.IntegralType | types.BooleanType)
    is_number = is_whole or isinstance(given, types.NumericType)
    match kind:
        case "int" if is_whole or is_text:
            return f"try_cast({sql} AS BIGINT)"
        case "int" if is_number:
            return _WHOLE.format(sql)
        case "float" if is_number or is_text:
            return f"nanvl(try_cast({sql} AS DOUBLE), CAST(NULL AS DOUBLE))"
        case "bool" if is_text or isinstance(given, types.BooleanType):
            return f"try_cast({sql} AS BOOLEAN)"
        case "bool" if is_number:
            return f"(CASE WHEN {sql} = 1 THEN TRUE WHEN {sql} = 0 THEN FALSE END)"
        case "str" if is_text or is_whole or isinstance(given, types.BinaryType):
            return f"make_valid_utf8(CAST(CAST(CAST({sql} AS STRING) AS BINARY) AS STRING))"
        case "str" if isinstance(given, types.DecimalType):
            return f"IF({sql} % 1 = 0, CAST(try_cast({sql} AS DECIMAL(38, 0)) AS STRING), NULL)"
        case "str" if is_number:
            return f"CAST({_WHOLE.format(sql)} AS STRING)"
        case "date" if is_text or isinstance(given, types.DateType | types.TimestampNTZType):
            return f"CAST(unix_date(try_cast({f'left({sql}, 10)' if is_text else sql} AS DATE)) AS BIGINT)"
        case "date" if (moment := _cast(sql, given, "datetime")) is not None:
            return f"(try_subtract({moment}, pmod({moment}, {MICROSECONDS_PER_DAY})) div {MICROSECONDS_PER_DAY})"
        case "datetime" if isinstance(given, types.TimestampType):
            return f"unix_micros({sql})"
        case "datetime" if isinstance(given, types.DateType):
            return f"try_multiply(CAST(unix_date({sql}) AS BIGINT), {MICROSECONDS_PER_DAY})"
        case "datetime" if is_text or isinstance(given, types.TimestampNTZType):
            # With a zone of its own, the session's plays no part.
            text = f"CAST({sql} AS STRING)"
            zone = f"CASE WHEN length({text}) = 10 THEN 'T00:00:00Z' WHEN {text} RLIKE '{_ZONE}$' THEN '' ELSE 'Z' END"
            return f"unix_micros(try_cast(concat({text}, {zone}) AS TIMESTAMP_LTZ))"
    return None
