"""What a file declares, read with `ast` and without mypy, so that the gate can tell what mypy did not verify."""

from __future__ import annotations

import ast
import io
import operator
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import decode_source
from typing import NamedTuple

from typedp.verdicts import Diagnostic, Note, Span

MAX_BITS = 1_000_000
MAX_BYTES = 5_000_000
MAX_DEPTH = 400
MAX_NESTED_LOOPS = 8
MAX_STATEMENTS = 5_000

_KINDS = ("analysis", "transform", "mechanism")
_GROWING = {ast.Add: operator.add, ast.Mult: operator.mul, ast.Pow: operator.pow, ast.LShift: operator.lshift}
_IGNORE = re.compile(r"#\s*type:\s*ignore")
_SILENCING = re.compile(
    r"#\s*mypy:.*(ignore.errors|disable.error.code|strict.optional|always.(true|false)|check.untyped)"
)
Function = ast.FunctionDef | ast.AsyncFunctionDef


class Definition(NamedTuple):
    name: str
    first: int
    """The line of its first decorator."""
    line: int
    last: int
    kind: str | None
    """Which of typedp's decorators it seems to have."""
    annotated: bool


class Import(NamedTuple):
    module: str
    level: int = 0
    members: tuple[str, ...] = ()


@dataclass(eq=False, repr=False)
class Inventory:
    path: str
    imports: list[Import] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    ignored_lines: list[int] = field(default_factory=list)
    faults: list[Diagnostic] = field(default_factory=list)
    """What keeps the file from being verified, whatever mypy says."""
    fatal: bool = False
    """Whether mypy must not be run on it at all."""
    muted: bool = False
    """Whether a comment switches errors off for the whole file."""
    text: str | None = None
    """The source for mypy to read instead: comments outside marked functions no longer hide errors in it."""

    @property
    def is_marked(self) -> bool:
        return any(item.kind for item in self.definitions)

    def excuses(self, line: int, first: int, last: int) -> bool:
        """Whether the author has not asked for errors on a line, of a statement from `first` to `last`."""
        unannotated = any(item.first <= line <= item.last and not item.annotated for item in self.definitions)
        return self.muted or unannotated or any(first <= ignored <= last for ignored in self.ignored_lines)

    def fail(self, line: int, message: str, advice: str) -> None:
        self.faults.append(Diagnostic(self.path, Span(line), "dp-unchecked", message, (Note(Span(line), advice),)))


def take_inventory(path: str, source: bytes) -> Inventory:
    inventory = Inventory(path)
    try:
        if len(source) > MAX_BYTES:
            raise MemoryError
        tree = ast.parse(source)
    except (RecursionError, MemoryError):
        return _too_large(inventory, 1, f"This file is over {MAX_BYTES} bytes, or nests too deep to parse")
    except (SyntaxError, ValueError) as error:
        line, text = getattr(error, "lineno", None) or 1, getattr(error, "msg", str(error))
        inventory.faults.append(Diagnostic(path, Span(line), "syntax", text[:1].upper() + text[1:]))
        inventory.fatal = True
        return inventory
    statements = list(_statements(tree))
    modules, decorators = _imported_names(statements)
    if (b"**" in source or b"<<" in source) and (line := _huge_number(statements)) is not None:
        inventory.fail(line, f"mypy would compute this number, which has over {MAX_BITS} bits", "Use a smaller one")
        inventory.fatal = True
        return inventory
    for node in statements:
        if isinstance(node, ast.Import):
            inventory.imports += [Import(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            inventory.imports.append(Import(node.module or "", node.level, tuple(alias.name for alias in node.names)))
        elif isinstance(node, Function):
            kind = next(
                filter(None, (_kind(decorator, modules, decorators) for decorator in node.decorator_list)), None
            )
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            parameters = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
            annotated = node.returns is not None or any(parameter.annotation for parameter in parameters)
            inventory.definitions.append(
                Definition(node.name, first, node.lineno, node.end_lineno or first, kind, annotated)
            )
            if kind is not None and (reason := _excess(node)):
                return _too_large(inventory, node.lineno, f'"{node.name}" is too complex to verify: {reason}')
            if kind is None and (modules or decorators) and any(map(_switches_checking_off, node.decorator_list)):
                inventory.fail(node.lineno, f'no_type_check hides the body of "{node.name}"', "Remove the decorator")
    if b"ignore" in source or b"mypy:" in source:
        _read_comments(inventory, decode_source(source), tree.body[0].lineno if tree.body else 0)
    return inventory


def _too_large(inventory: Inventory, line: int, message: str) -> Inventory:
    inventory.fail(line, message, "Split it into smaller parts")
    inventory.fatal = True
    return inventory


def _statements(root: ast.AST) -> Iterator[ast.AST]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        for name in ("body", "orelse", "finalbody", "handlers", "cases"):
            pending += getattr(node, name, ())


def _imported_names(statements: list[ast.AST]) -> tuple[set[str], dict[str, str]]:
    """The file's names for typedp's modules, and for its decorators."""
    modules: set[str] = set()
    decorators: dict[str, str] = {}
    for node in statements:
        if isinstance(node, ast.Import):
            modules |= {alias.asname or "typedp" for alias in node.names if alias.name.partition(".")[0] == "typedp"}
        elif isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "typedp":
            for alias in node.names:
                kinds = _KINDS if alias.name == "*" else [alias.name] * (alias.name in _KINDS)
                decorators |= {alias.asname or kind: kind for kind in kinds}
    return modules, decorators


def _kind(decorator: ast.expr, modules: set[str], decorators: dict[str, str]) -> str | None:
    keywords = {keyword.arg for keyword in decorator.keywords} if isinstance(decorator, ast.Call) else set()
    source = decorator.func if isinstance(decorator, ast.Call) else decorator
    if isinstance(source, ast.Name) and source.id in decorators:
        return decorators[source.id]
    last = source.attr if isinstance(source, ast.Attribute) else source.id if isinstance(source, ast.Name) else None
    while isinstance(source, ast.Attribute):
        source = source.value
    if last in _KINDS and isinstance(source, ast.Name) and source.id in modules:
        return last
    # Another module may hand the decorator on.
    return last if last == "analysis" and keywords & {"epsilon", "rho"} else None


def _switches_checking_off(decorator: ast.expr) -> bool:
    return getattr(decorator, "attr", getattr(decorator, "id", None)) == "no_type_check"


def _excess(function: Function) -> str | None:
    """mypy's own time is exponential in the nesting of loops, so this is refused before it runs."""
    statements = 0
    pending: list[tuple[ast.AST, int, int]] = [(function, 0, 0)]
    while pending:
        node, depth, loops = pending.pop()
        statements += isinstance(node, ast.stmt)
        loops += isinstance(node, ast.For | ast.While)
        if depth > MAX_DEPTH:
            return f"it nests more than {MAX_DEPTH} deep"
        if loops > MAX_NESTED_LOOPS:
            return f"it nests more than {MAX_NESTED_LOOPS} loops"
        if statements > MAX_STATEMENTS:
            return f"it has more than {MAX_STATEMENTS} statements"
        # Only a long statement can hold a deep expression.
        short = isinstance(node, ast.expr) and node.lineno == node.end_lineno and (node.end_col_offset or 0) < MAX_DEPTH
        pending += () if short else [(child, depth + 1, loops) for child in ast.iter_child_nodes(node)]
    return None


def _huge_number(statements: list[ast.AST]) -> int | None:
    """The line of an assignment such as `x = 9**9**9`. mypy folds whole numbers, however long that takes."""
    known: dict[str, int] = {}

    def fold(node: ast.expr | None) -> int | None:
        match node:
            case ast.Constant(int() as value):
                return value
            case ast.Name(name):
                return known.get(name)
            case ast.BinOp(op=op) if (left := fold(node.left)) is not None and (right := fold(node.right)) is not None:
                sizes = {ast.Pow: (left.bit_length() - 1) * right, ast.LShift: right}
                if sizes.get(type(op), left.bit_length()) > MAX_BITS:
                    raise OverflowError
                return int(_GROWING[type(op)](left, right)) if type(op) in _GROWING else None
        return None

    assignments = [node for node in statements if isinstance(node, ast.Assign | ast.AnnAssign)]
    for node in sorted(assignments, key=lambda node: node.lineno):
        try:
            value = fold(node.value)
        except OverflowError:
            return node.lineno
        except RecursionError:
            continue
        if value is not None and isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            known[node.target.id] = value
    return None


def _read_comments(inventory: Inventory, source: str, first_statement: int) -> None:
    lines = source.split("\n")
    marked = [range(item.first, item.last + 1) for item in inventory.definitions if item.kind]
    silencing = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT and _IGNORE.search(token.string):
            inventory.ignored_lines.append(number := token.start[0])
            if number < first_statement:
                silencing.append((number, "This comment tells mypy to ignore the whole file"))
            if not any(number in own for own in marked):
                lines[number - 1] = lines[number - 1][: token.start[1]] + _IGNORE.sub("# ", token.string)
    # mypy reads its settings from any line that starts like one, even inside a string.
    for number, line in enumerate(lines, 1):
        if _SILENCING.match(line):
            silencing.append((number, "This setting keeps mypy from checking all of the file"))
            lines[number - 1] = line.replace("mypy:", "mypy ", 1)
    for number, message in silencing if marked else ():
        inventory.fail(number, message, "Remove it")
    inventory.muted = bool(silencing)
    if (text := "\n".join(lines)) != source:
        inventory.text = text
