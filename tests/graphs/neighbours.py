"""Pairs of neighbouring graphs, loaded as users load them."""

import itertools
import random

import typedp as dp

# Numbers whose text order differs from their value order, and text that sorts between and after them.
IDS = (2, 10, "1a", 9, "b", 100, "A", 33, "07", 5)
LABELS = ("x", "y")
# Worst cases that need more than five nodes and that a random graph seldom is.
RARE_GRAPHS = (
    "01 05 15 23 24 34 02",  # the edge 02 breaks two triangles at degree 2
    "01 02 04 06 14 25 34 35 45 46",  # for edges in order of degree
    "01 02 04 05 13 15 16 17 18 23 25 27 28 34 35 36 46 47 48 56 57 58 67 68 78",  # for greedy packing
)


def edge(first, second):
    return frozenset((first, second))


def all_graphs(size):
    pairs = [edge(*pair) for pair in itertools.combinations(IDS[:size], 2)]
    return [frozenset(itertools.compress(pairs, mask)) for mask in itertools.product((0, 1), repeat=len(pairs))]


def random_graphs(count):
    choose = random.Random(0)
    for _ in range(count):
        ids, density = choose.sample(IDS, choose.randint(6, len(IDS))), choose.uniform(0.25, 0.8)
        yield frozenset(edge(*pair) for pair in itertools.combinations(ids, 2) if choose.random() < density)


def special_graphs():
    """Hubs whose leaves vanish with them, early and late in the order, and a path along which changes can ripple."""
    for hub in (-1, "hub"):
        yield frozenset(edge(hub, leaf) for leaf in range(12))
        yield frozenset(edge(hub, leaf) for leaf in range(12)) | {edge(leaf, leaf + 1) for leaf in range(8)}
    yield frozenset(edge(step, step + 1) for step in range(14))
    for pairs in RARE_GRAPHS:
        yield frozenset(edge(*map(int, pair)) for pair in pairs.split())


def smaller_neighbours(graph, unit):
    if unit is dp.Edge:
        return [graph - {gone} for gone in sorted(graph, key=spelled)]
    return [frozenset(kept for kept in graph if gone not in kept) for gone in sorted(set().union(*graph), key=str)]


def spelled(ends):
    return sorted(map(str, ends))


def label_of(node):
    return (*LABELS, None)[sum(map(ord, str(node))) % 3]


class Neighbours:
    """Every graph on `size` nodes, and some larger ones, each with all that one removal makes of it."""

    def __init__(self, unit, folder, *, size=5, samples=40):
        self.unit, self._folder, self._loaded = unit, folder, {}
        graphs = [*special_graphs(), *random_graphs(samples), *all_graphs(size)]
        self.pairs = [(graph, smaller) for graph in graphs for smaller in smaller_neighbours(graph, unit)]

    def measured(self, measure):
        """What `measure` gives on the two graphs of each pair."""
        results = {}
        for pair in self.pairs:
            for edges in pair:
                if edges not in results:
                    results[edges] = measure(self.load(edges))
            yield results[pair[0]], results[pair[1]]

    def load(self, edges):
        """With shuffled rows, ends in either order and a repeat. Every seventh graph goes through a file."""
        if edges not in self._loaded:
            choose = random.Random(len(self._loaded))
            rows = [choose.sample(sorted(ends, key=str), 2) for ends in sorted(edges, key=spelled)]
            rows += [row[::-1] for row in rows[:1]]
            choose.shuffle(rows)
            labels = {node: label_of(node) for row in rows for node in row}
            if rows and len(self._loaded) % 7 == 0:
                path = self._folder / "edges.csv"
                path.write_text("".join(f"{first},{second}\n" for first, second in rows))
                self._loaded[edges] = dp.read_graph(path, self.unit, header=False, labels=labels)
            else:
                self._loaded[edges] = dp.graph(rows, self.unit, labels=labels)
        return self._loaded[edges]


def exact_cells(value):
    """The un-noised cells of a Sensitive."""
    exact = value._exact_value()
    return list(exact.values()) if isinstance(exact, dict) else exact if isinstance(exact, list) else [exact]
