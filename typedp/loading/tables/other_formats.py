"""JSON, workbooks and the files of statistics programs, each through its library."""

import io
import json
import os
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.source import Source
from typedp.loading.files.text import Text, read_text
from typedp.loading.tables.cells import Origin
from typedp.loading.tables.csv_file import read_csv
from typedp.loading.tables.frames import read_object
from typedp.loading.tables.names import positions
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field

MAX_JSON_BYTES = 512 << 20
MAX_WORKBOOK_BYTES = 256 << 20
MAX_STATISTICS_BYTES = 2 << 30
MAX_CELLS = 100_000_000
STATISTICS = {".dta": ("Stata", "dta"), ".sav": ("SPSS", "sav"), ".zsav": ("SPSS", "sav"), ".por": ("SPSS", "por")}
STATISTICS |= {".sas7bdat": ("SAS", "sas7bdat"), ".xpt": ("SAS", "xport")}


def read_json(source: Source, wanted: Sequence[Field], options: Options) -> pl.DataFrame:
    """An object on each line, or one array of objects."""
    text, rows, numbers = read_text(source, options.encoding, MAX_JSON_BYTES, "JSON"), [], []
    is_array = re.match(rb"\s*\[", text.data)
    for number, _, line in [(1, 0, text.data.decode())] if is_array else text.lines():
        try:
            found = json.loads(line) if is_array else [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise text.error(
                number + error.lineno - 1, f"this is not JSON Lines or a JSON array ({error.msg})"
            ) from None
        if not all(type(row) is dict for row in found):
            raise text.error(number, "each record must be a JSON object")
        rows += found
        numbers += [number] * len(found)
    return read_object(rows, wanted, options, Origin(lambda at: f"{text.path}, line {numbers[at]}, record {at + 1}"))


def read_workbook(source: Source, wanted: Sequence[Field], options: Options) -> pl.DataFrame:
    """A sheet has titles, a header and totals as a CSV file has, so it is read as one."""
    content = source.read(MAX_WORKBOOK_BYTES, "a workbook")
    if content.startswith(b"PK"):
        # The library holds every cell up to the last used row and column, even if all between are empty.
        archive = zipfile.ZipFile(io.BytesIO(content))
        for name in archive.namelist():
            if last := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', archive.open(name).read(4096)):
                if sum((c - 64) * 26**at for at, c in enumerate(last[1][::-1])) * int(last[2]) > MAX_CELLS:
                    raise InputError(f"{source.path} has a sheet that spans more than the limit of {MAX_CELLS:,} cells")
    book = import_module("fastexcel").read_excel(content)
    names = [options.sheet] if options.sheet else book.sheet_names
    if len(names) > 1:
        names = [name for name in names if book.load_sheet(name, header_row=None, n_rows=1).width] or names[:1]
    if len(names) != 1 or names[0] not in book.sheet_names:
        raise InputError(f"{source.path} has the sheets {book.sheet_names}. Choose one with sheet=")

    def cells(kind: str) -> pl.DataFrame:
        return pl.DataFrame(book.load_sheet(names[0], header_row=None, skip_rows=0, dtypes=kind))

    def spelled(text: pl.Series, number: pl.Series, truth: pl.Series) -> pl.Series:
        # As text, the library rounds numbers. Only cells that are not text have a truth value.
        rounded, is_typed = text.cast(pl.Float64, strict=False), truth.is_not_null()
        exact = text.zip_with(~(is_typed & (rounded != number)).fill_null(False), number.cast(pl.String))
        return exact.zip_with(~is_typed | rounded.is_null(), exact.str.replace(r"\.", options.decimal or "."))

    grid = pl.DataFrame(list(map(spelled, cells("string"), cells("float"), cells("boolean"))))
    text = Text(source.path, (grid.write_csv(include_header=False) if grid.width else "").encode())
    return read_csv(text, wanted, replace(options, separator=",", quoting=True))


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
    columns = {f.name: [labels[f].get(c, c) for c in data[n]] if labels.get(f) else data[n] for f, n in found.items()}
    origin = Origin(lambda row: f"{source.path}, row {row} (counting from 0)")
    return read_object(columns, [replace(field, source=field.name) for field in wanted], options, origin)
