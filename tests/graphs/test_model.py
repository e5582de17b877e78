"""Rosters, directions, sides and attributes: how they are loaded, and what the queries on them give."""

import itertools
import random
from datetime import date
from typing import Literal

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import typedp as dp
from tests.graphs.readers.reading import load
from typedp import testing
from typedp.loading.files.notices import loading
from typedp.primitives.graphs.kernels.node_flow import count_by_flow

pytestmark = pytest.mark.filterwarnings("error")
KARATE = nx.karate_club_graph()
RATINGS = "rater,rated,score,day\n1,2,5,2020-01-02\n2,1,-3,2020-02-03\n2,3,0,2021-03-04\n3,3,1,2021-03-05\n9,1,,\n"


class Rating(dp.Schema):
    source: dp.Col[int] = dp.column("rater")
    target: dp.Col[int] = dp.column("rated")
    score: dp.Col[int]
    day: dp.Col[date]


class Weighted(dp.Schema):
    source: dp.Col[str]
    target: dp.Col[str]
    weight: dp.Col[float]


class Member(dp.Schema):
    node: dp.Col[int] = dp.column("id")
    age: dp.Col[int]


class Ages(dp.Schema):
    source_age: dp.Col[int]
    target_age: dp.Col[int]


def exact(value):
    return value._exact_value()


def rows(table):
    return [tuple(row.values()) for row in table._rows.records()]


def test_a_roster_adds_lone_nodes_and_drops_strangers():
    graph = dp.graph([(1, 2), (2, 3), (3, 99)], dp.Edge, nodes=np.array([4, 3, 2, 1, 1]))
    assert exact(graph.degrees()) == {1: 1, 2: 2, 3: 1, 4: 0}
    assert graph.roster() == [1, 2, 3, 4]
    assert [exact(count) for count in (graph.node_count(), graph.roster_count(), graph.component_count())] == [3, 4, 2]
    assert exact(dp.graph([(1, 2), (3, 4)], dp.Edge).among([1, 2, 3]).component_count()) == 1
    assert exact(dp.graph([], dp.Edge, nodes=[]).degrees()) == {}


def test_keys_are_spelled_as_the_roster_spells_them(tmp_path):
    assert exact(load(tmp_path, "1 2\n2 3\n", nodes=["1", 2.0]).degrees()) == {"1": 1, 2.0: 1}
    assert [type(node) for node in dp.graph([(1.0, 2)], dp.Edge, nodes=[1, 2]).roster()] == [int, int]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1\n2\n\n7\n", [1, 2, 7]),
        ("id,target\n2,8\n1,17\n", [1, 2]),
        ("# members\nNode ID\n1 4\n2 4\n", [1, 2]),
        ('name\nAnn Lee\n"Bo, Jr."\n1\n2\n', [1, 2, "Ann Lee", "Bo, Jr."]),
        ("movieId,title\n1,Up\n2,Heat\n", [1, 2]),
        ("film_id\n1\n2\n", [1, 2]),
        ("David\nEnid\nDAVID\n1\n2\n", [1, 2, "DAVID", "David", "Enid"]),
        ("pupil\n1\n2\n", "may be a header"),
        ("1\nid\n2\n", "may be a header"),
        ("id\n", "lists no nodes"),
        ("1\n,2\n", "expected a node id"),
    ],
)
def test_a_roster_from_a_file(content, expected, tmp_path):
    (tmp_path / "roster").write_text(content)
    if isinstance(expected, list):
        assert load(tmp_path, "1 2\n", nodes=tmp_path / "roster").roster() == expected
    else:
        with pytest.raises(dp.InputError, match=expected):
            load(tmp_path, "1 2\n", nodes=tmp_path / "roster")


def test_how_the_edges_were_read_says_nothing_of_the_files_beside_them(tmp_path):
    class Member(dp.Schema):
        node: dp.Col[int] = dp.column("id")
        age: dp.Col[int]

    (members := tmp_path / "members.csv").write_text("id;age\n1;30\n2;40\n", encoding="utf-16")
    with loading() as alone:
        load(tmp_path, "1 2\n")
    with loading() as beside:
        load(tmp_path, "1 2\n", nodes=members, labels=members, attributes=members, node_schema=Member)
    assert beside.facts == alone.facts != []


def test_the_edges_are_no_public_roster(tmp_path):
    with pytest.raises(dp.InputError, match="file of the edges"):
        load(tmp_path, "1 2\n2 1\n", nodes=f"{tmp_path}/./graph")


def test_lone_nodes_keep_their_labels_and_attributes():
    network = nx.Graph([(1, 2)])
    network.add_nodes_from([(1, {"age": 30, "team": "a"}), (3, {"age": 50, "team": "b"})])
    graph = dp.graph(network, dp.Node, nodes=[1, 2, 3, 4], labels="team", node_schema=Member)
    assert rows(graph.node_table(Member)) == [(1, 30), (2, None), (3, 50), (4, None)]
    assert exact(graph.subgraph(["b"]).roster_count()) == exact(graph.where_nodes(Member.age > 40).roster_count()) == 1


def test_arcs_with_attributes(tmp_path):
    graph = load(tmp_path, RATINGS, directed=True, edge_schema=Rating, nodes=[1, 2, 3, 9])
    assert exact(graph) == [(1, 2), (2, 1), (9, 1), (2, 3)]
    assert rows(graph.edge_table(Rating))[1:] == [
        (2, 1, -3, date(2020, 2, 3)),
        (2, 3, 0, date(2021, 3, 4)),
        (9, 1, None, None),
    ]
    assert exact(graph.directed_degrees("in")) == {1: 2, 2: 1, 3: 1, 9: 0}
    assert exact(graph.directed_degree_tail("out", max_degree=3)) == [3, 1, 0]
    assert (exact(graph.mutual()), exact(graph.one_way())) == ([(1, 2)], [(9, 1), (2, 3)])
    assert exact(graph.where(Rating.score <= 0)) == [(2, 1), (2, 3)]
    assert exact(graph.edge_count_by(Rating.score > 0, [True, False, None])) == {True: 1, False: 2, None: 1}
    assert (exact(graph.edge_count()), exact(graph.undirected().edge_count())) == (4, 3)


@pytest.mark.parametrize(
    ("merge", "expected"), [("first", 1), ("last", 2), ("min", 1), ("max", 6), ("sum", 9), ({"weight": "mean"}, 3)]
)
def test_repeated_pairs_merge_by_the_stated_rule(merge, expected):
    edges = [("a", "b", 1), ("c", "a", None), ("b", "a", 6), ("a", "b", 2)]
    graph = dp.graph(edges, dp.Edge, edge_schema=Weighted, merge=merge)
    assert rows(graph.edge_table(Weighted)) == [("a", "b", expected), ("a", "c", None)]


def test_merging_without_a_rule_warns():
    with pytest.warns(UserWarning, match="merge=.*directed=True"):
        dp.graph([("a", "b", 1), ("b", "a", 6)], dp.Edge, edge_schema=Weighted)


def test_every_kind_of_input_gives_the_same_arcs(tmp_path):
    arcs = [("a", "b", 1.5), ("b", "a", 2.0), ("b", "c", -1.0)]
    network, frame = nx.DiGraph(), pl.DataFrame(arcs, ["source", "target", "weight"], orient="row")
    network.add_weighted_edges_from(arcs)
    (tmp_path / "parts").mkdir()
    writers = {"g.gml": nx.write_gml, "g.graphml": nx.write_graphml, "g.gexf": nx.write_gexf, "g.net": nx.write_pajek}
    for name, write in {**writers, "g.txt": nx.write_weighted_edgelist}.items():
        write(network, tmp_path / name)
    frame.write_parquet(tmp_path / "g.parquet")
    frame.write_csv(tmp_path / "g.csv", separator=";", decimal_comma=True)
    frame[:1].write_parquet(tmp_path / "parts" / "0.parquet")
    frame[1:].write_parquet(tmp_path / "parts" / "1.parquet")
    options = {"directed": True, "edge_schema": Weighted}
    graphs = [dp.read_graph(path, dp.Edge, **options) for path in tmp_path.iterdir()]
    graphs += [
        dp.graph(data, dp.Edge, **options) for data in (arcs, network, frame, frame.to_pandas(), frame.to_dicts())
    ]
    assert [rows(graph.edge_table(Weighted)) for graph in graphs] == [arcs] * 13
    for name, write in writers.items():
        write(network.to_undirected(), tmp_path / name)
        with pytest.raises(dp.InputError, match="no direction"):
            dp.read_graph(tmp_path / name, dp.Edge, directed=True)


def test_a_null_in_one_row_rounds_no_other():
    class Large(dp.Schema):
        code: dp.Col[int]

    frame = pl.DataFrame({"source": [1, 2], "target": [2, 3], "code": [2**60 + 1, None]})
    assert rows(dp.graph(frame, dp.Edge, edge_schema=Large).edge_table(Large)) == [(None,), (2**60 + 1,)]


def test_attributes_of_nodes_from_a_frame_or_a_file(tmp_path):
    (tmp_path / "members.csv").write_text("age,id\n30,1\n40,2\n77,8\n")
    for attributes in (tmp_path / "members.csv", pd.read_csv(tmp_path / "members.csv")):
        graph = dp.graph([(1, 2), (3, 2)], dp.Edge, node_schema=Member, attributes=attributes)
        assert rows(graph.edge_table(Ages)) == [(30, 40), (40, None)]
        assert exact(graph.where(Ages.source_age < Ages.target_age)) == [(1, 2)]


def test_two_modes():
    watched = [(1, 1), (1, 2), (1, 3), (1, 4), (2, 1), (3, 1), (3, 9)]
    graph = dp.graph(watched, dp.Edge, bipartite=True, nodes=[(1, 1), (1, 2), (2, 1), (2, 5)])
    assert exact(graph.degrees(side=2)) == {(2, 1): 2, (2, 5): 0}
    graph = dp.graph(watched, dp.Node, bipartite=True, protect=1, nodes=range(1, 6))
    assert exact(graph.degrees(max_degree=2)) == {(2, 1): 2.5, (2, 2): 0.5, (2, 3): 0.5, (2, 4): 0.5, (2, 5): 0}
    assert (exact(graph.roster_count(side=1)), exact(graph.edge_count(max_degree=2))) == (3, 4)
    assert exact(graph.degree_tail(max_degree=2, side=1)) == [3, 1]
    budget = dp.Budget(epsilon=1)
    budget.run(dp.graphs.edges, graph, epsilon=1)
    assert budget.receipt.users == ("Graph.side1",) and "node (Graph.side1)" in repr(budget.receipt)


def test_two_modes_that_the_input_declares(tmp_path):
    network = nx.davis_southern_women_graph()
    events = network.graph["bottom"]
    graph = dp.graph(network, dp.Node, bipartite=True, protect=1, nodes=[*events, "E99"])
    assert exact(graph.degrees(max_degree=20)) == {**dict(network.degree(events)), "E99": 0}
    pajek = load(tmp_path, "*Vertices 3 1\n*Edges\n1 2\n3 1\n", "g.net", bipartite=True)
    assert (exact(pajek), exact(pajek.node_count(side=2))) == ([(1, 2), (1, 3)], 2)


@pytest.mark.parametrize(
    ("data", "unit", "options", "message"),
    [
        (KARATE, dp.Edge, {"directed": True}, "no direction"),
        ([{1, 2}], dp.Edge, {"directed": True}, "no direction"),
        ([(1, 2)], dp.Edge, {"directed": "yes"}, "True or False"),
        ([(1, 2)], dp.Edge, {"nodes": 5}, "collection of ids"),
        ([(1, 2)], dp.Edge, {"nodes": pd.DataFrame({"id": [1]})}, "one column"),
        ([(1, 2)], dp.Edge, {"nodes": [1, None]}, "none may be missing"),
        ([(7, 2), ("7", 3)], dp.Node, {"nodes": [7, 2, 3]}, "Two nodes go by"),
        ([(1, 2)], dp.Edge, {"nodes": [1, 2], "bipartite": True}, r"as \(1, id\)"),
        ([(1, 2)], dp.Edge, {"protect": 1, "bipartite": True}, "needs dp.Node"),
        ([(1, 2)], dp.Node, {"protect": 1}, "bipartite=True"),
        ([(1, 2)], dp.Node, {"protect": 3, "bipartite": True}, "1 or 2"),
        ([(1, 2)], dp.Node, {"protect": 1, "bipartite": True, "directed": True}, "no directed"),
        ([(1, 2)], dp.Node, {"protect": 1, "bipartite": True, "nodes": [(1, 1)]}, "side 2 only"),
        (KARATE, dp.Edge, {"bipartite": True}, "has no side"),
        (nx.path_graph(3), dp.Edge, {"edge_schema": Weighted}, "No edge has the attribute 'weight'"),
        ([(1, 2, "heavy")], dp.Edge, {"edge_schema": Weighted}, "edge 0.*weight"),
        ([(1, 2)], dp.Edge, {"edge_schema": Weighted}, "no columns"),
        ([(1, 2, 3)], dp.Edge, {"edge_schema": Weighted, "merge": "median"}, "merge is one of"),
        ([(1, 2, 3)], dp.Edge, {"edge_schema": Weighted, "merge": {"wait": "sum"}}, "no attribute"),
        ([], dp.Edge, {"edge_schema": Rating, "merge": "sum"}, "day holds date"),
        ([(1, 2)], dp.Edge, {"node_schema": Member}, "Give attributes="),
        (KARATE, dp.Edge, {"node_schema": Member}, "No node has the attribute 'age'"),
        ([(1, 2)], dp.Edge, {"attributes": {"id": [1]}}, "needs a node_schema"),
        ([(1, 2)], dp.Edge, {"node_schema": Ages, "attributes": {}}, "whose row"),
        ([(1, 2)], dp.Edge, {"node_schema": Member, "attributes": {"id": [1, 1], "age": [1, 2]}}, "two rows"),
    ],
)
@pytest.mark.filterwarnings("ignore:No edge has both")
def test_bad_options_name_their_cause(data, unit, options, message):
    with pytest.raises(dp.InputError, match=message):
        dp.graph(data, unit, **options)


def test_a_roster_that_matches_nothing_warns():
    with pytest.warns(UserWarning, match="nodes="):
        dp.graph([("n1", "n2")], dp.Edge, nodes=[1, 2])


@pytest.mark.parametrize(
    ("unit", "options", "mistake", "message"),
    [
        (dp.Edge, {}, lambda graph: graph.degrees(), "nodes="),
        (dp.Edge, {}, lambda graph: graph.roster(), "nodes="),
        (dp.Edge, {}, lambda graph: graph.neighbour_h_indices({}), "nodes="),
        (dp.Node, {}, lambda graph: graph.roster_count(), "nodes="),
        (dp.Node, {"bipartite": True, "protect": 1}, lambda graph: graph.roster_count(side=2), "nodes="),
        (dp.Node, {"bipartite": True, "protect": 1}, lambda graph: graph.degrees(max_degree=1), "nodes="),
        (dp.Node, {"bipartite": True, "protect": 1, "nodes": [2]}, lambda graph: graph.roster(side=1), "protected"),
        (dp.Node, {"nodes": [1, 2]}, lambda graph: graph.roster(), "single nodes"),
        (dp.Node, {"nodes": [1, 2]}, lambda graph: graph.degrees(), "single nodes"),
        (dp.Node, {"nodes": [1, 2]}, lambda graph: graph.degrees(max_degree=3), "single nodes"),
        (dp.Node, {}, lambda graph: graph.edge_table(Weighted), "no table"),
        (dp.Node, {}, lambda graph: graph.component_count(), r"Graph\[Edge\]"),
        (dp.Edge, {}, lambda graph: graph.mutual(), "directed=True"),
        (dp.Edge, {}, lambda graph: graph.node_count(side=1), "bipartite=True"),
        (dp.Edge, {}, lambda graph: graph.within_labels(), "labels="),
        (dp.Edge, {}, lambda graph: graph.where(Weighted.weight > 0), 'no column "weight"'),
        (dp.Edge, {}, lambda graph: graph.where(Weighted.source), "column of bool"),
        (dp.Edge, {"directed": True}, lambda graph: graph.directed_degree_tail(None, max_degree=2), "direction"),
        (dp.Edge, {}, lambda graph: graph.earlier_neighbours([1, 1.0]), "twice"),
        (dp.Edge, {}, lambda graph: graph.with_attribute("label", {}), "name must be"),
        (dp.Edge, {}, lambda graph: graph.with_attribute("x", {1: "high"}), "to a number"),
        (dp.Edge, {"nodes": [1, 2]}, lambda graph: graph.neighbour_sums({}, limit=0), "limit"),
    ],
)
def test_a_query_says_what_the_graph_lacks(unit, options, mistake, message):
    with pytest.raises((ValueError, TypeError, dp.PrivacyError), match=message):
        mistake(dp.graph([(1, 2)], unit, **options))


def test_queries_on_neighbours_agree_with_networkx():
    graph, degrees, order = dp.graph(KARATE, dp.Edge, nodes=range(34)), dict(KARATE.degree), [*range(33, 3, -1)]
    sums = {node: sum(min(degrees[other], 8) for other in KARATE[node]) for node in KARATE}
    assert exact(graph.neighbour_sums(degrees, limit=8)) == sums
    earlier = {node: sum(other > node for other in KARATE[node]) for node in order}
    assert exact(graph.earlier_neighbours(order)) == earlier
    for _ in range(5):  # h-indices of degrees converge to the core numbers
        degrees = exact(graph.neighbour_h_indices(degrees))
    assert degrees == nx.core_number(KARATE)


@pytest.mark.parametrize("seed", range(12))
def test_the_flow_is_the_maximum(seed):
    network, limit = nx.barabasi_albert_graph(60, 1 + seed % 2, seed=seed), 1 + seed % 3
    network.remove_edges_from(random.Random(seed).sample(list(network.edges), 20))
    slots = nx.Graph((v, (u, slot)) for v in network for u in network[v] for slot in range(limit))
    matched = nx.bipartite.maximum_matching(slots, [v for v in network if network[v]])
    low, high = np.array(network.edges).T
    assert count_by_flow(low, high, np.ones(60, np.bool_), np.full(60, limit)) == len(matched) // 2


class Message(dp.Schema):
    sender: dp.Col[int]
    receiver: dp.Col[str]


MESSAGES = {"sender": [1, 1, 2, 3, None, 4], "receiver": ["2", "2", "1", "x", "1", "4"]}


def test_a_graph_from_a_table_keeps_the_unit_of_the_table():
    @dp.analysis(epsilon=2e9)
    def study(messages: dp.Table[Message]):
        graph = dp.graphs.from_table(messages, Message.sender, Message.receiver, nodes=[1, 2, 3], directed=True)
        assert graph.as_unit(dp.Node) is None and graph.mutual().outline().is_edge_private
        return dp.graphs.triangles(graph, epsilon=1e9, method="smooth"), dp.laplace(graph.degrees(), epsilon=1e9)

    budget = dp.Budget(epsilon=2e9)
    assert budget.run(study, dp.table(MESSAGES, Message)) == (0, {1: 2, 2: 2, 3: 0})
    assert budget.receipt.units == ("row",)


def test_only_a_table_with_bound_1_makes_a_graph():
    table = dp.table(MESSAGES, Message)
    assert exact(dp.graphs.from_table(table, Message.sender, Message.receiver)) == [(1, 2), (3, "x")]
    assert len(exact(dp.graphs.from_table(table, Message.sender, Message.receiver, bipartite=True))) == 4
    for wrong in (table.concat(table), dp.table(MESSAGES, Message, user=Message.sender)):
        with pytest.raises(dp.PrivacyError):
            dp.graphs.from_table(wrong, Message.sender, Message.receiver)


def test_a_table_of_nodes_makes_a_graph_in_which_a_node_is_one_edge():
    members = dp.graph([], dp.Node, nodes=[1, 2], node_schema=Member, attributes={"id": [1, 2], "age": [7, 7]})
    graph = dp.graphs.from_table(members.node_table(Member), Member.node, Member.age)
    assert graph.outline().units == {"node"} and graph.edge_count()._bound.value == 1


def test_a_mechanism_reads_the_edges():
    @dp.mechanism
    def leak(graph: dp.Graph[dp.Edge]) -> dp.Costs[list[tuple[int, int]], Literal["1"]]:
        return dp.raw(graph)

    @dp.analysis(epsilon=1)
    def study(graph: dp.Graph[dp.Edge]):
        return leak(graph)

    graph = dp.graph([(2, 1), (1, 3)], dp.Edge, directed=True)
    assert dp.Budget(epsilon=1).run(study, graph) == [(2, 1), (1, 3)]
    with pytest.raises(dp.PrivacyError, match="only in the body"):
        dp.raw(graph)


def test_a_private_roster_is_a_raw_source():
    @dp.analysis(epsilon=1)
    def study(graph: dp.Graph[dp.Node], people: list[int]): ...

    people = [1, 2]
    with pytest.raises(dp.PrivacyError, match="raw data"):
        dp.Budget(epsilon=1).run(study, dp.graph([(1, 2)], dp.Node, nodes=people), people)


def test_a_plan_gives_its_graph_what_the_analysis_needs():
    @dp.analysis(epsilon=1)
    def study(graph: dp.Graph[dp.Edge]):
        chosen = graph.where(Rating.score > 0).where(Ages.source_age > 3)
        return dp.laplace(chosen.directed_degrees("in"), epsilon=1)

    @dp.analysis(epsilon=1)
    def films(graph: dp.Graph[dp.Node]):
        return dp.laplace(graph.where_nodes(Member.age > 1).degrees(max_degree=5), epsilon=1)

    assert "loaded with edge_schema=, nodes=, directed=" in repr(dp.plan(study, dp.Edge))
    assert "loaded with node_schema=, protect=, nodes=" in repr(dp.plan(films, dp.Node))
    with pytest.raises(ValueError, match="no column"):
        dp.plan(study, testing.graph([(1, 2)], dp.Edge, directed=True))


def test_no_row_changes_the_attributes_of_another_pair(tmp_path):
    lines = ["1,2,0.1", "2,1,1e308", "1,2,1e308", "3,4,", "4,5,0.2", "5,4,0.7", "6,6,1", "7,8,-0"]
    found = {}
    for count in (len(lines), len(lines) - 1):
        for kept in itertools.combinations(lines, count):
            graph = load(tmp_path, "\n".join(kept), edge_schema=Weighted, merge="sum")
            found[kept] = set(rows(graph.edge_table(Weighted)))
    whole = found.pop(tuple(lines))
    assert all(len({row[:2] for row in whole ^ part}) <= 1 for part in found.values())
