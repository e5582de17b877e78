"""The search for an event that is much likelier on one input than on its neighbour.

The runs are split three ways: a quarter fits a score, a quarter picks one event, and the other half measures it.
So however many events were tried, one pair of Clopper-Pearson bounds is a valid test.
"""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Loss: TypeAlias = Callable[[Floats, Floats], Floats]
"""The least privacy loss that explains an event's two probabilities, the larger first."""

_LONGEST_COMPARED = 100
_FEWEST_SIGHTINGS = 10
_MOST_FEATURES = 1000
_LEVELS = np.concatenate([[0.002, 0.005, 0.01, 0.02], np.linspace(0.05, 0.95, 19), [0.98, 0.99, 0.995, 0.998]])


class _Feature(NamedTuple):
    name: str
    is_claim: bool = False  # 1 where the name holds and 0 elsewhere, rather than a number in the output


class Event(NamedTuple):
    description: str
    shares: tuple[float, float]
    loss: float


def strongest_event(first: Sequence[object], second: Sequence[object], loss: Loss, confidence: float) -> Event:
    """An event, how often it happened on each input, and a lower confidence bound on the privacy loss."""
    runs = len(first)
    fit, pick, measure = slice(runs // 4), slice(runs // 4, runs // 2), slice(runs // 2, runs)
    features = {name: column.reshape(2, runs) for name, column in _features([*first, *second], runs, fit).items()}
    if sum(not feature.is_claim for feature in features) != 1:
        score = sum((_log_ratio(column, fit) for column in features.values()), np.zeros((2, runs)))
        features[_Feature("a score fitted to all parts of the output")] = score
    best = (-np.inf, _Feature(""), 0.0, 0, 0)
    for name, column in features.items():
        cuts = _cuts(column[:, pick], _LEVELS)
        for direction in (1, -1):
            hits = (direction * column[:, pick, None] >= direction * cuts).sum(axis=1)
            for likelier in (0, 1):
                losses = _least_loss(hits[likelier], hits[1 - likelier], pick.stop - pick.start, loss, confidence)
                if len(cuts) and losses.max() > best[0]:
                    best = (losses.max(), name, cuts[losses.argmax()], direction, likelier)
    _, name, cut, direction, likelier = best
    hits = (direction * features[name][:, measure] >= direction * cut).sum(axis=1, keepdims=True)
    total = measure.stop - measure.start
    least = _least_loss(hits[likelier], hits[1 - likelier], total, loss, confidence)
    shares = (hits.item(0) / total, hits.item(1) / total)
    return Event(_describe(name, cut, direction), shares, max(0.0, least.item()))


def _describe(feature: _Feature, cut: float, direction: int) -> str:
    if feature.is_claim:
        return {(1, 1.0): feature.name, (-1, 0.0): f"not ({feature.name})"}.get((direction, cut), "any output")
    return f"{feature.name} {'>=' if direction == 1 else '<='} {cut:.6g}"


def _least_loss(more: NDArray[Any], fewer: NDArray[Any], total: int, loss: Loss, confidence: float) -> Floats:
    quantile = import_module("scipy.special").betaincinv
    risk = (1 - confidence) / 2
    at_least = np.where(more > 0, quantile(np.maximum(more, 1), total - more + 1, risk), 0)
    at_most = np.where(fewer < total, quantile(fewer + 1, np.maximum(total - fewer, 1), 1 - risk), 1)
    with np.errstate(all="ignore"):
        return np.nan_to_num(loss(at_least, at_most), nan=-1e300, neginf=-1e300)


def _cuts(column: Floats, levels: Floats) -> Floats:
    finite = column[np.isfinite(column)]
    return np.unique(np.quantile(finite, levels, method="nearest")) if len(finite) else finite


def _log_ratio(column: Floats, fit: slice) -> Floats:
    """For each run, the evidence for the first input in this feature's bin, as counted on the runs in `fit`."""
    cuts = _cuts(column[:, fit], np.linspace(0.1, 0.9, 9))
    bins = np.where(np.isnan(column), len(cuts) + 1, np.searchsorted(cuts, column))
    first, second = (np.bincount(row[fit], minlength=len(cuts) + 2) + 5.0 for row in bins)
    return np.log(first / second)[bins]


def _features(outputs: Sequence[object], runs: int, fit: slice) -> dict[_Feature, Floats]:
    """Numbers read off each output, NaN where it has no such part. Which ones is decided on the runs in `fit`."""
    rows = [dict(_leaves(output, "output")) for output in outputs]
    for row, output in zip(rows, outputs, strict=True):
        if len(values := [value for feature, value in row.items() if not feature.is_claim]) > 1:
            row[_Feature("the output's sum")] = sum(values)
            row[_Feature("the output's max")] = max(values)
            row[_Feature("the output's min")] = min(values)
        if len(values) <= _LONGEST_COMPARED:
            row[_Feature(f"output is {output!r}", is_claim=True)] = 1
    seen = Counter(feature for row in rows[:runs][fit] + rows[runs:][fit] for feature in row)
    return {
        feature: np.array([row.get(feature, 0 if feature.is_claim else np.nan) for row in rows], dtype=float)
        for feature, count in seen.most_common(_MOST_FEATURES)
        if count >= _FEWEST_SIGHTINGS
    }


def _leaves(output: object, path: str) -> Iterator[tuple[_Feature, float]]:
    if isinstance(output, np.ndarray | np.generic):
        output = output.tolist()
    if isinstance(output, int | float | Fraction):
        yield _Feature(path), float(output if -1e300 < output < 1e300 else 1e300 if output > 0 else -1e300)
    elif isinstance(output, Mapping):
        for key, part in output.items():
            yield from _leaves(part, f"{path}[{key!r}]")
    elif isinstance(output, list | tuple):
        yield _Feature(f"len({path}) is {len(output)}", is_claim=True), 1
        for index, part in enumerate(output):
            yield from _leaves(part, f"{path}[{index}]")
    elif dataclasses.is_dataclass(output):
        for field in dataclasses.fields(output):
            yield from _leaves(getattr(output, field.name), f"{path}.{field.name}")
    else:
        yield _Feature(f"{path} is {output!r}", is_claim=True), 1
