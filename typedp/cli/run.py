"""`typedp run`: check, load, charge, run, print. Whatever can be refused is refused before the charge."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from glob import glob

from typedp.cli import REFUSED, Misuse
from typedp.cli.analysis_file import failure_line, find_analysis, is_ready_made, split_target, verdict_of
from typedp.cli.binding import bind_arguments
from typedp.cli.breaches import Place, breach, cost_breaches, unit_breaches
from typedp.cli.budget_flags import BudgetFlags
from typedp.cli.check import check_files, gate_path
from typedp.cli.check_output import as_json, diagnostic_lines
from typedp.cli.delivery import Delivery, output_to_stderr, stopped_like_ctrl_c
from typedp.cli.destinations import check_destinations, files_read, spare
from typedp.cli.policy import Policy, policy_for
from typedp.core.analysis import Prepared
from typedp.core.errors import AlreadyReleased, BudgetExceeded, InputError, PrivacyError
from typedp.loading.files.source import located
from typedp.report.formatting import counted, printable
from typedp.report.kept import unpacked
from typedp.report.progress import tell
from typedp.verdicts import Diagnostic, Outcome, Span


class _Findings(Exception):
    """The check or the policy refuses the analysis."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        self.outcome = Outcome(list(diagnostics))


class _Failed(Exception):
    """The budget refused the run, or the run failed."""


def command(options: argparse.Namespace) -> int:
    try:
        with ExitStack() as until_delivered:
            with output_to_stderr() if options.output == "json" and sys.stdout else nullcontext():
                delivery = _run(options, until_delivered)
            return delivery.complete()
    except _Findings as refusal:
        outcome = refusal.outcome
        print(*(as_json(outcome) if options.output == "json" else diagnostic_lines(outcome.diagnostics)), sep="\n")
        sys.stdout.flush()
        print(f"typedp: found {counted(len(outcome.errors), 'error')}, so nothing was run or charged", file=sys.stderr)
        return REFUSED
    except _Failed as error:
        print(printable(f"typedp: {error}"), file=sys.stderr)
        return REFUSED


def _run(options: argparse.Namespace, until_delivered: ExitStack) -> Delivery:
    file, name = split_target(options.target)
    for path in options.data:
        if path != "-" and not os.path.exists(on_disk := located(path)[0]) and not glob(on_disk, recursive=True):
            raise Misuse(f"There is no data file {path}")
    check_destinations(options, file)
    with _as_misuse():
        budget_flags = BudgetFlags.of(options)
    with files_read() as settings:
        policy = policy_for(file, options)
    outcome = check_files([file], policy, cache=options.cache, for_run=True)
    if outcome.errors:
        raise _Findings(outcome.diagnostics)
    with files_read() as imported:
        analysis = find_analysis(file, name)
    verdict = verdict_of(analysis, outcome.verdicts)
    if verdict is None and not is_ready_made(analysis):
        message = f'"{name}" is bound to an analysis that the check did not see'
        raise _Findings([Diagnostic(gate_path(file), Span(1), "dp-unchecked", message)])
    with _as_misuse():
        bound = bind_arguments(analysis, options)
        prepared = analysis._prepare(bound.args, bound.kwargs)
    spare(options, [*settings, *imported])
    _hold_to(policy, prepared, Place(verdict.file, verdict.line) if verdict else Place(gate_path(file), 1))
    budget = None
    try:
        budget = budget_flags.budget(prepared)
        until_delivered.enter_context(stopped_like_ctrl_c())
        result = budget.run(analysis, *bound.args, **bound.kwargs)
        return Delivery(options, result, budget._runs[0], budget, outcome.verdicts)
    except KeyboardInterrupt:
        if budget is not None and budget._runs:
            tell(f'"{name}" was stopped, and its charge of {budget._runs[0].cost} stands')
        raise
    except (Exception, SystemExit) as error:
        if budget is not None and budget._runs:
            cause = _with_labels_flag(failure_line(error))
            raise _Failed(f'"{name}" failed, and {budget._runs[0].cost} stays charged: {cause}') from None
        if budget is not None and isinstance(error, AlreadyReleased) and error.finished:
            tell(f"{error}. This is that result, at no charge")
            kept, run = unpacked(error._details)
            return Delivery(options, kept, run, budget, outcome.verdicts, is_retry=True)
        if isinstance(error, AlreadyReleased | BudgetExceeded | PrivacyError):
            raise _Failed(f"{type(error).__name__}: {error}") from None
        if isinstance(error, InputError):
            raise Misuse(str(error)) from None
        raise


def _hold_to(policy: Policy, prepared: Prepared, place: Place) -> None:
    """Now that the arguments are known, a formula is a number and a generic unit is one unit."""
    name, units = prepared.call.name, {unit for value in prepared.call.private for unit in value._units}
    cost = {prepared.measure.name: prepared.cost.amount, "delta": prepared.cost.delta}
    if found := [*cost_breaches(policy, name, cost), *unit_breaches(policy, name, units)]:
        raise _Findings([breach(place, *words) for words in found])


@contextmanager
def _as_misuse() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, ArithmeticError, PrivacyError) as error:
        raise Misuse(_with_labels_flag(str(error))) from None


def _with_labels_flag(message: str) -> str:
    """The one reader option that an analysis can miss."""
    return message.replace("Give labels=", "Give --read labels=")
