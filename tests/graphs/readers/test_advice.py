"""Files that are easily misread. Each is read right, or names options, and those options then give the right graph."""

import ast
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import typedp as dp
from tests.graphs.readers.reading import pairs, read

pytestmark = pytest.mark.filterwarnings("error")

RING = [[int((i - j) % 6 in (1, 5)) for j in range(6)] for i in range(6)]
RING_EDGES = [(0, 1), (0, 5), (1, 2), (2, 3), (3, 4), (4, 5)]
NAMES = [f"id{i}" for i in range(6)]
NAMED_EDGES = [(NAMES[a], NAMES[b]) for a, b in RING_EDGES]
PATH = [(1, 2), (2, 3)]
PAJEK = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs\n'
KARATE = nx.karate_club_graph()
TIES = sorted(KARATE.edges)
PAIRS = [(a, b) for a in KARATE for b in KARATE if a < b]


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def two_modes(*edges):
    return [((1, first), (2, second)) for first, second in edges]


CASES = {
    "contacts": (lines([(7000 + 20 * t, 1 + t % 2, 2 + t % 2, "X", "Y") for t in range(6)], "\t"), PATH),
    "contacts in seconds": (lines((100 + t, *tie) for t, tie in enumerate(TIES)), TIES),
    "dates first": (lines(((f"2024-01-{1 + t % 28:02}", *tie) for t, tie in enumerate(TIES)), ","), TIES),
    "dates under a header": ("day,who,whom\n2024-01-01,1,2\n2024-01-02,2,3\n", PATH),
    "two times first": ("began,ended,speaker,listener\n0.5,0.5,1,2\n1.5,1.5,2,3\n", PATH),
    "row numbers first": (
        lines([("n", "a", "b"), *((t, f"p{a}", f"p{b}") for t, (a, b) in enumerate(TIES))], ","),
        [(f"p{a}", f"p{b}") for a, b in TIES],
    ),
    "pandas' index under other names": (pd.DataFrame(TIES, columns=["a", "b"]).to_csv(), TIES),
    "a relation between": ("A pp B\nB pp C\nA pp C\n", [("A", "B"), ("A", "C"), ("B", "C")]),
    "a bare matrix": (lines(RING), RING_EDGES),
    "a matrix under a header": (lines([NAMES, *RING], ","), NAMED_EDGES),
    "a matrix with numbered rows": (pd.DataFrame(RING, columns=NAMES).to_csv(), NAMED_EDGES),
    "a matrix with names": (pd.DataFrame(RING, NAMES, NAMES).to_csv(index_label="who", sep=";"), NAMED_EDGES),
    "a matrix from R": (pd.DataFrame(RING, NAMES, NAMES).to_csv(index_label=False, sep=" "), NAMED_EDGES),
    "a matrix from pandas": (pd.DataFrame(RING).to_csv(), RING_EDGES),
    "a matrix under numbers": (pd.DataFrame(RING).to_csv(index=False), RING_EDGES),
    "a matrix with blanks": (pd.DataFrame(RING, NAMES, NAMES).replace(0, "").to_csv(), NAMED_EDGES),
    "a matrix under a title": ("Who knows whom\n\n" + lines(RING, ","), RING_EDGES),
    "a matrix from savetxt": (lines([f"{cell:.18e}" for cell in row] for row in RING), RING_EDGES),
    "a matrix with weights": (lines(nx.to_numpy_array(KARATE).tolist()), TIES),
    "a large matrix": (lines(np.eye(150, k=1, dtype=int) * 3), [(i, i + 1) for i in range(149)]),
    "a matrix of two modes": ("1 1 0\n0 1 0\n0 0 1\n0 0 1\n", two_modes((0, 0), (0, 1), (1, 1), (2, 2), (3, 2))),
    "people and events": (
        ",fair,ball\nann,1,0\nbo,1,1\ncy,0,0\n",
        two_modes(("ann", "fair"), ("bo", "ball"), ("bo", "fair")),
    ),
    "an adjacency list": ("\n".join(nx.generate_adjlist(KARATE)), TIES),
    "neighbours after a colon": ("1: 2, 3\n2: 1\n3: 1\n", [(1, 2), (1, 3)]),
    "a regular adjacency list": (lines((i, (i + 1) % 6, (i - 1) % 6) for i in range(6)), RING_EDGES),
    "named neighbours": ("ann,bo,cy\nbo,ann\ncy,ann\n", [("ann", "bo"), ("ann", "cy")]),
    "0 for no tie": (
        lines([("ego", "alter", "tie"), *((i, j, RING[i][j]) for i in range(6) for j in range(6))], ","),
        RING_EDGES,
    ),
    "0 without a header": (lines((i, j, RING[i][j]) for i in range(6) for j in range(i)), RING_EDGES),
    "NULL among text": ("source,target\nann,bo\nbo,NULL\ncy,NULL\n", [("ann", "bo")]),
    "NA among numbers": ("1,2\n2,NA\n2,3\n", PATH),
    "a code for no one": ("1,2\n2,-99\n2,3\n", PATH),
    "an empty cell": ("from,to\n1,2\n4,\n2,3\n", PATH),
    "users and films": ("userId,movieId\n1,1\n1,2\n2,1\n", two_modes((1, 1), (1, 2), (2, 1))),
    "users and films without a header": (
        "".join(f"{user} {film}\n" for user in range(1, 4) for film in range(1, 9)),
        two_modes(*((user, film) for user in range(1, 4) for film in range(1, 9))),
    ),
    "two modes in Matrix Market": (
        "%%MatrixMarket matrix coordinate pattern general\n2 3 2\n1 1\n2 3\n",
        two_modes((1, 1), (2, 3)),
    ),
    "a size in a comment": ("%%MatrixMarket matrix coordinate pattern symmetric\n% 3 3 2\n2 1\n3 2\n", PATH),
    "an undeclared vertex": (PAJEK + "1 2\n1 7\n", [("a", "b")]),
    "an undeclared node": (
        "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] edge [ source 1 target 9 ] ]",
        [(1, 2)],
    ),
    "Pajek under a title": ("Three people and their ties\n\n" + PAJEK + "1 2\n2 3\n", [("a", "b"), ("b", "c")]),
    "a no-break space": ("ann\u00a0lee bo\nbo cy\n", [("ann lee", "bo"), ("bo", "cy")]),
    "ticks among the ids": (lines((t // 4, *tie) for t, tie in enumerate(TIES * 9)), TIES),
    "layers first": (lines((1 + t // 30, *tie, 1) for t, tie in enumerate(TIES)), TIES),
    "ids in steps of ten": (lines((10 * a, 10 * b, 20) for a, b in TIES), [(10 * a, 10 * b) for a, b in TIES]),
    "sizes first": ("34 78\n" + lines(TIES), TIES),
    "arrows and weights": ("1 -> 2 5\n2 -> 3 [w=1];\n", PATH),
    "a lower triangle": (lines(row[: at + 1] for at, row in enumerate(RING)), RING_EDGES),
    "a matrix with a last comma": (pd.DataFrame(RING, NAMES, NAMES).to_csv().replace("\n", ",\n"), NAMED_EDGES),
    "a matrix of numeric ids": (
        pd.DataFrame(RING, range(10, 16), range(10, 16)).to_csv(index_label="who"),
        [(a + 10, b + 10) for a, b in RING_EDGES],
    ),
    "events without people": ("a,b,c\n1,0,0\n1,1,0\n", two_modes((0, "a"), (1, "a"), (1, "b"))),
    "neighbours in one cell": ("".join(f"{node}\t{' '.join(map(str, KARATE[node]))}\n" for node in KARATE), TIES),
    "neighbours in brackets": ("".join(f"{node}: {list(KARATE[node])}\n" for node in KARATE), TIES),
    "yes and no": (
        lines([("from", "to", "wave", "knows"), *((*p, 1, "yes" if p in TIES else "no") for p in PAIRS)], ","),
        TIES,
    ),
    "numbered columns": ("0,1\nann,bo\n", [("ann", "bo")]),
    "numeric ids": ("numeric_id_1,numeric_id_2\n1,2\n2,3\n", PATH),
    "a rule under the header": ("from to\n------------- ---\nann bo\n", [("ann", "bo")]),
    "a word among numbers": (lines([*TIES, (3, "refused")]), TIES),
    "nines for no one": (lines([*TIES, (3, 999), (4, -8)]), TIES),
    "quotes as text": ('from\tto\tnote\n1\t2\t"so\n2\t3\tplain\n3\t4\t12"\n', [*PATH, (3, 4)]),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_following_the_first_advice_gives_the_right_graph(tmp_path, case):
    content, expected = CASES[case]
    options = {}
    for _ in range(4):
        try:
            found = read(tmp_path, content, **options)
            break
        except (dp.InputError, UserWarning) as problem:
            advice = re.search(r'(\w+)=("\w*"|\(.*?\)|\[.*?\]|\w+)', str(problem))
            assert advice and advice[1] not in options, problem
            options[advice[1]] = ast.literal_eval(advice[2])
            if " and bipartite=True" in str(problem):
                options["bipartite"] = True
    assert found == expected


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("0 1 1\n1 0 1\n1 1 0\n", {"format": "edgelist"}, [(0, 1)]),
        ("from,to,weight\n1,2,0\n", {"weight": False}, [(1, 2)]),
        ("from,to\nNA,ZA\n", {"missing": []}, [("NA", "ZA")]),
        ("user_id,friend_id\n1,1\n1,2\n", {"header": True, "bipartite": False}, [(1, 2)]),
        ("2024-01-01,1,2\n2024-01-01,2,3\n", {"columns": (0, 1)}, [(1, "2024-01-01"), (2, "2024-01-01")]),
    ],
)
def test_an_option_also_confirms_the_plain_reading(tmp_path, content, options, expected):
    assert read(tmp_path, content, **options) == expected


def test_numbers_before_the_rows_of_two_modes_are_ids_only_if_they_cannot_be_ties(tmp_path):
    options = {"format": "matrix", "bipartite": True}
    assert read(tmp_path, "who,a,b\n7,1,0\n8,0,1\n", **options) == two_modes((7, "a"), (8, "b"))
    for unclear in ("who,a,b\n0,1,0\n1,0,1\n", "who,a,b\n7,1,0\n7,0,1\n"):
        with pytest.raises(dp.InputError, match="ids or ties"):
            read(tmp_path, unclear, **options)


def test_the_name_tells_lists_of_neighbours(tmp_path):
    assert read(tmp_path, "2 1 3\n4\n", "g.adjlist") == read(tmp_path, "2 pp 1 3\n4\n", "g.sif") == PATH


def test_frames_raise_the_same_doubts():
    ratings = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 1]})
    with pytest.warns(UserWarning, match="bipartite=True"):
        dp.graph(ratings, dp.Edge)
    assert pairs(dp.graph(ratings, dp.Edge, bipartite=True)) == two_modes((1, 1), (1, 2), (2, 1))
    dyads = pd.DataFrame({"ego": [1, 1, 2], "alter": [2, 3, 3], "tie": [True, False, True]})
    with pytest.warns(UserWarning, match="weight=2"):
        dp.graph(dyads, dp.Edge)
    assert (
        pairs(dp.graph(dyads, dp.Edge, weight=2))
        == pairs(dp.graph(dyads.to_dict("records"), dp.Edge, weight="tie"))
        == PATH
    )


@pytest.mark.parametrize(
    "options",
    [
        {"format": "csv"},
        {"weight": True},
        {"missing": "NA"},
        {"bipartite": 1},
        {"columns": (0, "a")},
        {"quoting": "no"},
    ],
)
def test_bad_options_are_named(tmp_path, options):
    with pytest.raises(dp.InputError, match=f"{next(iter(options))} must be"):
        read(tmp_path, "1 2\n", **options)


def test_numbers_before_the_rows_of_a_matrix_are_not_taken_for_two_modes(tmp_path):
    matrix = pd.DataFrame(RING)
    with pytest.raises(dp.InputError, match="write them above the columns too"):
        read(tmp_path, matrix.to_csv(header=False), format="matrix")
    assert read(tmp_path, matrix.to_csv(), format="matrix") == RING_EDGES


def test_a_lone_name_in_an_adjacency_list_is_no_edge(tmp_path):
    content = "Ann Lee\tBo Yu\nBo Yu\tWu, Cy\nCy Wu\n"
    with pytest.raises(dp.InputError, match=r'line 3: .Cy Wu. may be one id or several. Set separator="\\t"'):
        read(tmp_path, content, "a.adjlist")
    found = read(tmp_path, content, "a.adjlist", separator="\t")
    assert set(map(frozenset, found)) == {frozenset(["Ann Lee", "Bo Yu"]), frozenset(["Bo Yu", "Wu, Cy"])}


def test_an_adjacency_list_of_several_lines_to_a_node_is_refused(tmp_path):
    with pytest.raises(dp.InputError, match="attributes in braces"):
        read(tmp_path, "\n".join(nx.generate_multiline_adjlist(nx.path_graph("abc"))), "a.adjlist")


def test_the_totals_of_a_matrix_are_pointed_out(tmp_path):
    content = ",a,b,c,Total\na,0,1,0,1\nb,1,0,1,2\nc,0,1,0,1\nTotal,1,2,1,4\n"
    with pytest.warns(UserWarning, match=r"missing=\['Total'\]"):
        read(tmp_path, content, format="matrix")
    assert read(tmp_path, content, format="matrix", missing=["Total"]) == [("a", "b"), ("b", "c")]


def test_a_quote_in_a_name_that_igraph_wrote_as_pajek(tmp_path):
    assert read(tmp_path, '*Vertices 2\n1 "a &#34;b&#34;"\n2 "z"\n*Edges\n1 2\n') == [('a "b"', "z")]


class Weighted(dp.Schema):
    weight: dp.Col[int]


@pytest.mark.parametrize(
    ("name", "content", "options", "words"),
    [
        ("g", "Ann Lee E1 {}\nAnn Wu E2 {}\n", {}, "ids may hold spaces"),
        ("g", "1 2 {'weight': 3}\n", {"edge_schema": Weighted}, "attributes in braces"),
        ("g.adjlist", "Ann Lee,Bo\nBo,Di Wu\nDi Wu\n", {}, 'one id or several. Set separator=","'),
        ("g.tgf", "1 Ann\n2 Bo\n#\n1 2\n", {}, "is TGF"),
        ("g.lgl", "# a\nb 2\nc 3\n", {}, "is LGL"),
        ("g", "from,to\n1.23457E+17,5\n", {}, "rounded ids"),
        ("g", "1 2;\n2 3;\n", {"missing": [""], "header": False}, "dropped every row"),
        ("g", lines([range(30), range(1, 31)]), {}, "transpose"),
    ],
)
def test_what_no_option_mends_is_named(tmp_path, name, content, options, words):
    with pytest.raises((dp.InputError, UserWarning), match=words):
        read(tmp_path, content, name, **options)
