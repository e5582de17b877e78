"""Every stated bound by brute force, and every known shortcut failing that same test.

TYPEDP_BRUTE_FORCE_NODES=6 widens the search from all graphs on five nodes to all on six, which takes some minutes.
"""

import itertools
import os
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.graphs.neighbours import LABELS, Neighbours, exact_cells
from typedp.loading.graphs import id_columns
from typedp.primitives.graphs import bound_choice, raw_graph
from typedp.primitives.graphs.edge_set import object_array
from typedp.primitives.graphs.kernels.projections import greedy_degrees
from typedp.primitives.graphs.kernels.triangle_packing import TOLERANCE
from typedp.primitives.graphs.local_counts import local_stars, local_triangles
from typedp.primitives.graphs.raw_graph import RawGraph

SIZE = int(os.environ.get("TYPEDP_BRUTE_FORCE_NODES", "5"))


@pytest.fixture(scope="module")
def by_edge(tmp_path_factory):
    return Neighbours(dp.Edge, tmp_path_factory.mktemp("edge"), size=SIZE, samples=12)


@pytest.fixture(scope="module")
def by_node(tmp_path_factory):
    return Neighbours(dp.Node, tmp_path_factory.mktemp("node"), size=SIZE)


def check_bound(neighbours, statistic):
    """Fail unless every norm stays within its bound. Return the largest share of the L1 bound that was used."""
    bounds = statistic(neighbours.load(frozenset()))._bound.facts
    largest = 0
    for larger, smaller in neighbours.measured(lambda graph: exact_cells(statistic(graph))):
        moves = [abs(first - second) for first, second in zip(larger, smaller, strict=True)]
        if sum(moves) > bounds["linf"]:
            assert sum(moves) <= bounds["l1"], "bound broken"
            assert sum(move * move for move in moves) <= bounds["l2"] ** 2, "bound broken"
            assert max(moves) <= bounds["linf"], "bound broken"
        largest = max(largest, sum(moves))
    return largest / bounds["l1"]


EDGE_STATISTICS = {
    "edges": lambda graph: graph.edge_count(),
    "nodes": lambda graph: graph.node_count(),
    "max degree": lambda graph: graph.max_degree(),
    "degeneracy": lambda graph: graph.degeneracy(),
    "histogram": lambda graph: graph.degree_histogram(max_degree=3),
    "tail": lambda graph: graph.degree_tail(max_degree=3),
    "bands": lambda graph: graph.degree_tail(max_degree=5, starts=(1, 2, 4)),
    "triangles 2": lambda graph: graph.triangle_count(max_degree=2),
    "mixing": lambda graph: graph.mixing_matrix(LABELS),
    "subgraph": lambda graph: graph.subgraph(LABELS).degree_tail(max_degree=2),
}
NODE_STATISTICS = {
    **{f"edges {bound}": lambda graph, bound=bound: graph.edge_count(max_degree=bound) for bound in (1, 3)},
    **{f"nodes {bound}": lambda graph, bound=bound: graph.node_count(max_degree=bound) for bound in (1, 2)},
    **{f"histogram {bound}": lambda graph, bound=bound: graph.degree_histogram(max_degree=bound) for bound in (2, 3)},
    **{f"tail {bound}": lambda graph, bound=bound: graph.degree_tail(max_degree=bound) for bound in (1, 3)},
    **{f"triangles {bound}": lambda graph, bound=bound: graph.triangle_count(max_triangles=bound) for bound in (1, 2)},
    "bands": lambda graph: graph.degree_tail(max_degree=3, starts=(1, 2)),
    "stars": lambda graph: graph.scaled_star_count(2, max_degree=3),
    "mixing": lambda graph: graph.mixing_matrix(LABELS, max_degree=1),
    "subgraph": lambda graph: graph.subgraph(LABELS).edge_count(max_degree=1),
}


@pytest.mark.parametrize("name", EDGE_STATISTICS)
def test_edge_bound_holds_and_is_reached(name, by_edge):
    assert check_bound(by_edge, EDGE_STATISTICS[name]) == 1


@pytest.mark.parametrize("name", NODE_STATISTICS)
def test_node_bound_holds_and_is_nearly_reached(name, by_node):
    assert check_bound(by_node, NODE_STATISTICS[name]) >= 0.9


def edges_of(raw):
    return set(zip(raw.edges.ids[raw.edges.low].tolist(), raw.edges.ids[raw.edges.high].tolist(), strict=True))


def check_stable_projection(neighbours, bound):
    def kept(graph):
        return set(map(frozenset, edges_of(graph._raw.first_edges(bound))))

    for larger, smaller in neighbours.measured(kept):
        assert len(larger - smaller) <= 1 and len(smaller - larger) <= 2, "bound broken"
        assert max(Counter(itertools.chain(*larger)).values(), default=0) <= bound


@pytest.mark.parametrize("bound", [1, 3])
def test_an_edge_adds_one_kept_edge_and_removes_two(bound, by_edge):
    check_stable_projection(by_edge, bound)


def check_local_count(neighbours, count_of):
    def measure(graph):
        count = count_of(graph._raw)
        bounds = [count.bound_at(distance) for distance in range(4)]
        assert [count.reach(steps) for steps in range(5)] == [0, *itertools.accumulate(bounds)]
        return count.value, bounds

    for pair in neighbours.measured(measure):
        for (value, bounds), (other_value, other_bounds) in (pair, pair[::-1]):
            assert abs(value - other_value) <= bounds[0], "bound broken"
            assert all(near <= far for near, far in zip(other_bounds, bounds[1:], strict=False)), "bound broken"


@pytest.mark.parametrize(
    "count_of", [local_triangles, lambda raw: local_stars(raw, 2), lambda raw: local_stars(raw, 3)]
)
def test_local_bounds_form_a_ladder(count_of, by_edge):
    check_local_count(by_edge, count_of)


@pytest.mark.parametrize(
    ("truncated", "constant", "least", "most"),
    [
        (bound_choice.truncated_edges, 0, 0, 1),
        (bound_choice.truncated_nodes, 0, 0, 1),
        (bound_choice.truncated_triangles, 0, -TOLERANCE, 1 + TOLERANCE),
        (lambda raw: bound_choice.truncated_mixing(raw, LABELS), 0, 0, 2),
    ],
)
def test_a_node_moves_truncated_statistics_within_their_spread(truncated, constant, least, most, by_node):
    def measure(graph):
        statistic = truncated(graph._raw)
        assert statistic.spread == most - least
        values = {bound: statistic.value(bound) for bound in (1, 2)}
        assert all(value <= statistic.at_most(bound) for bound, value in values.items())
        return values

    for larger, smaller in by_node.measured(measure):
        assert all(least * bound <= larger[bound] - smaller[bound] - constant <= most * bound for bound in larger)


# The shortcuts. Each replaces one part of the library, and the tests above must then fail.


def greedy_scan(pairs, bound):
    load, kept = Counter(), []
    for ends in pairs:
        if all(load[end] < bound for end in ends):
            load.update(ends)
            kept.append(ends)
    return kept


def order_by_first_appearance(patch):
    def ranked(ends):
        ids = list(dict.fromkeys(ends))
        return object_array(ids), np.array([ids.index(end) for end in ends], np.int64)

    patch.setattr(id_columns, "ranked", ranked)


def order_by_degree(patch):
    def project(low, high, degrees, bound):
        order = np.argsort(degrees[low] + degrees[high], kind="stable")
        return greedy_degrees(low[order], high[order], degrees, bound)

    patch.setattr(raw_graph, "greedy_degrees", project)


def drop_nodes_above_the_bound(patch):
    def project(low, high, degrees, bound):
        kept = np.maximum(degrees[low], degrees[high]) <= bound
        return np.bincount(np.append(low[kept], high[kept]), minlength=len(degrees))

    patch.setattr(raw_graph, "greedy_degrees", project)


def clamp_degrees(patch):
    patch.setattr(raw_graph, "greedy_degrees", lambda low, high, degrees, bound: np.minimum(degrees, bound))


def greedy_edges(raw, bound):
    pairs = list(zip(raw.edges.low.tolist(), raw.edges.high.tolist(), strict=True))
    kept = set(greedy_scan(pairs, bound))
    return raw.keep(np.array([pair in kept for pair in pairs], np.bool_))


def replace_packing(patch, value):
    patch.setattr(RawGraph, "packing", property(lambda raw: raw))
    patch.setattr(RawGraph, "value", lambda raw, limit: Fraction(value(raw, limit)), raising=False)


def count_triangles_after_the_greedy_projection(patch):
    replace_packing(patch, lambda raw, limit: greedy_edges(raw, 2).triangles)  # degree 2 allows one triangle


def pack_triangles_greedily(patch):
    def pack(raw, limit):
        edges = set(zip(raw.edges.low.tolist(), raw.edges.high.tolist(), strict=True))
        triples = itertools.combinations(range(len(raw.edges.ids)), 3)
        return len(greedy_scan([ends for ends in triples if edges.issuperset(itertools.combinations(ends, 2))], limit))

    replace_packing(patch, pack)


def project_greedily_under_edge_privacy(patch):
    patch.setattr(RawGraph, "first_edges", greedy_edges)


def compare_adjacent_pairs_only(patch):
    def most(raw):
        matrix = np.zeros((len(raw.edges.ids),) * 2, np.int64)
        matrix[raw.edges.low, raw.edges.high] = matrix[raw.edges.high, raw.edges.low] = 1
        return int((matrix @ matrix * matrix).max(initial=0))

    patch.setattr(RawGraph, "common_neighbours", property(most))


@pytest.mark.parametrize(
    ("shortcut", "unit", "check", "subject"),
    [
        (order_by_first_appearance, dp.Node, check_bound, NODE_STATISTICS["histogram 3"]),
        (order_by_degree, dp.Node, check_bound, NODE_STATISTICS["histogram 2"]),
        (drop_nodes_above_the_bound, dp.Node, check_bound, NODE_STATISTICS["histogram 2"]),
        (clamp_degrees, dp.Node, check_bound, NODE_STATISTICS["tail 1"]),
        (count_triangles_after_the_greedy_projection, dp.Node, check_bound, NODE_STATISTICS["triangles 1"]),
        (pack_triangles_greedily, dp.Node, check_bound, NODE_STATISTICS["triangles 2"]),
        (project_greedily_under_edge_privacy, dp.Edge, check_stable_projection, 1),
        (compare_adjacent_pairs_only, dp.Edge, check_local_count, local_triangles),
    ],
)
def test_each_shortcut_is_caught(shortcut, unit, check, subject, monkeypatch, tmp_path):
    shortcut(monkeypatch)
    with pytest.raises(AssertionError, match="bound broken"):
        check(Neighbours(unit, tmp_path), subject)
