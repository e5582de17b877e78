"""The slower, tighter walk. It gives each unknown that cannot change a symbol, and keeps facts about the symbols."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from mypy import nodes
from mypy.nodes import Expression, NameExpr
from mypy.types import Instance, TupleType, get_proper_type

from typedp.algebra.formula import Formula

from .. import names
from ..findings import quote
from ..signatures.types import is_number
from .calls.helpers import tentatively
from .facts import Facts
from .solver import Answer, solve
from .values.kinds import Collection, Column, Given, Number, Public, Value
from .values.sharing import counted
from .values.symbols import named, named_length
from .walk import Walk

Kind = Literal["sequence", "mapping", "array"]
_IMMUTABLE: dict[str, Kind] = {
    **dict.fromkeys(("builtins.tuple", "builtins.range", "builtins.frozenset"), "sequence"),
    "numpy.ndarray": "array",
}
_MUTABLE: dict[str, Kind] = {
    **dict.fromkeys(("builtins.list", "builtins.set", "typing.Sequence", "typing.Collection"), "sequence"),
    **dict.fromkeys(("builtins.dict", "typing.Mapping"), "mapping"),
}


@dataclass(eq=False, repr=False)
class SolvingWalk(Walk):
    _values: dict[Expression, Value] = field(default_factory=dict)
    _pending: set[Expression] = field(default_factory=set)

    def evaluate(self, node: Expression) -> Value:
        value = super().evaluate(node)
        if (better := self._identified(node, value)) is not value and type(node) is NameExpr:
            if self.variables.get(key := self.names.key(node.name)) is value and key not in self.heap.volatile:
                self.variables[key] = better  # so that the next reading is of the same symbol
        self._values[node] = better
        return better

    def value_seen(self, node: Expression) -> Value | None:
        return self._values.get(node)

    def definition_of(self, node: Expression) -> Value | None:
        if (checker := self.terms.checker) is None or type(node) is not NameExpr or node in self._pending:
            return None
        for statement in checker.statements:
            if type(statement) is nodes.AssignmentStmt and getattr(statement.lvalues[0], "node", 0) is node.node:
                self._pending.add(node)
                with self.inside((), None, type_of=checker.type_so_far):
                    value = tentatively(self, partial(self.evaluate, statement.rvalue))
                self._pending.remove(node)
                return value
        return None

    def shows_at_most(self, small: Formula, large: Formula) -> bool:
        return super().shows_at_most(small, large) or self.ask(small, large, self.facts).holds

    def ask(self, small: Formula, large: Formula, facts: Facts) -> Answer:
        assert self.symbols is not None
        if not facts and not (small.symbols or large.symbols):
            return Answer(super().shows_at_most(small, large), {})
        return solve(self.ceiling(small, keep=large), large, facts, self.known, self.symbols)

    def _identified(self, node: Expression, value: Value) -> Value:
        if type(value) is Number:
            return named(self, value, _name(node))
        if type(value) is Collection:
            is_fixed = value.kind != "iterator" and not value.is_view and (value.sites or not value.foreign)
            if not is_fixed or value.counted or (value.length is not None and value.length.exact):
                return value
            if value.foreign or not self.heap.resized.isdisjoint(value.sites):
                return value
            return replace(value, length=named_length(self, value.length, _name(node)))
        if type(value) not in (Public, Given) or (typ := self.type_of(node)) is None:
            return value
        if is_number(typ) and type(value) is Given:
            return Number(Formula.atom(value.path), False)
        if is_number(typ):
            return named(self, value, _name(node))
        proper = get_proper_type(typ)
        if type(value) is Given or not isinstance(proper, Instance | TupleType):
            return value
        fullname = (proper.partial_fallback if isinstance(proper, TupleType) else proper).type.fullname
        if fullname == names.COLUMN:
            return self._column(node) or value
        if fullname in _IMMUTABLE:
            return Collection(_IMMUTABLE[fullname], Public(), named_length(self, None, _name(node)))
        if fullname in _MUTABLE and not self.repeats and type(node) is not NameExpr:
            self.sites.handed_back |= self.sites.shared
            return counted(
                self, node, Collection(_MUTABLE[fullname], Public(), foreign=True), _name(node), outside=True
            )
        return value

    def _column(self, node: Expression) -> Column | None:
        """Two columns are the same if they are built alike from the same parts, or come from one evaluation."""
        assert self.symbols is not None
        return Column(self._built(node) or self.symbols.new("column"))

    def _built(self, node: Expression) -> str | None:
        match node:
            case nodes.OpExpr() if node.op not in ("and", "or"):
                how, parts = node.op, [node.left, node.right]
            case nodes.ComparisonExpr(operators=[how]):
                parts = node.operands
            case nodes.UnaryExpr():
                how, parts = node.op, [node.expr]
            case nodes.CallExpr(callee=nodes.MemberExpr() as callee) if type(self._values.get(callee.expr)) is Column:
                how, parts = f"{callee.name}{node.arg_names}{node.arg_kinds}", [callee.expr, *node.args]
            case _:
                return None
        texts = [_spelled(self._values[part]) if part in self._values else self._built(part) for part in parts]
        return None if None in texts else f"{how}({' '.join(map(str, texts))})"


def _spelled(value: Value) -> str | None:
    if type(value) is Number:
        is_plain = value.formula.symbol is not None and value.exact and value.error == 1
        return repr(value.actual) if value.actual is not None else value.formula.symbol if is_plain else None
    if type(value) is Collection and value.text is not None:
        return repr(value.text)
    if type(value) is Collection and value.kind == "sequence" and value.items and not value.is_view:
        items = [_spelled(item) for item in value.items]
        return None if None in items or value.sites else str(items)
    return value.identity if type(value) is Column else None


def _name(node: Expression) -> str:
    return quote(node).strip('"').replace("#", "")
