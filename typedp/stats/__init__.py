"""Ready-made analyses of tables. Each takes an `epsilon` for Laplace noise, or a `rho` for Gaussian noise."""

from typedp.stats.distributions import Histogram, bounds, cdf, histogram
from typedp.stats.moments import count, covariance, mean, sum, variance
from typedp.stats.ranks import median, quantile, quantiles

__all__ = [
    "Histogram",
    "bounds",
    "cdf",
    "count",
    "covariance",
    "histogram",
    "mean",
    "median",
    "quantile",
    "quantiles",
    "sum",
    "variance",
]
