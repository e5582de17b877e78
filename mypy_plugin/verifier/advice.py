"""Ways out that depend on what the program says. Following one must end in a pass."""

from __future__ import annotations

from collections import Counter

from mypy.nodes import CallExpr, ComparisonExpr, Expression, FuncDef, MemberExpr, RefExpr
from mypy.types import CallableType

from typedp.algebra.formula import ZERO, Formula, FormulaError
from typedp.algebra.parsing import parse

from ..findings import quote
from ..mypy_api.checker import subexpressions
from ..signatures.types import is_number, mentions_private
from .walk import Walk

_OPPOSITE = {"<": (">", ">="), "<=": (">",), "==": ("!=",)}
_AMOUNTS = ("eps", "rho")


def how_to_mark(walk: Walk, callee: Expression) -> str:
    """For a function that is given private data, and whose body the checker does not follow."""
    function = callee.node if isinstance(callee, RefExpr) else None
    signature = function.type if isinstance(function, FuncDef) else None
    if not isinstance(signature, CallableType) or not any(map(mentions_private, signature.arg_types)):
        return "If that function is yours, mark it @dp.transform or @dp.analysis, and annotate the parameter"
    if mentions_private(signature.ret_type):
        return f"Only helpers of this module are followed. Put @dp.transform on {quote(callee)}"
    pairs = zip(signature.arg_names, signature.arg_types, strict=True)
    amounts = [name for name, typ in pairs if name and is_number(typ) and any(word in name for word in _AMOUNTS)]
    measure = "rho" if amounts and "rho" in amounts[0] else "epsilon"
    cost = f'{measure}="{" + ".join(amounts)}"' if amounts else f"{measure}=..."
    return (
        f"Only helpers of this module are followed. Put @dp.analysis({cost}) on {quote(callee)}, or whatever it spends"
    )


def declarable(walk: Walk, spent: Formula) -> str | None:
    """The formula, if the function's decorator could state it."""
    try:
        return text if "#" not in (text := str(spent)) and walk.terms.resolve(parse(text)) != ZERO else None
    except FormulaError:
        return None


def about_disjoint_filters(function: FuncDef) -> str | None:
    """If it filters on one column by equality, or by a test and its opposite."""
    calls = (part for part in subexpressions(function) if isinstance(part, CallExpr) and len(part.args) == 1)
    tests = [call.args[0] for call in calls if isinstance(call.callee, MemberExpr) and call.callee.name == "where"]
    simple = [test for test in tests if isinstance(test, ComparisonExpr) and len(test.operators) == 1]
    seen = Counter((quote(test.operands[0]), test.operators[0]) for test in simple)
    for test in simple:
        column, op = quote(test.operands[0]), test.operators[0]
        varies = op == "==" and (seen[column, op] > 1 or isinstance(test.operands[1], RefExpr))
        if column.startswith('"') and (varies or any(seen[column, other] for other in _OPPOSITE.get(op, ()))):
            return f"If the filters on {column} are disjoint, .partition(key, keys).map(...) pays for only one of them"
    return None


def about_weights(walk: Walk, function: FuncDef) -> str | None:
    """If it divides by the sum of numbers that may be negative, of which one can then exceed the sum."""
    adds_up = any(getattr(part, "fullname", "") in ("builtins.sum", "math.fsum") for part in subexpressions(function))
    unknowns = walk.symbols.made.values() if walk.symbols and adds_up else ()
    guarded = {unknown.item_of for unknown in unknowns if unknown.total is not None}
    for unknown in unknowns:
        if unknown.item_of is not None and unknown.item_of not in guarded:
            weights = unknown.item_of.removeprefix("sum(").removesuffix(")")
            records, of_field, field = weights.partition("[].")
            test = f"any(item.{field} < 0 for item in {records})" if of_field else f"min({weights}) < 0"
            return f"A weight may be negative. Rule that out first: if {test}: raise ValueError"
    return None


def calls_itself(function: FuncDef) -> bool:
    return any(getattr(part, "name", "") == function.name for part in subexpressions(function))
