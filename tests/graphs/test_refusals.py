"""Mistakes get a message that says why, and cost nothing."""

import pickle

import networkx as nx
import pytest

import typedp as dp
from typedp import graphs
from typedp.graphs import patterns, sizes
from typedp.primitives.graphs import arguments as limits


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
        (dp.Edge, graphs.triangles_if_stable, {"bound": 5, "delta": 1e-6, "epsilon": 0}, "epsilon must be above 0"),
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
    assert (sizes.MAX_DEGREE, patterns.MAX_STAR) == (limits.MAX_CELLS, limits.MAX_STAR)
