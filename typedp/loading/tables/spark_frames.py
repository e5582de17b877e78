"""Taking over a Spark frame: matching its columns, casting without errors, and fixing its rows."""

from collections.abc import Sequence
from typing import Final

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, types

from typedp.core.errors import InputError
from typedp.loading.tables.cells import MISSING
from typedp.loading.tables.names import positions
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.engines.spark_expressions import identifier
from typedp.primitives.tables.engines.spark_frame import SparkFrame
from typedp.primitives.tables.kinds import CALENDAR_RANGE, MICROSECONDS_PER_DAY, Kind
from typedp.primitives.tables.schema import Field

_BAD: Final = "_bad_cell"
_TEXT: Final = (types.StringType, types.CharType, types.VarcharType)
_WHOLE: Final = (
    "IF({0} % 1 = 0 AND CAST({0} AS DOUBLE) < 1e19, try_cast(try_cast({0} AS DECIMAL(38, 0)) AS BIGINT), NULL)"
)
_NTZ_MICROSECONDS: Final = (
    "IF({0} BETWEEN TIMESTAMP_NTZ '0001-01-01 00:00:00' AND TIMESTAMP_NTZ '9999-12-31 23:59:59.999999', "
    "timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', {0}), NULL)"
)


def adopt(data: DataFrame, fields: Sequence[Field], *, report_bad_cells: bool) -> Frame:
    """A cell that does not fit its column is reported, or else becomes null.

    The rows are computed now and kept in the cluster. Otherwise the owner's own query would run again in every
    analysis, where it could fail on a row, or give other rows each time.
    """
    if not hasattr(data, "localCheckpoint") or data.isStreaming:
        raise InputError("A table needs a Spark DataFrame that is not a stream")
    layout = data.schema.fields
    columns, complaints = [], []
    found = positions([column.name for column in layout], fields, "The Spark frame")
    for number, (field, position) in enumerate(found.items()):
        source, given = f"source{position}", layout[position].dataType
        stored = _stored(source, given, field)
        columns.append(f"{stored} AS {identifier(field.name)}")
        complaints.append(f"WHEN {_is_present(source, given)} AND {stored} IS NULL THEN {number}")
    if report_bad_cells:
        columns.append(f"CASE {' '.join(complaints)} END AS {_BAD}")
    numbered = data.toDF(*(f"source{position}" for position in range(len(layout))))
    try:
        kept = numbered.selectExpr(*columns).localCheckpoint(eager=True)
        bad = kept.selectExpr(f"min({_BAD})", f"count({_BAD})").collect()[0] if report_bad_cells else (None, 0)
    except PySparkException as error:
        raise InputError(f"Spark could not compute the frame: {str(error).splitlines()[0]}") from error
    if bad[0] is not None:
        field = list(found)[bad[0]]
        raise InputError(
            f'The Spark frame has bad cells in {bad[1]:,} of its rows: "{field.source}" holds one that is no '
            f'{field.kind}. Mend them, or set on_bad_cell="null"'
        )
    return SparkFrame(kept.drop(_BAD))


def _is_present(column: str, given: types.DataType) -> str:
    if isinstance(given, _TEXT):
        spellings = ", ".join(f"X'{spelling.encode().hex()}'" for spelling in MISSING)
        return f"CAST(lower(trim({column})) AS BINARY) NOT IN ({spellings})"
    is_real = isinstance(given, types.FloatType | types.DoubleType)
    return f"{column} IS NOT NULL" + f" AND NOT isnan({column})" * is_real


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
        case "int" if is_whole:
            return f"CAST({sql} AS BIGINT)"
        case "int" if is_number:
            return _WHOLE.format(sql)
        case "int" if is_text:
            return _WHOLE.format(f"try_cast({sql} AS DECIMAL(38, 18))")
        case "float" if is_number or is_text:
            return f"nanvl(try_cast({sql} AS DOUBLE), CAST(NULL AS DOUBLE))"
        case "bool" if is_text or isinstance(given, types.BooleanType):
            return f"try_cast({sql} AS BOOLEAN)"
        case "bool" if is_number:
            return f"(CASE WHEN {sql} = 1 THEN TRUE WHEN {sql} = 0 THEN FALSE END)"
        case "str" if is_text or is_whole:
            return f"make_valid_utf8(CAST(CAST(CAST({sql} AS STRING) AS BINARY) AS STRING))"
        case "date" if is_text or isinstance(given, types.DateType):
            return f"CAST(unix_date(try_cast({sql} AS DATE)) AS BIGINT)"
        case "date" if (moment := _cast(sql, given, "datetime")) is not None:
            return f"(try_subtract({moment}, pmod({moment}, {MICROSECONDS_PER_DAY})) div {MICROSECONDS_PER_DAY})"
        case "datetime" if isinstance(given, types.TimestampType):
            return f"unix_micros({sql})"
        case "datetime" if isinstance(given, types.DateType):
            return f"try_multiply(CAST(unix_date({sql}) AS BIGINT), {MICROSECONDS_PER_DAY})"
        case "datetime" if is_text or isinstance(given, types.TimestampNTZType):
            return _NTZ_MICROSECONDS.format(f"try_cast({sql} AS TIMESTAMP_NTZ)")
    return None
