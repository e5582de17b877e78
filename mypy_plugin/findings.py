"""Findings, and the words that they quote from the program."""

from __future__ import annotations

from dataclasses import dataclass

from mypy import nodes
from mypy.nodes import CallExpr, Context, Expression, NameExpr

from typedp.algebra.amounts import show
from typedp.algebra.formula import Formula
from typedp.verdicts import Code


@dataclass(frozen=True)
class Finding:
    where: Context
    code: Code
    message: str
    advice: str | None = None
    """The way out. It never suggests an ignore comment."""
    notes: tuple[tuple[Context, str], ...] = ()
    echo: bool = False
    """Whether mypy usually reports the same mistake. If it has, on this line, this one is left out."""


class TooComplex(Exception):
    """A body passes one of the verifier's size limits."""


def quote(expression: Context | None) -> str:
    """A short, quoted rendering of an expression."""
    text = _render(expression, 4) if isinstance(expression, Expression) else "..."
    return "this value" if text.startswith("....") or text == "..." else f'"{text}"'


def _render(node: Expression, depth: int) -> str:
    if isinstance(node, NameExpr):
        return node.name.rstrip("'")
    if isinstance(node, nodes.IntExpr | nodes.FloatExpr | nodes.StrExpr):
        small = not isinstance(node.value, int) or node.value.bit_length() < 64
        return repr(node.value)[:30] if small else "..."
    if not depth:
        return "..."
    match node:
        case nodes.MemberExpr():
            return f"{_render(node.expr, depth - 1)}.{node.name}"
        case CallExpr():
            simple = (
                len(node.args) == 1 and node.arg_names[0] is None and isinstance(node.args[0], NameExpr | nodes.IntExpr)
            )
            return f"{_render(node.callee, depth)}({_render(node.args[0], 0) if simple else '...' * bool(node.args)})"
        case nodes.IndexExpr():
            return f"{_render(node.base, depth - 1)}[{_render(node.index, 1)}]"
        case nodes.OpExpr():
            left, right = (
                _render(side, 0 if isinstance(side, nodes.OpExpr) else depth - 1) for side in (node.left, node.right)
            )
            return f"{left} {node.op} {right}"
        case nodes.SliceExpr():
            return ":".join("" if end is None else _render(end, 1) for end in (node.begin_index, node.end_index))
        case nodes.UnaryExpr() if node.op != "not":
            return f"{node.op}{_render(node.expr, depth - 1)}"
    return "..."


def amount(formula: Formula) -> str:
    return str(formula) if formula.constant is None else show(formula.constant)
