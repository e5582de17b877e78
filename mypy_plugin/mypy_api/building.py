"""Running mypy for the gate, with its own settings. Of the project's, only the list of plugins is read."""

from __future__ import annotations

import gc
import hashlib
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from mypy import build
from mypy.errors import CompileError
from mypy.modulefinder import BuildSource as BuildSource
from mypy.nodes import MypyFile
from mypy.options import Options
from mypy.plugin import ReportConfigContext

from typedp.verdicts import Diagnostic, Note, Outcome, Span

from .. import names
from ..constants.modules import is_installed
from ..constants.reading import Tables
from ..flows.reporting import add_flows
from ..hooks.dispatch import TypedpPlugin
from .checked_code import CheckedCode, CheckedModule
from .checker import Runs, Session
from .edits import library_version
from .plugins import Confined, installed_plugins

# numpy's stubs import these, and through them much of the standard library. Unread, their names are Any, which
# nothing private can be passed to.
_UNREAD_PARTS_OF_NUMPY = ("f2py", "ma", "matlib", "polynomial", "testing")
# The same goes for these, which no public signature names.
UNREAD_PARTS_OF_TYPEDP = (
    *("core.code_digest", "core.ledger_file", "core.ledger_tables", "loading.files.text", "primitives.graphs.kernels"),
    *("untrusted.packing", "untrusted.sandbox", "untrusted.timetable"),
)


@dataclass(eq=False, repr=False)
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
    code: CheckedCode
    runs: Runs


class _GatePlugin(TypedpPlugin):
    def __init__(self, options: Options, session: Session, sources: Sequence[BuildSource]) -> None:
        super().__init__(options, session)
        self._sources = {source.module for source in sources}
        session.given = {source.module: path for source in sources if (path := source.path or "").endswith(".py")}
        self._nonce = f"{os.getpid()} {time.time_ns()}"
        self.checked: list[CheckedModule] = []

    def get_additional_indirect_deps(self, file: MypyFile) -> set[str]:
        """mypy asks this between checking a module and emptying its tree."""
        if file.fullname in self._sources and file.path.endswith(".py"):
            self.checked.append(CheckedModule(file))
        return super().get_additional_indirect_deps(file)

    def report_config_data(self, ctx: ReportConfigContext) -> object:
        """Only installed libraries come from the cache. Everything else is verified anew each time."""
        installed = names.in_library(f"{ctx.id}.") or is_installed(ctx.path)
        return library_version() if installed and ctx.id not in self._sources else self._nonce


def _settings(cache_folder: str) -> Options:
    options = Options()
    options.check_untyped_defs = True
    options.export_types = True
    options.output = "json"
    options.show_absolute_path = False
    options.disable_error_code = ["import-untyped", "annotation-unchecked"]
    options.process_error_codes(error_callback=print)
    unread = {"follow_imports": "skip", "follow_imports_for_stubs": True}
    packages = {"numpy": _UNREAD_PARTS_OF_NUMPY, "typedp": UNREAD_PARTS_OF_TYPEDP}
    options.per_module_options = {f"{top}.{name}.*": dict(unread) for top in packages for name in packages[top]}
    options.sqlite_cache = False  # plain files, so that checks can run side by side
    options.cache_dir = cache_folder
    return options


def _cache_folder(plugins: dict[str, str]) -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    installation = f"{sys.prefix}{__file__}{plugins or ''}"  # two copies of typedp would spoil each other's entries
    folder = os.path.join(home, "typedp", hashlib.sha256(installation.encode()).hexdigest()[:16])
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        return os.devnull
    return folder if os.access(folder, os.W_OK) else os.devnull


def run_mypy(sources: Sequence[BuildSource], *, cache: bool) -> Build:
    found = Outcome()
    lines: list[str] = []
    graph: build.Graph = {}
    session, code = Session(found), CheckedCode()
    with _own_process_state():
        try:
            others, versions = installed_plugins()
            if any(names.in_library(f"{source.module}.") for source in sources):  # it may read the unread parts
                versions = {**versions, "typedp": "given"}
            options = _settings(_cache_folder(versions) if cache else os.devnull)
            plugin = _GatePlugin(options, session, sources)
            plugin.others = others
            chain = [plugin, *(Confined(other, plugin) for other in others)]
            result = build.build(
                list(sources), options, None, lambda _, new, __: lines.extend(new), extra_plugins=chain
            )
            graph, code = result.graph, CheckedCode(plugin.checked, result.files, result.types)
        except CompileError as error:
            lines = lines or error.messages
        except (OSError, ValueError, KeyError, AssertionError):
            if not cache:
                raise
            return run_mypy(sources, cache=False)  # a damaged cache
    if graph and session.given:
        tables = session.tables or Tables(result.files, session.given)
        add_flows(tables.seen_from(next(iter(session.given))).program, [*session.given], found)
    reported = [_diagnostic(line, sources[0].path or "") for line in lines if line.strip()]
    modules = {name: state.path for name, state in graph.items() if state.path}
    skipped = {name for name, state in graph.items() if state.ignore_all or state.options.ignore_errors}
    missing = {name for state in graph.values() if not state.ignore_all for name in state.suppressed}
    return Build(found, reported, modules, skipped, missing, code, session.runs)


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
