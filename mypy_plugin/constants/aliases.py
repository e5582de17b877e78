"""Following a constant's lists, dicts and sets through the program, to find those that some code can change.

Each use is followed outwards with the objects that the expression may be. A copy only stands for its items,
since changing it does no harm. A use without a rule here loses all that it can reach.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import cast

from .. import names
from .modules import COMPREHENSIONS, Binding, Function, Module, Scope, last_name, parameters_of
from .stores import Stores, namespaces
from .values import MUTABLE, External, Frozen, Row, Unknown, held_by, mutables_in

Objects = Sequence[object]

_COPYING_METHODS = ("copy", "values", "union", "intersection", "difference", "symmetric_difference")
_BLIND_METHODS = ("keys", "count", "index", "issubset", "issuperset", "isdisjoint")
_BLIND = frozenset(
    [
        *(f"builtins.{name}" for name in ("all", "any", "bool", "format", "frozenset", "id", "isinstance", "len")),
        *(f"builtins.{name}" for name in ("print", "repr", "set", "str", "type", "dict.fromkeys")),
        *("copy.deepcopy", "dataclasses.asdict", "json.dump", "json.dumps", "pprint.pformat", "pprint.pprint"),
        *("collections.Counter", "random.randrange"),
    ]
)
"""Functions that neither change an argument nor return any part of it that can change."""
_BLIND_PACKAGES = ("logging", "math", "matplotlib", "numpy", "pandas", "polars", "scipy", "statistics", "typedp")
_BLIND_ON_ANYTHING = (
    *("critical", "debug", "error", "exception", "info", "warning", "format", "join", "writerow", "writerows"),
    *("bar", "barh", "hist", "is_in", "isin", "plot", "set_xticklabels", "set_xticks", "xticks"),
)
_TAKE_THE_ITEMS = ("extend", "update", "union", "intersection", "difference", "issubset", "issuperset")
_MIXING = frozenset(
    [
        *(f"builtins.{name}" for name in ("dict", "enumerate", "iter", "list", "max", "min", "next", "reversed")),
        *(f"builtins.{name}" for name in ("filter", "map", "sorted", "sum", "tuple", "zip")),
        *("collections.OrderedDict", "collections.deque", "functools.reduce", "heapq.nlargest", "heapq.nsmallest"),
        *("copy.copy", "random.choice", "random.choices", "random.sample", "types.MappingProxyType"),
        *("tqdm.tqdm", "tqdm.auto.tqdm"),
    ]
)
"""Functions that leave an argument as it is, and return its items in some arrangement."""
_RETURN_AN_ARGUMENT = ("builtins.max", "builtins.min", "builtins.next", "builtins.sum")
_RUN_THEIR_FIRST = ("run", "map", "partial")


class _Copy:
    """A container that is no part of the constant, but holds some."""

    def __init__(self, objects: Objects) -> None:
        self.objects, self.reach = objects, _reach(objects)


class _Items(_Copy):
    """Any arrangement of some items, to any depth."""


def _parts(objects: Objects) -> list[object]:
    found: list[object] = []
    for o in objects:
        found += [o, *o.objects] if isinstance(o, _Items) else o.objects if isinstance(o, _Copy) else held_by(o)
    return [part for part in _distinct(found) if _reach([part])]


def _reach(objects: Objects) -> list[object]:
    return _distinct(found for o in objects for found in (o.reach if isinstance(o, _Copy) else mutables_in(o)))


def _distinct(objects: Iterable[object]) -> list[object]:
    return list({id(o): o for o in objects}.values())


class Aliases:
    """One search, for one constant."""

    def __init__(self, stores: Stores, bound: Binding, is_library_method: Callable[[str], bool]) -> None:
        self._stores, self._program = stores, stores.program
        self._bound, self._is_library_method = bound, is_library_method
        self._modules = self._program.with_project(bound.module)
        self._followed: dict[tuple[object, str], list[Objects]] = {}
        self._lost: dict[int, Unknown] = {}
        self._copies: dict[tuple[type, frozenset[int]], _Copy] = {}

    def _copy(self, objects: Objects, kind: type[_Copy] = _Copy) -> _Copy:
        """The same object for the same items, so that `xs = sorted(xs)` is followed once."""
        return self._copies.setdefault((kind, frozenset(map(id, objects))), kind(_distinct(objects)))

    def _items(self, objects: Objects) -> _Copy:
        found = {id(o): o for o in objects}
        while more := {id(part): part for part in _parts([*found.values()]) if id(part) not in found}:
            found |= more
        return self._copy([o for o in found.values() if not isinstance(o, _Copy)], _Items)

    def lost(self, value: object) -> dict[int, Unknown]:
        """By their ids, the parts of the value that can change."""
        self._variable(self._bound.module, self._bound.scope, self._bound.name, [value], self._bound.node)
        return self._lost

    def _lose(self, module: Module, node: ast.AST, objects: Objects, *, changed: bool = False) -> None:
        name, place = self._bound.name, module.place(node)
        why = (
            f'"{name}" is not a constant, since it is changed at {place}. Write it whole, or change a copy'
            if changed
            else f'"{name}" is not a constant, since other code gets hold of it at {place}. Hand on a copy of it'
        )
        for part in _reach(objects):
            self._lost.setdefault(id(part), Unknown(why))

    def _is_new(self, key: tuple[object, str], module: Module, node: ast.AST, objects: Objects) -> bool:
        earlier = self._followed.setdefault(key, [])
        if not _reach(objects) or any({*map(id, objects)} <= {*map(id, other)} for other in earlier):
            return False
        earlier.append(objects)
        if len(earlier) > 50:  # as in `x = [x]`
            self._lose(module, node, objects)
        return len(earlier) <= 50

    def _variable(self, module: Module, scope: Scope | ast.expr, name: str, objects: Objects, at: ast.AST) -> None:
        if isinstance(scope, ast.Module | ast.ClassDef):
            if self._is_new((scope, name), module, at, objects):
                self._shared(module, scope, name, objects)
        elif self._is_new((scope, name), module, at, objects):
            for node in ast.walk(scope):
                if isinstance(node, ast.Global | ast.Nonlocal) and name in node.names:
                    self._lose(module, node, objects)
                elif isinstance(node, ast.Name) and (node.id == name or node.id == "locals"):
                    self._use(module, node, objects) if node.id == name else self._lose(module, node, objects)

    def _shared(self, home: Module, scope: ast.Module | ast.ClassDef, name: str, objects: Objects) -> None:
        """A name that any module can reach."""
        own = {*home.bindings(scope).get(name, []), External(f"__main__.{name}")}
        words, in_class = [name], isinstance(scope, ast.ClassDef)
        for word in words:
            words += {other for module in self._modules for other in module.renamed(word)} - {*words}
        for module in self._modules:
            for node in [node for word in words for node in [*module.names(word), *module.attributes(word)]]:
                found = self._program.referents(module, node)
                if own.intersection(found) or (None in found and self._may_hold(module, node, in_class)):
                    self._use(module, node, objects)
            for node, target in [*namespaces(module), *_getattr_calls(module, words)]:
                match module.parent(node):
                    case ast.Subscript(_, ast.Constant(key)) if key not in words and not _is_getattr(node):
                        continue
                if in_class or self._stores.may_be(home, module, target):
                    self._use(module, node, [self._items(objects), *(objects if _is_getattr(node) else ())])

    def _may_hold(self, module: Module, node: ast.expr, in_class: bool) -> bool:
        """Whether it is an attribute of an unknown object, which may be the module or an instance of the class."""
        return isinstance(node, ast.Attribute) and (in_class or last_name(node.value) not in ("self", "cls"))

    def _bind(self, module: Module, target: ast.AST, objects: Objects, scope: ast.expr | None = None) -> None:
        if isinstance(target, ast.Name):
            self._variable(module, scope or module.scope_of(target), target.id, objects, target)
        elif isinstance(target, ast.Tuple | ast.List):
            for part in target.elts:
                starred = isinstance(part, ast.Starred)
                inner = [self._copy(_parts(objects))] if starred else _parts(objects)
                self._bind(module, part.value if isinstance(part, ast.Starred) else part, inner, scope)
        else:
            self._lose(module, target, objects)

    def _use(self, module: Module, node: ast.expr, objects: Objects) -> None:
        """`node` may give any of the objects."""
        if not _reach(objects):
            return
        parent = module.parent(node)
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            if isinstance(parent, ast.AugAssign):
                self._lose(module, node, objects, changed=True)
            return
        match parent:
            case ast.Subscript(value, index, context) if value is node:
                if type(context) is not ast.Load and any(isinstance(o, (*MUTABLE, _Items)) for o in objects):
                    self._lose(module, parent, objects, changed=True)
                self._use(module, parent, _parts(objects))
                if not isinstance(index, ast.Constant):  # it may be a slice
                    self._use(module, parent, [self._copy(_parts(objects))])
            case ast.Attribute():
                self._attribute(module, parent, objects)
            case ast.Call() if parent.func is not node:
                self._argument(module, parent, node, objects)
            case ast.keyword() if isinstance(call := module.parent(parent), ast.Call):
                self._argument(module, call, parent, objects if parent.arg else _parts(objects))
            case ast.Starred():
                self._use(module, parent, _parts(objects))
            case ast.For() | ast.AsyncFor():
                self._bind(module, parent.target, _parts(objects))
            case ast.comprehension() if parent.iter is node:
                self._bind(module, parent.target, _parts(objects), cast(ast.expr, module.parent(parent)))
            case ast.Assign():
                for target in parent.targets:
                    self._bind(module, target, objects)
            case ast.AnnAssign():
                self._bind(module, parent.target, objects)
            case ast.AugAssign():
                self._bind(module, parent.target, [self._copy(_parts(objects))])
            case ast.BinOp():
                self._use(module, parent, [self._copy(_parts(objects))])
            case ast.Dict(keys, values) if node in values and keys[values.index(node)] is None:
                self._use(module, parent, [self._copy(_parts(objects))])
            case ast.Tuple() | ast.List() | ast.Dict():
                self._use(module, parent, [self._copy(objects)])
            case _ if isinstance(parent, COMPREHENSIONS):
                self._use(module, parent, [self._copy(objects)])
            case ast.BoolOp() | ast.IfExp() if node is not getattr(parent, "test", None):
                self._use(module, parent, objects)
            case ast.arguments() if isinstance(function := module.parent(parent), Function | ast.Lambda):
                positional = [*parent.posonlyargs, *parent.args][::-1]
                defaults = [*zip(positional, parent.defaults[::-1], strict=False)]
                for parameter, default in [*defaults, *zip(parent.kwonlyargs, parent.kw_defaults, strict=True)]:
                    if default is node:
                        self._variable(module, function, parameter.arg, objects, node)
            case ast.Compare() | ast.FormattedValue() | ast.UnaryOp() | ast.Expr() | ast.Subscript():
                pass
            case ast.If() | ast.While() | ast.Assert() | ast.IfExp() | ast.comprehension():
                pass
            case _:
                self._lose(module, node, objects)

    def _attribute(self, module: Module, node: ast.Attribute, objects: Objects) -> None:
        records = [o for o in objects if isinstance(o, Frozen | Row) and node.attr in o.fields]
        self._use(module, node, [record.fields[node.attr] for record in records])
        others = [o for o in objects if not any(o is record for record in records)]
        call = module.parent(node)
        if any(isinstance(o, _Items) for o in others) and not isinstance(call, ast.Call):
            self._use(module, node, _parts(others))
        elif not isinstance(call, ast.Call) or call.func is not node:
            self._lose(module, node, others)
        elif node.attr in _COPYING_METHODS:
            self._use(module, call, [self._copy(_parts(others))])
        elif node.attr == "items":
            self._use(module, call, [self._copy([self._copy(_parts(others))])])
        elif node.attr == "get":
            self._use(module, call, _parts(others))
        elif node.attr not in _BLIND_METHODS:
            self._lose(module, node, others, changed=any(hasattr(kind, node.attr) for kind in MUTABLE))

    def _argument(self, module: Module, call: ast.Call, given: ast.expr | ast.keyword, objects: Objects) -> None:
        fullname, word = self._program.fullname(module, call.func) or "", last_name(call.func) or ""
        on_object = isinstance(call.func, ast.Attribute) and not fullname
        if on_object and self._is_defined(word):
            self._lose(module, given, objects)
        elif word in _RUN_THEIR_FIRST and (on_object or fullname == "functools.partial"):
            if not call.args or given is call.args[0] or (word == "map" and not self._is_marked(module, call.args[0])):
                self._lose(module, given, objects)
            else:  # `Partition.map` puts a part before the other arguments
                self._pass(module, call.args[0], [*[None] * (word == "map"), *call.args[1:]], given, objects)
        elif on_object and word == "add_argument":  # the default itself comes back among the options
            if getattr(given, "arg", None) != "choices":
                self._lose(module, given, objects)
        elif word == "parametrize" or (on_object and word in _TAKE_THE_ITEMS and isinstance(given, ast.expr)):
            self._lose(module, given, _parts(objects))
        elif on_object and (word in _BLIND_ON_ANYTHING or self._is_library_method(word)):
            pass
        elif fullname in _BLIND or (fullname.partition(".")[0] in _BLIND_PACKAGES and word != "shuffle"):
            if getattr(given, "arg", None) == "args" or (word == "fromkeys" and given is not call.args[0]):
                self._lose(module, given, objects)
            elif fullname == "typedp.public":
                self._use(module, call, objects)
        elif fullname in _MIXING or fullname.startswith("itertools."):
            whole = isinstance(given, ast.keyword) or fullname == "itertools.repeat"
            is_second = call.args[1:2] == [given] and ast.Starred not in map(type, call.args)
            whole = whole or (fullname == "functools.reduce" and not is_second)
            whole = whole or (fullname in _RETURN_AN_ARGUMENT and len(call.args) > 1)
            parts = [*_parts(objects), *(objects if whole else ())]
            calls_back = any(keyword.arg in ("key", "func", None) for keyword in call.keywords)
            calls_back = calls_back or fullname.rpartition(".")[2] in _CALL_BACK
            self._lose(module, given, parts) if calls_back else self._use(module, call, [self._items(parts), *parts])
        else:
            self._pass(module, call.func, call.args, given, objects)

    def _is_marked(self, module: Module, callee: ast.expr) -> bool:
        """Whether it is an analysis, and not a function for the `map` of a pool."""
        return all(
            names.in_library(getattr(target, "fullname", ""))
            or (isinstance(target, Binding) and bool(getattr(target.node, "decorator_list", ())))
            for target in self._program.referents(module, callee)
        )

    def _is_defined(self, word: str) -> bool:
        """Whether the project has a method of this name, which may then be the one that is called."""
        return any(
            isinstance(node, Function) and node.name == word and isinstance(module.scope_of(node), ast.ClassDef)
            for module in self._modules
            if word in module.text and not module.is_installed
            for node in module.statements(ast.FunctionDef, ast.AsyncFunctionDef)
        )

    def _pass(
        self,
        module: Module,
        callee: ast.expr,
        positional: Sequence[ast.expr | None],
        given: ast.expr | ast.keyword,
        objects: Objects,
    ) -> None:
        """Follow an argument into a function of the project."""
        for target in self._program.referents(module, callee):
            if names.in_library(getattr(target, "fullname", "")):
                continue
            parameter = None
            if isinstance(target, Binding) and isinstance(function := target.node, Function):
                plain = not isinstance(target.scope, ast.ClassDef) and all(
                    names.in_library(self._program.fullname(target.module, getattr(item, "func", item)) or "")
                    for item in function.decorator_list
                )
                if plain and (parameter := _parameter(function, positional, given)) is not None:
                    self._variable(target.module, function, parameter, objects, function)
            if parameter is None:
                self._lose(module, given, objects)


_CALL_BACK = (
    *("accumulate", "dropwhile", "filter", "filterfalse", "groupby", "map"),
    *("nlargest", "nsmallest", "reduce", "starmap", "takewhile"),
)


def _parameter(function: Function, positional: Sequence[ast.expr | None], given: ast.expr | ast.keyword) -> str | None:
    if isinstance(given, ast.keyword):
        return given.arg if given.arg in [p.arg for p in [*function.args.args, *function.args.kwonlyargs]] else None
    place, own = positional.index(given), len(function.args.posonlyargs) + len(function.args.args)
    if place >= own or any(isinstance(other, ast.Starred) for other in positional[: place + 1]):
        return None
    return parameters_of(function)[place].arg


def _is_getattr(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node) == "getattr"


def _getattr_calls(module: Module, words: Sequence[str]) -> Iterator[tuple[ast.expr, ast.AST]]:
    for node in module.names("getattr"):
        if isinstance(call := module.parent(node), ast.Call) and len(call.args) > 1:
            if not isinstance(call.args[1], ast.Constant) or call.args[1].value in words:
                yield call, call.args[0]
