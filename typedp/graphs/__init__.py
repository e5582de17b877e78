"""Ready-made analyses of networks, under edge or node privacy.

Each takes an epsilon, and chooses privately any bound that is not given.
"""

from typedp.graphs.degree_fit import DegreeDistribution
from typedp.graphs.degrees import degeneracy, degree_distribution, max_degree
from typedp.graphs.generator import generate
from typedp.graphs.patterns import (
    clustering,
    k_stars,
    k_stars_if_stable,
    synthetic,
    triangles,
    triangles_if_stable,
)
from typedp.graphs.sizes import average_degree, edges, mixing_matrix, nodes
from typedp.primitives.graphs.arguments import check_arguments_of as _check_arguments_of
from typedp.primitives.graphs.mechanisms import choose_bound

__all__ = [
    "DegreeDistribution",
    "average_degree",
    "choose_bound",
    "clustering",
    "degeneracy",
    "degree_distribution",
    "edges",
    "generate",
    "k_stars",
    "k_stars_if_stable",
    "max_degree",
    "mixing_matrix",
    "nodes",
    "synthetic",
    "triangles",
    "triangles_if_stable",
]

_check_arguments_of(globals()[name] for name in __all__)
