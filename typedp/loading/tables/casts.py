"""From the types that frames and Parquet files have to the six that a schema can declare."""

import polars as pl

from typedp.loading.tables.dates import in_calendar
from typedp.loading.tables.readings import integers
from typedp.primitives.tables.kinds import Kind

DTYPES: dict[Kind, pl.DataType] = {
    "int": pl.Int64(),
    "float": pl.Float64(),
    "str": pl.String(),
    "bool": pl.Boolean(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
}
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896
_UNITS_PER_DAY = {"ms": 86_400_000, "us": 86_400_000_000, "ns": 86_400_000_000_000}


def prepared(cells: pl.Series) -> pl.Series:
    """Categories as their text, and NaN as null."""
    if cells.dtype in (pl.Categorical, pl.Enum):
        return cells.cast(pl.String)
    if cells.dtype.is_float() and cells.is_nan().any():
        return cells.fill_nan(None)
    return cells


def cast(cells: pl.Series, kind: Kind) -> pl.Series:
    """Each cell as a `kind`, or null if that would change its meaning."""
    dtype, target = cells.dtype, DTYPES[kind]
    if kind in ("date", "datetime"):
        if dtype in (pl.Date, pl.Datetime):
            return _moments(cells, to_utc=kind == "datetime").cast(target)
    elif dtype == target:
        return cells
    elif kind == "str":
        if dtype == pl.Binary:
            return pl.Series([_decoded(cell) for cell in cells], dtype=pl.String)
        if dtype.is_integer():
            return cells.cast(target)
        if dtype == pl.Decimal:
            text = cells.cast(target).str.replace(r"\.0*$", "")
            return only(text, ~text.str.contains(".", literal=True))
        if dtype.is_float():
            # pandas turns a column of whole numbers into floats once one is missing.
            return cast(cells, "int").cast(target)
    elif dtype == pl.Decimal:
        text = cells.cast(pl.String)
        return text.cast(target) if kind == "float" else cast(integers(text), kind)
    elif dtype.is_numeric() or dtype == pl.Boolean:
        values = cells.cast(target, strict=False)
        return values if kind == "float" or dtype == pl.Boolean else only(values, values.cast(dtype) == cells)
    return pl.repeat(None, len(cells), dtype=target, eager=True)


def _moments(cells: pl.Series, *, to_utc: bool) -> pl.Series:
    # Out of range, polars wraps or panics, so the range is checked on the integers.
    per_day = _UNITS_PER_DAY[cells.dtype.time_unit] if isinstance(cells.dtype, pl.Datetime) else 1
    cells = only(cells, (cells.to_physical() // per_day).is_between(_FIRST_DAY, _LAST_DAY))
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        cells = (cells.dt.convert_time_zone("UTC") if to_utc else cells).dt.replace_time_zone(None)
        return in_calendar(cells.cast(pl.Datetime("us")))
    return cells


def only(values: pl.Series, keep: pl.Series) -> pl.Series:
    return values if keep.all() else pl.select(pl.when(keep).then(values)).to_series()


def _decoded(cell: bytes | None) -> str | None:
    try:
        return None if cell is None else cell.decode()
    except UnicodeDecodeError:
        return None
