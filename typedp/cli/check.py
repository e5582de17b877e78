"""`typedp check`: the gate, the policy and the lock, over files and folders."""

import argparse
import os
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from typedp.cli import PASSED, REFUSED, Misuse
from typedp.cli.breaches import breaches
from typedp.cli.check_output import FORMATS
from typedp.cli.policy import Policy, policy_for
from typedp.locks.place import find_lock
from typedp.verdicts import Outcome

_FOREIGN_FOLDERS = {"__pycache__", "__pypackages__", "dist-packages", "node_modules", "site-packages", "venv"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def command(options: argparse.Namespace) -> int:
    groups: dict[Path | None, dict[Policy, list[str]]] = {}
    for file in find_sources(options.paths):
        groups.setdefault(find_lock(file), {}).setdefault(policy_for(file, options), []).append(file)
    outcomes = []
    for lock, by_policy in groups.items():
        outcomes.append(checked := check_groups(by_policy, cache=options.cache))
        if lock is not None:
            files = [file for files in by_policy.values() for file in files]
            checked.diagnostics += list(import_module("typedp.cli.lock").staleness(lock, files, checked))
    outcome = joined(outcomes)
    policies = dict.fromkeys(policy for by_policy in groups.values() for policy in by_policy if policy)
    for line in FORMATS[options.output](outcome, list(policies)):
        print(line)
    return REFUSED if outcome.errors else PASSED


def check_groups(groups: Mapping[Policy, Sequence[str]], *, cache: bool) -> Outcome:
    return joined([check_files(files, policy, cache=cache) for policy, files in groups.items()])


def joined(outcomes: Sequence[Outcome]) -> Outcome:
    """A module that several groups import is in each outcome."""
    return Outcome(
        list(dict.fromkeys(found for outcome in outcomes for found in outcome.diagnostics)),
        list({(item.file, item.line): item for outcome in outcomes for item in outcome.verdicts}.values()),
        sum(outcome.files for outcome in outcomes),
        declarations=sorted({item for outcome in outcomes for item in outcome.declarations}),
        budgets=list(dict.fromkeys(item for outcome in outcomes for item in outcome.budgets)),
        runs=list(dict.fromkeys(item for outcome in outcomes for item in outcome.runs)),
    )


def check_files(files: Sequence[str], policy: Policy, *, cache: bool, for_run: bool = False) -> Outcome:
    outcome: Outcome = import_module("typedp.mypy_plugin.gate").check(files, cache=cache)
    outcome.diagnostics += breaches(policy, [gate_path(file) for file in files], outcome, for_run=for_run)
    outcome.diagnostics.sort(key=lambda found: (found.file, found.span.line))
    return outcome


def gate_path(file: str) -> str:
    """A path as the gate spells it."""
    absolute = Path(os.path.abspath(file))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute)


def find_sources(paths: Sequence[str]) -> list[str]:
    """Each file once, in the order given. A path that yields none is refused, so that a typo cannot pass the gate."""
    found: dict[str, str] = {}
    for path in paths:
        files = list(_search(path)) if os.path.isdir(path) else [path]
        if not files:
            raise Misuse(f"There is no .py file in {path}")
        for file in files:
            require_source(file)
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def require_source(path: str) -> None:
    if not os.path.exists(path):
        raise Misuse(f"There is no file or folder {path}")
    if not path.endswith(".py") or not os.path.isfile(path):
        raise Misuse(f"{path} is not a .py file")
    if not os.access(path, os.R_OK):
        raise Misuse(f"Cannot read {path}: permission denied")


def _search(root: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise Misuse(f"Cannot search {error.filename}: {error.strerror}")

    visited = set()
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(folder, name)))
        yield from (os.path.join(folder, name) for name in sorted(files) if name.endswith(".py") and name[0] != ".")


def _is_foreign(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
    return folder.name.startswith(".") or folder.name in _FOREIGN_FOLDERS or is_environment
