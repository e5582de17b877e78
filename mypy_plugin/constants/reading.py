"""Constants as the rest of the plugin asks for them: by mypy's nodes and by names in formulas."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial

from mypy.nodes import (
    GDEF,
    CallExpr,
    Context,
    Expression,
    FuncItem,
    LambdaExpr,
    MemberExpr,
    MypyFile,
    NameExpr,
    SymbolNode,
    TypeInfo,
)

from .. import names
from .effects import Effects
from .evaluation import Evaluation
from .modules import Binding, Module
from .operations import Unsupported
from .program import Program, Sources
from .table import Table
from .values import External, NotConstant, Unknown, is_plain, shown

NOT_READ = Unknown("")
"""For a reference that is not to a name of a module or class, or not to one that the source shows."""


class Tables:
    """The constants of one run of mypy, or of the daemon between two edits."""

    def __init__(self, loaded: Mapping[str, MypyFile], given: Mapping[str, str]) -> None:
        """`given` has the path of each module that the gate checks. Plain mypy does not tell a plugin of them."""
        self.loaded, self._given, self._sources = loaded, given, Sources(loaded, given)
        self._tables: dict[str | None, Table] = {}

    def seen_from(self, module: str) -> Table:
        """In the gate, all the checked files can rebind a name. Elsewhere, this module and what it imports can."""
        alone = not self._given or (module not in self._given and self._sources.find(module, ()).is_installed)
        if (key := module if alone else None) not in self._tables:
            program = Program(self._sources, [module] if alone else self._given)
            self._tables[key] = Table(program, lambda name: name in self._library_methods)
        return self._tables[key]

    @cached_property
    def _library_methods(self) -> set[str]:
        """The methods of tables, graphs and streams, which change no argument."""
        trees = [tree for name, tree in self.loaded.items() if name.startswith("typedp.primitives.")]
        infos = [symbol.node for tree in trees for symbol in tree.names.values() if isinstance(symbol.node, TypeInfo)]
        found = {name for info in infos if names.in_library(info.fullname) for name in info.names}
        return found.difference(dir(list), dir(dict), dir(set))


class Constants:
    """The constants that one function, or one stretch of ordinary code, can read.

    Each lookup gives a Python value, a stand-in from `values`, or an `Unknown` with the reason.
    """

    def __init__(self, tables: Tables, module: str, depend: Callable[[Iterable[str]], None]) -> None:
        self._tables, self._name, self._depend = tables, module, depend
        self._depended = 0
        self.used: dict[str, str] = {}
        """Each constant that was read, as it is written here, with its value."""

    @cached_property
    def _table(self) -> Table:
        return self._tables.seen_from(self._name)

    @cached_property
    def _module(self) -> Module:
        return self._table.program.module(self._name)

    def program(self) -> Program:
        """All the code that runs with this module, for a reader that may depend on any of it."""
        program = self._table.program
        self._depend(module.name for module in program.project if module.path)
        return program

    def named(self, dotted: str) -> object:
        """A module-level name with any attributes, as a formula writes it."""
        first, *rest = dotted.split(".")
        return self._read(dotted, lambda: self._table.value_of(self._table.origin(self._module, first)), rest)

    def referred_to(self, node: Expression) -> object:
        """A dotted name that starts at a global, at a name of the enclosing class, or at an import in a function."""
        rest: list[str] = []
        while isinstance(node, MemberExpr):
            rest.insert(0, node.name)
            node = node.expr
        if not isinstance(node, NameExpr):
            return NOT_READ
        dotted = ".".join([name := node.name.rstrip("'"), *rest])
        if node.kind == GDEF and not self._module.may_import_locally(name):
            return self.named(dotted)
        written = [found for found in self._module.names(name) if found.lineno == node.line]
        written = [found for found in written if found.col_offset == node.column] or written
        return self._read(dotted, lambda: self._table.at(self._module, written[0]), rest) if written else NOT_READ

    def computed(self, node: CallExpr, numbers: Mapping[Context, object]) -> object:
        """A call whose result can be computed without running it. Its arguments are constants, or in `numbers`."""
        callee = node.callee
        if not isinstance(callee, NameExpr | MemberExpr):
            return NOT_READ
        found = self._module.names(callee.name) if type(callee) is NameExpr else self._module.attributes(callee.name)
        place = (node.line, node.column, node.end_line, node.end_column)
        for call in map(self._module.parent, found):
            if type(call) is ast.Call and (call.lineno, call.col_offset, call.end_lineno, call.end_col_offset) == place:
                written = zip(node.args, [*call.args, *(keyword.value for keyword in call.keywords)], strict=True)
                given = {source: numbers[argument] for argument, source in written if argument in numbers}
                evaluation = Evaluation(self._table, f"{callee.name}(...)", given)
                return self._read("", partial(evaluation.value, self._module, call, {}), [], listed=False)
        return NOT_READ

    def of_instance(self, info: TypeInfo, name: str) -> object:
        """A class-level name, read through some instance."""

        def read() -> object:
            owner = self._class(info)
            if not isinstance(owner, Binding) or not isinstance(owner.node, ast.ClassDef):
                raise Unsupported
            return self._table.of_class(owner, name, through_instance=True)

        return self._read(f"{info.name}.{name}", read, [])

    def of_definition(self, info: TypeInfo) -> object:
        return self._read("", lambda: self._class(info), [], listed=False)

    def why_unfrozen(self, info: TypeInfo, name: str) -> str | None:
        """None unless a method of this frozen record's class can set the field."""
        if not isinstance(cls := self.of_definition(info), Binding) or not isinstance(cls.node, ast.ClassDef):
            return None
        store = self._table.stores.by_own_method(cls, name)
        return None if store is None else f'The field "{name}" can be set at {store.place}. Return a new record there'

    def _class(self, info: TypeInfo) -> object:
        owner: object = self._table.program.module(info.module_name)
        for part in info.fullname.removeprefix(f"{info.module_name}.").split("."):
            owner = self._table.attribute(owner, part)
        return owner

    def python_value(self, reference: str | Expression) -> object:
        """Numbers, strings, None and containers of them, which real code can be given. Else an `Unknown`."""
        value = self.named(reference) if isinstance(reference, str) else self.referred_to(reference)
        return value if isinstance(value, Unknown) or is_plain(value) else NOT_READ

    def why_rebound(self, reference: str | Expression) -> str | None:
        """None if the name always means one object, whether or not the checker can compute that."""
        value = self.named(reference) if isinstance(reference, str) else self.referred_to(reference)
        return value.why if isinstance(value, Unknown) and value.rebound else None

    def is_bound_once(self, reference: str | Expression) -> bool:
        return self.why_rebound(reference) is None

    def has_other_bindings(self, name: str, line: int) -> bool:
        """Whether the scope that imports a name on this line also binds it in another way."""
        imports = [node for node in self._module.statements(ast.Import, ast.ImportFrom) if node.lineno == line]
        found = [self._module.bindings(self._module.scope_of(node)).get(name, []) for node in imports]
        return not all(isinstance(bound.node, ast.alias) for bindings in found for bound in bindings)

    def changes_nothing(self, function: Expression | FuncItem, is_library_method: Callable[[str], bool]) -> bool:
        """Whether a definition in this module, or the function that a name means, changes only what it makes."""
        effects = Effects(self._table, is_library_method)
        if not isinstance(function, FuncItem):
            found = self.referred_to(function)
            return self._read("", lambda: effects.of_definition(found), [], listed=False) is True
        kinds = (ast.Lambda,) if isinstance(function, LambdaExpr) else (ast.FunctionDef,)
        written = [n for n in ast.walk(self._module.tree) if isinstance(n, kinds) and n.lineno == function.line]
        harmless = (effects.changes_nothing(self._module, node) for node in written)
        return self._read("", lambda: bool(written) and all(harmless), [], listed=False) is True

    def symbol_of(self, definition: Binding | External) -> SymbolNode | None:
        """mypy's node for a top-level function that a constant holds."""
        home, _, name = definition.fullname.rpartition(".")
        symbol = self._tables.loaded[home].names.get(name) if home in self._tables.loaded else None
        return None if symbol is None else symbol.node

    def _read(
        self, label: str, start: Callable[[], object], attributes: Iterable[str], *, listed: bool = True
    ) -> object:
        value: object = NOT_READ
        with suppress(Unsupported, RecursionError):
            try:
                found = start()
                for name in attributes:
                    found = found if isinstance(found, Unknown) else self._table.attribute(found, name)
                value = found
            except NotConstant as reason:
                value = Unknown(reason.why, reason.rebound)
        if listed and label not in self.used and not isinstance(value, Unknown | Module | Binding | External):
            self.used[label] = shown(value)
        if len(opened := self._table.program.opened) > self._depended:
            self._depended = len(opened)
            self._depend(name for name, module in opened.items() if module.path)
        return value
