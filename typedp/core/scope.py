"""Where the program stands: in which analysis, paying from which account."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from importlib import import_module
from typing import Literal

from typedp.core.account import WHOLE, Account, Amounts, Trim
from typedp.core.errors import PrivacyError
from typedp.core.private import Private
from typedp.core.receipt import Release

FIRST_PROCESS = os.getpid()
"""Any other is a forked child."""


@dataclass(eq=False, slots=True)
class Scope:
    """One call of an analysis. Private values are tied to it, and are useless outside it."""

    name: str
    process: int = field(default_factory=os.getpid)


@dataclass(eq=False, slots=True)
class Stretch:
    """A stretch of code with one rule for spending, entered with `with`."""

    kind: Literal["analysis", "transform", "mechanism"]
    """An analysis pays from `account`, a transform cannot spend, and a mechanism has paid already."""
    scope: Scope | None
    account: Account | None = None
    releases: list[Release] | None = None
    """Where releases are recorded. None inside a mechanism, whose inner steps may be private."""
    trim: Trim = WHOLE
    """In a mechanism that runs analyses: the share of their costs that was paid for."""
    each_run: Amounts | None = None
    """In a mechanism that runs analyses: the declared cost at which each run was priced."""
    release: Release | None = None
    """In a mechanism: its receipt line, if it has described its noise."""
    finished: bool = False
    outer: Stretch | None = None
    """The stretch in which this one was entered."""
    _token: Token[Stretch | None] | None = None

    def __enter__(self) -> Stretch:
        self.outer = _current.get()
        self._token = _current.set(self)
        return self

    def __exit__(self, *failure: object) -> None:
        self.finished = True
        assert self._token is not None
        if self.outer is None or not self.outer.finished:  # a generator can close its block after the run's end
            _current.reset(self._token)


_current: ContextVar[Stretch | None] = ContextVar("typedp.stretch", default=None)
current_stretch = _current.get

padded: ContextVar[bool] = ContextVar("typedp.padded", default=False)
"""Whether the run must hide how long its steps take."""


def announced(step: str, *, patient: bool = False) -> AbstractContextManager[None]:
    """Around a long step, so that a terminal can show its name. A padded run announces nothing.

    A `patient` step is often short, and shows only once the work has gone on for a while.
    """
    return nullcontext() if padded.get() else import_module("typedp.report.progress").spinner(step, patient)


def spending_stretch(name: str) -> Stretch:
    """The stretch that pays for the step called `name`."""
    stretch = _current.get()
    if stretch is None:
        raise PrivacyError(f'"{name}" spends privacy, so it works only inside an @analysis that Budget.run started')
    if stretch.kind == "transform":
        raise PrivacyError(f'"{name}" spends privacy, which a @transform cannot do. Call it from an @analysis')
    assert stretch.scope is not None
    if stretch.finished:
        raise PrivacyError(f'"{name}" was called after its part of "{stretch.scope.name}" had finished')
    if stretch.scope.process != os.getpid():
        raise PrivacyError(f'"{name}" was called in a forked child of the process that runs "{stretch.scope.name}"')
    return stretch


def inside_run() -> bool:
    """False in the data owner's own code, which includes a transform that the owner calls."""
    stretch = _current.get()
    while stretch is not None and stretch.scope is None:
        stretch = stretch.outer
    return stretch is not None


def inside_mechanism() -> bool:
    """Whether a mechanism, or a primitive that runs analyses, encloses this code at any depth."""
    stretch = _current.get()
    while stretch is not None and stretch.kind != "mechanism":
        stretch = stretch.outer
    return stretch is not None


def require_scope(values: Iterable[Private], scope: Scope | None, name: str) -> None:
    for value in values:
        if value._scope is not scope:
            if scope is None:
                assert value._scope is not None
                raise PrivacyError(f'"{name}" got a private value that belongs to a run of "{value._scope.name}"')
            raise PrivacyError(
                f'"{name}" got a private value that is no argument of this run of "{scope.name}". '
                "Pass all private data in through parameters"
            )


def refuse_inside_analysis(action: str) -> None:
    """For what only the data owner may do."""
    if _current.get() is not None:
        raise PrivacyError(f"{action} is not allowed inside an @analysis or a @transform")
