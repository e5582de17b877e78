"""Seeded randomness, and goodness-of-fit tests that prove their own power."""

import contextlib
import random

import numpy as np
from scipy import stats

from typedp.noise import source


@contextlib.contextmanager
def reading(read):
    token = source._source.set(source._Source(read))
    try:
        yield
    finally:
        source._source.reset(token)


def seeded(seed=0):
    return reading(random.Random(seed).randbytes)


def p_value(samples, cdf, edges):
    """Chi-squared on the bins (-inf, e0], (e0, e1], ... (en, inf)."""
    edges = np.asarray(edges, dtype=float)
    expected = np.diff([0, *cdf(edges), 1]) * len(samples)
    seen = np.bincount(np.searchsorted(edges, np.asarray(samples, dtype=float)), minlength=len(expected))
    assert expected.min() > 5
    return stats.chisquare(seen, expected).pvalue


def assert_fits(draw, cdf, edges):
    """`draw(1)` follows `cdf`, and the same sampler with its scale 20% off does not."""
    with seeded():
        assert p_value(draw(1), cdf, edges) > 1e-3
        assert p_value(draw(0.8), cdf, edges) < 1e-6


def laplace_cdf(scale):
    def cdf(k):
        k = np.floor(k)
        return np.where(k < 0, np.exp(-abs(k) / scale), 0) / (1 + np.exp(-1 / scale)) + np.where(
            k < 0, 0, 1 - np.exp(-(abs(k) + 1) / scale) / (1 + np.exp(-1 / scale))
        )

    return cdf


def gaussian_cdf(sigma):
    if sigma > 1000:
        return stats.norm(scale=sigma).cdf
    support = np.arange(-int(12 * sigma) - 2, int(12 * sigma) + 3)
    weights = np.exp(-(support**2) / (2 * sigma**2))
    return lambda edges: np.array([weights[support <= edge].sum() for edge in edges]) / weights.sum()


def choice_cdf(weights):
    return lambda edges: (np.cumsum(weights) / np.sum(weights))[edges.astype(int)]


def edges_for(scale, width=2.0):
    return np.unique(np.floor(np.linspace(-width, width, 13) * float(scale)))
