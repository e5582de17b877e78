"""Values as the nodes of a graph. Each knows what it may refer to, and which values are computed from it."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, NamedTuple

from ..constants.modules import Function as Definition
from ..constants.modules import Module, Scope
from ..constants.values import External

ANY_KEY = ...
"""The field of an object that holds what was stored under a key that the source does not show."""


class Site(NamedTuple):
    frame: Frame
    place: ast.AST
    inside: bool
    """Whether it runs as part of an analysis, a transform or a mechanism, and not to declare something public."""


class Node:
    __slots__ = ("hides", "readers", "site", "things", "watchers")

    def __init__(self, site: Site, *inputs: Node) -> None:
        self.site = site
        self.things: dict[Thing, None] = {}
        self.watchers: list[Callable[[Thing], object]] = []
        self.readers: list[Node] = []
        """The values that are computed from this one."""
        self.hides: Literal["rows", "time of day"] | None = None
        """What its inputs may depend on, though it does not."""
        for source in inputs:
            source.readers.append(self)

    def read(self, inputs: Iterable[Node]) -> None:
        for source in inputs:
            source.readers.append(self)


class Private(Enum):
    LOADED = "by the data owner"
    GIVEN = "to an analysis"


@dataclass(eq=False)
class Function:
    definition: Definition | ast.Lambda
    site: Site
    defaults: dict[str, Node]
    captured: dict[str, Node]
    """The variables of the comprehensions around it."""
    results: Node
    kind: str | None = None
    """Which of typedp's decorators it has."""
    binding: str = "method"
    """Or else "staticmethod", "classmethod" or "property"."""
    owner: Class | None = None
    is_called: bool = False
    attributes: Object | None = None


@dataclass(eq=False)
class Class:
    body: Frame
    bases: list[Class]
    """All of its ancestors in the project, nearest first."""
    instances: Node


@dataclass(frozen=True, eq=False)
class Partial:
    """A callable with its first arguments, such as a method with its instance."""

    callee: Thing
    args: tuple[Node, ...]
    keywords: dict[str, Node] = field(default_factory=dict)


Kind = Literal["list", "dict", "generator", "instance", "foreign", "document", "number", "tool"]
"""The first four are followed part by part. The rest come from libraries, and each stands for its own parts too.

A "document", such as parsed JSON, holds settings or data: to compute with one value of it does not make it a source.
A "number" is raw only through what it was computed from. A "tool", such as a connection or a path, never is a source.
"""


class Object:
    def __init__(self, site: Site, kind: Kind, conditions: tuple[Node, ...] = ()) -> None:
        self.kind, self.conditions = kind, conditions
        self.node = Node(site)
        self.node.things[self] = None
        self.fields: dict[Hashable, Node] = {}
        self.values, self.keys = Node(site), Node(site)
        self.whole: Node | None = None
        self.cut_from: list[Node] = []
        self.mixed_with: list[Node] = []
        """Further data that it holds. A list that the source spells out, as of categories, is not raw for that."""
        self.maker = ""
        self.of_class: Class | None = None
        self.records: Object | None = None
        """Of a document, what a loop over any part of it gives."""
        self.made_of: Object | None = None
        """Of those records, the document."""

    @property
    def is_opaque(self) -> bool:
        return self.kind in ("foreign", "document", "number", "tool")


Thing = Function | Class | Partial | Object | Private | Module | External


class Frame:
    """A module, a class body, or one call of a function."""

    def __init__(self, module: Module, scope: Scope, parent: Frame | None, caller: Site | None, inside: bool) -> None:
        self.module, self.scope, self.parent, self.caller, self.inside = module, scope, parent, caller, inside
        self.names = module.bindings(scope)
        self.function: Function | None = None
        self.parameters: dict[str, Node] = {}
        self.site = Site(self, scope, inside)
        self.result, self.raised = Node(self.site), Node(self.site)
        self.start, self.end = Node(self.site), Node(self.site)
        """Moments: each is computed from the private work that may have come before it."""
        self.is_root = False
        """Whether it is the outermost checked function, whose result is released."""
        self.published: dict[str, list[Node]] = {}
        """The values of each variable that other scopes may see."""
        self.cells: dict[str, Node] = {}
        self.written: dict[str, Node] = {}
        """What other scopes store in each variable."""

    @property
    def is_checked(self) -> bool:
        return self.function is not None and self.function.kind is not None


class Graph:
    """Carries what each value may refer to along the graph, which grows as callees and fields become known."""

    def __init__(self) -> None:
        self._events: deque[tuple[Callable[[Thing], object], Thing]] = deque()
        self.copies: list[tuple[Node, Node]] = []
        """Each value, with one that it may be."""

    def settle(self) -> None:
        while self._events:
            watcher, thing = self._events.popleft()
            watcher(thing)

    def add(self, node: Node, thing: Thing) -> Node:
        if thing not in node.things:
            node.things[thing] = None
            self._events.extend((watcher, thing) for watcher in node.watchers)
        return node

    def watch(self, node: Node, watcher: Callable[[Thing], object]) -> None:
        node.watchers.append(watcher)
        if node.things:
            self._events.extend((watcher, thing) for thing in node.things)

    def assign(self, target: Node, source: Node) -> Node:
        if source is not target:
            source.readers.append(target)
            self.copies.append((target, source))
            self.watch(source, lambda thing: self.add(target, thing))
        return target

    def either(self, site: Site, sources: Iterable[Node]) -> Node:
        node = Node(site)
        for source in sources:
            self.assign(node, source)
        return node

    def field(self, owner: Object, key: Hashable) -> Node:
        if key not in owner.fields:
            self.assign(owner.values, owner.fields.setdefault(key, Node(owner.node.site)))
        return owner.fields[key]

    def whole(self, site: Site, value: Node) -> Node:
        """The value with all of its parts, for code that may read any of them."""
        node = Node(site, value)

        def include(thing: Thing) -> None:
            if isinstance(thing, Object):
                if thing.whole is None:
                    home = thing.node.site
                    thing.whole = Node(home, self.whole(home, thing.values), self.whole(home, thing.keys))
                thing.whole.readers.append(node)
            elif isinstance(thing, Partial):
                node.read(self.whole(site, part) for part in (*thing.args, *thing.keywords.values()))
            elif isinstance(thing, Function) and thing.site.inside:
                self.whole(site, thing.results).readers.append(node)

        self.watch(value, include)
        return node

    def elements(self, site: Site, value: Node) -> Node:
        """What a loop over the value gives."""
        node = Node(site, value)

        def include(thing: Thing) -> None:
            if isinstance(thing, Object):
                self.assign(node, thing.keys if thing.kind == "dict" else thing.values)
            if isinstance(thing, Private) or (isinstance(thing, Object) and thing.is_opaque):
                self.add(node, self.any_part(thing))

        self.watch(value, include)
        return node

    def any_part(self, thing: Thing) -> Thing:
        if not isinstance(thing, Object) or thing.kind != "document":
            return thing
        if thing.records is None:
            thing.records = Object(thing.node.site, "foreign")
            thing.records.node.read([thing.node])
            thing.records.made_of = thing
        return thing.records

    def cell(self, frame: Frame, name: str) -> Node:
        """A variable, as other scopes see it."""
        if name not in frame.cells:
            frame.cells[name] = self.either(frame.site, [*frame.published.get(name, ()), self.written(frame, name)])
        return frame.cells[name]

    def written(self, frame: Frame, name: str) -> Node:
        return frame.written.get(name) or frame.written.setdefault(name, Node(frame.site))

    def publish(self, frame: Frame, name: str, value: Node) -> None:
        earlier = frame.published.setdefault(name, [])
        if not earlier or earlier[-1] is not value:
            earlier.append(value)
            if name in frame.cells:
                self.assign(frame.cells[name], value)
