"""The label of each node, from a mapping, a frame, a node attribute or a file."""

import os
import re
from collections.abc import Hashable, Iterable
from importlib import import_module
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.columns import ARROW, Columns, is_a, is_missing, named_columns
from typedp.loading.files.delimited import head, is_blank
from typedp.loading.files.notices import aside, warn
from typedp.loading.files.source import open_source
from typedp.loading.files.text import Text, read_text, shown
from typedp.loading.graphs.cells import cells_of
from typedp.loading.graphs.formats import read_parquet
from typedp.loading.graphs.parsed import Options, ParsedGraph
from typedp.primitives.graphs.node_ids import as_in_a_file, id_from_text

_COMMENTS = ("# ", "%")
# Names such as "Lee, Ann" are the likeliest reason for a semicolon after a comma and a space.
FIRST_SEPARATOR = re.compile(r'(?:"[^"]*"|[^,;|]|(?<=\D), (?=[^,;|]*;))*+([,;|])')


def node_labels(parsed: ParsedGraph, kept: NDArray[Any], labels: Any, options: Options) -> list[Hashable]:
    """A label, or None, for each of the nodes that are kept."""
    if isinstance(labels, str):
        known = {name for attributes in parsed.attributes or () for name in attributes}
        if parsed.attributes and labels in known:
            return [_checked(parsed.attributes[at].get(labels)) for at in kept.tolist()]
        if not os.path.exists(os.path.expanduser(re.sub(r"(?i)(?<=\.zip)/.*", "", labels))) and labels != "-":
            names = ", ".join(sorted(map(str, known))[:20]) or "none"
            raise InputError(f"labels={labels!r} is neither a file nor an attribute of the nodes, which have: {names}")
    ids = (kept if parsed.ids is None else parsed.ids[kept]).tolist()
    keys = ids if parsed.file_keys is None else [parsed.file_keys[at] for at in kept.tolist()]
    if is_file := isinstance(labels, str | PathLike):
        with aside(), open_source(labels) as source:
            if source.start.startswith(b"PAR1\x15"):
                given = _of_frame(read_parquet(source, _both))
            else:
                given = _read_labels(read_text(source, options.encoding), {*map(as_in_a_file, ids), *keys}, options)
    else:
        given = _mapping(labels)
    given = {as_in_a_file(node): label for node, label in given.items()} | given
    found = []
    for node, key in zip(ids, keys, strict=True):
        node = node if node in given else as_in_a_file(node)
        # A node with a numeric name has no second id: its key may well be another node's name.
        found.append(_checked(given.get(key if node not in given and isinstance(node, str) else node)))
    if found and all(label is None for label in found):
        if is_file:
            raise InputError(f"{labels} labels none of the graph's nodes. Its first column must hold their ids")
        if given:
            warn("labels= names none of the graph's nodes. Its keys, or its first column, must be their ids")
    return found


def _mapping(labels: Any) -> dict[Hashable, object]:
    if is_a(labels, "pandas", "DataFrame"):
        labels = labels.reset_index() if labels.shape[1] == 1 else labels
    elif hasattr(labels, "items"):
        return dict(labels.items())
    if (found := named_columns(labels, _both)) is None:
        raise InputError(f"labels must be a mapping, a frame, a node attribute or a file, not {type(labels).__name__}")
    return _of_frame(found)


def _both(names: list[str]) -> range:
    if len(names) != 2:
        raise InputError(f"A frame of labels has two columns, the id and the label, not {len(names)}. Select them")
    return range(2)


def _of_frame(found: Columns) -> dict[Hashable, object]:
    columns = (import_module(ARROW).series(c) if is_a(c, "pyarrow", "ChunkedArray") else c for c in found[1].values())
    return _once((_checked(node), _checked(label), "The frame") for node, label in zip(*columns, strict=True))


def _once(rows: Iterable[tuple[Hashable, object, str]]) -> dict[Hashable, object]:
    labels: dict[Hashable, object] = {}
    for node, label, place in rows:
        if label is not None and labels.setdefault(node, label) != label:
            raise InputError(f"{place}: the node {shown(node)} has another label further up")
    return labels


def _checked(label: object) -> Hashable:
    label = label.item() if isinstance(label, np.generic) else label
    try:
        hash(label)
    except TypeError:
        raise InputError(f"A label must be hashable, as text and numbers are, but one is {shown(label)}") from None
    return None if is_missing(label) else label


def _read_labels(text: Text, nodes: set[Hashable], options: Options) -> dict[Hashable, object]:
    """Rows of an id and a label. A title or a header needs no care: it labels a node that the graph does not have.

    A line is split where its own first separator stands, so no row, here or in the graph, changes another's label.
    """
    top, stated = head(text, None, _COMMENTS)
    if not top:
        raise InputError(f"{text.path} holds no labels")
    rows, used = [], set()
    for number, _, line in text.lines(top[0].offset):
        if is_blank(line) or line.startswith(_COMMENTS):
            continue
        first = FIRST_SEPARATOR.match(line)
        mark = stated or ("\t" if "\t" in line else first[1] if first else " ")
        cells = cells_of(line, mark, options.quoting) or [""]
        if (node := id_from_text(cells[0])) not in nodes:
            others = [other for other in ",;| " if other != mark and other in line and (other != " " or " " in used)]
            if not any(id_from_text(line.partition(other)[0].strip()) in nodes for other in others):
                continue
        used.add(mark if len(cells) > 1 else "")
        if node not in nodes or any(cells[2:]) or len(used - {"", "\t" if " " in used else ""}) > 1:
            raise text.error(number, f"expected a node id and its label, not {shown(line)}. Pass a frame instead")
        if any(cells[1:]):
            rows.append((node, id_from_text(cells[1]), f"{text.path}, line {number}"))
    return _once(rows)
