"""The program as one graph: its modules, the fields of its objects, and the places that a judgement looks at."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ..constants.modules import Module
from ..constants.program import Program
from ..constants.values import External
from .graph import ANY_KEY, Class, Frame, Function, Graph, Node, Object, Partial, Private, Site, Thing

_LONGEST_NAME = 8


@dataclass(eq=False)
class Call:
    site: Site
    result: Node
    before: Node
    after: Node
    """The moments at which it starts and ends."""
    thrown: Node
    """Where its exceptions go."""
    conditions: tuple[Node, ...] = ()
    """The values that decide whether it happens."""
    args: tuple[Node, ...] = ()
    keywords: dict[str, Node] = field(default_factory=dict)
    spread: tuple[Node, ...] = ()
    """The items of its * and ** arguments, and whatever follows one."""
    receiver: Node | None = None
    method: str = ""
    is_statement: bool = False
    done: set[object] = field(default_factory=set)
    """What it has been found to call."""

    @cached_property
    def arguments(self) -> list[Node]:
        return [*self.args, *self.spread, *self.keywords.values()]

    def argument(self, name: str) -> list[Node]:
        """What may be its first argument, which has this name."""
        return [self.keywords[name]] if name in self.keywords else list(self.args[:1] or self.spread)


@dataclass(frozen=True)
class Sink:
    """A place where a value must be public."""

    site: Site
    value: Node
    role: str
    """Completes "it cannot be ..."."""
    unless_private: Node | None = None


class Model(Graph):
    def __init__(self, program: Program, modules: Iterable[Module]) -> None:
        super().__init__()
        self.program, self.project = program, {module.name: module for module in modules}
        self._modules = {module: Frame(module, module.tree, None, None, False) for module in self.project.values()}
        self.functions: list[Function] = []
        self.roots: list[Frame] = []
        self.unwalked: deque[tuple[Frame, tuple[Node, ...]]] = deque()
        self.shared: dict[object, Frame] = {}
        self.frames_left = 5_000 + sum(len(module.text) for module in self.project.values()) // 40
        """After these, the calls of a function share one frame, which is less precise and as safe."""
        self.calls: deque[Call] = deque()
        self.sources: list[tuple[Node, Site, bool]] = []
        """What a loader gets, where, and whether it is the data itself."""
        self.twins: dict[ast.AST, list[Object]] = {}
        """What each call in a function without parameters gives: the same data each time."""
        self.private_files: list[tuple[Node, Site]] = []
        """The path that a loader gets, and where."""
        self.read_files: dict[Object, Node] = {}
        """What other libraries read, with its path."""
        self.forms: dict[Node, tuple[str, tuple[Node, ...]]] = {}
        """The operation and the operands of each value that may be a path."""
        self.graph_loaders: set[Site] = set()
        self.factories: dict[ast.AST, Node] = {}
        """For the default of a record's field, what makes it."""
        self.pivots: list[Node] = []
        self.headers: list[tuple[Node, Node]] = []
        self.work: list[Node] = []
        self.clocks: list[tuple[Call, bool]] = []
        """Each reading in checked code, and whether it is a date with a time."""
        self.arguments: list[Sink] = []
        self.releases: list[Sink] = []
        self.outer_reads: list[Node] = []
        self.owners_steps: list[tuple[Site, str]] = []
        self.declarations: list[Call] = []

    def frame_of(self, module: Module) -> Frame:
        return self._modules[module]

    def imported(self, name: str) -> Thing:
        return self.project.get(name) or External(name)

    def global_value(self, module: Module, name: str, result: Node, seen: tuple[Module, ...] = ()) -> bool:
        """Whether the module is known to have the name."""
        self.assign(result, self.cell(self.frame_of(module), name))
        if name in module.bindings() or name in module.global_bindings:
            return True
        found = False
        for star in module.bindings().get("*", ()):
            source = self.program.source_of(star)
            if source.name in self.project and source not in seen:
                found |= self.global_value(source, name, result, (*seen, module))
            elif star in self.program.bindings(module, name):
                self.add(result, External(f"{source.name}.{name}"))
                found = True
        return found

    def attribute(self, owner: Thing, name: str, result: Node, get: Callable[[Partial], object]) -> None:
        """`get` calls a property."""
        if isinstance(owner, Private):
            self.add(result, owner)
        elif isinstance(owner, External):
            short = owner.fullname.count(".") < _LONGEST_NAME
            self.add(result, External(f"{owner.fullname}.{name}") if short else owner)
        elif isinstance(owner, Module):
            self.global_value(owner, name, result)
            if (inner := self.project.get(f"{owner.name}.{name}")) is not None:
                self.add(result, inner)
        elif isinstance(owner, Class):
            self.member([owner, *owner.bases], name, None, result, get)
        elif isinstance(owner, Function):
            self.assign(result, self.field(_attributes(owner), name))
        elif isinstance(owner, Object) and owner.kind != "dict":
            self.assign(result, self.field(owner, name))
            self.assign(result, self.field(owner, ANY_KEY))
            if owner.of_class is not None:
                self.member([owner.of_class, *owner.of_class.bases], name, owner.node, result, get)
                if name == "__dict__":
                    self.add(result, owner)
            elif owner.is_opaque:
                self.add(result, owner)

    def member(
        self, classes: list[Class], name: str, instance: Node | None, result: Node, get: Callable[[Partial], object]
    ) -> None:
        def bind(thing: Thing) -> None:
            if not isinstance(thing, Function) or thing.binding == "staticmethod":
                self.add(result, thing)
            elif thing.binding == "classmethod":
                self.add(result, Partial(thing, (self.add(Node(result.site), classes[0]),)))
            elif instance is None:
                self.add(result, thing)
            elif thing.binding == "property":
                get(Partial(thing, (instance,)))
            else:
                self.add(result, Partial(thing, (instance,)))

        for owner in classes:
            cell = self.cell(owner.body, name)
            cell.readers.append(result)
            self.watch(cell, bind)
            if name in owner.body.names:
                break

    def item(self, site: Site, owner: Node, key: Hashable) -> Node:
        result = Node(site, owner)

        def read(thing: Thing) -> None:
            if not isinstance(thing, Object) or thing.is_opaque:
                self.add(result, self.any_part(thing) if key is ANY_KEY else thing)
            if isinstance(thing, Object):
                for part in [thing.values] if key is ANY_KEY else [self.field(thing, key), self.field(thing, ANY_KEY)]:
                    self.assign(result, part)

        self.watch(owner, read)
        return result

    def store(self, owner: Node, key: Hashable, value: Node, conditions: tuple[Node, ...], index: Node | None) -> None:
        """Set an attribute or, with an `index`, an item."""

        def write(thing: Thing) -> None:
            thing = _attributes(thing) if isinstance(thing, Function) else thing
            if isinstance(thing, Object):
                field = self.assign(self.field(thing, key), value)
                changed = field if index is None else thing.node
                changed.read(condition for condition in conditions if condition not in thing.conditions)
                if index is not None:
                    changed.read([self.whole(value.site, index)])
                    self.assign(thing.keys, index)
                    if thing.is_opaque:
                        changed.read([self.whole(value.site, value)] if key is ANY_KEY else [])
            elif isinstance(thing, Module | Class) and isinstance(key, str):
                frame = self.frame_of(thing) if isinstance(thing, Module) else thing.body
                self.assign(self.written(frame, key), value).read(conditions)

        self.watch(owner, write)

    def container(self, site: Site, conditions: tuple[Node, ...], *items: Node, ordered: bool = False) -> Object:
        """A list, or if `ordered` a tuple, whose items keep their places."""
        made = Object(site, "list", conditions)
        for place, item in enumerate(items):
            self.assign(self.field(made, place if ordered else ANY_KEY), item)
        return made


def _attributes(function: Function) -> Object:
    function.attributes = function.attributes or Object(function.site, "instance")
    return function.attributes
