"""The release report: one page, with no script and no link to anything outside it."""

import os
import platform
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib import metadata, resources
from xml.etree.ElementTree import Element, tostring

from typedp.core.receipt import Receipt
from typedp.report import guarantee
from typedp.report.figures import figures
from typedp.report.markup import shortened, table, tag
from typedp.report.plain import Simple
from typedp.report.receipts import nested
from typedp.report.spending import budget_parts, release_parts
from typedp.verdicts import Verdict

_LIBRARIES = ("typedp", "mypy", "numpy", "polars", "scipy", "networkx", "mpmath", "pyspark")
_NOTHING_LOADS = "default-src 'none'; style-src 'unsafe-inline'"


def page(receipt: Receipt, result: Simple, *, pad_to: float | None, verdicts: Sequence[Verdict] | None = None) -> str:
    """`verdicts` are those of the check that passed before the run, if there was one."""
    names = shortened(", ".join(dict.fromkeys(run.analysis for run in receipt.runs)), 100)
    title = f"Release report: {names}" if names else "Release report"
    style = Element("style")
    style.text = resources.files("typedp.report").joinpath("page.css").read_text(encoding="utf-8")
    head = tag(
        "head",
        tag("meta", at={"charset": "utf-8"}),
        tag("meta", at={"http-equiv": "Content-Security-Policy", "content": _NOTHING_LOADS}),
        tag("meta", at={"name": "viewport", "content": "width=device-width, initial-scale=1"}),
        tag("title", title),
        style,
    )
    # The day only: a finer time, beside a ledger's, would tell how long the run took.
    header = tag("header", tag("h1", title), tag("p.aside", f"Written on {datetime.now(UTC):%Y-%m-%d} (UTC)"))
    sections = {
        "The guarantee": [*_guarantee(receipt, pad_to)],
        "Result": [] if result is None else [*_result(result)],
        "Where the budget went": [*budget_parts(receipt)],
        "Releases": [*release_parts(receipt)],
        "What was checked": [*_checked(verdicts)],
        "Code that is taken on trust": [*_trusted(receipt, verdicts or ())],
        "Versions": [tag("p", " · ".join(_versions()))],
    }
    body = tag("body", header, *(tag("section", tag("h2", name), *parts) for name, parts in sections.items() if parts))
    return (
        f"<!DOCTYPE html>\n{tostring(tag('html', head, body, at={'lang': 'en'}), encoding='unicode', method='html')}\n"
    )


def _guarantee(receipt: Receipt, pad_to: float | None) -> Iterator[Element]:
    words = (tag("p", text) for text in guarantee.meaning(receipt))
    yield tag("div.promise", tag("p.lead", guarantee.headline(receipt)), *words)
    if any(group[0].user_written for _, group in nested(receipt.releases)):
        yield tag("p.warning", "This rests on user-written mechanisms that nothing has checked. They are listed below.")
    units = " and ".join(receipt.units) or "none yet"
    tiles = {"Privacy unit": units, "Spent": receipt.spent, "Left": receipt.remaining, "Limit": receipt.limit}
    yield tag("dl", *(tag("div", tag("dt", name), tag("dd", str(value))) for name, value in tiles.items()))
    yield tag("h3", "What it does not cover")
    yield tag("ul", *(tag("li", text) for text in guarantee.caveats(receipt, pad_to)))


def _result(result: Simple) -> Iterator[Element]:
    yield tag("p.aside", "A range in brackets is a 95% interval for the noise. For other error bars, see Releases.")
    yield from figures(result, most_sheets=40, most_rows=1000)


def _checked(verdicts: Sequence[Verdict] | None) -> Iterator[Element]:
    if verdicts is None:
        yield tag(
            "p",
            "The limits were enforced while the code ran. This page was written from Python, so it cannot tell "
            "whether the code also passed typedp check.",
        )
        return
    yield tag(
        "p",
        "Before any data was read, typedp check proved that each analysis spends at most what it declares and lets "
        "no un-noised value out. The limits were enforced again while the code ran.",
    )
    rows = [
        (item.fullname, ", ".join(item.units), item.declared, item.proved or "")
        for item in verdicts
        if item.kind == "analysis"
    ]
    if rows:
        yield table(("Analysis in the checked code", "Unit", "Declared", "Proved"), rows)


def _trusted(receipt: Receipt, verdicts: Sequence[Verdict]) -> Iterator[Element]:
    used = [group for _, group in nested(receipt.releases) if group[0].user_written]
    rows = [
        (item.fullname, f"Defined at {os.path.basename(item.file)}:{item.line}", item.declared)
        for item in verdicts
        if item.kind == "mechanism"
    ]
    rows += [
        (first.mechanism, f"Called at {os.path.basename(first.file)}:{first.line}", str(first.cost))
        for first, *_ in used
    ]
    if not used:
        yield tag("p", "No user-written mechanism ran. All noise came from typedp's own mechanisms.")
    else:
        yield tag(
            "p.warning",
            "User-written mechanisms ran. They see un-noised values, and nothing checks the cost that they state. "
            "The guarantee holds only if they are right, so each needs a review.",
        )
    if rows:
        yield table(("Mechanism", "Where", "Stated cost"), dict.fromkeys(rows))


def _versions() -> Iterator[str]:
    yield f"Python {platform.python_version()}"
    for name in _LIBRARIES:
        try:
            yield f"{name} {metadata.version(name)}"
        except metadata.PackageNotFoundError:
            continue
