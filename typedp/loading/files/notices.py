"""What a reader tells the data's owner: that it is at work, how it read a file, and what it doubts."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from typedp.core.errors import InputError
from typedp.core.scope import announced

_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}


@dataclass
class Notices:
    facts: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


_current: ContextVar[Notices | None] = ContextVar("typedp.notices", default=None)


@contextmanager
def loading(*, warns: bool = True) -> Iterator[Notices]:
    """Around a load. A terminal shows progress, and doubts become warnings once the load has succeeded.

    Loads may nest, and the outermost one hears everything. With `warns=False` its caller shows the doubts.
    """
    if (outer := _current.get()) is not None:
        yield outer
        return
    token = _current.set(notices := Notices())
    try:
        with announced("Loading"):
            yield notices
    finally:
        _current.reset(token)
    for doubt in notices.doubts if warns else ():
        warn(doubt)


@contextmanager
def aside() -> Iterator[None]:
    """Around reading a file that goes with the main one. Its doubts are heard, but the facts are the main file's."""
    notices = _current.get() or Notices()
    facts, notices.facts = notices.facts, []
    try:
        yield
    finally:
        notices.facts = facts


def tell(*facts: str) -> None:
    """Add to the line that says how the file was read, as in "CSV" or "a header". No fact holds data or a size."""
    if (notices := _current.get()) is not None:
        notices.facts += [fact for fact in facts if fact not in notices.facts]


def check_parts_agree(path: object) -> None:
    """A part without a header has its columns by position, and the others' header may give them in another order."""
    if (notices := _current.get()) is not None and {"with a header", "no header"} <= set(notices.facts):
        raise InputError(f"Only some parts of {path} have a header. Join them, or give each one a header")


def separated_by(separator: str) -> str:
    return f"separated by {_SEPARATOR_NAMES.get(separator, repr(separator))}"


def warn(doubt: str) -> None:
    """The rows cast doubt on how they were read. `doubt` names the option that settles it."""
    if (notices := _current.get()) is not None:
        notices.doubts += [doubt] * (doubt not in notices.doubts)
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("typedp.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(doubt, stacklevel=level)
