"""What `typedp run` and `typedp plan` share: from FILE.py:NAME to a proved analysis, and the ways to refuse it."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from glob import glob
from pathlib import Path
from typing import Any

from typedp.cli import REFUSED, Misuse
from typedp.cli.analysis_file import find_analysis, is_ready_made, split_target, verdict_of
from typedp.cli.breaches import Place, breach, cost_breaches, unit_breaches
from typedp.cli.check import check_files, gate_path
from typedp.cli.check_output import as_json, diagnostic_lines
from typedp.cli.destinations import check_destinations, files_read, spare
from typedp.cli.lock import staleness
from typedp.cli.policy import Policy, policy_for
from typedp.core.analysis import Analysis, Prepared
from typedp.core.errors import PrivacyError
from typedp.loading.files.source import located
from typedp.locks.place import find_lock
from typedp.locks.running import Lock
from typedp.report.formatting import counted, printable
from typedp.verdicts import Diagnostic, Outcome, Span

Command = Callable[[argparse.Namespace], int]


class Findings(Exception):
    """The check, the policy or the lock refuses the analysis."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        self.outcome = Outcome(list(diagnostics))


class Failed(Exception):
    """The budget refused the run, or the run failed."""


def refusing(command: Command) -> Command:
    @wraps(command)
    def guarded(options: argparse.Namespace) -> int:
        try:
            return command(options)
        except Findings as refusal:
            outcome = refusal.outcome
            print(*(as_json(outcome) if options.output == "json" else diagnostic_lines(outcome.diagnostics)), sep="\n")
            sys.stdout.flush()
            problem = f"found {counted(len(outcome.errors), 'error')}, so nothing was run or charged"
        except Failed as error:
            problem = str(error)
        print(printable(f"typedp: {problem}"), file=sys.stderr)
        return REFUSED

    return guarded


@dataclass(frozen=True)
class Target:
    name: str
    analysis: Analysis[..., Any, Any]
    place: Place
    policy: Policy
    outcome: Outcome

    def hold_to_policy(self, prepared: Prepared) -> None:
        """Now that the arguments are known, a formula is a number and a generic unit is one unit."""
        name, units = prepared.call.name, {unit for value in prepared.call.private for unit in value._units}
        cost = {prepared.measure.name: prepared.cost.amount, "delta": prepared.cost.delta}
        if found := [*cost_breaches(self.policy, name, cost), *unit_breaches(self.policy, name, units)]:
            raise Findings([breach(self.place, *words) for words in found])

    def hold_to_ledger_rule(self, ledger: str | None) -> None:
        if self.policy.require_ledger and ledger is None:
            raise Findings([breach(self.place, "The policy requires a ledger for each run", "Give --ledger PATH")])

    def hold_to_lock(self, path: Path) -> None:
        """As a budget would, but before any data is read, and with the bounds that the check found."""
        with as_misuse():
            lock = Lock.open(gate_path(str(path)))
        if differences := lock.differences(self.analysis):
            stale = list(staleness(path, [], self.outcome, lock.key_of(self.analysis)))
            found = [breach(self.place, f'"{self.name}" differs from {lock.name}: {text}') for text in differences]
            raise Findings(stale or found)


def named_target(options: argparse.Namespace) -> tuple[str, str]:
    """The file and the name, once everything that the command line names has been found."""
    file, name = split_target(options.target)
    for path in options.data:
        if path != "-" and not os.path.exists(on_disk := located(path)[0]) and not glob(on_disk, recursive=True):
            raise Misuse(f"There is no data file {path}")
    check_destinations(options, file)
    return file, name


def checked_target(options: argparse.Namespace, file: str, name: str) -> Target:
    """A file that fails the check is not imported."""
    with files_read() as settings:
        policy = policy_for(file, options)
    outcome = check_files([file], policy, cache=options.cache, for_run=True)
    if outcome.errors:
        raise Findings(outcome.diagnostics)
    with files_read() as imported:
        analysis = find_analysis(file, name)
    spare(options, [*settings, *imported, *map(str, filter(None, [find_lock(file)]))])
    verdict = verdict_of(analysis, outcome.verdicts)
    if verdict is None and not is_ready_made(analysis):
        message = f'"{name}" is bound to an analysis that the check did not see'
        raise Findings([Diagnostic(gate_path(file), Span(1), "dp-unchecked", message)])
    place = Place(verdict.file, verdict.line) if verdict else Place(gate_path(file), 1)
    return Target(name, analysis, place, policy, outcome)


@contextmanager
def as_misuse() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, ArithmeticError, PrivacyError) as error:
        raise Misuse(with_read_flags(str(error))) from None


def with_read_flags(message: str) -> str:
    """Names the reader options that an analysis can miss as the command takes them."""
    for option in ("labels=", "nodes=", "directed=", "bipartite="):
        message = message.replace(f"Give {option}", f"Give --read {option}")
    return message.replace("edge_schema= or node_schema=", "--read edge_schema= or --read node_schema=")
