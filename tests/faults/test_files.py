"""Ordinary files that are easily misread or refused, and neighbouring files that could load far apart.

Values are read through releases whose noise is negligible.
"""

import warnings
from datetime import datetime
from functools import partial
from pathlib import Path

import networkx as nx
import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import typedp as dp

HUGE = 1e9
RING = [[int((i - j) % 6 in (1, 5)) for j in range(6)] for i in range(6)]


class Person(dp.Schema):
    age: dp.Col[int]
    town: dp.Col[str]


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def exact(analysis, data):
    return dp.Budget(epsilon=HUGE).run(analysis, data, epsilon=HUGE)


def edges(graph):
    return round(exact(dp.graphs.edges, graph))


def rows(table):
    return round(exact(dp.stats.count, table))


def lines(items, separator=" "):
    return "".join((item if isinstance(item, str) else separator.join(map(str, item))) + "\n" for item in items)


def judge(measure, right, may_ask):
    """`may_ask`: an error or a warning that names an option is right too, since the file is ambiguous."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = measure()
        except dp.InputError as error:
            return may_ask or f"refused: {error}"
    asked = may_ask and any("=" in str(warning.message) for warning in caught)
    return value == right or asked or f"got {value}, not {right}"


def graph_file(name, content, right, may_ask=True, **options):
    write({name: content})
    return judge(lambda: edges(dp.read_graph(name, dp.Edge, **options)), right, may_ask)


def table_file(name, content, right, may_ask=True, **options):
    write({name: content})
    return judge(lambda: rows(dp.read_table(name, Person, **options)), right, may_ask)


def triangle_file(content):
    write({"edges.txt": content})
    return judge(lambda: round(exact(dp.graphs.triangles, dp.read_graph("edges.txt", dp.Edge))), 1, True)


def neighbours(count, smaller, larger):
    """If both files load, their counts differ by at most 1."""
    write({"a.txt": lines(smaller), "b.txt": lines(larger)})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            a, b = count("a.txt"), count("b.txt")
        except dp.InputError:
            return True
    return abs(a - b) <= 1 or f"one row moves the count from {a} to {b}"


def edges_in(path, **options):
    return edges(dp.read_graph(path, dp.Edge, **options))


def int96():
    class Row(dp.Schema):
        until: dp.Col[datetime]

    pq.write_table(
        pa.table({"until": [datetime(9999, 12, 31)]}),
        "t.parquet",
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    return judge(lambda: rows(dp.read_table("t.parquet", Row).where(Row.until.year() == 9999)), 1, False)


def parquet_folder():
    write({"t/_SUCCESS": ""})
    for part in range(2):
        pl.DataFrame({"age": [30], "town": ["Ash"]}).write_parquet(f"t/part-{part}.parquet")
    return judge(lambda: rows(dp.read_table("t", Person)), 2, False)


def workbook():
    book = openpyxl.Workbook()
    for row in (["Residents"], [], ["Age", "Town"], [30, "Ash"], [41, "Elm"]):
        book.active.append(row)
    book.save("t.xlsx")
    return judge(lambda: rows(dp.read_table("t.xlsx", Person)), 2, False)


def other_code_page():
    write({"t.csv": "age,town\n30,Łódź\n".encode("cp1250")})
    return judge(lambda: rows(dp.read_table("t.csv", Person).where(Person.town == "Łódź")), 1, True)


def labelled(labels, may_ask):
    return judge(lambda: edges(dp.graph([(1, 2), (2, 3)], dp.Edge, labels=labels).subgraph(["a"])), 1, may_ask)


def label_separators():
    pairs = [(2 * i, 2 * i + 1) for i in range(1, 201)]
    labels = [f"{i}\tx" for i in range(2, 51)] + [f"{i} x" for i in range(51, 402)]

    def inside(path):
        graph = dp.graph(pairs, dp.Node, labels=path).subgraph(["x"])
        return round(dp.Budget(epsilon=HUGE).run(dp.graphs.edges, graph, epsilon=HUGE, max_degree=1))

    return neighbours(inside, labels, ["1\tx", *labels])


CHAIN = ["who,whom", *(f"user{i},user{i + 1}" for i in range(10, 108))]
TAGGED = [f"p{i} q{i} family" for i in range(45)] + [f"hub n{i}" for i in range(55)]
PAIRS = [f"ann{i} bo{i}" for i in range(90)] + ["ann0 cy"]
SHORT = [str(20 + i % 50) for i in range(98)] + ["40,x"] * 10
PAJEK = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs\n'

CASES = {
    # One row could change how the others are read.
    "an edge that looks like a header, with header=True": partial(
        neighbours, partial(edges_in, header=True), CHAIN, [*CHAIN, "user1,user2"]
    ),
    "an edge that looks like a header": partial(neighbours, edges_in, PAIRS, [*PAIRS, "ego alter 2"]),
    "edges taken for titles": partial(neighbours, edges_in, TAGGED, ["hub zed", *TAGGED]),
    "short rows taken for titles": partial(
        neighbours,
        lambda path: rows(dp.read_table(path, Person, header=False, separator=",", on_bad_cell="null")),
        SHORT,
        ["33,y", *SHORT],
    ),
    "a label file's separator by majority": label_separators,
    "a row that starts like a zlib stream": partial(table_file, "t.csv", "town,age\nx^2,30\nAsh,41\n", 2, False),
    # Easily misread.
    "contacts with the time first": partial(
        graph_file, "c.dat", lines([(7000 + 20 * t, 1 + t % 2, 2 + t % 2, "X", "Y") for t in range(6)], "\t"), 2
    ),
    "a matrix under a header": partial(graph_file, "m.csv", lines([[f"id{i}" for i in range(6)], *RING], ","), 6),
    "a matrix with numbered rows": partial(
        graph_file,
        "m.csv",
        lines([["", *(f"id{i}" for i in range(6))], *([i, *r] for i, r in enumerate(RING))], ","),
        6,
    ),
    "a matrix from savetxt": partial(graph_file, "m.txt", lines([f"{cell:.18e}" for cell in row] for row in RING), 6),
    "a matrix with weights": partial(graph_file, "m.txt", lines([3 * cell for cell in row] for row in RING), 6),
    "a matrix of two modes": partial(graph_file, "m.txt", "1 1 0\n0 1 1\n1 0 1\n0 0 1\n", 7),
    "an adjacency list": partial(graph_file, "n.txt", "1 2 3 4 5\n2 1 3\n3 1 2\n4 1 5\n5 1 4\n", 6),
    "every pair, with 0 for no tie": partial(
        graph_file,
        "d.csv",
        lines([("ego", "alter", "tie"), *((i, j, RING[i][j]) for i in range(6) for j in range(6))], ","),
        6,
    ),
    "times before the ends, with header=True": partial(
        graph_file, "s.csv", "began,ended,speaker,listener\n0.5,0.5,1,2\n1.5,1.5,2,3\n", 2, header=True
    ),
    "arrows": partial(triangle_file, "1 -> 2\n2 -> 3\n1 -> 3\n"),
    "printed tuples": partial(triangle_file, "(1, 2)\n(2, 3)\n(1, 3)\n"),
    "a relation between the ends": partial(triangle_file, "A pp B\nB pp C\nA pp C\n"),
    "NULL among text ids": partial(graph_file, "e.csv", "source,target\nann,bo\nbo,NULL\ncy,NULL\n", 1),
    "users and films that share numbers": partial(
        graph_file, "r.csv", "userId,movieId\n1,1\n1,2\n2,1\n", 3, columns=("userId", "movieId")
    ),
    "a no-break space in an id": partial(triangle_file, "ann\u00a0lee bo\nbo cy\ncy ann\u00a0lee\n"),
    "a Greek question mark": partial(table_file, "t.csv", "age;town\n30;πού\u037e εδώ\n41;Ash\n", 2, False),
    "a Pajek edge to an undeclared vertex": partial(graph_file, "g.net", PAJEK + "1 2\n1 7\n", 1),
    "a TSV without quoting": partial(
        table_file, "t.tsv", 'age\ttown\n1\t"starts so\n2\tplain\n3\tis 12"\n4\tplain\n', 4
    ),
    "another code page": other_code_page,
    "Spark's timestamps": int96,
    "labels in a frame": partial(
        labelled, pl.DataFrame({"id": [1, 2, 3], "group": ["a", "a", "b"]}).to_pandas(), False
    ),
    "labels that match no node": partial(labelled, {"one": "a", "two": "a"}, True),
    # Easily refused.
    "a Pajek project": partial(
        graph_file, "g.paj", "*Partition kinds\n*Vertices 3\n1\n1\n2\n*Network pond\n" + PAJEK + "1 2\n2 3\n", 2, False
    ),
    "Pajek relations": partial(graph_file, "g.net", PAJEK + "1: 1 2\n2: 2 3\n", 2, False),
    "Pajek under a title": partial(
        graph_file, "g.net", "Three people and their ties\n\n" + PAJEK + "1 2\n2 3\n", 2, False
    ),
    "Matrix Market's size in a comment": partial(
        graph_file, "g.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n% 3 3 2\n2 1\n3 1\n", 2, False
    ),
    "GEXF": partial(graph_file, "g.gexf", "\n".join(nx.generate_gexf(nx.path_graph(3))), 2, False),
    "R's row names": partial(table_file, "t.txt", '"age" "town"\n"1" 30 "Ash"\n"2" 41 "Elm"\n', 2, False),
    "JSON Lines": partial(table_file, "t.jsonl", '{"age": 30, "town": "Ash"}\n{"town": "Elm", "age": 41}\n', 2, False),
    "a folder of Parquet parts": parquet_folder,
    "a workbook": workbook,
}


@pytest.mark.parametrize("name", CASES)
def test_each_file_is_read_right_or_names_an_option(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert CASES[name]() is True
