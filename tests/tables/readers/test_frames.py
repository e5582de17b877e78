import gzip
from collections import namedtuple
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import typedp as dp
from tests.tables.readers.reading import fields
from typedp.loading.tables import formats
from typedp.loading.tables.formats import read_file
from typedp.loading.tables.frames import read_object
from typedp.loading.tables.options import Options

COLUMNS = {
    "i": [1, None],
    "f": [0.5, float("nan")],
    "s": [" NA", None],
    "b": [True, None],
    "d": [date(2024, 1, 31), None],
    "t": [datetime(2024, 1, 31, 12), None],
}
ALL = fields("i:int f:float s:str b:bool d:date t:datetime")
EXPECTED = [(1, 0.5, " NA", True, date(2024, 1, 31), datetime(2024, 1, 31, 12)), (None,) * 6]
DTYPES = [pl.Int64, pl.Float64, pl.String, pl.Boolean, pl.Date, pl.Datetime("us")]
FORMS = {
    "dict": lambda: COLUMNS,
    "records": lambda: [{name.upper(): cells[0] for name, cells in COLUMNS.items()}, {}],
    "named tuples": lambda: map(namedtuple("Row", COLUMNS), *COLUMNS.values()),
    "polars": lambda: pl.DataFrame(COLUMNS).cast({"i": pl.UInt8, "s": pl.Categorical, "t": pl.Datetime("ns")}),
    "lazy": lambda: pl.LazyFrame(COLUMNS),
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "nullable pandas": lambda: pd.DataFrame(COLUMNS).convert_dtypes().astype({"s": "category"}).set_index("i"),
    "arrow": lambda: pa.table(COLUMNS),
}


def column(cells, kind, **options):
    return read_object({"x": cells}, fields(f"x:{kind}"), Options(**options))["x"].to_list()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form):
    frame = read_object(FORMS[form](), ALL, Options())
    assert (frame.rows(), frame.dtypes) == (EXPECTED, DTYPES)


@pytest.mark.parametrize("data", [[], {name: [] for name in COLUMNS}, pd.DataFrame(columns=list(COLUMNS))])
def test_an_empty_table_has_the_schemas_types(data):
    assert read_object(data, ALL, Options()).dtypes == DTYPES


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        ([2**62 + 1, 2.0, "3", None, np.int8(4), Decimal(5), True], "int", [2**62 + 1, 2, 3, None, 4, 5, 1]),
        ([1, 0.5, 2**70, Decimal("0.25")], "float", [1, 0.5, 2.0**70, 0.25]),
        (pl.Series([Decimal("2.00")]), "int", [2]),
        (np.array([0, 1]), "bool", [False, True]),
        (pd.Series([90210, None]), "str", ["90210", None]),
        (np.ma.array([1, 2], mask=[False, True]), "int", [1, None]),
        (np.array(["2024-01-31", "NaT"], "M8[D]"), "date", [date(2024, 1, 31), None]),
        ([datetime(2024, 1, 1, 1, tzinfo=timezone(timedelta(hours=2)))], "datetime", [datetime(2023, 12, 31, 23)]),
        (pd.Series([pd.Timestamp("2024-01-01 01:00", tz="Europe/Athens")]), "datetime", [datetime(2023, 12, 31, 23)]),
        (pd.Series([pd.Timestamp("2024-01-01 01:00", tz="Europe/Athens")]), "date", [date(2024, 1, 1)]),
    ],
)
def test_lossless_conversions(cells, kind, expected):
    assert column(cells, kind) == expected


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([None, "late"], "int"),
        ([None, 2**63], "int"),
        ([None, 1.5], "int"),
        ([None, 2.0**63], "int"),
        ([None, float("inf")], "int"),
        ([None, 10**400], "float"),
        ([None, [1]], "float"),
        ([None, object()], "str"),
        ([None, 2], "bool"),
        ([None, 20240131], "date"),
        (pl.Series([None, 2**64 - 1], dtype=pl.UInt64), "int"),
        (pl.Series([None, 9 * 10**18]).cast(pl.Datetime("us")), "datetime"),
        (pl.Series([None, 9 * 10**18]).cast(pl.Datetime("ms", "UTC")), "date"),
        (pl.Series([None, 2**31 - 1]).cast(pl.Date), "datetime"),
        (np.array(["NaT", 9 * 10**18], "M8[s]"), "datetime"),
    ],
)
def test_a_bad_cell_is_reported_or_null(cells, kind):
    with pytest.raises(dp.InputError, match=r"Row 1 .*column 'x'"):
        column(cells, kind)
    assert column(cells, kind, on_bad_cell="null") == [None, None]


@pytest.mark.parametrize("length", [1, 1000])
@pytest.mark.parametrize("hold", [dict, pl.DataFrame, pa.table, lambda data: pd.DataFrame(data, copy=False)])
def test_later_changes_to_the_input_have_no_effect(hold, length):
    arrays = {"i": np.ones(length, np.int64), "f": np.ones(length), "t": np.ones(length, np.int64).view("M8[us]")}
    frame = read_object(hold(arrays), fields("i:int f:float t:datetime"), Options())
    before = frame.rows()
    for array in arrays.values():
        array.view(np.int64)[:] = 7
    assert frame.rows() == before


@pytest.mark.parametrize("hold", [pa.table, lambda data: pl.from_arrow(pa.table(data))])
@pytest.mark.parametrize("length", [1, 16])
def test_text_booleans_and_nulls_are_copied_from_arrow(hold, length):
    text, truth, present = bytearray(b"x" * 40 * length), bytearray(b"\xff" * 8), bytearray(b"\x55" * 8)
    offsets = pa.py_buffer(np.arange(length + 1) * 40)
    arrays = {
        "s": pa.Array.from_buffers(pa.large_string(), length, [pa.py_buffer(present), offsets, pa.py_buffer(text)]),
        "b": pa.Array.from_buffers(pa.bool_(), length, [pa.py_buffer(present), pa.py_buffer(truth)]),
    }
    frame = read_object(hold(arrays), fields("s:str b:bool"), Options())
    before = frame.rows()
    for buffer in (text, truth, present):
        buffer[:] = bytes(len(buffer))
    assert frame.rows() == before


class Person(dp.Schema):
    age: dp.Col[int]
    pay: dp.Col[float] = dp.column("pay/year")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"age": [1]}, "no column 'pay/year'"),
        ([{"age": 1}], "no column 'pay/year'"),
        ({"age": [1], "pay/year": [1, 2]}, "different lengths"),
        ({"age": 1, "pay/year": 2}, "must be a list"),
        ([(1, 2)], "A record is"),
        ("people.csv", "read_table"),
        (None, "Cannot make a table"),
    ],
)
def test_bad_input_is_named(data, message):
    with pytest.raises(dp.InputError, match=message):
        dp.table(data, Person)


@pytest.mark.parametrize("option", [{"on_bad_cell": "skip"}, {"decimal": ";"}, {"header": 0}, {"separator": "ab"}])
def test_bad_options_are_named(option):
    with pytest.raises(dp.InputError, match=f"{next(iter(option))} must be"):
        dp.read_table("people.csv", Person, **option)


def test_user_gives_a_user_table():
    assert isinstance(dp.table([], Person, user=Person.age), dp.UserTable)
    assert isinstance(dp.table([], Person), dp.Table)


@pytest.mark.parametrize("load", [lambda: dp.table([], Person), lambda: dp.read_table("people.csv", Person)])
def test_an_analysis_cannot_load_a_table(load):
    @dp.analysis(epsilon=1)
    def sneaky(people):
        load()

    with pytest.raises(dp.PrivacyError, match="Loading data"):
        dp.Budget(epsilon=1).run(sneaky, dp.table([], Person))


@pytest.fixture(params=["in memory", "on disk"])
def parquet(request, tmp_path, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(formats, "MAX_CELLS_IN_MEMORY", 0)
        monkeypatch.setattr(
            "typedp.loading.tables.parquet.BATCH_CELLS", 0 if "later_changes" in request.node.name else 1000
        )
    return tmp_path / "table[1].parquet"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_is_unaffected_by_later_changes_to_the_file(parquet, pack):
    pl.DataFrame(COLUMNS).write_parquet(parquet, compression="uncompressed")
    parquet.write_bytes(pack(parquet.read_bytes()))
    frame = read_file(parquet, ALL, Options())
    assert isinstance(frame, pl.LazyFrame) == (formats.MAX_CELLS_IN_MEMORY == 0)
    with parquet.open("r+b") as file:
        file.write(bytes(parquet.stat().st_size))
    assert pl.concat([frame.lazy(), frame.lazy().reverse()]).collect().rows() == EXPECTED + EXPECTED[::-1]


def test_parquet_reports_a_late_bad_cell_on_loading(parquet):
    pl.DataFrame({"x": ["1"] * 5000 + ["late"]}).write_parquet(parquet, row_group_size=100)
    with pytest.raises(dp.InputError, match=r"row 5000 .*'late' is not"):
        read_file(parquet, fields("x:int"), Options())
    assert read_file(parquet, fields("x:int"), Options(on_bad_cell="null")).lazy().sum().collect().item() == 5000


def test_damaged_parquet_is_named(parquet):
    pl.DataFrame(COLUMNS).write_parquet(parquet)
    parquet.write_bytes(parquet.read_bytes()[:-20])
    with pytest.raises(dp.InputError, match="cannot be read as Parquet"):
        read_file(parquet, ALL, Options())
