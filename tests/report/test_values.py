import json
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import fromstring

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import typedp as dp
from typedp.graphs import DegreeDistribution
from typedp.learn import SyntheticTable
from typedp.report.result_html import result_html
from typedp.report.result_text import result_lines
from typedp.report.simple_values import intervals_of, json_data, simplified


class Pair(NamedTuple):
    low: int
    high: int


@dataclass
class Holder:
    value: object
    _hidden: str = "not for show"


class Broken(dict):
    def items(self):
        raise RuntimeError


def cyclic():
    items = [1]
    items.append(items)
    return items


def estimate(value, margin=1):
    return dp.Estimate(value, interval=lambda confidence: (value - margin, value + margin))


def shown_everywhere(value):
    simple = simplified(value)
    json.dumps(intervals_of(simple), allow_nan=False)
    assert all(line.isprintable() for line in result_lines(simple))
    for part in result_html(simple, margin=2.0, most_sheets=5, most_rows=5):
        assert not any(word in path.get("d") for path in fromstring(part).iter("path") for word in ("nan", "inf"))
        part.encode()
    return json.loads(json.dumps(json_data(simple), allow_nan=False))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.int64(3), 3),
        (np.array([[1.5, np.nan]]), [[1.5, None]]),
        (np.bool_(True), True),
        ([float("inf"), Fraction(1, 4), date(2024, 1, 31)], ["inf", 0.25, "2024-01-31"]),
        ({("a", 1): estimate(2.0), None: {2, 1}}, {'["a", 1]': 2.0, "null": [1, 2]}),
        ({1: "number", "1": "text"}, {"1": "number", "1 #1": "text"}),
        (Holder(Pair(1, 2)), {"value": {"low": 1, "high": 2}}),
        (nx.path_graph(3), {"nodes": [0, 1, 2], "edges": [[0, 1], [1, 2]]}),
        (nx.Graph(), {"nodes": [], "edges": []}),
        (pl.DataFrame({"a": [1, 2]}), [{"a": 1}, {"a": 2}]),
        (pd.DataFrame({"a": [1]}), [{"index": 0, "a": 1}]),
        (DegreeDistribution(np.zeros(1)), {"counts": [0], "bound": None}),
        ({"edges": [0, 1, float("inf")], "counts": [0, 0]}, {"edges": [0, 1, "inf"], "counts": [0, 0]}),
        (SyntheticTable({"a": ["x", "y"]}, np.array([0.0, 2.0])), [{"a": "y"}] * 2),
        ([[], []], [[], []]),
        (cyclic(), [1, "..."]),
        (Broken(), "<Broken>"),
        ([10**5000], ["1.00000000000000000e+5000"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_result_becomes_strict_json(value, expected):
    assert shown_everywhere(value) == expected


numbers = st.integers(-(10**400), 10**400) | st.floats() | st.builds(estimate, st.floats(), st.floats(0))
scalars = st.none() | st.booleans() | numbers | st.text(st.characters(), max_size=5) | st.binary(max_size=2)
values = st.recursive(
    scalars | st.lists(st.floats(-1e299, 1e299), min_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(scalars | st.tuples(scalars), inner) | st.builds(Holder, inner),
    max_leaves=12,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(values)
def test_no_result_fails_after_the_charge(value):
    shown_everywhere(value)


def test_the_terminal_gets_every_value_with_its_interval():
    result = {"mean": estimate(2.5), "ages": {n: {"people": estimate(n)} for n in (3, 4)}, "all": list(range(5000))}
    lines = [" ".join(line.split()) for line in result_lines(simplified(result))]
    assert lines[:5] == [
        "Result",
        "mean 2.5 (95% for noise: 1.5 to 3.5)",
        "ages",
        "people",
        "3 3 (95% for noise: 2 to 4)",
    ]
    assert " ".join(lines[7:]) == ", ".join(map(str, range(5000)))
