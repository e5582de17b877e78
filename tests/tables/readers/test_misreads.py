"""Tables that load, but may be misread. Each warns, and the option that the warning names gives the right rows."""

from datetime import date

import pandas as pd
import pytest

from tests.tables.readers.reading import fields, read
from typedp.core.errors import InputError
from typedp.loading.tables.formats import read_file
from typedp.loading.tables.options import Options

pytestmark = pytest.mark.filterwarnings("error")

PAY, PAID = "who:str pay:int", [("a", 52_000), ("b", 900), ("c", 100)]
ROWS = "a,52000\nb,900\nc,100\n"
NAMED_ROWS = {"columns": ["row", "who", "pay", "note"], "header": True}
CASES = {
    "thousands in integers": ("who\tpay\na\t52.000\nb\t900\nc\t100\n", PAY, {"decimal": ","}),
    "thousands in reals": ("who,pay\na,52.000\nb,900\nc,100\n", "who:str pay:float", {"decimal": ","}),
    "numbered columns": (f"0,1\n{ROWS}", PAY, {"skip_lines": 1}),
    "a second header of text": (
        "id,who,pay\n,Response,\n1,a,52000\n2,b,900\n3,c,100\n",
        PAY,
        {"header_rows": 2},
    ),
    "row names and an empty last column": ("who,pay,note\n1,7,52000,\n2,8,900,\n", "who:int pay:int", NAMED_ROWS),
    "sums without a label": (f"who,pay\n{ROWS},53000\n", PAY, {"totals_row": True}),
    "sums in another language": (f"who,pay\n{ROWS}Totaal,53000\n", PAY, {"totals_row": True}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_option_that_a_warning_names_gives_the_right_rows(tmp_path, case):
    content, schema, options = CASES[case]
    with pytest.warns(UserWarning, match=f"{next(iter(options))}="):
        read(tmp_path, content, schema)
    assert read(tmp_path, content, schema, **options) == ([(7, 52_000), (8, 900)] if options is NAMED_ROWS else PAID)


@pytest.mark.parametrize(
    ("content", "schema", "rows"),
    [
        ("x\n52.000\n900.000\n0\n", "x:float", [(52,), (900,), (0,)]),
        ("x\n1.234\n9\n", "x:float", [(1.234,), (9,)]),
        ("x\n1.250\n1.5\n9\n", "x:float", [(1.25,), (1.5,), (9,)]),
        ("x\n1\n2\n3\ninf\n", "x:float", [(1,), (2,), (3,), (float("inf"),)]),
        ("0,1\n1,0\n", "x:int y:int", [(0, 1), (1, 0)]),
        ("x\n0\n1\n2\n3\n", "x:int", [(0,), (1,), (2,), (3,)]),
        ("x,y\n5,7,\n6,8,\n", "x:int y:int", [(5, 7), (6, 8)]),
        ("x,y\n,7\na,8\n", "x:str y:int", [(None, 7), ("a", 8)]),
    ],
)
def test_their_ordinary_neighbours_load_in_silence(tmp_path, content, schema, rows):
    assert read(tmp_path, content, schema) == rows


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("who\tpay\na\t31.500\n", 'decimal=","'),
        ("who\tpay\n1\ta\t5\n2\tb\t6\n", "starts with its name"),
        ("who~pay\na~5\n", "separator="),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, content, advice):
    with pytest.raises(InputError, match=advice):
        read(tmp_path, content, PAY)


def test_unquoted_row_names_are_not_nulls_in_silence(tmp_path):
    with pytest.warns(UserWarning, match="a name that the header lacks"):
        read(tmp_path, "who\tpay\nx\ta\t5\ny\tb\t6\n", PAY, on_bad_cell="null")


@pytest.mark.parametrize("blank", ["\xa0", "\x0c", "\u3000"])
def test_a_line_that_splits_into_no_cells(tmp_path, blank):
    rows = read(tmp_path, f"x y\n{blank}\n1 2\n3 4\n", "x:int y:int", separator=" ", on_bad_cell="null")
    assert rows == [(None, None), (1, 2), (3, 4)]


def test_subtotals_are_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="line 3: 'a Total,5' may be a subtotal"):
        read(tmp_path, "who,pay\na,5\na Total,5\nGrand Total,5\n", PAY, totals_row=True)


def test_years_of_two_digits_and_dates_without_marks(tmp_path):
    assert read(tmp_path, "d\n3/14/70\n31jan2024\n", "d:date", date_format="%m/%d/%y") == [
        (date(1970, 3, 14),),
        (date(2024, 1, 31),),
    ]
    with pytest.warns(UserWarning, match="four digits"):
        assert read(tmp_path, "d\n3/14/69\n", "d:date", date_format="%m/%d/%y") == [(date(2069, 3, 14),)]


@pytest.mark.parametrize(("kind", "values"), [("int", [1, 5, 3]), ("bool", ["yes", "no", "yes"])])
def test_codes_that_contradict_their_labels(tmp_path, kind, values):
    path, cells = tmp_path / "t.dta", list(map(str, values))
    pd.DataFrame({"x": pd.Categorical(cells, categories=dict.fromkeys(cells))}).to_stata(path)
    with pytest.warns(UserWarning, match="differ from their labels"):
        read_file(path, fields(f"x:{kind}"), Options())
    assert read_file(path, fields("x:str"), Options())["x"].to_list() == cells


def test_what_pandas_does_to_an_index(tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3], "team": ["a", "a", "b"], "pay": [5, 6, 7]})
    frame.set_index(["team", "id"]).to_excel(tmp_path / "t.xlsx")
    with pytest.warns(UserWarning, match="span rows"):
        read_file(tmp_path / "t.xlsx", fields("team:str"), Options())
    frame[["pay"]].set_axis(pd.RangeIndex(1, 4, name="id")).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="reset_index"):
        read_file(tmp_path / "t.parquet", fields("id:int"), Options())
