"""Ready-made analyses of tables. Each takes an `epsilon` for Laplace noise, or a `rho` for Gaussian noise."""

from typedp.stats.aggregates import Aggregates
from typedp.stats.cross_tables import IndependenceTest, independence_test
from typedp.stats.distributions import Histogram, bounds, cdf, histogram
from typedp.stats.grouped import aggregate, select_keys
from typedp.stats.hierarchies import hierarchy
from typedp.stats.least_squares import LinearModel, linear_regression
from typedp.stats.measures import Count, Distinct, Mean, Measure, Median, Quantile, Sum, Variance
from typedp.stats.moments import count, covariance, mean, sum, variance
from typedp.stats.populations import difference_of_means, population_mean
from typedp.stats.ranks import median, quantile, quantiles

__all__ = [
    "Aggregates",
    "Count",
    "Distinct",
    "Histogram",
    "IndependenceTest",
    "LinearModel",
    "Mean",
    "Measure",
    "Median",
    "Quantile",
    "Sum",
    "Variance",
    "aggregate",
    "bounds",
    "cdf",
    "count",
    "covariance",
    "difference_of_means",
    "hierarchy",
    "histogram",
    "independence_test",
    "linear_regression",
    "mean",
    "median",
    "population_mean",
    "quantile",
    "quantiles",
    "select_keys",
    "sum",
    "variance",
]
