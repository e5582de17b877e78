"""Code that can set a name of a module, a class or a record from outside the statement that binds it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from .modules import Binding, Function, Module, last_name, parameters_of
from .program import Program

_SETTERS = ("setattr", "delattr", "__setattr__", "__delattr__")
_READING_METHODS = ("get", "items", "keys", "values", "copy")
_READING_CALLS = (
    *("dict", "dir", "dump", "dumps", "format", "format_map", "get_type_hints", "getattr", "hasattr", "isinstance"),
    *("issubclass", "len", "list", "pprint", "print", "repr", "set", "sorted", "str", "tuple", "update", "vars"),
    *("critical", "debug", "error", "exception", "info", "pformat", "warning", "writerow"),
)
_FINDS_MODULES = ("sys.modules", "import modules", "import_module", "__import__", "getmodule", "globals()")
_FUNCTION_PARTS = ("__defaults__", "__kwdefaults__", "__code__")
_METACLASSES = ("type", "ABCMeta", "EnumMeta", "EnumType")


class Store(NamedTuple):
    module: Module
    node: ast.AST
    target: ast.AST | str
    """The object that is written to, or the dotted name of one. Any module may be "__main__"."""
    name: str | None
    """None if it is computed."""
    forced: bool = False
    """Whether it gets past a frozen class."""

    @property
    def place(self) -> str:
        return self.module.place(self.node)


class Stores:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._indirect: dict[Module, list[Store]] = {}
        self._handed_on: dict[Module | Binding, bool] = {}

    def in_module(self, owner: Module, name: str) -> Store | None:
        for store in self._named(owner, name):
            if self.may_be(owner, store.module, store.target, is_named=store.name is not None):
                return store
        return None

    def may_be(self, owner: Module, module: Module, target: ast.AST | str, *, is_named: bool = False) -> bool:
        """Whether an object may be this module. A store under a computed name is common, so it takes more evidence."""
        if isinstance(target, str):
            return target in (owner.name, "__main__") or self._dotted(target) == [owner]
        found = self.program.referents(module, target)
        if any(isinstance(item, Module) and item.name in (owner.name, "__main__") for item in found):
            return True
        if not any(map(_is_anything, found)) or _own_class(module, target) is not None:
            return False
        finders = self.program.project if is_named else [module]
        if any(word in finder.text for finder in finders for word in _FINDS_MODULES):
            return True
        packages = [owner.name[:end] for end, letter in enumerate(owner.name) if letter == "."]
        return any(map(self._is_handed_on, [owner, *map(self.program.module, packages)]))

    def in_class(self, cls: Binding, name: str, *, instances: bool = False, frozen: bool = False) -> Store | None:
        """A store to the class, or also to an instance of it."""
        for store in self._named(cls.module, name):
            if isinstance(store.target, str):
                if store.target.rpartition(".")[2] in self.family(cls):
                    return store
                continue
            reaches_instance = instances and (store.forced or not frozen)
            if (own := _own_class(store.module, store.target)) is not None:
                if own[0].name in self.family(cls) and (reaches_instance or not own[1]):
                    return store
                continue
            for target in self.program.referents(store.module, store.target):
                if isinstance(target, Binding) and isinstance(target.node, ast.ClassDef):
                    if target.name in self.family(cls):
                        return store
                elif _is_anything(target) and not (store.forced and self._is_of_other_class(store, cls)):
                    takes_class = last_name(store.target) in ("type", "__class__")
                    if reaches_instance or takes_class or self._is_handed_on(cls):
                        return store
        return None

    def in_function(self, home: Module, function: Function) -> Store | None:
        """A store that gives it other defaults or another body."""
        for store in (store for name in _FUNCTION_PARTS for store in self._named(home, name) if store.name):
            if isinstance(store.target, str):
                return store
            targets = [] if last_name(store.target) == "__new__" else self.program.referents(store.module, store.target)
            if any(getattr(target, "node", None) is function for target in targets):
                return store
            if any(map(_is_anything, targets)):
                own = home.bindings(scope := home.scope_of(function)).get(function.name, [])
                if scope is not home.tree or any(map(self._is_handed_on, own)):
                    return store
        return None

    def by_own_method(self, cls: Binding, name: str) -> Store | None:
        """A method that forces a field of a frozen record, once the record has been made."""
        for store in self._named(cls.module, name):
            if store.forced and not isinstance(store.target, str) and (own := _own_class(store.module, store.target)):
                method = getattr(store.module.scope_of(store.node), "name", "")
                if own[0].name in self.family(cls) and method not in ("__init__", "__post_init__", "__setstate__"):
                    return store
        return None

    def _is_of_other_class(self, store: Store, cls: Binding) -> bool:
        """Whether its target is declared or made as an unrelated dataclass, or as argparse's result."""
        module, target = store.module, store.target
        if not isinstance(target, ast.Name) or (scope := module.home_of(target)) is None:
            return False
        records = {node.name for _, node in self.classes if "dataclass" in map(last_name, node.decorator_list)}
        others = (records | {"Namespace", "parse_args"}) - self.family(cls)
        bindings = module.bindings(scope).get(target.id, [])
        return bool(bindings) and all(_class_named(bound) in others for bound in bindings)

    @cached_property
    def classes(self) -> list[tuple[Module, ast.ClassDef]]:
        found = [(module, module.statements(ast.ClassDef)) for module in self.program.project]
        return [(module, node) for module, nodes in found for node in nodes if isinstance(node, ast.ClassDef)]

    def family(self, cls: Binding) -> set[str]:
        """The names of the classes that can share an instance with it: its subclasses, and all their bases."""
        assert isinstance(cls.node, ast.ClassDef)
        bases = [
            (node.name, self._base_names(module, node)) for module, node in [(cls.module, cls.node), *self.classes]
        ]
        found = {cls.name}
        while more := {name for name, own in bases if own & found} - found:
            found |= more
        while more := {base for name, own in bases if name in found for base in own} - found:
            found |= more
        return found

    def _base_names(self, module: Module, node: ast.ClassDef) -> set[str]:
        written = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
        origins = [origin for base in written for origin in self.program.referents(module, base)]
        bound = [origin for origin in origins if isinstance(origin, Binding)]
        aliased = [last_name(getattr(origin.statement, "value", origin.node)) for origin in bound]
        return {name for name in [*map(last_name, written), *(origin.name for origin in bound), *aliased] if name}

    def _dotted(self, text: str) -> list[object]:
        home, _, name = text.rpartition(".")
        return [*self.program.origins(self.program.module(home), name, [])] if home else []

    def _named(self, home: Module, name: str) -> Iterator[Store]:
        for module in self.program.with_project(home):
            for node in module.attributes(name):
                if type(node.ctx) is not ast.Load:
                    yield Store(module, node, node.value, name)
            if module not in self._indirect:
                self._indirect[module] = [*_by_calls(module), *_by_namespaces(module)]
            yield from (store for store in self._indirect[module] if store.name in (name, None))

    def _is_handed_on(self, owner: Module | Binding) -> bool:
        """Whether the module or class is used as a value, so that any variable may hold it."""
        if owner not in self._handed_on:
            word = owner.name.rpartition(".")[2]
            self._handed_on[owner] = self._is_wrapped(owner) or any(
                _is_value(module, node) and owner in self.program.referents(module, node)
                for module in self.program.project
                for name in {word, *module.renamed(word)}
                for node in [*module.names(name), *module.attributes(name)]
            )
        return self._handed_on[owner]

    def _is_wrapped(self, owner: Module | Binding) -> bool:
        """Whether it is a class with a decorator or a metaclass of the project's own."""
        if not isinstance(owner, Binding) or not isinstance(cls := owner.node, ast.ClassDef):
            return False
        written = [*cls.decorator_list, *(keyword.value for keyword in cls.keywords if keyword.arg == "metaclass")]
        found = (item for node in written for item in self.program.referents(owner.module, getattr(node, "func", node)))
        return any(item is None or (isinstance(item, Binding) and not item.module.is_installed) for item in found)


def _class_named(bound: Binding) -> str | None:
    if isinstance(statement := bound.statement, ast.Assign) and bound.node in statement.targets:
        return last_name(statement.value.func) if isinstance(statement.value, ast.Call) else None
    annotation = getattr(bound.node if isinstance(bound.node, ast.arg) else statement, "annotation", None)
    return last_name(annotation) if isinstance(annotation, ast.Name | ast.Attribute) else None


def _is_anything(target: object) -> bool:
    if not isinstance(target, Binding):
        return target is None
    return not isinstance(target.node, ast.ClassDef | Function) and not _holds_options(target)


def _holds_options(bound: Binding) -> bool:
    """Whether it is a namespace of argparse's, which scripts commonly hand on as `vars(args)`."""
    match bound.node, bound.statement:
        case ast.arg(annotation=ast.Name() | ast.Attribute() as annotation), _:
            return last_name(annotation) == "Namespace"
        case _, ast.Assign([name], ast.Call(ast.Attribute(attr="parse_args"), [] | [_], [])):
            return bound.node is name
    return False


def _is_value(module: Module, node: ast.expr) -> bool:
    parent = module.parent(node)
    if isinstance(parent, ast.Call):
        return node is not parent.func and last_name(parent.func) not in _READING_CALLS
    return not isinstance(parent, ast.Attribute | ast.ClassDef) and not module.is_in_annotation(node)


def _own_class(module: Module, target: ast.AST) -> tuple[ast.ClassDef, bool] | None:
    """For a store to `self`, `cls` or `type(self)` in a method: its class, and whether it goes to the instance."""
    written = target
    match target:
        case ast.Call(ast.Name("type"), [inner]) | ast.Attribute(inner, "__class__"):
            target = inner
    if not isinstance(target, ast.Name) or not isinstance(method := module.home_of(target), Function):
        return None
    cls, decorators = module.scope_of(method), set(map(last_name, method.decorator_list))
    first = [parameter.arg for parameter in parameters_of(method)[:1]]
    if not isinstance(cls, ast.ClassDef) or first != [target.id] or "staticmethod" in decorators:
        return None
    if len(module.bindings(method)[target.id]) > 1 or any(last_name(base) in _METACLASSES for base in cls.bases):
        return None
    of_class = "classmethod" in decorators or method.name in ("__new__", "__init_subclass__")
    return cls, target is written and not of_class


def _text(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _calls(module: Module, *words: str) -> Iterator[ast.Call]:
    for node in [node for word in words for node in [*module.names(word), *module.attributes(word)]]:
        if isinstance(call := module.parent(node), ast.Call) and call.func is node:
            yield call


def _by_calls(module: Module) -> Iterator[Store]:
    """`setattr` and its kin, also those of pytest and mock, `exec`, and argparse's `namespace=`."""
    patches = ("patch", "object", "multiple") if "patch" in module.text else ()
    for call in _calls(module, *_SETTERS, *patches):
        arguments, forced = list(call.args), (last_name(call.func) or "").startswith("__")
        if forced and isinstance(call.func, ast.Attribute) and last_name(call.func.value) not in ("object", "type"):
            method, owner = module.scope_of(call), call.func.value
            if last_name(owner) == "super" and isinstance(method, Function) and parameters_of(method):
                yield from _on_self(module, call, method)
                continue
            arguments.insert(0, owner)
        if arguments and (dotted := _text(arguments[0])) is not None:
            home, _, name = dotted.rpartition(".")
            yield Store(module, call, home, name)
            yield from (Store(module, call, dotted, keyword.arg) for keyword in call.keywords)
        elif arguments and last_name(call.func) != "patch":
            yield Store(module, call, arguments[0], _text(arguments[1]) if arguments[1:] else None, forced)
    for call in _calls(module, "parse_args", "parse_known_args"):
        given = [*call.args[1:], *(keyword.value for keyword in call.keywords if keyword.arg == "namespace")]
        yield from (Store(module, call, target, None) for target in given)
    for call in _calls(module, "dict") if patches else ():
        if call.args and (dotted := _text(call.args[0])) is not None:
            yield Store(module, call, *dotted.rpartition(".")[::2])
    for node in module.names("exec"):
        given = run.args[1:2] if isinstance(run := module.parent(node), ast.Call) else []
        if not given or not isinstance(given[0], ast.Dict | ast.Call | ast.Name | ast.Attribute):  # None means globals
            yield Store(module, node, module.name, None)


def _on_self(module: Module, call: ast.Call, method: Function) -> Iterator[Store]:
    """`super().__setattr__(name, value)`"""
    own = ast.copy_location(ast.Name(parameters_of(method)[0].arg, ast.Load()), call)
    module.adopt(own, call)
    yield Store(module, call, own, _text(call.args[0]) if call.args else None, forced=True)


def _by_namespaces(module: Module) -> Iterator[Store]:
    for node, target in namespaces(module):
        match parent := module.parent(node):
            case ast.Subscript(value, key, context) if value is node:
                if type(context) is not ast.Load:
                    yield Store(module, node, target, _text(key), forced=True)
            case ast.Attribute(attr=method) if method in _READING_METHODS:
                pass
            case ast.Call(ast.Attribute(owner)) if last_name(owner) in ("dict", "patch"):  # as in dict.update(...)
                yield Store(module, node, target, None, forced=True)
            case ast.Call() if last_name(parent.func) in _READING_CALLS:
                pass
            case ast.keyword(arg=None) | ast.Compare() | ast.FormattedValue() | ast.BinOp():
                pass
            case ast.For() | ast.comprehension() if parent.iter is node:
                pass
            case ast.Dict(keys, values) if node in values and keys[values.index(node)] is None:
                pass
            case _:
                yield Store(module, node, target, None, forced=True)


def namespaces(module: Module) -> Iterator[tuple[ast.expr, ast.AST | str]]:
    """Each expression that gives the dict of an object's names, with that object."""
    for call in _calls(module, "globals", "vars", "locals"):
        scope = module.scope_of(call)
        if call.args:
            yield call, call.args[0]
        elif last_name(call) == "globals" or scope is module.tree:
            yield call, module.name
        elif isinstance(scope, ast.ClassDef):
            yield call, f"{module.name}.{scope.name}"
    yield from ((node, node.value) for node in module.attributes("__dict__"))
    for word in ("__globals__", "f_globals"):  # of any function, and so of any module
        yield from ((node, "__main__") for node in module.attributes(word))
