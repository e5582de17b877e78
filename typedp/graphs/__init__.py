"""Ready-made analyses of networks, under edge or node privacy.

Each takes an epsilon or a rho, and chooses privately any bound that is not given.
"""

# The mechanisms come first, since the analyses import them from here.
from typedp.primitives.graphs.arguments import check_graph
from typedp.primitives.graphs.from_table import from_table
from typedp.primitives.graphs.mechanisms import (
    check_mixing,
    choose_bound,
    choose_mixing_bound,
    degree_products,
    draw_labels,
    ladder_count,
    smooth_count,
    stable_count,
)

# isort: split
from typedp.graphs.centres import central_nodes, core_numbers, densest_subgraph
from typedp.graphs.correlation import assortativity
from typedp.graphs.degree_fit import DegreeDistribution
from typedp.graphs.degrees import degeneracy, degree_distribution, max_degree
from typedp.graphs.generator import generate
from typedp.graphs.mixing import homophily, mixing_matrix, reciprocity
from typedp.graphs.partitions import communities, modularity
from typedp.graphs.patterns import clustering, k_stars, k_stars_if_stable, triangles, triangles_if_stable
from typedp.graphs.sizes import average_degree, components, edges, nodes, running_edges
from typedp.graphs.synthesis import synthetic

__all__ = [
    "DegreeDistribution",
    "assortativity",
    "average_degree",
    "central_nodes",
    "check_graph",
    "check_mixing",
    "choose_bound",
    "choose_mixing_bound",
    "clustering",
    "communities",
    "components",
    "core_numbers",
    "degeneracy",
    "degree_distribution",
    "degree_products",
    "densest_subgraph",
    "draw_labels",
    "edges",
    "from_table",
    "generate",
    "homophily",
    "k_stars",
    "k_stars_if_stable",
    "ladder_count",
    "max_degree",
    "mixing_matrix",
    "modularity",
    "nodes",
    "reciprocity",
    "running_edges",
    "smooth_count",
    "stable_count",
    "synthetic",
    "triangles",
    "triangles_if_stable",
]
