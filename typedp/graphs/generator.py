"""A random graph from released statistics, with a note of what it was fitted to. All of it is post-processing."""

import importlib
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from typedp import whole
from typedp.graphs.degree_fit import DegreeDistribution, Floats
from typedp.graphs.wiring import Integers, Wiring, assortativity_of, component_of_each, triangles_in
from typedp.noise import uniform

MAX_EDGES = 10_000_000  # networkx needs about 2 GB for this many


@dataclass(frozen=True)
class Targets:
    degrees: DegreeDistribution
    triangles: float
    assortativity: float | None = None
    components: int = 1


@dataclass(frozen=True)
class Members:
    """A roster with a noisy degree for each node, and perhaps a community."""

    degrees: Mapping[Hashable, float]
    communities: Mapping[Hashable, int] | None = None
    within: float = 1


def generate(
    degrees: DegreeDistribution,
    triangles: float = 0,
    *,
    max_edges: int = MAX_EDGES,
    assortativity: float | None = None,
    components: int = 1,
) -> Any:
    """A random `networkx.Graph` from released statistics. It costs nothing, so draw as many as you like.

    It comes near the degrees, the triangles and the assortativity, which is otherwise kept to about 0 or less. It has
    at most `components` components. Those can conflict, and `graph.graph["fitted"]` says how near it came. Nodes are
    numbered from 0 and stand for no real person. A graph of more than `max_edges` edges is scaled down to that size.
    """
    counts = np.asarray(degrees.counts, np.float64)
    if counts.ndim != 1 or not np.isfinite(counts).all() or (counts < 0).any() or not math.isfinite(triangles):
        raise ValueError("The counts must be a list of finite numbers of at least 0, and triangles must be finite")
    if assortativity is not None and not -1 <= assortativity <= 1:
        raise ValueError(f"assortativity must be from -1 to 1, not {assortativity}")
    targets = Targets(DegreeDistribution(counts), triangles, assortativity, whole(components, "components"))
    return fitted_graph(targets, None, whole(max_edges, "max_edges", most=MAX_EDGES))


def fitted_graph(targets: Targets, members: Members | None, max_edges: int) -> Any:
    """With `members`, the nodes of the roster get the degrees in the order of their noisy ones."""
    counts, random = targets.degrees.counts, np.random.default_rng(uniform(2**128))
    edge_count = float(counts @ np.arange(len(counts))) / 2
    scale = min(1.0, max_edges / max(0.5, edge_count))
    wanted, graph = _degree_sequence(counts * scale), importlib.import_module("networkx").Graph()
    ids: list[Any] = []
    if members is not None:
        ids = [node for node, _ in sorted(members.degrees.items(), key=lambda item: item[1])]
        wanted = np.append(np.zeros(len(ids), np.int64), wanted)[len(wanted) :]
    wanted = np.minimum(wanted, max(0, int(np.count_nonzero(wanted)) - 1))
    communities, within = (members.communities, members.within) if members else (None, 1)
    groups = np.array([communities[node] for node in ids] if communities else np.zeros(len(wanted)), np.int64)
    wiring = Wiring(wanted, groups, within, targets.assortativity, targets.components, random)
    edges = wiring.with_triangles(targets.triangles * scale) if wanted.any() else np.empty((2, 0), np.int64)
    if members is None:
        nodes, ends = np.unique(edges.ravel(), return_inverse=True)
        graph.add_nodes_from(range(len(nodes)))
        graph.add_edges_from(zip(*ends.reshape(2, -1).tolist(), strict=True))
    else:
        graph.add_nodes_from(
            (node, {"community": communities[node]} if communities else {}) for node in members.degrees
        )
        graph.add_edges_from((ids[low], ids[high]) for low, high in zip(*edges.tolist(), strict=True))
    correlation = "at most 0" if targets.assortativity is None else f"{targets.assortativity:.2f}"
    reached = [
        f"{edges.shape[1]:,} edges ({edge_count:,.0f})",
        f"a largest degree of {np.bincount(edges.ravel()).max(initial=0):,} ({wanted.max(initial=0):,})",
        f"{triangles_in(edges):,} triangles ({max(0, targets.triangles):,.0f})",
        f"an assortativity of {assortativity_of(edges):.2f} ({correlation})",
        f"components with an edge: {len(np.unique(component_of_each(edges))):,} (at most {targets.components:,})",
    ]
    if communities:
        inside = np.count_nonzero(np.equal(*groups[edges])) / max(1, edges.shape[1])
        reached.append(f"{inside:.0%} of edges within communities ({within:.0%})")
    scaled = f" It was scaled down to at most {max_edges:,} edges." if scale < 1 else ""
    graph.graph["fitted"] = f"Fitted, with each target in brackets: {'; '.join(reached)}. Nothing else was.{scaled}"
    return graph


def _degree_sequence(counts: Floats) -> Integers:
    """Whole nodes by rising degree. Rounding the running total keeps the hubs, whose cells are each well under 1."""
    at_least = np.rint(counts[:0:-1].cumsum()[::-1]).astype(np.int64)
    return np.arange(1, len(at_least) + 1).repeat(at_least - np.append(at_least[1:], 0)[: len(at_least)])
