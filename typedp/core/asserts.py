"""`python -O` removes `assert`, on which a proof may rest. The library's own asserts only narrow types."""

import ast
import inspect
import types

from typedp.core.errors import PrivacyError
from typedp.core.reach import reached_from


def refuse_removed_asserts(*start: object) -> None:
    """`start` is an analysis and its arguments."""
    for function in reached_from(*start):
        if isinstance(function, types.FunctionType) and (fault := _fault(function)):
            raise PrivacyError(
                f'"{function.__qualname__}" {fault}, and python -O removes those although a proof may rest on one. '
                "Run without -O, or raise an error under an if instead"
            )


def _fault(function: types.FunctionType) -> str | None:
    if function.__code__.co_filename == "<string>" and function.__name__.startswith("__"):
        return None  # made by dataclass or namedtuple
    try:
        source = inspect.getsource(function.__code__)
        nodes = ast.walk(ast.parse(f"if True:\n{source}" if source[0].isspace() else source))
    except (OSError, SyntaxError):
        return "has no source that shows it to be free of asserts"
    found = any(isinstance(node, ast.Assert) or getattr(node, "id", None) == "__debug__" for node in nodes)
    return "has an assert" if found else None
