"""What may leave a primitive. An engine's error or warning can quote a count, a size or a value."""

from __future__ import annotations

import dis
import sys
import traceback
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

from typedp.core.call import Call
from typedp.core.scope import inside_run

_KINDS = (
    *(KeyError, IndexError, OverflowError, ZeroDivisionError, ArithmeticError),
    *(AttributeError, MemoryError, OSError, TypeError, ValueError),
)
_CALLS_USERS = ("typedp.core.analysis", "typedp.core.spending")
_running: list[None] = []
"""An item for each shielded body that is running, in any thread."""


def shielded(call: Call, body: Callable[..., Any]) -> Any:
    """Run a primitive's body. In a run on real data, only the kind of a failure that typedp did not word gets out."""
    in_run = inside_run() or any(value._scope for value in call.private)  # a thread of the body's has no stretch
    if not in_run or all(value._for_testing for value in call.private):
        return call.apply(body)
    try:
        return _without_warnings(call, body)
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in polars is no Exception
        if _is_public(error):
            raise
        kind, name = next((kind for kind in _KINDS if isinstance(error, kind)), RuntimeError), type(error).__name__
    # Outside the handler, so that the error has no context.
    raise kind(f'"{call.name}" failed with {name}. Its text could show the data, and is shown only for test data')


def _runs_users_code(frame: FrameType) -> bool:
    return frame.f_code.co_name == "run" and frame.f_globals.get("__name__") in _CALLS_USERS


def _is_public(error: BaseException) -> bool:
    """Whether a `raise` in typedp made it, or it comes from the function that a primitive was given to run."""
    last = error.__traceback__
    assert last is not None
    if any(_runs_users_code(frame) for frame, _ in traceback.walk_tb(last)):
        return True
    while last.tb_next is not None:
        last = last.tb_next
    if not str(last.tb_frame.f_globals.get("__name__")).startswith("typedp."):
        return False
    if dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] != "RAISE_VARARGS":
        return False
    error.__cause__ = error.__context__ = None
    return True


class _WhileShielded(type):
    def __subclasscheck__(cls, category: type) -> bool:
        for frame, _ in traceback.walk_stack(sys._getframe()) if _running else ():
            if _runs_users_code(frame) or frame.f_code is _without_warnings.__code__:
                return not _runs_users_code(frame)
        return bool(_running)  # it may come from a thread of the engine's


class _EngineWarning(Warning, metaclass=_WhileShielded):
    """Matches any warning from a shielded body. `catch_warnings` would not do, since runs may overlap in threads."""


def _without_warnings(call: Call, body: Callable[..., Any]) -> Any:
    is_first = bool(warnings.filters) and warnings.filters[0][2] is _EngineWarning
    if not is_first or getattr(sys.flags, "context_aware_warnings", False):  # then each context has its own filters
        warnings.simplefilter("ignore", _EngineWarning)
    _running.append(None)
    try:
        return call.apply(body)
    finally:
        _running.pop()
