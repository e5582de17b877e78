"""Where the code refers to each analysis, by mypy's symbols and types. The policy takes its entry points from this."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from mypy import nodes
from mypy.nodes import CallExpr, Decorator, Expression, MemberExpr, MypyFile, NameExpr, RefExpr, SymbolNode, Var

from typedp.algebra.formula import Formula
from typedp.algebra.measures import Step
from typedp.contracts.shapes import slots_of
from typedp.contracts.units import Unit
from typedp.verdicts import Use

from .. import names
from ..hooks.overrides import checked_type
from ..mypy_api.checked_code import CheckedCode, CheckedModule
from ..mypy_api.checker import Runs
from ..signatures.declarations import marking
from ..signatures.types import ANY, shape_of

_LABELS = ("__name__", "__qualname__", "__doc__", "__module__", "__file__", "__version__", "__path__")
_ONLY_LOOK = ("builtins.hasattr", "builtins.dir", "builtins.print", "importlib.reload", "doctest.testmod")
_NAMESPACES = ("builtins.globals", "builtins.locals", "builtins.vars")


def find_uses(code: CheckedCode, runs: Runs) -> Iterator[Use]:
    """`runs` has the cost of each call of `Budget.run`, where its arguments show it."""
    finder = _Finder(code, runs)
    while finder.follow_variables():
        pass
    for module in code.modules:
        yield from finder.uses_in(module)


def _is_analysis(node: SymbolNode | None) -> bool:
    """A variable that holds one is not one: it is followed back to the definitions."""
    if not isinstance(node, Decorator):
        return False
    typ, marked = checked_type(node), marking(node)
    return (marked is not None and marked[0] == "analysis") or (typ is not None and typ.type.fullname == names.ANALYSIS)


class _Finder:
    def __init__(self, code: CheckedCode, runs: Runs) -> None:
        self._code, self._runs = code, runs
        self._methods: dict[str, list[Decorator]] = {}
        for info in code.classes:
            for name, symbol in info.names.items():
                if isinstance(symbol.node, Decorator) and _is_analysis(symbol.node):
                    self._methods.setdefault(name, []).append(symbol.node)
        self._own_trees = {module.tree for module in code.modules}
        self._held: dict[SymbolNode, set[SymbolNode]] = {}
        """What each variable may hold."""
        self._stored = {
            item: variable
            for module in code.modules
            for variable, value in _assignments(module)
            for item in _items(value)
        }
        targets = {target for module in code.modules for target in _targets(module.statements)}
        expressions = (node for module in code.modules for part in module.parts for node in part.expressions)
        self._read = {node.node for node in expressions if isinstance(node, RefExpr) and node not in targets}

    def follow_variables(self) -> bool:
        """An analysis that is only put into a variable is used wherever that variable is. Says if more was found."""
        before = sum(map(len, self._held.values()))
        for item, variable in self._stored.items():
            if isinstance(variable, Var) and (found := self._analyses(item)):
                self._held.setdefault(variable, set()).update(found)
        return sum(map(len, self._held.values())) > before

    def uses_in(self, module: CheckedModule) -> Iterator[Use]:
        path = module.tree.path
        for part in module.parts:
            inside = {node: own for own, body in part.decorated.items() if marking(own) for node in body}
            settled = _targets(part.statements)
            for node in part.expressions:  # an expression comes before its parts
                if node in inside:
                    if _is_module(node) and names.in_library(f"{getattr(node, 'fullname', '')}."):
                        continue  # a call of a ready-made analysis tells the policy nothing
                    found = self._analyses(node) if isinstance(node, RefExpr | nodes.SuperExpr) else set()
                    yield from (Use(item.fullname, "call", path, node.line) for item in found - {inside[node]})
                    continue
                if isinstance(node, CallExpr):
                    yield from self._uses_by_call(node, module, settled)
                elif isinstance(node, MemberExpr) and (node.name in _LABELS or self._selects(node)):
                    settled.add(node.expr)
                if node not in settled:
                    yield from (Use(item.fullname, "start", path, node.line) for item in self._let_out(node))
        for statement in module.tree.imports:
            if isinstance(statement, nodes.ImportFrom):
                symbols = (module.tree.names.get(alias or name) for name, alias in statement.names)
                found = {symbol.node for symbol in symbols if symbol and symbol.node and _is_analysis(symbol.node)}
                yield from (Use(item.fullname, "import", path, statement.line) for item in found)
        yield from self._uses_in_skipped_code(module)

    def _let_out(self, node: Expression) -> set[SymbolNode]:
        """A variable that no code reads is there for an unseen caller, who can name a ready-made analysis anyway."""
        if node not in self._stored:
            return self._analyses(node)
        if self._stored[node] in self._read or _is_module(node):
            return set()
        return {item for item in self._analyses(node) if not names.in_library(item.fullname)}

    def _selects(self, node: MemberExpr) -> bool:
        """Whether it takes one known name out of a module."""
        return _is_module(node.expr) and node.name != "__dict__"

    def _uses_by_call(self, call: CallExpr, module: CheckedModule, settled: set[Expression]) -> Iterator[Use]:
        path, callee, given = module.tree.path, call.callee, call.args
        called = {symbol.fullname for symbol in self._code.symbols(callee)}
        paid = [callee]  # a direct call spends only inside a run, whose analysis pays
        if any(name.startswith("typedp.testing.") for name in called):
            settled.update(item for argument in given for item in _items(argument))
        elif f"{names.BUDGET}.run" in called and given:
            paid += [item for argument in given[1:] for item in _items(argument)]
            started, costs = self._analyses(given[0]), _constant(self._runs.get(call, ()))
            if costs and all(names.in_library(item.fullname) for item in started):
                settled.add(given[0])
                units = self._units(given[1:])
                yield from (Use(item.fullname, "start", path, call.line, costs, units) for item in started)
        elif called.intersection(_ONLY_LOOK) or (len(given) > 1 and isinstance(given[1], nodes.StrExpr)):
            # As in getattr(module, "name") or patch.object(module, "name", ...), where the name says what is used.
            settled.update(item for item in given[:1] if _is_module(item))
        elif called.intersection(_NAMESPACES) and not given:
            yield from (Use(item.fullname, "start", path, call.line) for item in self._within(module.tree, set()))
        settled.update(paid)
        yield from (Use(item.fullname, "call", path, call.line) for node in paid for item in self._analyses(node))

    def _analyses(self, node: Expression) -> set[SymbolNode]:
        """Those that this very expression gives access to, leaving aside its parts."""
        if isinstance(node, CallExpr):
            return self._looked_up(node)
        if isinstance(node, nodes.IndexExpr) and getattr(node.base, "fullname", "") == "sys.modules":
            return self._imported(node.index)
        if isinstance(node, nodes.SuperExpr):
            return set(self._methods.get(node.name, ()))
        if isinstance(node, MemberExpr):
            return self._attribute(node.expr, node.name)
        return self._within(node.node, set()) if isinstance(node, NameExpr) else set()

    def _attribute(self, owner: Expression, name: str) -> set[SymbolNode]:
        found = {item for symbol in self._code.members(owner, name) for item in self._within(symbol, set())}
        if name in self._methods and not isinstance(getattr(owner, "node", None), MypyFile):
            classes = self._code.classes_of(owner)
            found.update(
                method  # the object may be of a subclass, which may have this from any of its bases
                for method in self._methods[name]
                if classes is None
                or any(info.is_protocol for info in classes)
                or any(method.info in sub.mro and info in sub.mro for sub in self._code.classes for info in classes)
            )
        return found

    def _looked_up(self, call: CallExpr) -> set[SymbolNode]:
        called, given = getattr(call.callee, "fullname", ""), call.args
        if called in ("importlib.import_module", "builtins.__import__") and given:
            return self._imported(given[0])
        if called != "builtins.getattr" or len(given) < 2:
            return set()
        if isinstance(given[1], nodes.StrExpr):
            return self._attribute(given[0], given[1].value)
        known = self._code.classes_of(given[0]) is not None
        return {item for name in self._methods if known for item in self._attribute(given[0], name)}

    def _imported(self, name: Expression) -> set[SymbolNode]:
        if isinstance(name, NameExpr) and name.name == "__name__":
            return self._within(self._code.trees.get(name.fullname.rpartition(".")[0]), set())
        return self._within(self._code.trees.get(name.value), set()) if isinstance(name, nodes.StrExpr) else set()

    def _within(self, node: SymbolNode | None, seen: set[MypyFile]) -> set[SymbolNode]:
        if not isinstance(node, MypyFile):
            return set() if node is None else {node} if _is_analysis(node) else set(self._held.get(node, ()))
        if node in seen or not (names.in_library(f"{node.fullname}.") or node in self._own_trees):
            return set()
        seen.add(node)
        inner = (symbol.node for symbol in node.names.values())
        own = (
            item for item in inner if not isinstance(item, MypyFile) or item.fullname.startswith(f"{node.fullname}.")
        )
        return {analysis for item in own for analysis in self._within(item, seen)}

    def _units(self, arguments: Sequence[Expression]) -> tuple[str, ...]:
        """As for the parameters of an analysis. Where the types do not say, it may be any."""
        slots = [
            slot for item in arguments for slot in slots_of(shape_of(self._code.types.get(item, ANY))) if slot.private
        ]
        plain = {names.TABLE: Unit.ROW, names.USER_TABLE: Unit.USER}
        units = {slot.unit or plain.get(slot.info.fullname) for slot in slots}
        return tuple(sorted(map(str, Unit if None in units or not units else units)))

    def _uses_in_skipped_code(self, module: CheckedModule) -> Iterator[Use]:
        """There mypy has resolved nothing, so words must do."""
        if not module.skipped:
            return
        text = Path(module.tree.path).read_bytes().decode(errors="replace").split("\n")
        for lines in module.skipped:
            words = set(re.findall(r"\w+", " ".join(text[lines.start - 1 : lines.stop - 1])))
            named = [module.tree.names[word].node for word in words & module.tree.names.keys()]
            found = {item for node in named if not isinstance(node, MypyFile) for item in self._within(node, set())}
            found.update(method for word in words for method in self._methods.get(word, ()))
            imported = [tree for name, tree in self._code.trees.items() if name.rpartition(".")[2] in words]
            for item in (item for node in (*named, *imported) for item in self._within(node, set())):
                # The names of ready-made analyses are common words.
                if item.name in words and ("run" in words or not names.in_library(item.fullname)):
                    found.add(item)
            yield from (Use(item.fullname, "start", module.tree.path, lines.start) for item in found)


def _is_module(node: Expression) -> bool:
    return isinstance(node, RefExpr) and isinstance(node.node, MypyFile)


def _targets(statements: Iterable[nodes.Statement]) -> set[Expression]:
    return {target for item in statements if type(item) is nodes.AssignmentStmt for target in item.lvalues}


def _assignments(module: CheckedModule) -> Iterator[tuple[Var | MypyFile, Expression]]:
    """Those to one variable, whose every use is a name or an attribute that mypy resolves."""
    for part in module.parts:
        shows_locals = any(getattr(node, "fullname", "") in _NAMESPACES for node in part.expressions)
        for statement in part.statements if not shows_locals else ():
            match statement:
                case nodes.AssignmentStmt(lvalues=[NameExpr(node=Var() | MypyFile() as variable, kind=kind)]):
                    if kind != nodes.MDEF:
                        yield variable, statement.rvalue


def _items(node: Expression) -> Iterator[Expression]:
    """The references that a value consists of, in displays too."""
    if isinstance(node, nodes.TupleExpr | nodes.ListExpr | nodes.SetExpr):
        yield from (inner for item in node.items for inner in _items(item))
    elif isinstance(node, nodes.DictExpr):
        yield from (inner for _, item in node.items for inner in _items(item))
    elif isinstance(node, RefExpr):
        yield node


def _constant(steps: Sequence[Step[Formula]]) -> tuple[dict[str, Fraction], ...]:
    formulas = [{"delta": step.delta, **{key.name: value for key, value in step.amounts.items()}} for step in steps]
    costs = [{name: item.constant for name, item in cost.items() if item.constant is not None} for cost in formulas]
    return tuple(costs) if list(map(len, costs)) == list(map(len, formulas)) else ()
