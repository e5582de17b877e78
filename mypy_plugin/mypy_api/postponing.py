"""Verifying a module's functions together, once mypy has gone through it.

Taking turns with mypy at each function makes the verifier nearly twice as slow, as each evicts the other from the
processor's caches. So functions wait, and a function that holds only the marker joins mypy's deferred ones. mypy
finishes no module before it has checked those.
"""

from __future__ import annotations

from collections.abc import Iterator

from mypy.checker_shared import CheckerScope
from mypy.nodes import Block, Decorator, ExpressionStmt, FuncDef
from mypy.types import CallableType, NoneType

from .. import names
from .checker import Checker, marker_call


def postpone(checker: Checker, definition: Decorator) -> bool:
    """False if it must be verified now: the daemon checks a function alone, and a copy's types do not last."""
    raw, function = checker.raw, definition.func
    is_copied = checker.session.muted or any(copy is not function for copy in function.expanded)
    if checker.in_daemon or is_copied or function.info or raw.pass_num >= raw.last_pass:
        return False
    if (waiting := checker.session.waiting.get(checker.module)) is None:
        waiting = checker.session.waiting[checker.module] = _reminder(checker, function), []
        raw.defer_node(waiting[0], None)
    waiting[1].append(definition)
    return True


def postponed(checker: Checker) -> list[Decorator]:
    """The functions that have waited, if mypy is now at their reminder."""
    waiting = checker.session.waiting.get(checker.module)
    if waiting is None or checker.function is not waiting[0]:
        return []
    return checker.session.waiting.pop(checker.module)[1]


def each_in_its_scope(checker: Checker, definitions: list[Decorator]) -> Iterator[Decorator]:
    """While the loop is at a function, mypy takes it for the one that is being checked."""
    raw = checker.raw
    saved = raw.scope, raw.tscope.function
    try:
        for definition in definitions:
            raw.scope, raw.tscope.function = CheckerScope(raw.tree), definition.func
            raw.scope.stack.append(definition.func)
            yield definition
    finally:
        raw.scope, raw.tscope.function = saved


def _reminder(checker: Checker, place: FuncDef) -> FuncDef:
    body = Block([ExpressionStmt(marker_call(checker.instance(names.MARKER), "finish", [], place))])
    signature = CallableType([], [], [], NoneType(), checker.instance("builtins.function"))
    reminder = FuncDef("<postponed>", [], body, signature)
    reminder._fullname = f"{checker.module}.{reminder.name}"
    reminder.def_or_infer_vars = True  # so that no pass skips its body
    for node in (reminder, body, *body.body):
        node.set_line(place)
    return reminder
