"""GML. networkx's parser refuses repeated edges and repeated labels, which real files have."""

import html
import re

from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.parsed import DeclaredGraph, Options
from typedp.primitives.graphs.node_ids import id_from_text

_COMMENTS = rb"(?:\s|#[^\n]*+)*+"
_ITEM = re.compile(_COMMENTS + rb'(?:(\])|([^\s\[\]"]++)' + _COMMENTS + rb'(\[|"[^"]*+"|[^\s\[\]"]++)|\Z)')
MAX_DEPTH = 100


def read_gml(text: Text, options: Options) -> DeclaredGraph:
    graph = DeclaredGraph(text.path, options)
    path: list[bytes] = []
    record: dict[str, bytes] = {}
    graphs = offset = 0
    while (item := _ITEM.match(text.data, offset)) and item.lastindex:
        closes, key, value = item.groups()
        offset = item.end()
        if value == b"[":
            path.append(key.lower())
            graphs += path == [b"graph"]
            if graphs > 1 or len(path) > MAX_DEPTH:
                problem = "a second graph starts here" if graphs > 1 else f"lists nest more than {MAX_DEPTH} deep"
                raise text.error(text.line_at(offset), problem)
            if len(path) == 2:
                record = {}
        elif not closes:
            if len(path) == 2:
                record[key.decode()] = value
        elif not path:
            raise text.error(text.line_at(offset), "this ] closes nothing")
        else:
            try:
                _add(graph, path, record)
            except KeyError as missing:
                raise text.error(text.line_at(offset), f"the {path[1].decode()} has no {missing}") from None
            path.pop()
    if item is None:
        rest = text.data[offset:].lstrip()
        found = shown(rest[:40].decode(errors="replace"))
        raise text.error(text.line_at(len(text.data) - len(rest)), f"expected a GML key and its value, not {found}")
    if path:
        raise text.error(text.line_at(offset), "the file ends before its last ]. Is it cut short?")
    if not graphs:
        raise text.error(1, "expected a GML graph, which starts with graph [")
    return graph


def _add(graph: DeclaredGraph, path: list[bytes], record: dict[str, bytes]) -> None:
    if path == [b"graph", b"edge"]:
        attributes = {key: _value(raw) for key, raw in record.items()} if graph.columns else {}
        graph.add_edge(_text(record["source"]), _text(record["target"]), attributes)
    elif path == [b"graph", b"node"]:
        name = record.get("name") or record.get("label") or b""
        graph.add_node(_text(record["id"]), _text(name), {key: _value(raw) for key, raw in record.items()})


def _text(raw: bytes) -> str:
    return html.unescape(raw.strip(b'"').decode())


def _value(raw: bytes) -> object:
    value = _text(raw)
    if raw.startswith(b'"'):
        return value
    try:
        return number if isinstance(number := id_from_text(value), int) else float(value)
    except ValueError:
        return value
