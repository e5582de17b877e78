from datetime import date, datetime

import pytest

from tests.tables.readers.reading import fields, read
from typedp.core.errors import InputError
from typedp.loading.tables import csv_rows
from typedp.loading.tables.formats import read_file
from typedp.loading.tables.options import Options

PEOPLE = "name:str full_age:int pay:float"
FORMS = {
    "clean": "name,full_age,pay\nNA,30,1234.5\nBo Li,,0.25\n",
    "tabs": "name\tfull_age\tpay\nNA\t30\t1234.5\nBo Li\t\t0.25",
    "german": "name;full_age;pay\nNA;30;1.234,5\nBo Li;;0,25\n",
    "french": "name;full_age;pay\nNA;30,0;1\u202f234,5\nBo Li;;,25\n",
    "thousands": 'name,full_age,pay\nNA,3e+01,"1,234.5"\nBo Li,NA,2.5E-1\n',
    "spaced": 'Name, Full Age , PAY\n NA , 30 , 1234.5\n "Bo Li" , ? , 0.25\n',
    "words": 'name full_age pay\nNA   30 1234.5\n"Bo Li" NA 0.25\n',
    "quoted": '"name","fullAge","pay"\n"NA","30","1234.5"\n"Bo Li","","0.25"\n',
    "title": "Pay by name\nExported;today\n,,\nname,full_age,pay\n,-,-\nNA,30,1234.5\n\n  \nBo Li,,0.25\n,,\n",
    "wrapped name": '"Full\nage";name;pay\n30;NA;1234.5\n;Bo Li;0.25\n',
    "sep line": "sep=~\nname~full_age~pay\nNA~30~1234.5\nBo Li~~0.25\n",
    "other columns": 'pay,note,name,full_age,\n1234.5,"a,\nb",NA,30,\n0.25,5" nail,Bo Li,\n',
    "joined files": "name,full_age,pay\nNA,30,1234.5\nname,full_age,pay\nBo Li,,0.25\n",
    "joined with marks": "\ufeffname,full_age,pay\nNA,30,1234.5\n\ufeffname,full_age,pay\nBo Li,,0.25\n",
    "joined with marks and quotes": '"name",full_age,pay\nNA,30,1234.5\n\ufeff"name",full_age,pay\nBo Li,,0.25\n',
    "R's row names": '"name" "full_age" "pay"\n"1" "NA" 30 1234.5\n"2" "Bo Li" NA 0.25\n',
    "title without header": "Pay 2024\nNA,30,1234.5\nBo Li,,0.25\n",
    "no header": "NA, 30, 1234.5\nBo Li, ?, 0.25\n\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(tmp_path, form):
    assert read(tmp_path, FORMS[form], PEOPLE) == [("NA", 30, 1234.5), ("Bo Li", None, 0.25)]


@pytest.mark.parametrize(
    ("kind", "value", "spellings"),
    [
        ("int", 100000, ["1e+05", "100000.00", "100,000", "100 000", "100'000", "1,00,000", "+100000"]),
        ("int", 2**63 - 1, [f"{2**63 - 1}.0"]),
        ("float", -1.5, ["-1.5", "−1.5", "-1,5", "-15e-1"]),
        ("float", None, ["", "NaN", "n/a", "NULL", "?", "#N/A", "."]),
        ("float", float("inf"), ["inf", "Infinity"]),
        ("bool", True, ["TRUE", "yes", "Y", "1", "t"]),
        ("bool", False, ["False", "no", "0", "FALSCH"]),
        ("str", None, ["", " ", "?"]),
        ("str", "None", ["None"]),
        ("date", date(2024, 1, 31), ["2024-01-31", "2024/1/31", "20240131", "31/01/2024", "1/31/2024", "31.01.2024"]),
        ("date", date(2024, 2, 1), ["1 Feb 2024", "01-FEB-2024", "Thu, February 1st, 2024", "1.2.2024"]),
        ("date", date(2024, 2, 1), ["2024-02-01 00:00:00", "2024-02-01T23:30:00-05:00"]),
        (
            "datetime",
            datetime(2024, 1, 31, 13, 5),
            ["2024-01-31T13:05:00Z", "1/31/2024 1:05 PM", "2024-01-31 14:05+01"],
        ),
        ("datetime", datetime(2024, 1, 31, 0, 0, 1, 250000), ["2024-01-31 00:00:01.25", "31 Jan 2024 12:00:01,25 am"]),
    ],
)
def test_spellings(tmp_path, kind, value, spellings):
    for spelling in spellings:
        assert read(tmp_path, f'id,x\n1,"{spelling}"\n', f"x:{kind}") == [(value,)], spelling


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("int", "1.5"),
        ("int", str(2**63)),
        ("int", "1e30"),
        ("float", "1,2,3"),
        ("float", "$5"),
        ("bool", "2"),
        ("date", "2023-02-29"),
        ("date", "1/31/24"),
        ("date", "45322"),
        ("datetime", "2024-01-31 25:00"),
    ],
)
def test_a_bad_cell_is_reported_or_null(tmp_path, kind, cell):
    content = f'Title\n\nnote,x\n"two\nlong, lines",\n\nlast,"{cell}"\n'
    with pytest.raises(InputError, match=r"line 7, column 'x'.*on_bad_cell"):
        read(tmp_path, content, f"x:{kind}")
    assert read(tmp_path, content, f"x:{kind}", on_bad_cell="null") == [(None,), (None,)]


@pytest.mark.parametrize(
    ("content", "schema", "message", "options", "expected"),
    [
        ("x;y\n1.234;a\n", "x:float", "line 2.*decimal=", {"decimal": ","}, [(1234,)]),
        ('x,y\n"1,234",a\n', "x:float", "decimal=", {"decimal": "."}, [(1234,)]),
        ("x\ty\n1.234\ta\n1,5\tb\n", "x:float", "decimal=", {"decimal": ","}, [(1234,), (1.5,)]),
        ("x\n01/02/2024\n", "x:date", "day_first=", {"day_first": False}, [(date(2024, 1, 2),)]),
        ("x\n31/01/24\n", "x:date", "date_format=", {"date_format": "%d/%m/%y"}, [(date(2024, 1, 31),)]),
        ("x\n946684800\n", "x:datetime", '"%s"', {"date_format": "%s"}, [(datetime(2000, 1, 1),)]),
        ("a,b\n", "x:str y:str", "header=False", {"header": False}, [("a", "b")]),
        ("1,2,3\n", "y:int", "columns=", {"columns": ["x", "y", "z"]}, [(2,)]),
        ("a,b\n1,2\n", "x:int y:int", "dp.column", {"columns": ["y", "x"], "header": True}, [(2, 1)]),
        ("1,2\nx,y\n3,4\n", "x:int y:int", "header=True", {"header": True}, [(3, 4)]),
        ("1,a\n2,;x;y\n", "x:int y:str", "line 2.*header=False", {"header": False}, [(1, "a"), (2, ";x;y")]),
        ("1,\nx,y\n", "x:int y:str", "line 2.*header=True", {"header": True}, []),
        ("1\n2;\n", "x:int", "line 2.*separator=", {"separator": ";"}, [(1,), (2,)]),
        ("1 a\n2 b\n3,c\n", "x:int y:str", "line 1.*skip_lines=", {"skip_lines": 2}, [(3, "c")]),
        ("n,x\na,1\nTotal,1\n", "x:int", "line 3.*totals_row=", {"totals_row": True}, [(1,)]),
        ("n,x\nTotal,1\n", "x:int", "totals_row=", {"totals_row": False}, [(1,)]),
        ("x,y\n1,2,3\n4\n", "x:int", "line 2: expected 2 cells", {"on_bad_cell": "null"}, [(None,), (4,)]),
        ("x,y\n1,2\n4\n", "x:int", "line 3: expected 2 cells", {"on_bad_cell": "null"}, [(1,), (4,)]),
        ("GEO,P1\nArea,Total:\nAsh,4\n", "P1:int", "line 2.*header_rows=2", {"header_rows": 2}, [(4,)]),
        ('x,y\nAge,Town\n"{""id"":1}",q\n4,a\n', "x:int", "header_rows=3", {"header_rows": 3}, [(4,)]),
        ('x\ty\n1\t"so\n2\t12"\n', "x:int", "line 3.*quoting=False", {"quoting": False}, [(1,), (2,)]),
        ('x\ty\n1\t"so\n2\t12"\n', "x:int", "quoting=True", {"quoting": True}, [(1,)]),
        ('x\ty\n1\t"so\n2\ta', "y:str", "quoting=False", {"quoting": False}, [('"so',), ("a",)]),
        (
            '"x" "y"\n"1" 2 3\n4 5\n',
            "x:int",
            "columns=",
            {"columns": list("nxy"), "header": True, "totals_row": True},
            [(2,)],
        ),
        ("", "x:int", "empty", {"header": False}, []),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(tmp_path, content, schema, message, options, expected):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, schema)
    assert read(tmp_path, content, schema, **options) == expected


def test_a_first_cell_of_two_lines_loads_with_a_doubt(tmp_path):
    content = 'address,x\n"1 Elm Road\nAsh",4\n'
    with pytest.warns(UserWarning, match="quoting=True"):
        assert read(tmp_path, content, "address:str x:int") == [("1 Elm Road\nAsh", 4)]
    with pytest.raises(InputError, match=r"line 3.*quoting=False"):
        read(tmp_path, content.replace("Ash", "Oak,3\nAsh"), "address:str x:int")


def test_a_last_space_stands_before_an_empty_cell(tmp_path):
    assert read(tmp_path, "x y\n1 2 \n3 \n", "x:int y:int") == [(1, 2), (3, None)]


def test_a_short_first_row_is_padded(tmp_path):
    options = {"separator": ",", "skip_lines": 0, "on_bad_cell": "null"}
    assert read(tmp_path, "1\n2,3\n", "x:int y:int", **options) == [(1, None), (2, 3)]


def test_a_title_of_words_above_a_header_is_no_row(tmp_path):
    assert read(tmp_path, "Survey 2024\nname,age\nBo,30\n", "name:str age:int") == [("Bo", 30)]


def test_other_cells_settle_a_convention_and_the_reader_says_so(tmp_path):
    with pytest.warns(UserWarning, match='inferred.*decimal=","'):
        assert read(tmp_path, "x;y\n1.234;0,5\n", "x:int y:float") == [(1234, 0.5)]
    with pytest.warns(UserWarning, match="inferred.*day_first=True"):
        assert read(tmp_path, "x\n01/02/2024\n13/02/2024\n", "x:date")[0] == (date(2024, 2, 1),)


def test_a_row_of_labels_does_not_become_a_person_in_silence(tmp_path):
    content = "GEO,P1\nArea,Total:\nAsh,4\n"
    with pytest.warns(UserWarning, match="header_rows=2"):
        read(tmp_path, content, "P1:int", on_bad_cell="null")
    assert read(tmp_path, content, "P1:int", on_bad_cell="null", header_rows=1) == [(None,), (4,)]


def test_short_rows_are_not_taken_for_titles(tmp_path):
    options = {"header": False, "separator": ",", "on_bad_cell": "null"}
    with pytest.raises(InputError, match=r"title or a short row.*skip_lines="):
        read(tmp_path, "20\n40,x\n", "x:int y:str", **options)
    assert read(tmp_path, "20\n40,x\n", "x:int y:str", skip_lines=0, **options) == [(20, None), (40, "x")]
    assert read(tmp_path, "20\n40,x\n", "x:int y:str", skip_lines=1, **options) == [(40, "x")]


@pytest.mark.parametrize("cell", ["x^2", "\x1f", "(\xb5/\xfd"])
def test_a_first_row_is_not_taken_for_compressed(tmp_path, cell):
    assert read(tmp_path, f"t,x\n{cell}a,1\n", "x:int") == [(1,)]


def test_cells_are_normalised_after_splitting(tmp_path):
    assert read(tmp_path, "x;t\n1;a\u037e\xa0b\n", "x:int t:str") == [(1, "a; b")]


@pytest.mark.parametrize("other", ["1", "NA"])
def test_a_missing_code_matches_by_value(tmp_path, other):
    assert read(tmp_path, f"x\n-999.0\n{other}\n", "x:float", missing="-999")[0] == (None,)


def test_missing_replaces_the_spellings_for_text(tmp_path):
    assert read(tmp_path, "a,x\n?,-999\nNA,NA\n", "a:str x:int", missing=["-999", "NA"]) == [("?", None), (None, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,yy\n1,2\n", r"no column 'y'.*dp\.column\('yy'\)"),
        ("x,y,y\n1,2,3\n", "2 columns that could be 'y'"),
        ('x,y\n1,"2\n3,4\n', "line 2.*quote"),
        ("<html>", "not a table"),
    ],
)
def test_broken_files_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, "x:int y:int", on_bad_cell="null")


def test_a_line_of_separators_is_not_an_empty_table_by_itself_and_a_row_beside_another(tmp_path):
    assert read(tmp_path, ";\na,b\n", "x:str y:str", header=False, on_bad_cell="null") == [(";", None), ("a", "b")]
    with pytest.raises(InputError, match="only separators"):
        read(tmp_path, ";\n", "x:str y:str", header=False, on_bad_cell="null")


def test_a_header_alone_is_an_empty_table(tmp_path):
    assert read(tmp_path, "x,y", "x:int y:date") == []


def test_blocks_join_without_loss_and_keep_line_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "BLOCK_BYTES", 20)
    notes = ['"a\nb"', "c", '5"', "d", "e", "f"]
    content = "x,note\n" + "".join(f"{i},{notes[i % 6]}\n" for i in range(60))
    assert read(tmp_path, content, "x:int") == [(i,) for i in range(60)]
    with pytest.raises(InputError, match="line 72, column 'x'"):
        read(tmp_path, content + "late,g\n", "x:int")


def test_a_names_file_gives_the_columns(tmp_path):
    (tmp_path / "a.names").write_text("| note\nyes, no.\n\nage: continuous.\nhours-per-week: continuous.\n")
    (tmp_path / "a.data").write_text("30, 40, yes\n")
    assert read_file(tmp_path / "a.data", fields("class:str hours_per_week:int"), Options()).rows() == [("yes", 40)]
    assert read_file(tmp_path / "a.data", fields("a:int b:int c:bool"), Options()).rows() == [(30, 40, True)]


@pytest.mark.parametrize(
    ("name", "schema", "rows", "nulls"),
    [
        ("adult.data", "age:int workclass:str", 32561, 1836),
        ("PUMS_california_1000.csv", "income:int married:bool", 1000, 0),
        ("movielens-small-ratings.csv", "user_id:int movie_id:int rating:float", 100836, 0),
        ("movielens-small-movies.csv", "movieId:int title:str", 9742, 0),
    ],
)
def test_published_tables(shared_data, name, schema, rows, nulls):
    frame = read_file(shared_data / name, fields(schema), Options())
    assert (frame.height, sum(frame.null_count().row(0))) == (rows, nulls)


def test_header_rows_drops_nobody_when_the_schema_names_the_labels(tmp_path):
    census = "GEO_ID,B01\nArea,Total\nAsh,7\nElm,8\n"
    with pytest.raises(InputError, match=r"line 3: this looks like a row.*header_rows=1"):
        read(tmp_path, census, "Area:str Total:int", header_rows=2)
    assert read(tmp_path, census, "Area:str Total:int", header_rows=1) == [("Ash", 7), ("Elm", 8)]
    assert read(tmp_path, "area,total\n,2020\nAsh,7\n", "area:str total:int", header_rows=2, skip_lines=0) == [
        ("Ash", 7)
    ]


def test_a_closing_note_gets_advice_that_adds_no_row(tmp_path):
    content = "age,town\n1,Ash\n\nSource: the census\n\n"
    with pytest.raises(InputError, match="set totals_row=True"):
        read(tmp_path, content, "age:int town:str")
    assert read(tmp_path, content, "age:int town:str", totals_row=True) == [(1, "Ash")]


def test_nulls_are_not_advised_for_a_whole_column(tmp_path):
    with pytest.raises(InputError, match=r"without a unit or brackets$"):
        read(tmp_path, "age;pay\n1;2,50 €\n2;3,00 €\n", "age:int pay:float")


def test_a_zone_that_a_format_skips_is_not_lost_in_silence(tmp_path):
    with pytest.warns(UserWarning, match="not converted to UTC"):
        read(tmp_path, "at\n2024-07-01 01:30 CEST\n", "at:datetime", date_format="%Y-%m-%d %H:%M %Z")


@pytest.mark.parametrize("blank", [" ", "\t", "\x0b", "\x0c", "\x85", "\xa0", "\u2003", "\u3000"])
@pytest.mark.parametrize("rows", ["{}a,b\nc,d", "a{},b\nc,d", "a,{}b\nc,d", "a,b{}\nc,d", 'a,b\n"c{}",d', "a,b\nc,d{}"])
def test_the_only_padded_cell_is_trimmed(tmp_path, blank, rows):
    assert read(tmp_path, "x,y\n" + rows.format(blank), "x:str y:str") == [("a", "b"), ("c", "d")]


def test_a_late_line_in_windows_1252_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "BLOCK_BYTES", 20)
    rows = "x,y\n" + "Zoë,1\n" * 300
    with pytest.warns(UserWarning, match="line 302 is not UTF-8") as heard:
        found = read(tmp_path, rows + "Zo\udceb \udc80,2\nZoë,3\nZo\udceb,4\n", "x:str y:int")
    assert (found[-4:], len(heard)) == ([("Zoë", 1), ("Zoë €", 2), ("Zoë", 3), ("Zoë", 4)], 1)
    with pytest.raises(InputError, match="line 302: the text is neither"):
        read(tmp_path, rows + "Zo\udc81,2\n", "x:str y:int")


def test_a_total_above_notes_is_pointed_out(tmp_path):
    content = "x,y\na,1\nb,2\nTotal,3\n\nSource: office,\n"
    with pytest.warns(UserWarning, match="line 4: 'Total,3' may be a row of totals. Remove it and the notes"):
        read(tmp_path, content, "x:str y:int")
    with pytest.raises(InputError, match="line 4: 'Total,3'"):
        read(tmp_path, content, "x:str y:int", totals_row=True)
    assert len(read(tmp_path, content, "x:str y:int", totals_row=False)) == 4


@pytest.mark.parametrize("last", ['"b,2', '2,"b', '2,"b\n'])
def test_a_quote_that_the_last_line_leaves_open_is_named(tmp_path, last):
    with pytest.raises(InputError, match="line 3: a quote"):
        read(tmp_path, f"x,y\na,1\n{last}", "x:str y:str")
