"""The command line. Each command's module loads only when it is used, so that only a check pays for mypy."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from typedp.cli import INTERRUPTED, MISUSED, REFUSED, Misuse
from typedp.contracts.units import UNIT_OF_MARKER
from typedp.report.formatting import printable


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Misuse(f"{message}. See {self.prog} --help")


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 for a pass, 1 for findings or a refused run, and 2 for misuse."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a narrow encoding must not lose a result that is paid for
    try:
        options = _parse(sys.argv[1:] if arguments is None else arguments)
        is_whole_check = arguments is None and options.command == "check"
        if is_whole_check:
            gc.set_threshold(200_000, 30, 30)  # as mypy will, but before the imports
        status: int = import_module(f"typedp.cli.{options.command}").command(options)
        sys.stdout.flush()
        if is_whole_check:  # as mypy does: taking its objects apart would add a third to a check
            sys.stderr.flush()
            os._exit(status)
        if arguments is None:
            gc.freeze()  # a run has checked its file too, and the process ends here
        return status
    except Misuse as error:
        print(printable(f"typedp: error: {error}"), file=sys.stderr)
        return MISUSED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return REFUSED
    except KeyboardInterrupt:
        print("typedp: interrupted", file=sys.stderr)
        return INTERRUPTED


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="typedp", description="Differential privacy that the type checker proves.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    parsers = {}
    chosen = [command for command in _COMMANDS if command[0] in arguments[:1]]
    for name, summary, describe in chosen or _COMMANDS:
        parsers[name] = commands.add_parser(
            name, help=summary, description=f"{summary.capitalize()}.", allow_abbrev=False
        )
        describe(parsers[name])
    if chosen:  # only a parser without commands lets paths and flags alternate
        return parsers[arguments[0]].parse_intermixed_args(arguments[1:], argparse.Namespace(command=arguments[0]))
    if parser.parse_args(arguments).version:
        print(f"typedp {import_module('importlib.metadata').version('typedp')}")
        parser.exit()
    parser.error(f"Give a command: {', '.join(parsers)}")


def _check_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a Python file, or a folder to search")
    parser.add_argument("--output", choices=("text", "json", "github", "sarif"), default="text")
    _gate_flags(parser)


def _lock_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a Python file, or a folder to search")
    _gate_flags(parser)


def _call_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="FILE.py:NAME", help="the analysis")
    parser.add_argument("--arg", action="append", default=[], metavar="NAME=VALUE", help="a public argument")
    parser.add_argument("--output", choices=("text", "json"), default="text")
    parser.add_argument("--report", metavar="OUT.html", help="also write a page for a privacy officer")
    data = parser.add_argument_group("data", "Put a parameter's name and a dot in front to address one file.")
    data.add_argument("--user", action="append", default=[], metavar="COLUMN", help="whose row it is, in a UserTable")
    data.add_argument(
        "--unit",
        choices=[str(unit) for unit in UNIT_OF_MARKER.values()],
        help="for an analysis that takes a graph of either unit",
    )
    data.add_argument(
        "--read",
        action="append",
        default=[],
        metavar="OPTION=VALUE",
        help="an option of dp.read_table or dp.read_graph, such as header=false or labels=groups.csv",
    )


def _plan_flags(parser: argparse.ArgumentParser) -> None:
    _call_flags(parser)
    sample = "public or made-up data to measure errors on; repeat it for each table or graph"
    parser.add_argument("--sample", dest="data", action="append", default=[], metavar="FILE", help=sample)
    parser.add_argument("--repeats", type=int, default=100, metavar="N", help="how many runs on the sample (100)")
    parser.set_defaults(out=None, ledger=None)
    _gate_flags(parser)


def _run_flags(parser: argparse.ArgumentParser) -> None:
    _call_flags(parser)
    parser.add_argument("data", nargs="*", metavar="DATA", help="a file for each table or graph, in their order")
    parser.add_argument("--out", metavar="FILE", help="also write the result, as .json, .csv or .parquet")
    budget = parser.add_argument_group("budget", "Without a limit, the budget is the declared cost.")
    for name in ("epsilon", "delta", "rho"):
        budget.add_argument(f"--{name}", metavar="LIMIT", help=f"the total {name} of all runs")
    budget.add_argument("--ledger", metavar="PATH", help="keep the total in this file; a new one needs its limit")
    budget.add_argument("--key", metavar="LABEL", help="release once: a retry prints the kept result at no charge")
    budget.add_argument("--pad-to", metavar="SECONDS", help="make the run last this long, or a multiple of it")
    _gate_flags(parser)


def _ledger_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH")
    parser.add_argument("--output", choices=("text", "json"), default="text")


def _explain_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE", help="such as dp-leak; without one, all are listed")


def _gate_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-cache", dest="cache", action="store_false", help="read and write no cache of libraries")
    policy = parser.add_argument_group("policy", "Each flag replaces its key of [tool.typedp] in pyproject.toml.")
    for name in ("epsilon", "delta", "rho"):
        policy.add_argument(f"--max-{name}", metavar="AMOUNT", help=f"the most {name} for one analysis")
    for name, summary in (("units", "from row, user, edge and node"), ("mechanisms", 'user-written; "" for none')):
        policy.add_argument(f"--allowed-{name}", action="extend", type=_names, metavar="A,B", help=summary)
    policy.add_argument("--require-ledger", action="store_const", const=True, help="refuse a budget without a ledger")


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


_COMMANDS = (
    ("check", "prove that each analysis keeps to its declared cost and leaks nothing", _check_flags),
    ("lock", "write what was proved to typedp.lock, which checks and runs are then held to", _lock_flags),
    ("plan", "rehearse an analysis without private data, and list its releases and errors", _plan_flags),
    ("run", "check an analysis, then run it on data files", _run_flags),
    ("ledger", "verify a ledger, and show what it has spent and has left", _ledger_flags),
    ("explain", "show a wrong and a right program for an error code", _explain_flags),
)
