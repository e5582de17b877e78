"""A result that is paid for arrives, once, and destroys nothing."""

import csv
import json
import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import typedp as dp
from tests.cli.programs import program, write
from typedp.cli import delivery

STUDY = """
from datetime import date
import settings

class Visit(dp.Schema):
    patient: dp.Col[int] = dp.column(user=True)
    bill: dp.Col[int]

@dp.analysis(epsilon=1)
def monthly(visits: dp.UserTable[Visit], month: date) -> dict[str, dp.Estimate]:
    return {settings.LABEL: dp.stats.sum(visits.limit_rows(1), Visit.bill.clip(0, 10**6), epsilon=1)}

@dp.analysis(epsilon=1)
def grouped(visits: dp.UserTable[Visit]) -> object:
    measures = {"n": dp.stats.Count(), "typical": dp.stats.Median(Visit.bill.clip(0, 50))}
    keys = dp.product([1, 2], [False, True])
    return dp.stats.aggregate(visits.limit_rows(1), (Visit.patient, Visit.bill > 15), keys, measures, epsilon=1)

@dp.analysis(epsilon=1)
def areas() -> object:
    return {(): 5, ("CA",): 5, ("CA", None): 2, ("CA", "LA"): 3}

@dp.analysis(epsilon=1)
def texts() -> list[dict[str, object]]:
    return [{"=name": text, "n": -1} for text in ("=1+1", " @a", "-2", "\\tx", 'é,"b"\\nc')]

@dp.analysis(epsilon=1)
def fails() -> int:
    return [1][int("1")]
"""
MONTHLY = "monthly visits.csv --arg month=2026-01-01"


@pytest.fixture
def run(typedp):
    program("study.py", STUDY)
    write("settings.py", "LABEL = 'billed'\n")
    write("visits.csv", "patient,bill\n1,10\n1,20\n2,30\n")
    dp.Budget(epsilon=9, ledger="a.ledger")
    typedp("ledger", "a.ledger")  # takes the announcement
    return lambda line: typedp("run", *f"study.py:{line} --ledger a.ledger".split())


def spent():
    return dp.Budget(epsilon=9, ledger="a.ledger").spent.epsilon


@pytest.mark.parametrize("output", ["text", "json"])
def test_a_retry_prints_and_writes_the_same_at_no_charge(run, output):
    first, second = (run(f"{MONTHLY} --key May --output {output} --out {name}.csv") for name in "ab")
    assert (second.status, second.out, spent()) == (0, first.out, 1)
    assert "at no charge" in second.err and "at no charge" not in first.err
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()


def test_a_key_is_refused_with_other_arguments_or_after_a_failure(run, typedp):
    run(f"{MONTHLY} --key May")
    assert run(f"{MONTHLY.replace('-01-', '-02-')} --key May").is_misuse("month was 2026-01-01, and is now 2026-02-01")
    assert "stays charged" in run("fails --key June").err
    status, _, err = run("fails --key June")
    assert (status, "did not finish" in err, spent()) == (1, True, 2)
    assert "June (not finished)" in typedp("ledger", "a.ledger").out
    assert typedp("run", "study.py:texts", "--key", "May").is_misuse("--key needs --ledger")


def test_each_output_names_the_declared_user(run, typedp):
    assert run(f"{MONTHLY} --user bill").is_misuse("patient") and spent() == 0
    shown = [run(f"{MONTHLY} --report out.html").out, Path("out.html").read_text(encoding="utf-8")]
    shown += [typedp("check", "study.py").out, typedp("ledger", "a.ledger").out]
    assert ["Visit.patient" in text for text in shown] == [True] * 4
    (charge,) = json.loads(typedp("ledger", "a.ledger", "--output", "json").out)["charges"]
    assert (charge["users"], charge["arguments"]) == (["Visit.patient"], {"month": "2026-01-01"})


def test_the_ledger_command_verifies_kept_results(run, typedp):
    run("texts --key May")
    with closing(sqlite3.connect("a.ledger")) as database:
        database.executescript("UPDATE results SET result = '1'")
    assert typedp("ledger", "a.ledger").is_misuse("is damaged") and run("texts --key May").is_misuse("is damaged")


def test_each_format_holds_the_result_and_its_interval(run):
    printed = json.loads(run(f"{MONTHLY} --key May --output json --out out.json").out)
    assert json.loads(Path("out.json").read_text()) == printed
    (interval,) = printed["receipt"]["intervals"]
    row = {"key": "billed", "value": printed["result"]["billed"], "value_low": interval["low"]}
    for name, read in (("out.csv", pl.read_csv), ("out.PARQUET", pl.read_parquet)):
        assert run(f"{MONTHLY} --key May --out {name}").status == 0
        assert read(name).to_dicts() == [{**row, "value_high": interval["high"]}]


def test_aggregates_keep_their_columns_in_a_file_and_on_a_retry(run):
    first, retry = (run(f"grouped visits.csv --key May --out {name}") for name in ("out.csv", "out.parquet"))
    table = pl.read_parquet("out.parquet")
    assert table.columns == ["patient", "key_2", "n", "n_low", "n_high", "typical"]
    assert table.select("patient", "key_2").rows() == [(1, False), (1, True), (2, False), (2, True)]
    assert table.equals(pl.read_csv("out.csv"))
    assert first.out.count("95% for noise") == retry.out.count("95% for noise") == 1


def test_a_total_differs_from_the_count_of_a_null_key(run):
    assert "(all)" in run("areas --out out.csv").out
    table = pl.read_csv("out.csv")
    assert table.columns == ["key", "key_2", "level", "value"]
    assert table.rows() == [(None, None, 0, 5), ("CA", None, 1, 5), ("CA", None, 2, 2), ("CA", "LA", 2, 3)]


def test_text_is_no_formula_in_a_spreadsheet(run):
    assert run("texts --out out.csv").status == run("texts --out out.parquet").status == 0
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        names, numbers = zip(*csv.reader(file, quoting=csv.QUOTE_NONNUMERIC), strict=True)
    assert names == ("'=name", "'=1+1", "' @a", "'-2", "'\tx", 'é,"b"\nc') and numbers == ("n", *[-1] * 5)
    assert pl.read_parquet("out.parquet")["=name"][0] == "=1+1"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--out out.xlsx", "must end in .json, .csv or .parquet"),
        ("--out missing/out.csv", "Cannot write the result"),
        ("--out folder.csv", "Cannot write the result"),
        ("--out a.json --report a.json", "are both"),
        *((f"--out {name}", "would overwrite") for name in ("visits.csv", "soft.csv", "hard.csv", "ledger.json")),
        *((f"--report {name}", "would overwrite") for name in ("a.ledger", "a.ledger-journal", "settings.py")),
    ],
)
def test_a_bad_destination_is_refused_before_the_charge(run, flags, words):
    os.mkdir("folder.csv")
    os.symlink("visits.csv", "soft.csv")
    os.link("visits.csv", "hard.csv")
    Path("ledger.json").write_bytes(Path("a.ledger").read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    assert run(f"{MONTHLY} {flags}").is_misuse(words)
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def full_disk(*_):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize(
    ("step", "fault", "expected"),
    [
        ("write_whole", full_disk, 1),
        ("write_whole", lambda *_: signal.raise_signal(signal.SIGTERM), 130),
        ("_file_content", lambda *_: 1 / 0, 1),
    ],
)
def test_a_result_that_cannot_be_written_is_saved_elsewhere(run, monkeypatch, step, fault, expected):
    monkeypatch.setattr(delivery, step, fault)
    status, _, err = run("texts --out out.csv")
    (saved,) = Path.cwd().glob("typedp-result-*.json")
    assert (status, spent()) == (expected, 1)
    assert f"The charge of epsilon 1 stands. The result is saved in {saved}" in err
    assert json.loads(saved.read_text())["result"][0] == {"=name": "=1+1", "n": -1}


def test_a_failure_to_print_points_to_the_file(run, monkeypatch):
    monkeypatch.setattr(delivery, "_print", full_disk)
    status, _, err = run("texts --out out.csv")
    assert status == 1 and "stands. The result is in out.csv" in err and os.path.getsize("out.csv")


@pytest.mark.parametrize(
    ("data", "elsewhere"), [("in", "in/_out.csv"), ("in/*.csv", "in/out.json"), ("in/**/*.csv", "a.csv")]
)
def test_no_output_becomes_a_part_of_the_data(run, data, elsewhere):
    os.mkdir("in")
    os.rename("visits.csv", "in/visits.csv")
    line = MONTHLY.replace("visits.csv", data)
    assert run(f"{line} --out in/out.csv").is_misuse("would be read as a part") and spent() == 0
    assert run(f"{line} --out {elsewhere}").status == 0
