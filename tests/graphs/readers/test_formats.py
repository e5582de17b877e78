import gzip
import io
import sqlite3
import sys
import unicodedata
import zipfile
from contextlib import closing
from datetime import datetime
from itertools import permutations
from uuid import UUID

import duckdb
import networkx as nx
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import typedp as dp
from tests.graphs.readers.reading import labels_of, load, pairs, read
from typedp.core.errors import InputError
from typedp.loading.files.source import zstd
from typedp.loading.graphs import formats
from typedp.loading.graphs.formats import parse_file
from typedp.loading.graphs.parsed import Options
from typedp.primitives.graphs import edge_set

pytestmark = pytest.mark.filterwarnings("error")
EDGES = [(9, 10), (10, "Ann Lee"), ("Ann Lee", "Zoë")]
WRITERS = {"gml": nx.generate_gml, "graphml": nx.generate_graphml, "pajek": nx.generate_pajek, "gexf": nx.generate_gexf}


@pytest.mark.parametrize("form", WRITERS)
def test_the_order_of_the_node_list_does_not_matter(tmp_path, form):
    for nodes in permutations([9, 10, "Ann Lee", "Zoë"]):
        graph = nx.MultiDiGraph()
        graph.add_nodes_from([*nodes, "alone"])
        graph.add_edges_from([*EDGES, (10, 9), (10, 9), (9, 9)])
        assert read(tmp_path, "\n".join(WRITERS[form](graph))) == EDGES


def test_gml_as_other_programs_write_it(tmp_path):
    content = """Creator "someone [at] home" Version 1
        graph [ # a comment
          edge [ source 5 target 7 ] edge [ source 7 target 5 ] edge [ source 7 target 8 ]
          node [ id 5 label "B &amp; é" side 1 graphics [ id 99 ] ]
          node [ id 7 label "A" side "left" ] node [ id 8 label "A" ]
        ]"""
    assert read(tmp_path, content) == [("A", "A"), ("A", "B & é")]
    assert labels_of(load(tmp_path, content, labels="side")) == {"A": "left", "B & é": 1}
    labelled = load(tmp_path, content, labels={5: "by key", "A": "by name"})
    assert labels_of(labelled) == {"A": "by name", "B & é": "by key"}


def test_graphml_names_types_and_defaults(tmp_path):
    content = """<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
        <key id="a" for="node" attr.name="name" attr.type="string"/>
        <key id="b" for="node" attr.name="age" attr.type="int"><default>7</default></key>
        <graph><node id="n0"><data key="a">Zoë</data><data key="b">30</data></node>
        <node id="n1"><data key="a">Ann</data></node><edge source="n0" target="n1"/></graph></graphml>"""
    assert read(tmp_path, content) == [("Ann", "Zoë")]
    assert labels_of(load(tmp_path, content, labels="age")) == {"Ann": 7, "Zoë": 30}


@pytest.mark.parametrize("entity", ['"x"', 'SYSTEM "other.txt"'])
def test_xml_entities_are_never_expanded(tmp_path, entity):
    (tmp_path / "other.txt").write_text("x")
    with pytest.raises(InputError, match="entities"):
        read(tmp_path, f"<!DOCTYPE graphml [<!ENTITY e {entity}>]><graphml><graph>&e;</graph></graphml>")


@pytest.mark.parametrize(
    "content",
    [
        "*Vertices 3\n*Edges\n1 2 0.5\n*Arcs\n3 2\n",
        "% note\n*Network n\n*vertices 3\n*arcslist\n2 1 3\n*Partition p\n*Vertices 3\n1\n1\n2\n",
        "*Vertices 3\n*Matrix\n0 1 0\n1 0 2\n0 0 0\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n% note\n3 3 2\n2 1\n3 2",
        "%MatrixMarket matrix coordinate real general\n3 3 4\n1 2 0.5\n3 2 -1\n1 3 0\n1 1 1\n",
        "%%MatrixMarket matrix array integer general\n3 3\n0\n1\n0\n0\n0\n1\n0\n0\n0\n",
    ],
)
def test_pajek_and_matrix_market_forms(tmp_path, content):
    assert read(tmp_path, content) == [(1, 2), (2, 3)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("graph [ node [ id 1 ]", "cut short"),
        ("graph [\nedge [ source 1 ] ]", "line 2: the edge has no 'target'"),
        ("graph [ ] graph [ ]", "second graph"),
        ("graph [" + " a [" * 200, "nest"),
        ("<graphml><graph><edge source='a'/></graph></graphml>", "no target"),
        ("<graphml><graph>", "not valid"),
        ("<html/>", "not <graphml>"),
        ("*Vertices 2\n*Edges\n1 x\n", "line 3: 'x' is not"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "square"),
        ("%%MatrixMarket matrix coordinate pattern general\n9 9 99999999999\n1 3\n", "promises"),
        ("%%MatrixMarket matrix coordinate pattern general\n9 9 2\n1 3\n", "not a valid Matrix Market"),
    ],
)
def test_broken_files_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("content", ["id,target\n1,8\n2,x y\n3,\n9,1\n", "Groups\n2\tx y\n1\t8\n", '1 8\n2 "x y"\n'])
def test_labels_from_a_file(tmp_path, content):
    (tmp_path / "labels").write_text(content)
    assert labels_of(load(tmp_path, "1 2\n2 3\n", labels=tmp_path / "labels")) == {1: 8, 2: "x y"}


def test_labels_from_a_mapping(tmp_path):
    assert labels_of(load(tmp_path, "1 2\n2 3\n", labels={"1": "a", 2: float("nan"), 3: "c"})) == {1: "a", 3: "c"}


@pytest.mark.parametrize(
    ("content", "message"), [("1,a\n1,b\n", "line 2.*another label"), ("1,a,b\n", "line 1"), ("7,a\n", "labels none")]
)
def test_bad_label_files(tmp_path, content, message):
    (tmp_path / "labels").write_text(content)
    with pytest.raises(InputError, match=message):
        labels_of(load(tmp_path, "1 2\n", labels=str(tmp_path / "labels")))


def test_an_unknown_attribute_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match="which have: id, side"):
        labels_of(load(tmp_path, "graph [ node [ id 1 side 2 ] ]", labels="sied"))


def test_gexf_names_types_and_defaults(tmp_path):
    content = """<gexf xmlns="http://gexf.net/1.3"><graph>
        <attributes class="node"><attribute id="0" title="age" type="integer"><default>7</default></attribute>
        </attributes>
        <attributes class="edge"><attribute id="0" title="kind" type="string"/></attributes>
        <nodes><node id="0" label="Zoë"><attvalues><attvalue for="0" value="30"/></attvalues></node>
        <node id="1" label="Ann"/><node id="2" label="Bo"/></nodes>
        <edges><edge source="0" target="1" type="directed"/><edge source="1" target="2" weight="0.0"/></edges>
        </graph></gexf>"""
    assert read(tmp_path, content) == [("Ann", "Bo"), ("Ann", "Zoë")]
    assert labels_of(load(tmp_path, content, labels="age", weight="weight")) == {"Ann": 7, "Zoë": 30}


def test_a_pajek_project_labels_its_vertices(tmp_path):
    content = '*Partition kinds.clu\n*Vertices 3\n1\n1\n2\n*Network\n*Vertices 3\n1 "a"\n2 "b"\n*Arcs\n1: 1 2\n2: 2 3\n'
    assert labels_of(load(tmp_path, content, labels="kinds")) == {"a": 1, "b": 1, 3: 2}


@pytest.mark.parametrize("form", ["graphml", "edgelist", "frame", "networkx"])
def test_positions_keep_their_order_when_a_file_is_renumbered(tmp_path, form):
    def order(people):
        graph = nx.path_graph([f"n{at}" for at in range(len(people))])
        if form in ("graphml", "edgelist"):
            loaded = load(tmp_path, "\n".join(getattr(nx, f"generate_{form}")(graph)))
        else:
            loaded = dp.graph(graph if form == "networkx" else nx.to_pandas_edgelist(graph), dp.Edge)
        return [people[int(node[1:])] for node in loaded._raw.edges.ids]

    everyone = list("abcdefghijklm")
    assert order(everyone[1:]) == [person for person in order(everyone) if person != "a"]


def test_the_rows_keep_their_direction_and_other_columns(tmp_path):
    graph = nx.DiGraph([("b", "a", {"weight": 2}), ("a", "c", {"weight": 5})])
    texts = ["\n".join(write(graph)) for write in WRITERS.values()]
    for text in [*texts, "weight,target,source\n2,a,b\n5,c,a\n", "x,a,b,c\na,0,0,5\nb,2,0,0\nc,0,0,0\n"]:
        (tmp_path / "graph").write_text(text)
        rows, _ = parse_file(tmp_path / "graph", Options("matrix" if text[0] == "x" else None, weight="weight"))
        found = zip(rows.ids[rows.sources], rows.ids[rows.targets], map(float, rows.columns["weight"]), strict=True)
        assert sorted(found) == [("a", "c", 5), ("b", "a", 2)]


def test_parquet_archives_and_standard_input(tmp_path, monkeypatch):
    pl.DataFrame({"when": [5, 6], "dst": [2, 3], "src": [1, 2]}).write_parquet(parquet := io.BytesIO())
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        packed.writestr("friends.adjlist", "2 1 3\n")
    for content in (
        parquet.getvalue(),
        gzip.compress(parquet.getvalue()),
        archive.getvalue(),
        zstd.compress(b"1 2\n2 3"),
    ):
        assert read(tmp_path, content) == [(1, 2), (2, 3)]
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert pairs(dp.read_graph("-", dp.Edge)) == [(1, 2), (2, 3)]


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(edge_set, "MAX_EDGES", 2)
    monkeypatch.setattr(formats, "MAX_ROWS_BYTES", 10)
    graph, frame = nx.path_graph(4), pl.DataFrame({"a": [1, 2, 3], "b": [2, 3, 4]})
    frame.write_parquet(parquet := io.BytesIO())
    for content in (parquet.getvalue(), "1 2\n2 3\n3 4\n", *("\n".join(write(graph)) for write in WRITERS.values())):
        with pytest.raises(InputError, match="the limit is 2"):
            read(tmp_path, content)
    with pytest.raises(InputError, match="the limit is 2"):
        dp.graph(frame.to_arrow().to_reader(), dp.Edge)
    with pytest.raises(InputError, match="the limit for an adjacency matrix"):
        read(tmp_path, "0 1 1\n1 0 1\n1 1 0\n", format="matrix")


def test_labels_from_frames(tmp_path):
    frame = pl.DataFrame({"id": [1, 2, 3], "group": ["a", None, "b"]})
    frame.write_parquet(tmp_path / "labels")
    indexed = frame.to_pandas().set_index("id")
    for labels in (
        frame,
        frame.lazy(),
        frame.to_arrow(),
        frame.to_pandas(),
        indexed,
        indexed["group"],
        tmp_path / "labels",
    ):
        assert labels_of(dp.graph([(1, 2), (2, 3)], dp.Edge, labels=labels)) == {1: "a", 3: "b"}
    with pytest.warns(UserWarning, match="labels= names none"):
        dp.graph([(1, 2)], dp.Edge, labels={"one": "a"})
    with pytest.raises(InputError, match="two columns"):
        dp.graph([(1, 2)], dp.Edge, labels=frame.with_row_index())


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,Action|Comedy\n2,a; b\n", {1: "Action|Comedy", 2: "a; b"}),
        ("1;0,5\nLee, Ann;x\n", {1: "0,5", "Lee, Ann": "x"}),
        ('Groups, by id\n\n"Lee, Ann",x\n', {"Lee, Ann": "x"}),
        ("1\ta b\n2 c\n", {1: "a b", 2: "c"}),
    ],
)
def test_each_line_of_labels_is_split_by_itself(tmp_path, content, expected):
    (tmp_path / "labels").write_text(content)
    assert labels_of(dp.graph([(1, 2), (2, "Lee, Ann")], dp.Edge, labels=tmp_path / "labels")) == expected


@pytest.mark.parametrize("form", ["pajek", "gml", "graphml", "gexf"])
def test_accents_in_declared_names_are_composed(tmp_path, form):
    graph = nx.Graph([(unicodedata.normalize("NFD", "Zoë"), "Bo")])
    assert read(tmp_path, "\n".join(WRITERS[form](graph))) == [("Bo", "Zoë")]


def test_another_format_is_no_empty_gml_graph(tmp_path):
    with pytest.raises(InputError, match="expected a GML graph"):
        read(tmp_path, "1 2\n", format="gml")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_edge_lists_come_in_parts(tmp_path, suffix):
    parts = [{"from": [1, 2], "to": [2, 5], "tie": [1, 0]}, {"to": ["a"], "from": ["2"], "tie": [3]}]
    for at, part in enumerate(parts):
        getattr(pl.DataFrame(part), f"write_{suffix}")(tmp_path / f"part-{at}.{suffix}")
    (tmp_path / "_SUCCESS").write_text("done")
    for path in (tmp_path, tmp_path / "part-*"):
        assert pairs(dp.read_graph(path, dp.Edge, weight="tie", missing=[])) == [(1, 2), (2, "a")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "id,from,to\n7,1,2\n", "b.csv": "2,3\n"}, "Only some parts"),
        ({"from=1/a.csv": "2,3\n"}, "columns="),
        ({"a.gml": "graph [ ]"}, "whole graph"),
    ],
)
def test_parts_that_may_not_be_one_edge_list_are_refused(tmp_path, files, message):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        dp.read_graph(tmp_path, dp.Edge)


def test_uuids_are_text_and_offsets_do_no_harm(tmp_path):
    first, second = UUID(int=10), UUID(int=11)
    ends = {"source": pa.array([first.bytes], pa.uuid()), "target": pa.array([second.bytes], pa.uuid())}
    table = pa.table(ends | {"at": [datetime.fromisoformat("2024-01-31T12:00+05:30")]})
    pq.write_table(table, path := tmp_path / "edges")
    for graph in (dp.read_graph(path, dp.Edge), dp.graph(table, dp.Edge), dp.graph(table.to_reader(), dp.Edge)):
        assert pairs(graph) == [(str(first), str(second))]


def test_queries_are_edge_lists_and_labels():
    edges, labels = "SELECT 7 AS id, 1 AS source, 2 AS target", "SELECT 1 AS id, 'a' AS side"
    with closing(sqlite3.connect(":memory:")) as database:
        for run in (duckdb.sql, lambda query: duckdb.connect().execute(query), database.execute):
            graph = dp.graph(run(edges), dp.Edge, labels=run(labels))
            assert (pairs(graph), labels_of(graph)) == ([(1, 2)], {1: "a"})
    for broken in (duckdb.sql("SELECT error('no') AS a, 1 AS b"), pl.LazyFrame({"a": ["x"], "b": [1]}).cast(pl.Int8)):
        with pytest.raises(InputError, match="cannot be read"):
            dp.graph(broken, dp.Edge)


def test_a_null_in_a_frame_is_an_empty_id():
    frame = pl.DataFrame({"from": [1, 2], "to": [2, None]})
    for data in (frame, frame.to_pandas(), frame.to_arrow(), frame.to_dict(as_series=False)):
        assert pairs(dp.graph(data, dp.Edge, missing=[""])) == [(1, 2)]
