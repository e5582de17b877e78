"""From the paths on the command line to Python files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from typedp.cli.status import Misuse

_FOREIGN_FOLDERS = frozenset(
    {"__pycache__", "__pypackages__", "dist-packages", "node_modules", "site-packages", "venv"}
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def find_sources(paths: Sequence[str]) -> list[str]:
    """Each file once, in the order given. A path that yields none is refused, so that a typo cannot pass the gate."""
    found: dict[str, str] = {}
    for path in paths:
        files = list(_search(path)) if os.path.isdir(path) else [path]
        if not files:
            raise Misuse(f"There is no .py file in {path}")
        for file in files:
            require_source(file)
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def require_source(path: str) -> None:
    if not os.path.exists(path):
        raise Misuse(f"There is no file or folder {path}")
    if not path.endswith(".py") or not os.path.isfile(path):
        raise Misuse(f"{path} is not a .py file")
    if not os.access(path, os.R_OK):
        raise Misuse(f"Cannot read {path}: permission denied")


def _search(root: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise Misuse(f"Cannot search {error.filename}: {error.strerror}")

    visited = set()
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(folder, name)))
        yield from (os.path.join(folder, name) for name in sorted(files) if name.endswith(".py") and name[0] != ".")


def _is_foreign(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
    return folder.name.startswith(".") or folder.name in _FOREIGN_FOLDERS or is_environment
