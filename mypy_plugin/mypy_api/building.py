"""Running mypy for the gate, with its own settings: no configuration file or variable has a say."""

from __future__ import annotations

import gc
import hashlib
import json
import os
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mypy import build
from mypy.errors import CompileError
from mypy.find_sources import InvalidSourceList, create_source_list
from mypy.modulefinder import BuildSource as BuildSource
from mypy.options import Options
from mypy.plugin import ReportConfigContext

from typedp.verdicts import Diagnostic, Note, Outcome, Span

from .. import names
from ..hooks.dispatch import TypedpPlugin
from .checker import Session

# numpy's stubs import these, and through them much of the standard library. Unread, their names are Any, which
# nothing private can be passed to.
_UNREAD_PARTS_OF_NUMPY = ("f2py", "ma", "matlib", "polynomial", "testing")


@dataclass
class Build:
    found: Outcome
    """What the plugin found and verified."""
    mypy: list[Diagnostic]
    """What mypy itself reported."""
    modules: dict[str, str]
    """The path of each module that the sources import, directly or not."""
    skipped: set[str]
    """Modules whose bodies mypy did not look at."""
    missing: set[str]
    """Imports that mypy did not follow."""


class _GatePlugin(TypedpPlugin):
    def __init__(self, options: Options, session: Session, sources: Sequence[BuildSource]) -> None:
        super().__init__(options, session)
        self._sources = {source.module for source in sources}
        session.given = {source.module: source.path for source in sources if source.path}
        self._nonce = uuid.uuid4().hex

    def report_config_data(self, ctx: ReportConfigContext) -> object:
        """Only installed libraries come from the cache. Everything else is verified anew each time."""
        installed = names.in_library(f"{ctx.id}.") or not {"site-packages", "dist-packages"}.isdisjoint(
            Path(ctx.path).parts
        )
        return super().report_config_data(ctx) if installed and ctx.id not in self._sources else self._nonce


def settings(*, cache: bool) -> Options:
    options = Options()
    options.check_untyped_defs = True
    options.output = "json"
    options.show_absolute_path = False
    options.disable_error_code = ["import-untyped", "annotation-unchecked"]
    options.process_error_codes(error_callback=print)
    unread = {"follow_imports": "skip", "follow_imports_for_stubs": True}
    options.per_module_options = {f"numpy.{name}.*": dict(unread) for name in _UNREAD_PARTS_OF_NUMPY}
    options.sqlite_cache = False  # plain files, so that checks can run side by side
    options.cache_dir = _cache_folder() if cache else os.devnull
    return options


def _cache_folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.path.join(home, "typedp", hashlib.sha256(sys.prefix.encode()).hexdigest()[:16])
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        return os.devnull
    return folder if os.access(folder, os.W_OK) else os.devnull


def source_of(file: str) -> BuildSource:
    try:
        return create_source_list([file], settings(cache=False))[0]
    except InvalidSourceList:  # a folder whose name no package can have
        return BuildSource(file, Path(file).stem, None, os.path.dirname(os.path.abspath(file)))


def run_mypy(sources: Sequence[BuildSource], *, cache: bool) -> Build:
    options, found = settings(cache=cache), Outcome()
    lines: list[str] = []
    graph: build.Graph = {}
    with _own_process_state():
        try:
            plugin = _GatePlugin(options, Session(found), sources)
            result = build.build(
                list(sources), options, None, lambda _, new, __: lines.extend(new), extra_plugins=[plugin]
            )
            graph = result.graph
        except CompileError as error:
            lines = lines or error.messages
        except (OSError, ValueError, KeyError, AssertionError):
            if not cache:
                raise
            return run_mypy(sources, cache=False)  # a damaged cache
    reported = [_diagnostic(line, sources[0].path or "") for line in lines if line.strip()]
    modules = {name: state.path for name, state in graph.items() if state.path}
    skipped = {name for name, state in graph.items() if state.ignore_all or state.options.ignore_errors}
    missing = {name for state in graph.values() if not state.ignore_all for name in state.suppressed}
    return Build(found, reported, modules, skipped, missing)


@contextmanager
def _own_process_state() -> Iterator[None]:
    """MYPYPATH could put a stub in front of the code that runs. mypy also needs a deep stack, and changes gc."""
    hidden, limit, thresholds = os.environ.pop("MYPYPATH", None), sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(limit, 2**14))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        gc.set_threshold(*thresholds)
        os.environ.update({} if hidden is None else {"MYPYPATH": hidden})


def _diagnostic(line: str, fallback: str) -> Diagnostic:
    if not line.startswith("{"):
        return Diagnostic(fallback, Span(1), "misc", line)
    row = json.loads(line)
    span = Span(max(row["line"], 1), max(row["column"], 0), row.get("end_line"), row.get("end_column"))
    notes = tuple(Note(span, hint) for hint in (row["hint"] or "").splitlines())
    return Diagnostic(row["file"], span, row["code"], row["message"], notes, row["severity"])
