"""What may leave a primitive that fails. An engine's error can quote a count, a size or a value."""

from __future__ import annotations

import dis
import traceback
from collections.abc import Callable
from typing import Any

from typedp.core.call import Call
from typedp.core.scope import inside_run

_KINDS = (MemoryError, OverflowError, OSError, TypeError, ValueError)
_CALLS_USERS = ("typedp.core.analysis", "typedp.core.spending")


def shielded(call: Call, body: Callable[..., Any]) -> Any:
    """Run a primitive's body. In a run on real data, only the kind of a failure that typedp did not word gets out."""
    if not inside_run() or all(value._for_testing for value in call.private):
        return call.apply(body)
    try:
        return call.apply(body)
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in polars is no Exception
        if _is_public(error):
            raise
        kind, name = next((kind for kind in _KINDS if isinstance(error, kind)), RuntimeError), type(error).__name__
    # Outside the handler, so that the error has no context.
    raise kind(f'"{call.name}" failed with {name}. Its text could show the data, and is shown only for test data')


def _is_public(error: BaseException) -> bool:
    """Whether a `raise` in typedp made it, or it comes from the function that a primitive was given to run."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if any(frame.f_globals.get("__name__") in _CALLS_USERS and frame.f_code.co_name == "run" for frame in frames):
        return True
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if last is None or not str(last.tb_frame.f_globals.get("__name__")).startswith("typedp."):
        return False
    if dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] != "RAISE_VARARGS":
        return False
    error.__cause__ = error.__context__ = None
    return True
