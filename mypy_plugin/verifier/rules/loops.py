"""Rules for loops: a pass is verified for every value it can start from, then multiplied."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mypy.nodes import Block, Expression, ForStmt, IntExpr, NameExpr, WhileStmt

from typedp.algebra.formula import ONE, ZERO, Formula
from typedp.algebra.order import maximum, non_negative

from ...findings import TooComplex, quote
from ...mypy_api.syntax import target_names
from ..calls.substitution import why_no_length
from ..spent import FREE, Spent, costlier
from ..values.containers import view
from ..values.kinds import NOTHING, REPORTED, Collection, Number, Value
from ..values.lattice import join, widen
from ..walk import Exit, Signs, State, Walk, rule
from .assignment import assign
from .expressions import condition

_MAX_PASSES = 12


@dataclass
class _Pass:
    head: dict[str, Value]
    """Covers the variables at the start of any pass, and so also after the last one."""
    cost: Spent
    """The most that a pass spends if another can follow it."""
    exits: list[Exit]


def _any_pass(walk: Walk, body: Callable[[], None], targets: Sequence[str]) -> _Pass:
    """Repeat the body from ever wider values, until a pass changes nothing that it reads but its own `targets`."""
    head, found, outer_reads = walk.variables, len(walk.findings), walk.names.read
    for attempt in range(_MAX_PASSES):
        del walk.findings[found:]
        exposed = len(walk.sites.shared), len(walk.names.captured)
        walk.variables, walk.spent, walk.reachable, walk.names.read = dict(head), FREE, True, set()
        with walk.own_exits() as exits:
            body()
        again = walk.merge([walk.snapshot(), *(exit.state for exit in exits if exit.kind == "continue")])
        changed = {}
        for name, value in again.variables.items() if again else ():
            if (old := head.get(name, NOTHING)) is not value:
                wider = widen(old, value, walk.known, f'"{name}" changes from one pass of a loop to the next')
                if wider is not old:  # a tighter walk first tries whether it changes only once
                    changed[name] = join(old, value, walk.known) if walk.tactic.unroll and not attempt else wider
                    walk.tactic.could_unroll = walk.tactic.could_unroll or old is not NOTHING
        head = {**head, **changed}
        outer_reads |= walk.names.read
        if walk.names.read.isdisjoint(changed.keys() - targets) and exposed == (
            len(walk.sites.shared),
            len(walk.names.captured),
        ):
            walk.names.read = outer_reads
            # A pass that leaves early may come after others, whose bindings it did not see.
            leaving = [
                Exit(kind, walk.merge([state, State(changed, FREE)]) or state)
                for kind, state in exits
                if kind != "continue"
            ]
            return _Pass(head, again.spent if again else FREE, leaving)
    raise TooComplex("the values in a loop do not settle")


def _repeat(
    walk: Walk,
    length: Number | None,
    body: Callable[[], None],
    unbounded: Callable[[Spent], None],
    targets: Sequence[str] = (),
) -> list[State]:
    """Go through a loop of at most `length` passes. Leaves the walk at its normal end, and gives its breaks."""
    before, signs = walk.spent, walk.known
    if length is not None and len(symbols := length.formula.symbols) == 1 and _implies_positive(length.formula):
        walk.known = Signs(signs.checked | symbols, signs.bounded)  # the body runs, so the count is positive
    each = _any_pass(walk, body, targets)
    inside, walk.known = walk.known, signs
    times = ONE if length is None else length.formula
    if length is None and each.cost.spends and walk.proves:
        unbounded(each.cost)
        each = _Pass(each.head, FREE, [Exit(kind, State(state.variables, FREE)) for kind, state in each.exits])
    breaks = []
    for kind, state in each.exits:
        if each.cost.covers(state.spent, inside):
            spent = _times(each.cost, times, signs) if each.cost.spends else FREE
        elif length is None or walk.tactic.coarse:
            spent = _times(costlier(each.cost, state.spent, inside), times, signs)
        else:
            walk.tactic.left_loop_early = True
            spent = _at_least_nothing(each.cost.repeated(times - 1).then(state.spent), signs)
        if kind == "break":
            breaks.append(State(state.variables, before.then(spent)))
        else:
            walk.exits.append(Exit(kind, State(state.variables, before.then(spent))))
    walk.variables, walk.spent, walk.reachable = dict(each.head), before.then(_times(each.cost, times, signs)), True
    return breaks


def _implies_positive(length: Formula) -> bool:
    """Whether a * k + b >= 1 means k >= 0."""
    (symbol,) = length.symbols
    slope = length.terms.get(((symbol, 1),), 0)
    return slope > 0 and set(length.terms) <= {(), ((symbol, 1),)} and length.terms.get((), 0) <= 1


def _times(cost: Spent, times: Formula, signs: Signs) -> Spent:
    return _at_least_nothing(cost.repeated(times), signs) if cost.spends else FREE


def _at_least_nothing(cost: Spent, signs: Signs) -> Spent:
    """A count below zero means no pass at all, and no refund."""
    amount, delta = (f if non_negative(f, signs) else maximum([f, ZERO], signs) for f in (cost.amount, cost.delta))
    return Spent(amount, delta, cost.spends)


def iterate(
    walk: Walk, index: Expression, source: Expression, value: Value, body: Callable[[Value], None]
) -> list[State]:
    """Run `body` for each item. Gives the breaks."""
    if source in walk.heap.shared_in_loop:
        walk.sites.shared |= view(walk, value, source).sites
    items = view(walk, value, source)
    unshared = items.sites - walk.sites.shared
    breaks = _each_item(walk, index, source, items, body)
    if not unshared.isdisjoint(walk.sites.shared) and source not in walk.heap.shared_in_loop:
        walk.heap.shared_in_loop.add(source)
        walk.sites.stale = True
    return breaks


def _each_item(
    walk: Walk, index: Expression, source: Expression, items: Collection, body: Callable[[Value], None]
) -> list[State]:
    def unbounded(cost: Spent) -> None:
        if items.item is not REPORTED:
            message = f"This loop spends privacy, but the length of {quote(source)} is not known"
            walk.report(source, "dp-unknown-cost", message, why_no_length(items))

    if items.items is None or not walk.tactic.unroll:
        walk.tactic.could_unroll = walk.tactic.could_unroll or items.items is not None
        simple = all(isinstance(part, NameExpr) for part in getattr(index, "items", [index]))
        targets = target_names(index) if simple else []
        return _repeat(walk, items.length, lambda: body(items.item), unbounded, targets)
    breaks = []
    for item in items.items:
        skipped = walk.snapshot() if items.kind == "iterator" else None  # it may have been used up in part
        with walk.own_exits() as leaving:
            if walk.reachable:
                body(item)
        walk.resume(skipped, walk.snapshot(), *(state for kind, state in leaving if kind == "continue"))
        breaks += [state for kind, state in leaving if kind == "break"]
        walk.exits += [exit for exit in leaving if exit.kind in ("return", "raise")]
    return breaks


def _finish(walk: Walk, breaks: list[State], otherwise: Block | None) -> None:
    if otherwise is not None:
        walk.execute(otherwise.body)
    walk.resume(walk.snapshot(), *breaks)


@rule(ForStmt)
def _for(walk: Walk, node: ForStmt) -> None:
    def body(item: Value) -> None:
        assign(walk, node.index, item, node.expr)
        walk.execute(node.body.body)

    _finish(walk, iterate(walk, node.index, node.expr, walk.evaluate(node.expr), body), node.else_body)


@rule(WhileStmt)
def _while(walk: Walk, node: WhileStmt) -> None:
    endless = (isinstance(node.expr, NameExpr) and node.expr.name == "True") or (
        isinstance(node.expr, IntExpr) and bool(node.expr.value)
    )

    def body() -> None:
        condition(walk, node.expr)
        walk.execute(node.body.body)

    def unbounded(cost: Spent) -> None:
        advice = "Loop over range(...) and break early, or put the loop inside dp.at_most(...)"
        walk.report(
            cost.spends[0].where,
            "dp-unknown-cost",
            "This spends privacy in a while loop, which has no known end",
            advice,
        )

    found = len(walk.findings)
    breaks = _repeat(walk, None, body, unbounded)
    reported = len(walk.findings)
    condition(walk, node.expr)  # the test that ends it
    if reported > found:
        del walk.findings[reported:]
    if endless:
        walk.leave("raise")
    _finish(walk, breaks, node.else_body)
