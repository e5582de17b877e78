"""The gate: passes only if every analysis in the given files, and in what they import, was verified.

The plugin alone cannot fail closed, since mypy may be told to skip code or to drop errors. So the
gate lists the marked functions by itself, and compares that list with the plugin's verdicts.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache as memoized
from pathlib import Path

from typedp.verdicts import Diagnostic, Note, Outcome, Span, Verdict

from .. import names
from ..constants.modules import is_installed
from ..mypy_api.building import Build, BuildSource, run_mypy
from ..mypy_api.checker import diagnostic_of
from .budgets import find_budgets, find_runs
from .inventory import Definition, Inventory, take_inventory
from .layout import InventoryOf, Program, Roots, locate, programs
from .replacements import replacements
from .type_advice import advised
from .type_errors import TypeErrors
from .uses import find_uses

_MENTIONS = (b"typedp", b"analysis", b"transform", b"mechanism")


def check(files: Sequence[str], *, cache: bool = True) -> Outcome:
    """Verify existing Python files. Paths in the outcome are relative to the working folder, where they are in it."""
    outcome, given = Outcome(files=len(files)), set(map(_key, files))
    inventories: dict[str, Inventory] = {}

    def inventory_of(file: str) -> Inventory:
        if (key := _key(file)) not in inventories:
            inventories[key] = take_inventory(_shown(file), Path(file).read_bytes())
        return inventories[key]

    outcome.diagnostics += [fault for file in files if inventory_of(file).fatal for fault in inventory_of(file).faults]
    for program in programs([file for file in files if not inventory_of(file).fatal], inventory_of):
        _judge(_build(program, inventory_of, cache), program, given, inventory_of, outcome)
    # A module that several programs import is judged in each.
    distinct = {(found.file, found.span, found.code, found.message): found for found in outcome.diagnostics}
    outcome.diagnostics = sorted(distinct.values(), key=lambda found: (found.file, found.span[:2]))
    outcome.verdicts = _merged(outcome.verdicts)
    outcome.budgets, outcome.runs = list(dict.fromkeys(outcome.budgets)), list(dict.fromkeys(outcome.runs))
    return outcome


def module_of(file: str) -> tuple[str, Roots]:
    """The name and the roots under which a check of this file reads it."""
    imports = take_inventory(file, Path(file).read_bytes()).imports
    return locate(file, imports, {item.module.partition(".")[0] for item in imports if not item.level})


def _key(path: str) -> str:
    return os.path.realpath(path)


def _shown(path: str) -> str:
    absolute = Path(os.path.abspath(path))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute)


def _build(program: Program, inventory_of: InventoryOf, cache: bool) -> Build:
    """Each module is named to mypy, which would otherwise take a stub for it, or miss it."""
    modules = program.modules
    while True:
        sources = [
            BuildSource(
                _shown(path), name, inventory_of(path).text if os.path.isfile(path) else None, program.roots.first[0]
            )
            for name, path in modules.items()
        ]
        built = run_mypy(sources, cache=cache)
        if not (more := {name: path for name, path in _skipped_modules(built, inventory_of) if name not in modules}):
            return built
        modules = modules | more


def _judge(built: Build, program: Program, given: set[str], inventory_of: InventoryOf, outcome: Outcome) -> None:
    shown = memoized(
        lambda path: inventory_of(path).path if path.endswith(".py") and os.path.isfile(path) else _shown(path)
    )
    verdicts = [
        replace(verdict, file=shown(verdict.file))
        for verdict in built.found.verdicts
        if not names.in_library(verdict.fullname) or _key(verdict.file) in given
    ]
    reported = [replace(found, file=shown(found.file)) for found in built.mypy]
    found = [replace(found, file=shown(found.file)) for found in built.found.diagnostics]
    if not built.modules:  # mypy stopped early, and says why
        first = shown(next(iter(program.entries.values())))
        outcome.diagnostics += reported or [_unchecked(first, 1, "mypy stopped before it checked this file")]
        return
    replaced = [diagnostic_of(finding, shown(module.tree.path)) for module, finding in replacements(built.code)]
    type_errors, checked = TypeErrors(built.code), {module.tree.fullname: module for module in built.code.modules}
    listed = set()
    for name, path in built.modules.items():
        inventory = inventory_of(path) if name in checked else _inventory(name, path, built, inventory_of)
        if inventory is None:
            continue
        listed.add(inventory.path)
        is_given = _key(path) in given
        own_verdicts = [verdict for verdict in verdicts if verdict.file == inventory.path]
        verified = {verdict.line for verdict in own_verdicts}
        marked = [item for item in inventory.definitions if item.kind or item.line in verified]
        faults = [item for item in found if item.file == inventory.path]
        for item in (item for item in reported if item.file == inventory.path):
            if item.code == "import-not-found":
                counts = _may_hide_an_analysis(item, inventory, program)
            else:
                counts = bool(_inside(item.span.line, marked)) or (
                    name in checked and type_errors.matters(item, checked[name], inventory, is_given=is_given)
                )
            faults += [advised(item)] * counts
        taken = {fault.span.line for fault in faults if fault.severity == "error"}
        faults += [item for item in replaced if item.file == inventory.path and item.span.line not in taken]
        faults += _gaps(inventory, marked, verified, faults, is_given=is_given)
        outcome.diagnostics += faults
        outcome.verdicts += [_void_if_faulty(verdict, marked, faults) for verdict in own_verdicts]
    outcome.diagnostics += [item for item in found if item.file not in listed]
    declared = (replace(item, file=shown(item.file)) for item in built.found.declarations)
    outcome.declarations += [item for item in declared if item not in outcome.declarations]
    outcome.budgets += [item._replace(file=shown(item.file)) for item in find_budgets(built.code)]
    outcome.runs += [item._replace(file=shown(item.file)) for item in find_runs(built.code)]
    places: dict[str, list[tuple[str, int] | None]] = {}
    for verdict in verdicts:  # a name can be defined twice
        places.setdefault(verdict.fullname, []).append((verdict.file, verdict.line))
    for use in find_uses(built.code, built.runs):
        outcome.uses += [replace(use, file=shown(use.file), defined_at=at) for at in places.get(use.fullname, [None])]


def _may_hide_an_analysis(missing: Diagnostic, inventory: Inventory, program: Program) -> bool:
    """Not so if Python finds the module, if the import is marked as optional, or if it is a library's own affair."""
    is_optional = missing.span.line in inventory.ignored_lines or inventory.muted
    is_found = any(f'"{name}"' in missing.message for name in program.libraries)
    return not is_optional and not is_found and (inventory.is_marked or not is_installed(inventory.path))


def _inventory(name: str, path: str, built: Build, inventory_of: InventoryOf) -> Inventory | None:
    """For a module that mypy found, if it may declare something. For a stub, that is a matter of the code behind it."""
    code = path.removesuffix("i")
    is_numpy = name.partition(".")[0] == "numpy" and is_installed(path)
    if is_numpy or names.in_library(f"{name}.") or "typeshed" in path.split(os.sep) or not os.path.isfile(code):
        return None
    source = Path(code).read_bytes()
    return (
        inventory_of(code)
        if any(word in source for word in _MENTIONS[: 1 if name in built.skipped else None])
        else None
    )


def _skipped_modules(built: Build, inventory_of: InventoryOf) -> Iterator[tuple[str, str]]:
    """Imported modules with marked functions that mypy took for a library, or did not follow."""
    unfollowed = {name: path for name in built.missing if (path := _find_module(name)) is not None}
    built.skipped |= unfollowed.keys()
    for name, path in {**built.modules, **unfollowed}.items():
        inventory = (
            _inventory(name, path, built, inventory_of) if name in built.skipped and path.endswith(".py") else None
        )
        if inventory is not None and not inventory.fatal and inventory.is_marked:
            yield name, path


def _find_module(name: str) -> str | None:
    places = (Path(folder, *name.split(".")) for folder in sys.path if folder)
    files = (file for place in places for file in (place / "__init__.py", place.with_name(f"{place.name}.py")))
    return next((str(file) for file in files if file.is_file()), None)


def _inside(line: int, definitions: Sequence[Definition]) -> Definition | None:
    return next((item for item in definitions if item.first <= line <= item.last), None)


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
