"""The label of each node, from a mapping, a node attribute or a file."""

import os
from collections.abc import Hashable, Mapping
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from typedp.core.errors import InputError
from typedp.loading.files.delimited import SEPARATORS, head, is_blank, split
from typedp.loading.files.source import Path, open_source
from typedp.loading.files.text import read_text, shown
from typedp.loading.graphs.parsed import ParsedGraph
from typedp.primitives.graphs.node_ids import id_from_text

Labels: TypeAlias = Mapping[Any, Hashable] | Path

_COMMENTS = ("# ", "%")


def node_labels(parsed: ParsedGraph, labels: Labels | None, encoding: str | None = None) -> list[Hashable] | None:
    """A label for each of the ids, with None where there is none."""
    if labels is None:
        return None
    if isinstance(labels, str) and parsed.attributes is not None and labels in parsed.attribute_names:
        return [_checked(attributes.get(labels)) for attributes in parsed.attributes]
    if isinstance(labels, str) and not os.path.exists(os.path.expanduser(labels)):
        known = ", ".join(sorted(map(str, parsed.attribute_names))[:20]) or "none"
        raise InputError(f"labels={labels!r} is neither a file nor an attribute of the nodes, which have: {known}")
    if isinstance(labels, str | PathLike):
        found = _looked_up(parsed, _read_labels(labels, encoding))
        if found and all(label is None for label in found):
            raise InputError(f"{labels} labels none of the graph's nodes. Its first column must hold their ids")
        return found
    if not hasattr(labels, "items"):
        raise InputError(
            f"labels must be a mapping, the name of a node attribute or a file, not {type(labels).__name__}"
        )
    return _looked_up(parsed, dict(labels.items()))


def _looked_up(parsed: ParsedGraph, labels: Mapping[Hashable, object]) -> list[Hashable]:
    # The node 7 of a file is "7" in a mapping that came from JSON, and the other way round.
    known = {_as_in_a_file(node): label for node, label in labels.items()} | dict(labels)
    ids = parsed.edges.ids.tolist()
    found = []
    for node, key in zip(ids, parsed.file_keys or ids, strict=True):
        if node not in known:
            node = _as_in_a_file(node)
        # A node with a numeric name has no second id: its key may well be another node's name.
        found.append(_checked(known.get(key if node not in known and isinstance(node, str) else node)))
    return found


def _as_in_a_file(node: Hashable) -> Hashable:
    return id_from_text(node) if isinstance(node, str) else node


def _checked(label: object) -> Hashable:
    label = label.item() if isinstance(label, np.generic) else label
    try:
        hash(label)
    except TypeError:
        raise InputError(f"A label must be hashable, as text and numbers are, but one is {shown(label)}") from None
    is_missing = (isinstance(label, float) and label != label) or type(label).__name__ in ("NAType", "NaTType")
    return None if is_missing else label


def _read_labels(path: Path, encoding: str | None) -> dict[Hashable, object]:
    """Rows of an id and a label. A header needs no care: it labels a node that the graph does not have."""
    with open_source(path) as source:
        text = read_text(source, encoding)
    lines, separator = head(text, None, _COMMENTS)
    if not lines:
        raise InputError(f"{text.path} holds no labels")
    if separator is None:
        marks = [mark for mark in SEPARATORS if any(len(split(line.content, mark)) > 1 for line in lines)]
        pairs = {mark: sum(len(_trimmed(split(line.content, mark))) == 2 for line in lines) for mark in marks}
        separator = next((mark for mark in marks if 2 * pairs[mark] >= len(lines)), marks[0] if marks else ",")
    labels: dict[Hashable, object] = {}
    for number, _, line in text.lines(lines[0].offset):
        if is_blank(line) or line.startswith(_COMMENTS):
            continue
        cells = split(line, separator)
        if len(_trimmed(cells)) > 2 or (len(cells) < 2 and labels and separator not in " \t"):
            raise text.error(number, f"expected a node id and its label, not {shown(line)}. Pass a mapping instead")
        if len(cells) > 1 and cells[1]:
            label = id_from_text(cells[1])
            if labels.setdefault(id_from_text(cells[0]), label) != label:
                raise text.error(number, f"the node {shown(cells[0])} has another label further up")
    return labels


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((position + 1 for position, cell in enumerate(cells) if cell), default=0)]
