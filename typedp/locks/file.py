"""The lock as a TOML file: reading and writing it. docs/lock.md gives the format."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, get_args

from typedp.core.errors import InputError

INSTALLED = "(installed)/"
MODULE = "(module)"
_FORMAT = 1
_HEAD = "# What `typedp check` proved. Review it and commit it. To bring it up to date, run `typedp lock`."
_SITE = re.compile(r".*/(?:site|dist)-packages/")

Kind: TypeAlias = Literal["analysis", "transform", "mechanism", "public", "budget", "run"]
_KINDS: tuple[Kind, ...] = get_args(Kind)


class Key(NamedTuple):
    kind: Kind
    file: str
    """As `file_key` spells it."""
    name: str

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


class LockedRelease(NamedTuple):
    call: str
    bound: str
    cost: str
    times: str = "1"


@dataclass(frozen=True)
class Entry:
    facts: Mapping[str, str]
    """Such as the unit and the declared cost."""
    releases: tuple[LockedRelease, ...] = ()
    constants: Mapping[str, str] = field(default_factory=dict)
    code: Mapping[str, str] = field(default_factory=dict)
    """A fingerprint of each definition of the project that it names, directly or not, by "file:name"."""
    limits: tuple[str, ...] = ()
    """The clips and limits on rows in that code, as they are written."""


Entries: TypeAlias = dict[Key, Entry]


def file_key(path: str | Path, folder: Path) -> str:
    """A name for a file that is the same in every checkout."""
    real, home = Path(os.path.realpath(path)).as_posix(), os.path.realpath(folder)
    relative = Path(os.path.relpath(real, home)).as_posix()
    return _SITE.sub(INSTALLED, real) if _SITE.match(f"/{relative}") else relative


def read_lock(path: Path, name: str) -> Entries:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if type(version := tables.pop("format")) is int and version > _FORMAT:
            raise NewerLock(f"The lock {name} has the newer format {version}; this typedp reads {_FORMAT}. Upgrade it")
        if version != _FORMAT or not set(tables) <= set(_KINDS):
            raise KeyError
        return {
            Key(kind, *place.rsplit(":", 1)): _entry(**table)
            for kind in _KINDS
            for place, table in tables.get(kind, {}).items()
        }
    except NewerLock:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no lock at {name}. Write one with typedp lock") from None
    except OSError as error:
        raise InputError(f"Cannot read the lock {name}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f" ({error})" if isinstance(error, tomllib.TOMLDecodeError) else ""
        raise DamagedLock(f"The lock {name} is damaged{cause}. Write it again with typedp lock") from None


class NewerLock(InputError):
    pass


class DamagedLock(InputError):
    """As by a conflict in a merge."""


def _entry(
    *,
    releases: tuple[dict[str, str], ...] = (),
    limits: tuple[str, ...] = (),
    constants: dict[str, str] | None = None,
    code: dict[str, str] | None = None,
    **facts: str,
) -> Entry:
    entry = Entry(facts, tuple(LockedRelease(**item) for item in releases), constants or {}, code or {}, tuple(limits))
    texts = [*facts.values(), *entry.constants.values(), *entry.code.values(), *sum(entry.releases, entry.limits)]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError
    return entry


def lock_text(entries: Entries) -> str:
    order = sorted(entries, key=lambda key: (_KINDS.index(key.kind), key))
    lines = [_HEAD, f"format = {_FORMAT}", *(line for key in order for line in _lines(key, entries[key]))]
    return "\n".join(lines) + "\n"


def _lines(key: Key, entry: Entry) -> Iterator[str]:
    yield from ("", f"[{key.kind}.{_quoted(str(key))}]")
    yield from (f"{_bare(name)} = {_quoted(text)}" for name, text in entry.facts.items())
    if entry.releases:
        yield "releases = ["
        for release in entry.releases:
            parts = (item for item in release._asdict().items() if item != ("times", "1"))
            yield f"    {{ {', '.join(f'{name} = {_quoted(text)}' for name, text in parts)} }},"
        yield "]"
    if entry.limits:
        yield from ("limits = [", *(f"    {_quoted(text)}," for text in entry.limits), "]")
    for table, texts in (("constants", entry.constants), ("code", entry.code)):
        yield from (f"{table}.{_bare(name)} = {_quoted(text)}" for name, text in sorted(texts.items()))


def _bare(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _quoted(key)


def _quoted(text: str) -> str:
    """Invisible characters are spelled out, so that a reviewer sees all of the text."""
    quoted = json.dumps(text.encode("utf-8", "backslashreplace").decode(), ensure_ascii=False)
    return "".join(mark if mark.isprintable() else f"\\U{ord(mark):08X}" for mark in quoted)
