"""GraphML and GEXF. networkx's readers hold the whole tree, take twice as long, and refuse mixed directions."""

import io
import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, ParseError, XMLParser, iterparse

from typedp.core.errors import InputError
from typedp.loading.files.text import Text
from typedp.loading.graphs.parsed import DeclaredGraph, Options

_TYPES: dict[str, Callable[[str], object]] = {"int": int, "integer": int, "long": int, "float": float, "double": float}
_TYPES["boolean"] = lambda value: value.lower() in ("true", "1")


def read_xml(text: Text, options: Options) -> DeclaredGraph:
    if b"<!ENTITY" in text.data:
        raise InputError(f"{text.path} uses XML entities of its own, which are never expanded. Write their text out")
    graph = DeclaredGraph(text.path, options)
    keys: dict[str, dict[str, Element]] = {"node": {}, "edge": {}}
    try:
        for _, element in iterparse(io.BytesIO(text.data.lstrip()), ["end"], XMLParser(encoding="utf-8")):
            if (tag := element.tag.rpartition("}")[2]) == "edge":
                attributes = _attributes(element, keys[tag]) if graph.columns else {}
                graph.add_edge(element.attrib["source"].strip(), element.attrib["target"].strip(), attributes)
                element.clear()
            elif tag == "node":
                key, attributes = element.attrib["id"].strip(), _attributes(element, keys[tag])
                # igraph and yEd call the nodes n0, n1, ... in the order in which they write them.
                name = attributes.get("name", attributes.get("label")) if re.fullmatch("n[0-9]+", key) else None
                graph.add_node(key, element.get("label", name), attributes)
                element.clear()
            elif tag in ("key", "attributes"):
                declared = {key.attrib["id"]: key for key in ([element] if tag == "key" else element)}
                for owner in keys:
                    keys[owner] |= declared if element.get("class", element.get("for", "all")) in (owner, "all") else {}
            elif tag == "hyperedge":
                raise ValueError("a hyperedge is not an edge between two nodes")
        if tag not in ("graphml", "gexf") or len(element.findall("{*}graph")) > 1:
            raise ValueError(f"it holds a second graph, or <{tag}> and not <graphml> or <gexf>")
    except KeyError as missing:
        raise InputError(f"{text.path}: a <{tag}> has no {missing.args[0]}") from None
    except (ParseError, ValueError) as error:
        raise InputError(f"{text.path} is not valid GraphML or GEXF: {error}") from None
    return graph


def _attributes(item: Element, keys: dict[str, Element]) -> dict[str, object]:
    """GraphML has them in <data>. GEXF has them in <attvalue>, but the label and the weight in the tag."""
    found: dict[str, object] = {name: item.get(name) for name in ("label", "weight") if name in item.attrib}
    texts = [(key, element[-1].text) for key, element in keys.items() if len(element) and "default" in element[-1].tag]
    for child in item:
        if child.tag.endswith("data"):
            texts.append((child.attrib["key"], child.text))
        elif child.tag.endswith("attvalues"):
            texts += [(value.get("for") or value.attrib["id"], value.get("value")) for value in child]
    for key, text in texts:
        if text and not text.isspace():
            declared = keys[key].attrib if key in keys else {}
            convert = _TYPES.get(declared.get("attr.type") or declared.get("type", ""), str)
            found[declared.get("attr.name") or declared.get("title", key)] = convert(text.strip())
    return found
