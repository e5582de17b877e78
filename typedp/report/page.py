"""The release report: what fills page.html, which has no script and no link to anything outside it."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction
from importlib import metadata
from os import PathLike

from jinja2 import Environment, PackageLoader, StrictUndefined

from typedp.accuracy.estimate import bias_note
from typedp.core.costs import Cost
from typedp.core.raw_sources import declarations
from typedp.core.receipt import Receipt, Release
from typedp.report import guarantee, receipts
from typedp.report.formatting import counted, number_text, shortened
from typedp.report.markup import Html, escaped, html_table, tag
from typedp.report.outputs import write_whole
from typedp.report.receipts import grouped, place_text, release_row, share_text
from typedp.report.result_html import result_html
from typedp.report.simple_values import Entries, Simple, simplified
from typedp.verdicts import Verdict

_LIBRARIES = ("typedp", "mypy", "numpy", "polars", "scipy", "networkx", "mpmath", "pyspark")
_MOST_SHARES = 12
_MOST_CARDS = 60


def write_page(
    path: str | PathLike[str],
    receipt: Receipt,
    result: Simple,
    pad_to: float | None,
    verdicts: Sequence[Verdict] | None = None,
) -> None:
    """`verdicts` are those of the check that passed before the run, if there was one."""
    groups = list(grouped(receipt.releases))
    user_written = [first for _, (first, *_) in groups if first.user_written]
    measure, limit = next(iter(receipt.limit.as_dict().items()))
    shares = [share for share in _shares(receipt, measure) if share[2] > limit / 10**9]
    write_template(
        path,
        "page.html",
        receipt=receipt,
        pad_to=pad_to,
        names=shortened(", ".join(dict.fromkeys(run.analysis for run in receipt.runs)), 100),
        day=datetime.now(UTC).date(),  # a finer time, beside a ledger's, would tell how long the run took
        result=[] if result is None else list(result_html(result, most_sheets=40, most_rows=1000)),
        widths=[(style, f"{float(amount / limit):.3%}") for style, _, amount in shares],
        shares=html_table(("Part of the limit", measure.capitalize(), "Share"), _share_rows(shares, limit)),
        runs=[(receipts.call_text(run), str(run.cost), f"{len(run.releases):,}") for run in receipt.runs[:200]],
        cards=[_card(*group) for group in groups[:_MOST_CARDS]],
        rest=[group for _, group in groups[_MOST_CARDS:]],
        rest_rows=[(*release_row(depth, group), _first_values(group)) for depth, group in groups[_MOST_CARDS:][:1000]],
        was_checked=verdicts is not None,
        proved=[
            (item.fullname, ", ".join((*item.units, *item.users)), item.declared, item.proved or "")
            for item in verdicts or ()
            if item.kind == "analysis"
        ],
        user_written=user_written,
        trusted=dict.fromkeys(_trusted_rows(verdicts or (), user_written)),
        declared_public=[(place_text(*place), reason) for place, reason in declarations.items()],
        versions=" · ".join(_versions()),
    )


def write_template(path: str | PathLike[str], name: str, /, **values: object) -> None:
    loader = PackageLoader("typedp.report", "")
    pages = Environment(loader=loader, autoescape=True, finalize=escaped, undefined=StrictUndefined, trim_blocks=True)
    shared = {"counted": counted, "guarantee": guarantee, "receipts": receipts, "table": html_table}
    write_whole(path, f"{pages.get_template(name).render(shared, **values)}\n".encode())


def _amount(cost: Cost) -> Fraction:
    return next(iter(cost.as_dict().values()))


def _shares(receipt: Receipt, measure: str) -> Iterator[tuple[str, str, Fraction]]:
    """A style, a label and an amount for each part of the limit."""
    places: dict[str, list[Fraction]] = {}
    for run in receipt.runs:
        # Steps that are added up in another measure, as under advanced composition, have no share of their own.
        itemised = all(measure in release.cost.as_dict() for release in run.releases)
        itemised = itemised and sum(_amount(release.cost) for release in run.releases) <= _amount(run.cost)
        if not itemised:
            places.setdefault(run.analysis, []).append(_amount(run.cost))
        for release in run.releases if itemised else ():
            label = f"{run.analysis}: {release.mechanism} at {place_text(release.file, release.line)}"
            places.setdefault(label, []).append(_amount(release.cost))
    ranked = sorted(places.items(), key=lambda place: -sum(place[1]))
    for index, (label, amounts) in enumerate(ranked[:_MOST_SHARES]):
        times = f" ({len(amounts):,} times)" if len(amounts) > 1 else ""
        yield f"c{index}", label + times, sum(amounts, Fraction(0))
    others = sum((amount for _, amounts in ranked[_MOST_SHARES:] for amount in amounts), Fraction(0))
    charged = sum((_amount(run.cost) for run in receipt.runs), Fraction(0))
    yield "others", counted(len(ranked[_MOST_SHARES:]), "other place"), others
    yield "unused", "Declared and charged, but not used", charged - sum(sum(amounts) for amounts in places.values())
    yield "others", "Other runs on the same ledger", _amount(receipt.spent) - charged
    yield "left", "Left", _amount(receipt.remaining)


def _share_rows(shares: Sequence[tuple[str, str, Fraction]], limit: Fraction) -> Iterator[tuple[str, ...]]:
    for style, label, amount in shares:
        yield tag("td", tag(f"span.key {style}"), label), share_text(amount), f"{float(amount / limit):.1%}"


def _first_values(group: Sequence[Release]) -> str:
    values = [simplified(release.value) for release in group[:3]]
    texts = [number_text(value, 4) if isinstance(value, int | float) else "…" for value in values]
    return ", ".join(texts) + ", …" * (len(group) > len(values))


def _card(depth: int, group: Sequence[Release]) -> Html:
    first = group[0]
    where, _, _, bound, noise, scale, margin = release_row(depth, group)
    cost = f"{len(group):,} × " * (len(group) > 1) + receipts.step_cost(first.cost)
    facts = {"noise": noise, "scale": scale, "bound": bound, "95% margin": margin and f"±{margin}"}
    notes = [f"{name}: {text}" for name, text in facts.items() if text]
    notes += [f"the margin covers noise only: {bias_note(first.bias)}"] if first.bias else []
    notes += ["user-written, taken on trust"] * first.user_written + ["paid for by the step above"] * bool(depth)
    head = tag("div.head", tag("b", first.mechanism), tag("code", where), tag("span.cost", cost))
    shown: list[Html] = []
    if any(release.parts for release in group):
        notes.append("covers the releases below")
    else:
        if first.margin() is None:
            notes.append("no public error bar")
        values = [simplified(release.value) for release in group]
        numbered = values if len(values) > 4 else Entries([(f"Call {n}", item) for n, item in enumerate(values, 1)])
        value = values[0] if len(values) == 1 else numbered
        shown = list(result_html(value, margin=first.margin(), most_sheets=4, most_rows=200))
    return tag("article.inner" if depth else "article", head, tag("p.aside", " · ".join(notes)), *shown)


def _trusted_rows(verdicts: Sequence[Verdict], user_written: Sequence[Release]) -> Iterator[tuple[str, ...]]:
    for item in verdicts:
        if item.kind == "mechanism":
            yield item.fullname, f"Defined at {place_text(item.file, item.line)}", item.declared
    for release in user_written:
        yield release.mechanism, f"Called at {place_text(release.file, release.line)}", str(release.cost)


def _versions() -> Iterator[str]:
    yield f"Python {platform.python_version()}"
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            yield f"{name} {metadata.version(name)}"
