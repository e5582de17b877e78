"""One walk through a frame's statements. Where paths meet, a variable also depends on what chose between them."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from ..constants.modules import Function as Definition
from ..constants.modules import last_name
from ..constants.values import External
from . import vocabulary as known
from .calls import dispatch, instance_of
from .expressions import NOW, Evaluator
from .graph import Class, Frame, Function, Node, Object, Thing
from .library_calls import call_method, typedp_name
from .model import Model, Sink


class _State(NamedTuple):
    variables: dict[str, Node]
    conditions: tuple[Node, ...]


def walk(model: Model, frame: Frame, conditions: tuple[Node, ...]) -> None:
    _Walker(model, frame, conditions).run()


class _Walker(Evaluator):
    def __init__(self, model: Model, frame: Frame, conditions: tuple[Node, ...]) -> None:
        super().__init__(model, frame, conditions)
        self._entry = conditions
        self._is_live = True
        self._jumps = self._returns = 0
        self._breaks: list[_State] = []
        self._continues: list[_State] = []
        self._attempts: list[_State] | None = None
        """In a `try` block, each state from which a handler may start."""

    def run(self) -> None:
        for name, value in self.frame.parameters.items():
            self.bind(name, value)
        if isinstance(scope := self.frame.scope, ast.Lambda):
            self._return(scope.body, self.value(scope.body))
        else:
            self._block(scope.body)
            self._leave()

    def _leave(self) -> None:
        self.publish()
        self.frame.end.read([self.variables[NOW]])

    def _return(self, place: ast.AST, value: Node) -> None:
        site = self.site(place)
        value = self.model.assign(Node(site, *(item for item in self.conditions if item not in self._entry)), value)
        self.model.assign(self.frame.result, value)
        if self.frame.is_root:
            self.model.releases.append(Sink(site, self.model.whole(site, value), "result"))
        self._leave()

    def _raise(self, node: ast.stmt, *values: Node) -> None:
        self.thrown.read([Node(self.site(node), *values, *self.conditions)])
        self._leave()
        if self._attempts is not None:
            self._attempts.append(self._state())

    def _state(self) -> _State:
        return _State(dict(self.variables), self.conditions)

    def _branch(self, start: _State, body: Sequence[ast.stmt], *conditions: Node) -> list[_State]:
        self.variables, self.conditions, self._is_live = dict(start.variables), (*start.conditions, *conditions), True
        self._block(body)
        return [self._state()] if self._is_live else []

    def _merge(self, node: ast.AST, states: list[_State], outer: tuple[Node, ...], *, jumped: bool) -> None:
        """After a jump on some path, what chose that path still decides whether the rest runs."""
        chosen_by = tuple(dict.fromkeys(item for state in states for item in state.conditions if item not in outer))
        self._is_live, self.conditions = bool(states), (*outer, *chosen_by) if jumped else outer
        if states:
            self.variables = dict(states[0].variables)
        for state in states[1:]:
            for name, value in state.variables.items() - self.variables.items():
                if self.variables.setdefault(name, value) is not value:
                    self.variables[name] = self.model.either(self.site(node), [self.variables[name], value])
                    self.variables[name].read(chosen_by if name != NOW else ())

    def _block(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            if self._is_live:
                self._statement(statement)
                if self._attempts is not None:
                    self._attempts.append(self._state())

    def _statement(self, node: ast.stmt) -> None:
        model = self.model
        match node:
            case ast.Expr(value=ast.Call() as call):
                self.call(call, is_statement=True)
                self._is_live = not self._exits(call.func)
            case ast.Expr():
                self.value(node.value)
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign(value=ast.expr() as given):
                self.assign(node.target, self.value(given))
            case ast.AugAssign():
                self._augment(node)
            case ast.Return():
                self._return(node, Node(self.site(node)) if node.value is None else self.value(node.value))
                self._jumps, self._returns, self._is_live = self._jumps + 1, self._returns + 1, False
            case ast.Break() | ast.Continue():
                (self._breaks if isinstance(node, ast.Break) else self._continues).append(self._state())
                self._jumps, self._is_live = self._jumps + 1, False
            case ast.Raise():
                self._raise(node, *(self.whole(part) for part in (node.exc, node.cause) if part))
                self._is_live = False
            case ast.Assert():
                self._raise(node, *(self.whole(part) for part in (node.test, node.msg) if part))
            case ast.Delete():
                for target in node.targets:
                    if isinstance(target, ast.Subscript):
                        self.assign(target, Node(self.site(target)))
            case ast.If():
                test, jumps, start = self.value(node.test), self._jumps, self._state()
                ends = [*self._branch(start, node.body, test), *self._branch(start, node.orelse, test)]
                self._merge(node, ends, start.conditions, jumped=self._jumps > jumps)
            case ast.Match():
                self._match(node)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.With() | ast.AsyncWith():
                self._with(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._define(node)
            case ast.ClassDef():
                self._define_class(node)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.Global() if self.frame.parent is not None:
                self.elsewhere |= dict.fromkeys(node.names, model.frame_of(self.frame.module))
            case ast.Nonlocal():
                self.elsewhere |= {name: home for name in node.names if (home := self.home_of(name))}

    def _exits(self, callee: ast.expr) -> bool:
        if last_name(callee) not in ("exit", "_exit", "quit"):
            return False
        things = self._settled(callee)
        return bool(things) and all(isinstance(thing, External) and thing.fullname in known.EXITS for thing in things)

    def _settled(self, node: ast.expr) -> list[Thing]:
        value = self.value(node)
        self.model.settle()
        return list(value.things)

    def _augment(self, node: ast.AugAssign) -> None:
        old, added = self.value(node.target), self.value(node.value)
        call = self.new_call(node, added)
        call.method, call.is_statement = "extend", True

        def extend(thing: Thing) -> None:
            if isinstance(thing, Object) and thing.kind in ("list", "dict"):
                call_method(self.model, call, thing)

        self.model.watch(old, extend)
        self.assign(node.target, self.combined(node, node.op, old, added))

    def _match(self, node: ast.Match) -> None:
        subject, site = self.value(node.subject), self.site(node.subject)
        tests, jumps, start = [self.model.whole(site, subject)], self._jumps, self._state()
        ends = [_State(start.variables, (*start.conditions, *tests))]
        for case in node.cases:
            self.variables, self.conditions = dict(start.variables), start.conditions
            for part in ast.walk(case.pattern):
                if isinstance(part, ast.MatchValue):
                    tests.append(self.whole(part.value))
                elif name := getattr(part, "name", None) or getattr(part, "rest", None):
                    self.bind(name, self.model.either(site, [tests[0], subject, self.model.elements(site, subject)]))
            tests += [self.value(case.guard)] if case.guard else []
            ends += self._branch(self._state(), case.body, *tests)
        self._merge(node, ends, start.conditions, jumped=self._jumps > jumps)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        model, site, outer, returns = self.model, self.site(node), self.conditions, self._returns
        source = None if isinstance(node, ast.While) else self.value(node.iter)
        stored = [part.id for part in ast.walk(node) if type(part) is ast.Name and type(part.ctx) is ast.Store]
        heads = {name: Node(site) for name in stored if name not in self.elsewhere and name in self.frame.names}
        heads[NOW] = Node(site)
        for name, head in heads.items():
            self.variables[name] = model.assign(head, self.variables[name]) if name in self.variables else head
        test = Node(site, self.value(node.test) if isinstance(node, ast.While) else source or Node(site))
        start, saved = self._state(), (self._breaks, self._continues)
        self._breaks, self._continues = [], []
        if source is not None and not isinstance(node, ast.While):
            self.assign(node.target, self.elements(node.iter, source))
        ends = [*self._branch(self._state(), node.body, test), *self._continues]
        for state in ends:
            for name, head in heads.items():
                model.assign(head, state.variables.get(name, head))
                head.read(item for item in state.conditions if item not in outer and name != NOW)
        breaks, (self._breaks, self._continues) = self._breaks, saved
        again = [item for state in ends for item in state.conditions if item not in (*outer, test)]
        if breaks or self._returns > returns:  # what ends one round decides whether the next one runs
            test.read(again)
        self._merge(node, [*self._branch(start, node.orelse, test), *breaks], outer, jumped=self._returns > returns)

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        start, jumps, outer = self._state(), self._jumps, (self.thrown, self._attempts)
        self._attempts = attempts = [start]
        self.thrown = caught = Node(self.site(node)) if node.handlers else self.thrown
        ends = self._branch(start, node.body)
        self.thrown, self._attempts = outer
        ends = [state for end in ends for state in self._branch(end, node.orelse, *[caught] * bool(node.handlers))]
        for handler in node.handlers:
            self._merge(node, attempts, start.conditions, jumped=False)
            if handler.name:
                self.bind(handler.name, caught)
            ends += self._branch(self._state(), handler.body, caught)
        is_live = bool(ends)
        self._merge(node, ends or attempts, start.conditions, jumped=self._jumps > jumps)
        self._block(node.finalbody)
        self._is_live &= is_live

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        managers = []
        for item in node.items:
            managers.append(manager := self.value(item.context_expr))
            entered = self.model.assign(self.special(item.context_expr, manager, "__enter__"), manager)
            self._unwrap(manager, entered)
            if item.optional_vars is not None:
                self.assign(item.optional_vars, entered)
        self._block(node.body)
        self._is_live |= any(last_name(item.context_expr) in ("suppress", "raises") for item in node.items)
        for manager in managers:
            self.special(node, manager, "__exit__")

    def _unwrap(self, manager: Node, entered: Node) -> None:
        """A `contextmanager` gives what it yields."""
        model = self.model
        model.watch(
            manager,
            lambda thing: (
                isinstance(thing, Object) and thing.kind == "generator" and model.assign(entered, thing.values)
            ),
        )

    def _define(self, node: Definition) -> None:
        model, function = self.model, self.function(node)
        value = model.add(Node(self.site(node)), function)
        for decorator in reversed(node.decorator_list):
            name = last_name(decorator)
            if name == "overload" or name in ("setter", "deleter"):
                function.is_called = name == "overload"
                return
            if name in ("staticmethod", "classmethod", "property", "cached_property"):
                function.binding = name.removeprefix("cached_")
                continue
            applied = self.value(decorator)
            model.settle()
            kinds = [kind for thing in applied.things if (kind := typedp_name(thing)) in known.CHECKED]
            if kinds:
                function.kind = kinds[0]
            else:
                value = self._decorated(decorator, applied, value)
        self.bind(node.name, value)

    def _decorated(self, place: ast.expr, decorator: Node, function: Node) -> Node:
        """The function itself stays among the results, since most decorators go on to call it."""
        call = self.new_call(place, function)
        self.model.watch(
            decorator, lambda thing: dispatch(self.model, call, thing) if isinstance(thing, Function | Class) else None
        )
        return self.model.assign(call.result, function)

    def _define_class(self, node: ast.ClassDef) -> None:
        model, site = self.model, self.site(node)
        parents = [thing for base in node.bases for thing in self._settled(base) if isinstance(thing, Class)]
        bases = [ancestor for parent in parents for ancestor in (parent, *parent.bases)]
        body = Frame(self.frame.module, node, self.frame, site, self.inside)
        made, first = Class(body, list(dict.fromkeys(bases[::-1]))[::-1], Node(site)), len(model.functions)
        walk(model, body, self.conditions)
        for method in model.functions[first:]:
            method.owner = method.owner or made
        instance_of(model, made, site)  # for code outside the project, which may make one
        self.bind(node.name, model.add(Node(site), made))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        model, site = self.model, self.site(node)
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                self.bind(alias.asname or name, model.add(Node(site), model.imported(name)))
            elif alias.name != "*":
                source, value = model.imported(self.frame.module.absolute(node.module, node.level)), Node(site)
                model.attribute(source, alias.name, value, lambda _: None)
                model.outer_reads += [value] * self.inside
                self.bind(alias.asname or alias.name, value)
