"""Ways around the bounds: the order of rows, a missing label, an id's type, an error's text, who is protected."""

from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import typedp as dp
from typedp.primitives.graphs import edge_set
from typedp.report.guarantee import caveats

WRITERS = {"g.gml": nx.write_gml, "g.graphml": nx.write_graphml, "g.gexf": nx.write_gexf, "g.net": nx.write_pajek}


class Tie(dp.Schema):
    weight: dp.Col[float]


class Aged(dp.Schema):
    age: dp.Col[int]


def loaded(network, form, folder, **options):
    if form in WRITERS:
        WRITERS[form](network, folder / form)
        return dp.read_graph(folder / form, dp.Edge, **options)
    if form == "matrix":
        nx.to_pandas_adjacency(network).to_csv(folder / "g.csv")
        return dp.read_graph(folder / "g.csv", dp.Edge, format="matrix", **options)
    return dp.graph(network.edges(data="weight") if form == "view" else network, dp.Edge, **options)


@pytest.mark.parametrize("merge", ["first", "last"])
@pytest.mark.parametrize("form", ["graph", "view", "matrix", *WRITERS])
def test_an_edge_that_names_a_node_earlier_changes_no_other_pair(form, merge, tmp_path):
    arcs = [(leaf, "x", 3) for leaf in "abcd"] + [a for leaf in "abcd" for a in ((leaf, "hub", 1), ("hub", leaf, 2))]
    counts = []
    for rows in (arcs, [("hub", "x", 3), *arcs]):
        network = nx.DiGraph()
        network.add_weighted_edges_from(rows)
        graph = loaded(network, form, tmp_path, edge_schema=Tie, merge=merge)
        counts.append(graph.edge_count_by(Tie.weight == 1, [True, False])._exact_value())
    ones = 4 if merge == "first" else 0
    assert counts == [{True: ones, False: 8 - ones}, {True: ones, False: 9 - ones}]


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph])
def test_the_ends_of_undirected_edges_give_no_direction_or_side(kind):
    for edges in (kind([(1, 2)]).edges(), kind([(1, 2)]).edges(data="weight")):
        for options in ({"directed": True}, {"bipartite": True, "protect": 1}):
            with pytest.raises(dp.InputError, match="depends on the other edges"):
                dp.graph(edges, dp.Node, **options)
    with pytest.warns(UserWarning, match="depends on the other edges"):
        dp.graph(kind([(1, 2)]).edges(), dp.Edge, bipartite=True)
    assert dp.graph(kind([(2, 1)]).to_directed().out_edges(2), dp.Edge, directed=True)._exact_value() == [(2, 1)]


@pytest.mark.parametrize("options", [{"labels": "age"}, {"node_schema": Aged}])
@pytest.mark.parametrize("form", ["graph", "g.gml", "g.graphml"])
def test_a_public_node_cannot_lack_its_label_for_lack_of_an_edge(form, options, tmp_path):
    network = nx.Graph([("a", "b")])
    nx.set_node_attributes(network, {"a": 30, "b": 30, "c": 30}, "age")  # it passes over "c"
    with pytest.raises(dp.InputError, match="lacks the node 'c'"):
        loaded(network, form, tmp_path, nodes=["a", "b", "c"], **options)
    network.add_node("c", age=30)
    assert loaded(network, form, tmp_path, nodes=["a", "b", "c"], **options).roster_count()._exact_value() == 3


def test_nor_can_one_on_the_side_that_is_not_protected():
    network = nx.Graph([("ann", "film")])
    network.add_nodes_from([("ann", {"bipartite": 0}), ("film", {"bipartite": 1, "age": 3})])
    with pytest.raises(dp.InputError, match="lacks the node 'unseen'"):
        dp.graph(network, dp.Node, bipartite=True, protect=1, nodes=["film", "unseen"], labels="age")


def test_a_label_by_its_number_in_the_file_does_not_show_that_the_file_has_the_node(tmp_path):
    labels = {0: "x", 1: "x", 2: "x", "a": "x"}
    for edges in (["ab"], ["ab", "bc"]):
        graph = loaded(nx.Graph(map(tuple, edges)), "g.gml", tmp_path, nodes=["a", "b", "c"], labels=labels)
        assert list(graph.subgraph(["x"]).degrees()._exact_value()) == ["a"]


def test_attributes_reach_a_two_mode_roster_that_spells_numbers_as_text():
    class Film(Aged):
        node: dp.Col[int]
        side: dp.Col[int]

    films = {"node": [7], "side": [2], "age": [3]}
    graph = dp.graph([(1, 7)], dp.Node, bipartite=True, protect=1, nodes=["7"], node_schema=Film, attributes=films)
    assert graph.where_nodes(Aged.age == 3).roster_count(side=2)._exact_value() == 1


@pytest.mark.parametrize("bipartite", [False, True])
def test_no_edge_changes_the_type_of_the_ids_that_a_mechanism_sees(bipartite):
    def first(data):
        return repr(dp.graph(data, dp.Edge, bipartite=bipartite)._exact_value()[0])

    assert first(np.array([[1.0, 2.0]])) == first(np.array([[1.0, 2.0], [3.0, 4.5]]))
    for own, other in ((1, True), (0.5, Decimal("0.5")), (Fraction(1, 10), Decimal("0.1")), ("a", np.str_("a"))):
        assert first([(own, "b")]) == first([(other, "c"), (own, "b")])


def test_a_table_with_too_many_edges_does_not_say_how_many(monkeypatch):
    class Row(dp.Schema):
        one: dp.Col[int]
        other: dp.Col[int]

    @dp.analysis(epsilon=1)
    def count(table: dp.Table[Row]) -> int:
        return dp.laplace(dp.graphs.from_table(table, Row.one, Row.other).edge_count(), epsilon=1)

    monkeypatch.setattr(edge_set, "MAX_EDGES", 5)
    with pytest.raises(MemoryError, match=r"^A graph holds at most 5 edges$"):
        dp.Budget(epsilon=1).run(count, dp.table({"one": [0] * 17, "other": list(range(17))}, Row))


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_budget_protects_one_side_and_says_so(on_disk, tmp_path):
    budget = dp.Budget(epsilon=2, ledger=tmp_path / "ledger" if on_disk else None)
    first, second = (dp.graph([(1, 2)], dp.Node, bipartite=True, protect=side) for side in (1, 2))
    budget.run(dp.graphs.edges, first, epsilon=1, max_degree=1)
    with pytest.raises(dp.PrivacyError, match="side"):
        budget.run(dp.graphs.edges, second, epsilon=1, max_degree=1)
    assert budget.spent.epsilon == 1
    assert any("Those on side 2 are not" in line for line in caveats(budget.receipt, None))
