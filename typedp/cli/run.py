"""`typedp run`: check, load, charge, run, print. Whatever can be refused is refused before the charge."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from glob import glob
from typing import Any

from typedp.cli import PASSED, REFUSED, Misuse
from typedp.cli.analysis_file import failure_line, find_analysis, is_ready_made, split_target, verdict_of
from typedp.cli.binding import bind_arguments
from typedp.cli.breaches import Place, breach, cost_breaches, unit_breaches
from typedp.cli.budget_flags import BudgetFlags
from typedp.cli.check import check_files, gate_path
from typedp.cli.check_output import as_json, diagnostic_lines
from typedp.cli.policy import Policy, policy_for
from typedp.core.analysis import Prepared
from typedp.core.budget import Budget
from typedp.core.errors import BudgetExceeded, InputError, PrivacyError
from typedp.loading.files.source import located
from typedp.report.formatting import counted, printable
from typedp.report.page import write_page
from typedp.report.result_text import result_lines
from typedp.report.simple_values import intervals_of, json_data, simplified
from typedp.verdicts import Diagnostic, Outcome, Span, Verdict


class _Findings(Exception):
    """The check or the policy refuses the analysis."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        self.outcome = Outcome(list(diagnostics))


class _Failed(Exception):
    """The budget refused the run, or the run failed."""


def command(options: argparse.Namespace) -> int:
    try:
        with _output_to_stderr() if options.output == "json" else nullcontext():
            result, budget, verdicts = _run(options)
        _deliver(options, result, budget, verdicts)
    except _Findings as refusal:
        outcome = refusal.outcome
        print(*(as_json(outcome) if options.output == "json" else diagnostic_lines(outcome.diagnostics)), sep="\n")
        sys.stdout.flush()
        print(f"typedp: found {counted(len(outcome.errors), 'error')}, so nothing was run or charged", file=sys.stderr)
        return REFUSED
    except _Failed as error:
        print(printable(f"typedp: {error}"), file=sys.stderr)
        return REFUSED
    return PASSED


def _run(options: argparse.Namespace) -> tuple[object, Budget[Any], list[Verdict]]:
    file, name = split_target(options.target)
    for path in options.data:
        if path != "-" and not os.path.exists(on_disk := located(path)[0]) and not glob(on_disk, recursive=True):
            raise Misuse(f"There is no data file {path}")
    if options.report is not None:
        _require_writable(options.report, [file, *options.data, *filter(None, [options.ledger])])
    with _as_misuse():
        budget_flags = BudgetFlags.of(options)
    policy = policy_for(file, options)
    outcome = check_files([file], policy, cache=options.cache, for_run=True)
    if outcome.errors:
        raise _Findings(outcome.diagnostics)
    analysis = find_analysis(file, name)
    verdict = verdict_of(analysis, outcome.verdicts)
    if verdict is None and not is_ready_made(analysis):
        message = f'"{name}" is bound to an analysis that the check did not see'
        raise _Findings([Diagnostic(gate_path(file), Span(1), "dp-unchecked", message)])
    with _as_misuse():
        bound = bind_arguments(analysis, options)
        prepared = analysis._prepare(bound.args, bound.kwargs)
    _hold_to(policy, prepared, Place(verdict.file, verdict.line) if verdict else Place(gate_path(file), 1))
    budget = None
    try:
        budget = budget_flags.budget(prepared)
        return budget.run(analysis, *bound.args, **bound.kwargs), budget, outcome.verdicts
    except (Exception, SystemExit) as error:
        if budget is not None and budget._runs:
            cause = _with_labels_flag(failure_line(error))
            raise _Failed(f'"{name}" failed, and {budget._runs[0].cost} stays charged: {cause}') from None
        if isinstance(error, BudgetExceeded | PrivacyError):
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


def _deliver(options: argparse.Namespace, result: object, budget: Budget[Any], verdicts: Sequence[Verdict]) -> None:
    with _output_to_stderr():  # reading a result can run its own code
        simple = simplified(result)
    try:
        receipt = budget.receipt
    except InputError as error:
        print(json.dumps({"result": json_data(simple), "receipt": None}))
        raise _Failed(f"The result stands, but there is no receipt. {error}") from None
    try:
        if options.output == "json":
            with_intervals = {**receipt.as_dict(), "intervals": intervals_of(simple)}
            print(json.dumps({"result": json_data(simple), "receipt": with_intervals}))
        else:
            print(*result_lines(simple), "", receipt, sep="\n")
    finally:  # a closed pipe must not lose the report too
        if options.report is not None:
            try:
                write_page(options.report, receipt, simple, budget._pad_to, verdicts)
            except OSError as error:
                raise _Failed(f"The run is charged, but {options.report} cannot be written: {error.strerror}") from None


def _require_writable(report: str, inputs: Sequence[str]) -> None:
    is_new = not os.path.lexists(report)
    for path in map(os.path.expanduser, inputs):
        both_exist = os.path.exists(path) and os.path.exists(report)
        if os.path.realpath(path) == os.path.realpath(report) or (both_exist and os.path.samefile(path, report)):
            raise Misuse(f"--report would overwrite {path}")
    try:
        with open(report, "a"):
            pass
    except OSError as error:
        raise Misuse(f"Cannot write the report {report}: {error.strerror}") from None
    if is_new:
        os.remove(report)


@contextmanager
def _as_misuse() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, ArithmeticError, PrivacyError) as error:
        raise Misuse(_with_labels_flag(str(error))) from None


def _with_labels_flag(message: str) -> str:
    """The one reader option that an analysis can miss."""
    return message.replace("Give labels=", "Give --read labels=")


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Also for what C code and child processes write."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)
