"""Where the pass starts, and its memory of what the library has already accepted."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from mypy.nodes import CallExpr, Expression, FuncDef, MypyFile, RefExpr
from mypy.types import Type

import typedp

from .. import names
from ..findings import Finding
from ..mypy_api.checker import Checker, written_body
from .expressions import Use
from .statements import Body
from .terms import Refusal, Term

_MOST_REMEMBERED = 100_000


def check_body(checker: Checker, function: FuncDef, type_of: Callable[[Expression], Type | None]) -> None:
    """For an analysis or a transform, with the plain functions of its module that it calls."""
    if names.in_library(checker.module):
        return
    body = Body(checker, function, type_of)
    with suppress(RecursionError):
        body.run(written_body(function))
        _report(checker, body.uses)


class _Caller(Body):
    call: CallExpr

    def runs_analysis(self, node: CallExpr) -> bool:
        return node is self.call


def check_run(checker: Checker, call: CallExpr) -> None:
    """For `Budget.run` of a ready-made analysis."""
    scope, statements = checker.scope_body()
    is_ready_made = isinstance(call.args[0], RefExpr) and names.in_library(call.args[0].fullname)
    if is_ready_made and isinstance(scope, FuncDef | MypyFile):
        body = _Caller(checker, scope if isinstance(scope, FuncDef) else None, checker.type_so_far)
        body.call = call
        with suppress(RecursionError):
            body.run(statements)
            _report(checker, [use for use in body.uses if _is_within(use, call)])


def _is_within(use: Use, call: CallExpr) -> bool:
    where = (*use.calls, use.where)[0]
    return (call.line, call.column) <= (where.line, where.column) <= (call.end_line or 0, call.end_column or 0)


def _report(checker: Checker, uses: Sequence[Use]) -> None:
    if not uses:
        return
    checker.constants()  # so that an edit to a schema brings the cache and the daemon back here
    accepted = _accepted(checker.cache_folder)
    key = _digest(use.term.key for use in uses)
    if key in accepted:
        return
    found = _rehearsed([use.term for use in uses])
    if not any(found):
        accepted.add(key)
    findings: dict[int, Finding] = {}
    for use, refusal in zip(uses, found, strict=True):
        if refusal is not None and use.caught.isdisjoint(refusal.classes):
            where, *inner = *use.calls, use.where
            notes = tuple((place, "It is refused here") for place in inner[-1:])
            findings.setdefault(where.line, Finding(where, "dp-argument", refusal.message, None, notes, echo=True))
    checker.report(findings.values())


def _rehearsed(terms: Sequence[Term]) -> list[Refusal | None]:
    """Under `python -m`, a `secrets.py` in the working folder would be imported in place of Python's own."""
    path, here = sys.path[:], os.getcwd()
    sys.path[:] = [entry for entry in path if entry not in ("", ".", here)]
    try:
        from .rehearsal import refusals

        return refusals(terms)
    finally:
        sys.path[:] = path


def _library_version() -> str:
    """It changes with any edit to the library or to the plugin."""
    folders = (Path(typedp.__file__).parent, Path(__file__).parents[1])
    return _digest(str(path.stat().st_mtime_ns) for folder in folders for path in sorted(folder.rglob("*.py")))


def _digest(parts: Iterable[str]) -> str:
    return hashlib.blake2b("".join(parts).encode(), digest_size=16).hexdigest()


class _Accepted:
    """The keys of bodies in which nothing is refused, kept in mypy's cache. A warm check then loads no NumPy."""

    def __init__(self, folder: Path | None) -> None:
        self._file = None if folder is None else folder / f"typedp-arguments-{_library_version()}"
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
            with suppress(OSError), self._file.open("a") as file:
                file.write(f"{key}\n")


_accepted = cache(_Accepted)
