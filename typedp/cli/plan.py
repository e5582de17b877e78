"""`typedp plan`: check an analysis, rehearse it, and measure its errors on a sample. It charges nothing."""

import argparse
import json
import sys
from collections import Counter
from contextlib import nullcontext

from typedp.cli import PASSED, Misuse
from typedp.cli.analysis_file import failure_line
from typedp.cli.binding import bind_arguments
from typedp.cli.delivery import output_to_stderr
from typedp.cli.starting import Failed, as_misuse, checked_target, named_target, refusing
from typedp.core.receipt import Receipt
from typedp.report.formatting import counted
from typedp.report.measured_errors import Measurement
from typedp.report.plans import SampleErrors, plan_dict, plan_lines, write_plan_page
from typedp.report.simple_values import simplified
from typedp.testing.planning import plan, prepared_plan
from typedp.testing.sampling import Sampled

_MOST_REPEATS = 100_000


@refusing
def command(options: argparse.Namespace) -> int:
    if not 1 <= options.repeats <= _MOST_REPEATS:
        raise Misuse(f"--repeats must be from 1 to {_MOST_REPEATS:,}, not {options.repeats}")
    if options.read and not options.data:
        raise Misuse("--read needs a file to read. Give one with --sample")
    with output_to_stderr() if options.output == "json" and sys.stdout else nullcontext():
        receipt, errors = _rehearse(options)
    lines = [json.dumps(plan_dict(receipt, errors))] if options.output == "json" else plan_lines(receipt, errors)
    print(*lines, sep="\n")
    if options.report is not None:
        try:
            write_plan_page(options.report, receipt, errors)
        except OSError as error:
            raise Failed(f"Cannot write {options.report}: {error.strerror or error}") from None
    return PASSED


def _rehearse(options: argparse.Namespace) -> tuple[Receipt, SampleErrors | None]:
    target = checked_target(options, *named_target(options))
    with as_misuse():
        bound = bind_arguments(target.analysis, options, stand_ins=not options.data)
        call = Sampled(target.analysis, bound.args, bound.kwargs)
        target.hold_to_policy(prepared_plan(target.analysis, call.args, call.kwargs))
    try:
        receipt = plan(target.analysis, *call.args, **call.kwargs)
    except (Exception, SystemExit) as error:
        cause = ". ".join([failure_line(error), *getattr(error, "__notes__", ())])
        raise Failed(f'"{target.name}" would fail after its charge: {cause}') from None
    return receipt, _measured(call, options) if options.data else None


def _measured(call: Sampled, options: argparse.Namespace) -> SampleErrors:
    notes = []
    try:
        noiseless = simplified(call.noiseless())
    except Exception as error:
        raise Failed(f"Without noise the sample has no result to compare with: {failure_line(error)}") from None
    try:
        exact = simplified(call.exact())
    except Exception as error:
        exact = noiseless
        notes.append(
            f"The bias is unknown and left out, since the run fails without its limits: {failure_line(error)}."
        )
    measurement, failures = Measurement(exact, None if notes else noiseless), Counter[str]()
    for seed in range(options.repeats):
        try:
            measurement.add(simplified(call.noisy(seed)))
        except Exception as error:
            failures[failure_line(error)] += 1
    notes += [f"{counted(count, 'more run')} failed: {cause}." for cause, count in failures.most_common(5)]
    return SampleErrors(options.data, measurement.runs, measurement.errors(), notes)
