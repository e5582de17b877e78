"""Two files that differ by one row, and both load, differ by that row. Damaged files raise only `InputError`.

TYPEDP_READER_TRIALS=20000 widens the search.
"""

import contextlib
import io
import os
import random

import networkx as nx
import polars as pl
import pytest

import typedp as dp
from tests.graphs.readers.reading import labels_of, load, read

pytestmark = pytest.mark.filterwarnings("ignore")

TRIALS = int(os.environ.get("TYPEDP_READER_TRIALS", "500"))
PLAIN = ["1", "2", "3", "10", "ann", "bo", "cy", "Friends"]
ODD = [
    "user1",
    "user2",
    "user7",
    "ego",
    "alter",
    "from",
    "to",
    "0",
    "c d",
    "a,b",
    "x;y",
    '"x',
    'x"',
    '"q"',
    "#t",
    "",
    "NA",
]
ODD += ["x^", "\ufeff1", "é", "->", "(1", "2)", "0.5", "family", "Total", "a\u00a0b", "\u037e", "%", "{}", "-"]
MARKS = [",", ";", " ", "\t", "|"]
OPTIONS = {
    "header": [True, False],
    "separator": MARKS,
    "columns": [(0, 1), (1, 2), ("from", "to")],
    "weight": [2, False],
    "bipartite": [True],
    "missing": [[], ["NA", ""]],
    "comments": ["", "#"],
    "quoting": [False],
    "format": ["edgelist"],
}


def make_row(choose, mark, words, width):
    cells = [choose.choice(ODD if choose.random() < 0.12 else words) for _ in range(width)]
    return mark.join(cells)


def any_row(choose, mark):
    if choose.random() < 0.3:
        return choose.choice([mark, *MARKS]).join(
            choose.choice([("from", "to"), ("user1", "user2"), ("w", "ego", "alter")])
        )
    return make_row(choose, choose.choice([mark] * 5 + MARKS), choose.choice([PLAIN, ODD]), choose.randint(1, 4))


def attempt(load, *arguments, **options):
    with contextlib.suppress(dp.InputError):
        return load(*arguments, **options)


def test_one_more_row_adds_at_most_one_edge(tmp_path):
    choose, compared = random.Random(0), 0
    for _ in range(TRIALS):
        mark, words, width = choose.choice(MARKS), choose.choice([PLAIN, PLAIN[:4], PLAIN[4:]]), choose.randint(2, 3)
        options = {name: choose.choice(values) for name, values in OPTIONS.items() if choose.random() < 0.15}
        top = choose.choice([[], [], ["Friends in the class"], ["Our friends", ""], ["Made,today", ""]])
        if choose.random() < 0.15:
            options["skip_lines"] = len(top)
        has_header = options.get("header", choose.random() < 0.3)
        if has_header:
            top = [*top, mark.join(choose.choice([("from", "to"), ("who", "whom"), ("id", "from", "to")]))]
        rows = [make_row(choose, mark, words, width) for _ in range(choose.choice([1, 2, 3, 5, 8]))]
        rows = rows * 40 if choose.random() < 0.03 else rows
        if (before := attempt(read, tmp_path, "\n".join([*top, *rows]), **options)) is None:
            continue
        for _ in range(3):
            row, at = any_row(choose, mark), choose.choice([0, len(rows), choose.randint(0, len(rows))])
            # A line that names the columns, with no row above it, is the header.
            names_columns = any(name in row for name in ("alter", "to", "user2")) or row[1:4:2] == "01"
            if at == 0 and names_columns and not has_header and "header" not in options:
                continue
            larger = "\n".join([*top, *rows[:at], row, *rows[at:]])
            if (after := attempt(read, tmp_path, larger, **options)) is not None:
                compared += 1
                assert [edge for edge in after if edge in before] == before, (larger, row, options)
                assert len(after) <= len(before) + 1, (larger, row, options)
    assert compared > TRIALS / 4


class Scored(dp.Schema):
    source: dp.Col[str]
    target: dp.Col[str]
    score: dp.Col[int]


MODEL_OPTIONS = {
    "directed": [True],
    "nodes": [[1, 2, 3, "ann", "bo", "from", "to", "score", "user1"]],
    "bipartite": [True],
    "header": [True, False],
    "missing": [["NA", ""]],
    "merge": ["first", "sum", "max"],
    "on_bad_cell": ["null"],
}


def test_one_more_row_changes_at_most_one_arc_or_its_attributes(tmp_path):
    choose, compared = random.Random(0), 0

    def records(rows, options):
        graph = load(tmp_path, "\n".join(rows), edge_schema=Scored, **options)
        return {tuple(row.values()) for row in graph.edge_table(Scored)._rows.records()}

    for _ in range(TRIALS // 3):
        mark, words = choose.choice(MARKS), choose.choice([PLAIN, PLAIN[:4], PLAIN[4:]])
        options = {name: choose.choice(values) for name, values in MODEL_OPTIONS.items() if choose.random() < 0.3}
        top = [mark.join(["from", "to", "score"])] * options.get("header", choose.random() < 0.5)
        rows = [make_row(choose, mark, words, 2) + mark + choose.choice("0017") for _ in range(choose.randint(1, 6))]
        if (before := attempt(records, top + rows, options)) is None:
            continue
        for row in (any_row(choose, mark), make_row(choose, mark, words, 3), make_row(choose, mark, ODD, 3)):
            at = choose.randint(0 if top or "header" in options else 1, len(rows))
            if (after := attempt(records, [*top, *rows[:at], row, *rows[at:]], options)) is not None:
                compared += 1
                assert len({record[:2] for record in before ^ after}) <= 1, (top, rows, row, at, options)
    assert compared > TRIALS / 10


def test_one_more_line_adds_at_most_one_node_to_a_roster(tmp_path):
    choose, compared = random.Random(0), 0

    def roster(rows):
        (tmp_path / "roster").write_text("\n".join(rows))
        return set(dp.graph([], dp.Edge, nodes=tmp_path / "roster").roster())

    for _ in range(TRIALS):
        mark, width = choose.choice(MARKS), choose.randint(1, 2)
        rows = ["id"] * choose.randint(0, 1) + [make_row(choose, mark, PLAIN, width) for _ in range(3)]
        at, row = choose.randint(0, len(rows)), choose.choice([any_row(choose, mark)] * 4 + ["name"])
        before, after = attempt(roster, rows), attempt(roster, [*rows[:at], row, *rows[at:]])
        if before is not None and after is not None:
            compared += 1
            assert before <= after and len(after) <= len(before) + 1, (rows, row, at)
    assert compared > TRIALS / 4


@pytest.mark.parametrize(
    ("rows", "extra", "options"),
    [
        (["who,whom", *(f"user{i},user{i + 1}" for i in range(10, 108))], "user1,user2", {"header": True}),
        (["who,whom", "a,b", "c,d"], "from,to", {"header": True}),
        ([f"ann{i} bo{i}" for i in range(90)] + ["ann0 cy"], "ego alter 2", {}),
        ([f"p{i} q{i} family" for i in range(45)] + [f"hub n{i}" for i in range(55)], "hub zed", {}),
        (["1,2", "2,3", '3,4"', "4,5"], '0,"1', {}),
    ],
)
def test_rows_that_look_like_headers_titles_or_quotes(tmp_path, rows, extra, options):
    before = attempt(read, tmp_path, "\n".join(rows), **options)
    for at in (1, 2, len(rows)):
        after = attempt(read, tmp_path, "\n".join([*rows[:at], extra, *rows[at:]]), **options)
        assert before is None or after is None or len(set(before) ^ set(after)) <= 1


def test_one_more_row_labels_at_most_one_node(tmp_path):
    choose, compared = random.Random(0), 0
    nodes = [1, 2, 3, 10, "ann", "bo", "c d", "a,b", "from", "user1"]

    def labelled(rows, quoting):
        (tmp_path / "labels").write_text("\n".join(rows))
        (tmp_path / "graph").write_text("".join(f"{node}\thub\n" for node in nodes))
        graph = dp.read_graph(tmp_path / "graph", dp.Node, labels=tmp_path / "labels", quoting=quoting)
        return labels_of(graph).items()

    for _ in range(TRIALS // 5):
        mark, quoting = choose.choice(MARKS), choose.random() < 0.8
        rows = [f"{node}{mark}{choose.choice(PLAIN * 4 + ODD)}" for node in choose.sample(nodes, choose.randint(1, 4))]
        at = choose.randint(0, len(rows))
        before, after = (
            attempt(labelled, file, quoting) for file in (rows, [*rows[:at], any_row(choose, mark), *rows[at:]])
        )
        if before is not None and after is not None:
            compared += 1
            assert before <= after and len(after) <= len(before) + 1
    assert compared > TRIALS / 20


def samples():
    graph = nx.Graph([(1, 2, {"weight": 1}), (2, "é", {"weight": 0})])
    nx.set_node_attributes(graph, 3, "age")
    for form in ("gml", "graphml", "gexf", "pajek", "adjlist", "edgelist"):
        yield "\n".join(getattr(nx, f"generate_{form}")(graph)).encode(), {"format": form}
    yield b"*Partition p\n*Vertices 2\n1\n2\n*Network n\n*Vertices 3 1\n1 a\n*Matrix\n1 0\n*Arcslist\n1 2 3\n", {}
    yield b"%%MatrixMarket matrix coordinate real symmetric\n% 3 3 2\n3 3 2\n2 1 1\n3 1 0.5\n", {}
    yield b",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", {"format": "matrix"}
    yield b'Title\n\nfrom,to,weight\n1,2,1\n# note\n"a\nb",3,0\n', {}
    yield b"10 1 2 x\n20 2 3 y\n30 1 3 z\n", {}
    pl.DataFrame({"from": [1, 2], "to": ["a", "b"]}).write_parquet(parquet := io.BytesIO())
    yield parquet.getvalue(), {}


def test_damaged_files_load_or_raise_input_error(tmp_path):
    choose, files, refused = random.Random(0), list(samples()), 0
    pieces = [
        *(bytes([byte]) for byte in b'\0\n\t ,;"[]<>*#%-:09\xff'),
        b"",
        b"9" * 5000,
        "²".encode(),
        b"1e999",
        b"\xc2\xa0",
    ]
    for _ in range(TRIALS):
        content, options = choose.choice(files)
        for _ in range(choose.randint(1, 3)):
            at = choose.randrange(len(content) + 1)
            content = content[:at] + choose.choice(pieces) + content[at + choose.choice([0, 0, 1, 3, 20]) :]
        extra = choose.choice([{}, {}, {"weight": "weight"}, {"bipartite": True}, {"labels": "age"}, {"header": True}])
        refused += attempt(read, tmp_path, content, **choose.choice([options, options, {}]), **extra) is None
    assert 0 < refused < TRIALS
