"""Where the project makes a budget, and where it starts a run with public arguments. The lock lists both."""

from __future__ import annotations

from collections.abc import Iterator

from mypy.nodes import CallExpr, Expression, MemberExpr
from mypy.types import FunctionLike, Instance, LiteralType, NoneType, Type, UnionType, get_proper_type

from typedp.verdicts import MadeBudget, Span, StartedRun

from .. import names
from ..mypy_api.checked_code import CheckedCode
from ..signatures.types import mentions_private


def find_budgets(code: CheckedCode) -> Iterator[MadeBudget]:
    for path, call in _calls(code):
        is_partial = getattr(call.callee, "fullname", "") == "functools.partial" and call.args
        if _is_budget_class(code.types.get(call.args[0] if is_partial else call.callee)):
            ledger = next(
                (item for name, item in zip(call.arg_names, call.args, strict=True) if name == "ledger"), None
            )
            has_ledger = ledger is not None and not _may_be_none(code.types.get(ledger))
            yield MadeBudget(path, _span(call), _limit(code.types.get(call)), has_ledger)


def find_runs(code: CheckedCode) -> Iterator[StartedRun]:
    for path, call in _calls(code):
        if call.args and any(symbol.fullname == f"{names.BUDGET}.run" for symbol in code.symbols(call.callee)):
            public = [item for item in call.args[1:] if not mentions_private(code.types.get(item))]
            if isinstance(method := call.args[0], MemberExpr) and _is_object(code.types.get(method.expr)):
                public.insert(0, method.expr)  # its attributes are as much an argument as the others
            yield from [StartedRun(path, _span(call), tuple(map(_span, public)))] * bool(public)


def _calls(code: CheckedCode) -> Iterator[tuple[str, CallExpr]]:
    for module in code.modules:
        expressions = (node for part in module.parts for node in part.expressions)
        yield from ((module.tree.path, node) for node in expressions if isinstance(node, CallExpr))


def _span(node: Expression) -> Span:
    return Span(node.line, node.column, node.end_line, node.end_column)


def _is_object(typ: Type | None) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, Instance) and proper.type.fullname != "types.ModuleType"


def _is_budget_class(typ: Type | None) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, FunctionLike) and proper.is_type_obj() and proper.type_object().has_base(names.BUDGET)


def _may_be_none(typ: Type | None) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, NoneType) or (isinstance(proper, UnionType) and any(map(_may_be_none, proper.items)))


def _limit(typ: Type | None) -> str | None:
    """From the type that the plugin gave the call."""
    budget = get_proper_type(typ)
    if not isinstance(budget, Instance) or budget.type.fullname != names.BUDGET:
        return None
    if not isinstance(cost := get_proper_type(budget.args[0]), Instance):
        return None
    parts = [part.value for part in map(get_proper_type, cost.args) if isinstance(part, LiteralType)]
    if not parts or len(parts) < len(cost.args):
        return None
    text = f"{'rho' if cost.type.name == 'ZCDP' else 'epsilon'} {parts[0]}"
    return text if parts[1:] in ([], ["0"]) else f"{text}, delta {parts[1]}"
