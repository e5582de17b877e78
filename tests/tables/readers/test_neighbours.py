"""Properties of the CSV reader on random files. TYPEDP_FUZZ=50 tries fifty times as many."""

import contextlib
import os
import random
from unittest import mock

import pytest

from tests.tables.readers.reading import read
from typedp.core.errors import InputError
from typedp.loading.tables import csv_file, csv_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
EFFORT = int(os.environ.get("TYPEDP_FUZZ", 1))
PLAIN = {"int": ["1", "20"], "float": ["1.5", "2"], "str": ["a", "b"], "date": ["2024-02-01"]}
NUMBERS = [" 2 ", "1.234", '"1,234"', '"1,5"', "1,5", "1.000", "1e2", "NA", "nan", '"3"', '"NA"', "-999"]
ODD = {
    "int": NUMBERS,
    "float": NUMBERS,
    "str": [" a", "a b", '"a,b"', '"a""b"', '"a\nb"', 'a"b', 'b"', ' "a"', "é", "\xa0", "a;b", "x^", "NA", '"a\tb"'],
    "date": ["01/02/2024", "13/02/2024", "02/13/2024", "1.2.2024", "2024-2-1"],
}
ANYWHERE = ["", "", '""', "-", "x", "y", "Total", " ", ";"]
MARKS = [",", ",", ";", "\t", " "]


def some_row(draw, kinds, mark):
    odd = draw.choice([0, 0.3, 1])
    cells = [draw.choice((ODD[kind] + ANYWHERE) if draw.random() < odd else PLAIN[kind]) for kind in kinds]
    if draw.random() < 0.3:
        names = list("xyz"[: len(kinds)])
        cells = draw.choice([cells[:-1], [*cells, "7"], ['"1"', *cells], names, names[::-1], ["NA"] * len(kinds)])
    other = draw.choice(MARKS) if draw.random() < 0.15 else mark
    # After another separator a quote opens no cell, so a line break in it would make two rows.
    return (mark if '"a\nb"' in cells else other).join(cells)


def some_file(draw):
    """The lines above the rows, the rows, one more row, the schema and the options."""
    kinds, mark = draw.choices(list(PLAIN), k=draw.randint(1, 3)), draw.choice(MARKS)
    names = list("xyz"[: len(kinds)])
    quote = draw.choice(["", "", '"'])
    top = draw.choice([[], [], [], ["Title"], ["Wave 3", ""], [f"sep={mark}"]])
    has_header = draw.random() < 0.6
    choices = {
        "header": [has_header],
        "header_rows": [1],
        "columns": [names],
        "separator": [mark],
        "quoting": [False, True],
        "skip_lines": [len(top)],
        "totals_row": [False],
        "decimal": ".,",
        "day_first": [False, True],
        "missing": ["-999"],
    }
    options = {name: draw.choice(values) for name, values in choices.items() if draw.random() < 0.2}
    options["on_bad_cell"] = draw.choice(["error", "null", "null"])
    top = top + [mark.join(quote + name + quote for name in names)] * has_header
    rows = [some_row(draw, kinds, mark) for _ in range(draw.randint(2, 5))]
    return top, rows[1:], rows[0], " ".join(map("{}:{}".format, names, kinds)), options


def outcome(folder, lines, schema, options, end="\n"):
    with contextlib.suppress(InputError):
        return read(folder, "\n".join(lines) + end, schema, **options)


def test_files_that_differ_by_a_row_load_as_tables_that_differ_by_that_row(tmp_path):
    compared = 0
    for seed in range(400 * EFFORT):
        top, rows, row, schema, options = some_file(draw := random.Random(seed))
        if options.get("quoting") is False:
            rows, row = [line.replace("\n", "") for line in rows], row.replace("\n", "")
        at = draw.randint(0, len(rows))
        # Without a header above it, a row of names is the header. The guarantees say so, and header=False rules it out.
        may_name = "header" not in options and not (top and "x" in top[-1])
        if may_name and any("x" in line for line in [*rows, row * (not at)]):
            continue
        if (before := outcome(tmp_path, top + rows, schema, options)) is None:
            continue
        if (after := outcome(tmp_path, [*top, *rows[:at], row, *rows[at:]], schema, options)) is not None:
            compared += 1
            smaller = [after[:gone] + after[gone + 1 :] for gone in range(len(after) + 1)]
            assert before in smaller, (seed, top, rows, at, row, schema, options)
    assert compared > 100


def test_the_quick_paths_read_as_the_csv_module_does(tmp_path):
    for seed in range(150 * EFFORT):
        top, rows, _, schema, options = some_file(draw := random.Random(seed))
        arguments = tmp_path, top + rows, schema, options, draw.choice(["", "\n", "\n\n"])
        with mock.patch.object(csv_rows, "BLOCK_BYTES", draw.choice([1, 9, 999])):
            quick = outcome(*arguments)
        with (
            mock.patch.object(csv_rows.Rows, "_regular", return_value=None),
            mock.patch.object(csv_rows.Rows, "_may_be_padded", return_value=True),
            mock.patch.object(csv_rows, "MAX_PATTERN_WIDTH", 0),
            mock.patch.object(csv_file, "_plain_numbers", return_value={}),
        ):
            assert outcome(*arguments) == quick, (seed, arguments)


def test_blocks_that_are_read_ahead_give_what_one_block_gives(tmp_path):
    loaded = 0
    for seed in range(100 * EFFORT):
        top, rows, _, schema, options = some_file(draw := random.Random(seed))
        rows = draw.choices(rows, k=12)
        whole = outcome(tmp_path, top + rows, schema, options)
        # Some lines are in Windows-1252, where é and a no-break space take one byte.
        stored = [draw.choice([row, row.replace("é", "\udce9").replace("\xa0", "\udca0")]) for row in rows]
        with mock.patch.object(csv_rows, "BLOCK_BYTES", draw.choice([1, 9, 40])):
            assert outcome(tmp_path, top + stored, schema, options) == whole, (seed, top, stored, options)
        loaded += whole is not None
    assert loaded > 20


def test_a_garbled_file_loads_or_raises_an_input_error(tmp_path):
    loaded = 0
    for seed in range(150 * EFFORT):
        top, rows, _, schema, options = some_file(draw := random.Random(seed))
        letters = list("\n".join(top + rows))
        for _ in range(draw.randint(1, 4)):
            letters.insert(draw.randint(0, len(letters)), draw.choice('"""\n\r\0\x1f\x1a,; \t{[\ufeff\u2028\x85\\9'))
        loaded += outcome(tmp_path, ["".join(letters)], schema, options, "") is not None
    assert loaded > 10
