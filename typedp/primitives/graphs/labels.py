"""Node labels, and matching them against a public list."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from typedp.core.errors import InputError
from typedp.primitives.graphs.kernels.adjacency import Integers
from typedp.primitives.graphs.node_ids import id_from_text, sort_key

NO_LABEL = -1
UNLABELLED = "This graph has no node labels. Give labels= when you load it"


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """Node v has the label whose code is `codes[v]`. Codes follow first appearance, so they never leave this class."""

    codes: Integers
    code_of: dict[Hashable, int]

    @classmethod
    def of(cls, labels: Sequence[object]) -> Self:
        code_of: dict[Hashable, int] = {}
        try:
            seen = {
                label: NO_LABEL if _is_missing(label) else code_of.setdefault(_identity(label), len(code_of))
                for label in dict.fromkeys(labels)
            }
        except (TypeError, ValueError):
            raise InputError("Node labels must be numbers, text, or tuples of them") from None
        return cls(np.fromiter(map(seen.__getitem__, labels), np.int32, len(labels)), code_of)

    def positions_in(self, wanted: Sequence[object]) -> Integers:
        """For each node, where its label stands in `wanted`, or NO_LABEL."""
        positions = np.full(len(self.code_of) + 1, NO_LABEL)  # the last cell serves the nodes without a label
        for position, label in enumerate(wanted):
            if (code := self.code_of.get(_identity(label))) is not None:
                positions[code] = position
        return positions[self.codes]


def check_labels(labels: Iterable[object], *, most: int | None = None) -> None:
    if isinstance(labels, str | bytes) or not isinstance(labels, Sequence):
        raise TypeError(f'labels must be a list or tuple such as ["a", "b"], not {type(labels).__name__}')
    if not labels:
        raise ValueError("labels is empty")
    if most is not None and len(labels) > most:
        raise ValueError(f"There are {len(labels):,} labels, and the limit is {most:,}")
    if len({_identity(label) for label in labels}) < len(labels):
        raise ValueError("labels lists the same label twice")


def _is_missing(label: object) -> bool:
    return label is None or label != label


def _identity(label: object) -> Hashable:
    """A file does not say whether 7 is a number or text, so 7 and "7" are one label."""
    try:
        return sort_key(id_from_text(label) if isinstance(label, str) else label)
    except InputError:
        raise ValueError("A label must be a number, text, or a tuple of them") from None
