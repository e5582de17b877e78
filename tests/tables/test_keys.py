"""Public keys as lists, ranges, public tables and products."""

import itertools
import pickle
from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import typedp as dp
from tests.tables.samples import POOLS, Mixed, Visit, every_pair, frame_of, make, rows_of, value_of
from typedp.primitives.tables.engines import kernels
from typedp.primitives.tables.engines.polars_frame import PolarsFrame

ROWS = [(1, "a", 1.0), (1, "a", 2.0), (2, "b", -0.0), (3, None, 0.0), (None, "a", None), (9, "unlisted", 1.0)]
BOTH = (Visit.user, Visit.page)


class Page(dp.Schema):
    page: dp.Col[str]


class Swapped(dp.Schema):
    page: dp.Col[str]
    note: dp.Col[str]
    user: dp.Col[int]


class Unnamed(dp.Schema):
    first: dp.Col[int]
    second: dp.Col[str]


class Number(dp.Schema):
    n: dp.Col[int]


def pages(*values):
    return dp.PublicTable({"page": list(values)}, Page)


def as_from_a_file(table):
    table._rows = table._rows.having(PolarsFrame(table._rows.frame._plan, in_memory=False))
    return table


PAIRS = [(3, None), (1, "a"), (1, "b"), (None, "a")]
FORMS = {
    "table": (Visit.page, pages("b", None, "a", "z"), ["b", None, "a", "z"]),
    "table by name": (
        BOTH,
        dp.PublicTable([{"user": user, "page": page, "note": ""} for user, page in PAIRS], Swapped),
        PAIRS,
    ),
    "table by order": (BOTH, dp.PublicTable([{"first": a, "second": b} for a, b in PAIRS], Unnamed), PAIRS),
    "table for an expression": (Visit.page.upper(), pages("A", "a"), ["A", "a"]),
    "table of ints for floats": (Visit.seconds, dp.PublicTable({"n": [0, 2]}, Number), [0.0, 2.0]),
    "table for a tuple of one": ((Visit.page,), pages("a"), [("a",)]),
    "product": (BOTH, dp.product(range(1, 4), ["a", None]), list(itertools.product([1, 2, 3], ["a", None]))),
    "product of tables and pairs": (
        (*BOTH, Visit.page, Visit.seconds > 0),
        dp.product(dp.product(PAIRS, pages("a", None)), [False, True]),
        [(*pair, page, flag) for pair in PAIRS for page in ("a", None) for flag in (False, True)],
    ),
    "empty product": (BOTH, dp.product([1], []), []),
    "falling range": (Visit.user, range(9, 0, -2), [9, 7, 5, 3, 1]),
    "array": (Visit.user, np.array([2, 1]), [2, 1]),
    "only null": (Visit.page, [None], [None]),
}


def expected_counts(key, listed):
    columns = key if isinstance(key, tuple) else (key,)
    found = make(ROWS)._rows.frame.project({f"c{n}": column._node for n, column in enumerate(columns)})
    counts = Counter(
        row if isinstance(key, tuple) else row[0] for row in found.rows(found._plan.collect_schema().names())
    )
    return [(value, counts[value]) for value in listed]


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("place", [lambda table: table, as_from_a_file], ids=["in memory", "in a file"])
def test_each_form_counts_as_its_list_does(name, place):
    key, keys, listed = FORMS[name]
    assert list(value_of(place(make(ROWS)).count_by(key, keys)).items()) == expected_counts(key, listed)


@pytest.mark.parametrize("name", FORMS)
def test_keys_are_a_sequence(name):
    key, given, listed = FORMS[name]
    keys = pickle.loads(pickle.dumps(dp.Keys(key, given)))
    assert list(keys) == keys[:] == listed and len(keys) == len(listed)
    assert [keys.index(value) for value in listed] == list(range(len(listed)))
    assert "absent" not in keys and (7, "absent") not in keys
    width = len(key) if isinstance(key, tuple) else 1
    rows = keys.to_polars([f"c{n}" for n in range(width)]).rows()
    assert rows == [value if isinstance(key, tuple) else (value,) for value in listed]


@pytest.mark.parametrize("name", Mixed.__annotations__)
def test_every_hostile_value_finds_its_own_cell(name):
    table, place = make(every_pair(), Mixed), list(Mixed.__annotations__).index(name)
    counts = Counter(row[place] for row in rows_of(table))
    listed = list(dict.fromkeys(value for value in POOLS[place] if value == value))
    public = dp.PublicTable(frame_of(every_pair(), Mixed).fill_nan(None).unique(name), Mixed)
    for keys in (listed, public):
        assert value_of(table.count_by(getattr(Mixed, name), keys)) == counts


def test_other_operators_take_them():
    users = make(ROWS, user=Visit.user)
    assert value_of(users.count_users_by(Visit.page, pages("a", "b"))) == {"a": 1, "b": 1}
    parts = dp.testing.table(frame_of(ROWS, Visit), Visit).partition(BOTH, dp.product([1, 2], pages("a")))

    @dp.analysis(epsilon=1)
    def sizes(parts: dp.Partition[tuple[int, str], Visit]) -> object:
        return parts.map(dp.stats.count, epsilon=1)

    assert dp.testing.run_noiseless(sizes, parts) == {(1, "a"): 2, (2, "a"): 0}


@pytest.mark.parametrize(
    ("key", "keys", "message"),
    [
        (Visit.page, lambda: pages("a", "b", "a"), "'a' is listed twice"),
        (Visit.page, lambda: pages(None, None), "None is listed twice"),
        (Visit.seconds, lambda: [0.0, -0.0], "listed twice"),
        (Visit.seconds, lambda: dp.PublicTable(frame_of(ROWS[2:4], Visit), Visit), "twice"),
        (Visit.seconds, lambda: dp.PublicTable({"n": [2**53, 2**53 + 1]}, Number), "listed twice"),
        (BOTH, lambda: dp.product([1, 1], ["a"]), "1 is listed twice"),
        (Visit.user, lambda: pages("a"), "holds str, but the key holds int"),
        (BOTH, lambda: pages("a"), "do not match"),
        (Visit.page, lambda: dp.product(["a"]), "must be a tuple of columns"),
        (BOTH, lambda: dp.product([1]), "has 2 columns, but the product gives values for 1"),
        (BOTH, lambda: dp.product([1], "ab"), "collection of values"),
        (BOTH, lambda: dp.product([1], [date(2024, 1, 1)]), "str"),
        (BOTH, lambda: dp.product(), "at least one"),
        (BOTH, lambda: dp.product(range(100_000_001), ["a", "b"]), "at most 200,000,000"),
        (Visit.user, lambda: range(10**30), "at most 200,000,000"),
    ],
)
def test_bad_keys_are_refused(key, keys, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make(ROWS).group_by(key, keys())


def test_the_most_keys_are_never_listed():
    keys = dp.Keys(BOTH, dp.product(range(100_000_000), ["a", "b"]))
    assert len(keys) == 200_000_000 and keys[-1] == (99_999_999, "b") and keys.index((50, "b")) == 101


def test_a_later_change_to_a_list_changes_no_key():
    listed = ["a"]
    keys = dp.product([1], listed)
    listed.append("a")
    assert list(keys) == [(1, "a")]


def test_public_tables_are_told_apart_by_their_values_alone():
    chunked = pl.concat([pl.DataFrame({"page": [page]}) for page in "ab"], rechunk=False)
    assert dp.PublicTable(chunked, Page)._identity == pages("a", "b")._identity
    others = [pages("a", "b"), pages("b", "a"), pages("a\nb"), pages("a", None), pages("a")]
    assert len({table._identity for table in others}) == len(others)


@pytest.mark.parametrize("start", [-(2**63), -7, 2**63 - 40_000])
@pytest.mark.parametrize("most_rows", [2**31, 3], ids=["", "too many rows for the kernel"])
@pytest.mark.parametrize("place", [lambda table: table, as_from_a_file], ids=["in memory", "in a file"])
def test_many_close_ints_are_summed_exactly(start, most_rows, place, monkeypatch):
    monkeypatch.setattr(kernels, "_MOST_SUMMED_ROWS", most_rows)
    keys = list(range(start + 39_999, start - 1, -3))
    users = [keys[0], keys[1], keys[-1], keys[0] - 1, None, 2**62, -(2**62)]
    numbers = [2**63 - 1, 2**63 - 1, 2**32 - 1, -1, None]
    rows = [(user, str(n if user != keys[1] or n is None else ~n), 0.0) for user in users for n in numbers]
    values = Visit.page.to_int().clip(-(2**63), 2**63 - 1)
    groups, total = place(make(rows)).group_by(Visit.user, keys, [values]), sum(numbers[:-1])
    nothing = dict.fromkeys(keys, 0)
    assert value_of(groups.sum(values)) == nothing | {keys[0]: total, keys[1]: -total - 4, keys[-1]: total}
    assert value_of(groups.count()) == nothing | dict.fromkeys(users[:3], 5)
    assert value_of(groups.count_present(values)) == nothing | dict.fromkeys(users[:3], 4)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_is_not_taken_for_its_column_names(frame):
    pages = frame({"page": ["a", "b"]})
    for build in (lambda: dp.Keys(Visit.page, pages), lambda: dp.product(range(2), pages)):
        with pytest.raises(TypeError, match="PublicTable"):
            build()
    assert list(dp.Keys(Visit.page, pages["page"])) == ["a", "b"]
