from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import typedp as dp
from tests.graphs.readers.reading import labels_of, pairs
from typedp.primitives.graphs.node_ids import id_from_text, sort_key

pytestmark = pytest.mark.filterwarnings("ignore:.*missing=")
ROWS = [(10, 2), (2, 10), (5, 5), (0, 2)]
FIRST, SECOND = map(list, zip(*ROWS, strict=True))
FORMS = {
    "pairs": lambda: ROWS,
    "generator": lambda: iter(ROWS),
    "weighted": lambda: [(*row, 0.5) for row in ROWS],
    "records": lambda: [{"w": 1, "from": a, "to": b} for a, b in ROWS],
    "array": lambda: np.array(ROWS, np.uint8),
    "floats": lambda: np.array(ROWS, np.float32),
    "text array": lambda: np.array(ROWS).astype(str),
    "networkx": lambda: nx.MultiDiGraph(ROWS),
    "edge view": lambda: nx.Graph(ROWS).edges,
    "sparse": lambda: sparse.csr_matrix(([1, 1, 1, 0], ([10, 5, 0, 3], [2, 5, 2, 4])), shape=(11, 11)),
    "polars": lambda: pl.DataFrame({"a": FIRST, "b": SECOND}).lazy(),
    "polars text": lambda: pl.DataFrame({"a": FIRST, "b": SECOND}).cast(pl.String),
    "pandas": lambda: pd.DataFrame({"w": 1, "Source": FIRST, "Target": list(map(str, SECOND))}),
    "arrow": lambda: pa.table({"a": FIRST, "b": SECOND}),
    "arrow stream": lambda: pa.table({"a": FIRST, "b": SECOND}).to_reader(max_chunksize=1),
    "igraph": lambda: pytest.importorskip("igraph").Graph(edges=ROWS, directed=True),
    "igraph with names": lambda: pytest.importorskip("igraph").Graph.TupleList(ROWS),
    "columns": lambda: {"src": FIRST, "dst": SECOND},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(form):
    parsed = dp.graph(FORMS[form](), dp.Edge)
    assert pairs(parsed) == [(0, 2), (2, 10)]
    assert parsed._raw.edges.ids.tolist() == [0, 2, 10]
    assert parsed._raw.edges.low.dtype == parsed._raw.edges.high.dtype == np.int32


@pytest.mark.parametrize("data", [[], np.empty((0, 2)), nx.empty_graph(3), [(1, 1)], [("a", "a")]])
def test_graphs_without_edges(data):
    assert len(dp.graph(data, dp.Edge)._raw.edges.ids) == 0


ids = st.one_of(
    st.integers(-3, 12),
    st.sampled_from([2**63 - 1, -(2**63), 2**70, 0.5, 2.0, Fraction(1, 3), True, np.int8(3), b"a", (1, "a"), (1, 2)]),
    st.sampled_from(["1", "9", "10", "1.0", "a", "B", "", "é"]),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.tuples(ids, ids), max_size=6) | st.lists(st.tuples(st.integers(-3, 12), st.integers(0, 9))))
def test_the_order_of_two_edges_follows_from_their_own_ids(rows):
    simple = {tuple(sorted(row, key=sort_key)) for row in rows if len(set(row)) == 2}
    assert pairs(dp.graph(rows, dp.Edge)) == sorted(simple, key=sort_key)


spellings = st.sampled_from(
    [
        "9",
        "10",
        "1e+01",
        "-0",
        "0",
        "-3",
        "09",
        "1.5",
        str(2**70),
        "a",
        "B",
        "é",
        "n2",
        "n10",
        "n",
        "n02",
        "😀",
        "\uffff",
        "",
    ]
)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(st.tuples(spellings, spellings), max_size=6))
def test_polars_orders_text_as_python_does(rows):
    frame = pl.DataFrame(rows, schema={"a": pl.String, "b": pl.String}, orient="row")
    assert pairs(dp.graph(frame, dp.Edge)) == pairs(dp.graph([tuple(map(id_from_text, row)) for row in rows], dp.Edge))


def test_numbers_keep_their_order_beside_text():
    assert pairs(dp.graph([("10", "9"), ("9", "x")], dp.Edge)) == [("9", "10"), ("9", "x")]


def test_large_unsigned_ids_stay_apart():
    assert pairs(dp.graph(np.array([[2**64 - 1, 2**64 - 2]], np.uint64), dp.Edge)) == [(2**64 - 2, 2**64 - 1)]


def test_later_changes_to_the_input_have_no_effect():
    array = np.array([[0, 1], [1, 2]])
    parsed = dp.graph(array, dp.Edge)
    array[:] = 7
    assert pairs(parsed) == [(0, 1), (1, 2)]


def test_labels_from_a_networkx_attribute():
    graph = nx.Graph([("b", "a"), ("a", "c")])
    nx.set_node_attributes(graph, {"a": np.int64(1), "b": "x"}, "club")
    assert labels_of(dp.graph(graph, dp.Edge, labels="club")) == {"a": 1, "b": "x"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([(1, None)], "lack an end"),
        (np.array([[1, np.nan]]), "lack an end"),
        (pl.DataFrame({"a": ["x"], "b": [None]}), "lack an end"),
        ([(object(), 1)], "no fixed order"),
        ([([1], 2)], "must be numbers"),
        (["ab"], "pair of ids"),
        ([(1, 2), (3,)], "Edge 1"),
        (np.ones((3, 3)), "shape"),
        (sparse.coo_array(np.ones((2, 3))), "square"),
        (pd.DataFrame({"a": [1], "b": [2], "c": [3]}), "columns="),
        ({1: [2], 2: [1]}, "columns or neighbours"),
        ("edges.txt", "read_graph"),
        (7, "Cannot make a graph"),
    ],
)
def test_bad_input_is_named(data, message):
    with pytest.raises(dp.InputError, match=message):
        dp.graph(data, dp.Edge)


def test_the_unit_must_be_edge_or_node():
    with pytest.raises(TypeError, match=r"dp\.Edge or dp\.Node"):
        dp.graph(ROWS, "edge")


@pytest.mark.parametrize("load", [lambda: dp.graph([(1, 2)], dp.Edge), lambda: dp.read_graph("edges.txt", dp.Edge)])
def test_an_analysis_cannot_load_a_graph(load):
    @dp.analysis(epsilon=1)
    def sneaky(graph):
        load()

    with pytest.raises(dp.PrivacyError, match="Loading data"):
        dp.Budget(epsilon=1).run(sneaky, dp.graph(ROWS, dp.Edge))
