"""Evaluating the expression that a constant is bound to."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import classes, operations
from .modules import COMPREHENSIONS, Binding, Function, Module, parameters_of
from .operations import MAX_SIZE, Once, TooLarge, Unsupported, hashed, items_of
from .values import (
    AS_PARAMETER,
    CONTAINERS,
    Enumeration,
    External,
    Frozen,
    Member,
    NotConstant,
    Row,
    RowClass,
    Unknown,
    held_by,
    immutable_parts,
    is_plain,
    mutables_in,
)

if TYPE_CHECKING:
    from .table import Table

Locals = Mapping[str, object]
_MAX_STEPS = 300_000
_MAX_CALL_DEPTH = 20


class Evaluation:
    """The evaluation of one constant."""

    def __init__(self, table: Table, name: str, given: Mapping[ast.expr, object] | None = None) -> None:
        """`given` is for a call in an analysis. It has the verifier's numbers among the arguments."""
        self.table, self._name, self._given = table, name, given or {}
        self.whole = given is not None
        """Whether each part must be known. One that is not may run code that changes the lists beside it."""
        self._steps = self._depth = 0
        self._sizes: dict[int, tuple[object, int]] = {}

    def part(self, module: Module, node: ast.expr, local: Locals) -> object:
        """The value, or a stand-in that says why there is none."""
        try:
            return self.value(module, node, local)
        except NotConstant as reason:
            if self.whole:
                raise
            return Unknown(reason.why, reason.rebound)

    def value(self, module: Module, node: ast.expr, local: Locals, *, lazy: bool = False) -> Any:
        """`lazy` allows an iterator, for a caller that uses it up."""
        try:
            self._spend(1)
            value = self._given[node] if node in self._given else self._evaluate(module, node, local)
            if isinstance(value, Unknown):
                value.fail()
            if isinstance(value, Once) and not lazy:
                fault = "is an iterator, which is empty after one use"
                raise NotConstant(f"{self._start(module, node)} {fault}. Put it in tuple(...)")
            if self._size(value) > MAX_SIZE:
                raise TooLarge
            return value
        except TooLarge:
            fault = "is too large to compute"
        except (Unsupported, TypeError, AttributeError, RecursionError):
            fault = "is known only when the program runs"
        except (ArithmeticError, ValueError, LookupError):
            fault = "fails"
        raise NotConstant(f"{self._start(module, node)} {fault}. Write its value out, or {AS_PARAMETER}")

    def _start(self, module: Module, node: ast.expr) -> str:
        return f'"{self._name}" is not a constant, since {module.quote(node)} at {module.place(node)}'

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise TooLarge

    def _size(self, value: object) -> int:
        """Counted as a tree, since hashing and comparing walk a shared part each time."""
        if isinstance(value, str):
            return 1 + len(value) // 8
        if isinstance(value, Once):
            self._spend(len(value.items) // 8)
        if not isinstance(value, (*CONTAINERS, Frozen)):
            return 1
        if id(value) not in self._sizes:
            parts = [*held_by(value), *(value if isinstance(value, dict) else ())]
            self._spend(len(parts) // 8)
            self._sizes[id(value)] = value, 1 + sum(map(self._size, parts))
        return self._sizes[id(value)][1]

    def _evaluate(self, module: Module, node: ast.expr, local: Locals) -> object:
        def value(child: ast.expr) -> Any:
            return self.value(module, child, local)

        match node:
            case ast.Constant():
                return operations.checked_number(node.value)
            case ast.Name() if node.id in local:
                return local[node.id]
            case ast.Name() if self.table.is_only_imported(module, node) and not _is_mangled(module, node, node.id):
                return self.table.at(module, node)
            case ast.Attribute() if not _is_mangled(module, node, node.attr):
                return self.table.attribute(value(node.value), node.attr)
            case ast.BinOp():
                return operations.binary(node.op, value(node.left), value(node.right))
            case ast.UnaryOp(ast.USub()):
                return operations.negated(value(node.operand))
            case ast.UnaryOp(ast.UAdd()):
                return operations.binary(ast.Mult(), value(node.operand), 1)
            case ast.UnaryOp(ast.Not()):
                return not _truth(value(node.operand))
            case ast.BoolOp():
                for operand in node.values[:-1]:
                    if _truth(result := value(operand)) == isinstance(node.op, ast.Or):
                        return result
                return value(node.values[-1])
            case ast.Compare():
                sides = [value(side) for side in (node.left, *node.comparators)]
                return all(map(_compare, node.ops, sides, sides[1:]))
            case ast.IfExp():
                return self._choice(module, node, local)
            case ast.Tuple():
                return tuple(self._items(module, node.elts, local))
            case ast.List():
                return self._items(module, node.elts, local)
            case ast.Set():
                return set(map(hashed, self._items(module, node.elts, local)))
            case ast.Dict():
                made: dict[object, object] = {}
                for key, item in zip(node.keys, node.values, strict=True):
                    made |= {**value(item)} if key is None else {hashed(value(key)): self.part(module, item, local)}
                return made
            case ast.DictComp():
                passes = self._passes(module, node.generators, local)
                return {hashed(self.value(module, node.key, own)): self.part(module, node.value, own) for own in passes}
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                items = [self.part(module, node.elt, own) for own in self._passes(module, node.generators, local)]
                if isinstance(node, ast.SetComp):
                    return set(map(hashed, items))
                return items if isinstance(node, ast.ListComp) else Once(items)
            case ast.Subscript():
                return _item(value(node.value), value(node.slice))
            case ast.Slice():
                return slice(*(end and value(end) for end in (node.lower, node.upper, node.step)))
            case ast.JoinedStr():
                return "".join(map(value, node.values))
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return operations.call_function("builtins.str", [value(node.value)], {})
            case ast.Call():
                return self._call(module, node, local)
        raise Unsupported

    def _choice(self, module: Module, node: ast.IfExp, local: Locals) -> object:
        if not isinstance(test := self.part(module, node.test, local), Unknown):
            return self.value(module, node.body if _truth(test) else node.orelse, local)
        options = [self.part(module, option, local) for option in (node.body, node.orelse)]
        return next((o for o in options if isinstance(o, Unknown) and o.rebound), Unknown(test.why))

    def _items(self, module: Module, nodes: Sequence[ast.expr], local: Locals) -> list[object]:
        found: list[object] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                found += items_of(self.value(module, node.value, local, lazy=True))
            else:
                found.append(self.part(module, node, local))
        return found

    def _passes(self, module: Module, clauses: Sequence[ast.comprehension], local: Locals) -> Iterator[Locals]:
        if not clauses:
            yield local
            return
        for item in items_of(self.value(module, clauses[0].iter, local, lazy=True)):
            self._spend(1)
            own = {**local, **unpacked(clauses[0].target, item)}
            if all(_truth(self.value(module, test, own)) for test in clauses[0].ifs):
                yield from self._passes(module, clauses[1:], own)

    def _call(self, module: Module, node: ast.Call, local: Locals) -> object:
        arguments: list[object] = []
        if isinstance(node.func, ast.Attribute):
            if _is_mangled(module, node.func, node.func.attr):
                raise Unsupported
            owner = self.value(module, node.func.value, local)
            if isinstance(owner, str | list | dict | set) and not node.keywords:
                return operations.call_method(owner, node.func.attr, self._items(module, node.args, local))
            if isinstance(owner, Frozen | Row) and (method := classes.method_of(self.table, owner, node.func.attr)):
                arguments.append(owner)
            callee = method if arguments else self.table.attribute(owner, node.func.attr)
        else:
            callee = self.value(module, node.func, local)
        if isinstance(callee, Unknown):
            callee.fail()
        fullname = callee.fullname if isinstance(callee, External | Binding) else ""
        if fullname in classes.FUNCTIONAL:
            return classes.made_by_call(self, module, node, local, fullname)
        is_function = isinstance(callee, External) or fullname.startswith("typedp.")
        if is_function and not operations.is_known(fullname) and fullname != "dataclasses.replace":
            raise Unsupported
        for source in node.args:
            lazy = is_function and isinstance(source, (ast.Call, *COMPREHENSIONS))
            arguments += (
                [self.value(module, source, local, lazy=True)] if lazy else self._items(module, [source], local)
            )
        options: dict[str, object] = {}
        for keyword in node.keywords:
            given = self.part(module, keyword.value, local)
            options |= {keyword.arg: given} if keyword.arg else {**self.value(module, keyword.value, local)}
        if fullname == "dataclasses.replace" and len(arguments) == 1 and isinstance(old := arguments[0], Frozen):
            return classes.instance(self, old.cls, [], old.fields | options)
        if is_function:
            return operations.call_function(fullname, arguments, options)
        if isinstance(callee, RowClass) or (isinstance(callee, Binding) and isinstance(callee.node, ast.ClassDef)):
            return classes.instance(self, callee, arguments, options)
        if isinstance(callee, Binding) and isinstance(callee.node, ast.FunctionDef) and not callee.node.decorator_list:
            return self.result_of(callee.module, callee.node, arguments, options)
        raise Unsupported

    def result_of(
        self, module: Module, function: ast.FunctionDef, arguments: Sequence[object], options: Mapping[str, object]
    ) -> object:
        """What a function returns, if its body only assigns names, tests them and returns."""
        signature, deferred = function.args, (ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Global, ast.Nonlocal)
        if signature.vararg or signature.kwarg or any(isinstance(part, deferred) for part in ast.walk(function)):
            raise Unsupported
        self.table.require_unchanged(module, function)
        positional = [parameter.arg for parameter in [*signature.posonlyargs, *signature.args]]
        defaults = dict(zip(positional[::-1], signature.defaults[::-1], strict=False))
        defaults |= {p.arg: d for p, d in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if d}
        local = {name: self.shared_part(module, default) for name, default in defaults.items()}
        local |= dict(zip(positional[: len(arguments)], arguments, strict=True)) | dict(options)
        if local.keys() != {parameter.arg for parameter in parameters_of(function)} or self._depth > _MAX_CALL_DEPTH:
            raise Unsupported
        is_one_return = all(isinstance(statement, ast.Return | ast.Expr) for statement in function.body)
        whole, self.whole = self.whole, self.whole or not is_one_return or bool(mutables_in(tuple(local.values())))
        self._depth += 1
        try:
            return next(self._results(module, function.body, local), None)
        finally:
            self._depth -= 1
            self.whole = whole

    def _results(self, module: Module, statements: Sequence[ast.stmt], local: dict[str, object]) -> Iterator[object]:
        """Run the statements, and give what a `return` does."""
        for statement in statements:
            match statement:
                case ast.Return(result) if result is not None:
                    yield self.value(module, result, local)
                case ast.Assign([target], source) | ast.AnnAssign(target, _, ast.expr() as source):
                    local |= unpacked(target, self.value(module, source, local))
                case ast.If(test, body, otherwise):
                    holds = _truth(self.value(module, test, local))
                    yield from self._results(module, body if holds else otherwise, local)
                case ast.Assert(test) if _truth(self.value(module, test, local)):
                    pass
                case ast.Expr(ast.Constant()) | ast.Pass():
                    pass
                case _:
                    raise Unsupported

    def shared_part(self, module: Module, node: ast.expr) -> object:
        """A default, or the value of an enum's member: others can reach it without naming the constant."""
        why = f"Other code can change the list, dict or set at {module.place(node)}. Use a tuple there"
        return immutable_parts(self.part(module, node, {}), why)


def unpacked(target: ast.expr, value: object) -> dict[str, object]:
    """What an assignment to this target binds."""
    if isinstance(target, ast.Name):
        return {target.id: value}
    if not isinstance(target, ast.Tuple | ast.List):
        raise Unsupported
    items = [value] * len(target.elts) if isinstance(value, Unknown) else items_of(value)
    parts = [unpacked(part, item) for part, item in zip(target.elts, items, strict=True)]
    return {name: item for part in parts for name, item in part.items()}


def _is_mangled(module: Module, node: ast.expr, name: str) -> bool:
    """In a method, `__share` means a name of that very class."""
    is_private = name.startswith("__") and not name.endswith("__")
    return is_private and isinstance(module.scope_of(node), Function) and ast.ClassDef in map(type, module.around(node))


def _truth(value: object) -> bool:
    if not isinstance(value, (*CONTAINERS, Unknown)) and not is_plain(value):
        raise Unsupported
    return bool(value)


def _compare(op: ast.cmpop, left: object, right: object) -> bool:
    if isinstance(op, ast.Is | ast.IsNot):
        if not (left is None or right is None or (isinstance(left, Member) and isinstance(right, Member))):
            raise Unsupported
        if isinstance(left, External) or isinstance(right, External):
            raise Unsupported
        return (left is right) == isinstance(op, ast.Is)
    for side in (left, right):
        list(map(hashed, side if isinstance(side, CONTAINERS) else [side]))
    if isinstance(left, dict):  # its values are compared too
        list(map(hashed, [*left.values(), *(right.values() if isinstance(right, dict) else ())]))
    if isinstance(right, range) and not isinstance(left, int):
        raise Unsupported  # Python would search it item by item
    return bool(operations.COMPARISONS[type(op)](left, right))


def _item(container: object, index: Any) -> object:
    if isinstance(container, Enumeration) and isinstance(index, str):
        return container.by_name[index]
    if not isinstance(container, tuple | list | dict | str | range | Row):
        raise Unsupported
    if not isinstance(index, slice):
        hashed(index)
    return container[index]
