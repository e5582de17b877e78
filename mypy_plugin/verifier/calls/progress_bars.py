"""Functions that hand on the items of an iterable, one for one, as a progress bar does."""

from __future__ import annotations

from collections.abc import Sequence

from mypy import nodes
from mypy.nodes import ARG_POS, CallExpr, FuncDef, NameExpr, RefExpr

from ...constants.values import External
from ...mypy_api.checker import subexpressions
from ...mypy_api.syntax import bindings_in
from ..rules.leaks import escape
from ..values import iterators
from ..values.containers import view
from ..values.kinds import Collection, Function, Value, is_guarded
from ..walk import Walk
from .binding import Argument
from .side_effects import changes_nothing

_BARS = ("tqdm", "tqdm_asyncio", "tqdm_notebook", "track", "trange")


def progress_bar(walk: Walk, callee: Value, arguments: Sequence[Argument], node: CallExpr) -> Value | None:
    if not arguments or arguments[0].kind is not ARG_POS or not isinstance(source := node.callee, RefExpr):
        return None
    is_own = type(callee) is Function and not is_guarded(callee) and _hands_on(walk, callee)
    if not is_own and not (name := _bar_named(walk, source)):
        return None
    plain = [argument.value for argument in arguments if argument.kind is ARG_POS]
    counts = not is_own and name == "trange"
    items = iterators.ranged(walk, plain) if counts and not any(map(is_guarded, plain)) else arguments[0].value
    if type(items) is not Collection or (is_own and is_guarded(items)):
        return None
    for argument in arguments[1:]:
        escape(walk, argument.value, argument.where, "is shown in a progress bar")
    whole = view(walk, items, arguments[0].where)
    made = iterators.lazy(walk, [whole], whole.length, whole.item, whole.items, whole.series)
    made.series = made.series or whole.series
    return made


def _bar_named(walk: Walk, source: RefExpr) -> str | None:
    """Without its stubs, mypy knows an imported name only by the module that imports it."""
    fullname, constants = source.fullname, walk.terms.constants
    if (
        getattr(source, "name", "") in _BARS
        and constants
        and isinstance(found := constants.referred_to(source), External)
    ):
        fullname = found.fullname
    home, _, name = fullname.rpartition(".")
    return name if name in _BARS and (home.partition(".")[0] == "tqdm" or home == "rich.progress") else None


def _hands_on(walk: Walk, function: Function) -> bool:
    """A generator whose one `yield` is `yield from items`, or gives the item of a loop over them."""
    definition, constants = function.definition, walk.terms.constants
    if not isinstance(definition, FuncDef) or not definition.is_generator or function.home or not definition.arguments:
        return False
    parts, first = subexpressions(definition.body), definition.arguments[0].variable.name
    yields = [part for part in parts if isinstance(part, nodes.YieldExpr | nodes.YieldFromExpr)]
    bound = bindings_in(definition.body.body, parts)
    if len(yields) != 1 or first in bound or not constants or not constants.is_bound_once(definition.name):
        return False
    for statement in definition.body.body:
        match statement:
            case nodes.ExpressionStmt(expr=nodes.YieldFromExpr(expr=NameExpr(name=name))) if name == first:
                return changes_nothing(walk, definition)
            case nodes.ForStmt(index=NameExpr(name=item), expr=NameExpr(name=name)) if name == first:
                direct = [inner.expr for inner in statement.body.body if isinstance(inner, nodes.ExpressionStmt)]
                given = yields[0].expr if yields[0] in direct and isinstance(yields[0], nodes.YieldExpr) else None
                if isinstance(given, NameExpr) and given.name == item and len(bound[item]) == 1:
                    return changes_nothing(walk, definition)
    return False
