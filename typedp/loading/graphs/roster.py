"""The nodes that a graph keeps: those on its roster, or else those in its rows, each with its side."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.delimited import is_blank, plain_name
from typedp.loading.files.notices import aside, warn
from typedp.loading.files.source import open_source
from typedp.loading.files.text import Text, read_text, shown
from typedp.loading.graphs.cells import NUMBERS, cells_of
from typedp.loading.graphs.formats import read_parquet
from typedp.loading.graphs.id_columns import as_array
from typedp.loading.graphs.labels import FIRST_SEPARATOR
from typedp.loading.graphs.parsed import Options, ParsedGraph
from typedp.primitives.graphs.assembly import on_roster, ordered_roster, sides_of
from typedp.primitives.graphs.edge_set import object_array
from typedp.primitives.graphs.node_ids import id_from_text, sort_key

_HEADER = re.compile(r"(?:node|vertex|user|person|member|actor|name|label|id|key)+s?")
_ID_OF = re.compile(r"[A-Za-z]*[a-z](?:I[dD]|[_ ][iI][dD])")  # movieId and film_id, but not David


def with_nodes(parsed: ParsedGraph, options: Options) -> ParsedGraph:
    """`ids` are the nodes that the graph keeps, and an end that is none of them is -1."""
    parsed = parsed.with_ids()
    ids = parsed.ids
    assert ids is not None
    parsed = parsed.where(parsed.sources != parsed.targets)
    has_edge = np.bincount(np.append(parsed.sources, parsed.targets), minlength=len(ids)) > 0
    if options.nodes is None:
        return _renumbered(parsed, ids[has_edge], np.where(has_edge, has_edge.cumsum() - 1, -1))
    roster = _roster(options)
    if options.protect is None:
        places = on_roster(roster, ids)
    else:
        roster, places = _beside_protected(parsed, roster, options.protect, has_edge)
    if len(shared := np.flatnonzero(np.bincount(places[places >= 0]) > 1)):
        raise InputError(f"Two nodes go by the id {shown(roster[shared[0]])} of nodes=. Give each an id of its own")
    if options.has_public_roster:
        _check_all_described(parsed, roster, places, options)
        parsed = replace(parsed, file_keys=None)  # a label by key would show that the file has its node
    parsed = _renumbered(parsed, roster, places)
    if len(parsed.sources) and np.minimum(parsed.sources, parsed.targets).max() < 0:
        warn("No edge has both of its ends in nodes=, so the graph has no edges. Check how the ids are spelled")
    return parsed


def _check_all_described(parsed: ParsedGraph, roster: NDArray[Any], places: NDArray[Any], options: Options) -> None:
    """A graph that was built from its edges lacks the nodes without one, and so would their labels and attributes."""
    if parsed.attributes is None or not len(absent := np.setdiff1d(np.arange(len(roster)), places)):
        return
    has_own_labels = isinstance(options.labels, str) and any(options.labels in node for node in parsed.attributes)
    if has_own_labels or (options.node_fields and options.attributes is None):
        lacked, option = ("label", "labels=") if has_own_labels else ("attributes", "attributes=")
        raise InputError(
            f"The graph lacks the node {shown(roster[absent[0]])} of nodes=, which is public, so its missing {lacked} "
            f"would show that it has no edge. Give {option} a frame or file that does not come from the edges"
        )


def _renumbered(parsed: ParsedGraph, ids: NDArray[Any], places: NDArray[Any]) -> ParsedGraph:
    """The node that was at i is now at `places[i]`."""
    old = np.full(len(ids), -1)
    old[places[places >= 0]] = np.flatnonzero(places >= 0)
    attributes, keys = parsed.attributes, parsed.file_keys
    if attributes is not None:
        attributes = [attributes[at] if at >= 0 else {} for at in old.tolist()]
    if keys is not None:
        keys = [keys[at] if at >= 0 else node for at, node in zip(old.tolist(), ids.tolist(), strict=True)]
    ends = places[parsed.sources], places[parsed.targets]
    return replace(parsed, sources=ends[0], targets=ends[1], ids=ids, attributes=attributes, file_keys=keys)


def _beside_protected(
    parsed: ParsedGraph, roster: NDArray[Any], protect: int, has_edge: NDArray[np.bool_]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The public roster of one side together with the other side's nodes, and where each of `ids` stands in it."""
    ids = parsed.ids
    assert ids is not None
    if parsed.attributes is None:
        is_protected = sides_of(ids) == protect
        roster = ordered_roster(node if isinstance(node, tuple) else (3 - protect, node) for node in roster.tolist())
        is_wrong = (sides_of(roster) == protect).any()
    else:
        is_protected = np.array([_declared_side(node) == protect for node in parsed.attributes], np.bool_)
        is_wrong = (on_roster(roster, ids[is_protected]) >= 0).any()
    if is_wrong:
        raise InputError(f"With protect={protect}, nodes= is public and lists side {3 - protect} only")
    private = np.flatnonzero(is_protected & has_edge)
    nodes = [*roster.tolist(), *ids[private].tolist()]
    order = sorted(range(len(nodes)), key=lambda at: sort_key(nodes[at]))
    places = np.where(is_protected, -1, on_roster(roster, ids))
    places[private] = np.arange(len(roster), len(nodes))
    return object_array(nodes)[order], np.append(np.argsort(order), -1).astype(np.int64)[places]


def node_sides(parsed: ParsedGraph, options: Options) -> NDArray[Any]:
    """1 or 2 for each node that `with_nodes` kept."""
    ids = parsed.ids
    assert ids is not None
    if parsed.attributes is None:
        return sides_of(ids)
    # A node of the public roster need not be in the input.
    otherwise = 3 - options.protect if options.protect and options.nodes is not None else 0
    sides = np.array([_declared_side(node) or otherwise for node in parsed.attributes], np.int8)
    if not sides.all():
        problem = f"The node {shown(ids[sides.argmin()])} has no side"
        raise InputError(f'{problem}. With bipartite=True, each needs an attribute "bipartite" or "type" of 0 or 1')
    is_edge = np.minimum(parsed.sources, parsed.targets) >= 0
    if (sides[parsed.sources[is_edge]] == sides[parsed.targets[is_edge]]).any():
        raise InputError("An edge joins two nodes of one side. Remove it, or leave bipartite=True out")
    return sides


def _declared_side(attributes: Mapping[str, object]) -> int:
    """As networkx and igraph mark them, or 0."""
    mark = str(attributes.get("bipartite", attributes.get("type"))).lower().removesuffix(".0")
    return {"0": 1, "false": 1, "1": 2, "true": 2}.get(mark, 0)


def _roster(options: Options) -> NDArray[Any]:
    if not isinstance(options.nodes, str | PathLike):
        return ordered_roster(options.nodes)
    with aside(), open_source(options.nodes) as source:
        if source.start.startswith(b"PAR1\x15"):
            return ordered_roster(as_array(read_parquet(source, lambda names: [0])[1][0]))
        return ordered_roster(_first_cells(read_text(source, options.encoding), options))


def _is_header(name: str) -> bool:
    return bool(_HEADER.fullmatch(plain_name(name)) or _ID_OF.fullmatch(name))


def _first_cells(text: Text, options: Options) -> list[Hashable]:
    """The first cell of each line, where that line's own first separator ends it. A usual name on top is a header."""
    nodes: list[tuple[int, Hashable]] = []
    for number, _, line in text.lines():
        if not is_blank(line) and not line.startswith(("# ", "%")):
            first = FIRST_SEPARATOR.match(line)
            mark = "\t" if "\t" in line else first[1] if first else " " if NUMBERS.match(line) else "\t"
            if not (cell := (cells_of(line, mark, options.quoting) or [""])[0]):
                raise text.error(number, f"expected a node id first, not {shown(line)}. Pass a list instead")
            nodes.append((number, id_from_text(cell)))
    names = [number for number, node in nodes if isinstance(node, str) and _is_header(node)]
    if names and names != [nodes[0][0]]:
        raise text.error(names[-1], "this may be a header or a node. Pass the ids as a list instead")
    if not names and len(nodes) > 1 and {type(node) for _, node in nodes[1:]} == {int} != {type(nodes[0][1])}:
        raise text.error(nodes[0][0], "this may be a header or a node. Call the column id, or pass the ids as a list")
    if len(nodes) == len(names):
        raise InputError(f"{text.path} lists no nodes")
    return [node for _, node in nodes[len(names) :]]
