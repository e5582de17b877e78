"""The ready-made analyses, run as users run them."""

import math
import statistics
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import typedp as dp
from typedp import graphs
from typedp.graphs import wiring

KARATE = nx.karate_club_graph()
SOCIAL = nx.powerlaw_cluster_graph(3000, 5, 0.6, seed=0)
CLUBS = ("Mr. Hi", "Officer")
each_unit = pytest.mark.parametrize("unit", [dp.Edge, dp.Node])


def run(analysis, graph, *args, epsilon, **kwargs):
    """Also checks that the releases add up to the whole epsilon, and no more."""
    budget = dp.Budget(epsilon=epsilon, delta=kwargs.get("delta", 0))
    result = budget.run(analysis, graph, *args, epsilon=epsilon, **kwargs)
    spent = sum(release.cost.epsilon for release in budget.receipt.runs[0].releases)
    assert float(spent) == pytest.approx(epsilon, rel=1e-9)
    return result


def stars(graph, k):
    return sum(math.comb(degree, k) for _, degree in graph.degree)


def triangles(graph):
    return sum(nx.triangles(graph).values()) // 3


def histogram(graph, max_degree):
    return np.bincount([min(degree, max_degree) for _, degree in graph.degree], minlength=max_degree + 1)


NUMBERS = {
    "edges": (graphs.edges, (), nx.number_of_edges),
    "nodes": (graphs.nodes, (), nx.number_of_nodes),
    "average degree": (graphs.average_degree, (), lambda graph: 2 * graph.size() / len(graph)),
    "triangles": (graphs.triangles, (), triangles),
    "2-stars": (graphs.k_stars, (2,), lambda graph: stars(graph, 2)),
    "5-stars": (graphs.k_stars, (5,), lambda graph: stars(graph, 5)),
    "clustering": (graphs.clustering, (), nx.transitivity),
}


@each_unit
@pytest.mark.parametrize("name", NUMBERS)
def test_a_huge_epsilon_gives_the_true_value(name, unit):
    analysis, args, truth = NUMBERS[name]
    result = run(analysis, dp.graph(KARATE, unit), *args, epsilon=1e15)
    assert isinstance(result, dp.Estimate)
    assert result == pytest.approx(truth(KARATE))
    assert (result.bound is None) == (unit is dp.Edge)


@each_unit
@pytest.mark.parametrize("edges", [[], [(1, 2)], list(KARATE.edges)])
@pytest.mark.parametrize("epsilon", [1e-9, 1.1, 1e9])
@pytest.mark.filterwarnings("error")
def test_any_graph_and_epsilon_takes_the_usual_path(edges, unit, epsilon):
    graph = dp.graph(edges, unit, labels={1: "a", 2: "b"})
    for analysis, args, _ in NUMBERS.values():
        assert math.isfinite(run(analysis, graph, *args, epsilon=epsilon))
    assert list(run(graphs.mixing_matrix, graph, ["b", "c"], epsilon=epsilon)) == [("b", "b"), ("b", "c"), ("c", "c")]
    for max_degree in (1, 40):
        counts = run(graphs.degree_distribution, graph, epsilon=epsilon, max_degree=max_degree).counts
        assert (counts.shape, counts.dtype, counts[0]) == ((max_degree + 1,), np.float64, 0)
        assert counts.min() >= 0


def test_edge_only_statistics():
    graph = dp.graph(KARATE, dp.Edge)
    assert run(graphs.max_degree, graph, epsilon=1e9) == 17
    assert run(graphs.degeneracy, graph, epsilon=1e9) == 4
    assert run(graphs.triangles, graph, epsilon=1e9, method="smooth") == 45
    assert run(graphs.k_stars, graph, 3, epsilon=1e9, method="smooth") == stars(KARATE, 3)
    assert run(graphs.triangles, graph, epsilon=1e9, max_degree=17) == 45
    assert 0 < run(graphs.triangles, graph, epsilon=1e9, max_degree=4) < 45


@pytest.mark.parametrize(("method", "expected"), [("ladder", 146), ("smooth", 103)])
def test_noise_follows_the_local_sensitivity(method, expected):
    """With LS = 100, the median error is about 2 ln 2 · LS for the ladder and LS · 4 / √15 for Cauchy noise."""
    graph = dp.graph(nx.complete_bipartite_graph(2, 100), dp.Edge)
    results = [run(graphs.triangles, graph, epsilon=1, method=method) for _ in range(700)]
    assert statistics.median(map(abs, results)) == pytest.approx(expected, rel=0.13)
    assert results[0].interval() is None and results[0].bound is None


def test_the_receipt_shows_no_private_scale():
    budget, graph = dp.Budget(epsilon=2), dp.graph(KARATE, dp.Edge)
    for method in ("ladder", "smooth"):
        budget.run(graphs.triangles, graph, epsilon=1, method=method)
    assert [(line.scale, line.bound) for entry in budget.receipt.runs for line in entry.releases] == [(None, 1)] * 2


def test_propose_test_release():
    graph = dp.graph(KARATE, dp.Edge)  # at most 10 common neighbours; the two largest degrees are 17 and 16

    def passes(analysis, *args, bound):
        results = [run(analysis, graph, *args, epsilon=1, delta=1e-6, bound=bound) for _ in range(200)]
        return sum(result is not None for result in results) / 200

    assert passes(graphs.triangles_if_stable, bound=10) == 0
    assert 0.5 < passes(graphs.triangles_if_stable, bound=10 + 27) < 0.72  # a distance of 28, which is the threshold
    assert passes(graphs.k_stars_if_stable, 2, bound=33) == 0
    assert 0.5 < passes(graphs.k_stars_if_stable, 2, bound=33 + 2 * 27) < 0.72
    low, high = run(graphs.triangles_if_stable, graph, epsilon=1, delta=1e-6, bound=100).interval()
    assert high - low == pytest.approx(2 * 200 * math.log(20), abs=3)


def test_intervals_cover_the_noise():
    graph = dp.graph(KARATE, dp.Node)
    intervals = [run(graphs.edges, graph, epsilon=1, max_degree=17).interval(0.8) for _ in range(600)]
    assert sum(low <= 78 <= high for low, high in intervals) / 600 == pytest.approx(0.8, abs=0.05)
    ratios = [run(graphs.average_degree, dp.graph(KARATE, dp.Edge), epsilon=2).interval(0.8) for _ in range(100)]
    assert sum(low <= 156 / 34 <= high for low, high in ratios) >= 80


@pytest.mark.parametrize(
    ("name", "truncated"),
    [
        ("edges", lambda graph, bound: graph.edge_count(max_degree=bound)),
        ("nodes", lambda graph, bound: graph.node_count(max_degree=bound)),
        ("triangles", lambda graph, bound: graph.triangle_count(max_triangles=bound)),
    ],
)
def test_a_chosen_bound_is_as_good_as_with_the_textbook_mechanism(name, truncated):
    @dp.analysis(epsilon="epsilon")
    def textbook(graph: dp.Graph[dp.Node], *, epsilon: float):
        values = {power: truncated(graph, 2**power) for power in range(3, 16)}
        chosen = dp.generalized_exponential(values, epsilon=epsilon / 2, penalty=2 / epsilon)
        return dp.laplace(values[chosen], epsilon=epsilon / 2)

    analysis, _, truth = NUMBERS[name]
    graph, true = dp.graph(SOCIAL, dp.Node), truth(SOCIAL)
    ours, theirs = ([abs(run(each, graph, epsilon=1) - true) for _ in range(41)] for each in (analysis, textbook))
    assert statistics.median(ours) <= 1.25 * statistics.median(theirs)


@pytest.mark.parametrize(("unit", "error"), [(dp.Edge, 0.06), (dp.Node, 0.6)])
def test_degree_distribution(unit, error):
    exact = run(graphs.degree_distribution, dp.graph(KARATE, unit), epsilon=1e9, max_degree=20)
    assert exact.counts == pytest.approx(histogram(KARATE, 20), abs=1e-6)
    graph = dp.graph(SOCIAL, unit)
    results = [run(graphs.degree_distribution, graph, epsilon=1, max_degree=512) for _ in range(9)]
    assert statistics.median(abs(result.counts - histogram(SOCIAL, 512)).sum() / 3000 for result in results) < error


@pytest.mark.filterwarnings("error")
def test_numpy_integers_do_not_wrap():
    by_edge, by_node, top = dp.graph(KARATE, dp.Edge), dp.graph(KARATE, dp.Node), np.int8(127)
    assert len(run(graphs.degree_distribution, by_node, epsilon=1, max_degree=top, bound=top).counts) == 128
    low, high = run(graphs.triangles_if_stable, by_edge, epsilon=1, delta=1e-6, bound=top).interval()
    assert high - low == pytest.approx(2 * 254 * math.log(20), abs=3)


def test_the_last_cell_takes_all_higher_degrees():
    graph = dp.graph(KARATE, dp.Edge)
    assert graph.degree_histogram(max_degree=5)._exact_value() == histogram(KARATE, 5).tolist()
    assert run(graphs.degree_distribution, graph, epsilon=1e9, max_degree=5).counts == pytest.approx(
        histogram(KARATE, 5)
    )


@each_unit
def test_mixing_matrix_and_subgraph(unit):
    graph = dp.graph(KARATE, unit, labels="club")
    clubs = nx.get_node_attributes(KARATE, "club")
    expected = Counter(tuple(sorted((clubs[first], clubs[second]))) for first, second in KARATE.edges)
    assert run(graphs.mixing_matrix, graph, CLUBS, epsilon=1e12) == expected
    officers = KARATE.subgraph(node for node in KARATE if clubs[node] == "Officer")
    assert run(graphs.triangles, graph.subgraph(["Officer"]), epsilon=1e15) == triangles(officers)
    assert run(graphs.nodes, graph.subgraph(["absent"]), epsilon=1e12) == 0
    assert run(graphs.edges, graph.subgraph(CLUBS).subgraph(["Officer"]), epsilon=1e12) == officers.size()


def test_a_numeric_label_matches_its_text():
    graph = dp.graph([(1, 2), (2, 3)], dp.Edge, labels={1: 7, 2: "7", 3: math.nan})
    assert run(graphs.mixing_matrix, graph, ["7"], epsilon=1e9) == {("7", "7"): 1}


@pytest.mark.parametrize(("unit", "error"), [(dp.Edge, 0.1), (dp.Node, 0.3)])
def test_synthetic_graph_resembles_the_original(unit, error):
    result = run(graphs.synthetic, dp.graph(SOCIAL, unit), epsilon=4)
    assert isinstance(result, nx.Graph) and nx.number_of_selfloops(result) == 0
    for measure in (nx.number_of_nodes, nx.number_of_edges, triangles):
        assert measure(result) == pytest.approx(measure(SOCIAL), rel=error)


@each_unit
def test_noise_alone_builds_no_huge_graph(unit):
    sizes = [run(graphs.synthetic, dp.graph([(1, 2)], unit), epsilon=1e-9).size() for _ in range(3)]
    assert 0 < max(sizes) <= 100_000


def test_a_choice_of_bound_has_the_rate_of_the_exponential_mechanism():
    @dp.analysis(rho=0.125)
    def choose(graph: dp.Graph[dp.Node]):
        return graphs.choose_bound(graph, "edges", epsilon=1)

    budget = dp.Budget(rho=0.125)
    budget.run(choose, dp.graph(KARATE, dp.Node))
    assert [line.cost.rho for line in budget.receipt.runs[0].releases] == [0.125]


def test_generate_handles_no_nodes_and_too_many():
    assert len(graphs.generate(graphs.DegreeDistribution(np.zeros(4)), -3)) == 0
    huge = dp.DegreeDistribution(np.array([0, 1e12, 1e12, 1e12]))
    assert 450 < graphs.generate(huge, 1e20, max_edges=500).size() <= 500
    with pytest.raises(ValueError, match="max_edges"):
        graphs.generate(huge, max_edges=0)
    with pytest.raises(ValueError, match="finite"):
        graphs.generate(graphs.DegreeDistribution(np.array([0, math.nan])))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("facebook_combined.txt", (88234, 1612010, 1045)),
        ("ca-GrQc.txt", (14484, 48260, 81)),
        ("ca-HepTh.txt.gz", (25973, 28339, 65)),
        ("email-Enron.txt.gz", (183831, 727044, 1383)),
        ("deezer_HU_edges.csv", (222887, 98087, 112)),
        ("lastfm_asia_edges.csv", (27806, 40433, 216)),
        ("soc-sign-bitcoinalpha.csv", (14124, 22153, 511)),
        ("out.moreno_train_train", (243, 527, 29)),
        ("soc-dolphins.mtx", (159, 95, 12)),
        ("dolphins.gml", (159, 95, 12)),
        ("lesmis.graphml", (254, 467, 36)),
        ("lesmis.net", (254, 467, 36)),
    ],
)
def test_real_networks(name, expected, shared_data):
    graph = dp.read_graph(shared_data / name, dp.Edge)
    analyses = graphs.edges, graphs.triangles, graphs.max_degree
    assert tuple(run(analysis, graph, epsilon=1e9) for analysis in analyses) == expected


def test_the_generator_counts_triangles_across_its_blocks_of_rows(monkeypatch):
    monkeypatch.setattr(wiring, "ROWS_AT_ONCE", 7)
    network = nx.powerlaw_cluster_graph(60, 4, 0.5, seed=0)
    edges = wiring._ends(wiring._keys(np.array([*network.edges, *((b, a) for a, b in network.edges), (3, 3)]).T))
    assert edges.shape == (2, network.number_of_edges())
    assert wiring.triangles_in(edges) == sum(nx.triangles(network).values()) // 3
