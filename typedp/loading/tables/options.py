"""The options of the table readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from typedp.core.errors import InputError
from typedp.loading.files.delimited import check_options

OnBadCell: TypeAlias = Literal["error", "null"]
DecimalMark: TypeAlias = Literal[".", ","]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `read_table` that say how to read the data."""

    header: bool | None = None
    columns: Sequence[str] | None = None
    separator: str | None = None
    skip_lines: int | None = None
    totals_row: bool | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    date_format: str | Sequence[str] | None = None
    missing: str | Sequence[str] | None = None
    on_bad_cell: OnBadCell = "error"

    def __post_init__(self) -> None:
        check_options(self.header, self.separator, self.skip_lines)
        for name in ("totals_row", "day_first"):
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
