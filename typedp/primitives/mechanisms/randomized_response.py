"""Randomized response, for the local model: each person perturbs their own answer before it leaves them."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar, overload

from typedp.accuracy.estimate import Estimate
from typedp.accuracy.tails import normal_reach
from typedp.algebra.amounts import Amount, exact, show
from typedp.noise.coins import flip_exp
from typedp.noise.source import noiseless, randbelow

K = TypeVar("K")


@overload
def randomized_response(answer: bool, *, epsilon: Amount) -> bool: ...
@overload
def randomized_response(answer: K, options: Iterable[K], *, epsilon: Amount) -> K: ...
def randomized_response(answer: Any, options: Iterable[Any] = (False, True), *, epsilon: Amount) -> Any:
    """One of the public `options`: the true `answer` with weight exp(epsilon), each other with weight 1.

    It is epsilon-DP for a change of this one answer. It runs on plain values, outside any budget, and each repeat
    for the same person costs that person epsilon again.

    Why: the weights have the same total for every answer, and each option's weight is either 1 or exp(epsilon).
    The result is always the object in `options`, so that 1 and True cannot be told apart by their type.
    """
    amount, positions = _checked_epsilon(epsilon), _positions(options)
    truth = _position(answer, positions)
    while True:
        index = truth if noiseless() else randbelow(len(positions))
        if index == truth or flip_exp(amount.numerator, amount.denominator):
            return list(positions)[index]


@overload
def estimate_shares(responses: Iterable[bool], *, epsilon: Amount) -> dict[bool, Estimate]: ...
@overload
def estimate_shares(responses: Iterable[K], options: Iterable[K], *, epsilon: Amount) -> dict[K, Estimate]: ...
def estimate_shares(
    responses: Iterable[Any], options: Iterable[Any] = (False, True), *, epsilon: Amount
) -> dict[Any, Estimate]:
    """Unbiased estimates of each option's true share, from `randomized_response` with the same options and epsilon.

    They add up to 1, and may lie outside [0, 1]. Intervals cover the randomization, by a normal approximation.
    """
    amount, positions = _checked_epsilon(epsilon), _positions(options)
    counts = [0] * len(positions)
    for response in responses:
        counts[_position(response, positions)] += 1
    if not (total := sum(counts)):
        raise ValueError("There are no responses to estimate from")
    rate = float(min(amount, Fraction(1000)))
    keep = 1 / (1 + (len(counts) - 1) * math.exp(-rate))
    swap, gap = keep * math.exp(-rate), -keep * math.expm1(-rate)
    estimates = {}
    for option, count in zip(positions, counts, strict=True):
        share = (count / total - swap) / gap
        likely = min(max(share, 0), 1)
        deviation = math.sqrt((likely * keep * (1 - keep) + (1 - likely) * swap * (1 - swap)) / total) / gap
        estimates[option] = Estimate(share, interval=partial(_normal_interval, share, deviation))
    return estimates


def _normal_interval(centre: float, deviation: float, confidence: float) -> tuple[float, float]:
    margin = deviation * normal_reach(confidence)
    return centre - margin, centre + margin


def _checked_epsilon(epsilon: Amount) -> Fraction:
    if (amount := exact(epsilon, "epsilon")) <= 0:
        raise ValueError(f"epsilon must be positive, not {show(amount)}")
    return amount


def _positions(options: Iterable[K]) -> dict[K, int]:
    listed = list(options)
    positions = {option: index for index, option in enumerate(listed)}
    if len(positions) != len(listed) or len(listed) < 2:
        raise ValueError("Randomized response needs at least two options, all different")
    return positions


def _position(answer: K, positions: dict[K, int]) -> int:
    if answer not in positions:
        raise ValueError("An answer is not among the options")
    return positions[answer]
