"""Rules for loops: a pass is verified for every value it can start from, then multiplied."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial

from mypy.nodes import Block, Expression, ForStmt, IntExpr, NameExpr, WhileStmt

from typedp.algebra.formula import ONE, ZERO, Formula
from typedp.algebra.order import maximum, non_negative

from ...findings import TooComplex, quote
from ...mypy_api.syntax import target_names
from ..calls.substitution import why_no_length
from ..facts import Compare, Facts
from ..spent import FREE, Spent, costlier
from ..values.containers import view
from ..values.kinds import NOTHING, REPORTED, Collection, Number, Public, Value, parts_of
from ..values.lattice import join, widen
from ..values.series import is_unsigned, one_item
from ..values.sharing import LENGTH_KEY, lengths_now, run_unknown_code
from ..values.symbols import named, named_length, outliving
from ..walk import Exit, Signs, State, Walk, rule
from .assignment import assign
from .conditions import condition, of_all
from .summaries import Change, Summed, changes, counts, note_geometric

_MAX_PASSES = 12
_MAX_UNROLLED = 200


@dataclass(eq=False, repr=False)
class _Pass:
    head: dict[str, Value]
    """Covers the variables at the start of any pass, and so also after the last one."""
    cost: Spent
    """The most that a pass spends if another can follow it."""
    exits: list[Exit]
    facts: Facts = ()
    """What holds in such a pass."""
    certain: Fraction = Fraction(0)
    changes: dict[str, Change] = field(default_factory=dict)


def _name_numbers(walk: Walk) -> dict[str, str]:
    """Give a symbol to each variable that holds a number, of which only a bound or nothing is known."""
    starts = {}
    for key in sorted(walk.names.numbers & walk.variables.keys() - walk.heap.volatile):
        if type(value := walk.variables[key]) is Public or (type(value) is Number and not value.exact):
            number = named_length(walk, value, "...") if key.startswith(LENGTH_KEY) else named(walk, value, key)
            walk.variables[key] = number
            starts[key] = number.formula.symbol or ""
    return starts


def _any_pass(walk: Walk, body: Callable[[], None], targets: Sequence[str], mark: int) -> _Pass:
    """Repeat the body from ever wider values, until a pass changes nothing that it reads but its own `targets`."""
    before = head = walk.variables
    found, outer_reads, facts = len(walk.findings), walk.names.read, walk.facts
    for attempt in range(_MAX_PASSES):
        walk.withdraw(found)
        exposed = len(walk.sites.shared), len(walk.names.captured)
        walk.resume(State(head, FREE, facts))
        walk.names.read = set()
        with walk.own_exits() as exits, walk.repeating():
            starts = _name_numbers(walk) if walk.symbols is not None else {}
            body()
        again = walk.merge([walk.snapshot(), *(exit.state for exit in exits if exit.kind == "continue")])
        changed = {}
        for name, value in again.variables.items() if again else ():
            if (old := head.get(name, NOTHING)) is not value:
                value = outliving(walk, value, mark)
                wider = widen(old, value, walk.known, f'"{name}" changes from one pass of a loop to the next')
                if wider is not old:  # a tighter walk first tries whether it changes only once
                    once = walk.tactic.unroll and not attempt and walk.symbols is None
                    changed[name] = join(old, value, walk.known.outermost) if once else wider
                    walk.tactic.could_unroll = walk.tactic.could_unroll or old is not NOTHING
        head = {**head, **changed}
        if any(part is REPORTED for value in changed.values() for part in parts_of(value)):
            found = len(walk.findings)  # the next pass would not find these faults again
        outer_reads |= walk.names.read
        is_settled = exposed == (len(walk.sites.shared), len(walk.names.captured))
        if is_settled and walk.names.read.isdisjoint(changed.keys() - targets):
            walk.names.read, walk.facts = outer_reads, facts
            leaving = [
                Exit(kind, _left_early(walk, state, changed, mark)) for kind, state in exits if kind != "continue"
            ]
            if again is None:
                return _Pass(head, FREE, leaving)
            return _Pass(
                head, again.spent, leaving, again.facts, again.certain, changes(before, starts, again.variables)
            )
    raise TooComplex("the values in a loop do not settle")


def _left_early(walk: Walk, state: State, changed: dict[str, Value], mark: int) -> State:
    """A pass that leaves early may come after others, whose bindings it did not see."""
    variables = {name: outliving(walk, value, mark) for name, value in state.variables.items()}
    variables |= {name: join(variables.get(name, NOTHING), value, walk.known) for name, value in changed.items()}
    return state._replace(variables=variables)


def repeat(
    walk: Walk,
    length: Number | None,
    body: Callable[[], None],
    unbounded: Callable[[Spent], None],
    targets: Sequence[str] = (),
    items: Collection | None = None,
) -> list[State]:
    """Go through a loop of at most `length` passes. Leaves the walk at its normal end, and gives its breaks."""
    if walk.symbols is not None:
        _name_numbers(walk)
    lengths = lengths_now(walk, items.sites) if items else ()
    before, certain, signs, mark = walk.spent, walk.certain, walk.known, len(walk.symbols.made) if walk.symbols else 0
    if length is not None and len(symbols := length.formula.symbols) == 1 and _implies_positive(length.formula):
        walk.known = signs.including(symbols)  # the body runs, so the count is positive
    if items is not None and items.series is not None and is_unsigned(walk, items.series):
        walk.known = walk.known.including([items.series.total or ""])
    each = _any_pass(walk, body, targets, mark)
    for trace in walk.names.traces:  # a handler may see the values of different passes together
        trace.update({key: outliving(walk, value, mark) for key, value in trace.items()})
    walk.resume(State(each.head, before, walk.facts, certain))
    if items is not None and lengths != lengths_now(walk, items.sites):  # its own passes can change it
        if (each.cost.spends or any(state.spent.spends for _, state in each.exits)) and walk.proves:
            unbounded(each.cost)
        length = None
    counter = None
    if walk.symbols is not None:
        before = before.then(_at_least_nothing(_summarise(walk, each, mark, unbounded), signs))
        length, counter = (length, None) if length is not None else _counted(walk, each, mark)
    inside, walk.known = walk.known, signs
    times = ONE if length is None else length.formula
    if length is None and each.cost.spends and walk.proves:
        unbounded(each.cost)
        each = replace(each, cost=FREE, exits=[Exit(kind, state._replace(spent=FREE)) for kind, state in each.exits])
    breaks = []
    for kind, state in each.exits:
        if length is None or (counter is not None and counter not in state.facts):  # it may come after all others
            spent = _times(each.cost, times, signs).then(_at_least_nothing(state.spent, signs))
        elif each.cost.covers(state.spent, inside):
            spent = _times(each.cost, times, signs)
        elif walk.tactic.coarse:
            spent = _times(costlier(each.cost, state.spent, inside), times, signs)
        else:
            walk.tactic.left_loop_early = True
            spent = _at_least_nothing(each.cost.repeated(times - 1).then(state.spent), signs)
        leaving = State(state.variables, before.then(spent), walk.facts, certain)
        breaks.append(leaving) if kind == "break" else walk.exits.append(Exit(kind, leaving))
    walk.spent = before.then(_times(each.cost, times, signs))
    if length is not None:
        _after_all_passes(walk, each, length, items, mark)
    return breaks


def _summarise(walk: Walk, each: _Pass, mark: int, unbounded: Callable[[Spent], None]) -> Spent:
    """Rid the costs of a pass of the symbols that it made. Gives what is paid once for all passes."""
    for change in each.changes.values():
        note_geometric(walk, change)
    summed = Summed(walk, mark)

    def fixed(cost: Spent) -> Spent:
        if (rest := summed.each(cost)) is None:
            unbounded(cost)
        return rest or FREE

    each.cost = fixed(each.cost)
    each.exits = [Exit(kind, state._replace(spent=fixed(state.spent))) for kind, state in each.exits]
    return summed.once()


def _counted(walk: Walk, each: _Pass, mark: int) -> tuple[Number | None, Compare | None]:
    """The most passes that another can follow, if a counter limits them, and the fact that holds in those."""
    for change in each.changes.values():
        for fact, passes in counts(walk, change, each.facts, mark):
            return Number(passes, True, False), fact
    return None, None


def _after_all_passes(walk: Walk, each: _Pass, length: Number, items: Collection | None, mark: int) -> None:
    if isinstance(length.actual, int) and length.exact:
        walk.certain += each.certain * length.actual
    if items is not None and items.series is not None and items.series.complete and items.kind != "iterator":
        walk.facts += of_all(walk, each.facts, mark)
    for key, change in each.changes.items():
        if change.step is not None and change.step > 0:
            top = change.first.formula + maximum([length.formula, ZERO], walk.known) * change.step
            walk.variables[key] = Number(top, True, False)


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
    walk: Walk, index: Expression | None, source: Expression, value: Value, body: Callable[[Value], None]
) -> list[State]:
    """Run `body` for each item. Gives the breaks."""
    if source in walk.heap.shared_in_loop:
        walk.sites.shared |= view(walk, value, source).sites
    items = view(walk, value, source)
    unshared = items.sites - walk.sites.shared
    is_foreign = type(value) is not Collection or items.runs_code

    def one_pass(item: Value) -> None:
        if is_foreign:  # it may be a generator
            run_unknown_code(walk)
        body(item)

    breaks = _each_item(walk, index, source, items, one_pass)
    if not unshared.isdisjoint(walk.sites.shared) and source not in walk.heap.shared_in_loop:
        walk.heap.shared_in_loop.add(source)
        walk.sites.stale = True
    return breaks


def _each_item(
    walk: Walk, index: Expression | None, source: Expression, items: Collection, body: Callable[[Value], None]
) -> list[State]:
    def unbounded(cost: Spent) -> None:
        if items.item is not REPORTED:
            message = f"This loop spends privacy, but the length of {quote(source)} is not known"
            walk.report(source, "dp-unknown-cost", message, why_no_length(items))

    if items.items is None or not walk.tactic.unroll or not walk.sites.counted.isdisjoint(items.sites):
        walk.tactic.could_unroll = walk.tactic.could_unroll or items.items is not None
        simple = all(isinstance(part, NameExpr) for part in getattr(index, "items", [index]))
        targets = [walk.names.key(name) for name in target_names(index)] if simple else []
        return repeat(walk, items.length, lambda: body(one_item(walk, items)), unbounded, targets, items)
    breaks: list[State] = []
    for item in items.items:
        skipped = walk.snapshot() if items.kind == "iterator" else None  # it may have been used up in part
        _unrolled_pass(walk, partial(body, item), breaks)
        walk.resume(skipped, walk.snapshot())
    return breaks


def _unrolled_pass(walk: Walk, body: Callable[[], None], breaks: list[State]) -> None:
    with walk.own_exits() as leaving, walk.repeating():
        if walk.reachable:
            body()
    walk.resume(walk.snapshot(), *(state for kind, state in leaving if kind == "continue"))
    breaks += [state for kind, state in leaving if kind == "break"]
    walk.exits += [exit for exit in leaving if exit.kind in ("return", "raise")]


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
    endless = getattr(node.expr, "name", "") == "True" or (isinstance(node.expr, IntExpr) and bool(node.expr.value))
    if walk.symbols is not None and walk.tactic.unroll and _unrolled(walk, node, endless):
        return

    def body() -> None:
        test = condition(walk, node.expr)
        walk.facts += test.if_true
        walk.execute(node.body.body)

    def unbounded(cost: Spent) -> None:
        advice = "Count the passes, as in for _ in range(10), and break early; or put the loop inside dp.at_most(...)"
        message = "This spends privacy in a while loop, which has no known end"
        walk.report(cost.spends[0].where if cost.spends else node, "dp-unknown-cost", message, advice)

    found = len(walk.findings)
    breaks = repeat(walk, None, body, unbounded)
    reported = len(walk.findings)
    with walk.repeating():
        condition(walk, node.expr)  # the test that ends it
    if reported > found:
        del walk.findings[reported:]
    if endless:
        walk.leave("raise")
    _finish(walk, breaks, node.else_body)


def _unrolled(walk: Walk, node: WhileStmt, endless: bool) -> bool:
    """Follow the loop pass by pass, with Python's own floats, if that ends soon. If not, nothing has happened."""
    start, found, exits = walk.snapshot(), len(walk.findings), len(walk.exits)
    breaks: list[State] = []
    ends: list[State | None] = []

    def body() -> None:
        test = condition(walk, node.expr)
        if not test.truth and not endless:
            ends.append(State(dict(walk.variables), walk.spent, walk.facts + test.if_false, walk.certain))
        walk.facts += test.if_true
        walk.reachable = test.truth is not False
        walk.execute(node.body.body)

    for _ in range(_MAX_UNROLLED):
        known = [value for value in walk.variables.values() if type(value) is Number and value.actual is not None]
        _unrolled_pass(walk, body, breaks)
        if not walk.reachable:
            walk.resume(*ends)
            _finish(walk, breaks, node.else_body)
            return True
        constants = [value for value in walk.variables.values() if type(value) is Number and value.actual is not None]
        if constants == known or (ends and len(ends) > 64):  # no constant counts, so it will not end here
            break
    walk.resume(start)
    walk.withdraw(found)
    del walk.exits[exits:]
    return False
