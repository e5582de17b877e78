"""Which of mypy's types may have too low a bound for a clipped column or a transform, since something was rebound."""

from __future__ import annotations

from mypy.nodes import LDEF, AssignmentExpr, Context, Expression, IndexExpr, MemberExpr, NameExpr, RefExpr
from mypy.types import FunctionLike, get_proper_type

from ...mypy_api.checker import subexpressions
from ...signatures.types import mentions_private, states_bound
from ..walk import Walk


def target_key(node: Expression) -> object:
    """What stands for a target in `Heap.doubted`. Attributes of one name count as one, and so do all items."""
    if type(node) is NameExpr and node.kind == LDEF:
        return node.node
    return node.name if isinstance(node, NameExpr | MemberExpr) else IndexExpr


def is_doubtful(walk: Walk, where: Context) -> bool:
    """Whether its type may come from such a target, or from a helper that the walk follows."""
    if walk.heap.doubts_all or not isinstance(where, Expression):
        return True
    for part in subexpressions(where):
        if mentions_private(typ := walk.type_of(part)) or type(part) is AssignmentExpr:
            return True
        if not isinstance(part, RefExpr | IndexExpr) or (typ is not None and not states_bound(typ)):
            continue
        if target_key(part) in walk.heap.doubted:
            return True
        if type(part) is NameExpr and part.kind == LDEF:
            is_function = isinstance(get_proper_type(typ), FunctionLike)
            if is_function or walk.names.key(part.name) in walk.heap.volatile:
                return True
    return False
