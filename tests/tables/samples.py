"""Schemas, hostile rows and ways to look inside private values."""

import math
from datetime import date, datetime

import polars as pl
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

import typedp as dp
from typedp.loading.tables.load import wrap
from typedp.primitives.tables.schema import fields

DTYPES = {
    "int": pl.Int64,
    "float": pl.Float64,
    "str": pl.String,
    "bool": pl.Boolean,
    "date": pl.Date,
    "datetime": pl.Datetime("us"),
}


class Mixed(dp.Schema):
    i: dp.Col[int]
    j: dp.Col[int]
    x: dp.Col[float]
    y: dp.Col[float]
    s: dp.Col[str]
    b: dp.Col[bool]
    d: dp.Col[date]
    t: dp.Col[datetime]


class Visit(dp.Schema):
    user: dp.Col[int]
    page: dp.Col[str]
    seconds: dp.Col[float]


INTS = [None, 0, 1, -1, 2, -7, 7, 2**31, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [None, 0.0, -0.0, 0.1, 0.3, -2.5, 3.0, 5e-324, -1e-300, 2.0**53, 2.0**63, -(2.0**63), 1.7e308, -1.7e308]
FLOATS += [math.inf, -math.inf, math.nan]
TEXTS = [None, "", "a", "A|b||c", " 12\t", "+5", "-1.5e3", "1.", "NaN", "1d", "9223372036854775808", "1e999", "NA"]
TEXTS += ["ß İΣ", "😀|\uffff", "'; DROP --", "${x}\\", "a\0b", "%_.*", "aaa", "12\n"]
DATES = [None, date.min, date.max, date(1582, 10, 10), date(1969, 12, 31), date(2024, 2, 29)]
MOMENTS = [None, datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(2024, 3, 31, 2, 30)]
POOLS = (INTS, INTS, FLOATS, FLOATS, TEXTS, [None, True, False], DATES, MOMENTS)

hostile_rows = st.tuples(
    *[st.sampled_from(INTS) | st.integers(-(2**63), 2**63 - 1)] * 2,
    *[st.sampled_from(FLOATS) | st.floats()] * 2,
    st.sampled_from(TEXTS) | st.text("ab|1.e- é", max_size=6),
    st.sampled_from([None, True, False]),
    st.sampled_from(DATES) | st.dates(),
    st.sampled_from(MOMENTS) | st.datetimes(),
)


def every_pair():
    """Rows that hold every pair of hostile ints, every pair of hostile floats and every other hostile value."""
    rows = []
    for n in range(len(FLOATS) ** 2):
        places = (n, n // len(INTS), n, n // len(FLOATS), n, n // 2, n // 5, n)
        rows.append(tuple(pool[place % len(pool)] for pool, place in zip(POOLS, places, strict=True)))
    return rows


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


def frame_of(rows, schema):
    return pl.DataFrame(list(rows), {field.name: DTYPES[field.kind] for field in fields(schema)}, orient="row")


def make(rows, schema=Visit, user=None):
    return wrap(frame_of(rows, schema), schema, user)


def rows_of(table):
    return [tuple(record.values()) for record in table._rows.records()]


def value_of(sensitive):
    return sensitive._exact_value()


def evaluate(table, columns):
    """The stored values of several expressions, one tuple for each row."""
    nodes = {f"v{position}": column._node for position, column in enumerate(columns)}
    return table._rows.frame.project(nodes).rows(list(nodes))
