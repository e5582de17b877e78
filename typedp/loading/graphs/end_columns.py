"""Which two columns of a table hold the ends of its edges."""

import re
from collections.abc import Sequence

from typedp.core.errors import InputError
from typedp.loading.files.delimited import plain_name
from typedp.loading.files.text import shown
from typedp.loading.graphs.parsed import Columns

_ROLES = (
    ("source", "target"),
    ("source", "destination"),
    ("source", "dest"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("from", "to"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("ego", "alter"),
    ("follower", "followee"),
    ("follower", "followed"),
    ("start", "end"),
)
_MAX_NAMES = 200
_NOUN = r"(?:node|vertex|user|person|actor|author|member|protein|gene|name|id)"
_NUMBERED = re.compile(rf"({_NOUN}+)([1a])({_NOUN}*)")


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The positions of two usual names, such as source and target, FromNodeId and ToNodeId, or node_1 and node_2."""
    plain = [plain_name(name) if len(name) < 40 else "" for name in names[:_MAX_NAMES]]
    for source, target in _ROLES[:-1]:
        if ends := _with_roles(plain, source, target):
            return ends
    for position, name in enumerate(plain):
        if numbered := _NUMBERED.fullmatch(name):
            partner = numbered[1] + {"1": "2", "a": "b"}[numbered[2]] + numbered[3]
            if partner in plain:
                return position, plain.index(partner)
    if "V1" in names and "V2" in names:
        return names.index("V1"), names.index("V2")
    # Later columns called start and end are more likely times.
    return _with_roles(plain[:2], *_ROLES[-1])


def _with_roles(plain: list[str], source: str, target: str) -> tuple[int, int] | None:
    for position, name in enumerate(plain):
        if source in name and (found := re.fullmatch(rf"({_NOUN}*){source}({_NOUN}*)", name)):
            partner = found[1] + target + found[2]
            if partner in plain:
                return position, plain.index(partner)
    return None


def check_columns(columns: object) -> None:
    if columns is not None and not (
        isinstance(columns, tuple | list)
        and len(columns) == 2
        and columns[0] != columns[1]
        and (all(isinstance(end, str) for end in columns) or all(type(end) is int and end >= 0 for end in columns))
    ):
        raise InputError(f'columns must be two names or two positions, as in ("from", "to") or (0, 1), not {columns!r}')


def chosen_ends(names: Sequence[str], columns: Columns) -> tuple[int, int] | None:
    """The positions of the columns that the user chose, or None if one is absent."""
    plain = [plain_name(name) for name in names]
    found = []
    for end in columns:
        if isinstance(end, int):
            found += [end] if end < len(names) else []
        elif end in names:
            found.append(names.index(end))
        elif plain_name(end) in plain:
            found.append(plain.index(plain_name(end)))
    return (found[0], found[1]) if len(found) == 2 else None


def frame_ends(names: Sequence[str], columns: Columns | None) -> tuple[int, int]:
    if columns is not None:
        if ends := chosen_ends(names, columns):
            return ends
        raise InputError(f"The data has no columns {tuple(columns)}. It has {shown(list(names))}")
    if len(names) < 2:
        raise InputError(f"An edge needs two columns, but the data has {len(names)}")
    if ends := (0, 1) if len(names) == 2 else named_ends(names):
        return ends
    raise InputError(f'Which of {shown(list(names))} are the ends of an edge? Set columns=("...", "...")')
