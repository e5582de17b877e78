"""A run that is given a raw source, or names one, is refused before the charge."""

import functools
import gc
import sys
import types
import weakref

import networkx as nx
import numpy as np
import polars as pl
import pytest

import typedp as dp
from typedp.core import raw_sources


class Person(dp.Schema):
    age: dp.Col[int]


FRAME = pl.DataFrame({"age": [31, 97]})
PEOPLE = dp.table(FRAME, Person)
other_module = types.ModuleType("other_module")
other_module.frame = FRAME


@pytest.fixture(autouse=True)
def no_declaration_outlives_its_test():
    yield
    raw_sources.declarations.clear()


def assert_refused(analysis, *args, naming):
    budget = dp.Budget(epsilon=1)
    with pytest.raises(dp.PrivacyError, match=f'"{naming}".*raw data.*dp.public'):
        budget.run(analysis, PEOPLE, *args)
    assert budget.spent.epsilon == 0


def calling(helper):
    @dp.analysis(epsilon=1)
    def study(people: dp.Table[Person]):
        return helper()

    return study


@dp.analysis(epsilon=1)
def echo(people: dp.Table[Person], value):
    return value


@pytest.mark.parametrize(
    ("source", "load"),
    [
        (pl.DataFrame({"age": [1]}), lambda data: dp.table(data, Person)),
        ([{"age": 1}], lambda data: dp.table(data, Person)),
        ({"age": [1]}, lambda data: dp.table(data, Person, user=Person.age)),
        (nx.path_graph(3), lambda data: dp.graph(data, dp.Edge)),
        (np.array([[1, 2], [2, 3], [5, 1]]), lambda data: dp.graph(data, dp.Node)),
        ({1: "ill"}, lambda labels: dp.graph([(1, 2)], dp.Node, labels=labels)),
    ],
)
def test_each_kind_of_source_is_refused_until_it_is_declared_public(source, load):
    load(source)
    for value in (source, [source], {"inner": (1, source)}):
        assert_refused(echo, value, naming="value")
    assert_refused(calling(lambda: len(source)), naming="source")
    assert dp.Budget(epsilon=1).run(echo, PEOPLE, dp.public(source, reason="made up")) is source


def test_labels_are_public_under_edge_privacy():
    teams = {1: "north"}
    dp.graph([(1, 2)], dp.Edge, labels=teams)
    assert dp.Budget(epsilon=1).run(echo, PEOPLE, teams) is teams


def recursive(depth=2):
    return recursive(depth - 1) if depth else [age for _ in "a" for age in FRAME["age"]]


class Holder:
    __slots__ = ("data", "title")

    def __init__(self):
        self.data, self.title = FRAME, "ages"

    @property
    def size(self):
        return len(self.data)

    @dp.analysis(epsilon=1)
    def leaky(self, people: dp.Table[Person]):
        return self.size

    @dp.analysis(epsilon=1)
    def sound(self, people: dp.Table[Person]):
        return self.title


@pytest.mark.parametrize(
    ("helper", "name"),
    [
        (recursive, "FRAME"),
        (functools.cache(recursive), "FRAME"),
        (functools.partial(recursive, 1), "FRAME"),
        (lambda: lambda: other_module.frame, "other_module.frame"),
        (lambda data=FRAME: len(data), "data"),
        (Holder, "FRAME"),
        (lambda: (dp.public(1, reason="one"), len(FRAME)), "FRAME"),
    ],
)
def test_helpers_and_nested_code_are_followed(helper, name):
    assert_refused(calling(helper), naming=name)


def test_an_object_may_hold_a_source_that_the_run_does_not_name():
    assert_refused(Holder().leaky, naming="self.data")
    assert dp.Budget(epsilon=1).run(Holder().sound, PEOPLE) == "ages"


@pytest.mark.parametrize(
    ("helper", "result"),
    [
        (lambda: FRAME.columns, ["age"]),
        (lambda: dp.public(len(FRAME), reason="the size is published"), 2),
        (lambda: [FRAME.upper() for FRAME in "a"], ["A"]),
    ],
)
def test_what_does_not_read_the_rows_runs(helper, result):
    assert dp.Budget(epsilon=1).run(calling(helper), PEOPLE) == result


def test_no_source_is_kept_alive():
    frame, marker = pl.DataFrame({"age": [1]}), np.array([1])
    dp.table(frame, Person)
    dp.table({"age": marker}, Person)
    alive = [weakref.ref(frame), weakref.ref(marker)]
    del frame, marker
    for _ in range(len(raw_sources._sources._held)):
        dp.Budget(epsilon=1).run(echo, PEOPLE, [])
    gc.collect()
    assert [reference() for reference in alive] == [None, None]


def test_public_needs_a_reason_and_opens_nothing_private():
    with pytest.raises(ValueError, match="reason"):
        dp.public(1, reason=" ")
    with pytest.raises(dp.PrivacyError, match="cannot open"):
        dp.public([PEOPLE], reason="none")


def test_the_report_lists_each_declaration_with_its_reason(tmp_path):
    budget = dp.Budget(epsilon=1)
    size, line = dp.public(len(FRAME), reason="in the <census>"), sys._getframe().f_lineno
    budget.run(echo, PEOPLE, size)
    dp.write_report(budget, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "in the &lt;census&gt;" in page and f"test_raw_sources.py:{line}" in page
