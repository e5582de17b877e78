"""Calls of the module's own functions, whose bodies are walked with the caller's values."""

from __future__ import annotations

from typing import cast

from mypy import nodes
from mypy.nodes import CallExpr, Decorator, Expression, FuncDef, FuncItem, LambdaExpr, NameExpr, RefExpr
from mypy.types import CallableType

from ..constants.operations import Once
from ..constants.values import Unknown
from ..mypy_api.checker import subexpressions, written_body
from ..signatures.declarations import marking
from .expressions import STARS, Step
from .knowledge import UNKNOWN
from .statements import Statements
from .terms import Term, Within

_DEEPEST_CALL = 8
_DEEPEST_MARKED_CALL = 2


class Body(Statements):
    def follow(self, call: CallExpr, owner: object, given: list[object], mark: int) -> object:
        if len(self.calls) >= _DEEPEST_CALL or self.is_tired or any(map(STARS.__contains__, call.arg_kinds)):
            return NotImplemented
        callee, keywords = call.callee, call.arg_names
        if type(callee) is not nodes.MemberExpr:
            function = owner if isinstance(owner, LambdaExpr) else self._named(callee)
            return self._enter(call, function, keywords, given, mark) if function else NotImplemented
        if not call.args or not isinstance(call.args[0], RefExpr) or not isinstance(call.args[0].node, Decorator):
            return NotImplemented
        if (function := self._named(call.args[0])) is None:
            return NotImplemented
        if call is self.started:
            return self.known.lose(self._enter(call, function, keywords[1:], given[1:], mark, "analysis"))
        if type(owner) is Term:  # such as `Partition.map`, which supplies the first argument
            self._enter(call, function, keywords, [UNKNOWN, *given[1:]], mark, "mechanism")
        return NotImplemented

    def run_alone(self, function: FuncDef) -> None:
        """With only what the annotations say of the parameters."""
        self._bind_parameters(function, {part.variable.name: UNKNOWN for part in function.arguments}, frozenset())
        self.run(written_body(function))

    def _named(self, name: Expression) -> FuncDef | None:
        """The plain function, analysis or transform that a name always means."""
        if type(name) is not NameExpr or name.name in self.known.volatile:
            return None
        function = name.node
        if isinstance(function, Decorator):
            marked = marking(function)
            if marked is None or marked[0] == "mechanism" or len(function.decorators) > 1:
                return None
            # Its own `validate=` may raise first, and raise just what is caught.
            if self.caught or sum(step.is_marked for step in self.calls) >= _DEEPEST_MARKED_CALL:
                return None
            function = function.func
        if not isinstance(function, FuncDef):
            return None
        is_ours = function.fullname == f"{self.checker.module}.{name.name}"
        return function if name.kind == nodes.LDEF or (is_ours and self.constants.is_bound_once(name)) else None

    def _enter(
        self,
        call: CallExpr,
        function: FuncItem,
        keywords: list[str | None],
        given: list[object],
        mark: int,
        within: Within = None,
    ) -> object:
        if function.is_generator or function.is_coroutine or any(step.function is function for step in self.calls):
            return NotImplemented
        known, parameters = self.known, function.arguments
        by_position = iter(parameter.variable.name for parameter in parameters if parameter.kind.is_positional())
        values = {name or next(by_position, ""): value for name, value in zip(keywords, given, strict=True)}
        if not values.keys() <= {parameter.variable.name for parameter in parameters}:
            return NotImplemented
        outer = self.calls, known.possible_jumps, self.results, self.within
        self.calls, self.results, self.within = (*self.calls, Step(call, function)), (), within or self.within
        self._bind_parameters(function, values, known.sources_since(mark))
        body = written_body(function) if isinstance(function, FuncDef) else function.body.body
        is_certain = self.run(body) == "return" and known.possible_jumps == outer[1]
        results = cast("tuple[object, ...]", self.results)
        result = results[-1] if is_certain and not isinstance(results[-1], FuncItem) else known.lose(results)
        self.calls, known.possible_jumps, self.results, self.within = outer
        return result

    def _bind_parameters(self, function: FuncItem, values: dict[str, object], sources: frozenset[object]) -> None:
        annotations = function.type.arg_types if isinstance(function.type, CallableType) else []
        for position, parameter in enumerate(function.arguments):
            name, default = parameter.variable.name, parameter.initializer
            value = values.get(name, UNKNOWN)
            if name not in values and default is not None and _is_literal(default):
                value = self.evaluate(default)
            if isinstance(value, Once):
                value = self.known.lose(value.items)
            if isinstance(value, Unknown) and position < len(annotations) and not parameter.kind.is_star():
                value = self.outlines.of(annotations[position]) or UNKNOWN
            self.known.write(parameter.variable, value, sources)


def _is_literal(node: Expression) -> bool:
    """Whether a default is the same at each call as where it was written."""
    changing = (nodes.ListExpr, nodes.DictExpr, nodes.SetExpr, nodes.ListComprehension, CallExpr)
    parts = subexpressions(node)
    return not any(isinstance(p, changing) or (isinstance(p, NameExpr) and p.kind == nodes.LDEF) for p in parts)
