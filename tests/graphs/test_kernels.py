"""The kernels against networkx, SciPy and the plain definitions."""

import itertools
import random
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from typedp.primitives.graphs.edge_set import EdgeSet
from typedp.primitives.graphs.kernels import common_neighbours, projections, triangle_packing, triangles
from typedp.primitives.graphs.kernels.adjacency import Oriented, count_degrees
from typedp.primitives.graphs.kernels.degeneracy import find_degeneracy

GRAPHS = {
    "empty": nx.Graph(),
    "one edge": nx.path_graph(2),
    "path": nx.path_graph(700),
    "star": nx.star_graph(400),
    "wheel": nx.wheel_graph(400),
    "clique": nx.complete_graph(25),
    "bipartite": nx.complete_bipartite_graph(3, 300),
    "grid": nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20)),
    "clustered": nx.powerlaw_cluster_graph(900, 4, 0.7, seed=1),
    "sparse": nx.gnm_random_graph(900, 4000, seed=2),
    "dense": nx.gnp_random_graph(50, 0.5, seed=3),
    "hub apart": nx.disjoint_union(nx.star_graph(90), nx.complete_bipartite_graph(2, 9)),
}
each_graph = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)


def edge_set(graph):
    return EdgeSet.from_pairs(graph.edges)


def true_common_neighbours(graph):
    pairs = Counter(pair for node in graph for pair in itertools.combinations(sorted(graph[node]), 2))
    return max(pairs.values(), default=0)


@each_graph
@pytest.mark.parametrize("crowded", [False, True])
def test_triangles(graph, crowded, monkeypatch):
    if crowded:  # every wedge hits a mark, so the binary search decides
        monkeypatch.setattr(triangles, "SLOTS_PER_EDGE", 0)
        monkeypatch.setattr(triangles, "WEDGES_PER_BLOCK", 50)
    oriented = Oriented.of(edge_set(graph))
    expected = nx.triangles(graph)
    assert triangles.count_triangles(oriented) == sum(expected.values()) // 3
    listed = list_triangles(oriented)
    assert sorted(Counter(listed.ravel().tolist()).values()) == sorted(filter(None, expected.values()))


def test_triangles_in_threads():
    oriented = Oriented.of(EdgeSet.from_integers(*np.triu_indices(330, 1)))
    assert triangles.count_triangles(oriented) == 330 * 329 * 328 // 6


@each_graph
def test_common_neighbours(graph):
    assert common_neighbours.most_common_neighbours(Oriented.of(edge_set(graph))) == true_common_neighbours(graph)


@pytest.mark.parametrize("hub_paths", [0, 0.2, 16])
def test_common_neighbours_with_many_blocks_and_hubs(hub_paths, monkeypatch):
    monkeypatch.setattr(common_neighbours, "PATHS_PER_BLOCK", 40)
    monkeypatch.setattr(common_neighbours, "HUB_PATHS_PER_EDGE", hub_paths)
    for seed in range(40):
        choose = random.Random(seed)
        graph = nx.gnm_random_graph(choose.randint(5, 90), choose.randint(5, 250), seed=seed)
        graph.add_edges_from((-1, -leaf) for leaf in range(2, 60))  # a first node that tells nothing
        found = common_neighbours.most_common_neighbours(Oriented.of(edge_set(graph)))
        assert found == true_common_neighbours(graph), seed


@each_graph
def test_degeneracy(graph):
    assert find_degeneracy(Oriented.of(edge_set(graph))) == max(nx.core_number(graph).values(), default=0)


@each_graph
@pytest.mark.parametrize("bound", [1, 2, 5, 30, 10**30])
def test_projections(graph, bound, monkeypatch):
    monkeypatch.setattr(projections, "EDGES_PER_CHUNK", 200)
    edges = edge_set(graph)
    size = len(edges.ids)
    seen, kept, is_first = [0] * size, [0] * size, []
    for ends in zip(edges.low.tolist(), edges.high.tolist(), strict=True):
        is_first.append(all(seen[end] < bound for end in ends))
        has_room = all(kept[end] < bound for end in ends)
        for end in ends:
            seen[end] += 1
            kept[end] += has_room
    degrees = count_degrees(edges.low, edges.high, size)
    assert projections.keep_first_edges(edges.low, edges.high, size, bound).tolist() == is_first
    assert projections.greedy_degrees(edges.low, edges.high, degrees, bound).tolist() == kept


def list_triangles(oriented):
    return np.hstack([np.empty((3, 0), np.int32), *triangles.map_triangles(oriented, lambda block: block)])


def test_triangles_with_a_light_node_are_not_held():
    graph = nx.complete_multipartite_graph(2, 60, 60)  # 7,200 triangles, each with one of the two hubs
    packing = triangle_packing.Packing(Oriented.of(edge_set(graph)))
    program = triangle_packing._Program.of(packing._graph, packing._loads, 200)
    assert program.corners.shape == (3, 2) and 390 <= packing.value(200) <= 400


def packing_and_optimum(graph, limit):
    edges = edge_set(graph)
    listed = list_triangles(Oriented.of(edges))
    incidence = (listed[:, None, :] == np.arange(len(edges.ids))[:, None]).any(axis=0)
    solved = linprog(-np.ones(listed.shape[1]), incidence, np.full(len(incidence), limit), bounds=(0, 1))
    return triangle_packing.Packing(Oriented.of(edges)), -solved.fun


@pytest.mark.parametrize("name", ["wheel", "clique", "clustered", "sparse", "dense"])
@pytest.mark.parametrize("limit", [1, 3, 20, 150, 10**18])
def test_packing_is_within_its_tolerance(name, limit):
    packing, optimum = packing_and_optimum(GRAPHS[name], limit)
    assert optimum - limit / 20 - 1e-6 <= packing.value(limit) <= optimum + 1e-6 <= packing.at_most(limit) + 2e-6
    assert (packing.value(limit) / triangle_packing.GRID).denominator == 1


@pytest.mark.parametrize("is_wrong", [False, True])
def test_counting_triangles_at_their_heavy_nodes_keeps_the_optimum(is_wrong):
    """The wrong variant lets a merged variable weigh 1, as a single triangle does."""
    gaps = []
    for seed, limit in itertools.product(range(8), (2, 5, 9)):
        packing, optimum = packing_and_optimum(nx.powerlaw_cluster_graph(14, 3, 0.9, seed=seed), limit)
        program = triangle_packing._Program.of(packing._graph, packing._loads, limit)
        if program.size:
            bounds = [(0, 1 if is_wrong else most) for most in program.capacity]
            solved = linprog(-np.ones(len(bounds)), program.matrix.T, np.full(program.size, limit), bounds=bounds)
            gaps.append(abs(program.unconstrained - solved.fun - optimum))
    assert (max(gaps) > 1e-6) == is_wrong


def test_certificates_hold_whatever_the_floats_propose():
    packing, optimum = packing_and_optimum(GRAPHS["clustered"], 4)
    program = triangle_packing._Program.of(packing._graph, packing._loads, 4)
    choose = np.random.default_rng(0)
    for values in ([0.0], [1e300], [0.1, 0.3, 1.0], [np.nan, np.inf, -np.inf, -1.0, 0.5]):
        low = program.lower_bound(choose.choice(values, len(program.capacity)))
        high = program.upper_bound(choose.choice(values, program.size))
        assert isinstance(low, Fraction)
        assert low <= optimum <= high


def test_a_stalled_solver_only_delays_the_value(monkeypatch):
    solve = triangle_packing.approach_optimum

    def stall_at_first(matrix, capacity, limit, weights, prices):
        yield from itertools.repeat((np.full(len(weights), np.nan), np.full(len(prices), np.inf)), 200)
        yield from solve(matrix, capacity, limit, weights, prices)

    monkeypatch.setattr(triangle_packing, "approach_optimum", stall_at_first)
    packing, optimum = packing_and_optimum(GRAPHS["clustered"], 3)
    assert optimum - 3 / 20 - 1e-6 <= packing.value(3) <= optimum + 1e-6
