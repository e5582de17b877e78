"""A statistical audit: does the output tell two neighbours apart better than the declared cost allows?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from typedp.accuracy.estimate import check_confidence
from typedp.algebra.amounts import whole
from typedp.algebra.measures import EPSILON, RHO
from typedp.core.account import WHOLE
from typedp.testing.events import Floats, strongest_event
from typedp.testing.neighbours import prepare_both
from typedp.testing.running import drawing_from, seeded

_FEWEST_RUNS = 100
_ORDERS = 1 + np.geomspace(0.01, 100, 40)[:, None]


@dataclass(frozen=True)
class Audit:
    """What `audit` found. It is true if it passed."""

    measure: str
    declared: float
    at_least: float
    """A lower confidence bound on the true cost, at the declared delta."""
    event: str
    """The event that shows it."""
    shares: tuple[float, float]
    """How often the event happened on the first input, and on the second."""

    @property
    def passed(self) -> bool:
        return self.at_least <= self.declared

    def __bool__(self) -> bool:
        return self.passed


def audit(
    analysis: Callable[..., object],
    first: object,
    second: object,
    *,
    arguments: Mapping[str, object] | None = None,
    runs: int = 10_000,
    confidence: float = 0.999,
    seed: int = 0,
) -> Audit:
    """Run an analysis `runs` times on each of two neighbouring test inputs, and look for a breach of its cost.

    A correct analysis fails with probability at most 1 - confidence. Passing is no proof. Inputs are as for `replay`.
    """
    check_confidence(confidence)
    if whole(runs, "runs", least=0) < _FEWEST_RUNS:
        raise ValueError(f"An audit needs at least {_FEWEST_RUNS} runs, not {runs}")
    both = prepare_both(analysis, first, second, arguments)
    with drawing_from(seeded(seed)):
        on_first, on_second = ([prepared.run(WHOLE, None) for _ in range(runs)] for prepared in both)
    measure, (declared, delta) = both[0].measure, both[0].cost
    loss = partial({EPSILON: _least_epsilon, RHO: _least_rho}[measure], float(delta))
    event = strongest_event(on_first, on_second, loss, confidence)
    return Audit(measure.name, float(declared), event.loss, event.description, event.shares)


def _least_epsilon(delta: float, more: Floats, less: Floats) -> Floats:
    return np.log((more - delta) / less)


def _least_rho(delta: float, more: Floats, less: Floats) -> Floats:
    """Whether the event happened is post-processing, so its Rényi divergence of each order a is at most a * rho."""
    p, q = (more - delta) / (1 - delta), less / (1 - delta)
    moment = np.logaddexp(
        _ORDERS * np.log(p) + (1 - _ORDERS) * np.log(q), _ORDERS * np.log1p(-p) + (1 - _ORDERS) * np.log1p(-q)
    )
    return np.where(p > q, (moment / (_ORDERS * (_ORDERS - 1))).max(axis=0), p - q)
