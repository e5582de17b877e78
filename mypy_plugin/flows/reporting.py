"""The leaks as the gate and plain mypy ask for them."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from mypy.nodes import Context

from typedp.verdicts import Outcome

from .. import names
from ..constants.program import Program
from ..findings import Finding
from ..mypy_api.checker import Checker, diagnostic_of
from .leaks import Leak, follow

_by_line: WeakKeyDictionary[Program, dict[int, list[Leak]]] = WeakKeyDictionary()


def add_flows(program: Program, checked: list[str], outcome: Outcome) -> None:
    """For the gate, which judges the whole program at once, whatever mypy skipped."""
    flows = follow(program, checked)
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
        for leak in follow(program, [checker.module]).leaks:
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
