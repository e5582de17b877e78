"""The analyses of labels, directions, single nodes and time, their rho, and what they say of their own errors."""

import copy
import math
import pickle
import statistics
from datetime import date

import networkx as nx
import numpy as np
import pytest

import typedp as dp
from tests.graphs.test_analyses import CLUBS, KARATE, SOCIAL, each_unit, histogram, run, stars, triangles
from typedp import graphs
from typedp.graphs.correlation import _degree_noise
from typedp.graphs.ladder_margin import with_ladder_interval
from typedp.noise import discrete_gaussian, discrete_laplace
from typedp.report import kept
from typedp.report.result_files import columns_of
from typedp.report.result_text import result_lines
from typedp.report.simple_values import intervals_of, json_data, simplified

pytestmark = pytest.mark.filterwarnings("error")
ARCS = nx.DiGraph([*KARATE.edges, *((second, first) for first, second in list(KARATE.edges)[::3])])
PLANTED = nx.planted_partition_graph(4, 100, 0.3, 0.01, seed=0)
EXACT = 1e12


class Tie(dp.Schema):
    day: dp.Col[date]


def listed(network, unit=dp.Edge, **options):
    return dp.graph(network, unit, nodes=range(len(network)), **options)


def everything(unit, edges=tuple(ARCS.edges), nodes=range(34)):
    rows = [(*edge, date(2020, 1 + sum(edge) % 12, 1)) for edge in edges]
    labels = dict(KARATE.nodes(data="club")) if nodes else {}
    return dp.graph(rows, unit, nodes=nodes, directed=True, labels=labels, edge_schema=Tie)


FOR_BOTH = [
    *(
        (name, {})
        for name in [
            "edges",
            "nodes",
            "average_degree",
            "triangles",
            "clustering",
            "homophily",
            "reciprocity",
            "synthetic",
        ]
    ),
    ("k_stars", {"k": 3}),
    ("mixing_matrix", {"labels": CLUBS}),
    ("degree_distribution", {"max_degree": 40}),
    ("degree_distribution", {"max_degree": 40, "direction": "in"}),
]
FOR_EDGES = [
    *(
        (name, {})
        for name in ["max_degree", "degeneracy", "components", "assortativity", "core_numbers", "densest_subgraph"]
    ),
    ("triangles", {"method": "smooth"}),
    ("clustering", {"interval": True}),
    ("k_stars", {"k": 10, "interval": True}),
    ("triangles_if_stable", {"bound": 50, "delta": 1e-6}),
    ("k_stars_if_stable", {"k": 2, "bound": 500, "delta": 1e-6}),
    ("central_nodes", {"k": 3}),
    ("communities", {"k": 3}),
    ("modularity", {"communities": {0: "a", 1: "a", 2: "b", "absent": "c"}}),
    ("running_edges", {"time": Tie.day, "cutoffs": [date(2020, 6, 1)]}),
    ("synthetic", {"keep_ids": True}),
    ("synthetic", {"communities": 2}),
]
CALLS = [(dp.Node, *call) for call in FOR_BOTH] + [(dp.Edge, *call) for call in FOR_BOTH + FOR_EDGES]


def test_the_calls_cover_every_analysis():
    analyses = {name for name in graphs.__all__ if isinstance(getattr(graphs, name), dp.Analysis)}
    assert analyses == {name for _, name, _ in CALLS}


@pytest.mark.parametrize(("unit", "name", "arguments"), CALLS)
def test_each_spends_its_rho(unit, name, arguments):
    budget = dp.Budget(rho=0.5, delta=arguments.get("delta", 0))
    budget.run(getattr(graphs, name), everything(unit), rho=0.5, **arguments)
    is_free = unit is dp.Edge and name in ("nodes", "average_degree")  # a public roster has a public length
    expected = {"nodes": 0, "average_degree": 0.25}[name] if is_free else 0.5
    assert float(sum(release.cost.rho for release in budget.receipt)) == pytest.approx(expected)
    assert "discrete Laplace" not in {release.noise for release in budget.receipt} or "stable" in name


@pytest.mark.parametrize(("unit", "name", "arguments"), CALLS)
def test_no_graph_or_amount_fails_after_the_charge(unit, name, arguments):
    cases = [((), ()), ([(0, 1)], range(34)), (ARCS.edges, range(34))]
    for (edges, nodes), epsilon in zip(cases * 2, (1, 1e-9, 1e9, 1e-9, 1e9, 0.01), strict=True):
        if name != "synthetic" or arguments or epsilon > 1e-9:  # that one is slow, and has a test of its own
            budget = dp.Budget(epsilon=epsilon, delta=arguments.get("delta", 0))
            result = budget.run(getattr(graphs, name), everything(unit, edges, nodes), epsilon=epsilon, **arguments)
            assert "nan" not in repr(simplified(result))


@each_unit
def test_shares_and_directions_agree_with_networkx(unit):
    graph, clubs = everything(unit), dict(KARATE.nodes(data="club"))
    same = statistics.fmean(clubs[first] == clubs[second] for first, second in ARCS.edges)
    assert run(graphs.homophily, graph, epsilon=EXACT) == pytest.approx(same)
    assert run(graphs.homophily, graph.with_labels({0: 1, 1: 1, 2: 2}), epsilon=EXACT) == pytest.approx(2 / 4)
    assert run(graphs.reciprocity, graph, epsilon=EXACT) == pytest.approx(nx.reciprocity(ARCS))
    for direction, degrees in (("in", ARCS.in_degree), ("out", ARCS.out_degree)):
        found = run(graphs.degree_distribution, graph, epsilon=EXACT, max_degree=20, direction=direction).counts
        assert found[1:] == pytest.approx(np.bincount([degree for _, degree in degrees], minlength=21)[1:], abs=1e-6)


def test_structure_agrees_with_networkx():
    graph, true = everything(dp.Edge), nx.degree_assortativity_coefficient(KARATE)
    for each in (graph, dp.graph(KARATE, dp.Edge)):
        assert run(graphs.assortativity, each, epsilon=EXACT) == pytest.approx(true, abs=1e-4)
    assert run(graphs.assortativity, listed(nx.cycle_graph(9)), epsilon=EXACT) == 0
    assert run(graphs.components, dp.graph([(0, 1), (2, 3)], dp.Edge, nodes=range(5)), epsilon=EXACT) == 3
    assert run(graphs.central_nodes, listed(KARATE), 3, epsilon=EXACT) == [33, 0, 32]
    assert run(graphs.central_nodes, graph, 1, epsilon=EXACT, direction="out") == [0]
    assert len(run(graphs.central_nodes, graph, 99, epsilon=1)) == 34
    cores = run(graphs.core_numbers, graph, epsilon=EXACT)
    assert all(core <= cores[node] <= core + 1 for node, core in nx.core_number(KARATE).items())
    clubs = dict(KARATE.nodes(data="club"))
    true = nx.community.modularity(KARATE, nx.utils.groups(clubs).values(), weight=None)
    assert run(graphs.modularity, graph, clubs, epsilon=EXACT) == pytest.approx(true)


def test_running_edges_count_all_that_came_before():
    cutoffs = [date(2019, 1, 1), date(2020, 4, 1), date(2020, 9, 2)]
    true = [sum(1 + sum(arc) % 12 <= month for arc in ARCS.edges) for month in (0, 3, 9)]
    totals = run(graphs.running_edges, everything(dp.Edge), Tie.day, cutoffs, epsilon=EXACT)
    assert totals == dict(zip(cutoffs, true, strict=True))


def test_sides_of_a_two_mode_graph():
    watched = [(user, film) for user in range(6) for film in range(user % 3 + 1)]
    graph = dp.graph(watched, dp.Node, bipartite=True, protect=1)
    users, films = (run(graphs.nodes, graph, epsilon=EXACT, side=side) for side in (1, 2))
    assert (users, users.bias, films, films.bias) == (6, None, 3, "low")
    assert run(graphs.degree_distribution, graph, epsilon=EXACT, max_degree=3, side=1).counts == pytest.approx(
        [0, 2, 2, 2]
    )


def test_planted_structure_is_found_at_epsilon_1():
    network = nx.gnm_random_graph(1000, 4000, seed=0)
    network.add_edges_from(nx.complete_graph(range(500, 560)).edges)
    assert len(run(graphs.densest_subgraph, listed(network), epsilon=1) ^ set(range(500, 560))) < 10
    cores = run(graphs.core_numbers, listed(network), epsilon=1)
    assert statistics.fmean(cores[node] for node in range(500, 560)) == pytest.approx(59, abs=4)
    found = [nx.utils.groups(run(graphs.communities, listed(PLANTED), 4, epsilon=1)).values() for _ in range(9)]
    assert statistics.median(nx.community.modularity(PLANTED, parts) for parts in found) > 0.3  # 0.66 is the best


@pytest.mark.parametrize("amount", [{"epsilon": 0.5}, {"rho": 0.05}])
def test_noise_in_the_degrees_does_not_dilute_assortativity(amount):
    network = nx.disjoint_union(nx.random_regular_graph(4, 3000, seed=0), nx.random_regular_graph(16, 1000, seed=0))
    network.add_edges_from((node, 3000 + node % 1000) for node in range(3000))
    graph = listed(network)
    found = [dp.Budget(**amount).run(graphs.assortativity, graph, **amount) for _ in range(15)]
    assert statistics.median(found) == pytest.approx(nx.degree_assortativity_coefficient(network), abs=0.1)


@pytest.mark.parametrize("amount", [0.3, 6])
def test_the_variance_that_assortativity_takes_out_is_that_of_the_noise(amount):
    assert discrete_laplace(2 / amount, 200_000).var() == pytest.approx(_degree_noise(amount, 0), rel=0.05)
    assert discrete_gaussian(variance=1 / amount, size=200_000).var() == pytest.approx(
        _degree_noise(0, amount), rel=0.05
    )


# Intervals and bias


@pytest.mark.parametrize("amount", [{"epsilon": 1}, {"rho": 0.2}])
def test_paid_intervals_hold_the_truth_and_are_not_vacuous(amount):
    graph, groups = listed(PLANTED), {node: node // 100 for node in PLANTED}
    for analysis, arguments, true in (
        (graphs.triangles, {"interval": True}, triangles(PLANTED)),
        (graphs.k_stars, {"k": 3, "interval": True}, stars(PLANTED, 3)),
        (graphs.clustering, {"interval": True}, nx.transitivity(PLANTED)),
        (graphs.modularity, {"communities": groups}, nx.community.modularity(PLANTED, PLANTED.graph["partition"])),
    ):
        found = [dp.Budget(**amount).run(analysis, graph, **arguments, **amount) for _ in range(40)]
        ends = [each.interval(0.8) for each in found]
        assert sum(low <= true <= high for low, high in ends) >= 32
        assert statistics.median(high - low for low, high in ends) < 0.3 * true


@pytest.mark.parametrize("epsilon", [0.1, 1, 5])
@pytest.mark.parametrize(("k", "bases"), [(None, [0]), (None, [40]), (2, [30, 30]), (4, [9, 1]), (4, [25, 25])])
def test_the_ladders_interval_against_its_exact_distribution(k, bases, epsilon):
    widths = np.array([sum(math.comb(base + t, (k or 2) - 1) for base in bases) for t in range(3000)], float)
    weights = 2 * widths * np.exp(-epsilon * np.arange(1, 3001) / 2)
    known = dp.Estimate(bases[0], interval=lambda level: (bases[0], bases[0]))
    reach = with_ladder_interval(0, known, stars=k, epsilon=epsilon).interval(0.9)[1]
    beyond = weights[widths.cumsum() > reach].sum() / (1 + weights.sum())
    assert 0.001 < beyond <= 0.08  # the rest of the risk is the base's


def test_a_degree_distribution_has_intervals_under_edge_privacy():
    graph, true = dp.graph(KARATE, dp.Edge), histogram(KARATE, 20)
    found = [run(graphs.degree_distribution, graph, epsilon=1, max_degree=20) for _ in range(200)]
    tails = [each.at_least(3).interval(0.8) for each in found]
    assert 0.8 <= statistics.fmean(low <= true[3:].sum() <= high for low, high in tails) < 0.95
    assert (
        np.mean([(low <= true) & (true <= high) for low, high in (each.interval(0.8) for each in found)], 0).min() > 0.8
    )
    assert pickle.loads(pickle.dumps(found[0])).at_least(3).interval(0.8) == tails[0]
    cut = run(graphs.degree_distribution, dp.graph(KARATE, dp.Node), epsilon=1, max_degree=20)
    assert cut.interval() is None and "true ones may be higher" in "\n".join(result_lines(simplified(cut)))
    with pytest.raises(ValueError, match="from 1 to 20"):
        cut.at_least(21)


def test_a_roster_counts_nodes_without_bias():
    budget = dp.Budget(epsilon=1)
    count = budget.run(graphs.nodes, listed(nx.star_graph(999), dp.Node), epsilon=1)
    assert abs(count - 1000) < 10 and (count.bias, count.bound, budget.receipt[0].bound) == (None, None, 1)


@pytest.mark.parametrize(
    ("unit", "name", "arguments", "bias"),
    [
        *((dp.Node, name, {}, "low") for name in ("edges", "nodes", "triangles")),
        *((dp.Node, name, {}, "either") for name in ("average_degree", "clustering", "homophily")),
        (dp.Node, "k_stars", {"k": 2}, "low"),
        (dp.Node, "mixing_matrix", {"labels": CLUBS}, "low"),
        (dp.Edge, "triangles", {"max_degree": 3}, "low"),
        *((dp.Edge, name, {}, None) for name in ("edges", "average_degree", "homophily")),
    ],
)
def test_the_result_the_receipt_and_the_report_say_where_the_truth_lies(unit, name, arguments, bias, tmp_path):
    budget = dp.Budget(epsilon=1)
    result = budget.run(getattr(graphs, name), dp.graph(KARATE, unit, labels="club"), epsilon=1, **arguments)
    first = result[CLUBS] if isinstance(result, dict) else result
    again, run_again = kept.unpacked(kept.packed(result, budget.receipt.runs[0])[1])
    assert {first.bias, pickle.loads(pickle.dumps(first)).bias, copy.copy(first).bias} == {bias}
    assert intervals_of(again)[0]["bias"] == bias
    assert (
        run_again.releases[-1].bias == budget.receipt.as_dict()["runs"][0]["releases"][-1]["bias"] == (bias and "low")
    )
    dp.write_report(budget, tmp_path / "page.html", result=result)
    shown, releases = (tmp_path / "page.html").read_text().split("<h2>Releases</h2>")
    for text in (repr(first), "".join(result_lines(again)), shown, releases, repr(budget.receipt)):
        assert ("the truth may be higher" in text) == (bias is not None)
    assert ("higher or lower" in shown) == ("higher or lower" in repr(first)) == (bias == "either")


def test_arithmetic_on_a_cut_count_keeps_or_loses_its_direction():
    @dp.analysis(epsilon=4)
    def study(graph: dp.Graph[dp.Node]):
        count = graph.edge_count(max_degree=2)
        return [dp.laplace(value, epsilon=1) for value in (count * 2, count * -2, 5 - count, graph.roster_count())]

    budget = dp.Budget(epsilon=4)
    budget.run(study, listed(KARATE, dp.Node))
    assert [release.bias for release in budget.receipt] == ["low", "either", "either", None]


def test_node_privacy_on_real_networks(shared_data):
    enron = dp.read_graph(shared_data / "email-Enron.txt.gz", dp.Node)
    assert statistics.median(run(graphs.nodes, enron, epsilon=1) for _ in range(9)) == pytest.approx(36692, rel=0.05)
    lastfm = dp.read_graph(
        shared_data / "lastfm_asia_edges.csv", dp.Node, labels=shared_data / "lastfm_asia_target.csv"
    )
    assert statistics.median(abs(run(graphs.homophily, lastfm, epsilon=1) - 0.874) for _ in range(9)) < 0.02


# Synthetic graphs


@pytest.mark.parametrize("goal", [-0.1, 0])
def test_generate_meets_its_targets_in_one_piece(goal):
    made = graphs.generate(graphs.DegreeDistribution(histogram(SOCIAL, 512)), 12000, assortativity=goal)
    assert nx.degree_assortativity_coefficient(made) == pytest.approx(goal, abs=0.03) and nx.is_connected(made)
    assert (made.size(), triangles(made)) == (pytest.approx(SOCIAL.size(), rel=0.01), pytest.approx(12000, rel=0.05))
    assert f"{made.size():,} edges ({SOCIAL.size():,})" in made.graph["fitted"]
    assert f"{triangles(made):,} triangles (12,000)" in made.graph["fitted"]


def test_generate_invents_no_assortativity_but_makes_what_is_asked_for():
    degrees = graphs.DegreeDistribution(np.array([0, *[100] * 20]))
    found = [nx.degree_assortativity_coefficient(graphs.generate(degrees, 3000, assortativity=r)) for r in (None, 0.7)]
    assert found == pytest.approx([0, 0.7], abs=0.03)


def test_pieces_are_joined_down_to_the_number_asked_for():
    degrees = graphs.DegreeDistribution(np.array([0, 300, 0, 600]))
    assert [nx.number_connected_components(graphs.generate(degrees, 200, components=n)) for n in (1, 20)] == [1, 20]
    with pytest.raises(ValueError, match="assortativity"):
        graphs.generate(degrees, assortativity=math.nan)


def test_hubs_are_kept_or_cut_with_a_word():
    network = nx.gnm_random_graph(6000, 6000, seed=0)
    network.add_edges_from((0, leaf) for leaf in range(1, 5000))
    whole, cut = (
        run(graphs.synthetic, dp.graph(network, dp.Edge), epsilon=2, **cap) for cap in ({}, {"max_degree": 99})
    )
    assert max(dict(whole.degree).values()) == pytest.approx(5000, rel=0.05) and "cut" not in whole.graph["fitted"]
    assert max(dict(cut.degree).values()) <= 99 and "Hubs were cut to a degree of 99" in cut.graph["fitted"]
    assert "assumed, not measured" in run(graphs.synthetic, dp.graph(KARATE, dp.Node), epsilon=2).graph["fitted"]


def test_ids_and_communities_are_kept(tmp_path):
    made = run(graphs.synthetic, dp.graph(SOCIAL, dp.Edge, nodes=range(3001)), epsilon=2, keep_ids=True)
    assert list(made) == list(range(3001))
    assert np.corrcoef([(made.degree[node], degree) for node, degree in SOCIAL.degree], rowvar=False)[0, 1] > 0.9
    made = run(graphs.synthetic, listed(PLANTED), epsilon=16, communities=8)
    assert nx.community.modularity(made, PLANTED.graph["partition"]) > 0.4
    nx.write_graphml(made, tmp_path / "made.graphml")
    dp.write_report(dp.Budget(epsilon=1), tmp_path / "page.html", result=made)
    assert all(words in (tmp_path / "page.html").read_text() for words in ("within communities", "Community "))


def test_the_report_draws_matrices_and_communities_and_keeps_text_as_text(tmp_path):
    names = [f"<b>{number}" for number in range(40)]
    graph = dp.graph(nx.relabel_nodes(KARATE, names.__getitem__), dp.Edge, nodes=names, labels={n: n for n in names})
    budget = dp.Budget(epsilon=2 * EXACT)
    found = budget.run(graphs.communities, graph, 2, epsilon=EXACT)
    result = {"mixing": budget.run(graphs.mixing_matrix, graph, names, epsilon=EXACT), "found": found}
    dp.write_report(budget, tmp_path / "page.html", result=result)
    page = (tmp_path / "page.html").read_text().split("<h2>Releases</h2>")[0]
    assert page.count('<rect class="cell"') == KARATE.subgraph(range(30)).size() and "first 30 of 40" in page
    assert f"Community 0: {[*found.values()].count(0)} nodes" in page and "&lt;b&gt;0 and &lt;b&gt;1: 1" in page
    assert "<b>0 and" not in page and json_data(simplified(found)) == found


@pytest.mark.parametrize("direction", [None, "in", "out"])
def test_the_rest_of_a_public_roster_has_degree_zero(direction):
    graph = dp.testing.graph(ARCS, dp.Edge, nodes=range(100), directed=True)
    degrees = {None: ARCS.degree, "in": ARCS.in_degree, "out": ARCS.out_degree}[direction]
    truth = 100 - sum(degree > 0 for _, degree in degrees)
    arguments = {"max_degree": 30, "direction": direction}
    assert dp.testing.run_noiseless(graphs.degree_distribution, graph, epsilon=1, **arguments).counts[0] == truth
    results = [
        dp.testing.run_seeded(seed, graphs.degree_distribution, graph, epsilon=1, **arguments) for seed in range(100)
    ]
    ends = np.array([[end[0] for end in result.interval(0.9)] for result in results])
    assert np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) >= 0.85 and np.ptp(ends, axis=1).max() < 20


def test_degree_zero_is_counted_on_the_side_asked_for():
    roster = [(1, "ann"), (1, "bo"), (1, "cy"), (2, "x"), (2, "y")]
    graph = dp.testing.graph([("ann", "x")], dp.Edge, bipartite=True, nodes=roster)
    found = dp.testing.run_noiseless(graphs.degree_distribution, graph, epsilon=1, max_degree=2, side=1)
    assert found.counts.tolist() == [2, 1, 0]


def test_a_table_has_a_row_for_each_node_of_communities_and_tells_of_bias():
    graph = dp.graph(KARATE, dp.Edge, nodes=range(34))
    found = dp.Budget(epsilon=1).run(graphs.communities, graph, 2, epsilon=1)
    assert columns_of(simplified(found)) == {"key": list(found), "value": list(found.values())}
    assert list(columns_of(simplified([found, found]))) == ["key", "key_2", "value"]
    made = dp.Budget(epsilon=9).run(graphs.synthetic, graph, communities=2, epsilon=9)
    assert list(columns_of(simplified(made))) == ["key", "key_2", "value", "value_1", "value_2"]
    cut = dp.Budget(epsilon=1).run(graphs.edges, dp.graph(KARATE, dp.Node), epsilon=1)
    assert columns_of(simplified(cut))["value_bias"] == ["low"]
