"""`typedp run`: check, load, charge, run, print. Whatever can be refused is refused before the charge."""

import argparse
import sys
from contextlib import ExitStack, nullcontext

from typedp.cli import Misuse
from typedp.cli.analysis_file import failure_line
from typedp.cli.binding import bind_arguments
from typedp.cli.budget_flags import BudgetFlags
from typedp.cli.check import gate_path
from typedp.cli.delivery import Delivery, output_to_stderr, stopped_like_ctrl_c
from typedp.cli.destinations import spare
from typedp.cli.starting import Failed, as_misuse, checked_target, named_target, refusing, with_read_flags
from typedp.core.errors import AlreadyReleased, BudgetExceeded, InputError, PrivacyError
from typedp.locks.place import find_lock
from typedp.report.kept import unpacked
from typedp.report.progress import tell


@refusing
def command(options: argparse.Namespace) -> int:
    with ExitStack() as until_delivered:
        with output_to_stderr() if options.output == "json" and sys.stdout else nullcontext():
            delivery = _run(options, until_delivered)
        return delivery.complete()


def _run(options: argparse.Namespace, until_delivered: ExitStack) -> Delivery:
    file, name = named_target(options)
    with as_misuse():
        budget_flags = BudgetFlags.of(options)
    target = checked_target(options, file, name)
    target.hold_to_ledger_rule(options.ledger)
    if (lock := find_lock(file)) is not None:
        target.hold_to_lock(lock)
    analysis, verdicts = target.analysis, target.outcome.verdicts
    with as_misuse():
        bound = bind_arguments(analysis, options)
        prepared = analysis._prepare(bound.args, bound.kwargs)
        prepared.refuse_foreseen()
    spare(options, [])  # now also the files that the readers opened
    target.hold_to_policy(prepared)
    budget = None
    try:
        budget = budget_flags.budget(prepared, None if lock is None else gate_path(str(lock)))
        until_delivered.enter_context(stopped_like_ctrl_c())
        result = budget.run(analysis, *bound.args, **bound.kwargs)
        return Delivery(options, result, budget._runs[0], budget, verdicts)
    except KeyboardInterrupt:
        if budget is not None and budget._runs:
            tell(f'"{name}" was stopped, and its charge of {budget._runs[0].cost} stands')
        raise
    except (Exception, SystemExit) as error:
        if budget is not None and budget._runs:
            cause = with_read_flags(line := failure_line(error))
            if cause != line:
                cause += ". To refuse such a graph at no charge, call dp.graphs.check_graph in the analysis's validate="
            raise Failed(f'"{name}" failed, and {budget._runs[0].cost} stays charged: {cause}') from None
        if budget is not None and isinstance(error, AlreadyReleased) and error.finished:
            tell(f"{error}. This is that result, at no charge")
            kept, run = unpacked(error._details)
            return Delivery(options, kept, run, budget, verdicts, is_retry=True)
        if isinstance(error, AlreadyReleased | BudgetExceeded | PrivacyError):
            raise Failed(f"{type(error).__name__}: {error}") from None
        if isinstance(error, InputError):
            raise Misuse(str(error)) from None
        raise
