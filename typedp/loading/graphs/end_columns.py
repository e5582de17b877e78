"""Which two columns of a table hold the ends of its edges."""

import re
from collections.abc import Iterable, Sequence

from typedp.core.errors import InputError
from typedp.loading.files.delimited import plain_name
from typedp.loading.files.text import shown
from typedp.loading.graphs.parsed import Column, Options

_ROLES = re.findall(
    r"(\w+)>(\w+)",
    "source>target source>destination source>dest src>dst src>dest src>tgt src>trg from>to origin>destination "
    "sender>receiver sender>recipient ego>alter follower>followee follower>followed",
)
_MAX_NAMES = 200
_NOUN = r"(?:node|vertex|user|person|actor|author|member|protein|gene|name|numeric|id)"
_NUMBERED = re.compile(rf"({_NOUN}+)([1a])({_NOUN}*)")


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The positions of two usual names, such as source and target, FromNodeId and ToNodeId, or node_1 and node_2."""
    plain = [plain_name(name) if len(name) < 40 else "" for name in names[:_MAX_NAMES]]
    for source, target in _ROLES:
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
    return _with_roles(plain[:2], "start", "end")


def _with_roles(plain: list[str], source: str, target: str) -> tuple[int, int] | None:
    for position, name in enumerate(plain):
        if source in name and (found := re.fullmatch(rf"({_NOUN}*){source}({_NOUN}*)", name)):
            partner = found[1] + target + found[2]
            if partner in plain:
                return position, plain.index(partner)
    return None


def positions(names: Sequence[str], columns: Iterable[Column]) -> list[int] | None:
    """Where the columns that the user chose stand, or None if a name is absent."""
    plain = [plain_name(name) for name in names]
    try:
        return [
            at if isinstance(at, int) else names.index(at) if at in names else plain.index(plain_name(at))
            for at in columns
        ]
    except ValueError:
        return None


def wanted_positions(names: Sequence[str], ends: Sequence[int], options: Options, is_named: bool) -> list[int] | None:
    """The ends, then `Options.other_columns`. Without names, attributes are the other columns, in their order."""
    if is_named:
        return positions(names, [*ends, *options.other_columns])
    others = [at for at in range(len(options.edge_fields) + 2) if at not in ends][: len(options.edge_fields)]
    return positions(names, [*ends, *options.weights, *others])


def frame_columns(names: Sequence[str], options: Options) -> list[int]:
    """The positions of the source, the target and the other columns that are wanted."""
    if len(names) < 2:
        raise InputError(f"An edge needs two columns, but the data has {len(names)}")
    if (ends := options.columns or named_ends(names) or ((0, 1) if len(names) == 2 else None)) is None:
        raise InputError(f'Which of {shown(list(names))} are the ends of an edge? Set columns=("...", "...")')
    wanted: list[Column] = [*ends, *options.other_columns]
    is_named = list(names) != list(map(str, range(len(names))))
    found = positions(names, ends)
    if (found := found and wanted_positions(names, found, options, is_named)) is None or max(found) >= len(names):
        raise InputError(f"The data has no columns {tuple(wanted)}. It has {shown(list(names))}")
    return found
