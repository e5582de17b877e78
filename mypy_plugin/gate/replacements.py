"""Code that puts something else in the place of an analysis or a transform, which a proof may have relied on."""

from __future__ import annotations

from collections.abc import Iterator

from mypy import nodes
from mypy.nodes import CallExpr, Context, Decorator, Expression, MemberExpr, NameExpr, SymbolNode
from mypy.types import FunctionLike, get_proper_type

from ..findings import Finding
from ..hooks.overrides import checked_type, override_findings
from ..mypy_api.checked_code import CheckedCode, CheckedModule
from ..signatures.targets import checked_function

_ADVICE = "Proofs rest on its declaration. Override it in a subclass, or pass the other function as an argument"


def replacements(code: CheckedCode) -> Iterator[tuple[CheckedModule, Finding]]:
    methods = {name for info in code.classes for name, symbol in info.names.items() if _is_relied_on(symbol.node)}
    for module in code.modules:
        for statement in module.statements:
            if type(statement) is nodes.ClassDef and statement.info:
                yield from ((module, finding) for finding in override_findings(statement.info))
            elif type(statement) is nodes.FuncDef and statement.name in methods and _is_skipped(module, statement):
                message = f'"{statement.name}" may override a checked method, in code that mypy takes to be unreachable'
                yield module, Finding(statement, "dp-unchecked", message)
        for where, name, owner, value in _stores(module):
            if owner is not None:
                symbols = code.members(owner, name)
            elif isinstance(where, NameExpr) and where.kind in (nodes.GDEF, nodes.MDEF, None):
                symbols = code.symbols(where) or [
                    item.node for item in [module.tree.names.get(name)] if item and item.node
                ]
            else:
                continue
            typ = None if value is None else get_proper_type(code.types.get(value))
            is_checked = checked_function(typ) is not None
            if any(map(_is_relied_on, symbols)):
                replaces = not is_checked or isinstance(where, CallExpr)  # mypy compares those that it can
            else:
                unknown = owner is not None and not symbols and code.classes_of(owner) is None
                replaces = unknown and name in methods and (is_checked or isinstance(typ, FunctionLike))
            if replaces:
                message = f'This replaces "{name}" with something that is not known to keep to its declaration'
                yield module, Finding(where, "dp-unchecked", message, _ADVICE)


def _is_skipped(module: CheckedModule, node: Context) -> bool:
    return any(node.line in lines for lines in module.skipped)


def _is_relied_on(node: SymbolNode | None) -> bool:
    """A variable of the type `Analysis[..., Any, Any]` promises nothing."""
    targets = checked_function(checked_type(node))
    return bool(targets and (isinstance(node, Decorator) or targets[0].step or targets[0].result_slots))


def _stores(module: CheckedModule) -> Iterator[tuple[Expression, str, Expression | None, Expression | None]]:
    """The place, name, owner and value of each store. No value stands for one whose type is not at hand."""
    pending: list[tuple[Expression, Expression | None]] = []
    for statement in module.statements:
        if type(statement) is nodes.AssignmentStmt and not isinstance(statement.rvalue, nodes.TempNode):
            pending += [(target, statement.rvalue) for target in statement.lvalues]
    while pending:
        target, value = pending.pop()
        if isinstance(target, nodes.TupleExpr | nodes.ListExpr):
            values = value.items if isinstance(value, nodes.TupleExpr) else []
            paired = len(values) == len(target.items)
            pending += [(item, values[index] if paired else None) for index, item in enumerate(target.items)]
        elif isinstance(target, NameExpr | MemberExpr) and not target.is_inferred_def:
            yield target, target.name, target.expr if isinstance(target, MemberExpr) else None, value
    for part in module.parts:
        for call in part.expressions:
            if type(call) is CallExpr and getattr(call.callee, "name", "") in ("setattr", "__setattr__"):
                is_builtin = isinstance(call.callee, NameExpr) or getattr(call.callee, "name", "") != "setattr"
                if is_builtin and len(call.args) == 3 and isinstance(name := call.args[1], nodes.StrExpr):
                    yield call, name.value, call.args[0], call.args[2]
