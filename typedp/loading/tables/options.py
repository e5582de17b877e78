"""The options of the table readers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

from typedp.core.errors import InputError

OnBadCell: TypeAlias = Literal["error", "null"]
DecimalMark: TypeAlias = Literal[".", ","]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `read_table` that say how to read the data."""

    header: bool | None = None
    header_rows: int | None = None
    columns: Sequence[str] | None = None
    separator: str | None = None
    quoting: bool | None = None
    sheet: str | None = None
    skip_lines: int | None = None
    totals_row: bool | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    date_format: str | Sequence[str] | None = None
    missing: str | Sequence[str] | None = None
    on_bad_cell: OnBadCell = "error"

    @staticmethod
    def among(arguments: Mapping[str, Any]) -> "Options":
        return Options(**{field.name: arguments[field.name] for field in fields(Options) if field.name in arguments})

    def __post_init__(self) -> None:
        if self.header_rows is not None and (type(self.header_rows) is not int or not 0 < self.header_rows < 2**63):
            raise InputError(f"header_rows must be a whole number from 1 on, not {self.header_rows!r}")
        if not isinstance(self.sheet, str | None):
            raise InputError(f"sheet must be the name of a sheet, not {self.sheet!r}")
        for name in ("quoting", "totals_row", "day_first"):
            if not isinstance(getattr(self, name), bool | None):
                raise InputError(f"{name} must be True, False or None, not {getattr(self, name)!r}")
        for name in ("columns", "date_format", "missing"):
            value = getattr(self, name)
            is_texts = isinstance(value, Sequence) and all(isinstance(item, str) for item in value)
            if value is not None and (not is_texts or (name == "columns" and (isinstance(value, str) or not value))):
                raise InputError(f"{name} must be a list of strings, not {value!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ",", not {self.decimal!r}')
        if self.on_bad_cell not in ("error", "null"):
            raise InputError(f'on_bad_cell must be "error" or "null", not {self.on_bad_cell!r}')


def listed(option: str | Sequence[str] | None) -> list[str]:
    return [option] if isinstance(option, str) else list(option or ())
