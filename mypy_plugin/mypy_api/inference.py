"""Inferring a primitive's argument once, where mypy would do it again and again.

mypy keeps the type of a call to the end of its statement, and goes through a loop up to three times. The type of a
query such as `people.where(Person.age < limit).count()` changes only if that of a name in it does.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from mypy import nodes
from mypy.literals import literal_hash
from mypy.nodes import Expression, MemberExpr, NameExpr, RefExpr, Var
from mypy.types import Instance, Type, get_proper_type

from .. import names
from .checker import Checker, subexpressions

_PLAIN = {nodes.CallExpr, nodes.ComparisonExpr, nodes.OpExpr, nodes.UnaryExpr, MemberExpr, NameExpr}
_PLAIN |= {nodes.FloatExpr, nodes.IntExpr, nodes.StrExpr}


class _Inference(NamedTuple):
    references: list[RefExpr]
    given: list[object]
    """The types that the references had."""
    result: Type
    parts: dict[Expression, Type]


def infer_quietly(checker: Checker, expression: Expression) -> Type:
    """Without a context. mypy reports any errors later, when it takes the result from its cache."""
    raw, key = checker.raw, (expression, None)
    cache, version = raw.expr_checker.expr_cache, raw.binder.version
    if (known := cache.get(key)) is not None and known[0] == version:
        return known[1]
    if type(last := checker.recent.get(key)) is _Inference and _given(checker, last.references) == last.given:
        cache[key] = version, last.result, [], last.parts
        return last.result
    with raw.msg.filter_errors():
        result = checker.infer(expression)
    if raw.binder.continue_frames and (known := cache.get(key)) is not None and known[0] == version and not known[2]:
        parts = subexpressions(expression)
        if all(_is_plain(part, known[3]) for part in parts):
            references = [part for part in parts if isinstance(part, RefExpr) and literal_hash(part)]
            checker.recent[key] = _Inference(references, _given(checker, references), known[1], known[3])
    return result


def keep_inferred(checker: Checker, expression: Expression, expected: Type) -> None:
    """Where mypy expects this type, let it take the one that it has just inferred without a context."""
    cache = checker.raw.expr_checker.expr_cache
    if (known := cache.get((expression, None))) is not None:
        cache[expression, expected] = known


def _given(checker: Checker, references: list[RefExpr]) -> list[object]:
    """As each is declared, and as it is narrowed here."""
    binder = checker.raw.binder
    return [(part.node.type if isinstance(part.node, Var) else None, binder.get(part)) for part in references]


def _is_plain(part: Expression, types: Mapping[Expression, Type]) -> bool:
    """It binds no name, and reads no attribute whose type mypy may still be working out."""
    if type(part) is not MemberExpr:
        return type(part) in _PLAIN
    if isinstance(part.expr, RefExpr) and isinstance(holder := part.expr.node, nodes.TypeInfo | nodes.MypyFile):
        return isinstance(holder, nodes.MypyFile) or holder.has_base(names.SCHEMA)
    owner = get_proper_type(types.get(part.expr))
    return isinstance(owner, Instance) and names.in_library(owner.type.fullname)
