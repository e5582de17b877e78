"""Rules for comparisons, `and`, `or` and `not`, and the facts that each outcome of a test gives its branch."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from mypy.nodes import ComparisonExpr, ConditionalExpr, Expression, OpExpr

from typedp.algebra.amounts import exact
from typedp.algebra.formula import Formula

from ..calls.binding import Argument
from ..calls.stated_bounds import check_operands
from ..facts import AnyOf, Compare, Facts, Flag, Unsigned
from ..values.arithmetic import count
from ..values.kinds import (
    NONE,
    NOTHING,
    PUBLIC,
    REPORTED,
    Bounded,
    Collection,
    Given,
    Number,
    Public,
    Test,
    Value,
    is_guarded,
)
from ..values.lattice import join
from ..values.records import has_own_code
from ..values.sharing import current, run_unknown_code
from ..walk import Walk, rule
from .leaks import escape, steer

_UNKNOWN, _ALWAYS, _NEVER = Test(), Test(True), Test(False)
_PYTHON: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def as_test(walk: Walk, value: Value) -> Test:
    """What follows from a value's truth."""
    if type(value) is Test:
        return value
    if type(value) is Collection and value.kind in ("sequence", "mapping") and walk.symbols is not None:
        value = PUBLIC if value.maybe_none else current(walk, value).length or PUBLIC
        return _compared(walk, value, ">", count(0))
    if value is NONE:
        return _NEVER if walk.symbols is not None else _UNKNOWN
    if type(value) is Number and value.truth is not None:
        return Test(value.truth)
    return _compared(walk, value, "!=", count(0))


def condition(walk: Walk, node: Expression, *, may_split: bool = False) -> Test:
    """Evaluate a test. Its outcome is given where it is certain, or where this walk follows only one."""
    test = as_test(walk, steer(walk, walk.evaluate(node), node))
    if may_split and test.truth is None and walk.symbols is not None and not walk.repeats:
        walk.tactic.forks.append(node)
        return Test(walk.tactic.outcomes.get(node), test.if_true, test.if_false)
    return test


def negated(test: Test) -> Test:
    return Test(None if test.truth is None else not test.truth, test.if_false, test.if_true)


def _both(first: Test, second: Test) -> Test:
    if first.truth is False or second.truth is False:
        return _NEVER
    if first.truth or second.truth:
        return second if first.truth else first
    ways = (first.if_false, first.if_true + second.if_false)
    return Test(None, first.if_true + second.if_true, (AnyOf(ways),) if all(ways) else ())


def branch(walk: Walk, test: Test, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
    if test.truth is not None:
        walk.facts += test.if_true if test.truth else test.if_false
        return yes() if test.truth else no()
    before = walk.snapshot()
    walk.facts += test.if_true
    first = yes()
    after = walk.snapshot()
    walk.resume(before)
    walk.facts += test.if_false
    second = no()
    walk.resume(after, walk.snapshot())
    return join(first, second, walk.known)


@rule(ConditionalExpr)
def _conditional(walk: Walk, node: ConditionalExpr) -> Value:
    test = condition(walk, node.cond, may_split=True)
    return branch(walk, test, partial(walk.evaluate, node.if_expr), partial(walk.evaluate, node.else_expr))


def short_circuit(walk: Walk, node: OpExpr, left: Value) -> Value:
    left = steer(walk, left, node.left)
    flip = negated if node.op == "or" else lambda test: test
    goes_on, rights = flip(as_test(walk, left)), []

    def right() -> Value:
        rights.append(walk.evaluate(node.right))
        return rights[-1]

    value = branch(walk, goes_on, right, lambda: left)
    if walk.symbols is None or is_guarded(value) or not rights or value is REPORTED:
        return value
    # The value is one of the operands, so it becomes a mere test only if it was one already.
    is_test = all(type(side) is Test for side in (left, rights[0])) or type(value) is Public
    return (
        flip(_both(goes_on, flip(as_test(walk, rights[0]))))
        if is_test and Test in (type(left), type(rights[0]))
        else value
    )


@rule(ComparisonExpr)
def _comparison(walk: Walk, node: ComparisonExpr) -> Value:
    # Later operands may be skipped. Counting them always is an upper bound, as long as their bindings are joined.
    values = [walk.evaluate(operand) for operand in node.operands[:2]]
    for operand in node.operands[2:]:
        values.append(branch(walk, _UNKNOWN, partial(walk.evaluate, operand), lambda: NOTHING))
    if walk.heap.narrowed:
        check_operands(walk, list(map(Argument, values, node.operands)))
    test = _ALWAYS
    for place, op in enumerate(node.operators):
        left, right = values[place : place + 2]
        test = _both(test, _compared(walk, left, op, right))
        if op in ("is", "is not") and (left is NONE or right is NONE):
            continue
        if op in ("in", "not in") and walk.sites.outside and has_own_code(walk.type_of(node.operands[place + 1])):
            run_unknown_code(walk)
        if op in ("in", "not in") and type(right) is Collection and right.kind == "mapping":
            right = PUBLIC
        for side, value in enumerate((left, right)):
            if is_guarded(value):
                where = node.operands[place + side]
                return (
                    steer(walk, value, where) if type(value) is Bounded else escape(walk, value, where, "is compared")
                )
    return PUBLIC if test == _UNKNOWN else test


def _compared(walk: Walk, left: Value, op: str, right: Value) -> Test:
    if type(left) is Number and left.truth is not None and right == count(0):
        return Test({">": left.truth, "!=": left.truth, "==": not left.truth, "<=": not left.truth}.get(op))
    if walk.symbols is None:
        return _UNKNOWN
    if op in ("is", "is not") and right is NONE and left is NONE:
        return Test(op == "is")
    if op in ("==", "!=") and (first := _constant(left)) and (second := _constant(right)):
        return Test((first == second) == (op == "=="))
    subject = left.path if isinstance(left, Given | Collection) else None
    if subject and (op in ("==", "!=") or (op in ("is", "is not") and right is NONE)) and (other := _constant(right)):
        flags = [(Flag(subject, other, outcome),) for outcome in (True, False)]
        return Test(None, *flags) if op in ("==", "is") else Test(None, *flags[::-1])
    if type(left) is not Number or type(right) is not Number or op not in _PYTHON or not (left.exact and right.exact):
        return _UNKNOWN
    if left.actual is not None and right.actual is not None:
        return Test(_PYTHON[op](left.actual, right.actual))
    if op in ("<", "<="):
        left, right, op = right, left, op.replace("<", ">")
    (a, a_rounded), (b, b_rounded) = _comparand(left), _comparand(right)
    fact = partial(Compare, whole=left.integer and right.integer, rounded=a_rounded or b_rounded)
    if op in ("==", "!="):
        test = Test(None, (fact(a, "==", b),), (fact(a, "!=", b, unless_nan=True),))
        return test if op == "==" else negated(test)
    holds, fails = (fact(a, ">", b), fact(b, ">=", a, unless_nan=True))
    if op == ">=":
        holds, fails = (fact(a, ">=", b), fact(b, ">", a, unless_nan=True))
    shown = partial(walk.symbols.shown_unsigned, role="least_of")
    return Test(None, (holds, *shown((holds,))), (fails, *shown((fails,))))


def _comparand(number: Number) -> tuple[Formula, bool]:
    """What Python compares, and whether that is the formula only up to rounding."""
    if number.actual is not None:
        return Formula.of(exact(number.actual)), not isinstance(number.actual, int | float)
    return number.formula, not number.integer and (number.formula.symbol is None or number.error > 1)


def _constant(value: Value) -> str | None:
    if type(value) is Collection and value.text is not None:
        return repr(value.text)
    return "None" if value is NONE else None


def of_all(walk: Walk, facts: Facts, mark: int) -> tuple[Unsigned, ...]:
    """What follows if these facts hold in the pass for every item of a sequence, which made the symbols from `mark`."""
    return () if walk.symbols is None else tuple(walk.symbols.shown_unsigned(facts, "item_of", mark))
