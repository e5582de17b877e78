"""No text of an engine's leaves a run on real data."""

import threading
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import polars as pl
import pytest

import typedp as dp
from tests.core.samples import STATES, Person, count_at, within
from typedp import testing
from typedp.primitives.tables.engines.polars_frame import PolarsFrame

SECRET = str(4321 * 1000 + 987)
BODIES = {
    "a count": lambda table: dp.laplace(table.count(), epsilon=1),
    "a transform": lambda table: dp.transform(lambda rows: rows.count())(table),
    "a thread": lambda table: ThreadPoolExecutor(1).submit(table.count).result(),
    "a mechanism": lambda table: table.release_counts_by(Person.state, epsilon=1, delta=1e-6),
    "an analysis on parts": lambda table: table.partition(Person.state, STATES).map(count_at, 1),
    "a function on parts": lambda table: table.partition(Person.state, STATES).map(lambda part: count_at(part, 1)),
    "a sample": lambda table: table.sample(0.5).run(count_at, 1),
}


def before_each_total(monkeypatch, action):
    totals = PolarsFrame.totals
    monkeypatch.setattr(PolarsFrame, "totals", lambda *args: (action(), totals(*args))[1])


def failure_of(body):
    with pytest.raises(Exception) as caught:
        within(body, epsilon=1, delta=1e-6)
    assert caught.value.__context__ is None and caught.value.__cause__ is None
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    return caught.value


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_an_error_of_polars_keeps_only_its_kind(monkeypatch, body):
    before_each_total(monkeypatch, lambda: pl.Series([int(SECRET)]).cast(pl.Int8))
    assert "failed with InvalidOperationError" in str(failure_of(body))


@pytest.mark.parametrize(
    ("raised", "kind"),
    [(kind, kind) for kind in (MemoryError, KeyError, ValueError)] + [(pl.exceptions.PanicException, RuntimeError)],
)
def test_a_handler_in_the_body_gets_the_class_and_no_text(monkeypatch, raised, kind):
    def fail():
        (error := raised(SECRET)).add_note(SECRET)
        raise error

    def body(table):
        with pytest.raises(kind) as caught:
            table.count()
        assert SECRET not in repr((caught.value, vars(caught.value), caught.value.__context__))

    before_each_total(monkeypatch, fail)
    within(body, epsilon=1)


def test_an_error_of_numpy_in_a_graph_kernel(monkeypatch):
    graph = dp.graph(nx.karate_club_graph(), dp.Edge)
    monkeypatch.setattr(np, "bincount", lambda *args, **kwargs: np.zeros(int(SECRET)).reshape(2, 2))
    with pytest.raises(Exception, match="failed with") as caught:
        dp.Budget(epsilon=1).run(dp.graphs.triangles, graph, epsilon=1)
    assert caught.value.__context__ is None and SECRET not in str(caught.value)


def test_the_text_shows_for_test_data(monkeypatch):
    before_each_total(monkeypatch, lambda: int(f"{SECRET}!"))
    with pytest.raises(ValueError, match=SECRET):
        dp.Budget(epsilon=1).run(count_at, testing.table({"age": [1], "state": ["CA"]}, Person), 1)


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (lambda table: table.count_by(Person.state, STATES)["WA"], KeyError, "WA"),
        (lambda table: table.histogram(Person.age.clip(0, 100), 4)[4], IndexError, "no cell 4"),
        (lambda table: table.count_by(Person.state, "CA"), TypeError, "keys is a collection"),
        (lambda table: table.partition(Person.state, STATES).map(lambda part: int("own")), ValueError, "own"),
        (lambda table: table.sample(0.5).run(dp.analysis(epsilon=1)(lambda part: {}["own"])), KeyError, "own"),
    ],
)
def test_errors_about_public_things_keep_their_words(body, error, words):
    with pytest.raises(error, match=words):
        within(body, epsilon=1)


def warn():
    warnings.warn(SECRET, RuntimeWarning, stacklevel=1)


def warn_in_a_thread():
    (thread := threading.Thread(target=warn)).start()
    thread.join()


@pytest.mark.parametrize("action", [warn, warn_in_a_thread, lambda: np.log(np.zeros(1))])
@pytest.mark.parametrize("setting", ["always", "error"])
def test_an_engines_warning_neither_shows_nor_raises(monkeypatch, action, setting):
    before_each_total(monkeypatch, action)
    with warnings.catch_warnings(record=True, action=setting) as shown:
        for name in BODIES.keys() - {"a transform", "a thread"}:
            within(BODIES[name], epsilon=1, delta=1e-6)
    assert shown == []


def test_the_programs_own_warnings_show():
    def body(table):
        warn()
        table.partition(Person.state, ["CA"]).map(lambda part: warn())

    with warnings.catch_warnings(record=True, action="always") as shown:
        within(body, epsilon=1)
        warn()
    assert len(shown) == 3


def test_a_count_does_not_overflow_at_32_bits():
    def body(table):
        for _ in range(10):
            table = table.concat(table)
        return dp.laplace(table.count(), epsilon=10**9)

    class Row(dp.Schema):
        flag: dp.Col[bool]

    rows = dp.table(pl.select(flag=pl.repeat(True, int(SECRET))), Row)
    assert dp.Budget(epsilon=10**9).run(dp.analysis(epsilon=10**9)(body), rows) == 1024 * int(SECRET) > 2**32
