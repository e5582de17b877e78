"""Calling a value: a checked function, a helper, a `partial` of either, or one of several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from mypy.nodes import ARG_POS, Context, Expression
from mypy.types import Instance, get_proper_type

from typedp.algebra.formula import ZERO, Formula
from typedp.algebra.measures import Step

from ...findings import quote
from ..rules.leaks import escape
from ..rules.loops import iterate, repeat
from ..spent import FREE, Spent, costlier
from ..values import iterators
from ..values.containers import frozen, view
from ..values.kinds import (
    CALLABLE,
    REPORTED,
    Callee,
    Collection,
    Either,
    Function,
    Partial,
    Tangle,
    Value,
    is_guarded,
    reaches_private,
)
from ..values.lattice import join_all
from ..values.symbols import ceiling_before, outliving
from ..walk import Walk
from . import checked_calls
from .binding import AS_DECLARED, Argument, type_of_argument
from .helpers import follow, tentatively
from .stated_bounds import check_stated
from .substitution import AlreadyReported, NotKnown

_OTHER_DATA = Tangle("A function that runs on each part can use no private data but that part")
_EARLIER_PART = Tangle("A part cannot be kept beyond the run on it")


def call_value(walk: Walk, callee: Value, arguments: Sequence[Argument], where: Context) -> Value | None:
    """None leaves the call to the rule for ordinary functions."""
    if type(callee) is Callee:
        return checked_calls.call(walk, callee, arguments, where)
    if not walk.proves or type(callee) not in CALLABLE:
        return None
    if is_guarded(callee) or any(is_guarded(argument.value) for argument in arguments):
        return _followed(walk, callee, arguments, where)
    # It may compute an amount or a length. If it cannot be followed, it is as good as any unknown function.
    return None if walk.symbols is None else tentatively(walk, lambda: _followed(walk, callee, arguments, where))


def _followed(walk: Walk, callee: Value, arguments: Sequence[Argument], where: Context) -> Value:
    if type(callee) is Callee:
        return checked_calls.call(walk, callee, arguments, where)
    if type(callee) is Function:
        return follow(walk, callee, arguments, where)
    if type(callee) is Partial:
        return _followed(walk, callee.function, _merged(callee.arguments, arguments), where)
    assert type(callee) is Either
    before, results, ends = walk.snapshot(), [], []
    for option in callee.options:
        walk.resume(before)
        results.append(_followed(walk, option, arguments, where))
        ends.append(walk.snapshot())
    walk.resume(*ends)
    return join_all(results, walk.known)


def _merged(bound: Sequence[Argument], given: Sequence[Argument]) -> list[Argument]:
    """A keyword at the call replaces one that `partial` bound."""
    replaced = {argument.name for argument in given} - {None}
    both = [*(argument for argument in bound if argument.name not in replaced), *given]
    return sorted(both, key=lambda argument: argument.name is not None)


def made_partial(walk: Walk, arguments: Sequence[Argument]) -> Value | None:
    if not arguments or type(arguments[0].value) not in CALLABLE or any(a.kind.is_star() for a in arguments):
        return None
    if walk.heap.narrowed and not any(is_guarded(argument.value) for argument in arguments):
        for argument in () if type(arguments[0].value) is Callee else arguments[1:]:  # its calls may not be followed
            check_stated(walk, argument.value, argument.where)
    bound = (replace(argument, type=type_of_argument(walk.type_of, argument)) for argument in arguments[1:])
    return Partial(arguments[0].value, tuple(bound))


def mapped(walk: Walk, arguments: Sequence[Argument], where: Expression, *, at_once: bool) -> Value | None:
    """`map(function, items, ...)`. Its calls are counted only where it is used up at once."""
    function, sources = arguments[0], arguments[1:]
    if not sources or any(argument.kind is not ARG_POS for argument in arguments):
        return None
    if not at_once or type(function.value) not in CALLABLE or not any(is_guarded(a.value) for a in arguments):
        return None
    views = [view(walk, source.value, source.where) for source in sources]
    types = [get_proper_type(type_of_argument(walk.type_of, source)) for source in sources]
    is_plain = [isinstance(typ, Instance) and len(typ.args) == 1 for typ in types]
    rows = iterators.zipped(walk, views)
    mark, results = len(walk.symbols.made) if walk.symbols else 0, []

    def one_call(row: Value) -> None:
        items = (type(row) is Collection and row.items) or [REPORTED] * len(sources)
        given = [
            Argument(item, source.where, type=typ.args[0] if plain and isinstance(typ, Instance) else None)
            for item, source, typ, plain in zip(items, sources, types, is_plain, strict=True)
        ]
        results.append(outliving(walk, _followed(walk, function.value, given, where), mark))

    iterate(walk, None, where, rows, one_call)
    return Collection("sequence", frozen(walk, results).item, rows.length if type(rows) is Collection else None)


def cost_on_a_part(
    walk: Walk, function: Argument, part: Value, rest: Sequence[Argument], where: Context
) -> Step[Formula]:
    """The most that a function with no declared cost spends on one part. It may use no other private data."""
    hidden = {key: value for key, value in walk.variables.items() if reaches_private(value)}
    if reaches_private(function.value) or any(reaches_private(argument.value) for argument in rest):
        message = f"{quote(function.where)} takes other private data to the run on every part"
        walk.report(function.where, "dp-leak", message, "Use only the part")
        raise AlreadyReported
    walk.variables |= dict.fromkeys(hidden, _OTHER_DATA)
    mark, found, worst = len(walk.symbols.made) if walk.symbols else 0, len(walk.findings), FREE

    def one_run() -> None:
        nonlocal worst
        with walk.own_exits() as exits:
            result = _followed(walk, function.value, [Argument(part, where, type=AS_DECLARED), *rest], where)
        escape(walk, result, where, f"is returned from {quote(function.where)}")
        ends = [*(state for _, state in exits), walk.snapshot()]
        worst = FREE
        for state in ends:
            worst = worst if state is None else costlier(worst, state.spent, walk.known)
        walk.resume(*ends)
        walk.spent = FREE
        for key, value in walk.variables.items():
            if value is not _OTHER_DATA and reaches_private(value):
                walk.bind(key, _EARLIER_PART)

    def unbounded(cost: Spent) -> None:
        raise AssertionError("each run resets what is spent")

    repeat(walk, None, one_run, unbounded)
    for key, value in hidden.items():
        walk.variables[key] = value if walk.variables.get(key) is _OTHER_DATA else Tangle()
    if len(walk.findings) > found or walk.terms.measure is None:
        raise AlreadyReported
    amount, delta = (ceiling_before(walk, part, mark) if walk.symbols else part for part in (worst.amount, worst.delta))
    if amount is None or delta is None:
        raise NotKnown("Its cost differs from part to part", "Give it a constant cost, or one of the parameters")
    return Step({walk.cap or walk.terms.measure: amount}, delta or ZERO)
