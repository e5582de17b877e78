"""A local that is rebound to another bound, as by `total += more`, gets the open bound in place of its first one."""

from __future__ import annotations

from mypy.nodes import LDEF, AssignmentStmt, FuncDef, ListExpr, NameExpr, OperatorAssignmentStmt, TupleExpr, Var

from ..mypy_api.checker import Checker, written_body
from ..mypy_api.syntax import statements_in
from ..signatures.types import opened


def widen_rebound(checker: Checker, function: FuncDef) -> bool:
    """Whether mypy will check the body again, with such locals widened. It then reports whatever still does not fit."""
    if not checker.has_wrong_assignment(function):
        return False
    firsts, rebound = {}, []
    for statement in statements_in(written_body(function)):
        targets = [statement.lvalue] if type(statement) is OperatorAssignmentStmt else []
        targets = [*statement.lvalues] if type(statement) is AssignmentStmt else targets
        for target in targets:
            targets += target.items if isinstance(target, TupleExpr | ListExpr) else []
            if type(target) is NameExpr and target.kind == LDEF and isinstance(variable := target.node, Var):
                if target.is_inferred_def:
                    firsts[variable] = target
                elif checker.has_wrong_assignment(statement):
                    rebound.append((statement, variable))
    narrow = [(at, local) for at, local in rebound if local in firsts and _has_bound(local)]
    if not narrow or not checker.check_again(function, {at for at, _ in narrow}):
        return False
    for _, local in narrow:
        local.type, firsts[local].is_inferred_def = local.type and opened(local.type), False
    return True


def _has_bound(local: Var) -> bool:
    return local.type is not None and opened(local.type) is not local.type
