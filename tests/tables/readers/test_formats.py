"""Every format gives the same table, has a limit, and fails only with InputError."""

import contextlib
import gzip
import io
import json
import random
import sqlite3
import zipfile
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from functools import partial
from uuid import UUID

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from tests.tables.readers.reading import fields
from tests.tables.readers.test_neighbours import EFFORT
from typedp.core.errors import InputError
from typedp.loading.files import arrow, columns, source
from typedp.loading.files.notices import loading
from typedp.loading.tables import formats, other_formats, parquet, workbooks
from typedp.loading.tables.frames import read_object
from typedp.loading.tables.options import Options

SCHEMA = "age:int town:str pay:float born:date"
ROWS = [(30, "Ash", 1.234, date(1994, 1, 2)), (None, "Zoë", 1.25e-12, date(1983, 12, 31))]
FRAME = pl.DataFrame(ROWS, ["Age", "Town", "Pay", "Born"], orient="row")


def read(path, schema=SCHEMA, **options):
    return formats.read_file(path, fields(schema), Options(**options)).lazy().collect().rows()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export/people.csv", FRAME.write_csv())


def statistics(write):
    return lambda path: write(pd.DataFrame(FRAME.to_dict(as_series=False)), path)


WRITERS = {
    "t.csv": FRAME.write_csv,
    "t.zip": zipped,
    "t.parquet": FRAME.write_parquet,
    "t.jsonl": FRAME.write_ndjson,
    "t.json": FRAME.write_json,
    "t.jsonl.gz": lambda path: path.write_bytes(gzip.compress(FRAME.write_ndjson().encode("utf-8-sig"))),
    "t.xlsx": lambda path: workbook(path, People=[["Residents"], [], FRAME.columns, *ROWS]),
    "t.dta": statistics(pyreadstat.write_dta),
    "t.sav": statistics(pyreadstat.write_sav),
    "t.zsav": statistics(partial(pyreadstat.write_sav, compress=True)),
    "t.xpt": statistics(pyreadstat.write_xport),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert read(tmp_path / name) == ROWS
    with pytest.raises(InputError, match="no column 'other'"):
        read(tmp_path / name, "age:int other:int")


@pytest.mark.parametrize("name", ["t.csv", "t.zip", "t.parquet", "t.jsonl", "t.xlsx"])
def test_standard_input_is_told_by_content(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((tmp_path / name).read_bytes())))
    assert read("-") == ROWS


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_loads_or_raises_an_input_error(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    whole, draw = path.read_bytes(), random.Random(0)
    for _ in range(5 * EFFORT):
        content = bytearray(whole)
        content[draw.randrange(len(content))] = draw.randrange(256)
        path.write_bytes(content)
        with contextlib.suppress(InputError):
            read(path)
    path.write_bytes(whole[:10])
    with pytest.raises(InputError):
        read(path)


@pytest.mark.parametrize(
    ("name", "module", "limit"),
    [
        ("t.jsonl", other_formats, "MAX_JSON_BYTES"),
        ("t.xlsx", workbooks, "MAX_WORKBOOK_BYTES"),
        ("t.xlsx", workbooks, "MAX_CELLS"),
        ("t.dta", other_formats, "MAX_STATISTICS_BYTES"),
        ("t.sav", other_formats, "MAX_CELLS"),
        ("t.parquet", parquet, "MAX_ROWS"),
    ],
)
def test_every_format_has_a_limit(tmp_path, monkeypatch, name, module, limit):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="the limit"):
        read(tmp_path / name)


@pytest.mark.parametrize("in_memory", [0, 99])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_folder_or_a_pattern_is_read_part_by_part(tmp_path, monkeypatch, suffix, in_memory):
    monkeypatch.setattr(formats, "MAX_CELLS_IN_MEMORY", in_memory)
    for at, town in enumerate(["Ash", "Zo%C3%AB"]):
        (folder := tmp_path / f"town={town}").mkdir()
        getattr(FRAME[at].drop("Town"), f"write_{suffix}")(folder / f"part-{at}.{suffix}")
        (folder / f".part-{at}.crc").write_text("sum")
        (folder / f"part-9.{suffix}").touch()
    (tmp_path / "_SUCCESS").write_text("done")
    assert read(tmp_path) == read(tmp_path / "*" / f"*.{suffix}") == ROWS
    if suffix == "parquet":
        assert read(tmp_path, "town:str") == [("Ash",), ("Zoë",)]
    (tmp_path / "a.txt").write_text("notes")
    with pytest.raises(InputError, match="Choose with a pattern") as refusal:
        read(tmp_path)
    assert read(str(refusal.value).rpartition("as in ")[2]) == ROWS


def test_parts_that_would_repeat_rows_or_are_absent_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "*.csv")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta table"):
        read(tmp_path)


def test_a_workbook_of_several_sheets_needs_one_named(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Old=[["x"], [1]], New=[["x"], [1.234], ["1.234,5"], ["1.234"]])
    for options in ({}, {"sheet": "Other"}):
        with pytest.raises(InputError, match=r"'Old', 'New'.*sheet="):
            read(path, "x:float", **options)
    assert read(path, "x:float", sheet="New", decimal=",") == [(1.234,), (1234.5,), (1234,)]


def test_the_only_sheet_that_names_the_columns_is_read(tmp_path):
    assert read(workbook(tmp_path / "t.xlsx", Notes=[["About"]], People=[["x"], [1]]), "x:int") == [(1,)]


def test_a_cell_left_of_a_sheets_table_moves_no_column(tmp_path):
    options = {"header": False, "columns": ["note", "x", "y"]}
    for note in (None, "late"):
        path = workbook(tmp_path / "t.xlsx", People=[[None, 1, 2], [note, 3, 4]])
        assert read(path, "x:int", **options) == [(1,), (3,)]


def test_parts_with_and_without_a_header_or_read_twice_are_refused(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("y,x\n1,2\n")
    (tmp_path / "b.csv").write_text("3,4\n")
    with pytest.raises(InputError, match="Only some parts"):
        read(tmp_path, "x:int y:int")
    (tmp_path / "c.csv").symlink_to(tmp_path / "a.csv")
    with pytest.raises(InputError, match="one file twice"):
        read(tmp_path, "x:int y:int")
    monkeypatch.setattr(source, "MAX_PARTS", 2)
    with pytest.raises(InputError, match="the limit of 2 parts"):
        read(tmp_path, "x:int y:int")


def test_streams_and_cursors_have_limits(monkeypatch):
    monkeypatch.setattr(arrow, "MAX_STREAM_BYTES", 1)
    monkeypatch.setattr(columns, "MAX_CELLS", 1)
    query = "SELECT 1 AS x UNION SELECT 2"
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        for data in (duckdb.sql(query), database.execute(query)):
            with pytest.raises(InputError, match="the limit"):
                read_object(data, fields("x:int"), Options())


def test_each_json_record_is_read_by_its_own_keys_and_types(tmp_path):
    records = [{"x": 2**62 + 1}, {"X": 2.0, "y": [1]}, {}, {"x": float("nan")}, {"x": "3"}]
    (path := tmp_path / "t.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    assert read(path, "x:int") == [(2**62 + 1,), (2,), (None,), (None,), (3,)]
    for line in ('{"x": 1.5}', '{"x": ', "7"):
        path.write_text('{"x": 1}\n\n' + line)
        with pytest.raises(InputError, match="line 3"):
            read(path, "x:int")


def test_labelled_values_are_text_or_codes(tmp_path):
    labels = {"sex": {1: "male", 2: "female"}}
    pyreadstat.write_sav(pd.DataFrame({"sex": [2, 3, None]}), path := tmp_path / "t.sav", variable_value_labels=labels)
    assert read(path, "sex:str") == [("female",), ("3",), (None,)]
    assert read(path, "sex:int") == [(2,), (3,), (None,)]


def test_offsets_uuids_and_whole_decimals(tmp_path):
    late, key = datetime(2024, 1, 31, 23, 30, tzinfo=timezone(-timedelta(hours=3, minutes=30))), UUID(int=65)
    table = pa.table({"t": [late], "d": [late], "u": pa.array([key.bytes], pa.uuid()), "n": [Decimal("12.00")]})
    pq.write_table(table, path := tmp_path / "t.parquet")
    schema, expected = "t:datetime d:date u:str n:str", [(datetime(2024, 2, 1, 3), date(2024, 1, 31), str(key), "12")]
    assert read(path, schema) == expected
    frames = table.to_pandas(types_mapper=pd.ArrowDtype), pd.DataFrame(table.to_pydict())
    for data in (table, table.to_reader(), table.to_pydict(), *frames):
        assert read_object(data, fields(schema), Options()).rows() == expected
    duckdb.sql(f"COPY (SELECT '{key}'::UUID AS u) TO '{path}'")
    assert read(path, "u:str") == [(str(key),)]


def test_sparks_timestamps_keep_their_years(tmp_path):
    moments, path = [datetime(9999, 12, 31), datetime(1, 1, 1, 0, 0, 0, 5)], tmp_path / "t.parquet"
    pq.write_table(pa.table({"t": moments}), path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(path, "t:datetime") == [(moment,) for moment in moments]


def test_queries_are_tables():
    query, wanted = "SELECT 30 AS Age, 'Ash' AS town, 1 AS other", fields("town:str age:int")
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        for data in (duckdb.sql(query), duckdb.connect().execute(query), database.execute(query)):
            assert read_object(data, wanted, Options()).rows() == [("Ash", 30)]
    with pytest.raises(InputError, match="cannot be read"):
        read_object(duckdb.sql("SELECT error('no') AS age, 'a' AS town"), wanted, Options())


def test_the_reader_says_how_it_read_and_nothing_of_the_rows(tmp_path):
    (path := tmp_path / "t.csv").write_text("pay;born\n7,5;13/02/1990\n")
    with loading() as notices:
        read(path, "pay:float born:date")
    assert notices.facts == ["CSV", "with a header", "separated by semicolons", "decimal commas", "the day first"]


@pytest.mark.parametrize(("name", "write"), [("a.dta", pyreadstat.write_dta), ("a.sav", pyreadstat.write_sav)])
def test_missing_text_of_a_statistics_program_is_null(tmp_path, name, write):
    write(pd.DataFrame({"age": [1, 2], "town": ["Ash", None]}), str(tmp_path / name))
    assert read(tmp_path / name, "age:int town:str") == [(1, "Ash"), (2, None)]


def test_formulas_that_were_never_computed_are_not_null_in_silence(tmp_path):
    book = openpyxl.Workbook()
    for row in (["age", "pay"], [1, "=A2*2"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(UserWarning, match="formulas without a saved value"):
        assert read(tmp_path / "a.xlsx", "age:int pay:float") == [(1, None)]


def test_the_pattern_advised_for_a_folder_takes_each_part_once(tmp_path):
    (tmp_path / "README.md").write_text("Ages")
    (tmp_path / "a.csv").write_text("age\n1\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"age\n2\n"))
    with pytest.raises(InputError, match="Choose with a pattern") as refusal:
        read(tmp_path, "age:int")
    pattern = str(refusal.value).rpartition("as in ")[2]
    assert read(pattern, "age:int") == [(1,), (2,)]
    (tmp_path / "b.csv").write_text("age\n2\n")
    with pytest.raises(InputError, match="one file twice"):
        read(pattern, "age:int")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"count": 1, "data": [{"age": 1}]}', 'orient="records"'),
        (b'{"age": {"0": 1, "1": 2}}', 'orient="records"'),
        (b"a.csv".ljust(257, b"\0") + b"ustar\x0000", "a tar archive"),
        (b"<stata_dta><header>", r"from a \.dta"),
    ],
)
def test_a_form_that_is_not_read_is_named(tmp_path, content, words):
    (tmp_path / "data").write_bytes(content)
    with pytest.raises(InputError, match=words):
        read(tmp_path / "data", "age:int")


def test_unix_times_in_json_get_advice_that_works(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"at": 1706659200}')
    with pytest.raises(InputError, match='"%s" for Unix seconds'):
        read(path, "at:date")
    assert read(path, "at:date", date_format="%s") == [(date(2024, 1, 31),)]
    path.write_text('{"at": 1706659200000}')
    with pytest.raises(InputError, match="Unix milliseconds"):
        read(path, "at:date")


def test_a_line_break_in_a_cell_stays_and_moves_no_row_of_a_sheet(tmp_path):
    rows = [["x", "y"], ["a\nb\nc", 1], ["d", 2]]
    assert read(workbook(tmp_path / "good.xlsx", one=rows), "x:str y:int") == [("a\nb\nc", 1), ("d", 2)]
    with pytest.raises(InputError, match="line 4, column 'y'"):
        read(workbook(tmp_path / "bad.xlsx", one=[*rows, ["e", "oops"]]), "x:str y:int")


def test_parts_without_content_and_marks_between_records_are_left_out(tmp_path):
    for name, content in {"a": '\ufeff{"x": 1}\n\ufeff{"x": 2}\n', "b": "\n", "c": "\ufeff"}.items():
        (tmp_path / f"{name}.jsonl").write_bytes(content.encode())
    assert read(tmp_path, "x:int") == [(1,), (2,)]
