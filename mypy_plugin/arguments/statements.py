"""Statements: which uses of the library a body reaches, with which values, and what it catches there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, TypeAlias, cast

from mypy import nodes
from mypy.nodes import Block, CallExpr, Expression, FuncDef, NameExpr, RefExpr, Statement, Var
from mypy.types import CallableType, UninhabitedType, get_proper_type

from .. import names
from ..constants.operations import Once
from ..mypy_api.syntax import bindings_in, blocks_of, pattern_parts, statements_in
from .expressions import MOST_ITEMS, Expressions
from .knowledge import UNKNOWN

Jump: TypeAlias = Literal["break", "continue", "return", "raise"] | None

_EVERYTHING = "builtins.BaseException"
_JUMPS = (nodes.ReturnStmt, nodes.BreakStmt, nodes.ContinueStmt)


class Statements(Expressions):
    results: tuple[object, ...] = ()
    """What the current function may return."""

    def run(self, statements: Iterable[Statement]) -> Jump:
        """The jump that certainly ends these statements."""
        for statement in statements:
            if (jump := self._statement(statement, len(self.known.reads))) is not None:
                return jump
        return None

    def _block(self, block: Block | None) -> Jump:
        return None if block is None or block.is_unreachable else self.run(block.body)

    def _statement(self, node: Statement, mark: int) -> Jump:
        known = self.known
        match node:
            case nodes.AssignmentStmt():
                if not isinstance(node.rvalue, nodes.TempNode):
                    value = self.evaluate(node.rvalue)
                    for target in node.lvalues:
                        self._assign(target, value, mark)
            case nodes.ExpressionStmt():
                self.evaluate(node.expr)
                return "raise" if _never_returns(node.expr) else None
            case nodes.ReturnStmt():
                result = None if node.expr is None else self.evaluate(node.expr)
                self.results = (*self.results, result)
                return "return"
            case nodes.OperatorAssignmentStmt():
                old = self.evaluate(node.lvalue)
                new = self.operate(node.rvalue, node.op, old, self.evaluate(node.rvalue))
                known.lose(old)
                self._assign(node.lvalue, known.lose(new) if isinstance(old, list | dict | set) else new, mark)
            case nodes.IfStmt():
                return self._if(node, mark)
            case nodes.ForStmt():
                return self._for(node, mark)
            case nodes.WhileStmt():
                if self.decide(node.expr) is False:
                    return self._block(node.else_body)
                self._loop(node, mark)
            case nodes.WithStmt():
                return self._with(node, mark)
            case nodes.TryStmt():
                return self._try(node, mark)
            case nodes.MatchStmt():
                known.lose(self.evaluate(node.subject))
                known.forget(_bound_in([node]), mark)
                for guard in filter(None, node.guards):
                    self._other(guard)
                for part in (part for pattern in node.patterns for part in pattern_parts(pattern)):
                    if isinstance(part, NameExpr):
                        self._assign(part, UNKNOWN, mark)
                return self._either([*node.bodies, None], mark)
            case nodes.AssertStmt():
                return "raise" if self.decide(node.expr) is False else None
            case nodes.RaiseStmt():
                return "raise"
            case nodes.BreakStmt():
                return "break"
            case nodes.ContinueStmt():
                return "continue"
            case nodes.DelStmt():
                self._other(node.expr)
            case FuncDef() | nodes.Decorator() | nodes.OverloadedFuncDef() | nodes.ClassDef() if self._function:
                self.capture(node)
                inner = statements_in([node], nested=True)
                known.volatile.update(n for s in inner if isinstance(s, nodes.NonlocalDecl) for n in s.names)
                if isinstance(node, FuncDef) and node.original_def is not None:
                    known.volatile.add(node.name)
        return None

    def _assign(self, target: Expression, value: object, mark: int) -> None:
        if type(target) is NameExpr and target.kind != nodes.LDEF:  # other code can change a global
            self.known.lose(value)
            if isinstance(target.node, Var):
                self.known.variables.pop(target.node, None)
        else:
            self.bind(target, value, self.known.sources_since(mark))

    def bind(self, target: Expression, value: object, sources: frozenset[object]) -> None:
        if isinstance(value, Once):  # a first use would exhaust it
            value = self.known.lose(value.items)
        if type(target) is NameExpr and isinstance(target.node, Var):
            self.known.write(target.node, value, sources)
        elif isinstance(target, nodes.TupleExpr | nodes.ListExpr):
            items = self.items(value)
            if items is None or len(items) != len(target.items) or nodes.StarExpr in map(type, target.items):
                items = [self.known.lose(value)] * len(target.items)
            for part, item in zip(target.items, items, strict=True):
                self.bind(part.expr if isinstance(part, nodes.StarExpr) else part, item, sources)
        else:
            self.known.lose(value)
            self._other(target)

    def _if(self, node: nodes.IfStmt, mark: int) -> Jump:
        (condition,), (body,) = node.expr, node.body  # mypy nests each elif
        if (holds := self.decide(condition)) is None:
            return self._either([body, node.else_body], mark)
        return self._block(body if holds else node.else_body)

    def _either(self, blocks: Sequence[Block | None], mark: int) -> Jump:
        """One of these runs, depending on what was read since the mark."""
        known = self.known
        start, sources, ends = known.variables, known.sources_since(mark), []
        with known.guarded(mark):
            for block in blocks:
                known.variables = dict(start)
                if (jump := self._block(block)) is None:
                    ends.append(known.variables)
                else:
                    known.possible_jumps += 1
        known.join(ends or [start], sources)
        return None if ends else jump

    def _for(self, node: nodes.ForStmt, mark: int) -> Jump:
        known = self.known
        sequence = self.evaluate(node.expr)
        items, sources, jumps = self.items(sequence), known.sources_since(mark), known.possible_jumps
        for item in items or ():
            self.bind(node.index, item, sources)
            jump = self._block(node.body)
            if known.possible_jumps != jumps:
                known.forget(_bound_in([node]), mark)
            elif jump not in (None, "continue"):
                return None if jump == "break" else jump
            if len(items or ()) > MOST_ITEMS or self.is_tired or not known.holds(sequence):
                items = None
                break
        if items is None:
            known.lose(sequence)
            self._loop(node, mark)
        elif known.possible_jumps == jumps:
            return self._block(node.else_body)
        else:
            self._either([node.else_body, None], mark)
        return None

    def _loop(self, node: nodes.ForStmt | nodes.WhileStmt, mark: int) -> None:
        """Any number of turns."""
        known, bound = self.known, _bound_in([node])

        def turn() -> None:
            known.forget(bound, mark)
            if isinstance(node, nodes.ForStmt):
                self.bind(node.index, UNKNOWN, known.sources_since(mark))
            else:
                self.evaluate(node.expr)
            self._either([node.body, None], mark)
            known.forget(bound, mark)

        for statement in node.body.body:  # which spares the turn that would only find this out
            match statement:
                case nodes.ExpressionStmt(expr=CallExpr(callee=nodes.MemberExpr(expr=items, name="append"))):
                    known.lose(known.variables.get(cast(Var, getattr(items, "node", None))))
        self.repeatedly(turn)
        if node.else_body is not None:
            self._either([node.else_body, None], mark)

    def _with(self, node: nodes.WithStmt, mark: int) -> Jump:
        for manager, target in zip(node.expr, node.target, strict=True):
            self.known.lose(self.evaluate(manager))
            if target is not None:
                self._assign(target, UNKNOWN, mark)
        blocks = (names.AT_MOST, names.MINIBATCHES)
        if all(isinstance(m, CallExpr) and getattr(m.callee, "fullname", "") in blocks for m in node.expr):
            return self._block(node.body)
        with self._catching([_EVERYTHING]):  # a manager may swallow anything
            self._block(node.body)
        self._interrupted([node], mark)
        return None

    def _try(self, node: nodes.TryStmt, mark: int) -> Jump:
        final = [] if node.finally_body is None else node.finally_body.body
        with self._catching([_EVERYTHING] * any(isinstance(part, _JUMPS) for part in statements_in(final))):
            with self._catching(name for written in node.types for name in _exceptions(written)):
                jump = self._block(node.body)
            jump = jump or self._block(node.else_body)
            if node.handlers:
                self._interrupted([node], mark)
                jump = self._either([*node.handlers, None], mark)
        if final:
            self.known.forget(_bound_in(part for block in blocks_of(node)[:-1] for part in block.body), mark)
        return self.run(final) or jump

    def _interrupted(self, statements: list[Statement], mark: int) -> None:
        """These may have stopped anywhere, or have jumped."""
        self.known.forget(_bound_in(statements), mark)
        if any(isinstance(part, _JUMPS) for part in statements_in(statements)):
            self.known.possible_jumps += 1
            self.known.doubted |= self.known.sources_since(mark)

    @contextmanager
    def _catching(self, exceptions: Iterable[str]) -> Iterator[None]:
        before = self.caught
        self.caught = before.union(exceptions)
        yield
        self.caught = before


def _bound_in(statements: Iterable[Statement]) -> set[str]:
    return set(bindings_in(list(statements), ()))


def _never_returns(node: Expression) -> bool:
    """As for `sys.exit()`."""
    callee = node.callee.node if isinstance(node, CallExpr) and isinstance(node.callee, RefExpr) else None
    typ = callee.type if isinstance(callee, FuncDef) else None
    return isinstance(typ, CallableType) and isinstance(get_proper_type(typ.ret_type), UninhabitedType)


def _exceptions(written: Expression | None) -> list[str]:
    if isinstance(written, nodes.TupleExpr):
        return [name for item in written.items for name in _exceptions(item)]
    if isinstance(written, RefExpr) and isinstance(written.node, nodes.TypeInfo):
        return [written.node.fullname]
    return [_EVERYTHING]
