"""Where the budget went, and each release with its error bar."""

import os
from collections.abc import Iterator, Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element

from typedp.core.costs import Cost
from typedp.core.receipt import Receipt, Release
from typedp.report.figures import figures
from typedp.report.markup import table, tag
from typedp.report.plain import Entries, simplified
from typedp.report.receipts import TITLES, brief, call_text, cells, nested, rounded, step_cost
from typedp.report.terminal import counted

_MOST_SHARES = 12
_MOST_RUNS = 200
_MOST_CARDS = 60
_MOST_ROWS = 1000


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
            label = f"{run.analysis}: {release.mechanism} at {os.path.basename(release.file)}:{release.line}"
            places.setdefault(label, []).append(_amount(release.cost))
    ranked = sorted(places.items(), key=lambda place: -sum(place[1]))
    for index, (label, amounts) in enumerate(ranked[:_MOST_SHARES]):
        times = f" ({len(amounts):,} times)" if len(amounts) > 1 else ""
        yield f"c{index}", label + times, sum(amounts, Fraction(0))
    others = sum((amount for _, amounts in ranked[_MOST_SHARES:] for amount in amounts), Fraction(0))
    charged = sum((_amount(run.cost) for run in receipt.runs), Fraction(0))
    yield "others", counted(len(ranked[_MOST_SHARES:]), "other place"), others
    yield (
        "unused",
        "Declared and charged, but not used",
        charged - sum(amount for amounts in places.values() for amount in amounts),
    )
    yield "others", "Other runs on the same ledger", _amount(receipt.spent) - charged
    yield "left", "Left", _amount(receipt.remaining)


def budget_parts(receipt: Receipt) -> Iterator[Element]:
    measure, limit = next(iter(receipt.limit.as_dict().items()))
    shares = [share for share in _shares(receipt, measure) if share[2] > limit / 10**9]
    if shares:
        widths = [(style, {"style": f"width:{float(amount / limit):.3%}"}) for style, _, amount in shares]
        yield tag("div.stack", *(tag(f"span.{style}", at=width) for style, width in widths))
        rows = [
            (tag("td", tag(f"span.key {style}"), label), brief(amount), f"{float(amount / limit):.1%}")
            for style, label, amount in shares
        ]
        yield table(("Part of the limit", measure.capitalize(), "Share"), rows)
    if receipt.runs:
        runs = [(call_text(run), str(run.cost), f"{len(run.releases):,}") for run in receipt.runs[:_MOST_RUNS]]
        listed = table(("Run, with its public arguments", "Charged", "Releases"), runs)
        summary = counted(len(receipt.runs), "run") + f", of which the first {_MOST_RUNS}" * (
            len(receipt.runs) > _MOST_RUNS
        )
        yield listed if len(runs) <= _MOST_SHARES else tag("details", tag("summary", summary), listed)


def release_parts(receipt: Receipt) -> Iterator[Element]:
    groups = list(nested(receipt.releases))
    if not groups:
        yield tag("p", "No mechanism ran.")
        return
    yield tag(
        "p.aside",
        "Each release is one call of a mechanism, before any further arithmetic. Its bound is the most that one unit "
        "can change the mechanism's input. The range in brackets holds the true value 95 times in 100; it covers "
        "the noise, but not what clipping or a limit on rows or degrees left out.",
    )
    yield from (_card(depth, group) for depth, group in groups[:_MOST_CARDS])
    if rest := groups[_MOST_CARDS:]:
        rows = [(*cells(depth, group), _first_values(group)) for depth, group in rest[:_MOST_ROWS]]
        summary = counted(sum(len(group) for _, group in rest), "more release")
        summary += f", of which the first {_MOST_ROWS:,} lines" * (len(rest) > _MOST_ROWS)
        yield tag("details", tag("summary", summary), table((*TITLES, "Value"), rows))


def _first_values(group: Sequence[Release]) -> str:
    values = [simplified(release.value) for release in group[:3]]
    texts = [rounded(value) if isinstance(value, int | float) else "…" for value in values]
    return ", ".join(texts) + ", …" * (len(group) > len(values))


def _card(depth: int, group: Sequence[Release]) -> Element:
    first = group[0]
    where, _, _, bound, noise, scale, margin = cells(depth, group)
    cost = f"{len(group):,} × " * (len(group) > 1) + step_cost(first.cost)
    facts = {"noise": noise, "scale": scale, "bound": bound, "95% margin": margin and f"±{margin}"}
    notes = [f"{name}: {text}" for name, text in facts.items() if text]
    notes += ["user-written, taken on trust"] * first.user_written + ["paid for by the step above"] * bool(depth)
    head = tag("div.head", tag("b", first.mechanism), tag("code", where), tag("span.cost", cost))
    shown: list[Element] = []
    if any(release.parts for release in group):
        notes.append("covers the releases below")
    else:
        if first.margin() is None:
            notes.append("no public error bar")
        values = [simplified(release.value) for release in group]
        numbered = values if len(values) > 4 else Entries([(f"Call {n}", item) for n, item in enumerate(values, 1)])
        value = values[0] if len(values) == 1 else numbered
        shown = list(figures(value, margin=first.margin(), most_sheets=4, most_rows=200))
    return tag("article.inner" if depth else "article", head, tag("p.aside", " · ".join(notes)), *shown)
