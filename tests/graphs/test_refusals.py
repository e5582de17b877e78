"""Mistakes get a message that says why, and cost nothing."""

import pickle
from fractions import Fraction

import networkx as nx
import pytest

import typedp as dp
from typedp import graphs
from typedp.graphs import partitions, patterns, releases
from typedp.primitives.graphs import arguments as limits


class Tie(dp.Schema):
    year: dp.Col[int]


def karate(unit, labels="club"):
    return dp.graph(nx.karate_club_graph(), unit, labels=labels)


@pytest.mark.parametrize(
    ("unit", "mistake", "message"),
    [
        (dp.Node, lambda graph: graph.edge_count(), "max_degree="),
        (dp.Node, lambda graph: graph.node_count(), "leaves vanish"),
        (dp.Node, lambda graph: graph.max_degree(), "one node's own degree"),
        (dp.Node, lambda graph: graph.degeneracy(), "densest core"),
        (dp.Node, lambda graph: graph.mixing_matrix(["Officer"]), "max_degree="),
        (dp.Node, lambda graph: graph.triangle_count(), "max_triangles="),
        (dp.Node, lambda graph: graph.triangle_count(max_degree=4), "max_triangles="),
        (dp.Edge, lambda graph: graph.triangle_count(), "max_degree="),
        (dp.Edge, lambda graph: graph.scaled_star_count(2, max_degree=4), r"Graph\[Node\]"),
        (dp.Edge, len, "length"),
        (dp.Edge, pickle.dumps, "pickle"),
    ],
)
def test_what_has_no_bound_is_refused(unit, mistake, message):
    with pytest.raises(dp.PrivacyError, match=message):
        mistake(karate(unit))


@pytest.mark.parametrize(
    ("unit", "analysis", "arguments", "message"),
    [
        (dp.Node, graphs.edges, {"max_degree": 0}, "max_degree must be"),
        (dp.Node, graphs.edges, {"max_degree": 2.5}, "whole number"),
        (dp.Edge, graphs.degree_distribution, {"max_degree": 10**9}, "16,777,216"),
        (dp.Node, graphs.degree_distribution, {"max_degree": 9, "bound": -1}, "bound must be"),
        (dp.Edge, graphs.degree_distribution, {"max_degree": None}, "whole number"),
        (dp.Node, graphs.synthetic, {"max_degree": None}, "whole number"),
        (dp.Edge, graphs.triangles_if_stable, {"bound": None, "delta": 1e-6}, "whole number"),
        (dp.Edge, graphs.triangles_if_stable, {"bound": 5, "delta": 1e-6, "epsilon": 0}, "epsilon or rho, above 0"),
        (dp.Edge, graphs.k_stars, {"k": 1}, "k must be from 2 to 10"),
        (dp.Node, graphs.k_stars, {"k": 4, "max_degree": 3}, "max_degree must be from 4"),
        (dp.Edge, graphs.triangles, {"method": "lader"}, "method"),
        (dp.Node, graphs.triangles, {"method": "smooth"}, "needs edge privacy"),
        (dp.Node, graphs.triangles, {"max_degree": 5}, "max_triangles"),
        (dp.Edge, graphs.triangles, {"max_triangles": 5}, "for node privacy"),
        (dp.Edge, graphs.triangles_if_stable, {"bound": 5, "delta": 0}, "delta"),
        (dp.Edge, graphs.mixing_matrix, {"labels": "Officer"}, "list or tuple"),
        (dp.Edge, graphs.mixing_matrix, {"labels": [1, "1"]}, "twice"),
        (dp.Edge, graphs.mixing_matrix, {"labels": []}, "empty"),
        (dp.Edge, graphs.mixing_matrix, {"labels": [None]}, "A label must be"),
        (dp.Edge, graphs.mixing_matrix, {"labels": range(1001)}, "limit is 1,000"),
        (dp.Node, graphs.max_degree, {}, r"Graph\[Edge\]"),
        (dp.Edge, graphs.edges, {"rho": 1}, "either epsilon or rho"),
        (dp.Edge, graphs.triangles, {"method": "smooth", "interval": True}, "takes no max_degree or interval"),
        (dp.Edge, graphs.clustering, {"interval": 0.95}, "True or False"),
        (dp.Node, graphs.reciprocity, {}, "directed=True"),
        (dp.Node, graphs.nodes, {"side": 1}, "bipartite=True"),
        (dp.Node, graphs.degree_distribution, {"max_degree": 9, "direction": "in"}, "directed=True"),
        (dp.Edge, graphs.degree_distribution, {"max_degree": 9, "direction": "up"}, "'in' or 'out'"),
        (dp.Edge, graphs.central_nodes, {"k": 3}, "nodes="),
        (dp.Edge, graphs.central_nodes, {"k": 0}, "k must be"),
        (dp.Node, graphs.central_nodes, {"k": 3}, r"Graph\[Edge\]"),
        (dp.Edge, graphs.core_numbers, {}, "nodes="),
        (dp.Edge, graphs.densest_subgraph, {}, "nodes="),
        (dp.Edge, graphs.densest_subgraph, {"shortlist": 0}, "shortlist must be"),
        (dp.Edge, graphs.communities, {"k": 2}, "nodes="),
        (dp.Edge, graphs.communities, {"k": 1001}, "1,000"),
        (dp.Edge, graphs.modularity, {"communities": [{1, 2}]}, "mapping from node"),
        (dp.Edge, graphs.modularity, {"communities": {1: [2]}}, "a number or a name"),
        (dp.Edge, graphs.modularity, {"communities": {None: 1}}, "must be a number, text"),
        (dp.Edge, graphs.running_edges, {"time": Tie.year, "cutoffs": [1]}, 'no column "year"'),
        (dp.Edge, graphs.running_edges, {"time": Tie.year, "cutoffs": [2, 1]}, "increase"),
        (dp.Edge, graphs.running_edges, {"time": "year", "cutoffs": [1]}, "a column"),
        (dp.Edge, graphs.synthetic, {"keep_ids": True}, "nodes="),
        (dp.Edge, graphs.synthetic, {"communities": 2}, "nodes="),
        (dp.Node, graphs.synthetic, {"communities": 2}, "need dp.Edge"),
    ],
)
def test_bad_arguments_cost_nothing(unit, analysis, arguments, message):
    budget = dp.Budget(epsilon=1, delta=1e-6)
    with pytest.raises((ValueError, TypeError, dp.PrivacyError), match=message):
        budget.run(analysis, karate(unit), **{"epsilon": 1, **arguments})
    assert budget.spent.epsilon == budget.spent.delta == 0


def test_labels_must_have_been_loaded():
    budget, graph = dp.Budget(epsilon=1), karate(dp.Edge, labels=None)
    with pytest.raises(ValueError, match="labels="):
        budget.run(graphs.mixing_matrix, graph, ["a"], epsilon=1)
    with pytest.raises(ValueError, match="labels="):
        budget.run(graphs.homophily, graph, epsilon=1)
    with pytest.raises(ValueError, match="labels="):
        graph.subgraph(["a"])
    assert budget.spent.epsilon == 0


@pytest.mark.parametrize("starts", [(), (2, 3), (1, 1), (1, 9)])
def test_bands_must_not_overlap_or_stray(starts):
    with pytest.raises(ValueError, match="starts"):
        karate(dp.Edge).degree_tail(max_degree=8, starts=starts)


def test_a_graph_keeps_its_unit_and_shows_nothing():
    graph = karate(dp.Node).subgraph(["Officer"])
    assert graph.as_unit(dp.Edge) is None
    assert repr(graph.as_unit(dp.Node)) == "<private Graph>"


def test_the_analyses_refuse_at_the_limits_of_the_primitives():
    assert (releases.MAX_DEGREE, patterns.MAX_STAR) == (limits.MAX_CELLS, limits.MAX_STAR)
    assert partitions.MAX_COMMUNITIES == limits.MAX_MIXED_LABELS


HALVES = {node: node % 2 for node in range(34)}
EXTREMES = pytest.mark.parametrize("kind", ["epsilon", "rho"])
BY_NOISY_NODE = [
    (graphs.assortativity, {}),
    (graphs.core_numbers, {}),
    (graphs.densest_subgraph, {}),
    (graphs.communities, {"k": 2}),
    (graphs.modularity, {"communities": HALVES}),
    (graphs.synthetic, {"keep_ids": True, "max_degree": 20}),
    (graphs.synthetic, {"communities": 2, "max_degree": 20}),
]


@EXTREMES
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("analysis", "arguments"), BY_NOISY_NODE)
def test_noise_that_would_overflow_is_refused_before_the_charge(analysis, arguments, kind):
    graph, least = dp.graph(nx.karate_club_graph(), dp.Edge, nodes=range(34)), Fraction(1, 10**50)
    least = least**2 if kind == "rho" else least
    budget = dp.Budget(**{kind: least})
    with pytest.raises(ValueError, match=f"{kind} must be at least"):
        budget.run(analysis, graph, **arguments, **{kind: least / 2})
    assert budget.run(analysis, graph, **arguments, **{kind: least}) is not None


@EXTREMES
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "amount", [Fraction(1, 10**700), Fraction(1, 10**400), Fraction(10**400)], ids=["-700", "-400", "400"]
)
@pytest.mark.parametrize("unit", [dp.Edge, dp.Node])
def test_amounts_that_fit_no_float_get_an_answer(unit, amount, kind):
    def run(analysis, **arguments):
        return dp.Budget(**{kind: amount}).run(analysis, karate(unit), **arguments, **{kind: amount})

    assert run(graphs.synthetic, max_degree=20).number_of_edges() <= 100_100
    assert len(run(graphs.degree_distribution, max_degree=20).counts) == 21
    assert 0 <= run(graphs.clustering, interval=True) <= 1
