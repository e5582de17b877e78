"""A table that everyone may see, for joins."""

from importlib import import_module
from typing import Generic, TypeVar

from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.schema import Schema, fields

R = TypeVar("R", bound=Schema)


class PublicTable(Generic[R]):
    """Public rows: a dict of columns, a list of dicts, or a polars, pandas or Arrow frame.

    Nothing protects them. An error may quote them, and they may decide what an analysis releases.
    """

    def __init__(self, data: object, schema: type[R]) -> None:
        self._fields = fields(schema)
        self._schema = schema
        frame = import_module("typedp.loading.tables.frames").public_frame(data, schema)
        self._frame: Frame = import_module("typedp.primitives.tables.engines.polars_frame").adopt(frame, self._fields)

    def __repr__(self) -> str:
        return f"<PublicTable[{self._schema.__name__}]>"

    def _beside(self, other: Frame) -> Frame:
        """The rows on the engine of `other`."""
        if other.engine == self._frame.engine:
            return self._frame
        kinds = {field.name: field.kind for field in self._fields}
        return other.beside(self._frame.rows([*kinds]), kinds)
