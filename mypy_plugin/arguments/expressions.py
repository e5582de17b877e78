"""Expressions: constants are computed, and each use of the library becomes a term to be tried."""

from __future__ import annotations

import ast
import datetime
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

from mypy import nodes
from mypy.nodes import CallExpr, Context, Expression, FuncDef, FuncItem, MemberExpr, NameExpr, RefExpr, TypeInfo, Var
from mypy.types import Type

from .. import names
from ..constants import operations
from ..constants.reading import Constants
from ..constants.values import NotConstant, Unknown, is_plain
from ..mypy_api.checker import Checker, fitted, subexpressions
from .knowledge import GLOBALS, UNKNOWN, Knowledge
from .outlines import Outlines, may_be_of_the_library, unknown_of
from .terms import Action, Term, Within, shared_term

STARS = (nodes.ARG_STAR, nodes.ARG_STAR2)
MOST_ITEMS = 50
"""A longer loop is tried with its first item only."""
_MOST_STEPS = 5_000
"""After this many expressions, no loop is unrolled and no helper is followed."""

_OPERATORS: dict[str, tuple[str, type]] = {
    "+": ("add", ast.Add),
    "-": ("sub", ast.Sub),
    "*": ("mul", ast.Mult),
    "/": ("truediv", ast.Div),
    "//": ("floordiv", ast.FloorDiv),
    "%": ("mod", ast.Mod),
    "**": ("pow", ast.Pow),
    "&": ("and_", ast.BitAnd),
    "|": ("or_", ast.BitOr),
    "<<": ("lshift", ast.LShift),
    ">>": ("rshift", ast.RShift),
    "==": ("eq", ast.Eq),
    "!=": ("ne", ast.NotEq),
    "<": ("lt", ast.Lt),
    "<=": ("le", ast.LtE),
    ">": ("gt", ast.Gt),
    ">=": ("ge", ast.GtE),
    "in": ("contains", ast.In),
    "not in": ("contains", ast.NotIn),
}
_UNARY = {"-": "neg", "+": "pos", "~": "invert"}
_SINGLETONS = {"builtins.None": None, "builtins.True": True, "builtins.False": False}
_ON_COLUMNS = {f"builtins.{name}" for name in ("abs", "all", "any", "bool", "max", "min")}
_DATES = {"datetime.date": datetime.date, "datetime.datetime": datetime.datetime}
_TRIED = tuple(f"typedp.{name}." for name in ("contracts", "primitives", "stats", "learn", "graphs"))
_NOT_COMPUTED = (NotConstant, operations.Unsupported, operations.TooLarge, ArithmeticError, LookupError, TypeError)


class Step(NamedTuple):
    """A call that was followed."""

    call: CallExpr
    function: FuncItem

    @property
    def is_marked(self) -> bool:
        return isinstance(self.function, FuncDef) and self.function.is_decorated


class Use(NamedTuple):
    term: Term
    where: Context
    caught: frozenset[str]
    """The full names of the exceptions that the program catches there."""
    calls: tuple[Step, ...]
    """The calls of helpers that lead there."""


class Expressions:
    """A value is a constant, a `Term`, a lambda, a container of values, or `UNKNOWN`."""

    def __init__(
        self, checker: Checker, function: FuncDef | None, type_of: Callable[[Expression], Type | None]
    ) -> None:
        self.checker, self._function, self._type_of = checker, function, type_of
        self.outlines = _outlines(checker, is_one_of_several=function is not None and len(function.expanded) > 1)
        self.known = Knowledge()
        self.uses: list[Use] = []
        self.caught: frozenset[str] = frozenset()
        self.calls: tuple[Step, ...] = ()
        self.within: Within = "analysis"
        self.started: CallExpr | None = None
        """The call of `Budget.run` that the walk is made for, if any."""
        self._steps = 0

    def follow(self, call: CallExpr, owner: object, given: list[object], mark: int) -> object:
        """What one of the module's own functions returns, or NotImplemented if the call is not followed."""
        raise NotImplementedError

    def bind(self, target: Expression, value: object, sources: frozenset[object]) -> None:
        raise NotImplementedError

    @cached_property
    def constants(self) -> Constants:
        return self.checker.constants(self._function)

    @property
    def is_tired(self) -> bool:
        return self._steps > _MOST_STEPS

    def type_of(self, node: Expression) -> Type | None:
        """Whether mypy has seen a helper yet depends on the order of definitions, so its types are not used."""
        return None if self.calls else self._type_of(node)

    def evaluate(self, node: Expression) -> object:
        self._steps += 1
        value = _RULES.get(type(node), Expressions._other)(self, node)
        return self.outlines.of(self.type_of(node)) or UNKNOWN if type(value) is Unknown else value

    def decide(self, node: Expression) -> bool | None:
        return self._truth(self.evaluate(node), node)

    def items(self, value: object) -> list[object] | None:
        """What iterating gives, where that is known."""
        found = self.computed(lambda: operations.items_of(value), value)
        return found if isinstance(found, list) else None

    def computed(self, compute: Callable[[], object], *operands: object) -> object:
        try:
            return compute()
        except (*_NOT_COMPUTED, ValueError):
            return self.known.lose(operands)

    def capture(self, function: nodes.Node) -> None:
        for node in subexpressions(function):
            if type(node) is NameExpr and isinstance(node.node, Var):
                self.known.capture(node.node)

    def _use(
        self, node: Expression, action: Action, *parts: object, options: dict[str, object] | None = None
    ) -> object:
        typ = self.type_of(node)
        term = Term(action, *parts, options=options, outline=self.outlines.of(typ), within=self.within)
        self.uses.append(Use(term, node, self.caught, self.calls))
        return term if may_be_of_the_library(typ) else UNKNOWN

    def _truth(self, value: object, node: Expression) -> bool | None:
        if type(value) is Term:
            self.uses.append(Use(Term("operator", "truth", value), node, self.caught, self.calls))
        return bool(value) if isinstance(value, list | tuple | dict) or is_plain(value) else None

    def _other(self, node: Expression) -> object:
        self.known.read_global(None)
        for part in subexpressions(node):
            if type(part) is NameExpr and isinstance(part.node, Var):
                self.known.lose(self.known.read(part.node))
            elif type(part) is nodes.AssignmentExpr:
                self.known.volatile.add(part.target.name)
        return UNKNOWN

    def _name(self, node: NameExpr) -> object:
        if node.fullname in _SINGLETONS:
            return _SINGLETONS[node.fullname]
        if isinstance(node.node, Var) and (node.kind == nodes.LDEF or node.node in self.known.variables):
            return self.known.read(node.node)
        return self._global(node)

    def _global(self, node: RefExpr) -> object:
        target = node.node
        if isinstance(target, TypeInfo) and target.has_base(names.SCHEMA):
            return self.outlines.schema(target) or UNKNOWN
        if target is not None and not isinstance(target, nodes.MypyFile) and target.fullname.startswith(_TRIED):
            return shared_term("name", *target.fullname.rsplit(".", 1))
        if target is None or isinstance(target, Var):
            return self.known.read_global(self.constants.python_value(node))
        return UNKNOWN

    def _member(self, node: MemberExpr) -> object:
        if node.node is not None and node.kind is not None:
            return self._global(node)
        if type(owner := self.evaluate(node.expr)) is not Term:
            self.known.lose(owner)
            start = node.expr
            while type(start) is MemberExpr:
                start = start.expr
            return self._global(node) if type(start) is NameExpr and start.kind == nodes.GDEF else UNKNOWN
        typ = self.type_of(node)
        is_column = owner.action == "schema" and may_be_of_the_library(typ)
        return shared_term("attribute", owner, node.name, outline=self.outlines.of(typ)) if is_column else UNKNOWN

    def _display(self, node: nodes.ListExpr | nodes.TupleExpr | nodes.SetExpr) -> object:
        parts = [
            self._spread(item.expr) if type(item) is nodes.StarExpr else [self.evaluate(item)] for item in node.items
        ]
        items = [item for part in parts for item in part or ()]
        if any(part is None for part in parts):
            return self.known.lose(items)
        if type(node) is nodes.SetExpr:
            return self.computed(lambda: set(map(operations.hashed, items)), items)
        return items if type(node) is nodes.ListExpr else tuple(items)

    def _spread(self, node: Expression) -> list[object] | None:
        return self.items(self.evaluate(node))

    def _dict(self, node: nodes.DictExpr) -> object:
        return self._mapping(
            [(self.evaluate(key) if key else UNKNOWN, self.evaluate(item)) for key, item in node.items]
        )

    def _mapping(self, pairs: Sequence[Any]) -> object:
        return self.computed(lambda: {operations.hashed(key): value for key, value in pairs}, pairs)

    def _comprehension(
        self, node: nodes.ListComprehension | nodes.GeneratorExpr | nodes.DictionaryComprehension
    ) -> object:
        loops = node.generator if isinstance(node, nodes.ListComprehension) else node
        parts = [loops.left_expr] if isinstance(loops, nodes.GeneratorExpr) else [loops.key, loops.value]
        results = list(filter(None, parts))
        made: list[Any] = []
        if not self._produce(loops, 0, lambda: made.append(tuple(map(self.evaluate, results)))):
            return self.known.lose(made)
        if isinstance(node, nodes.DictionaryComprehension):
            return self._mapping(made)
        items = [item for (item,) in made]
        return items if isinstance(node, nodes.ListComprehension) else operations.Once(items)

    def _produce(
        self, loops: nodes.GeneratorExpr | nodes.DictionaryComprehension, level: int, emit: Callable[[], None]
    ) -> bool:
        """Whether what it emits is exactly what Python would."""
        if level == len(loops.sequences):
            emit()
            return True
        mark = len(self.known.reads)
        items = self._spread(loops.sequences[level])
        sources = self.known.sources_since(mark)

        def turn(item: object) -> bool:
            self.bind(loops.indices[level], item, sources)
            return self._filtered(loops.condlists[level], lambda: self._produce(loops, level + 1, emit))

        def unknown_turn() -> None:
            with self.known.guarded(mark):
                turn(UNKNOWN)

        if items is not None and len(items) <= MOST_ITEMS and not self.is_tired:
            return all(list(map(turn, items)))
        if items:
            turn(items[0])
        self.known.lose(items)
        self.repeatedly(unknown_turn)
        return False

    def _filtered(self, conditions: Sequence[Expression], rest: Callable[[], bool]) -> bool:
        if not conditions:
            return rest()
        mark = len(self.known.reads)
        if (holds := self.decide(conditions[0])) is not None:
            return not holds or self._filtered(conditions[1:], rest)
        with self.known.guarded(mark):
            self._filtered(conditions[1:], rest)
        return False

    def repeatedly(self, turn: Callable[[], object]) -> None:
        """One turn that stands for any number. If it may change what it started from, it is taken again or dropped."""
        known, count = self.known, len(self.uses)
        for _ in range(1 if self.is_tired else 2):
            intact = tuple(held.value for held in known.variables.values() if known.holds(held.value))
            volatile = len(known.volatile)
            turn()
            if known.holds(intact) and len(known.volatile) == volatile:
                return
            del self.uses[count:]

    def _conditional(self, node: nodes.ConditionalExpr) -> object:
        mark = len(self.known.reads)
        if (holds := self.decide(node.cond)) is not None:
            return self.evaluate(node.if_expr if holds else node.else_expr)
        with self.known.guarded(mark):
            return self.known.lose((self.evaluate(node.if_expr), self.evaluate(node.else_expr)))

    def _operation(self, node: nodes.OpExpr) -> object:
        mark = len(self.known.reads)
        left = self.evaluate(node.left)
        if node.op not in ("and", "or"):
            return self.operate(node, node.op, left, self.evaluate(node.right))
        if (holds := self._truth(left, node)) is not None:
            return self.evaluate(node.right) if holds == (node.op == "and") else left
        with self.known.guarded(mark):
            return self.known.lose((left, UNKNOWN if node.right_unreachable else self.evaluate(node.right)))

    def operate(self, node: Expression, symbol: str, left: object, right: object) -> object:
        if symbol in ("is", "is not") and (left is None or right is None) and is_plain((left, right)):
            return (left is right) == (symbol == "is")
        if symbol not in _OPERATORS:
            return UNKNOWN
        name, kind = _OPERATORS[symbol]
        if type(left) is Term or type(right) is Term:
            return self._use(node, "operator", name, *((right, left) if name == "contains" else (left, right)))
        if kind not in operations.COMPARISONS:
            return self.computed(lambda: operations.binary(kind(), left, right), left, right)
        return self.computed(lambda: operations.COMPARISONS[kind](left, right)) if is_plain((left, right)) else UNKNOWN

    def _comparison(self, node: nodes.ComparisonExpr) -> object:
        mark = len(self.known.reads)
        left = self.evaluate(node.operands[0])
        for position, symbol in enumerate(node.operators, start=1):
            result = self.operate(node, symbol, left, left := self.evaluate(node.operands[position]))
            if position == len(node.operators) or (holds := self._truth(result, node)) is False:
                break
            if holds is None:
                with self.known.guarded(mark):
                    return self.known.lose(tuple(map(self.evaluate, node.operands[position + 1 :])))
        return result

    def _unary(self, node: nodes.UnaryExpr) -> object:
        value = self.evaluate(node.expr)
        if node.op == "not":
            return UNKNOWN if (holds := self._truth(value, node)) is None else not holds
        if type(value) is Term:
            return self._use(node, "operator", _UNARY[node.op], value)
        return self.computed(lambda: operations.negated(value)) if node.op == "-" else UNKNOWN

    def _index(self, node: nodes.IndexExpr) -> object:
        base: Any = self.evaluate(node.base)
        if type(where := node.index) is nodes.SliceExpr:
            ends = [end and self.evaluate(end) for end in (where.begin_index, where.end_index, where.stride)]
            index, is_known = slice(*ends), is_plain(ends)
        else:
            is_known = is_plain(index := self.evaluate(where))  # type: ignore[assignment]
        if type(base) is Term:
            return self._use(node, "operator", "getitem", base, index)
        return self.computed(lambda: base[index], base) if is_known else self.known.lose(base)

    def _lambda(self, node: nodes.LambdaExpr) -> object:
        self.capture(node)
        return node

    def _walrus(self, node: nodes.AssignmentExpr) -> object:
        self.known.volatile.add(node.target.name)
        mark = len(self.known.reads)
        self.known.lose(value := self.evaluate(node.value))
        self.bind(node.target, UNKNOWN, self.known.sources_since(mark))
        return value

    def _call(self, node: CallExpr) -> object:
        if (inner := fitted(node)) is not None:
            return self.evaluate(inner)
        mark, callee = len(self.known.reads), node.callee
        method = callee if type(callee) is MemberExpr and callee.kind is None else None
        owner = self.evaluate(callee if method is None else method.expr)
        if method is not None:
            owner = self.outlines.receiver(self.type_of(method.expr)) or owner
        given = [self.evaluate(argument) for argument in node.args]
        fullname = callee.fullname if isinstance(callee, RefExpr) else ""
        if (result := self.follow(node, owner, given, mark)) is not NotImplemented:
            return result
        if (arguments := self._arguments(node, given, for_library=type(owner) is Term)) is not None:
            positional, options = arguments
            if type(owner) is Term and owner.action != "schema":
                if method is None:
                    return self._use(node, "call", owner, *positional, options=options)
                return self._use(node, "method", owner, method.name, *positional, options=options)
            if node is self.started:
                return self._use(node, "call", *positional, options=options)
            if fullname in _ON_COLUMNS and _holds_term(positional) and not options:
                return self._use(node, "builtin", fullname.partition(".")[2], *positional)
            if fullname in _DATES and is_plain(given):
                return self.computed(lambda: _DATES[fullname](*positional, **options))
            if operations.is_known(fullname):
                return self.computed(lambda: operations.call_function(fullname, positional, options), given)
            if method is not None and isinstance(owner, dict | str) and not options:
                return self.computed(lambda: operations.call_method(owner, method.name, positional), owner, given)
        if type(owner) is not Term:
            self.known.reads.append(frozenset([GLOBALS]))
        if self.caught:  # it may raise for the very values that a later call would refuse
            self.known.doubted |= self.known.sources_since(mark)
        return self.known.lose((owner, given))

    def _arguments(
        self, node: CallExpr, given: list[object], *, for_library: bool
    ) -> tuple[list[Any], dict[str, Any]] | None:
        """None if a star hides how many there are."""
        positional: list[object] = []
        options: dict[str, object] = {}
        for argument, kind, name, value in zip(node.args, node.arg_kinds, node.arg_names, given, strict=True):
            if kind is nodes.ARG_STAR and (items := self.items(value)) is not None:
                positional += items
            elif kind is nodes.ARG_STAR2 and isinstance(value, dict) and all(type(key) is str for key in value):
                options |= {key: unknown_of(None) if isinstance(item, Unknown) else item for key, item in value.items()}
            elif kind in STARS:
                return None
            else:
                if isinstance(value, Unknown) and (for_library or node is self.started):
                    value = unknown_of(self.type_of(argument))
                if name is None:
                    positional.append(value)
                else:
                    options[name] = value
        return positional, options


def _outlines(checker: Checker, *, is_one_of_several: bool) -> Outlines:
    """One for the module. In the daemon a schema can change under it."""
    if is_one_of_several or checker.in_daemon:
        return Outlines(is_one_of_several=is_one_of_several)
    return cast(Outlines, checker.session.memo.setdefault(Outlines, Outlines(is_one_of_several=False)))


def _holds_term(values: Iterable[object]) -> bool:
    parts = (value.items if isinstance(value, operations.Once) else value for value in values)
    return any(type(part) is Term or (isinstance(part, list | tuple) and _holds_term(part)) for part in parts)


_RULES: dict[type, Callable[[Expressions, Any], object]] = {
    **dict.fromkeys((nodes.IntExpr, nodes.FloatExpr, nodes.StrExpr), lambda walk, node: node.value),
    **dict.fromkeys((nodes.ListExpr, nodes.TupleExpr, nodes.SetExpr), Expressions._display),
    **dict.fromkeys(
        (nodes.ListComprehension, nodes.GeneratorExpr, nodes.DictionaryComprehension), Expressions._comprehension
    ),
    NameExpr: Expressions._name,
    MemberExpr: Expressions._member,
    CallExpr: Expressions._call,
    nodes.DictExpr: Expressions._dict,
    nodes.ConditionalExpr: Expressions._conditional,
    nodes.OpExpr: Expressions._operation,
    nodes.ComparisonExpr: Expressions._comparison,
    nodes.UnaryExpr: Expressions._unary,
    nodes.IndexExpr: Expressions._index,
    nodes.LambdaExpr: Expressions._lambda,
    nodes.AssignmentExpr: Expressions._walrus,
}
