"""Which of mypy's own errors, outside the verified functions, a proof could rest on. docs/ci.md states the rules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from mypy import nodes
from mypy.nodes import CallExpr, Expression, FuncDef, MypyFile, RefExpr, SymbolNode, TypeInfo
from mypy.types import AnyType, FunctionLike, Type, get_proper_type

from typedp.verdicts import Diagnostic

from .. import names
from ..hooks.overrides import checked_type, own_classes
from ..mypy_api.checked_code import CheckedCode, CheckedModule, Part
from ..mypy_api.checker import subexpressions
from ..signatures.declarations import marking
from ..signatures.types import mentions_private
from .inventory import Inventory

_WANTED = re.compile(r"(?:\bexpected|, (?:\w+ )+has type|defined the type as) (?!.*\bexpected )(.*)")
_REDEFINED = re.compile(r'Name "(\w+)" already defined')
_DOTTED = re.compile(r"[\w.]+")
_WORD = re.compile(r"\w+")


class TypeErrors:
    def __init__(self, code: CheckedCode) -> None:
        self._code = code
        self._helpers: dict[CheckedModule, list[FuncDef]] = {}

    def matters(self, error: Diagnostic, module: CheckedModule, inventory: Inventory, *, is_given: bool) -> bool:
        if self._misstates_a_declaration(error, module):
            return True
        if (part := module.part_at(line := error.span.line)) is None:
            return False
        if any(line in _lines(helper) for helper in self._private_helpers(module)):
            return True
        if inventory.excuses(line, *_statement_lines(part, error)):
            return False
        if not is_given:  # the verifier follows helpers within a module only
            return inventory.is_marked and part in self._reached
        return part in self._reached or any(map(self._is_ours, _expressions_at(part, error)))

    def _private_helpers(self, module: CheckedModule) -> list[FuncDef]:
        """The plain functions of a module to which its verified functions may hand private data, directly or not."""
        if (found := self._helpers.get(module)) is not None:
            return found
        found = self._helpers[module] = []
        plain = {item: part for part in module.parts for item in part.statements if type(item) is FuncDef}
        bodies = [body for part in module.parts for item, body in part.decorated.items() if marking(item)]
        marked = len(bodies)
        for index, body in enumerate(bodies):
            for call in (node for node in body if isinstance(node, CallExpr)):
                inner = subexpressions(call)
                types = [get_proper_type(self._code.types.get(node)) for node in inner[1:]]
                if not any(mentions_private(typ) or (index >= marked and isinstance(typ, AnyType)) for typ in types):
                    continue
                # A function that is called inside an argument gets only its own arguments.
                callees = {node.callee for node in inner[1:] if isinstance(node, CallExpr)}
                for symbol in (symbol for node in inner if node not in callees for symbol in self._code.symbols(node)):
                    if isinstance(helper := getattr(symbol, "func", symbol), FuncDef) and helper in plain:
                        if not (isinstance(symbol, nodes.Decorator) and marking(symbol)):
                            found.append(helper)
                            bodies.append(
                                [node for node in plain.pop(helper).expressions if node.line in _lines(helper)]
                            )
        return found

    def _misstates_a_declaration(self, error: Diagnostic, module: CheckedModule) -> bool:
        """Whether a value of another type gets to where an analysis, or an object that has one, is expected."""
        if redefined := _REDEFINED.match(error.message):
            symbol = module.tree.names.get(redefined[1])
            return symbol is not None and self._declares(symbol.node)
        if error.code == "override" or error.message.startswith("Definition of"):
            named = set(_WORD.findall(" ".join(error.message.split('"')[1::2])))
            members = (info.names[name] for info in self._code.classes for name in named & info.names.keys())
            # For a checked function itself there is a rule of our own.
            return any(not checked_type(item.node) and _class_names(item.type) & self._holders for item in members)
        wanted = _WANTED.search(error.message)
        return wanted is not None and not self._holders.isdisjoint(_WORD.findall(wanted[1]))

    def _declares(self, node: SymbolNode | None) -> bool:
        if isinstance(node, MypyFile):
            return any(checked_type(symbol.node) for symbol in node.names.values())
        return node.name in self._holders if isinstance(node, TypeInfo) else checked_type(node) is not None

    @cached_property
    def _holders(self) -> set[str]:
        """The short names, as mypy's messages have them, of the classes through which a checked function is reached."""
        words: dict[str, set[str]] = {}
        for info in self._code.classes:
            types = [symbol.type for base in own_classes(info) for symbol in base.names.values()]
            words.setdefault(info.name, set()).update(*map(_class_names, (*types, info.typeddict_type)))
        found = {name.rpartition(".")[2] for name in names.CHECKED_CLASSES}
        while more := {name for name, used in words.items() if used & found} - found:
            found |= more
        return found

    @cached_property
    def _reached(self) -> set[Part]:
        """The verified functions, and the definitions that they name, directly or not."""
        defining: dict[str, list[Part]] = {}
        pending = []
        for module in self._code.modules:
            for part in module.parts:
                for fullname in _defined(part):
                    defining.setdefault(fullname, []).append(part)
                pending += [part] if any(map(marking, part.decorated)) else []
        reached = set(pending)
        while pending:
            for node in pending.pop().expressions:
                spelled = f"{getattr(node, 'fullname', '')} {self._code.types.get(node)}"
                for fullname in _DOTTED.findall(spelled) if isinstance(node, RefExpr) else ():
                    new = [part for part in defining.pop(fullname, ()) if part not in reached]
                    reached.update(new)
                    pending += new
        return reached

    def _is_ours(self, node: Expression) -> bool:
        if isinstance(node, CallExpr) and self._is_ours(node.callee):
            return True
        return "typedp." in f"{getattr(node, 'fullname', '')} {self._code.types.get(node)}"


def _lines(function: FuncDef) -> range:
    return range(function.line, (function.end_line or function.line) + 1)


def _class_names(typ: Type | None) -> set[str]:
    """Those in a type. Of a function's, those in its result."""
    proper = get_proper_type(typ)
    if isinstance(proper, FunctionLike):
        return set().union(*(_class_names(item.ret_type) for item in proper.items))
    return {name.rpartition(".")[2] for name in _DOTTED.findall(str(proper))}


def _defined(part: Part) -> Iterator[str]:
    for statement in part.statements:
        if isinstance(statement, nodes.FuncDef | nodes.ClassDef):
            yield statement.fullname
        elif isinstance(statement, nodes.AssignmentStmt):
            targets = (item for target in statement.lvalues for item in getattr(target, "items", [target]))
            yield from (item.fullname for item in targets if isinstance(item, RefExpr) and item.kind == nodes.GDEF)


def _expressions_at(part: Part, error: Diagnostic) -> Iterator[Expression]:
    first, last = error.span.line, error.span.end_line or error.span.line
    return (node for node in part.expressions if node.line <= last and first <= (node.end_line or node.line))


def _statement_lines(part: Part, error: Diagnostic) -> tuple[int, int]:
    """Where an ignore comment for this error may stand."""
    spans = [(node.line, node.end_line or node.line) for node in _expressions_at(part, error)]
    headers = [item for item in part.statements if type(item) is nodes.FuncDef]
    spans += [(item.line, item.body.line - 1) for item in headers if item.line <= error.span.line < item.body.line]
    lines = [error.span.line, *(line for span in spans for line in span if line > 0)]
    return min(lines), max(lines)
