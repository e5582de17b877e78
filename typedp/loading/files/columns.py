"""The columns of frames, streams and cursors. Other libraries' types are recognised without importing them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from typedp.core.errors import InputError

# From the names of all columns to the positions of those that are wanted.
Choice: TypeAlias = Callable[[list[str]], Iterable[int]]
# The names of all columns, and the cells of the wanted ones by position.
Columns: TypeAlias = tuple[list[str], dict[int, Any]]

ARROW = "typedp.loading.files.arrow"
# Of cells that are held as Python objects.
MAX_CELLS = 100_000_000


def named_columns(data: Any, choose: Choice) -> Columns | None:
    """None if `data` does not name its columns. Each column keeps the type of its library."""

    def chosen(keys: Iterable[object], column: Callable[[int], Any]) -> Columns:
        return (names := list(map(str, keys))), {at: column(at) for at in choose(names)}

    if isinstance(data, pl.DataFrame):
        return chosen(data.columns, data.to_series)
    if is_a(data, "pandas", "DataFrame"):
        return chosen(data.columns, lambda at: data.iloc[:, at])
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        return chosen(data, list(data.values()).__getitem__)
    with library_errors("The data"):
        if isinstance(data, pl.LazyFrame):
            wanted = sorted(set(choose(names := data.collect_schema().names())))
            return names, dict(zip(wanted, data.select(pl.nth(wanted)).collect(), strict=True))
        if hasattr(data, "__arrow_c_stream__") and not (isinstance(data, pl.Series) or is_a(data, "pandas", "Series")):
            found: Columns = import_module(ARROW).stream_columns(data, choose)
            return found
        if hasattr(data, "fetchone") and getattr(data, "description", None):  # a database cursor
            keys, limit = [column[0] for column in data.description], MAX_CELLS // len(data.description)
            if len(rows := list(islice(iter(data.fetchone, None), limit + 1))) > limit:
                raise InputError(f"The query gives more than the limit of {MAX_CELLS:,} cells. Write it to Parquet")
            return chosen(keys, lambda at: [row[keys[at] if isinstance(row, Mapping) else at] for row in rows])
    return None


def is_a(data: object, module: str, *names: str) -> bool:
    return module in sys.modules and isinstance(data, tuple(getattr(sys.modules[module], name) for name in names))


def is_missing(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell) or type(cell).__name__ in ("NAType", "NaTType")


@contextmanager
def library_errors(what: str, kind: str | None = None) -> Iterator[None]:
    """Each library and database fails in its own ways on damaged data."""
    try:
        yield
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"{what} cannot be read{f' as {kind}' if kind else ''}: {cause}") from None
