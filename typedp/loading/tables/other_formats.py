"""JSON and the files of statistics programs, each through its library."""

import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.columns import MAX_CELLS
from typedp.loading.files.delimited import normalized_column
from typedp.loading.files.notices import warn
from typedp.loading.files.source import Source
from typedp.loading.files.text import read_text
from typedp.loading.tables.cells import Origin
from typedp.loading.tables.frames import read_object
from typedp.loading.tables.names import matches, positions
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field

MAX_JSON_BYTES = 512 << 20
MAX_STATISTICS_BYTES = 2 << 30
STATISTICS = {".dta": ("Stata", "dta"), ".sav": ("SPSS", "sav"), ".zsav": ("SPSS", "sav"), ".por": ("SPSS", "por")}
STATISTICS |= {".sas7bdat": ("SAS", "sas7bdat"), ".xpt": ("SAS", "xport")}


def read_json(source: Source, wanted: Sequence[Field], options: Options) -> pl.DataFrame:
    """An object on each line, or one array of objects."""
    text, rows, numbers = read_text(source, options.encoding, MAX_JSON_BYTES, "JSON"), list[dict[str, object]](), []
    if not text.data or text.data.isspace():
        raise InputError(f"{text.path} is empty")
    is_array = re.match(rb"\s*\[", text.data)
    for number, _, line in [(1, 0, text.data.decode())] if is_array else text.lines():
        try:
            found = json.loads(line) if is_array else [json.loads(line.lstrip("\ufeff"))] if line.strip() else []
        except json.JSONDecodeError as error:
            problem = f"this is not JSON Lines or a JSON array ({error.msg})"
            raise text.error(number + error.lineno - 1, problem) from None
        if not all(type(row) is dict for row in found):
            raise text.error(number, "each record must be a JSON object")
        rows += found
        numbers += [number] * len(found)
    if len(rows) == 1 and _is_wrapper(rows[0], wanted):
        advice = 'Write an object for each row, as pandas does with orient="records", or pass the rows to dp.table'
        raise InputError(f"{text.path} is one JSON object that holds the rows or the columns. {advice}")
    frame = read_object(rows, wanted, options, Origin(lambda at: f"{text.path}, line {numbers[at]}, record {at + 1}"))
    return frame.with_columns(normalized_column(cells) for cells in frame if cells.dtype == pl.String)


def _is_wrapper(record: dict[str, object], wanted: Sequence[Field]) -> bool:
    """Whether the record has nested values, and no plain one for a column of the schema."""
    plain = [name for name, value in record.items() if not isinstance(value, list | dict)]
    return len(plain) < len(record) and not any(matches(plain, wanted).values())


def read_statistics(source: Source, wanted: Sequence[Field], options: Options) -> pl.DataFrame:
    """A `str` column takes the labels of its values, and any other column their codes."""
    kind, reader = STATISTICS[os.path.splitext(source.name)[1]]
    try:
        read = getattr(import_module("pyreadstat"), f"read_{reader}")
    except ImportError:
        raise InputError(f"{source.path} needs the package pyreadstat, as in the extra typedp[stat]") from None
    content = source.read(MAX_STATISTICS_BYTES, f"a {kind} file")
    how = {"output_format": "dict"} | ({"encoding": options.encoding} if options.encoding else {})
    _, about = read(io.BytesIO(content), metadataonly=True, **how)
    found = {field: about.column_names[at] for field, at in positions(about.column_names, wanted, source.path).items()}
    if (about.number_rows or 0) * len(found) > MAX_CELLS:
        raise InputError(f"{source.path} has more than the limit of {MAX_CELLS:,} cells in the schema's columns")
    data, about = read(io.BytesIO(content), usecols=list(set(found.values())), **how)
    labels = {field: about.variable_value_labels.get(name, {}) for field, name in found.items() if field.kind == "str"}
    for field, name in found.items():
        _check_labels(source.path, field, about.variable_value_labels.get(name, {}))
    columns = {f.name: [labels[f].get(c, c) for c in data[n]] if labels.get(f) else data[n] for f, n in found.items()}
    origin = Origin(lambda row: f"{source.path}, row {row} (counting from 0)")
    frame = read_object(columns, [replace(field, source=field.name) for field in wanted], options, origin)
    # These formats have no null for text. They write a missing one as empty.
    return frame.with_columns(pl.col(pl.String).replace("", None))


def _check_labels(path: str, field: Field, labels: Mapping[object, str]) -> None:
    """pandas numbers categories from 0, so the code of "yes" may be 0, and that of 5 may be 2."""
    if labels and field.kind in ("int", "float", "bool"):
        lenient = Options(decimal=".", on_bad_cell="null")
        codes, meant = (read_object({field.source: [*c]}, [field], lenient)[:, 0] for c in (labels, labels.values()))
        if not meant.has_nulls() and (codes != meant).any():
            warn(f"{path}: {field.source!r} was read by its codes, which differ from their labels. A str takes those")
