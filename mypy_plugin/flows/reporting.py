"""The leaks as the gate and plain mypy ask for them."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from mypy.nodes import Context

from typedp.verdicts import Outcome

from .. import names
from ..constants.modules import Module
from ..constants.program import Program
from ..findings import Finding
from ..mypy_api.checker import Checker, diagnostic_of

if TYPE_CHECKING:
    from .leaks import Flows, Leak

_WORTH_FOLLOWING = (
    "table read_table graph read_graph public time datetime timeit times getloadavg wait3 wait4 resource uuid psutil "
    "cProfile profile pstats tracemalloc asyncio signal LogRecord makeLogRecord getallocatedblocks gc email now utcnow "
    "today tqdm"
)
"""A program whose code has none of these words has no source and no clock."""

_by_line: WeakKeyDictionary[Program, dict[int, list[Leak]]] = WeakKeyDictionary()


def follow(program: Program, checked: list[str]) -> Flows | None:
    """`checked` names the modules that count as the project's even if they are installed."""
    modules = [item for item in program.project if item.path and (not item.is_installed or item.name in checked)]
    modules = [item for item in modules if not names.in_library(f"{item.name}.")]
    if not any(map(_is_worth_following, modules)):
        return None
    from . import leaks

    return leaks.follow(program, modules)


def _is_worth_following(module: Module) -> bool:
    words = set(_WORTH_FOLLOWING.split())
    if words.isdisjoint(re.findall(r"\w+", module.text)):
        return False
    # The words may stand in prose only.
    texts = (value for node in ast.walk(module.tree) for _, value in ast.iter_fields(node) if type(value) is str)
    return any(not words.isdisjoint(text.split(".")) for text in texts)


def add_flows(program: Program, checked: list[str], outcome: Outcome) -> None:
    """For the gate, which judges the whole program at once, whatever mypy skipped."""
    if (flows := follow(program, checked)) is None:
        return
    outcome.diagnostics += [
        diagnostic_of(_finding(leak), leak.module.path or "") for leak in flows.leaks if not leak.is_echo
    ]
    outcome.declarations += flows.declarations


def report_flows(checker: Checker, code: Context) -> None:
    """For plain mypy: the leaks in a checked function or a run, as this module and its imports show them."""
    if checker.session.outcome is not None or names.in_library(f"{checker.module}."):
        return
    program = checker.constants().program()
    if program not in _by_line:
        _by_line[program] = {}
        flows = follow(program, [checker.module])
        for leak in flows.leaks if flows else ():
            if leak.module.name == checker.module:
                _by_line[program].setdefault(_finding(leak).where.line, []).append(leak)
    lines = range(code.line, (code.end_line or code.line) + 1)
    checker.report(_finding(leak) for line in lines for leak in _by_line[program].get(line, ()))


def _finding(leak: Leak) -> Finding:
    where = Context(getattr(leak.place, "lineno", 1), getattr(leak.place, "col_offset", 0))
    where.end_line, where.end_column = (
        getattr(leak.place, "end_lineno", None),
        getattr(leak.place, "end_col_offset", None),
    )
    return Finding(where, leak.code, leak.message, leak.advice)
