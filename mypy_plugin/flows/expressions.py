"""The values of one frame's expressions and variables."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from ..constants.modules import COMPREHENSIONS
from ..constants.modules import Function as Definition
from ..constants.values import External
from . import vocabulary as known
from .calls import call_implicitly, call_special, dispatch
from .graph import ANY_KEY, Frame, Function, Node, Object, Private, Site, Thing
from .library_calls import call_method, typedp_name
from .model import Call, Model

NOW = "<now>"
"""The variable that holds the current moment."""


class Evaluator:
    def __init__(self, model: Model, frame: Frame, conditions: tuple[Node, ...]) -> None:
        self.model, self.frame, self.inside = model, frame, frame.inside
        self.variables: dict[str, Node] = {NOW: frame.start}
        self.conditions = conditions
        """The values that decide whether the current statement runs."""
        self.thrown = frame.raised
        self.elsewhere: dict[str, Frame] = {}
        """The home of each name that is declared global or nonlocal."""
        self._temporaries: dict[str, Node] = {}
        self._rebound = [name for name, bindings in frame.names.items() if len(bindings) > 1]
        self._is_written_elsewhere = frame.parent is None or "nonlocal" in frame.module.text
        self._yields: Object | None = None

    def site(self, place: ast.AST) -> Site:
        return Site(self.frame, place, self.inside)

    def whole(self, node: ast.expr) -> Node:
        value = self.value(node)
        return value if type(node) is ast.Constant else self.model.whole(self.site(node), value)

    @contextmanager
    def under(self, *conditions: Node) -> Iterator[None]:
        outer, self.conditions = self.conditions, (*self.conditions, *conditions)
        yield
        self.conditions = outer

    @contextmanager
    def _outside(self, wanted: bool) -> Iterator[None]:
        inside, self.inside = self.inside, self.inside and not wanted
        yield
        self.inside = inside

    def home_of(self, name: str) -> Frame | None:
        """The enclosing function that has the variable."""
        frame = self.frame.parent
        while frame is not None and frame.parent is not None:
            if name in frame.names and not isinstance(frame.scope, ast.ClassDef):
                if frame.names[name][0] not in frame.module.global_bindings.get(name, ()):
                    return frame
            frame = frame.parent
        return None

    def _variable(self, name: str, site: Site) -> Node:
        model = self.model
        if (local := self._temporaries.get(name) or self.variables.get(name)) is not None:
            value = model.assign(Node(site), local)
            return model.assign(value, model.written(self.frame, name)) if self._is_written_elsewhere else value
        value = Node(site)
        frame: Frame | None = self.frame
        while frame is not None:
            if frame.function is not None and name in frame.function.captured:
                return model.assign(value, frame.function.captured[name])
            frame = frame.parent
        if (home := self.elsewhere.get(name) or self.home_of(name)) is not None and home.parent is not None:
            model.assign(value, model.cell(home, name))
        elif not model.global_value(self.frame.module, name, value):
            model.add(value, External(f"builtins.{name}"))
        if self.inside and not (home and home.inside):
            model.outer_reads.append(value)
        return value

    def bind(self, name: str, value: Node) -> None:
        if name in self.elsewhere:
            self.model.assign(self.model.written(self.elsewhere[name], name), value).read(self.conditions)
            return
        self.variables[name] = value
        if len(self.frame.names.get(name, ())) <= 1:
            self.model.publish(self.frame, name, value)

    def publish(self) -> None:
        """Other code may run now. It never sees a value that is replaced before it can."""
        for name in self._rebound:
            if name in self.variables:
                self.model.publish(self.frame, name, self.variables[name])

    def assign(self, target: ast.expr, value: Node, *, temporary: bool = False) -> None:
        model, site = self.model, self.site(target)
        match target:
            case ast.Name() if temporary:
                self._temporaries[target.id] = value
            case ast.Name():
                self.bind(target.id, value)
            case ast.Attribute():
                model.store(self.value(target.value), target.attr, value, self.conditions, None)
            case ast.Subscript():
                owner, index = self.value(target.value), self.value(target.slice)
                model.store(owner, _key(target.slice), value, self.conditions, index)
            case ast.Starred():
                self.assign(target.value, model.container(site, self.conditions, value).node, temporary=temporary)
            case ast.Tuple() | ast.List():
                shifted = any(isinstance(part, ast.Starred) for part in target.elts)
                for place, part in enumerate(target.elts):
                    self.assign(part, model.item(site, value, ANY_KEY if shifted else place), temporary=temporary)

    def function(self, node: Definition | ast.Lambda) -> Function:
        given, site = node.args, self.site(node)
        pairs = [*zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False)]
        pairs += [(item, value) for item, value in zip(given.kwonlyargs, given.kw_defaults, strict=True) if value]
        defaults = {item.arg: self.value(value) for item, value in pairs}
        self.model.functions.append(made := Function(node, site, defaults, dict(self._temporaries), Node(site)))
        return made

    def new_call(self, place: ast.AST, *args: Node) -> Call:
        """A call at this moment, which becomes the past."""
        site, before = self.site(place), self.variables[NOW]
        after = self.variables[NOW] = Node(site, before) if self.frame.inside else before
        return Call(site, Node(site), before, after, self.thrown, self.conditions, args)

    def special(self, place: ast.AST, owner: Node, name: str, *args: Node) -> Node:
        call = self.new_call(place, *args)
        self.model.watch(owner, lambda thing: call_special(self.model, call, thing, name))
        return call.result

    def elements(self, node: ast.expr, value: Node) -> Node:
        site, model = self.site(node), self.model
        item = model.assign(model.elements(site, value), model.elements(site, self.special(node, value, "__iter__")))
        model.forms[item] = "item", ()
        return item

    def value(self, node: ast.expr) -> Node:
        model, site = self.model, self.site(node)
        match node:
            case ast.Constant():
                return Node(site)
            case ast.Name():
                return self._variable(node.id, site)
            case ast.Attribute():
                return self._attribute(node)
            case ast.Call():
                return self.call(node)
            case ast.Subscript():
                return self._subscript(node)
            case ast.BinOp():
                return self.combined(node, node.op, self.value(node.left), self.value(node.right))
            case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
                return Node(site, self.value(node.left), self.value(node.comparators[0]))
            case ast.UnaryOp(op=ast.Not()):
                return Node(site, self.value(node.operand))
            case ast.IfExp():
                with self.under(test := self.value(node.test)):
                    return model.either(site, [Node(site, test), self.value(node.body), self.value(node.orelse)])
            case ast.BoolOp():
                with self.under(first := self.value(node.values[0])):
                    return model.either(site, [first, *map(self.value, node.values[1:])])
            case ast.Tuple() | ast.List() | ast.Set():
                ordered = isinstance(node, ast.Tuple) and not any(isinstance(item, ast.Starred) for item in node.elts)
                items = [self.value(item) for item in node.elts if type(item) is not ast.Constant or ordered]
                made = model.container(site, self.conditions, *items, ordered=ordered)
                made.node.read(items if isinstance(node, ast.Set) else ())
                return made.node
            case ast.Dict():
                return self._dict(node)
            case ast.Starred():
                return self.elements(node, self.value(node.value))
            case ast.NamedExpr():
                self.assign(node.target, value := self.value(node.value))
                return value
            case ast.Await():
                return self.value(node.value)
            case ast.Lambda():
                return model.add(Node(site), self.function(node))
            case ast.Yield() | ast.YieldFrom():
                return self._yield(node)
            case ast.FormattedValue(format_spec=ast.JoinedStr([ast.Constant(str(spec))])) if _shows_a_day(spec):
                day = Node(site, self.whole(node.value))
                day.hides = "time of day"
                return day
        if isinstance(node, COMPREHENSIONS):
            return self._comprehension(node)
        parts = [self.value(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        result = self._computed(Node(site), parts)
        if isinstance(node, ast.JoinedStr | ast.FormattedValue):
            model.forms[result] = "text", tuple(parts)
        return result

    def _computed(self, result: Node, operands: Sequence[Node]) -> Node:
        now = self.variables[NOW]
        call = Call(result.site, result, now, now, self.thrown, self.conditions)
        for operand in operands:
            result.read([self.model.whole(result.site, operand)])
            call_implicitly(self.model, call, operand, result)
        return result

    def combined(self, place: ast.AST, operator: ast.operator, left: Node, right: Node) -> Node:
        site = self.site(place)
        made = Object(site, "number", self.conditions)
        self._computed(made.node, (left, right))
        if isinstance(operator, ast.Add | ast.Div):
            self.model.forms[made.node] = "text" if isinstance(operator, ast.Add) else "path", (left, right)
        if isinstance(operator, ast.Add | ast.BitOr):
            made.cut_from += [left, right]
        elif isinstance(operator, ast.Sub | ast.Mult):
            made.mixed_with += [left, right]
        else:  # the other is a factor or a count
            made.mixed_with.append(right if isinstance(left.site.place, ast.Constant) else left)
        return made.node

    def _attribute(self, node: ast.Attribute, *, is_header: bool = False) -> Node:
        is_header |= node.attr in known.HEADERS
        with self._outside(is_header and _is_dotted(node.value)):
            owner = seen = self.value(node.value)
            if is_header or node.attr in known.DAYS:
                seen = Node(self.site(node), owner)
                seen.hides = "rows" if is_header else "time of day"
                self.model.headers += [(owner, seen)] * is_header
        result = Node(self.site(node), seen)
        self.model.forms[result] = f".{node.attr}", (owner,)
        if node.attr in known.STOPWATCHES and self.inside:
            self.model.clocks.append((reading := self.new_call(node), False))
            result.read([reading.result])
        self.model.pivots += [result] * (node.attr in known.PIVOTS)
        self._read_attribute(owner, node.attr, result, skip_opaque=is_header)
        return result

    def _read_attribute(self, owner: Node, name: str, result: Node, *, skip_opaque: bool) -> None:
        model, now, thrown, conditions = self.model, self.variables[NOW], self.thrown, self.conditions

        def get(getter: Thing) -> None:
            dispatch(model, Call(result.site, result, now, Node(result.site), thrown, conditions), getter)

        def read(thing: Thing) -> None:
            if not (skip_opaque and isinstance(thing, Object) and thing.is_opaque):
                model.attribute(thing, name, result, get)
                if result.site.inside and not isinstance(thing, Private | External):
                    model.outer_reads.append(result)

        model.watch(owner, read)

    def _subscript(self, node: ast.Subscript) -> Node:
        model, site = self.model, self.site(node)
        if isinstance(node.value, ast.Attribute) and node.value.attr == "shape" and _key(node.slice) == 1:
            return self._attribute(node.value, is_header=True)
        owner, index = self.value(node.value), self.value(node.slice)
        if isinstance(node.slice, ast.Slice):
            made = model.container(site, self.conditions, model.elements(site, owner))
            made.node.read([owner, index])
            made.cut_from.append(owner)
            return made.node
        result = model.item(site, owner, _key(node.slice))
        result.read([model.whole(site, index)])
        model.forms[result] = "[]", (owner, index)
        model.watch(index, lambda thing: typedp_name(thing) in known.PRIVATE_CLASSES and model.add(result, thing))
        if self.inside and isinstance(node.value, ast.Name) and node.value.id not in self.variables:
            model.outer_reads.append(result)
        return model.assign(result, self.special(node, owner, "__getitem__", index))

    def _dict(self, node: ast.Dict) -> Node:
        model, site = self.model, self.site(node)
        made = Object(site, "dict", self.conditions)
        for key, item in zip(node.keys, node.values, strict=True):
            value = self.value(item)
            if key is None:
                model.store(made.node, ANY_KEY, model.item(site, value, ANY_KEY), (), model.elements(site, value))
            else:
                model.store(made.node, _key(key), value, (), self.value(key))
        return made.node

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Node:
        model, site = self.model, self.site(node)
        made = Object(site, "dict" if isinstance(node, ast.DictComp) else "list", self.conditions)
        temporaries, conditions = dict(self._temporaries), self.conditions
        again = Node(site)  # the start of any round
        for clause in node.generators:
            source = self.value(clause.iter)
            self.variables[NOW] = Node(site, self.variables[NOW], again)
            self.assign(clause.target, self.elements(clause.iter, source), temporary=True)
            self.conditions += (source,)
            for test in clause.ifs:
                self.conditions += (self.value(test),)
            made.cut_from += [source] * (len(node.generators) == 1 and _keeps(node, clause.target))
        key = self.value(node.key) if isinstance(node, ast.DictComp) else Node(site)
        item = self.value(node.value if isinstance(node, ast.DictComp) else node.elt)
        model.store(made.node, ANY_KEY, item, self.conditions, item if isinstance(node, ast.SetComp) else key)
        again.read([self.variables[NOW]])
        self._temporaries, self.conditions = temporaries, conditions
        return made.node

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Node:
        site = self.site(node)
        if self._yields is None:
            self._yields = Object(site, "generator")
            self.model.assign(self.frame.result, self._yields.node)
        value = Node(site) if node.value is None else self.value(node.value)
        value = self.elements(node, value) if isinstance(node, ast.YieldFrom) else value
        self.model.store(self._yields.node, ANY_KEY, value, self.conditions, Node(site))
        self.model.work += [self.new_call(node).after] * self.inside  # the caller may do anything before it resumes
        return Node(site)

    def call(self, node: ast.Call, *, is_statement: bool = False) -> Node:
        model, receiver, method = self.model, None, ""
        if isinstance(node.func, ast.Attribute):
            method, callee = node.func.attr, Node(self.site(node.func))
            receiver = self._receiver(node, node.func, callee)
        else:
            callee = self.value(node.func)
        model.settle()
        with self._outside(bool(callee.things) and all(typedp_name(thing) == "public" for thing in callee.things)):
            args, spread, keywords = list[Node](), list[Node](), dict[str, Node]()
            for argument in node.args:
                (spread if spread or isinstance(argument, ast.Starred) else args).append(self.value(argument))
            for keyword in node.keywords:
                if keyword.arg is None:
                    spread.append(model.item(self.site(keyword), self.value(keyword.value), ANY_KEY))
                else:
                    keywords[keyword.arg] = self.value(keyword.value)
        for factory in keywords.keys() & {"default_factory", "factory"}:
            model.factories[node] = keywords[factory]
        if method == "run" or any(not isinstance(thing, External) for thing in callee.things):
            self.publish()
        call = self.new_call(node, *args)
        call.keywords, call.spread, call.is_statement = keywords, tuple(spread), is_statement
        call.receiver, call.method = receiver, method
        model.calls.append(call)
        model.watch(callee, lambda thing: dispatch(model, call, thing))
        call.result.read([callee])
        if receiver is not None:
            call.result.read([receiver])
            model.watch(receiver, lambda thing: call_method(model, call, thing))
        return call.result

    def _receiver(self, node: ast.Call, function: ast.Attribute, callee: Node) -> Node:
        model, name = self.model, function.attr
        match function.value:
            case ast.Call(func=ast.Name(id="super")) if self.frame.function and self.frame.function.owner:
                instance = next(iter(self.frame.parameters.values()), None)
                model.member(self.frame.function.owner.bases, name, instance, callee, lambda _: None)
                return Node(callee.site)
        receiver = self.value(function.value)
        self._read_attribute(receiver, name, callee, skip_opaque=True)
        first = _key(node.args[0]) if node.args else None
        if name in known.DAYS or (name == "strftime" and isinstance(first, str) and known.DAY_FORMAT.fullmatch(first)):
            receiver = model.assign(Node(callee.site), receiver)
            receiver.hides = "time of day"
        return receiver


def _key(index: ast.expr) -> Hashable:
    return index.value if isinstance(index, ast.Constant) else ANY_KEY


def _shows_a_day(spec: str) -> bool:
    return spec.startswith("%") and len(spec) > 1 and bool(known.DAY_FORMAT.fullmatch(spec))


def _is_dotted(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_dotted(node.value))


def _keeps(node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, target: ast.expr) -> bool:
    """Whether each item holds the loop's variable as it is."""
    item = node.value if isinstance(node, ast.DictComp) else node.elt
    parts = (
        item.values if isinstance(item, ast.Dict) else item.elts if isinstance(item, ast.Tuple | ast.List) else [item]
    )
    own = {part.id for part in ast.walk(target) if isinstance(part, ast.Name)}
    return any(isinstance(part, ast.Name) and part.id in own for part in parts)
