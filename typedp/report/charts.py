"""Plots as inline SVG. Their size does not grow with the number of cells."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typedp.report.formatting import Mapped, number_text, shortened
from typedp.report.markup import Html, tag

_WIDTH, _HEIGHT = 800, 230
_LEFT, _RIGHT, _TOP, _BOTTOM = 76, 780, 22, 190
_MOST_COLUMNS = 120
_STRIPS = 350

Scale = Callable[[float], float]
Points = NDArray[np.float64]
"""A `Point` in each row."""


class Point(NamedTuple):
    value: float
    low: float
    high: float


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * ((value - low) / (high - low) if high > low else 0)


def extent(points: Points) -> tuple[float, float]:
    return float(points.min(initial=0)), float(points.max(initial=0))


def _ticks(low: float, high: float) -> list[float]:
    if not high - low > 1e-300:
        return [low]
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 6)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def page_number(number: float) -> str:
    """No more digits than noise leaves meaningful."""
    return number_text(number, 5, commas=True)


def _tick_text(number: float) -> str:
    return f"{number:.3g}" if abs(number) >= 1e8 else page_number(number)


def _path(style: str, steps: Sequence[str]) -> Html:
    return tag(f"path.{style}", at={"d": "".join(steps)})


def _frame(
    description: str, across: Sequence[tuple[float, str]], up: Sequence[tuple[float, str]], *marks: Html
) -> Html:
    grid = _path("grid", [f"M{_LEFT} {y:.1f}H{_RIGHT}" for y, _ in up])
    labels = [tag("text.up", text, at={"x": _LEFT - 8, "y": y + 4}) for y, text in up]
    labels += [tag("text.across", text, at={"x": x, "y": _BOTTOM + 17}) for x, text in across]
    caption = tag("text.across", description, at={"x": (_LEFT + _RIGHT) / 2, "y": _HEIGHT - 5})
    box = {"viewBox": f"0 0 {_WIDTH} {_HEIGHT}", "role": "img", "aria-label": description}
    return tag("svg.plot", grid, *marks, *labels, caption, at=box)


def bar(point: Point, low: float, high: float) -> Html:
    """One row's bar and whisker, on the axis of its column."""
    x = _scale(low, high, 2, 238)
    marks = [_path("bar", [f"M{x(0):.1f} 2H{x(point.value):.1f}V14H{x(0):.1f}Z"])]
    if point.low < point.high:
        marks.append(_path("whisker", [f"M{x(point.low):.1f} 4V12M{x(point.low):.1f} 8H{x(point.high):.1f}m0 -4v8"]))
    return tag("svg.inline", *marks, at={"viewBox": "0 0 240 16", "preserveAspectRatio": "none", "aria-hidden": "true"})


def column_chart(
    points: Points, labels: Sequence[str], what: str, edges: Sequence[float] = (), line: Points | None = None
) -> Html:
    """With `edges`, the labels go between the columns. A `line` steps through other values for the same labels."""
    low, high = extent(points if line is None else np.vstack([points, line]))
    x, y = _scale(0, len(points), _LEFT, _RIGHT), _scale(low, high, _BOTTOM, _TOP)
    has_intervals = bool((points[:, 1] < points[:, 2]).any())
    if len(points) <= _MOST_COLUMNS:
        listed = list(map(Point._make, points.tolist()))
        gap = min(2.0, (x(1) - x(0)) / 8)
        boxes = [
            f"M{x(index) + gap:.1f} {y(0):.1f}V{y(point.value):.1f}H{x(index + 1) - gap:.1f}V{y(0):.1f}Z"
            for index, point in enumerate(listed)
        ]
        whiskers = [
            f"M{x(index + 0.5):.1f} {y(point.low):.1f}V{y(point.high):.1f}" for index, point in enumerate(listed)
        ]
        marks = [_path("bar", boxes), _path("whisker", whiskers)]
        what += "; lines are 95% intervals" * has_intervals
    else:
        marks = _strips(points, y)
        what += f"; {len(points):,} values" + ", with their 95% intervals in the pale band" * has_intervals
    if line is not None:
        steps = [f"V{y(value):.1f}H{x(index + 1):.1f}" for index, value in enumerate(line[:, 0].tolist())]
        marks.append(_path("whisker", [f"M{x(0):.1f} {y(0):.1f}", *steps]))
    texts = Mapped(page_number, edges) or Mapped(lambda label: shortened(label.strip("[]"), 14), labels)
    widest = max(map(len, texts[:: -max(1, len(texts) // _STRIPS)]))
    every = math.ceil(len(texts) / min(12, 90 // (widest + 2)))
    every = int(next(step for step in _ticks(0, 5.9 * every) if step >= every)) if every > 5 else every
    across = [(x(index + (0 if edges else 0.5)), texts[index]) for index in range(0, len(texts), every)]
    return _frame(what, across, [(y(tick), _tick_text(tick)) for tick in _ticks(low, high)], *marks)


def _strips(points: Points, y: Scale) -> list[Html]:
    """Each strip spans the least and the most of its cells, so that no spike is lost."""
    count = min(_STRIPS, len(points))
    x = _scale(0, count, _LEFT, _RIGHT)
    bands, spans = [], []
    starts = np.arange(count) * len(points) // count
    least, most = np.minimum.reduceat(points, starts).tolist(), np.maximum.reduceat(points, starts).tolist()
    for index, (lowest, highest) in enumerate(zip(map(Point._make, least), map(Point._make, most), strict=True)):
        start, end = f"M{x(index):.1f}", f"H{x(index + 1):.1f}"
        bottom, top = y(lowest.low), y(highest.high)
        bands.append(f"{start} {bottom:.1f}V{top:.1f}{end}V{bottom:.1f}Z")
        spans.append(f"{start} {y(lowest.value) + 1:.1f}V{y(highest.value) - 1:.1f}{end}V{y(lowest.value) + 1:.1f}Z")
    return [_path("band", bands), _path("span", spans)]


def degree_chart(counts: Sequence[float], bound: float | None) -> Html | None:
    """The nodes of at least each degree, on logarithmic axes. None where that makes no line."""
    at_least = [*accumulate(max(0, count) for count in reversed(counts))][::-1]
    last = max((degree for degree, nodes in enumerate(at_least) if nodes >= 1), default=0)
    if last < 2:
        return None
    most = max(10, at_least[1])
    x, y = _scale(0, math.log(last), _LEFT, _RIGHT), _scale(0, math.log(most), _BOTTOM, _TOP)
    degrees = sorted({round(last ** (step / _STRIPS)) for step in range(_STRIPS + 1)})

    def line(style: str, part: Sequence[int]) -> Html:
        places = (f"{x(math.log(degree)):.1f} {y(math.log(at_least[degree])):.1f}" for degree in part)
        return _path(style, ["M" * bool(part), "L".join(places)])

    measured = [degree for degree in degrees if bound is None or degree <= bound]
    beyond = degrees[max(0, len(measured) - 1) :]
    across = [factor * 10**power for power in range(10) for factor in (1, 2, 5) if factor * 10**power <= last]
    up = [10**power for power in range(0, int(math.log10(most)) + 1, 1 + int(math.log10(most)) // 8)]
    return _frame(
        "Nodes with at least each degree, on logarithmic axes" + "; dashes are an extrapolation" * (len(beyond) > 1),
        [(x(math.log(tick)), page_number(tick)) for tick in across],
        [(y(math.log(tick)), _tick_text(tick)) for tick in up],
        line("curve", measured),
        line("curve dashed", beyond),
    )
