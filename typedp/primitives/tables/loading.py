"""From a frame of an engine to a private table."""

from importlib import import_module
from typing import Any

from typedp.core.private import loaded
from typedp.primitives.tables import operations
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.rows import USER, RawRows, node_of
from typedp.primitives.tables.schema import Schema, fields
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable


def wrap(
    frame: object, schema: type[Schema], user: object = None, *, report_bad_cells: bool = False
) -> Table[Any] | UserTable[Any]:
    """Make `frame` private. A polars frame must already have the schema's attribute names and types.

    Rows whose user is null are dropped: they could be anyone's, so no limit per user would hold for them.
    """
    columns = fields(schema)
    person = None if user is None else node_of(user, schema)
    on_spark = any(base.__module__.startswith("pyspark.") for base in type(frame).__mro__)
    adopted: Frame
    if on_spark:
        loading = import_module("typedp.primitives.tables.engines.spark_loading")
        adopted = loading.adopt(frame, columns, report_bad_cells=report_bad_cells)
    else:
        adopted = import_module("typedp.primitives.tables.engines.polars_frame").adopt(frame, columns)
    rows = RawRows(adopted, schema)
    if person is None:
        return loaded(Table(rows), "row")
    identified = adopted.filter(operations.is_present(person)).project({**rows.columns, USER: person})
    return loaded(UserTable(RawRows(identified, schema, person)), "user")
