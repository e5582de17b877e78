"""GraphML, streamed through expat. A file that declares entities is refused, so none is ever expanded or fetched."""

import re
from collections.abc import Callable
from typing import NoReturn
from xml.parsers import expat

from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.parsed import DeclaredGraph, ParsedGraph

MAX_DEPTH = 100

_TYPES: dict[str, Callable[[str], object]] = {
    "int": int,
    "integer": int,
    "long": int,
    "float": float,
    "double": float,
    "boolean": lambda value: value.lower() in ("true", "1"),
}
# igraph and yEd call the nodes n0, n1, ... in the order in which they write them.
_POSITION = re.compile(r"n[0-9]+")


def read_graphml(text: Text) -> ParsedGraph:
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._graph = DeclaredGraph(text.path)
        self._parser = expat.ParserCreate("utf-8", " ")
        self._open: list[tuple[str, dict[str, str]]] = []
        self._keys: dict[str, tuple[str, str]] = {}
        self._defaults: dict[str, object] = {}
        self._nodes: list[dict[str, object]] = []
        self._characters: list[str] = []
        self._graphs = 0

    def read(self) -> ParsedGraph:
        parser = self._parser
        parser.buffer_text = True
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters.append
        data = self._text.data.lstrip()
        try:
            for start in range(0, len(data), 1 << 24):
                parser.Parse(data[start : start + (1 << 24)], False)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise self._text.error(error.lineno, f"the XML is not valid: {expat.ErrorString(error.code)}") from None
        return self._graph.parsed()

    def _start(self, qualified: str, given: dict[str, str]) -> None:
        tag = qualified.rpartition(" ")[2]
        parent = self._open[-1][0] if self._open else None
        self._open.append((tag, given))
        self._characters.clear()
        if parent is None and tag != "graphml":
            self._refuse(f"the XML holds <{tag}>, not <graphml>. Export the graph as GraphML")
        elif len(self._open) > MAX_DEPTH:
            self._refuse(f"elements nest more than {MAX_DEPTH} deep")
        elif (parent, tag) == ("graph", "edge"):
            self._graph.add_edge(self._required(given, "source"), self._required(given, "target"))
        elif (parent, tag) == ("graph", "node"):
            self._nodes.append(dict(self._defaults))
        elif (parent, tag) == ("graph", "hyperedge"):
            self._refuse("a hyperedge is not an edge between two nodes")
        elif (parent, tag) == ("graphml", "key") and given.get("for", "all") in ("node", "all"):
            key = self._required(given, "id")
            self._keys[key] = (given.get("attr.name", key), given.get("attr.type", "string"))
        elif (parent, tag) == ("graphml", "graph"):
            self._graphs += 1
            if self._graphs > 1:
                self._refuse("a second graph starts here")

    def _end(self, _: str) -> None:
        tag, given = self._open[-1]
        parent, parent_given = self._open[-2] if len(self._open) > 1 else (None, {})
        if (parent, tag) == ("node", "data") and self._nodes:
            self._store(self._nodes[-1], self._required(given, "key"))
        elif (parent, tag) == ("key", "default") and parent_given.get("id") in self._keys:
            self._store(self._defaults, parent_given["id"])
        elif (parent, tag) == ("graph", "node"):
            key, attributes = self._required(given, "id"), self._nodes.pop()
            name = attributes.get("name", attributes.get("label")) if _POSITION.fullmatch(key) else None
            self._graph.add_node(key, None if name is None else str(name), attributes)
        self._open.pop()

    def _store(self, attributes: dict[str, object], key: str) -> None:
        name, kind = self._keys.get(key, (key, "string"))
        if value := "".join(self._characters).strip():
            try:
                attributes[name] = _TYPES.get(kind, str)(value)
            except ValueError:
                self._refuse(f"the attribute {name!r} is declared as {kind}, but holds {shown(value)}")

    def _required(self, given: dict[str, str], name: str) -> str:
        if name not in given:
            self._refuse(f"<{self._open[-1][0]}> has no {name}")
        return given[name].strip()

    def _refuse_entity(self, *_: object) -> NoReturn:
        self._refuse("the XML uses entities of its own, which are never expanded. Write their text out instead")

    def _refuse(self, problem: str) -> NoReturn:
        raise self._text.error(self._parser.CurrentLineNumber, problem)
