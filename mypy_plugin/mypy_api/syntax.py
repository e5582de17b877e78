"""Walking mypy's tree by hand, since its visitor classes cannot be subclassed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from mypy import nodes
from mypy.nodes import Decorator, Expression, FuncDef, NameExpr, Statement
from mypy.patterns import AsPattern, ClassPattern, MappingPattern, OrPattern, Pattern, SequencePattern, StarredPattern
from mypy.server.subexpr import get_subexpressions


def blocks_of(statement: Statement) -> list[nodes.Block]:
    """The blocks of a compound statement that run in the same scope."""
    blocks: list[nodes.Block | None]
    match statement:
        case nodes.IfStmt():
            blocks = [*statement.body, statement.else_body]
        case nodes.ForStmt() | nodes.WhileStmt():
            blocks = [statement.body, statement.else_body]
        case nodes.TryStmt():
            blocks = [statement.body, *statement.handlers, statement.else_body, statement.finally_body]
        case nodes.WithStmt():
            blocks = [statement.body]
        case nodes.MatchStmt():
            blocks = list(statement.bodies)
        case _:
            blocks = [statement] if isinstance(statement, nodes.Block) else []
    return [block for block in blocks if block is not None]


def statements_in(statements: Iterable[Statement], *, nested: bool = False) -> Iterator[Statement]:
    """Every statement of a scope; with `nested`, also those of the functions and classes in it."""
    pending = list(statements)[::-1]
    while pending:
        yield (statement := pending.pop())
        inner = [part for block in blocks_of(statement) for part in block.body]
        pending += reversed(inner or (nested and _definition_body(statement)) or [])


def _definition_body(statement: Statement) -> list[Statement]:
    match statement:
        case FuncDef():
            return statement.body.body
        case Decorator():
            return [statement.func]
        case nodes.OverloadedFuncDef():
            return [*statement.items, *([statement.impl] if statement.impl else [])]
        case nodes.ClassDef():
            return statement.defs.body
    return []


def definitions_in(statements: Iterable[Statement]) -> Iterator[Decorator]:
    """The decorated functions and methods that are not inside a function."""
    for statement in statements_in(statements):
        if isinstance(statement, Decorator):
            yield statement
        elif isinstance(statement, nodes.ClassDef | nodes.OverloadedFuncDef):
            yield from definitions_in(_definition_body(statement))


def target_names(target: Expression | None) -> list[str]:
    if isinstance(target, nodes.TupleExpr | nodes.ListExpr):
        return [name for item in target.items for name in target_names(item)]
    if isinstance(target, nodes.StarExpr):
        return target_names(target.expr)
    return [target.name] if isinstance(target, NameExpr) else []


def pattern_parts(pattern: Pattern) -> Iterator[Pattern | NameExpr]:
    """A pattern, the patterns in it, and the names that they bind."""
    inner: list[Pattern | NameExpr | None] = []
    match pattern:
        case AsPattern():
            inner = [pattern.pattern, pattern.name]
        case OrPattern() | SequencePattern():
            inner = list(pattern.patterns)
        case StarredPattern():
            inner = [pattern.capture]
        case MappingPattern():
            inner = [*pattern.values, pattern.rest]
        case ClassPattern():
            inner = [*pattern.positionals, *pattern.keyword_values]
    yield pattern
    for part in inner:
        if part is not None:
            yield from [part] if isinstance(part, NameExpr) else pattern_parts(part)


def bindings_in(
    statements: list[Statement], expressions: Iterable[Expression], *, nested: bool = True
) -> dict[str, list[Expression | None]]:
    """For each name that a scope binds: the expression of each plain assignment, and None for any other binding."""
    found: dict[str, list[Expression | None]] = {}
    for statement in statements_in(statements, nested=nested):
        others: list[Expression | None] = []
        match statement:
            case nodes.AssignmentStmt() if not isinstance(statement.rvalue, nodes.TempNode):
                for target in statement.lvalues:
                    if isinstance(target, NameExpr):
                        found.setdefault(target.name, []).append(statement.rvalue)
                    else:
                        others.append(target)
            case nodes.OperatorAssignmentStmt():
                others = [statement.lvalue]
            case nodes.ForStmt():
                others = [statement.index]
            case nodes.WithStmt():
                others = list(statement.target)
            case nodes.TryStmt():
                others = list(statement.vars)
            case nodes.MatchStmt():
                others = [part for p in statement.patterns for part in pattern_parts(p) if isinstance(part, NameExpr)]
            case nodes.GlobalDecl() | nodes.NonlocalDecl():
                others = [NameExpr(name) for name in statement.names]
        for name in (name for target in others for name in target_names(target)):
            found.setdefault(name, []).append(None)
    for expression in expressions:
        if isinstance(expression, nodes.AssignmentExpr):
            found.setdefault(expression.target.name, []).append(None)
    return found


@lru_cache(maxsize=256)
def locals_of(function: nodes.FuncItem) -> frozenset[str]:
    """The names that a function binds itself, which hide those of the scopes around it."""
    found, elsewhere = {argument.variable.name for argument in function.arguments}, set()
    statements = list(statements_in(function.body.body))
    parts = get_subexpressions(function.body)
    nested = [item for item in (*statements, *parts) if isinstance(item, nodes.FuncItem | Decorator | nodes.ClassDef)]
    inner = {part for item in nested for part in get_subexpressions(item)}
    for statement in statements:
        if isinstance(statement, nodes.GlobalDecl | nodes.NonlocalDecl):
            elsewhere.update(statement.names)
        elif isinstance(statement, nodes.Import | nodes.ImportFrom):
            written = statement.ids if isinstance(statement, nodes.Import) else statement.names
            found.update(alias or name.partition(".")[0] for name, alias in written)
        elif isinstance(statement, FuncDef | Decorator | nodes.OverloadedFuncDef | nodes.ClassDef):
            found.add(statement.name)
    found.update(bindings_in(function.body.body, (part for part in parts if part not in inner), nested=False))
    return frozenset(name.rstrip("'") for name in found - elsewhere)
