"""After the charge: getting the result out, and saving it elsewhere if that fails."""

import argparse
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from typing import Any

from typedp.cli import INTERRUPTED, PASSED, REFUSED
from typedp.cli.destinations import out_format
from typedp.core.budget import Budget
from typedp.core.ledger_file import locate
from typedp.core.receipt import Receipt, Run
from typedp.report.outputs import rescue, write_whole
from typedp.report.page import write_page
from typedp.report.progress import tell
from typedp.report.result_files import csv_bytes, parquet_bytes
from typedp.report.result_text import result_lines
from typedp.report.simple_values import Simple, intervals_of, json_data, simplified
from typedp.verdicts import Verdict


@dataclass
class Delivery:
    options: argparse.Namespace
    result: object
    run: Run
    budget: Budget[Any]
    verdicts: Sequence[Verdict]
    is_retry: bool = False

    def complete(self) -> int:
        """Try each destination, whatever became of the others. Returns the exit status."""
        options, status, is_written = self.options, REFUSED, False
        problems: list[str] = []
        try:
            with output_to_stderr():  # reading a result can run its own code
                simple = self.result = simplified(self.result)
            receipt = None
            with _noting(problems, "There is no receipt"):
                receipt = replace(self.budget.receipt, runs=(self.run,))
            if options.out is not None:
                with _noting(problems, f"Cannot write {options.out}"):
                    write_whole(options.out, _file_content(out_format(options.out), simple, receipt))
                    is_written = True
            if options.report is not None and receipt is not None:
                with _noting(problems, f"Cannot write {options.report}"):
                    write_page(options.report, receipt, simple, self.budget._pad_to, self.verdicts)
            with _noting(problems, "Cannot write to standard output"):
                _print(options.output, simple, receipt)
        except KeyboardInterrupt:
            problems.append("Interrupted")
            status = INTERRUPTED
        if not problems:
            return PASSED
        if is_written:
            where = f"The result is in {options.out}"
        elif self.is_retry:
            where = f"The result is still kept in {options.ledger}"
        else:
            with _on_signals(signal.SIG_IGN, signal.SIGINT):
                where = rescue(self.result, [] if options.ledger is None else [locate(options.ledger).parent])
        tell(f"{'. '.join(problems)}. The charge of {self.run.cost} stands. {where}")
        return status


@contextmanager
def _noting(problems: list[str], what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        problems.append(f"{what}: {(isinstance(error, OSError) and error.strerror) or error}")


def _json_text(result: Simple, receipt: Receipt | None) -> str:
    shown = None if receipt is None else {**receipt.as_dict(), "intervals": intervals_of(result)}
    return json.dumps({"result": json_data(result), "receipt": shown})


def _file_content(format: str, result: Simple, receipt: Receipt | None) -> bytes:
    if format == "json":
        return f"{_json_text(result, receipt)}\n".encode()
    return csv_bytes(result) if format == "csv" else parquet_bytes(result)


def _print(format: str, result: Simple, receipt: Receipt | None) -> None:
    if format == "json":
        lines = [_json_text(result, receipt)]
    else:
        lines = [*result_lines(result), *(() if receipt is None else ("", str(receipt)))]
    try:
        print("\n".join(lines), flush=True)
    except (OSError, KeyboardInterrupt):
        with open(os.devnull, "wb") as nowhere:  # or Python tries the rest again as it exits
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise


@contextmanager
def stopped_like_ctrl_c() -> Iterator[None]:
    """A scheduler's SIGTERM, or a closed terminal, then leaves time to save the result."""
    with _on_signals(signal.default_int_handler):
        yield


@contextmanager
def _on_signals(handler: Any, *more: signal.Signals) -> Iterator[None]:
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP") or number in more]
    numbers = [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]  # as under nohup
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Also for what C code and child processes write."""
    with suppress(OSError):  # printing the result will meet the same fault, and report it
        sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)
