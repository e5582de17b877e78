"""Where the pass starts, and its memory of what the library has already accepted."""

from __future__ import annotations

import hashlib
import os
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from mypy.nodes import CallExpr, Context, Expression, FuncDef, MypyFile, Statement
from mypy.types import Type

from .. import names
from ..findings import Finding
from ..mypy_api.checker import Checker, written_body
from ..mypy_api.edits import library_version
from .expressions import Use
from .following import Body
from .terms import Refusal, Term

_MOST_REMEMBERED = 100_000


def uses_in(checker: Checker, function: FuncDef, type_of: Callable[[Expression], Type | None]) -> Sequence[Use]:
    """What an analysis or a transform asks of the library, with the functions of its module that it calls."""
    if not names.in_library(checker.module):
        with suppress(RecursionError):
            body = Body(checker, function, type_of)
            body.run(written_body(function))
            return body.uses
    return ()


def check_uses(checker: Checker, uses: Sequence[Use]) -> None:
    with suppress(RecursionError):
        checker.report(_findings(checker, uses))


def check_run(checker: Checker, call: CallExpr) -> None:
    """For `Budget.run`, of a ready-made analysis or one of this module."""
    scope, statements = checker.scope_body()
    statements = statements[: bisect_right(statements, call.line, key=lambda statement: statement.line)]

    def findings(function: FuncDef | None, statements: list[Statement]) -> list[Finding]:
        body = Body(checker, function, checker.type_so_far)
        body.started, body.within = call, None
        body.run(statements)
        return _findings(checker, [use for use in body.uses if _is_within(use, call)])

    with suppress(RecursionError):
        if isinstance(scope, FuncDef):
            checker.report(findings(scope, statements))
        elif isinstance(scope, MypyFile) and findings(None, statements[-1:]):  # the rest can only excuse it
            checker.report(findings(None, statements))


def _is_within(use: Use, call: CallExpr) -> bool:
    where = use.calls[0].call if use.calls else use.where
    return (call.line, call.column) <= (where.line, where.column) <= (call.end_line or 0, call.end_column or 0)


def _findings(checker: Checker, uses: Sequence[Use]) -> list[Finding]:
    @cache
    def own_slips(function: FuncDef) -> set[Context]:
        """Those of an analysis are reported there, and not again at each call."""
        body = Body(checker, function, lambda _: None)
        body.run_alone(function)
        return {use.where for use, _ in _refused(checker, body.uses)}

    findings: dict[int, Finding] = {}
    for use, message in _refused(checker, uses):
        marked = (step.function for step in use.calls if step.is_marked and isinstance(step.function, FuncDef))
        if not any(use.where in own_slips(function) for function in marked):
            where = use.calls[0].call if use.calls else use.where
            notes = ((use.where, "It is refused here"),) if use.calls else ()
            findings.setdefault(where.line, Finding(where, "dp-argument", message, None, notes, echo=True))
    return list(findings.values())


def _refused(checker: Checker, uses: Sequence[Use]) -> list[tuple[Use, str]]:
    """The uses whose errors the program does not catch, with the library's words."""
    if not uses:
        return []
    checker.constants()  # so that an edit to a schema brings the cache and the daemon back here
    accepted, key = _accepted(checker.cache_folder), _digest([use.term.key for use in uses])
    if key in accepted:
        return []
    found = _rehearsed([use.term for use in uses])
    if not any(found):
        accepted.add(key)
    pairs = zip(uses, found, strict=True)
    return [(use, refusal.message) for use, refusal in pairs if refusal and use.caught.isdisjoint(refusal.classes)]


def _rehearsed(terms: Sequence[Term]) -> list[Refusal | None]:
    """Under `python -m`, a `secrets.py` in the working folder would be imported in place of Python's own."""
    path, here = sys.path[:], os.getcwd()
    sys.path[:] = [entry for entry in path if entry not in ("", ".", here)]
    try:
        from .rehearsal import refusals

        return refusals(terms)
    finally:
        sys.path[:] = path


def _digest(parts: Iterable[str]) -> str:
    return hashlib.blake2b("".join(parts).encode(), digest_size=16).hexdigest()


class _Accepted:
    """The keys of bodies in which nothing is refused, kept in mypy's cache. A warm check then loads no NumPy."""

    def __init__(self, folder: str | None) -> None:
        self._file = None if folder is None else Path(folder, f"typedp-arguments-{library_version()}")
        self._keys: set[str] = set()
        if self._file is not None:
            with suppress(OSError, ValueError):
                self._keys = set(self._file.read_text().split())
                if len(self._keys) > _MOST_REMEMBERED:
                    self._file.unlink()

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def add(self, key: str) -> None:
        self._keys.add(key)
        if self._file is not None:
            with suppress(OSError), open(self._file, "ab", buffering=0) as file:
                file.write(f"{key}\n".encode())


_accepted = cache(_Accepted)
