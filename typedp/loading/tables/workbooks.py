"""Workbooks. A sheet has titles, a header and totals as a CSV file has, so it is read as one."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace

import fastexcel
import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.columns import MAX_CELLS
from typedp.loading.files.delimited import HEAD_LINES
from typedp.loading.files.notices import tell, warn
from typedp.loading.files.source import Source, check_size
from typedp.loading.files.text import Text
from typedp.loading.tables.csv_file import read_csv
from typedp.loading.tables.names import matches
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field

MAX_WORKBOOK_BYTES = 1 << 30
# As libraries write them. A formula whose value is empty text has the type "str".
_FORMULA_WITHOUT_VALUE = rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
_MERGED_ROWS = rb'<mergeCell ref="([A-Z]+)(?!1:)\d+:\1\d+"'


def read_workbook(source: Source, wanted: Sequence[Field], options: Options) -> pl.DataFrame:
    content = source.read(MAX_WORKBOOK_BYTES, "a workbook")
    if content.startswith(b"PK"):
        _check_sheets(source.path, zipfile.ZipFile(io.BytesIO(content)), options)
    book = fastexcel.read_excel(content)
    name = _sheet(source.path, book, wanted, options)

    def spelled(text: pl.Series, number: pl.Series, truth: pl.Series) -> pl.Series:
        # As text, the library rounds numbers. Only cells that are not text have a truth value.
        rounded, is_typed = text.cast(pl.Float64, strict=False), truth.is_not_null()
        exact = text.zip_with(~(is_typed & (rounded != number)).fill_null(False), number.cast(pl.String))
        return exact.zip_with(~is_typed | rounded.is_null(), exact.str.replace(r"\.", options.decimal or "."))

    sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes=k) for k in ("string", "float", "boolean")]
    found = (column.absolute_index for column in sheets[0].selected_columns)
    columns = dict(zip(found, map(spelled, *map(pl.DataFrame, sheets)), strict=True))
    # The library leaves out the empty columns on either side, and one row could fill them.
    width = max([1, *columns]) + 1
    grid = pl.DataFrame({str(at): columns.get(at) for at in range(width)})
    # No sheet holds a vertical tab. In the place of a line break, it keeps each row on the line of its number.
    grid = grid.with_columns(pl.col(pl.String).str.replace_all("\n", "\v", literal=True))
    text = Text(source.path, grid.write_csv(include_header=False).encode())
    rows = read_csv(text, wanted, replace(options, separator=",", quoting=True))
    return rows.with_columns(pl.col(pl.String).str.replace_all("\v", "\n", literal=True))


def _sheet(path: str, book: fastexcel.ExcelReader, wanted: Sequence[Field], options: Options) -> str:
    """The one that is named, or the only one in use, or the only one that names the schema's columns."""
    names = [options.sheet] if options.sheet else book.sheet_names
    if len(names) > 1:
        tops = {n: pl.DataFrame(book.load_sheet(n, header_row=None, n_rows=HEAD_LINES, dtypes="string")) for n in names}
        names = [name for name in names if tops[name].width] or names[:1]
    if len(names) > 1 and options.header is not False and not options.columns:
        names = [n for n in names if any(all(matches(row, wanted).values()) for row in tops[n].fill_null("").rows())]
    if len(names) != 1 or names[0] not in book.sheet_names:
        raise InputError(f"{path} has the sheets {book.sheet_names}. Choose one with sheet=")
    tell(f"the sheet {names[0]!r}")
    return names[0]


def _check_sheets(path: str, archive: zipfile.ZipFile, options: Options) -> None:
    """The library holds every cell up to the last row and column with a value, even if all between are empty."""
    check_size(path, sum(entry.file_size for entry in archive.infolist()), MAX_WORKBOOK_BYTES, "an unpacked workbook")
    for content in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
        if b"</f>" in content and re.search(_FORMULA_WITHOUT_VALUE, content):
            warn(f"{path} has formulas without a saved value, which are read as null. Save it again in a spreadsheet")
        if options.header_rows is None and b"<mergeCell " in content and re.search(_MERGED_ROWS, content):
            warn(f"{path} has cells that span rows, and only the top row gets their value. Unmerge and fill them")
        if last := re.match(rb'(?s).* r="[A-Z]+(\d+)"[^>/]*>', content):
            letters = {b"Z", *re.findall(rb' r="([A-Z]{2,})\d+"[^>/]*>', content)}
            width = max(sum((code - 64) * 26**at for at, code in enumerate(name[::-1])) for name in letters)
            if width * int(last[1]) > MAX_CELLS:
                raise InputError(f"{path} has a sheet that spans more than the limit of {MAX_CELLS:,} cells")
