"""From FILE.py:NAME to the analysis that the gate has proved."""

import os
import sys
import types
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from traceback import extract_tb
from typing import Any

from typedp.cli import Misuse
from typedp.cli.check import gate_path, require_source
from typedp.core.analysis import Analysis
from typedp.verdicts import Verdict

_PACKAGE = str(Path(__file__).parents[1]) + os.sep


def split_target(target: str) -> tuple[str, str]:
    file, _, name = target.rpartition(":")
    if not file or not all(part.isidentifier() for part in name.split(".")):
        raise Misuse(f"Name the analysis as FILE.py:NAME, not {target!r}")
    require_source(file)
    return file, name


def find_analysis(file: str, name: str) -> Analysis[..., Any, Any]:
    module = _execute(Path(os.path.abspath(file)))
    found: object = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if isinstance(found, Analysis):
        return found
    known = ", ".join(key for key, value in vars(module).items() if isinstance(value, Analysis)) or "none"
    problem = f'{file} has no "{name}"' if found is None else f'"{name}" in {file} is not a @dp.analysis'
    raise Misuse(f"{problem}. Its analyses: {known}")


def verdict_of(analysis: Analysis[..., Any, Any], verdicts: Sequence[Verdict]) -> Verdict | None:
    """The proof of this very function: a name can be rebound, and an import can find another file than mypy did."""
    code = analysis._function.__code__
    here = [item for item in verdicts if os.path.realpath(item.file) == os.path.realpath(code.co_filename)]
    below = [
        item for item in here if item.line >= code.co_firstlineno and item.fullname.endswith(f".{code.co_qualname}")
    ]
    return min(below, key=lambda item: item.line, default=None)


def is_ready_made(analysis: Analysis[..., Any, Any]) -> bool:
    return analysis._function.__code__.co_filename.startswith(_PACKAGE)


def failure_line(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's own code."""
    libraries = (_PACKAGE, os.path.dirname(os.__file__), "<")
    frames = [
        frame
        for frame in extract_tb(error.__traceback__)
        if not frame.filename.startswith(libraries) and "site-packages" not in frame.filename
    ]
    place = f"{gate_path(frames[-1].filename)}:{frames[-1].lineno}: " if frames else ""
    return f"{place}{type(error).__name__}: {error}"


def _execute(path: Path) -> types.ModuleType:
    """From its source, since Python's cache of bytecode can miss an edit that the gate saw."""
    name, roots = import_module("typedp.mypy_plugin.gate").module_of(str(path))
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    if not package and (name in sys.modules or name in sys.stdlib_module_names):
        name = f"__{name}__"
    sys.path[:0] = roots.first
    sys.meta_path.append(roots)
    try:
        if package:
            import_module(package)
        if package and name in sys.modules:  # its package has imported it
            return sys.modules[name]
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__, module.__package__ = str(path), package
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        sys.modules.pop(name, None)
        raise Misuse(f"Importing {gate_path(str(path))} failed: {failure_line(error)}") from None
    return module
