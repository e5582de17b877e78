"""`typedp lock`, and how a check finds that a lock is stale."""

import argparse
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from typedp.cli import PASSED, REFUSED, Misuse
from typedp.cli.check import check_groups, find_sources, gate_path, joined
from typedp.cli.check_output import as_text
from typedp.cli.policy import Policy, policy_for
from typedp.core.errors import InputError
from typedp.locks.changes import sentences
from typedp.locks.entries import Found, entries_of
from typedp.locks.file import INSTALLED, DamagedLock, Entries, Key, file_key, lock_text, read_lock
from typedp.locks.place import NAME, find_lock
from typedp.report.formatting import counted, printable
from typedp.report.outputs import write_whole
from typedp.verdicts import Diagnostic, Note, Outcome, Span

_ADVICE = "If that is meant, run typedp lock on these paths, and commit the lock for review"


def command(options: argparse.Namespace) -> int:
    """Nothing is written unless everything passes the check."""
    groups: dict[Path, dict[Policy, list[str]]] = {}
    for file in find_sources(options.paths):
        groups.setdefault(find_lock(file) or _new_place(file), {}).setdefault(policy_for(file, options), []).append(
            file
        )
    outcomes = {path: check_groups(by_policy, cache=options.cache) for path, by_policy in groups.items()}
    if (whole := joined(list(outcomes.values()))).errors:
        print(*as_text(whole), f"{NAME} was not written", sep="\n")
        return REFUSED
    for path, outcome in outcomes.items():
        files = [file for files in groups[path].values() for file in files]
        print(*map(printable, _update(path, files, outcome)), sep="\n")
    return PASSED


def _new_place(file: str) -> Path:
    above = Path(os.path.abspath(file)).parents
    project = next((folder for folder in above if (folder / "pyproject.toml").is_file()), None)
    return (project or (Path.cwd() if Path.cwd() in above else above[0])) / NAME


def _update(path: Path, files: Sequence[str], outcome: Outcome) -> Iterator[str]:
    name, old = gate_path(str(path)), None
    try:
        old = read_lock(path, name) if os.path.exists(path) else None
    except DamagedLock:
        yield f"{name} was damaged, so it now holds these paths only"
    except InputError as error:
        raise Misuse(str(error)) from None
    found = entries_of(outcome, path.parent)
    gone = _gone(old or {}, found, path.parent, files)
    kept = {key: entry for key, entry in (old or {}).items() if key not in gone}
    entries = kept | found.entries
    count = counted(sum(key.kind == "analysis" for key in entries), "analysis", "analyses")
    summary = f"{count} and {counted(sum(key.kind == 'budget' for key in entries), 'budget')}"
    if entries == old:
        yield f"{name} is up to date, with {summary}"
        return
    try:
        write_whole(path, lock_text(entries).encode())
    except OSError as error:
        raise Misuse(f"Cannot write {name}: {error.strerror or error}") from None
    for key in sorted({*entries, *gone}) if old is not None else ():
        yield from (text[0].upper() + text[1:] for text in sentences(key, (old or {}).get(key), entries.get(key)))
    yield f"Wrote {name}, with {summary}"


def _gone(locked: Entries, found: Found, folder: Path, files: Sequence[str]) -> list[Key]:
    """A check of some files says nothing of the others, unless they are no longer there."""
    seen = {*(file_key(file, folder) for file in files), *(key.file for key in found.entries)}
    return [
        key
        for key in locked
        if key not in found.entries
        and (key.file in seen or not (key.file.startswith(INSTALLED) or os.path.exists(folder / key.file)))
    ]


def staleness(path: Path, files: Sequence[str], outcome: Outcome, only: Key | None = None) -> Iterator[Diagnostic]:
    """An error for each change. What has an error of its own is left out."""
    name = gate_path(str(path))
    try:
        locked = read_lock(path, name)
    except DamagedLock as error:
        yield Diagnostic(name, Span(1), "dp-policy", str(error))
        return
    except InputError as error:
        raise Misuse(str(error)) from None
    try:
        found = entries_of(outcome, path.parent)
    except (SyntaxError, ValueError):
        if outcome.errors:  # the check has reported that file
            return
        raise
    gone = [] if outcome.errors else _gone(locked, found, path.parent, files)
    for key in [*found.entries, *gone]:
        if key not in found.unproved and only in (None, key):
            file, line = found.places.get(key) or (name, _line_of(key, path))
            changes = sentences(key, locked.get(key), found.entries.get(key))
            for index, text in enumerate(changes, 1):
                notes = (Note(Span(line), _ADVICE),) * (index == len(changes))
                yield Diagnostic(file, Span(line), "dp-policy", f"{name} is stale: {text}", notes)


def _line_of(key: Key, path: Path) -> int:
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    return next((number for number, line in enumerate(lines, 1) if line.startswith(f'[{key.kind}."{key}"]')), 1)
