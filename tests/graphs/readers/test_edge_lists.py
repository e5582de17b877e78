import contextlib
import warnings
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import typedp as dp
from tests.graphs.readers.reading import pairs, read
from typedp.core.errors import InputError
from typedp.loading.graphs import edge_list

pytestmark = pytest.mark.filterwarnings("error")
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
NUMERIC = {
    "spaces": "1 2\n2 10\n10 1\n",
    "aligned": "   1    2\n   2   10  \n\n  10    1",
    "snap": "# Directed graph: a, b\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n2\t10\n# more\n10\t1\n7\t7\n",
    "konect": "% sym posweighted\n% 3 3 3\n1 2\t1 99\n2 10\t3 99\n1\t10\t1\n",
    "gephi": 'Id,Source,Target,Label\n0,1,2,"a, b"\n1,2,10,"two\nlines"\n2,10,1,\n',
    "networkx": "1 2 {'weight': 1, 'kind': 'a'}\n2 10 {}\n10 1 {}\n",
    "pandas index": ",0,1\n0,1,2\n1,2,10\n2,10,1\n",
    "r": '"","V1","V2"\n"1",1,2\n"2",2,1e+01\n"3",10,1\n',
    "floats": "1.0,2.0\n2.0,10.0\n1.000000000000000000e+01,1\n",
    "quoted": '"1","2"\n"2","10"\n"10","1"\n',
    "decimal commas": "1;2;0,5\n2;10;1,5\n10;1;2\n",
    "pipes": "1|2\n2|10\n10|1\n",
    "sep line": "sep=:\n1:2\n2:10\n10:1\n",
    "numbered header": "node_1,node_2\n1,2\n2,10\n10,1\n",
    "spaced header": "from to weight\n1 2 1\n2 10 1\n10 1 1\n",
    "title and header": "Calls from May to June,,\n,,\nSource , Target,\n1, 2,\n,,\n2, 10,\n10, 1,\n",
    "title": "Friends in class\n\n1,2\n2,10\n10,1\n",
    "title over spaces": "Friends in the class\n1 2\n2 10\n10 1\n",
    "title set apart": "Our friends\n\n1 2\n2 10\n10 1\n",
    "details": "Exported,today\n\nfrom,to\n1,2\n2,10\n10,1\n",
    "joined files": "source,target\n1,2\nsource,target\n2,10\n10,1\n",
    "arrows": "1 -> 2\n2->10;\n10 -- 1\n",
    "tuples": "(1, 2)\n(2, 10),\n['10', '1']\n",
    "inline comments": "1,2 # old\n2,10\n10,1\n",
}


@pytest.mark.parametrize("form", NUMERIC)
def test_every_form_gives_the_same_graph(tmp_path, form):
    assert read(tmp_path, NUMERIC[form]) == [(1, 2), (1, 10), (2, 10)]


@pytest.mark.parametrize(
    "content",
    ["Ann Lee,Bo\nBo,Zoë\n", "Ann Lee\tBo\nBo\tZoë\n", '"Ann Lee" Bo\nBo Zoë\n', 'From;To\n"Ann Lee";Bo\n Bo ;Zoë\n'],
)
def test_text_ids(tmp_path, content):
    assert read(tmp_path, content) == [("Ann Lee", "Bo"), ("Bo", "Zoë")]


def test_numbered_names_below_their_like_are_an_edge(tmp_path):
    assert read(tmp_path, "node0 node1\nnode1 node2\n") == [("node0", "node1"), ("node1", "node2")]


def test_an_id_is_read_by_itself(tmp_path):
    assert read(tmp_path, "10 9\n9 x\n007 7\n1.000 1\n") == [(1, "1.000"), (7, "007"), (9, 10), (9, "x")]
    assert read(tmp_path, f"{2**70} 1\n") == [(1, 2**70)]


def test_the_sides_of_a_konect_bipartite_graph_are_different_nodes(tmp_path):
    assert read(tmp_path, "% bip unweighted\n1 1\n2 1\n") == [((1, 1), (2, 1)), ((1, 2), (2, 1))]


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("who,whom\n1,2\n", "line 1.*header=True", {"header": True}, [(1, 2)]),
        ("a,b\n1,2\n", "line 1.*header=False", {"header": False}, [(1, 2), ("a", "b")]),
        ("user1,user2\nuser3,user4\n", "header=False", {"header": False}, [("user1", "user2"), ("user3", "user4")]),
        ("Table 1\n1 2\n", "header=True", {"header": True}, [(1, 2)]),
        ("Made,today\nfrom,to\n1,2\n", "line 2.*header=True", {"header": True}, [(1, 2)]),
        ("a,b;c\nc;a,b\n", "separator=", {"separator": ";"}, [("a,b", "c")]),
        ("#a,#b\n#b,c\n", "comments=", {"comments": ""}, [("#a", "#b"), ("#b", "c")]),
        ("a b\na,c\nc,a\n", "skip_lines=", {"skip_lines": 1}, [("a", "c")]),
        ('"from" "to"\n"1" 5 6\n', "columns=", {"columns": (1, 2)}, [(5, 6)]),
        ("when,who,whom\n0,1,2\n", "header=", {"columns": ("Whom", "who")}, [(1, 2)]),
        ("", "empty.*header=False", {"header": False}, []),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(tmp_path, content, message, options, expected):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
    assert read(tmp_path, content, **options) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2\n3\n4 5\n", "line 2: an edge needs two"),
        (",2,9\n2,3,9\n3,4,9\n5,,9\n", "line [14]: an edge needs two"),
        ("1,2\n2,3\n3 4\n", "line 3.*not split like"),
        ("1,2\n2,NA\n", "NA among its numeric ids"),
        ("1,2\n2,3\nTotal,5\n", "line 3.*totals"),
        ("1,2\n#REF!,3\n", "line 2.*spreadsheet error"),
        ('1,2\n2,"3\n3,4\n', "line 2.*quote"),
        ("0,1,1\n1,0,0\n1,0,0\n", "adjacency matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "adjacency matrix"),
        ("(0, 0) (0, 1)\n(0, 1) (1, 1)\n", "bracket"),
        ("p edge 2 1\ne 1 2\n", "DIMACS"),
        ('{"nodes": []}', "JSON"),
    ],
)
def test_broken_lists_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


ids = st.sampled_from(["1", "2", "10", "02", "1.0", "a", "b", "c d", "é", '"a"', '"x,y"', " 3", "#", "user1", "user2"])
rows = st.builds(
    lambda first, second, extra, mark: mark.join([first, second, *extra]),
    ids,
    ids,
    st.lists(st.sampled_from(["1", "0,5", "w", ""]), max_size=1),
    st.shared(st.sampled_from([",", ";", " ", "\t"])) | st.sampled_from([",", " "]),
)


def outcome(folder, lines, **options):
    with contextlib.suppress(InputError), warnings.catch_warnings(action="ignore"):
        return read(folder, "\n".join(lines) + "\n", **options)


@SEEDED
@given(st.lists(rows, min_size=1, max_size=4), st.sampled_from([None, ",", " ", "\t"]))
def test_polars_and_python_split_alike(tmp_path_factory, lines, separator):
    folder = tmp_path_factory.getbasetemp()
    quick = outcome(folder, lines, header=False, separator=separator)
    with mock.patch.object(edge_list._Reader, "_split_plain_block", return_value=None):
        assert outcome(folder, lines, header=False, separator=separator) == quick


@pytest.mark.parametrize(("content", "header"), [("a b\n1,2\n", False), ("who whom kind\n1 2\n2 3\n", True)])
def test_the_header_option_never_drops_an_edge_as_a_title(tmp_path, content, header):
    with pytest.raises(InputError, match=r"line 1.*skip_lines="):
        read(tmp_path, content, header=header)


def test_a_title_as_wide_as_the_rows_is_doubted(tmp_path):
    content = "Friends in class\n\nann bo 1\nbo cy 2\n"
    with pytest.warns(UserWarning, match="line 1.*skip_lines="):
        read(tmp_path, content, header=False)
    assert read(tmp_path, content, header=False, skip_lines=1) == [("ann", "bo"), ("bo", "cy")]


def test_one_source_for_all_edges_is_no_clock(tmp_path):
    with warnings.catch_warnings(action="ignore"):
        assert read(tmp_path, "0 1 4\n0 2 3\n0 3 1\n0 4 2\n") == [(0, 1), (0, 2), (0, 3), (0, 4)]


def test_only_the_lines_near_an_odd_one_are_split_in_python(tmp_path):
    lines = [f"{i} {i + 1}\n" + {5000: "\n", 30_000: "# note\n"}.get(i, "") for i in range(50_000)]
    with mock.patch.object(edge_list, "own_separator", wraps=edge_list.own_separator) as slowly:
        assert read(tmp_path, "".join(lines)) == [(i, i + 1) for i in range(50_000)]
    assert 0 < slowly.call_count < 5000


def test_blocks_join_without_loss(tmp_path, monkeypatch):
    monkeypatch.setattr(edge_list, "_BLOCK_BYTES", 20)
    content = "".join(f'{i},{i + 1},"a\nb"\n' if i % 7 == 3 else f"{i},{i + 1},\n" for i in range(50))
    assert read(tmp_path, content) == [(i, i + 1) for i in range(50)]


@pytest.mark.parametrize(
    ("name", "edges", "max_degree"),
    [
        ("facebook_combined.txt", 88234, 1045),
        ("ca-GrQc.txt", 14484, 81),
        ("ca-HepTh.txt.gz", 25973, 65),
        ("email-Enron.txt.gz", 183831, 1383),
        ("deezer_HU_edges.csv", 222887, 112),
        ("lastfm_asia_edges.csv", 27806, 216),
        ("soc-sign-bitcoinalpha.csv", 14124, 511),
        ("out.moreno_train_train", 243, 29),
        ("soc-dolphins.mtx", 159, 12),
        ("dolphins.gml", 159, 12),
        ("lesmis.graphml", 254, 36),
        ("lesmis.net", 254, 36),
    ],
)
def test_published_networks(shared_data, name, edges, max_degree):
    found = dp.read_graph(shared_data / name, dp.Edge)._raw.edges
    assert (len(found.low), np.bincount(np.concatenate([found.low, found.high])).max()) == (edges, max_degree)


def test_one_network_in_two_formats_has_one_order(shared_data):
    graphml, pajek = (pairs(dp.read_graph(shared_data / name, dp.Edge)) for name in ("lesmis.graphml", "lesmis.net"))
    assert graphml == pajek
