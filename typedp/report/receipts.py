"""A receipt as text, as HTML for a notebook, and as JSON data."""

import html
import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from typedp.accuracy.estimate import bias_note
from typedp.algebra.amounts import float_at_least, float_at_most, show
from typedp.core.costs import Cost
from typedp.core.receipt import Receipt, Release, Run
from typedp.report.formatting import counted, number_text, printable, text_table
from typedp.report.markup import Html, html_table, tag

TITLES = ("Where", "Mechanism", "Cost", "Bound", "Noise", "Scale", "95% margin")
_MOST_ROWS = 40
_MOST_RUNS = 20


def grouped(releases: Iterable[Release], depth: int = 0) -> Iterator[tuple[int, list[Release]]]:
    """Releases that differ only in their values, as those of a loop do. The groups that a cost covers follow it."""
    groups: dict[object, list[Release]] = {}
    for item in releases:
        key = (item.mechanism, item.file, item.line, item.cost, item.bound, item.noise, item.scale, item.bias)
        groups.setdefault(key, []).append(item)
    for group in groups.values():
        yield depth, group
        yield from grouped((part for item in group for part in item.parts), depth + 1)


def place_text(file: str, line: int) -> str:
    return f"{os.path.basename(file)}:{line}"


def share_text(amount: Fraction) -> str:
    """A step's share, without the digits that division in floats leaves."""
    return text if len(text := show(amount)) <= 8 else f"about {number_text(amount, 4)}"


def step_cost(cost: Cost) -> str:
    amounts = cost.as_dict().items()
    return ", ".join(f"{name} {share_text(value)}" for name, value in amounts if value or name != "delta")


def release_row(depth: int, group: Sequence[Release]) -> tuple[str, ...]:
    """One row under TITLES."""
    first = group[0]
    name = "  " * depth + first.mechanism + " (user-written)" * first.user_written
    cost = f"{len(group)} x " * (len(group) > 1) + step_cost(first.cost)
    # Noise without a public scale follows the data, not the bound.
    numbers = (None if first.noise and first.scale is None else first.bound, first.scale, first.margin())
    bound, scale, margin = ("" if number is None else number_text(number, 4) for number in numbers)
    where = place_text(first.file, first.line)
    return where, name, f"({cost})" if depth else cost, bound, first.noise or "", scale, margin


def call_text(run: Run) -> str:
    return f"{run.analysis}({', '.join(f'{name}={value}' for name, value in run.arguments.items())})"


def unit_text(receipt: Receipt) -> str:
    columns = f" ({printable(', '.join(receipt.users))})" if receipt.users else ""
    named = "user" if "user" in receipt.units else "node"  # the one protected side of a graph
    return " and ".join(unit + columns * (unit == named) for unit in receipt.units) or "none yet"


def balance_lines(receipt: Receipt) -> list[str]:
    if receipt._plan_notes is not None:
        notes = (printable(f"Note: {note}") for note in receipt._plan_notes)
        return [f"Unit: {unit_text(receipt)}", *notes, "No private data was read, and nothing was charged."]
    return [
        f"Unit:  {unit_text(receipt)}",
        f"Limit: {receipt.limit}",
        f"Spent: {receipt.spent}",
        f"Left:  {receipt.remaining}",
    ]


def _sections(receipt: Receipt) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
    """Sentences, each with the rows that go below it."""
    if len(receipt.runs) > _MOST_RUNS:
        yield f"Not shown: {counted(len(receipt.runs) - _MOST_RUNS, 'earlier run')}", []
    for run in receipt.runs[-_MOST_RUNS:]:
        groups = list(grouped(run.releases))
        form = "Receipt for {}: {} charged, {}" if receipt._plan_notes is None else "Plan for {}: {} for each run, {}"
        title = form.format(call_text(run), run.cost, counted(len(run.releases), "release"))
        yield printable(title), [release_row(*group) for group in groups[:_MOST_ROWS]]
        for bias in dict.fromkeys(first.bias for _, (first, *_) in groups if first.bias):
            cut = (place_text(first.file, first.line) for _, (first, *_) in groups[:_MOST_ROWS] if first.bias == bias)
            where = ", ".join(dict.fromkeys(cut)) or "a line that is not shown"
            yield printable(f"At {where}, the margin covers noise only: {bias_note(bias)}."), []
        if hidden := sum(len(group) for _, group in groups[_MOST_ROWS:]):
            yield f"Not shown: {counted(hidden, 'more release')}", []


def receipt_text(receipt: Receipt) -> str:
    lines = []
    for title, rows in _sections(receipt):
        lines += [title, *(f"  {line}" for line in (text_table(TITLES, rows) if rows else ())), ""]
    return "\n".join([*lines, *balance_lines(receipt)])


def receipt_html(receipt: Receipt) -> str:
    parts = []
    for title, rows in _sections(receipt):
        parts.append(Html(f"<p><b>{html.escape(title)}</b></p>"))
        parts += [html_table(TITLES, rows, style="text-align:left;white-space:pre")] if rows else []
    return tag("div", *parts, tag("p", Html("<br>".join(map(html.escape, balance_lines(receipt))))))


def _float(number: Fraction | float | None) -> float | None:
    """JSON has no infinity."""
    return float(number) if number is not None and -sys.float_info.max <= number <= sys.float_info.max else None


def cost_dict(cost: Cost, *, up: bool = True) -> dict[str, float]:
    """What no float spells, such as 1/3, is rounded to the safe side."""
    to_float, largest = float_at_least if up else float_at_most, Fraction(math.nextafter(sys.float_info.max, 0))
    return {name: to_float(min(amount, largest)) for name, amount in cost.as_dict().items()}


def balance_dict(receipt: Receipt) -> dict[str, Any]:
    return {
        "units": list(receipt.units),
        "users": list(receipt.users),
        "limit": cost_dict(receipt.limit),
        "spent": cost_dict(receipt.spent),
        "remaining": cost_dict(receipt.remaining, up=False),
    }


def receipt_dict(receipt: Receipt) -> dict[str, Any]:
    runs = [
        {
            "analysis": run.analysis,
            "arguments": dict(run.arguments),
            "cost": cost_dict(run.cost),
            "releases": [_release_dict(release) for release in run.releases],
        }
        for run in receipt.runs
    ]
    notes = {} if receipt._plan_notes is None else {"notes": list(receipt._plan_notes)}
    return {**balance_dict(receipt), "runs": runs, **notes}


def _release_dict(release: Release) -> dict[str, Any]:
    return {
        "mechanism": release.mechanism,
        "file": release.file,
        "line": release.line,
        "cost": cost_dict(release.cost),
        "bound": _float(release.bound),
        "noise": release.noise,
        "scale": _float(release.scale),
        "margin": _float(release.margin()),
        "bias": release.bias,
        "user_written": release.user_written,
        "parts": [_release_dict(part) for part in release.parts],
    }
