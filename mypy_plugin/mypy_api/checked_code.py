"""The project's code as mypy understood it, kept for the gate. mypy empties each tree once it has checked it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mypy import nodes
from mypy.nodes import Decorator, Expression, MemberExpr, MypyFile, RefExpr, Statement, SymbolNode, TypeInfo
from mypy.server.subexpr import get_subexpressions
from mypy.types import CallableType, Instance, TupleType, Type, TypeType, TypeVarType, UnionType, get_proper_type

from .syntax import blocks_of, definitions_in, statements_in


@dataclass(eq=False)
class Part:
    """A top-level statement, with all that is inside it."""

    first: int
    statements: list[Statement]
    expressions: list[Expression]
    decorated: dict[Decorator, list[Expression]]
    """The decorated functions and methods, each with its own expressions."""


class CheckedModule:
    def __init__(self, tree: MypyFile) -> None:
        self.tree = tree
        self.parts = [_part(statement) for statement in tree.defs]
        self.skipped = [
            range(block.line, (block.end_line or block.line) + 1)
            for statement in self.statements
            for block in blocks_of(statement)
            if block.is_unreachable and block.body
        ]
        """The lines that mypy takes to be unreachable without looking at them."""
        if tree.defs and isinstance(last := tree.defs[-1], nodes.AssertStmt):  # it drops what follows a false one
            self.skipped.append(range((last.end_line or last.line) + 1, 2**31))

    @property
    def statements(self) -> Iterator[Statement]:
        return (statement for part in self.parts for statement in part.statements)

    def part_at(self, line: int) -> Part | None:
        index = bisect_right(self.parts, line, key=lambda part: part.first)
        return self.parts[index - 1] if index else None


def _part(statement: Statement) -> Part:
    first = min(node.line for node in (statement, *getattr(statement, "decorators", ())))
    decorated = {item: get_subexpressions(item) for item in definitions_in([statement])}
    expressions = decorated[statement] if isinstance(statement, Decorator) else get_subexpressions(statement)
    return Part(first, list(statements_in([statement], nested=True)), expressions, decorated)


@dataclass(eq=False, repr=False)
class CheckedCode:
    modules: list[CheckedModule] = field(default_factory=list)
    trees: Mapping[str, MypyFile] = field(default_factory=dict)
    """Every module's names, those of libraries too."""
    types: Mapping[Expression, Type] = field(default_factory=dict)

    @cached_property
    def classes(self) -> list[TypeInfo]:
        found = (item for module in self.modules for item in module.statements if type(item) is nodes.ClassDef)
        return [item.info for item in found if item.info]

    def classes_of(self, receiver: Expression) -> list[TypeInfo] | None:
        """The classes that an expression may be, or be an instance of. None if its type does not say."""
        return _classes(self.types.get(receiver))

    def symbols(self, node: Expression) -> list[SymbolNode]:
        """What a name or an attribute refers to, by the type of its owner."""
        if isinstance(node, RefExpr) and node.node is not None:
            return [node.node]
        return self.members(node.expr, node.name) if isinstance(node, MemberExpr) else []

    def members(self, owner: Expression, name: str) -> list[SymbolNode]:
        if isinstance(owner, RefExpr) and isinstance(owner.node, MypyFile):
            found = [owner.node.names.get(name)]
        else:
            found = [info.get(name) for info in self.classes_of(owner) or ()]
        return [symbol.node for symbol in found if symbol is not None and symbol.node is not None]


def _classes(typ: Type | None) -> list[TypeInfo] | None:
    match proper := get_proper_type(typ):
        case Instance():
            return None if proper.type.fallback_to_any or proper.type.fullname == "builtins.object" else [proper.type]
        case TupleType():
            return [proper.partial_fallback.type]
        case TypeType():
            return _classes(proper.item)
        case TypeVarType():
            return _classes(proper.upper_bound)
        case CallableType() if proper.is_type_obj():
            return [proper.type_object()]
        case UnionType():
            options = [_classes(item) for item in proper.relevant_items() if str(item) != "None"]
            return None if None in options else [info for option in options for info in option or ()]
    return None
