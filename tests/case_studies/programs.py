"""The case studies of DFuzz, Solo, Duet and Fuzzi, each declared at the cost that the checker proves.

The tests lower each declared amount in turn, and expect the checker to reject the result.
"""

from collections.abc import Sequence
from typing import Final, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

import typedp as dp

Vector: TypeAlias = NDArray[np.float64]


class Point(dp.Schema):
    id: dp.Col[int]
    x: dp.Col[float]
    y: dp.Col[float]
    label: dp.Col[bool]


class Visit(dp.Schema):
    id: dp.Col[int]
    clinic: dp.Col[str]


class PointVisit(Point, Visit): ...


class Teacher(dp.Schema):
    """The mean x of each label in one share of the rows. It votes for the label whose mean is nearer."""

    yes: dp.Col[float]
    no: dp.Col[float]


CELLS: Final = 8


def gradient(weights: Vector) -> list[dp.Col[float, Point]]:
    """One row's gradient of the logistic loss."""
    error = dp.dot([Point.x, Point.y], weights).sigmoid() - Point.label
    return [error * Point.x, error * Point.y]


def cell() -> dp.Col[int, Point]:
    """Which of CELLS equal steps from -1 to 1 holds x."""
    return Point.x.bins(np.linspace(-1, 1, CELLS + 1)[1:-1].tolist())


# DFuzz and Solo


@dp.analysis(epsilon="len(cuts) * eps")
def cdf(points: dp.Table[Point], cuts: Sequence[float], eps: float) -> list[int]:
    return [dp.laplace(points.where(Point.x <= cut).count(), epsilon=eps) for cut in cuts]


@dp.analysis(epsilon="3 * eps")
def centre(cluster: dp.Table[Point], eps: float) -> tuple[float, float]:
    size = max(1, dp.laplace(cluster.count(), epsilon=eps))
    x = dp.laplace(cluster.sum(Point.x.clip(-1, 1)), epsilon=eps)
    y = dp.laplace(cluster.sum(Point.y.clip(-1, 1)), epsilon=eps)
    return x / size, y / size


@dp.analysis(epsilon="3 * i * eps")
def k_means(
    points: dp.Table[Point], centres: list[tuple[float, float]], i: int, eps: float
) -> list[tuple[float, float]]:
    for _ in range(i):
        nearest = dp.argmin([(Point.x - x) ** 2 + (Point.y - y) ** 2 for x, y in centres])
        centres = list(points.partition(nearest, range(len(centres))).map(centre, eps).values())
    return centres


@dp.analysis(epsilon="2 * k * eps")
def iterative_construction(points: dp.Table[Point], queries: Sequence[list[int]], k: int, eps: float) -> Vector:
    """A query counts the rows in some cells. Each round corrects the guess on the query that it answers worst."""
    guess = np.zeros(CELLS)
    answers = [points.where(cell().is_in(query)).count() for query in queries]
    for _ in range(k):
        errors = [abs(answer - float(guess[query].sum())) for answer, query in zip(answers, queries, strict=True)]
        worst = dp.exponential(dp.stack(errors), epsilon=eps)
        query = queries[worst]
        guess[query] += (dp.laplace(answers[worst], epsilon=eps) - guess[query].sum()) / len(query)
    return guess


@dp.analysis(epsilon="2 * k * eps")
def mwem(points: dp.Table[Point], queries: Sequence[list[int]], size: int, k: int, eps: float) -> Vector:
    """The same with multiplicative weights. `size` is a public guess at the number of rows."""
    guess = np.full(CELLS, size / CELLS)
    for _ in range(k):
        errors = {
            place: abs(points.where(cell().is_in(query)).count() - float(guess[query].sum()))
            for place, query in enumerate(queries)
        }
        worst = queries[dp.exponential(dp.stack(errors), epsilon=eps)]
        measured = dp.laplace(points.where(cell().is_in(worst)).count(), epsilon=eps)
        guess[worst] *= np.exp((measured - guess[worst].sum()) / (2 * size))
        guess *= size / guess.sum()
    return guess


# Solo and Duet. `rate` is the public length of a step.


@dp.analysis(epsilon="k * eps", delta="k * delta")
def descent(points: dp.Table[Point], rate: float, k: int, eps: float, delta: float) -> Vector:
    weights = np.zeros(2)
    for _ in range(k):
        weights -= rate * dp.gaussian(points.sum_vectors(gradient(weights), max_norm=1), epsilon=eps, delta=delta)
    return weights


@dp.analysis(rho="k * rho")
def descent_in_zcdp(points: dp.Table[Point], rate: float, k: int, rho: float, limit: float = 1) -> Vector:
    weights = np.zeros(2)
    for _ in range(k):
        weights -= rate * dp.gaussian(points.sum_vectors(gradient(weights), max_norm=limit), rho=rho)
    return weights


@dp.analysis(epsilon=2.42, delta=2e-6, composition="advanced", step_delta=1e-6)
def descent_by_advanced_composition(points: dp.Table[Point], rate: float) -> Vector:
    """Adding up the epsilons would give 5."""
    weights = np.zeros(2)
    for _ in range(100):
        weights -= rate * dp.gaussian(points.sum_vectors(gradient(weights), max_norm=1), epsilon=0.05, delta=1e-8)
    return weights


# Duet


@dp.analysis(rho="rho")
def step_on_batch(batch: dp.Table[Point], weights: Vector, rate: float, rho: float) -> None:
    weights -= rate * dp.gaussian(batch.sum_vectors(gradient(weights), max_norm=1), rho=rho)


@dp.analysis(rho="k * rho")
def descent_on_disjoint_batches(points: dp.Table[Point], batches: int, rate: float, k: int, rho: float) -> Vector:
    """Each batch starts from the weights that the one before left."""
    weights = np.zeros(2)
    for _ in range(k):
        points.partition(Point.id % batches, range(batches)).map(step_on_batch, weights, rate, rho)
    return weights


@dp.analysis(epsilon="eps", delta="delta")
def minibatch_gradient(batch: dp.Table[Point], weights: Vector, eps: float, delta: float) -> Vector:
    return dp.gaussian(batch.sum_vectors(gradient(weights), max_norm=1), epsilon=eps, delta=delta)


@dp.analysis(epsilon="k * amplified(share, eps)", delta="k * share * delta")
def minibatch_descent(points: dp.Table[Point], share: float, rate: float, k: int, eps: float, delta: float) -> Vector:
    weights = np.zeros(2)
    for _ in range(k):
        weights -= rate * points.sample(share).run(minibatch_gradient, weights, eps, delta)
    return weights


@dp.analysis(epsilon=1.65, delta=1e-6)
def twenty_minibatches(points: dp.Table[Point], rate: float) -> Vector:
    """Without sampling it would cost (20, 2e-5)."""
    return minibatch_descent(points, 0.05, rate, 20, 1, 1e-6)


@dp.analysis(epsilon="eps", delta="delta")
def stochastic_descent(points: dp.Table[Point], share: float, rate: float, k: int, eps: float, delta: float) -> Vector:
    """DP-SGD (Abadi and others 2016), with one cost for all k steps."""
    weights = np.zeros(2)
    with dp.minibatches(points, rate=share, steps=k, epsilon=eps, delta=delta) as batches:
        for _ in range(k):
            weights -= rate * batches.noisy_sum(gradient(weights), max_norm=1)
    return weights


@dp.analysis(epsilon="eps", delta="delta")
def federated_descent(
    points: dp.UserTable[Point], share: float, rate: float, k: int, eps: float, delta: float
) -> Vector:
    """Each round draws users, and limits each user's whole gradient (McMahan and others 2018)."""
    weights = np.zeros(2)
    with dp.minibatches(points, rate=share, steps=k, epsilon=eps, delta=delta) as batches:
        for _ in range(k):
            weights -= rate * batches.noisy_sum(gradient(weights), max_norm=2)
    return weights


@dp.analysis(epsilon=1.15, delta=1e-6, composition="advanced")
def frank_wolfe(points: dp.Table[Point]) -> Vector:
    """Each step moves toward a corner of the L1 ball. Adding up the epsilons would give 5."""
    corners = np.concatenate([np.eye(2), -np.eye(2)])
    weights = np.zeros(2)
    for step in range(100):
        slope = gradient(weights)
        scores = [points.sum(dp.dot(slope, -corner).clip(-1, 1)) for corner in corners]
        best = dp.exponential(dp.stack(scores), epsilon=0.05)
        weights += 2 / (step + 2) * (corners[best] - weights)
    return weights


@dp.analysis(rho="eps**2 / 2 + k * rho")
def adaptive_clipping(
    points: dp.Table[Point], limits: Sequence[float], size: int, rate: float, eps: float, k: int, rho: float
) -> Vector:
    """The gradients' limit is the first that leaves nine in ten of about `size` rows whole."""
    along_x, along_y = gradient(np.zeros(2))
    norm = (along_x**2 + along_y**2).sqrt()
    first = dp.above_threshold([points.where(norm <= limit).count() for limit in limits], 0.9 * size, epsilon=eps)
    return descent_in_zcdp(points, rate, k, rho, limits[-1 if first is None else first])


@dp.analysis(rho="2 * len(columns) * column_rho + k * rho")
def normalise_then_descend(
    points: dp.Table[Point],
    columns: Sequence[dp.Clipped[float, str, Point]],
    rate: float,
    column_rho: float,
    k: int,
    rho: float,
) -> Vector:
    features = []
    for column in columns:
        mean = dp.stats.mean(points, column, rho=column_rho)
        variance = dp.stats.variance(points, column, rho=column_rho)
        features.append((column - mean) / (variance + 1e-6) ** 0.5)
    weights = np.zeros(len(features))
    for _ in range(k):
        error = dp.dot(features, weights).sigmoid() - Point.label
        total = points.sum_vectors([error * feature for feature in features], max_norm=1)
        weights -= rate * dp.gaussian(total, rho=rho)
    return weights


@dp.analysis(rho="len(rates) * k * rho + eps**2 / 8")
def choose_a_model(points: dp.Table[Point], rates: Sequence[float], k: int, rho: float, eps: float) -> Vector:
    models = [descent_in_zcdp(points, rate, k, rho) for rate in rates]
    correct = [points.where((dp.dot([Point.x, Point.y], model) > 0) == Point.label).count() for model in models]
    return models[dp.exponential(dp.stack(correct), epsilon=eps)]


@dp.analysis(epsilon="eps")
def count(rows: dp.Table[PointVisit, str], eps: float) -> int:
    return dp.laplace(rows.count(), epsilon=eps)


@dp.analysis(epsilon="2 * eps")
def count_by_label(rows: dp.Table[PointVisit, Literal["2"]], eps: float) -> dict[bool, int]:
    return rows.partition(PointVisit.label, [False, True]).map(count, eps)


@dp.analysis(epsilon="4 * eps")
def nested_counts(
    points: dp.Table[Point], visits: dp.Table[Visit], clinics: Sequence[str], eps: float
) -> dict[str, dict[bool, int]]:
    """The join has bound 2, and each level of partitions pays it again."""
    joined = points.join_unique(visits, PointVisit, on=Point.id, other_on=Visit.id)
    return joined.partition(PointVisit.clinic, clinics).map(count_by_label, eps)


@dp.analysis(epsilon="2 * eps")
def counts_by_two_keys(
    points: dp.Table[Point], visits: dp.Table[Visit], clinics: Sequence[str], eps: float
) -> dict[tuple[str, bool], int]:
    """One partition by both keys pays the join's bound once."""
    joined = points.join_unique(visits, PointVisit, on=Point.id, other_on=Visit.id)
    keys = [(clinic, label) for clinic in clinics for label in (False, True)]
    return joined.partition((PointVisit.clinic, PointVisit.label), keys).map(count, eps)


# Fuzzi


@dp.analysis(epsilon=15.33, delta=1e-6, composition="advanced")
def hundred_sums(points: dp.Table[Point]) -> list[float]:
    """Fuzzi proves (20.25, 1e-6)."""
    return [dp.laplace(points.sum((Point.x * factor).clip(-50, 50)), scale=200) for factor in range(100)]


@dp.analysis(epsilon=20)
def teacher_voting(points: dp.Table[Point], questions: Sequence[float]) -> list[bool]:
    """One row changes one teacher, whose vote moves from one label to the other: bound 2, so 0.2 at scale 10."""
    # Dividing by false gives null, which a mean leaves out.
    x_if_yes, x_if_no = (Point.x / Point.label).clip(-1, 1), (Point.x / ~Point.label).clip(-1, 1)
    teachers = points.per_key(
        Point.id % 250, Teacher, Teacher.yes.set_to(x_if_yes.mean()), Teacher.no.set_to(x_if_no.mean())
    )
    labels = []
    for place in range(100):
        says_yes = abs(Teacher.yes - questions[place]) < abs(Teacher.no - questions[place])
        votes = dp.laplace(teachers.count_by(says_yes, [False, True]), scale=10)
        labels.append(votes[True] > votes[False])
    return labels
