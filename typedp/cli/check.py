"""`typedp check`: the gate and the policy, over files and folders."""

import argparse
import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from typedp.cli.enforcing import breaches
from typedp.cli.formats import FORMATS
from typedp.cli.policy import Policy, policy_for
from typedp.cli.sources import find_sources
from typedp.cli.status import PASSED, REFUSED
from typedp.verdicts import Outcome


def command(options: argparse.Namespace) -> int:
    groups: dict[Policy, list[str]] = {}
    for file in find_sources(options.paths):
        groups.setdefault(policy_for(file, options), []).append(file)
    outcomes = [verify(files, policy, cache=options.cache) for policy, files in groups.items()]
    outcome = Outcome(
        list(dict.fromkeys(found for outcome in outcomes for found in outcome.diagnostics)),
        list({(item.file, item.line): item for outcome in outcomes for item in outcome.verdicts}.values()),
        sum(outcome.files for outcome in outcomes),
    )
    for line in FORMATS[options.output](outcome, [policy for policy in groups if policy]):
        print(line)
    return REFUSED if outcome.errors else PASSED


def verify(files: Sequence[str], policy: Policy, *, cache: bool, for_run: bool = False) -> Outcome:
    outcome: Outcome = import_module("typedp.mypy_plugin.gate").check(files, cache=cache)
    outcome.diagnostics += breaches(policy, [shown(file) for file in files], outcome.verdicts, for_run=for_run)
    outcome.diagnostics.sort(key=lambda found: (found.file, found.span.line))
    return outcome


def shown(file: str) -> str:
    """A path as the gate spells it."""
    absolute = Path(os.path.abspath(file))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute)
