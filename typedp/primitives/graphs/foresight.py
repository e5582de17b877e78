"""Before the charge: whether a body is certain to ask its graph for a roster, labels or a column that it lacks.

It reads the straight-line part of the source, and runs only validators, which see no data. No guarantee rests on it:
what it misses is refused when the body gets there.
"""

import ast
import inspect
from collections import ChainMap
from collections.abc import Callable, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

from typedp.core.call import Call
from typedp.core.checked import Checked
from typedp.core.private import Private
from typedp.core.source_form import definition_of
from typedp.core.validation import validator_of
from typedp.primitives.graphs.arguments import GraphLacks
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.schema import Schema

_UNKNOWN: Any = object()
_DEEPEST = 4
_FILTERS = ("where", "where_nodes", "subgraph", "among", "within_labels", "between_labels")
"""Their results lack what their graph does."""
_AMOUNTS = ("epsilon", "rho", "delta")
_RUNS_LATER_OR_NEVER = (
    ast.Lambda | ast.IfExp | ast.BoolOp | ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
)


def refuse_lacks(call: Call) -> None:
    call.apply(lambda *args, **kwargs: _Body.enter(call.signature.function, args, kwargs, depth=0))


class _Body:
    def __init__(self, names: Mapping[str, object], depth: int) -> None:
        self._names, self._depth = ChainMap[str, object]({}, names), depth  # type: ignore[arg-type]

    @classmethod
    def enter(cls, function: object, args: tuple[object, ...], kwargs: Mapping[str, object], depth: int) -> None:
        if depth > _DEEPEST or not isinstance(function, FunctionType) or not _runs_at_once(function):
            return
        if (function.__module__ or "").startswith("typedp.") or (definition := definition_of(function)) is None:
            return
        try:
            given = inspect.signature(function).bind(*args, **kwargs)
        except (TypeError, NameError):
            return
        given.apply_defaults()
        code = function.__code__
        hidden = dict.fromkeys((*code.co_varnames, *code.co_cellvars, *code.co_freevars), _UNKNOWN)
        body = cls(ChainMap(given.arguments, hidden, function.__globals__), depth)
        for statement in definition.body:
            if not body._passes(statement):
                break

    def _passes(self, statement: ast.stmt) -> bool:
        """Whether the next statement runs too, unless something fails."""
        value = _UNKNOWN
        if (
            isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Return)
            and statement.value
        ):
            value = self._value(statement.value)
        for node in (inside := list(ast.walk(statement))):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                self._names[node.id] = _UNKNOWN
        match statement:
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                self._names[name] = value
        # A nested definition, an import or a pattern may bind names in ways that this does not follow.
        stops = ast.Return | ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Match | ast.Global
        return not any(isinstance(node, stops) for node in inside)

    def _value(self, node: ast.AST) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._names.get(name, _UNKNOWN)
            case ast.Attribute(value=owner, attr=name):
                return _attribute(self._value(owner), name)
            case ast.Call(func=callee, args=args, keywords=keywords):
                function, given = self._value(callee), tuple(map(self._value, args))
                named = {keyword.arg: self._value(keyword.value) for keyword in keywords}
                is_plain = None not in named and not any(isinstance(argument, ast.Starred) for argument in args)
                return self._call(function, given, named) if is_plain else _UNKNOWN
        parts = [] if isinstance(node, _RUNS_LATER_OR_NEVER) else list(map(self._value, ast.iter_child_nodes(node)))
        match node:
            case ast.List() | ast.Tuple() if all(part is not _UNKNOWN for part in parts[:-1]):
                return parts[:-1]  # the last is the context
            case ast.Compare(ops=[ast.Eq() | ast.NotEq() | ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                if isinstance(parts[0], Col):
                    return parts[0].is_null()  # a condition that reads the same column
        return _UNKNOWN

    def _call(self, function: Any, args: tuple[Any, ...], kwargs: dict[Any, Any]) -> object:
        if isinstance(function, MethodType):
            function, args = function.__func__, (function.__self__, *args)
        if not any(isinstance(value, Private) for value in (*args, *kwargs.values())):
            return _UNKNOWN
        if isinstance(function, Checked):
            args = (*function._receiver, *args)
            _validate(function, args, kwargs)
            function = function._function
        elif isinstance(function, FunctionType) and hasattr(function, "_primitive"):
            _validate(function, args, kwargs)
            return args[0] if function.__name__ in _FILTERS else _UNKNOWN
        self.enter(function, args, kwargs, self._depth + 1)
        return _UNKNOWN


def _runs_at_once(function: Callable[..., object]) -> bool:
    return not (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function))


def _attribute(owner: object, name: str) -> object:
    """Of a module, a schema or a private value, whose attributes are found without running the user's code."""
    is_plain = isinstance(owner, ModuleType | Private) or (isinstance(owner, type) and issubclass(owner, Schema))
    return getattr(owner, name, _UNKNOWN) if is_plain and not name.startswith("_") else _UNKNOWN


def _validate(function: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    if (validator := validator_of(function)) is None:
        return
    try:
        given = validator.arguments(lambda bind: bind(*args, **kwargs))
        given |= {name: 1 for name in _AMOUNTS if given.get(name) is _UNKNOWN}
        if all(value is not _UNKNOWN for value in given.values()):
            validator.check(given)
    except GraphLacks:
        raise
    except Exception:  # the body may give it other values, or will report this itself
        return
