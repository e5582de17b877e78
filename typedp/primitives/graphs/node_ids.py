"""When two ids are the same node, and which of two ids comes first.

Every function here looks at one id at a time. Why: the degree projections scan edges in the order of their ids, and
their bounds hold only if a new node or edge leaves the order of all the others as it was.
"""

import re
from collections.abc import Hashable, Iterable
from datetime import date
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import repeat
from math import inf
from numbers import Integral, Real
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from typedp.core.errors import InputError

# 12, and what programs make of it in a column of floats: 12.0 or 1.2e+01. "012" stays text, and so does "12.000",
# which may be twelve thousand.
_WHOLE_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.(0{1,2}|0{4,}))?|-?[0-9](\.[0-9]{1,20})?[eE]\+[0-9]{2}")
DIGITS = "0123456789"


def id_from_text(text: str) -> int | str:
    """The id that a cell of a file stands for."""
    if _WHOLE_NUMBER.fullmatch(text):
        number = Decimal(text)
        if number == int(number):
            return int(number)
    return text


def as_in_a_file(node: Hashable) -> Hashable:
    """The node 7 of a file is "7" in a mapping that came from JSON, and the other way round."""
    return id_from_text(node) if isinstance(node, str) else node


def as_in_cells(node: Hashable) -> Hashable:
    """`as_in_a_file`, also for the parts of an id such as (2, "7")."""
    return tuple(map(as_in_a_file, node)) if isinstance(node, tuple) else as_in_a_file(node)


def in_one_form(node: Hashable) -> Hashable:
    """One type for equal ids, such as 1 and 1.0. Which of those a graph holds can depend on its other rows."""
    if type(node) is int or type(node) is str:
        return node
    if isinstance(node, tuple | frozenset):
        return (tuple if isinstance(node, tuple) else frozenset)(map(in_one_form, node))
    key = sort_key(node)
    if key[0] > 2:
        return node
    if isinstance(value := key[-1], str | bytes | int):
        return value
    if value in (inf, -inf):
        return float(value)
    if (ratio := Fraction(value)).denominator == 1:
        return int(ratio)
    return float(ratio) if abs(ratio) < 2**53 and float(ratio) == ratio else ratio


def in_order(nodes: set[Hashable]) -> list[Hashable]:
    """The ids sorted by `sort_key`. Integers and plain text, the usual ids, are sorted without computing it."""
    texts = {node for node in nodes if type(node) is str and not _WHOLE_NUMBER.fullmatch(node)}
    integers = [node for node in nodes if type(node) is int]
    if len(integers) + len(texts) < len(nodes):
        return sorted(nodes, key=sort_key)
    return [*sorted(integers), *sorted(sorted(sorted(texts), key=len), key=lambda text: text.rstrip(DIGITS))]


def sort_key(node: Hashable) -> tuple[Any, ...]:
    """A key that orders all supported ids: numbers by value, then text by code point, then the rest.

    Ids that Python holds equal get equal keys, and all others get different ones. Digits at the end of text count
    as a number. Programs call nodes n0, n1, ... as they write them, so without one node n10 becomes n9, and it must
    still come after n2.
    """
    if isinstance(node, str):
        text = str.__str__(node)
        number = id_from_text(text)
        return (1, text.rstrip(DIGITS), len(text), text) if isinstance(number, str) else (0, number, text)
    if isinstance(node, int | Integral | np.bool_):
        return (0, int(node))
    if isinstance(node, np.floating):
        return sort_key(float(node))
    if isinstance(node, Real | Decimal) and node == node:
        return (0, node)
    if isinstance(node, bytes):
        return (2, bytes(node))
    if isinstance(node, tuple):
        return (3, tuple(map(sort_key, node)))
    if isinstance(node, frozenset):
        return (4, tuple(sorted(map(sort_key, node))))
    if isinstance(node, UUID):
        return (5, node.int)
    if isinstance(node, date) and node == node and getattr(node, "tzinfo", None) is None:
        return (6, node.isoformat())
    if isinstance(node, Enum):
        return (7, type(node).__module__, type(node).__qualname__, node.name)
    if node is None or isinstance(node, Real | Decimal) or type(node).__name__ in ("NAType", "NaTType"):
        raise InputError(f"An edge has {node} for a node id. Drop the edges that lack an end")
    raise InputError(
        f"Node ids of type {type(node).__name__} have no fixed order. Use numbers, text, or tuples of them"
    )


def places_among(known: Iterable[Hashable], nodes: Iterable[Hashable]) -> NDArray[np.int32]:
    """Where each of `nodes` stands in `known`, or -1. Ids are the same if Python holds them equal."""
    listed, wanted = identities(known), identities(nodes)
    place_of = dict(zip(listed, range(len(listed)), strict=True))
    return np.fromiter(map(place_of.get, wanted, repeat(-1)), np.int32, len(wanted))


def identities(nodes: Iterable[Hashable]) -> list[Hashable]:
    """Stand-ins that are equal where the ids are. An id gets the same one whatever else is listed."""
    listed: list[Hashable] = nodes.tolist() if isinstance(nodes, np.ndarray) else list(nodes)
    if set(map(type, listed)) <= {int, str}:
        return listed
    return [_identity(sort_key(node)) for node in listed]


def _identity(key: tuple[Any, ...]) -> Hashable:
    return key[-1] if key[0] < 2 else key


def as_cell(key: tuple[Any, ...]) -> int | str | None:
    """What a column can show of a `sort_key`: a whole number or text. Equal ids, such as 1 and 1.0, give the same."""
    if key[0] >= 2:
        return None
    if isinstance(value := key[-1], str):
        return value.encode(errors="replace").decode()  # no engine holds a lone surrogate
    return int(value) if -(10**100) < value < 10**100 and value == int(value) else None
