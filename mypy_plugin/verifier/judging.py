"""Comparing what a finished walk has spent with the declared limit, and saying where it went."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from mypy.nodes import Context

from typedp.algebra.formula import ONE, ZERO, Formula
from typedp.algebra.measures import Measure

from ..findings import Finding, amount
from .advice import declarable
from .solver import Answer
from .solving import SolvingWalk
from .spent import FREE, Spend, Spent, costlier
from .walk import State, Walk

_MAX_NOTES = 30


class Goal(NamedTuple):
    """One composition rule with its limit. An analysis that takes either an epsilon or a rho has two."""

    measure: Measure | None
    limit: Formula | None = None
    delta: Formula = ZERO
    given: str | None = None
    """The parameter that is known to be above 0."""
    unused: tuple[str, ...] = ()
    """The parameters that are known to be 0."""
    advanced: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    findings: list[Finding]
    cost: str = ""
    spent: Spent = FREE
    """At least what any path spends."""
    is_refuted: bool = False
    """Whether its one fault is an overspend that values of the declared parameters show."""
    example: str | None = None
    walks: tuple[Walk, ...] = ()
    """Those that make up a proof without findings."""


def judge(walk: Walk, goal: Goal) -> Proof:
    by_node = {(id(finding.where), finding.code): finding for finding in walk.findings}
    findings = list({(finding.where.line, finding.message): finding for finding in by_node.values()}.values())
    if goal.limit is None or goal.measure is None:
        return Proof(findings)
    total = walk.total()
    shown = [total.amount, total.delta]
    for part, label, limit in ((False, goal.measure.name, goal.limit), (True, "delta", goal.delta)):
        if not total.part(part) or Walk.shows_at_most(walk, total.part(part), limit):
            continue
        if not isinstance(walk, SolvingWalk):
            return Proof([*findings, _overspend(walk, goal, total, part, label, limit)], spent=total)
        for state in _ends(walk):
            # A path that spends nothing fits, since the runtime refuses one below zero.
            if state.spent.part(part) and not (answer := walk.ask(state.spent.part(part), limit, state.facts)).holds:
                over, example = _overspend(walk, goal, state.spent, part, label, limit, total), _example(answer)
                is_plain = state.spent.part(part).symbols <= limit.symbols and answer.example is not None
                over = replace(over, notes=(*over.notes, *([(over.where, example)] if example else [])))
                return Proof([*findings, over], "", total, is_plain and not findings, example)
        shown[part] = limit
    return Proof(
        findings, cost_text(walk, goal, shown[0], shown[1]), Spent(shown[0], shown[1], total.spends), walks=(walk,)
    )


def cost_text(walk: Walk, goal: Goal, spent: Formula, delta: Formula) -> str:
    if walk.terms.checker is not None and walk.terms.checker.session.outcome is None:
        return ""  # only the gate shows it
    if "#" in str(spent := walk.ceiling(spent, goal.limit)) and goal.limit is not None:
        spent = goal.limit
    cost = f"{goal.measure} {amount(spent)}"
    return f"{cost}, delta {amount(goal.delta if '#' in str(delta) else delta)}" if delta else cost


def _ends(walk: Walk) -> Iterator[State]:
    """The ways out of the body. Any other exception strikes on the way to one of them."""
    yield from filter(None, [walk.snapshot()])
    yield from (state for _, state in walk.exits)


def _example(answer: Answer) -> str | None:
    if len(set(map(_plain, answer.example or {}))) < len(answer.example or {}):  # two readings of one expression
        return None
    values = [f"{_plain(name)} = {value}" for name, value in (answer.example or {}).items()]
    listed = " and ".join(filter(None, [", ".join(values[:-1]), *values[-1:]]))
    return f"With {listed} it may spend {answer.reached}" if values else None


def _plain(text: str) -> str:
    return re.sub(r"#\d+", "", text)


def _overspend(
    walk: Walk, goal: Goal, path: Spent, part: bool, label: str, limit: Formula, whole: Spent = FREE
) -> Finding:
    spent = walk.ceiling(path.part(part), limit)
    declares = f"declares {amount(limit)}" if limit or not part else "declares no delta"
    advice = None
    if goal.advanced is not None:
        declares = f"its step_delta is {amount(limit)}" if part else f"{goal.advanced} allow {amount(limit)}"
    elif spent.symbols or limit.symbols:
        advice = how_to_declare(walk, goal, label, walk.ceiling(costlier(path, whole, walk.known).part(part), limit))
    where, notes = list_spends(path, part, lambda so_far: Walk.shows_at_most(walk, so_far, limit))
    verb = "may spend up to" if isinstance(walk, SolvingWalk) and spent.symbols else "spends"
    message = _plain(f'"{walk.name}" {verb} {label} {amount(spent)} but {declares}')
    return Finding(where, "dp-budget", message, advice, tuple((at, _plain(note)) for at, note in notes))


def how_to_declare(walk: Walk, goal: Goal, label: str, spent: Formula) -> str | None:
    text = None if goal.unused or goal.advanced else declarable(walk, spent)
    return text and f'Declare what it may spend: {label}="{text}"'


def list_spends(
    total: Spent, part: bool, fits: Callable[[Formula], bool]
) -> tuple[Context, tuple[tuple[Context, str], ...]]:
    """The spend that crosses the limit, and a note for each spend."""
    spends = [spend for spend in total.spends if spend.part(part)]
    so_far, crossing = ZERO, spends[-1].where
    for spend in spends:
        so_far += spend.part(part) * spend.times
        if not fits(so_far):
            crossing = spend.where
            break
    by_line: dict[int, list[Spend]] = {}
    for spend in spends:
        by_line.setdefault(spend.where.line, []).append(spend)
    notes = [(group[0].where, _describe(group, part)) for group in list(by_line.values())[:_MAX_NOTES]]
    if len(by_line) > _MAX_NOTES:
        notes.append((crossing, f"and spends on {len(by_line) - _MAX_NOTES} more lines"))
    return crossing, tuple(notes)


def _describe(spends: list[Spend], part: bool) -> str:
    """One note for a line, since mypy would drop a repeated one."""
    total = ZERO
    pieces = []
    for spend in spends:
        each = spend.part(part)
        total += each * spend.times
        pieces.append(amount(each) if spend.times == ONE else f"{amount(spend.times)} iterations of {amount(each)}")
    detail = " + ".join(pieces[:6]) + " + ..." * (len(pieces) > 6)
    return f"{amount(total)} here" + (f" ({detail})" if detail != amount(total) else "")
