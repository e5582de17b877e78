"""Loading tables, which only the data owner may do."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, TypeVar, overload

from typedp.contracts.units import Unit
from typedp.core.forks import refuse_stalled_engine
from typedp.core.private import loaded
from typedp.core.raw_sources import remember
from typedp.core.scope import refuse_inside_analysis
from typedp.loading.files.notices import loading
from typedp.loading.files.source import Path
from typedp.loading.tables.options import DecimalMark, OnBadCell, Options
from typedp.primitives.tables import operations
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.rows import USER, RawRows
from typedp.primitives.tables.schema import Schema, fields
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_ids import user_of
from typedp.primitives.tables.user_table import UserTable

R = TypeVar("R", bound=Schema)


@overload
def read_table(
    path: Path,
    schema: type[R],
    *,
    user: Col[object, R],
    header: bool | None = None,
    header_rows: int | None = None,
    columns: Sequence[str] | None = None,
    separator: str | None = None,
    quoting: bool | None = None,
    sheet: str | None = None,
    skip_lines: int | None = None,
    totals_row: bool | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    date_format: str | Sequence[str] | None = None,
    missing: str | Sequence[str] | None = None,
    on_bad_cell: OnBadCell = "error",
) -> UserTable[R]: ...
@overload
def read_table(
    path: Path,
    schema: type[R],
    *,
    header: bool | None = None,
    header_rows: int | None = None,
    columns: Sequence[str] | None = None,
    separator: str | None = None,
    quoting: bool | None = None,
    sheet: str | None = None,
    skip_lines: int | None = None,
    totals_row: bool | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    date_format: str | Sequence[str] | None = None,
    missing: str | Sequence[str] | None = None,
    on_bad_cell: OnBadCell = "error",
) -> Table[R]: ...
def read_table(
    path: Path,
    schema: type[R],
    *,
    user: Col[object, R] | None = None,
    header: bool | None = None,
    header_rows: int | None = None,
    columns: Sequence[str] | None = None,
    separator: str | None = None,
    quoting: bool | None = None,
    sheet: str | None = None,
    skip_lines: int | None = None,
    totals_row: bool | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    date_format: str | Sequence[str] | None = None,
    missing: str | Sequence[str] | None = None,
    on_bad_cell: OnBadCell = "error",
) -> Table[R] | UserTable[R]:
    """Load the columns of `schema` from a file, from a folder or pattern of parts, or from "-" for standard input.

    It reads CSV, TSV, Parquet, JSON Lines, workbooks, and Stata, SPSS and SAS files, compressed or not.

    Every cell is checked here, so that no row can cause an error in an analysis. A file that can be read in two ways
    raises `InputError`, which names the option to set.

    Args:
        user: the column that tells whose row it is. Without one, here or in the schema, each row is one person.
        header: whether a line holds the columns' names. Without one, the columns are in the order of the schema.
        header_rows: how many rows the header has, counted from the one with the names.
        columns: names for all of the file's columns, in their order. With `header=True` they replace the header.
        separator: the character between cells. A space stands for any run of blanks.
        quoting: whether a cell that starts with a quote runs to the closing one. With False, quotes are plain text.
        sheet: the name of the workbook's sheet, if several are in use.
        skip_lines: how many lines of title stand above the table.
        totals_row: whether the last row holds totals, and is left out.
        encoding: for text that is not UTF-8, UTF-16 or Windows-1252.
        decimal: the decimal mark. The other mark may then separate thousands.
        day_first: whether 01/02/2024 is in February.
        date_format: one or more `strptime` formats, tried before the usual spellings.
        missing: spellings of a missing value in any column, such as "-999".
        on_bad_cell: "null" reads a cell that does not fit its column as missing.
    """
    refuse_inside_analysis("Loading data")
    refuse_stalled_engine("Using a table")
    options = Options.among(locals())
    frame = import_module("typedp.loading.tables.formats").read_file(path, fields(schema), options)
    return wrap(frame, schema, user)


@overload
def table(
    data: object,
    schema: type[R],
    *,
    user: Col[object, R],
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    date_format: str | Sequence[str] | None = None,
    missing: str | Sequence[str] | None = None,
    on_bad_cell: OnBadCell = "error",
) -> UserTable[R]: ...
@overload
def table(
    data: object,
    schema: type[R],
    *,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    date_format: str | Sequence[str] | None = None,
    missing: str | Sequence[str] | None = None,
    on_bad_cell: OnBadCell = "error",
) -> Table[R]: ...
def table(
    data: object,
    schema: type[R],
    *,
    user: Col[object, R] | None = None,
    decimal: DecimalMark | None = None,
    day_first: bool | None = None,
    date_format: str | Sequence[str] | None = None,
    missing: str | Sequence[str] | None = None,
    on_bad_cell: OnBadCell = "error",
) -> Table[R] | UserTable[R]:
    """Make a private copy of a dict of columns, a list of records, a frame, an Arrow stream or a database cursor.

    The options are those of `read_table`. A Spark frame is not copied: its rows stay in the cluster.
    """
    refuse_inside_analysis("Loading data")
    refuse_stalled_engine("Using a table")
    remember(data)
    options = Options.among(locals())
    with loading():
        if _is_on_spark(data):
            return wrap(data, schema, user, options)
        frame = import_module("typedp.loading.tables.frames").read_object(data, fields(schema), options)
    return wrap(frame, schema, user)


def _is_on_spark(data: object) -> bool:
    return any(base.__module__.startswith("pyspark.") for base in type(data).__mro__) and hasattr(data, "sparkSession")


def wrap(
    frame: object, schema: type[Schema], user: object = None, options: Options | None = None
) -> Table[Any] | UserTable[Any]:
    """Make `frame` private. A polars frame must already have the schema's attribute names and types.

    Rows whose user is null are dropped: they could be anyone's, so no limit per user would hold for them.
    """
    columns = fields(schema)
    found = user_of(schema, user)
    adopted: Frame
    if _is_on_spark(frame):
        adopted = import_module("typedp.loading.tables.spark_frames").adopt(frame, columns, options or Options())
    else:
        adopted = import_module("typedp.primitives.tables.engines.polars_frame").adopt(frame, columns)
    rows = RawRows(adopted, schema)
    if found is None:
        return loaded(Table(rows), Unit.ROW)
    person, column = found
    identified = adopted.filter(operations.is_present(person)).project({**rows.columns, USER: person})
    people: UserTable[Any] = loaded(UserTable(RawRows(identified, schema, person)), Unit.USER)
    people._users = frozenset([column])
    return people
