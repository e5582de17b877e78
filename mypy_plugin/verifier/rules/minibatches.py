"""The body of `with dp.minibatches(...)`, which may make no more sums than the block has paid for."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from mypy.nodes import CallExpr, Expression, RefExpr
from mypy.types import Instance, get_proper_type

from typedp.algebra.formula import ONE, Formula
from typedp.algebra.measures import STEPS
from typedp.algebra.order import maximum

from ... import names
from ...findings import Finding, amount, quote
from ..calls.call_expressions import arguments_of
from ..calls.checked_calls import call
from ..spent import FREE, Spent
from ..values.kinds import REPORTED, Bounded, Callee, Number, Value
from ..values.references import described, from_reference
from ..walk import Exit, Walk

_HOW_TO_COUNT = "Give the block and its loop one number, as in steps=n and for _ in range(n), and break early"


def opens_minibatches(manager: Expression) -> bool:
    callee = manager.callee if isinstance(manager, CallExpr) else None
    return isinstance(callee, RefExpr) and callee.fullname == names.MINIBATCHES


def walk_minibatches(walk: Walk, node: Expression, body: Callable[[Value], None]) -> None:
    """Charge the block, and walk `body` with the batches. Inside, what is spent is a count of sums."""
    assert isinstance(node, CallExpr) and isinstance(node.callee, RefExpr)
    callee, arguments = from_reference(walk, node.callee), arguments_of(walk, node, eager=False)
    is_paid = type(callee) is Callee and call(walk, callee, arguments, node) is not REPORTED
    manager = get_proper_type(walk.type_of(node))
    batches = described(manager.args[0], walk) if is_paid and type(manager) is Instance and manager.args else REPORTED
    if not walk.proves:
        return body(batches)
    outside, terms, cap, found = walk.spent, walk.terms, walk.cap, len(walk.findings)
    walk.spent, walk.terms, walk.cap = FREE, replace(terms, measure=STEPS, block=object()), None
    try:
        with walk.own_exits() as exits:
            body(replace(batches, block=walk.terms.block) if type(batches) is Bounded else batches)
    finally:
        walk.terms, walk.cap = terms, cap
    walk.findings[found:] = map(_with_advice_for_a_block, walk.findings[found:])
    paid = next((argument.value for argument in arguments if argument.name == "steps"), None)
    end = walk.snapshot()
    for state in [*filter(None, [end]), *(state for _, state in exits)]:
        walk.resume(state)  # for its facts
        if paid is not REPORTED and not _fits(walk, node, state.spent, paid):
            break
    walk.resume(end and end._replace(spent=outside))
    walk.exits += [Exit(kind, state._replace(spent=outside)) for kind, state in exits]


def _fits(walk: Walk, node: CallExpr, made: Spent, paid: Value | None) -> bool:
    if made.delta:
        walk.report(made.spends[0].where, "dp-budget", "This spends a delta in a minibatches block", "Move it out")
    elif not made.amount:
        return True
    elif type(paid) is not Number or not paid.exact:
        message = f"Cannot count the sums against the steps of {quote(node.callee)}, which are not known"
        walk.report(node, "dp-unknown-cost", message, _HOW_TO_COUNT)
    elif walk.shows_at_most(made.amount, maximum([paid.formula, ONE], walk.known)):  # with fewer it does not open
        return True
    else:
        message = f"This block may make {_text(made.amount)} noisy sums, but has paid for {_text(paid.formula)}"
        notes = tuple({spend.where.line: (spend.where, "a sum is made here") for spend in made.spends}.values())
        walk.findings.append(Finding(node, "dp-budget", message, _HOW_TO_COUNT, notes))
    return False


def _text(count: Formula) -> str:
    return re.sub(r"#\d+", "", amount(count))


def _with_advice_for_a_block(finding: Finding) -> Finding:
    """An `at_most` block cannot open here, and a declaration cannot help."""
    return replace(finding, advice=_HOW_TO_COUNT) if finding.code == "dp-unknown-cost" else finding
