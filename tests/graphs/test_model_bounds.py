"""The bounds for rosters, directions, sides, attributes and single nodes by brute force, and wrong variants."""

import itertools
import math
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.graphs.neighbours import label_of
from tests.graphs.test_bounds import check_bound
from typedp.loading.graphs import building
from typedp.primitives.graphs import bound_choice, from_table, label_pass, mechanisms, raw_graph, tabulation
from typedp.primitives.graphs.kernels import neighbourhoods, node_flow
from typedp.primitives.graphs.local_counts import local_triangles
from typedp.primitives.graphs.raw_graph import RawGraph

NODES = (2, 10, "1a", 9, "b", 100, "A", 33)
VALUES = dict(zip(NODES, (3, -7.5, 2, math.inf, 0.3, 1, math.nan, 4), strict=True))
ORDER = ["b", 10, 2, 33, "absent", 9, "1a"]


class Tie(dp.Schema):
    score: dp.Col[int]


class Person(dp.Schema):
    node: dp.Col[str]
    age: dp.Col[int]


class Ends(Tie):
    source: dp.Col[str]
    target: dp.Col[str]
    source_age: dp.Col[int]
    target_age: dp.Col[int]


class Marked(dp.Schema):
    source_x: dp.Col[float]
    target_x: dp.Col[float]


def score_of(first, second):
    return sum(map(ord, f"{first}{second}{second}")) % 5 - 2


def arc_sets(sides=False):
    """All sets of arcs on three nodes, and random ones on more. For `sides`, they are the rows of a two-mode graph."""
    arcs = list(itertools.product(NODES[:3], repeat=2) if sides else itertools.permutations(NODES[:3], 2))
    yield from (frozenset(itertools.compress(arcs, mask)) for mask in itertools.product((0, 1), repeat=len(arcs)))
    choose = random.Random(0)
    for _ in range(25):
        nodes, density = choose.sample(NODES, choose.randint(4, len(NODES))), choose.uniform(0.1, 0.5)
        yield frozenset(arc for arc in itertools.permutations(nodes, 2) if choose.random() < density)


class World:
    """Pairs of neighbours under one way of loading. A member is its set of arcs, and the node that it lacks."""

    def __init__(self, unit, *, roster=False, attributes=False, sets=None, **options):
        self.unit, self.options, self.has_roster, self.has_attributes = unit, options, roster, attributes
        self._loaded = {}
        sets = sets or list(arc_sets(options.get("bipartite", False)))[:: 3 if attributes else 1]
        self.pairs = [((arcs, None), smaller) for arcs in sets for smaller in self._smaller(arcs)]

    def _smaller(self, arcs):
        if self.unit is dp.Edge:
            is_ordered = self.options.get("directed") or self.options.get("bipartite")
            return [(arcs - {arc, arc if is_ordered else arc[::-1]}, None) for arc in sorted(arcs, key=str)]
        ends = [self.options["protect"] - 1] if "protect" in self.options else [0, 1]
        nodes = sorted({arc[end] for arc in arcs for end in ends}, key=str)
        return [(frozenset(arc for arc in arcs if all(arc[end] != gone for end in ends)), gone) for gone in nodes]

    def measured(self, measure):
        results = {member: measure(self.load(member)) for member in dict.fromkeys(itertools.chain(*self.pairs))}
        return [(results[larger], results[smaller]) for larger, smaller in self.pairs]

    def load(self, member):
        if member not in self._loaded:
            arcs, gone = member or (frozenset(), None)
            rows = random.Random(len(self._loaded)).sample(sorted(arcs, key=str), len(arcs))
            options, nodes = dict(self.options), [node for node in NODES if node != gone]
            if self.has_roster:
                options["nodes"] = NODES if "protect" in options else nodes
            if not options.get("bipartite"):
                options["labels"] = {node: label_of(node) for node in nodes if self.has_roster or rows}
            if self.has_attributes:
                rows = [(*arc, score_of(*arc)) for arc in rows]
                people = {"node": list(map(str, nodes)), "age": [score_of(node, "") for node in nodes]}
                options |= {"edge_schema": Tie, "merge": "sum", "node_schema": Person, "attributes": people}
            self._loaded[member] = dp.graph(rows, self.unit, **options)
        return self._loaded[member]


# With a limit of 3, the node 0 takes a full receiver from each of 1, 2 and 3, and gives 7, 8 and 9 a second arc out.
RIPPLE = frozenset(
    [(sender, 3 + at) for at in (1, 2, 3) for sender in (0, at, -at, -3 - at)]
    + [(sender, receiver) for sender in (7, 8, 9) for receiver in (0, sender + 3)]
)
HUB = frozenset((0, leaf) for leaf in range(1, 9))
WORLDS = {
    "edge": lambda: World(dp.Edge),
    "edge, roster": lambda: World(dp.Edge, roster=True),
    "arc": lambda: World(dp.Edge, roster=True, directed=True),
    "edge, attributes": lambda: World(dp.Edge, roster=True, attributes=True),
    "arc, attributes": lambda: World(dp.Edge, roster=True, attributes=True, directed=True),
    "edge, two modes": lambda: World(dp.Edge, bipartite=True),
    "node": lambda: World(dp.Node),
    "node, directed": lambda: World(dp.Node, directed=True, sets=[RIPPLE, HUB, *arc_sets()], missing=[]),
    "node, attributes": lambda: World(dp.Node, roster=True, attributes=True, directed=True),
    "side 1": lambda: World(dp.Node, bipartite=True, protect=1, roster=True),
    "side 2": lambda: World(dp.Node, bipartite=True, protect=2),
}
pytestmark = pytest.mark.filterwarnings("ignore:(labels|attributes)= names none")


@pytest.fixture(scope="module")
def worlds():
    made = {}
    return lambda name: made.get(name) or made.setdefault(name, WORLDS[name]())


def products(graph):
    return graph.with_attribute("x", VALUES).edge_table(Marked).sum((Marked.source_x * Marked.target_x).clip(-5.0, 5.0))


def there_and_back(graph):
    return dp.graphs.from_table(graph.edge_table(Ends), Ends.target, Ends.source_age, nodes=[*NODES, -2, -1, 0, 1])


STATISTICS = {
    "components": ("edge", lambda graph: graph.component_count()),
    "common neighbours": ("edge", lambda graph: graph.max_common_neighbours()),
    "earlier, no roster": ("edge", lambda graph: graph.earlier_neighbours(ORDER)),
    "nodes of a subgraph": ("edge", lambda graph: graph.among(NODES[1:]).node_count()),
    "components on a roster": ("edge, roster", lambda graph: graph.component_count()),
    "components with an edge": ("edge, roster", lambda graph: graph.component_count(lone=False)),
    "degrees": ("edge, roster", lambda graph: graph.degrees()),
    "edges among": ("edge, roster", lambda graph: graph.among(NODES[1:]).edge_count()),
    "degrees among": ("edge, roster", lambda graph: graph.among(ORDER).degrees()),
    "sums": ("edge, roster", lambda graph: graph.neighbour_sums(VALUES, limit=1.7)),
    "h-indices": ("edge, roster", lambda graph: graph.neighbour_h_indices(VALUES)),
    "new labels": ("edge, roster", lambda graph: graph.with_labels({2: 0, 10: 1, 9: 1}).mixing_matrix([0, 1])),
    "arcs": ("arc", lambda graph: graph.edge_count()),
    "degrees of arcs": ("arc", lambda graph: graph.degrees()),
    "in-degrees": ("arc", lambda graph: graph.directed_degrees("in")),
    "out-tail": ("arc", lambda graph: graph.directed_degree_tail("out", max_degree=3)),
    "mutual": ("arc", lambda graph: graph.mutual().degrees()),
    "one way": ("arc", lambda graph: graph.one_way().directed_degrees("out")),
    "pairs": ("arc", lambda graph: graph.undirected().degree_histogram(max_degree=3)),
    "sums over arcs": ("arc", lambda graph: graph.neighbour_sums(VALUES, limit=2)),
    "earlier over arcs": ("arc", lambda graph: graph.earlier_neighbours(ORDER)),
    "mixing of arcs": ("arc", lambda graph: graph.mixing_matrix(["x", "y"])),
    "products": ("edge, attributes", products),
    "merged scores": ("edge, attributes", lambda graph: graph.edge_count_by(Tie.score, range(-4, 5))),
    "filter": ("edge, attributes", lambda graph: graph.where(Ends.score >= Ends.source_age).degrees()),
    "pairs of arcs": ("arc, attributes", lambda graph: graph.where(Tie.score >= 0).mutual().edge_count()),
    "table of arcs": ("arc, attributes", lambda graph: graph.one_way().edge_table(Ends).sum(Tie.score.clip(-1, 1))),
    "from a table": ("arc, attributes", lambda graph: there_and_back(graph).degrees()),
    "arcs one way": ("arc", lambda graph: graph.one_way().edge_count()),
    "one side": ("edge, two modes", lambda graph: graph.degree_tail(max_degree=3)),
    "flow 1": ("node", lambda graph: graph.node_count(max_degree=1)),
    "flow 2": ("node", lambda graph: graph.node_count(max_degree=2)),
    "within": ("node", lambda graph: graph.within_labels().edge_count(max_degree=1)),
    "between": ("node", lambda graph: graph.between_labels().edge_count(max_degree=1)),
    "limited arcs": ("node, directed", lambda graph: graph.edge_count(max_degree=2)),
    "limited mutual": ("node, directed", lambda graph: graph.mutual().edge_count(max_degree=1)),
    "limited one way": ("node, directed", lambda graph: graph.one_way().edge_count(max_degree=2)),
    "limited out": ("node, directed", lambda graph: graph.directed_degree_tail("out", max_degree=2)),
    "limited in": ("node, directed", lambda graph: graph.directed_degree_tail("in", max_degree=1)),
    "limited stars": ("node, directed", lambda graph: graph.scaled_star_count(2, max_degree=2)),
    "limited mixing": ("node, directed", lambda graph: graph.mixing_matrix(["x", "y"], max_degree=1)),
    "roster": ("node, attributes", lambda graph: graph.where_nodes(Person.age >= 0).roster_count()),
    "table of nodes": ("node, attributes", lambda graph: graph.node_table(Person).count_by(Person.age, range(-2, 3))),
    "limited filter": ("node, attributes", lambda g: g.where(Ends.score > Ends.target_age).edge_count(max_degree=1)),
    "shared degrees": ("side 1", lambda graph: graph.degrees(max_degree=2)),
    "protected nodes": ("side 1", lambda graph: graph.roster_count()),
    "their edges": ("side 1", lambda graph: graph.edge_count(max_degree=2)),
    "their stars": ("side 1", lambda graph: graph.scaled_star_count(2, max_degree=2)),
    "protected side": ("side 2", lambda graph: graph.roster_count(side=2)),
    "both sides": ("side 2", lambda graph: graph.node_count(max_degree=1)),
    "both sides' tail": ("side 2", lambda graph: graph.degree_tail(max_degree=2)),
    "both sides' histogram": ("side 2", lambda graph: graph.degree_histogram(max_degree=2)),
}


@pytest.mark.parametrize("name", STATISTICS)
def test_the_bound_holds_and_is_nearly_reached(name, worlds):
    world, statistic = STATISTICS[name]
    assert check_bound(worlds(world), statistic) >= 0.66


def test_one_direction_needs_more_than_the_bound_of_both(worlds):
    used = check_bound(worlds("node, directed"), lambda graph: graph.directed_degree_tail("out", max_degree=3))
    assert used > Fraction(2, 3)


def check_rise(world, truncated):
    def measure(graph):
        statistic = truncated(graph._raw)
        assert all(statistic.value(bound) <= statistic.at_most(bound) for bound in (1, 2, 4))
        return {bound: statistic.value(bound) for bound in (1, 2, 4)}

    for larger, smaller in world.measured(measure):
        assert all(0 <= larger[bound] - smaller[bound] <= bound for bound in larger), "bound broken"


@pytest.mark.parametrize("world", ["node, directed", "side 2"])
@pytest.mark.parametrize("truncated", [bound_choice.truncated_edges, bound_choice.truncated_nodes])
def test_a_node_raises_what_a_bound_is_chosen_for_by_at_most_that_bound(world, truncated, worlds):
    check_rise(worlds(world), truncated)


def test_choosing_by_a_flow_with_all_its_picks_is_caught(worlds):
    with pytest.raises(AssertionError, match="bound broken"):
        check_rise(worlds("side 2"), lambda raw: replace(bound_choice.truncated_nodes(raw), value=raw.nodes_by_flow))


def test_no_key_shows_who_has_an_edge(worlds):
    for world, name in (("arc", "in-degrees"), ("edge, roster", "degrees among"), ("side 1", "shared degrees")):
        keys = worlds(world).measured(lambda graph, name=name: STATISTICS[name][1](graph)._keys)
        assert len(set(itertools.chain(*keys))) == 1


# Wrong variants. Each replaces one part of the library, and the same check must then fail.


def count_nodes_with_a_pick_each(patch):
    def count(low, high, may_pick, limits):
        return int(np.count_nonzero(may_pick))

    patch.setattr(raw_graph, "count_by_flow", count)


def let_each_be_picked_once_more(patch):
    patch.setattr(raw_graph, "count_by_flow", lambda *given: node_flow.count_by_flow(*given[:3], given[3] + 1))


def list_nodes_by_their_edges(patch):
    patch.setattr(RawGraph, "listed", lambda raw, side: raw.degrees > 0)


def limit_one_direction_only(patch):
    patch.setattr(RawGraph, "limited_degrees", lambda raw, most, direction: np.minimum(raw.degrees_by(direction), most))


def limit_before_telling_pairs_apart(patch):
    returned = RawGraph.is_returned.func

    def is_returned(raw):
        load, kept = Counter(), []
        for ends in zip(*raw.ends, strict=True):
            kept.append(all(load[end] < 2 for end in ends))
            load.update(ends * kept[-1])
        found = np.zeros(len(kept), np.bool_)
        found[kept] = returned(raw.keep(np.array(kept, np.bool_)))
        return found

    patch.setattr(RawGraph, "is_returned", property(is_returned))


def keep_the_attributes_of_the_first_arc(patch):
    def undirected(raw):
        firsts = np.flatnonzero(~(raw.is_returned & (raw.ends[0] > raw.ends[1])))
        return replace(raw, arcs=None, edge_attributes=raw.edge_attributes.at(firsts))

    patch.setattr(RawGraph, "undirected", property(undirected))


def sum_without_a_clip(patch):
    summed = neighbourhoods.neighbour_sums
    patch.setattr(neighbourhoods, "neighbour_sums", lambda edges, values: summed(edges, values + values // 8))


def take_h_indices_of_true_degrees(patch):
    found = neighbourhoods.h_indices
    patch.setattr(neighbourhoods, "h_indices", lambda edges, _: found(edges, RawGraph(edges).degrees))


def order_by_true_degrees(patch):
    found = neighbourhoods.earlier_neighbours

    def earlier(edges, places):
        listed = np.flatnonzero(places >= 0)
        places = places.copy()
        places[listed[np.argsort(RawGraph(edges).degrees[listed], kind="stable")]] = np.sort(places[listed])
        return found(edges, places)

    patch.setattr(neighbourhoods, "earlier_neighbours", earlier)


def count_a_lone_edge_twice(patch):
    found = neighbourhoods.count_components
    patch.setattr(
        neighbourhoods, "count_components", lambda edges: found(edges) + np.count_nonzero(RawGraph(edges).degrees)
    )


def give_each_edge_a_whole_share(patch):
    patch.setattr(RawGraph, "shared_degrees", lambda raw, most, whole: raw.degrees * whole)


def limit_the_wrong_side(patch):
    patch.setattr(
        RawGraph, "protected_ends", property(lambda raw: raw.oriented_ends[:: 1 if raw.protected_side == 2 else -1])
    )


def filter_on_degrees(patch):
    patch.setattr(RawGraph, "by_label", lambda raw, same: raw.keep(raw.degrees[raw.ends[0]] % 2 == same))


def count_shared_neighbours_twice(patch):
    found = RawGraph.common_neighbours.func
    patch.setattr(RawGraph, "common_neighbours", property(lambda raw: 2 * found(raw)))


def number_nodes_by_their_edges(patch):
    """Each node gets what is public of the one whose place it has among those with an edge."""
    found = RawGraph.places_in
    patch.setattr(RawGraph, "places_in", lambda raw, nodes: found(raw, nodes)[(raw.degrees > 0).cumsum() - 1])


def offer_degrees_as_attributes(patch):
    found = tabulation._of_nodes
    patch.setattr(tabulation, "_of_nodes", lambda raw, name, kind: found(raw, name, kind) + raw.degrees % 2)


def keep_attributes_in_the_order_of_the_rows(patch):
    made = building.assemble

    def assemble(*given, edge_attributes, **options):
        raw = made(*given, edge_attributes=edge_attributes, **options)
        return replace(raw, edge_attributes=edge_attributes.at(np.arange(len(raw.ends[0]))))

    patch.setattr(building, "assemble", assemble)


def turn_arcs_towards_the_higher_degree(patch):
    def degrees_by(raw, direction):
        first, second = raw.ends
        return np.bincount(np.where(raw.degrees[first] > raw.degrees[second], first, second), minlength=raw.size)

    patch.setattr(RawGraph, "degrees_by", degrees_by)


def count_both_arcs_of_a_mutual_pair(patch):
    patch.setattr(RawGraph, "undirected", property(lambda raw: raw))


def call_arcs_returned_if_their_target_has_any(patch):
    patch.setattr(RawGraph, "is_returned", property(lambda raw: raw.degrees_by("out")[raw.ends[1]] > 0))


def make_an_edge_of_each_two_rows_that_meet(patch):
    made = from_table.assemble

    def assemble(ids, sources, targets, **options):
        first, second = np.nonzero(targets[:, None] == targets)
        return made(ids, sources[first], sources[second], **options)

    patch.setattr(from_table, "assemble", assemble)


def leave_the_protected_side_unlimited(patch):
    patch.setattr(RawGraph, "limited_edges", lambda raw, most: len(raw.ends[0]))
    patch.setattr(raw_graph, "among_first", lambda owners, *_: np.ones(len(owners), np.bool_))


def limit_the_picks_of_the_wrong_side(patch):
    found = RawGraph.nodes_by_flow
    patch.setattr(RawGraph, "nodes_by_flow", lambda raw, *given: found(replace(raw, protected_side=1), *given))


def count_the_other_side_by_its_edges(patch):
    patch.setattr(RawGraph, "listed", lambda raw, side: raw.on_side(side) & (raw.degrees > 0))


def scores_of_pairs(graph):
    return graph.undirected().edge_count_by(Tie.score, range(-2, 3))


@pytest.mark.parametrize(
    ("variant", "world", "statistic"),
    [
        (count_nodes_with_a_pick_each, *STATISTICS["flow 1"]),
        (let_each_be_picked_once_more, *STATISTICS["flow 1"]),
        (list_nodes_by_their_edges, *STATISTICS["roster"]),
        (list_nodes_by_their_edges, *STATISTICS["table of nodes"]),
        (limit_one_direction_only, *STATISTICS["limited in"]),
        (limit_before_telling_pairs_apart, *STATISTICS["limited mutual"]),
        (keep_the_attributes_of_the_first_arc, "arc, attributes", scores_of_pairs),
        (sum_without_a_clip, *STATISTICS["sums"]),
        (take_h_indices_of_true_degrees, *STATISTICS["h-indices"]),
        (order_by_true_degrees, *STATISTICS["earlier over arcs"]),
        (count_a_lone_edge_twice, *STATISTICS["components"]),
        (give_each_edge_a_whole_share, *STATISTICS["shared degrees"]),
        (limit_the_wrong_side, *STATISTICS["both sides' tail"]),
        (filter_on_degrees, *STATISTICS["within"]),
        (count_shared_neighbours_twice, *STATISTICS["common neighbours"]),
        (number_nodes_by_their_edges, *STATISTICS["edges among"]),
        (number_nodes_by_their_edges, *STATISTICS["new labels"]),
        (number_nodes_by_their_edges, *STATISTICS["products"]),
        (offer_degrees_as_attributes, *STATISTICS["filter"]),
        (offer_degrees_as_attributes, *STATISTICS["roster"]),
        (keep_attributes_in_the_order_of_the_rows, *STATISTICS["table of arcs"]),
        (turn_arcs_towards_the_higher_degree, *STATISTICS["in-degrees"]),
        (turn_arcs_towards_the_higher_degree, *STATISTICS["out-tail"]),
        (count_both_arcs_of_a_mutual_pair, *STATISTICS["mutual"]),
        (call_arcs_returned_if_their_target_has_any, *STATISTICS["arcs one way"]),
        (make_an_edge_of_each_two_rows_that_meet, *STATISTICS["from a table"]),
        (leave_the_protected_side_unlimited, *STATISTICS["their edges"]),
        (leave_the_protected_side_unlimited, *STATISTICS["both sides' histogram"]),
        (leave_the_protected_side_unlimited, *STATISTICS["their stars"]),
        (limit_the_picks_of_the_wrong_side, *STATISTICS["both sides"]),
        (count_the_other_side_by_its_edges, *STATISTICS["protected nodes"]),
    ],
)
def test_each_wrong_variant_is_caught(variant, world, statistic, monkeypatch):
    variant(monkeypatch)
    with pytest.raises(AssertionError, match="bound broken"):
        check_bound(WORLDS[world](), statistic)


# The two mechanisms, whose outputs are followed through each of their draws.


def released(mechanism, *args, **kwargs):
    return mechanism.__wrapped__(*args, **kwargs)


def label_chances(patch, degrees, **amount):
    """For each pair of neighbours on four nodes, the probabilities of each labelling, both ways round."""

    def chances(edges):
        graph, found = dp.graph(list(edges), dp.Edge), {}
        for draws in itertools.product(range(2), repeat=4):
            steps = []

            def draw(penalties, rate, draws=draws, steps=steps):
                weights = np.exp(-float(rate) * penalties)
                steps.append(weights[draws[len(steps)]] / weights.sum())
                return draws[len(steps) - 1]

            patch.setattr(label_pass, "weighted_index", draw)
            labels = released(mechanisms.draw_labels, graph, degrees(edges), 2, **amount)
            found[tuple(sorted(labels.items()))] = math.prod(steps)
        return found

    pairs = list(itertools.combinations(range(4), 2))
    graphs = {frozenset(itertools.compress(pairs, mask)) for mask in itertools.product((0, 1), repeat=6)}
    found = {edges: chances(edges) for edges in graphs}
    for edges in graphs:
        for gone in edges:
            pair = np.array([(chance, found[edges - {gone}][labels]) for labels, chance in found[edges].items()]).T
            yield from (pair, pair[::-1])


@pytest.mark.parametrize("amount", [{"epsilon": 1}, {"rho": 0.125}])
def test_the_pass_costs_its_rate_and_an_eighth_of_its_square(amount, monkeypatch):
    pairs = list(label_chances(monkeypatch, lambda edges: {0: 1, 1: 3, 2: -1, 3: 2.5}, **amount))
    assert 0.85 < max(np.log(ours / theirs).max() for ours, theirs in pairs) <= 1
    orders = itertools.product(pairs, (1.01, 2, 8))
    assert 0.115 < max(np.log(p @ (p / q) ** (order - 1)) / (order - 1) / order for (p, q), order in orders) <= 0.125


def test_a_pass_on_true_degrees_is_caught(monkeypatch):
    def degrees(edges):
        return {node: sum(node in edge for edge in edges) for node in range(4)}

    assert max(np.log(ours / theirs).max() for ours, theirs in label_chances(monkeypatch, degrees, epsilon=4)) > 4


@pytest.mark.parametrize(("amount", "spreads"), [({"epsilon": 2}, [2, 2**20]), ({"rho": 2}, [1, 2**39])])
@pytest.mark.parametrize("noisy", [True, False])
def test_given_its_noisy_degrees_an_edge_moves_the_products_by_their_limit(amount, spreads, noisy, worlds, monkeypatch):
    """Each half has its own noise. The variant that reads true degrees must break the bound."""
    asked = []

    def products(graph):
        raw = graph._raw.undirected
        held = np.array([NODES.index(node) - 2 for node in raw.edges.ids.tolist()])

        def noise(scale=None, size=None, variance=None):
            asked.append(scale or variance)
            return 0 if size is None else (held - raw.degrees) * noisy

        monkeypatch.setattr(mechanisms, "discrete_laplace", noise)
        monkeypatch.setattr(mechanisms, "discrete_gaussian", noise)
        return released(mechanisms.degree_products, graph, centre=1.5, limit=3, **amount)

    largest = max(abs(larger - smaller) for larger, smaller in worlds("arc").measured(products))
    assert largest == pytest.approx(3) if noisy else largest > 3.5
    assert asked[:2] == spreads


# The mechanisms that turn a rho into an epsilon.


def epsilon_for(rho, mechanism, inner, patch, *args, **kwargs):
    """The epsilon with which `mechanism` calls its sampler."""
    owner = bound_choice if inner == "draw_bound" else mechanisms
    asked = []
    patch.setattr(owner, inner, lambda *given, epsilon=None, **_: asked.append(epsilon or given[-1]) or 0)
    released(mechanism, dp.graph([(1, 2)], dp.Edge, labels={1: "x"}), *args, rho=rho, **kwargs)
    return asked[0]


@pytest.mark.parametrize(
    ("name", "inner", "options", "per_rho"),
    [
        ("smooth_count", "smooth_release", {}, 2),
        ("stable_count", "propose_test_release", {"delta": 1e-6, "bound": 3}, 2),
        ("ladder_count", "ladder", {}, 8),
        ("choose_bound", "draw_bound", {"statistic": "nodes"}, 8),
        ("choose_mixing_bound", "draw_bound", {"labels": ["x"]}, 8),
    ],
)
def test_a_rho_buys_the_epsilon_of_its_kind_of_mechanism_and_no_more(name, inner, options, per_rho, monkeypatch):
    epsilon = epsilon_for(Fraction(3, 10), getattr(mechanisms, name), inner, monkeypatch, **options)
    assert Fraction(2999, 10000) < epsilon**2 / per_rho <= Fraction(3, 10)


@pytest.mark.parametrize(("factor", "holds"), [(1, True), (1.5, False)])
def test_the_ladder_keeps_to_its_rho_and_a_steeper_one_does_not(factor, holds, worlds, monkeypatch):
    epsilon = factor * float(epsilon_for(Fraction(1, 8), mechanisms.ladder_count, "ladder", monkeypatch))
    values = np.arange(-4000, 4000)

    def chances(graph):
        count = local_triangles(graph._raw)
        rungs = np.searchsorted([count.reach(rung) for rung in range(100)], abs(values - count.value))
        return (weights := np.exp(-epsilon * rungs / 2)) / weights.sum()

    pairs = [both for pair in worlds("arc").measured(chances) for both in (pair, pair[::-1])]
    rho = max(np.log(p @ (p / q) ** (order - 1)) / (order - 1) / order for p, q in pairs for order in (1.01, 2))
    assert (rho <= 1 / 8) == holds
