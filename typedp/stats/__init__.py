"""Ready-made analyses of tables. Each takes an `epsilon` for Laplace noise, or a `rho` for Gaussian noise."""

from typedp.stats.aggregates import Aggregates, Count, Mean, Measure, Sum
from typedp.stats.distributions import Histogram, bounds, cdf, histogram
from typedp.stats.grouped import aggregate, select_keys
from typedp.stats.moments import count, covariance, mean, sum, variance
from typedp.stats.ranks import median, quantile, quantiles

__all__ = [
    "Aggregates",
    "Count",
    "Histogram",
    "Mean",
    "Measure",
    "Sum",
    "aggregate",
    "bounds",
    "cdf",
    "count",
    "covariance",
    "histogram",
    "mean",
    "median",
    "quantile",
    "quantiles",
    "select_keys",
    "sum",
    "variance",
]
