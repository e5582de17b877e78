"""A function's own code as text that layout, comments and Python's version do not change, and the names it uses."""

from __future__ import annotations

import ast
import linecache
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import NamedTuple, TypeAlias

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_DOTTED_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.\w+)*")


class SourceForm(NamedTuple):
    text: str
    names: tuple[str, ...]
    """What it reads from outside, with the attributes that follow, as in "config.limits.rows"."""
    imports: tuple[str, ...] = ()
    """What it imports as it runs, as "module" or "module:name"."""


def source_form(function: FunctionType) -> SourceForm:
    """From the source. Where that is missing or is not what was imported, from bytecode, which varies with Python."""
    return _form(function.__code__, _source(function))


def definition_of(function: FunctionType) -> ast.FunctionDef | None:
    """None where the source is missing, or is not what was imported."""
    code, (definitions, compiled) = function.__code__, _parsed(_source(function))
    found = definitions.get((code.co_name, code.co_firstlineno), []) if code in compiled else []
    return next((node for node in found if isinstance(node, ast.FunctionDef)), None)


def _source(function: FunctionType) -> str:
    linecache.checkcache(function.__code__.co_filename)
    return "".join(linecache.getlines(function.__code__.co_filename, function.__globals__))


@lru_cache(maxsize=1024)
def _form(code: CodeType, source: str) -> SourceForm:
    definitions, compiled = _parsed(source)
    if code not in compiled or not (nodes := definitions.get((code.co_name, code.co_firstlineno))):
        names = dict.fromkeys(name for inner in nested_code(code) for name in (*inner.co_names, *inner.co_freevars))
        return SourceForm(_bytecode(code), (*names, *(f"{owner}.{name}" for owner in names for name in names)))
    # Lambdas that share a line stand for one another.
    inside = [part for node in nodes for part in ast.walk(node)]
    names = dict.fromkeys(name for node in nodes for name in (*_free_names(node, frozenset()), *_quoted_names(node)))
    imports = [module for part in inside for module in _imported(part)]
    return SourceForm(canonical_text(nodes), tuple(names), tuple(imports))


@lru_cache(maxsize=64)
def _parsed(source: str) -> tuple[dict[tuple[str, int], list[_Function]], set[CodeType]]:
    try:
        with warnings.catch_warnings(action="ignore"):  # the import has given them already
            tree = ast.parse(source)
            module = compile(tree, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return {}, set()
    definitions: dict[tuple[str, int], list[_Function]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            definitions.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            definitions[node.name, first] = [node]
    return definitions, set(nested_code(module))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _bytecode(value: object) -> str:
    if isinstance(value, CodeType):
        return repr((value.co_code, value.co_names, value.co_varnames, [*map(_bytecode, value.co_consts)]))
    return repr(sorted(map(repr, value))) if isinstance(value, frozenset) else canonical_text(value)


def canonical_text(node: object) -> str:
    """Unlike `ast.dump`, it leaves out empty fields, which is how new versions of Python add theirs."""
    if isinstance(node, list):
        return f"[{','.join(canonical_text(item) for item in node if not _is_docstring(item))}]"
    if isinstance(node, ast.Constant):
        return canonical_text(node.value)
    if isinstance(node, ast.JoinedStr):  # versions split the plain text of an f-string differently
        parts = (
            str(part.value).encode("utf-8", "surrogatepass").hex()
            if isinstance(part, ast.Constant)
            else f"{{{canonical_text(part)}}}"
            for part in node.values
        )
        return f"f({''.join(parts)})"
    if isinstance(node, ast.AST):
        fields = [(name, value) for name, value in ast.iter_fields(node) if name != "ctx" and value not in (None, [])]
        return f"{type(node).__name__}({','.join(f'{name}={canonical_text(value)}' for name, value in sorted(fields))})"
    return hex(node) if type(node) is int else ascii(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def names_read(node: ast.AST) -> Iterator[str]:
    """What any code reads from outside, also in the quoted annotations and formulas of its functions."""
    yield from _free_names(node, frozenset())
    yield from (name for part in ast.walk(node) if isinstance(part, _Function) for name in _quoted_names(part))


def _free_names(node: ast.AST, local: frozenset[str]) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return
    if (dotted := _dotted(node)) is not None:
        yield from [dotted] * (dotted.partition(".")[0] not in local)
    elif isinstance(node, _Function):
        body = [node.body] if isinstance(node, ast.Lambda) else node.body
        inner = local.union(_parameters(node), *map(_assigned, body))
        shared = (part.names for part in ast.walk(node) if isinstance(part, ast.Global | ast.Nonlocal))
        inner = inner.difference(*shared)
        for child in ast.iter_child_nodes(node):
            yield from _free_names(child, inner if child in body else local)
    elif isinstance(node, _Comprehension):
        yield from _free_names(node.generators[0].iter, local)
        inner = local.union(*(_assigned(generator.target) for generator in node.generators))
        for child in ast.iter_child_nodes(node):
            yield from _free_names(child, inner)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _free_names(child, local)


def _dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        return (owner := _dotted(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _parameters(node: _Function) -> set[str]:
    return {part.arg for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)}


def _assigned(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif not isinstance(node, ast.Lambda | _Comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _quoted_names(node: _Function) -> Iterator[str]:
    """Those in the formulas of a decorator or an annotation, as in `epsilon="rounds * STEP"`."""
    if isinstance(node, ast.Lambda):
        return
    annotations = [part.annotation for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)]
    for head in filter(None, (*node.decorator_list, *annotations, node.returns)):
        for part in ast.walk(head):
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                found = _DOTTED_NAME.findall(part.value)
                yield from (name for name in found if name.partition(".")[0] not in _parameters(node))


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        return [f"{module}:{name.name}" for name in node.names]
    return [name.name for name in node.names] if isinstance(node, ast.Import) else []
