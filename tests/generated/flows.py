"""What a piece of generated code can cost, reckoned in two ways.

Every condition in a generated program is a free choice, so following all paths for given arguments
gives the exact worst case. The ceiling is the formula that a person would add up: true, but not always tight.
"""

from collections.abc import Callable
from fractions import Fraction
from operator import ge
from typing import NamedTuple

from tests.generated.polynomials import ZERO, Polynomial


class Point(NamedTuple):
    """The end of one path. No later cost falls when one of these rises."""

    amount: Fraction = 0
    delta: Fraction = 0
    total: Fraction = 0
    """The bound of the private variable `total`."""
    share: Fraction = 0
    """The value of the public variable `share`."""
    held: int = 0
    """The length of the list `held`."""


class Flow(NamedTuple):
    follow: Callable
    """From the symbols' values and the points before, to the points after by way out: "next", "break", and so on."""
    amount: Polynomial = ZERO
    delta: Polynomial = ZERO


def _merged(*all_ends):
    merged = {}
    for ends in all_ends:
        for way, points in ends.items():
            if points:
                merged[way] = _worst([*merged[way], *points]) if way in merged else points
    return merged


def _worst(points):
    kept = []
    for point in sorted(points, reverse=True):
        if not any(all(map(ge, other, point)) for other in kept):
            kept.append(point)
    return kept


def _continued(ends, way, flow, values):
    """Send the paths that end in `way` on through `flow`."""
    if not ends.get(way):
        return ends
    return _merged({other: points for other, points in ends.items() if other != way}, flow.follow(values, ends[way]))


def jump(way):
    return Flow(lambda values, points: {way: points})


NOTHING = jump("next")


def _each_point(change):
    return lambda values, points: {"next": [change(point, values | point._asdict()) for point in points]}


def pay(amount, delta=ZERO):
    def paid(point, values):
        return point._replace(amount=point.amount + amount.at(values), delta=point.delta + delta.at(values))

    return Flow(_each_point(paid), amount, delta)


def assign(variable, value):
    return Flow(_each_point(lambda point, values: point._replace(**{variable: value.at(values)})))


def chain(*flows):
    def follow(values, points):
        ends = {"next": points}
        for flow in flows:
            ends = _continued(ends, "next", flow, values)
        return ends

    return Flow(follow, sum((flow.amount for flow in flows), ZERO), sum((flow.delta for flow in flows), ZERO))


def either(first, *others):
    second = either(*others) if len(others) > 1 else others[0]
    return Flow(
        lambda values, points: _merged(first.follow(values, points), second.follow(values, points)),
        first.amount | second.amount,
        first.delta | second.delta,
    )


class Source(NamedTuple):
    """What a loop goes over."""

    text: str
    items: Callable
    length: Polynomial
    """At least the number of items."""
    largest: Polynomial = ZERO


def loop(variable, source, body, otherwise=NOTHING):
    def follow(values, points):
        ends = {"next": points}
        for item in source.items(values):
            ends = _continued(_continued(ends, "next", body, values | {variable: item}), "continue", NOTHING, values)
        broken = ends.pop("break", [])
        return _merged(_continued(ends, "next", otherwise, values), {"next": broken})

    amount, delta = (part.substitute({variable: source.largest}) * source.length for part in body[1:])
    return Flow(follow, amount + otherwise.amount, delta + otherwise.delta)


def catching(body, handler=NOTHING, otherwise=NOTHING):
    def follow(values, points):
        ends = dict(body.follow(values, points))
        raised = _continued({"raise": ends.pop("raise", [])}, "raise", handler, values)
        return _merged(_continued(ends, "next", otherwise, values), raised)

    return Flow(follow, *chain(body, either(handler, otherwise))[1:])


def called(body):
    return body._replace(
        follow=lambda values, points: _continued(body.follow(values, points), "return", NOTHING, values)
    )


def finishing(body, final):
    def follow(values, points):
        ends = body.follow(values, points)
        return _merged(*(chain(final, jump(way)).follow(values, points) for way, points in ends.items()))

    return Flow(follow, *chain(body, final)[1:])
