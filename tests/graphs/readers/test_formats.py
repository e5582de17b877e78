from itertools import permutations

import networkx as nx
import pytest

from tests.graphs.readers.reading import pairs, parse, read
from typedp.core.errors import InputError
from typedp.loading.graphs.labels import node_labels

EDGES = [(9, 10), (10, "Ann Lee"), ("Ann Lee", "Zoë")]
WRITERS = {"gml": nx.generate_gml, "graphml": nx.generate_graphml, "pajek": nx.generate_pajek}


@pytest.mark.parametrize("form", WRITERS)
def test_the_order_of_the_node_list_does_not_matter(tmp_path, form):
    for nodes in permutations([9, 10, "Ann Lee", "Zoë"]):
        graph = nx.MultiDiGraph()
        graph.add_nodes_from([*nodes, "alone"])
        graph.add_edges_from([*EDGES, (10, 9), (10, 9), (9, 9)])
        assert read(tmp_path, "\n".join(WRITERS[form](graph))) == EDGES


def test_gml_as_other_programs_write_it(tmp_path):
    parsed = parse(
        tmp_path,
        """Creator "someone [at] home" Version 1
        graph [ # a comment
          edge [ source 5 target 7 ] edge [ source 7 target 5 ] edge [ source 7 target 8 ]
          node [ id 5 label "B &amp; é" side 1 graphics [ id 99 ] ]
          node [ id 7 label "A" side "left" ] node [ id 8 label "A" ]
        ]""",
    )
    assert pairs(parsed) == [("A", "A"), ("A", "B & é")]
    assert node_labels(parsed, "side") == ["left", None, 1]
    assert node_labels(parsed, {5: "by key", "A": "by name"}) == ["by name", "by name", "by key"]


def test_graphml_names_types_and_defaults(tmp_path):
    parsed = parse(
        tmp_path,
        """<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
        <key id="a" for="node" attr.name="name" attr.type="string"/>
        <key id="b" for="node" attr.name="age" attr.type="int"><default>7</default></key>
        <graph><node id="n0"><data key="a">Zoë</data><data key="b">30</data></node>
        <node id="n1"><data key="a">Ann</data></node><edge source="n0" target="n1"/></graph></graphml>""",
    )
    assert pairs(parsed) == [("Ann", "Zoë")]
    assert node_labels(parsed, "age") == [7, 30]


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
        ("<gexf/>", "not <graphml>"),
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
    assert node_labels(parse(tmp_path, "1 2\n2 3\n"), tmp_path / "labels") == [8, "x y", None]


def test_labels_from_a_mapping(tmp_path):
    assert node_labels(parse(tmp_path, "1 2\n2 3\n"), {"1": "a", 2: float("nan"), 3: "c"}) == ["a", None, "c"]


@pytest.mark.parametrize(
    ("content", "message"), [("1,a\n1,b\n", "line 2.*another label"), ("1,a,b\n", "line 1"), ("7,a\n", "labels none")]
)
def test_bad_label_files(tmp_path, content, message):
    (tmp_path / "labels").write_text(content)
    with pytest.raises(InputError, match=message):
        node_labels(parse(tmp_path, "1 2\n"), str(tmp_path / "labels"))


def test_an_unknown_attribute_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match="which have: id, side"):
        node_labels(parse(tmp_path, "graph [ node [ id 1 side 2 ] ]"), "sied")
