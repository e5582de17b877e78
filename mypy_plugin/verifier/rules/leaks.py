"""Where a private value may not go. Whatever no other rule allows ends up here."""

from __future__ import annotations

from mypy.nodes import CallExpr, Context, Expression, NameExpr

from ...findings import quote
from ..values.kinds import REPORTED, Bounded, Callee, Collection, Function, Partial, Tangle, Value, is_guarded
from ..values.sharing import share
from ..walk import Walk

UNSEEN = "mypy takes this code to be unreachable, so it cannot be verified"
UNSEEN_ADVICE = "Move it out of the branch, or correct the annotation that rules the branch out"


def is_unseen(walk: Walk, where: Context) -> bool:
    return isinstance(where, CallExpr | NameExpr) and walk.type_of(where) is None


def subject(value: Value, where: Context) -> str:
    """Such as: the un-noised value "total"."""
    kind = "un-noised value" if type(value) is Bounded and value.has_norms else "private data"
    if type(value) is Collection:
        kind = "private data in"
    elif type(value) is Bounded and not value.has_norms:
        kind = f"private {value.info.name}"
    name = quote(where)
    return f"the {kind} {name}" if name.startswith('"') else "a private value"


def way_out(value: Value, where: Context, then: str = "use the result") -> str:
    if type(value) is Tangle and value.why:
        return value.why
    if type(value) is Bounded and value.has_norms:
        name = where.name if isinstance(where, NameExpr) else "..."
        return f"Release it with dp.laplace({name}, epsilon=...) and {then}"
    return f"Release a statistic of it with a mechanism such as dp.laplace, and {then}"


def escape(walk: Walk, value: Value, where: Context, fate: str, advice: str | None = None) -> Value:
    """The value goes where the verifier cannot follow it. `fate` completes "the value ...", as in "is returned"."""
    if not is_guarded(value):
        share(walk, value)
        return value
    if is_unseen(walk, where):
        return walk.report(where, "dp-unchecked", UNSEEN, UNSEEN_ADVICE)
    function = value.function if type(value) is Partial and not value.private else value
    while type(function) is Collection:
        function = function.item
    if type(function) is Function and function.fault is not None:
        walk.findings.append(function.fault)
        return REPORTED
    if not value.private:
        name = quote(where) if type(value) is Callee else "a function here"
        message = f"{_capital(name)} spends privacy and {fate}, so its calls cannot be counted"
        return walk.report(where, "dp-unknown-cost", message, "Call it directly, in a for loop or a comprehension")
    return walk.report(where, "dp-leak", f"{_capital(subject(value, where))} {fate}", advice or way_out(value, where))


def inspect(walk: Walk, value: Value, where: Context, fate: str) -> Value:
    """An operator reads the value. That of a container keeps no reference to it and changes nothing."""
    return value if type(value) is Collection and not is_guarded(value) else escape(walk, value, where, fate)


def steer(walk: Walk, value: Value, where: Context) -> Value:
    """The value decides what runs. A container's length is public, and so is whether it is empty."""
    if not value.private or type(value) is Collection:
        return value
    if is_unseen(walk, where):
        return walk.report(where, "dp-unchecked", UNSEEN, UNSEEN_ADVICE)
    message = f"This condition depends on {subject(value, where)}"
    walk.report(where, "dp-leak", message, way_out(value, where, "test the result"))
    return REPORTED


def evaluate_public(walk: Walk, node: Expression, fate: str) -> Value:
    return escape(walk, walk.evaluate(node), node, fate)


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
