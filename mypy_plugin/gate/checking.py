"""The gate: passes only if every analysis in the given files, and in what they import, was verified.

The plugin alone cannot fail closed, since mypy may be told to skip code or to drop errors. So the
gate lists the marked functions by itself, and compares that list with the plugin's verdicts.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from typedp.verdicts import Diagnostic, Note, Outcome, Span, Verdict

from .. import names
from ..mypy_api.building import Build, BuildSource, run_mypy, source_of
from .inventory import Definition, Inventory, take_inventory

_MENTIONS = (b"typedp", b"analysis", b"transform", b"mechanism")


def check(files: Sequence[str], *, cache: bool = True) -> Outcome:
    """Verify existing Python files. Paths in the outcome are relative to the working folder, where they are in it."""
    outcome = Outcome(files=len(files))
    inventories = {_key(file): take_inventory(_shown(file), Path(file).read_bytes()) for file in files}
    sound = [inventory.path for inventory in inventories.values() if not inventory.fatal]
    outcome.diagnostics += [
        fault for inventory in inventories.values() if inventory.fatal for fault in inventory.faults
    ]
    for sources in _batches(sound):
        _check_batch(sources, set(map(_key, files)), inventories, outcome, cache)
    outcome.diagnostics = sorted(dict.fromkeys(outcome.diagnostics), key=lambda found: (found.file, found.span[:2]))
    outcome.verdicts = _merged(outcome.verdicts)
    return outcome


def _key(path: str) -> str:
    return os.path.realpath(path)


def _shown(path: str) -> str:
    absolute = Path(os.path.abspath(path))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute)


def _batches(files: Sequence[str]) -> Iterator[list[BuildSource]]:
    """Files from different roots are built apart, so that each `import common` finds its own neighbour."""
    roots: dict[str, list[BuildSource]] = {}
    for file in files:
        source = source_of(file)
        roots.setdefault(_key(source.base_dir or "."), []).append(source)
    return iter(roots.values())


def _check_batch(
    sources: list[BuildSource], given: set[str], inventories: dict[str, Inventory], outcome: Outcome, cache: bool
) -> None:
    while True:
        built = run_mypy(sources, cache=cache)
        own = {source.module for source in sources}
        more = [source for source in _skipped_sources(built, inventories) if source.module not in own]
        if not more:
            break
        sources = [*sources, *more]
    verdicts = [
        replace(verdict, file=_shown(verdict.file))
        for verdict in built.found.verdicts
        if not names.in_library(verdict.fullname) or _key(verdict.file) in given
    ]
    reported = [replace(found, file=_shown(found.file)) for found in built.mypy]
    found = [replace(found, file=_shown(found.file)) for found in built.found.diagnostics]
    if not built.modules:  # mypy stopped early, and says why
        outcome.diagnostics += reported or [
            _unchecked(sources[0].path or "", 1, "mypy stopped before it checked this file")
        ]
        return
    for name, path in built.modules.items():
        if (inventory := _inventory(name, path, built, inventories)) is None:
            continue
        own_verdicts = [verdict for verdict in verdicts if verdict.file == inventory.path]
        verified = {verdict.line for verdict in own_verdicts}
        marked = [item for item in inventory.definitions if item.kind or item.line in verified]
        faults = [item for item in found if item.file == inventory.path]
        faults += [
            item
            for item in reported
            if item.file == inventory.path and _matters(item, inventory, marked, _key(path) in given)
        ]
        faults += _gaps(inventory, marked, verified, faults, is_given=_key(path) in given)
        outcome.diagnostics += faults
        outcome.verdicts += [_void_if_faulty(verdict, marked, faults) for verdict in own_verdicts]
    listed = {inventory.path for inventory in inventories.values()}
    outcome.diagnostics += [item for item in found if item.file not in listed]


def _inventory(name: str, path: str, built: Build, inventories: dict[str, Inventory]) -> Inventory | None:
    """For a module that may declare something. For a stub, that is a matter of the code behind it."""
    if _key(path) not in inventories:
        code = path.removesuffix("i")
        if names.in_library(f"{name}.") or "typeshed" in Path(path).parts or not os.path.isfile(code):
            return None
        source = Path(code).read_bytes()
        if not any(word in source for word in (_MENTIONS[:1] if name in built.skipped else _MENTIONS)):
            return None
        inventories[_key(path)] = take_inventory(_shown(code), source)
    return inventories[_key(path)]


def _skipped_sources(built: Build, inventories: dict[str, Inventory]) -> Iterator[BuildSource]:
    """Imported modules with marked functions that mypy took for a library, or did not follow."""
    unfollowed = {name: path for name in built.missing if (path := _find_module(name)) is not None}
    built.skipped |= unfollowed.keys()
    for name, path in {**built.modules, **unfollowed}.items():
        inventory = (
            _inventory(name, path, built, inventories) if name in built.skipped and path.endswith(".py") else None
        )
        if inventory is not None and not inventory.fatal and any(item.kind for item in inventory.definitions):
            yield BuildSource(path, name)


@cache
def _find_module(name: str) -> str | None:
    places = (Path(folder, *name.split(".")) for folder in sys.path if folder)
    files = (file for place in places for file in (place / "__init__.py", place.with_name(f"{place.name}.py")))
    return next((str(file) for file in files if file.is_file()), None)


def _inside(line: int, definitions: Sequence[Definition]) -> Definition | None:
    return next((item for item in definitions if item.first <= line <= item.last), None)


def _matters(found: Diagnostic, inventory: Inventory, marked: Sequence[Definition], is_given: bool) -> bool:
    """Unannotated functions and imported files are read for privacy faults, not for ordinary type errors."""
    if _inside(found.span.line, marked) or found.code == "import-not-found":
        return True
    return is_given and not _inside(found.span.line, [item for item in inventory.definitions if not item.annotated])


def _gaps(
    inventory: Inventory,
    marked: Sequence[Definition],
    verified: set[int],
    faults: Sequence[Diagnostic],
    *,
    is_given: bool,
) -> list[Diagnostic]:
    """What was not verified, unless that is already explained."""
    gaps = list(inventory.faults) if marked or is_given else []
    explained = {_inside(fault.span.line, marked) for fault in faults if (fault.code or "").startswith("dp-")}
    for item in marked:
        if item.line not in verified and item not in explained and not inventory.faults:
            advice = "mypy skips code that it takes to be unreachable, under no_type_check, or behind a stub"
            gaps.append(_unchecked(inventory.path, item.line, f'"{item.name}" was not verified', advice))
    for line in inventory.ignored_lines:
        if (holder := _inside(line, marked)) is not None and holder.kind != "mechanism" and holder not in explained:
            message = f'An ignore comment in "{holder.name}" could hide a fault that the proof depends on'
            gaps.append(
                _unchecked(inventory.path, line, message, "Mend the error, or move that code to a function of its own")
            )
    return gaps


def _unchecked(path: str, line: int, message: str, advice: str | None = None) -> Diagnostic:
    return Diagnostic(path, Span(line), "dp-unchecked", message, (Note(Span(line), advice),) if advice else ())


def _void_if_faulty(verdict: Verdict, marked: Sequence[Definition], faults: Sequence[Diagnostic]) -> Verdict:
    if not faults:
        return verdict
    own = [item for item in marked if item.line == verdict.line]
    faulty = any(fault.severity == "error" and _inside(fault.span.line, own) for fault in faults)
    return replace(verdict, proved=None) if faulty else verdict


def _merged(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """A generic function has a verdict for each of its instances."""
    merged: dict[tuple[str, int], Verdict] = {}
    for verdict in verdicts:
        first = merged.setdefault((verdict.file, verdict.line), verdict)
        if first.proved is None or verdict.proved is None:
            merged[verdict.file, verdict.line] = replace(first, proved=None)
        elif verdict.proved not in first.proved.split("; "):
            merged[verdict.file, verdict.line] = replace(first, proved=f"{first.proved}; {verdict.proved}")
    return [merged[place] for place in sorted(merged)]
