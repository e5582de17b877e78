"""Private learning. Each analysis takes an `epsilon` for pure privacy, or a `rho` for zCDP."""

from typedp.learn.clustering import Clusters, k_means
from typedp.learn.components import Components, principal_components
from typedp.learn.regression import LogisticModel, logistic_regression
from typedp.learn.synthesis import synthesize
from typedp.learn.synthetic_table import SyntheticTable
from typedp.learn.weights import mwem
from typedp.noise.multiplier import noise_multiplier

__all__ = [
    "Clusters",
    "Components",
    "LogisticModel",
    "SyntheticTable",
    "k_means",
    "logistic_regression",
    "mwem",
    "noise_multiplier",
    "principal_components",
    "synthesize",
]
