"""Rules for `try` and `with`. An exception can strike anywhere, so a handler starts from the worst point."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from mypy.nodes import CallExpr, Expression, RefExpr, TryStmt, TupleExpr, TypeInfo, WithStmt
from mypy.types import CallableType, Instance, NoneType, Type, get_proper_type

from typedp.algebra.amounts import show
from typedp.algebra.formula import ZERO, Formula
from typedp.algebra.measures import EPSILON, MEASURES, Measure, Step

from ... import names
from ...findings import quote
from ..calls.charges import charge
from ..calls.substitution import AlreadyReported, NotKnown
from ..values.kinds import NONE, PUBLIC, REPORTED, Number, Value, why_unknown
from ..values.sharing import after_unknown_code, run_unknown_code
from ..walk import Exit, State, Walk, rule
from .assignment import assign
from .leaks import evaluate_public
from .minibatches import opens_minibatches, walk_minibatches

_OVERSPENDS = ("typedp.core.errors.BudgetExceeded", "builtins.Exception", "builtins.BaseException")
CERTAIN_TO_FAIL = "This block is certain to spend"
_TRIMMED = 1 + Fraction(1, 10**11)
"""The runtime trims an overshoot that may be rounding."""


def _guarded(walk: Walk, run: Callable[[], None]) -> tuple[list[Exit], State]:
    """Run a stretch of code. Gives its exits, and a state that covers every point inside it.

    Spending only grows along a path, so no point has spent more than some way out of the stretch has.
    """
    start = walk.snapshot()
    walk.names.traces.append({})
    with walk.own_exits() as exits:
        run()
    assigned = walk.names.traces.pop()
    assert start is not None
    anywhere = walk.merge([start, start._replace(variables=assigned), walk.snapshot(), *(exit.state for exit in exits)])
    assert anywhere is not None
    return exits, anywhere


@rule(TryStmt)
def _try(walk: Walk, node: TryStmt) -> None:
    if node.finally_body is None:
        _try_except(walk, node)
        return
    exits, anywhere = _guarded(walk, lambda: _try_except(walk, node))
    normal, found = walk.snapshot(), len(walk.findings)
    ways_out = [
        Exit(kind, state)
        for kind in ("break", "continue", "return")
        if (state := walk.merge(e.state for e in exits if e.kind == kind))
    ]
    for kind, state in ways_out:
        walk.resume(state)
        walk.execute(node.finally_body.body)
        if walk.reachable:
            walk.leave(kind)
    walk.resume(normal)
    walk.execute(node.finally_body.body)
    normal = walk.snapshot()
    earlier = walk.findings[found:]
    walk.withdraw(found)
    walk.resume(anywhere)
    walk.execute(node.finally_body.body)
    if len(walk.findings) == found:  # a step with a fault was not charged on its own way out
        walk.findings += earlier
    if walk.reachable:
        walk.leave("raise")
    walk.resume(normal)


def _try_except(walk: Walk, node: TryStmt) -> None:
    walk.names.catching += (catches := any(map(_may_catch_overspend, node.types)))
    exits, raised = _guarded(walk, lambda: walk.execute(node.body.body))
    walk.names.catching -= catches
    walk.exits += exits
    if node.else_body is not None:
        walk.execute(node.else_body.body)
    ends = [walk.snapshot()]
    for kind, variable, handler in zip(node.types, node.vars, node.handlers, strict=True):
        walk.resume(raised)
        if kind is not None:
            evaluate_public(walk, kind, "is used as an exception class")
            raised = walk.snapshot() or raised
            walk.exits.append(Exit("raise", raised))
        if variable is not None:
            assign(walk, variable, PUBLIC, variable)
        exits, after = _guarded(walk, partial(walk.execute, handler.body))
        walk.exits += exits
        ends.append(walk.snapshot())
        if node.is_star:  # each handler of a group can run, one after the other
            raised = after
    walk.resume(*ends)


def _may_catch_overspend(kind: Expression | None) -> bool:
    if isinstance(kind, TupleExpr):
        return any(map(_may_catch_overspend, kind.items))
    info = kind.node if isinstance(kind, RefExpr) else None
    return not isinstance(info, TypeInfo) or info.fullname in _OVERSPENDS


@rule(WithStmt)
def _with(walk: Walk, node: WithStmt, place: int = 0) -> None:
    if place == len(node.expr):
        walk.execute(node.body.body)
        return
    manager, target, outer_cap = node.expr[place], node.target[place], walk.cap
    if opens_minibatches(manager):

        def inside(batches: Value) -> None:
            if target is not None:
                assign(walk, target, batches, manager)
            _with(walk, node, place + 1)

        return walk_minibatches(walk, manager, inside)
    capped = (
        isinstance(manager, CallExpr)
        and isinstance(manager.callee, RefExpr)
        and manager.callee.fullname == names.AT_MOST
    )
    certain, limit = walk.certain, None
    if capped:
        assert isinstance(manager, CallExpr)
        walk.cap, limit = _open_block(walk, manager)
        certain, walk.certain = walk.certain, Fraction(0)
    else:
        evaluate_public(walk, manager, "is used as a context manager")
        if not names.is_known_library(getattr(getattr(manager, "callee", None), "fullname", "")):
            run_unknown_code(walk)
    if not walk.reachable:  # a helper in the head raises
        walk.cap = outer_cap
        return
    if target is not None:
        assign(walk, target, PUBLIC, manager)
    swallows = not capped and _may_swallow(walk.type_of(manager))
    walk.names.catching += swallows
    exits, anywhere = _guarded(walk, lambda: _with(walk, node, place + 1))
    walk.names.catching -= swallows
    walk.cap = outer_cap
    if capped:
        ends = [state.certain for kind, state in exits if kind != "raise"] + [walk.certain] * walk.reachable
        walk.tactic.has_fixed_cap |= limit is not None and not walk.names.catching
        if limit is not None and ends and min(ends) > limit * _TRIMMED and not walk.names.catching and walk.proves:
            message = f"{CERTAIN_TO_FAIL} {show(min(ends))} or more, so it fails at its cap of {show(limit)}"
            walk.report(manager, "dp-budget", message, "Spend less, or catch dp.BudgetExceeded")
        walk.certain, exits = certain, [Exit(kind, state._replace(certain=certain)) for kind, state in exits]
    walk.exits += exits if capped else [Exit(kind, after_unknown_code(walk, state)) for kind, state in exits]
    if swallows:
        walk.resume(walk.snapshot(), anywhere)
    if not capped:
        run_unknown_code(walk)


def _may_swallow(manager: Type | None) -> bool:
    """A context manager lets every exception through only if its __exit__ returns None."""
    instance = get_proper_type(manager)
    leaving = instance.type.get_method("__exit__") if isinstance(instance, Instance) else None
    signature = None if leaving is None else get_proper_type(leaving.type)
    return not isinstance(signature, CallableType) or not isinstance(get_proper_type(signature.ret_type), NoneType)


def _open_block(walk: Walk, node: CallExpr) -> tuple[Measure, Fraction | None]:
    """Charge an `at_most` block at its cap. Gives its measure, and the cap if that is a constant."""
    given: dict[str | None, tuple[Value, Expression]] = {}
    for source, name in zip(node.args, node.arg_names, strict=True):
        if (value := evaluate_public(walk, source, "sets a cap")) is not NONE:
            given[name] = value, source
    measure = next((measure for name, measure in MEASURES.items() if name in given), EPSILON)

    def cap(name: str) -> Formula:
        value, source = given[name]
        if type(value) is Number:
            return value.formula
        if value is REPORTED:
            raise AlreadyReported
        advice = why_unknown(value)
        raise NotKnown(
            f"The value of {quote(source)} is known only at run time",
            advice or "A cap must be a constant or a formula of parameters",
        )

    def steps() -> list[Step[Formula]]:
        if given.keys() - {"delta"} != {measure.name}:
            raise NotKnown("It needs either epsilon= or rho=, written out", None)
        return [Step({measure: cap(measure.name)}, cap("delta") if "delta" in given else ZERO)]

    charge(walk, "at_most", node, steps)
    limit = given.get(measure.name, (NONE,))[0]
    return measure, limit.formula.constant if type(limit) is Number else None
