"""All use of mypy's internals: planting markers, reading inferred types, reporting, and dependencies.

A decorator's hook usually fires before the body is checked, and the daemon rechecks a body without
firing it. So that hook only wraps the body in `try: ... finally: <marker>.finish()`. The marker's own
hook then runs the verifier, each time that mypy has just inferred the body's types.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Iterable
from typing import cast

from mypy import errorcodes, nodes
from mypy.checker import TypeChecker
from mypy.errors import ErrorInfo
from mypy.nodes import Context, Decorator, Expression, FuncDef, Statement
from mypy.plugin import CheckerPluginInterface, ClassDefContext, MethodContext
from mypy.server.subexpr import get_subexpressions
from mypy.typeanal import TypeAnalyser
from mypy.types import Instance, Type, UnboundType

from typedp.algebra.formula import Formula
from typedp.algebra.measures import Step
from typedp.verdicts import MEANINGS, Diagnostic, Note, Outcome, Span

from .. import names
from ..constants.reading import Constants, Tables
from ..findings import Finding
from .edits import recheck_on_edit
from .syntax import definitions_in

_CODES = {code: errorcodes.ErrorCode(code, meaning, "typedp") for code, meaning in MEANINGS.items()}
_LOOSENED = (errorcodes.RETURN_VALUE, errorcodes.ASSIGNMENT)
_SYMPTOMS = (*_LOOSENED, errorcodes.ARG_TYPE, errorcodes.CALL_OVERLOAD, errorcodes.OPERATOR, errorcodes.INDEX)
"""What mypy says of a leak or a missing bound, less clearly. One mistake gets one error."""

Runs = dict[nodes.CallExpr, list[Step[Formula]]]


class Session:
    """What lasts for one run of mypy, or one life of its daemon."""

    def __init__(self, outcome: Outcome | None = None) -> None:
        self.outcome = outcome
        """For the gate: findings and verdicts go here, where no comment or setting can hide them."""
        self.given: dict[str, str] = {}
        """For the gate: the path of each module that it checks. Any of them can rebind a constant."""
        self.tables: Tables | None = None
        self.runs: Runs = {}
        """For the gate: the cost of each call of `Budget.run`, where its arguments show it."""
        self.muted = False
        """Set while a copy of a function is checked only for its types."""
        self.waiting: dict[str, tuple[FuncDef, list[Decorator]]] = {}
        """By module: the functions that are yet to be verified, after the reminder that mypy holds for them."""
        self.indirect: dict[str, set[str]] = {}
        self.memo: dict[object, object] = {}
        """Results about the current module, which hold until its tree changes."""
        self._definitions: dict[nodes.Node, Decorator] = {}
        self._indexed: list[Statement] | None = None
        self._checker: Checker | None = None
        self._binder: object = None
        self._recent: dict[object, object] = {}

    def checker(self, api: CheckerPluginInterface) -> Checker:
        if self._checker is None or self._checker.raw is not api:
            self._checker = Checker(cast(TypeChecker, api), self)
        return self._checker

    def definition(self, tree: nodes.MypyFile, part: nodes.Node) -> Decorator | None:
        """The top-level function or method that has this FuncDef or this decorator expression."""
        if tree.defs is not self._indexed:
            self._indexed, self.memo = tree.defs, {}
            found = list(definitions_in(tree.defs))
            self._definitions = {key: item for item in found for key in (item.func, *item.decorators)}
        return self._definitions.get(part)


class Checker:
    """The type checker, at the point where it called a hook."""

    def __init__(self, checker: TypeChecker, session: Session) -> None:
        self._checker, self.session = checker, session

    @property
    def raw(self) -> TypeChecker:
        """For this folder only."""
        return self._checker

    @property
    def statements(self) -> list[Statement]:
        return self._checker.tree.defs

    @property
    def function(self) -> nodes.FuncItem | None:
        """The top-level function or method that is being checked."""
        return self._checker.scope.top_level_function()

    @property
    def module(self) -> str:
        return self._checker.tree.fullname

    @property
    def path(self) -> str:
        return self._checker.path

    @property
    def deferred(self) -> bool:
        return self._checker.current_node_deferred

    @property
    def skips_bodies(self) -> bool:
        return self._checker.can_skip_diagnostics or self._checker.is_stub

    @property
    def in_daemon(self) -> bool:
        return self._checker.options.fine_grained_incremental

    @property
    def shows_traceback(self) -> bool:
        return self._checker.options.show_traceback

    @property
    def cache_folder(self) -> str | None:
        options = self._checker.options
        return options.cache_dir if options.incremental and options.cache_dir != os.devnull else None

    @property
    def expected_type(self) -> Type | None:
        return self._checker.expr_checker.type_context[-1]

    def path_of(self, module: str) -> str:
        tree = self._checker.modules.get(module)
        return "" if tree is None else tree.path

    @property
    def class_being_defined(self) -> nodes.TypeInfo | None:
        return self._checker.scope.active_class()

    def definition(self, part: nodes.Node) -> Decorator | None:
        return self.session.definition(self._checker.tree, part)

    def enclosing_definition(self) -> Decorator | None:
        function = self._checker.scope.top_level_function()
        return None if function is None else self.definition(function)

    def is_overload_implementation(self, definition: Decorator) -> bool:
        symbol = self._checker.tree.names.get(definition.name)
        return (
            symbol is not None and isinstance(symbol.node, nodes.OverloadedFuncDef) and symbol.node.impl is definition
        )

    def scope_body(self) -> tuple[nodes.Node, list[Statement]]:
        """The innermost function, or else the module, and its statements."""
        function = self._checker.scope.current_function()
        return (self._checker.tree, self._checker.tree.defs) if function is None else (function, function.body.body)

    def instance(self, fullname: str, *arguments: Type) -> Instance:
        module, _, name = fullname.rpartition(".")
        info = self._checker.modules[module].names[name].node
        assert isinstance(info, nodes.TypeInfo)
        return Instance(info, arguments)

    def infer(self, expression: Expression, expected: Type | None = None) -> Type:
        return self._checker.get_expression_type(expression, expected)

    def type_so_far(self, expression: Expression) -> Type | None:
        return self._checker.lookup_type(expression) if self._checker.has_type(expression) else None

    def constants(self, function: FuncDef | None = None) -> Constants:
        """For a function, or else for the current code. The cache and the daemon track what is read through it."""
        session, tree, loaded = self.session, self._checker.tree, self._checker.modules
        if self.in_daemon:
            user = function or self._checker.scope.top_level_function()
            recheck_on_edit(tree, [tree.fullname, *([user.fullname] if user else [])])
        session.tables = session.tables or Tables(loaded, session.given)

        def depend(modules: Iterable[str]) -> None:
            session.indirect.setdefault(tree.fullname, set()).update(name for name in modules if name in loaded)

        return Constants(session.tables, tree.fullname, depend)

    def plant(self, function: FuncDef, loosen: Callable[[Callable[[Expression], Expression]], None]) -> None:
        """Wrap the body, once. `loosen` is given the means to let mypy accept any bound for an expression."""
        if is_planted(function):
            return
        marker = self.instance(names.MARKER)
        loosen(lambda expression: marker_call(marker, "fit", [expression], expression))
        finish = nodes.ExpressionStmt(marker_call(marker, "finish", [], function))
        wrapper = nodes.TryStmt(nodes.Block(function.body.body), [], [], [], None, nodes.Block([finish]))
        for node in (finish, wrapper, wrapper.body, wrapper.finally_body):
            assert node is not None
            node.set_line(function.body)
        function.body.body = [wrapper]
        checker = self._checker
        if checker.recurse_into_functions or function.def_or_infer_vars:  # the body came first
            self._drop_errors(_LOOSENED, function.body)  # those that still hold come again
            with checker.tscope.function_scope(function), checker.set_recurse_into_functions():
                checker.check_func_item(function, name=function.name)

    @property
    def recent(self) -> dict[object, object]:
        """Results that hold for this one check of this one body. mypy makes a new binder for each."""
        session = self.session
        if session._binder is not self._checker.binder:
            session._binder, session._recent = self._checker.binder, {}
        return session._recent

    def has_wrong_assignment(self, where: Context) -> bool:
        return self._has_error(where, errorcodes.ASSIGNMENT)

    def check_again(self, function: FuncDef, assignments: Iterable[Statement]) -> bool:
        """Leave the body, and whether these assignments fit, to mypy's next pass. False if there is none."""
        checker = self._checker
        if checker.pass_num >= checker.last_pass or checker.scope.top_level_function() is not function:
            return False
        checker.handle_cannot_determine_type(function.name, function)
        for statement in assignments:
            self._drop_errors([errorcodes.ASSIGNMENT], statement)
        return True

    def first_finish(self) -> bool:
        """mypy checks a `finally` block twice."""
        first = "finished" not in self.recent
        self.recent["finished"] = True
        return first

    def body_types(self, function: FuncDef) -> Callable[[Expression], Type | None]:
        """The types of the body that was just checked. With a constrained type variable, that was a copy."""
        types = self._checker._type_maps[0]
        if not function.expanded or function.expanded[-1] is function:
            return types.get
        copy = function.expanded[-1]
        by_place = {place_of(node): types[node] for node in get_subexpressions(copy.body) if node in types}
        return lambda node: by_place.get(place_of(node))

    def report(self, findings: Iterable[Finding]) -> None:
        for finding in () if self.session.muted else findings:
            where, code = finding.where, _CODES[finding.code]
            if finding.echo and self._counts_errors_at(where) and self._has_error(where):
                continue
            if (outcome := self.session.outcome) is not None:
                outcome.diagnostics.append(diagnostic_of(finding, self.path))
            else:
                self._checker.fail(finding.message, where, code=code)
                for place, text in _notes(finding):
                    self._checker.msg.note(text, place, code=code, origin_context=where)
            # If a comment or a setting hides the finding, mypy's own error must stay.
            is_shown = outcome is not None or self._has_error(where, code)
            if finding.code in ("dp-leak", "dp-sensitivity") and not finding.echo and is_shown:
                self._drop_errors(_SYMPTOMS, where)

    def _counts_errors_at(self, where: Context) -> bool:
        """The gate counts every error of mypy's only inside the function that is being verified."""
        if self.session.outcome is None:
            return True
        function = self._checker.scope.top_level_function()
        return function is not None and function.line <= where.line <= (function.end_line or function.line)

    def _errors_at(self, where: Context) -> list[ErrorInfo]:
        """One about a whole function, such as a missing return, spans its lines but is about none of them."""
        head = 0 if (function := self.function) is None or function.line >= where.line else function.line
        errors = self._checker.errors.error_info_map.get(self.path, [])
        return [error for error in errors if error.line > head and _overlaps(error, where)]

    def _has_error(self, where: Context, code: errorcodes.ErrorCode | None = None) -> bool:
        return any(error.severity == "error" and code in (None, error.code) for error in self._errors_at(where))

    def _drop_errors(self, codes: Container[errorcodes.ErrorCode | None], where: Context) -> None:
        by_file, here = self._checker.errors.error_info_map, self._errors_at(where)
        kept = [error for error in by_file.get(self.path, []) if error.code not in codes or error not in here]
        if kept:
            by_file[self.path] = kept
        else:
            by_file.pop(self.path, None)


def diagnostic_of(finding: Finding, path: str) -> Diagnostic:
    notes = tuple(Note(_span(place), text) for place, text in _notes(finding))
    return Diagnostic(path, _span(finding.where), finding.code, finding.message, notes)


def _notes(finding: Finding) -> list[tuple[Context, str]]:
    return [*finding.notes, *([(finding.where, finding.advice)] if finding.advice else [])]


def _overlaps(error: ErrorInfo, where: Context) -> bool:
    return error.line <= (where.end_line or where.line) and where.line <= error.end_line


def _span(where: Context) -> Span:
    if isinstance(where, FuncDef):
        return Span(where.line, max(where.column, 0))
    return Span(where.line, max(where.column, 0), where.end_line, where.end_column)


def place_of(node: Expression) -> tuple[object, ...]:
    return type(node), node.line, node.column, node.end_line, node.end_column


def plant_in_class(ctx: ClassDefContext) -> None:
    """End a class with the marker, once. No hook of mypy's fires when the types of its members are known."""
    body, marker = ctx.cls.defs.body, ctx.api.named_type_or_none(names.MARKER)
    last = body[-1] if body else None
    if marker is not None and not (isinstance(last, nodes.ExpressionStmt) and _is_marker_call(last.expr, "finish")):
        body.append(nodes.ExpressionStmt(marker_call(marker, "finish", [], ctx.cls)))
        body[-1].set_line(ctx.cls)


def marker_call(marker: Instance, method: str, arguments: list[Expression], where: Context) -> nodes.CallExpr:
    callee = nodes.MemberExpr(nodes.TempNode(marker), method)
    call = nodes.CallExpr(callee, arguments, [nodes.ARG_POS] * len(arguments), [None] * len(arguments))
    for node in (call, callee):
        node.set_line(where)
    return call


def _is_marker_call(node: Expression, method: str) -> bool:
    if type(node) is not nodes.CallExpr or type(callee := node.callee) is not nodes.MemberExpr:
        return False
    return callee.name == method and type(callee.expr) is nodes.TempNode


def is_planted(function: FuncDef) -> bool:
    match function.body.body:
        case [nodes.TryStmt(finally_body=nodes.Block(body=[nodes.ExpressionStmt(expr=call)]))]:
            return _is_marker_call(call, "finish")
    return False


def written_body(function: FuncDef) -> list[Statement]:
    """The statements that the author wrote."""
    wrapper = function.body.body[0]
    return wrapper.body.body if isinstance(wrapper, nodes.TryStmt) and is_planted(function) else function.body.body


def fitted(node: Expression) -> Expression | None:
    """The expression inside a planted `fit` call."""
    return cast(nodes.CallExpr, node).args[0] if _is_marker_call(node, "fit") else None


def subexpressions(node: nodes.Node) -> list[Expression]:
    return get_subexpressions(node)


def analyze_instance(api: object, info: nodes.TypeInfo, written: UnboundType) -> Type:
    """What mypy would make of an annotation if no hook claimed it."""
    return cast(TypeAnalyser, api).analyze_type_with_type_info(info, written.args, written, written.empty_tuple_index)


def applied_expression(ctx: MethodContext) -> Expression:
    """The decorator or call that a hook fires for. For a decorator, mypy 2.4 gives the whole definition."""
    if not isinstance(ctx.context, Decorator):
        return cast(Expression, ctx.context)
    place = (ctx.args[0][0].line, ctx.args[0][0].column)
    written = ctx.context.decorators
    return next((decorator for decorator in written if (decorator.line, decorator.column) == place), written[-1])
